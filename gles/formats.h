/* GL's image formats, and how each is stored and transferred. */
#pragma once

#include "device/device.h"
#include "gles/gles_entry_points.h"

enum gles_format_use {
    GLES_FORMAT_TEXTURE = 1 << 0,      /* glTexImage2D accepts the sized name */
    GLES_FORMAT_RENDERBUFFER = 1 << 1, /* glRenderbufferStorage accepts it */
    GLES_FORMAT_ATTACHMENT = 1 << 2,
    GLES_FORMAT_COMPRESSED = 1 << 3,
};

struct gles_format {
    GLenum sized, base;
    enum util_format storage;
    uint32_t uses;
};

/* A `format` and a `type` of pixels in the caller's memory. */
struct gles_transfer {
    GLenum format, type;
    enum util_format layout;
    GLenum sized; /* what an unsized texture of these pixels becomes; 0 if they can only be read */
    /* Each pixel is its layout rotated right by this many bits. */
    uint32_t rotation;
};

/* These return NULL if there is none. */
const struct gles_format *gles_format_find(GLenum sized);
const struct gles_format *gles_format_from_storage(enum util_format storage);
const struct gles_transfer *gles_transfer_find(GLenum format, GLenum type);

bool gles_is_pixel_format(GLenum format);
bool gles_is_pixel_type(GLenum type);

bool gles_format_is_color(const struct gles_format *format);
bool gles_storage_is_float(enum util_format storage);

/* What glPixelStorei sets, for one direction. */
struct gles_pixel_store {
    GLint alignment, row_length, skip_rows, skip_pixels;
};

/* Where the first pixel of a rectangle is, and how far apart its rows are, in bytes. */
struct gles_pixel_layout {
    uint64_t offset, stride;
};

struct gles_pixel_layout gles_pixel_layout(const struct gles_pixel_store *store,
                                           enum util_format layout, uint32_t width);

/* Rotates each pixel right by some bits. Pixels have 2 or 4 bytes. */
void gles_rotate_pixels(struct util_pixels pixels, uint32_t width, uint32_t height, uint32_t bits);

/* Cuts a rectangle to an image. Returns false if nothing remains. */
bool gles_clip_rect(struct device_rect *rect, uint32_t width, uint32_t height);

/* Decodes whole blocks of ETC1 to tightly packed R8G8B8X8. */
void gles_etc1_decode(const uint8_t *blocks, uint32_t width, uint32_t height, uint8_t *pixels);
