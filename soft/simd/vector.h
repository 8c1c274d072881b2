/* Vectors of eight lanes, which the C compiler splits where the processor's are narrower. */
#pragma once

#include "soft/simd/routines.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define SOFT_PASTE(name, isa) soft_##name##_##isa
#define SOFT_EXPAND(name, isa) SOFT_PASTE(name, isa)
/* A name of its own in each build of this folder. */
#define SOFT_ROUTINE(name) SOFT_EXPAND(name, SOFT_ISA)
#define SOFT_DECLARE(name) __typeof__(*soft_routines_baseline.name) SOFT_ROUTINE(name)

SOFT_DECLARE(gather_vertices);
SOFT_DECLARE(set_up_triangles);
SOFT_DECLARE(set_up_polygon);
SOFT_DECLARE(rasterize);

#define SOFT_INLINE static UTIL_ALWAYS_INLINE
#define SOFT_UNROLL _Pragma("GCC unroll 8")

/* All may be read and written at any address. */
#define SOFT_VECTOR(type, lanes)                                                                   \
    type __attribute__((vector_size((lanes) * sizeof(type)), aligned(1), may_alias))
typedef SOFT_VECTOR(int32_t, 4) int4;
typedef SOFT_VECTOR(int32_t, 8) int8;
typedef SOFT_VECTOR(uint32_t, 8) unsigned8;
typedef SOFT_VECTOR(float, 8) float8;
typedef SOFT_VECTOR(double, 4) double4;
typedef SOFT_VECTOR(float, 4) float4;

SOFT_INLINE int8 splat(int32_t value)
{
    return (int8){0} + value;
}

SOFT_INLINE int4 low_half(int8 value)
{
    return __builtin_shufflevector(value, value, 0, 1, 2, 3);
}

SOFT_INLINE int4 high_half(int8 value)
{
    return __builtin_shufflevector(value, value, 4, 5, 6, 7);
}

SOFT_INLINE int8 join(int4 low, int4 high)
{
#ifdef __AVX2__
    return (int8)_mm256_set_m128i((__m128i)high, (__m128i)low);
#else
    return (int8){low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
#endif
}

/* A bit for each negative lane. */
SOFT_INLINE uint32_t signs(int8 value)
{
#if defined(__AVX2__)
    return (uint32_t)_mm256_movemask_ps((__m256)value);
#elif defined(__SSE2__)
    return (uint32_t)(_mm_movemask_ps((__m128)low_half(value)) |
                      _mm_movemask_ps((__m128)high_half(value)) << 4);
#else
    uint32_t bits = 0;
    for (unsigned i = 0; i < 8; i++)
        bits |= (uint32_t)(value[i] < 0) << i;
    return bits;
#endif
}

/* `mask` has all bits or none in each lane. */
SOFT_INLINE int8 choose(int8 mask, int8 set, int8 clear)
{
#ifdef __AVX2__
    return (int8)_mm256_blendv_ps((__m256)clear, (__m256)set, (__m256)mask);
#else
    return clear ^ ((clear ^ set) & mask);
#endif
}

/* All bits where a < b. The difference must not overflow. */
SOFT_INLINE int8 less(int8 a, int8 b)
{
#ifdef __AVX2__
    return a < b;
#else
    return (int8)((unsigned8)a - (unsigned8)b) >> 31;
#endif
}

SOFT_INLINE int8 minimum(int8 a, int8 b)
{
#ifdef __AVX2__
    return (int8)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return choose(less(a, b), a, b);
#endif
}

SOFT_INLINE int8 maximum(int8 a, int8 b)
{
#ifdef __AVX2__
    return (int8)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return choose(less(a, b), b, a);
#endif
}

/* Transposes the low halves of four vectors, and their high halves. */
SOFT_INLINE void transpose(int8 rows[4])
{
    int8 a = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
    int8 b = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
    int8 c = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
    int8 d = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
    rows[0] = __builtin_shufflevector(a, c, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[1] = __builtin_shufflevector(a, c, 2, 3, 10, 11, 6, 7, 14, 15);
    rows[2] = __builtin_shufflevector(b, d, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[3] = __builtin_shufflevector(b, d, 2, 3, 10, 11, 6, 7, 14, 15);
}
