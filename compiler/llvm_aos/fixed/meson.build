driver_sources += files('emit.c', 'narrow.c', 'rule.c', 'sum.c')
