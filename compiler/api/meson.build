driver_sources += files('kernel.c', 'program.c')
if not get_option('msm').disabled()
    driver_sources += files('adreno.c')
endif
if not get_option('lima').disabled()
    driver_sources += files('mali.c', 'mali_tile.c')
endif
if not get_option('nouveau').disabled()
    driver_sources += files('tesla.c')
endif
