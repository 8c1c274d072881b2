/*
 * Optimisation, lowering and specialisation that all targets share. Every pass runs under a guard,
 * and returns whether it changed the shader. The lowerings expect main to be the only function.
 */
#pragma once

#include "compiler/api/program.h"
#include "compiler/ir/ir.h"

/* After a change, tells the observer, and validates if this is a debug build or the user asked.
 * Returns `changed`. */
bool pass_finished(struct ir_shader *shader, const struct compiler_options *options,
                   const char *name, bool changed);

#define PASS_RUN(shader, options, pass, ...)                                                       \
    pass_finished(shader, options, #pass, pass(shader, ##__VA_ARGS__))

/*
 * The whole optimiser, once for each program. At every level only main is left, and variables that
 * are not indexed at run time have become values. Only this makes inexact rewrites.
 */
void pass_optimize(struct ir_shader *shader, const struct compiler_options *options);

/* Optimises a vertex and a fragment shader, then removes, propagates and packs their varyings. */
void pass_link(struct ir_shader *producer, struct ir_shader *consumer,
               const struct compiler_options *options);

/* The quick and exact part, for after a lowering: variables to values, copies, constants, exact
 * rewrites, value numbering, invariant motion, dead code. It keeps variants invariant, ignores
 * the level, and accepts NULL options. */
void pass_clean_up(struct ir_shader *shader, const struct compiler_options *options);

/* Applies a key to a clone of an optimised stage. */
void pass_specialize(struct ir_shader *shader, const struct compiler_variant_key *key,
                     const struct compiler_options *options);

/* Splits arithmetic, loads of inputs, parameters and results into scalars. */
bool pass_scalarize(struct ir_shader *shader);
/* Divides coordinates and the compared value by the projector. */
bool pass_lower_projection(struct ir_shader *shader);
/* Run-time indices into variables of up to `max_length` elements become selects. */
bool pass_lower_indirects(struct ir_shader *shader, unsigned max_length);
/* Integer division and remainder from float arithmetic, exactly. */
bool pass_lower_division(struct ir_shader *shader);
/* For targets that have only floats. */
bool pass_lower_to_floats(struct ir_shader *shader);
