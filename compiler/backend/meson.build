driver_sources += files('allocate.c', 'coalesce.c', 'graph.c', 'liveness.c', 'program.c',
                        'reshape.c', 'schedule.c', 'uniforms.c')
