driver_sources += files('cpu_vertices.c', 'description.c', 'device.c', 'draw.c', 'fences.c',
                        'format.c', 'kernel.c', 'pass.c', 'pipeline.c', 'reload.c', 'shader.c',
                        'state.c', 'texture.c', 'tiles.c', 'tiling.c')
drm_families += 'lima'
