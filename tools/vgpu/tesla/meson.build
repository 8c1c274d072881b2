vgpu_families += 'tesla'
vgpu_sources += files('arithmetic.c', 'assembly.c', 'back_end.c', 'commands.c', 'compute.c',
                      'copy.c', 'coverage.c', 'decode.c', 'descriptors.c', 'draw.c', 'execute.c',
                      'family.c', 'feedback.c', 'flow.c', 'fragment.c', 'geometry.c', 'graphics.c',
                      'kernel.c', 'memory.c', 'program.c', 'sample.c', 'surface.c', 'vertex.c')
