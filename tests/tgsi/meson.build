unit_tests += {'tgsi_syntax': files('test_syntax.c')}

tgsi_execute = executable('test_tgsi_execute',
                          'harness.c', 'test_arithmetic.c', 'test_control.c', 'test_stages.c',
                          'test_texture.c',
                          dependencies: [driver, cmocka])
foreach engine : ['interpreter', 'aos', 'soa']
    test('tgsi_' + engine, tgsi_execute, args: engine, suite: 'unit', timeout: 300)
endforeach
