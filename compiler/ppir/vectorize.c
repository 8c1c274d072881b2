/*
 * Turns the graph's live lanes into nodes. An operand must be one register or one bank of
 * immediates. Where an operation's lanes read several, it is either split or its sources are
 * gathered with moves, most of which ppir_coalesce() removes again.
 *
 * Operations that read the same registers cannot depend on one another, so they may be joined into
 * one node. Their users then read the same register too, and are joined in turn.
 */
#include "compiler/ppir/compile.h"

#include <string.h>

/* A scalar that has found its place. */
struct item {
    uint32_t index; /* a cell or a step */
    bool immediate, absolute, negate, padding;
};

struct items {
    uint32_t count;
    struct item lanes[4];
};

struct vectorizer {
    struct ppir_program *program;
    bool joins;
    struct ppir_block *block;
    uint32_t *cells;                       /* by value */
    ppir_node_list writers;                /* by register: its only one, if that is in any block */
    struct ppir_node *inputs[PPIR_INPUTS]; /* each block loads its own */
    struct util_map gathered, siblings;    /* in this block */
};

static uint32_t add_register(struct vectorizer *vectorizer, bool pinned, struct ppir_node *writer)
{
    UTIL_PUSH(vectorizer->program->arena, vectorizer->writers, writer);
    return ppir_add_register(vectorizer->program, pinned);
}

static struct ppir_node *append(struct vectorizer *vectorizer, struct ppir_node *node)
{
    UTIL_PUSH(vectorizer->program->arena, vectorizer->block->nodes, node);
    return node;
}

static uint32_t input_cell(struct vectorizer *vectorizer, unsigned location)
{
    struct ppir_program *program = vectorizer->program;
    struct ppir_node **node = &vectorizer->inputs[location / 4];
    if (!*node) {
        struct ppir_action action = {PPIR_INTERPOLATE, .index = (int32_t)location / 4};
        *node = append(vectorizer, ppir_node_create(program, action));
        (*node)->results[0] = add_register(vectorizer, true, *node);
    }
    uint32_t cell = (*node)->results[0] / 4 * 4 + location % 4;
    if (!(program->registers.items[cell / 4].cells >> cell % 4 & 1))
        ppir_add_result(program, *node, cell);
    return cell;
}

/* Takes the lanes of the mask that the vector has. */
static struct items resolve(struct vectorizer *vectorizer, const struct ppir_vector *vector,
                            unsigned mask)
{
    struct items items = {0};
    util_for_each_bit (i, mask & ((1u << vector->count) - 1)) {
        struct ppir_scalar scalar = vector->lanes[i];
        uint32_t index = scalar.kind == PPIR_STEP    ? scalar.index
                         : scalar.kind == PPIR_INPUT ? input_cell(vectorizer, scalar.index)
                                                     : vectorizer->cells[scalar.index];
        items.lanes[items.count++] =
            (struct item){index, scalar.kind == PPIR_STEP, scalar.absolute, scalar.negate, false};
    }
    return items;
}

static bool same_modifiers(struct item a, struct item b)
{
    return a.absolute == b.absolute && a.negate == b.negate;
}

/* The lanes that one operand can read together with this one. */
static unsigned companions(const struct items *items, unsigned lane)
{
    unsigned mask = 0;
    struct item a = items->lanes[lane];
    for (unsigned i = 0; i < items->count; i++) {
        struct item b = items->lanes[i];
        if (a.immediate == b.immediate && same_modifiers(a, b) &&
            (a.immediate || a.index / 4 == b.index / 4))
            mask |= 1u << i;
    }
    return mask;
}

static unsigned all_of(const struct items *items)
{
    return (1u << items->count) - 1;
}

static struct ppir_operand as_operand(const struct items *items, unsigned mask)
{
    struct item first = items->lanes[__builtin_ctz(mask)];
    struct ppir_operand operand = {
        .immediate = first.immediate, .absolute = first.absolute, .negate = first.negate};
    util_for_each_bit (i, mask)
        operand.items[operand.count++] = items->lanes[i].index;
    return operand;
}

/* ---- Moves ---- */

/* A cell that is wanted twice had better be computed twice: a unit's other lanes are free. */
static void widen(struct vectorizer *vectorizer, struct ppir_operand *operand)
{
    struct ppir_node *node =
        operand->immediate ? NULL : vectorizer->writers.items[operand->items[0] / 4];
    if (!node || node->action.opcode >= PPIR_RCP || operand->absolute || operand->negate)
        return;
    unsigned seen = 0;
    for (unsigned i = 0; i < operand->count; i++) {
        unsigned lane = operand->items[i] % 4;
        if (seen >> lane & 1 && node->count < 4) {
            for (unsigned k = 0; k < 2 && !ppir_is_sum(node->action.opcode); k++) {
                struct ppir_operand *source = &node->sources[k];
                if (source->count)
                    source->items[source->count++] = source->items[lane];
            }
            operand->items[i] = node->results[0] + node->count;
            ppir_add_result(vectorizer->program, node, operand->items[i]);
        }
        seen |= 1u << lane;
    }
}

static void copy(struct vectorizer *vectorizer, const struct items *items, const uint32_t *cells)
{
    struct ppir_program *program = vectorizer->program;
    for (unsigned left = all_of(items), part; left; left &= ~part) {
        part = companions(items, __builtin_ctz(left));
        struct ppir_node *move = ppir_node_create(program, (struct ppir_action){PPIR_MOV});
        move->sources[0] = as_operand(items, part);
        widen(vectorizer, &move->sources[0]);
        util_for_each_bit (i, part)
            ppir_add_result(program, move, cells[i]);
        append(vectorizer, move);
    }
}

enum demand {
    ANY_OPERAND,
    IN_REGISTER, /* no immediates */
    UNMODIFIED,  /* immediates, but no modifiers */
    PLAIN,       /* neither */
    IN_ORDER,    /* nor a swizzle */
};

static struct ppir_operand gather(struct vectorizer *vectorizer, struct items items,
                                  enum demand demand)
{
    struct ppir_operand operand = {.count = items.count};
    bool alike = demand <= IN_REGISTER;
    for (unsigned i = 1; i < items.count; i++)
        alike = alike && same_modifiers(items.lanes[i], items.lanes[0]);
    operand.absolute = alike && items.lanes[0].absolute;
    operand.negate = alike && items.lanes[0].negate;

    struct {
        struct items items;
        uint32_t pinned;
    } key = {.pinned = demand == IN_ORDER};
    for (unsigned i = 0; i < items.count; i++) {
        struct item item = items.lanes[i];
        item.absolute &= !alike;
        item.negate &= !alike;
        unsigned place = key.pinned ? i : 0;
        while (place < key.items.count && memcmp(&key.items.lanes[place], &item, sizeof(item)) != 0)
            place++;
        key.items.lanes[place] = item;
        key.items.count += place == key.items.count;
        operand.items[i] = place;
    }
    uint32_t **known = (uint32_t **)util_map_slot(&vectorizer->gathered, &key, sizeof(key));
    if (!*known) {
        uint32_t first = add_register(vectorizer, key.pinned, NULL);
        *known = util_arena_copy(vectorizer->program->arena, &first, sizeof(first));
        copy(vectorizer, &key.items, (uint32_t[]){first, first + 1, first + 2, first + 3});
    }
    for (unsigned i = 0; i < items.count; i++)
        operand.items[i] += **known;
    return operand;
}

/* `pool` has the node's other immediates. */
static struct ppir_operand make_operand(struct vectorizer *vectorizer, struct items items,
                                        enum demand demand, struct ppir_pool *pool)
{
    if (!items.count)
        return (struct ppir_operand){0};
    if (demand != IN_ORDER && companions(&items, 0) == all_of(&items)) {
        struct ppir_operand operand = as_operand(&items, all_of(&items));
        if (operand.immediate ? (demand == ANY_OPERAND || demand == UNMODIFIED) &&
                                    ppir_pool_add(pool, vectorizer->program->uniforms, &operand)
                              : demand <= IN_REGISTER || (!operand.absolute && !operand.negate))
            return operand;
    }
    return gather(vectorizer, items, demand);
}

/* ---- Arithmetic ---- */

/* How many moves are likely to remain if the items are gathered. */
static unsigned gather_cost(const struct vectorizer *vectorizer, const struct items *items)
{
    unsigned cost = 0, cells = 0, pinned = 0;
    if (!items->count || companions(items, 0) == all_of(items))
        return 0;
    for (unsigned left = all_of(items); left; left &= ~companions(items, __builtin_ctz(left))) {
        struct item item = items->lanes[__builtin_ctz(left)];
        if (item.immediate || !same_modifiers(item, items->lanes[0])) {
            cost++;
            continue;
        }
        const struct ppir_register *source = &vectorizer->program->registers.items[item.index / 4];
        const struct ppir_node *writer = vectorizer->writers.items[item.index / 4];
        cells += __builtin_popcount(source->cells);
        cost += cells > 4 || (source->pinned && pinned & source->cells) ||
                (writer && ppir_is_fetch(writer));
        pinned |= source->pinned ? source->cells : 0;
    }
    return cost;
}

struct sibling_key {
    uint8_t opcode, test, modifier, padding;
    struct item sources[PPIR_SOURCES];
};

static uint32_t operand_rank(const struct ppir_operand *operand)
{
    return operand->immediate ? UINT32_MAX : operand->items[0] / 4;
}

/* Returns where the latest node is kept that reads the same registers in the same way. */
static struct ppir_node **find_sibling(struct vectorizer *vectorizer, const struct ppir_node *node)
{
    struct sibling_key key = {node->action.opcode, node->action.test, node->modifier, 0, {{0}}};
    for (unsigned k = 0; k < PPIR_SOURCES && node->sources[k].count; k++) {
        const struct ppir_operand *source = &node->sources[k];
        key.sources[k] = (struct item){k < 2 ? operand_rank(source) : source->items[0],
                                       source->immediate, source->absolute, source->negate, false};
    }
    return (struct ppir_node **)util_map_slot(&vectorizer->siblings, &key, sizeof(key));
}

/* Adds the sources of `node`, which has `count` lanes, to those of its sibling. */
static bool join(const struct vectorizer *vectorizer, struct ppir_node *sibling,
                 const struct ppir_node *node, unsigned count)
{
    struct ppir_operand sources[PPIR_SOURCES];
    struct ppir_pool pool = {0};
    if (sibling->count + count > 4)
        return false;
    for (unsigned k = 0; k < PPIR_SOURCES; k++) {
        sources[k] = sibling->sources[k];
        for (unsigned i = 0; k < 2 && i < node->sources[k].count; i++)
            sources[k].items[sources[k].count++] = node->sources[k].items[i];
        if (sources[k].immediate &&
            !ppir_pool_add(&pool, vectorizer->program->uniforms, &sources[k]))
            return false;
    }
    memcpy(sibling->sources, sources, sizeof(sources));
    return true;
}

static void add_results(struct vectorizer *vectorizer, const struct ppir_operation *operation,
                        unsigned lanes, struct ppir_node *node)
{
    uint32_t first = node->count ? node->results[0] : add_register(vectorizer, false, node);
    util_for_each_bit (lane, lanes) {
        vectorizer->cells[4 * operation->number + lane] = first + node->count;
        node->channels[node->count] = lane;
        ppir_add_result(vectorizer->program, node, first + node->count);
    }
}

static void emit_lanes(struct vectorizer *vectorizer, const struct ppir_operation *operation,
                       unsigned lanes)
{
    unsigned opcode = operation->action.opcode, first = __builtin_ctz(lanes);
    struct ppir_node *node = ppir_node_create(vectorizer->program, operation->action);
    struct ppir_pool pool = {0};
    node->modifier = operation->modifiers[first];
    for (unsigned k = 0; k < PPIR_SOURCES; k++) {
        unsigned mask = ppir_is_sum(opcode) ? 15 : k < 2 ? lanes : 1u << first;
        node->sources[k] = make_operand(
            vectorizer, resolve(vectorizer, &operation->sources[k], mask), ANY_OPERAND, &pool);
    }
    if (ppir_commutes(opcode) && !node->sources[0].immediate &&
        operand_rank(&node->sources[0]) > operand_rank(&node->sources[1])) {
        struct ppir_operand second = node->sources[1];
        node->sources[1] = node->sources[0];
        node->sources[0] = second;
    }
    if (vectorizer->joins && !ppir_is_sum(opcode) && !ppir_is_combined(opcode)) {
        struct ppir_node **sibling = find_sibling(vectorizer, node);
        if (*sibling && join(vectorizer, *sibling, node, __builtin_popcount(lanes))) {
            add_results(vectorizer, operation, lanes, *sibling);
            return;
        }
        *sibling = node;
    }
    add_results(vectorizer, operation, lanes, append(vectorizer, node));
}

/* Of `lanes`, those that may share a node with the first. */
static unsigned compatible_lanes(const struct ppir_operation *operation, unsigned lanes)
{
    unsigned first = __builtin_ctz(lanes), mask = 1u << first;
    const struct ppir_vector *sources = operation->sources;
    util_for_each_bit (i, ppir_is_combined(operation->action.opcode) ? 0 : lanes) {
        if (operation->modifiers[i] == operation->modifiers[first] &&
            ppir_same_scalar(sources[2].lanes[i], sources[2].lanes[first]) &&
            ppir_same_scalar(sources[3].lanes[i], sources[3].lanes[first]))
            mask |= 1u << i;
    }
    return mask;
}

static void emit_or_split(struct vectorizer *vectorizer, const struct ppir_operation *operation,
                          unsigned lanes)
{
    struct items a = resolve(vectorizer, &operation->sources[0], lanes);
    struct items b = resolve(vectorizer, &operation->sources[1], lanes);
    unsigned parts[4] = {0}, count = 0, places[4] = {0}, place = 0;
    util_for_each_bit (lane, lanes)
        places[place++] = lane;
    for (unsigned left = all_of(&a), part; left; left &= ~part, count++) {
        part = companions(&a, __builtin_ctz(left));
        part &= b.count ? companions(&b, __builtin_ctz(left)) : 15;
        util_for_each_bit (i, part)
            parts[count] |= 1u << places[i];
    }
    if (count - 1 > gather_cost(vectorizer, &a) + gather_cost(vectorizer, &b)) {
        emit_lanes(vectorizer, operation, lanes);
        return;
    }
    for (unsigned i = 0; i < count; i++)
        emit_lanes(vectorizer, operation, parts[i]);
}

static void emit_arithmetic(struct vectorizer *vectorizer, const struct ppir_operation *operation,
                            unsigned live)
{
    util_for_each_bit (lane, operation->absorbed)
        vectorizer->cells[4 * operation->number + lane] =
            vectorizer->cells[operation->sources[0].lanes[lane].index];
    for (unsigned left = live & ~operation->absorbed, lanes; left; left &= ~lanes) {
        lanes = compatible_lanes(operation, left);
        emit_or_split(vectorizer, operation, lanes);
    }
}

/* ---- The rest ---- */

static unsigned live_lanes(const struct ppir_operation *operation)
{
    unsigned live = 0;
    for (unsigned i = 0; i < operation->count; i++)
        live |= (operation->uses[i] != 0) << i;
    return live;
}

/* Copies a source's lanes to the cells of the same lanes of `target`. */
static void emit_copy(struct vectorizer *vectorizer, const struct ppir_vector *source,
                      const struct ppir_operation *target)
{
    uint32_t cells[4] = {0}, count = 0;
    util_for_each_bit (lane, live_lanes(target))
        cells[count++] = vectorizer->cells[4 * target->number + lane];
    struct items items = resolve(vectorizer, source, live_lanes(target));
    copy(vectorizer, &items, cells);
}

static void emit_special(struct vectorizer *vectorizer, const struct ppir_operation *operation,
                         enum demand first, enum demand second)
{
    struct ppir_node *node = ppir_node_create(vectorizer->program, operation->action);
    struct ppir_pool pool = {0};
    for (unsigned k = 0; k < 2; k++)
        node->sources[k] = make_operand(vectorizer, resolve(vectorizer, &operation->sources[k], 15),
                                        k ? second : first, &pool);
    append(vectorizer, node);
    if (operation->count)
        add_results(vectorizer, operation, live_lanes(operation), node);
}

static void emit(struct vectorizer *vectorizer, const struct ppir_operation *operation)
{
    unsigned opcode = operation->action.opcode, live = live_lanes(operation);
    if (operation->count && !live)
        return;
    if (opcode == PPIR_MERGE || opcode == PPIR_GET) {
        uint32_t first = add_register(vectorizer, false, NULL);
        for (unsigned i = 0; i < 4; i++)
            vectorizer->cells[4 * operation->number + i] = first + i;
    }
    if (opcode < PPIR_OPCODE_COUNT)
        emit_arithmetic(vectorizer, operation, live);
    else if (opcode == PPIR_GET || opcode == PPIR_SET)
        emit_copy(vectorizer, operation->sources,
                  opcode == PPIR_SET ? operation->merge : operation);
    else if (opcode == PPIR_SAMPLE)
        emit_special(vectorizer, operation, IN_REGISTER, PLAIN);
    else if (opcode == PPIR_LOAD || opcode == PPIR_STORE)
        emit_special(vectorizer, operation, PLAIN, IN_ORDER);
    else if (opcode == PPIR_DISCARD || opcode == PPIR_BRANCH)
        emit_special(vectorizer, operation, UNMODIFIED, UNMODIFIED);
    else if (opcode == PPIR_OUTPUT)
        vectorizer->program->outputs[operation->action.index] =
            gather(vectorizer, resolve(vectorizer, operation->sources, 15), IN_ORDER);
}

void ppir_vectorize(struct ppir_program *program, const struct ppir_graph *graph, bool joins)
{
    struct util_arena *arena = program->arena;
    struct ppir_block *blocks = UTIL_NEW_ARRAY(arena, struct ppir_block, graph->blocks.count);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        blocks[i] = *graph->blocks.items[i];
        for (unsigned k = 0; k < 2 && blocks[i].successors[k]; k++)
            blocks[i].successors[k] = &blocks[blocks[i].successors[k]->index];
        UTIL_PUSH(arena, program->blocks, &blocks[i]);
    }
    struct vectorizer vectorizer = {
        .program = program,
        .joins = joins,
        .cells = UTIL_NEW_ARRAY(arena, uint32_t, (size_t)4 * graph->operations.count),
    };
    for (uint32_t i = 0; i < graph->operations.count; i++) {
        const struct ppir_operation *operation = graph->operations.items[i];
        if (vectorizer.block != &blocks[operation->block->index]) {
            vectorizer.block = &blocks[operation->block->index];
            vectorizer.gathered = vectorizer.siblings = (struct util_map){.arena = arena};
            memset(vectorizer.inputs, 0, sizeof(vectorizer.inputs));
        }
        emit(&vectorizer, operation);
    }
}
