driver_sources += files('clear.c', 'clip.c', 'device.c', 'draw.c', 'execute.c', 'geometry.c',
                        'lines.c', 'memory.c', 'planes.c', 'queue.c', 'resource.c', 'tile.c',
                        'uses.c', 'vertices.c')

# The vector code works on eight lanes, so AVX-512 machines use the AVX2 build.
instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
    instruction_sets += {'avx2': ['-mavx2', '-mbmi', '-mbmi2', '-mtune=haswell']}
endif
foreach name, arguments : instruction_sets
    driver_libraries += static_library('soft_' + name,
                                       files('simd/pixels.c', 'simd/raster.c', 'simd/setup.c'),
                                       c_args: ['-DSOFT_ISA=' + name, '-fno-tree-slp-vectorize']
                                               + arguments,
                                       include_directories: root_include,
                                       pic: true)
endforeach
