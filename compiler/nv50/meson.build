if not get_option('nouveau').disabled()
    driver_sources += files(
        'assemble.c', 'compile.c', 'isa.c', 'layout.c', 'lower.c', 'lower_texture.c', 'operands.c',
        'print.c', 'results.c', 'select.c', 'select_arithmetic.c', 'select_arrays.c',
        'select_compute.c', 'select_conditions.c', 'select_inputs.c', 'select_outputs.c',
        'select_texture.c')
endif
