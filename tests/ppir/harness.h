/* Runs fragment code on the virtual Mali's pixel processor, a quad at a time. */
#pragma once

#include "compiler/api/mali.h"
#include "tools/vgpu/mali/pixel.h"

enum { HARNESS_TEXTURES = 2 };

struct harness {
    struct compiler_uniforms uniforms;
    /* By the index of the shader's input, at the first three pixels. The fourth is in their plane.
     */
    float inputs[3][COMPILER_MALI_VARYINGS][4];
    bool back_facing;
    int x, y;
    /* By slot. Each level's data is four floats for each texel, in rows. */
    struct mali_texture textures[HARNESS_TEXTURES];

    float colors[4][4], depths[4]; /* by pixel */
    unsigned survivors;
    uint64_t executed; /* instructions, by all four pixels */
};

/* A 2D texture of one level that is clamped to its edges. The texels must outlive the runs. */
void harness_set_texture(struct harness *harness, unsigned slot, unsigned width, unsigned height,
                         const float *texels, bool linear);

/* Returns NULL, or the rule that the code broke. */
const char *harness_run(struct harness *harness, const struct compiler_mali_code *code);
