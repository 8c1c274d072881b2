driver_sources += files('builder.c', 'clone.c', 'dot.c', 'evaluate.c', 'ir.c', 'machine.c',
                        'machine_ops.c', 'parse.c', 'print.c', 'run_stage.c', 'syntax.c',
                        'validate.c')
