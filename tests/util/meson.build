unit_tests += {'disk_cache': files('test_disk_cache.c'), 'threads': files('test_threads.c')}
