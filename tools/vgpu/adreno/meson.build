vgpu_families += 'adreno'
vgpu_sources += files('arithmetic.c', 'back_end.c', 'commands.c', 'decode.c', 'descriptors.c',
                      'draw.c', 'execute.c', 'family.c', 'fragment.c', 'hazards.c', 'kernel.c',
                      'names.c', 'packets.c', 'program.c', 'resolve.c', 'sample.c', 'state.c',
                      'vertex.c', 'visibility.c')
