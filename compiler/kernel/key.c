/* Keys of kernels. Two states that would give the same pixels should reduce to one key. */
#include "compiler/kernel/lowering.h"

#include <string.h>

void compiler_kernel_key_init(struct compiler_kernel_key *key, enum compiler_stage stage)
{
    enum compiler_isa isa = compiler_host_isa();
    *key = (struct compiler_kernel_key){
        .stage = stage,
        .isa = isa,
        .lanes = (uint8_t)(4 << isa),
        .samples = 1,
        .targets[0] = {.format = UTIL_FORMAT_R8G8B8A8, .write_mask = 15},
    };
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        key->attributes[i].count = 4;
    for (unsigned i = 0; i < COMPILER_MAX_SAMPLERS; i++)
        key->samplers[i] = (struct compiler_sampler){.format = UTIL_FORMAT_R8G8B8A8,
                                                     .min_filter = COMPILER_LINEAR,
                                                     .mag_filter = COMPILER_LINEAR};
}

static void keep_what_is_sampled(const struct ir_instr *instr,
                                 const struct compiler_kernel_key *from,
                                 struct compiler_kernel_key *to)
{
    const struct ir_texture *texture = &instr->texture;
    unsigned format = from->samplers[texture->view].format;
    to->samplers[texture->view].format = (uint8_t)format;
    if (util_format_info(format)->depth_bits)
        to->samplers[texture->view].depth_as_luminance =
            from->samplers[texture->view].depth_as_luminance;
    if (format == UTIL_FORMAT_NONE || texture->op == IR_TEXTURE_FETCH ||
        texture->op == IR_TEXTURE_SIZE)
        return;

    const struct compiler_sampler *wanted = &from->samplers[texture->sampler];
    struct compiler_sampler *kept = &to->samplers[texture->sampler];
    bool cube =
        texture->target == COMPILER_TARGET_CUBE || texture->target == COMPILER_TARGET_CUBE_ARRAY;
    memcpy(kept->wrap, wanted->wrap, cube ? 2 : ir_target_dimensions(texture->target));
    kept->min_filter = wanted->min_filter;
    kept->mag_filter = wanted->mag_filter;
    kept->mipmap = wanted->mipmap;
    if (cube)
        kept->seamless_cube = wanted->seamless_cube;
    if (texture->sources[IR_SOURCE_COMPARE] >= 0)
        kept->compare = wanted->compare;
    to->variant.clamp[texture->sampler] = from->variant.clamp[texture->sampler];
}

static void keep_attribute(struct compiler_attribute from, unsigned components,
                           struct compiler_attribute *to)
{
    if (from.type <= COMPILER_ATTRIBUTE_FIXED)
        from.mode = COMPILER_ATTRIBUTE_SCALED;
    from.count = (uint8_t)UTIL_MAX(to->count, UTIL_MIN(from.count, components));
    *to = from;
}

static void reduce_depth_stencil(const struct compiler_kernel_key *from,
                                 struct compiler_kernel_key *to)
{
    const struct util_format_info *format = util_format_info(from->depth_format);
    const struct compiler_depth_stencil *wanted = &from->depth_stencil;
    struct compiler_depth_stencil *kept = &to->depth_stencil;
    if (format->depth_bits && wanted->depth_test &&
        (wanted->depth_write || wanted->depth_compare != COMPILER_ALWAYS)) {
        kept->depth_test = 1;
        kept->depth_compare = wanted->depth_compare;
        kept->depth_write = wanted->depth_write;
    }
    if (format->stencil_bits && wanted->stencil_test) {
        kept->stencil_test = 1;
        memcpy(kept->stencil, wanted->stencil, sizeof(kept->stencil));
    }
    if (kept->depth_test || kept->stencil_test)
        to->depth_format = from->depth_format;
}

static uint8_t without_target_alpha(uint8_t factor)
{
    if (factor == COMPILER_FACTOR_TARGET_ALPHA)
        return COMPILER_FACTOR_ONE;
    return factor == COMPILER_FACTOR_INVERSE_TARGET_ALPHA ||
                   factor == COMPILER_FACTOR_SOURCE_ALPHA_SATURATE
               ? COMPILER_FACTOR_ZERO
               : factor;
}

/* Returns whether the equation does anything but replace. */
static bool reduce_blend(struct compiler_blend *blend)
{
    if (blend->op == COMPILER_BLEND_MIN || blend->op == COMPILER_BLEND_MAX)
        blend->source = blend->target = COMPILER_FACTOR_ONE;
    return blend->op != COMPILER_BLEND_ADD || blend->source != COMPILER_FACTOR_ONE ||
           blend->target != COMPILER_FACTOR_ZERO;
}

static struct compiler_color_target reduce_target(struct compiler_color_target target)
{
    const struct util_format_info *format = util_format_info(target.format);
    unsigned present = 0;
    for (unsigned i = 0; i < 4; i++)
        present |= format->channels[i].bits ? 1U << i : 0;
    target.write_mask &= present;
    if (target.write_mask == present && present)
        target.write_mask = 15;

    if (!format->channels[3].bits) {
        target.color.source = without_target_alpha(target.color.source);
        target.color.target = without_target_alpha(target.color.target);
        target.alpha = target.color;
        /* Nobody reads the unused byte, so the code for a target with alpha will do. */
        if (target.format == UTIL_FORMAT_R8G8B8X8)
            target.format = UTIL_FORMAT_R8G8B8A8;
        else if (target.format == UTIL_FORMAT_B8G8R8X8)
            target.format = UTIL_FORMAT_B8G8R8A8;
    }
    if (target.alpha.source == COMPILER_FACTOR_SOURCE_ALPHA_SATURATE)
        target.alpha.source = COMPILER_FACTOR_ONE;
    if (target.alpha.target == COMPILER_FACTOR_SOURCE_ALPHA_SATURATE)
        target.alpha.target = COMPILER_FACTOR_ONE;

    bool color_blends = reduce_blend(&target.color), alpha_blends = reduce_blend(&target.alpha);
    if (!target.blend || !target.write_mask || !(color_blends || alpha_blends) ||
        util_format_is_integer(format))
        return (struct compiler_color_target){.format = target.format,
                                              .write_mask = target.write_mask};
    return target;
}

static void reduce_fragment(const struct ir_shader *shader, const struct compiler_kernel_key *from,
                            struct compiler_kernel_key *to)
{
    to->samples = from->samples > 1 ? KERNEL_MAX_SAMPLES : 1;
    to->alpha_to_coverage = from->samples > 1 && from->alpha_to_coverage;
    reduce_depth_stencil(from, to);
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++) {
        if (kernel_has_output(shader, IR_SEMANTIC_COLOR,
                              shader->properties.color_broadcast ? 0 : i))
            to->targets[i] = reduce_target(from->targets[i]);
    }
    for (unsigned i = 0; i < shader->input_count; i++) {
        if (shader->inputs[i].interpolation == IR_INTERPOLATE_COLOR)
            to->variant.flat = from->variant.flat;
        if (shader->inputs[i].semantic == IR_SEMANTIC_COLOR)
            to->variant.two_side = from->variant.two_side;
    }
}

void compiler_kernel_key_reduce(const struct compiler_program *program,
                                struct compiler_kernel_key *key)
{
    const struct compiler_kernel_key from = *key;
    *key = (struct compiler_kernel_key){.stage = from.stage,
                                        .layout = from.layout,
                                        .isa = from.isa,
                                        .lanes = from.lanes,
                                        .interpret = from.interpret,
                                        .variant.half = from.variant.half};
    const struct ir_shader *shader = program->stages[from.stage];
    if (!shader)
        return;
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_TEXTURE) {
            keep_what_is_sampled(instr, &from, key);
        } else if (instr->op == IR_OP_LOAD_INPUT && from.stage == COMPILER_VERTEX) {
            unsigned location = shader->inputs[instr->port.slot].index;
            if (location < COMPILER_MAX_ATTRIBUTES)
                keep_attribute(from.attributes[location], instr->port.component + instr->type.count,
                               &key->attributes[location]);
        }
    }
    if (from.stage == COMPILER_VERTEX)
        key->variant.binning = from.variant.binning;
    else
        reduce_fragment(shader, &from, key);
}
