# spy.c stands between the driver and these functions.
gles_spied = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'strndup', 'pthread_mutex_lock',
                'util_hash', 'device_begin_pass', 'device_end_pass', 'device_draw',
                'device_program_guess', 'device_resource_create']
    gles_spied += '-Wl,--wrap=' + name
endforeach

test('gles',
     executable('test_gles',
                files('debug.c', 'draws.c', 'errors.c', 'fixture.c', 'framebuffers.c', 'main.c',
                      'objects.c', 'programs.c', 'sharing.c', 'spy.c', 'textures.c'),
                dependencies: [driver, cmocka],
                link_args: gles_spied),
     env: {'DRMSHADER_CACHE': 'off'},
     suite: 'unit',
     timeout: 300)

test('piglit', python,
     args: [files('piglit.py'), command],
     depends: vendor_library,
     env: {'DRMSHADER_CACHE': 'off'},
     suite: 'piglit',
     timeout: 600)
