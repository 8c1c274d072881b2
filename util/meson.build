driver_sources += files('arena.c', 'disk_cache.c', 'hash.c', 'log.c', 'map.c', 'text.c')

subdir('format')
