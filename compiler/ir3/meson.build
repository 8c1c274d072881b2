if not get_option('msm').disabled()
    driver_sources += files('assemble.c', 'compile.c', 'flow.c', 'hazards.c', 'isa.c', 'lower.c',
                            'operands.c', 'precision.c', 'print.c', 'select.c',
                            'select_arithmetic.c', 'select_arrays.c', 'select_interface.c',
                            'select_texture.c', 'varyings.c')
endif
