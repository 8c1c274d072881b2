/* Random programs, their expected results, and the targets that run them. All under a guard. */
#pragma once

#include "compiler/ir/ir.h"

enum {
    RANDOM_LANES = 16, /* invocations of each program: four quads */
    RANDOM_PORTS = 3,  /* generic inputs and outputs. The last holds integers. */
    RANDOM_UNIFORMS = 4,
    RANDOM_BATCH = 8,
    RANDOM_LONGEST_ARRAY = 6,
    RANDOM_TEXTURES = 2,
};

typedef union ir_scalar random_ports[RANDOM_PORTS][4];

struct random_params {
    uint32_t seed;
    unsigned statements; /* about this many */
    /* Only operations that every target must round alike, all marked exact, on awkward values. */
    bool exact;
    enum compiler_stage stage; /* a vertex shader's first output is its position */
    /* Leaves out what GPUs lack: packed fixed point, exact division and exact roots. */
    bool for_gpu;
    /* Keeps to GLSL ES 1.00, for GPUs that hold integers in floats: small integers, no bitwise
     * operations, no infinity or NaN, and no difference between the zeros. */
    bool floats_only;
    bool fine_derivatives; /* a GPU has these in place of the coarse ones */
    /* With `floats_only`, for a GPU that computes in fp16: the data fit in it, each quad's inputs
     * lie in a plane, and there are textures. */
    bool half;
};

/* Of 2 by 2 texels from 0 to 1, filtered linearly and clamped to their edges. */
extern const float random_texels[RANDOM_TEXTURES][4][4];

struct random_program {
    struct random_params params;
    struct ir_shader *shader; /* as a front end would make it */
    random_ports inputs[RANDOM_LANES];
    union ir_scalar uniforms[RANDOM_UNIFORMS][4]; /* the last slot holds integers */
};

struct random_results {
    random_ports outputs[RANDOM_LANES];
    bool discarded[RANDOM_LANES];
};

struct random_reference {
    struct random_results results;
    double bounds[RANDOM_LANES][RANDOM_PORTS][4]; /* how far a right result may be from these */
    bool ill_conditioned;                         /* some bound says too little to be a test */
    /* In fp16, most programs would be. So a value with such a bound is skipped, as is a lane whose
     * path is uncertain, and a program is ill conditioned if that leaves nothing. */
    bool uncertain[RANDOM_LANES];
    unsigned values, skipped;
};

/* The next number of a sequence that any seed starts. */
uint32_t random_next(uint64_t *state);

/* The caller destroys the shader. */
void random_generate(struct random_program *program, struct random_params params);

/* Interprets the program as it was generated. */
void random_find_reference(const struct random_program *program,
                           struct random_reference *reference);
/* Describes the first result that is out of bounds, if there is one. */
bool random_agrees(const struct random_program *program, const struct random_reference *reference,
                   const struct random_results *results, struct util_text *difference);

struct ir_environment;

/* Runs any form of the program. Ports meet by their index. `environment` may be NULL. */
void random_interpret(const struct ir_shader *shader, const struct random_program *program,
                      const struct ir_environment *environment, struct random_results *results);

/* Makes the outputs colours, or of some programs a vertex shader. Gives the components that it
 * writes of each output, and returns whether it takes derivatives. */
bool random_prepare_for_gpu(struct ir_shader *shader, const struct random_program *program,
                            uint8_t written[RANDOM_PORTS]);

/* A back end joins by adding one of these to `random_targets`, or links main.c with its own. */
struct random_target {
    const char *name;
    unsigned level; /* pass_optimize() has run at this level */
    /* Runs up to RANDOM_BATCH programs, and may change the shaders. Returns false if this
     * build or machine lacks the target. */
    bool (*run)(struct ir_shader *const *shaders, const struct random_program *programs,
                unsigned count, struct random_results *results);
    bool is_gpu;
    /* What programs it gets; see random_params. */
    bool floats_only, vertex_only, fine_derivatives, half;
};

/* Ends with a NULL name. */
extern const struct random_target random_targets[];
