/*
 * Removes a move by folding one of its registers into the other. Two cells may become one if they
 * are never alive together, or if both only ever hold the one value that the move copies.
 */
#include "compiler/ppir/compile.h"

#define NO_CELL UINT32_MAX

struct coalescer {
    struct ppir_program *program;
    struct ppir_range **ranges;
    uint32_t *heirs;  /* by cell: what it became, or itself */
    uint8_t *writers; /* by cell: 0, 1, or 2 for more */
    bool *fetched;    /* by register */
};

static uint32_t find(struct coalescer *coalescer, uint32_t cell)
{
    while (coalescer->heirs[cell] != cell)
        cell = coalescer->heirs[cell] = coalescer->heirs[coalescer->heirs[cell]];
    return cell;
}

static bool overlap(const struct ppir_range *a, const struct ppir_range *b)
{
    while (a && b) {
        if (a->end <= b->start)
            a = a->next;
        else if (b->end <= a->start)
            b = b->next;
        else
            return true;
    }
    return false;
}

static struct ppir_range *unite(struct ppir_range *a, struct ppir_range *b)
{
    struct ppir_range head = {0}, *last = &head;
    while (a || b) {
        struct ppir_range **first = !b || (a && a->start <= b->start) ? &a : &b, *range = *first;
        *first = range->next;
        if (last != &head && range->start <= last->end)
            last->end = UTIL_MAX(last->end, range->end);
        else
            last = last->next = range;
    }
    last->next = NULL;
    return head.next;
}

static bool hold_one_value(const struct coalescer *coalescer, uint32_t a, uint32_t b)
{
    return coalescer->writers[a] == 1 && coalescer->writers[b] == 1;
}

/* One register on its way into another. */
struct folding {
    uint32_t from, into; /* first cells */
    uint32_t targets[4];
    unsigned taken, copied; /* masks of cells of `into` and of `from` */
};

static bool pair(const struct coalescer *coalescer, struct folding *folding, uint32_t from,
                 uint32_t into)
{
    if (folding->targets[from % 4] == into)
        return true;
    if (folding->targets[from % 4] != NO_CELL || folding->taken >> into % 4 & 1 ||
        (coalescer->program->registers.items[from / 4].pinned && from % 4 != into % 4))
        return false;
    folding->targets[from % 4] = into;
    folding->taken |= 1u << into % 4;
    return true;
}

/* Finds room for a cell that the move does not touch: an unused cell, or else an idle one. */
static bool lodge(const struct coalescer *coalescer, struct folding *folding, uint32_t cell)
{
    unsigned used = coalescer->program->registers.items[folding->into / 4].cells;
    util_for_each_bit (i, 15 & ~used & ~folding->taken) {
        if (pair(coalescer, folding, cell, folding->into + i))
            return true;
    }
    /* Its readers could otherwise take it from the pipeline register, beside the move. */
    if (coalescer->fetched[folding->from / 4] || coalescer->fetched[folding->into / 4])
        return false;
    util_for_each_bit (i, used & ~folding->taken) {
        if (!overlap(coalescer->ranges[cell], coalescer->ranges[folding->into + i]) &&
            pair(coalescer, folding, cell, folding->into + i))
            return true;
    }
    return false;
}

static void fold(struct coalescer *coalescer, const struct folding *folding)
{
    struct ppir_register *registers = coalescer->program->registers.items;
    util_for_each_bit (i, registers[folding->from / 4].cells) {
        uint32_t from = folding->from + i, into = folding->targets[i];
        if (!(folding->copied >> i & 1 && hold_one_value(coalescer, from, into)))
            coalescer->writers[into] = coalescer->writers[into] ? 2 : coalescer->writers[from];
        coalescer->ranges[into] = unite(coalescer->ranges[into], coalescer->ranges[from]);
        coalescer->heirs[from] = into;
    }
    registers[folding->into / 4].cells |= folding->taken;
    registers[folding->from / 4].cells = 0;
}

static bool is_copy(const struct ppir_node *node)
{
    const struct ppir_operand *source = &node->sources[0];
    return node->action.opcode == PPIR_MOV && !node->modifier && !source->immediate &&
           !source->absolute && !source->negate;
}

static void rename_cells(struct coalescer *coalescer, uint32_t *cells, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        cells[i] = find(coalescer, cells[i]);
}

static void try_move(struct coalescer *coalescer, struct ppir_node *move)
{
    const struct ppir_register *registers = coalescer->program->registers.items;
    rename_cells(coalescer, move->results, move->count);
    rename_cells(coalescer, move->sources[0].items, move->count);
    bool backwards = registers[move->sources[0].items[0] / 4].pinned;
    const uint32_t *from = backwards ? move->results : move->sources[0].items;
    const uint32_t *into = backwards ? move->sources[0].items : move->results;
    struct folding folding = {
        from[0] / 4 * 4, into[0] / 4 * 4, {NO_CELL, NO_CELL, NO_CELL, NO_CELL}, 0, 0};
    if (folding.from == folding.into)
        return;
    for (unsigned i = 0; i < move->count; i++) {
        if (!pair(coalescer, &folding, from[i], into[i]) ||
            (!hold_one_value(coalescer, from[i], into[i]) &&
             overlap(coalescer->ranges[from[i]], coalescer->ranges[into[i]])))
            return;
        folding.copied |= 1u << from[i] % 4;
    }
    util_for_each_bit (i, registers[folding.from / 4].cells & ~folding.copied) {
        if (!lodge(coalescer, &folding, folding.from + i))
            return;
    }
    fold(coalescer, &folding);
}

static void rewrite_block(struct coalescer *coalescer, struct ppir_block *block)
{
    uint32_t kept = 0;
    ppir_for_each_node (node, block) {
        rename_cells(coalescer, node->results, node->count);
        for (unsigned k = 0; k < PPIR_SOURCES; k++)
            rename_cells(coalescer, node->sources[k].items, ppir_cells_read(&node->sources[k]));
        bool idle = is_copy(node);
        for (unsigned i = 0; i < node->count; i++)
            idle = idle && node->results[i] == node->sources[0].items[i];
        if (!idle)
            block->nodes.items[kept++] = node;
    }
    block->nodes.count = kept;
}

void ppir_coalesce(struct ppir_program *program, struct util_arena *scratch)
{
    uint32_t cells = 4 * program->registers.count, deepest = 0;
    ppir_find_live_out(program, scratch);
    struct coalescer coalescer = {
        .program = program,
        .ranges = ppir_find_ranges(program, scratch, false),
        .heirs = UTIL_NEW_ARRAY(scratch, uint32_t, cells),
        .writers = UTIL_NEW_ARRAY(scratch, uint8_t, cells),
        .fetched = UTIL_NEW_ARRAY(scratch, bool, program->registers.count),
    };
    for (uint32_t cell = 0; cell < cells; cell++)
        coalescer.heirs[cell] = cell;
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        deepest = UTIL_MAX(deepest, program->blocks.items[b]->loop_depth);
        ppir_for_each_node (node, program->blocks.items[b]) {
            for (unsigned i = 0; i < node->count; i++) {
                coalescer.writers[node->results[i]] += coalescer.writers[node->results[i]] < 2;
                coalescer.fetched[node->results[i] / 4] |= ppir_is_fetch(node);
            }
        }
    }
    for (uint32_t depth = deepest + 1; depth--;) {
        for (uint32_t b = 0; b < program->blocks.count; b++) {
            if (program->blocks.items[b]->loop_depth != depth)
                continue;
            ppir_for_each_node (node, program->blocks.items[b]) {
                if (is_copy(node))
                    try_move(&coalescer, node);
            }
        }
    }
    for (uint32_t b = 0; b < program->blocks.count; b++)
        rewrite_block(&coalescer, program->blocks.items[b]);
    for (unsigned k = 0; k < PPIR_OUTPUTS; k++)
        rename_cells(&coalescer, program->outputs[k].items, program->outputs[k].count);
}
