/* Compiles a vertex shader, and runs it on the virtual Mali's geometry processor. */
#pragma once

#include "compiler/gpir/compile.h"
#include "tools/vgpu/mali/geometry.h"

struct harness {
    struct backend_mali_code code;
    struct compiler_uniforms uniforms;
    float attributes[COMPILER_MAX_ATTRIBUTES][4]; /* by location */
    struct mali_gp_vertex vertex;                 /* has the outputs */
};

/* Runs under a guard. The caller destroys `code.arena`. */
void harness_compile(struct harness *harness, const struct compiler_program *program);

/* Loads the code and the uniforms. Both return NULL, or the rule that the code broke. */
const char *harness_load(struct harness *harness);
/* Runs one vertex of the code that was loaded last. */
const char *harness_run(struct harness *harness);
