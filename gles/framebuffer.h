/* Framebuffer objects, and the render pass that draws into one or into a surface. */
#pragma once

#include "gles/texture.h"

enum { GLES_COLOR_POINT, GLES_DEPTH_POINT, GLES_STENCIL_POINT, GLES_ATTACHMENT_POINTS };

struct gles_attachment {
    struct gles_texture *texture;
    struct gles_renderbuffer *renderbuffer;
    struct gles_place place;
};

/* Belongs to one context. */
struct gles_framebuffer {
    struct gles_object object;
    struct gles_attachment attachments[GLES_ATTACHMENT_POINTS];
};

/* What pipelines and queries need to know of a framebuffer. */
struct gles_visual {
    enum util_format color_format, depth_stencil_format;
    uint32_t depth_bits, stencil_bits, samples;
};

/* A complete framebuffer's images, with a reference to each. */
struct gles_target {
    struct gles_visual visual;
    uint32_t width, height;
    struct device_image images[GLES_ATTACHMENT_POINTS];
    struct device_image resolve;
    struct device_rect damage;
    bool is_surface;
};

/* It stays open until something is drawn into other images, or the frame ends. */
struct gles_pass {
    bool open;
    struct gles_target target;
    /* A device has one depth and stencil attachment. This stands in for two separate images. */
    struct device_resource *merged;
    uint32_t discarded; /* aspects that were discarded, with no drawing since */
    uint32_t undefined; /* as it began */
    /* All that it has done, unless it `stays` because of a draw, a partial clear or a flush. */
    struct device_clear clear;
    bool stays;
};

/* Detaches a texture or renderbuffer from the bound framebuffer. */
void gles_framebuffer_detach(struct gles_context *context, struct gles_object *object);
/* Describes the framebuffer that draws would go to, without beginning a frame. Needs the lock. */
struct gles_visual gles_current_visual(struct gles_context *context, bool read);
/* Gets the bound framebuffer's images for drawing or reading, or sets an error. May wait for a
 * window, so the lock must not be held. */
bool gles_target_acquire(struct gles_context *context, bool read, struct gles_target *target);
void gles_target_release(struct gles_target *target);

/* Makes the open pass the bound framebuffer's, or sets an error. The lock must not be held. */
bool gles_pass_update(struct gles_context *context, uint32_t undefined);
enum device_result gles_pass_clear(struct gles_context *context, const struct device_clear *clear);
/* Opens the surface's postponed pass again, if there is one. Call it before the surface is used. */
enum device_result gles_pass_resume(struct gles_context *context);
enum device_result gles_pass_end(struct gles_context *context, uint32_t discard);
/* Ends the pass if it holds back a discard or merged images. Call it before a write or a flush. */
enum device_result gles_pass_settle(struct gles_context *context);

/* As gles_target_acquire(), for a framebuffer that has colour, and gives the image to read. */
bool gles_read_source(struct gles_context *context, struct gles_target *target,
                      struct device_image *image);
/* The pixels that glReadPixels takes from this format besides those that it always takes. */
const struct gles_transfer *gles_preferred_read(enum util_format format);
