/*
 * List scheduling, for targets that issue one instruction at a time.
 *
 * The order of the source keeps few values live, and the critical path hides the most latency. A
 * strategy follows the critical path within a window that slides over the source, which bounds both
 * the pressure that it adds and its own time. Each block is scheduled with a few strategies, and
 * keeps the order that costs least in empty slots, waits and registers together.
 */
#include "compiler/backend/graph.h"
#include "compiler/backend/liveness.h"

#include <string.h>

/* In sixteenths of an instruction. Other threads run while one waits, so a wait is cheap. */
enum { SLOT_COST = 16, WAIT_COST = 2, OVERFLOW_COST = 1 << 12 };
/* A block that takes over this part of the first file is also tried in the order of demand. */
enum { CROWDED_FRACTION = 5 };

struct strategy {
    uint16_t window;
    bool patient; /* does other work rather than wait for a queue */
    /* An instruction goes ahead of its turn if its height times this reaches the work left. */
    uint8_t urgency;
};

static const struct strategy strategies[] = {{16, false, 4}, {64, true, 2}, {128, false, 4}};
static const struct strategy source_order = {1, false, 0};

struct progress {
    uint32_t predecessors; /* not yet issued */
    uint32_t ready_slot;
    uint32_t awaits[BACKEND_QUEUES]; /* the last entry of each queue that it reads */
    bool issued;
};

struct queue {
    uint32_t entered, drained, done_cycle;
};

struct scheduler {
    struct backend_program *program;
    struct backend_set live;
    unsigned allowance[BACKEND_FILES]; /* words that some block needs in any case */

    const struct backend_block *block;
    const struct backend_node *nodes;
    struct progress *progress;
    uint32_t *ready;
    struct backend_instr **order;

    struct attempt {
        struct strategy strategy;
        uint32_t issued, oldest, admitted, ready_count;
        uint32_t slot, cycle, empty_slots, waits;
        struct queue queues[BACKEND_QUEUES];
    } attempt;
};

static uint32_t slots_until_ready(const struct attempt *attempt, const struct progress *progress)
{
    return progress->ready_slot > attempt->slot ? progress->ready_slot - attempt->slot : 0;
}

static uint32_t cycles_to_wait(const struct attempt *attempt, const struct progress *progress)
{
    uint32_t until = attempt->cycle;
    for (unsigned i = 1; i < BACKEND_QUEUES; i++) {
        if (progress->awaits[i] > attempt->queues[i].drained)
            until = UTIL_MAX(until, attempt->queues[i].done_cycle);
    }
    return until - attempt->cycle;
}

/* The lowest is issued next. */
static uint64_t rank(const struct scheduler *scheduler, uint32_t index)
{
    const struct attempt *attempt = &scheduler->attempt;
    const struct progress *progress = &scheduler->progress[index];
    const struct backend_node *node = &scheduler->nodes[index];
    bool patient = attempt->strategy.patient;
    uint32_t height = patient ? node->soft_height : node->height;
    if (height * attempt->strategy.urgency < scheduler->block->instrs.count - attempt->issued)
        height = 0;
    uint64_t stall =
        2 * slots_until_ready(attempt, progress) + (patient && cycles_to_wait(attempt, progress));
    return stall << 56 | (uint64_t)(0xffffff - UTIL_MIN(height, 0xffffff)) << 32 | index;
}

static void advance_clocks(struct attempt *attempt, const struct backend_instr *instr,
                           const struct progress *progress)
{
    uint32_t empty = slots_until_ready(attempt, progress);
    attempt->empty_slots += empty;
    attempt->slot += empty + !(instr->flags & BACKEND_NO_SLOT);
    attempt->cycle += empty;
    uint32_t wait = cycles_to_wait(attempt, progress);
    attempt->waits += wait;
    attempt->cycle += wait + 1;
    for (unsigned i = 1; i < BACKEND_QUEUES; i++) {
        if (progress->awaits[i] > attempt->queues[i].drained)
            attempt->queues[i].drained = attempt->queues[i].entered;
    }
    attempt->queues[instr->queue].entered++;
    attempt->queues[instr->queue].done_cycle = attempt->cycle + instr->latency;
}

static void issue(struct scheduler *scheduler, uint32_t index)
{
    struct attempt *attempt = &scheduler->attempt;
    const struct backend_node *node = &scheduler->nodes[index];
    advance_clocks(attempt, node->instr, &scheduler->progress[index]);
    scheduler->progress[index].issued = true;
    scheduler->order[attempt->issued++] = node->instr;
    for (const struct backend_edge *edge = node->edges; edge; edge = edge->next) {
        struct progress *later = &scheduler->progress[edge->to];
        later->ready_slot = UTIL_MAX(later->ready_slot, attempt->slot + edge->delay);
        if (edge->reads)
            later->awaits[node->instr->queue] = attempt->queues[node->instr->queue].entered;
        if (--later->predecessors == 0 && edge->to < attempt->admitted)
            scheduler->ready[attempt->ready_count++] = edge->to;
    }
}

static void follow(struct scheduler *scheduler, struct strategy strategy)
{
    struct attempt *attempt = &scheduler->attempt;
    uint32_t count = scheduler->block->instrs.count;
    *attempt = (struct attempt){.strategy = strategy};
    for (uint32_t i = 0; i < count; i++)
        scheduler->progress[i] =
            (struct progress){.predecessors = scheduler->nodes[i].predecessors};

    while (attempt->issued < count) {
        while (scheduler->progress[attempt->oldest].issued)
            attempt->oldest++;
        for (; attempt->admitted < UTIL_MIN(attempt->oldest + strategy.window, count);
             attempt->admitted++) {
            if (!scheduler->progress[attempt->admitted].predecessors)
                scheduler->ready[attempt->ready_count++] = attempt->admitted;
        }
        uint64_t best = UINT64_MAX;
        uint32_t chosen = 0;
        for (uint32_t i = 0; i < attempt->ready_count; i++) {
            uint64_t candidate = rank(scheduler, scheduler->ready[i]);
            chosen = candidate < best ? i : chosen;
            best = UTIL_MIN(candidate, best);
        }
        scheduler->ready[chosen] = scheduler->ready[--attempt->ready_count];
        issue(scheduler, (uint32_t)best);
    }
}

static void measure_pressure(struct scheduler *scheduler, const struct backend_block *block,
                             struct backend_instr *const *order, unsigned peaks[BACKEND_FILES])
{
    const struct backend_register *registers = scheduler->program->registers.items;
    struct backend_set *live = &scheduler->live;
    unsigned now[BACKEND_FILES] = {0};
    live->count = 0;
    for (uint32_t i = 0; i < block->live_out.count; i++) {
        backend_set_add(live, block->live_out.items[i]);
        now[registers[block->live_out.items[i]].file]++;
    }
    for (uint32_t i = block->instrs.count;; i--) {
        for (unsigned file = 0; file < BACKEND_FILES; file++)
            peaks[file] = UTIL_MAX(peaks[file], now[file]);
        if (i == 0)
            return;
        backend_for_each_register (number, order[i - 1]->result)
            now[registers[number].file] -= backend_set_remove(live, number);
        for (unsigned k = 0; k < BACKEND_SOURCES; k++) {
            backend_for_each_register (number, order[i - 1]->sources[k])
                now[registers[number].file] += backend_set_add(live, number);
        }
    }
}

static uint64_t cost_of_attempt(struct scheduler *scheduler, bool cautious)
{
    const struct attempt *attempt = &scheduler->attempt;
    uint64_t cost =
        (uint64_t)attempt->empty_slots * SLOT_COST + (uint64_t)attempt->waits * WAIT_COST;
    cost <<= UTIL_MIN(2 * scheduler->block->loop_depth, 4);
    unsigned peaks[BACKEND_FILES];
    memcpy(peaks, scheduler->allowance, sizeof(peaks));
    measure_pressure(scheduler, scheduler->block, scheduler->order, peaks);
    for (unsigned i = 0; i < BACKEND_FILES && scheduler->program->target->files[i].size; i++) {
        const struct backend_file *file = &scheduler->program->target->files[i];
        /* Groups leave gaps, so not all of a file can be filled. */
        unsigned safe = cautious ? 0 : file->size - file->size / 8;
        cost += (uint64_t)UTIL_ALIGN(peaks[i], file->unit) * file->cost;
        cost += peaks[i] > safe ? (uint64_t)(peaks[i] - safe) * OVERFLOW_COST : 0;
    }
    return cost;
}

/* Leaves the block in the cheapest order that is below `lowest`, if there is one. */
static void try_strategies(struct scheduler *scheduler, struct backend_block *block, bool cautious,
                           uint64_t *lowest)
{
    for (unsigned i = 0; i < UTIL_COUNT(strategies) + cautious; i++) {
        follow(scheduler, i < UTIL_COUNT(strategies) ? strategies[i] : source_order);
        uint64_t cost = cost_of_attempt(scheduler, cautious);
        if (cost < *lowest) {
            *lowest = cost;
            for (uint32_t k = 0; k < block->instrs.count; k++)
                block->instrs.items[k] = scheduler->order[k];
        }
        if (!cautious && !scheduler->attempt.empty_slots && !scheduler->attempt.waits)
            break;
    }
}

static bool is_crowded(struct scheduler *scheduler, const struct backend_block *block)
{
    unsigned peaks[BACKEND_FILES] = {0};
    measure_pressure(scheduler, block, block->instrs.items, peaks);
    return peaks[0] > scheduler->program->target->files[0].size / CROWDED_FRACTION;
}

static void schedule_block(struct scheduler *scheduler, struct backend_grapher *grapher,
                           struct backend_block *block, bool cautious)
{
    struct util_arena *arena = scheduler->program->arena;
    size_t size = block->instrs.count * sizeof(struct backend_instr *);
    if (block->unscheduled)
        memcpy(block->instrs.items, block->unscheduled, size);
    else
        block->unscheduled = util_arena_copy(arena, block->instrs.items, size);

    uint64_t lowest = UINT64_MAX;
    scheduler->block = block;
    scheduler->nodes = backend_build_graph(grapher, block);
    try_strategies(scheduler, block, cautious, &lowest);
    if (is_crowded(scheduler, block)) {
        struct backend_block reordered = *block;
        reordered.instrs.items = scheduler->order;
        backend_order_by_demand(arena, scheduler->nodes, block->instrs.count, scheduler->order);
        scheduler->nodes = backend_build_graph(grapher, &reordered);
        try_strategies(scheduler, block, cautious, &lowest);
    }
    measure_pressure(scheduler, block, block->instrs.items, scheduler->allowance);
}

void backend_schedule(struct backend_program *program, bool cautious)
{
    struct scheduler scheduler = {.program = program};
    struct backend_grapher grapher;
    backend_set_init(&scheduler.live, program);
    backend_grapher_init(&grapher, program);
    uint32_t longest = 0;
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        const struct backend_block *block = program->blocks.items[i];
        longest = UTIL_MAX(longest, block->instrs.count);
        if (program->blocks.count > 1 && !cautious && !is_crowded(&scheduler, block))
            measure_pressure(&scheduler, block, block->instrs.items, scheduler.allowance);
    }
    scheduler.progress = UTIL_NEW_ARRAY(program->arena, struct progress, longest);
    scheduler.ready = UTIL_NEW_ARRAY(program->arena, uint32_t, longest);
    scheduler.order = UTIL_NEW_ARRAY(program->arena, struct backend_instr *, longest);

    for (uint32_t i = 0; i < program->blocks.count; i++) {
        if (program->blocks.items[i]->instrs.count > 1)
            schedule_block(&scheduler, &grapher, program->blocks.items[i], cautious);
    }
}
