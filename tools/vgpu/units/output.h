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
