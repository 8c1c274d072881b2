/* A texture as a kernel sees it. */
#pragma once

#include "compiler/api/state.h"

/* The memory around a texture's texels is readable for this many bytes on both sides. */
enum { SAMPLER_PADDING = 64 };

/* Rows are linear, pixels are 1, 2, 4, 8 or 16 bytes, and the whole is under 2 GB. A layer is a
 * slice, a face or an array element; faces of one cube, and samples of one layer, are consecutive.
 */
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

struct sampler_texture {
    struct sampler_image image;
};

/* Fills in `image`, and whatever kernels want worked out from it beforehand. */
void sampler_texture_init(struct sampler_texture *texture, const struct sampler_image *image);
