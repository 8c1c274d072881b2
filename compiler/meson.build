foreach part : ['ir', 'passes', 'glsl', 'tgsi', 'kernel', 'sampler', 'llvm', 'llvm_aos',
                'llvm_soa', 'backend', 'ir3', 'ppir', 'gpir', 'nv50', 'api']
    subdir(part)
endforeach
