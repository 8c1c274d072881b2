/* Arithmetic, comparisons and conversions. A boolean is 0 or 1 in a full register. */
#include "compiler/ir3/select.h"

/* The operations that are one instruction. IR3_NOP marks the others. */
static const struct {
    uint8_t opcode, condition;
} direct[IR_OP_COUNT] = {
    [IR_OP_FSIGN] = {IR3_SIGN_F},
    [IR_OP_FFLOOR] = {IR3_FLOOR_F},
    [IR_OP_FCEIL] = {IR3_CEIL_F},
    [IR_OP_FTRUNC] = {IR3_TRUNC_F},
    [IR_OP_FROUND] = {IR3_RNDNE_F},
    [IR_OP_FSQRT] = {IR3_SQRT},
    [IR_OP_FRCP] = {IR3_RCP},
    [IR_OP_FRSQ] = {IR3_RSQ},
    [IR_OP_FRSQ_ESTIMATE] = {IR3_RSQ},
    [IR_OP_FEXP2] = {IR3_EXP2},
    [IR_OP_FLOG2] = {IR3_LOG2},
    [IR_OP_FSIN] = {IR3_SIN},
    [IR_OP_FCOS] = {IR3_COS},
    [IR_OP_FMUL] = {IR3_MUL_F},
    [IR_OP_FMIN] = {IR3_MIN_F},
    [IR_OP_FMAX] = {IR3_MAX_F},
    [IR_OP_FLT] = {IR3_CMPS_F, IR3_LT},
    [IR_OP_FGE] = {IR3_CMPS_F, IR3_GE},
    [IR_OP_FEQ] = {IR3_CMPS_F, IR3_EQ},
    [IR_OP_FNE] = {IR3_CMPS_F, IR3_NE},
    [IR_OP_INOT] = {IR3_NOT_B},
    [IR_OP_BIT_COUNT] = {IR3_CBITS_B},
    [IR_OP_BIT_REVERSE] = {IR3_BFREV_B},
    [IR_OP_IADD] = {IR3_ADD_U},
    [IR_OP_ISUB] = {IR3_SUB_U},
    [IR_OP_IMIN] = {IR3_MIN_S},
    [IR_OP_IMAX] = {IR3_MAX_S},
    [IR_OP_UMIN] = {IR3_MIN_U},
    [IR_OP_UMAX] = {IR3_MAX_U},
    [IR_OP_IAND] = {IR3_AND_B},
    [IR_OP_IOR] = {IR3_OR_B},
    [IR_OP_IXOR] = {IR3_XOR_B},
    [IR_OP_ISHL] = {IR3_SHL_B},
    [IR_OP_ISHR] = {IR3_ASHR_B},
    [IR_OP_USHR] = {IR3_SHR_B},
    [IR_OP_ILT] = {IR3_CMPS_S, IR3_LT},
    [IR_OP_IGE] = {IR3_CMPS_S, IR3_GE},
    [IR_OP_ULT] = {IR3_CMPS_U, IR3_LT},
    [IR_OP_UGE] = {IR3_CMPS_U, IR3_GE},
    [IR_OP_IEQ] = {IR3_CMPS_S, IR3_EQ},
    [IR_OP_INE] = {IR3_CMPS_S, IR3_NE},
    [IR_OP_BAND] = {IR3_AND_B},
    [IR_OP_BOR] = {IR3_OR_B},
    [IR_OP_BXOR] = {IR3_XOR_B},
};

static struct ir3_value compare(struct ir3_selector *selector, enum ir3_opcode opcode,
                                enum ir3_condition condition, struct ir3_value a,
                                struct ir3_value b)
{
    struct ir3_value result = IR3_EMIT(selector, opcode, a, b);
    selector->last->machine.condition = condition;
    return result;
}

bool ir3_select_predicate(struct ir3_selector *selector, struct ir_ref condition, bool may_invert)
{
    condition = pass_origin(condition);
    bool opposite = condition.instr->op == IR_OP_BNOT;
    if (opposite)
        condition = pass_origin(ir_channel(condition.instr->sources[0], condition.swizzle[0]));
    const struct ir_instr *instr = condition.instr;
    bool compares = ir3_opcodes[direct[instr->op].opcode].flags & IR3_COMPARES &&
                    !selector->uniforms->is_uniform[instr->index] && (may_invert || !opposite);
    if (compares) {
        struct ir3_value a = ir3_read(selector, instr->sources[0], condition.swizzle[0]);
        struct ir3_value b = ir3_read(selector, instr->sources[1], condition.swizzle[0]);
        compare(selector, direct[instr->op].opcode, direct[instr->op].condition, a, b);
    } else {
        struct ir3_value value = ir3_read(selector, condition, 0);
        compare(selector, IR3_CMPS_S, opposite ? IR3_EQ : IR3_NE, value, ir3_integer(selector, 0));
    }
    ir3_set_result(selector, selector->last, backend_single(selector->predicate));
    return compares && opposite;
}

static struct ir3_value multiply_add(struct ir3_selector *selector, bool half, struct ir3_value a,
                                     struct ir3_value b, struct ir3_value c)
{
    if (a.kind != IR3_UNIFORM || b.kind != IR3_UNIFORM || selector->context->frugal)
        return ir3_emit_sized(selector, IR3_MAD_F32, half, (struct ir3_value[3]){a, b, c});
    struct ir3_value product = ir3_combine_uniforms(selector, IR_OP_FMUL, a, b);
    return ir3_emit_sized(selector, IR3_ADD_F, half, (struct ir3_value[3]){c, product});
}

/* A product that nothing else reads, in the sum's block and size. A position must not depend on
 * what else is read, so vertex shaders keep theirs. */
static const struct ir_instr *foldable_product(const struct ir3_selector *selector,
                                               const struct ir_instr *sum, unsigned source)
{
    const struct ir_instr *product = pass_origin(sum->sources[source]).instr;
    if (product->op != IR_OP_FMUL || product->block != sum->block ||
        selector->selected[product->index].uses != 1 || (sum->flags | product->flags) & IR_EXACT ||
        selector->context->shader->stage != COMPILER_FRAGMENT)
        return NULL;
    const struct ir3_node *node = selector->selected[product->index].producer;
    if (!node || node->machine.sources[0].half != node->machine.destination.half)
        return NULL;
    return node->machine.sources[0].absolute || node->machine.sources[1].absolute ? NULL : product;
}

static struct ir3_value add(struct ir3_selector *selector, const struct ir_instr *instr,
                            struct ir3_value terms[3])
{
    bool half = selector->selected[instr->index].half, subtracts = instr->op == IR_OP_FSUB;
    if (subtracts)
        terms[1] = ir3_negated(terms[1]);
    for (unsigned i = 0; i < 2; i++) {
        const struct ir_instr *product = foldable_product(selector, instr, i);
        if (!product || terms[!i].absolute)
            continue;
        struct ir3_value a = ir3_read(selector, product->sources[0], 0);
        struct ir3_value b = ir3_read(selector, product->sources[1], 0);
        return multiply_add(selector, half, subtracts && i ? ir3_negated(a) : a, b, terms[!i]);
    }
    return ir3_emit_sized(selector, IR3_ADD_F, half, terms);
}

static struct ir3_value saturate(struct ir3_selector *selector, const struct ir_instr *instr,
                                 struct ir3_value value)
{
    const struct ir3_selected *source =
        &selector->selected[pass_origin(instr->sources[0]).instr->index];
    if (source->producer && source->uses == 1) {
        source->producer->machine.saturate = true;
        return value;
    }
    value = ir3_emit_sized(selector, IR3_MAX_F, selector->selected[instr->index].half,
                           (struct ir3_value[3]){value, ir3_float(selector, 0)});
    selector->last->machine.saturate = true;
    return value;
}

/* The products of the halves, but for those that are known to be 0 or to overflow. */
static struct ir3_value multiply(struct ir3_selector *selector, const struct ir_instr *instr,
                                 unsigned channel, const struct ir3_value *factors)
{
    struct ir3_value product = IR3_EMIT(selector, IR3_MULL_U, factors[0], factors[1]);
    for (unsigned i = 0; i < 2; i++) {
        if (pass_range_of(&selector->ranges, instr->sources[i], channel).bits >> 16)
            product = IR3_EMIT(selector, IR3_MADSH_M16, factors[!i], factors[i], product);
    }
    return product;
}

static struct ir3_value signed_modifier(struct ir3_selector *selector, enum ir_op op,
                                        struct ir3_value value)
{
    if (op == IR_OP_INEG)
        return IR3_EMIT(selector, IR3_SUB_U, ir3_integer(selector, 0), value);
    value = IR3_EMIT(selector, IR3_ABSNEG_S, value);
    selector->last->machine.sources[0].absolute = true;
    return value;
}

static struct ir3_value highest_bit(struct ir3_selector *selector, struct ir3_value value)
{
    struct ir3_value zeros = IR3_EMIT(selector, IR3_CLZ_B, value);
    struct ir3_value bit = IR3_EMIT(selector, IR3_SUB_U, ir3_integer(selector, 31), zeros);
    return IR3_EMIT(selector, IR3_SEL_B32, bit, value, zeros);
}

/* Which source the hardware picks for NaN and for zeros is not known, and the IR says. */
static struct ir3_value exact_extreme(struct ir3_selector *selector, enum ir_op op,
                                      const struct ir3_value *in)
{
    struct ir3_value first =
        compare(selector, IR3_CMPS_F, op == IR_OP_FMIN ? IR3_LT : IR3_GT, in[0], in[1]);
    return IR3_EMIT(selector, IR3_SEL_B32, in[0], first, in[1]);
}

static struct ir3_value select_conversion(struct ir3_selector *selector,
                                          const struct ir_instr *instr, struct ir3_value value)
{
    switch (instr->op) {
    case IR_OP_I2F:
        return ir3_convert(selector, IR3_S32, IR3_F32, value);
    case IR_OP_U2F:
        return ir3_convert(selector, IR3_U32, IR3_F32, value);
    case IR_OP_B2F:
        return ir3_convert(selector, IR3_U32,
                           selector->selected[instr->index].half ? IR3_F16 : IR3_F32, value);
    case IR_OP_F2I_ROUND:
        return ir3_convert(selector, IR3_F32, IR3_S32, IR3_EMIT(selector, IR3_RNDNE_F, value));
    case IR_OP_F2I:
        return ir3_convert(selector, IR3_F32, IR3_S32, value);
    case IR_OP_F2U:
        return ir3_convert(selector, IR3_F32, IR3_U32, value);
    case IR_OP_TO_HALF:
        value = ir3_convert(selector, IR3_F32, IR3_F16, value);
        return ir3_convert(selector, IR3_U16, IR3_U32, value);
    case IR_OP_FROM_HALF:
        value = ir3_convert(selector, IR3_U32, IR3_U16, value);
        return ir3_convert(selector, IR3_F16, IR3_F32, value);
    case IR_OP_TO_BITS:
        if (value.negate || value.absolute)
            return ir3_in_register(ir3_gather(selector, &value, 1, false).first);
        return value;
    case IR_OP_B2I:
    case IR_OP_FROM_BITS:
        return value;
    default:
        util_fail(UTIL_LIMIT, "the GPU has no `%s`", ir_op_infos[instr->op].name);
    }
}

/* A result that may take (sat). */
static struct ir3_value note_producer(struct ir3_selector *selector, const struct ir_instr *instr,
                                      struct ir3_value result)
{
    if (instr->type.base == IR_FLOAT && instr->type.count == 1 && !selector->last->base.queue)
        selector->selected[instr->index].producer = selector->last;
    return result;
}

struct ir3_value ir3_select_arithmetic(struct ir3_selector *selector, const struct ir_instr *instr,
                                       unsigned channel)
{
    struct ir3_value in[3] = {0};
    for (uint32_t i = 0; i < instr->source_count; i++)
        in[i] = ir3_read(selector, instr->sources[i], channel);
    bool half = selector->selected[instr->index].half;
    if ((instr->op == IR_OP_FMIN || instr->op == IR_OP_FMAX) && instr->flags & IR_EXACT)
        return exact_extreme(selector, instr->op, in);
    if (direct[instr->op].opcode != IR3_NOP) {
        struct ir3_value result = ir3_emit_sized(selector, direct[instr->op].opcode, half, in);
        selector->last->machine.condition = direct[instr->op].condition;
        return note_producer(selector, instr, result);
    }

    switch (instr->op) {
    case IR_OP_SELECT:
        return IR3_EMIT(selector, IR3_SEL_B32, in[1], in[0], in[2]);
    case IR_OP_FNEG:
        return ir3_negated(in[0]);
    case IR_OP_FABS:
        return (struct ir3_value){in[0].number, in[0].kind, .absolute = true};
    case IR_OP_FSAT:
        return saturate(selector, instr, in[0]);
    case IR_OP_FADD:
    case IR_OP_FSUB:
        return note_producer(selector, instr, add(selector, instr, in));
    case IR_OP_FMAD:
        return note_producer(selector, instr, multiply_add(selector, half, in[0], in[1], in[2]));
    case IR_OP_INEG:
    case IR_OP_IABS:
        return signed_modifier(selector, instr->op, in[0]);
    case IR_OP_HIGHEST_BIT:
        return highest_bit(selector, in[0]);
    case IR_OP_IMUL:
        return multiply(selector, instr, channel, in);
    case IR_OP_BNOT:
        return IR3_EMIT(selector, IR3_XOR_B, in[0], ir3_integer(selector, 1));
    default:
        return select_conversion(selector, instr, in[0]);
    }
}
