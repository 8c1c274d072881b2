/*
 * Allocation by component. For each point of the schedule, a mask says which of the 24 components
 * are taken. Each virtual register in turn goes to the first real one that has room for its cells
 * in some order.
 */
#include "compiler/ppir/compile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ALL_TAKEN ((1u << 4 * PPIR_REGISTERS) - 1)
/* Bounds the time that a choice of spills takes. */
#define MAX_DEMAND (1u << 28)

struct request {
    float rank; /* the lowest goes first */
    uint32_t number, start, length;
    unsigned cells; /* those that reach a register */
};

struct allocator {
    struct ppir_program *program;
    struct ppir_range **ranges;
    uint32_t *taken, points;
    struct request *requests;
    uint32_t count;
    uint64_t demand; /* cells times points */
};

static void begin(struct allocator *allocator, struct ppir_program *program,
                  struct util_arena *scratch)
{
    *allocator = (struct allocator){
        .program = program,
        .ranges = ppir_find_ranges(program, scratch, true),
        .points = PPIR_POINTS * program->pools.count,
        .requests = UTIL_NEW_ARRAY(scratch, struct request, program->registers.count),
    };
    allocator->taken = UTIL_NEW_ARRAY(scratch, uint32_t, allocator->points);
    for (uint32_t number = 0; number < program->registers.count; number++) {
        struct request request = {.number = number, .start = UINT32_MAX};
        for (unsigned i = 0; i < 4; i++) {
            for (const struct ppir_range *at = allocator->ranges[4 * number + i]; at;
                 at = at->next) {
                request.cells |= 1u << i;
                request.start = UTIL_MIN(request.start, at->start);
                request.length += at->end - at->start;
            }
        }
        allocator->demand += request.length;
        if (request.cells)
            allocator->requests[allocator->count++] = request;
    }
}

/* Gives each of `cells` one of its `options`. The last components go first, because varyings need
 * the first. Recursion is four deep. */
static bool match(unsigned cells, const unsigned options[4], unsigned used, uint8_t components[4])
{
    if (!cells)
        return true;
    unsigned cell = 31 - __builtin_clz(cells);
    for (unsigned free = options[cell] & ~used; free; free &= ~(1u << components[cell])) {
        components[cell] = 31 - __builtin_clz(free);
        if (match(cells & ~(1u << cell), options, used | 1u << components[cell], components))
            return true;
    }
    return false;
}

static bool place(struct allocator *allocator, const struct request *request)
{
    struct ppir_program *program = allocator->program;
    struct ppir_register *target = &program->registers.items[request->number];
    struct ppir_range *const *ranges = &allocator->ranges[(size_t)4 * request->number];
    uint32_t busy[4] = {0};
    util_for_each_bit (i, request->cells) {
        for (const struct ppir_range *at = ranges[i]; at; at = at->next) {
            for (uint32_t point = at->start; point < at->end && busy[i] != ALL_TAKEN; point++)
                busy[i] |= allocator->taken[point];
        }
    }
    for (target->number = 0; target->number < PPIR_REGISTERS; target->number++) {
        unsigned options[4];
        for (unsigned i = 0; i < 4; i++)
            options[i] = ~busy[i] >> 4 * target->number & (target->pinned ? 1u << i : 15);
        if (match(request->cells, options, 0, target->components))
            break;
    }
    if (target->number == PPIR_REGISTERS)
        return false;
    util_for_each_bit (i, request->cells) {
        for (const struct ppir_range *at = ranges[i]; at; at = at->next) {
            for (uint32_t point = at->start; point < at->end; point++)
                allocator->taken[point] |= 1u << (4 * target->number + target->components[i]);
        }
    }
    program->registers_used = UTIL_MAX(program->registers_used, target->number + 1u);
    return true;
}

static int compare_requests(const void *left, const void *right)
{
    const struct request *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

/* Without `failed`, stops at the first register that finds no place. */
static bool place_all(struct allocator *allocator, bool *failed)
{
    bool fits = true;
    qsort(allocator->requests, allocator->count, sizeof(struct request), compare_requests);
    memset(allocator->taken, 0, allocator->points * sizeof(*allocator->taken));
    allocator->program->registers_used = 1;
    for (uint32_t i = 0; i < allocator->count && (fits || failed); i++) {
        if (place(allocator, &allocator->requests[i]))
            continue;
        fits = false;
        if (failed)
            failed[allocator->requests[i].number] = true;
    }
    return fits;
}

/* Wide and pinned registers have the least choice, and narrow ones fill the gaps. */
bool ppir_allocate(struct ppir_program *program, struct util_arena *scratch)
{
    struct allocator allocator;
    begin(&allocator, program, scratch);
    if (allocator.demand > (uint64_t)allocator.points * 4 * PPIR_REGISTERS)
        return false;
    for (uint32_t i = 0; i < allocator.count; i++) {
        struct request *request = &allocator.requests[i];
        int width = UTIL_MIN(__builtin_popcount(request->cells), 3);
        bool pinned = program->registers.items[request->number].pinned;
        request->rank = (float)-(2 * width + (pinned && width < 3));
    }
    return place_all(&allocator, NULL);
}

/* A register that is busy for the room that it takes goes first, and what is left over leaves. */
bool *ppir_choose_spills(struct ppir_program *program, struct util_arena *scratch)
{
    struct allocator allocator;
    float *traffic = UTIL_NEW_ARRAY(scratch, float, program->registers.count);
    bool *failed = UTIL_NEW_ARRAY(scratch, bool, program->registers.count);
    begin(&allocator, program, scratch);
    if (allocator.demand > MAX_DEMAND)
        util_fail(UTIL_LIMIT, "it keeps too many values for too long");
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        float weight = (float)ppir_block_weight(program->blocks.items[b]);
        ppir_for_each_node (node, program->blocks.items[b]) {
            if (node->count && node->action.opcode != PPIR_INTERPOLATE)
                traffic[node->results[0] / 4] += 2 * weight;
            for (unsigned k = 0; k < PPIR_SOURCES; k++) {
                if (ppir_cells_read(&node->sources[k]))
                    traffic[node->sources[k].items[0] / 4] += weight;
            }
        }
    }
    for (uint32_t i = 0; i < allocator.count; i++) {
        struct request *request = &allocator.requests[i];
        request->rank = program->registers.items[request->number].temporary
                            ? -INFINITY
                            : -traffic[request->number] / (float)request->length;
    }
    return place_all(&allocator, failed) ? NULL : failed;
}
