# These go through the system's libglvnd, as programs do.
egl_test_dependencies = [cmocka, dependency('egl'), dependency('glesv2'), dependency('threads')]
egl_test_support = files('support.c')
egl_tests = ['display', 'context']
if have_wayland
    egl_test_dependencies += [wayland_client, dependency('wayland-egl'),
                              dependency('wayland-server'),
                              dependency('libdrm').partial_dependency(compile_args: true,
                                                                      includes: true)]
    egl_test_support += [files('compositor.c', 'dma_buf_server.c', 'window.c'), dma_buf_protocol]
    egl_tests += ['frames', 'lifetime', 'dma_buf']
endif
egl_test_library = static_library('egl_test', egl_test_support, include_directories: root_include,
                                  dependencies: egl_test_dependencies)

egl_test_programs = {}
foreach name : egl_tests
    egl_test_programs += {name: executable('test_egl_' + name, 'test_' + name + '.c',
                                           link_with: egl_test_library,
                                           include_directories: root_include,
                                           dependencies: egl_test_dependencies)}
    test('egl_' + name, egl_test_programs[name],
         env: {'__EGL_VENDOR_LIBRARY_FILENAMES': meson.project_build_root() / vendor_file_name,
               'DRMSHADER_CACHE': 'off',
               'MALLOC_PERTURB_': '165'},
         depends: vendor_library,
         suite: 'egl',
         timeout: 150)
endforeach
