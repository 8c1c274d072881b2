project('drmshader', 'c',
        version: '0.1.0',
        license: 'MIT',
        meson_version: '>= 1.0',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release',
                          'b_ndebug=if-release', 'optimization=2'])

cc = meson.get_compiler('c')
python = find_program('python3')
root_include = include_directories('.')

add_project_arguments(
    '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
    '-DDRMSHADER_VERSION="@0@"'.format(meson.project_version()),
    '-fvisibility=hidden', '-ffunction-sections', '-fdata-sections',
    # Results must not depend on what the C compiler chooses to fuse.
    '-ffp-contract=off', '-fno-math-errno',
    '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla', '-Wno-psabi',
    language: 'c')

# Each folder adds its files to `driver_sources` and what they need to `driver_dependencies`.
driver_sources = []
driver_libraries = []
driver_dependencies = [
    dependency('threads'),
    cc.find_library('m'),
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
]

foreach folder : ['util', 'compiler', 'device', 'drm', 'soft', 'gles', 'winsys']
    subdir(folder)
endforeach

# Everything below EGL, for the vendor library, the command and the unit tests.
driver = declare_dependency(
    link_with: static_library('driver', driver_sources,
                              include_directories: root_include,
                              dependencies: driver_dependencies,
                              link_whole: driver_libraries,
                              pic: true),
    include_directories: root_include,
    dependencies: driver_dependencies,
    link_args: '-Wl,--gc-sections')

subdir('egl')
subdir('tools')

# Declared here so that both land in the build folder's root, where `exec` looks for the file.
command = executable('drmshader', tool_sources, c_args: tool_arguments,
                     dependencies: tool_dependencies, install: true)
vendor_file = configure_file(input: 'egl/vendor.json.in', output: vendor_file_name,
                             configuration: {'LIBRARY': 'egl/libEGL_drmshader.so.0'})

install_man('docs/drmshader.1')
manual_folder = get_option('datadir') / 'doc/drmshader'
install_data('README.md', install_dir: manual_folder)
install_subdir('docs', install_dir: manual_folder, exclude_files: 'drmshader.1')
install_data('tools/completion.bash', rename: 'drmshader',
             install_dir: get_option('datadir') / 'bash-completion/completions')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
    # Its assertions widen a pointer to 64 bits.
    cmocka = declare_dependency(dependencies: cmocka, compile_args: '-Wno-pointer-to-int-cast')
    subdir('tests')
endif
