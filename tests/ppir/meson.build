if not have_vgpu or 'mali' not in vgpu_families
    subdir_done()
endif

random_ppir = executable('random_ppir', random_sources, random_main, 'harness.c',
                         'random_targets.c', dependencies: vgpu)
foreach name, arguments : {
    'ppir': ['--count', '1600', 'mali400', 'mali400-O0', 'mali400-crowded'],
    'ppir_long': ['--count', '400', '--statements', '16', 'mali400', 'mali400-O1'],
}
    test('random_' + name, random_ppir, args: arguments, env: {'DRMSHADER_DEBUG': 'validate'},
         suite: 'unit', timeout: 300)
endforeach

test('ppir_code',
     executable('test_ppir_code', 'test_code.c', 'harness.c', '../backend/fixture.c', backend_glsl,
                dependencies: [vgpu, cmocka]),
     env: {'DRMSHADER_DEBUG': 'validate'}, suite: 'unit', timeout: 300)
