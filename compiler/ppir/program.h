/*
 * Machine code before it has slots and registers: blocks of nodes, each of which fills one unit.
 *
 * Nodes read and write cells. Cell 4n + i is one component of virtual register n. An operand's
 * cells share a register, as do a node's results. Swizzles and masks let the allocator put a
 * register's cells in any components, unless the register is pinned.
 *
 * What one stage of an instruction writes, the later stages can read. So time counts in points,
 * four to an instruction: the varying unit, the multipliers, the adders and the combiner. A value
 * lives from the point that writes it up to, and without, the last that reads it.
 *
 * Every function runs under a guard.
 */
#pragma once

#include "compiler/api/mali.h"
#include "compiler/ppir/isa.h"

enum { PPIR_SOURCES = 4, PPIR_POINTS = 4 };

/* These continue enum ppir_opcode. A SELECT's sources 2 and 3 are those of its condition. */
enum ppir_pseudo_opcode {
    PPIR_INTERPOLATE = PPIR_OPCODE_COUNT,
    PPIR_SAMPLE,  /* a coordinate, unless it is a varying; a level or bias */
    PPIR_LOAD,    /* an offset, if any */
    PPIR_STORE,   /* an offset, if any; the value */
    PPIR_DISCARD, /* two scalars to compare */
    PPIR_BRANCH,  /* likewise */
    /* Only in the graph. */
    PPIR_MERGE, /* what several paths SET */
    PPIR_SET,
    PPIR_GET,    /* a merge as it was when the block began */
    PPIR_OUTPUT, /* `index` is an enum ppir_output */
};

enum ppir_output { PPIR_COLOR_OUTPUT, PPIR_DEPTH_OUTPUT, PPIR_OUTPUTS };

/* These are numbered after the varyings. */
enum ppir_system_input {
    PPIR_SYSTEM_COORD = COMPILER_MALI_VARYINGS,
    PPIR_SYSTEM_POINT,
    PPIR_SYSTEM_FACING,
    PPIR_INPUTS
};

enum ppir_relation { PPIR_LESS = 1, PPIR_EQUAL = 2, PPIR_GREATER = 4, PPIR_ALWAYS = 7 };

/* What an operation or node does to its sources. */
struct ppir_action {
    uint8_t opcode;
    /* SELECT: the opcode that gives the condition. DISCARD, BRANCH: a mask of enum ppir_relation.
     */
    uint8_t test;
    uint8_t input, first, size; /* SAMPLE: an enum ppir_input, and the varying's scalars */
    bool cube, explicit_lod;
    uint16_t memory; /* LOAD, STORE: the same for all that may meet on the stack; 0 for uniforms */
    int32_t index;   /* of the input, texture or vector; a STORE of `size` 1 counts scalars */
};

struct ppir_node;

struct ppir_operand {
    uint8_t count; /* 0 if it is absent */
    bool immediate, absolute, negate;
    bool piped;                 /* it is read from the producer's pipeline register */
    uint32_t items[4];          /* cells; or steps of the recipe, if it is immediate */
    struct ppir_node *producer; /* of all the cells, if that is one node of this block */
};

enum ppir_edge_kind {
    PPIR_READS,      /* the earlier node's result */
    PPIR_OVERWRITES, /* the earlier node's source */
    PPIR_REPLACES,   /* the earlier node's result */
    PPIR_FOLLOWS,    /* at the same point or later */
};

struct ppir_edge {
    struct ppir_node *earlier;
    uint8_t kind;
    uint8_t source; /* of the reader; PPIR_SOURCES for memory */
    uint8_t lanes;  /* of the result that is read */
};

struct ppir_node {
    struct ppir_action action;
    uint8_t modifier, count;
    uint8_t channels[4]; /* SAMPLE, LOAD: the component of the pipeline register for each lane */
    uint32_t results[4];
    struct ppir_operand sources[PPIR_SOURCES];

    /* From ppir_find_dependencies(). */
    UTIL_ARRAY(struct ppir_edge) edges;
    uint32_t position, followers, readers;
    uint32_t depth;   /* the earliest point for it */
    uint16_t slots;   /* those that can compute its result */
    uint8_t escaping; /* lanes that other blocks read */

    /* From ppir_schedule(). A SAMPLE's or LOAD's slot is that of the move which keeps its result,
     * or its own if `written` is 0. */
    uint32_t word;
    uint8_t slot;
    uint8_t written; /* lanes that reach a register */
};

typedef UTIL_ARRAY(struct ppir_node *) ppir_node_list;
typedef UTIL_ARRAY(uint32_t) ppir_cell_list;

enum ppir_ending { PPIR_FALLS, PPIR_JUMPS, PPIR_STOPS };

struct ppir_block {
    ppir_node_list nodes;
    struct ppir_block *successors[2]; /* the second is where a last BRANCH goes */
    uint32_t index, loop_depth;
    ppir_cell_list live_out;
    enum ppir_ending ending; /* how it reaches its first successor */
    bool needs_word;         /* even if it has no node */
    uint32_t first_word, word_count;
};

/* The values that an instruction has beside its registers, as steps of the recipe. */
enum ppir_bank { PPIR_BANK_CONSTANT_0, PPIR_BANK_CONSTANT_1, PPIR_BANK_UNIFORM, PPIR_BANKS };

struct ppir_pool {
    uint32_t steps[PPIR_BANKS][4];
    uint8_t counts[PPIR_BANKS];
    bool loads; /* a LOAD has the uniform bank's slot */
};

struct ppir_register {
    uint8_t cells;                 /* a mask of those in use */
    bool pinned;                   /* cell i must be component i */
    bool temporary;                /* it carries a spilled value, and is never spilled itself */
    uint8_t number, components[4]; /* once it is allocated */
};

struct backend_uniforms;

struct ppir_program {
    struct util_arena *arena;
    const struct backend_uniforms *uniforms;
    UTIL_ARRAY(struct ppir_block *) blocks; /* in the order of the code; the last is the exit */
    UTIL_ARRAY(struct ppir_register) registers;
    struct ppir_operand outputs[PPIR_OUTPUTS];
    UTIL_ARRAY(struct ppir_pool) pools; /* for each instruction; a block's are in reverse */
    uint32_t stack_size, spills, registers_used;
};

#define ppir_for_each_node(node, block)                                                            \
    for (struct ppir_node **node##_at = (block)->nodes.items, *node;                               \
         node##_at != (block)->nodes.items + (block)->nodes.count && ((node) = *node##_at);        \
         node##_at++)

/* A guess at how often it runs. */
static inline uint32_t ppir_block_weight(const struct ppir_block *block)
{
    return 1u << 2 * UTIL_MIN(block->loop_depth, 8);
}

static inline bool ppir_is_fetch(const struct ppir_node *node)
{
    return node->action.opcode == PPIR_SAMPLE || node->action.opcode == PPIR_LOAD;
}

static inline bool ppir_is_combined(unsigned opcode)
{
    return opcode >= PPIR_RCP && opcode < PPIR_OPCODE_COUNT;
}

static inline bool ppir_is_sum(unsigned opcode)
{
    return opcode == PPIR_SUM3 || opcode == PPIR_SUM4;
}

static inline bool ppir_is_derivative(unsigned opcode)
{
    return opcode == PPIR_DDX || opcode == PPIR_DDY;
}

static inline bool ppir_commutes(unsigned opcode)
{
    return opcode == PPIR_MUL || opcode == PPIR_ADD || opcode == PPIR_MIN || opcode == PPIR_MAX ||
           opcode == PPIR_EQ || opcode == PPIR_NE;
}

/* How many cells the operand reads from registers. */
static inline unsigned ppir_cells_read(const struct ppir_operand *operand)
{
    return operand->immediate || operand->piped ? 0 : operand->count;
}

/* The points of an instruction at which a node in that slot reads a source, and writes. */
static inline unsigned ppir_write_point(enum ppir_slot slot)
{
    static const uint8_t points[PPIR_SLOT_COUNT] = {0, 0, 0, 1, 1, 2, 2, 3, 4, 4};
    return points[slot];
}

static inline unsigned ppir_read_point(const struct ppir_node *node, enum ppir_slot slot,
                                       unsigned source)
{
    unsigned opcode = node->action.opcode;
    if (opcode == PPIR_LOAD || (opcode == PPIR_SELECT && source >= 2))
        return 1;
    return opcode == PPIR_SAMPLE ? 0 : ppir_write_point(slot);
}

/* ---- program.c ---- */

/* Returns its first cell. */
uint32_t ppir_add_register(struct ppir_program *program, bool pinned);
struct ppir_node *ppir_node_create(struct ppir_program *program, struct ppir_action action);
void ppir_add_result(struct ppir_program *program, struct ppir_node *node, uint32_t cell);

/* Returns false, and changes nothing, if there is no room for an immediate operand. */
bool ppir_pool_add(struct ppir_pool *pool, const struct backend_uniforms *uniforms,
                   const struct ppir_operand *operand);

/* ---- liveness.c ---- */

void ppir_find_live_out(struct ppir_program *program, struct util_arena *scratch);

struct ppir_range {
    uint32_t start, end;
    struct ppir_range *next; /* a later one */
};

/* Returns a list for each cell. Time is in points if `scheduled`, and else counts nodes. */
struct ppir_range **ppir_find_ranges(const struct ppir_program *program, struct util_arena *scratch,
                                     bool scheduled);
