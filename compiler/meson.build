foreach part : ['ir', 'passes', 'glsl', 'tgsi', 'kernel', 'sampler', 'llvm', 'llvm_aos',
                'llvm_soa', 'backend', 'ir3', 'ppir', 'gpir', 'api']
    subdir(part)
endforeach
