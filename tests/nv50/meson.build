if not get_option('nouveau').disabled()
    unit_tests += {'nv50_isa': files('test_isa.c')}
endif
