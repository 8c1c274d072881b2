/*
 * Integer division from a float reciprocal.
 *
 * The reciprocal is scaled to a little under 2^32 / d, so that a target's error cannot push it
 * over. One Newton step in integers brings it within 2 of that, from below. The quotient that it
 * gives is then at most 2 too small, and two comparisons of the remainder finish it.
 */
#include "compiler/ir/builder.h"
#include "compiler/passes/optimize.h"

static struct ir_ref divide_unsigned(struct ir_builder *builder, struct ir_ref dividend,
                                     struct ir_ref divisor, bool want_remainder)
{
    struct ir_ref estimate = ir_frcp(builder, ir_u2f(builder, divisor));
    struct ir_ref inverse =
        ir_f2u(builder, ir_fmul(builder, estimate, ir_float(builder, 0x1p32f - 0x1p12f)));
    struct ir_ref shortfall = ir_imul(builder, inverse, ir_ineg(builder, divisor));
    inverse = ir_iadd(builder, inverse, ir_umul_high(builder, inverse, shortfall));

    struct ir_ref quotient = ir_umul_high(builder, dividend, inverse);
    struct ir_ref remainder = ir_isub(builder, dividend, ir_imul(builder, quotient, divisor));
    for (unsigned step = 0; step < 2; step++) {
        struct ir_ref too_small = ir_uge(builder, remainder, divisor);
        quotient = ir_iadd(builder, quotient, ir_b2i(builder, too_small));
        remainder = ir_select(builder, too_small, ir_isub(builder, remainder, divisor), remainder);
    }
    return want_remainder ? remainder : quotient;
}

static struct ir_ref divide_signed(struct ir_builder *builder, struct ir_ref dividend,
                                   struct ir_ref divisor, bool want_remainder)
{
    struct ir_ref top = ir_iabs(builder, dividend), bottom = ir_iabs(builder, divisor);
    struct ir_ref size = divide_unsigned(builder, top, bottom, want_remainder);
    struct ir_ref sign = want_remainder ? dividend : ir_ixor(builder, dividend, divisor);
    struct ir_ref negative = ir_ilt(builder, sign, ir_int(builder, 0));
    return ir_select(builder, negative, ir_ineg(builder, size), size);
}

bool pass_lower_division(struct ir_shader *shader)
{
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        bool is_signed = instr->op == IR_OP_IDIV || instr->op == IR_OP_IREM;
        if (!is_signed && instr->op != IR_OP_UDIV && instr->op != IR_OP_UREM)
            continue;
        struct ir_builder builder = {shader, instr->block, instr, IR_HIGH, IR_EXACT};
        struct ir_ref divisor = instr->sources[1];
        struct ir_ref result = (is_signed ? divide_signed : divide_unsigned)(
            &builder, instr->sources[0], divisor,
            instr->op == IR_OP_IREM || instr->op == IR_OP_UREM);
        struct ir_ref by_zero = ir_ieq(&builder, divisor, ir_int(&builder, 0));
        ir_replace(instr, ir_select(&builder, by_zero, ir_int(&builder, -1), result));
        changed = true;
    }
    return changed;
}
