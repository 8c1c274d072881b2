#include "compiler/backend/expand.h"

#include "compiler/backend/reshape.h"
#include "compiler/passes/optimize.h"

static struct ir_ref power_of_two(struct ir_builder *builder, struct ir_ref exponent)
{
    struct ir_ref biased = ir_iadd(builder, exponent, ir_int(builder, 127));
    return ir_from_bits(builder, ir_ishl(builder, biased, ir_int(builder, 23)));
}

/* Three factors reach from the smallest float to the largest. */
static struct ir_ref scale(struct ir_builder *builder, struct ir_ref value, struct ir_ref exponent)
{
    for (unsigned i = 0; i < 3; i++) {
        struct ir_ref part = ir_imax(builder, exponent, ir_int(builder, -126));
        part = ir_imin(builder, part, ir_int(builder, 127));
        value = ir_fmul(builder, value, power_of_two(builder, part));
        exponent = ir_isub(builder, exponent, part);
    }
    return value;
}

static struct ir_ref high_product(struct ir_builder *builder, struct ir_ref a, struct ir_ref b)
{
    struct ir_ref mask = ir_int(builder, 0xffff), half = ir_int(builder, 16);
    struct ir_ref a_low = ir_iand(builder, a, mask), a_high = ir_ushr(builder, a, half);
    struct ir_ref b_low = ir_iand(builder, b, mask), b_high = ir_ushr(builder, b, half);
    struct ir_ref carry = ir_ushr(builder, ir_imul(builder, a_low, b_low), half);
    struct ir_ref first = ir_iadd(builder, ir_imul(builder, a_high, b_low), carry);
    carry = ir_iand(builder, first, mask);
    struct ir_ref second = ir_iadd(builder, ir_imul(builder, a_low, b_high), carry);
    struct ir_ref high = ir_imul(builder, a_high, b_high);
    high = ir_iadd(builder, high, ir_ushr(builder, first, half));
    return ir_iadd(builder, high, ir_ushr(builder, second, half));
}

/* A negative factor, read as unsigned, adds the other factor to the high word. */
static struct ir_ref signed_high_product(struct ir_builder *builder, const struct ir_ref *factors)
{
    struct ir_ref high = high_product(builder, factors[0], factors[1]);
    for (unsigned i = 0; i < 2; i++) {
        struct ir_ref sign = ir_ishr(builder, factors[i], ir_int(builder, 31));
        high = ir_isub(builder, high, ir_iand(builder, sign, factors[!i]));
    }
    return high;
}

struct ir_ref backend_common_expansion(struct ir_builder *builder, const struct ir_instr *instr)
{
    const struct ir_ref *in = instr->sources;
    switch (instr->op) {
    case IR_OP_FDIV:
        return ir_fmul(builder, in[0], ir_frcp(builder, in[1]));
    case IR_OP_FPOW:
        return ir_fexp2(builder, ir_fmul(builder, ir_flog2(builder, in[0]), in[1]));
    case IR_OP_FFRACT:
        return ir_fsub(builder, in[0], ir_ffloor(builder, in[0]));
    case IR_OP_FLERP:
        /* Unlike a + c * (b - a), this gives b where c is 1. */
        return ir_fmad(builder, in[1], in[2],
                       ir_fmad(builder, in[0], ir_fneg(builder, in[2]), in[0]));
    case IR_OP_FLDEXP:
        return scale(builder, in[0], in[1]);
    case IR_OP_UMUL_HIGH:
        return high_product(builder, in[0], in[1]);
    case IR_OP_IMUL_HIGH:
        return signed_high_product(builder, in);
    default:
        return IR_NONE;
    }
}

bool backend_expand(struct ir_shader *shader, backend_expansion *expansion, const void *data)
{
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        struct ir_builder builder = ir_builder_before(shader, instr);
        if (ir_has(instr, IR_ALU))
            builder.flags = instr->flags;
        struct ir_ref value = expansion(&builder, instr, data);
        if (value.instr)
            ir_replace(instr, value);
        changed |= value.instr != NULL;
    }
    return changed;
}

void backend_lower_to_scalars(struct ir_shader *shader, backend_expansion *expansion,
                              unsigned longest_selected, unsigned level,
                              const struct compiler_options *options)
{
    PASS_RUN(shader, options, pass_lower_indirects, longest_selected);
    PASS_RUN(shader, options, pass_lower_division);
    PASS_RUN(shader, options, pass_scalarize);
    /* A rule that did not hold for a whole vector may hold for some of its components. */
    if (level >= 2)
        PASS_RUN(shader, options, pass_simplify, PASS_FUSE);
    PASS_RUN(shader, options, backend_expand, expansion, NULL);
    if (level >= 2)
        PASS_RUN(shader, options, backend_reshape_arithmetic);
    pass_clean_up(shader, options);
}
