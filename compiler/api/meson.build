driver_sources += files('kernel.c', 'program.c')
