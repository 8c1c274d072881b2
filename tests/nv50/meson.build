if not get_option('nouveau').disabled()
    unit_tests += {'nv50_isa': files('test_isa.c')}
endif
if 'tesla' not in get_variable('vgpu_families', [])
    subdir_done()
endif

random_tesla = executable('random_tesla', random_sources, random_main, 'harness.c',
                          'random_targets.c', dependencies: vgpu)
foreach name, arguments : {
    'tesla': ['--count', '1600', 'nv50', 'nva5', 'nva5-O0', 'nv50-O1', 'nva5-tight'],
    'tesla_long': ['--count', '240', '--statements', '24', 'nva0', 'nva5-tight', 'nva0-crowded'],
}
    test('random_' + name, random_tesla, args: arguments, env: {'DRMSHADER_DEBUG': 'validate'},
         suite: 'unit', timeout: 300)
endforeach

foreach name : ['code', 'stages', 'textures']
    test('nv50_' + name,
         executable('test_nv50_' + name, 'test_@0@.c'.format(name), 'fixture.c', 'harness.c',
                    '../backend/fixture.c', backend_glsl, backend_lookups,
                    dependencies: [vgpu, cmocka]),
         env: {'DRMSHADER_DEBUG': 'validate'}, suite: 'unit', timeout: 300)
endforeach
