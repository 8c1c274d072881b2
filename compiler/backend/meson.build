driver_sources += files('allocate.c', 'coalesce.c', 'expand.c', 'graph.c',
                        'placement.c', 'schedule_tightly.c', 'spill.c', 'stage.c', 'liveness.c', 'program.c',
                        'reshape.c', 'schedule.c', 'uniforms.c')
if not get_option('lima').disabled()
    driver_sources += files('mali_varyings.c')
endif
