/*
 * The data that kernels work on.
 *
 * Window coordinates are integers, in 256ths of a pixel, so pixel (0, 0) has its centre at
 * (128, 128).
 */
#pragma once

#include "compiler/sampler/texture.h"

enum {
    KERNEL_SUBPIXEL_BITS = 8,
    KERNEL_PIXEL = 1 << KERNEL_SUBPIXEL_BITS,
    KERNEL_MAX_SIZE = 8192, /* of a render target or a viewport */
    /* A vertex within this many pixels of the largest target's centre needs no clipping in x or y.
     * Any viewport that touches a target fits, and an edge's steps over a tile fit in 31 bits. */
    KERNEL_GUARD_BAND = 16000,
    KERNEL_MAX_SAMPLES = 4,
};

/* The samples of a multisampled pixel, from its centre: the usual rotated grid. */
static const int8_t kernel_sample_positions[KERNEL_MAX_SAMPLES][2] = {
    {-32, -96}, {96, -32}, {-96, 32}, {32, 96}};

/* What a device must know of a program's kernels. It is the same for all their variants. */
struct kernel_interface {
    uint32_t varying_count; /* words that go from a vertex to its fragments */
    /* The uniform buffers stand one after another. The last entry is the size of all. */
    uint32_t uniform_offsets[COMPILER_MAX_UNIFORM_BUFFERS + 1];
    bool drops_fragments; /* it discards, or writes the sample mask */
    bool linear_varyings, fragment_loops;
};

/* A draw */

struct kernel_state {
    float viewport_scale[3], viewport_offset[3]; /* to pixels and depth */
    float height;                                /* of the pass */
    float blend_color[4];
    uint32_t blend_bytes; /* the same in R8G8B8A8 */
    struct kernel_stencil {
        uint32_t reference, compare_mask, write_mask;
    } stencil[2]; /* front, back */
};

/* Sixteen bytes are readable at every element up to `last`. */
struct kernel_attribute {
    const void *data; /* of element `first` */
    uint32_t stride;
    uint32_t first, last; /* an index is clamped to first + last */
};

struct kernel_draw {
    const struct kernel_state *state;
    const void *uniforms;
    const struct sampler_texture *textures;    /* by slot */
    const struct kernel_attribute *attributes; /* by location */
};

/* Vertices */

/*
 * A vertex kernel writes batches of 16 vertices, as one row of 16 words for each of these, then for
 * each varying, then for each of enum kernel_vertex_tail.
 */
enum kernel_vertex_head {
    KERNEL_VERTEX_X, /* or KERNEL_OUTSIDE, for a vertex that cannot be drawn without clipping */
    KERNEL_VERTEX_Y, /* or, for such a vertex, a bit for each side of the view that it is beyond */
    KERNEL_VERTEX_Z,
    KERNEL_VERTEX_Q, /* 1/w */
    KERNEL_VERTEX_HEAD
};

enum kernel_vertex_tail {
    KERNEL_VERTEX_POSITION, /* four words of clip coordinates */
    KERNEL_VERTEX_POINT_SIZE = 4,
    KERNEL_VERTEX_TAIL
};

enum { KERNEL_BATCH = 16, KERNEL_ROW_BYTES = KERNEL_BATCH * 4, KERNEL_OUTSIDE = INT32_MIN };

static inline uint32_t kernel_batch_bytes(uint32_t varying_count)
{
    return (KERNEL_VERTEX_HEAD + varying_count + KERNEL_VERTEX_TAIL) * KERNEL_ROW_BYTES;
}

struct kernel_vertex_job {
    const uint32_t *indices; /* readable, and with real indices, to the end of the last batch */
    void *batches;
    uint32_t count; /* not 0 */
    uint32_t instance, base_vertex;
};

/* Fragments */

/* A value at the origin, and its growth with each unit of the window coordinates. */
struct kernel_plane {
    float origin, x, y;
};

enum kernel_primitive_flag {
    KERNEL_BACK_FACING = 1 << 0,
    KERNEL_LINE = 1 << 1,  /* the corners are its ends, and the vector from its axis to its left */
    KERNEL_POINT = 1 << 2, /* it covers all of its bounds */
    KERNEL_ID_SHIFT = 3,
};

/*
 * A varying is a + b * weights[0] / q + c * weights[1] / q. This keeps a constant one exact, and
 * lets the pieces of a clipped triangle differ only in their planes. A point's weights are its
 * point coordinate.
 */
struct kernel_primitive {
    int32_t corners[3][2];    /* counter-clockwise */
    uint16_t low[2], high[2]; /* the pixels that it may cover, inclusive */
    int32_t origin[2];        /* of the planes */
    uint32_t flags;           /* enum kernel_primitive_flag */
    float q_scale;            /* 1/w is q times this, so q is exactly 1 without perspective */
    struct kernel_plane z, q, weights[2];
    /* A weight times this, and not over q, interpolates without perspective. It is set only for
     * programs that do so. */
    float corner_w[2];
    float varyings[]; /* every a, which is the provoking vertex's value; every b; every c */
};

/*
 * A tile is made of planes, with one word for each pixel: one plane for each word of the format,
 * for each sample in turn. A plane is rows of 4x4 blocks; a block is rows of 2x2 quads.
 */
enum {
    KERNEL_TILE_BITS = 6,
    KERNEL_TILE = 1 << KERNEL_TILE_BITS,
    KERNEL_PLANE_BYTES = KERNEL_TILE * KERNEL_TILE * 4,
};

static inline unsigned kernel_pixel_words(enum util_format format)
{
    return UTIL_DIVIDE_UP(util_format_info(format)->bytes, 4U);
}

/* The bits of a pixel's words that hold the channels in `mask`, where red is bit 0. */
static inline void kernel_channel_bits(enum util_format format, unsigned mask, uint32_t words[4])
{
    const struct util_format_info *info = util_format_info(format);
    words[0] = words[1] = words[2] = words[3] = 0;
    util_for_each_bit (i, mask & 15) {
        unsigned shift = info->channels[i].shift;
        words[shift / 32] |= (uint32_t)((1ULL << info->channels[i].bits) - 1) << shift % 32;
    }
}

/* A depth from 0 to 1, rounded as a kernel rounds it, so that a clear and a draw can be equal. */
static inline uint32_t kernel_depth_bits(float depth, unsigned bits)
{
    float scaled = UTIL_CLAMP(depth, 0.0F, 1.0F) * (float)((1ULL << bits) - 1);
    if (bits < 32)
        return (uint32_t)__builtin_lrintf(scaled);
    return scaled < 0x1p32F ? (uint32_t)scaled : UINT32_MAX;
}

/* One vector of fragments. With several samples, one word of coverage for each follows it. */
struct kernel_block {
    uint32_t place;    /* coverage by lane; above bit 16, the byte offset in a plane */
    int32_t primitive; /* bytes from `primitives` */
    int32_t x, y;      /* the first lane's centre, from the primitive's origin */
};

enum { KERNEL_PLACE_SHIFT = 16 };

static inline uint32_t kernel_block_bytes(unsigned samples)
{
    return sizeof(struct kernel_block) + (samples > 1 ? KERNEL_MAX_SAMPLES * 4 : 0);
}

/*
 * The blocks of many primitives form one list, so a small triangle costs no call and no loop of its
 * own.
 */
struct kernel_fragment_job {
    const void *blocks;
    const void *primitives;
    void *colors[COMPILER_MAX_TARGETS], *depth_stencil;
    uint32_t bytes; /* of `blocks`; not 0 */
};
