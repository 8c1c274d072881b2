/*
 * A vertex shader as scalar nodes in basic blocks, between the IR and the machine's instructions.
 * Every value is a float. Everything here runs under a guard, and lives in the program's arena.
 */
#pragma once

#include "compiler/backend/uniforms.h"
#include "compiler/gpir/isa.h"

enum {
    GPIR_LANES = 4 * GPIR_REGISTERS, /* a lane is one component of a register */
    GPIR_ADDRESS_REGISTERS = 3,
};

enum gpir_value_kind {
    GPIR_NO_VALUE,
    GPIR_RESULT,    /* of `node` */
    GPIR_ATTRIBUTE, /* `index` is 4 * location + component */
    GPIR_CONSTANT,  /* `index` is a step of the recipe */
    /* Word `index` of the file of constants. `node`, if set, adds a number of vectors. It is an
     * address node once gpir_prepare() has run. */
    GPIR_MEMORY,
};

/* Only results are nodes. The rest is loaded by whichever instruction reads it. */
struct gpir_value {
    struct gpir_node *node;
    uint32_t index;
    uint8_t kind;
    bool negate; /* only adders, products and moves can read such a value */
};

enum gpir_node_kind {
    GPIR_NODE_OPERATION,
    GPIR_NODE_ADDRESS, /* sets address register `index` */
    /* A result that assignments give: a loop's parameter, what an if or a loop leaves, a spilled
     * value, or one component of an array. It is in no block's list. */
    GPIR_NODE_VARIABLE,
    GPIR_NODE_ASSIGN, /* to `variable`. If that is in memory, the second source is the vector. */
    GPIR_NODE_OUTPUT, /* `index` is 4 * output + component */
    GPIR_NODE_BRANCH, /* if its source is not 0. It is last in its block. */
};

/* `to` may issue `delay` instructions after the node that has this edge. */
struct gpir_edge {
    struct gpir_edge *next;
    struct gpir_node *to;
    uint8_t delay;
    bool orders; /* it guards storage, and carries no result */
};

struct gpir_node {
    struct gpir_node *next;
    struct gpir_block *block;
    uint32_t number; /* unique, and not 0 */
    uint8_t kind, source_count;
    uint8_t opcode; /* GPIR_PASS is a move. A complex function stands for its whole sequence. */
    bool live;
    struct gpir_value sources[3]; /* a select has the condition, then the value where it holds */
    uint32_t index;
    uint32_t depth;             /* the longest chain of operations that ends in it */
    struct gpir_node *variable; /* that it assigns, or the array that it loads from */

    /* Of a result that is 0 or 1. `test` may be cheaper: it is 0 exactly where the result is 0, or
     * with `test_inverted`, where the result is 1. */
    bool is_boolean, test_inverted;
    struct gpir_value test;

    /* Of a variable. In memory, `index` is its first word. */
    bool in_memory;
    struct gpir_node *assignments, *next_assignment;

    /* From gpir_find_dependencies(). */
    struct gpir_edge *edges;
    uint32_t height;     /* instructions from its issue to the end of the block, at least */
    uint32_t start, end; /* its life, counted in nodes of the whole program */

    /* What changes while a block is scheduled. */
    struct gpir_progress {
        uint32_t uses, waiting; /* readers still to come; edges from nodes still to come */
        uint16_t earliest;      /* by all its edges */
        uint16_t floor;         /* by the edges that order: no access to storage comes sooner */
        uint16_t issued, stored;
        uint8_t home; /* its lane plus one, or 0 */
        bool done, loaded;
    } progress;
};

typedef UTIL_ARRAY(struct gpir_node *) gpir_node_list;

struct gpir_loop {
    struct gpir_loop *parent;
    struct gpir_block *first, *last;
};

/* Blocks stand in the order of the source, and each runs on into the next unless it branches. */
struct gpir_block {
    struct gpir_node *first, *last;
    uint32_t index;
    struct gpir_loop *loop; /* the innermost */
    bool always_runs;       /* exactly once */
    bool is_target;

    struct gpir_block *target;   /* or NULL */
    struct gpir_value condition; /* none for a jump */

    uint32_t node_count, end; /* `end` is the last node's place in the whole program */
    gpir_node_list held;      /* results from before the loop that this block ends */
    uint32_t address;
    uint64_t late_lanes[2]; /* stores that its first and second instruction cannot yet load */
};

struct gpir_program {
    struct util_arena *arena;
    struct backend_uniforms uniforms;
    UTIL_ARRAY(struct gpir_block *) blocks;
    gpir_node_list nodes; /* by number less one, dead ones included */
    /* The file of constants holds tables and temporaries up to this word. */
    uint32_t memory_words;
    uint32_t fixed_words; /* of the recipe's `words`: those that no schedule changes */
    uint32_t spills;
    bool has_point_size;
};

/* A node that is in no list yet. */
struct gpir_node *gpir_node_create(struct gpir_program *program, struct gpir_block *block,
                                   enum gpir_node_kind kind);
/* Puts it into its block's list after `previous`, or first if that is NULL. */
void gpir_insert(struct gpir_node *node, struct gpir_node *previous);
/* An assignment that is in no list yet. */
struct gpir_node *gpir_assignment_create(struct gpir_program *program, struct gpir_block *block,
                                         struct gpir_node *variable, struct gpir_value value);

struct gpir_value gpir_number(struct gpir_program *program, float number);

uint32_t gpir_constant_words(const struct gpir_program *program);
/* Adds zeros to the file of constants until it has this many words. */
void gpir_pad_constants(struct gpir_program *program, uint32_t words);

static inline struct gpir_value gpir_result(struct gpir_node *node)
{
    return (struct gpir_value){.node = node, .kind = GPIR_RESULT};
}

static inline bool gpir_same_value(struct gpir_value a, struct gpir_value b)
{
    return a.kind == b.kind && a.node == b.node && a.index == b.index && a.negate == b.negate;
}

static inline bool gpir_is_complex(const struct gpir_node *node)
{
    return node->kind == GPIR_NODE_OPERATION && gpir_opcodes[node->opcode].kind == GPIR_COMPLEX;
}

/* Instructions from an operation's issue to the first that can read its result. */
unsigned gpir_latency(const struct gpir_node *node);

#define gpir_for_each_block(block, program)                                                        \
    for (struct gpir_block **block##_place = (program)->blocks.items, *block;                      \
         block##_place < (program)->blocks.items + (program)->blocks.count &&                      \
         ((block) = *block##_place);                                                               \
         block##_place++)
#define gpir_for_each_node(node, block)                                                            \
    for (struct gpir_node *node = (block)->first; node; (node) = (node)->next)
#define gpir_for_each_source(source, node)                                                         \
    for (struct gpir_value *source = (node)->sources;                                              \
         (source) < (node)->sources + (node)->source_count; (source)++)

/* Drops dead nodes and needless jumps, and adds the nodes for branches and address registers. */
void gpir_prepare(struct gpir_program *program);

/* Fills in edges, heights and lives, and readies the nodes and blocks for scheduling. */
void gpir_find_dependencies(struct gpir_program *program);

/* Moves results into temporaries until the nodes, taken in order, need at most `lanes` lanes. Needs
 * the dependencies, and leaves them stale. */
void gpir_spill(struct gpir_program *program, unsigned lanes);
