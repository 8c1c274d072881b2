/* Buffers and images in GPU memory. */
#pragma once

#include "drm/device.h"

struct drm_layout {
    enum util_format format; /* as it is stored, which may differ from the description's */
    uint32_t kind;           /* of memory */
    uint32_t tiling;         /* 0 for rows; the rest is the family's */
    size_t size;
    size_t rendered_size; /* of an import: what a pass needs, if that is more */
    struct drm_level {
        size_t offset;
        uint32_t stride;
        size_t layer_stride;
    } levels[COMPILER_MAX_LEVELS];
};

struct drm_resource {
    struct device_resource base;
    /* It is replaced when the CPU writes to what the GPU still reads. Use drm_use_resource(). */
    struct drm_memory *_Atomic memory;
    uint32_t offset; /* of an import in its dma-buf */
    /* Of a buffer: */
    size_t filled;   /* nothing was ever written beyond this */
    uint32_t writes; /* how often it was mapped */

    _Atomic uint64_t version; /* unique in the device, and new after each write by the CPU */
    struct drm_layout layout;
};

extern const struct device_resource_impl drm_resource_impl;

static inline struct drm_resource *drm_resource(struct device_resource *resource)
{
    return UTIL_CONTAINER(resource, struct drm_resource, base);
}

static inline size_t drm_image_offset(struct device_image image)
{
    const struct drm_level *level = &drm_resource(image.resource)->layout.levels[image.level];
    return level->offset + image.layer * level->layer_stride;
}

/* A texture of the buffer target is an image of one row. */
static inline bool drm_is_buffer(const struct device_resource_desc *desc)
{
    return desc->target == COMPILER_TARGET_BUFFER && !(desc->usage & DEVICE_USE_SAMPLE);
}

/* The rectangle as it lies in memory. */
static inline struct device_rect drm_stored_rect(const struct device_resource_desc *desc,
                                                 struct device_rect rect)
{
    if (desc->top_down)
        rect.y = (int32_t)desc->height - rect.y - rect.height;
    return rect;
}

/* Turns rows as they lie in memory into rows from row 0, and back. */
static inline struct util_pixels drm_oriented(const struct device_resource_desc *desc,
                                              struct util_pixels pixels, int32_t height)
{
    if (desc->top_down) {
        pixels.data = (char *)pixels.data + (height - 1) * pixels.stride;
        pixels.stride = -pixels.stride;
    }
    return pixels;
}

/* Returns a reference to the resource's present memory. */
struct drm_memory *drm_resource_memory(struct drm_resource *resource);
