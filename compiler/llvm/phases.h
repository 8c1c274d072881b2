/*
 * Splits a kernel's loop into phases: short loops that each run over a batch of its iterations.
 *
 * A pixel's work is one long chain of dependent instructions. A processor looks only some dozens of
 * instructions ahead, so it never reaches the next pixels, and most of its units wait. Within a
 * phase it overlaps several iterations.
 *
 * Values pass between phases in variables of one component whose accesses are IR_KEEP. That
 * promises the emitter that there is one store, in all lanes, and that each element read was
 * written by it.
 *
 * Runs under a guard.
 */
#pragma once

#include "compiler/ir/ir.h"

enum { LLVM_BATCH = 16 };

/* Changes only a kernel whose loop has the shape that kernel_lower() gives it, and a long chain.
 * What it stores through one pointer must not be reached through another. */
bool llvm_split_phases(struct ir_shader *kernel);
