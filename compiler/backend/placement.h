/* Which threads agree on a value, and where it is best computed. Runs under a guard. */
#pragma once

#include "compiler/ir/ir.h"

/* Among the threads that compute it together, a value is the same: */
enum backend_spread { BACKEND_IN_ALL, BACKEND_IN_A_QUAD, BACKEND_IN_NONE };

/* An enum backend_spread for each instruction. That of an if is its condition's. That of a loop
 * says which threads take each of its breaks and continues together. */
const uint8_t *backend_find_spreads(struct util_arena *arena, const struct ir_shader *shader);

/* How often each component of each instruction is read, through any moves and vectors. */
uint32_t (*backend_count_uses(struct util_arena *arena, const struct ir_shader *shader))[4];

/* Moves each pure instruction into the branch that holds all its uses, but never into a loop, and
 * each input to its first use. Returns whether anything changed its block. */
bool backend_sink(struct ir_shader *shader);
