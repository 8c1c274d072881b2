/*
 * Ends work that would go on for hours without spending any loop's budget. It counts a thread's
 * processor time, so a busy machine or a stopped process never sets it off.
 */
#pragma once

#include "util/error.h"

/* Times are in milliseconds. */
struct util_watchdog {
    int64_t limit; /* 0 for none */
    int64_t next_look, deadline;
};

/* The limit that the user wants. Returns false if DRMSHADER_WATCHDOG is not a number. */
bool util_watchdog_seconds(unsigned *seconds, struct util_error *error);

void util_watchdog_start(struct util_watchdog *watchdog, uint32_t seconds);
/* Call it on the thread that started it. It makes a system call ten times a second at most. */
bool util_watchdog_expired(struct util_watchdog *watchdog);
