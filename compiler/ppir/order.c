/*
 * Orders each block on demand, with the deepest operand first, which keeps few values alive. The
 * coalescer judges by this order, and the scheduler falls back on it.
 */
#include "compiler/ppir/compile.h"

#include <stdlib.h>

enum { WAITING, PLACED };

struct orderer {
    struct util_arena *scratch;
    struct ppir_node **writers; /* by cell, of those in this block */
    ppir_node_list stack;
    struct ppir_block *block;
};

/* Here a node's `word` says whether it has been placed. */
static struct ppir_node *deepest_waiting(const struct ppir_node *node)
{
    struct ppir_node *deepest = NULL;
    for (uint32_t i = 0; i < node->edges.count; i++) {
        struct ppir_node *earlier = node->edges.items[i].earlier;
        if (earlier->word == WAITING && (!deepest || earlier->depth > deepest->depth))
            deepest = earlier;
    }
    return deepest;
}

static void place(struct orderer *orderer, struct ppir_node *root)
{
    if (root->word == WAITING)
        UTIL_PUSH(orderer->scratch, orderer->stack, root);
    while (orderer->stack.count) {
        struct ppir_node *node = orderer->stack.items[orderer->stack.count - 1];
        struct ppir_node *needed = deepest_waiting(node);
        if (needed) {
            UTIL_PUSH(orderer->scratch, orderer->stack, needed);
            continue;
        }
        orderer->stack.count--;
        node->word = PLACED;
        orderer->block->nodes.items[orderer->block->nodes.count++] = node;
    }
}

/* Returns whether the node reads a merge that this block sets again. */
static bool link_sources(struct orderer *orderer, struct ppir_node *node)
{
    bool leads = false;
    for (unsigned k = 0; k < PPIR_SOURCES; k++) {
        struct ppir_node *previous = NULL;
        for (unsigned i = 0; i < ppir_cells_read(&node->sources[k]); i++) {
            struct ppir_node *writer = orderer->writers[node->sources[k].items[i]];
            if (!writer || writer == previous)
                continue;
            previous = writer;
            if (writer->position > node->position) {
                leads = true;
                continue;
            }
            UTIL_PUSH(orderer->scratch, node->edges, (struct ppir_edge){.earlier = writer});
            writer->readers++;
            node->depth = UTIL_MAX(node->depth, writer->depth + 1);
        }
    }
    return leads;
}

/* Deep results first, so that a counter is stepped after its last use. A branch ends the block. */
static int compare_roots(const void *left, const void *right)
{
    const struct ppir_node *a = *(struct ppir_node *const *)left;
    const struct ppir_node *b = *(struct ppir_node *const *)right;
    if ((a->action.opcode == PPIR_BRANCH) != (b->action.opcode == PPIR_BRANCH))
        return a->action.opcode == PPIR_BRANCH ? 1 : -1;
    if (a->depth != b->depth)
        return a->depth > b->depth ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static void order_block(struct orderer *orderer, struct ppir_block *block)
{
    uint32_t count = block->nodes.count, last_discard = 0, position = 0, roots = 0;
    struct ppir_node **nodes =
        util_arena_copy(orderer->scratch, block->nodes.items, count * sizeof(struct ppir_node *));
    ppir_for_each_node (node, block) {
        node->position = position++;
        for (unsigned i = 0; i < node->count; i++)
            orderer->writers[node->results[i]] = node;
        if (node->action.opcode == PPIR_DISCARD)
            last_discard = node->position;
    }
    orderer->block = block;
    block->nodes.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        unsigned opcode = nodes[i]->action.opcode;
        bool needs_quad = opcode == PPIR_SAMPLE || ppir_is_derivative(opcode);
        if (link_sources(orderer, nodes[i]) || nodes[i]->action.memory || opcode == PPIR_DISCARD ||
            (needs_quad && i < last_discard))
            place(orderer, nodes[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        for (unsigned lane = 0; lane < nodes[i]->count; lane++)
            orderer->writers[nodes[i]->results[lane]] = NULL;
        if (!nodes[i]->readers)
            nodes[roots++] = nodes[i];
    }
    qsort(nodes, roots, sizeof(struct ppir_node *), compare_roots);
    for (uint32_t i = 0; i < roots; i++)
        place(orderer, nodes[i]);
}

void ppir_order(struct ppir_program *program, struct util_arena *scratch)
{
    struct orderer orderer = {
        .scratch = scratch,
        .writers =
            UTIL_NEW_ARRAY(scratch, struct ppir_node *, (size_t)4 * program->registers.count),
    };
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        if (program->blocks.items[i]->nodes.count)
            order_block(&orderer, program->blocks.items[i]);
    }
}
