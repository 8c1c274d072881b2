/* How a program asks counter.c for its count: by a system call that fails and changes nothing. */
#pragma once

#include <unistd.h>

#define BENCH_MARK 0x6d61726b

static inline void bench_mark(void)
{
    lseek(-1, BENCH_MARK, SEEK_SET);
}
