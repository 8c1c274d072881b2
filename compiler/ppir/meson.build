if not get_option('lima').disabled()
    driver_sources += files('allocate.c', 'assemble.c', 'coalesce.c', 'compile.c', 'dependencies.c',
                            'flow.c', 'graph.c', 'isa.c', 'liveness.c', 'lower.c', 'order.c',
                            'print.c', 'program.c', 'scale.c', 'schedule.c', 'select.c',
                            'select_arithmetic.c', 'select_arrays.c', 'select_interface.c',
                            'select_texture.c', 'spill.c', 'uses.c', 'vectorize.c')
endif
