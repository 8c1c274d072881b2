if not get_option('nouveau').disabled()
    driver_sources += files('isa.c', 'print.c')
endif
