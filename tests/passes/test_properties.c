/* What must hold of every program, tried on random ones; and the limits. */
#include "compiler/ir/interpreter.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/range.h"
#include "tests/passes/random/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define REQUIRE(condition) ((condition) ? (void)0 : util_fail(UTIL_INTERNAL, "%s", #condition))

static const struct compiler_options full = {.level = 2};

static void for_each_seed(void (*body)(void *seed), uint32_t count)
{
    struct util_error error;
    for (uint32_t seed = 0; seed < count; seed++) {
        if (!util_try(body, &seed, &error))
            fail_msg("seed %u: %s", seed, error.message);
    }
}

static void generate(struct random_program *program, uint32_t seed, bool exact,
                     enum compiler_stage stage)
{
    random_generate(program, (struct random_params){seed, 12, exact, .stage = stage});
}

/* A sum of products rounds in its own way on each target that fuses. So that the interpreter can
 * tell where the optimiser fused, each multiply-add is made to be off by a little. */
static void run_as_if_fused(struct ir_shader *shader, const struct random_program *program,
                            struct random_results *results)
{
    ir_validate(shader, "the passes");
    ir_walk (instr, ir_main(shader)) {
        struct ir_builder builder = ir_builder_before(shader, instr);
        if (instr->op == IR_OP_FMAD)
            instr->sources[2] = ir_fmul(&builder, instr->sources[2], ir_float(&builder, 1.001f));
    }
    random_interpret(shader, program, NULL, results);
    ir_shader_destroy(shader);
}

static bool same_bits(const union ir_scalar *a, const union ir_scalar *b, bool floats)
{
    for (unsigned i = 0; i < 4; i++) {
        if (a[i].u != b[i].u && !(floats && isnan(a[i].f) && isnan(b[i].f)))
            return false;
    }
    return true;
}

static void require_position(struct ir_shader *shader, const struct random_program *program,
                             const struct random_results *expected)
{
    struct random_results results;
    run_as_if_fused(shader, program, &results);
    for (unsigned lane = 0; lane < RANDOM_LANES; lane++)
        REQUIRE(same_bits(results.outputs[lane][0], expected->outputs[lane][0], true));
}

static void check_invariance(void *data)
{
    uint32_t seed = *(uint32_t *)data;
    struct random_program vertex, fragment;
    struct random_results expected;
    generate(&vertex, seed, false, COMPILER_VERTEX);
    generate(&fragment, ~seed, false, COMPILER_FRAGMENT);
    vertex.shader->outputs[0].invariant = seed % 2;
    struct ir_shader *optimized = ir_shader_clone(vertex.shader);
    pass_optimize(optimized, &full);
    run_as_if_fused(ir_shader_clone(optimized), &vertex, &expected);

    struct ir_shader *variant = ir_shader_clone(optimized);
    pass_specialize(variant, &(struct compiler_variant_key){.binning = 1, .half = 1}, &full);
    require_position(variant, &vertex, &expected);

    pass_lower_indirects(optimized, 8);
    pass_clean_up(optimized, NULL);
    require_position(optimized, &vertex, &expected);

    struct ir_shader *linked = ir_shader_clone(vertex.shader);
    pass_link(linked, fragment.shader, &full);
    pass_keep_outputs(linked, 1);
    require_position(linked, &vertex, &expected);

    /* Another program, which computes nothing but the position. */
    if (vertex.shader->outputs[0].invariant) {
        struct ir_shader *other = ir_shader_clone(vertex.shader);
        pass_keep_outputs(other, 1);
        pass_optimize(other, &full);
        require_position(other, &vertex, &expected);
    }
    ir_shader_destroy(vertex.shader);
    ir_shader_destroy(fragment.shader);
}

static void test_position_is_invariant(void **state UTIL_UNUSED)
{
    for_each_seed(check_invariance, 1000);
}

/* Each fragment receives one vertex's varyings. */
static void run_pair(const struct random_program *vertex, struct random_program *fragment,
                     struct random_results *results)
{
    struct ir_shader *varyings_only = ir_shader_clone(vertex->shader);
    pass_keep_outputs(varyings_only, ~UINT64_C(1));
    random_interpret(varyings_only, vertex, NULL, results);
    memcpy(fragment->inputs, results->outputs, sizeof(fragment->inputs));
    for (unsigned lane = 0; lane < RANDOM_LANES; lane++) {
        uint8_t written[RANDOM_PORTS] = {0};
        ir_for_each_instr (instr, ir_main(varyings_only)) {
            if (instr->op == IR_OP_STORE_OUTPUT)
                written[varyings_only->outputs[instr->port.slot].index] =
                    instr->port.component + instr->sources[0].count;
        }
        for (unsigned index = 0; index < RANDOM_PORTS; index++) {
            if (written[index] < 4)
                fragment->inputs[lane][index][3].u = index == RANDOM_PORTS - 1 ? 1 : 0x3f800000;
        }
    }
    random_interpret(fragment->shader, fragment, NULL, results);
    ir_shader_destroy(varyings_only);
}

static void check_linking(void *data)
{
    uint32_t seed = *(uint32_t *)data;
    struct random_program vertex, fragment;
    struct random_reference expected = {0};
    struct random_results results;
    generate(&vertex, seed, true, COMPILER_VERTEX);
    generate(&fragment, ~seed, true, COMPILER_FRAGMENT);
    run_pair(&vertex, &fragment, &expected.results);
    pass_link(vertex.shader, fragment.shader, &full);
    ir_validate(vertex.shader, "pass_link");
    ir_validate(fragment.shader, "pass_link");
    REQUIRE(vertex.shader->output_count == fragment.shader->input_count + 1);
    run_pair(&vertex, &fragment, &results);
    struct util_text difference = {0};
    REQUIRE(random_agrees(&fragment, &expected, &results, &difference));
    ir_shader_destroy(vertex.shader);
    ir_shader_destroy(fragment.shader);
}

static void test_linking_keeps_results(void **state UTIL_UNUSED)
{
    for_each_seed(check_linking, 1000);
}

static void observe_range(void *data, const struct ir_machine *machine,
                          const struct ir_instr *instr, uint32_t active)
{
    struct ir_ref self = ir_whole((struct ir_instr *)instr);
    for (unsigned i = 0; i < self.count; i++) {
        struct pass_range range = pass_range_of(data, self, i);
        util_for_each_bit (lane, active) {
            union ir_scalar value = ir_machine_read(machine, self, i, lane);
            if (instr->type.base != IR_FLOAT) {
                REQUIRE(!(value.u & ~range.bits));
            } else if (isnan(value.f)) {
                REQUIRE(range.maybe_nan);
            } else {
                REQUIRE(range.low <= value.f && value.f <= range.high);
                REQUIRE(signbit(value.f) ? signbit(range.low) : !signbit(range.high));
            }
        }
    }
}

static void check_ranges(void *data)
{
    uint32_t seed = *(uint32_t *)data;
    struct random_program program;
    struct random_results results;
    struct pass_ranges ranges;
    generate(&program, seed, seed % 4, COMPILER_FRAGMENT);
    pass_optimize(program.shader, &(struct compiler_options){.level = 0});
    pass_ranges_init(&ranges, program.shader->arena);
    struct ir_environment environment = {.data = &ranges, .observe = observe_range};
    random_interpret(program.shader, &program, &environment, &results);
    ir_shader_destroy(program.shader);
}

static void test_values_lie_in_their_ranges(void **state UTIL_UNUSED)
{
    for_each_seed(check_ranges, 3000);
}

/* Lowers `op` on two integer inputs, and compares the results before and after. */
static void check_lowering(enum ir_op op, bool (*lower)(struct ir_shader *shader),
                           struct random_program *program, bool constant_second)
{
    struct ir_shader *shader = ir_shader_create(COMPILER_FRAGMENT);
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader));
    const struct ir_op_info *info = &ir_op_infos[op];
    struct ir_ref sources[3];
    for (uint8_t i = 0; i < 2; i++) {
        unsigned slot = ir_add_input(shader, (struct ir_port){.index = i});
        sources[i] = ir_load_input(&builder, IR_TYPE(IR_INT, 4), slot, 0);
        if (info->sources[0] == IR_BOOL)
            sources[i] = ir_ine(&builder, sources[i], ir_int(&builder, 0));
    }
    if (constant_second)
        sources[1] = ir_int(&builder, program->inputs[0][1][0].u);
    struct ir_ref value = ir_alu(&builder, op, sources);
    if (info->result == IR_BOOL)
        value = ir_b2i(&builder, value);
    ir_store_output(&builder, ir_add_output(shader, (struct ir_port){0}), 0, value);

    struct random_results before, after;
    random_interpret(shader, program, NULL, &before);
    lower(shader);
    ir_validate(shader, info->name);
    ir_walk (instr, ir_main(shader))
        REQUIRE(instr->op != op);
    random_interpret(shader, program, NULL, &after);
    if (memcmp(&before, &after, sizeof(before)) != 0)
        util_fail(UTIL_INTERNAL, "%s gives another result", info->name);
    ir_shader_destroy(shader);
}

static void check_division(void *data)
{
    uint64_t state = *(uint32_t *)data;
    struct random_program program = {0};
    for (unsigned k = 0; k < RANDOM_LANES * 4; k++) {
        uint32_t bits = random_next(&state), size = random_next(&state);
        uint32_t divisor = size & 32 ? bits >> size % 32 : (1u << size % 32) + bits % 3 - 1;
        uint32_t dividend = random_next(&state);
        /* Just at or below a multiple is where an estimate that is off by one shows. */
        if (divisor && size & 64)
            dividend = (size & 128 ? ~0u : dividend) / divisor * divisor - (size >> 8 & 1);
        program.inputs[k / 4][0][k % 4].u = k ? dividend : 0x80000000;
        program.inputs[k / 4][1][k % 4].u = size >> 9 & 1 ? -divisor : divisor;
    }
    for (enum ir_op op = IR_OP_IDIV; op <= IR_OP_UREM; op++)
        check_lowering(op, pass_lower_division, &program, false);
}

static void test_division_is_exact(void **state UTIL_UNUSED)
{
    for_each_seed(check_division, 3000);
}

static void check_floats(void *data)
{
    static const enum ir_op ops[] = {IR_OP_INEG, IR_OP_IABS, IR_OP_INOT, IR_OP_IADD, IR_OP_ISUB,
                                     IR_OP_IMUL, IR_OP_IMIN, IR_OP_IMAX, IR_OP_ILT,  IR_OP_IGE,
                                     IR_OP_ULT,  IR_OP_UGE,  IR_OP_IEQ,  IR_OP_INE,  IR_OP_BNOT,
                                     IR_OP_BALL, IR_OP_BANY, IR_OP_BAND, IR_OP_BOR,  IR_OP_BXOR};
    uint64_t state = *(uint32_t *)data;
    int32_t limit = state % 2 ? 2 : 4000;
    struct random_program program = {0};
    for (unsigned k = 0; k < RANDOM_LANES * 8; k++)
        program.inputs[k / 8][k / 4 % 2][k % 4].i = (int32_t)random_next(&state) % limit;
    for (unsigned i = 0; i < UTIL_COUNT(ops); i++)
        check_lowering(ops[i], pass_lower_to_floats, &program, false);

    for (unsigned k = 0; k < RANDOM_LANES * 4; k++)
        program.inputs[k / 4][1][k % 4].u |= 1;
    program.inputs[0][1][0].u %= 12;
    check_lowering(IR_OP_IDIV, pass_lower_to_floats, &program, false);
    check_lowering(IR_OP_IREM, pass_lower_to_floats, &program, false);
    check_lowering(IR_OP_ISHL, pass_lower_to_floats, &program, true);
    check_lowering(IR_OP_ISHR, pass_lower_to_floats, &program, true);
}

static void test_floats_hold_integers(void **state UTIL_UNUSED)
{
    for_each_seed(check_floats, 100);
}

struct call_tree {
    unsigned depth, calls;
    int32_t total;
};

/* Each function calls the next `calls` times, and the last one counts. */
static void optimize_call_tree(void *data)
{
    struct call_tree *tree = data;
    struct ir_shader *shader = ir_shader_create(COMPILER_FRAGMENT);
    struct ir_variable *total = ir_variable_create(shader, NULL, IR_TYPE(IR_INT, 1), 1);
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader));
    for (unsigned level = 0; level < tree->depth; level++) {
        struct ir_function *callee = ir_function_create(shader, NULL);
        for (unsigned i = 0; i < tree->calls; i++)
            ir_call(&builder, callee);
        builder = ir_builder_at_end(shader, callee->body);
    }
    ir_set(&builder, total, ir_iadd(&builder, ir_get(&builder, total), ir_int(&builder, 1)));
    builder = ir_builder_at_end(shader, ir_main(shader));
    ir_store_output(&builder, ir_add_output(shader, (struct ir_port){0}), 0,
                    ir_get(&builder, total));
    pass_optimize(shader, &full);
    tree->total = ir_constant_at(ir_main(shader)->last->previous->sources[0], 0).i;
    ir_shader_destroy(shader);
}

static void test_calls_fold_or_meet_the_limit(void **state UTIL_UNUSED)
{
    struct util_error error;
    struct call_tree deep = {50000, 1, 0}, wide = {14, 2, 0}, endless = {40, 2, 0};
    assert_true(util_try(optimize_call_tree, &deep, &error));
    assert_int_equal(deep.total, 1);
    assert_true(util_try(optimize_call_tree, &wide, &error));
    assert_int_equal(wide.total, 1 << 14);
    assert_false(util_try(optimize_call_tree, &endless, &error));
    assert_int_equal(error.status, UTIL_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_position_is_invariant),
        cmocka_unit_test(test_linking_keeps_results),
        cmocka_unit_test(test_values_lie_in_their_ranges),
        cmocka_unit_test(test_division_is_exact),
        cmocka_unit_test(test_floats_hold_integers),
        cmocka_unit_test(test_calls_fold_or_meet_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
