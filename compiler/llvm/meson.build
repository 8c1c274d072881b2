driver_sources += files('listing.c', 'loader.c', 'lower.c', 'relocate.c', 'target.c')

# Only LLVM's headers are needed to build. The library is loaded when a shader is first compiled.
llvm_option = get_option('llvm').require(
    host_machine.cpu_family() in ['x86_64', 'aarch64', 'arm'] and host_machine.endian() == 'little',
    error_message: 'the loader of compiled shaders knows only x86-64 and little-endian ARM')
llvm_config = find_program('llvm-config-19', 'llvm-config', version: ['>= 19.1', '< 20'],
                           native: true, required: llvm_option)
have_llvm = llvm_config.found()
if have_llvm
    llvm_headers = run_command(llvm_config, '--includedir', check: true).stdout().strip()
    driver_dependencies += [
        cc.find_library('dl', required: false),
        declare_dependency(
            compile_args: ['-isystem', llvm_headers, '-DLLVM_LIBRARY="libLLVM.so.19.1"']),
    ]
    driver_sources += files('analysis.c', 'arithmetic.c', 'build.c', 'compile.c', 'control.c', 'cut.c',
                            'library.c', 'memory.c', 'native.c', 'phases.c', 'phases_plan.c',
                            'values.c')
endif
