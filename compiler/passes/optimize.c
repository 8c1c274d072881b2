/* The order of the passes. */
#include "compiler/passes/optimize.h"

#include "util/log.h"

/* A round is linear in the shader's size, and the code is right after any number of them. Each
 * level of nested loops takes two to unroll; other code settles in two or three. */
enum { MAX_ROUNDS = 16 };

bool pass_finished(struct ir_shader *shader, const struct compiler_options *options,
                   const char *name, bool changed)
{
#ifdef NDEBUG
    bool validate = changed && util_debug_enabled(UTIL_DEBUG_VALIDATE);
#else
    bool validate = changed;
#endif
    if (validate)
        ir_validate(shader, name);
    if (changed && options && options->observe)
        options->observe(options->observer_data, name, shader);
    return changed;
}

static void settle(struct ir_shader *shader, const struct compiler_options *options,
                   enum pass_rewrites rewrites, bool move_code, bool unroll)
{
    bool changed = true;
    for (unsigned round = 0; changed && round < MAX_ROUNDS; round++) {
        changed = PASS_RUN(shader, options, pass_simplify, rewrites);
        changed |= PASS_RUN(shader, options, pass_remove_dead_code);
        changed |= PASS_RUN(shader, options, pass_remove_single_loops);
        if (move_code) {
            changed |= PASS_RUN(shader, options, pass_hoist_invariants);
            changed |= PASS_RUN(shader, options, pass_flatten_branches);
        }
        if (unroll)
            changed |= PASS_RUN(shader, options, pass_unroll_loops);
        changed |= PASS_RUN(shader, options, pass_variables_to_values);
    }
}

static void make_values(struct ir_shader *shader, const struct compiler_options *options)
{
    ir_resolve_all(shader);
    PASS_RUN(shader, options, pass_inline);
    PASS_RUN(shader, options, pass_variables_to_values);
}

void pass_clean_up(struct ir_shader *shader, const struct compiler_options *options)
{
    make_values(shader, options);
    settle(shader, options, PASS_EXACT, true, false);
}

void pass_optimize(struct ir_shader *shader, const struct compiler_options *options)
{
    make_values(shader, options);
    if (options->level == 0) {
        PASS_RUN(shader, options, pass_remove_dead_code);
        return;
    }
    if (options->level == 1) {
        settle(shader, options, PASS_EXACT, false, false);
        return;
    }
    PASS_RUN(shader, options, pass_protect_invariants);
    settle(shader, options, PASS_INEXACT, true, true);
    if (PASS_RUN(shader, options, pass_regroup))
        settle(shader, options, PASS_INEXACT, true, false);
    if (PASS_RUN(shader, options, pass_simplify, PASS_FUSE))
        settle(shader, options, PASS_EXACT, true, false);
    PASS_RUN(shader, options, pass_infer_precision);
}
