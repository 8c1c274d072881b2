/*
 * The whole pipeline, and what it tries when the registers do not suffice: narrower schedules, then
 * the shader's own order and vectors, then the stack. The last resort keeps every value on the
 * stack and gives each node an instruction, which needs five registers at most.
 */
#include "compiler/ppir/compile.h"

#include "compiler/passes/passes.h"

enum {
    CAUTIOUS_ROUND = 6, /* of spilling */
    LAST_ROUND = 10,
    FRESH_REACH = 3,
};

/* The first that fits wins. Going on to the others would save under 1% of the instructions. */
static const struct ppir_policy policies[] = {
    {96, 20, true}, {96, 12, false}, {16, 16, true}, {6, 12, false}, {1, 0, false},
};

struct attempt {
    struct ppir_program program;
    struct util_arena *scratch; /* holds the dependencies */
    uint64_t cost;
};

static void analyze(struct attempt *attempt)
{
    util_arena_destroy(attempt->scratch);
    attempt->scratch = util_arena_create();
    ppir_find_endings(&attempt->program);
    ppir_find_live_out(&attempt->program, attempt->scratch);
    ppir_find_dependencies(&attempt->program, attempt->scratch);
}

static void prepare(struct attempt *attempt, const struct ppir_graph *graph, bool rearranges)
{
    struct ppir_program *program = &attempt->program;
    *attempt = (struct attempt){
        .program = {graph->arena, &graph->uniforms, .stack_size = graph->stack_size},
        .scratch = util_arena_create(),
    };
    ppir_vectorize(program, graph, rearranges);
    if (rearranges)
        ppir_order(program, attempt->scratch);
    ppir_coalesce(program, attempt->scratch);
    ppir_straighten(program, attempt->scratch);
    analyze(attempt);
}

static bool fit(struct attempt *attempt)
{
    for (size_t i = 0; i < UTIL_COUNT(policies); i++) {
        ppir_schedule(&attempt->program, attempt->scratch, policies[i]);
        if (ppir_allocate(&attempt->program, attempt->scratch))
            return true;
    }
    return false;
}

static void fit_with_stack(struct attempt *attempt)
{
    struct ppir_program *program = &attempt->program;
    for (unsigned round = 0; round <= LAST_ROUND; round++) {
        struct ppir_policy policy = {round < CAUTIOUS_ROUND ? 8 : round < LAST_ROUND, 12, false};
        attempt->cost = ppir_schedule(program, attempt->scratch, policy);
        if (round && ppir_allocate(program, attempt->scratch))
            return;
        bool *spilled = ppir_choose_spills(program, attempt->scratch);
        if (!spilled)
            return;
        for (uint32_t i = 0; i < program->registers.count; i++)
            spilled[i] =
                (spilled[i] || round == LAST_ROUND - 1) && !program->registers.items[i].temporary;
        ppir_spill(program, attempt->scratch, spilled, round < 2 ? FRESH_REACH : 0);
        analyze(attempt);
    }
    util_fail(UTIL_INTERNAL, "the registers do not suffice with every value on the stack");
}

static struct attempt *find_code(const struct ppir_graph *graph, struct attempt attempts[2])
{
    prepare(&attempts[0], graph, true);
    if (fit(&attempts[0]))
        return &attempts[0];
    prepare(&attempts[1], graph, false);
    if (fit(&attempts[1]))
        return &attempts[1];
    fit_with_stack(&attempts[0]);
    fit_with_stack(&attempts[1]);
    return &attempts[attempts[1].cost < attempts[0].cost];
}

/* Returns false if the uniforms do not fit. */
static bool generate(const struct compiler_program *program, const struct ir_shader *shader,
                     const struct compiler_mali_key *key, bool frugal,
                     struct backend_mali_code *code)
{
    struct util_arena *arena = code->arena, *work = util_arena_create();
    struct ppir_graph graph = {
        .arena = work,
        .uniforms = {.arena = work,
                     .known = {.arena = work},
                     .buffer_slots = program->uniform_slots},
        .frugal = frugal,
        .known = {.arena = work},
    };
    struct attempt attempts[2] = {0};
    ppir_select(&graph, shader, key, &code->public);
    ppir_count_uses(&graph);
    ppir_move_factors(&graph);
    ppir_absorb_modifiers(&graph);
    ppir_assemble(&find_code(&graph, attempts)->program, &graph.uniforms, arena, &code->public);
    bool fits = code->public.constant_count <= COMPILER_MALI_FRAGMENT_CONSTANTS &&
                backend_finish_recipe(&graph.uniforms, arena, &code->recipe);
    util_arena_destroy(attempts[0].scratch);
    util_arena_destroy(attempts[1].scratch);
    util_arena_destroy(work);
    return fits;
}

void ppir_compile(const struct compiler_program *program, const struct compiler_mali_key *key,
                  const struct compiler_options *options, struct backend_mali_code *code)
{
    struct ir_shader *shader = ir_shader_clone(program->stages[COMPILER_FRAGMENT]);
    pass_specialize(shader, &key->variant, options);
    ppir_lower(shader, program->level, options);
    if (!generate(program, shader, key, false, code) && !generate(program, shader, key, true, code))
        util_fail(UTIL_LIMIT, "it reads more than %d vectors of uniforms",
                  COMPILER_MALI_FRAGMENT_CONSTANTS);
    ir_shader_destroy(shader);
}
