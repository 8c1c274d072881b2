if not get_option('lima').disabled()
    driver_sources += files('isa.c', 'print.c')
endif
