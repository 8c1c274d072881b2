/*
 * What the files of narrowing share.
 *
 * A word holds two of the colour's channels, one in each half. Each half's value is a sum: a
 * constant, and terms that are a coefficient times a texel's channel, a product, a clamp, or a
 * leaf, which is any value that stays a float. The two sums share their terms where they can, so
 * that one instruction serves both.
 */
#pragma once

#include "compiler/llvm_aos/fixed/fixed.h"
#include "compiler/passes/edit.h"

/* What narrowing a shader takes, for each pixel. */
struct fixed_counts {
    unsigned texels;
    unsigned conversions; /* of leaves that differ between pixels */
};

struct fixed_context {
    struct util_arena *arena;
    struct ir_builder builder;
    const struct compiler_sampler *samplers;
    /* By instruction: is it a texel, or arithmetic on one that has a fixed-point form? */
    bool *narrowable;
    /* By instruction: its components that differ between pixels, and are not yet counted. */
    uint8_t *varying;
    struct fixed_counts counts;
    struct ir_instr **packed; /* by texture instruction: its packed twin, once that is needed */
    struct ir_ref overflow;   /* has high bits in a lane where some leaf does not fit */
    uint8_t precision;        /* the highest that the narrowed arithmetic asked for */
    unsigned steps;
    bool failed;
};

/* `plus` - `minus`, both scalars. Either may be absent. */
struct fixed_operand {
    struct ir_ref plus, minus;
};

enum fixed_kind { FIXED_TEXEL, FIXED_LEAF, FIXED_PRODUCT, FIXED_CLAMP };

struct fixed_term {
    enum fixed_kind kind;
    struct fixed_part {
        double coefficient;               /* 0 if this half does not use the term */
        struct fixed_operand operands[2]; /* two for a product, else one */
        double low, high;                 /* of a clamp */
    } halves[2];
};

struct fixed_sum {
    UTIL_ARRAY(struct fixed_term) terms;
    double constant[2];
    bool used[2];
};

/* The half's integer times `unit` is within `error` of the true value, which lies in the range. */
struct fixed_scale {
    double unit, low, high, error;
};

struct fixed_value {
    struct ir_ref word;
    struct fixed_scale halves[2];
};

/* sum.c: the analysis. It emits nothing. */
void fixed_classify(struct fixed_context *context);
struct fixed_sum fixed_expand(struct fixed_context *context,
                              const struct fixed_operand operands[2]);

/* emit.c */
struct ir_ref fixed_packed_texel(struct fixed_context *context, struct ir_instr *texture);
/* The byte of the texel that holds this channel. */
unsigned fixed_texel_byte(const struct fixed_context *context, struct ir_ref channel);
/* Clamps and rounds both halves to bytes 0 and 2, or 1 and 3, and leaves the others 0. Raises
 * `error` to the bound before that rounding. */
struct ir_ref fixed_emit_bytes(struct fixed_context *context, const struct fixed_sum *sum, bool odd,
                               double *error);

/* narrow.c. Would aos_narrow() succeed? */
bool fixed_try(const struct ir_shader *shader, const struct compiler_sampler *samplers,
               enum util_format format, struct fixed_counts *counts);
