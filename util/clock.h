/* Time, for deadlines and durations. Thread-safe. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t util_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Nanoseconds on CLOCK_MONOTONIC, which is also the clock of the kernel's deadlines. */
static inline int64_t util_now(void)
{
    return util_nanoseconds(CLOCK_MONOTONIC);
}
