/*
 * The steps of pass_simplify(). Each looks at one instruction whose sources are already simple, and
 * returns whether it changed anything. What a step builds goes before the instruction, and is
 * simplified next.
 */
#pragma once

#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/range.h"

/* The values that are visible where the walk stands: a hash table whose entries are a stack. */
struct pass_numbering {
    struct ir_shader *shader;
    struct util_arena *arena;
    uint32_t *buckets, mask;
    UTIL_ARRAY(struct pass_number) entries;
    struct util_map *constants;
    struct ir_instr *last_constant;
};

struct pass_simplifier {
    struct ir_shader *shader;
    struct util_arena *arena;
    enum pass_rewrites rewrites;
    struct pass_ranges ranges;
    struct pass_numbering numbering;
    bool changed;
    bool stale; /* a value was replaced after its uses were visited */
};

bool pass_fold(struct pass_simplifier *simplifier, struct ir_instr *instr);
bool pass_fold_by_range(struct pass_simplifier *simplifier, struct ir_instr *instr);
bool pass_rewrite(struct pass_simplifier *simplifier, struct ir_instr *instr);

/* Replaces an if whose condition is constant with the branch that is taken. */
bool pass_take_known_branch(struct ir_instr *branch);
/* These two come after the construct's blocks are simplified. */
bool pass_remove_trivial_merges(struct pass_simplifier *simplifier, struct ir_instr *construct);
bool pass_unnest_branch(struct pass_simplifier *simplifier, struct ir_instr *branch);

void pass_numbering_init(struct pass_numbering *numbering, struct ir_shader *shader,
                         struct util_arena *arena);
/* Replaces the instruction with an equal one that is visible, or else records it. */
bool pass_number_value(struct pass_numbering *numbering, struct ir_instr *instr);
/* Forgets all entries but the first `count`, at the end of a block. */
void pass_numbering_leave(struct pass_numbering *numbering, uint32_t count);
