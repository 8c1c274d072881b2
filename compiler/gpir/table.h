/*
 * The instructions under construction, and the state of the registers.
 *
 * A result can be read for two instructions, and after that only if it was stored or moved. So a
 * reader's request may change instructions that came before it. Every change is journalled: a
 * function that fails may leave some behind, and its caller undoes them. All under a guard.
 */
#pragma once

#include "compiler/gpir/program.h"

/* A complex function and the move that saves its result reach this far past their issue. */
enum { GPIR_REACH = 6, GPIR_NO_SOURCE = -1 };

struct gpir_word {
    struct gpir_instruction code;
    uint32_t holds[GPIR_NO_UNIT]; /* the key of each unit's result, or 0 */
    uint32_t store_address;       /* the key of what the complex unit sets it to */
    /* The uniform load is either `code.uniform`, or a vector yet to be made of these steps. */
    uint32_t steps[4];
    uint8_t step_count;
    bool loads_uniform, loads[2];
    uint8_t busy;      /* units */
    uint32_t recorded; /* where its last entry in the journal ends */
};

struct gpir_lane {
    uint16_t ready; /* for loads */
    uint16_t idle;  /* from here on a store disturbs nothing */
};

struct gpir_table {
    struct gpir_program *program;
    /* If set, each step has the word of the file that `places` gives, plus one. */
    const uint32_t *places;
    struct gpir_word *words[GPIR_MAX_INSTRUCTIONS + GPIR_REACH];
    struct gpir_lane lanes[GPIR_LANES];
    struct gpir_marks {
        uint64_t taken;      /* lanes */
        uint16_t length;     /* no instruction from here on has any work */
        uint16_t memory_end; /* all stores to temporaries have finished here */
        uint8_t last_register, registers_used;
    } marks;
    unsigned start;               /* of the block */
    unsigned floor;               /* of the node that is being placed */
    UTIL_ARRAY(uint64_t) journal; /* may start in the caller's own memory */
    uint32_t newest_mark;
};

/* ---- table.c ---- */

/* Keeps the object's bytes for gpir_undo(), and returns it. */
void *gpir_remember(struct gpir_table *table, void *object, size_t size);
#define GPIR_CHANGE(table, object)                                                                 \
    ((__typeof__(object))gpir_remember(table, object, sizeof(*(object))))
/* Names this moment, for gpir_undo() to go back to. An empty journal is 0. */
uint32_t gpir_mark(struct gpir_table *table);
void gpir_undo(struct gpir_table *table, uint32_t mark);

const struct gpir_word *gpir_word_at(struct gpir_table *table, unsigned time);
struct gpir_word *gpir_change_word(struct gpir_table *table, unsigned time);

/* Names a value, without its sign. Memory may change, and has 0. */
uint32_t gpir_key(struct gpir_value value);
/* Returns a unit that is free for the opcode, or GPIR_NO_UNIT. */
enum gpir_unit gpir_free_unit(const struct gpir_word *word, enum gpir_opcode opcode);
/* Takes the unit, and the next one too for a third source. */
struct gpir_word *gpir_occupy(struct gpir_table *table, unsigned time, enum gpir_unit unit,
                              enum gpir_opcode opcode, const int *sources, uint32_t key);

/* ---- route.c ---- */

/* Makes the value readable at `time`, and returns the source that gives it, or GPIR_NO_SOURCE. As a
 * unit's second source, it cannot come from the complex unit. The sign is the caller's business. */
int gpir_route(struct gpir_table *table, struct gpir_value value, unsigned time, bool is_second);
/* Makes the value, with its sign, some unit's result at `time`. Returns the unit or GPIR_NO_UNIT.
 */
enum gpir_unit gpir_move(struct gpir_table *table, struct gpir_value value, unsigned time,
                         bool complex_too, uint32_t key);

/* ---- store.c: these change nothing when they fail ---- */

/* Carries out an output or an assignment, in an instruction from `first` to `last`. Returns which,
 * or -1. */
int gpir_store(struct gpir_table *table, const struct gpir_node *node, unsigned first,
               unsigned last);
/* Stores the result of an operation in a lane of its own, in an instruction up to `last`. */
bool gpir_save(struct gpir_table *table, struct gpir_node *node, unsigned last);
/* Counts one use of the result. The last frees its lane, and drops a store that nothing loaded. */
void gpir_release(struct gpir_table *table, struct gpir_node *node);

/* ---- place.c ---- */

/* Issues an operation, an address or a branch at `time`, or changes nothing and returns false. */
bool gpir_issue(struct gpir_table *table, struct gpir_node *node, unsigned time);
/* The instruction in which an issued operation has its result. */
unsigned gpir_result_time(const struct gpir_node *node);

/* ---- schedule.c ---- */

enum gpir_outcome {
    GPIR_SCHEDULED,
    GPIR_TOO_LONG,
    GPIR_FAR_TOO_LONG, /* in any schedule */
    GPIR_OUT_OF_REGISTERS,
};

/* Fills a table that has only its program and places. Needs fresh dependencies. */
enum gpir_outcome gpir_schedule(struct gpir_table *table);

/* ---- constants.c: both return false if the file is too long ---- */

/* Before scheduling. With `is_dense`, every step gets its place now. */
bool gpir_begin_constants(struct gpir_program *program, bool is_dense);
/* After scheduling without places: makes the vectors that the instructions asked for. */
bool gpir_gather_constants(struct gpir_table *table);

/* ---- assemble.c ---- */

struct backend_mali_code;

/* Fills in all but the recipe. */
void gpir_assemble(struct gpir_table *table, struct backend_mali_code *result);
