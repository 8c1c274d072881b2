vgpu_families += 'tesla'
vgpu_sources += files('arithmetic.c', 'back_end.c', 'commands.c', 'copy.c', 'decode.c', 'draw.c',
                      'execute.c', 'family.c', 'fragment.c', 'graphics.c', 'kernel.c', 'program.c',
                      'sample.c', 'surface.c', 'vertex.c')
