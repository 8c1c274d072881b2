driver_sources += files('surfaceless.c')

wayland_client = dependency('wayland-client', version: '>= 1.20', required: get_option('wayland'))
wayland_backend = dependency('wayland-egl-backend', required: get_option('wayland'))
wayland_protocols = dependency('wayland-protocols', version: '>= 1.24',
                               required: get_option('wayland'))
wayland_scanner = find_program('wayland-scanner', native: true, required: get_option('wayland'))
have_wayland = (wayland_client.found() and wayland_backend.found() and wayland_protocols.found()
                and wayland_scanner.found())
if have_wayland
    dma_buf_xml = (wayland_protocols.get_variable('pkgdatadir')
                   / 'unstable/linux-dmabuf/linux-dmabuf-unstable-v1.xml')
    dma_buf_protocol = []
    foreach kind, file : {'private-code': 'linux-dmabuf.c', 'client-header': 'linux-dmabuf.h',
                          'server-header': 'linux-dmabuf-server.h'}
        dma_buf_protocol += custom_target(file, input: dma_buf_xml, output: file,
                                          command: [wayland_scanner, kind, '@INPUT@', '@OUTPUT@'])
    endforeach
    driver_sources += dma_buf_protocol
    driver_sources += files('wayland/buffer.c', 'wayland/display.c', 'wayland/dma_buf.c',
                            'wayland/swapchain.c')
    driver_dependencies += [wayland_client, wayland_backend]
endif
