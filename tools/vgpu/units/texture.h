/* Texture addressing and filtering, by OpenGL's formulas. Anisotropy is not simulated. */
#pragma once

#include "tools/vgpu/job.h"
#include "tools/vgpu/units/output.h"

#define VGPU_MAX_LEVELS 16

enum vgpu_swizzle { VGPU_SWIZZLE_ZERO = 4, VGPU_SWIZZLE_ONE };

struct vgpu_level {
    uint64_t address;
    uint32_t width, height, depth; /* at least 1; `depth` counts slices, or layers and faces */
    uint64_t row_pitch, layer_pitch;
    struct vgpu_span memory; /* looked up at the first use, so an unused level may be absent */
};

struct vgpu_texture {
    struct vgpu_format format;
    uint8_t swizzle[4];  /* a channel, or enum vgpu_swizzle */
    unsigned dimensions; /* 1 to 3; a cube has 2 */
    bool cube;
    unsigned level_count;
    struct vgpu_level levels[VGPU_MAX_LEVELS];
    /* The byte offset of a texel, or of a compressed block, in its level. NULL means linear. */
    uint64_t (*offset)(const struct vgpu_texture *texture, const struct vgpu_level *level,
                       uint32_t x, uint32_t y, uint32_t z);
    uint32_t layout; /* for `offset` */
};

enum vgpu_wrap {
    VGPU_REPEAT,
    VGPU_MIRROR,
    VGPU_CLAMP_TO_EDGE,
    VGPU_CLAMP_TO_BORDER,
    VGPU_CLAMP, /* OpenGL 1's: the coordinate is clamped, and the filter reaches the border */
    VGPU_MIRROR_CLAMP_TO_EDGE,
    VGPU_MIRROR_CLAMP_TO_BORDER,
    VGPU_MIRROR_CLAMP,
};

enum vgpu_mipmap { VGPU_MIPMAP_NONE, VGPU_MIPMAP_NEAREST, VGPU_MIPMAP_LINEAR };

struct vgpu_sampler {
    enum vgpu_wrap wrap[3];
    bool magnify_linear, minify_linear, unnormalized, seamless;
    enum vgpu_mipmap mipmap;
    float bias, min_lod, max_lod;
    enum vgpu_compare compare;
    union vgpu_value border[4]; /* before the swizzle */
};

struct vgpu_lookup {
    float coord[3]; /* a direction, for a cube */
    int layer;      /* of an array; it is clamped */
    int offset[3];
    float lod; /* before the sampler's bias and limits */
    bool shadow;
    float reference;
    bool gather; /* return one channel of four texels */
    unsigned gather_channel;
};

/* An injected fault, set before any job runs: each sample has red and blue exchanged. */
extern bool vgpu_texture_unit_is_broken;

/* The face that a direction points at, and the coordinates on a face. */
int vgpu_cube_face(const float direction[3]);
void vgpu_project_on_face(int face, const float direction[3], float coord[2]);

/* The level of detail for these derivatives of the coordinate. */
float vgpu_texture_lod(const struct vgpu_texture *texture, const struct vgpu_sampler *sampler,
                       const float coord[3], const float dx[3], const float dy[3]);

void vgpu_texture_sample(struct vgpu_job *job, struct vgpu_texture *texture,
                         const struct vgpu_sampler *sampler, const struct vgpu_lookup *lookup,
                         union vgpu_value result[4]);

/* One texel, unfiltered. Outside the texture it is 0. */
void vgpu_texture_fetch(struct vgpu_job *job, struct vgpu_texture *texture, const int position[3],
                        int level, union vgpu_value result[4]);
