tool_sources += files('archive.c', 'files.c', 'junit.c', 'selftest.c', 'step.c')

data_folder = get_option('datadir') / 'drmshader'
tool_arguments += [
    '-DDRMSHADER_DATA_FOLDER="@0@"'.format(run_command(
        relative_path, prefix / data_folder, prefix / get_option('bindir'), check: true).stdout()),
    '-DDRMSHADER_SOURCE_FOLDER="@0@"'.format(run_command(
        relative_path, meson.project_source_root(), meson.project_build_root(),
        check: true).stdout()),
]
install_subdir('ladder', install_dir: data_folder)
install_subdir(meson.project_source_root() / 'tests/shaders', install_dir: data_folder / 'suite',
               strip_directory: true, exclude_directories: ['__pycache__'],
               exclude_files: ['meson.build', 'run.py', 'test_commands.py'])
