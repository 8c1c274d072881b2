#include "soft/uses.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 32, LARGEST_KEPT = 1024 };

static struct soft_use *probe(const struct soft_uses *uses, const struct device_resource *resource)
{
    uint32_t at = (uint32_t)((uintptr_t)resource * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; at++) {
        struct soft_use *use = &uses->slots[at & (uses->capacity - 1)];
        if (!use->resource || use->resource == resource)
            return use;
    }
}

struct soft_use *soft_uses_find(const struct soft_uses *uses,
                                const struct device_resource *resource)
{
    struct soft_use *use = uses->count ? probe(uses, resource) : NULL;
    return use && use->resource ? use : NULL;
}

static bool grow(struct soft_uses *uses)
{
    struct soft_uses larger = {.count = uses->count,
                               .capacity = UTIL_MAX(uses->capacity * 2, (uint32_t)FIRST_CAPACITY)};
    larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
    if (!larger.slots)
        return false;
    for (uint32_t i = 0; i < uses->capacity; i++) {
        if (uses->slots[i].resource)
            *probe(&larger, uses->slots[i].resource) = uses->slots[i];
    }
    free(uses->slots);
    *uses = larger;
    return true;
}

struct soft_use *soft_uses_add(struct soft_uses *uses, struct device_resource *resource)
{
    if (uses->count * 2 >= uses->capacity && !grow(uses))
        return NULL;
    struct soft_use *use = probe(uses, resource);
    if (!use->resource) {
        use->resource = device_resource_ref(resource);
        uses->count++;
    }
    return use;
}

void soft_uses_clear(struct soft_uses *uses)
{
    bool mostly_empty = uses->capacity > LARGEST_KEPT && uses->count < uses->capacity / 16;
    for (struct soft_use *use = uses->slots; uses->count; use++) {
        if (use->resource) {
            device_resource_unref(use->resource);
            *use = (struct soft_use){0};
            uses->count--;
        }
    }
    if (mostly_empty) {
        free(uses->slots);
        *uses = (struct soft_uses){0};
    }
}

void soft_uses_finish(struct soft_uses *uses)
{
    soft_uses_clear(uses);
    free(uses->slots);
    *uses = (struct soft_uses){0};
}
