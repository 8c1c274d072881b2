if have_llvm
    unit_tests += {
        'llvm_api': files('test_api.c', 'harness.c'),
        'llvm_arithmetic': files('test_arithmetic.c', 'harness.c'),
        'llvm_control': files('test_control.c', 'harness.c'),
        'llvm_memory': files('test_memory.c', 'harness.c'),
        'llvm_phases': files('test_phases.c', 'harness.c'),
        'llvm_loader': files('test_loader.c', 'harness.c'),
    }
endif
