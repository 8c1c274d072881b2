/*
 * The state that shaders are specialised for. Devices describe their pipelines in these terms.
 *
 * The structures hold only bytes, so they have no padding and can be hashed and compared whole.
 */
#pragma once

#include "util/format/format.h"

enum {
    COMPILER_MAX_ATTRIBUTES = 16,
    COMPILER_MAX_SAMPLERS = 32, /* slots in a program, over all its stages */
    COMPILER_MAX_UNIFORM_BUFFERS = 8,
    COMPILER_MAX_TARGETS = 4,
    COMPILER_MAX_LEVELS = 15,
};

enum compiler_stage {
    COMPILER_VERTEX,
    COMPILER_FRAGMENT,
    COMPILER_GEOMETRY,
    COMPILER_COMPUTE,
    COMPILER_STAGE_COUNT
};

extern const char *const compiler_stage_names[]; /* and then NULL */

enum compiler_target {
    COMPILER_TARGET_2D,
    COMPILER_TARGET_CUBE,
    COMPILER_TARGET_1D,
    COMPILER_TARGET_3D,
    COMPILER_TARGET_RECTANGLE,
    COMPILER_TARGET_BUFFER,
    COMPILER_TARGET_1D_ARRAY,
    COMPILER_TARGET_2D_ARRAY,
    COMPILER_TARGET_CUBE_ARRAY,
    COMPILER_TARGET_2D_MULTISAMPLE,
    COMPILER_TARGET_2D_MULTISAMPLE_ARRAY,
    COMPILER_TARGET_COUNT
};

/* Bit 0 passes less, bit 1 equal, bit 2 greater. */
enum compiler_compare {
    COMPILER_NEVER,
    COMPILER_LESS,
    COMPILER_EQUAL,
    COMPILER_LESS_EQUAL,
    COMPILER_GREATER,
    COMPILER_NOT_EQUAL,
    COMPILER_GREATER_EQUAL,
    COMPILER_ALWAYS,
};

enum compiler_wrap {
    COMPILER_WRAP_REPEAT,
    COMPILER_WRAP_CLAMP_TO_EDGE,
    COMPILER_WRAP_MIRROR,
    COMPILER_WRAP_CLAMP_TO_BORDER, /* which is transparent black */
};

enum compiler_filter { COMPILER_NEAREST, COMPILER_LINEAR };
enum compiler_mipmap { COMPILER_MIPMAP_NONE, COMPILER_MIPMAP_NEAREST, COMPILER_MIPMAP_LINEAR };

/* One slot: a texture's format, and a sampler's state. */
struct compiler_sampler {
    uint8_t format; /* enum util_format; NONE samples as (0, 0, 0, 1) */
    uint8_t wrap[3];
    uint8_t min_filter, mag_filter, mipmap;
    uint8_t compare;            /* used by instructions that compare */
    uint8_t seamless_cube;      /* filter across the faces' edges */
    uint8_t depth_as_luminance; /* depth reads as (d, d, d, 1), and not as (d, 0, 0, 1) */
};

enum compiler_attribute_type {
    COMPILER_ATTRIBUTE_FLOAT,
    COMPILER_ATTRIBUTE_HALF,
    COMPILER_ATTRIBUTE_FIXED,
    COMPILER_ATTRIBUTE_INT8,
    COMPILER_ATTRIBUTE_UINT8,
    COMPILER_ATTRIBUTE_INT16,
    COMPILER_ATTRIBUTE_UINT16,
    COMPILER_ATTRIBUTE_INT32,
    COMPILER_ATTRIBUTE_UINT32,
};

enum compiler_attribute_mode {
    COMPILER_ATTRIBUTE_SCALED,     /* the integer's value, as a float */
    COMPILER_ATTRIBUTE_NORMALIZED, /* a signed c of b bits is (2c + 1) / (2^b - 1), as in ES 2.0 */
    COMPILER_ATTRIBUTE_INTEGER,
};

enum compiler_attribute_rate { COMPILER_PER_VERTEX, COMPILER_PER_INSTANCE, COMPILER_PER_DRAW };

struct compiler_attribute {
    uint8_t type, mode, rate;
    uint8_t count; /* 1 to 4; the rest read as (0, 0, 0, 1) */
};

static inline uint32_t compiler_component_bytes(enum compiler_attribute_type type)
{
    static const uint8_t sizes[] = {
        [COMPILER_ATTRIBUTE_FLOAT] = 4,  [COMPILER_ATTRIBUTE_HALF] = 2,
        [COMPILER_ATTRIBUTE_FIXED] = 4,  [COMPILER_ATTRIBUTE_INT8] = 1,
        [COMPILER_ATTRIBUTE_UINT8] = 1,  [COMPILER_ATTRIBUTE_INT16] = 2,
        [COMPILER_ATTRIBUTE_UINT16] = 2, [COMPILER_ATTRIBUTE_INT32] = 4,
        [COMPILER_ATTRIBUTE_UINT32] = 4,
    };
    return sizes[type];
}

static inline uint32_t compiler_attribute_bytes(struct compiler_attribute attribute)
{
    return compiler_component_bytes(attribute.type) * attribute.count;
}

enum compiler_stencil_op {
    COMPILER_STENCIL_KEEP,
    COMPILER_STENCIL_ZERO,
    COMPILER_STENCIL_REPLACE,
    COMPILER_STENCIL_INCREMENT,
    COMPILER_STENCIL_DECREMENT,
    COMPILER_STENCIL_INVERT,
    COMPILER_STENCIL_INCREMENT_WRAP,
    COMPILER_STENCIL_DECREMENT_WRAP,
};

struct compiler_depth_stencil {
    uint8_t depth_test, depth_compare, depth_write; /* no write without the test */
    uint8_t stencil_test;
    struct compiler_stencil {
        uint8_t compare, fail, depth_fail, pass;
    } stencil[2]; /* front, back */
};

enum compiler_blend_op {
    COMPILER_BLEND_ADD,
    COMPILER_BLEND_SUBTRACT,
    COMPILER_BLEND_REVERSE_SUBTRACT,
    COMPILER_BLEND_MIN,
    COMPILER_BLEND_MAX,
};

/* An odd factor is one minus the factor before it. */
enum compiler_blend_factor {
    COMPILER_FACTOR_ZERO,
    COMPILER_FACTOR_ONE,
    COMPILER_FACTOR_SOURCE_COLOR,
    COMPILER_FACTOR_INVERSE_SOURCE_COLOR,
    COMPILER_FACTOR_SOURCE_ALPHA,
    COMPILER_FACTOR_INVERSE_SOURCE_ALPHA,
    COMPILER_FACTOR_TARGET_COLOR,
    COMPILER_FACTOR_INVERSE_TARGET_COLOR,
    COMPILER_FACTOR_TARGET_ALPHA,
    COMPILER_FACTOR_INVERSE_TARGET_ALPHA,
    COMPILER_FACTOR_CONSTANT_COLOR,
    COMPILER_FACTOR_INVERSE_CONSTANT_COLOR,
    COMPILER_FACTOR_CONSTANT_ALPHA,
    COMPILER_FACTOR_INVERSE_CONSTANT_ALPHA,
    COMPILER_FACTOR_SOURCE_ALPHA_SATURATE,
};

struct compiler_color_target {
    uint8_t format;     /* enum util_format; NONE if there is no such target */
    uint8_t write_mask; /* red is bit 0 */
    uint8_t blend;
    struct compiler_blend {
        uint8_t op, source, target;
    } color, alpha;
};

/* What the passes that every target shares can specialise a stage for. Zero changes nothing. */
struct compiler_variant_key {
    uint8_t binning;  /* vertex: only the position and the point size remain */
    uint8_t half;     /* values of medium and low precision may be computed in 16 bits */
    uint8_t flat;     /* fragment: colour inputs are not interpolated */
    uint8_t two_side; /* fragment: back faces read the back colours */
    uint8_t clamp[COMPILER_MAX_SAMPLERS]; /* bit i clamps coordinate i to the texture */
};
