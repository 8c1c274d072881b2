driver_sources += files('program.c')
