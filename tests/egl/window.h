/* A window on the test compositor, with a current context, at swap interval 0. */
#pragma once

#include "tests/egl/compositor.h"
#include "tests/egl/support.h"

#include <wayland-client.h>
#include <wayland-egl.h>

enum { WINDOW_WIDTH = 70, WINDOW_HEIGHT = 50 };

struct window {
    struct compositor *compositor;
    struct wl_display *connection;
    struct wl_compositor *factory;
    struct wl_surface *wayland_surface;
    struct wl_egl_window *native;
    EGLDisplay display;
    EGLContext context;
    EGLSurface surface;
};

/* Only the compositor, the connection and the Wayland objects. */
struct window window_connect(struct compositor_options options);
/* All of it, with an RGBA8888 config that has depth and stencil. */
struct window window_open(struct compositor_options options);
/* Replaces the EGL surface. */
void window_use_config(struct window *window, EGLConfig config, const EGLint *attributes);
/* Each of these skips the members that are NULL. The first ends the Wayland objects only. */
void window_disconnect(struct window *window);
void window_close(struct window *window);

/* What the compositor has seen once it has handled every request. Any fault fails the test. */
struct compositor_record window_seen(const struct window *window);
/* Swaps, and then does the same. */
struct compositor_record window_swap(const struct window *window);
