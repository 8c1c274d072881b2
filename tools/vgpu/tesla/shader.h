/*
 * The shader processor: a warp of 32 threads, which are vertices, primitives, the pixels of 8 quads
 * or part of a compute block. It needs no draw: a caller fills a program and a warp, and runs it.
 */
#pragma once

#include "compiler/nv50/isa.h"
#include "tools/vgpu/tesla/tesla.h"
#include "tools/vgpu/units/texture.h"

#define TESLA_LANES 32
#define TESLA_SLOTS 64    /* of a map, and a vertex program's results */
#define TESLA_RESULTS 128 /* of a geometry program */
#define TESLA_INPUTS (4 * TESLA_ATTRIBUTES + 2)
#define TESLA_CACHED_OPERATIONS 4096
#define TESLA_LOCAL_WORDS (1 << 14)
#define TESLA_STACK_ENTRIES 1024
#define TESLA_SHARED_BYTES (1 << 14)
#define TESLA_GLOBALS 16

/* Word n of a primitive's vertex v lies at TESLA_VERTEX_BASE + v + n * TESLA_VERTEX_STRIDE. */
#define TESLA_CORNERS 6
#define TESLA_VERTEX_BASE 8u
#define TESLA_VERTEX_STRIDE 32u

typedef union vgpu_value tesla_row[TESLA_LANES];

#define tesla_for_lanes(lane) for (unsigned lane = 0; (lane) < TESLA_LANES; (lane)++)

static inline uint32_t tesla_first_lanes(unsigned count)
{
    return UINT32_MAX >> (TESLA_LANES - count);
}

struct tesla_source {
    enum {
        TESLA_FROM_REGISTER,
        TESLA_FROM_NUMBER,
        TESLA_FROM_CONSTANT,
        TESLA_FROM_INPUT,
        TESLA_FROM_VERTEX,
        TESLA_FROM_SHARED,
    } file;
    uint32_t number;
    uint32_t address; /* the register that indexes it */
    bool narrow;
};

/* An instruction in the code cache. */
struct tesla_operation {
    uint64_t address, code_flushes;
    uint32_t words[2], position;
    enum tesla_stage stage;
    uint16_t passing_flags; /* a bit for each value of the flags under which it runs */
    bool narrow_result;
    unsigned source_count;
    struct tesla_source sources[3];
    struct nv50_instruction instruction;
};

struct tesla_texture {
    struct vgpu_texture texture;
    bool array, normalized;
    uint32_t layers; /* as a program sees them */
    struct nouveau_block blocks[VGPU_MAX_LEVELS];
    uint64_t sizes[VGPU_MAX_LEVELS]; /* of one layer */
    uint32_t sampler_unit;           /* one more than that of `sampler`, or 0 */
    struct vgpu_sampler sampler;
    bool compares;
};

struct tesla_global {
    struct tesla_surface surface;
    uint32_t limit;
    bool written;
};

/* What the warps of a compute block have in common. */
struct tesla_block {
    uint32_t shared_bytes, barrier_count;
    uint8_t shared[TESLA_SHARED_BYTES];
    bool locks[TESLA_SHARED_BYTES / 4];
};

struct tesla_program {
    enum tesla_stage stage;
    struct vgpu_span code;
    uint32_t start, register_count, input_count, output_count;
    uint32_t local_bytes, stack_entries; /* of a thread, and of a warp */
    bool zero_wins;
    struct tesla_block *block;
    /* Looked up at their first use in a draw. */
    uint32_t banks_open, textures_open, globals_open;
    struct vgpu_span banks[TESLA_BANKS];
    struct tesla_texture textures[TESLA_TEXTURES];
    struct tesla_global globals[TESLA_GLOBALS];
};

struct tesla_flow {
    uint32_t lanes, position, steps;
    unsigned depth;
    /* Threads that wait, and where they go on. The kind is the opcode that made the entry. */
    struct tesla_entry {
        enum nv50_opcode kind;
        uint32_t lanes, position;
    } stack[TESLA_STACK_ENTRIES];
};

struct tesla_warp {
    struct tesla *gpu;
    struct tesla_program *program;

    /* Fragments: one input for all lanes. A smooth varying comes divided by w. */
    void (*interpolate)(struct tesla_warp *warp, uint32_t input, bool flat, tesla_row row);
    uint32_t discarded;

    /* Geometry: each lane's vertices. `emit` takes a vertex from `outputs`, or ends a strip. */
    const union vgpu_value *corners[TESLA_CORNERS][TESLA_LANES];
    uint32_t corner_count, corner_words;
    void (*emit)(struct tesla_warp *warp, uint32_t lanes, bool restart);

    /* Compute: r0 is an input. A warp that waits has one more than the barrier's number here. */
    uint32_t barrier;

    struct tesla_written {
        bool registers[NV50_REGISTERS], flags[4], addresses[8];
    } written;
    struct tesla_flow flow;
    tesla_row registers[NV50_REGISTERS], inputs[TESLA_INPUTS], outputs[TESLA_RESULTS];
    tesla_row flags[4], addresses[8];
    tesla_row local[TESLA_LOCAL_WORDS];
};

/* ---- program.c ---- */

/* Reads the stage's methods. */
void tesla_open_program(struct tesla *gpu, struct tesla_program *program, enum tesla_stage stage);

/*
 * Checks what the program has read and written against the caches. A draw may sample its own
 * targets: OpenGL leaves the pixels undefined, and no flush would help.
 */
void tesla_close_program(struct tesla *gpu, const struct tesla_program *program,
                         const struct vgpu_ranges *targets);

const struct tesla_operation *tesla_fetch(struct tesla *gpu, const struct tesla_program *program,
                                          uint32_t position);

/* ---- flow.c ---- */

/* Both run to the end or to a barrier, and return how many instructions the lanes ran in all. */
uint64_t tesla_run_warp(struct tesla_warp *warp, uint32_t lanes);
uint64_t tesla_resume_warp(struct tesla_warp *warp);

/* ---- execute.c ---- */

/* Anything but control flow. */
void tesla_execute(struct tesla_warp *warp, const struct tesla_operation *operation,
                   uint32_t lanes);

/* To write it, and to read it. It is a violation if the program declared fewer. */
union vgpu_value *tesla_register(struct tesla_warp *warp, uint32_t number);
const union vgpu_value *tesla_read_register(struct tesla_warp *warp, uint32_t number);
const union vgpu_value *tesla_read_flags(struct tesla_warp *warp, uint32_t number);

/* ---- arithmetic.c ---- */

struct tesla_operands {
    tesla_row a, b, c; /* the sources, in order */
    tesla_row result;
    tesla_row flags; /* carry and overflow, which start as 0 */
};

/* May change the sources. Returns whether the result is a float. */
bool tesla_calculate(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                     struct tesla_operands *operands);

/* ---- memory.c. `bytes` holds each lane's address. ---- */

static inline uint32_t tesla_shared_size(enum nv50_shared_type type)
{
    return type == NV50_SHARED_U8 ? 1 : type == NV50_SHARED_32 ? 4 : 2;
}

void tesla_load_constant(struct tesla_warp *warp, uint32_t bank, enum nv50_shared_type type,
                         const tesla_row bytes, uint32_t lanes, tesla_row row);
void tesla_load_shared(struct tesla_warp *warp, enum nv50_shared_type type, const tesla_row bytes,
                       uint32_t lanes, tesla_row row);
void tesla_store_shared(struct tesla_warp *warp, uint32_t size, const tesla_row bytes,
                        uint32_t lanes, const tesla_row row);

/* Takes or returns locks. Returns the lanes for which that worked. */
uint32_t tesla_lock_shared(struct tesla_warp *warp, const tesla_row bytes, uint32_t lanes,
                           bool take);

/* A load or a store of local or global memory, through the rows of up to four registers. */
void tesla_access(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  const tesla_row bytes, uint32_t lanes, tesla_row rows[4]);

/* The addresses are in A, and the result is what memory held. */
void tesla_atomic(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  struct tesla_operands *operands, uint32_t lanes);

/* ---- descriptors.c ---- */

struct tesla_texture *tesla_open_texture(struct tesla_warp *warp, uint32_t unit);
void tesla_open_sampler(struct tesla_warp *warp, uint32_t unit, struct tesla_texture *image);

/* ---- coverage.c ---- */

void tesla_cover_instruction(const struct nv50_instruction *instruction);

/* ---- sample.c ---- */

void tesla_sample(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  uint32_t lanes);
