/* The depth and stencil tests, blending and logic operations, on one sample. */
#pragma once

#include "tools/vgpu/units/format.h"

/* In OpenGL's order: the bits stand for less, equal and greater. */
enum vgpu_compare {
    VGPU_NEVER,
    VGPU_LESS,
    VGPU_EQUAL,
    VGPU_LESS_EQUAL,
    VGPU_GREATER,
    VGPU_NOT_EQUAL,
    VGPU_GREATER_EQUAL,
    VGPU_ALWAYS,
};

static inline bool vgpu_compare(enum vgpu_compare function, double a, double b)
{
    return function >> (a < b ? 0 : a == b ? 1 : 2) & 1;
}

enum vgpu_stencil_op {
    VGPU_KEEP,
    VGPU_ZERO,
    VGPU_REPLACE,
    VGPU_INCREMENT,
    VGPU_DECREMENT,
    VGPU_INVERT,
    VGPU_INCREMENT_WRAP,
    VGPU_DECREMENT_WRAP,
};

struct vgpu_stencil_face {
    enum vgpu_compare function;
    enum vgpu_stencil_op fail, depth_fail, pass;
    uint8_t reference, read_mask, write_mask;
};

struct vgpu_depth_stencil {
    bool depth_test, depth_write, stencil_test;
    enum vgpu_compare depth_function;
    struct vgpu_stencil_face front, back;
};

/*
 * Tests a sample, and updates the stored values. Depths are in the buffer's own encoding: unsigned
 * integers, or the bits of floats that are not negative.
 */
bool vgpu_test_sample(const struct vgpu_depth_stencil *state, bool front, uint32_t depth,
                      uint32_t *stored_depth, uint8_t *stored_stencil);

/* The same for a depth of 2, 3 or 4 bytes in memory. Without a stencil test, `stencil` may be NULL.
 */
static inline bool vgpu_test_stored(const struct vgpu_depth_stencil *state, bool front,
                                    uint32_t depth, uint8_t *stored, unsigned bytes,
                                    uint8_t *stencil)
{
    uint32_t old = stored[0] | stored[1] << 8 | (bytes > 2 ? stored[2] << 16 : 0) |
                   (bytes > 3 ? (uint32_t)stored[3] << 24 : 0),
             new = old;
    bool passed = vgpu_test_sample(state, front, depth, &new, stencil);
    for (unsigned i = 0; new != old &&i < bytes; i++)
        stored[i] = new >> 8 * i;
    return passed;
}

/* Alpha to coverage: the mask of the first samples, without dithering. */
static inline unsigned vgpu_alpha_coverage(float alpha, unsigned samples)
{
    return (1u << (unsigned)(UTIL_CLAMP(alpha, 0.0f, 1.0f) * (float)samples + 0.5f)) - 1;
}

/* Clamps to [0, 1], and rounds to an unsigned integer of that many bits. */
static inline uint32_t vgpu_quantize_depth(float depth, unsigned bits)
{
    return (uint32_t)(UTIL_CLAMP((double)depth, 0, 1) * (double)((UINT64_C(1) << bits) - 1) + 0.5);
}

/* A factor is one of these, with VGPU_ONE_MINUS or without. */
enum vgpu_factor {
    VGPU_FACTOR_ZERO,
    VGPU_SOURCE_COLOR,
    VGPU_SOURCE_ALPHA,
    VGPU_TARGET_COLOR,
    VGPU_TARGET_ALPHA,
    VGPU_CONSTANT_COLOR,
    VGPU_CONSTANT_ALPHA,
    VGPU_SECOND_COLOR,
    VGPU_SECOND_ALPHA,
    VGPU_ALPHA_SATURATE,
    VGPU_ONE_MINUS = 16,
};

enum vgpu_equation { VGPU_ADD, VGPU_SUBTRACT, VGPU_REVERSE_SUBTRACT, VGPU_MINIMUM, VGPU_MAXIMUM };

struct vgpu_blend_function {
    enum vgpu_equation equation;
    unsigned source, target; /* factors */
};

struct vgpu_blend {
    bool enabled, logic;
    struct vgpu_blend_function color, alpha;
    float constant[4];
    unsigned logic_table; /* bit 2 * source + target is the result, so copy is 12 */
    unsigned write_mask;
};

/* Blends a colour into a pixel. `second` is the second source colour, or NULL. */
void vgpu_write_color(const struct vgpu_blend *blend, const struct vgpu_format *format, void *pixel,
                      const union vgpu_value color[4], const union vgpu_value second[4]);
