/* Threads that help a caller with one piece of work at a time. Thread-safe. */
#pragma once

#include "util/macros.h"

enum { UTIL_MAX_THREADS = 64 };

struct util_pool;

/* `threads` counts the caller. None is started before it is needed. NULL when out of memory. */
struct util_pool *util_pool_create(unsigned threads);
void util_pool_destroy(struct util_pool *pool);
/* For the child of a fork, before it has other threads. The pool starts new workers. */
void util_pool_forget_workers(struct util_pool *pool);

/*
 * Calls `body` on this thread, with number 0, and wakes `threads` - 1 others. Any worker that is
 * awake may join before that call returns, with a number of its own below the pool's size. So a
 * body should take items from a shared counter until none is left. Returns when all have.
 */
void util_pool_run(struct util_pool *pool, unsigned threads,
                   void (*body)(void *data, unsigned thread), void *data);

/* Calls `body` on bands of rows, on several threads if there are enough bytes to pay for that. The
 * pool may be NULL. */
void util_pool_split(struct util_pool *pool, uint32_t rows, size_t row_bytes,
                     void (*body)(void *data, uint32_t first, uint32_t count), void *data);
