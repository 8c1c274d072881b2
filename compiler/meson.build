foreach part : ['ir', 'passes', 'glsl', 'tgsi', 'kernel', 'sampler', 'llvm', 'llvm_aos',
                'llvm_soa', 'ir3', 'api']
    subdir(part)
endforeach
