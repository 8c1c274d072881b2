/*
 * Textures and renderbuffers, and the images that they hold. All of it needs the share lock.
 *
 * GL lets each level and face of a texture have any size and format, and a device samples one
 * consistent resource. So each image knows where its own pixels are: in the resource of level 0 if
 * it fits there, or else in one of its own. A draw gathers the images that it needs.
 */
#pragma once

#include "gles/formats.h"
#include "gles/object.h"

enum gles_texture_kind { GLES_TEXTURE_2D, GLES_TEXTURE_CUBE, GLES_TEXTURE_EXTERNAL };
enum { GLES_TEXTURE_KINDS = 3, GLES_CUBE_FACES = 6 };

struct gles_image {
    const struct gles_format *format; /* NULL until the image is defined */
    uint32_t width, height;
    struct device_image storage; /* holds a reference; has no resource if the image is empty */
    bool written;                /* otherwise, moving it needs no copy */
    bool sibling;                /* an EGLImage has the same storage */
    bool imported;               /* the storage came from that EGLImage */
};

struct gles_texture {
    struct gles_object object;
    enum gles_texture_kind kind;
    GLenum min_filter, mag_filter, wrap_s, wrap_t;
    uint32_t usage; /* enum device_usage; it gains rendering when that is first needed */
    struct gles_image (*images)[COMPILER_MAX_LEVELS]; /* for each face; NULL until first bound */
    /* A copy to sample, for an EGLImage that is one level or face of a larger resource. */
    struct device_resource *shadow;
};

struct gles_renderbuffer {
    struct gles_object object;
    struct gles_image image;
};

/* Which image of a texture. */
struct gles_place {
    uint32_t face, level;
};

/* Returns NULL when out of memory. */
struct gles_texture *gles_texture_create_default(enum gles_texture_kind kind);
/* The texture that is bound to a target of the active unit, or NULL with GL_INVALID_ENUM. */
struct gles_texture *gles_bound_texture(struct gles_context *context, GLenum target);
/* Decodes GL_TEXTURE_2D or a cube's face. */
bool gles_image_target(GLenum target, enum gles_texture_kind *kind, uint32_t *face);

/* Replaces an image, and takes over the new one's reference. */
void gles_image_replace(struct gles_context *context, struct gles_image *image,
                        struct gles_image replacement);
/* Gives a described image a resource of its own. Returns false when out of memory. */
bool gles_image_allocate(struct device *device, struct gles_image *image, uint32_t usage);
/* Moves an image to a resource of its own, unless the present one has this usage. */
enum device_result gles_image_require_usage(struct gles_context *context,
                                            struct device_queue *queue, struct gles_image *image,
                                            uint32_t usage);

uint32_t gles_texture_faces(const struct gles_texture *texture);
uint32_t gles_level_count(uint32_t width, uint32_t height);
bool gles_texture_uses_mipmaps(const struct gles_texture *texture);
/* Whether the first `levels` levels of every face are defined and agree. */
bool gles_texture_is_consistent(const struct gles_texture *texture, uint32_t levels);
/* How many levels sampling needs, or 0 if the texture is incomplete. */
uint32_t gles_texture_sampled_levels(const struct gles_texture *texture);

/* Finds storage for a described image, without changing the texture. False when out of memory. */
bool gles_texture_allocate(struct gles_context *context, const struct gles_texture *texture,
                           struct gles_place place, struct gles_image *image);
/* Brings the images into level 0's resource, which then has room for `levels`. Level 0 must be
 * consistent. On failure, the texture is as it was. */
enum device_result gles_texture_gather(struct gles_context *context, struct device_queue *queue,
                                       struct gles_texture *texture, uint32_t levels);
/* Gives the resource to sample, without a reference, or NULL for an incomplete texture. */
enum device_result gles_texture_prepare(struct gles_context *context, struct gles_texture *texture,
                                        struct device_resource **resource);
