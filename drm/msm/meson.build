driver_sources += files('baseline.c', 'bins.c', 'copy.c', 'description.c', 'device.c', 'draw.c',
                        'format.c', 'kernel.c', 'pass.c', 'pipeline.c', 'program.c', 'shader.c',
                        'stream.c', 'texture.c')
drm_families += 'msm'
