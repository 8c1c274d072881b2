random_sources = files('random/generate.c', 'random/reference.c')
random_main = files('random/main.c')

random_programs = executable('random_programs', random_sources, random_main, 'random/targets.c',
                             dependencies: driver)
foreach name, arguments : {
    'passes': ['--count', '4000', 'O0', 'O1', 'O2', 'lowered', 'kernel'],
    'long_programs': ['--count', '400', '--statements', '24', 'O2', 'lowered', 'kernel'],
    'layouts': ['--count', '320', 'aos', 'soa'],
}
    test('random_' + name, random_programs, args: arguments,
         env: {'DRMSHADER_DEBUG': 'validate'}, suite: 'unit', timeout: 300)
endforeach

unit_tests += {
    'pass_cases': files('test_cases.c'),
    'pass_properties': files('test_properties.c') + random_sources,
    'pass_rules': files('test_rules.c') + random_sources,
}
