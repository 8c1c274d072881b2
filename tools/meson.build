common_tool_sources = files('files.c', 'picture.c', 'print.c', 'virtual.c')
tool_sources = files('exec.c', 'info.c', 'main.c')
subdir('shader')
tool_sources += common_tool_sources + shader_tool_sources
png = dependency('libpng')
tool_dependencies = [egl_parts, png, dependency('zlib')]
tool_arguments = ['-DDRMSHADER_VENDOR_FILE="@0@"'.format(vendor_file_name),
                  '-DDRMSHADER_VENDOR_FOLDER="@0@"'.format(vendor_folder_from_command)]
if not get_option('msm').disabled()
    tool_arguments += '-DDRMSHADER_COMPILES_ADRENO'
endif
if not get_option('nouveau').disabled()
    tool_arguments += '-DDRMSHADER_COMPILES_TESLA'
endif
if not get_option('lima').disabled()
    tool_arguments += '-DDRMSHADER_COMPILES_MALI'
endif
subdir('selftest')
subdir('vgpu')

executable('bench_layouts', 'bench/layouts.c', dependencies: driver)
subdir('bench/gpu')
if not meson.is_cross_build()
    bench_workloads = executable(
        'bench_workloads',
        files('bench/workloads/desktop.c', 'bench/workloads/latency.c',
              'bench/workloads/machine.c', 'bench/workloads/main.c',
              'bench/workloads/scenes.c', 'bench/workloads/sprites.c', 'bench/workloads/support.c'),
        c_args: ['-O3', '-ffp-contract=fast'],
        include_directories: root_include,
        dependencies: [dependency('egl'), dependency('glesv2'), cc.find_library('m')])
endif
