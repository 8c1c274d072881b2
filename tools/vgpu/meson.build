vgpu_folder = get_option('libexecdir') / 'drmshader'
tool_arguments += '-DDRMSHADER_VGPU_FOLDER="@0@"'.format(
    run_command(relative_path, prefix / vgpu_folder, prefix / get_option('bindir'),
                check: true).stdout())

libdrm_headers = dependency('libdrm', required: get_option('vgpu'))
have_vgpu = libdrm_headers.found()
if not have_vgpu
    subdir_done()
endif
libdrm_headers = libdrm_headers.partial_dependency(compile_args: true, includes: true).as_system()

# It enters programs that were built without a sanitizer.
vgpu_preload = shared_library(
    'drmshader-vgpu', 'preload/node.c', 'preload/paths.c', 'protocol.c',
    include_directories: root_include,
    override_options: ['b_sanitize=none'],
    install: true, install_dir: vgpu_folder)

# A family's folder adds its files to `vgpu_sources`, and NAME to `vgpu_families` for its
# `vgpu_NAME_family`.
vgpu_sources = files('capture.c', 'coverage.c', 'job.c', 'models.c', 'playback.c',
                     'units/compressed.c', 'units/format.c', 'units/ranges.c',
                     'units/output.c', 'units/raster.c', 'units/scan.c', 'units/texture.c',
                     'kernel/buffer.c', 'kernel/ioctls.c', 'kernel/queue.c', 'kernel/server.c',
                     'kernel/sync.c', 'kernel/tree.c', 'options.c', 'protocol.c')
vgpu_families = []
if not get_option('msm').disabled()
    subdir('adreno')
endif
if not get_option('lima').disabled()
    subdir('mali')
endif
if not get_option('nouveau').disabled()
    subdir('tesla')
endif

vgpu_family_list = ''
foreach family : vgpu_families
    vgpu_family_list += ' X(@0@)'.format(family)
endforeach

# The simulator takes descriptions of registers and instructions from the driver, and nothing else.
vgpu = declare_dependency(
    link_with: static_library(
        'vgpu', vgpu_sources,
        c_args: ['-DVGPU_FAMILIES=' + vgpu_family_list, '-fno-trapping-math'],
        override_options: ['optimization=3'],
        dependencies: [libdrm_headers,
                       driver.partial_dependency(compile_args: true, includes: true)]),
    dependencies: [libdrm_headers, driver])
vgpu_program = executable('drmshader-vgpu', 'main.c', '../picture.c', '../print.c',
                          dependencies: [vgpu, png],
                          install: true, install_dir: vgpu_folder)
