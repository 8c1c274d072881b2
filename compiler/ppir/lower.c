/* Prepares the IR for ppir_select(). */
#include "compiler/backend/expand.h"
#include "compiler/backend/reshape.h"
#include "compiler/passes/passes.h"
#include "compiler/ppir/compile.h"

enum { LONGEST_SELECTED_ARRAY = 4 };

/* In fp16, the quotient of a dividend over 512 may be one off. The remainder shows it. */
static struct ir_ref corrected_quotient(struct ir_builder *builder, struct ir_ref a,
                                        struct ir_ref b)
{
    struct ir_ref zero = ir_int(builder, 0);
    struct ir_ref dividend = ir_iabs(builder, a), divisor = ir_iabs(builder, b);
    struct ir_ref quotient = ir_idiv(builder, dividend, divisor);
    struct ir_ref rest = ir_isub(builder, dividend, ir_imul(builder, quotient, divisor));
    quotient = ir_iadd(builder, quotient, ir_b2i(builder, ir_ige(builder, rest, divisor)));
    quotient = ir_isub(builder, quotient, ir_b2i(builder, ir_ilt(builder, rest, zero)));
    struct ir_ref negative = ir_b2i(builder, ir_ilt(builder, ir_imul(builder, a, b), zero));
    return ir_isub(builder, quotient,
                   ir_imul(builder, ir_iadd(builder, quotient, quotient), negative));
}

static struct ir_ref correct_division(struct ir_builder *builder, const struct ir_instr *instr,
                                      const void *data UTIL_UNUSED)
{
    if (instr->op != IR_OP_IDIV && instr->op != IR_OP_IREM)
        return IR_NONE;
    struct ir_ref a = instr->sources[0], b = instr->sources[1];
    struct ir_ref quotient = corrected_quotient(builder, a, b);
    return instr->op == IR_OP_IDIV ? quotient : ir_isub(builder, a, ir_imul(builder, quotient, b));
}

void ppir_lower(struct ir_shader *shader, unsigned level, const struct compiler_options *options)
{
    bool has_integers = false, divides = false;
    unsigned products = 0;
    if (shader->variables.count)
        PASS_RUN(shader, options, pass_lower_indirects, LONGEST_SELECTED_ARRAY);
    ir_walk (instr, ir_main(shader)) {
        has_integers |= instr->type.base != IR_FLOAT && instr->type.base != IR_VOID &&
                        instr->op != IR_OP_CONSTANT;
        divides |= instr->op == IR_OP_IDIV || instr->op == IR_OP_IREM;
        products += instr->op == IR_OP_FMUL && instr->type.count == 1;
    }
    if (level >= 2 && products > 1)
        PASS_RUN(shader, options, backend_reshape_arithmetic);
    if (divides)
        PASS_RUN(shader, options, backend_expand, correct_division, NULL);
    if (has_integers)
        PASS_RUN(shader, options, pass_lower_to_floats);
}
