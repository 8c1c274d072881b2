#include "tests/child.h"
#include "util/pool.h"
#include "util/task.h"
#include "util/thread.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { ITEMS = 200, THREADS = 4, ROUNDS = 300 };

struct work {
    _Atomic unsigned next, clashes;
    atomic_bool in_use[THREADS];
    unsigned done[ITEMS];
};

static void take_items(void *data, unsigned thread)
{
    struct work *work = data;
    work->clashes += atomic_exchange(&work->in_use[thread], true);
    for (unsigned item; (item = work->next++) < ITEMS;)
        work->done[item]++;
    work->in_use[thread] = false;
}

static void *count_faults(void *pool)
{
    uintptr_t faults = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct work work = {0};
        util_pool_run(pool, 1 + round % THREADS, take_items, &work);
        faults += work.clashes;
        for (unsigned i = 0; i < ITEMS; i++)
            faults += work.done[i] != 1;
    }
    return (void *)faults;
}

static void two_callers_share_a_pool(void **state UTIL_UNUSED)
{
    struct util_pool *pool = util_pool_create(THREADS);
    pthread_t other;
    assert_true(util_thread_start(&other, "other", count_faults, pool));
    assert_null(count_faults(pool));
    void *faults;
    pthread_join(other, &faults);
    assert_null(faults);
    util_pool_destroy(pool);
}

static void mark_rows(void *data, uint32_t first, uint32_t count)
{
    for (uint32_t row = first; row < first + count; row++)
        ((struct work *)data)->done[row]++;
}

static void bands_cover_each_row_once(void **state UTIL_UNUSED)
{
    struct util_pool *pool = util_pool_create(THREADS);
    for (size_t row_bytes = 1; row_bytes < 1 << 20; row_bytes *= 3) {
        struct work work = {0};
        util_pool_split(pool, ITEMS - 1, row_bytes, mark_rows, &work);
        for (unsigned i = 0; i < ITEMS; i++)
            assert_int_equal(work.done[i], i < ITEMS - 1);
    }
    util_pool_destroy(pool);
}

struct counted {
    struct util_task task;
    unsigned runs;
};

static void count(struct util_task *task)
{
    UTIL_CONTAINER(task, struct counted, task)->runs++;
}

static void a_task_runs_once_whoever_takes_it(void **state UTIL_UNUSED)
{
    static struct counted tasks[ITEMS];
    for (unsigned i = 0; i < ITEMS; i++) {
        tasks[i].task.run = count;
        if (i % 3)
            util_task_start(&tasks[i].task);
    }
    for (unsigned i = ITEMS; i-- > 0;) {
        if (i % 5 == 0)
            util_task_cancel(&tasks[i].task);
        if (i % 5 == 1)
            util_task_withdraw(&tasks[i].task);
        util_task_wait(&tasks[i].task);
        util_task_wait(&tasks[i].task);
        assert_int_equal(tasks[i].runs, 1);
    }
}

/* An allocator hands back a thread's cache in such a destructor, under its own locks. */
static pthread_key_t slow_key;
static atomic_uint tasks_begun, threads_begun, threads_ended;

static void end_slowly(void *value UTIL_UNUSED)
{
    usleep(50000);
    threads_ended++;
}

static void set_slow_key(struct util_task *task)
{
    threads_begun += !pthread_getspecific(slow_key);
    pthread_setspecific(slow_key, task);
    tasks_begun++;
}

static void leave_background_threads_ending(void)
{
    for (unsigned i = 0; i < 3; i++) {
        struct util_task task = {.run = set_slow_key};
        unsigned before = tasks_begun;
        util_task_start(&task);
        while (tasks_begun == before)
            usleep(100);
        util_task_cancel(&task);
    }
}

static void report_whether_all_ended(void)
{
    _exit(!threads_begun || threads_ended != threads_begun);
}

static void exit_beside_ending_threads(void)
{
    threads_begun = threads_ended = 0;
    atexit(report_whether_all_ended);
    leave_background_threads_ending();
    exit(2);
}

static int status_in_child(void (*body)(void))
{
    pid_t child = fork_for_at_most(60);
    if (child == 0)
        body();
    return status_of(child);
}

static void fork_waits_until_background_threads_have_ended(void **state UTIL_UNUSED)
{
    leave_background_threads_ending();
    assert_int_equal(status_in_child(report_whether_all_ended), 0);
}

static void exit_waits_until_background_threads_have_ended(void **state UTIL_UNUSED)
{
    assert_int_equal(status_in_child(exit_beside_ending_threads), 0);
}

static void *read_mask(void *mask)
{
    pthread_sigmask(SIG_BLOCK, NULL, mask);
    return NULL;
}

static void our_threads_take_none_of_the_programs_signals(void **state UTIL_UNUSED)
{
    sigset_t theirs, ours;
    pthread_t thread;
    assert_true(util_thread_start(&thread, "masked", read_mask, &ours));
    pthread_join(thread, NULL);
    read_mask(&theirs);
    assert_true(sigismember(&ours, SIGALRM));
    assert_false(sigismember(&theirs, SIGALRM));
}

int main(void)
{
    pthread_key_create(&slow_key, end_slowly);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_callers_share_a_pool),
        cmocka_unit_test(bands_cover_each_row_once),
        cmocka_unit_test(a_task_runs_once_whoever_takes_it),
        cmocka_unit_test(fork_waits_until_background_threads_have_ended),
        cmocka_unit_test(exit_waits_until_background_threads_have_ended),
        cmocka_unit_test(our_threads_take_none_of_the_programs_signals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
