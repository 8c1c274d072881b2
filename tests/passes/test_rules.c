/* Evaluates both sides of every rule of rules.def, and checks that the simplifier applies it. */
#include "compiler/ir/builder.h"
#include "compiler/passes/rules.h"
#include "tests/passes/random/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct trial {
    const struct pass_rule *rule;
    uint64_t state;
    union ir_scalar values[PASS_RULE_VARIABLES];
    uint8_t bases[PASS_RULE_VARIABLES]; /* IR_VOID until it has a value */
};

static union ir_scalar any_value(struct trial *trial, enum ir_base base)
{
    static const float awkward[] = {0, -0.0f, 1, -1, 0.5f, 2.5f, INFINITY, -INFINITY, NAN, 3e38f};
    uint32_t bits = random_next(&trial->state), kind = random_next(&trial->state) % 4;
    if (base == IR_BOOL)
        return (union ir_scalar){.u = bits & 1};
    if (base == IR_INT) {
        const uint32_t choices[] = {bits, bits % 40 - 4, 1u << bits % 32, bits & 0x03830307};
        return (union ir_scalar){.u = choices[kind]};
    }
    if (trial->rule->kind != PASS_EXACT)
        return (union ir_scalar){.f = kind ? 0.5f + (float)bits * 0x1p-32f : (float)(2 + bits % 9)};
    return (union ir_scalar){.f = kind ? awkward[bits % UTIL_COUNT(awkward)]
                                       : (float)(int32_t)bits * 0x1p-27f};
}

/* The type that an operation or a literal forces on a select's sources, or `otherwise`. */
static enum ir_base base_of(const struct pass_node *node, enum ir_base otherwise)
{
    if (node->kind != PASS_NODE_OPERATION)
        return node->kind == PASS_NODE_LITERAL ? node->id : otherwise;
    if (node->id != IR_OP_SELECT)
        return ir_op_infos[node->id].result;
    const struct pass_node *first = node + 1 + node[1].size;
    return base_of(first, base_of(first + first->size, otherwise));
}

static enum ir_base source_base(const struct pass_node *node, unsigned source, enum ir_base result)
{
    enum ir_base base = ir_op_infos[node->id].sources[source];
    return base == IR_ANY ? result : base;
}

/* Gives each variable a value when it is first met. */
static union ir_scalar evaluate(struct trial *trial, const struct pass_node *node,
                                enum ir_base base)
{
    if (node->kind == PASS_NODE_LITERAL)
        return node->literal;
    if (node->kind != PASS_NODE_OPERATION) {
        while (!trial->bases[node->id] || (node->test && !node->test(trial->values[node->id]))) {
            trial->values[node->id] = any_value(trial, base);
            trial->bases[node->id] = base;
        }
        assert_int_equal(trial->bases[node->id], base);
        return trial->values[node->id];
    }
    assert_int_equal(base_of(node, base), base);
    union ir_scalar sources[3] = {0};
    const struct pass_node *source = node + 1;
    for (unsigned i = 0; i < ir_op_infos[node->id].source_count; i++, source += source->size)
        sources[i] = evaluate(trial, source, source_base(node, i, base));
    return ir_evaluate(node->id, sources);
}

static void check_values(const struct pass_rule *rule, unsigned number)
{
    enum ir_base base = base_of(rule->pattern, IR_FLOAT);
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct trial trial = {rule, .state = seed << 32};
        union ir_scalar before = evaluate(&trial, rule->pattern, base);
        union ir_scalar after = evaluate(&trial, rule->replacement, base);
        bool close = rule->kind == PASS_EXACT
                         ? isnan(before.f) && isnan(after.f)
                         : fabsf(before.f - after.f) <= 1e-5f * fmaxf(1, fabsf(before.f));
        if (before.u != after.u && !(base == IR_FLOAT && close))
            fail_msg("rule %u for %s turns 0x%x into 0x%x, with a = 0x%x and b = 0x%x", number,
                     ir_op_infos[rule->pattern->id].name, before.u, after.u, trial.values[0].u,
                     trial.values[1].u);
    }
}

static void for_each_rule(void (*check)(const struct pass_rule *rule, unsigned number))
{
    unsigned total = 0;
    assert_string_equal(pass_faulty_rule() ? pass_faulty_rule() : "", "");
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        unsigned number = 1;
        for (const struct pass_rule *rule = pass_rules_for(op); rule; rule = rule->next, total++)
            check(rule, number++);
    }
    assert_true(total > 100);
}

static void test_both_sides_agree(void **state UTIL_UNUSED)
{
    for_each_rule(check_values);
}

static struct ir_ref build(struct ir_builder *builder, const struct trial *trial,
                           const struct pass_node *node, struct ir_ref *variables)
{
    if (node->kind == PASS_NODE_LITERAL)
        return ir_constant(builder, IR_TYPE(node->id, 1), &node->literal);
    if (node->kind != PASS_NODE_OPERATION) {
        struct ir_type type = IR_TYPE(trial->bases[node->id], 1);
        if (!variables[node->id].instr)
            variables[node->id] = node->kind == PASS_NODE_CONSTANT
                                      ? ir_constant(builder, type, &trial->values[node->id])
                                      : ir_load_uniform(builder, type, 0, node->id, 1, IR_NONE);
        return variables[node->id];
    }
    struct ir_ref sources[3];
    const struct pass_node *source = node + 1;
    for (unsigned i = 0; i < ir_op_infos[node->id].source_count; i++, source += source->size)
        sources[i] = build(builder, trial, source, variables);
    return ir_alu(builder, node->id, sources);
}

static void simplify_pattern(void *data)
{
    const struct trial *trial = data;
    struct ir_shader *shader = ir_shader_create(COMPILER_FRAGMENT);
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader));
    struct ir_ref variables[PASS_RULE_VARIABLES] = {0};
    struct ir_ref root = build(&builder, trial, trial->rule->pattern, variables);
    pass_simplify(shader, trial->rule->kind);
    ir_validate(shader, "pass_simplify");
    if (root.instr->block)
        util_fail(UTIL_INTERNAL, "it was not applied");
    ir_shader_destroy(shader);
}

static void check_application(const struct pass_rule *rule, unsigned number)
{
    struct trial trial = {.rule = rule};
    struct util_error error;
    evaluate(&trial, rule->pattern, base_of(rule->pattern, IR_FLOAT));
    if (!util_try(simplify_pattern, &trial, &error))
        fail_msg("rule %u for %s: %s", number, ir_op_infos[rule->pattern->id].name, error.message);
}

static void test_each_pattern_is_replaced(void **state UTIL_UNUSED)
{
    for_each_rule(check_application);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_both_sides_agree),
        cmocka_unit_test(test_each_pattern_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
