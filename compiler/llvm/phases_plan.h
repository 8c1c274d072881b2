/* Which phase each step of a kernel's loop belongs to. Runs under a guard. */
#pragma once

#include "compiler/llvm/analysis.h"

struct llvm_member {
    bool in_loop; /* directly in the loop's body, or in its filter's */
    uint32_t phase;

    /* While planning: */
    bool first, last; /* it must be in that phase */
    bool assigned;
    bool stored;              /* a phase that is assigned reads it */
    uint32_t latency, height; /* in cycles: its own, and from its end to its phase's */
    UTIL_ARRAY(struct ir_instr *) operands;
};

struct llvm_plan {
    struct ir_instr *loop;
    struct ir_instr *filter; /* the uniform if around the rest of an iteration, or NULL */
    struct ir_instr *exit;   /* the if that breaks */
    /* The members that compute, in order. An if or a loop stands for its results too. */
    UTIL_ARRAY(struct ir_instr *) steps;
    struct llvm_member *members; /* by instruction index */
    const struct llvm_facts *facts;
    unsigned phase_count;
};

/* Returns false if the kernel is to stay as it is. */
bool llvm_plan_phases(struct llvm_plan *plan, const struct ir_shader *kernel,
                      struct util_arena *arena);

/* Does each phase that needs this value compute it again? A uniform load is no dearer than one from
 * a variable, but an integer is usually part of an address, which a chain of loads would delay. */
static inline bool llvm_is_repeated(const struct llvm_plan *plan, const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD && instr->type.base != IR_INT &&
           !plan->facts[instr->index].divergent;
}
