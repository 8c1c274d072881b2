/*
 * Machine code for Adreno a3xx and a4xx, and what a driver must know to run it.
 *
 * A register's number is 4 * index + component, as the hardware's state takes it. Code never
 * changes once made, and may be shared between threads.
 */
#pragma once

#include "compiler/api/constants.h"
#include "compiler/api/program.h"

enum {
    COMPILER_ADRENO_NO_REGISTER = 63 * 4,
    COMPILER_ADRENO_CONSTANTS = 256, /* vectors, in each stage */
    COMPILER_ADRENO_VARYINGS = 16,   /* vectors */
    COMPILER_ADRENO_SAMPLERS = 16,   /* in each stage */
};

struct compiler_adreno_key {
    uint8_t stage;      /* vertex or fragment */
    uint8_t generation; /* 3 or 4 */
    /* Fragment: a mask of the render targets for which 16-bit floats are precise enough. A
     * broadcast colour follows bit 0, so clear that unless all the targets agree. */
    uint8_t half_targets;
    struct compiler_variant_key variant;
    bool no_color; /* fragment: only depth and stencil are written */
};

/* Zeroes what the program does not depend on, so that equal code has equal keys. */
void compiler_adreno_key_reduce(const struct compiler_program *program,
                                struct compiler_adreno_key *key);

/* `count` consecutive registers. If it is 0, `first` is COMPILER_ADRENO_NO_REGISTER. */
struct compiler_adreno_registers {
    uint8_t first, count;
    bool half;
};

/* The hardware's pairs of barycentric coordinates, in the order of HLSQ_CONTROL_3_REG on a3xx. */
enum compiler_adreno_barycentric {
    COMPILER_ADRENO_PERSPECTIVE,
    COMPILER_ADRENO_LINEAR,
    COMPILER_ADRENO_PERSPECTIVE_CENTROID,
    COMPILER_ADRENO_LINEAR_CENTROID,
    COMPILER_ADRENO_BARYCENTRICS
};

struct compiler_adreno_code {
    /* Padded with zeros to the generation's unit of length: 4 words on a3xx, and 16 on a4xx. */
    const uint64_t *words;
    uint32_t word_count;
    uint32_t instructions;                   /* issue slots: nops and repeats count */
    uint32_t full_registers, half_registers; /* vectors */
    uint32_t constant_count;                 /* vectors; a multiple of 4 on a4xx */

    /* The program's slot for each of the hardware's textures and samplers, which come in pairs. */
    uint32_t sampler_count;
    struct compiler_adreno_sampler {
        uint8_t view, sampler;
    } samplers[COMPILER_ADRENO_SAMPLERS];

    /* Varyings are packed into locations of one word, alike in every variant of a program. */
    uint32_t location_count; /* 0 in a binning shader */

    struct {
        struct compiler_adreno_registers attributes[COMPILER_MAX_ATTRIBUTES]; /* by location */
        struct compiler_adreno_registers vertex_id, instance_id, position, point_size;
        /* These cover every location, in order. */
        uint32_t varying_count;
        struct compiler_adreno_varying {
            struct compiler_adreno_registers registers;
            uint8_t location;
        } varyings[COMPILER_ADRENO_VARYINGS];
    } vertex;

    struct {
        struct compiler_adreno_registers barycentrics[COMPILER_ADRENO_BARYCENTRICS];
        struct compiler_adreno_registers coord, face; /* four registers; one half register */
        /* Four registers each. A broadcast colour is given for every target. */
        struct compiler_adreno_registers colors[COMPILER_MAX_TARGETS];
        struct compiler_adreno_registers depth;
        uint64_t flat;       /* a mask of locations */
        int32_t point_coord; /* the location of s, which t follows; or -1 */
        bool discards;
        bool needs_quads; /* for a level of detail or a derivative: PIXLODENABLE */
    } fragment;
};

/*
 * Only the options' observer is used. Fails with UTIL_LIMIT, and a message for the program's log,
 * if the stage does not fit the GPU or needs what it lacks. The code does not refer to the program.
 */
struct compiler_adreno_code *compiler_adreno_compile(const struct compiler_program *program,
                                                     const struct compiler_adreno_key *key,
                                                     const struct compiler_options *options,
                                                     struct util_error *error);
/* Accepts NULL. */
void compiler_adreno_destroy(struct compiler_adreno_code *code);

/* Writes the stage's whole constant file: 4 * `constant_count` words. Cannot fail. */
void compiler_adreno_constants(const struct compiler_adreno_code *code,
                               const struct compiler_uniforms *uniforms, uint32_t *words);
/* If true, that gives the same words for both. */
bool compiler_adreno_same_constants(const struct compiler_adreno_code *a,
                                    const struct compiler_adreno_code *b);

/* Appends a line for each instruction. */
void compiler_adreno_disassemble(const struct compiler_adreno_code *code, struct util_text *text);
