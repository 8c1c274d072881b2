/*
 * The default floating-point state, for arithmetic on a shader's behalf on the program's thread.
 * The program's rounding must not reach a result, nor its traps fire on one.
 */
#pragma once

#include <fenv.h>
#include <stdbool.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

struct util_float_state {
    bool changed;
    fenv_t callers;
};

static inline void util_float_state_enter(struct util_float_state *state)
{
#ifdef __SSE2__
    state->changed = (_mm_getcsr() & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK;
#else
    state->changed = fegetround() != FE_TONEAREST || fegetexcept() > 0;
#endif
    if (state->changed) {
        fegetenv(&state->callers);
        fesetenv(FE_DFL_ENV);
    }
}

static inline void util_float_state_leave(const struct util_float_state *state)
{
    if (state->changed)
        fesetenv(&state->callers);
}
