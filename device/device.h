/*
 * What every device offers: resources, immutable pipelines, render passes, copies and fences.
 *
 * The caller validates; a device gets only valid work. What it cannot check, a device clamps:
 * vertex indices, and indices inside shaders. Coordinates are GL's, with y counting from row 0.
 *
 * Devices, resources, programs and fences are thread-safe; the last three are counted by reference,
 * and a queue keeps what it still needs alive. A queue belongs to one thread at a time.
 */
#pragma once

#include "compiler/compiler.h"

enum device_result {
    DEVICE_OK,
    DEVICE_OUT_OF_MEMORY,
    DEVICE_DOES_NOT_FIT, /* the program is beyond this device */
    DEVICE_LOST,         /* from then on the queue draws nothing */
};

enum device_usage {
    DEVICE_USE_SAMPLE = 1 << 0,
    DEVICE_USE_RENDER = 1 << 1,
    DEVICE_USE_BUFFER = 1 << 2, /* vertices, indices, or a compute program's data */
    DEVICE_USE_SHARE = 1 << 3,  /* can be exported as a dma-buf */
};

enum { DEVICE_MAX_MODIFIERS = 4 };

/* DRM's format modifier for an image in plain rows. */
#define DEVICE_MODIFIER_LINEAR UINT64_C(0)

struct device_caps {
    struct compiler_limits shader;
    uint32_t max_texture_size, max_viewport_size; /* the first also holds for render targets */
    uint32_t max_samples, subpixel_bits;
    uint32_t texture_targets; /* a bit for each enum compiler_target */
    bool has_geometry, has_compute;
    bool lacks_flat_shading;
    float max_point_size, max_line_width;
    uint8_t formats[UTIL_FORMAT_COUNT]; /* enum device_usage */
    /* The layouts of dma-bufs, the fastest first. The last is linear. */
    uint64_t modifiers[DEVICE_MAX_MODIFIERS];
    uint32_t modifier_count;
};

struct device {
    const struct device_impl *impl;
    char name[96];    /* follows "drmshader " in GL_RENDERER */
    char reason[256]; /* why this device was chosen */
    char node[64];    /* a GPU's render node; empty for the CPU */
    struct device_caps caps;
    bool compiles_in_background;
    struct util_pool *pool; /* if set, helps with large transfers */
};

/* Every resource must be gone first. */
void device_destroy(struct device *device);

/* Resources */

/* One image in a dma-buf. Row 0 is at `offset`. */
struct device_dma_buf {
    int fd;
    uint32_t offset, stride;
    uint64_t modifier;
};

/* A buffer has the buffer target, format R8, and its size as the width. Sizes of 0 count as 1. */
struct device_resource_desc {
    enum compiler_target target;
    enum util_format format;
    uint32_t width, height;
    uint32_t layers; /* slices, array elements, or six for each cube */
    uint32_t levels, samples;
    uint32_t usage;
    /* With DEVICE_USE_SHARE: one of the device's modifiers, and whether the last row comes first in
     * memory, as in a window. Such an image is not sampled. */
    uint64_t modifier;
    bool top_down;
    /* On the CPU device only. If set, the caller's memory holds the only image, which is not
     * sampled, and nobody else writes it. It points at row 0, so a window's stride is negative. */
    void *memory;
    ptrdiff_t stride;
    void (*release)(void *data); /* called, if set, when a resource that was made is destroyed */
    void *release_data;
};

struct device_resource {
    struct device *device;
    struct device_resource_desc desc;
    _Atomic uint32_t references;
    bool lacks_room; /* an import that cannot be rendered to, because passes write whole tiles */
};

/* A new resource holds zeros. Returns NULL when out of memory. */
struct device_resource *device_resource_create(struct device *device,
                                               const struct device_resource_desc *desc);
/* Makes a 2D image of one level from a dma-buf, whose descriptor stays the caller's. Returns
 * DEVICE_DOES_NOT_FIT if it is none, is too small, or has a layout that this device cannot use. */
enum device_result device_resource_import(struct device *device,
                                          const struct device_resource_desc *desc,
                                          const struct device_dma_buf *source,
                                          struct device_resource **resource);
/* Needs DEVICE_USE_SHARE. The descriptor stays the resource's. The kernel makes others wait for the
 * work that has been flushed. */
bool device_resource_export(struct device_resource *resource, struct device_dma_buf *result);
/* Both accept NULL. */
struct device_resource *device_resource_ref(struct device_resource *resource);
void device_resource_unref(struct device_resource *resource);

struct device_image {
    struct device_resource *resource;
    uint32_t level, layer; /* samples of a multisample texture are written as layers */
};

static inline uint32_t device_level_size(uint32_t size, uint32_t level)
{
    return UTIL_MAX(size >> level, 1U);
}

struct device_rect {
    int32_t x, y, width, height;
};

/* If the two do not meet, the result's width or height is 0. */
static inline struct device_rect device_intersect(struct device_rect a, struct device_rect b)
{
    int32_t x = UTIL_MAX(a.x, b.x), y = UTIL_MAX(a.y, b.y);
    int64_t right = UTIL_MIN((int64_t)a.x + a.width, (int64_t)b.x + b.width);
    int64_t top = UTIL_MIN((int64_t)a.y + a.height, (int64_t)b.y + b.height);
    return (struct device_rect){x, y, (int32_t)UTIL_MAX(right - x, 0),
                                (int32_t)UTIL_MAX(top - y, 0)};
}

/* The smallest rectangle around both. One without a width counts as nothing. */
static inline struct device_rect device_unite(struct device_rect a, struct device_rect b)
{
    if (!a.width || !b.width)
        return a.width ? a : b;
    int32_t x = UTIL_MIN(a.x, b.x), y = UTIL_MIN(a.y, b.y);
    return (struct device_rect){x, y, UTIL_MAX(a.x + a.width, b.x + b.width) - x,
                                UTIL_MAX(a.y + a.height, b.y + b.height) - y};
}

/* Programs and pipelines */

struct device_program;
struct device_pipeline;

enum device_cull { DEVICE_CULL_FRONT = 1 << 0, DEVICE_CULL_BACK = 1 << 1 };

/* Only bytes, so that it can be hashed. Entries that the program does not read are ignored. */
struct device_pipeline_state {
    struct compiler_attribute attributes[COMPILER_MAX_ATTRIBUTES];
    struct compiler_sampler samplers[COMPILER_MAX_SAMPLERS];
    struct compiler_color_target targets[COMPILER_MAX_TARGETS];
    struct compiler_depth_stencil depth_stencil;
    uint8_t depth_format; /* enum util_format */
    uint8_t samples;      /* 1 or 4 */
    uint8_t alpha_to_coverage;
    uint8_t flat, two_side;
    /* Bit i clamps coordinate i before it is wrapped. With a border, that is desktop GL_CLAMP. */
    uint8_t clamp[COMPILER_MAX_SAMPLERS];
};

/* On DEVICE_DOES_NOT_FIT, `log` says why. */
enum device_result device_program_create(struct device *device, struct compiler_program *source,
                                         struct util_text *log, struct device_program **result);
struct device_program *device_program_ref(struct device_program *program);
void device_program_unref(struct device_program *program);

/* Why a GPU leaves this program's vertex shader to the CPU; NULL if it does not. */
const char *device_program_cpu_vertices(const struct device_program *program);

/* Starts compiling for the state that the first draw will probably have, off this thread. */
void device_program_guess(struct device_program *program,
                          const struct device_pipeline_state *state);

/*
 * Finds or makes a pipeline, which lives as long as its program. This hashes and locks, so keep the
 * result until the state changes. Returns NULL when out of memory. `recompiled` says whether it
 * needed new code for a stage that a draw has already used with other state.
 */
struct device_pipeline *device_pipeline_get(struct device_program *program,
                                            const struct device_pipeline_state *state,
                                            bool *recompiled);

/* How many variants of its stages the program has asked the compiler for. */
unsigned device_program_variant_count(struct device_program *program);

/* Queues */

/*
 * A queue behaves as if each call finished before the next began. Reads, writes, copies and
 * flushes are allowed inside a pass, even of its attachments: the device splits the pass if it
 * must. Another queue sees the results after a flush. The caller's memory is not used after a call
 * returns.
 */
struct device_queue {
    struct device *device;
};

struct device_queue *device_queue_create(struct device *device);
/* Drops an open pass. */
void device_queue_destroy(struct device_queue *queue);

enum device_aspect {
    DEVICE_COLOR = 1 << 0, /* target i is DEVICE_COLOR << i */
    DEVICE_ALL_COLORS = (1 << COMPILER_MAX_TARGETS) - 1,
    DEVICE_DEPTH = 1 << COMPILER_MAX_TARGETS,
    DEVICE_STENCIL = DEVICE_DEPTH << 1,
};

/* Attachments have one number of samples, and are at least as large as the pass. */
struct device_pass {
    uint32_t width, height;
    struct device_image colors[COMPILER_MAX_TARGETS];
    struct device_image resolves[COMPILER_MAX_TARGETS]; /* receive the mean of the samples */
    struct device_image depth_stencil;
    uint32_t undefined; /* aspects that need not be loaded */
    /* Unless this is empty, a device may leave out what is drawn or cleared outside it. */
    struct device_rect damage;
};

/* An unmasked clear of the whole pass before any draw is its load operation, and costs nothing. */
struct device_clear {
    uint32_t aspects;
    struct device_rect rect; /* inside the pass */
    union util_color color;
    float depth;
    uint8_t stencil, color_mask, stencil_mask;
};

enum device_topology {
    DEVICE_POINTS,
    DEVICE_LINES,
    DEVICE_LINE_LOOP,
    DEVICE_LINE_STRIP,
    DEVICE_TRIANGLES,
    DEVICE_TRIANGLE_STRIP,
    DEVICE_TRIANGLE_FAN,
    /* Only for a program with a geometry stage. */
    DEVICE_LINES_ADJACENCY,
    DEVICE_LINE_STRIP_ADJACENCY,
    DEVICE_TRIANGLES_ADJACENCY,
    DEVICE_TRIANGLE_STRIP_ADJACENCY,
};

/* In a buffer, at `offset`; or, without one, in the caller's memory. */
struct device_data {
    struct device_resource *buffer;
    size_t offset;
    const void *memory;
};

/* State that changes without a new pipeline. */
struct device_dynamic_state {
    struct device_rect viewport;
    struct device_rect scissor; /* inside the pass; always on */
    float depth_near, depth_far;
    float offset_factor, offset_units; /* for triangles */
    float line_width;
    float blend_color[4];
    struct {
        uint8_t reference, compare_mask, write_mask;
    } stencil[2];
    uint8_t cull; /* enum device_cull */
    bool front_clockwise;
    uint8_t sample_mask; /* used with four samples only */
};

struct device_bindings {
    struct device_dynamic_state dynamic;
    struct {
        struct device_data data;
        uint32_t stride; /* 0 repeats one value */
    } attributes[COMPILER_MAX_ATTRIBUTES];
    struct {
        struct device_resource *resource; /* NULL where the pipeline's format is NONE */
    } textures[COMPILER_MAX_SAMPLERS];
    struct {
        const void *data;
        size_t size;
    } uniforms[COMPILER_MAX_UNIFORM_BUFFERS];
};

/* What differs from this queue's previous draw. A new pass implies all of it, and a new pipeline
 * the uniforms and textures. The attributes differ also if other locations or formats are read. */
enum device_change {
    DEVICE_CHANGED_DYNAMIC = 1 << 0,
    DEVICE_CHANGED_ATTRIBUTES = 1 << 1, /* the bindings; the bytes behind them may always differ */
    DEVICE_CHANGED_TEXTURES = 1 << 2,
    DEVICE_CHANGED_UNIFORMS = 1 << 3,
    DEVICE_CHANGED_ALL = (1 << 4) - 1,
};

struct device_draw {
    struct device_pipeline *pipeline; /* its formats and samples are the pass's */
    const struct device_bindings *bindings;
    uint32_t changes;
    enum device_topology topology;
    uint32_t first; /* vertex; with indices, the base that is added to each */
    uint32_t count;
    uint32_t instances;  /* 0 counts as 1 */
    uint32_t index_size; /* 0 for none, 1, 2 or 4. Indices past the buffer's end are dropped. */
    struct device_data indices;
};

enum { DEVICE_MAX_STORAGE_BUFFERS = 32 };

/* A grid of blocks of threads. Of the bindings, only the textures and uniforms count. */
struct device_dispatch {
    struct device_pipeline *pipeline; /* of a compute program */
    const struct device_bindings *bindings;
    struct device_resource *buffers[DEVICE_MAX_STORAGE_BUFFERS]; /* NULL is an empty one */
    uint32_t grid[3];                                            /* 1 to 65535 */
    uint32_t block[3]; /* at least 1; ignored if the program has its own size */
};

/* Allowed inside a pass too. DEVICE_DOES_NOT_FIT: the block is too large for this program. */
enum device_result device_dispatch(struct device_queue *queue,
                                   const struct device_dispatch *dispatch);

enum device_result device_begin_pass(struct device_queue *queue, const struct device_pass *pass);
enum device_result device_clear(struct device_queue *queue, const struct device_clear *clear);
enum device_result device_draw(struct device_queue *queue, const struct device_draw *draw);
/* The aspects in `discard` are not stored, and are undefined from then on. Resolves are stored. */
enum device_result device_end_pass(struct device_queue *queue, uint32_t discard);

/* These convert the format. Only textures are written with several samples, and none is read. */
enum device_result device_write_image(struct device_queue *queue, struct device_image image,
                                      struct device_rect rect, struct util_pixels pixels);
enum device_result device_read_image(struct device_queue *queue, struct device_image image,
                                     struct device_rect rect, struct util_pixels pixels);
/* The two may be one image, and may overlap. */
enum device_result device_copy_image(struct device_queue *queue, struct device_image to, int32_t x,
                                     int32_t y, struct device_image from, struct device_rect rect);
/* Fills each further level of a 2D or cube texture from level 0. */
enum device_result device_generate_mipmaps(struct device_queue *queue,
                                           struct device_resource *texture);

/* Returns the buffer's bytes, once earlier work has finished with that range. They stay valid until
 * the next map, but write them only before the next draw that reads it. NULL if that failed. */
void *device_map_buffer(struct device_queue *queue, struct device_resource *buffer, size_t offset,
                        size_t size);

struct device_fence {
    struct device *device;
    _Atomic uint32_t references;
};

/* Starts all recorded work. If `fence` is set, it receives one for that work, or NULL when the work
 * is already done. */
enum device_result device_flush(struct device_queue *queue, struct device_fence **fence);
/* Both accept NULL, which is signalled. The wait returns false if the time ran out. */
bool device_fence_wait(struct device_fence *fence, uint64_t nanoseconds);
void device_fence_unref(struct device_fence *fence);
