/*
 * OpenGL ES 2.0 as EGL sees it. A context belongs to the thread where it is current; contexts that
 * share objects may be current on several threads at once.
 */
#pragma once

#include "device/device.h"

struct gles_context;

/* The default framebuffer's images for one frame. The drawable keeps them alive. */
struct gles_frame {
    uint32_t width, height;
    struct device_resource *color;
    struct device_resource *resolve;       /* set if `color` has several samples */
    struct device_resource *depth_stencil; /* may be NULL */
    uint32_t undefined;                    /* aspects that hold nothing worth loading */
    struct device_rect damage;             /* as in a pass */
};

/* A window or pbuffer, which EGL implements. */
struct gles_drawable {
    /* Gives the current frame, and begins one if need be, which fixes its size. It is called before
     * each pass and each read, and reports `undefined` only once. False means that there is none.
     */
    bool (*acquire)(struct gles_drawable *drawable, struct gles_frame *frame);
    /* The size, without beginning a frame. */
    void (*size)(struct gles_drawable *drawable, uint32_t *width, uint32_t *height);
    enum util_format color_format, depth_stencil_format;
    uint32_t depth_bits, stencil_bits; /* as the config says; the format may hold more */
    uint32_t samples;                  /* 1 or 4 */
};

struct gles_context_params {
    struct device *device;
    struct gles_context *share;
    bool debug, robust_access, lose_context_on_reset;
    /* Finds an EGLImage, and gives a reference to its resource. False if there is no such image. */
    bool (*find_image)(void *data, void *handle, struct device_image *image);
    void *data;
};

/* Returns NULL when out of memory. */
struct gles_context *gles_context_create(const struct gles_context_params *params);
/* It must not be current. */
void gles_context_destroy(struct gles_context *context);

/* Ends the pass of this thread's previous context, flushes it, and forgets its drawables. Any
 * argument may be NULL. */
void gles_make_current(struct gles_context *context, struct gles_drawable *draw,
                       struct gles_drawable *read);

/* Makes no context current, and does not touch the old one. */
void gles_forget_current(void);

/* As device_flush(). */
enum device_result gles_flush(struct gles_context *context, struct device_fence **fence);

/* Ends the frame of the context's draw surface, and flushes. `discard` names the aspects that
 * nobody will read again. The next GL call that needs a frame acquires one. */
enum device_result gles_end_frame(struct gles_context *context, uint32_t discard,
                                  struct device_fence **fence);

enum gles_export_result {
    GLES_EXPORTED,
    GLES_EXPORT_BAD_PARAMETER,
    GLES_EXPORT_BAD_MATCH,
    GLES_EXPORT_BAD_ACCESS,
    GLES_EXPORT_BAD_ALLOC
};

/* For eglCreateImage. `target` is GL_TEXTURE_2D, a cube face or GL_RENDERBUFFER. The image holds a
 * reference to its resource. The context need not be current. */
enum gles_export_result gles_export_image(struct gles_context *context, uint32_t target,
                                          uint32_t name, uint32_t level,
                                          struct device_image *image);

/* Returns NULL for a name that is not ours. Thread-safe. */
void *gles_get_proc_address(const char *name);
