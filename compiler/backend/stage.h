/* What every GPU's back end and public entry points do alike with a whole stage. */
#pragma once

#include "compiler/api/program.h"

/* Zeroes what the stage does not depend on. It leaves `half`, which each target judges. */
void backend_reduce_variant(const struct compiler_program *program, enum compiler_stage stage,
                            struct compiler_variant_key *variant);

/* Adds the components that the shader stores of each output, by slot. */
void backend_find_written(const struct ir_shader *shader, uint8_t *masks);

/* Runs under a guard, and returns the code. */
typedef void *backend_compiler(const struct compiler_program *program, const void *key,
                               const struct compiler_options *options);

/* Runs the compiler under a guard of its own, if the program has the stage. Returns NULL on
 * failure; a limit's message then names the stage and the GPU. `error` may be NULL. */
void *backend_compile_stage(backend_compiler *compile, const char *gpu,
                            const struct compiler_program *program, unsigned stage, const void *key,
                            const struct compiler_options *options, struct util_error *error);
