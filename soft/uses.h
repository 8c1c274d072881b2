/* The resources that recorded work reads, each held by one reference. */
#pragma once

#include "device/device.h"

struct soft_use {
    struct device_resource *resource;
    bool sampled;
    uint32_t fetched; /* the last round of geometry that reads it as vertices or indices, or 0 */
};

/* Zero is empty. */
struct soft_uses {
    struct soft_use *slots;
    uint32_t count, capacity;
};

/* NULL if it is not used. */
struct soft_use *soft_uses_find(const struct soft_uses *uses,
                                const struct device_resource *resource);
/* Finds or adds it. NULL when out of memory. */
struct soft_use *soft_uses_add(struct soft_uses *uses, struct device_resource *resource);
void soft_uses_clear(struct soft_uses *uses);
void soft_uses_finish(struct soft_uses *uses);
