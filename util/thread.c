#include "util/thread.h"

#include <sched.h>
#include <signal.h>

static bool start(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *data),
                  void *data)
{
    /* Faults stay unblocked, so that a program's handler, as for a truncated file, still runs. */
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSYS);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool started = pthread_create(thread, attributes, body, data) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

bool util_thread_start(pthread_t *thread, const char *name, void *(*body)(void *data), void *data)
{
    bool started = start(thread, NULL, body, data);
    if (started)
        pthread_setname_np(*thread, name);
    return started;
}

bool util_thread_call(size_t stack_bytes, void *(*body)(void *data), void *data)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    bool started = start(&thread, &attributes, body, data);
    pthread_attr_destroy(&attributes);
    if (started)
        pthread_join(thread, NULL);
    return started;
}

/* glibc's hook for C++ thread-local destructors, and the handle that keeps this library loaded. */
extern int at_thread_exit(void (*function)(void *data), void *data,
                          void *library) __asm__("__cxa_thread_atexit_impl") __attribute__((weak));
extern void *library_handle __asm__("__dso_handle") __attribute__((visibility("hidden")));

void util_at_thread_exit(void (*function)(void *unused))
{
    if (at_thread_exit)
        at_thread_exit(function, NULL, &library_handle);
}

unsigned util_processor_count(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof(set), &set) == 0 ? (unsigned)CPU_COUNT(&set) : 1;
}
