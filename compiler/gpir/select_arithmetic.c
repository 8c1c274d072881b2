/* The IR's arithmetic, in the few operations that the processor has. */
#include "compiler/gpir/select.h"

#include <float.h>
#include <math.h>

/* sin(2 pi r) / r as a polynomial in r^2, for r from -1/2 to 1/2. The sine is within 7e-6. */
static const float sine_terms[5] = {6.28305762f, -41.3313316f, 81.3687959f, -74.4901243f,
                                    32.8057223f};

static struct gpir_value number(struct gpir_builder *builder, float value)
{
    return gpir_number(builder->program, value);
}

static struct gpir_value subtract(struct gpir_builder *builder, struct gpir_value a,
                                  struct gpir_value b)
{
    return gpir_add(builder, a, gpir_negate(builder, b));
}

static struct gpir_value multiply_add(struct gpir_builder *builder, struct gpir_value a,
                                      struct gpir_value b, struct gpir_value c)
{
    return gpir_add(builder, gpir_multiply(builder, a, b), c);
}

static struct gpir_value absolute(struct gpir_builder *builder, struct gpir_value value)
{
    value.negate = false;
    return gpir_binary(builder, GPIR_MAX, value, gpir_negate(builder, value));
}

/* `phase` is in turns. The terms are paired, so that the result comes sooner than by Horner's rule.
 */
static struct gpir_value sine(struct gpir_builder *builder, struct gpir_value angle, float phase)
{
    struct gpir_value turns = gpir_multiply(builder, angle, number(builder, (float)(0.5 / M_PI)));
    struct gpir_value whole = gpir_add(builder, turns, number(builder, phase + 0.5f));
    whole = gpir_unary(builder, GPIR_FLOOR, whole);
    struct gpir_value rest = gpir_add(builder, turns, number(builder, phase));
    rest = subtract(builder, rest, whole);

    struct gpir_value square = gpir_multiply(builder, rest, rest);
    struct gpir_value fourth = gpir_multiply(builder, square, square);
    struct gpir_value sum = number(builder, sine_terms[4]);
    for (int i = 2; i >= 0; i -= 2) {
        struct gpir_value slope = number(builder, sine_terms[i + 1]);
        struct gpir_value terms =
            multiply_add(builder, square, slope, number(builder, sine_terms[i]));
        sum = multiply_add(builder, sum, fourth, terms);
    }
    return gpir_multiply(builder, sum, rest);
}

struct gpir_value gpir_to_float(struct gpir_builder *builder, struct gpir_value constant,
                                enum ir_base base)
{
    if (base != IR_BOOL && base != IR_INT)
        return constant;
    return gpir_step(builder, base == IR_BOOL ? IR_OP_B2F : IR_OP_I2F, &constant);
}

static struct gpir_value on_constants(struct gpir_builder *builder, enum ir_op op,
                                      const struct gpir_value *sources)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    struct gpir_value typed[3];
    for (unsigned i = 0; i < info->source_count; i++) {
        typed[i] = sources[i];
        if (info->sources[i] == IR_INT)
            typed[i] = gpir_step(builder, IR_OP_F2I, &sources[i]);
        if (info->sources[i] == IR_BOOL)
            typed[i] = gpir_step(builder, IR_OP_FNE,
                                 (struct gpir_value[]){sources[i], number(builder, 0)});
    }
    return gpir_to_float(builder, gpir_step(builder, op, typed), info->result);
}

static struct gpir_value on_variables(struct gpir_builder *builder, enum ir_op op,
                                      struct gpir_value a, struct gpir_value b, struct gpir_value c)
{
    static const uint8_t opcodes[IR_OP_COUNT] = {
        [IR_OP_FSIGN] = GPIR_SIGN, [IR_OP_FFLOOR] = GPIR_FLOOR, [IR_OP_FRCP] = GPIR_RCP,
        [IR_OP_FRSQ] = GPIR_RSQRT, [IR_OP_FEXP2] = GPIR_EXP2,   [IR_OP_FLOG2] = GPIR_LOG2,
        [IR_OP_FMIN] = GPIR_MIN,   [IR_OP_FMAX] = GPIR_MAX,     [IR_OP_FLT] = GPIR_LT,
        [IR_OP_FGE] = GPIR_GE,
    };
    if (opcodes[op] && ir_op_infos[op].source_count == 1)
        return gpir_unary(builder, opcodes[op], a);
    if (opcodes[op])
        return gpir_binary(builder, opcodes[op], a, b);
    switch (op) {
    case IR_OP_SELECT:
        return gpir_choose(builder, a, b, c);
    case IR_OP_FABS:
        return absolute(builder, a);
    case IR_OP_FSAT:
        a = gpir_binary(builder, GPIR_MAX, a, number(builder, 0));
        return gpir_binary(builder, GPIR_MIN, a, number(builder, 1));
    case IR_OP_FCEIL:
        return gpir_negate(builder, gpir_unary(builder, GPIR_FLOOR, gpir_negate(builder, a)));
    case IR_OP_FTRUNC:
        b = gpir_unary(builder, GPIR_FLOOR, absolute(builder, a));
        return gpir_multiply(builder, b, gpir_unary(builder, GPIR_SIGN, a));
    case IR_OP_FFRACT:
        return subtract(builder, a, gpir_unary(builder, GPIR_FLOOR, a));
    case IR_OP_FSQRT:
        /* The bound keeps the root of 0 from being 0 times infinity. */
        b = gpir_unary(builder, GPIR_RSQRT, a);
        b = gpir_binary(builder, GPIR_MIN, b, number(builder, FLT_MAX));
        return gpir_multiply(builder, a, b);
    case IR_OP_FSIN:
    case IR_OP_FCOS:
        return sine(builder, a, op == IR_OP_FSIN ? 0 : 0.25f);
    case IR_OP_FDIV:
        return gpir_multiply(builder, a, gpir_unary(builder, GPIR_RCP, b));
    case IR_OP_FPOW:
        a = gpir_multiply(builder, gpir_unary(builder, GPIR_LOG2, a), b);
        return gpir_unary(builder, GPIR_EXP2, a);
    case IR_OP_FLERP:
        /* Unlike a + c * (b - a), this gives b where c is 1. */
        a = gpir_multiply(builder, a, subtract(builder, number(builder, 1), c));
        return multiply_add(builder, b, c, a);
    case IR_OP_FEQ:
    case IR_OP_FNE:
        return gpir_equal(builder, a, b, op == IR_OP_FEQ);
    default:
        util_fail(UTIL_LIMIT, "it needs the operation %s", ir_op_infos[op].name);
    }
}

struct gpir_value gpir_arithmetic(struct gpir_builder *builder, enum ir_op op,
                                  const struct gpir_value sources[3])
{
    switch (op) {
    case IR_OP_MOV:
    case IR_OP_B2F:
    case IR_OP_I2F:
    case IR_OP_F2I: /* only of whole numbers, after pass_lower_to_floats() */
        return sources[0];
    case IR_OP_FNEG:
        return gpir_negate(builder, sources[0]);
    case IR_OP_FADD:
        return gpir_add(builder, sources[0], sources[1]);
    case IR_OP_FSUB:
        return subtract(builder, sources[0], sources[1]);
    case IR_OP_FMUL:
        return gpir_multiply(builder, sources[0], sources[1]);
    case IR_OP_FMAD:
        return multiply_add(builder, sources[0], sources[1], sources[2]);
    default:
        break;
    }
    for (unsigned i = 0; i < ir_op_infos[op].source_count; i++) {
        if (sources[i].kind != GPIR_CONSTANT)
            return on_variables(builder, op, sources[0], sources[1], sources[2]);
    }
    return on_constants(builder, op, sources);
}
