/* The framebuffer configurations of a display. A config's handle is its id. */
#pragma once

#include "egl/api.h"
#include "winsys/winsys.h"

enum { EGL_CONFIGS_MOST = 24 };

struct egl_config {
    EGLint id; /* from 1 */
    enum util_format color_format, depth_stencil_format;
    EGLint depth, stencil;
    EGLint samples; /* 0 or 4 */
    EGLint surface_types;
    EGLint largest; /* width or height of a pbuffer */
};

struct egl_configs {
    struct egl_config list[EGL_CONFIGS_MOST];
    unsigned count;
};

/* Lists what the device can draw. Without a window system, none is for windows. */
void egl_configs_init(struct egl_configs *configs, const struct device *device,
                      const struct winsys_display *winsys);

struct egl_call;

/* Looks in the call's session, and sets the error if it returns NULL. */
const struct egl_config *egl_find_config(struct egl_call *call, EGLConfig handle);
