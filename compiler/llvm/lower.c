/*
 * The functions are IR and not LLVM's intrinsics, so kernels call no library, their uniform parts
 * leave loops, and every layout and width gets the same bits. The polynomials minimise the relative
 * error. Denormals are zero when kernels run.
 */
#include "compiler/llvm/lower.h"

#include "compiler/ir/builder.h"

#include <math.h>

#define F(value) ir_float(b, value)
#define I(value) ir_int(b, value)
#define SIGN_BIT 0x80000000u
/* Adding this rounds a small number to an integer, which the low bits of the sum then hold. */
#define ROUNDER 0x1.8p23f

enum { FRACTION_BITS = 23, BIAS = 127 };

/* The highest power comes first. */
static struct ir_ref polynomial(struct ir_builder *b, struct ir_ref x, const float *terms,
                                unsigned count)
{
    struct ir_ref sum = F(terms[0]);
    for (unsigned i = 1; i < count; i++)
        sum = ir_fmad(b, sum, x, F(terms[i]));
    return sum;
}

/* With the limits as first sources, NaN passes through. */
static struct ir_ref clamp(struct ir_builder *b, struct ir_ref x, float low, float high)
{
    struct ir_ref raised = ir_fmax(b, F(low), x);
    return ir_fmin(b, F(high), raised);
}

static struct ir_ref to_exponent(struct ir_builder *b, struct ir_ref biased)
{
    return ir_from_bits(b, ir_ishl(b, biased, I(FRACTION_BITS)));
}

/* Every step of rounding keeps the sign of x, and a number from 2^23 up is whole already. */
static struct ir_ref round_by_adding(struct ir_builder *b, enum ir_op op, struct ir_ref x)
{
    struct ir_ref sign = ir_iand(b, ir_to_bits(b, x), I(SIGN_BIT)), size = ir_fabs(b, x);
    struct ir_ref shift = ir_select(b, ir_flt(b, size, F(0x1p23f)), F(0x1p23f), F(0));
    struct ir_ref whole = ir_fsub(b, ir_fadd(b, size, shift), shift);
    if (op == IR_OP_FTRUNC)
        whole = ir_fsub(b, whole, ir_b2f(b, ir_flt(b, size, whole)));
    whole = ir_from_bits(b, ir_ior(b, ir_to_bits(b, whole), sign));
    if (op == IR_OP_FFLOOR)
        return ir_fsub(b, whole, ir_b2f(b, ir_flt(b, x, whole)));
    if (op != IR_OP_FCEIL)
        return whole;
    whole = ir_fadd(b, whole, ir_b2f(b, ir_flt(b, whole, x)));
    return ir_from_bits(b, ir_ior(b, ir_to_bits(b, whole), sign));
}

static struct ir_ref lower_floor(struct ir_builder *b, const struct llvm_target *target,
                                 struct ir_ref x)
{
    return target->rounds ? ir_ffloor(b, x) : round_by_adding(b, IR_OP_FFLOOR, x);
}

/* At the ends of the range, the power of two that scales the result is 0 or infinity. */
static struct ir_ref lower_exp2(struct ir_builder *b, const struct llvm_target *target,
                                struct ir_ref x)
{
    static const float terms[] = {0.00186720805f, 0.00901686307f, 0.0558000356f,
                                  0.240164414f,   0.693151295f,   1};
    x = clamp(b, x, -BIAS, BIAS + 1);
    struct ir_ref whole = lower_floor(b, target, x);
    struct ir_ref scale = to_exponent(b, ir_to_bits(b, ir_fadd(b, whole, F(ROUNDER + BIAS))));
    return ir_fmul(b, polynomial(b, ir_fsub(b, x, whole), terms, UTIL_COUNT(terms)), scale);
}

/* x is m times a power of two, with m within a factor of sqrt(2) of 1, and log2(m) is odd in
 * (m - 1) / (m + 1). */
static struct ir_ref lower_log2(struct ir_builder *b, struct ir_ref x)
{
    static const float terms[] = {0.595791221f, 0.961588085f, 2.88539052f};
    const union ir_scalar root_half = {.f = (float)M_SQRT1_2};
    struct ir_ref bits = ir_to_bits(b, x);
    struct ir_ref exponent = ir_ishr(b, ir_isub(b, bits, I(root_half.u)), I(FRACTION_BITS));
    struct ir_ref m = ir_from_bits(b, ir_isub(b, bits, ir_ishl(b, exponent, I(FRACTION_BITS))));
    struct ir_ref below = ir_fsub(b, m, F(1));
    struct ir_ref s = ir_fdiv(b, below, ir_fadd(b, m, F(1)));
    struct ir_ref series = polynomial(b, ir_fmul(b, s, s), terms, UTIL_COUNT(terms));
    struct ir_ref result = ir_fmad(b, series, s, ir_i2f(b, exponent));

    /* Adding 1 to the exponent overflows for infinity and NaN. For those, and for what is not
     * positive, x - |1 / sqrt(x)| happens to be the logarithm. */
    struct ir_ref bumped = ir_iadd(b, bits, I(1 << FRACTION_BITS));
    struct ir_ref special = ir_ilt(b, bumped, I(2 << FRACTION_BITS));
    return ir_select(b, special, ir_fsub(b, x, ir_fabs(b, ir_frsq_estimate(b, x))), result);
}

static struct ir_ref lower_pow(struct ir_builder *b, const struct llvm_target *target,
                               struct ir_ref x, struct ir_ref y)
{
    struct ir_ref product = ir_fmul(b, lower_log2(b, x), y);
    return lower_exp2(b, target, ir_select(b, ir_fne(b, y, F(0)), product, F(0)));
}

/* sin(r + k pi) is sin(r) with the sign of (-1)^k, and cos(r + (k - 1/2) pi) is the same. */
static struct ir_ref lower_sine(struct ir_builder *b, const struct llvm_target *target,
                                struct ir_ref x, bool cosine)
{
    static const float terms[] = {2.60576053e-06f, -0.00019809595f, 0.00833306648f, -0.166666597f};
    /* Unfused, the leading parts of pi are short, so that their products are exact. */
    static const float parts[2][3] = {{3.140625f, 9.67502594e-4f, 1.50995799e-7f},
                                      {3.14159274f, -8.74227766e-8f}};
    struct ir_ref shifted = cosine
                                ? ir_fadd(b, ir_fmad(b, x, F((float)M_1_PI), F(0.5f)), F(ROUNDER))
                                : ir_fmad(b, x, F((float)M_1_PI), F(ROUNDER));
    struct ir_ref k = ir_fsub(b, shifted, F(ROUNDER)), r = x;
    if (cosine)
        k = ir_fsub(b, k, F(0.5f));
    for (unsigned i = 0; i < 3 && parts[target->fused][i] != 0; i++)
        r = ir_fmad(b, k, F(-parts[target->fused][i]), r);
    struct ir_ref sign = ir_ishl(b, ir_to_bits(b, shifted), I(31));
    r = ir_from_bits(b, ir_ixor(b, ir_to_bits(b, r), sign));
    struct ir_ref square = ir_fmul(b, r, r);
    struct ir_ref series = polynomial(b, square, terms, UTIL_COUNT(terms));
    return clamp(b, ir_fmad(b, series, ir_fmul(b, square, r), r), -1, 1);
}

/* One step of Newton's method. At 0 and infinity the estimate is right and its error is NaN, which
 * the minimum replaces with a number that keeps it so. */
static struct ir_ref lower_rsq(struct ir_builder *b, struct ir_ref x)
{
    struct ir_ref estimate = ir_frsq_estimate(b, x);
    struct ir_ref root = ir_fmul(b, x, estimate);
    struct ir_ref error = ir_fmad(b, root, ir_fmul(b, estimate, F(-0.5f)), F(0.5f));
    return ir_fmad(b, estimate, ir_fmin(b, error, F(1)), estimate);
}

/* Three factors reach from any normal number to either end of the range. */
static struct ir_ref lower_ldexp(struct ir_builder *b, struct ir_ref x, struct ir_ref exponent)
{
    for (unsigned i = 0; i < 3; i++) {
        struct ir_ref step = ir_imax(b, exponent, I(1 - BIAS));
        step = ir_imin(b, step, I(BIAS));
        x = ir_fmul(b, x, to_exponent(b, ir_iadd(b, step, I(BIAS))));
        exponent = ir_isub(b, exponent, step);
    }
    return x;
}

enum { HALF_SHIFT = 13, HALF_REBIAS = (BIAS - 15) << FRACTION_BITS, HALF_INFINITY = 0x7c00 };

static struct ir_ref lower_to_half(struct ir_builder *b, struct ir_ref x)
{
    struct ir_ref size = ir_fabs(b, x), bits = ir_to_bits(b, size);
    struct ir_ref kept = ir_ushr(b, bits, I(HALF_SHIFT)), odd = ir_iand(b, kept, I(1));
    struct ir_ref normal = ir_iadd(b, bits, I((1 << (HALF_SHIFT - 1)) - 1 - HALF_REBIAS));
    normal = ir_ushr(b, ir_iadd(b, normal, odd), I(HALF_SHIFT));
    normal = ir_imin(b, normal, I(HALF_INFINITY));
    struct ir_ref tiny = ir_f2i_round(b, ir_fmul(b, size, F(0x1p24f)));
    struct ir_ref half = ir_select(b, ir_flt(b, size, F(0x1p-14f)), tiny, normal);
    struct ir_ref nan = ir_iand(b, kept, I(0x3ff));
    nan = ir_ior(b, nan, I(0x7e00));
    half = ir_select(b, ir_fne(b, x, x), nan, half);
    struct ir_ref sign = ir_ushr(b, ir_to_bits(b, x), I(16));
    return ir_ior(b, half, ir_iand(b, sign, I(0x8000)));
}

static struct ir_ref lower_from_half(struct ir_builder *b, struct ir_ref half)
{
    struct ir_ref size = ir_iand(b, half, I(0x7fff));
    struct ir_ref finite = ir_ilt(b, size, I(HALF_INFINITY));
    struct ir_ref rebias = ir_select(b, finite, I(HALF_REBIAS), I(2 * HALF_REBIAS));
    struct ir_ref normal = ir_iadd(b, ir_ishl(b, size, I(HALF_SHIFT)), rebias);
    struct ir_ref tiny = ir_to_bits(b, ir_fmul(b, ir_i2f(b, size), F(0x1p-24f)));
    struct ir_ref bits = ir_select(b, ir_ilt(b, size, I(0x400)), tiny, normal);
    struct ir_ref sign = ir_ishl(b, half, I(16));
    return ir_from_bits(b, ir_ior(b, bits, ir_iand(b, sign, I(SIGN_BIT))));
}

static struct ir_ref lower(struct ir_builder *b, const struct llvm_target *target,
                           const struct ir_instr *instr)
{
    struct ir_ref x = instr->sources[0];
    switch (instr->op) {
    case IR_OP_FEXP2:
        return lower_exp2(b, target, x);
    case IR_OP_FLOG2:
        return lower_log2(b, x);
    case IR_OP_FPOW:
        return lower_pow(b, target, x, instr->sources[1]);
    case IR_OP_FSIN:
    case IR_OP_FCOS:
        return lower_sine(b, target, x, instr->op == IR_OP_FCOS);
    case IR_OP_FRSQ:
        return lower_rsq(b, x);
    case IR_OP_FLDEXP:
        return lower_ldexp(b, x, instr->sources[1]);
    case IR_OP_FFRACT:
        return ir_fsub(b, x, lower_floor(b, target, x));
    case IR_OP_FFLOOR:
    case IR_OP_FCEIL:
    case IR_OP_FTRUNC:
    case IR_OP_FROUND:
        return target->rounds ? IR_NONE : round_by_adding(b, instr->op, x);
    case IR_OP_F2I_ROUND:
        return target->rounds || target->x86 ? IR_NONE
                                             : ir_f2i(b, round_by_adding(b, IR_OP_FROUND, x));
    case IR_OP_TO_HALF:
        return target->rounds ? IR_NONE : lower_to_half(b, x);
    case IR_OP_FROM_HALF:
        return target->rounds ? IR_NONE : lower_from_half(b, x);
    default:
        return IR_NONE;
    }
}

bool llvm_lower_math(struct ir_shader *shader, const struct llvm_target *target)
{
    bool changed = false;
    /* What one lowering builds may need another. */
    for (bool again = true; again; changed |= again) {
        again = false;
        ir_walk (instr, ir_main(shader)) {
            ir_resolve_sources(instr);
            if (!ir_has(instr, IR_ALU))
                continue;
            struct ir_builder builder = ir_builder_before(shader, instr);
            builder.flags |= IR_EXACT;
            builder.precision = IR_HIGH;
            struct ir_ref result = lower(&builder, target, instr);
            if (result.instr) {
                ir_replace(instr, result);
                again = true;
            }
        }
    }
    return changed;
}
