/*
 * The floating-point mode that kernels run in: rounding to nearest, no traps, and denormals as
 * zero. Writing the control register is slow, so a thread that is in this mode already only reads
 * it.
 */
#pragma once

#include <stdint.h>

#ifdef __SSE2__
#include <xmmintrin.h>

enum {
    LLVM_MXCSR_DAZ = 1 << 6,
    LLVM_FLOAT_MODE = _MM_MASK_MASK | _MM_FLUSH_ZERO_ON | LLVM_MXCSR_DAZ
};

/* Returns what llvm_float_mode_leave() needs. */
static inline uint32_t llvm_float_mode_enter(void)
{
    uint32_t saved = _mm_getcsr();
    if ((saved & ~_MM_EXCEPT_MASK) != LLVM_FLOAT_MODE)
        _mm_setcsr(LLVM_FLOAT_MODE);
    return saved;
}

static inline void llvm_float_mode_leave(uint32_t saved)
{
    if ((saved & ~_MM_EXCEPT_MASK) != LLVM_FLOAT_MODE)
        _mm_setcsr(saved);
}
#elif defined(__aarch64__) || (defined(__arm__) && defined(__ARM_FP))
#include <fpu_control.h>

/* 32-bit NEON always flushes and gives the default NaN, so scalars are made to do the same. */
enum {
    LLVM_FLUSH_TO_ZERO = 1 << 24,
    LLVM_DEFAULT_NAN = 1 << 25,
    LLVM_FLOAT_CONTROLS = 0x07f79f00, /* all but the flags of results */
    LLVM_FLOAT_MODE = LLVM_FLUSH_TO_ZERO | (sizeof(void *) == 4 ? LLVM_DEFAULT_NAN : 0),
};

static inline uint32_t llvm_float_mode_enter(void)
{
    fpu_control_t saved, mode = LLVM_FLOAT_MODE;
    _FPU_GETCW(saved);
    if ((saved & LLVM_FLOAT_CONTROLS) != mode)
        _FPU_SETCW(mode);
    return saved;
}

static inline void llvm_float_mode_leave(uint32_t saved)
{
    if ((saved & LLVM_FLOAT_CONTROLS) != LLVM_FLOAT_MODE)
        _FPU_SETCW(saved);
}
#else
#include <fenv.h>

/* Other processors interpret, and keep their denormals. */
static inline uint32_t llvm_float_mode_enter(void)
{
    int saved = fegetround();
    if (saved != FE_TONEAREST)
        fesetround(FE_TONEAREST);
    return (uint32_t)saved;
}

static inline void llvm_float_mode_leave(uint32_t saved)
{
    if (saved != FE_TONEAREST)
        fesetround((int)saved);
}
#endif
