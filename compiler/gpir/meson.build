if not get_option('lima').disabled()
    driver_sources += files('assemble.c', 'build.c', 'compile.c', 'constants.c', 'dependencies.c',
                            'isa.c', 'place.c', 'prepare.c', 'print.c', 'program.c', 'route.c',
                            'schedule.c', 'select.c', 'select_arithmetic.c', 'select_memory.c',
                            'select_outputs.c', 'spill.c', 'store.c', 'table.c')
endif
