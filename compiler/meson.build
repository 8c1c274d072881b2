foreach part : ['ir', 'passes', 'glsl', 'tgsi', 'kernel', 'sampler', 'llvm', 'llvm_aos',
                'llvm_soa', 'backend', 'ir3', 'api']
    subdir(part)
endforeach
