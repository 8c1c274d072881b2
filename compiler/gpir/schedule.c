/*
 * List scheduling, one instruction after another, longest path first.
 *
 * Most results are read within two instructions and need no register, so a result is saved only
 * when it is about to be lost. If that fails, the scheduler goes back to the instruction that
 * issued it and marks that as cautious: there a node issues only together with its saving. Each
 * retreat marks a new instruction, so there are no more retreats than instructions.
 *
 * What can still fail is the supply of registers. Narrower windows then keep closer to the order of
 * the source, and the narrowest follows it exactly, for which gpir_spill() can make room.
 */
#include "compiler/gpir/table.h"

#include <string.h>

enum {
    /* After this many instructions without progress, every delay has passed. */
    LONGEST_WAIT = 12,
    /* With this many lanes taken, only nodes that free one may pass the first. */
    CROWDED = GPIR_LANES - 10,
    WIDEST_WINDOW = 96,
};

/* How far past the first waiting node the scheduler looks. */
static const uint8_t windows[] = {WIDEST_WINDOW, 24, 8, 1};

struct scheduler {
    struct gpir_table *table;
    struct gpir_block *block;
    struct gpir_node **nodes, **fillers, *branch;
    uint32_t node_count, filler_count;
    unsigned window;
    struct {
        uint32_t first;     /* of the nodes that wait */
        uint32_t left;      /* nodes and fillers */
        uint32_t last_work; /* the instruction */
    } state;
    uint32_t marks[GPIR_MAX_INSTRUCTIONS + 1]; /* of the journal, before each instruction */
    bool cautious[GPIR_MAX_INSTRUCTIONS];
};

static bool is_store(const struct gpir_node *node)
{
    return node->kind == GPIR_NODE_OUTPUT || node->kind == GPIR_NODE_ASSIGN;
}

/* An output that only copies an attribute or a constant goes into whatever gap is left. */
static bool is_filler(const struct gpir_node *node)
{
    return node->kind == GPIR_NODE_OUTPUT && !node->sources[0].node;
}

static bool is_ready(const struct gpir_node *node, unsigned time)
{
    return !node->progress.done && !node->progress.waiting && node->progress.earliest <= time;
}

static bool is_at_risk(const struct gpir_node *node)
{
    return node->kind == GPIR_NODE_OPERATION && node->progress.uses && !node->progress.home;
}

static void retire(struct scheduler *scheduler, struct gpir_node *node, unsigned time)
{
    struct gpir_table *table = scheduler->table;
    struct gpir_progress *progress = GPIR_CHANGE(table, &node->progress);
    progress->done = true;
    progress->issued = time;
    for (const struct gpir_edge *edge = node->edges; edge; edge = edge->next) {
        progress = GPIR_CHANGE(table, &edge->to->progress);
        progress->waiting--;
        progress->earliest = UTIL_MAX(progress->earliest, time + edge->delay);
        if (edge->orders)
            progress->floor = UTIL_MAX(progress->floor, time + edge->delay);
    }
    gpir_for_each_source (source, node) {
        if (source->kind == GPIR_RESULT)
            gpir_release(table, source->node);
    }
    if (node->kind == GPIR_NODE_ASSIGN)
        gpir_release(table, node->variable);
    GPIR_CHANGE(table, &scheduler->state)->left -= node != scheduler->branch;
    scheduler->state.last_work = UTIL_MAX(scheduler->state.last_work, time);
}

static bool try_store(struct scheduler *scheduler, struct gpir_node *node, unsigned time)
{
    unsigned first = scheduler->table->start;
    if (!is_filler(node) && time > first + GPIR_REACH)
        first = time - GPIR_REACH;
    int stored = gpir_store(scheduler->table, node, first, time);
    if (stored >= 0)
        retire(scheduler, node, stored);
    return stored >= 0;
}

static void try_node(struct scheduler *scheduler, struct gpir_node *node, unsigned time)
{
    struct gpir_table *table = scheduler->table;
    uint32_t mark = gpir_mark(table);
    if (is_store(node)) {
        try_store(scheduler, node, time);
        return;
    }
    if (!gpir_issue(table, node, time))
        return;
    retire(scheduler, node, time);
    for (const struct gpir_edge *edge = node->edges; edge; edge = edge->next) {
        if (scheduler->window > 1 && is_store(edge->to) && is_ready(edge->to, time))
            try_store(scheduler, edge->to, time);
    }
    if (scheduler->cautious[time] && is_at_risk(node) && !gpir_save(table, node, UINT16_MAX))
        gpir_undo(table, mark);
}

static bool frees_lane(const struct gpir_node *node)
{
    for (unsigned i = 0; i < node->source_count; i++) {
        if (node->sources[i].kind == GPIR_RESULT && node->sources[i].node->progress.uses == 1)
            return true;
    }
    return node->kind == GPIR_NODE_OUTPUT;
}

static void fill_instruction(struct scheduler *scheduler, unsigned time)
{
    struct gpir_table *table = scheduler->table;
    uint32_t first = scheduler->state.first;
    while (first < scheduler->node_count && scheduler->nodes[first]->progress.done)
        first++;
    GPIR_CHANGE(table, &scheduler->state)->first = first;

    struct gpir_node *ready[WIDEST_WINDOW];
    unsigned count = 0;
    bool crowded = __builtin_popcountll(table->marks.taken) >= CROWDED;
    for (uint32_t i = first, seen = 0; i < scheduler->node_count && seen < scheduler->window; i++) {
        struct gpir_node *node = scheduler->nodes[i];
        seen += !node->progress.done;
        if (!is_ready(node, time) || (crowded && i != first && !frees_lane(node)))
            continue;
        unsigned place = count++;
        for (; place && ready[place - 1]->height < node->height; place--)
            ready[place] = ready[place - 1];
        ready[place] = node;
    }
    for (unsigned i = 0; i < count; i++) {
        if (!ready[i]->progress.done)
            try_node(scheduler, ready[i], time);
    }
    for (uint32_t i = 0; i < scheduler->filler_count; i++) {
        struct gpir_node *filler = scheduler->fillers[i];
        if (scheduler->state.left <= scheduler->filler_count && !filler->progress.done)
            try_store(scheduler, filler, time);
    }
}

/* Saves the results of one instruction that still have readers. Returns one that is lost, or NULL.
 */
static struct gpir_node *save_results(struct scheduler *scheduler, unsigned born, unsigned last)
{
    struct gpir_table *table = scheduler->table;
    const struct gpir_word *word = gpir_word_at(table, born);
    for (unsigned unit = 0; unit <= GPIR_PASS_UNIT; unit++) {
        if ((word->holds[unit] & 3) != GPIR_RESULT)
            continue;
        struct gpir_node *node = table->program->nodes.items[(word->holds[unit] >> 2) - 1];
        if (is_at_risk(node) && !gpir_save(table, node, last))
            return node;
    }
    return NULL;
}

/* Whether the head of a loop would load a register that the stores before `end` have not filled. */
static bool loads_too_soon(struct gpir_table *table, unsigned target, unsigned end)
{
    for (unsigned lane = 0; lane < GPIR_LANES; lane++) {
        for (unsigned i = 0; table->lanes[lane].ready > end + i; i++) {
            const struct gpir_word *word = gpir_word_at(table, target + i);
            const struct gpir_instruction *code = &word->code;
            if ((i && gpir_word_at(table, target)->code.branches) ||
                (word->loads[0] && !code->loads_attribute && code->first_load == lane / 4) ||
                (word->loads[1] && code->second_load == lane / 4))
                return true;
        }
    }
    return false;
}

/* Tries to make `time` the block's last instruction. No unit's result lasts beyond it. */
static bool try_end(struct scheduler *scheduler, unsigned time)
{
    struct gpir_table *table = scheduler->table;
    struct gpir_node *branch = scheduler->branch;
    const struct gpir_block *target = scheduler->block->target;
    if (scheduler->state.left || table->marks.length > time + 1 ||
        table->marks.memory_end > time + 1)
        return false;
    if (branch && !(is_ready(branch, time) && gpir_issue(table, branch, time)))
        return false;
    if (branch)
        retire(scheduler, branch, time);
    for (unsigned born = UTIL_MAX(time, table->start + 2) - 2; born <= time; born++) {
        if (save_results(scheduler, born, time))
            return false;
    }
    return !target || target->index > scheduler->block->index ||
           !loads_too_soon(table, target->address, time + 1);
}

static enum gpir_outcome try_window(struct scheduler *scheduler, unsigned window)
{
    struct gpir_table *table = scheduler->table;
    scheduler->window = window;
    memset(scheduler->cautious, 0, sizeof(scheduler->cautious));
    for (unsigned time = table->start; time < GPIR_MAX_INSTRUCTIONS;) {
        scheduler->marks[time] = gpir_mark(table);
        fill_instruction(scheduler, time);
        uint32_t mark = gpir_mark(table);
        if (try_end(scheduler, time)) {
            GPIR_CHANGE(table, &table->marks)->length = time + 1;
            return GPIR_SCHEDULED;
        }
        gpir_undo(table, mark);
        if (time > scheduler->state.last_work + LONGEST_WAIT)
            return GPIR_OUT_OF_REGISTERS;
        const struct gpir_node *lost =
            time >= table->start + 2 ? save_results(scheduler, time - 2, time) : NULL;
        time = lost ? lost->progress.issued : time + 1;
        if (lost) {
            scheduler->cautious[time] = true;
            gpir_undo(table, scheduler->marks[time]);
        }
    }
    return GPIR_TOO_LONG;
}

/* No schedule has fewer instructions. */
static uint32_t count_work(const struct gpir_block *block)
{
    uint32_t slots[GPIR_UNIT_KINDS] = {0}, height = 0;
    gpir_for_each_node (node, block) {
        height = UTIL_MAX(height, node->height);
        if (gpir_is_complex(node))
            slots[GPIR_MULTIPLIER] += 3;
        else if (node->kind == GPIR_NODE_OPERATION)
            slots[gpir_opcodes[node->opcode].kind] += node->opcode == GPIR_SELECT ? 2 : 1;
    }
    uint32_t busiest = UTIL_DIVIDE_UP(UTIL_MAX(slots[GPIR_ADDER], slots[GPIR_MULTIPLIER]), 2);
    /* Heights count a wait for the next block, which may not be needed. */
    return UTIL_MAX(busiest + GPIR_REGISTER_DELAY, height) - GPIR_REGISTER_DELAY;
}

static enum gpir_outcome schedule_block(struct scheduler *scheduler)
{
    enum gpir_outcome outcome = try_window(scheduler, windows[0]);
    for (unsigned i = 1; outcome != GPIR_SCHEDULED && i < UTIL_COUNT(windows); i++) {
        gpir_undo(scheduler->table, 0);
        outcome = try_window(scheduler, windows[i]);
    }
    return outcome;
}

static void enter_block(struct scheduler *scheduler, struct gpir_block *block)
{
    struct gpir_table *table = scheduler->table;
    struct util_arena *arena = table->program->arena;
    block->address = table->start = table->marks.length;
    table->journal.count = table->newest_mark = 0;
    for (unsigned lane = 0; lane < GPIR_LANES; lane++)
        table->lanes[lane].ready =
            table->start + (block->late_lanes[0] >> lane & 1) + (block->late_lanes[1] >> lane & 1);

    scheduler->block = block;
    scheduler->branch = block->target ? block->last : NULL;
    scheduler->nodes = UTIL_NEW_ARRAY(arena, struct gpir_node *, block->node_count);
    scheduler->fillers = UTIL_NEW_ARRAY(arena, struct gpir_node *, block->node_count);
    scheduler->node_count = scheduler->filler_count = 0;
    gpir_for_each_node (node, block) {
        node->progress.earliest = table->start;
        if (is_filler(node))
            scheduler->fillers[scheduler->filler_count++] = node;
        else if (node != scheduler->branch)
            scheduler->nodes[scheduler->node_count++] = node;
    }
    scheduler->state.first = 0;
    scheduler->state.left = scheduler->node_count + scheduler->filler_count;
    scheduler->state.last_work = table->start;
}

static void pass_late_lanes(const struct gpir_table *table, struct gpir_block *successor)
{
    for (unsigned lane = 0; lane < GPIR_LANES; lane++) {
        for (unsigned i = 0; table->lanes[lane].ready > table->marks.length + i; i++)
            successor->late_lanes[i] |= UINT64_C(1) << lane;
    }
}

static bool is_idle(const struct gpir_word *word)
{
    return !word->busy && !word->loads[0];
}

static void leave_block(struct gpir_table *table, struct gpir_block *block)
{
    const struct gpir_program *program = table->program;
    /* A wait for the stores before a loop need not be repeated. */
    while (block->loop && block->loop->first == block && block->address + 1 < table->marks.length &&
           is_idle(gpir_word_at(table, block->address)))
        block->address++;
    for (uint32_t i = 0; i < block->held.count; i++)
        gpir_release(table, block->held.items[i]);
    if (block->target)
        pass_late_lanes(table, block->target);
    if (block->index + 1 < program->blocks.count && (!block->target || block->condition.kind))
        pass_late_lanes(table, program->blocks.items[block->index + 1]);
}

enum gpir_outcome gpir_schedule(struct gpir_table *table)
{
    struct gpir_program *program = table->program;
    struct scheduler scheduler = {.table = table};
    uint64_t work = 0;
    gpir_for_each_block (block, program)
        work += count_work(block);
    if (work > GPIR_MAX_INSTRUCTIONS)
        return GPIR_FAR_TOO_LONG;

    uint16_t *ends = UTIL_NEW_ARRAY(program->arena, uint16_t, program->blocks.count);
    gpir_for_each_block (block, program) {
        enter_block(&scheduler, block);
        enum gpir_outcome outcome = block->first ? schedule_block(&scheduler) : GPIR_SCHEDULED;
        if (outcome != GPIR_SCHEDULED)
            return outcome;
        ends[block->index] = table->marks.length;
        leave_block(table, block);
    }
    gpir_for_each_block (block, program) {
        if (!block->target)
            continue;
        table->words[ends[block->index] - 1]->code.target = block->target->address;
        /* Nothing says what a branch past the last instruction does. */
        if (block->target->address == GPIR_MAX_INSTRUCTIONS)
            return GPIR_TOO_LONG;
        gpir_change_word(table, block->target->address);
    }
    return GPIR_SCHEDULED;
}
