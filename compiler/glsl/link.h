/* The parts of the linker. Everything here runs under a guard, and fails with a link error. */
#pragma once

#include "compiler/glsl/emit.h"

/* A variable to be placed in a grid of four columns. */
struct glsl_packed {
    const struct glsl_type *type; /* a basic type */
    uint32_t elements;
    uint32_t row, column; /* where glsl_pack() put it */
};

/* Follows section 7 of the specification's appendix A. Returns whether the variables fit. Columns
 * of a matrix and elements of an array take consecutive rows. */
bool glsl_pack(struct util_arena *scratch, struct glsl_packed *items, unsigned count,
               unsigned rows);

struct glsl_uniform {
    uint32_t first_slot, first_sampler;
    uint32_t first_symbol, symbol_count;
};

/* The active uniforms of a program, in the order that its code first names them. */
struct glsl_uniforms {
    struct compiler_program *program;
    const struct compiler_limits *limits;
    struct util_map by_name; /* in the scratch arena */
    UTIL_ARRAY(struct compiler_symbol) symbols;
    UTIL_ARRAY(struct glsl_packed) packed[COMPILER_STAGE_COUNT];
    uint32_t samplers_used[COMPILER_STAGE_COUNT];
    uint8_t sampler_kinds[COMPILER_MAX_SAMPLERS];
};

/* Each stage calls this once for each uniform that it uses. */
const struct glsl_uniform *glsl_use_uniform(struct glsl_uniforms *uniforms,
                                            const struct compiler_shader *shader,
                                            const struct glsl_variable *variable);
/* Checks the limits, and gives the program its symbols. */
void glsl_finish_uniforms(struct glsl_uniforms *uniforms);

struct glsl_linker {
    const struct compiler_link_params *params;
    struct compiler_program *program;
    struct util_arena *scratch;
    struct glsl_uniforms uniforms;
    struct glsl_emitter stages[2]; /* `shader` is NULL in one that is absent */
    struct util_map vertex_globals;
};

/* Gives the active attributes their locations, and loads them in the vertex shader's main. */
void glsl_link_attributes(struct glsl_linker *linker);
/* Loads the fragment shader's inputs, calls both shaders' own main, and stores their outputs. */
void glsl_link_interface(struct glsl_linker *linker);

/* The declaration in the vertex shader that a global of the fragment shader meets, or NULL. */
const struct glsl_variable *glsl_counterpart(const struct glsl_linker *linker,
                                             const struct glsl_variable *variable);

static inline const char *glsl_stage_name(enum compiler_stage stage)
{
    return stage == COMPILER_VERTEX ? "vertex" : "fragment";
}

/* The variable's place in the IR if it is active and holds no structure; otherwise NULL. */
static inline struct ir_variable *glsl_active_leaf(const struct glsl_emitter *emitter,
                                                   const struct glsl_variable *variable)
{
    struct ir_variable **leaves = emitter->homes[variable->index].leaves;
    return leaves ? *leaves : NULL;
}
