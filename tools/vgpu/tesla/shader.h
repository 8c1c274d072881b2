/* The shader processor: a warp of 32 threads, which are vertices or the pixels of 8 quads. */
#pragma once

#include "compiler/nv50/isa.h"
#include "tools/vgpu/tesla/tesla.h"
#include "tools/vgpu/units/texture.h"

#define TESLA_LANES 32
#define TESLA_SLOTS 64 /* a vertex's results, and the slots of the map */
#define TESLA_INPUTS (4 * TESLA_ATTRIBUTES + 2)
#define TESLA_CACHED_OPERATIONS 4096
#define TESLA_LOCAL_WORDS (1 << 14)

typedef union vgpu_value tesla_row[TESLA_LANES];

#define tesla_for_lanes(lane) for (unsigned lane = 0; (lane) < TESLA_LANES; (lane)++)

/* An instruction in the code cache. */
struct tesla_operation {
    uint64_t address, code_flushes;
    uint32_t words[2], position;
    enum tesla_stage stage;
    uint16_t passing_flags; /* a bit for each value of the flags under which it runs */
    bool narrow_sources, narrow_result;
    struct nv50_instruction instruction;
};

struct tesla_texture {
    struct vgpu_texture texture;
    bool array, normalized;
    uint32_t layers; /* as a program sees them */
    struct nouveau_block block;
};

struct tesla_program {
    enum tesla_stage stage;
    struct vgpu_span code;
    uint32_t start, register_count, input_count, output_count;
    bool zero_wins;
    /* Looked up at their first use in a draw. */
    uint32_t banks_open, textures_open;
    struct vgpu_span banks[TESLA_BANKS];
    struct tesla_texture textures[TESLA_TEXTURES];
};

struct tesla_warp {
    struct tesla *gpu;
    struct tesla_program *program;
    uint32_t discarded;
    tesla_row registers[NV50_REGISTERS], inputs[TESLA_INPUTS], outputs[TESLA_SLOTS];
    tesla_row flags[4], addresses[8];
    tesla_row local[TESLA_LOCAL_WORDS];
};

/* ---- program.c ---- */

void tesla_open_program(struct tesla *gpu, struct tesla_program *program, enum tesla_stage stage);
const struct tesla_operation *tesla_fetch(struct tesla *gpu, const struct tesla_program *program,
                                          uint32_t position);

/* Runs the program on these lanes. Returns how many instructions they ran in all. */
uint64_t tesla_run_warp(struct tesla_warp *warp, uint32_t lanes);

/* ---- execute.c ---- */

/* Anything but control flow. */
void tesla_execute(struct tesla_warp *warp, const struct tesla_operation *operation,
                   uint32_t lanes);

/* It is a violation if the program declared fewer. */
union vgpu_value *tesla_register(struct tesla_warp *warp, uint32_t number);

/* ---- arithmetic.c ---- */

struct tesla_operands {
    tesla_row a, b, c; /* the sources, in order */
    tesla_row result;
    tesla_row flags; /* carry and overflow, which start as 0 */
};

/* May change the sources. Returns whether the result is a float. */
bool tesla_calculate(const struct tesla_warp *warp, const struct nv50_instruction *instruction,
                     struct tesla_operands *operands);

/* ---- sample.c ---- */

void tesla_sample(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  uint32_t lanes);

/* ---- fragment.c ---- */

/* A smooth varying comes divided by w. */
union vgpu_value tesla_interpolate(const struct tesla *gpu, uint32_t input, unsigned lane,
                                   bool flat);
