driver_sources += files('builder.c', 'clone.c', 'dot.c', 'evaluate.c', 'ir.c', 'parse.c', 'print.c',
                        'syntax.c', 'validate.c')
