driver_sources += files('device.c', 'mipmap.c', 'transfer.c', 'variants.c')
