subdir('fixed')

if have_llvm
    driver_sources += files('layout.c')
endif
