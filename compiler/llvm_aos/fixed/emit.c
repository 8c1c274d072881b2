/*
 * Turns sums into 16-bit arithmetic, and carries a range and a bound on the error with each value.
 *
 * A half's unit is any real number, so a constant factor is often free. Sums wrap, which is
 * harmless as long as the total fits.
 */
#include "compiler/llvm_aos/fixed/internal.h"
#include "compiler/sampler/sampler.h"

#include <math.h>

enum {
    TEXEL_ONE = 255 * 256,
    LEAF_ONE = 1 << 14, /* so leaves from -2 to 2 fit */
    SIGNED_LIMIT = 32767,
    MAX_NESTING = 8, /* of products and clamps */
};

static struct ir_ref pair(struct ir_builder *b, long low, long high)
{
    return ir_int(b, ((uint32_t)low & 0xffff) | (uint32_t)high << 16);
}

static double magnitude(const struct fixed_scale *scale)
{
    return fmax(fabs(scale->low), fabs(scale->high));
}

static bool uses(const struct fixed_term *term, unsigned half)
{
    return term->halves[half].operands[0].plus.instr;
}

struct ir_ref fixed_packed_texel(struct fixed_context *context, struct ir_instr *texture)
{
    if (!context->packed[texture->index]) {
        struct ir_builder builder = ir_builder_before(context->builder.shader, texture);
        struct ir_instr *twin = ir_emit(&builder, IR_OP_TEXTURE, IR_TYPE(IR_INT, 4),
                                        texture->source_count, texture->sources);
        twin->texture = texture->texture;
        twin->texture.packed = true;
        context->packed[texture->index] = twin;
        context->counts.texels++;
    }
    return ir_whole(context->packed[texture->index]);
}

unsigned fixed_texel_byte(const struct fixed_context *context, struct ir_ref channel)
{
    enum util_format format = context->samplers[channel.instr->texture.view].format;
    return util_format_info(format)->channels[channel.swizzle[0]].shift / 8;
}

/* The only unsigned value. */
static struct fixed_value emit_texel(struct fixed_context *context, const struct fixed_term *term)
{
    struct ir_builder *b = &context->builder;
    struct ir_instr *texture = term->halves[!uses(term, 0)].operands[0].plus.instr;
    struct ir_ref packed = fixed_packed_texel(context, texture);
    unsigned bytes[2];
    for (unsigned half = 0; half < 2; half++) {
        /* A half that is not used takes whatever is nearest. */
        bool used = uses(term, half);
        bytes[half] = fixed_texel_byte(context, term->halves[used ? half : !half].operands[0].plus);
        bytes[half] ^= used ? 0 : 2;
    }
    struct fixed_scale scale = {1.0 / TEXEL_ONE, 0, 1, 0};
    struct fixed_value value = {.halves = {scale, scale}};
    if (sampler_reads_one_texel(texture, context->samplers)) {
        value.word = ir_shuffle_8(b, ir_channel(packed, SAMPLER_PACKED_BYTES),
                                  pair(b, bytes[0] << 8 | 0x80, bytes[1] << 8 | 0x80));
        return value;
    }
    struct ir_ref words[2];
    long patterns[2];
    for (unsigned half = 0; half < 2; half++) {
        words[half] = ir_channel(packed, SAMPLER_PACKED_EVEN + bytes[half] % 2);
        patterns[half] = bytes[half] < 2 ? 0x0100 : 0x0302;
    }
    if (bytes[0] % 2 != bytes[1] % 2)
        value.word = ir_ior(b, ir_shuffle_8(b, words[0], pair(b, patterns[0], 0x8080)),
                            ir_shuffle_8(b, words[1], pair(b, 0x8080, patterns[1])));
    else if (bytes[0] + 2 != bytes[1])
        value.word = ir_shuffle_8(b, words[0], pair(b, patterns[0], patterns[1]));
    else
        value.word = words[0];
    return value;
}

/* Nothing is known of most leaves, so the lanes where one does not fit are noted. */
static struct fixed_value emit_leaf(struct fixed_context *context, const struct fixed_term *term)
{
    struct ir_builder *b = &context->builder;
    struct fixed_value value = {0};
    for (unsigned half = 0; half < 2; half++) {
        if (!uses(term, half))
            continue;
        struct ir_ref leaf = term->halves[half].operands[0].plus;
        struct ir_ref integer = ir_f2i_round(b, ir_fmul(b, leaf, ir_float(b, LEAF_ONE)));
        uint8_t *uncounted = &context->varying[leaf.instr->index];
        context->counts.conversions += *uncounted >> leaf.swizzle[0] & 1;
        *uncounted &= ~(1u << leaf.swizzle[0]);

        enum ir_op op = leaf.instr->op;
        bool bounded = op == IR_OP_FSAT || op == IR_OP_B2F || op == IR_OP_FFRACT;
        value.halves[half] =
            (struct fixed_scale){1.0 / LEAF_ONE, bounded ? 0 : -2, bounded ? 1 : 2, 0.5 / LEAF_ONE};
        if (!bounded) {
            /* -2 itself is left out: its square would wrap. */
            struct ir_ref excess = ir_iabs(b, integer);
            context->overflow =
                context->overflow.instr ? ir_ior(b, context->overflow, excess) : excess;
        }
        integer = half ? ir_ishl(b, integer, ir_int(b, 16)) : ir_iand(b, integer, pair(b, -1, 0));
        value.word = value.word.instr ? ir_ior(b, value.word, integer) : integer;
    }
    return value;
}

static struct fixed_value emit_operand(struct fixed_context *context, const struct fixed_term *term,
                                       unsigned which, unsigned nesting);

static struct fixed_value emit_product(struct fixed_context *context, const struct fixed_term *term,
                                       unsigned nesting)
{
    struct fixed_value left = emit_operand(context, term, 0, nesting);
    struct fixed_value right = emit_operand(context, term, 1, nesting);
    struct fixed_value value = {.word = ir_imul_round_16(&context->builder, left.word, right.word)};
    for (unsigned half = 0; half < 2; half++) {
        const struct fixed_scale *a = &left.halves[half], *b = &right.halves[half];
        double ends[] = {a->low * b->low, a->low * b->high, a->high * b->low, a->high * b->high};
        double unit = a->unit * b->unit * 32768;
        value.halves[half] = (struct fixed_scale){
            unit, fmin(fmin(ends[0], ends[1]), fmin(ends[2], ends[3])),
            fmax(fmax(ends[0], ends[1]), fmax(ends[2], ends[3])),
            a->error * magnitude(b) + b->error * magnitude(a) + a->error * b->error + unit / 2};
    }
    return value;
}

static struct fixed_value emit_clamp(struct fixed_context *context, const struct fixed_term *term,
                                     unsigned nesting)
{
    struct ir_builder *b = &context->builder;
    struct fixed_value value = emit_operand(context, term, 0, nesting);
    long lows[2] = {-SIGNED_LIMIT, -SIGNED_LIMIT}, highs[2] = {SIGNED_LIMIT, SIGNED_LIMIT};
    for (unsigned half = 0; half < 2; half++) {
        const struct fixed_part *part = &term->halves[half];
        struct fixed_scale *scale = &value.halves[half];
        if (!uses(term, half))
            continue;
        /* The bound would be the result, and may not fit. */
        context->failed |= part->low > scale->high || part->high < scale->low;
        if (part->low > scale->low)
            lows[half] = lround(fmin(part->low / scale->unit, SIGNED_LIMIT));
        if (part->high < scale->high)
            highs[half] = lround(fmax(part->high / scale->unit, -SIGNED_LIMIT));
        lows[half] = UTIL_MAX(lows[half], -SIGNED_LIMIT);
        highs[half] = UTIL_MIN(highs[half], SIGNED_LIMIT);
        *scale =
            (struct fixed_scale){scale->unit, fmax(scale->low, part->low),
                                 fmin(scale->high, part->high), fmax(scale->error, scale->unit)};
    }
    if (lows[0] != -SIGNED_LIMIT || lows[1] != -SIGNED_LIMIT)
        value.word = ir_imax_16(b, value.word, pair(b, lows[0], lows[1]));
    if (highs[0] != SIGNED_LIMIT || highs[1] != SIGNED_LIMIT)
        value.word = ir_imin_16(b, value.word, pair(b, highs[0], highs[1]));
    return value;
}

/* A sum whose terms have been emitted, and not yet scaled. */
struct pending {
    const struct fixed_sum *sum;
    struct fixed_value *values;
    /* The unit is the coarsest among the terms; a finer one would need a factor above 1. The error
     * is only what the terms bring. */
    struct fixed_scale halves[2];
};

static struct pending emit_terms(struct fixed_context *context, const struct fixed_sum *sum,
                                 unsigned nesting)
{
    struct pending pending = {
        .sum = sum, .values = UTIL_NEW_ARRAY(context->arena, struct fixed_value, sum->terms.count)};
    for (unsigned half = 0; half < 2; half++)
        pending.halves[half].low = pending.halves[half].high = sum->constant[half];
    for (unsigned i = 0; i < sum->terms.count; i++) {
        const struct fixed_term *term = &sum->terms.items[i];
        struct fixed_value *value = &pending.values[i];
        *value = term->kind == FIXED_TEXEL     ? emit_texel(context, term)
                 : term->kind == FIXED_LEAF    ? emit_leaf(context, term)
                 : term->kind == FIXED_PRODUCT ? emit_product(context, term, nesting)
                                               : emit_clamp(context, term, nesting);
        for (unsigned half = 0; half < 2; half++) {
            const struct fixed_scale *scale = &value->halves[half];
            struct fixed_scale *total = &pending.halves[half];
            double coefficient = term->halves[half].coefficient;
            total->low += fmin(coefficient * scale->low, coefficient * scale->high);
            total->high += fmax(coefficient * scale->low, coefficient * scale->high);
            total->error += fabs(coefficient) * scale->error;
            total->unit = fmax(total->unit, fabs(coefficient) * scale->unit);
        }
    }
    return pending;
}

/* The most that the halves can exceed their range by, once scaled to `unit`. */
static double slack(const struct pending *pending, unsigned half, double unit)
{
    return pending->halves[half].error + unit * (1.5 * pending->sum->terms.count + 1);
}

/* Adds a term to `total`, in its units. `offsets` gathers what the constant must make up for. */
static void add_scaled(struct fixed_context *context, const struct pending *pending, unsigned index,
                       struct fixed_value *total, double offsets[2])
{
    struct ir_builder *b = &context->builder;
    const struct fixed_term *term = &pending->sum->terms.items[index];
    const struct fixed_value *value = &pending->values[index];
    bool is_texel = term->kind == FIXED_TEXEL;
    double ratios[2];
    for (unsigned half = 0; half < 2; half++)
        ratios[half] =
            term->halves[half].coefficient * value->halves[half].unit / total->halves[half].unit;

    /* A texel is unsigned, so halves that differ in sign take one pass each. */
    for (int sign = 1; sign >= -1; sign -= 2) {
        double wanted[2], one = is_texel ? 65536 : 32768;
        bool whole = true;
        for (unsigned half = 0; half < 2; half++) {
            wanted[half] = fmax(sign * ratios[half], 0);
            whole &= !pending->sum->used[half] || fabs(wanted[half] - 1) < 1e-9;
        }
        if (wanted[0] == 0 && wanted[1] == 0)
            continue;
        struct ir_ref word = value->word;
        long factors[2];
        for (unsigned half = 0; half < 2 && !whole; half++) {
            const struct fixed_scale *scale = &value->halves[half];
            factors[half] = lround(fmin(wanted[half] * one, one - 1));
            if (wanted[half] == 0)
                continue;
            double largest = (magnitude(scale) + scale->error) / scale->unit;
            double drift = fabs((double)factors[half] / one - wanted[half]) * largest;
            total->halves[half].error += (drift + 0.5) * total->halves[half].unit;
            /* The unsigned product rounds down. */
            offsets[half] += is_texel ? sign * 0.5 : 0;
        }
        if (!whole && is_texel)
            word = ir_umul_high_16(b, word, pair(b, factors[0], factors[1]));
        else if (!whole)
            word = ir_imul_round_16(b, word, pair(b, factors[0], factors[1]));
        if (sign < 0)
            word = ir_sub_16(b, total->word.instr ? total->word : ir_int(b, 0), word);
        else if (total->word.instr)
            word = ir_add_16(b, total->word, word);
        total->word = word;
    }
}

/* `bias` is added to both integers. */
static struct fixed_value emit_sum(struct fixed_context *context, const struct pending *pending,
                                   const double units[2], long bias)
{
    struct ir_builder *b = &context->builder;
    struct fixed_value total = {.halves = {pending->halves[0], pending->halves[1]}};
    double offsets[2];
    for (unsigned half = 0; half < 2; half++) {
        total.halves[half].unit = units[half];
        offsets[half] = pending->sum->constant[half] / units[half];
    }
    for (unsigned i = 0; i < pending->sum->terms.count; i++)
        add_scaled(context, pending, i, &total, offsets);

    long constants[2];
    for (unsigned half = 0; half < 2; half++) {
        double rounded = ceil(offsets[half] - 0.5);
        total.halves[half].error += fabs(rounded - offsets[half]) * units[half];
        constants[half] = (long)fmod(rounded, 65536) + bias;
    }
    struct ir_ref constant = pair(b, constants[0], constants[1]);
    if (!total.word.instr)
        total.word = constant;
    else if (constants[0] || constants[1])
        total.word = ir_add_16(b, total.word, constant);
    return total;
}

static struct fixed_value emit_operand(struct fixed_context *context, const struct fixed_term *term,
                                       unsigned which, unsigned nesting)
{
    context->failed |= nesting >= MAX_NESTING;
    struct fixed_sum sum =
        fixed_expand(context, (struct fixed_operand[]){term->halves[0].operands[which],
                                                       term->halves[1].operands[which]});
    if (context->failed)
        sum = (struct fixed_sum){0};
    struct pending pending = emit_terms(context, &sum, nesting + 1);

    /* One term that is only multiplied by a constant keeps its integers, which fit already. */
    bool alone = sum.terms.count == 1 && sum.terms.items[0].kind != FIXED_TEXEL &&
                 sum.constant[0] == 0 && sum.constant[1] == 0;
    double units[2];
    for (unsigned half = 0; half < 2; half++) {
        const struct fixed_scale *scale = &pending.halves[half];
        context->failed |= !(magnitude(scale) + scale->error < 1e6);
        units[half] = scale->unit > 1e-12 ? scale->unit : 1.0 / TEXEL_ONE;
        while (!context->failed && !alone &&
               magnitude(scale) + slack(&pending, half, units[half]) > units[half] * SIGNED_LIMIT)
            units[half] *= 2;
    }
    return emit_sum(context, &pending, units, 0);
}

/* With `fraction` bits below a byte's, do the integers fit? Unless they need a clamp, they are
 * unsigned. */
static bool bytes_fit(const struct pending *pending, unsigned fraction, bool *clamps)
{
    double unit = 1.0 / (255 << fraction), rounding = 0.5 / 255;
    bool fits_signed = true;
    *clamps = false;
    for (unsigned half = 0; half < 2; half++) {
        const struct fixed_scale *scale = &pending->halves[half];
        double margin = slack(pending, half, unit);
        if (scale->unit > unit * (1 + 1e-9))
            return false;
        *clamps |= scale->low - margin < -rounding || scale->high + margin >= 1 + rounding;
        fits_signed &= magnitude(scale) + margin + rounding <= unit * SIGNED_LIMIT;
    }
    return !*clamps || (fits_signed && fraction < 8);
}

struct ir_ref fixed_emit_bytes(struct fixed_context *context, const struct fixed_sum *sum, bool odd,
                               double *error)
{
    struct ir_builder *b = &context->builder;
    struct pending pending = emit_terms(context, sum, 0);
    unsigned fraction = 8;
    bool clamps;
    while (fraction > 0 && !bytes_fit(&pending, fraction, &clamps))
        fraction--;
    context->failed |= fraction == 0;
    if (context->failed)
        return ir_int(b, 0);

    double unit = 1.0 / (255 << fraction);
    struct fixed_value value =
        emit_sum(context, &pending, (double[]){unit, unit}, 1L << (fraction - 1));
    *error = fmax(*error, fmax(value.halves[0].error, value.halves[1].error));
    struct ir_ref word = value.word;
    if (clamps) {
        word = ir_imax_16(b, word, ir_int(b, 0));
        word = ir_imin_16(b, word, pair(b, 255L << fraction, 255L << fraction));
    }
    if (!odd)
        return ir_ushr_16(b, word, ir_int(b, fraction));
    if (fraction < 8)
        word = ir_ishl_16(b, word, ir_int(b, 8 - fraction));
    return ir_iand(b, word, pair(b, 0xff00, 0xff00));
}
