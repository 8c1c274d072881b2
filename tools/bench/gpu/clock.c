/* Preloaded into glmark2, so that two drivers draw the same frames however long they take. */
#include <stdint.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))
#define STEP_NANOSECONDS 10000000

/* std::chrono::steady_clock::now(), which no driver calls. */
EXPORT int64_t steady_clock_now(void) __asm__("_ZNSt6chrono3_V212steady_clock3nowEv");

int64_t steady_clock_now(void)
{
    static int64_t now;
    return now += STEP_NANOSECONDS;
}

EXPORT void srand(unsigned seed)
{
    (void)seed;
    srandom(1);
}
