if not get_option('msm').disabled()
    driver_sources += files('isa.c', 'print.c')
endif
