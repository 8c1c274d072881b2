#include "tests/egl/window.h"

#include <string.h>

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    struct window *window = data;
    if (!strcmp(interface, wl_compositor_interface.name))
        window->factory = wl_registry_bind(registry, name, &wl_compositor_interface, version);
}

struct window window_connect(struct compositor_options options)
{
    static const struct wl_registry_listener listener = {.global = on_global};
    int socket;
    struct window window = {.compositor = compositor_start(options, &socket)};
    window.connection = wl_display_connect_to_fd(socket);
    struct wl_registry *registry = wl_display_get_registry(window.connection);
    wl_registry_add_listener(registry, &listener, &window);
    assert_true(wl_display_roundtrip(window.connection) >= 0);
    wl_registry_destroy(registry);
    window.wayland_surface = wl_compositor_create_surface(window.factory);
    window.native = wl_egl_window_create(window.wayland_surface, WINDOW_WIDTH, WINDOW_HEIGHT);
    return window;
}

void window_use_config(struct window *window, EGLConfig config, const EGLint *attributes)
{
    if (window->surface)
        assert_true(eglDestroySurface(window->display, window->surface));
    window->surface = eglCreateWindowSurface(window->display, config,
                                             (EGLNativeWindowType)window->native, attributes);
    assert_true(eglMakeCurrent(window->display, window->surface, window->surface, window->context));
    assert_true(eglSwapInterval(window->display, 0));
}

struct window window_open(struct compositor_options options)
{
    struct window window = window_connect(options);
    window.display = open_display(EGL_PLATFORM_WAYLAND_KHR, window.connection);
    window.context = create_context(window.display, NULL);
    window_use_config(&window, find_config(window.display, 32, 24, 8, 0), NULL);
    return window;
}

void window_disconnect(struct window *window)
{
    if (window->native)
        wl_egl_window_destroy(window->native);
    if (window->wayland_surface)
        wl_surface_destroy(window->wayland_surface);
    if (window->connection) {
        wl_compositor_destroy(window->factory);
        wl_display_disconnect(window->connection);
    }
    window->native = NULL;
    window->wayland_surface = NULL;
    window->connection = NULL;
}

void window_close(struct window *window)
{
    assert_true(eglReleaseThread());
    if (window->display)
        assert_true(eglTerminate(window->display));
    window_disconnect(window);
    if (window->compositor)
        compositor_stop(window->compositor);
}

struct compositor_record window_seen(const struct window *window)
{
    assert_true(wl_display_roundtrip(window->connection) >= 0);
    struct compositor_record record = compositor_record(window->compositor);
    assert_int_equal(record.overwritten, 0);
    return record;
}

struct compositor_record window_swap(const struct window *window)
{
    assert_true(eglSwapBuffers(window->display, window->surface));
    return window_seen(window);
}
