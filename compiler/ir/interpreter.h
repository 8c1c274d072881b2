/* The interpreter, which defines what the IR means. */
#pragma once

#include "compiler/ir/ir.h"

/* Running a kernel needs no guard, allocates nothing, and only reads the shader. */
size_t ir_kernel_scratch_bytes(const struct ir_shader *kernel);
/* Returns false if the loop budget ran out. From then on, each loop that is not IR_KEEP ends at the
 * end of its body, with any results. */
bool ir_run_kernel(const struct ir_shader *kernel, const void *const arguments[2], void *scratch);
