driver_sources += files('description.c')
