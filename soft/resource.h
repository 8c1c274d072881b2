/* Buffers and images in plain memory, in rows. */
#pragma once

#include "soft/device.h"

/*
 * What a tile of an image is known to hold: one word in every pixel, or SOFT_MIXED. A tile that is
 * cleared to what it holds, and not drawn on, is not written again.
 */
typedef uint64_t soft_solid;
#define SOFT_MIXED UINT64_MAX

struct soft_resource {
    struct device_resource base;
    struct sampler_texture texture;
    char *pixels;
    void *allocation;
    int dma_buf;         /* -1 unless it was imported */
    size_t mapped_size;  /* of an import, whose allocation is a mapping */
    soft_solid solids[]; /* for the first image of a render target */
};

extern const struct device_resource_impl soft_resource_impl;

static inline struct soft_resource *soft_resource(struct device_resource *resource)
{
    return UTIL_CONTAINER(resource, struct soft_resource, base);
}

/* One level and layer, with all its samples. */
struct soft_surface {
    char *pixels; /* NULL if there is none */
    ptrdiff_t stride, sample_stride;
    enum util_format format;
    uint32_t width, height, samples;
    uint32_t bytes, words; /* of a pixel */
    soft_solid *solids;    /* by row and column; NULL if they are not kept */
};

struct soft_surface soft_surface(struct device_image image);

static inline uint32_t soft_tiles(uint32_t pixels)
{
    return UTIL_DIVIDE_UP(pixels, (uint32_t)KERNEL_TILE);
}
