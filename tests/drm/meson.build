# These run on the virtual GPUs.
if not have_vgpu
    subdir_done()
endif

gpu_scene = executable('gpu_scene', 'scene.c', dependencies: egl_test_dependencies)
gpu_test = executable('test_gpu', 'test_gpu.c', link_with: egl_test_library, export_dynamic: true,
                      include_directories: root_include,
                      dependencies: [egl_test_dependencies, dependency('dl')])
gpu_programs = {}
foreach name : ['threads', 'tesla', 'mali']
    gpu_programs += {name: executable('test_gpu_' + name, 'test_' + name + '.c',
                                      link_with: egl_test_library,
                                      include_directories: root_include,
                                      dependencies: [egl_test_dependencies, cc.find_library('m')])}
endforeach
gpu_depends = [command, vendor_library, vgpu_program, vgpu_preload, gpu_scene, gpu_test]

gpu_models = 'msm' in drm_families ? ['a307', 'a320', 'a420'] : []
gpu_models += 'nouveau' in drm_families ? ['nv50', 'nva0', 'nva5'] : []
gpu_models += 'lima' in drm_families ? ['mali400', 'mali450'] : []

foreach model : gpu_models
    on_model = ['exec', '--device', 'virtual:' + model, '--']
    counters = meson.current_build_dir() / model + '.counters'
    test('gpu_' + model, command, args: [on_model, gpu_test, counters],
         env: {'DRMSHADER_VGPU': 'delay=100000,counters=' + counters},
         depends: gpu_depends, suite: 'gpu', timeout: 300)
    test('gpu_command_' + model, python,
         args: [files('test_command.py'), model, gpu_scene,
                meson.is_cross_build() ? ['Rendering.test_every_shader_test_passes_or_is_refused'] : []],
         env: tool_test_environment, depends: gpu_depends, suite: 'gpu', timeout: 600)
    own = model.startswith('nv') ? ['tesla'] : []
    own += model.startswith('mali') ? ['mali'] : []
    foreach name : ['threads'] + own
        test('gpu_@0@_@1@'.format(name, model), command, args: [on_model, gpu_programs[name]],
             env: {'DRMSHADER_VGPU': name == 'tesla' ? 'hang=1' : ''},
             depends: gpu_depends, suite: 'gpu', timeout: 300)
    endforeach
    if have_wayland
        test('gpu_dma_buf_' + model, command, args: [on_model, egl_test_programs['dma_buf']],
             depends: gpu_depends, suite: 'gpu', timeout: 300)
    endif
endforeach

if not meson.is_cross_build()
    test('gpu_bench', python, args: [files('test_bench.py'), gpu_models],
         env: tool_test_environment, depends: [gpu_depends, bench_gpu], suite: 'gpu', timeout: 300)
endif

foreach family, name : {'msm': 'adreno', 'nouveau': 'tesla', 'lima': 'mali'}
    if family in drm_families and not meson.is_cross_build()
        test('mesa_streams_' + name, python, args: [files('test_mesa_streams.py'), name, gpu_scene],
             env: tool_test_environment, depends: gpu_depends, suite: 'gpu', timeout: 1200)
    endif
endforeach

if 'nouveau' in drm_families
    test('gpu_tesla_sharing', command,
         args: ['exec', '--device', 'virtual:nva5', '--',
                executable('test_tesla_sharing', 'test_tesla_sharing.c',
                           dependencies: [driver, cmocka])],
         depends: gpu_depends, suite: 'gpu', timeout: 300)
endif
