foreach part : ['ir', 'passes', 'glsl', 'tgsi', 'kernel', 'sampler', 'llvm', 'llvm_aos',
                'llvm_soa', 'api']
    subdir(part)
endforeach
