/*
 * Queues, and the batch in which each collects one pass, or a part of one, for one job.
 *
 * Running out of memory while recording only sets `batch.failed`. Such a batch is dropped, so a
 * family need not check each step.
 */
#pragma once

#include "drm/resource.h"

enum drm_access { DRM_READ = 1 << 0, DRM_WRITE = 1 << 1 };

/* A set in the order of first use. */
struct drm_uses {
    struct drm_use {
        void *object;
        uint32_t access;
    } * list;
    uint32_t *table; /* indices from 1, by hash, with twice the capacity */
    uint32_t count, capacity;
};

/* Bytes as the GPU and the CPU see them. */
struct drm_span {
    uint64_t address;
    char *bytes;
    size_t size;
};

struct drm_attachment {
    struct drm_resource *resource; /* NULL if there is none */
    uint64_t address;              /* of the image */
    uint32_t level, stride;
    struct drm_memory *memory;
};

/* A rectangle of an image as it lies in memory, which the batch uses. */
struct drm_region {
    struct drm_attachment image;
    uint32_t layer;
    struct device_rect rect;
};

struct drm_batch {
    bool open, attached, failed, full;
    bool acts; /* it does more than draw: it copies or computes */
    /* Rows run from the top, so y is height - y. Rectangles and draws are converted already, but
     * not what a fragment shader sees: its position, derivatives in y and point coordinate. */
    bool top_down;
    uint32_t width, height;
    struct drm_attachment colors[COMPILER_MAX_TARGETS], resolves[COMPILER_MAX_TARGETS];
    struct drm_attachment depth_stencil;
    uint32_t draw_count;
    struct device_rect bounds; /* nothing outside it is drawn */

    /* Masks of enum device_aspect. */
    uint32_t present, used, written;
    uint32_t cleared;     /* as a whole and before their first use */
    uint32_t load, store; /* for `encode`; depth and stencil in one image are stored together */
    /* For a family that clears on load: */
    union util_color clear_colors[COMPILER_MAX_TARGETS];
    float clear_depth;
    uint8_t clear_stencil;

    struct drm_uses memories; /* of drm_memory, each with a reference */
    struct drm_uses buffers;  /* of drm_buffer, for the kernel */
    struct drm_span upload;   /* what is left of the latest piece */
    size_t uploaded;
};

/* A draw that the GPU can run as it is: all is in its memory, and every index is in range. */
struct drm_draw_call {
    const struct device_pipeline *pipeline; /* prepared */
    bool new_pipeline;                      /* as at a batch's first draw; implies all changes */
    uint32_t changes;                       /* enum device_change */
    /* With the scissor inside the viewport and not empty. If the batch is top down, the viewport's
     * height is negative, and the winding is reversed. */
    struct device_dynamic_state dynamic;
    struct compiler_uniforms uniforms; /* the viewport and storage sizes are the family's to set */

    enum device_topology topology;
    uint32_t first, count, instances; /* the count holds whole primitives, and at least one */
    uint32_t index_size;
    struct drm_span indices;
    uint32_t min_index, max_index; /* without `first`; only if the family needs the range */

    struct drm_attribute {
        struct drm_span data; /* from vertex 0, aligned to a component */
        uint32_t stride;
    } attributes[COMPILER_MAX_ATTRIBUTES];
    struct drm_texture {
        const struct drm_resource *resource; /* NULL where the pipeline's format is NONE */
        struct drm_span data;
    } textures[COMPILER_MAX_SAMPLERS];
};

enum { DRM_LATE_BUFFERS = 32 }; /* that `submit` may still add to a batch */
enum { DRM_INDEX_RANGES = 128 };

struct drm_queue {
    struct device_queue base;
    struct drm_device *device;
    uint32_t losses, renames; /* the device's, when last seen */
    uint64_t last_job;
    size_t renamed_bytes; /* since the last job */
    struct drm_memory *being_read;
    struct drm_memory *staged[2]; /* the rows of images that are mapped, and are `gpu_only` */

    struct device_pass pass; /* `undefined` shrinks as batches store */
    struct drm_batch batch;
    void *listed; /* for `submit`: room for the kernel's entry of each of the batch's buffers */
    uint32_t listed_capacity;

    /* The last draw, most of which the next one keeps. */
    struct drm_draw_call call;
    struct device_program *program; /* referenced, so that the pipeline's address names it */
    uint32_t stale;                 /* changes that the caller does not know of */
    uint32_t uses, writes;          /* aspects */
    bool samples_target;
    uint32_t copied_attributes; /* those that the GPU cannot read where they are */
    uint32_t vertex_limit;      /* how many vertices the others have */
    struct drm_attribute sources[COMPILER_MAX_ATTRIBUTES];
    struct drm_span index_buffer;
    uint64_t index_version;
    struct drm_index_range {
        uint64_t version;
        size_t offset;
        uint32_t count, index_size, min, max;
    } index_ranges[DRM_INDEX_RANGES];
};

extern const struct device_queue_impl drm_queue_impl;

static inline struct drm_queue *drm_queue(struct device_queue *queue)
{
    return UTIL_CONTAINER(queue, struct drm_queue, base);
}

/* For families */

/* Keeps the memory until the batch's job has finished, and lists its buffer. */
void drm_use(struct drm_queue *queue, struct drm_memory *memory, uint32_t access);
/* Lists a buffer that the family keeps for itself. */
void drm_use_buffer(struct drm_queue *queue, struct drm_buffer *buffer, uint32_t access);
struct drm_span drm_use_resource(struct drm_queue *queue, struct drm_resource *resource,
                                 uint32_t access);

/* Memory that lasts for this batch, which the GPU may read and write. The alignment is at most a
 * page. `bytes` is NULL on failure. */
struct drm_span drm_allocate(struct drm_queue *queue, size_t size, size_t alignment);
/* The same with a copy of `data`. Returns the address. */
uint64_t drm_upload(struct drm_queue *queue, const void *data, size_t size, size_t alignment);

/* Within this folder */

static inline bool drm_queue_is_lost(const struct drm_queue *queue)
{
    return queue->losses != queue->device->losses;
}

/* For a fault that no other queue has a part in. */
static inline void drm_queue_lose(struct drm_queue *queue)
{
    queue->losses = queue->device->losses - 1;
}

uint32_t drm_batch_access(const struct drm_batch *batch, const struct drm_memory *memory);
/* Describes an image, and uses its memory. */
struct drm_attachment drm_use_image(struct drm_queue *queue, struct device_image image,
                                    uint32_t access);
/* Opens a batch, unless one is open. The second also gives it the pass's attachments. */
enum device_result drm_queue_begin(struct drm_queue *queue);
enum device_result drm_queue_open(struct drm_queue *queue);
/* Submits the open batch, if any. The pass goes on. */
enum device_result drm_queue_submit(struct drm_queue *queue, uint32_t discard);

enum device_result drm_queue_draw(struct device_queue *base, const struct device_draw *draw);
enum device_result drm_queue_clear(struct device_queue *base, const struct device_clear *clear);

enum device_result drm_queue_dispatch(struct device_queue *base,
                                      const struct device_dispatch *dispatch);
enum device_result drm_queue_copy(struct device_queue *base, struct device_image to,
                                  struct device_rect area, struct device_image from,
                                  struct device_rect rect);

/* Map and unmap an image whose memory is `gpu_only`. */
enum device_result drm_stage(struct drm_queue *queue, struct device_image image,
                             struct device_rect rect, bool write, struct util_pixels *pixels);
void drm_unstage(struct drm_queue *queue, struct device_image image, struct device_rect rect,
                 bool write, struct util_pixels pixels);
/* What is written to an attachment must be loaded, even if the pass began without it. */
void drm_define_attachment(struct drm_queue *queue, const struct device_resource *resource);

/* Fill in the call's attributes; and then its topology, counts and indices. The second returns
 * false if there is nothing to draw. */
void drm_bind_attributes(struct drm_queue *queue, const struct device_draw *draw);
bool drm_place_vertices(struct drm_queue *queue, const struct device_draw *draw);
