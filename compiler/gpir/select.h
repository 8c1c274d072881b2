/* From the IR to nodes. Vectors are split on the way, and what only uniforms decide becomes steps
 * of the recipe. All under a guard. */
#pragma once

#include "compiler/api/mali.h"
#include "compiler/gpir/program.h"

typedef struct gpir_value gpir_vector[4];

struct gpir_builder {
    struct gpir_program *program;
    struct gpir_block *block; /* nodes go to its end */
    struct util_map known, tables;
    bool exact; /* no regrouping, and 0 * x is computed */
};

/* The shader has been through pass_lower_to_floats(). Outputs are as compiler_mali_code says. */
void gpir_select(struct gpir_program *program, const struct ir_shader *shader,
                 const struct compiler_mali_varyings *varyings);

/* ---- build.c: these fold, and share equal nodes of a block ---- */

bool gpir_is_number(const struct gpir_builder *builder, struct gpir_value value, float *number);
/* The IR's operation, on constants of its own types. */
struct gpir_value gpir_step(struct gpir_builder *builder, enum ir_op op,
                            const struct gpir_value *sources);

struct gpir_value gpir_negate(struct gpir_builder *builder, struct gpir_value value);
/* The same value, in a form that any unit can read. */
struct gpir_value gpir_plain(struct gpir_builder *builder, struct gpir_value value);
/* A move of its own, which is never shared. */
struct gpir_value gpir_copy(struct gpir_builder *builder, struct gpir_value value);

struct gpir_value gpir_add(struct gpir_builder *builder, struct gpir_value a, struct gpir_value b);
struct gpir_value gpir_multiply(struct gpir_builder *builder, struct gpir_value a,
                                struct gpir_value b);
/* Minimum, maximum and comparisons. */
struct gpir_value gpir_binary(struct gpir_builder *builder, enum gpir_opcode opcode,
                              struct gpir_value a, struct gpir_value b);
/* Floor, sign and the complex functions. */
struct gpir_value gpir_unary(struct gpir_builder *builder, enum gpir_opcode opcode,
                             struct gpir_value value);
struct gpir_value gpir_equal(struct gpir_builder *builder, struct gpir_value a, struct gpir_value b,
                             bool equal);
struct gpir_value gpir_choose(struct gpir_builder *builder, struct gpir_value condition,
                              struct gpir_value a, struct gpir_value b);
/* A plain value that is not 0 exactly where the boolean is `wanted`. */
struct gpir_value gpir_test(struct gpir_builder *builder, struct gpir_value boolean, bool wanted);

/* ---- select_arithmetic.c ---- */

/* One component of an operation that does not reduce. */
struct gpir_value gpir_arithmetic(struct gpir_builder *builder, enum ir_op op,
                                  const struct gpir_value sources[3]);
/* Converts a constant of the IR's type to a float. */
struct gpir_value gpir_to_float(struct gpir_builder *builder, struct gpir_value constant,
                                enum ir_base base);

/* ---- select_memory.c ---- */

struct gpir_array {
    uint32_t word; /* the first */
    struct gpir_node *components[4];
};

/* Gives each of the shader's variables its temporaries, and clears those that need it. */
struct gpir_array *gpir_create_arrays(struct gpir_builder *builder, const struct ir_shader *shader);
void gpir_load_uniform(struct gpir_builder *builder, const struct ir_instr *load,
                       struct gpir_value element, gpir_vector result);
void gpir_load_element(struct gpir_builder *builder, const struct gpir_array *arrays,
                       const struct ir_variable *variable, struct gpir_value element,
                       gpir_vector result);
void gpir_store_element(struct gpir_builder *builder, const struct gpir_array *arrays,
                        const struct ir_variable *variable, struct gpir_value element,
                        const gpir_vector value);

/* ---- select_outputs.c ---- */

/* `values` has what the shader left in each of its outputs. */
void gpir_store_outputs(struct gpir_builder *builder, const struct ir_shader *shader,
                        gpir_vector *values, const struct compiler_mali_varyings *varyings);
