#include "util/map.h"

#include "util/hash.h"

#include <string.h>

struct util_map_entry {
    const void *key;
    void *value;
    uint32_t hash, size;
};

static struct util_map_entry *probe(const struct util_map *map, const void *key, size_t size,
                                    uint32_t hash)
{
    for (uint32_t position = hash;; position++) {
        struct util_map_entry *entry = &map->entries[position & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0))
            return entry;
    }
}

static void grow(struct util_map *map)
{
    struct util_map old = *map;
    uint32_t capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = UTIL_NEW_ARRAY(map->arena, struct util_map_entry, capacity);
    map->capacity = capacity;
    for (uint32_t i = 0; i < old.capacity; i++) {
        const struct util_map_entry *entry = &old.entries[i];
        if (entry->key)
            *probe(map, entry->key, entry->size, entry->hash) = *entry;
    }
}

void *util_map_get(const struct util_map *map, const void *key, size_t size)
{
    return map->count ? probe(map, key, size, (uint32_t)util_hash(key, size))->value : NULL;
}

void **util_map_slot(struct util_map *map, const void *key, size_t size)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    uint32_t hash = (uint32_t)util_hash(key, size);
    struct util_map_entry *entry = probe(map, key, size, hash);
    if (!entry->key) {
        *entry = (struct util_map_entry){util_arena_copy(map->arena, key, size), NULL, hash,
                                         (uint32_t)size};
        map->count++;
    }
    return &entry->value;
}
