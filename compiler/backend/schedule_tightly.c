/*
 * Scheduling for the fewest registers.
 *
 * A block is scheduled from its end. Of the instructions whose readers are all placed, the next is
 * the one that leaves the fewest registers live, and among equals the one that a starting order has
 * last. The source's order and the order of demand each serve as that, and the best result is kept.
 */
#include "compiler/backend/graph.h"
#include "compiler/backend/liveness.h"

#include <string.h>

/* Bound the time for each instruction: how many are compared, and how far one is lifted. */
enum { WINDOW = 48, LONGEST_LIFT = 32 };

struct link {
    struct link *next;
    uint32_t to;
};

struct scheduler {
    struct backend_program *program;
    struct backend_grapher grapher;
    struct backend_set live;
    struct backend_instr **order;
    unsigned *pressures; /* after each instruction of the order that was measured last */
    unsigned allowance;
};

static bool counts(const struct scheduler *scheduler, struct backend_span span)
{
    return span.count && !scheduler->program->registers.items[span.first].file;
}

static void start_at_end(struct scheduler *scheduler, const struct backend_block *block)
{
    scheduler->live.count = 0;
    for (uint32_t i = 0; i < block->live_out.count; i++) {
        if (counts(scheduler, backend_single(block->live_out.items[i])))
            backend_set_add(&scheduler->live, block->live_out.items[i]);
    }
}

static void step_back(struct scheduler *scheduler, const struct backend_instr *instr)
{
    backend_for_each_register (number, instr->result)
        backend_set_remove(&scheduler->live, number);
    for (unsigned i = 0; i < BACKEND_SOURCES; i++) {
        if (!counts(scheduler, instr->sources[i]))
            continue;
        backend_for_each_register (number, instr->sources[i])
            backend_set_add(&scheduler->live, number);
    }
}

/* Returns the peak. */
static unsigned measure(struct scheduler *scheduler, const struct backend_block *block,
                        struct backend_instr *const *order)
{
    unsigned peak = 0;
    start_at_end(scheduler, block);
    for (uint32_t i = block->instrs.count; i--;) {
        scheduler->pressures[i] = scheduler->live.count;
        peak = UTIL_MAX(peak, scheduler->live.count);
        step_back(scheduler, order[i]);
    }
    return UTIL_MAX(peak, scheduler->live.count);
}

static bool covers(struct backend_span span, uint32_t number)
{
    return number - span.first < span.count;
}

static int growth(const struct scheduler *scheduler, const struct backend_instr *instr)
{
    int change = 0;
    backend_for_each_register (number, instr->result)
        change -= backend_set_has(&scheduler->live, number);
    for (unsigned i = 0; i < BACKEND_SOURCES; i++) {
        if (!counts(scheduler, instr->sources[i]))
            continue;
        backend_for_each_register (number, instr->sources[i]) {
            bool fresh =
                !backend_set_has(&scheduler->live, number) || covers(instr->result, number);
            for (unsigned k = 0; k < i; k++)
                fresh &= !covers(instr->sources[k], number);
            change += fresh;
        }
    }
    return change;
}

/* `ready` stays sorted, with the latest last. */
static void make_ready(uint32_t *ready, uint32_t *count, uint32_t index)
{
    uint32_t at = (*count)++;
    for (; at && ready[at - 1] > index; at--)
        ready[at] = ready[at - 1];
    ready[at] = index;
}

/* Without `greedy`, only an instruction that adds nothing goes out of its turn. */
static void follow(struct scheduler *scheduler, const struct backend_block *block,
                   const struct backend_node *nodes, bool greedy)
{
    struct util_arena *arena = util_arena_create();
    uint32_t count = block->instrs.count, ready_count = 0;
    uint32_t *waiting = UTIL_NEW_ARRAY(arena, uint32_t, (size_t)2 * count),
             *ready = waiting + count;
    struct link **needs = UTIL_NEW_ARRAY(arena, struct link *, count);
    for (uint32_t i = 0; i < count; i++) {
        for (const struct backend_edge *edge = nodes[i].edges; edge; edge = edge->next) {
            struct link *link = UTIL_NEW(arena, struct link);
            *link = (struct link){needs[edge->to], i};
            needs[edge->to] = link;
            waiting[i]++;
        }
        if (!waiting[i])
            ready[ready_count++] = i;
    }
    start_at_end(scheduler, block);
    while (count--) {
        uint32_t best = ready_count - 1;
        int least = growth(scheduler, nodes[ready[best]].instr);
        for (uint32_t i = best; i-- && ready_count - i <= WINDOW && least >= 0;) {
            int change = growth(scheduler, nodes[ready[i]].instr);
            if (change < least && (greedy || change <= 0)) {
                least = change;
                best = i;
            }
        }
        uint32_t index = ready[best];
        memmove(ready + best, ready + best + 1, (--ready_count - best) * sizeof(*ready));
        scheduler->order[count] = nodes[index].instr;
        step_back(scheduler, nodes[index].instr);
        for (const struct link *link = needs[index]; link; link = link->next) {
            if (!--waiting[link->to])
                make_ready(ready, &ready_count, link->to);
        }
    }
    util_arena_destroy(arena);
}

static void keep_if_better(struct scheduler *scheduler, struct backend_block *block, unsigned *best)
{
    unsigned peak = measure(scheduler, block, scheduler->order);
    if (peak < *best) {
        *best = peak;
        memcpy(block->instrs.items, scheduler->order,
               block->instrs.count * sizeof(struct backend_instr *));
    }
}

static void tighten(struct scheduler *scheduler, struct backend_block *block)
{
    unsigned best = measure(scheduler, block, block->instrs.items);
    const struct backend_node *nodes = NULL;
    for (unsigned round = 0; round < 4 && best > scheduler->allowance; round++) {
        if (round == 0)
            nodes = backend_build_graph(&scheduler->grapher, block);
        if (round == 2) {
            struct backend_block reordered = *block;
            reordered.instrs.items = scheduler->order;
            backend_order_by_demand(scheduler->program->arena, nodes, block->instrs.count,
                                    scheduler->order);
            keep_if_better(scheduler, block, &best);
            nodes = backend_build_graph(&scheduler->grapher, &reordered);
        }
        follow(scheduler, block, nodes, round % 2);
        keep_if_better(scheduler, block, &best);
    }
    scheduler->allowance = UTIL_MAX(scheduler->allowance, best);
}

static bool overlap(struct backend_span a, struct backend_span b)
{
    return a.count && b.count && (covers(a, b.first) || covers(b, a.first));
}

static bool must_follow(const struct backend_instr *later, const struct backend_instr *earlier)
{
    unsigned both = later->flags | earlier->flags, ordered = BACKEND_FENCE | BACKEND_FENCED;
    bool depends = overlap(later->result, earlier->result) || both & BACKEND_LAST ||
                   (both & BACKEND_FENCE && later->flags & ordered && earlier->flags & ordered);
    for (unsigned i = 0; i < BACKEND_SOURCES; i++)
        depends |= overlap(later->sources[i], earlier->result) ||
                   overlap(later->result, earlier->sources[i]);
    return depends;
}

/* Its sources are live where it passes in any case, so it adds at most its results. */
static void lift_queued(struct scheduler *scheduler, struct backend_block *block)
{
    struct backend_instr **instrs = block->instrs.items;
    unsigned *pressures = scheduler->pressures;
    measure(scheduler, block, instrs);
    for (uint32_t i = 1; i < block->instrs.count; i++) {
        struct backend_instr *instr = instrs[i];
        unsigned added = pressures[i] > pressures[i - 1] ? pressures[i] - pressures[i - 1] : 0;
        for (uint32_t at = i; instr->queue && at > 1 && i - at < LONGEST_LIFT; at--) {
            if (instrs[at - 1]->queue || must_follow(instr, instrs[at - 1]) ||
                UTIL_MAX(pressures[at - 1], pressures[at - 2]) + instr->result.count + added >
                    scheduler->allowance)
                break;
            instrs[at] = instrs[at - 1];
            instrs[at - 1] = instr;
            pressures[at] = pressures[at - 1] + added;
            pressures[at - 1] = pressures[at - 2] + added;
        }
    }
}

void backend_schedule_tightly(struct backend_program *program, unsigned free_words)
{
    struct scheduler scheduler = {.program = program, .allowance = free_words};
    backend_set_init(&scheduler.live, program);
    backend_grapher_init(&scheduler.grapher, program);
    uint32_t longest = 0;
    for (uint32_t i = 0; i < program->blocks.count; i++)
        longest = UTIL_MAX(longest, program->blocks.items[i]->instrs.count);
    scheduler.order = UTIL_NEW_ARRAY(program->arena, struct backend_instr *, longest);
    scheduler.pressures = UTIL_NEW_ARRAY(program->arena, unsigned, longest);
    for (uint32_t i = 0; i < program->blocks.count; i++)
        tighten(&scheduler, program->blocks.items[i]);
    for (uint32_t i = 0; i < program->blocks.count; i++)
        lift_queued(&scheduler, program->blocks.items[i]);
    program->enough = UTIL_MIN(scheduler.allowance, program->target->files[0].size);
}
