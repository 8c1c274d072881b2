/*
 * Replaces a fragment's colour with the finished pixel, where the bound on the error allows.
 *
 * The bound assumes that each leaf lies between -2 and 2. A lane where one does not takes a branch
 * that holds the shader's own float arithmetic.
 */
#include "compiler/llvm_aos/fixed/internal.h"
#include "compiler/sampler/sampler.h"

#include <math.h>

/* The error before the last rounding, in steps of 1/255. Below a half, the pixel is one of the two
 * values around the true one, and a true value that a byte can hold is kept. */
static const double tolerances[] = {[IR_HIGH] = 0.125, [IR_MEDIUM] = 0.49, [IR_LOW] = 0.49};

struct color {
    int slot;
    struct ir_ref channels[4];
    unsigned channel_of_byte[4];
};

static bool find_color(struct ir_shader *shader, enum util_format format, struct color *color)
{
    const struct util_format_info *info = util_format_info(format);
    if (shader->stage != COMPILER_FRAGMENT || info->bytes != 4 || info->type != UTIL_UNORM)
        return false;
    *color = (struct color){
        .slot = ir_find_port(shader->outputs, shader->output_count, IR_SEMANTIC_COLOR, 0),
        .channel_of_byte = {3, 3, 3, 3}};
    ir_for_each_instr (instr, ir_main(shader)) {
        if (instr->op != IR_OP_STORE_OUTPUT || instr->port.slot != color->slot)
            continue;
        for (unsigned i = 0; i < instr->sources[0].count; i++)
            color->channels[instr->port.component + i] = ir_channel(instr->sources[0], i);
    }
    for (unsigned channel = 0; channel < 4; channel++) {
        const struct ir_instr *value = color->channels[channel].instr;
        if (!value || value->type.base != IR_FLOAT ||
            (channel < 3 && info->channels[channel].bits != 8))
            return false;
        if (channel < 3)
            color->channel_of_byte[info->channels[channel].shift / 8] = channel;
    }
    return true;
}

/* The pixel is clamped anyway. */
static struct fixed_operand without_clamp(struct ir_ref channel)
{
    channel = pass_origin(channel);
    if (channel.instr->op == IR_OP_FSAT)
        channel = pass_origin(ir_channel(channel.instr->sources[0], channel.swizzle[0]));
    return (struct fixed_operand){.plus = channel};
}

/* A pixel made only of one texel's bytes and constants needs no arithmetic. Absent otherwise. */
static struct ir_ref emit_copy(struct fixed_context *context, const struct fixed_sum sums[2])
{
    struct ir_builder *b = &context->builder;
    struct ir_instr *texture = NULL;
    uint32_t pattern = 0, constants = 0;
    for (unsigned byte = 0; byte < 4; byte++) {
        const struct fixed_sum *sum = &sums[byte % 2];
        const struct fixed_term *term = sum->terms.items;
        const struct fixed_part *part = term ? &term->halves[byte / 2] : NULL;
        double constant = sum->constant[byte / 2];
        if (sum->terms.count > 1)
            return IR_NONE;
        if (!part || part->coefficient == 0) {
            pattern |= 0x80u << 8 * byte;
            constants |= (uint32_t)lrint(UTIL_CLAMP(constant, 0, 1) * 255) << 8 * byte;
            continue;
        }
        struct ir_ref channel = part->operands[0].plus;
        if (term->kind != FIXED_TEXEL || part->coefficient != 1 || constant != 0 ||
            (texture && texture != channel.instr))
            return IR_NONE;
        texture = channel.instr;
        pattern |= fixed_texel_byte(context, channel) << 8 * byte;
    }
    if (!texture)
        return ir_int(b, constants);
    struct ir_ref word = ir_channel(fixed_packed_texel(context, texture), SAMPLER_PACKED_BYTES);
    if (pattern != 0x03020100 && !(pattern == 0x80020100 && constants >> 24 == 0xff))
        word = ir_shuffle_8(b, word, ir_int(b, pattern));
    return constants ? ir_ior(b, word, ir_int(b, constants)) : word;
}

static void mark_sources(const struct ir_instr *instr, bool *needed)
{
    ir_for_each_source (source, instr)
        needed[source->instr->index] = true;
}

/* Moves arithmetic that only the branch uses into it. */
static void sink_into(struct fixed_context *context, struct ir_instr *branch)
{
    struct ir_shader *shader = context->builder.shader;
    bool *needed = UTIL_NEW_ARRAY(context->arena, bool, shader->instr_count);
    ir_for_each_instr_reverse (instr, ir_main(shader)) {
        if (!needed[instr->index] && (ir_has(instr, IR_ALU) || instr->op == IR_OP_VECTOR)) {
            ir_instr_remove(instr);
            ir_instr_insert(branch->blocks[0], branch->blocks[0]->first, instr);
            continue;
        }
        mark_sources(instr, needed);
        for (unsigned i = instr == branch; i < ir_block_count(instr); i++) {
            ir_walk (inner, instr->blocks[i])
                mark_sources(inner, needed);
        }
    }
}

static void yield(struct ir_builder *b, struct ir_ref value)
{
    ir_emit(b, IR_OP_YIELD, IR_TYPE(IR_VOID, 0), 1, &value);
    ir_instr_remove(b->block->last);
}

static struct ir_ref guard(struct fixed_context *context, const struct color *color,
                           struct ir_ref pixel, struct ir_instr **branch)
{
    struct ir_builder *b = &context->builder;
    struct ir_ref high_bits = ir_ushr(b, context->overflow, ir_int(b, 15));
    *branch = ir_begin_if(b, ir_ine(b, high_bits, ir_int(b, 0)));
    (*branch)->flags |= IR_KEEP;
    struct ir_ref in_order[4];
    for (unsigned byte = 0; byte < 4; byte++)
        in_order[byte] = color->channels[color->channel_of_byte[byte]];
    yield(b, sampler_pack(b, UTIL_FORMAT_R8G8B8A8, ir_vector(b, 4, in_order)));
    ir_begin_else(b, *branch);
    yield(b, pixel);
    ir_end(b, *branch);
    return ir_whole(ir_emit(b, IR_OP_RESULT, IR_TYPE(IR_INT, 1), 0, NULL));
}

/* Whatever still wants a texel as floats gets them from the packed one. */
static void retire_originals(struct fixed_context *context, const struct color *color,
                             uint32_t original_count)
{
    struct ir_shader *shader = context->builder.shader;
    ir_for_each_instr_safe (instr, ir_main(shader)) {
        if (instr->index >= original_count)
            continue;
        if (instr->op == IR_OP_STORE_OUTPUT && instr->port.slot == color->slot) {
            ir_instr_remove(instr);
        } else if (context->packed[instr->index]) {
            struct ir_builder builder = ir_builder_before(shader, instr);
            struct ir_ref packed = ir_whole(context->packed[instr->index]);
            ir_replace(instr, sampler_packed_to_floats(&builder, packed, context->samplers));
        }
    }
    ir_resolve_all(shader);
}

/* Leaves the shader in no useful state if it returns false. */
static bool rewrite(struct ir_shader *shader, const struct compiler_sampler *samplers,
                    enum util_format format, struct fixed_counts *counts)
{
    struct color color;
    if (!find_color(shader, format, &color))
        return false;
    uint32_t count = shader->instr_count;
    struct fixed_context context = {
        .arena = shader->arena,
        .builder = ir_builder_at_end(shader, ir_main(shader)),
        .samplers = samplers,
        .narrowable = UTIL_NEW_ARRAY(shader->arena, bool, count),
        .varying = UTIL_NEW_ARRAY(shader->arena, uint8_t, count),
        .packed = UTIL_NEW_ARRAY(shader->arena, struct ir_instr *, count),
        .precision = IR_LOW,
    };
    struct ir_builder *b = &context.builder;
    fixed_classify(&context);

    struct fixed_sum sums[2];
    bool has_texels = false;
    for (unsigned odd = 0; odd < 2; odd++) {
        struct fixed_operand halves[2];
        for (unsigned half = 0; half < 2; half++) {
            halves[half] = without_clamp(color.channels[color.channel_of_byte[2 * half + odd]]);
            has_texels |= context.narrowable[halves[half].plus.instr->index];
        }
        sums[odd] = fixed_expand(&context, halves);
    }
    if (context.failed || !has_texels)
        return false;
    struct ir_ref pixel = emit_copy(&context, sums);
    if (!pixel.instr) {
        double error = 0;
        pixel = fixed_emit_bytes(&context, &sums[0], false, &error);
        pixel = ir_ior(b, pixel, fixed_emit_bytes(&context, &sums[1], true, &error));
        if (context.failed || !(error * 255 <= tolerances[context.precision]))
            return false;
    }

    struct ir_instr *branch = NULL;
    if (context.overflow.instr)
        pixel = guard(&context, &color, pixel, &branch);
    ir_store_output(b, (unsigned)color.slot, 0, pixel);
    retire_originals(&context, &color, count);
    if (branch)
        sink_into(&context, branch);
    *counts = context.counts;
    return true;
}

bool fixed_try(const struct ir_shader *shader, const struct compiler_sampler *samplers,
               enum util_format format, struct fixed_counts *counts)
{
    struct ir_shader *copy = ir_shader_clone(shader);
    bool proven = rewrite(copy, samplers, format, counts);
    ir_shader_destroy(copy);
    return proven;
}

bool aos_narrow(struct ir_shader *shader, const struct compiler_sampler *samplers,
                enum util_format format)
{
    struct fixed_counts counts;
    return fixed_try(shader, samplers, format, &counts) &&
           rewrite(shader, samplers, format, &counts);
}
