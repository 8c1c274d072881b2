/* One pixel's encoding as IR, from the table of formats. No channel crosses a word. */
#include "compiler/sampler/sampler.h"

static uint32_t largest(unsigned bits)
{
    return UINT32_MAX >> (32 - bits);
}

static struct ir_ref extract(struct ir_builder *b, struct ir_ref word, unsigned shift,
                             unsigned bits)
{
    if (bits == 8 && (shift == 8 || shift == 16))
        return ir_shuffle_8(b, word, ir_int(b, 0x80808000 | shift / 8));
    if (shift)
        word = ir_ushr(b, word, ir_int(b, shift));
    return shift + bits < 32 ? ir_iand(b, word, ir_int(b, largest(bits))) : word;
}

static struct ir_ref decode(struct ir_builder *b, const struct util_format_info *info,
                            struct ir_ref words, unsigned channel)
{
    unsigned shift = info->channels[channel].shift % 32, bits = info->channels[channel].bits;
    if (!bits)
        return util_format_is_integer(info) ? ir_int(b, channel == 3) : ir_float(b, channel == 3);
    struct ir_ref word = ir_channel(words, info->channels[channel].shift / 32);
    if (info->type == UTIL_SINT)
        return ir_ishr(b, ir_ishl(b, word, ir_int(b, 32 - shift - bits)), ir_int(b, 32 - bits));
    struct ir_ref value = extract(b, word, shift, bits);
    if (info->type == UTIL_UINT)
        return value;
    if (info->type == UTIL_SFLOAT || (channel == 1 && info->stencil_bits))
        return bits == 16 ? ir_from_half(b, value) : ir_from_bits(b, value);
    /* A float has no room for the last bit, and signed conversion is the quick one. */
    if (bits == 32)
        return ir_fmul(b, ir_i2f(b, ir_ushr(b, value, ir_int(b, 1))), ir_float(b, 0x1p-31f));
    /* The largest value must give exactly 1, which the reciprocal does not for every width. */
    float top = (float)largest(bits);
    if (top * (1 / top) != 1)
        return ir_fdiv(b, ir_i2f(b, value), ir_float(b, top));
    return ir_fmul(b, ir_i2f(b, value), ir_float(b, 1 / top));
}

struct ir_ref sampler_unpack(struct ir_builder *builder, enum util_format format,
                             struct ir_ref words)
{
    struct ir_ref channels[4];
    for (unsigned channel = 0; channel < 4; channel++)
        channels[channel] = decode(builder, util_format_info(format), words, channel);
    return ir_vector(builder, 4, channels);
}

static struct ir_ref as_bits(struct ir_builder *b, struct ir_ref value)
{
    return value.instr->type.base == IR_FLOAT ? ir_to_bits(b, value) : value;
}

static struct ir_ref encode(struct ir_builder *b, enum util_channel_type type, unsigned bits,
                            struct ir_ref value)
{
    uint32_t top = largest(bits);
    if (type == UTIL_UINT)
        return ir_umin(b, as_bits(b, value), ir_int(b, top));
    if (type == UTIL_SINT) {
        value = ir_imax(b, as_bits(b, value), ir_int(b, ~(top / 2)));
        return ir_iand(b, ir_imin(b, value, ir_int(b, top / 2)), ir_int(b, top));
    }
    if (value.instr->type.base != IR_FLOAT)
        value = ir_from_bits(b, value);
    if (type == UTIL_SFLOAT)
        return bits == 16 ? ir_to_half(b, value) : ir_to_bits(b, value);
    value = ir_fmul(b, ir_fsat(b, value), ir_float(b, (float)top));
    return bits == 32 ? ir_f2u(b, value) : ir_f2i_round(b, value);
}

struct ir_ref sampler_pack(struct ir_builder *builder, enum util_format format, struct ir_ref color)
{
    const struct util_format_info *info = util_format_info(format);
    unsigned count = UTIL_MAX(UTIL_DIVIDE_UP(info->bytes, 4u), 1);
    struct ir_ref words[4];
    for (unsigned i = 0; i < count; i++) {
        uint32_t taken = 0;
        struct ir_ref word = IR_NONE;
        /* Red goes first, so that luminance takes its value. */
        for (unsigned channel = 0; channel < 4; channel++) {
            unsigned shift = info->channels[channel].shift, bits = info->channels[channel].bits;
            if (!bits || shift / 32 != i || taken >> shift % 32 & 1)
                continue;
            taken |= largest(bits) << shift % 32;
            bool stencil = channel == 1 && info->stencil_bits;
            struct ir_ref field =
                encode(builder, stencil ? UTIL_UINT : info->type, bits, ir_channel(color, channel));
            if (shift % 32)
                field = ir_ishl(builder, field, ir_int(builder, shift % 32));
            word = word.instr ? ir_ior(builder, word, field) : field;
        }
        unsigned bits = UTIL_MIN(info->bytes * 8 - i * 32, 32);
        uint32_t unused = info->depth_bits || !bits ? 0 : largest(bits) & ~taken;
        if (!word.instr)
            word = ir_int(builder, unused);
        else if (unused)
            word = ir_ior(builder, word, ir_int(builder, unused));
        words[i] = word;
    }
    return count == 1 ? words[0] : ir_vector(builder, count, words);
}
