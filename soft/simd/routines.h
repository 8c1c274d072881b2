/*
 * The device's vector code. This folder is compiled once for each instruction set, and all give the
 * same results.
 */
#pragma once

#include "soft/geometry.h"

enum {
    SOFT_PLANE_WORDS = KERNEL_PLANE_BYTES / 4,
    SOFT_SETUP_LANES = 8,
    SOFT_PREFETCH_AHEAD = 4, /* primitives */
    /* A list is shaded once it is this long. Before that, any one primitive still fits. */
    SOFT_LIST_FULL = 4096,
    SOFT_LIST_BYTES = SOFT_LIST_FULL + KERNEL_TILE * KERNEL_TILE / 4 * 32 + SOFT_SLACK,
};

/* Collects the blocks that primitives cover in one tile. */
struct soft_raster {
    struct device_rect rect;
    uint32_t lanes, samples, sample_mask;
    size_t primitive_bytes;
    char *blocks, *end;
    const char *primitives;                    /* what the blocks' offsets count from */
    bool covered;                              /* a primitive in the list covers the whole tile */
    void (*flush)(struct soft_raster *raster); /* shades the list and empties it */
};

struct soft_routines {
    /* Fills the geometry's `vertices` from its `batches`. */
    void (*gather_vertices)(const struct soft_geometry *geometry, uint32_t count);
    /* Culls, clips, sets up and bins. `corners` is padded with SOFT_SETUP_LANES valid entries. */
    void (*set_up_triangles)(struct soft_geometry *geometry, const struct soft_corners *corners,
                             uint32_t count, uint32_t first_id);
    void (*set_up_polygon)(struct soft_geometry *geometry, const struct soft_corner *polygon,
                           unsigned count, struct soft_corners corners, uint32_t id);

    void (*rasterize)(struct soft_raster *raster, const struct kernel_primitive *const *primitives,
                      uint32_t count);

    /* Between one sample's planes and rows of pixels. Only the rectangle's size is used. */
    void (*load)(uint32_t *planes, char *pixels, const struct soft_surface *surface,
                 struct device_rect rect);
    void (*store)(uint32_t *planes, char *pixels, const struct soft_surface *surface,
                  struct device_rect rect);
    void (*fill)(void *words, uint32_t value, size_t count);
    /* Leaves in the first of four planes the rounded mean of each byte. */
    void (*average_bytes)(uint32_t *planes);
};

extern const struct soft_routines soft_routines_baseline, soft_routines_avx2;

/* Where a pixel of a tile is in a plane. */
static inline size_t soft_word_index(uint32_t x, uint32_t y)
{
    return (y & ~3U) * KERNEL_TILE + (x & ~3U) * 4 + (y & 2) * 4 + (x & 2) * 2 + (y & 1) * 2 +
           (x & 1);
}
