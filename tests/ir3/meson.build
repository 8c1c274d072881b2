if not is_variable('adreno_core')
    subdir_done()
endif

random_adreno = executable('random_adreno', random_sources, random_main, 'harness.c',
                           'random_targets.c', dependencies: adreno_core)
foreach name, arguments : {
    'adreno': ['--count', '1600', 'a320', 'a420', 'a320-O0', 'a420-O1'],
    'adreno_long': ['--count', '160', '--statements', '24', 'a307', 'a420'],
}
    test('random_' + name, random_adreno, args: arguments, env: {'DRMSHADER_DEBUG': 'validate'},
         suite: 'unit', timeout: 300)
endforeach

foreach name : ['code', 'limits', 'textures', 'variants']
    test('ir3_' + name,
         executable('test_ir3_' + name, 'test_@0@.c'.format(name), 'fixture.c', 'harness.c',
                    '../backend/fixture.c', backend_glsl, backend_lookups,
                    dependencies: [adreno_core, cmocka]),
         env: {'DRMSHADER_DEBUG': 'validate'}, suite: 'unit', timeout: 300)
endforeach
