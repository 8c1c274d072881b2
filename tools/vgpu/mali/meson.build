vgpu_families += 'mali'
vgpu_sources += files('decode.c', 'family.c', 'fragment.c', 'frame.c', 'gp.c', 'kernel.c',
                      'listing.c', 'lists.c', 'pp_execute.c', 'pp_program.c', 'records.c', 'state.c',
                      'texture.c', 'tile.c', 'tiler.c', 'vertex.c')
