/* From a stage to a kernel: the CPU's fixed functions as IR. Runs under a guard. */
#pragma once

#include "compiler/api/kernel.h"
#include "compiler/ir/ir.h"

/* A copy of the key's stage with its variant applied, and no projective texturing. */
struct ir_shader *kernel_specialize(const struct compiler_program *program,
                                    const struct compiler_kernel_key *key,
                                    const struct compiler_options *options);

/*
 * Wraps that copy in its loop, and lowers its interface and its texturing, with a clean-up at the
 * end. `packed` says that aos_narrow() has made colour 0 a finished pixel.
 */
void kernel_lower(struct ir_shader *shader, const struct compiler_program *program,
                  const struct compiler_kernel_key *key, bool packed,
                  const struct compiler_options *options);
