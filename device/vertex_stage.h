/*
 * The vertex stage on the CPU, for a GPU that cannot run a vertex shader but can draw vertices that
 * are in window coordinates already. A stage belongs to one thread at a time.
 */
#pragma once

#include "device/implementation.h"

#include <string.h>

enum { DEVICE_MAX_VARYING_BYTES = 256 };

/* The state's attribute and sampler formats must be those of the arrays and texture copies. */
void device_vertex_key(const struct device_program *program,
                       const struct device_pipeline_state *state, struct compiler_kernel_key *key);

/* Puts one buffer where kernels read it, among all the program's. What is not bound reads as 0. */
static inline void device_copy_uniforms(const struct kernel_interface *interface, unsigned buffer,
                                        const void *data, size_t size, char *all)
{
    const uint32_t *offsets = &interface->uniform_offsets[buffer];
    size_t wanted = offsets[1] - offsets[0], bound = UTIL_MIN(size, wanted);
    if (bound)
        memcpy(all + offsets[0], data, bound);
    if (bound < wanted)
        memset(all + offsets[0] + bound, 0, wanted - bound);
}

/* What the stage keeps between draws. It starts as zeros. */
struct device_vertex_stage {
    char *scratch;
    size_t scratch_bytes;
    struct sampler_texture textures[COMPILER_MAX_SAMPLERS];
    void *texels[COMPILER_MAX_SAMPLERS];
};

void device_vertex_stage_finish(struct device_vertex_stage *stage);

/* Makes room for a copy of the texture in a slot, which the caller then fills, image by image.
 * Returns false when out of memory. */
bool device_vertex_texture(struct device_vertex_stage *stage, uint32_t slot,
                           const struct device_resource_desc *desc, enum util_format format);
struct util_pixels device_vertex_texels(const struct device_vertex_stage *stage, uint32_t slot,
                                        uint32_t level, uint32_t layer);

/* One number in a vertex's varyings. */
struct device_varying {
    int16_t word; /* see compiler_kernel_varying_word(); if there is none, `constant` is stored */
    uint8_t constant, offset;
    bool half;
};

struct device_vertex_work {
    const struct device_program *program;
    const struct compiler_kernel *kernel;
    const struct compiler_attribute *formats;
    struct {
        const char *bytes; /* of vertex 0. Only the elements that are shaded need be readable. */
        uint32_t stride;
    } arrays[COMPILER_MAX_ATTRIBUTES];
    const struct compiler_uniforms *uniforms; /* with the viewport */
    uint32_t first, count, instance;

    /* The results are only written, and in order, since GPU memory is slow to read. */
    float (*positions)[4]; /* x, y and z in the window, and 1 / w */
    float *point_sizes;    /* may be NULL */
    char *varyings;
    const struct device_varying *layout;
    uint32_t layout_count, varying_stride;
};

/* Gives DEVICE_LOST if the shader spent its loop budget. */
enum device_result device_shade_vertices(struct device_vertex_stage *stage,
                                         const struct device_vertex_work *work);
