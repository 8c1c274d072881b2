/* How a program speaks to counter.c: by a system call that fails and changes nothing. */
#pragma once

#include <unistd.h>

enum bench_mark { BENCH_REPORT = 0x6d61726b, BENCH_PAUSE, BENCH_RESUME };

static inline void bench_mark(enum bench_mark mark)
{
    lseek(-1, mark, SEEK_SET);
}
