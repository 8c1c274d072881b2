/*
 * A GPU's file of constants, as a recipe that the CPU follows for each draw. A word of the file is
 * a number, a word of a uniform buffer, a value of the driver's, or arithmetic on these, which the
 * shader then need not repeat for every vertex or fragment.
 */
#pragma once

#include "compiler/api/constants.h"
#include "compiler/ir/ir.h"
#include "util/map.h"

enum { BACKEND_MAX_STEPS = 4096 };

#define BACKEND_NO_STEP UINT32_MAX

enum backend_driver_value {
    BACKEND_Y_SCALE,
    BACKEND_Y_OFFSET,
    BACKEND_HEIGHT,
    BACKEND_BASE_VERTEX,
    BACKEND_VIEWPORT_SCALE, /* x, y and z */
    BACKEND_VIEWPORT_OFFSET = BACKEND_VIEWPORT_SCALE + 3,
    BACKEND_STORAGE_SIZE = BACKEND_VIEWPORT_OFFSET + 3, /* and one more for each slot */
};

/*
 * One word. `op` says what the operands are:
 *   CONSTANT      its bits
 *   LOAD_SYSTEM   an enum backend_driver_value
 *   LOAD_UNIFORM  a step that gives an element, or BACKEND_NO_STEP; a word; the last element
 *   arithmetic    earlier steps
 */
struct backend_step {
    uint16_t op, buffer;
    uint32_t operands[3];
};

/* Slots that a shader indexes at run time. They are copied whole, to the start of the file. */
struct backend_table {
    uint32_t buffer, first, count;
};

struct backend_recipe {
    UTIL_ARRAY(struct backend_table) tables;
    UTIL_ARRAY(struct backend_step) steps;
    UTIL_ARRAY(uint32_t) words; /* the step of each word that follows the tables */
    uint32_t table_words;
    /* Only in a finished recipe. Most words are copied from buffer 0, and have no step. */
    uint32_t *copies;      /* for each of `words`, a word of buffer 0 below `loaded_words` */
    uint32_t loaded_words; /* 0 if nothing is copied */
    UTIL_ARRAY(uint32_t) computed; /* which of `words` are not copies */
};

/* Writes table_words + words.count words. Needs no guard. */
void backend_follow_recipe(const struct backend_recipe *recipe,
                           const struct compiler_uniforms *uniforms, uint32_t *file);

/* Whether two finished recipes do the same, step by step. */
bool backend_same_recipe(const struct backend_recipe *a, const struct backend_recipe *b);

/* The rest builds a recipe, under a guard. */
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
