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

fuzz_runs = {}
foreach name : fuzzers
    fuzz_runs += {name: [name, 'cpu']}
endforeach
foreach model : get_variable('robust_models', [])
    fuzz_runs += {'calls_' + model: ['calls', 'virtual:' + model]}
endforeach
foreach name, run : fuzz_runs
    test('fuzz_' + name, python, args: [files('test_replay.py'), fuzz_replay, run[0], '2', run[1]],
         env: tool_test_environment, depends: have_vgpu ? [command, vgpu_program, vgpu_preload] : command,
         suite: 'fuzz', timeout: 600)
endforeach
