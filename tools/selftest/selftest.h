/* `drmshader selftest`: its steps, and what it reports of them. */
#pragma once

#include "tools/tools.h"

#include <limits.h>
#include <signal.h>

enum selftest_verdict { SELFTEST_PASS, SELFTEST_SKIP, SELFTEST_FAIL };

struct selftest_step {
    const char *group; /* "ladder", where a failure ends the run, or "suite" */
    char name[NAME_MAX + 1];
    char *path; /* of its shader test; NULL for the step that opens the device */
    enum selftest_verdict verdict;
    char cause[256]; /* unless it passed */
    struct util_text log;
    double seconds;
};

struct selftest {
    const char *device;
    unsigned time_limit;       /* in seconds, for each child process */
    char folder[PATH_MAX / 2]; /* temporary; it holds what goes into the archive */
    struct selftest_step *steps;
    size_t count;
    unsigned totals[SELFTEST_FAIL + 1];
};

/* The signal that asked the run to end, or 0. */
extern volatile sig_atomic_t selftest_interruption;

/* step.c: runs a step in child processes. If it fails, its files stay in the folder. */
void selftest_run_step(const struct selftest *test, struct selftest_step *step);

/* junit.c. Failure sets errno, as it does below. */
bool selftest_write_junit(const struct selftest *test, const char *path);

/* archive.c: adds the system's details to the folder, and packs it as a .tar.gz into `fd`. */
bool selftest_write_archive(const struct selftest *test, int fd);

/* files.c */
typedef char selftest_path[PATH_MAX];
/* The file `NAME.ENDING` in the folder. */
char *selftest_file(selftest_path path, const struct selftest *test, const char *name,
                    const char *ending);
/* Removes the folder's files whose names start so. */
void selftest_remove_files(const struct selftest *test, const char *start);
