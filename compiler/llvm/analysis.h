/*
 * Which components are the same in every active lane, which are needed, and which control flow
 * needs a mask. Runs under a guard.
 */
#pragma once

#include "compiler/ir/ir.h"

/* What a block holds, with the blocks inside it. */
struct llvm_extent {
    uint32_t cost; /* roughly, in vector instructions */
    bool guarded;  /* it must not run when no lane is active */
    bool jumps;    /* a break or an early continue of the loop around it */
};

struct llvm_facts {
    uint8_t divergent, used; /* masks of components */
    /* An if whose condition diverges, or a loop that lanes may leave or repeat apart. */
    bool masked;
    /* Of a loop: */
    uint32_t continue_count;
    const struct ir_instr *first_continue;
    /* Of an if or loop, for each of its blocks; then what follows it in its own. */
    struct llvm_extent inside[2], after;
};

/* Returns a table by instruction index. Fails with UTIL_INVALID if the shader is not a kernel. */
struct llvm_facts *llvm_analyze(const struct ir_shader *kernel, struct util_arena *arena);

/* The components of the reference that diverge, as a mask. */
unsigned llvm_divergence(const struct llvm_facts *facts, struct ir_ref ref);
/* The instruction and component that a component is a copy of. */
struct ir_ref llvm_origin(struct ir_ref ref, unsigned component);
