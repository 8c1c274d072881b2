/* What must come before what, within a block. Runs under a guard. */
#pragma once

#include "compiler/backend/program.h"

struct backend_edge {
    struct backend_edge *next;
    uint32_t to;   /* a later node */
    uint8_t delay; /* in slots */
    bool reads;    /* the result, and so waits for its queue */
};

struct backend_node {
    struct backend_instr *instr;
    struct backend_edge *edges;
    uint32_t predecessors; /* edges that lead here */
    uint32_t height;       /* slots on the longest way from here to the end of the block */
    uint32_t soft_height;  /* the same in cycles, with the queues' latencies */
};

/* Tables that the blocks of one program share. */
struct backend_grapher {
    const struct backend_program *program;
    struct backend_access *accesses;
    uint32_t visit;
};

void backend_grapher_init(struct backend_grapher *grapher, const struct backend_program *program);

/* A node for each instruction, in the block's order. */
struct backend_node *backend_build_graph(struct backend_grapher *grapher,
                                         const struct backend_block *block);

/* The graph's instructions, each as late as possible: just before the first that needs it. */
void backend_order_by_demand(struct util_arena *arena, const struct backend_node *nodes,
                             uint32_t count, struct backend_instr **order);
