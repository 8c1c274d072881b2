/* The pixel processors. They run one after another, each tile in a buffer of its own. */
#pragma once

#include "compiler/ppir/isa.h"
#include "tools/vgpu/mali/lists.h"
#include "tools/vgpu/units/texture.h"

#define MALI_TILE_PIXELS (LIMA_TILE * LIMA_TILE)
#define MALI_DEPTH_BITS 24
#define MALI_STATE_BUCKETS 256

/* One component of the four pixels of a quad. */
typedef float mali_lanes __attribute__((vector_size(16)));

struct mali_vector {
    mali_lanes components[4];
};

struct mali_pp_step {
    struct ppir_instruction instruction;
    uint32_t position;
    uint32_t target; /* a step */
    float constants[2][4];
};

struct mali_pp_program {
    struct mali_pp_program *next;
    uint32_t address, length;
    const uint32_t *words;
    bool discards;
    uint32_t step_count;
    struct mali_pp_step steps[];
};

struct mali_texture {
    struct vgpu_texture texture;
    struct vgpu_sampler sampler;
};

/* A STATE record, decoded once in a job. */
struct mali_state {
    struct mali_state *next;
    uint32_t address, words[LIMA_STATE_WORDS];
    const struct mali_pp_program *program;
    struct vgpu_depth_stencil tests;
    struct vgpu_blend blend;
    bool multisample, early_depth;
    struct {
        uint8_t offset, components;
        bool half;
    } varyings[LIMA_MAX_VARYINGS];
    uint32_t varying_stride, varying_count, uniform_count, texture_count;
    struct vgpu_span uniforms;
    struct mali_texture **textures; /* each is decoded at its first use */
};

struct mali_tile {
    int x, y;         /* of its first pixel */
    unsigned samples; /* 1 while all four of every pixel are alike */
    struct {
        uint8_t colors[MALI_TILE_PIXELS][8];
        uint32_t depths[MALI_TILE_PIXELS];
        uint8_t stencils[MALI_TILE_PIXELS];
    } planes[LIMA_SAMPLES];
};

struct mali_frame {
    struct vgpu_job *job;
    const struct lima_task *task;
    struct vgpu_format format; /* of the tile's colours */
    bool keeps_depth;
    struct mali_vector *stack;
    uint32_t stack_size, stack_offset;
    struct mali_state *states[MALI_STATE_BUCKETS];
    struct mali_pp_program *programs;
    struct mali_tile tile;
};

struct mali_vertex {
    struct vgpu_vertex base;
    float varyings[LIMA_MAX_VARYINGS][4];
};

/* ---- frame.c ---- */

typedef void mali_tile_visitor(void *context, uint32_t x, uint32_t y, uint32_t list,
                               struct mali_block block);

/* Calls `visit` for each tile that the streams or the DLBU name, with its list. */
void mali_walk_tiles(struct vgpu_job *job, const struct lima_task *task, mali_tile_visitor *visit,
                     void *context);
void mali_run_pixels(struct vgpu_job *job, const struct lima_task *task);

/* ---- tile.c ---- */

void mali_tile_clear(struct mali_frame *frame, uint32_t x, uint32_t y);
void mali_tile_split_samples(struct mali_tile *tile);
void mali_tile_write_back(struct mali_frame *frame, const uint32_t words[LIMA_WRITE_BACK_WORDS]);

/* ---- state.c and texture.c ---- */

struct mali_state *mali_find_state(struct mali_frame *frame, uint32_t address);

/* The address of one of a state's texture descriptors. */
uint32_t mali_texture_address(struct vgpu_job *job, const uint32_t *state, uint32_t index);
struct mali_texture *mali_find_texture(struct vgpu_job *job, struct mali_state *state,
                                       uint32_t index);

/* ---- fragment.c ---- */

/* Draws a primitive of a list into the tile. `context` is a struct mali_frame. */
void mali_draw_primitive(void *context, const struct mali_batch *batch, const uint32_t vertices[3]);

/* ---- pp_program.c and pp_execute.c ---- */

/* Decodes and checks a program, into scratch memory. */
struct mali_pp_program *mali_pp_load(struct vgpu_job *job, uint32_t address);
void mali_pp_stand_at(struct vgpu_job *job, const struct mali_pp_program *program,
                      uint32_t position);

/*
 * Runs all four pixels, and leaves their registers. The quad's vertices are mali_vertex. Returns a
 * mask of the pixels that were not discarded.
 */
unsigned mali_pp_run(struct mali_frame *frame, struct mali_state *state,
                     const struct vgpu_quad *quad, struct mali_vector results[PPIR_REGISTERS]);
