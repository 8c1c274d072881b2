/* The CPU device, as its own files see it. */
#pragma once

#include "device/implementation.h"
#include "util/pool.h"

struct soft_device {
    struct device base;

    const struct soft_routines *routines;
    unsigned threads, watchdog_seconds;
    uint8_t layout, isa, lanes;
};

static inline struct soft_device *soft_device(struct device *device)
{
    return UTIL_CONTAINER(device, struct soft_device, base);
}
