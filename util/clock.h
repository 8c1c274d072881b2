/* Time, for deadlines and durations. Thread-safe. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Nanoseconds on CLOCK_MONOTONIC, which is also the clock of the kernel's deadlines. */
static inline int64_t util_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
