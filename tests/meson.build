# Each folder adds `name: files` to `unit_tests`, for cmocka programs that link the driver's parts.
# Other kinds of test are declared in their own folder.
unit_tests = {}
sanitized = get_option('b_sanitize') != 'none'
backend_glsl = files('backend/glsl.c')
backend_lookups = files('backend/lookups.c')

command_folder = meson.project_build_root()
if meson.is_cross_build()
    command_folder = meson.current_build_dir()
    command = executable('drmshader', 'emulate.c', native: true)
endif

foreach folder : ['util', 'vgpu', 'ir', 'passes', 'ir3', 'glsl', 'shaders', 'tgsi', 'sampler', 'llvm', 'soft',
                  'gles', 'egl', 'tools', 'drm', 'nv50', 'gpir', 'ppir']
    subdir(folder)
endforeach
if not meson.is_cross_build()
    subdir('robust')
    subdir('fuzz')
endif

foreach name, sources : unit_tests
    test(name, executable('test_' + name, sources, dependencies: [driver, cmocka]),
         workdir: meson.current_source_dir(),
         env: {'DRMSHADER_CACHE': 'off'},
         suite: 'unit',
         timeout: 300)
endforeach
