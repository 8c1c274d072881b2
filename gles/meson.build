gl_registry = get_option('gl_registry')
gles_generated = custom_target('gles_entry_points',
                               input: ['generate.py', gl_registry, 'extensions.def'],
                               output: ['gles_entry_points.h', 'gles_entry_points.c'],
                               command: [python, '@INPUT@', '@OUTPUT@'])

driver_dependencies += dependency('glesv2').partial_dependency(compile_args: true, includes: true)
driver_sources += gles_generated
driver_sources += files(
    'binary.c', 'buffer.c', 'context.c', 'debug.c', 'draw.c', 'egl_image.c', 'etc1.c',
    'executable.c', 'formats.c', 'framebuffer.c', 'object.c', 'pass.c', 'pipeline.c', 'program.c',
    'query.c', 'read.c', 'renderbuffer.c', 'shader.c', 'state.c', 'texture.c', 'texture_image.c',
    'texture_storage.c', 'uniform.c', 'vertex_array.c')
