/* Runs compiled code on the virtual Adreno's shader processor, set up as a driver would. */
#pragma once

#include "compiler/compiler.h"
#include "compiler/ir/ir.h"
#include "tests/vgpu/core.h"

enum { HARNESS_QUADS = ADRENO_LANES / 4, HARNESS_WORDS = 64 };

struct harness {
    const char *model;
    struct compiler_uniforms uniforms;
    /* For each vertex its attributes, or for each quad its varyings, by location. Quad q starts at
     * pixel (2q, 0). */
    union ir_scalar inputs[HARNESS_QUADS][HARNESS_WORDS];
    bool back_facing;
    struct core_run run;
};

unsigned harness_generation(const char *model);

/* Runs HARNESS_QUADS vertices or quads. Returns NULL, or the rule that the code broke. */
const char *harness_run(struct harness *harness, enum compiler_stage stage,
                        const struct compiler_adreno_code *code);

/* One component of an output. A half register is widened. */
union ir_scalar harness_output(const struct harness *harness,
                               struct compiler_adreno_registers registers, unsigned component,
                               unsigned lane);
