/*
 * The optimiser's own passes. Each runs under a guard and returns whether it changed the shader.
 * All but pass_inline() expect main to be the only function. docs/passes.md has their order.
 */
#pragma once

#include "compiler/passes/passes.h"

enum pass_rewrites {
    PASS_EXACT,   /* every result keeps its bits, on every target */
    PASS_INEXACT, /* also what GL's precision rules allow */
    PASS_FUSE,    /* also multiply-adds, which would hide the patterns of other rewrites */
};

bool pass_inline(struct ir_shader *shader);
bool pass_variables_to_values(struct ir_shader *shader);
/* Copies, folding, rewrites, known branches and value numbering, in one walk. */
bool pass_simplify(struct ir_shader *shader, enum pass_rewrites rewrites);
bool pass_remove_dead_code(struct ir_shader *shader);
bool pass_flatten_branches(struct ir_shader *shader);
bool pass_hoist_invariants(struct ir_shader *shader);
bool pass_unroll_loops(struct ir_shader *shader);
bool pass_remove_single_loops(struct ir_shader *shader);
bool pass_regroup(struct ir_shader *shader);
bool pass_infer_precision(struct ir_shader *shader);
/* Sets IR_EXACT on all that an invariant output depends on. */
bool pass_protect_invariants(struct ir_shader *shader);

/* Removes the outputs whose slots are not in the mask, and the stores to them. */
bool pass_keep_outputs(struct ir_shader *shader, uint64_t slots);
bool pass_remove_unused_inputs(struct ir_shader *shader);
/* `axes` is as in compiler_variant_key. */
bool pass_clamp_coordinates(struct ir_shader *shader, const uint8_t axes[COMPILER_MAX_SAMPLERS]);
