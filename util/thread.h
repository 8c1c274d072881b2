/* Threads of ours in someone else's process. */
#pragma once

#include "util/macros.h"

#include <pthread.h>

/* Starts a thread that takes none of the program's signals. False if the system refuses. */
bool util_thread_start(pthread_t *thread, const char *name, void *(*body)(void *data), void *data);

/* Calls `body` on such a thread, with a stack of that size, and waits for it. */
bool util_thread_call(size_t stack_bytes, void *(*body)(void *data), void *data);

/* Calls `function` with NULL when this thread ends or calls exit(), before any handler of exit().
 * Does nothing if the C library cannot. */
void util_at_thread_exit(void (*function)(void *unused));

/* How many processors this process may run on. */
unsigned util_processor_count(void);
