/* Contexts, and which one each thread has current. */
#pragma once

#include "egl/surface.h"

struct egl_context {
    struct egl_object object;
    struct gles_context *gles;
    EGLint config_id; /* 0 if it has no config */
    bool lose_on_reset;
    /* Under the lock, though its thread may read them without. The surfaces are referenced. */
    bool current;
    struct egl_surface *draw, *read;
};

/* NULL if this thread has none. */
struct egl_context *egl_current_context(void);

/* The same, but sets `error` unless there is one and it belongs to the call's display. */
struct egl_context *egl_find_current_context(struct egl_call *call, EGLint error);

/* Makes no context current, and never touches the old one again. */
void egl_forget_current(void);

/* Turns a device's failure into the EGL error. */
bool egl_check_device(struct egl_call *call, enum device_result result);

/* For gles_context_params, with the display as its data. */
bool egl_image_find(void *display, void *handle, struct device_image *image);
