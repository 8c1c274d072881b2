/*
 * Random programs on the virtual Mali's geometry processor. Their position becomes one more
 * varying, so that it can be compared without the viewport.
 */
#include "compiler/backend/stage.h"
#include "compiler/passes/edit.h"
#include "tests/gpir/harness.h"
#include "tests/passes/random/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct harness harness;
static unsigned compiled, too_long, spilled;
static uint64_t instructions;

static void report(void)
{
    printf("%u programs fit, with %.1f instructions on average, and %u of them spill; %u are too "
           "long\n",
           compiled, (double)instructions / compiled, spilled, too_long);
}

static void compile(void *program)
{
    harness_compile(&harness, program);
}

static void refuse_violation(const struct random_program *random, const char *violation)
{
    if (!violation)
        return;
    struct util_text text = {0};
    gpir_disassemble(&text, harness.code.public.words, harness.code.public.instructions);
    fputs(util_text_string(&text), stdout);
    util_text_finish(&text);
    util_fail(UTIL_INTERNAL, "seed %u: %s", random->params.seed, violation);
}

static void run_vertex(const struct random_program *random, unsigned lane, const uint8_t *written,
                       random_ports outputs)
{
    for (unsigned k = 0; k < 4 * RANDOM_PORTS; k++) {
        union ir_scalar input = random->inputs[lane][k / 4][k % 4];
        harness.attributes[k / 4][k % 4] = k / 4 == RANDOM_PORTS - 1 ? (float)input.i : input.f;
    }
    refuse_violation(random, harness_run(&harness));
    for (unsigned port = 0; port < RANDOM_PORTS; port++) {
        util_for_each_bit (i, written[port]) {
            float output = harness.vertex.outputs[port][i];
            if (port == RANDOM_PORTS - 1 && output == floorf(output) && fabsf(output) < 0x1p31f)
                outputs[port][i].i = (int32_t)output;
            else
                outputs[port][i].f = output;
        }
    }
}

static void run_program(struct ir_shader *shader, const struct random_program *random,
                        struct random_results *results)
{
    struct compiler_program program = {.stages[COMPILER_VERTEX] = shader, .level = 2};
    program.uniform_slots[0] = RANDOM_UNIFORMS;
    shader->outputs[0].semantic = IR_SEMANTIC_GENERIC;
    uint8_t written[RANDOM_PORTS] = {0};
    backend_find_written(shader, written);

    struct util_error error;
    if (!util_try(compile, &program, &error)) {
        if (error.status != UTIL_LIMIT || !strstr(error.message, "512 instructions"))
            util_fail(UTIL_INTERNAL, "seed %u: %s", random->params.seed, error.message);
        unsigned cost = 0;
        ir_walk (instr, ir_main(shader))
            cost += pass_cost(instr);
        if (cost < GPIR_MAX_INSTRUCTIONS / 2)
            util_fail(UTIL_INTERNAL, "seed %u: only %u operations, but %s", random->params.seed,
                      cost, error.message);
        /* The driver would run it on the CPU. */
        too_long++;
        random_interpret(shader, random, NULL, results);
        return;
    }
    if (!compiled++)
        atexit(report);
    instructions += harness.code.public.instructions;
    spilled += harness.code.public.spills > 0;

    harness.uniforms = (struct compiler_uniforms){
        .buffers = {{random->uniforms, sizeof(random->uniforms)}}, .viewport_scale = {1, 1, 1}};
    refuse_violation(random, harness_load(&harness));
    memset(results, 0, sizeof(*results));
    for (unsigned lane = 0; lane < RANDOM_LANES; lane++)
        run_vertex(random, lane, written, results->outputs[lane]);
    util_arena_destroy(harness.code.arena);
}

static bool run(struct ir_shader *const *shaders, const struct random_program *programs,
                unsigned count, struct random_results *results)
{
    for (unsigned i = 0; i < count; i++)
        run_program(shaders[i], &programs[i], &results[i]);
    return true;
}

const struct random_target random_targets[] = {
    {"mali400", 2, run, .is_gpu = true, .floats_only = true, .vertex_only = true},
    {"mali400-O1", 1, run, .is_gpu = true, .floats_only = true, .vertex_only = true},
    {"mali400-O0", 0, run, .is_gpu = true, .floats_only = true, .vertex_only = true},
    {0},
};
