#pragma once

#include "compiler/ir/ir.h"

/* Regroups scalar arithmetic for a GPU, inexactly, but alike in every variant. Vectors and exact
 * instructions stay. Runs under a guard, and returns whether it changed the shader. */
bool backend_reshape_arithmetic(struct ir_shader *shader);
