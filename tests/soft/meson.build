foreach name : ['raster', 'operations', 'variants', 'queue']
    unit_tests += {'soft_' + name: files('scene.c', 'test_@0@.c'.format(name))}
endforeach

# Sixteen lanes, which LLVM splits on a processor without AVX-512.
test('soft_raster_wide',
     executable('test_soft_raster_wide', unit_tests['soft_raster'], dependencies: [driver, cmocka]),
     env: {'DRMSHADER_CACHE': 'off', 'DRMSHADER_DEBUG': 'wide'},
     suite: 'unit',
     timeout: 300)
