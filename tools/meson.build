tool_sources = files('exec.c', 'info.c', 'main.c', 'print.c')
subdir('shader')
tool_dependencies = [egl_parts, dependency('libpng')]
tool_arguments = ['-DDRMSHADER_VENDOR_FILE="@0@"'.format(vendor_file_name),
                  '-DDRMSHADER_VENDOR_FOLDER="@0@"'.format(vendor_folder_from_command)]

executable('bench_layouts', 'bench/layouts.c', dependencies: driver)
