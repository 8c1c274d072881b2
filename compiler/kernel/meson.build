driver_sources += files('blend_bytes.c', 'blend_floats.c', 'color.c', 'depth_stencil.c', 'discard.c',
                        'fetch.c', 'fragment.c', 'interface.c', 'kernel.c', 'key.c', 'vertex.c')
