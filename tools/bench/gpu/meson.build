bench_gpu = executable('bench_gpu', 'draws.c', 'main.c', 'programs.c',
                       include_directories: root_include, export_dynamic: true,
                       dependencies: [dependency('egl'), dependency('glesv2')])
shared_module('bench_clock', 'clock.c', override_options: ['b_sanitize=none'])
shared_module('bench_counter', 'counter.c', include_directories: root_include,
              override_options: ['b_sanitize=none'])
