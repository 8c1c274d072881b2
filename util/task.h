/*
 * Slow work, such as compiling, that runs at most once: in the background if there is time, or else
 * on the first thread that needs its result. Thread-safe.
 */
#pragma once

#include "util/macros.h"

/* Initialise with `{.run = function}`. */
struct util_task {
    void (*run)(struct util_task *task);
    _Atomic int state;
    struct util_task *next;
};

/* Offers it to the background thread, which lives only while it has work. fork() and exit() wait
 * until that thread has ended. A task must not call this. */
void util_task_start(struct util_task *task);

/* Takes that offer back, if it has not begun. It still runs when it is needed. */
void util_task_withdraw(struct util_task *task);

/* Runs it here, unless it has already begun. */
void util_task_help(struct util_task *task);

/* The same, and returns once it is done. */
void util_task_wait(struct util_task *task);

/* Returns once it is done or will never run, after which it may be freed. */
void util_task_cancel(struct util_task *task);
