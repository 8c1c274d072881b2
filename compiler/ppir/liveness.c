/* Where each cell is alive. The work is in proportion to the answer. */
#include "compiler/ppir/program.h"

/* Of cells that leave a block, over all blocks. */
enum { MAX_LIVE_OUT = 1 << 21 };

struct mention {
    struct mention *next;
    uint32_t block;
    bool writes; /* else the block reads the cell before it writes it */
};

struct finder {
    struct ppir_program *program;
    struct util_arena *scratch;
    struct mention **mentions; /* by cell, the latest first */
    struct visit {
        ppir_cell_list predecessors;
        uint32_t writes, live_in, live_out; /* one more than the last cell for which it is so */
    } * visits;
    ppir_cell_list pending;
    uint32_t found;
};

static void mention(struct finder *finder, uint32_t cell, uint32_t block, bool writes)
{
    struct mention *latest = finder->mentions[cell];
    if (latest && latest->block == block && (latest->writes || !writes))
        return;
    finder->mentions[cell] = UTIL_NEW(finder->scratch, struct mention);
    *finder->mentions[cell] = (struct mention){latest, block, writes};
}

static void mention_operand(struct finder *finder, const struct ppir_operand *operand,
                            uint32_t block)
{
    for (unsigned i = 0; !operand->immediate && i < operand->count; i++)
        mention(finder, operand->items[i], block, false);
}

static void spread(struct finder *finder, uint32_t cell)
{
    for (const struct mention *at = finder->mentions[cell]; at; at = at->next) {
        struct visit *visit = &finder->visits[at->block];
        *(at->writes ? &visit->writes : &visit->live_in) = cell + 1;
        if (!at->writes)
            UTIL_PUSH(finder->scratch, finder->pending, at->block);
    }
    while (finder->pending.count) {
        ppir_cell_list before =
            finder->visits[finder->pending.items[--finder->pending.count]].predecessors;
        for (uint32_t i = 0; i < before.count; i++) {
            struct visit *visit = &finder->visits[before.items[i]];
            if (visit->live_out == cell + 1)
                continue;
            if (++finder->found > MAX_LIVE_OUT)
                util_fail(UTIL_LIMIT, "it keeps too many values across too many branches");
            visit->live_out = cell + 1;
            UTIL_PUSH(finder->scratch, finder->program->blocks.items[before.items[i]]->live_out,
                      cell);
            if (visit->writes != cell + 1 && visit->live_in != cell + 1)
                UTIL_PUSH(finder->scratch, finder->pending, before.items[i]);
        }
    }
}

void ppir_find_live_out(struct ppir_program *program, struct util_arena *scratch)
{
    uint32_t cells = 4 * program->registers.count, count = program->blocks.count;
    for (uint32_t b = 0; b < count; b++)
        program->blocks.items[b]->live_out = (ppir_cell_list){0};
    for (unsigned k = 0; k < PPIR_OUTPUTS; k++) {
        for (unsigned i = 0; i < program->outputs[k].count; i++)
            UTIL_PUSH(scratch, program->blocks.items[count - 1]->live_out,
                      program->outputs[k].items[i]);
    }
    if (count == 1)
        return;

    struct finder finder = {
        .program = program,
        .scratch = scratch,
        .mentions = UTIL_NEW_ARRAY(scratch, struct mention *, cells),
        .visits = UTIL_NEW_ARRAY(scratch, struct visit, count),
    };
    for (uint32_t b = 0; b < count; b++) {
        const struct ppir_block *block = program->blocks.items[b];
        for (unsigned k = 0; k < 2 && block->successors[k]; k++)
            UTIL_PUSH(scratch, finder.visits[block->successors[k]->index].predecessors, b);
        ppir_for_each_node (node, block) {
            for (unsigned k = 0; k < PPIR_SOURCES; k++)
                mention_operand(&finder, &node->sources[k], b);
            for (unsigned i = 0; i < node->count; i++)
                mention(&finder, node->results[i], b, true);
        }
    }
    for (unsigned k = 0; k < PPIR_OUTPUTS; k++)
        mention_operand(&finder, &program->outputs[k], count - 1);
    for (uint32_t cell = 0; cell < cells; cell++)
        spread(&finder, cell);
}

/* ---- Ranges ---- */

struct walker {
    struct util_arena *scratch;
    struct ppir_range **ranges;
    uint32_t *ends; /* by cell: one more than its last read, while it is alive */
    ppir_cell_list opened;
};

static void read_at(struct walker *walker, uint32_t cell, uint32_t time)
{
    if (!walker->ends[cell])
        UTIL_PUSH(walker->scratch, walker->opened, cell);
    walker->ends[cell] = UTIL_MAX(walker->ends[cell], time + 1);
}

static void begin_at(struct walker *walker, uint32_t cell, uint32_t time)
{
    uint32_t end = walker->ends[cell] ? walker->ends[cell] - 1 : time + 1;
    struct ppir_range *later = walker->ranges[cell];
    walker->ends[cell] = 0;
    if (later && later->start <= end) {
        later->start = time;
    } else if (time < end) {
        walker->ranges[cell] = UTIL_NEW(walker->scratch, struct ppir_range);
        *walker->ranges[cell] = (struct ppir_range){time, end, later};
    }
}

static void walk_node(struct walker *walker, const struct ppir_node *node, uint32_t time,
                      bool scheduled)
{
    util_for_each_bit (lane, scheduled ? node->written : (1u << node->count) - 1)
        begin_at(walker, node->results[lane],
                 time + (scheduled ? ppir_write_point(node->slot) : 0));
    for (unsigned k = 0; k < PPIR_SOURCES; k++) {
        for (unsigned i = 0; i < ppir_cells_read(&node->sources[k]); i++)
            read_at(walker, node->sources[k].items[i],
                    time + (scheduled ? ppir_read_point(node, node->slot, k) : 0));
    }
}

/* A schedule keeps the order of each cell's reads and writes, so the nodes' order serves both. */
struct ppir_range **ppir_find_ranges(const struct ppir_program *program, struct util_arena *scratch,
                                     bool scheduled)
{
    uint32_t cells = 4 * program->registers.count, end = 0;
    struct walker walker = {
        .scratch = scratch,
        .ranges = UTIL_NEW_ARRAY(scratch, struct ppir_range *, cells),
        .ends = UTIL_NEW_ARRAY(scratch, uint32_t, cells),
    };
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        const struct ppir_block *block = program->blocks.items[b];
        end += scheduled ? PPIR_POINTS * block->word_count : block->nodes.count;
    }
    for (uint32_t b = program->blocks.count; b--;) {
        const struct ppir_block *block = program->blocks.items[b];
        uint32_t start = scheduled ? PPIR_POINTS * block->first_word : end - block->nodes.count;
        for (uint32_t i = 0; i < block->live_out.count; i++)
            read_at(&walker, block->live_out.items[i], end);
        for (uint32_t i = block->nodes.count; i--;) {
            const struct ppir_node *node = block->nodes.items[i];
            walk_node(&walker, node, scheduled ? PPIR_POINTS * node->word : start + i, scheduled);
        }
        while (walker.opened.count) {
            uint32_t cell = walker.opened.items[--walker.opened.count];
            if (walker.ends[cell])
                begin_at(&walker, cell, start);
        }
        end = start;
    }
    return walker.ranges;
}
