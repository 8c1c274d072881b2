/* What one thread of this machine can do with no driver: the work of clear, blit and arithmetic. */
#include "tools/bench/workloads/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 30, CHAINS = 80 };

#ifdef __x86_64__
#define BEST_TARGET __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define BEST_TARGET
#endif

static volatile float factor = 0.99F, sink;

/* This file is compiled with fused multiply-adds and full unrolling. */
BEST_TARGET static void multiply_add(size_t count)
{
    float values[CHAINS], by = factor, sum = 0;
    for (size_t i = 0; i < UTIL_COUNT(values); i++)
        values[i] = (float)i;
    for (size_t done = 0; done < count; done += UTIL_COUNT(values)) {
        for (size_t i = 0; i < UTIL_COUNT(values); i++)
            values[i] = values[i] * by + by;
    }
    for (size_t i = 0; i < UTIL_COUNT(values); i++)
        sum += values[i];
    sink = sum;
}

void measure_machine(const struct frame *frame)
{
    size_t pixels = (size_t)frame->width * frame->height;
    uint8_t *from = bench_pixels(frame->width, frame->height, 4, 1),
            *to = bench_allocate(pixels * 4);
    static const char *const names[] = {"clear", "blit", "arithmetic"};
    for (size_t kind = 0; kind < UTIL_COUNT(names); kind++) {
        double start = 0;
        for (int i = -1; i < REPEATS; i++) {
            if (i == 0)
                start = bench_milliseconds();
            if (kind == 0)
                memset(to, i, pixels * 4);
            else if (kind == 1)
                memcpy(to, from, pixels * 4);
            else
                multiply_add(pixels * MULTIPLY_ADDS);
            __asm__ volatile("" : : "r"(to) : "memory");
        }
        printf("\"%s\": %.6f, ", names[kind], (bench_milliseconds() - start) / REPEATS);
    }
    free(from);
    free(to);
}
