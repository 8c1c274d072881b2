/*
 * Register allocation by first fit. Each word of a file has a bit for each position of the code,
 * and a group goes to the lowest words that are free wherever its own registers are live.
 *
 * The result depends on the order of the groups, so a few orders are tried.
 */
#include "compiler/backend/liveness.h"

#include <stdlib.h>
#include <string.h>

struct candidate {
    uint32_t first, size;
    uint32_t start, weight; /* its first position, and how many it covers */
    uint64_t key;
    uint16_t place;
    uint8_t alignment, phase;
};

enum order { WIDE_FIRST, EARLY_FIRST, HEAVY_FIRST, ORDER_COUNT };

struct allocator {
    struct backend_program *program;
    struct backend_ranges ranges;
    UTIL_ARRAY(struct candidate) candidates;
    uint64_t *busy;
    size_t stride; /* of `busy`, from one word of the file to the next */
    unsigned capacity, unit;
};

/* Tests the segments' bits, or sets them. */
static bool touch(uint64_t *bits, const struct backend_segment *segment, bool set)
{
    for (; segment; segment = segment->next) {
        uint32_t first = segment->start / 64, last = (segment->end - 1) / 64;
        for (uint32_t i = first; i <= last; i++) {
            uint64_t mask = i == first ? UINT64_MAX << segment->start % 64 : UINT64_MAX;
            if (i == last)
                mask &= UINT64_MAX >> (63 - (segment->end - 1) % 64);
            if (set)
                bits[i] |= mask;
            else if (bits[i] & mask)
                return true;
        }
    }
    return false;
}

static bool touch_group(const struct allocator *allocator, const struct candidate *group, bool set)
{
    for (uint32_t i = 0; i < group->size; i++) {
        if (touch(allocator->busy + (group->place + i) * allocator->stride,
                  allocator->ranges.segments[group->first + i], set))
            return true;
    }
    return false;
}

static int compare_keys(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->first < b->first ? -1 : 1;
}

/* The word after the previous instruction's result is best, for targets that repeat an instruction
 * over consecutive registers. */
static bool find_place(const struct allocator *allocator, struct candidate *group,
                       const struct candidate *previous, unsigned used)
{
    if (previous && !group->alignment && previous->start + 2 == group->start) {
        group->place = previous->place + previous->size;
        if (group->place + group->size <= UTIL_ALIGN(used, allocator->unit) &&
            !touch_group(allocator, group, false))
            return true;
    }
    unsigned step = 1u << group->alignment;
    for (group->place = -group->phase & (step - 1);
         group->place + group->size <= allocator->capacity; group->place += step) {
        if (!touch_group(allocator, group, false))
            return true;
    }
    return false;
}

/* Returns the words that it takes, or more than the capacity. */
static unsigned try_order(struct allocator *allocator, enum order order)
{
    struct candidate *groups = allocator->candidates.items;
    for (uint32_t i = 0; i < allocator->candidates.count; i++) {
        uint32_t rank = order == WIDE_FIRST    ? groups[i].size
                        : order == HEAVY_FIRST ? groups[i].weight
                                               : 0;
        if (groups[i].alignment == BACKEND_AT_START)
            rank = UINT32_MAX;
        groups[i].key = (uint64_t)~rank << 32 | groups[i].start;
    }
    qsort(groups, allocator->candidates.count, sizeof(*groups), compare_keys);

    unsigned used = 0;
    bool fits = true;
    for (uint32_t i = 0; fits && i < allocator->candidates.count; i++) {
        struct candidate *group = &groups[i];
        fits = find_place(allocator, group, i ? group - 1 : NULL, used);
        if (fits) {
            touch_group(allocator, group, true);
            used = UTIL_MAX(used, group->place + group->size);
        }
    }
    memset(allocator->busy, 0, used * allocator->stride * sizeof(uint64_t));
    return fits ? used : allocator->capacity + 1;
}

static void find_candidates(struct allocator *allocator, unsigned file)
{
    const struct backend_program *program = allocator->program;
    allocator->candidates.count = 0;
    for (uint32_t first = 0; first < program->registers.count; first++) {
        const struct backend_register *entry = &program->registers.items[first];
        if (entry->group != first || entry->file != file)
            continue;
        struct candidate group = {.first = first, .size = entry->group_size, .start = UINT32_MAX};
        group.alignment = entry->alignment;
        group.phase = entry->phase;
        for (uint32_t i = 0; i < group.size; i++) {
            const struct backend_segment *segment = allocator->ranges.segments[first + i];
            for (; segment; segment = segment->next) {
                group.start = UTIL_MIN(group.start, segment->start);
                group.weight += segment->end - segment->start;
            }
        }
        if (group.weight)
            UTIL_PUSH(program->arena, allocator->candidates, group);
    }
}

static void commit(const struct allocator *allocator)
{
    for (uint32_t i = 0; i < allocator->candidates.count; i++) {
        const struct candidate *group = &allocator->candidates.items[i];
        for (uint32_t k = 0; k < group->size; k++)
            allocator->program->registers.items[group->first + k].place = group->place + k;
    }
}

/* No order can do with fewer words than are live at once. */
static unsigned most_live(const struct allocator *allocator, unsigned file)
{
    const struct backend_program *program = allocator->program;
    int *changes = UTIL_NEW_ARRAY(program->arena, int, allocator->ranges.length + 1);
    for (uint32_t i = 0; i < program->registers.count; i++) {
        const struct backend_segment *segment = allocator->ranges.segments[i];
        for (; segment && program->registers.items[i].file == file; segment = segment->next) {
            changes[segment->start]++;
            changes[segment->end]--;
        }
    }
    int most = 0;
    for (int i = 0, live = 0; i < (int)allocator->ranges.length; i++) {
        live += changes[i];
        most = UTIL_MAX(most, live);
    }
    return (unsigned)most;
}

/* Holds are honoured if they cost no unit of the file. */
static unsigned allocate_file(struct allocator *allocator, const struct backend_ranges ranges[2],
                              unsigned file)
{
    unsigned unit = allocator->program->target->files[file].unit, best = UINT16_MAX;
    unsigned enough = UTIL_MAX(unit, file ? 0 : allocator->program->enough);
    allocator->unit = unit;
    for (unsigned i = ranges[0].segments == ranges[1].segments; i < 2 && best > enough; i++) {
        allocator->ranges = ranges[i];
        find_candidates(allocator, file);
        if (!allocator->candidates.count)
            return 0;
        unsigned least = UTIL_MAX(most_live(allocator, file), enough);
        for (enum order order = 0; order < ORDER_COUNT && best > UTIL_ALIGN(least, unit); order++) {
            unsigned used = try_order(allocator, order);
            if (UTIL_ALIGN(used, unit) < best) {
                best = UTIL_ALIGN(used, unit);
                commit(allocator);
            }
        }
    }
    return best;
}

const struct backend_file *backend_allocate(struct backend_program *program)
{
    const struct backend_file *files = program->target->files;
    struct backend_ranges ranges[2] = {backend_find_ranges(program, true)};
    /* Only a target with delays has holds. */
    ranges[1] = program->target->delay ? backend_find_ranges(program, false) : ranges[0];
    struct allocator allocator = {.program = program, .stride = ranges[0].length / 64 + 1};
    /* Room to spare, so that a failure can say by how much. */
    for (unsigned file = 0; file < BACKEND_FILES; file++)
        allocator.capacity = UTIL_MAX(allocator.capacity, 2u * files[file].size);
    allocator.busy =
        UTIL_NEW_ARRAY(program->arena, uint64_t, allocator.capacity * allocator.stride);

    for (unsigned file = 0; file < BACKEND_FILES && files[file].size; file++) {
        program->used[file] = allocate_file(&allocator, ranges, file);
        if (program->used[file] > files[file].size)
            return &files[file];
    }
    return NULL;
}
