driver_sources += files('baseline.c', 'compute.c', 'copy.c', 'description.c', 'device.c', 'draw.c',
                        'format.c', 'kernel.c', 'pass.c', 'pipeline.c', 'push.c', 'segment.c',
                        'shader.c', 'texture.c')
drm_families += 'nouveau'
