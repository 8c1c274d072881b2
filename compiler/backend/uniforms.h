/* Finds what depends only on uniforms, and builds the recipe for it. Runs under a guard. */
#pragma once

#include "compiler/backend/recipe.h"
#include "util/map.h"

struct backend_uniforms {
    struct backend_recipe recipe;
    struct util_arena *arena;
    struct util_map known;
    UTIL_ARRAY(uint32_t) places; /* for each step, one more than its word of the file, or 0 */
    const uint32_t *buffer_slots;
    bool *is_uniform; /* by instruction: it has steps, and needs no code */
    const struct ir_shader *shader;
    uint32_t (*steps)[4]; /* by instruction, once backend_step_of() has been called */
};

/* `buffer_slots` is the program's `uniform_slots`. Without `arithmetic`, only numbers and loads
 * from a fixed place are uniform. */
void backend_uniforms_init(struct backend_uniforms *uniforms, struct util_arena *arena,
                           const struct ir_shader *shader, const uint32_t *buffer_slots,
                           bool arithmetic);

/* These return a step's number. Equal steps are one, and arithmetic on numbers gives a number. */
uint32_t backend_add_step(struct backend_uniforms *uniforms, struct backend_step step);
uint32_t backend_add_number(struct backend_uniforms *uniforms, uint32_t bits);
uint32_t backend_add_load(struct backend_uniforms *uniforms, const struct ir_instr *load,
                          unsigned component, uint32_t element);

/* The step of one component of a value that `is_uniform`. */
uint32_t backend_step_of(struct backend_uniforms *uniforms, struct ir_ref ref, unsigned channel);

/* Returns whether the step is a number, and then gives its bits. */
bool backend_is_number(const struct backend_uniforms *uniforms, uint32_t step, uint32_t *bits);

/* The element to which a load's index is clamped. */
uint32_t backend_last_element(const struct backend_uniforms *uniforms, const struct ir_instr *load);
/* Where a word of a buffer is among the tables, or BACKEND_NO_STEP. */
uint32_t backend_table_word(const struct backend_uniforms *uniforms, uint32_t buffer,
                            uint32_t word);

/* The step's word of the file. The first call gives it one. */
uint32_t backend_place_step(struct backend_uniforms *uniforms, uint32_t step);

/* Copies the recipe into `arena`, without the steps that no word needs. Returns false if more than
 * BACKEND_MAX_STEPS are left. */
bool backend_finish_recipe(const struct backend_uniforms *uniforms, struct util_arena *arena,
                           struct backend_recipe *recipe);
