/*
 * Rewrites what a GPU lacks in terms of what it has. This happens in the IR, so that equal parts
 * are shared and the parts that depend only on uniforms leave the shader. Runs under a guard.
 */
#pragma once

#include "compiler/api/program.h"
#include "compiler/ir/builder.h"

/* Builds what replaces the instruction, or returns IR_NONE. What it builds is not expanded again.
 */
typedef struct ir_ref backend_expansion(struct ir_builder *builder, const struct ir_instr *instr,
                                        const void *data);

/* Division, powers, fractions, blends, ldexp and the high words of products. */
struct ir_ref backend_common_expansion(struct ir_builder *builder, const struct ir_instr *instr);

/* Returns whether it changed the shader. */
bool backend_expand(struct ir_shader *shader, backend_expansion *expansion, const void *data);

/* The whole lowering for a GPU with scalar instructions and integers. Arrays of up to
 * `longest_selected` elements are indexed by selects. */
void backend_lower_to_scalars(struct ir_shader *shader, backend_expansion *expansion,
                              unsigned longest_selected, unsigned level,
                              const struct compiler_options *options);
