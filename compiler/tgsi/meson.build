driver_sources += files('arithmetic.c', 'control.c', 'memory.c', 'operation.c', 'parse.c',
                        'parse_declaration.c', 'parse_property.c', 'program.c', 'registers.c',
                        'scan.c', 'texture.c')
