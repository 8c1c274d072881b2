/* The shader processor. It runs 64 vertices, or 16 quads of fragments, at a time. */
#pragma once

#include "compiler/ir3/isa.h"
#include "tools/vgpu/adreno/adreno.h"
#include "tools/vgpu/units/raster.h"
#include "tools/vgpu/units/texture.h"

#define ADRENO_LANES 64
#define ADRENO_VARYINGS 128
#define ADRENO_SAMPLERS_MAX 16
#define ADRENO_TEXTURES_MAX 32
#define ADRENO_GRADIENTS_START 4  /* among the registers of samgq's first source */
#define ADRENO_RUBBISH 0x7fa57ea5 /* for undefined values: not a number, at either size */

/* A slot is a full register's number, or a half register's plus this. a0 and p0 count as full. */
#define ADRENO_HALF 256
#define ADRENO_SLOTS 512
#define ADRENO_MAX_READS 16

struct adreno_set {
    uint64_t bits[ADRENO_SLOTS / 64];
};

static inline bool adreno_has(const struct adreno_set *set, unsigned slot)
{
    return set->bits[slot / 64] >> slot % 64 & 1;
}

static inline void adreno_add(struct adreno_set *set, unsigned slot)
{
    set->bits[slot / 64] |= UINT64_C(1) << slot % 64;
}

static inline unsigned adreno_slot(unsigned number, bool half)
{
    return number + (half && number < IR3_A0 ? ADRENO_HALF : 0);
}

/* One execution of an instruction: a repeated one becomes several steps. */
struct adreno_step {
    struct ir3_instruction in;
    uint64_t word;
    unsigned position; /* of the instruction */
    unsigned cycles;   /* with its nops */
    unsigned target;   /* the step of a branch */
    bool executed;
    /* The slots that it names; a relative operand names only a0. */
    uint16_t reads[ADRENO_MAX_READS], writes[4];
    uint8_t read_count, write_count;
    uint8_t late_read; /* the index of a late addend in `reads`, or ADRENO_MAX_READS */
};

/* Decoded and checked once; one allocation. */
struct adreno_program {
    uint64_t hash;
    size_t word_count;
    unsigned step_count;
    unsigned footprint[2];     /* full and half registers named, in components */
    struct adreno_set inputs;  /* read where no path has written them */
    struct adreno_set pending; /* not awaited on some path to the end */
    bool kills, derives, reads_varyings;
    uint64_t *waiting; /* for each step, the lanes that wait there */
    struct adreno_step steps[];
};

struct adreno_vertex {
    struct vgpu_vertex base;
    union vgpu_value varyings[ADRENO_VARYINGS];
};

/* How the fragment shader gets each component. */
struct adreno_varyings {
    bool mapped[ADRENO_VARYINGS];
    uint8_t modes[ADRENO_VARYINGS], replacements[ADRENO_VARYINGS];
    unsigned provoking; /* 0 or 2 */
};

typedef union vgpu_value adreno_lanes[ADRENO_LANES];

/* A stage, set up for one draw. A half register keeps its 16 bits in the low half of a word. */
struct adreno_thread {
    _Alignas(32) adreno_lanes registers[ADRENO_SLOTS];
    _Alignas(32) uint32_t mask[ADRENO_LANES]; /* `active`, as all ones or zeros */
    struct adreno *gpu;
    enum msm_stage stage;
    struct adreno_program *program;
    unsigned footprint[2], constant_count;
    struct adreno_set inputs;

    unsigned lane_count;  /* a multiple of 8 */
    uint64_t all, active; /* the lanes that were started, and those at this step */
    uint64_t covered;     /* those that are neither helpers nor killed */
    const struct vgpu_quad *quads;
    const struct adreno_varyings *varyings;

    uint32_t textures_ready, samplers_ready;
    struct vgpu_texture textures[ADRENO_TEXTURES_MAX];
    uint32_t levels_checked[ADRENO_TEXTURES_MAX];
    struct vgpu_sampler samplers[ADRENO_SAMPLERS_MAX];
};

/* ---- program.c ---- */

/* Finds the stage's program, and checks it against the registers that declare its needs. */
void adreno_thread_begin(struct adreno *gpu, struct adreno_thread *thread, enum msm_stage stage);

/* For vgpu_list_shader(). Two half vectors count as one register. */
void adreno_thread_list(const struct adreno_thread *thread);

/* Declares what the hardware writes before the start. Returns the slot, or -1 for r63.x. */
int adreno_thread_input(struct adreno_thread *thread, uint32_t number, bool half, unsigned count);
void adreno_thread_check_inputs(struct adreno_thread *thread);

/* Declares what the hardware reads after the end, and returns the slot. */
unsigned adreno_thread_output(struct adreno_thread *thread, uint32_t number, bool half,
                              const char *what);

/* Makes messages name this step, or none. */
static inline void adreno_stand_at(struct adreno *gpu, enum msm_stage stage,
                                   const struct adreno_step *step)
{
    gpu->submit.shader_stage = !step ? NULL : adreno_stage_name(stage);
    if (step) {
        gpu->submit.shader_position = step->position;
        gpu->submit.shader_word = step->word;
    }
}

/* ---- hazards.c ---- */

/* As in assembly: "hr1.x". */
const char *adreno_slot_name(unsigned slot, char text[static 16]);
#define ADRENO_SLOT_NAME(slot) adreno_slot_name(slot, (char[16]){""})

/* Checks delay slots and flags on every path, and fills the program's sets. */
void adreno_check_hazards(struct adreno *gpu, enum msm_stage stage, struct adreno_program *program);

/* ---- execute.c ---- */

/* Runs the lanes in `all` to the end. Returns the instructions that they executed. */
uint64_t adreno_execute(struct adreno_thread *thread);

/* Writes the active lanes of a register; a half register gets the low 16 bits. */
static inline void adreno_store(struct adreno_thread *thread, unsigned slot,
                                const union vgpu_value *values)
{
    uint32_t size = slot >= ADRENO_HALF || slot == IR3_A0 ? UINT16_MAX : UINT32_MAX;
    for (unsigned first = 0, count = thread->lane_count; first < count; first += 8) {
        uint32_t __attribute__((vector_size(32))) old, new, mask;
        memcpy(&old, thread->registers[slot] + first, sizeof(old));
        memcpy(&new, values + first, sizeof(new));
        memcpy(&mask, thread->mask + first, sizeof(mask));
        new = (old & ~mask) | (new &size &mask);
        memcpy(thread->registers[slot] + first, &new, sizeof(new));
    }
}

/* ---- arithmetic.c, sample.c ---- */

/* Categories 1 to 4, but for bary.f. */
void adreno_compute(struct adreno_thread *thread, const struct ir3_instruction *in);

/* Saturates or narrows floats as the instruction says, and writes them. */
void adreno_store_floats(struct adreno_thread *thread, const struct ir3_instruction *in,
                         union vgpu_value *values);

/* Category 5. */
void adreno_sample(struct adreno_thread *thread, const struct ir3_instruction *in);

/* ---- descriptors.c ---- */

struct vgpu_texture *adreno_texture(struct adreno_thread *thread, unsigned index);
const struct vgpu_sampler *adreno_sampler(struct adreno_thread *thread, unsigned index,
                                          const struct vgpu_texture *texture);

/* Checks the levels that lookups have touched against what the GPU wrote. */
void adreno_check_texture_cache(struct adreno_thread *thread, unsigned index);

#define adreno_for_each_lane(lane, mask)                                                           \
    for (uint64_t lane##_left = (mask), lane;                                                      \
         lane##_left && ((lane) = (uint64_t)__builtin_ctzll(lane##_left), true);                   \
         lane##_left &= lane##_left - 1)
