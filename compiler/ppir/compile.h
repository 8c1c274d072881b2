/* The steps from the IR to machine code. compile.c has their order. All run under a guard. */
#pragma once

#include "compiler/backend/mali.h"
#include "compiler/ppir/graph.h"

/* Compiles the program's fragment shader. */
void ppir_compile(const struct compiler_program *program, const struct compiler_mali_key *key,
                  const struct compiler_options *options, struct backend_mali_code *code);

/* The nearest half. A finite value stays finite. Needs no guard. */
uint16_t ppir_to_half(uint32_t float_bits);

/* Leaves only floats, and only arrays that are worth the stack. */
void ppir_lower(struct ir_shader *shader, unsigned level, const struct compiler_options *options);

/* Fills the graph from a shader that has only floats, and says in `code` what it samples. */
void ppir_select(struct ppir_graph *graph, const struct ir_shader *shader,
                 const struct compiler_mali_key *key, struct compiler_mali_code *code);

/* Makes nodes whose operands the machine can read. With `joins`, operations that differ only in
 * their lanes become one. */
void ppir_vectorize(struct ppir_program *program, const struct ppir_graph *graph, bool joins);

/* Puts each node just before the first that needs it. Cells must still have one writer each, but
 * for merges. */
void ppir_order(struct ppir_program *program, struct util_arena *scratch);

/* Removes each move whose two ends can be the same cells. */
void ppir_coalesce(struct ppir_program *program, struct util_arena *scratch);

/* Drops empty blocks, joins straight runs, and moves a loop's test to its end. */
void ppir_straighten(struct ppir_program *program, struct util_arena *scratch);
void ppir_find_endings(struct ppir_program *program);

/* Needs `live_out`. The edges are in `scratch`. */
void ppir_find_dependencies(struct ppir_program *program, struct util_arena *scratch);

struct ppir_policy {
    /* How far before the last node that waits the scheduler may look. With 0, each node has an
     * instruction to itself. */
    uint16_t window;
    uint8_t pressure; /* cells past which it looks no further for work */
    bool by_depth;    /* the longest chain goes first, and not the last node */
};

/* Returns the count of instructions, with those in loops counted several times. */
uint64_t ppir_schedule(struct ppir_program *program, struct util_arena *scratch,
                       struct ppir_policy policy);

/* Gives each register of a scheduled program its place. Returns false if they do not fit. */
bool ppir_allocate(struct ppir_program *program, struct util_arena *scratch);
/* The same, but returns NULL or else, for each register, whether it had best leave. */
bool *ppir_choose_spills(struct ppir_program *program, struct util_arena *scratch);
/* Needs the dependencies. A reader within `reach` nodes of the writer loads nothing. */
void ppir_spill(struct ppir_program *program, struct util_arena *scratch, const bool *spilled,
                unsigned reach);

/* Adds the vectors that the code reads to `uniforms`, and encodes into `arena`. */
void ppir_assemble(const struct ppir_program *program, struct backend_uniforms *uniforms,
                   struct util_arena *arena, struct compiler_mali_code *code);
