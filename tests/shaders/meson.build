# Each name gives a level of optimisation, and an environment.
configurations = {
    'interpreter_O0': ['-O0', {'DRMSHADER_DEBUG': 'interpret'}],
    'interpreter': ['-O2', {'DRMSHADER_DEBUG': 'interpret'}],
    'default_O1': ['-O1', {}],
}
foreach layout : ['aos', 'soa']
    foreach isa : host_machine.cpu_family() == 'x86_64' ? ['sse2', 'avx2', 'avx512'] : ['neon']
        configurations += {layout + '_' + isa: ['-O2', {'DRMSHADER_LAYOUT': layout,
                                                        'DRMSHADER_ISA': isa}]}
    endforeach
    configurations += {layout + '_wide': ['-O2', {'DRMSHADER_LAYOUT': layout,
                                                  'DRMSHADER_DEBUG': 'wide'}]}
endforeach

foreach name, configuration : configurations
    test('shaders_' + name, python, args: [files('run.py'), command, configuration[0]],
         env: configuration[1] + {'DRMSHADER_CACHE': 'off'}, suite: 'shaders', timeout: 300)
endforeach

test('shader_commands', python, args: [files('test_commands.py'), command],
     env: {'DRMSHADER_CACHE': 'off'}, suite: 'shaders', timeout: 300)
