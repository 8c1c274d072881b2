driver_sources += files('texture.c')
