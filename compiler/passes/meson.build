driver_sources += files('branches.c', 'dead_code.c', 'edit.c', 'flatten.c', 'fold.c',
    'hoist.c', 'inline.c', 'link.c', 'liveness.c', 'lower_division.c', 'lower_indirects.c',
    'lower_texture.c', 'lower_to_floats.c', 'numbering.c', 'optimize.c', 'ports.c',
    'precision.c', 'program.c', 'range.c', 'regroup.c', 'rewrite.c', 'rules.c', 'scalarize.c',
    'simplify.c', 'single_loops.c', 'specialize.c', 'unroll.c', 'variables.c')
