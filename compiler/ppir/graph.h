/*
 * A fragment shader as values in the machine's own operations. Each lane of a source names its own
 * scalar, so swizzles, vectors, negation and absolute values are no operations. Integers are whole
 * floats, and truth is 1 or 0. Every function runs under a guard.
 */
#pragma once

#include "compiler/backend/uniforms.h"
#include "compiler/ppir/program.h"

enum ppir_scalar_kind {
    PPIR_ABSENT,
    PPIR_STEP,  /* of the recipe: a number or a uniform, as a float and without modifiers */
    PPIR_INPUT, /* 4 * a varying or an enum ppir_system_input, + a component */
    PPIR_VALUE, /* 4 * an operation's number + a lane */
};

struct ppir_scalar {
    uint32_t index;
    uint16_t kind;
    bool absolute, negate;
};

struct ppir_vector {
    uint32_t count;
    struct ppir_scalar lanes[4];
};

struct ppir_operation {
    struct ppir_action action;
    uint32_t number, count;
    struct ppir_block *block;
    struct ppir_vector sources[PPIR_SOURCES]; /* as a node's */
    uint8_t booleans;                         /* the lanes that are 0 or 1 */
    bool exact;                               /* it may not be regrouped */
    /* A SET's merge. From a MERGE, `next_set` links them all. */
    struct ppir_operation *merge, *next_set;

    /* By lane, from ppir_count_uses(). */
    uint32_t uses[4];
    uint8_t modifiers[4];
    uint8_t absorbed; /* lanes whose first source has taken over their work */
};

struct ppir_graph {
    struct util_arena *arena;
    struct backend_uniforms uniforms;
    bool exact;                                     /* for new operations */
    bool frugal;                                    /* arithmetic on uniforms stays in the shader */
    UTIL_ARRAY(struct ppir_operation *) operations; /* in the order of the code */
    UTIL_ARRAY(struct ppir_block *) blocks;         /* the last is the one being built */
    struct util_map known;
    uint32_t stack_size;
};

static inline bool ppir_same_scalar(struct ppir_scalar a, struct ppir_scalar b)
{
    return a.index == b.index && a.kind == b.kind && a.absolute == b.absolute &&
           a.negate == b.negate;
}

static inline struct ppir_vector ppir_repeat(struct ppir_scalar scalar, unsigned count)
{
    return (struct ppir_vector){count, {scalar, scalar, scalar, scalar}};
}

static inline struct ppir_vector ppir_lane(struct ppir_vector vector, unsigned lane)
{
    return ppir_repeat(vector.lanes[lane], 1);
}

static inline bool ppir_is_uniform(struct ppir_vector vector)
{
    for (unsigned i = 0; i < vector.count; i++) {
        if (vector.lanes[i].kind != PPIR_STEP)
            return false;
    }
    return true;
}

static inline struct ppir_block *ppir_current_block(const struct ppir_graph *graph)
{
    return graph->blocks.items[graph->blocks.count - 1];
}

/* NULL unless the scalar is a value without modifiers. */
struct ppir_operation *ppir_producer(const struct ppir_graph *graph, struct ppir_scalar scalar);
struct ppir_operation *ppir_append(struct ppir_graph *graph, unsigned opcode, unsigned count);
struct ppir_vector ppir_results(const struct ppir_operation *operation);

struct ppir_vector ppir_number(struct ppir_graph *graph, float value);
bool ppir_is_number(const struct ppir_graph *graph, struct ppir_scalar scalar, float value);
struct ppir_vector ppir_driver_value(struct ppir_graph *graph, enum backend_driver_value which);
/* Between a step of the IR's type and the float that stands for it. */
struct ppir_scalar ppir_from_step(struct ppir_graph *graph, uint32_t step, enum ir_base base);
uint32_t ppir_to_step(struct ppir_graph *graph, struct ppir_scalar scalar, enum ir_base base);
/* Has the CPU compute an operation of the IR, if it can. */
bool ppir_precompute(struct ppir_graph *graph, enum ir_op op, const struct ppir_scalar *sources,
                     struct ppir_scalar *result);

/* These simplify, and reuse equal values. A source of one lane is repeated. */
struct ppir_vector ppir_negate(struct ppir_graph *graph, struct ppir_vector a);
struct ppir_vector ppir_absolute(struct ppir_graph *graph, struct ppir_vector a);
struct ppir_vector ppir_modify(struct ppir_graph *graph, enum ppir_modifier modifier,
                               struct ppir_vector a);
struct ppir_vector ppir_unary(struct ppir_graph *graph, enum ppir_opcode opcode,
                              struct ppir_vector a);
struct ppir_vector ppir_binary(struct ppir_graph *graph, enum ppir_opcode opcode,
                               struct ppir_vector a, struct ppir_vector b);
struct ppir_vector ppir_choose(struct ppir_graph *graph, struct ppir_vector condition,
                               struct ppir_vector a, struct ppir_vector b);
struct ppir_vector ppir_sum(struct ppir_graph *graph, struct ppir_vector terms);

/* A BRANCH or DISCARD that acts if the condition holds. */
void ppir_append_test(struct ppir_graph *graph, unsigned opcode, struct ppir_scalar condition);

/* In this order, once the graph is built. */
void ppir_count_uses(struct ppir_graph *graph);
void ppir_move_factors(struct ppir_graph *graph);
/* Moves output modifiers into the operations that can take them. */
void ppir_absorb_modifiers(struct ppir_graph *graph);
