/* The geometry processor: the vertex shader's stream runs to its end, and then the tiler's. */
#pragma once

#include "compiler/gpir/isa.h"
#include "tools/vgpu/mali/mali.h"

/* ---- gp.c ---- */

struct mali_gp_step {
    struct gpir_instruction instruction;
    uint8_t counts[GPIR_NO_UNIT], sources[GPIR_NO_UNIT][4], opcodes[GPIR_NO_UNIT];
    uint8_t forms[GPIR_NO_UNIT]; /* of the results; see gp.c */
    bool reads_uniform, writes_memory;
};

struct mali_gp_program {
    const uint32_t *words;
    uint32_t count;
    uint32_t attributes; /* a mask of those that it reads */
    uint32_t last_attribute_load, uniform_count;
    bool uses_memory; /* temporaries or address registers */
    struct mali_gp_step steps[GPIR_MAX_INSTRUCTIONS];
};

struct mali_gp_vertex {
    /* The processor's own copy. Temporaries are in it, and last from one vertex to the next. */
    float uniforms[GPIR_MAX_UNIFORMS][4];
    uint32_t uniform_count;
    float attributes[GPIR_REGISTERS][4], outputs[GPIR_REGISTERS][4];
};

/* Decodes a program, and checks the timing of its results. */
void mali_gp_load(struct vgpu_job *job, struct mali_gp_program *program, uint32_t address,
                  uint32_t count);
void mali_gp_run(struct vgpu_job *job, const struct mali_gp_program *program,
                 struct mali_gp_vertex *vertex);

/* ---- listing.c ---- */

void mali_list_vertex_program(struct vgpu_job *job, const struct mali_gp_program *program);
/* In a pixel job: that of the frame's last draw, whether or not it covers a pixel. */
void mali_list_fragment_program(struct vgpu_job *job);

/* ---- vertex.c ---- */

/* What the tiler can learn of one draw of the vertex shader. */
struct mali_shaded {
    uint32_t positions, point_sizes, count;
    bool indexed;
    bool signalled; /* the stream told the tiler of its end */
};

/* Returns the draws, in scratch memory. */
struct mali_shaded *mali_run_vertex_stream(struct vgpu_job *job, const uint32_t *frame,
                                           size_t *count);

/* ---- tiler.c ---- */

void mali_run_geometry(struct vgpu_job *job, const struct lima_task *task);
