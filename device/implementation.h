/* What a device implements, and what this folder does for it. See device.h for the promises. */
#pragma once

#include "device/device.h"
#include "util/task.h"

#include <pthread.h>

/* One stage of a program, compiled for one key. */
struct device_variant {
    struct util_task task; /* which makes `code` */
    struct device_program *program;
    struct device_variant *next;
    void *_Atomic code;      /* NULL if compiling failed */
    struct util_error error; /* and why */
    enum compiler_stage stage;
    bool drawn; /* a draw has asked for it, and not only a guess */
    uint64_t hash;
    _Alignas(8) uint8_t key[];
};

struct device_pipeline {
    struct device_program *program;
    struct device_pipeline *next; /* in its bucket */
    uint64_t hash;
    struct device_variant *variants[COMPILER_STAGE_COUNT]; /* they may still be compiling */
    void *_Atomic prepared; /* what a device derives from it; released with free() */
    struct device_pipeline_state state;
};

struct device_program {
    struct device *device;
    struct compiler_program *source;
    struct kernel_interface interface; /* for stages that run on the CPU */
    /* If `check` has moved the vertex stage to the CPU, the reason; released with free(). */
    char *cpu_vertices;
    _Atomic uint32_t references;

    struct device_pipeline *_Atomic latest; /* the last that was asked for */

    pthread_mutex_t lock;
    struct device_variant *variants;
    struct device_pipeline **buckets;
    uint32_t bucket_count, pipeline_count, variant_count;
};

enum { DEVICE_MAX_KEY_BYTES = 1024 };

struct device_compiler_impl {
    size_t key_size;
    /* Writes a key that holds only what this stage of this program depends on. */
    void (*make_key)(const struct device_program *program, enum compiler_stage stage,
                     const struct device_pipeline_state *state, void *key);
    /* May be called on any thread. On failure it returns NULL, and `error` holds UTIL_OUT_OF_MEMORY
     * unless it says otherwise. */
    void *(*compile)(const struct device_program *program, const void *key,
                     struct util_error *error);
    void (*destroy)(void *code);
    /* Optional, at link. On DEVICE_DOES_NOT_FIT, `log` says why. */
    enum device_result (*check)(struct device_program *program, struct util_text *log);
};

struct device_queue_impl {
    struct device_queue *(*create)(struct device *device);
    void (*destroy)(struct device_queue *queue);
    enum device_result (*begin_pass)(struct device_queue *queue, const struct device_pass *pass);
    enum device_result (*clear)(struct device_queue *queue, const struct device_clear *clear);
    enum device_result (*draw)(struct device_queue *queue, const struct device_draw *draw);
    enum device_result (*end_pass)(struct device_queue *queue, uint32_t discard);
    enum device_result (*flush)(struct device_queue *queue, struct device_fence **fence);
    /* Only for a device that has compute programs. */
    enum device_result (*dispatch)(struct device_queue *queue,
                                   const struct device_dispatch *dispatch);
    /* Optional. Rectangles that differ in size are filtered linearly. After DEVICE_DOES_NOT_FIT,
     * the CPU makes the copy. */
    enum device_result (*copy)(struct device_queue *queue, struct device_image to,
                               struct device_rect target, struct device_image from,
                               struct device_rect rect);
};

struct device_resource_impl {
    /* Sizes are not 0. The caller fills in the base structure. */
    struct device_resource *(*create)(struct device *device,
                                      const struct device_resource_desc *desc);
    void (*destroy)(struct device_resource *resource);
    /*
     * Gives the CPU a rectangle of an image, or a row of a buffer's bytes, once the queue's earlier
     * work allows the access. `pixels` points at the rectangle's corner.
     */
    enum device_result (*map)(struct device_queue *queue, struct device_image image,
                              struct device_rect rect, bool write, struct util_pixels *pixels);
    /* Optional. Follows each map of an image that succeeded, with the same arguments. A rectangle
     * that is mapped for writing is written whole. */
    void (*unmap)(struct device_queue *queue, struct device_image image, struct device_rect rect,
                  bool write, struct util_pixels pixels);
    enum device_result (*import)(struct device *device, const struct device_resource_desc *desc,
                                 const struct device_dma_buf *source,
                                 struct device_resource **resource);
    /* Only for a device that has a format with DEVICE_USE_SHARE. */
    bool (*export)(struct device_resource *resource, struct device_dma_buf *result);
};

/* Only a device that hands out fences needs these. */
struct device_fence_impl {
    bool (*wait)(struct device_fence *fence, uint64_t nanoseconds);
    void (*destroy)(struct device_fence *fence);
};

struct device_impl {
    void (*destroy)(struct device *device);
    const struct device_compiler_impl *compiler;
    const struct device_queue_impl *queue;
    const struct device_resource_impl *resource;
    const struct device_fence_impl *fence;
};

/* Waits for a variant, and returns its code or NULL. If memory was short, it tries again. */
void *device_variant_code(struct device_variant *variant);

/* Finds or makes a variant and waits for it, for `check`. Returns NULL when out of memory. */
const struct device_variant *device_program_compile(struct device_program *program,
                                                    enum compiler_stage stage,
                                                    const struct device_pipeline_state *state);

/* What became of a variant that was waited for. Both may be NULL. A misfit says why in `log`. */
enum device_result device_variant_check(const struct device_variant *variant,
                                        struct util_text *log);

/* The slots that any stage samples. */
static inline uint32_t device_samplers_read(const struct device_program *program)
{
    uint32_t slots = 0;
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++)
        slots |= program->source->samplers_read[stage];
    return slots;
}

static inline void device_unmap(struct device_queue *queue, struct device_image image,
                                struct device_rect rect, bool write, struct util_pixels pixels)
{
    if (queue->device->impl->resource->unmap)
        queue->device->impl->resource->unmap(queue, image, rect, write, pixels);
}
