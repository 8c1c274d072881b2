tool_test_environment = {
    'PYTHONPATH': meson.project_source_root(),
    'DRMSHADER_BUILD': command_folder,
    'DRMSHADER_CACHE': 'off',
}

# Each name has its script, and then the script's arguments.
tool_tests = {
    'layering': [files('test_layering.py')],
    'command': [files('test_command.py')],
    'deqp_runner': [files('test_deqp_runner.py')],
}
# The interpreter is too slow for these.
if have_wayland and not get_option('llvm').disabled()
    tool_tests += {
        'weston': [files('test_weston.py'), 'Programs'],
        'glmark2': [files('test_weston.py'), 'Glmark'],
    }
endif

foreach name, arguments : tool_tests
    test(name, python, args: arguments, env: tool_test_environment,
         depends: [command, vendor_library], suite: 'tools', timeout: 600)
endforeach

# These need every family, and run the command on the virtual GPUs.
if have_vgpu and drm_families.length() == 3 and not meson.is_cross_build()
    selftest_models = ['mali450'] + (sanitized ? [] : ['a420', 'nva0'])
    foreach name, arguments : {'selftest': selftest_models, 'manual': []}
        test(name, python, args: [files('test_@0@.py'.format(name)), arguments],
             env: tool_test_environment, suite: 'tools', timeout: 900,
             depends: [command, vendor_library, vgpu_program, vgpu_preload])
    endforeach
endif
