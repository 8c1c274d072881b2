/*
 * Random programs on the virtual Mali's pixel processor. It has one colour, so a uniform chooses
 * which output that is, and each quad runs once for each. It has no flat varyings, so integers are
 * interpolated as floats, which is exact for the harness's weights.
 */
#include "compiler/ir/builder.h"
#include "compiler/passes/optimize.h"
#include "tests/passes/random/random.h"
#include "tests/ppir/harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { BALLAST_LOOPS = 4 };

static struct harness harness;
static float choice;

static struct census {
    unsigned programs, spill, index, loop, discard, sample;
} census;

static void print_census(void)
{
    printf("of %u programs, %u spill, %u index memory, %u loop, %u discard and %u sample\n",
           census.programs, census.spill, census.index, census.loop, census.discard, census.sample);
}

static void count_features(const struct compiler_mali_code *code)
{
    struct ppir_instruction instruction;
    bool indexes = false, loops = false;
    for (uint32_t at = 0; at < code->word_count; at += ppir_length(instruction.slots)) {
        ppir_decode(code->words + at, code->word_count - at, &instruction);
        indexes |= instruction.load.has_offset || instruction.store.has_offset;
        loops |= ppir_has(&instruction, PPIR_SLOT_BRANCH) && !instruction.branch.discard &&
                 instruction.branch.offset <= 0;
    }
    if (!census.programs++)
        atexit(print_census);
    census.spill += code->spills > 0;
    census.index += indexes;
    census.loop += loops;
    census.discard += code->fragment.discards;
    census.sample += code->fragment.sampler_count > 0;
}

static void interpolate_integers(struct ir_shader *shader)
{
    for (unsigned i = 0; i < shader->input_count; i++)
        shader->inputs[i].interpolation = IR_INTERPOLATE_PERSPECTIVE;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        if (instr->op != IR_OP_LOAD_INPUT || instr->type.base != IR_INT)
            continue;
        struct ir_builder builder = ir_builder_before(shader, instr);
        struct ir_ref value = ir_load_input(&builder, IR_TYPE(IR_FLOAT, instr->type.count),
                                            instr->port.slot, instr->port.component);
        ir_replace(instr, ir_f2i(&builder, value));
    }
}

static struct ir_ref load_choice(struct ir_builder *builder)
{
    return ir_load_uniform(builder, IR_TYPE(IR_FLOAT, 1), 1, 0, 1, ir_int(builder, 0));
}

/*
 * Returns the sum of `count` multiples of the last input. They are made before the program and
 * added after it, inside loops that run once. So they keep their registers, and the program's own
 * values go to the stack.
 */
static struct ir_ref add_ballast(struct ir_shader *shader, unsigned count)
{
    struct ir_builder builder = ir_builder_at_start(shader, ir_main(shader));
    struct ir_type type = IR_TYPE(IR_FLOAT, 4);
    struct ir_variable *parts[PPIR_REGISTERS], *sum = ir_local(&builder, ir_zero(&builder, type));
    struct ir_ref which = load_choice(&builder);
    struct ir_ref always = ir_fge(&builder, which, ir_float(&builder, 0));
    struct ir_instr *loops[BALLAST_LOOPS], *branch = ir_begin_if(&builder, always);
    for (unsigned i = 0; i < count; i++) {
        struct ir_ref input = ir_load_input(&builder, type, shader->input_count - 1, 0);
        parts[i] = ir_local(&builder, ir_fmul(&builder, input, ir_float(&builder, (float)i + 1)));
    }
    ir_end(&builder, branch);
    builder = ir_builder_at_end(shader, ir_main(shader));
    for (unsigned i = 0; i < BALLAST_LOOPS; i++)
        loops[i] = ir_begin_loop(&builder);
    for (unsigned i = 0; i < count; i++) {
        struct ir_ref part = ir_get(&builder, parts[i]);
        ir_set(&builder, sum, ir_fadd(&builder, part, ir_get(&builder, sum)));
    }
    for (unsigned i = BALLAST_LOOPS; i--;) {
        ir_jump_if(&builder, IR_OP_BREAK, always);
        ir_end(&builder, loops[i]);
    }
    return ir_get(&builder, sum);
}

/* Any choice past the outputs gives `rest`, if there is one. */
static void choose_output(struct ir_shader *shader, struct ir_ref rest)
{
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader));
    struct ir_ref parts[RANDOM_PORTS][4], zero = ir_float(&builder, 0);
    for (unsigned k = 0; k < RANDOM_PORTS * 4; k++)
        parts[k / 4][k % 4] = zero;
    ir_for_each_instr_safe (instr, ir_main(shader)) {
        if (instr->op != IR_OP_STORE_OUTPUT)
            continue;
        struct ir_ref value = instr->sources[0];
        if (value.instr->type.base == IR_INT)
            value = ir_i2f(&builder, value);
        for (unsigned i = 0; i < value.count; i++)
            parts[shader->outputs[instr->port.slot].index][instr->port.component + i] =
                ir_channel(value, i);
        ir_instr_remove(instr);
    }
    struct ir_ref which = load_choice(&builder);
    struct ir_ref color = rest.instr ? rest : ir_vector(&builder, 4, parts[0]);
    for (unsigned port = !rest.instr; port < RANDOM_PORTS; port++) {
        struct ir_ref chosen = ir_feq(&builder, which, ir_float(&builder, (float)port));
        color = ir_select(&builder, chosen, ir_vector(&builder, 4, parts[port]), color);
    }
    shader->output_count = 0;
    ir_store_output(
        &builder, ir_add_output(shader, (struct ir_port){.semantic = IR_SEMANTIC_COLOR}), 0, color);
}

static void set_inputs(const struct random_program *random, unsigned first_lane)
{
    for (unsigned k = 0; k < 3 * RANDOM_PORTS * 4; k++) {
        unsigned pixel = k / 4 / RANDOM_PORTS, port = k / 4 % RANDOM_PORTS;
        union ir_scalar value = random->inputs[first_lane + pixel][port][k % 4];
        harness.inputs[pixel][port][k % 4] = port == RANDOM_PORTS - 1 ? (float)value.i : value.f;
    }
}

static void run_code(const struct compiler_mali_code *code, const struct random_program *random,
                     struct random_results *results)
{
    harness.uniforms = (struct compiler_uniforms){
        .buffers = {{random->uniforms, sizeof(random->uniforms)}, {&choice, sizeof(choice)}},
        .y_scale = 1,
        .height = 2};
    for (unsigned slot = 0; slot < RANDOM_TEXTURES; slot++)
        harness_set_texture(&harness, slot, 2, 2, random_texels[slot][0], true);
    for (unsigned run = 0; run < RANDOM_LANES / 4 * RANDOM_PORTS; run++) {
        unsigned first = run / RANDOM_PORTS * 4, port = run % RANDOM_PORTS;
        choice = (float)port;
        set_inputs(random, first);
        const char *violation = harness_run(&harness, code);
        if (violation)
            util_fail(UTIL_INTERNAL, "seed %u: %s", random->params.seed, violation);
        for (unsigned k = 0; k < 4 * 4; k++) {
            float value = harness.colors[k / 4][k % 4];
            union ir_scalar *result = &results->outputs[first + k / 4][port][k % 4];
            results->discarded[first + k / 4] = !(harness.survivors >> k / 4 & 1);
            result->f = value;
            if (port == RANDOM_PORTS - 1 && value > INT16_MIN && value < INT16_MAX &&
                value == (float)(int32_t)value)
                result->i = (int32_t)value;
        }
    }
}

static void check_ballast(const struct compiler_mali_code *code, uint32_t seed, unsigned count)
{
    unsigned factor = count * (count + 1) / 2;
    choice = RANDOM_PORTS;
    const char *violation = harness_run(&harness, code);
    for (unsigned k = 0; k < 3 * 4; k++) {
        float wanted = (float)factor * harness.inputs[k / 4][RANDOM_PORTS - 1][k % 4];
        if (violation || (harness.survivors >> k / 4 & 1 && harness.colors[k / 4][k % 4] != wanted))
            util_fail(UTIL_INTERNAL, "seed %u: the ballast changed", seed);
    }
}

static void run_program(struct ir_shader *shader, const struct random_program *random,
                        unsigned level, unsigned ballast, struct random_results *results)
{
    struct compiler_program program = {
        .stages[COMPILER_FRAGMENT] = shader, .level = level, .uniform_slots = {RANDOM_UNIFORMS, 1}};
    struct compiler_mali_key key = {.stage = COMPILER_FRAGMENT};
    struct util_error error;
    interpolate_integers(shader);
    choose_output(shader, ballast ? add_ballast(shader, ballast) : IR_NONE);
    PASS_RUN(shader, NULL, pass_variables_to_values);
    struct compiler_mali_code *code = compiler_mali_compile(&program, &key, NULL, &error);
    if (!code)
        util_fail(error.status, "seed %u: %s", random->params.seed, error.message);
    count_features(code);
    run_code(code, random, results);
    if (ballast)
        check_ballast(code, random->params.seed, ballast);
    compiler_mali_destroy(code);
}

#define RUNNER(name, level, crowded)                                                               \
    static bool name(struct ir_shader *const *shaders, const struct random_program *programs,      \
                     unsigned count, struct random_results *results)                               \
    {                                                                                              \
        for (unsigned i = 0; i < count; i++)                                                       \
            run_program(shaders[i], &programs[i], level,                                           \
                        (crowded) ? 3 + programs[i].params.seed / 2 % 3 : 0, &results[i]);         \
        return true;                                                                               \
    }
RUNNER(run_level_0, 0, false)
RUNNER(run_level_1, 1, false)
RUNNER(run_level_2, 2, false)
RUNNER(run_crowded, 2, true)

#define PROGRAMS .is_gpu = true, .floats_only = true, .fine_derivatives = true, .half = true

const struct random_target random_targets[] = {
    {"mali400", 2, run_level_2, PROGRAMS},
    {"mali400-O1", 1, run_level_1, PROGRAMS},
    {"mali400-O0", 0, run_level_0, PROGRAMS},
    {"mali400-crowded", 2, run_crowded, PROGRAMS},
    {0},
};
