/* Arithmetic that the target has no instruction for, as IR. Runs under a guard. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/llvm/target.h"

/* Returns whether anything changed. docs/jit.md gives the accuracy of each function. */
bool llvm_lower_math(struct ir_shader *shader, const struct llvm_target *target);
