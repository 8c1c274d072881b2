if not get_option('msm').disabled()
    subdir('msm')
endif
