/* Blending for targets that are not four bytes of colour. */
#include "compiler/kernel/lowering.h"

struct operands {
    struct ir_ref source, old, constant;
};

static struct ir_ref weigh(struct ir_builder *builder, const struct operands *operands,
                           struct ir_ref value, unsigned factor)
{
    struct ir_ref one = ir_float(builder, 1), weight;
    switch (factor & ~1U) {
    case COMPILER_FACTOR_ZERO:
        return factor == COMPILER_FACTOR_ONE ? value : ir_zero(builder, ir_ref_type(value));
    case COMPILER_FACTOR_SOURCE_COLOR:
        weight = operands->source;
        break;
    case COMPILER_FACTOR_SOURCE_ALPHA:
        weight = ir_channel(operands->source, 3);
        break;
    case COMPILER_FACTOR_TARGET_COLOR:
        weight = operands->old;
        break;
    case COMPILER_FACTOR_TARGET_ALPHA:
        weight = ir_channel(operands->old, 3);
        break;
    case COMPILER_FACTOR_CONSTANT_COLOR:
        weight = operands->constant;
        break;
    case COMPILER_FACTOR_CONSTANT_ALPHA:
        weight = ir_channel(operands->constant, 3);
        break;
    default:
        weight = ir_fmin(builder, ir_channel(operands->source, 3),
                         ir_fsub(builder, one, ir_channel(operands->old, 3)));
    }
    return ir_fmul(builder, value, factor & 1 ? ir_fsub(builder, one, weight) : weight);
}

static struct ir_ref blend(struct ir_builder *builder, const struct operands *operands,
                           struct compiler_blend state)
{
    if (state.op == COMPILER_BLEND_MIN)
        return ir_fmin(builder, operands->source, operands->old);
    if (state.op == COMPILER_BLEND_MAX)
        return ir_fmax(builder, operands->source, operands->old);
    struct ir_ref source = weigh(builder, operands, operands->source, state.source);
    struct ir_ref old = weigh(builder, operands, operands->old, state.target);
    if (state.op == COMPILER_BLEND_ADD)
        return ir_fadd(builder, source, old);
    return state.op == COMPILER_BLEND_SUBTRACT ? ir_fsub(builder, source, old)
                                               : ir_fsub(builder, old, source);
}

struct ir_ref kernel_blend_floats(struct kernel_lowering *lowering,
                                  const struct compiler_color_target *target, struct ir_ref source,
                                  struct ir_ref old)
{
    struct ir_builder *builder = &lowering->each;
    struct operands operands = {
        .source = util_format_info(target->format)->type == UTIL_UNORM ? ir_fsat(builder, source)
                                                                       : source,
        .old = old,
        .constant = KERNEL_FIELD(lowering, IR_TYPE(IR_FLOAT, 4), lowering->state, kernel_state,
                                 blend_color),
    };
    struct ir_ref parts[] = {ir_channels(blend(builder, &operands, target->color), 0, 3),
                             ir_channel(blend(builder, &operands, target->alpha), 3)};
    return ir_vector(builder, 2, parts);
}
