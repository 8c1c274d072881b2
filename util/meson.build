driver_sources += files('arena.c', 'hash.c', 'log.c', 'map.c', 'text.c')

subdir('format')
