/*
 * Machine code for the Mali-400 and Mali-450, which run the same, and what a driver must know to
 * run it. Code never changes once made, and may be shared between threads.
 */
#pragma once

#include "compiler/api/constants.h"
#include "compiler/api/program.h"

enum {
    COMPILER_MALI_VARYINGS = 12, /* vectors, beside the position and the point size */
    COMPILER_MALI_SAMPLERS = 16,
    COMPILER_MALI_FRAGMENT_CONSTANTS = 1024, /* vectors of halves */
    COMPILER_MALI_STACK = 1024,              /* vectors of halves, for each fragment */
    COMPILER_MALI_POINT_SIZE = 100,          /* the vertex shader clamps it from 1 to this */
    COMPILER_MALI_NONE = 0xff,
};

/* How a texture's channels are found in a texel, for the formats that the GPU lacks. */
enum compiler_mali_channels {
    COMPILER_MALI_RGBA,
    COMPILER_MALI_RED,       /* (x, 0, 0, 1) */
    COMPILER_MALI_RED_GREEN, /* (x, w, 0, 1) */
    COMPILER_MALI_OPAQUE,    /* (x, y, z, 1) */
};

struct compiler_mali_key {
    uint8_t stage;                           /* vertex or fragment */
    uint8_t channels[COMPILER_MAX_SAMPLERS]; /* by the slot of the view */
    struct compiler_variant_key variant;
};

/* Zeroes what the program does not depend on, so that equal code has equal keys. */
void compiler_mali_key_reduce(const struct compiler_program *program,
                              struct compiler_mali_key *key);

/*
 * The hardware's varyings, in order. They are alike in both stages and in every variant of a
 * program. A texture coordinate that the fragment shader only rearranges is stored rearranged.
 */
struct compiler_mali_varyings {
    uint32_t count;
    struct compiler_mali_varying {
        uint8_t components; /* 1 to 4 */
        bool half;          /* 16 bits in memory are precise enough */
        /* Each component is this one of the vertex shader's outputs; `slot` is the port's position
         * among that stage's. If it is COMPILER_MALI_NONE, the value is 1 for a `component` of 3,
         * and else 0. One output may appear several times. */
        struct compiler_mali_source {
            uint8_t semantic, index, slot, component;
        } sources[4];
    } items[COMPILER_MALI_VARYINGS];
};

struct compiler_mali_code {
    const uint32_t *words;
    uint32_t word_count;
    uint32_t instructions;   /* wide ones */
    uint32_t registers;      /* vectors */
    uint32_t spills;         /* stores and loads that stand in for registers */
    uint32_t constant_count; /* vectors */
    struct compiler_mali_varyings varyings;

    struct {
        /* The hardware's attribute i is the program's location attributes[i]. */
        uint32_t attribute_count;
        uint8_t attributes[COMPILER_MAX_ATTRIBUTES];
        uint32_t prefetch; /* for the shader's length command */
        /* Outputs are numbered for the table that says where each is written. Varying i is output
         * i. The position is in window coordinates, with 1/w last. */
        uint32_t output_count;
        uint8_t position, point_size; /* the latter may be COMPILER_MALI_NONE */
    } vertex;

    struct {
        uint32_t first_length;  /* in words, of the first instruction */
        uint32_t stack_size;    /* vectors; they lie just below the frame's stack offset */
        uint8_t color_register; /* all four components are always written */
        uint8_t depth_register; /* in its first component; or COMPILER_MALI_NONE */
        bool discards;
        /* The program's slot for each of the hardware's textures. */
        uint32_t sampler_count;
        struct compiler_mali_sampler {
            uint8_t view, sampler;
        } samplers[COMPILER_MALI_SAMPLERS];
    } fragment;
};

/*
 * Only the options' observer is used. Fails with UTIL_LIMIT, and a message for the program's log,
 * if the stage does not fit the GPU or needs what it lacks. A vertex shader may then run on the
 * CPU, and write the varyings that the fragment code lists. The code does not refer to the program.
 */
struct compiler_mali_code *compiler_mali_compile(const struct compiler_program *program,
                                                 const struct compiler_mali_key *key,
                                                 const struct compiler_options *options,
                                                 struct util_error *error);
/* Accepts NULL. */
void compiler_mali_destroy(struct compiler_mali_code *code);

/* Writes 4 * `constant_count` floats, and reads the uniforms' viewport. Cannot fail. */
void compiler_mali_vertex_constants(const struct compiler_mali_code *code,
                                    const struct compiler_uniforms *uniforms, uint32_t *words);

/*
 * Writes 4 * `constant_count` halves. Cannot fail. The uniforms' y scale and offset apply to the
 * row in memory, and their height is the one that the frame's registers state.
 */
void compiler_mali_fragment_constants(const struct compiler_mali_code *code,
                                      const struct compiler_uniforms *uniforms, uint16_t *halves);

/* Fragment programs that fill a tile, and leave their result in register 0. The copies read
 * texture 0 at a varying of two floats. */
enum compiler_mali_tile_program {
    COMPILER_MALI_TILE_IDLE,
    COMPILER_MALI_TILE_COPY,
    COMPILER_MALI_TILE_COPY_RED_GREEN,
    COMPILER_MALI_TILE_PROGRAMS
};

enum { COMPILER_MALI_TILE_WORDS = 32 };

/* Each is one instruction, followed by zeros. Returns its length. */
uint32_t compiler_mali_tile_program(enum compiler_mali_tile_program which,
                                    uint32_t words[COMPILER_MALI_TILE_WORDS]);

/* Appends a line for each instruction. */
void compiler_mali_disassemble(const struct compiler_mali_code *code, struct util_text *text);
