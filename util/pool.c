/*
 * A caller waits only for workers that have joined it. So one that is slow to wake, could not be
 * started, or was left behind by a fork costs nothing but its help.
 */
#include "util/pool.h"

#include "util/clock.h"
#include "util/log.h"
#include "util/thread.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The steps of a frame follow each other within microseconds, and waking a thread takes tens of
 * them. So a thread watches for this long before it sleeps, and meanwhile yields to any other. */
enum { WATCH_NANOSECONDS = 100000, SPINS_BETWEEN_YIELDS = 100 };

enum { OPEN = 1 << 30 };

/* A word that threads can wait on. */
struct signal {
    _Atomic uint32_t value, sleepers;
};

struct worker {
    struct util_pool *pool;
    pthread_t thread;
    unsigned number;
};

struct util_pool {
    struct signal round;  /* grows with each piece of work */
    struct signal joined; /* how many workers are in it, and OPEN while more may come */
    void (*body)(void *data, unsigned thread);
    void *data;
    atomic_bool busy, stopping;
    unsigned size, started;
    pid_t process;                       /* that the workers are in */
    int64_t period_start, period_shared; /* for the debug switch, in nanoseconds */
    struct worker workers[];
};

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

static void wait_while(struct signal *signal, uint32_t value)
{
    int64_t end = util_now() + WATCH_NANOSECONDS;
    do {
        for (unsigned i = 0; i < SPINS_BETWEEN_YIELDS; i++) {
            if (atomic_load(&signal->value) != value)
                return;
            relax();
        }
        sched_yield();
    } while (util_now() < end);

    atomic_fetch_add(&signal->sleepers, 1);
    while (atomic_load(&signal->value) == value)
        syscall(SYS_futex, &signal->value, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
    atomic_fetch_sub(&signal->sleepers, 1);
}

static void wake(struct signal *signal, int count)
{
    if (atomic_load(&signal->sleepers))
        syscall(SYS_futex, &signal->value, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

static bool join(struct util_pool *pool)
{
    uint32_t joined = atomic_load(&pool->joined.value);
    while (joined & OPEN) {
        if (atomic_compare_exchange_weak(&pool->joined.value, &joined, joined + 1))
            return true;
    }
    return false;
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct util_pool *pool = worker->pool;
    for (;;) {
        uint32_t round = atomic_load(&pool->round.value);
        if (atomic_load(&pool->stopping))
            return NULL;
        if (join(pool)) {
            pool->body(pool->data, worker->number);
            if (atomic_fetch_sub(&pool->joined.value, 1) == 1)
                wake(&pool->joined, 1);
        }
        wait_while(&pool->round, round);
    }
}

struct util_pool *util_pool_create(unsigned threads)
{
    struct util_pool *pool = calloc(1, sizeof(*pool) + threads * sizeof(struct worker));
    if (pool)
        pool->size = threads;
    return pool;
}

void util_pool_destroy(struct util_pool *pool)
{
    if (pool && pool->process == getpid()) {
        atomic_store(&pool->stopping, true);
        atomic_fetch_add(&pool->round.value, 1);
        wake(&pool->round, INT_MAX);
        for (unsigned i = 0; i < pool->started; i++)
            pthread_join(pool->workers[i].thread, NULL);
    }
    free(pool);
}

void util_pool_forget_workers(struct util_pool *pool)
{
    *pool = (struct util_pool){.size = pool->size};
}

static void start_workers(struct util_pool *pool, unsigned count)
{
    while (pool->started < count) {
        if (!pool->started)
            pool->process = getpid();
        struct worker *worker = &pool->workers[pool->started];
        *worker = (struct worker){.pool = pool, .number = pool->started + 1};
        if (!util_thread_start(&worker->thread, "drmshader", work, worker)) {
            pool->size = pool->started + 1;
            return;
        }
        pool->started++;
    }
}

/* Amdahl's fraction, for a program that is always busy: the time outside the pool, over that and
 * the time of all the pool's threads inside it. */
static void report_serial_share(struct util_pool *pool, int64_t start)
{
    int64_t end = util_now();
    if (!pool->period_start)
        pool->period_start = start;
    pool->period_shared += end - start;
    if (end - pool->period_start < 1000000000)
        return;
    double alone = (double)(end - pool->period_start - pool->period_shared);
    util_debug(UTIL_DEBUG_SERIAL, "serial share %.2f%%",
               100 * alone / (alone + (double)pool->period_shared * pool->size));
    pool->period_start = end;
    pool->period_shared = 0;
}

void util_pool_run(struct util_pool *pool, unsigned threads,
                   void (*body)(void *data, unsigned thread), void *data)
{
    if (threads < 2 || atomic_exchange(&pool->busy, true)) {
        body(data, 0);
        return;
    }
    int64_t start = util_debug_enabled(UTIL_DEBUG_SERIAL) ? util_now() : 0;
    unsigned helpers = UTIL_MIN(threads, pool->size) - 1;
    start_workers(pool, helpers);
    pool->body = body;
    pool->data = data;
    atomic_store(&pool->joined.value, OPEN);
    atomic_fetch_add(&pool->round.value, 1);
    wake(&pool->round, (int)helpers);

    body(data, 0);

    for (uint32_t left = atomic_fetch_sub(&pool->joined.value, OPEN) - OPEN; left;
         left = atomic_load(&pool->joined.value))
        wait_while(&pool->joined, left);
    if (start)
        report_serial_share(pool, start);
    atomic_store(&pool->busy, false);
}

struct bands {
    _Atomic uint32_t next;
    uint32_t rows, step;
    void (*body)(void *data, uint32_t first, uint32_t count);
    void *data;
};

static void take_bands(void *data, unsigned thread UTIL_UNUSED)
{
    struct bands *bands = data;
    for (uint32_t first; (first = atomic_fetch_add(&bands->next, bands->step)) < bands->rows;)
        bands->body(bands->data, first, UTIL_MIN(bands->step, bands->rows - first));
}

void util_pool_split(struct util_pool *pool, uint32_t rows, size_t row_bytes,
                     void (*body)(void *data, uint32_t first, uint32_t count), void *data)
{
    enum { BAND_BYTES = 64 << 10, BYTES_FOR_A_THREAD = 256 << 10 };
    size_t threads = UTIL_MIN(rows * row_bytes / BYTES_FOR_A_THREAD, (size_t)UTIL_MAX_THREADS);
    if (!pool || threads < 2) {
        body(data, 0, rows);
        return;
    }
    struct bands bands = {0, rows, (uint32_t)UTIL_DIVIDE_UP(BAND_BYTES, row_bytes), body, data};
    util_pool_run(pool, (unsigned)threads, take_bands, &bands);
}
