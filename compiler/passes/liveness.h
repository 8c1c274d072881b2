/* Which instructions and components a shader's outputs and effects depend on. Needs a guard. */
#pragma once

#include "compiler/ir/ir.h"

enum {
    PASS_COMPONENTS = 15, /* those that are read */
    PASS_LIVE = 16,
};

/*
 * Returns those bits for each instruction, by index. `outputs` is a mask of slots. Dependence
 * includes control: the conditions that decide whether, and how often, a live instruction runs.
 * Jumps are not marked.
 */
uint8_t *pass_find_live(struct util_arena *arena, const struct ir_shader *shader, uint64_t outputs,
                        bool effects);

/* The same, for the outputs that must not depend on the rest of the program: position, depth, and
 * those that are declared invariant. */
uint8_t *pass_find_invariant_slice(struct util_arena *arena, const struct ir_shader *shader);

/* Does component i of the value come from component i of each source, and no other? */
bool pass_is_componentwise(const struct ir_instr *instr);
