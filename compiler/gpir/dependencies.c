/* What the scheduler must know of each node: what waits for it, and how long its result lives. */
#include "compiler/gpir/program.h"

/* The accesses to a variable or an address register, in one block. */
struct storage {
    const struct gpir_block *block;
    struct gpir_node *writer;
    gpir_node_list readers;
};

struct finder {
    struct gpir_program *program;
    struct storage *storage;        /* by a variable's number, after the address registers */
    const struct gpir_block **born; /* by number: where a result is first given */
};

static void add_edge(struct finder *finder, struct gpir_node *from, struct gpir_node *to,
                     unsigned delay, bool orders)
{
    if (!from || from == to)
        return;
    struct gpir_edge *edge = UTIL_NEW(finder->program->arena, struct gpir_edge);
    *edge = (struct gpir_edge){from->edges, to, delay, orders};
    from->edges = edge;
    to->progress.waiting++;
}

static struct storage *storage_for(struct finder *finder, const struct gpir_node *owner,
                                   const struct gpir_node *accessor)
{
    bool is_address = owner->kind == GPIR_NODE_ADDRESS;
    struct storage *storage =
        &finder->storage[is_address ? owner->index : GPIR_ADDRESS_REGISTERS + owner->number];
    if (storage->block != accessor->block)
        *storage = (struct storage){.block = accessor->block};
    return storage;
}

static void read_storage(struct finder *finder, const struct gpir_node *owner,
                         struct gpir_node *reader)
{
    struct storage *storage = storage_for(finder, owner, reader);
    add_edge(finder, storage->writer, reader, GPIR_MEMORY_DELAY, true);
    UTIL_PUSH(finder->program->arena, storage->readers, reader);
}

static void write_storage(struct finder *finder, const struct gpir_node *owner,
                          struct gpir_node *writer)
{
    struct storage *storage = storage_for(finder, owner, writer);
    add_edge(finder, storage->writer, writer, 1, true);
    for (uint32_t i = 0; i < storage->readers.count; i++) {
        /* A complex function reads its source once more in its second instruction. */
        struct gpir_node *reader = storage->readers.items[i];
        add_edge(finder, reader, writer, gpir_is_complex(reader), true);
    }
    storage->readers.count = 0;
    storage->writer = writer;
}

/* What a loop takes from outside must last to the loop's end. */
static void use(struct finder *finder, struct gpir_node *result, const struct gpir_node *user)
{
    const struct gpir_block **born = &finder->born[result->number];
    if (!*born) {
        *born = user->block;
        result->start = user->start;
    }
    result->progress.uses++;
    result->end = UTIL_MAX(result->end, user->start);
    struct gpir_block *last = NULL;
    for (const struct gpir_loop *loop = user->block->loop;
         loop && loop->first->index > (*born)->index; loop = loop->parent)
        last = loop->last;
    if (!last || last->end <= result->end)
        return;
    result->end = last->end;
    result->progress.uses++;
    UTIL_PUSH(finder->program->arena, last->held, result);
}

/* A store takes its value from a unit of its own instruction, which complex1 is too late for. */
static unsigned result_delay(const struct gpir_node *producer, const struct gpir_node *reader,
                             bool is_first)
{
    bool stores =
        is_first && (reader->kind == GPIR_NODE_OUTPUT || reader->kind == GPIR_NODE_ASSIGN);
    bool is_late = gpir_is_complex(producer) && producer->opcode != GPIR_LOG2;
    return gpir_latency(producer) - (stores && !is_late);
}

static void visit(struct finder *finder, struct gpir_node *node)
{
    finder->born[node->number] = node->block;
    gpir_for_each_source (source, node) {
        struct gpir_node *from = source->node;
        if (source->kind == GPIR_RESULT)
            use(finder, from, node);
        if (from && from->kind != GPIR_NODE_OPERATION)
            read_storage(finder, from, node);
        else if (from && from->block == node->block)
            add_edge(finder, from, node, result_delay(from, node, source == node->sources), false);
    }
    if (node->kind == GPIR_NODE_ADDRESS) {
        write_storage(finder, node, node);
    } else if (node->kind == GPIR_NODE_ASSIGN) {
        use(finder, node->variable, node);
        write_storage(finder, node->variable, node);
    } else if (node->variable) {
        read_storage(finder, node->variable, node);
    }
}

static void find_heights(const gpir_node_list *order)
{
    for (uint32_t i = order->count; i--;) {
        struct gpir_node *node = order->items[i];
        /* The next block is likely to wait for a variable. */
        node->height = node->kind == GPIR_NODE_ASSIGN ? GPIR_REGISTER_DELAY - 1 : 0;
        if (node->kind == GPIR_NODE_OPERATION && node->end > node->block->end)
            node->height = gpir_latency(node) + 1;
        for (const struct gpir_edge *edge = node->edges; edge; edge = edge->next)
            node->height = UTIL_MAX(node->height, edge->delay + edge->to->height);
    }
}

void gpir_find_dependencies(struct gpir_program *program)
{
    uint32_t count = program->nodes.count, place = 0;
    struct finder finder = {
        .program = program,
        .storage =
            UTIL_NEW_ARRAY(program->arena, struct storage, GPIR_ADDRESS_REGISTERS + count + 1),
        .born = UTIL_NEW_ARRAY(program->arena, const struct gpir_block *, count + 1),
    };
    for (uint32_t i = 0; i < count; i++) {
        struct gpir_node *node = program->nodes.items[i];
        node->edges = NULL;
        node->start = node->end = 0;
        node->progress = (struct gpir_progress){0};
    }
    gpir_node_list order = {0};
    gpir_for_each_block (block, program) {
        block->held.count = block->node_count = 0;
        block->late_lanes[0] = block->late_lanes[1] = 0;
        gpir_for_each_node (node, block) {
            node->start = ++place;
            block->node_count++;
            UTIL_PUSH(program->arena, order, node);
        }
        block->end = ++place;
    }
    for (uint32_t i = 0; i < order.count; i++)
        visit(&finder, order.items[i]);
    find_heights(&order);
}
