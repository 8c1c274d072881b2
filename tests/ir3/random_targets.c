/*
 * Random programs on the virtual Adreno.
 *
 * The interpolator cannot give each pixel a value of its own to the bit, so each invocation has a
 * quad to itself. A program that takes derivatives keeps its quads, and picks its inputs from four
 * sets of flat varyings by its pixel. Some programs run as vertex shaders.
 */
#include "compiler/ir/builder.h"
#include "compiler/ir3/compile.h"
#include "tests/ir3/harness.h"
#include "tests/passes/random/random.h"

#include <math.h>
#include <string.h>

struct trial {
    const struct random_program *random;
    struct ir_shader *shader;
    struct compiler_program program;
    struct compiler_adreno_key key;
    bool derives;
    uint8_t written[RANDOM_PORTS]; /* components */
};

static struct harness harness;

static void pick_inputs_by_pixel(struct ir_shader *shader)
{
    struct ir_builder builder = ir_builder_at_start(shader, ir_main(shader));
    struct ir_ref coord = ir_load_system(&builder, IR_SYSTEM_FRAGMENT_COORD);
    struct ir_ref odd = ir_f2i(&builder, ir_channels(coord, 0, 2));
    odd = ir_iand(&builder, odd, ir_int(&builder, 1));
    odd = ir_ine(&builder, odd, ir_int(&builder, 0));
    unsigned ports = shader->input_count;
    for (unsigned i = ports; i < 4 * ports; i++) {
        struct ir_port port = shader->inputs[i % ports];
        port.index += i / ports * RANDOM_PORTS;
        ir_add_input(shader, port);
    }
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        if (instr->op != IR_OP_LOAD_INPUT)
            continue;
        builder = ir_builder_before(shader, instr);
        struct ir_ref pixels[4];
        for (unsigned i = 0; i < 4; i++)
            pixels[i] = ir_load_input(&builder, instr->type, instr->port.slot + i * ports,
                                      instr->port.component);
        struct ir_ref first = ir_select(&builder, ir_channel(odd, 0), pixels[1], pixels[0]);
        struct ir_ref second = ir_select(&builder, ir_channel(odd, 0), pixels[3], pixels[2]);
        ir_replace(instr, ir_select(&builder, ir_channel(odd, 1), second, first));
    }
}

static void prepare_shader(struct trial *trial)
{
    struct ir_shader *shader = trial->shader;
    trial->derives = random_prepare_for_gpu(shader, trial->random, trial->written);
    if (trial->derives)
        pick_inputs_by_pixel(shader);
    trial->key.stage = shader->stage;
    trial->program.stages[shader->stage] = shader;
    trial->program.uniform_slots[0] = RANDOM_UNIFORMS;
}

static void set_inputs(const struct trial *trial, const struct ir3_varyings *varyings)
{
    const struct random_program *random = trial->random;
    harness.uniforms = (struct compiler_uniforms){
        .buffers = {{random->uniforms, sizeof(random->uniforms)}}, .y_scale = 1};
    for (unsigned i = 0; i < RANDOM_LANES; i++) {
        if (trial->key.stage == COMPILER_VERTEX) {
            memcpy(harness.inputs[i], random->inputs[i], sizeof(random_ports));
            continue;
        }
        for (unsigned k = 0; k < varyings->count; k++) {
            const struct ir3_varying *varying = &varyings->items[k];
            unsigned lane = trial->derives ? i % 4 * 4 + varying->index / RANDOM_PORTS : i;
            memcpy(&harness.inputs[i][varying->location],
                   random->inputs[lane][varying->index % RANDOM_PORTS],
                   varying->components * sizeof(union ir_scalar));
        }
    }
}

static void run_variant(const struct trial *trial, struct random_results *results)
{
    struct ir3_varyings varyings = {0};
    ir3_place_varyings(trial->shader->arena, &trial->program, &varyings);
    set_inputs(trial, &varyings);
    struct ir3_code *compiled = ir3_compile(&trial->program, &trial->key, NULL);
    const struct compiler_adreno_code *code = &compiled->public;
    const char *violation = harness_run(&harness, trial->key.stage, code);
    if (violation)
        util_fail(UTIL_INTERNAL, "seed %u: %s", trial->random->params.seed, violation);

    bool is_vertex = trial->key.stage == COMPILER_VERTEX;
    memset(results, 0, sizeof(*results));
    for (unsigned k = 0; k < RANDOM_LANES * RANDOM_PORTS; k++) {
        unsigned i = k / RANDOM_PORTS, port = k % RANDOM_PORTS;
        unsigned lane = is_vertex || trial->derives ? i : 4 * i;
        results->discarded[i] = !(harness.run.survivors >> lane & 1);
        util_for_each_bit (component, trial->written[port]) {
            struct compiler_adreno_registers registers =
                is_vertex ? code->vertex.varyings[port].registers : code->fragment.colors[port];
            results->outputs[i][port][component] =
                harness_output(&harness, registers, component, lane);
        }
    }
    compiler_adreno_destroy(&compiled->public);
}

/* Half outputs must be the full ones, rounded. Half arithmetic has no bound that would be a test,
 * so its code only has to obey the hardware's rules. */
static void check_half_variants(struct trial *trial, const struct random_results *full)
{
    struct random_results half;
    trial->key.half_targets = UINT8_MAX;
    run_variant(trial, &half);
    for (unsigned k = 0; k < RANDOM_LANES * RANDOM_PORTS * 4; k++) {
        unsigned lane = k / 4 / RANDOM_PORTS, port = k / 4 % RANDOM_PORTS;
        union ir_scalar wanted[3] = {full->outputs[lane][port][k % 4]};
        union ir_scalar got = half.outputs[lane][port][k % 4];
        if (got.u == wanted[0].u || full->discarded[lane])
            continue;
        wanted[0] = ir_evaluate(IR_OP_TO_HALF, wanted);
        wanted[0] = ir_evaluate(IR_OP_FROM_HALF, wanted);
        if (port == RANDOM_PORTS - 1 || (got.f != wanted[0].f && !isnan(wanted[0].f)))
            util_fail(UTIL_INTERNAL, "seed %u: a half output is %g, not %g",
                      trial->random->params.seed, got.f, wanted[0].f);
    }
    ir_walk (instr, ir_main(trial->shader))
        instr->precision = IR_MEDIUM;
    trial->key.variant.half = true;
    run_variant(trial, &half);
}

static bool run_model(const char *model, unsigned level, struct ir_shader *const *shaders,
                      const struct random_program *programs, unsigned count,
                      struct random_results *results)
{
    harness.model = model;
    for (unsigned i = 0; i < count; i++) {
        struct trial trial = {&programs[i], shaders[i],
                              .key = {.generation = harness_generation(model)}};
        trial.program.level = level;
        prepare_shader(&trial);
        run_variant(&trial, &results[i]);
        if (programs[i].params.seed % 8 == 1)
            check_half_variants(&trial, &results[i]);
    }
    return true;
}

#define RUNNER(name, model, level)                                                                 \
    static bool run_##name(struct ir_shader *const *shaders,                                       \
                           const struct random_program *programs, unsigned count,                  \
                           struct random_results *results)                                         \
    {                                                                                              \
        return run_model(#model, level, shaders, programs, count, results);                        \
    }
RUNNER(a307, a307, 2)
RUNNER(a320, a320, 2)
RUNNER(a420, a420, 2)
RUNNER(plain, a320, 0)
RUNNER(quick, a420, 1)

const struct random_target random_targets[] = {
    {"a307", 2, run_a307, .is_gpu = true},     {"a320", 2, run_a320, .is_gpu = true},
    {"a420", 2, run_a420, .is_gpu = true},     {"a320-O0", 0, run_plain, .is_gpu = true},
    {"a420-O1", 1, run_quick, .is_gpu = true}, {0},
};
