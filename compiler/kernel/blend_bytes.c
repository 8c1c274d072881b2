/*
 * Blending in packed fixed point, for targets of four 8-bit channels in any order. A word's even
 * and odd bytes are multiplied as 16-bit halves, and each division by 255 is rounded to nearest.
 */
#include "compiler/kernel/lowering.h"

enum { NO_BYTE = 0x80 };

struct blender {
    struct ir_builder *builder;
    struct ir_ref source, old, constant;
    unsigned alpha_byte;
};

/* The even and the odd bytes of a word, each widened to 16 bits. */
struct halves {
    struct ir_ref of[2];
};

static struct ir_ref shuffle(struct ir_builder *builder, struct ir_ref word, unsigned byte0,
                             unsigned byte1, unsigned byte2, unsigned byte3)
{
    return ir_shuffle_8(builder, word,
                        ir_int(builder, byte0 | byte1 << 8 | byte2 << 16 | byte3 << 24));
}

static struct halves widen(struct ir_builder *builder, struct ir_ref word)
{
    return (struct halves){{ir_iand(builder, word, ir_int(builder, 0x00ff00ff)),
                            ir_ushr_16(builder, word, ir_int(builder, 8))}};
}

/* For t up to 255 * 255, (t + 128) * 257 / 65536 is t / 255, rounded. */
static struct ir_ref divide_and_narrow(struct ir_builder *builder, struct halves products)
{
    for (unsigned i = 0; i < 2; i++)
        products.of[i] = ir_umul_high_16(
            builder, ir_add_16(builder, products.of[i], ir_int(builder, 0x00800080)),
            ir_int(builder, 0x01010101));
    return ir_ior(builder, products.of[0], ir_ishl_16(builder, products.of[1], ir_int(builder, 8)));
}

/* The colour channels of one word, and the alpha of another. */
static struct ir_ref merge(const struct blender *blender, struct ir_ref color, struct ir_ref alpha)
{
    struct ir_builder *builder = blender->builder;
    uint32_t mask = 0xffU << 8 * blender->alpha_byte;
    return ir_ior(builder, ir_iand(builder, color, ir_int(builder, ~mask)),
                  ir_iand(builder, alpha, ir_int(builder, mask)));
}

static bool is_alpha_factor(unsigned factor)
{
    factor &= ~1U;
    return factor == COMPILER_FACTOR_SOURCE_ALPHA || factor == COMPILER_FACTOR_TARGET_ALPHA ||
           factor == COMPILER_FACTOR_CONSTANT_ALPHA ||
           factor == COMPILER_FACTOR_SOURCE_ALPHA_SATURATE;
}

/* The word that a factor takes its bytes from. */
static struct ir_ref factor_origin(const struct blender *blender, unsigned factor)
{
    struct ir_builder *builder = blender->builder;
    if (factor == COMPILER_FACTOR_SOURCE_ALPHA_SATURATE)
        return ir_min_8(builder, blender->source, ir_inot(builder, blender->old));
    struct ir_ref word = factor >= COMPILER_FACTOR_CONSTANT_COLOR ? blender->constant
                         : factor >= COMPILER_FACTOR_TARGET_COLOR ? blender->old
                         : factor >= COMPILER_FACTOR_SOURCE_COLOR ? blender->source
                                                                  : ir_int(builder, 0);
    return factor & 1 ? ir_inot(builder, word) : word;
}

static struct halves weights(const struct blender *blender, unsigned color, unsigned alpha)
{
    struct ir_builder *builder = blender->builder;
    unsigned byte = blender->alpha_byte;
    struct ir_ref word = factor_origin(blender, color);
    if (color == alpha && is_alpha_factor(color)) {
        struct ir_ref both = shuffle(builder, word, byte, NO_BYTE, byte, NO_BYTE);
        return (struct halves){{both, both}};
    }
    if (is_alpha_factor(color))
        word = shuffle(builder, word, byte, byte, byte, byte);
    if (color != alpha)
        word = merge(blender, word, factor_origin(blender, alpha));
    return widen(builder, word);
}

static struct halves multiply(const struct blender *blender, struct ir_ref word, unsigned color,
                              unsigned alpha)
{
    struct halves values = widen(blender->builder, word), factors = weights(blender, color, alpha);
    for (unsigned i = 0; i < 2; i++)
        values.of[i] = ir_mul_16(blender->builder, values.of[i], factors.of[i]);
    return values;
}

static struct ir_ref weigh(const struct blender *blender, struct ir_ref word, unsigned color,
                           unsigned alpha)
{
    struct ir_builder *builder = blender->builder;
    if (color <= COMPILER_FACTOR_ONE && alpha <= COMPILER_FACTOR_ONE) {
        uint32_t mask = 0xffU << 8 * blender->alpha_byte;
        return ir_iand(builder, word, ir_int(builder, (color ? ~mask : 0) | (alpha ? mask : 0)));
    }
    return divide_and_narrow(builder, multiply(blender, word, color, alpha));
}

/* With factors that sum to one, the products cannot overflow, and share one division. */
static bool is_mix(struct compiler_blend state)
{
    return state.op == COMPILER_BLEND_ADD && (state.source ^ 1) == state.target;
}

static struct ir_ref combine(const struct blender *blender, unsigned op, struct ir_ref source,
                             struct ir_ref old)
{
    struct ir_builder *builder = blender->builder;
    switch (op) {
    case COMPILER_BLEND_ADD:
        return ir_add_sat_8(builder, source, old);
    case COMPILER_BLEND_SUBTRACT:
        return ir_sub_sat_8(builder, source, old);
    case COMPILER_BLEND_REVERSE_SUBTRACT:
        return ir_sub_sat_8(builder, old, source);
    case COMPILER_BLEND_MIN:
        return ir_min_8(builder, blender->source, blender->old);
    default:
        return ir_max_8(builder, blender->source, blender->old);
    }
}

static struct ir_ref load_constant(struct kernel_lowering *lowering,
                                   const struct util_format_info *format)
{
    unsigned from[4];
    for (unsigned i = 0; i < 4; i++)
        from[format->channels[i].shift / 8] = i;
    return shuffle(&lowering->once,
                   KERNEL_FIELD(lowering, KERNEL_INT, lowering->state, kernel_state, blend_bytes),
                   from[0], from[1], from[2], from[3]);
}

struct ir_ref kernel_blend_bytes(struct kernel_lowering *lowering,
                                 const struct compiler_color_target *target, struct ir_ref source,
                                 struct ir_ref old)
{
    struct ir_builder *builder = &lowering->each;
    const struct util_format_info *format = util_format_info(target->format);
    struct blender blender = {builder, source, old, load_constant(lowering, format),
                              format->channels[3].shift / 8U};
    struct compiler_blend color = target->color, alpha = target->alpha;

    if (is_mix(color) && is_mix(alpha)) {
        struct halves sum = multiply(&blender, source, color.source, alpha.source);
        struct halves rest = multiply(&blender, old, color.target, alpha.target);
        for (unsigned i = 0; i < 2; i++)
            sum.of[i] = ir_add_16(builder, sum.of[i], rest.of[i]);
        return divide_and_narrow(builder, sum);
    }
    source = weigh(&blender, source, color.source, alpha.source);
    old = weigh(&blender, old, color.target, alpha.target);
    struct ir_ref result = combine(&blender, color.op, source, old);
    return color.op == alpha.op ? result
                                : merge(&blender, result, combine(&blender, alpha.op, source, old));
}
