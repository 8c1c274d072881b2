/* Running part of a cmocka test in a child process. */
#pragma once

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* As fork(), but a fault ends the child, and so does running for that long. */
static inline pid_t fork_for_at_most(unsigned seconds)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        /* cmocka's handlers would go on to the next test. */
        for (int number = 1; number < 32; number++)
            signal(number, SIG_DFL);
        alarm(seconds);
    }
    return child;
}

/* Waits for it to end. The status is as waitpid() gives it. */
static inline int status_of(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}
