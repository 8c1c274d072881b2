# Version 1.6 of libglvnd finds a library relative to its vendor file.
egl_headers = declare_dependency(
    compile_args: '-DDRMSHADER_WAYLAND=@0@'.format(have_wayland.to_int()),
    dependencies: [dependency('libglvnd', version: '>= 1.6'),
                   dependency('egl').partial_dependency(compile_args: true, includes: true),
                   dependency('glesv2').partial_dependency(compile_args: true, includes: true)])

egl_library = static_library(
    'egl',
    files('absent.c', 'config.c', 'context.c', 'device.c', 'display.c', 'dma_buf.c', 'error.c',
          'fork.c', 'frame.c', 'image.c', 'object.c', 'surface.c', 'sync.c', 'vendor.c'),
    dependencies: [egl_headers, driver.partial_dependency(compile_args: true, includes: true)],
    pic: true)
egl_parts = declare_dependency(link_with: egl_library, dependencies: [egl_headers, driver])

# libglvnd unloads its vendors at exit, when our threads may still be running: hence nodelete.
vendor_library = shared_library(
    'EGL_drmshader',
    link_whole: egl_library,
    dependencies: driver,
    link_args: ['-Wl,-z,nodelete',
                '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
    link_depends: 'exports.map',
    soversion: 0,
    install: true)

# The name sorts after Mesa's 50_mesa.json, so that installing it changes no program's driver.
vendor_file_name = '60_drmshader.json'
vendor_folder = get_option('datadir') / 'glvnd/egl_vendor.d'

relative_path = [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]), end="")']
prefix = get_option('prefix')
library_from_vendor_folder = run_command(
    relative_path, prefix / get_option('libdir'), prefix / vendor_folder, check: true).stdout()
vendor_folder_from_command = run_command(
    relative_path, prefix / vendor_folder, prefix / get_option('bindir'), check: true).stdout()

configure_file(input: 'vendor.json.in', output: vendor_file_name,
               configuration: {'LIBRARY': library_from_vendor_folder / 'libEGL_drmshader.so.0'},
               install_dir: vendor_folder)
