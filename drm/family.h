/*
 * What a GPU family implements: its ioctls, its layouts, and turning draws into commands. This
 * folder does the rest of the device interface. A family includes this header alone.
 *
 * Functions that return `int` give 0 or an errno. ENOMEM and ENOSPC reach the program as out of
 * memory, and any other as a lost context.
 */
#pragma once

#include "drm/queue.h"

struct drm_family {
    const char *driver; /* the kernel's name for it */
    /* Of the family's structures, which begin with drm_device and drm_queue, and start as zeros. */
    size_t device_size, queue_size;
    size_t listed_size; /* of the kernel's entry for one buffer of a job */
    const struct device_compiler_impl *compiler;

    /* Fills in the name, and what the GPU has beyond the least capabilities; or `error`, after
     * which `finish` is not called. */
    bool (*init)(struct drm_device *device, struct util_error *error);
    void (*finish)(struct drm_device *device); /* optional */

    /* The kernel */

    /* Sets the handle of a buffer of `size` and `kind`, which holds zeros or is `gpu_only`. */
    int (*create_buffer)(struct drm_device *device, struct drm_buffer *buffer);
    /* Sets the address of a buffer that was made or imported, and gives its offset for mmap. It may
     * also set the kind of an import, and `gpu_only`. */
    int (*locate_buffer)(struct drm_device *device, struct drm_buffer *buffer, uint64_t *offset);
    /*
     * Hands the encoded batch to the kernel, with the device's submit lock held. Jobs are numbered
     * from 1, and must finish in that order. At most DRM_MAX_JOBS are unfinished, so what belongs
     * to one can be kept at `job % DRM_MAX_JOBS`. The number of a failed job is used again.
     */
    int (*submit)(struct drm_queue *queue, uint64_t job);
    /* Gives ETIMEDOUT at the deadline, which is on CLOCK_MONOTONIC; 0 only asks. Any thread. */
    int (*wait)(struct drm_device *device, uint64_t job, int64_t deadline);
    /* Optional: how often the kernel has reset the GPU because of us, as a number that grows. */
    uint32_t (*count_resets)(struct drm_device *device);

    /* Images */

    /* `layout` arrives as zeros, but for its format. An import also has its kind and the stride of
     * level 0, and false refuses that. A shared image must follow the description's modifier. */
    bool (*lay_out)(const struct drm_device *device, const struct device_resource_desc *desc,
                    struct drm_layout *layout);
    /* For layouts with a `tiling`: copies between a rectangle of one image and plain rows. */
    void (*copy_tiled)(const struct drm_resource *resource, uint32_t level, char *image,
                       struct device_rect rect, struct util_pixels rows, bool to_image);
    /* For memory that is `gpu_only`: records a copy of a rectangle from or to plain rows. */
    void (*transfer)(struct drm_queue *queue, const struct drm_region *image, uint64_t rows,
                     uint32_t stride, bool to_image);
    /* Optional: records a copy between two images, which it may scale, filtering linearly, and
     * turn upside down. One that scales comes before the batch has attachments. Returns false if
     * the GPU cannot convert the format. */
    bool (*copy)(struct drm_queue *queue, const struct drm_region *to,
                 const struct drm_region *from, bool flip);

    /* Drawing */

    /* Otherwise a clear of a whole pass arrives as a draw, like any other clear. */
    bool clears_on_load;
    /* Optional: false for a colour that has to be drawn all the same. */
    bool (*clears_to)(enum util_format format, const union util_color *color);
    bool needs_index_range;
    uint32_t index_sizes; /* of 1, 2 and 4, those that the GPU reads, as a mask; it has 4 */
    uint32_t topologies;  /* a bit for each that it draws; it has lists and strips */
    uint32_t max_stride;
    /* Whether the GPU reads this format. Others are converted: see drm_fetched_format(). */
    bool (*fetches)(struct compiler_attribute format);

    /* Optional: derives what draws need from a pipeline, whose variants have their code. Returns
     * memory from malloc(), or NULL. */
    void *(*prepare)(const struct drm_device *device, const struct device_pipeline *pipeline);
    /* A batch begins: forget all recorded commands and state. One that begins with a transfer or a
     * copy gets its attachments later, if ever. */
    void (*begin)(struct drm_queue *queue);
    /* Records a draw. Set `batch.full` to have the batch submitted after it. */
    void (*draw)(struct drm_queue *queue, const struct drm_draw_call *call);
    /* Optional: records a clear, whose rectangle is as it lies in memory. Returns the aspects that
     * it leaves to a draw. */
    uint32_t (*clear)(struct drm_queue *queue, const struct device_clear *clear);
    /* With `has_compute`: records a grid, as the batch's last work. The call has the pipeline, the
     * uniforms and the textures. Returns false if the block is too large. */
    bool (*dispatch)(struct drm_queue *queue, const struct drm_draw_call *call,
                     const struct device_dispatch *dispatch, const struct drm_span *buffers);
    /* Completes the commands, now that `load` and `store` are known. */
    void (*encode)(struct drm_queue *queue);
    void (*finish_queue)(struct drm_queue *queue); /* optional */
};

/* What the passes that every target shares specialise a stage for. */
struct compiler_variant_key drm_variant_key(const struct device_pipeline_state *state, bool half);

/* GPU memory that holds the code, and then `spare` bytes of zeros. NULL when out of memory. */
struct drm_memory *drm_code_create(const struct device_program *program, const void *code,
                                   size_t size, size_t spare);

/* The viewport as window = clip / w * scale + offset. */
static inline void drm_viewport(const struct device_dynamic_state *dynamic, float scale[3],
                                float offset[3])
{
    scale[0] = (float)dynamic->viewport.width / 2;
    scale[1] = (float)dynamic->viewport.height / 2;
    scale[2] = (dynamic->depth_far - dynamic->depth_near) / 2;
    offset[0] = (float)dynamic->viewport.x + scale[0];
    offset[1] = (float)dynamic->viewport.y + scale[1];
    offset[2] = (dynamic->depth_far + dynamic->depth_near) / 2;
}

static inline uint32_t drm_float_bits(float value)
{
    return (union util_color){.f = {value}}.u[0];
}

/* The format in which a draw's attribute reaches the GPU. */
static inline struct compiler_attribute drm_fetched_format(const struct drm_family *family,
                                                           struct compiler_attribute format)
{
    if (family->fetches(format))
        return format;
    return (struct compiler_attribute){.rate = format.rate, .count = format.count};
}
