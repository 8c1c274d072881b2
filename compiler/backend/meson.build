driver_sources += files('allocate.c', 'coalesce.c', 'graph.c', 'liveness.c', 'program.c',
                        'reshape.c', 'schedule.c', 'uniforms.c')
if not get_option('lima').disabled()
    driver_sources += files('mali_varyings.c')
endif
