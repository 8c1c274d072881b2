/*
 * Random programs on the virtual Tesla. Some run as vertex programs.
 *
 * Few need many registers by themselves. So one target allows them only a few, which spills their
 * own values, and another adds values that crowd the whole file.
 */
#include "compiler/ir/builder.h"
#include "compiler/nv50/compile.h"
#include "tests/nv50/harness.h"
#include "tests/passes/random/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum pressure { FREE, TIGHT, CROWDED };
enum { FEW_FOR_A_FRAGMENT = 17, FEW_FOR_A_VERTEX = 8, LEAST_BALLAST = 50, MOST_BALLAST = 150 };

static struct harness harness;
static unsigned compiled, spilled, wide;

static void report(void)
{
    printf("of %u compilations, %u spill and %u use over 64 registers\n", compiled, spilled, wide);
}

/* Makes a chain of values first, and adds 0 to an output by reading them last and backwards. */
static void add_ballast(struct ir_shader *shader, unsigned count)
{
    struct ir_builder builder = ir_builder_at_start(shader, ir_main(shader));
    struct ir_ref links[MOST_BALLAST + 1], sum;
    int slot =
        ir_find_port(shader->inputs, shader->input_count, IR_SEMANTIC_GENERIC, RANDOM_PORTS - 1);
    sum = links[0] = ir_load_input(&builder, IR_TYPE(IR_INT, 1), slot, 0);
    for (unsigned i = 1; i <= count; i++) {
        links[i] = ir_iadd(&builder, ir_ixor(&builder, links[i - 1], sum), ir_int(&builder, i));
        sum = ir_iadd(&builder, sum, links[i]);
    }
    ir_for_each_instr (instr, ir_main(shader)) {
        if (instr->op != IR_OP_STORE_OUTPUT || instr->sources[0].instr->type.base != IR_INT)
            continue;
        builder = ir_builder_before(shader, instr);
        struct ir_ref again = links[count];
        for (unsigned i = count; i--;)
            again = ir_iadd(&builder, again, links[i]);
        sum = ir_isub(&builder, sum, again);
        instr->sources[0] = ir_iadd(&builder, instr->sources[0], sum);
        return;
    }
}

static void run_program(struct ir_shader *shader, const struct random_program *random,
                        unsigned level, enum pressure pressure, struct random_results *results)
{
    uint32_t seed = random->params.seed;
    uint8_t written[RANDOM_PORTS];
    random_prepare_for_gpu(shader, random, written);
    if (pressure == CROWDED)
        add_ballast(shader, LEAST_BALLAST + seed % (MOST_BALLAST - LEAST_BALLAST));
    bool is_vertex = shader->stage == COMPILER_VERTEX;
    struct compiler_program program = {.level = level, .uniform_slots = {RANDOM_UNIFORMS}};
    struct compiler_tesla_key key = {shader->stage, .chipset = harness_chipset(harness.model)};
    program.stages[shader->stage] = shader;
    if (pressure == TIGHT)
        key.max_registers = is_vertex ? FEW_FOR_A_VERTEX : FEW_FOR_A_FRAGMENT;
    struct compiler_tesla_code *code = &nv50_compile(&program, &key, NULL)->public;
    if (!compiled++)
        atexit(report);
    spilled += code->spills > 0;
    wide += code->registers > NV50_REGISTERS / 2;

    harness.lanes = RANDOM_LANES;
    harness.uniforms = (struct compiler_uniforms){
        .buffers = {{random->uniforms, sizeof(random->uniforms)}}, .y_scale = 1};
    for (unsigned i = 0; i < RANDOM_LANES; i++)
        memcpy(harness.inputs[i], random->inputs[i], sizeof(random_ports));
    const char *violation = harness_run(&harness, code);
    if (violation)
        util_fail(UTIL_INTERNAL, "seed %u: %s", seed, violation);
    memset(results, 0, sizeof(*results));
    for (unsigned k = 0; k < RANDOM_LANES * RANDOM_PORTS; k++) {
        unsigned lane = k / RANDOM_PORTS, port = k % RANDOM_PORTS;
        results->discarded[lane] = harness.discarded >> lane & 1;
        util_for_each_bit (i, written[port])
            results->outputs[lane][port][i] =
                harness_output(&harness, code, IR_SEMANTIC_GENERIC, port, i, lane);
    }
    compiler_tesla_destroy(code);
}

#define TARGETS(X)                                                                                 \
    X(nv50, "nv50", nv50, 2, FREE)                                                                 \
    X(nva0, "nva0", nva0, 2, FREE)                                                                 \
    X(nva5, "nva5", nva5, 2, FREE)                                                                 \
    X(plain, "nva5-O0", nva5, 0, FREE)                                                             \
    X(quick, "nv50-O1", nv50, 1, FREE)                                                             \
    X(tight, "nva5-tight", nva5, 2, TIGHT)                                                         \
    X(crowded, "nva0-crowded", nva0, 2, CROWDED)

#define DEFINE(function, name, gpu, level, pressure)                                               \
    static bool run_##function(struct ir_shader *const *shaders,                                   \
                               const struct random_program *programs, unsigned count,              \
                               struct random_results *results)                                     \
    {                                                                                              \
        harness.model = #gpu;                                                                      \
        for (unsigned i = 0; i < count; i++)                                                       \
            run_program(shaders[i], &programs[i], level, pressure, &results[i]);                   \
        return true;                                                                               \
    }
TARGETS(DEFINE)

#define ENTRY(function, name, gpu, level, pressure)                                                \
    {name, level, run_##function, .is_gpu = true, .fine_derivatives = true},
const struct random_target random_targets[] = {TARGETS(ENTRY){0}};
