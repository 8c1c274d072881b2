driver_sources += files('allocate.c', 'coalesce.c', 'expand.c', 'graph.c', 'liveness.c',
                        'placement.c', 'program.c', 'recipe.c', 'reshape.c', 'schedule.c',
                        'schedule_tightly.c', 'spill.c', 'stage.c', 'uniforms.c')
if not get_option('lima').disabled()
    driver_sources += files('mali_varyings.c')
endif
