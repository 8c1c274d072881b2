/* What a front end needs to make a compiler_program. Both functions run under a guard. */
#pragma once

#include "compiler/api/program.h"

/* An empty program in an arena of its own, with one reference and no depth range. */
struct compiler_program *pass_program_create(void);

/*
 * Optimises and links `stages`, and fills `level`, `attributes_read` and `samplers_read`. The
 * program owns its stages, and this replaces each with a compact copy.
 */
void pass_program_finish(struct compiler_program *program, const struct compiler_options *options);
