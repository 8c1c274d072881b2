/* What must come before what in each block, and the earliest point at which each node can be. */
#include "compiler/ppir/compile.h"

struct reading {
    struct reading *next;
    struct ppir_node *node;
    unsigned source;
};

/* A cell, or a part of the stack. */
struct place {
    const struct ppir_block *block; /* the rest is stale unless this is the current one */
    struct ppir_node *writer;
    struct reading *readings; /* since it was written */
    unsigned lane;
};

struct linker {
    struct util_arena *scratch;
    const struct ppir_block *block;
    struct place *places;
    uint32_t cells;
    ppir_node_list need_quad; /* since the last discard */
};

static struct place *place_of(struct linker *linker, uint32_t index)
{
    struct place *place = &linker->places[index];
    if (place->block != linker->block)
        *place = (struct place){.block = linker->block};
    return place;
}

static void add_edge(struct linker *linker, struct ppir_node *node, struct ppir_edge edge)
{
    if (edge.earlier == node)
        return;
    if (node->edges.count) {
        struct ppir_edge *last = &node->edges.items[node->edges.count - 1];
        if (last->earlier == edge.earlier && last->kind == edge.kind &&
            last->source == edge.source) {
            last->lanes |= edge.lanes;
            return;
        }
    }
    UTIL_PUSH(linker->scratch, node->edges, edge);
    edge.earlier->followers++;
    edge.earlier->readers += edge.kind == PPIR_READS;
}

static struct ppir_node *read_place(struct linker *linker, struct ppir_node *node, uint32_t index,
                                    unsigned source)
{
    struct place *place = place_of(linker, index);
    if (place->writer)
        add_edge(linker, node,
                 (struct ppir_edge){place->writer, PPIR_READS, source, 1u << place->lane});
    struct reading *reading = UTIL_NEW(linker->scratch, struct reading);
    *reading = (struct reading){place->readings, node, source};
    place->readings = reading;
    return place->writer;
}

static void write_place(struct linker *linker, struct ppir_node *node, uint32_t index,
                        unsigned lane)
{
    struct place *place = place_of(linker, index);
    for (const struct reading *at = place->readings; at; at = at->next)
        add_edge(linker, node, (struct ppir_edge){at->node, PPIR_OVERWRITES, at->source, 0});
    if (place->writer)
        add_edge(linker, node, (struct ppir_edge){place->writer, PPIR_REPLACES, 0, 0});
    *place = (struct place){linker->block, node, NULL, lane};
}

static void link_node(struct linker *linker, struct ppir_node *node)
{
    unsigned opcode = node->action.opcode;
    for (unsigned k = 0; k < PPIR_SOURCES; k++) {
        struct ppir_operand *source = &node->sources[k];
        source->piped = false;
        source->producer = NULL;
        for (unsigned i = 0; i < ppir_cells_read(source); i++) {
            struct ppir_node *writer = read_place(linker, node, source->items[i], k);
            source->producer = !i || writer == source->producer ? writer : NULL;
        }
    }
    if (node->action.memory && opcode == PPIR_LOAD)
        read_place(linker, node, linker->cells + node->action.memory, PPIR_SOURCES);
    else if (node->action.memory)
        write_place(linker, node, linker->cells + node->action.memory, 0);
    for (unsigned i = 0; i < node->count; i++)
        write_place(linker, node, node->results[i], i);

    /* A pixel that has left no longer helps its neighbours. */
    while (opcode == PPIR_DISCARD && linker->need_quad.count)
        add_edge(linker, node,
                 (struct ppir_edge){linker->need_quad.items[--linker->need_quad.count],
                                    PPIR_FOLLOWS, 0, 0});
    if (opcode == PPIR_SAMPLE || opcode == PPIR_DISCARD || ppir_is_derivative(opcode))
        UTIL_PUSH(linker->scratch, linker->need_quad, node);
}

static unsigned possible_slots(const struct ppir_node *node)
{
    static const uint8_t fixed[] = {PPIR_SLOT_VARYING, PPIR_SLOT_SAMPLER, PPIR_SLOT_LOAD,
                                    PPIR_SLOT_STORE,   PPIR_SLOT_BRANCH,  PPIR_SLOT_BRANCH};
    unsigned opcode = node->action.opcode, slots = 0;
    if (opcode >= PPIR_INTERPOLATE)
        return 1u << fixed[opcode - PPIR_INTERPOLATE];
    if (ppir_is_combined(opcode))
        return 1u << PPIR_SLOT_COMBINE;
    unsigned widths = node->count == 1 && !ppir_is_sum(opcode) ? 3 : 1;
    for (unsigned unit = 0; unit < 2; unit++) {
        if (ppir_opcodes[opcode].numbers[unit] != PPIR_NO_NUMBER)
            slots |= widths << (PPIR_SLOT_VECTOR_MULTIPLY + 2 * unit);
    }
    return slots;
}

static uint32_t earliest_point(const struct ppir_node *node)
{
    uint32_t earliest = UINT32_MAX;
    util_for_each_bit (slot, node->slots) {
        uint32_t word = 0;
        for (uint32_t i = 0; i < node->edges.count; i++) {
            const struct ppir_edge *edge = &node->edges.items[i];
            uint32_t ready = edge->earlier->depth + (edge->kind == PPIR_READS);
            unsigned point = edge->kind == PPIR_READS ? ppir_read_point(node, slot, edge->source)
                                                      : ppir_write_point(slot);
            if (ready > point)
                word = UTIL_MAX(word, UTIL_DIVIDE_UP(ready - point, PPIR_POINTS));
        }
        earliest = UTIL_MIN(earliest, PPIR_POINTS * word + ppir_write_point(slot));
    }
    return earliest;
}

void ppir_find_dependencies(struct ppir_program *program, struct util_arena *scratch)
{
    struct linker linker = {.scratch = scratch, .cells = 4 * program->registers.count};
    linker.places = UTIL_NEW_ARRAY(scratch, struct place, linker.cells + program->stack_size + 1);
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const struct ppir_block *block = linker.block = program->blocks.items[b];
        uint32_t position = 0;
        linker.need_quad.count = 0;
        ppir_for_each_node (node, block) {
            node->edges.items = NULL;
            node->edges.count = node->edges.capacity = 0;
            node->followers = node->readers = node->escaping = 0;
            node->position = position++;
            node->slots = possible_slots(node);
            link_node(&linker, node);
            node->depth = earliest_point(node);
        }
        for (uint32_t i = 0; i < block->live_out.count; i++) {
            const struct place *place = place_of(&linker, block->live_out.items[i]);
            if (place->writer)
                place->writer->escaping |= 1u << place->lane;
        }
    }
}
