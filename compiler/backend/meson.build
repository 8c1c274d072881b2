driver_sources += files('allocate.c', 'coalesce.c', 'graph.c', 'liveness.c', 'program.c',
                        'schedule.c', 'uniforms.c')
