fuzzers = ['glsl', 'tgsi', 'ir', 'script', 'binary', 'calls'] + (have_vgpu ? ['capture'] : [])

fuzz_dependencies = tool_dependencies + (have_vgpu ? [vgpu] : [])
fuzz_library = static_library(
    'fuzz', 'back_ends.c', 'binary.c', 'calls.c', 'context.c', 'files.c', 'front_ends.c', 'fuzz.c',
    c_args: have_vgpu ? ['-DFUZZ_CAPTURES'] : [],
    dependencies: fuzz_dependencies)
fuzz_objects = command.extract_objects(shader_tool_sources, common_tool_sources)

if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz', 'libfuzzer.c', objects: fuzz_objects, link_with: fuzz_library,
               link_args: '-fsanitize=fuzzer', dependencies: fuzz_dependencies)
endif

fuzz_replay = executable('fuzz_replay', 'replay.c', objects: fuzz_objects, link_with: fuzz_library,
                         dependencies: fuzz_dependencies)
