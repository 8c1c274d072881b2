/* The back end for the geometry processor of the Mali-400 and Mali-450. */
#pragma once

#include "compiler/backend/mali.h"

/*
 * Compiles the program's vertex shader, under a guard. UTIL_LIMIT means that the shader is valid
 * but does not fit this GPU, and the message gives the cause, as in "it samples a texture".
 */
void gpir_compile(const struct compiler_program *source, const struct compiler_mali_key *key,
                  const struct compiler_options *options, struct backend_mali_code *code);
