/*
 * What each arithmetic operation computes. Constant folding and the interpreter both come here, so
 * they cannot disagree. Nothing is fused, and no input reaches undefined behaviour in C.
 */
#include "compiler/ir/ir.h"
#include "util/format/format.h"

#include <math.h>
#include <string.h>

#define SIGN_BIT 0x80000000u
#define FLOAT(value) ((union ir_scalar){.f = (value)})
#define WORD(value) ((union ir_scalar){.u = (uint32_t)(value)})
/* Inlined where `op` is a constant, these functions shrink to one case. */
#define SPECIALIZED static UTIL_ALWAYS_INLINE

/* A NaN keeps the top of its payload. */
static uint32_t to_half(union ir_scalar value)
{
    return util_float_to_half(value.f) | (isnan(value.f) ? value.u >> 13 & 0x3ff : 0);
}

static uint32_t reverse_bits(uint32_t word)
{
    word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
    word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
    word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(word);
}

static float power(float base, float exponent)
{
    if (exponent == 0)
        return 1;
    /* Where both are defined, powf() is the same function with less error. */
    return base > 0 && isfinite(exponent) ? powf(base, exponent) : exp2f(exponent * log2f(base));
}

static inline int32_t to_integer(float value)
{
    return value >= -0x1p31f && value < 0x1p31f ? (int32_t)value : INT32_MIN;
}

SPECIALIZED uint32_t on_byte(enum ir_op op, uint32_t a, uint32_t b)
{
    switch (op) {
    case IR_OP_ADD_SAT_8:
        return UTIL_MIN(a + b, 255);
    case IR_OP_SUB_SAT_8:
        return a > b ? a - b : 0;
    case IR_OP_MIN_8:
        return UTIL_MIN(a, b);
    default:
        return UTIL_MAX(a, b);
    }
}

SPECIALIZED uint32_t on_bytes(enum ir_op op, uint32_t a, uint32_t b)
{
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        uint32_t right = b >> shift & 255;
        if (op != IR_OP_SHUFFLE_8)
            result |= on_byte(op, a >> shift & 255, right) << shift;
        else if (right < 4)
            result |= (a >> right * 8 & 255) << shift;
    }
    return result;
}

SPECIALIZED uint32_t on_half(enum ir_op op, uint32_t a, uint32_t b)
{
    int32_t signed_a = (int16_t)a, signed_b = (int16_t)b;
    switch (op) {
    case IR_OP_ADD_16:
        return a + b;
    case IR_OP_SUB_16:
        return a - b;
    case IR_OP_MUL_16:
        return a * b;
    case IR_OP_UMUL_HIGH_16:
        return a * b >> 16;
    case IR_OP_IMUL_ROUND_16:
        return (uint32_t)((signed_a * signed_b + (1 << 14)) >> 15);
    case IR_OP_IMIN_16:
        return (uint32_t)UTIL_MIN(signed_a, signed_b);
    case IR_OP_IMAX_16:
        return (uint32_t)UTIL_MAX(signed_a, signed_b);
    case IR_OP_ISHL_16:
        return a << (b & 15);
    case IR_OP_ISHR_16:
        return (uint32_t)(signed_a >> (b & 15));
    default:
        return a >> (b & 15);
    }
}

SPECIALIZED uint32_t on_halves(enum ir_op op, uint32_t a, uint32_t low, uint32_t high)
{
    return (on_half(op, a & 0xffff, low) & 0xffff) | on_half(op, a >> 16, high) << 16;
}

/* clang-format off */
SPECIALIZED union ir_scalar evaluate(enum ir_op op, union ir_scalar a, union ir_scalar b,
                                     union ir_scalar c)
{
    switch (op) {
    case IR_OP_SELECT: return WORD(a.u ? b.u : c.u);

    case IR_OP_FNEG: return WORD(a.u ^ SIGN_BIT);
    case IR_OP_FABS: return WORD(a.u & ~SIGN_BIT);
    case IR_OP_FSAT: return FLOAT(UTIL_CLAMP(a.f, 0.0f, 1.0f));
    case IR_OP_FSIGN: return FLOAT((float)((a.f > 0) - (a.f < 0)));
    case IR_OP_FFLOOR: return FLOAT(floorf(a.f));
    case IR_OP_FCEIL: return FLOAT(ceilf(a.f));
    case IR_OP_FTRUNC: return FLOAT(truncf(a.f));
    case IR_OP_FROUND: return FLOAT(roundevenf(a.f));
    case IR_OP_FFRACT: return FLOAT(a.f - floorf(a.f));
    case IR_OP_FSQRT: return FLOAT(sqrtf(a.f));
    case IR_OP_FRCP: return FLOAT(1 / a.f);
    case IR_OP_FRSQ:
    case IR_OP_FRSQ_ESTIMATE: return FLOAT(1 / sqrtf(a.f));
    case IR_OP_FEXP2: return FLOAT(exp2f(a.f));
    case IR_OP_FLOG2: return FLOAT(log2f(a.f));
    case IR_OP_FSIN: return FLOAT(sinf(a.f));
    case IR_OP_FCOS: return FLOAT(cosf(a.f));
    case IR_OP_FADD: return FLOAT(a.f + b.f);
    case IR_OP_FSUB: return FLOAT(a.f - b.f);
    case IR_OP_FMUL:
    case IR_OP_FDOT: return FLOAT(a.f * b.f);
    case IR_OP_FDIV: return FLOAT(a.f / b.f);
    case IR_OP_FMIN: return FLOAT(UTIL_MIN(a.f, b.f));
    case IR_OP_FMAX: return FLOAT(UTIL_MAX(a.f, b.f));
    case IR_OP_FPOW: return FLOAT(power(a.f, b.f));
    case IR_OP_FLDEXP: return FLOAT(ldexpf(a.f, b.i));
    case IR_OP_FMAD: return FLOAT(a.f * b.f + c.f);
    case IR_OP_FLERP: return FLOAT(a.f * (1 - c.f) + b.f * c.f);
    case IR_OP_FLT: return WORD(a.f < b.f);
    case IR_OP_FGE: return WORD(a.f >= b.f);
    case IR_OP_FEQ: return WORD(a.f == b.f);
    case IR_OP_FNE: return WORD(a.f != b.f);

    case IR_OP_INEG: return WORD(-a.u);
    case IR_OP_IABS: return WORD(a.i < 0 ? -a.u : a.u);
    case IR_OP_INOT: return WORD(~a.u);
    case IR_OP_BIT_COUNT: return WORD(__builtin_popcount(a.u));
    case IR_OP_BIT_REVERSE: return WORD(reverse_bits(a.u));
    case IR_OP_HIGHEST_BIT: return WORD(a.u ? 31 - __builtin_clz(a.u) : -1);
    case IR_OP_IADD: return WORD(a.u + b.u);
    case IR_OP_ISUB: return WORD(a.u - b.u);
    case IR_OP_IMUL: return WORD(a.u * b.u);
    case IR_OP_IMUL_HIGH: return WORD((int64_t)a.i * b.i >> 32);
    case IR_OP_UMUL_HIGH: return WORD((uint64_t)a.u * b.u >> 32);
    case IR_OP_IDIV: return WORD(b.i ? (int64_t)a.i / b.i : -1);
    case IR_OP_IREM: return WORD(b.i ? (int64_t)a.i % b.i : -1);
    case IR_OP_UDIV: return WORD(b.u ? a.u / b.u : ~0u);
    case IR_OP_UREM: return WORD(b.u ? a.u % b.u : ~0u);
    case IR_OP_IMIN: return WORD(UTIL_MIN(a.i, b.i));
    case IR_OP_IMAX: return WORD(UTIL_MAX(a.i, b.i));
    case IR_OP_UMIN: return WORD(UTIL_MIN(a.u, b.u));
    case IR_OP_UMAX: return WORD(UTIL_MAX(a.u, b.u));
    case IR_OP_IAND:
    case IR_OP_BAND: return WORD(a.u & b.u);
    case IR_OP_IOR:
    case IR_OP_BOR: return WORD(a.u | b.u);
    case IR_OP_IXOR:
    case IR_OP_BXOR: return WORD(a.u ^ b.u);
    case IR_OP_ISHL: return WORD(a.u << (b.u & 31));
    case IR_OP_ISHR: return WORD(a.i >> (b.u & 31));
    case IR_OP_USHR: return WORD(a.u >> (b.u & 31));
    case IR_OP_ILT: return WORD(a.i < b.i);
    case IR_OP_IGE: return WORD(a.i >= b.i);
    case IR_OP_ULT: return WORD(a.u < b.u);
    case IR_OP_UGE: return WORD(a.u >= b.u);
    case IR_OP_IEQ: return WORD(a.u == b.u);
    case IR_OP_INE: return WORD(a.u != b.u);
    case IR_OP_BNOT: return WORD(a.u ^ 1);

    case IR_OP_B2F:
    case IR_OP_I2F: return FLOAT((float)a.i);
    case IR_OP_U2F: return FLOAT((float)a.u);
    case IR_OP_F2I: return WORD(to_integer(a.f));
    case IR_OP_F2I_ROUND: return WORD(to_integer(roundevenf(a.f)));
    case IR_OP_F2U: return WORD(a.f >= 0x1p32f ? ~0u : (uint32_t)UTIL_MAX(a.f, 0.0f));
    case IR_OP_TO_HALF: return WORD(to_half(a));
    case IR_OP_FROM_HALF: return FLOAT(util_half_to_float((uint16_t)a.u));

    case IR_OP_ADD_SAT_8:
    case IR_OP_SUB_SAT_8:
    case IR_OP_MIN_8:
    case IR_OP_MAX_8:
    case IR_OP_SHUFFLE_8: return WORD(on_bytes(op, a.u, b.u));
    case IR_OP_ADD_16:
    case IR_OP_SUB_16:
    case IR_OP_MUL_16:
    case IR_OP_UMUL_HIGH_16:
    case IR_OP_IMUL_ROUND_16:
    case IR_OP_IMIN_16:
    case IR_OP_IMAX_16: return WORD(on_halves(op, a.u, b.u & 0xffff, b.u >> 16));
    case IR_OP_ISHL_16:
    case IR_OP_ISHR_16:
    case IR_OP_USHR_16: return WORD(on_halves(op, a.u, b.u, b.u));

    /* Moves, casts that keep the bits, and BALL and BANY of one component. */
    default: return a;
    }
}
/* clang-format on */

union ir_scalar ir_evaluate(enum ir_op op, const union ir_scalar sources[3])
{
    return evaluate(op, sources[0], sources[1], sources[2]);
}

void ir_evaluate_vector(enum ir_op op, unsigned count, const union ir_scalar sources[3][4],
                        union ir_scalar result[4])
{
    bool reduces = ir_op_infos[op].properties & IR_REDUCES;
    union ir_scalar values[4] = {0};
    for (unsigned i = 0; i < count; i++) {
        union ir_scalar column[3] = {0};
        for (unsigned source = 0; source < ir_op_infos[op].source_count; source++)
            column[source] = sources[source][i];
        union ir_scalar value = ir_evaluate(op, column);
        if (!reduces || i == 0)
            values[i] = value;
        else if (op == IR_OP_FDOT)
            values[0].f += value.f;
        else
            values[0].u = op == IR_OP_BALL ? values[0].u & value.u : values[0].u | value.u;
    }
    memcpy(result, values, (reduces ? 1 : count) * sizeof(*result));
}

/* Four at a time through a temporary, which the C compiler turns into vector instructions. */
SPECIALIZED void evaluate_lanes(enum ir_op op, unsigned lanes, const union ir_scalar *a,
                                const union ir_scalar *b, const union ir_scalar *c,
                                union ir_scalar *result)
{
    for (size_t first = 0; first < lanes; first += 4) {
        uint32_t x[4], y[4], z[4], quad[4];
        memcpy(x, a + first, sizeof(x));
        memcpy(y, b + first, sizeof(y));
        memcpy(z, c + first, sizeof(z));
        for (size_t i = 0; i < 4; i++)
            quad[i] = evaluate(op, WORD(x[i]), WORD(y[i]), WORD(z[i])).u;
        memcpy(result + first, quad, sizeof(quad));
    }
}

#define IR_ALU1(NAME, name, ...)                                                                   \
    static void name##_lanes(unsigned lanes, const union ir_scalar *a, const union ir_scalar *b,   \
                             const union ir_scalar *c, union ir_scalar *result)                    \
    {                                                                                              \
        evaluate_lanes(IR_OP_##NAME, lanes, a, b, c, result);                                      \
    }
#define IR_ALU2 IR_ALU1
#define IR_ALU3 IR_ALU1
#include "compiler/ir/ops_alu.def"
#undef IR_ALU1

ir_lanes_function *const ir_evaluate_lanes[] = {
#define IR_ALU1(NAME, name, ...) name##_lanes,
#include "compiler/ir/ops_alu.def"
};
