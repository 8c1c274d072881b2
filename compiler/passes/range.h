/*
 * Range analysis: bounds that hold for a value on every target, in every lane, active or not.
 * Results are worked out on demand and remembered. Runs under a guard.
 */
#pragma once

#include "compiler/passes/edit.h"

struct pass_range {
    /* Of a float. Here -0 counts as less than +0, so a `low` of +0 rules out -0. */
    float low, high;
    bool maybe_nan;
    uint32_t bits; /* of an integer or boolean: those that may be set */
};

struct pass_ranges {
    struct pass_table known;
};

void pass_ranges_init(struct pass_ranges *ranges, struct util_arena *arena);

/* Looks a limited way up the sources, so asking in the order of the text gives the most. */
struct pass_range pass_range_of(struct pass_ranges *ranges, struct ir_ref ref, unsigned channel);
