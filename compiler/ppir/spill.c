/*
 * Moves registers to the stack: a load comes before each read, and a store after each write. A
 * load is usually read straight from its pipeline register. A varying is interpolated again.
 */
#include "compiler/ppir/compile.h"

struct home {
    const struct ppir_node *writer; /* the last */
    const struct ppir_block *block; /* that mentions it, unless `is_shared` */
    uint32_t writers, last;         /* the position of its last mention */
    uint32_t depth;                 /* on the stack, from 1 */
    bool is_shared;
    const struct ppir_node *fresh; /* the last writer so far, whose results are the temporary's */
};

struct spiller {
    struct ppir_program *program;
    struct util_arena *scratch;
    const bool *spilled;
    uint32_t reach;
    uint32_t count; /* of the registers that there were */
    struct home *homes;
    ppir_cell_list vacant; /* depths */
    ppir_node_list nodes;  /* the block's new ones */
};

static bool is_spilled(const struct spiller *spiller, uint32_t cell)
{
    return cell / 4 < spiller->count && spiller->spilled[cell / 4];
}

static bool is_varying(const struct home *home)
{
    return home->writers == 1 && home->writer->action.opcode == PPIR_INTERPOLATE;
}

static struct ppir_action access(struct spiller *spiller, unsigned opcode, uint32_t number)
{
    struct home *home = &spiller->homes[number];
    if (!home->depth && !home->is_shared && spiller->vacant.count)
        home->depth = spiller->vacant.items[--spiller->vacant.count];
    if (!home->depth)
        home->depth = ++spiller->program->stack_size;
    if (home->depth > COMPILER_MALI_STACK)
        util_fail(UTIL_LIMIT, "it keeps more than %d vectors at once", COMPILER_MALI_STACK);
    spiller->program->spills++;
    return (struct ppir_action){opcode, .size = 4, .memory = home->depth,
                                .index = -(int32_t)home->depth};
}

static uint32_t add_temporary(struct spiller *spiller, bool pinned)
{
    uint32_t first = ppir_add_register(spiller->program, pinned);
    spiller->program->registers.items[first / 4].temporary = true;
    return first;
}

static void reload(struct spiller *spiller, uint32_t number, unsigned cells, uint32_t temporary)
{
    const struct home *home = &spiller->homes[number];
    struct ppir_node *load =
        ppir_node_create(spiller->program, is_varying(home) ? home->writer->action
                                                            : access(spiller, PPIR_LOAD, number));
    util_for_each_bit (i, cells) {
        load->channels[load->count] = i;
        ppir_add_result(spiller->program, load, temporary + i);
    }
    UTIL_PUSH(spiller->program->arena, spiller->nodes, load);
}

static bool reads(const struct ppir_operand *operand, uint32_t number)
{
    return operand->count && !operand->immediate && operand->items[0] / 4 == number;
}

/* A value that was only just made is read where it is. That register may leave in its turn. */
static void read_fresh(struct spiller *spiller, const struct ppir_node *node,
                       struct ppir_operand *operand)
{
    const struct ppir_node *writer = operand->producer;
    if (!writer || !is_spilled(spiller, operand->items[0]) ||
        spiller->homes[operand->items[0] / 4].fresh != writer ||
        node->position - writer->position > spiller->reach || node->action.opcode == PPIR_STORE)
        return;
    spiller->program->registers.items[writer->results[0] / 4].temporary = false;
    for (unsigned i = 0; i < operand->count; i++)
        operand->items[i] = writer->results[0] / 4 * 4 + operand->items[i] % 4;
}

/* With `in_order`, the operands' readers cannot swizzle. */
static void reload_operands(struct spiller *spiller, struct ppir_operand *operands, unsigned count,
                            bool in_order)
{
    for (unsigned k = 0; k < count; k++) {
        uint32_t number = operands[k].items[0] / 4;
        if (!reads(&operands[k], number) || !is_spilled(spiller, 4 * number))
            continue;
        uint32_t temporary =
            add_temporary(spiller, in_order || is_varying(&spiller->homes[number]));
        unsigned cells = 0;
        for (struct ppir_operand *operand = &operands[k]; operand < operands + count; operand++) {
            for (unsigned i = reads(operand, number) ? operand->count : 0; i--;) {
                cells |= 1u << operand->items[i] % 4;
                operand->items[i] = temporary + operand->items[i] % 4;
            }
        }
        reload(spiller, number, cells, temporary);
    }
}

/* A store takes one cell or all four, so a write of some others first loads the rest. */
static void store_results(struct spiller *spiller, struct ppir_node *node)
{
    struct ppir_program *program = spiller->program;
    uint32_t number = node->results[0] / 4;
    bool single = node->count == 1;
    uint32_t temporary = add_temporary(spiller, !single || node->action.opcode == PPIR_INTERPOLATE);
    unsigned written = 0;
    spiller->homes[number].fresh = node;
    for (unsigned i = 0; i < node->count; i++) {
        written |= 1u << node->results[i] % 4;
        node->results[i] = temporary + node->results[i] % 4;
    }
    unsigned cells = single ? written : program->registers.items[number].cells;
    program->registers.items[temporary / 4].cells = cells;
    if (cells & ~written)
        reload(spiller, number, cells & ~written, temporary);
    UTIL_PUSH(program->arena, spiller->nodes, node);

    struct ppir_node *store = ppir_node_create(program, access(spiller, PPIR_STORE, number));
    if (single) {
        store->action.size = 1;
        store->action.index = 4 * store->action.index + __builtin_ctz(written);
    }
    util_for_each_bit (i, cells)
        store->sources[1].items[store->sources[1].count++] = temporary + i;
    UTIL_PUSH(program->arena, spiller->nodes, store);
}

/* Returns how many spilled registers the node mentions. */
static unsigned list_mentions(const struct spiller *spiller, const struct ppir_node *node,
                              uint32_t numbers[PPIR_SOURCES + 1])
{
    unsigned count = 0;
    if (node->count && is_spilled(spiller, node->results[0]))
        numbers[count++] = node->results[0] / 4;
    for (const struct ppir_operand *at = node->sources; at < node->sources + PPIR_SOURCES; at++) {
        if (at->count && !at->immediate && is_spilled(spiller, at->items[0]))
            numbers[count++] = at->items[0] / 4;
    }
    return count;
}

static void survey_block(struct spiller *spiller, const struct ppir_block *block)
{
    for (uint32_t i = 0; i < block->live_out.count; i++)
        spiller->homes[block->live_out.items[i] / 4].is_shared = true;
    ppir_for_each_node (node, block) {
        uint32_t numbers[PPIR_SOURCES + 1];
        for (unsigned i = list_mentions(spiller, node, numbers); i--;) {
            struct home *home = &spiller->homes[numbers[i]];
            home->is_shared |= home->block && home->block != block;
            home->block = block;
            home->last = node->position;
        }
        if (node->count) {
            spiller->homes[node->results[0] / 4].writers++;
            spiller->homes[node->results[0] / 4].writer = node;
        }
    }
}

static void rewrite_node(struct spiller *spiller, struct ppir_node *node)
{
    uint32_t numbers[PPIR_SOURCES + 1], count = list_mentions(spiller, node, numbers);
    for (unsigned k = 0; k < PPIR_SOURCES; k++)
        read_fresh(spiller, node, &node->sources[k]);
    reload_operands(spiller, node->sources, PPIR_SOURCES, node->action.opcode == PPIR_STORE);
    if (!node->count || !is_spilled(spiller, node->results[0]))
        UTIL_PUSH(spiller->program->arena, spiller->nodes, node);
    else if (!is_varying(&spiller->homes[node->results[0] / 4]))
        store_results(spiller, node);
    while (count--) {
        struct home *home = &spiller->homes[numbers[count]];
        if (home->depth && !home->is_shared && home->last == node->position) {
            UTIL_PUSH(spiller->scratch, spiller->vacant, home->depth);
            home->depth = 0;
        }
    }
}

void ppir_spill(struct ppir_program *program, struct util_arena *scratch, const bool *spilled,
                unsigned reach)
{
    struct spiller spiller = {
        .program = program,
        .scratch = scratch,
        .spilled = spilled,
        .reach = reach,
        .count = program->registers.count,
        .homes = UTIL_NEW_ARRAY(scratch, struct home, program->registers.count),
    };
    for (uint32_t b = 0; b < program->blocks.count; b++)
        survey_block(&spiller, program->blocks.items[b]);
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        struct ppir_block *block = program->blocks.items[b];
        spiller.nodes = (ppir_node_list){0};
        ppir_for_each_node (node, block)
            rewrite_node(&spiller, node);
        if (b + 1 == program->blocks.count)
            reload_operands(&spiller, program->outputs, PPIR_OUTPUTS, true);
        block->nodes = spiller.nodes;
    }
}
