/*
 * Ends work that would go on for hours without spending any loop's budget. It counts a thread's
 * processor time, so a busy machine or a stopped process never sets it off.
 */
#pragma once

#include "util/macros.h"

/* Times are in milliseconds. */
struct soft_watchdog {
    int64_t limit; /* 0 for none */
    int64_t next_look, deadline;
};

void soft_watchdog_start(struct soft_watchdog *watchdog, uint32_t seconds);
/* Call it on the thread that started it. It makes a system call ten times a second at most. */
bool soft_watchdog_expired(struct soft_watchdog *watchdog);
