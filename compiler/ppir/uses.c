/* Counts the uses of each lane, from the effects backwards. A lane without any gets no code. */
#include "compiler/ppir/graph.h"

struct counter {
    struct ppir_graph *graph;
    ppir_cell_list pending; /* values that have just had their first use */
};

static void use(struct counter *counter, struct ppir_scalar scalar)
{
    struct ppir_graph *graph = counter->graph;
    if (scalar.kind == PPIR_VALUE &&
        !graph->operations.items[scalar.index / 4]->uses[scalar.index % 4]++)
        UTIL_PUSH(graph->arena, counter->pending, scalar.index);
}

static void use_whole_sources(struct counter *counter, const struct ppir_operation *operation)
{
    for (unsigned k = 0; k < PPIR_SOURCES; k++) {
        for (unsigned i = 0; i < operation->sources[k].count; i++)
            use(counter, operation->sources[k].lanes[i]);
    }
}

static void use_sources(struct counter *counter, const struct ppir_operation *operation,
                        unsigned lane)
{
    unsigned opcode = operation->action.opcode;
    if (opcode == PPIR_MERGE) {
        for (const struct ppir_operation *set = operation->next_set; set; set = set->next_set)
            use(counter, set->sources[0].lanes[lane]);
    } else if (opcode == PPIR_SAMPLE || opcode == PPIR_LOAD || ppir_is_sum(opcode)) {
        use_whole_sources(counter, operation);
    } else {
        for (unsigned k = 0; k < PPIR_SOURCES; k++)
            use(counter, operation->sources[k].lanes[lane]);
    }
}

static void absorb_modifier(struct ppir_graph *graph, struct ppir_operation *move, unsigned lane)
{
    struct ppir_scalar source = move->sources[0].lanes[lane];
    struct ppir_operation *producer = ppir_producer(graph, source);
    if (!producer || producer->absorbed >> source.index % 4 & 1 ||
        producer->action.opcode >= PPIR_OPCODE_COUNT || producer->uses[source.index % 4] != 1 ||
        producer->modifiers[source.index % 4])
        return;
    producer->modifiers[source.index % 4] = move->modifiers[lane];
    move->absorbed |= 1u << lane;
}

void ppir_count_uses(struct ppir_graph *graph)
{
    struct counter counter = {.graph = graph};
    for (uint32_t i = 0; i < graph->operations.count; i++) {
        const struct ppir_operation *operation = graph->operations.items[i];
        if (!operation->count && operation->action.opcode != PPIR_SET)
            use_whole_sources(&counter, operation);
    }
    while (counter.pending.count) {
        uint32_t value = counter.pending.items[--counter.pending.count];
        use_sources(&counter, graph->operations.items[value / 4], value % 4);
    }
}

void ppir_absorb_modifiers(struct ppir_graph *graph)
{
    for (uint32_t i = 0; i < graph->operations.count; i++) {
        struct ppir_operation *operation = graph->operations.items[i];
        for (unsigned lane = 0; operation->action.opcode == PPIR_MOV && lane < 4; lane++) {
            if (operation->uses[lane])
                absorb_modifier(graph, operation, lane);
        }
    }
}
