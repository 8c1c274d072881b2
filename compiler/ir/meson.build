driver_sources += files('builder.c', 'clone.c', 'evaluate.c', 'ir.c')
