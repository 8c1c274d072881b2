/* The minimum cut of a directed graph. Runs under a guard. */
#pragma once

#include "util/arena.h"

enum { LLVM_CUT_SOURCE, LLVM_CUT_SINK, LLVM_UNCUTTABLE = 1 << 24 };

struct llvm_edge {
    uint32_t to, next, room;
};

struct llvm_graph {
    struct util_arena *arena;
    uint32_t node_count;
    uint32_t *first_edges; /* by node. Edges count from 2, and `edge ^ 1` runs the other way. */
    UTIL_ARRAY(struct llvm_edge) edges;
};

void llvm_graph_init(struct llvm_graph *graph, struct util_arena *arena, uint32_t node_count);
void llvm_graph_connect(struct llvm_graph *graph, uint32_t from, uint32_t to, uint32_t weight);

/* Returns, for each node, whether it stays with the source in the cheapest cut that leaves the
 * fewest there; or NULL if that cut weighs more than `limit`. It uses up the graph. */
const bool *llvm_graph_cut(struct llvm_graph *graph, uint32_t limit);
