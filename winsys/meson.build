driver_sources += files('surfaceless.c')

wayland_client = dependency('wayland-client', version: '>= 1.20', required: get_option('wayland'))
wayland_backend = dependency('wayland-egl-backend', required: get_option('wayland'))
have_wayland = wayland_client.found() and wayland_backend.found()
if have_wayland
    driver_sources += files('wayland/buffer.c', 'wayland/display.c', 'wayland/swapchain.c')
    driver_dependencies += [wayland_client, wayland_backend]
endif
