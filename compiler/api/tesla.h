/*
 * Machine code for NVIDIA Tesla, and what a driver must know to run it.
 *
 * Code never changes once made, and may be shared between threads. It expects ZERO_WINS to be off.
 * Flat shading and two-sided colours are in the variant, so the hardware's own stay off too.
 */
#pragma once

#include "compiler/api/constants.h"
#include "compiler/api/program.h"

enum {
    COMPILER_TESLA_CONSTANTS = 1 << 14,   /* words, in each stage, all in bank c0 */
    COMPILER_TESLA_SAMPLERS = 16,         /* in each stage */
    COMPILER_TESLA_SLOTS = 64,            /* words of a result map, the position included */
    COMPILER_TESLA_RESULTS = 128,         /* words that a geometry program may write for a vertex */
    COMPILER_TESLA_BUFFERS = 15,          /* a compute program's buffer n is the hardware's g[n] */
    COMPILER_TESLA_POINT_SIZE = 64,       /* the hardware does not clamp to it, so the code does */
    COMPILER_TESLA_LOCAL_BYTES = 1 << 14, /* for each thread */
};

struct compiler_tesla_key {
    uint8_t stage;
    uint8_t chipset; /* 0x50, 0xa0 or 0xa5 */
    /* If not 0, values are spilled to keep to this many registers, so that more threads can run. */
    uint8_t max_registers;
    /* For each slot that holds a multisample texture, log2 of its samples. Its descriptor gives
     * its size in samples. */
    uint8_t sample_shifts[COMPILER_MAX_SAMPLERS];
    struct compiler_variant_key variant;
};

/* Zeroes what the program does not depend on, so that equal code has equal keys. */
void compiler_tesla_key_reduce(const struct compiler_program *program,
                               struct compiler_tesla_key *key);

/* One word that passes between stages. compiler_tesla_link() matches them. */
struct compiler_tesla_varying {
    uint8_t semantic, index, component;
    uint8_t result; /* of an output: its entry in a result map */
    bool linear;    /* of a fragment program's input: it is interpolated without perspective */
};

struct compiler_tesla_code {
    enum compiler_stage stage;
    uint32_t word_count;     /* even; compiler_tesla_place() gives the words */
    uint32_t instructions;   /* short and long alike */
    uint32_t registers;      /* one more than the highest, and at least 4 */
    uint32_t spills;         /* values that live in local memory for want of registers */
    uint32_t local_bytes;    /* for each thread; a multiple of 16, or 0 */
    uint32_t stack_depth;    /* entries of the control stack that a warp may need */
    uint32_t constant_count; /* words */

    /* The program's slot for each of the stage's textures and samplers, which come in pairs. */
    uint32_t sampler_count;
    struct compiler_tesla_sampler {
        uint8_t view, sampler;
        uint8_t target; /* enum compiler_target */
        bool compares;  /* the sampler must, and otherwise must not */
    } samplers[COMPILER_TESLA_SAMPLERS];

    /* Vertex and geometry: RESULTS, at least 1. Fragment: FP_RESULTS. */
    uint32_t result_count;
    uint32_t input_count, output_count;
    const struct compiler_tesla_varying *inputs, *outputs;

    struct {
        /* VP_ATTRIBUTES: four bits for each location, low word first. It is 0 if the program reads
         * none, and the driver must then enable one if no number below is read either. */
        uint64_t attributes;
        bool vertex_id; /* the hardware's own, to which the code adds `base_vertex` */
        bool instance_id;
    } vertex;

    struct {
        uint8_t position_mask; /* INTERPOLANTS_POSITION */
        uint8_t smooth_count;  /* INTERPOLANTS_SMOOTH: these inputs come first, then flat ones */
        uint8_t color_mask;    /* the render targets that it writes; all, for a broadcast */
        bool multiple_results, discards, exports_depth, exports_sample_mask;
    } fragment;

    struct {
        uint8_t input_vertices;  /* of a primitive: 1, 2, 3, or 4 and 6 with adjacency */
        uint8_t output_vertices; /* 1 for points, 2 for line strips, 3 for triangle strips */
        uint32_t max_vertices;   /* 1 to 1024 */
        bool primitive_id;
    } geometry;

    /*
     * A grid has two dimensions, so the driver launches one for each z, with the user parameter 0
     * set to z << 16 | the depth. `storage_sizes` of the uniforms keep accesses inside the buffers.
     */
    struct {
        uint32_t block_size[3]; /* 0 if the program leaves it to the dispatch */
        uint32_t shared_bytes; /* with the hardware's header and that parameter; a multiple of 64 */
        uint32_t buffers_read, buffers_written; /* masks */
    } compute;
};

/*
 * Only the options' observer is used. Fails with UTIL_LIMIT, and a message for the program's log,
 * if the stage does not fit the GPU or needs what it lacks. The code does not refer to the program.
 */
struct compiler_tesla_code *compiler_tesla_compile(const struct compiler_program *program,
                                                   const struct compiler_tesla_key *key,
                                                   const struct compiler_options *options,
                                                   struct util_error *error);
/* Accepts NULL. */
void compiler_tesla_destroy(struct compiler_tesla_code *code);

/* Writes `word_count` words, for a program that starts `start` bytes into its stage's code segment:
 * jumps are absolute. `start` is a multiple of 8. It never reads `words`. */
void compiler_tesla_place(const struct compiler_tesla_code *code, uint32_t start, uint32_t *words);

/* Writes the stage's `constant_count` words. Cannot fail. */
void compiler_tesla_constants(const struct compiler_tesla_code *code,
                              const struct compiler_uniforms *uniforms, uint32_t *words);

/* A result map, and what its slots mean. A slot number of 0 means that there is none. */
struct compiler_tesla_linkage {
    uint32_t count; /* at least 1 */
    uint8_t map[COMPILER_TESLA_SLOTS];
    /* Before a fragment program: the position is in slots 0 to 3, and clip distances follow it. */
    uint8_t distance_count;
    uint8_t first_input; /* INTERPOLANTS_FIRST; the count is the fragment code's `input_count` */
    uint8_t point_size, primitive_id, layer, viewport;
    uint8_t point_coord[2]; /* for s and t, with t growing towards row 0 of the picture */
    uint64_t linear;        /* NOPERSPECTIVE: a mask of slots */
};

/* From a vertex program to a geometry program, or from either to a fragment program. Any variants
 * meet. Returns false if that takes more than COMPILER_TESLA_SLOTS slots. */
bool compiler_tesla_link(const struct compiler_tesla_code *producer,
                         const struct compiler_tesla_code *consumer,
                         struct compiler_tesla_linkage *linkage);

/* Appends a line for each instruction: its place, its words and its text. */
void compiler_tesla_disassemble(const struct compiler_tesla_code *code, struct util_text *text);
