/* A hash table from byte strings to pointers, in an arena and for use under a guard. */
#pragma once

#include "util/arena.h"

/* Initialise with `{.arena = arena}`. */
struct util_map {
    struct util_arena *arena;
    struct util_map_entry *entries;
    uint32_t count, capacity;
};

/* Returns NULL for a key that is absent. */
void *util_map_get(const struct util_map *map, const void *key, size_t size);

/* Returns where the key's value is held, until the next insertion. A new key is copied, and its
 * value is NULL. */
void **util_map_slot(struct util_map *map, const void *key, size_t size);
