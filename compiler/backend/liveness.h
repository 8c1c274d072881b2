/* Where each register holds a value that will be read. Runs under a guard. */
#pragma once

#include "compiler/backend/program.h"

/* A set of registers that is emptied at once, by setting `count` to 0. */
struct backend_set {
    uint32_t *members, *positions;
    uint32_t count;
};

void backend_set_init(struct backend_set *set, const struct backend_program *program);

static inline bool backend_set_has(const struct backend_set *set, uint32_t number)
{
    return set->positions[number] < set->count && set->members[set->positions[number]] == number;
}

/* These two return whether the set changed. */
static inline bool backend_set_add(struct backend_set *set, uint32_t number)
{
    if (backend_set_has(set, number))
        return false;
    set->positions[number] = set->count;
    set->members[set->count++] = number;
    return true;
}

static inline bool backend_set_remove(struct backend_set *set, uint32_t number)
{
    if (!backend_set_has(set, number))
        return false;
    uint32_t moved = set->members[--set->count];
    set->members[set->positions[number]] = moved;
    set->positions[moved] = set->positions[number];
    return true;
}

/* Fills each block's lists, and removes the instructions and results that nothing needs. */
void backend_find_liveness(struct backend_program *program);

/* Positions from `start` up to `end`. The inputs are written at 0, and each instruction has one
 * position at which it reads and the next at which it writes. */
struct backend_segment {
    struct backend_segment *next;
    uint32_t start, end;
    uint32_t value; /* the register's number, which the caller may change */
};

struct backend_ranges {
    struct backend_segment **segments; /* for each register, in order */
    uint32_t length;                   /* above every position */
};

/* Needs the blocks' lists. With `holds`, a source stays live for its instruction's `hold`. */
struct backend_ranges backend_find_ranges(const struct backend_program *program, bool holds);
