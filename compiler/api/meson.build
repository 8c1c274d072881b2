driver_sources += files('kernel.c', 'program.c')
if not get_option('msm').disabled()
    driver_sources += files('adreno.c')
endif
