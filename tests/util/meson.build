unit_tests += {'threads': files('test_threads.c')}
