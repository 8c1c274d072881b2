/*
 * Machine code for the geometry processor of the Mali-400 and Mali-450, which are alike, and what a
 * driver must know to run it. Code never changes once made, and may be shared between threads.
 */
#pragma once

#include "compiler/api/constants.h"
#include "compiler/api/program.h"

enum { GPIR_MAX_OUTPUTS = 16, GPIR_MAX_POINT_SIZE = 100 };

/* A vector that the fragment shader reads. What the vertex shader does not write is (0, 0, 0, 1).
 */
struct gpir_varying {
    uint8_t semantic, index; /* of the IR's port */
    uint8_t components;      /* a mask of those to store; the others are undefined */
};

/*
 * Output i is varying i. The position follows, as the tiler takes it: x, y and z through the
 * viewport, and 1/w. Last comes the point size, in x and from 1 to GPIR_MAX_POINT_SIZE, if the
 * shader writes one.
 */
struct gpir_code {
    const uint32_t *words; /* four for each instruction */
    uint32_t instructions; /* 1 to 512 */
    uint32_t last_attribute_load;
    uint32_t constant_count; /* vectors of fp32, from 1 to 304 */
    uint32_t registers;      /* vectors; the hardware need not be told */
    uint32_t spills;

    /* The location that each of the hardware's attributes reads. There may be none. */
    uint32_t attribute_count;
    uint8_t attributes[COMPILER_MAX_ATTRIBUTES];

    uint32_t output_count, position_output;
    int32_t point_size_output; /* or -1 */
};

/*
 * Compiles the program's vertex shader. Runs under a guard, and uses only the options' observer.
 * The code does not refer to the program.
 *
 * UTIL_LIMIT means that the shader is valid but does not fit this GPU, so the CPU must run it. The
 * message gives the cause, as in "it samples a texture".
 */
struct gpir_code *gpir_compile(const struct compiler_program *program,
                               const struct gpir_varying *varyings, unsigned varying_count,
                               const struct compiler_options *options);
/* Accepts NULL. */
void gpir_destroy(struct gpir_code *code);

/* Writes all 4 * `constant_count` words, from the buffers and the viewport. Cannot fail. */
void gpir_constants(const struct gpir_code *code, const struct compiler_uniforms *uniforms,
                    uint32_t *words);
