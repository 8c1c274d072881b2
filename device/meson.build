driver_sources += files('device.c', 'dma_buf.c', 'mipmap.c', 'transfer.c', 'variants.c',
                        'vertex_stage.c', 'vertices.c')
