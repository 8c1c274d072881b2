if not have_vgpu or 'mali' not in vgpu_families
    subdir_done()
endif

random_gpir = executable('random_gpir', random_sources, random_main, 'harness.c',
                         'random_targets.c', dependencies: vgpu)
foreach name, arguments : {
    'gpir': ['--count', '2400', 'mali400', 'mali400-O0'],
    'gpir_long': ['--count', '400', '--statements', '24', 'mali400', 'mali400-O1'],
}
    test('random_' + name, random_gpir, args: arguments, env: {'DRMSHADER_DEBUG': 'validate'},
         suite: 'unit', timeout: 300)
endforeach

test('gpir_code',
     executable('test_gpir_code', 'test_code.c', 'harness.c', backend_glsl,
                dependencies: [vgpu, cmocka]),
     env: {'DRMSHADER_DEBUG': 'validate'}, suite: 'unit', timeout: 300)
