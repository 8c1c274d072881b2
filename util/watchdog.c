#include "util/watchdog.h"

#include "util/clock.h"
#include "util/log.h"

enum { MILLISECONDS_BETWEEN_LOOKS = 100, USUAL_SECONDS = 30 };

static int64_t milliseconds(clockid_t clock)
{
    return util_nanoseconds(clock) / 1000000;
}

bool util_watchdog_seconds(unsigned *seconds, struct util_error *error)
{
    *seconds = USUAL_SECONDS;
    return util_environment_number("DRMSHADER_WATCHDOG", 0, INT32_MAX, seconds, error);
}

void util_watchdog_start(struct util_watchdog *watchdog, uint32_t seconds)
{
    *watchdog = (struct util_watchdog){.limit = (int64_t)seconds * 1000,
                                       .next_look = milliseconds(CLOCK_MONOTONIC_COARSE) +
                                                    MILLISECONDS_BETWEEN_LOOKS};
}

bool util_watchdog_expired(struct util_watchdog *watchdog)
{
    int64_t now = milliseconds(CLOCK_MONOTONIC_COARSE);
    if (now < watchdog->next_look || !watchdog->limit)
        return false;
    watchdog->next_look = now + MILLISECONDS_BETWEEN_LOOKS;
    /* The count begins at the first look, so that ordinary work never asks the kernel. */
    int64_t used = milliseconds(CLOCK_THREAD_CPUTIME_ID);
    if (!watchdog->deadline)
        watchdog->deadline = used + watchdog->limit;
    return used >= watchdog->deadline;
}
