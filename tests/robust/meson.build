# Their windows are on the EGL tests' compositor.
if not have_wayland
    subdir_done()
endif

# One model of each family.
robust_models = []
foreach family, model : {'msm': 'a320', 'lima': 'mali400', 'nouveau': 'nva5'}
    robust_models += have_vgpu and family in drm_families ? [model] : []
endforeach

robust_dependencies = [egl_test_dependencies, dependency('dl'), cc.find_library('m')]
robust_library = static_library('robust', 'scene.c', 'support.c', link_with: egl_test_library,
                                include_directories: root_include,
                                dependencies: robust_dependencies)
robust = {}
foreach name : ['test_access', 'test_compositor', 'test_endless', 'test_limits', 'test_memory',
                'test_process', 'test_unload', 'soak', 'survivor']
    robust += {name: executable(name, name + '.c', link_with: robust_library,
                                export_dynamic: name == 'test_memory',
                                include_directories: root_include,
                                dependencies: robust_dependencies)}
endforeach

# The vendor library again, with its allocations sent to test_memory.c.
wrapped = []
foreach name : ['malloc', 'calloc', 'aligned_alloc', 'realloc', 'reallocarray', 'strdup', 'strndup',
                'free', 'mmap64', 'munmap', 'memfd_create', 'pthread_create']
    wrapped += '-Wl,--wrap=' + name
endforeach
wrapped_library = shared_module('EGL_wrapped', link_whole: egl_library, dependencies: driver,
                                link_args: wrapped + '-Wl,-z,nodelete')
wrapped_file = configure_file(input: '../../egl/vendor.json.in', output: 'wrapped.json',
                              configuration: {'LIBRARY': './libEGL_wrapped.so'})

robust_depends = [command, vendor_library, wrapped_library]
robust_depends += have_vgpu ? [vgpu_program, vgpu_preload] : []
robust_environment = {'DRMSHADER_CACHE': 'off', 'DRMSHADER_VGPU': 'delay=0'}
interpreted = {'DRMSHADER_DEBUG': 'interpret'}
# Under a sanitizer, only some of the allocations and ioctls fail.
stride = sanitized ? 5 : 1

# Each has a device, a program with its arguments, and an environment.
robust_tests = {
    'access_interpreted': ['cpu', robust['test_access'], interpreted],
    'endless': ['cpu', robust['test_endless'], {}],
    'endless_aos': ['cpu', robust['test_endless'], {'DRMSHADER_LAYOUT': 'aos'}],
    'endless_interpreted': ['cpu', robust['test_endless'], interpreted],
    'compositor': ['cpu', robust['test_compositor'], {}],
    'unload': ['cpu', robust['test_unload'], {}],
    # One thread numbers the allocations alike each time. The second covers LLVM and the threads.
    'memory_cpu': ['cpu', [robust['test_memory'], wrapped_file, stride.to_string()],
                   interpreted + {'DRMSHADER_THREADS': '1'}],
    'memory_compiled': ['cpu', [robust['test_memory'], wrapped_file, (stride * 11).to_string()],
                        {'DRMSHADER_THREADS': '2'}],
}
foreach model : ['cpu'] + robust_models
    device = model == 'cpu' ? model : 'virtual:' + model
    foreach name : ['access', 'limits', 'process']
        robust_tests += {name + '_' + model: [device, robust['test_' + name], {}]}
    endforeach
    # A sanitizer's own memory grows, and its leak check does this job.
    if not sanitized
        robust_tests += {'soak_' + model: [device, [robust['soak'], '0', '0', '20'],
                                           {'GLIBC_TUNABLES': 'glibc.malloc.tcache_count=0'}]}
    endif
    if model != 'cpu'
        robust_tests += {'memory_' + model: [device, [robust['test_memory'], wrapped_file,
                                                      (stride * 7).to_string()], {}]}
        test('robust_kernel_' + model, python,
             args: [files('test_kernel.py'), model, robust['survivor'], stride.to_string()],
             env: tool_test_environment, depends: robust_depends, suite: 'robust', timeout: 600)
    endif
endforeach

foreach name, entry : robust_tests
    test('robust_' + name, command, args: ['exec', '--device', entry[0], '--', entry[1]],
         env: robust_environment + entry[2], depends: robust_depends, suite: 'robust', timeout: 600)
endforeach

if have_llvm
    test('robust_system', python, args: [files('test_system.py'), robust['survivor'], wrapped_library],
         env: tool_test_environment, depends: robust_depends, suite: 'robust', timeout: 600)
endif
