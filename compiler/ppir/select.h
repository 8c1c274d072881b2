/* What the files that turn the IR into the graph share. */
#pragma once

#include "compiler/ppir/compile.h"

struct ppir_selector {
    struct ppir_graph *graph;
    const struct ir_shader *shader;
    const struct compiler_mali_key *key;
    struct compiler_mali_code *code;
    struct ppir_vector *values; /* by instruction */
    struct ppir_construct *constructs;
    uint32_t *array_tops; /* by variable: how far down the stack its first element is */
    struct util_map tables;
    struct ppir_vector outputs[PPIR_OUTPUTS];
    unsigned loop_depth;
};

struct ppir_vector ppir_read(const struct ppir_selector *selector, struct ir_ref ref);

struct ppir_vector ppir_select_arithmetic(struct ppir_selector *selector,
                                          const struct ir_instr *instr);

/* LOAD_INPUT and LOAD_SYSTEM. */
struct ppir_vector ppir_select_input(struct ppir_selector *selector, const struct ir_instr *instr);
struct ppir_vector ppir_select_texture(struct ppir_selector *selector,
                                       const struct ir_instr *instr);
void ppir_select_output(struct ppir_selector *selector, const struct ir_instr *instr);
void ppir_finish_outputs(struct ppir_selector *selector);

/* Gives the variables their room on the stack, and their zeros. */
void ppir_declare_arrays(struct ppir_selector *selector);
/* LOAD_VARIABLE and STORE_VARIABLE. */
struct ppir_vector ppir_select_access(struct ppir_selector *selector, const struct ir_instr *instr);
struct ppir_vector ppir_select_uniform(struct ppir_selector *selector,
                                       const struct ir_instr *instr);
