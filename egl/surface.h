/* Windows and pbuffers. Their frames belong to the thread on which they are current. */
#pragma once

#include "egl/object.h"
#include "gles/gles.h"

struct egl_surface {
    struct egl_object object;
    struct gles_drawable drawable;
    struct egl_config config;
    struct egl_context *context; /* to which it is bound; under the lock */

    struct winsys_swapchain *swapchain; /* NULL in a pbuffer */
    uint32_t width, height;             /* of a pbuffer */
    EGLint render_buffer, swap_behavior, interval, mipmap_level;
    bool opaque, largest_pbuffer, mipmap_texture;

    /* The images of the frame in progress, or else of the last. Each is referenced. */
    struct device_resource *image, *multisampled, *depth_stencil;
    struct device_queue *copy_queue; /* made when a frame is first preserved */
    bool in_frame, age_queried, damage_region_set;
    struct device_rect damage; /* around this frame's region; empty if there is none */
    uint32_t age, undefined;
};

/* Looks up both handles, and sets the error if it returns NULL. */
struct egl_surface *egl_find_surface(struct egl_call *call, EGLDisplay display, EGLSurface handle);

/* Turns a window system's failure into the EGL error. */
bool egl_check_winsys(struct egl_call *call, enum winsys_result result);

/* Fills in `drawable` from the config. */
void egl_frame_init(struct egl_surface *surface);
void egl_frame_finish(struct egl_surface *surface);

/* Does nothing within a frame. A pbuffer's only frame never ends. */
enum winsys_result egl_frame_begin(struct egl_surface *surface, struct device *device);

/* For EGL_BUFFER_AGE_EXT. It begins a frame. */
bool egl_frame_age(struct egl_call *call, struct egl_surface *surface, EGLint *age);
