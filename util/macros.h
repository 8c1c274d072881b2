/* Small helpers that every folder uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTIL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define UTIL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define UTIL_MAX(a, b) ((a) > (b) ? (a) : (b))
/* NaN gives `low`. */
#define UTIL_CLAMP(x, low, high) ((x) > (low) ? UTIL_MIN(x, high) : (low))
#define UTIL_DIVIDE_UP(x, divisor) (((x) + (divisor)-1) / (divisor))
#define UTIL_ALIGN(x, alignment) (UTIL_DIVIDE_UP(x, alignment) * (alignment))
#define UTIL_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define UTIL_PRINTF(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))
#define UTIL_ALWAYS_INLINE inline __attribute__((always_inline))
#define UTIL_UNUSED __attribute__((unused))
#define UTIL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Visits the set bits of a 32-bit mask from the lowest. */
#define util_for_each_bit(bit, mask)                                                               \
    for (uint32_t bit##_left = (mask), bit;                                                        \
         bit##_left && ((bit) = (uint32_t)__builtin_ctz(bit##_left), true);                        \
         bit##_left &= bit##_left - 1)
