/* Arithmetic and conversions. */
#include "compiler/nv50/select.h"

#define SIGN_BIT 0x80000000u

enum { FROM_FLOAT = NV50_FROM_WIDE, FROM_INTEGER = NV50_FROM_WIDE | NV50_FROM_SIGNED };

/* The operations that are one instruction. */
static const struct {
    uint8_t opcode, function, round, type, is_signed;
} direct[IR_OP_COUNT] = {
    [IR_OP_FFLOOR] = {NV50_FLOAT_TO_FLOAT, true, NV50_DOWN, FROM_FLOAT},
    [IR_OP_FCEIL] = {NV50_FLOAT_TO_FLOAT, true, NV50_UP, FROM_FLOAT},
    [IR_OP_FTRUNC] = {NV50_FLOAT_TO_FLOAT, true, NV50_TO_ZERO, FROM_FLOAT},
    [IR_OP_FROUND] = {NV50_FLOAT_TO_FLOAT, true, NV50_TO_NEAREST, FROM_FLOAT},
    [IR_OP_FRCP] = {NV50_RECIPROCAL},
    [IR_OP_FRSQ] = {NV50_RECIPROCAL_ROOT},
    [IR_OP_FRSQ_ESTIMATE] = {NV50_RECIPROCAL_ROOT},
    [IR_OP_FLOG2] = {NV50_LOG2},
    [IR_OP_FMAD] = {NV50_FLOAT_MULTIPLY_ADD},
    [IR_OP_FMIN] = {NV50_FLOAT_MINIMUM},
    [IR_OP_FMAX] = {NV50_FLOAT_MAXIMUM},
    [IR_OP_IADD] = {NV50_ADD},
    [IR_OP_IMIN] = {NV50_MINIMUM, .is_signed = true},
    [IR_OP_IMAX] = {NV50_MAXIMUM, .is_signed = true},
    [IR_OP_UMIN] = {NV50_MINIMUM},
    [IR_OP_UMAX] = {NV50_MAXIMUM},
    [IR_OP_IAND] = {NV50_LOGIC, NV50_AND},
    [IR_OP_IOR] = {NV50_LOGIC, NV50_OR},
    [IR_OP_IXOR] = {NV50_LOGIC, NV50_XOR},
    [IR_OP_BAND] = {NV50_LOGIC, NV50_AND},
    [IR_OP_BOR] = {NV50_LOGIC, NV50_OR},
    [IR_OP_BXOR] = {NV50_LOGIC, NV50_XOR},
    [IR_OP_ISHL] = {NV50_SHIFT_LEFT},
    [IR_OP_ISHR] = {NV50_SHIFT_RIGHT, .is_signed = true},
    [IR_OP_USHR] = {NV50_SHIFT_RIGHT},
    [IR_OP_I2F] = {NV50_INTEGER_TO_FLOAT, .type = FROM_INTEGER},
    [IR_OP_U2F] = {NV50_INTEGER_TO_FLOAT, .type = NV50_FROM_WIDE},
    [IR_OP_F2I] = {NV50_FLOAT_TO_INTEGER, false, NV50_TO_ZERO, FROM_FLOAT, true},
    [IR_OP_F2I_ROUND] = {NV50_FLOAT_TO_INTEGER, false, NV50_TO_NEAREST, FROM_FLOAT, true},
    [IR_OP_F2U] = {NV50_FLOAT_TO_INTEGER, false, NV50_TO_ZERO, FROM_FLOAT},
};

static struct nv50_operation operation_of(enum ir_op op, const struct nv50_value in[3])
{
    return (struct nv50_operation){direct[op].opcode,
                                   .function = direct[op].function,
                                   .round = direct[op].round,
                                   .type = direct[op].type,
                                   .is_signed = direct[op].is_signed,
                                   .sources = {in[0], in[1], in[2]}};
}

struct nv50_value nv50_logic(struct nv50_selector *selector, enum nv50_logic function,
                             struct nv50_value a, struct nv50_value b)
{
    return nv50_emit(selector,
                     (struct nv50_operation){NV50_LOGIC, .function = function, .sources = {a, b}});
}

/* The operation on a value and a number, unless a register has that from a moment ago. `name` tells
 * it from others on the same value. */
static struct nv50_value shared(struct nv50_selector *selector, struct nv50_operation operation,
                                uint32_t name)
{
    struct nv50_value key = operation.sources[0];
    bool found;
    if (key.kind == NV50_IN_TABLE || name > UINT16_MAX)
        return nv50_emit(selector, operation);
    key.word = name;
    key.shift = operation.opcode;
    struct nv50_holding *entry =
        nv50_find_holding(selector, selector->held.copies, NV50_HELD_COPIES, key, NULL, &found);
    if (!found)
        entry->detail = nv50_emit(selector, operation).number;
    return nv50_in_register(entry->detail);
}

struct nv50_value nv50_clamped_index(struct nv50_selector *selector, struct ir_ref element,
                                     uint32_t last)
{
    struct nv50_value index = nv50_read(selector, element, 0), bound = nv50_integer(selector, last);
    if (pass_range_of(&selector->ranges, element, 0).bits <= last)
        return index;
    return shared(selector, (struct nv50_operation){NV50_MINIMUM, .sources = {index, bound}}, last);
}

static struct nv50_value prepared_angle(struct nv50_selector *selector, struct nv50_value angle)
{
    return shared(selector, (struct nv50_operation){NV50_PREPARE_SINE, .sources = {angle}}, 0);
}

static struct nv50_value saturate(struct nv50_selector *selector, struct nv50_value value)
{
    struct nv50_operation operation = nv50_operation_for(selector, value);
    enum nv50_opcode opcode = operation.opcode;
    if (opcode != NV50_FLOAT_ADD && opcode != NV50_FLOAT_MULTIPLY_ADD && opcode != NV50_EXP2 &&
        opcode != NV50_FLOAT_TO_FLOAT &&
        (opcode != NV50_FLOAT_MULTIPLY || selector->context->key->chipset < 0xa0))
        operation =
            (struct nv50_operation){NV50_FLOAT_TO_FLOAT, .type = FROM_FLOAT, .sources = {value}};
    operation.saturate = true;
    return nv50_emit(selector, operation);
}

static struct nv50_value sign(struct nv50_selector *selector, struct nv50_value value)
{
    struct nv50_value zero = nv50_float(selector, 0);
    value.sole = false;
    if (selector->exact || nv50_is_modified(value)) {
        struct nv50_value above = nv50_compare(selector, IR_OP_FLT, zero, value);
        struct nv50_value below = nv50_compare(selector, IR_OP_FLT, value, zero);
        struct nv50_value in[3] = {NV50_COMPUTE(selector, ADD, below, nv50_negated(above))};
        return nv50_emit(selector, operation_of(IR_OP_I2F, in));
    }
    struct nv50_value bit = nv50_logic(selector, NV50_AND, value, nv50_integer(selector, SIGN_BIT));
    struct nv50_value one = nv50_logic(selector, NV50_OR, bit, nv50_float(selector, 1));
    return nv50_choose(selector, nv50_compare(selector, IR_OP_FNE, value, zero), one, bit);
}

static struct nv50_value half_of(struct nv50_value value, enum nv50_half half)
{
    value.half = half;
    value.sole = false;
    return value;
}

/* The hardware multiplies 16 bits by 16. */
static struct nv50_value multiply(struct nv50_selector *selector, const struct ir_instr *instr,
                                  unsigned channel, const struct nv50_value *in)
{
    struct nv50_value low[2], crossed = NV50_NONE;
    for (unsigned i = 0; i < 2; i++)
        low[i] = half_of(nv50_plain(selector, in[i]), NV50_LOW_HALF);
    bool wide[2];
    for (unsigned i = 0; i < 2; i++)
        wide[i] = pass_range_of(&selector->ranges, instr->sources[i], channel).bits > UINT16_MAX;
    for (unsigned i = 0; i < 2; i++) {
        struct nv50_value high = half_of(low[i], NV50_HIGH_HALF);
        if (wide[i])
            crossed = crossed.kind ? NV50_COMPUTE(selector, MULTIPLY_ADD, high, low[!i], crossed)
                                   : NV50_COMPUTE(selector, MULTIPLY, high, low[!i]);
    }
    if (!crossed.kind)
        return NV50_COMPUTE(selector, MULTIPLY, low[0], low[1]);
    crossed = NV50_COMPUTE(selector, SHIFT_LEFT, crossed, nv50_integer(selector, 16));
    return NV50_COMPUTE(selector, MULTIPLY_ADD, low[0], low[1], crossed);
}

static struct nv50_value add_integers(struct nv50_selector *selector, const struct nv50_value *in)
{
    for (unsigned i = 0; i < 2; i++) {
        const struct nv50_operation *product = nv50_movable_definition(selector, in[i]);
        if (product && product->opcode == NV50_MULTIPLY && !in[i].invert) {
            struct nv50_operation operation = *product;
            operation.opcode = NV50_MULTIPLY_ADD;
            operation.sources[2] = in[!i];
            return nv50_emit(selector, operation);
        }
    }
    return NV50_COMPUTE(selector, ADD, in[0], in[1]);
}

/* The optimiser has fused what it saw, but lowering makes more sums and products. */
static struct nv50_value add_floats(struct nv50_selector *selector, struct nv50_value a,
                                    struct nv50_value b)
{
    const struct nv50_value in[2] = {a, b};
    for (unsigned i = 0; i < 2 && !selector->exact && selector->context->level >= 2; i++) {
        const struct nv50_operation *product = nv50_movable_definition(selector, in[i]);
        if (!product || product->opcode != NV50_FLOAT_MULTIPLY || product->saturate ||
            product->exact || in[i].absolute)
            continue;
        struct nv50_value factor = product->sources[0];
        factor.negate ^= in[i].negate;
        return NV50_COMPUTE(selector, FLOAT_MULTIPLY_ADD, factor, product->sources[1], in[!i]);
    }
    return NV50_COMPUTE(selector, FLOAT_ADD, a, b);
}

/* A product with a boolean's 0 or 1 is a mask. That differs only for infinities and -0. */
static struct nv50_value multiply_floats(struct nv50_selector *selector,
                                         const struct ir_instr *instr, const struct nv50_value *in)
{
    for (unsigned i = 0; i < 2 && !selector->exact; i++) {
        const struct nv50_operation *mask = nv50_movable_definition(selector, in[i]);
        if (mask && instr->sources[i].instr->op == IR_OP_B2F && !nv50_is_modified(in[!i]))
            return nv50_logic(selector, NV50_AND, mask->sources[0], in[!i]);
    }
    return NV50_COMPUTE(selector, FLOAT_MULTIPLY, in[0], in[1]);
}

static struct nv50_value to_half(struct nv50_selector *selector, struct nv50_value value)
{
    struct backend_span result = backend_single(nv50_new_register(selector));
    nv50_copy(selector, result.first, nv50_integer(selector, 0));
    struct nv50_node *node = nv50_append_operation(
        selector,
        (struct nv50_operation){NV50_FLOAT_TO_FLOAT, .type = FROM_FLOAT, .sources = {value}});
    node->machine.parts[NV50_WIDE] = false;
    node->result_half = NV50_LOW_HALF;
    node->base.result = node->base.sources[NV50_KEPT_SOURCE] = result;
    selector->context->uses_halves = true;
    return nv50_in_register(result.first);
}

/* A conversion to an integer rounds in any direction. */
static struct nv50_value to_integer(struct nv50_selector *selector, struct nv50_operation operation)
{
    const struct nv50_operation *rounding = nv50_definition(selector, operation.sources[0]);
    if (rounding && rounding->opcode == NV50_FLOAT_TO_FLOAT && rounding->function &&
        !rounding->saturate && !nv50_is_modified(operation.sources[0])) {
        operation.round = rounding->round;
        operation.sources[0] = rounding->sources[0];
    }
    return nv50_emit(selector, operation);
}

static struct nv50_value select_integer(struct nv50_selector *selector,
                                        const struct ir_instr *instr, unsigned channel,
                                        struct nv50_value *in)
{
    uint32_t bits;
    switch (instr->op) {
    case IR_OP_INEG:
        in[0] = nv50_negated(nv50_plain(selector, in[0]));
        return NV50_COMPUTE(selector, ADD, nv50_integer(selector, 0), in[0]);
    case IR_OP_ISUB:
        return NV50_COMPUTE(selector, ADD, in[0], nv50_negated(nv50_plain(selector, in[1])));
    case IR_OP_IADD:
        return add_integers(selector, in);
    case IR_OP_IMUL:
        return multiply(selector, instr, channel, in);
    case IR_OP_IABS:
        in[0] = nv50_plain(selector, in[0]);
        if (in[0].kind == NV50_UNIFORM)
            return nv50_on_cpu(selector, IR_OP_IABS, in[0], NV50_NONE);
        in[0].absolute = true;
        return nv50_emit(selector,
                         (struct nv50_operation){NV50_INTEGER_TO_INTEGER, .type = FROM_INTEGER,
                                                 .is_signed = true, .sources = {in[0]}});
    case IR_OP_ISHL ... IR_OP_USHR:
        /* The hardware does not wrap the count. */
        if (nv50_is_number(selector, in[1], &bits))
            in[1] = nv50_integer(selector, bits % 32);
        else if (pass_range_of(&selector->ranges, instr->sources[1], channel).bits > 31)
            in[1] = nv50_logic(selector, NV50_AND, in[1], nv50_integer(selector, 31));
        break;
    default:
        break;
    }
    if (!direct[instr->op].opcode)
        util_fail(UTIL_LIMIT, "the GPU has no `%s`", ir_op_infos[instr->op].name);
    return nv50_emit(selector, operation_of(instr->op, in));
}

/* The hardware's minimum and maximum pass over a NaN, and do not order the zeros as the IR does. */
static struct nv50_value extreme(struct nv50_selector *selector, const struct ir_instr *instr,
                                 unsigned channel, struct nv50_value *in)
{
    struct pass_range range = pass_range_of(&selector->ranges, instr->sources[1], channel);
    bool is_minimum = instr->op == IR_OP_FMIN;
    if (!selector->exact || (!range.maybe_nan && (range.low > 0 || range.high < 0)))
        return nv50_emit(selector, operation_of(instr->op, in));
    in[0].sole = in[1].sole = false;
    return nv50_choose(selector, nv50_compare(selector, IR_OP_FLT, in[!is_minimum], in[is_minimum]),
                       in[0], in[1]);
}

struct nv50_value nv50_select_arithmetic(struct nv50_selector *selector,
                                         const struct ir_instr *instr, unsigned channel)
{
    struct nv50_value in[3] = {0};
    for (uint32_t i = 0; i < instr->source_count; i++)
        in[i] = nv50_read(selector, instr->sources[i], channel);
    switch (instr->op) {
    case IR_OP_SELECT:
        return nv50_choose(selector, in[0], in[1], in[2]);
    case IR_OP_FNEG:
        return nv50_negated(in[0]);
    case IR_OP_FABS:
        in[0].absolute = true;
        in[0].negate = false;
        return in[0];
    case IR_OP_INOT:
    case IR_OP_BNOT:
        in[0].invert = !in[0].invert;
        return in[0];
    case IR_OP_TO_BITS:
    case IR_OP_FROM_BITS:
        return nv50_plain(selector, in[0]);
    case IR_OP_FSAT:
        return saturate(selector, in[0]);
    case IR_OP_FSIGN:
        return sign(selector, in[0]);
    case IR_OP_FADD:
        return add_floats(selector, in[0], in[1]);
    case IR_OP_FMAD:
        /* The hardware rounds the product too. */
        if (in[0].kind == NV50_UNIFORM && in[1].kind == NV50_UNIFORM)
            return add_floats(selector, in[2],
                              nv50_on_cpu(selector, IR_OP_FMUL, nv50_plain(selector, in[0]),
                                          nv50_plain(selector, in[1])));
        return nv50_emit(selector, operation_of(instr->op, in));
    case IR_OP_FSUB:
        return add_floats(selector, in[0], nv50_negated(in[1]));
    case IR_OP_FMUL:
        return multiply_floats(selector, instr, in);
    case IR_OP_FMIN:
    case IR_OP_FMAX:
        return extreme(selector, instr, channel, in);
    case IR_OP_FEXP2:
        return NV50_COMPUTE(selector, EXP2, NV50_COMPUTE(selector, PREPARE_EXP2, in[0]));
    case IR_OP_FSIN:
        return NV50_COMPUTE(selector, SINE, prepared_angle(selector, in[0]));
    case IR_OP_FCOS:
        return NV50_COMPUTE(selector, COSINE, prepared_angle(selector, in[0]));
    case IR_OP_FLT ... IR_OP_FNE:
    case IR_OP_ILT ... IR_OP_INE:
        return nv50_compare(selector, instr->op, in[0], in[1]);
    case IR_OP_B2F:
        return nv50_logic(selector, NV50_AND, in[0], nv50_float(selector, 1));
    case IR_OP_B2I:
        return nv50_logic(selector, NV50_AND, in[0], nv50_integer(selector, 1));
    case IR_OP_F2I ... IR_OP_F2U:
        return to_integer(selector, operation_of(instr->op, in));
    case IR_OP_TO_HALF:
        return to_half(selector, in[0]);
    case IR_OP_FROM_HALF:
        return NV50_COMPUTE(selector, FLOAT_TO_FLOAT,
                            half_of(nv50_plain(selector, in[0]), NV50_LOW_HALF));
    default:
        return select_integer(selector, instr, channel, in);
    }
}
