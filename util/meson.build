driver_sources += files('arena.c', 'disk_cache.c', 'error.c', 'field.c', 'hash.c', 'log.c', 'map.c',
                        'pool.c', 'task.c', 'text.c', 'thread.c', 'watchdog.c')

subdir('format')
