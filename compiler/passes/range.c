/*
 * Interval arithmetic on floats, and possible bits of integers. Rounding is monotonic, so bounds
 * that are computed with the operation's own rounding hold exactly. Parameters and results are
 * unbounded, since an inactive lane may hold anything there.
 *
 * pass_fold_by_range() removes the clamps, masks and comparisons that the bounds decide.
 */
#include "compiler/passes/range.h"

#include "compiler/passes/simplify.h"

#include <math.h>

enum { MAX_DEPTH = 12 };

struct known_ranges {
    struct pass_range channels[4];
    uint8_t valid;
};

static const struct pass_range anything = {-INFINITY, INFINITY, true, UINT32_MAX};

static bool at_most(float a, float b)
{
    return a < b || (a == b && (signbit(a) || !signbit(b)));
}

static struct pass_range between(float low, float high)
{
    return isnan(low) || isnan(high) ? anything : (struct pass_range){low, high, false, UINT32_MAX};
}

static struct pass_range with_bits(uint32_t bits)
{
    return (struct pass_range){-INFINITY, INFINITY, true, bits};
}

static struct pass_range up_to(uint64_t largest)
{
    if (largest > UINT32_MAX)
        return anything;
    return with_bits(largest ? UINT32_MAX >> __builtin_clz((uint32_t)largest) : 0);
}

static struct pass_range either(struct pass_range a, struct pass_range b)
{
    return (struct pass_range){at_most(a.low, b.low) ? a.low : b.low,
                               at_most(a.high, b.high) ? b.high : a.high,
                               a.maybe_nan || b.maybe_nan, a.bits | b.bits};
}

static bool is_finite(struct pass_range range)
{
    return !range.maybe_nan && isfinite(range.low) && isfinite(range.high);
}

static struct pass_range negated(struct pass_range range)
{
    return (struct pass_range){-range.high, -range.low, range.maybe_nan, UINT32_MAX};
}

static struct pass_range sum(struct pass_range a, struct pass_range b)
{
    return is_finite(a) && is_finite(b) ? between(a.low + b.low, a.high + b.high) : anything;
}

/* a * b + c, fused or not. Adding -0 changes nothing, which gives the plain product. */
static struct pass_range product_sum(struct pass_range a, struct pass_range b, struct pass_range c)
{
    if (!is_finite(a) || !is_finite(b) || !is_finite(c))
        return anything;
    struct pass_range result = anything;
    for (unsigned corner = 0; corner < 4; corner++) {
        float x = corner & 1 ? a.high : a.low, y = corner & 2 ? b.high : b.low;
        struct pass_range here = either(between(x * y + c.low, x * y + c.high),
                                        between(fmaf(x, y, c.low), fmaf(x, y, c.high)));
        result = corner ? either(result, here) : here;
    }
    return result;
}

/* a > b ? a : b, which is b when either is NaN or both are zeros. */
static struct pass_range maximum(struct pass_range a, struct pass_range b)
{
    struct pass_range result = either(a, b);
    result.low = !a.maybe_nan && a.low > b.low ? a.low : b.low;
    if (result.low == 0 && !at_most(0.0f, b.low))
        result.low = -0.0f;
    result.maybe_nan = b.maybe_nan;
    return result;
}

static struct pass_range monotonic(enum ir_op op, struct pass_range a)
{
    struct pass_range result = between(ir_evaluate(op, (union ir_scalar[3]){{.f = a.low}}).f,
                                       ir_evaluate(op, (union ir_scalar[3]){{.f = a.high}}).f);
    result.maybe_nan |= a.maybe_nan;
    return result;
}

static struct pass_range find_range(struct pass_ranges *ranges, struct ir_ref ref, unsigned channel,
                                    unsigned depth);

static struct pass_range compute(struct pass_ranges *ranges, const struct ir_instr *instr,
                                 unsigned channel, unsigned depth)
{
#define SOURCE(i) find_range(ranges, instr->sources[i], channel, depth + 1)
    struct pass_range a;
    switch (instr->op) {
    case IR_OP_VECTOR:
        return find_range(ranges, instr->sources[channel], 0, depth + 1);
    case IR_OP_MOV:
        return SOURCE(0);
    case IR_OP_SELECT:
        return either(SOURCE(1), SOURCE(2));

    case IR_OP_B2F:
    case IR_OP_FSAT:
        return between(0, 1);
    case IR_OP_FSIGN:
        return between(-1, 1);
    case IR_OP_FFRACT:
        return is_finite(SOURCE(0)) ? between(0, 1) : (struct pass_range){0, 1, true, UINT32_MAX};
    case IR_OP_FNEG:
        return negated(SOURCE(0));
    case IR_OP_FABS:
        a = SOURCE(0);
        return (struct pass_range){0, fmaxf(fabsf(a.low), fabsf(a.high)), a.maybe_nan, UINT32_MAX};
    case IR_OP_FFLOOR:
    case IR_OP_FCEIL:
    case IR_OP_FTRUNC:
    case IR_OP_FROUND:
    case IR_OP_FSQRT:
        return monotonic(instr->op, SOURCE(0));
    case IR_OP_FADD:
        return sum(SOURCE(0), SOURCE(1));
    case IR_OP_FSUB:
        return sum(SOURCE(0), negated(SOURCE(1)));
    case IR_OP_FMUL:
        return product_sum(SOURCE(0), SOURCE(1), between(-0.0f, -0.0f));
    case IR_OP_FMAD:
        return product_sum(SOURCE(0), SOURCE(1), SOURCE(2));
    case IR_OP_FMAX:
        return maximum(SOURCE(0), SOURCE(1));
    case IR_OP_FMIN:
        return negated(maximum(negated(SOURCE(0)), negated(SOURCE(1))));
    case IR_OP_I2F:
        a = SOURCE(0);
        return a.bits >> 31 ? between(-0x1p31f, 0x1p31f) : between(0, (float)a.bits);
    case IR_OP_U2F:
        return between(0, (float)SOURCE(0).bits);

    case IR_OP_F2I:
    case IR_OP_F2I_ROUND:
        a = SOURCE(0);
        return !a.maybe_nan && a.low >= 0 && a.high < 0x1p30f ? up_to((uint32_t)ceilf(a.high))
                                                              : anything;
    case IR_OP_B2I:
        return with_bits(1);
    case IR_OP_LANE:
        return up_to(IR_MAX_LANES - 1);
    case IR_OP_TO_HALF:
        return up_to(UINT16_MAX);
    case IR_OP_IAND:
        return with_bits(SOURCE(0).bits & SOURCE(1).bits);
    case IR_OP_IOR:
    case IR_OP_IXOR:
    case IR_OP_IMIN:
    case IR_OP_IMAX:
    case IR_OP_UMAX:
        return with_bits(SOURCE(0).bits | SOURCE(1).bits);
    case IR_OP_UMIN: {
        uint32_t left = SOURCE(0).bits, right = SOURCE(1).bits;
        return up_to(UTIL_MIN(left, right));
    }
    case IR_OP_IADD:
        return up_to((uint64_t)SOURCE(0).bits + SOURCE(1).bits);
    case IR_OP_IMUL:
        return up_to((uint64_t)SOURCE(0).bits * SOURCE(1).bits);
    /* These only move bits about, so they move the possible ones in the same way. */
    case IR_OP_ISHL:
    case IR_OP_ISHR:
    case IR_OP_USHR:
    case IR_OP_ISHL_16:
    case IR_OP_ISHR_16:
    case IR_OP_USHR_16:
    case IR_OP_SHUFFLE_8: {
        if (!ir_is_constant(instr->sources[1]))
            return anything;
        union ir_scalar sources[3] = {{SOURCE(0).bits}, ir_constant_at(instr->sources[1], channel)};
        return with_bits(ir_evaluate(instr->op, sources).u);
    }
    default:
        return anything;
    }
#undef SOURCE
}

static struct pass_range find_range(struct pass_ranges *ranges, struct ir_ref ref, unsigned channel,
                                    unsigned depth)
{
    ref = ir_resolve(ref);
    if (ir_is_constant(ref)) {
        union ir_scalar value = ir_constant_at(ref, channel);
        return ref.instr->type.base == IR_FLOAT ? between(value.f, value.f) : with_bits(value.u);
    }
    channel = ref.swizzle[channel];
    struct known_ranges **entry = pass_table_entry(&ranges->known, ref.instr);
    if (!*entry)
        *entry = UTIL_NEW(ranges->known.arena, struct known_ranges);
    struct known_ranges *known = *entry;
    if (known->valid >> channel & 1)
        return known->channels[channel];
    if (depth == MAX_DEPTH)
        return anything;

    struct pass_range range = compute(ranges, ref.instr, channel, depth);
    /* A target may flush denormals. */
    if (fpclassify(range.low) == FP_SUBNORMAL && range.low > 0)
        range.low = 0;
    if (fpclassify(range.high) == FP_SUBNORMAL && range.high < 0)
        range.high = -0.0f;
    known->channels[channel] = range;
    known->valid |= 1 << channel;
    return range;
}

void pass_ranges_init(struct pass_ranges *ranges, struct util_arena *arena)
{
    *ranges = (struct pass_ranges){.known = {.arena = arena, .size = sizeof(void *)}};
}

struct pass_range pass_range_of(struct pass_ranges *ranges, struct ir_ref ref, unsigned channel)
{
    return find_range(ranges, ref, channel, 0);
}

enum outcome { UNDECIDED, FIRST_SOURCE, SECOND_SOURCE, ZERO, ONE, AS_SIGNED };

/* Does `a > b ? a : b` always give a? */
static bool first_is_maximum(struct pass_range a, struct pass_range b)
{
    bool equal_means_same = b.high != 0 || (b.low == 0 && !signbit(b.low) && !signbit(a.low));
    return !a.maybe_nan && !b.maybe_nan &&
           (a.low > b.high || (a.low == b.high && equal_means_same));
}

static enum outcome decide(enum ir_op op, struct pass_range a, struct pass_range b,
                           bool b_is_constant)
{
    bool numbers = !a.maybe_nan && !b.maybe_nan;
    bool below_constant = b_is_constant && a.bits <= b.bits;
    switch (op) {
    case IR_OP_FSAT:
        return !a.maybe_nan && at_most(0, a.low) && a.high <= 1 ? FIRST_SOURCE : UNDECIDED;
    case IR_OP_FABS:
        return !a.maybe_nan && at_most(0, a.low) ? FIRST_SOURCE : UNDECIDED;
    case IR_OP_FMIN:
        return decide(IR_OP_FMAX, negated(a), negated(b), b_is_constant);
    case IR_OP_FMAX:
        return first_is_maximum(a, b) ? FIRST_SOURCE : a.high <= b.low ? SECOND_SOURCE : UNDECIDED;
    case IR_OP_FLT:
        return a.low >= b.high ? ZERO : numbers && a.high < b.low ? ONE : UNDECIDED;
    case IR_OP_FGE:
        return a.high < b.low ? ZERO : numbers && a.low >= b.high ? ONE : UNDECIDED;
    case IR_OP_IAND:
        if (!(a.bits & b.bits))
            return ZERO;
        return b_is_constant && !(a.bits & ~b.bits) ? FIRST_SOURCE : UNDECIDED;
    case IR_OP_UMIN:
        return below_constant ? FIRST_SOURCE : UNDECIDED;
    case IR_OP_IMIN:
        return below_constant && !(b.bits >> 31) ? FIRST_SOURCE : UNDECIDED;
    case IR_OP_IMAX:
        return !(a.bits >> 31) && !b.bits ? FIRST_SOURCE : UNDECIDED;
    default: /* U2F, which x86 lacks before AVX-512 */
        return a.bits >> 31 ? UNDECIDED : AS_SIGNED;
    }
}

static bool may_be_decided(enum ir_op op)
{
    return op == IR_OP_FSAT || op == IR_OP_FABS || op == IR_OP_FMIN || op == IR_OP_FMAX ||
           op == IR_OP_FLT || op == IR_OP_FGE || op == IR_OP_IAND || op == IR_OP_UMIN ||
           op == IR_OP_IMIN || op == IR_OP_IMAX || op == IR_OP_U2F;
}

bool pass_fold_by_range(struct pass_simplifier *simplifier, struct ir_instr *instr)
{
    if (!may_be_decided(instr->op))
        return false;
    struct ir_ref a = instr->sources[0], b = instr->sources[instr->source_count - 1];
    enum outcome outcome = UNDECIDED;
    for (unsigned i = 0; i < instr->type.count; i++) {
        enum outcome here = decide(instr->op, pass_range_of(&simplifier->ranges, a, i),
                                   pass_range_of(&simplifier->ranges, b, i), ir_is_constant(b));
        if (here == UNDECIDED || (i && here != outcome))
            return false;
        outcome = here;
    }

    struct ir_builder builder = ir_builder_before(simplifier->shader, instr);
    if (outcome == ZERO)
        ir_replace(instr, ir_zero(&builder, instr->type));
    else if (outcome == ONE)
        ir_replace(instr, ir_splat(ir_bool(&builder, true), instr->type.count));
    else if (outcome == AS_SIGNED)
        ir_replace(instr, ir_i2f(&builder, a));
    else
        ir_replace(instr, outcome == FIRST_SOURCE ? a : b);
    return true;
}
