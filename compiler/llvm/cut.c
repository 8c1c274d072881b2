/* Edmonds and Karp's method: fill the shortest path that has room, until there is none. */
#include "compiler/llvm/cut.h"

#include <string.h>

void llvm_graph_init(struct llvm_graph *graph, struct util_arena *arena, uint32_t node_count)
{
    *graph =
        (struct llvm_graph){arena, node_count, UTIL_NEW_ARRAY(arena, uint32_t, node_count), {0}};
    for (unsigned i = 0; i < 2; i++)
        UTIL_PUSH(arena, graph->edges, (struct llvm_edge){0});
}

static void add_edge(struct llvm_graph *graph, uint32_t from, uint32_t to, uint32_t room)
{
    UTIL_PUSH(graph->arena, graph->edges, (struct llvm_edge){to, graph->first_edges[from], room});
    graph->first_edges[from] = graph->edges.count - 1;
}

void llvm_graph_connect(struct llvm_graph *graph, uint32_t from, uint32_t to, uint32_t weight)
{
    add_edge(graph, from, to, weight);
    add_edge(graph, to, from, 0);
}

const bool *llvm_graph_cut(struct llvm_graph *graph, uint32_t limit)
{
    struct llvm_edge *edges = graph->edges.items;
    bool *reached = UTIL_NEW_ARRAY(graph->arena, bool, graph->node_count);
    uint32_t *queue = UTIL_NEW_ARRAY(graph->arena, uint32_t, graph->node_count);
    uint32_t *arrivals = UTIL_NEW_ARRAY(graph->arena, uint32_t, graph->node_count);
    for (uint32_t weight = 0; weight <= limit;) {
        memset(reached, 0, graph->node_count * sizeof(*reached));
        reached[queue[0] = LLVM_CUT_SOURCE] = true;
        for (uint32_t head = 0, tail = 1; head < tail && !reached[LLVM_CUT_SINK]; head++) {
            for (uint32_t edge = graph->first_edges[queue[head]]; edge; edge = edges[edge].next) {
                uint32_t to = edges[edge].to;
                if (!edges[edge].room || reached[to])
                    continue;
                reached[queue[tail++] = to] = true;
                arrivals[to] = edge;
            }
        }
        if (!reached[LLVM_CUT_SINK])
            return reached;

        uint32_t flow = LLVM_UNCUTTABLE;
        for (uint32_t node = LLVM_CUT_SINK; node; node = edges[arrivals[node] ^ 1].to)
            flow = UTIL_MIN(flow, edges[arrivals[node]].room);
        for (uint32_t node = LLVM_CUT_SINK; node; node = edges[arrivals[node] ^ 1].to) {
            edges[arrivals[node]].room -= flow;
            edges[arrivals[node] ^ 1].room += flow;
        }
        weight += flow;
    }
    return NULL;
}
