/*
 * A context's state, and the group of objects that contexts share.
 *
 * Calls record state in GL's terms and mark it dirty; a draw translates what is dirty. The result
 * holds references to the device's resources, so a draw with nothing dirty looks at no shared
 * object and takes no lock. A context learns that a shared object has changed from two counters.
 */
#pragma once

#include "gles/buffer.h"
#include "gles/debug.h"
#include "gles/framebuffer.h"
#include "gles/gles.h"
#include "gles/program.h"

#include <pthread.h>

enum { GLES_MAX_TEXTURE_UNITS = COMPILER_MAX_SAMPLERS };

struct gles_share {
    /* It is not held while compiling, or while calling EGL. It is recursive, because programs query
     * GL from their debug callbacks. */
    pthread_mutex_t lock;
    _Atomic uint32_t references;
    struct gles_names buffers, textures, renderbuffers, programs;
    /* Advanced, under the lock, by any change that a draw would have to translate again. */
    _Atomic uint32_t buffer_epoch, image_epoch;
};

enum gles_dirty {
    GLES_DIRTY_FRAMEBUFFER = 1 << 0,
    GLES_DIRTY_PROGRAM = 1 << 1,
    GLES_DIRTY_FRAGMENT = 1 << 2, /* depth, stencil and blending */
    GLES_DIRTY_DYNAMIC = 1 << 3,
    GLES_DIRTY_ATTRIBUTES = 1 << 4,
    GLES_DIRTY_TEXTURES = 1 << 5,
    GLES_DIRTY_ALL = (1 << 6) - 1,
};

struct gles_stencil_face {
    GLenum function, fail, depth_fail, pass;
    GLint reference;
    GLuint compare_mask, write_mask;
};

struct gles_blend {
    GLenum equation, source, target;
};

/* The fixed functions. */
struct gles_state {
    bool blend, cull_face, depth_test, dither, polygon_offset, alpha_to_coverage, sample_coverage,
        scissor_test, stencil_test;
    struct device_rect viewport, scissor;
    float depth_range[2];
    float line_width, offset_factor, offset_units, coverage_value;
    bool coverage_invert, depth_write;
    GLenum cull_mode, front_face, depth_function;
    struct gles_stencil_face stencil[2]; /* front, back */
    struct gles_blend blend_rgb, blend_alpha;
    float blend_color[4], clear_color[4], clear_depth;
    GLint clear_stencil;
    uint8_t color_mask; /* red is bit 0 */
    GLenum mipmap_hint, derivative_hint;
    struct gles_pixel_store pack, unpack;
    bool pack_reversed;
};

/* The state in the device's terms, as of the last draw. */
struct gles_translated {
    struct device_pipeline_state state;
    struct device_pipeline *pipeline; /* NULL once `state` or the program has changed */
    struct device_bindings bindings;
    uint32_t held_attributes, held_textures; /* which of the bindings may hold a reference */
    /* Set for a program that reads gl_DepthRange, which differs between contexts. */
    union util_color *uniform_copy;
    struct device_resource *indices;
    bool has_index_buffer, index_buffer_mapped;
    bool has_shadow;  /* a texture is sampled through a copy */
    uint32_t changes; /* enum device_change */
    uint32_t buffer_epoch, image_epoch;
};

struct gles_context {
    const char *call; /* the entry point that is running */
    uint32_t dirty;
    GLenum error;

    struct device *device;
    const struct device_caps *caps;
    struct device_queue *queue;
    struct gles_share *share;
    struct gles_context_params params;
    char *extensions;
    char renderer[128];
    bool lost, loss_reported;

    struct gles_drawable *draw, *read;
    bool had_surface;
    uint32_t surface_undefined; /* as `draw` reported, until a pass takes it */

    struct gles_state state;
    struct gles_names framebuffers, vertex_arrays;
    struct gles_framebuffer *framebuffer; /* NULL for the surfaces */
    struct gles_renderbuffer *renderbuffer;
    struct gles_buffer *array_buffer;
    struct gles_vertex_array *vertex_array, *default_vertex_array;
    float attribute_values[COMPILER_MAX_ATTRIBUTES][4];
    uint32_t active_unit;
    struct gles_texture *textures[GLES_MAX_TEXTURE_UNITS][GLES_TEXTURE_KINDS];
    struct gles_texture *default_textures[GLES_TEXTURE_KINDS];
    struct gles_program *program;
    struct gles_executable *executable; /* outlives a failed link of `program` */

    struct gles_pass pass;
    struct gles_pass postponed; /* on the surface: it had only cleared when another began */
    struct gles_translated translated;
    struct gles_debug debug;
};

extern _Thread_local struct gles_context *gles_current;

static inline struct gles_context *gles_enter(const char *call)
{
    struct gles_context *context = gles_current;
    if (context)
        context->call = call;
    return context;
}

static inline void gles_lock(struct gles_context *context)
{
    pthread_mutex_lock(&context->share->lock);
}

static inline void gles_unlock(struct gles_context *context)
{
    pthread_mutex_unlock(&context->share->lock);
}

static inline void gles_unlock_at_exit(struct gles_context *const *context)
{
    gles_unlock(*context);
}

/* Holds the share group's lock until the end of the block. */
#define GLES_LOCKED(context)                                                                       \
    struct gles_context *const locked_context                                                      \
        __attribute__((cleanup(gles_unlock_at_exit), unused)) = (gles_lock(context), context)

void gles_state_init(struct gles_state *state);
/* The flag that glEnable sets for a capability, or NULL. */
bool *gles_capability(struct gles_context *context, GLenum capability);
/* The number that glPixelStorei sets for a name, or NULL. */
GLint *gles_pixel_store_field(struct gles_state *state, GLenum pname);

/* These give -1 for a value that GL does not allow. */
int gles_translate_compare(GLenum function);
int gles_translate_stencil_op(GLenum op);
int gles_translate_blend_op(GLenum equation);
int gles_translate_blend_factor(GLenum factor);

/* Brings `translated` and the pass up to date for a draw, or sets an error. */
bool gles_translate(struct gles_context *context);
/* Drops the translated state's references, so that a deleted object's memory is freed at once. */
void gles_translated_release(struct gles_context *context);
/* The state that a new executable's first draw will probably have. Takes the lock. */
void gles_guess_state(struct gles_context *context, const struct gles_executable *executable,
                      struct device_pipeline_state *state);
/* The part of the open pass that the scissor leaves. */
struct device_rect gles_scissored(const struct gles_context *context);

/* The nearest integer that GLint can hold, as queries convert. */
GLint gles_round(double value);
