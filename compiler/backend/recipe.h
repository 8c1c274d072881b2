/*
 * A GPU's file of constants, as a recipe that the CPU follows for each draw. A word of the file is
 * a number, a word of a uniform buffer, a value of the driver's, or arithmetic on these, which the
 * shader then need not repeat for every vertex or fragment.
 *
 * A finished recipe never changes, and may be shared between threads. Nothing here needs a guard.
 */
#pragma once

#include "compiler/api/constants.h"
#include "compiler/ir/ir.h"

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

/* Writes table_words + words.count words. */
void backend_follow_recipe(const struct backend_recipe *recipe,
                           const struct compiler_uniforms *uniforms, uint32_t *file);

/* Whether two finished recipes do the same, step by step. */
bool backend_same_recipe(const struct backend_recipe *a, const struct backend_recipe *b);
