#include "util/task.h"

#include "util/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { IDLE, QUEUED, RUNNING, DONE };

/* One queue serves the process, because it is the process that exits and forks. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct util_task *first;
    pthread_t thread;
    bool thread_working, thread_joinable;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void unlink_task(struct util_task *task)
{
    if (task->state != QUEUED)
        return;
    struct util_task **link = &queue.first;
    while (*link && *link != task)
        link = &(*link)->next;
    *link = task->next;
    task->state = IDLE;
}

static void run_unlocked(struct util_task *task)
{
    unlink_task(task);
    task->state = RUNNING;
    pthread_mutex_unlock(&queue.lock);
    task->run(task);
    pthread_mutex_lock(&queue.lock);
    task->state = DONE;
    pthread_cond_broadcast(&queue.changed);
}

static void *work(void *data)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.first)
        run_unlocked(queue.first);
    queue.thread_working = false;
    pthread_cond_broadcast(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    return data;
}

/* A thread that has left work() still runs destructors, LLVM's and the allocator's among them. A
 * fork then would leave their locks held in the child. */
static void join_thread(void)
{
    if (queue.thread_joinable)
        pthread_join(queue.thread, NULL);
    queue.thread_joinable = false;
}

/* Tasks that are dropped here still run when they are needed. */
static void lock_when_quiet(void)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.thread_working) {
        while (queue.first)
            unlink_task(queue.first);
        pthread_cond_wait(&queue.changed, &queue.lock);
    }
    join_thread();
}

static void unlock(void)
{
    pthread_mutex_unlock(&queue.lock);
}

/* The parent's threads that were waiting would hold up every broadcast. */
static void unlock_in_child(void)
{
    pthread_cond_init(&queue.changed, NULL);
    unlock();
}

static void quiet(void)
{
    lock_when_quiet();
    unlock();
}

static void quiet_at_thread_exit(void *data UTIL_UNUSED)
{
    quiet();
}

/*
 * LLVM's destructors must not run under a compile. They are registered after any handler of ours,
 * and so would run before it; but the destructors of the exiting thread come before them all.
 */
static void prepare_for_exit(void)
{
    static _Thread_local bool thread_prepared;
    if (!thread_prepared)
        util_at_thread_exit(quiet_at_thread_exit);
    thread_prepared = true;
}

static void watch_process(void)
{
    atexit(quiet);
    pthread_atfork(lock_when_quiet, unlock, unlock_in_child);
}

static void lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_process);
    pthread_mutex_lock(&queue.lock);
}

void util_task_start(struct util_task *task)
{
    prepare_for_exit();
    lock();
    if (!queue.thread_working) {
        join_thread();
        queue.thread_working = util_thread_start(&queue.thread, "drmshader-cc", work, NULL);
        queue.thread_joinable = queue.thread_working;
    }
    if (queue.thread_working && task->state == IDLE) {
        struct util_task **link = &queue.first;
        while (*link)
            link = &(*link)->next;
        *link = task;
        task->next = NULL;
        task->state = QUEUED;
    }
    pthread_mutex_unlock(&queue.lock);
}

void util_task_withdraw(struct util_task *task)
{
    lock();
    unlink_task(task);
    pthread_mutex_unlock(&queue.lock);
}

void util_task_help(struct util_task *task)
{
    if (task->state >= RUNNING)
        return;
    lock();
    if (task->state < RUNNING)
        run_unlocked(task);
    pthread_mutex_unlock(&queue.lock);
}

void util_task_wait(struct util_task *task)
{
    util_task_help(task);
    if (task->state != DONE)
        util_task_cancel(task);
}

void util_task_cancel(struct util_task *task)
{
    lock();
    unlink_task(task);
    while (task->state == RUNNING)
        pthread_cond_wait(&queue.changed, &queue.lock);
    pthread_mutex_unlock(&queue.lock);
}
