/* A texture as a kernel sees it. These functions need no guard, and are thread-safe. */
#pragma once

#include "compiler/api/state.h"

/* The memory around a texture's texels is readable for this many bytes on both sides. */
enum { SAMPLER_PADDING = 64 };

/* Rows are linear, and pixels are 1, 2, 4, 8 or 16 bytes. A layer is a slice, a face or an array
 * element; faces of one cube, and samples of one layer, are consecutive. */
struct sampler_level {
    int32_t offset; /* of row 0 of layer 0 */
    int32_t row_stride, layer_stride;
};

struct sampler_image {
    const void *texels;
    uint32_t width, height, layers, samples; /* of level 0; only a 3D texture's layers shrink */
    uint32_t level_count;
    struct sampler_level levels[COMPILER_MAX_LEVELS];
};

/*
 * Fills in `levels` from the sizes, none of which is 0. Kernels rely on this layout. Returns the
 * bytes to allocate, without the padding, or 0 if that would be 2 GB or more.
 *
 * All levels have the same strides: the smaller ones stand side by side after level 0's last row.
 * A kernel can so work out each lane's level without a table. One spare row ends the image.
 */
size_t sampler_image_layout(struct sampler_image *image, unsigned pixel_bytes);

struct sampler_texture {
    struct sampler_image image;
    const void *second_row; /* `texels`, one row on */
    uint32_t last_level;
    /* Level l > 0 starts (chain_span >> 1) - (chain_span >> l) + l - 1 pixels after level 1. */
    int32_t chain_span;
};

/* Fills in `image`, and whatever kernels want worked out from it beforehand. */
void sampler_texture_init(struct sampler_texture *texture, const struct sampler_image *image);
