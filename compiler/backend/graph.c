#include "compiler/backend/graph.h"

struct reader {
    struct reader *next;
    struct backend_node *node;
};

/* Who last wrote a register, and who has read it since. */
struct backend_access {
    uint32_t visit;
    struct backend_node *writer;
    struct reader *readers;
};

struct builder {
    struct backend_grapher *grapher;
    struct util_arena *arena;
    struct backend_node *nodes;
    struct backend_access fence; /* fences write it, and what they hold back reads it */
};

void backend_grapher_init(struct backend_grapher *grapher, const struct backend_program *program)
{
    *grapher = (struct backend_grapher){
        .program = program,
        .accesses = UTIL_NEW_ARRAY(program->arena, struct backend_access, program->registers.count),
    };
}

static struct backend_access *access_of(const struct builder *builder, uint32_t number)
{
    struct backend_access *access = &builder->grapher->accesses[number];
    if (access->visit != builder->grapher->visit)
        *access = (struct backend_access){.visit = builder->grapher->visit};
    return access;
}

static void add_edge(struct builder *builder, struct backend_node *from, struct backend_node *to,
                     unsigned delay, bool reads)
{
    if (!from || from == to)
        return;
    struct backend_edge *edge = from->edges;
    if (!edge || edge->to != (uint32_t)(to - builder->nodes)) {
        edge = UTIL_NEW(builder->arena, struct backend_edge);
        *edge = (struct backend_edge){.next = from->edges, .to = (uint32_t)(to - builder->nodes)};
        from->edges = edge;
        to->predecessors++;
    }
    edge->delay = UTIL_MAX(edge->delay, delay);
    edge->reads |= reads;
}

static void note_read(struct builder *builder, struct backend_access *access,
                      struct backend_node *node)
{
    struct reader *reader = UTIL_NEW(builder->arena, struct reader);
    *reader = (struct reader){access->readers, node};
    access->readers = reader;
}

static void note_write(struct builder *builder, struct backend_access *access,
                       struct backend_node *node)
{
    add_edge(builder, access->writer, node, 0, false);
    for (const struct reader *reader = access->readers; reader; reader = reader->next)
        add_edge(builder, reader->node, node, 0, false);
    access->writer = node;
    access->readers = NULL;
}

static void add_node(struct builder *builder, struct backend_node *node)
{
    const struct backend_target *target = builder->grapher->program->target;
    const struct backend_instr *instr = node->instr;
    for (unsigned i = 0; i < BACKEND_SOURCES; i++) {
        backend_for_each_register (number, instr->sources[i]) {
            struct backend_access *access = access_of(builder, number);
            if (access->writer)
                add_edge(builder, access->writer, node,
                         target->delay ? target->delay(access->writer->instr, instr, i) : 0, true);
            note_read(builder, access, node);
        }
    }
    backend_for_each_register (number, instr->result)
        note_write(builder, access_of(builder, number), node);
    if (instr->flags & BACKEND_FENCED)
        note_read(builder, &builder->fence, node);
    if (instr->flags & BACKEND_FENCE)
        note_write(builder, &builder->fence, node);
    for (struct backend_node *other = builder->nodes; instr->flags & BACKEND_LAST && other < node;
         other++) {
        if (!other->edges)
            add_edge(builder, other, node, 0, false);
    }
}

static void measure(struct backend_node *nodes, struct backend_node *node)
{
    for (const struct backend_edge *edge = node->edges; edge; edge = edge->next) {
        const struct backend_node *to = &nodes[edge->to];
        unsigned cycles = edge->reads && node->instr->queue ? node->instr->latency : edge->delay;
        node->height = UTIL_MAX(node->height, to->height + edge->delay);
        node->soft_height = UTIL_MAX(node->soft_height, to->soft_height + cycles);
    }
    node->height++;
    node->soft_height++;
}

struct backend_node *backend_build_graph(struct backend_grapher *grapher,
                                         const struct backend_block *block)
{
    struct builder builder = {.grapher = grapher, .arena = grapher->program->arena};
    builder.nodes = UTIL_NEW_ARRAY(builder.arena, struct backend_node, block->instrs.count);
    grapher->visit++;
    for (uint32_t i = 0; i < block->instrs.count; i++) {
        builder.nodes[i].instr = block->instrs.items[i];
        add_node(&builder, &builder.nodes[i]);
    }
    for (uint32_t i = block->instrs.count; i--;)
        measure(builder.nodes, &builder.nodes[i]);
    return builder.nodes;
}

struct demand {
    UTIL_ARRAY(uint32_t) needs;
    uint32_t depth;
    bool visited;
};

/* The deepest comes first, so that no shallow result waits in a register for it. */
static bool take_next_need(struct demand *demands, struct demand *demand, uint32_t *next)
{
    while (demand->needs.count) {
        uint32_t *needs = demand->needs.items, best = 0;
        for (uint32_t i = 1; i < demand->needs.count; i++)
            best = demands[needs[i]].depth > demands[needs[best]].depth ? i : best;
        *next = needs[best];
        needs[best] = needs[--demand->needs.count];
        if (!demands[*next].visited)
            return true;
    }
    return false;
}

void backend_order_by_demand(struct util_arena *arena, const struct backend_node *nodes,
                             uint32_t count, struct backend_instr **order)
{
    struct demand *demands = UTIL_NEW_ARRAY(arena, struct demand, count);
    uint32_t *stack = UTIL_NEW_ARRAY(arena, uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        for (const struct backend_edge *edge = nodes[i].edges; edge; edge = edge->next) {
            UTIL_PUSH(arena, demands[edge->to].needs, i);
            demands[edge->to].depth = UTIL_MAX(demands[edge->to].depth, demands[i].depth + 1);
        }
    }
    for (uint32_t root = 0; root < count; root++) {
        stack[0] = root;
        for (uint32_t height = !nodes[root].edges; height;) {
            struct demand *top = &demands[stack[height - 1]];
            top->visited = true;
            if (take_next_need(demands, top, &stack[height]))
                height++;
            else
                *order++ = nodes[stack[--height]].instr;
        }
    }
}
