/*
 * From a kernel to an object for compiler/llvm/loader.h. Several threads may compile at once. This
 * exists only in a build with LLVM, and is the first thing that loads it.
 */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/llvm/target.h"

struct llvm_layout;

struct llvm_request {
    const struct ir_shader *kernel; /* after llvm_lower_math() */
    const struct llvm_target *target;
    const struct llvm_layout *layout;
    struct util_text *object;   /* is appended to */
    struct util_text *assembly; /* likewise, unless it is NULL */
    uint32_t scratch_bytes;     /* is set */
};

/* Needs no guard. Fails if LLVM is missing, or the kernel is one that only the interpreter runs. */
bool llvm_compile(struct llvm_request *request, struct util_error *error);
