driver_sources += files('branch.c', 'coordinates.c', 'general.c', 'group.c', 'lower.c', 'packed.c',
                        'pixel.c', 'texture.c')
