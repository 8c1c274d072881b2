if not have_vgpu
    subdir_done()
endif

test('vgpu_units', executable('test_units', 'test_units.c', dependencies: [vgpu, cmocka]),
     suite: 'vgpu')

test('ioctl_layouts', python, args: files('test_ioctl_layouts.py'), suite: 'vgpu')

if 'adreno' in vgpu_families
    adreno_core = declare_dependency(sources: 'core.c', dependencies: vgpu)
    # Instructions are written with their first members by position, as in assembly.
    terse = ['-Wno-missing-field-initializers']
    test('adreno_shader_rules',
         executable('test_shader_rules', 'test_shader_rules.c', c_args: terse,
                    dependencies: [adreno_core, cmocka]),
         suite: 'vgpu', timeout: 300)
    stream_rules = executable('test_stream_rules', 'test_stream_rules.c', 'scene.c', c_args: terse,
                              dependencies: [vgpu, cmocka])
    foreach model : ['a320', 'a420']
        test('adreno_stream_rules_' + model, stream_rules, args: model, suite: 'vgpu', timeout: 300)
    endforeach

    client = executable('client', 'client.c', include_directories: root_include,
                        override_options: ['b_sanitize=none'],
                        dependencies: [cmocka, libdrm_headers, dependency('libudev')])
    test('vgpu_command', python, args: [files('test_command.py'), command, client],
         depends: [vgpu_program, vgpu_preload], suite: 'vgpu', timeout: 300)
    test('mesa_on_adreno', python,
         args: [meson.project_source_root() / 'tools/mesa.py', '--command', command,
                '--suite', 'shaders', 'a320', 'a420'],
         env: {'PYTHONPATH': meson.project_source_root()},
         depends: [vgpu_program, vgpu_preload], suite: 'vgpu', timeout: 900)
endif

if 'mali' in vgpu_families
    foreach name : ['mali_isa', 'mali_rules']
        test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [vgpu, cmocka]),
             suite: 'vgpu', timeout: 300)
    endforeach
    test('mesa_on_mali', python, args: [files('test_mali_mesa.py'), command],
         env: {'PYTHONPATH': meson.project_source_root()},
         depends: [vgpu_program, vgpu_preload], suite: 'vgpu', timeout: 900)
endif

if 'tesla' in vgpu_families
    test('tesla_rules', executable('test_tesla_rules', 'test_tesla_rules.c', 'tesla_scene.c',
                                   dependencies: [vgpu, cmocka]),
         suite: 'vgpu', timeout: 300)
    submit_screen = shared_module('submit-screen', 'mesa/submit_screen.c',
                                  override_options: ['b_sanitize=none'])
    test('mesa_stages_on_tesla', python,
         args: [meson.project_source_root() / 'tools/mesa.py', '--command', command,
                '--suite', 'compute', '--suite', 'geometry', '--suite', 'features', '--only',
                '^arb_|execution/geometry|feedback-interleaved|s3tc-teximage', 'nva5'],
         env: {'PYTHONPATH': meson.project_source_root()},
         depends: [vgpu_program, vgpu_preload, submit_screen], suite: 'vgpu', timeout: 600)
    test('mesa_on_tesla', python,
         args: [meson.project_source_root() / 'tools/mesa.py', '--command', command,
                '--suite', 'shaders', 'nv50', 'nva5'],
         env: {'PYTHONPATH': meson.project_source_root()},
         depends: [vgpu_program, vgpu_preload], suite: 'vgpu', timeout: 300)
endif
