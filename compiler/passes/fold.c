/*
 * Constant folding. Arithmetic goes through the interpreter's own ir_evaluate_vector(). A target
 * may round an approximate operation differently, so folding one counts as an inexact rewrite:
 * otherwise a value would change with whether a variant makes its source constant.
 */
#include "compiler/passes/simplify.h"

#include <math.h>

static bool all_constant(const struct ir_instr *instr)
{
    ir_for_each_source (source, instr) {
        if (!ir_is_constant(*source))
            return false;
    }
    return true;
}

static bool replace(struct ir_instr *instr, struct ir_ref value)
{
    ir_replace(instr, value);
    return true;
}

static bool fold_arithmetic(struct ir_builder *builder, struct ir_instr *instr)
{
    union ir_scalar sources[3][4] = {0}, result[4];
    unsigned count = instr->sources[0].count;
    for (unsigned source = 0; source < instr->source_count; source++) {
        for (unsigned i = 0; i < count; i++)
            sources[source][i] = ir_constant_at(instr->sources[source], i);
    }
    ir_evaluate_vector(instr->op, count, (const union ir_scalar(*)[4])sources, result);
    return replace(instr, ir_constant(builder, instr->type, result));
}

static bool fold_vector(struct ir_builder *builder, struct ir_instr *instr)
{
    union ir_scalar values[4] = {0};
    for (unsigned i = 0; i < instr->source_count; i++)
        values[i] = ir_constant_at(instr->sources[i], 0);
    return replace(instr, ir_constant(builder, instr->type, values));
}

static bool fold_select(struct ir_builder *builder, struct ir_instr *instr)
{
    struct ir_ref parts[4];
    for (unsigned i = 0; i < instr->type.count; i++)
        parts[i] = ir_channel(instr->sources[ir_constant_at(instr->sources[0], i).u ? 1 : 2], i);
    return replace(instr, ir_vector(builder, instr->type.count, parts));
}

/* A product that needs no rounding gives the same sum whether or not the target fuses. */
static bool fold_product(struct ir_builder *builder, struct ir_instr *instr)
{
    const struct ir_ref *sources = instr->sources;
    if (!ir_is_constant(sources[0]) || !ir_is_constant(sources[1]))
        return false;
    for (unsigned i = 0; i < instr->type.count; i++) {
        double product = (double)ir_constant_at(sources[0], i).f * ir_constant_at(sources[1], i).f;
        if ((float)product != product)
            return false;
    }
    return replace(instr, ir_fadd(builder, ir_fmul(builder, sources[0], sources[1]), sources[2]));
}

static bool is_zero(struct ir_ref ref, unsigned channel)
{
    struct ir_ref scalar = pass_origin(ir_channel(ref, channel));
    return ir_is_constant(scalar) && ir_constant_at(scalar, 0).f == 0;
}

static bool fold_dot(struct ir_builder *builder, struct ir_instr *instr, bool inexact)
{
    struct ir_ref a = instr->sources[0], b = instr->sources[1];
    if (a.count == 1)
        return replace(instr, ir_fmul(builder, a, b));
    uint8_t terms[4], count = 0;
    for (uint8_t i = 0; i < a.count; i++) {
        if (!inexact || (!is_zero(a, i) && !is_zero(b, i)))
            terms[count++] = i;
    }
    if (count == a.count)
        return false;
    if (!count)
        return replace(instr, ir_float(builder, 0));
    a = ir_swizzle(a, count, terms);
    return replace(instr, ir_fdot(builder, a, ir_swizzle(b, count, terms)));
}

static bool fold_derivative(struct ir_builder *builder, struct ir_instr *instr)
{
    for (unsigned i = 0; i < instr->type.count; i++) {
        if (!isfinite(ir_constant_at(instr->sources[0], i).f))
            return false;
    }
    return replace(instr, ir_zero(builder, instr->type));
}

static bool fold_lane_bit(struct ir_builder *builder, struct ir_instr *instr)
{
    uint32_t all = (1u << builder->shader->properties.lanes) - 1;
    uint32_t bits = ir_constant_at(instr->sources[0], 0).u & all;
    return (bits == 0 || bits == all) && replace(instr, ir_bool(builder, bits));
}

/* Each slot gets one spelling, so that value numbering finds the loads that are the same. */
static bool fold_uniform_element(struct ir_builder *builder, struct ir_instr *instr)
{
    uint32_t element = ir_constant_at(instr->sources[0], 0).u, length = instr->uniform.length;
    if (length == 0 || (length == 1 && element == 0))
        return false;
    instr->uniform.base += UTIL_MIN(element, length - 1);
    instr->uniform.length = 1;
    instr->sources[0] = ir_int(builder, 0);
    return true;
}

/* Moves the constant part of an address to where the processor adds it for free. */
static bool fold_address(struct ir_builder *builder, struct ir_instr *instr)
{
    /* Small enough that the rest cannot have wrapped around to make a valid address. */
    enum { LARGEST_OFFSET = 1 << 20 };
    struct ir_ref offset = instr->sources[1], rest = IR_NONE;
    if (offset.instr->op == IR_OP_IADD) {
        rest = ir_channel(offset.instr->sources[0], offset.swizzle[0]);
        offset = ir_channel(offset.instr->sources[1], offset.swizzle[0]);
    }
    if (!ir_is_constant(offset) || !ir_constant_at(offset, 0).u)
        return false;
    int64_t sum = (int64_t)instr->memory.offset + ir_constant_at(offset, 0).i;
    if (sum < -LARGEST_OFFSET || sum > LARGEST_OFFSET)
        return false;
    instr->memory.offset = (int32_t)sum;
    instr->sources[1] = rest.instr ? rest : ir_int(builder, 0);
    return true;
}

/* Rewrites, and readers of the IR, then find a constant in one place only. */
static bool put_constant_second(struct ir_instr *instr)
{
    struct ir_ref first = instr->sources[0];
    if (!ir_is_constant(first) || ir_is_constant(instr->sources[1]))
        return false;
    instr->sources[0] = instr->sources[1];
    instr->sources[1] = first;
    return true;
}

bool pass_fold(struct pass_simplifier *simplifier, struct ir_instr *instr)
{
    if (!instr->source_count)
        return false;
    struct ir_builder builder = ir_builder_before(simplifier->shader, instr);
    bool constant = all_constant(instr);
    bool inexact = simplifier->rewrites != PASS_EXACT && !(instr->flags & IR_EXACT);
    if (constant && ir_has(instr, IR_ALU) && (inexact || !ir_has(instr, IR_APPROXIMATE)))
        return fold_arithmetic(&builder, instr);
    if (ir_has(instr, IR_COMMUTATIVE) && put_constant_second(instr))
        return true;

    struct ir_ref first = instr->sources[0];
    switch (instr->op) {
    case IR_OP_VECTOR:
        return constant && fold_vector(&builder, instr);
    case IR_OP_SELECT:
        return ir_is_constant(first) && fold_select(&builder, instr);
    case IR_OP_FMAD:
        return fold_product(&builder, instr);
    case IR_OP_FDOT:
        return fold_dot(&builder, instr, inexact);
    case IR_OP_BALL:
    case IR_OP_BANY:
        return pass_is_splat(first) && replace(instr, ir_channel(first, 0));
    case IR_OP_DDX:
    case IR_OP_DDY:
    case IR_OP_DDX_FINE:
    case IR_OP_DDY_FINE:
        return constant && fold_derivative(&builder, instr);
    case IR_OP_QUAD_READ:
    case IR_OP_FIRST_LANE:
    case IR_OP_ANY_LANE:
        return constant && replace(instr, first);
    case IR_OP_LANE_BIT:
        return constant && fold_lane_bit(&builder, instr);
    case IR_OP_LOAD_UNIFORM:
        return constant && fold_uniform_element(&builder, instr);
    case IR_OP_LOAD:
    case IR_OP_LOAD_ROWS:
    case IR_OP_LOAD_LANES:
    case IR_OP_STORE_LANES:
        return fold_address(&builder, instr);
    case IR_OP_DISCARD:
        if (!constant || ir_constant_at(first, 0).u)
            return false;
        ir_instr_remove(instr);
        return true;
    default:
        return false;
    }
}
