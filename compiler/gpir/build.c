/*
 * Makes values. No rule looks at how often a value is used, so equal expressions round equally in
 * every program. GL asks for neither NaN nor the sign of zero, and no rule keeps them.
 */
#include "compiler/gpir/select.h"

#include <math.h>

static const uint8_t step_ops[GPIR_OPCODE_COUNT] = {
    [GPIR_ADD] = IR_OP_FADD,   [GPIR_FLOOR] = IR_OP_FFLOOR, [GPIR_SIGN] = IR_OP_FSIGN,
    [GPIR_GE] = IR_OP_FGE,     [GPIR_LT] = IR_OP_FLT,       [GPIR_MIN] = IR_OP_FMIN,
    [GPIR_MAX] = IR_OP_FMAX,   [GPIR_MUL] = IR_OP_FMUL,     [GPIR_EXP2] = IR_OP_FEXP2,
    [GPIR_LOG2] = IR_OP_FLOG2, [GPIR_RSQRT] = IR_OP_FRSQ,   [GPIR_RCP] = IR_OP_FRCP,
};

bool gpir_is_number(const struct gpir_builder *builder, struct gpir_value value, float *number)
{
    union ir_scalar bits = {0};
    bool is_number = value.kind == GPIR_CONSTANT &&
                     backend_is_number(&builder->program->uniforms, value.index, &bits.u);
    *number = bits.f;
    return is_number;
}

static bool is_exactly(const struct gpir_builder *builder, struct gpir_value value, float wanted)
{
    float number;
    return gpir_is_number(builder, value, &number) && number == wanted;
}

static bool is_boolean(struct gpir_value value)
{
    return value.kind == GPIR_RESULT && !value.negate && value.node->is_boolean;
}

static bool is_operation(struct gpir_value value, enum gpir_opcode opcode)
{
    return value.kind == GPIR_RESULT && value.node->kind == GPIR_NODE_OPERATION &&
           value.node->opcode == opcode;
}

struct gpir_value gpir_step(struct gpir_builder *builder, enum ir_op op,
                            const struct gpir_value *sources)
{
    struct backend_step step = {.op = op};
    for (unsigned i = 0; i < ir_op_infos[op].source_count; i++)
        step.operands[i] = sources[i].index;
    return (struct gpir_value){.index = backend_add_step(&builder->program->uniforms, step),
                               .kind = GPIR_CONSTANT};
}

static struct gpir_node *append(struct gpir_builder *builder, enum gpir_opcode opcode,
                                unsigned count, const struct gpir_value *sources)
{
    struct gpir_node *node =
        gpir_node_create(builder->program, builder->block, GPIR_NODE_OPERATION);
    node->opcode = opcode;
    node->source_count = count;
    for (unsigned i = 0; i < count; i++) {
        node->sources[i] = sources[i];
        node->depth = UTIL_MAX(node->depth, (sources[i].node ? sources[i].node->depth : 0) + 1);
    }
    gpir_insert(node, builder->block->last);
    return node;
}

static struct gpir_value operation(struct gpir_builder *builder, enum gpir_opcode opcode,
                                   unsigned count, const struct gpir_value *sources)
{
    uint32_t key[7] = {builder->block->index << 8 | opcode};
    bool constant = step_ops[opcode];
    for (unsigned i = 0; i < count; i++) {
        uint32_t node = sources[i].node ? sources[i].node->number : 0;
        key[1 + 2 * i] = node << 4 | sources[i].kind << 1 | sources[i].negate;
        key[2 + 2 * i] = sources[i].index;
        constant &= sources[i].kind == GPIR_CONSTANT;
    }
    if (constant) {
        struct gpir_value step = gpir_step(builder, step_ops[opcode], sources);
        return gpir_to_float(builder, step, ir_op_infos[step_ops[opcode]].result);
    }
    void **known = util_map_slot(&builder->known, key, (1 + 2 * count) * sizeof(*key));
    if (!*known)
        *known = append(builder, opcode, count, sources);
    return gpir_result(*known);
}

static struct gpir_value pair(struct gpir_builder *builder, enum gpir_opcode opcode,
                              struct gpir_value a, struct gpir_value b)
{
    return operation(builder, opcode, 2, (struct gpir_value[]){a, b});
}

static struct gpir_value as_boolean(struct gpir_value value)
{
    if (value.kind == GPIR_RESULT)
        value.node->is_boolean = true;
    return value;
}

struct gpir_value gpir_negate(struct gpir_builder *builder, struct gpir_value value)
{
    if (value.kind == GPIR_CONSTANT)
        return gpir_step(builder, IR_OP_FNEG, &value);
    value.negate = !value.negate;
    return value;
}

/* A negative sum or product is made anew, which is as cheap as a move and one step sooner. */
struct gpir_value gpir_plain(struct gpir_builder *builder, struct gpir_value value)
{
    if (!value.negate)
        return value;
    bool is_sum = is_operation(value, GPIR_ADD);
    if ((!is_sum && !is_operation(value, GPIR_MUL)) || value.node->block != builder->block)
        return operation(builder, GPIR_PASS, 1, &value);
    struct gpir_value a = value.node->sources[0], b = value.node->sources[1];
    b = is_sum ? gpir_negate(builder, b) : b;
    return pair(builder, value.node->opcode, gpir_negate(builder, a), b);
}

struct gpir_value gpir_copy(struct gpir_builder *builder, struct gpir_value value)
{
    return gpir_result(append(builder, GPIR_PASS, 1, &value));
}

static struct gpir_value invert(struct gpir_builder *builder, struct gpir_value boolean)
{
    const struct gpir_node *node = boolean.node;
    if (is_operation(boolean, GPIR_LT) || is_operation(boolean, GPIR_GE))
        return gpir_binary(builder, node->opcode == GPIR_LT ? GPIR_GE : GPIR_LT, node->sources[0],
                           node->sources[1]);
    struct gpir_value inverse = as_boolean(
        pair(builder, GPIR_ADD, gpir_negate(builder, boolean), gpir_number(builder->program, 1)));
    inverse.node->test = node->test.kind ? node->test : boolean;
    inverse.node->test_inverted = !node->test_inverted;
    return inverse;
}

/* Is `value` the operation on something and a constant? A constant is always the second source. */
static bool has_constant(const struct gpir_builder *builder, struct gpir_value value,
                         enum gpir_opcode opcode)
{
    return !builder->exact && is_operation(value, opcode) &&
           value.node->sources[1].kind == GPIR_CONSTANT;
}

static void put_constant_second(struct gpir_value *a, struct gpir_value *b)
{
    if (a->kind != GPIR_CONSTANT)
        return;
    struct gpir_value constant = *a;
    *a = *b;
    *b = constant;
}

static struct gpir_value negated_if(struct gpir_builder *builder, struct gpir_value value,
                                    bool negate)
{
    return negate ? gpir_negate(builder, value) : value;
}

struct gpir_value gpir_add(struct gpir_builder *builder, struct gpir_value a, struct gpir_value b)
{
    put_constant_second(&a, &b);
    if (b.kind == GPIR_CONSTANT && has_constant(builder, a, GPIR_ADD)) {
        b = pair(builder, GPIR_ADD, negated_if(builder, a.node->sources[1], a.negate), b);
        a = negated_if(builder, a.node->sources[0], a.negate);
    }
    if (is_exactly(builder, a, 0) || is_exactly(builder, b, 0))
        return is_exactly(builder, b, 0) ? a : b;
    if (a.negate && a.kind == GPIR_RESULT && a.node->is_boolean && is_exactly(builder, b, 1))
        return invert(builder, gpir_result(a.node));
    return pair(builder, GPIR_ADD, a, b);
}

struct gpir_value gpir_multiply(struct gpir_builder *builder, struct gpir_value a,
                                struct gpir_value b)
{
    put_constant_second(&a, &b);
    if (b.kind == GPIR_CONSTANT && has_constant(builder, a, GPIR_MUL)) {
        b = pair(builder, GPIR_MUL, a.node->sources[1], b);
        a = negated_if(builder, a.node->sources[0], a.negate);
    }
    if (is_exactly(builder, a, 1) || is_exactly(builder, a, 0))
        put_constant_second(&a, &b);
    if (is_exactly(builder, b, 0) && (!builder->exact || is_boolean(a)))
        return b;
    if (is_exactly(builder, b, 1) || is_exactly(builder, b, -1))
        return negated_if(builder, a, is_exactly(builder, b, -1));
    if (a.negate && b.negate)
        a.negate = b.negate = false;
    struct gpir_value product = pair(builder, GPIR_MUL, a, b);
    return is_boolean(a) && is_boolean(b) ? as_boolean(product) : product;
}

struct gpir_value gpir_binary(struct gpir_builder *builder, enum gpir_opcode opcode,
                              struct gpir_value a, struct gpir_value b)
{
    struct gpir_value value = pair(builder, opcode, a, b);
    bool compares = opcode == GPIR_LT || opcode == GPIR_GE;
    return compares || (is_boolean(a) && is_boolean(b)) ? as_boolean(value) : value;
}

struct gpir_value gpir_unary(struct gpir_builder *builder, enum gpir_opcode opcode,
                             struct gpir_value value)
{
    if (opcode == GPIR_RCP && value.negate)
        return gpir_negate(builder, gpir_unary(builder, opcode, gpir_negate(builder, value)));
    if (gpir_opcodes[opcode].kind == GPIR_COMPLEX)
        value = gpir_plain(builder, value);
    return operation(builder, opcode, 1, &value);
}

struct gpir_value gpir_equal(struct gpir_builder *builder, struct gpir_value a, struct gpir_value b,
                             bool equal)
{
    put_constant_second(&a, &b);
    if (is_boolean(a) && is_exactly(builder, b, 0))
        return equal ? invert(builder, a) : a;
    struct gpir_value one_way = gpir_binary(builder, equal ? GPIR_GE : GPIR_LT, a, b);
    struct gpir_value other_way = gpir_binary(builder, equal ? GPIR_GE : GPIR_LT, b, a);
    struct gpir_value value =
        as_boolean(pair(builder, equal ? GPIR_MUL : GPIR_ADD, one_way, other_way));
    float number;
    if (value.kind == GPIR_RESULT && gpir_is_number(builder, b, &number) && isfinite(number)) {
        value.node->test = number == 0 ? a : pair(builder, GPIR_ADD, a, gpir_negate(builder, b));
        value.node->test.negate = false;
        value.node->test_inverted = equal;
    }
    return value;
}

struct gpir_value gpir_choose(struct gpir_builder *builder, struct gpir_value condition,
                              struct gpir_value a, struct gpir_value b)
{
    float number;
    if (gpir_is_number(builder, condition, &number))
        return number != 0 ? a : b;
    if (gpir_same_value(a, b))
        return a;
    bool swaps = false, negates = a.negate && b.negate, booleans = is_boolean(a) && is_boolean(b);
    if (is_boolean(condition) && condition.node->test.kind) {
        swaps = condition.node->test_inverted;
        condition = condition.node->test;
    }
    struct gpir_value sources[3] = {condition};
    sources[1 + swaps] = gpir_plain(builder, negated_if(builder, a, negates));
    sources[2 - swaps] = gpir_plain(builder, negated_if(builder, b, negates));
    sources[0].negate = false;
    struct gpir_value value = operation(builder, GPIR_SELECT, 3, sources);
    return booleans ? as_boolean(value) : negated_if(builder, value, negates);
}

struct gpir_value gpir_test(struct gpir_builder *builder, struct gpir_value boolean, bool wanted)
{
    if (is_boolean(boolean) && boolean.node->test.kind && boolean.node->test_inverted != wanted)
        return boolean.node->test;
    if (wanted)
        return gpir_plain(builder, boolean);
    if (is_boolean(boolean))
        return invert(builder, boolean);
    return gpir_add(builder, gpir_number(builder->program, 1), gpir_negate(builder, boolean));
}
