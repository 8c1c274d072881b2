/* Arithmetic on all lanes of a warp. Special functions are exact, unlike the hardware's. */
#include "tools/vgpu/tesla/shader.h"

#include <math.h>

#define SIGN_BIT 0x80000000u

/* What presin and preex2 give: a sign, a bit for "no number", and 7.23 bits of fixed point. */
#define PREPARED_SPECIAL 0x40000000u
#define PREPARED_INFINITE 0x00800000u
#define PREPARED_ONE 0x1p23

#define EACH(member, expression)                                                                   \
    tesla_for_lanes (i)                                                                            \
        operands->result[i].member = (expression);                                                 \
    break

static uint32_t prepare(float value, bool periodic)
{
    uint32_t sign = signbit(value) ? SIGN_BIT : 0;
    double size = periodic ? fmod(fabsf(value) * M_2_PI, 4) : fabsf(value);
    if (isnan(size))
        return PREPARED_SPECIAL;
    return sign | (size < 128 ? (uint32_t)(size * PREPARED_ONE + 0.5)
                              : PREPARED_SPECIAL | PREPARED_INFINITE);
}

static double prepared(uint32_t bits)
{
    double size = !(bits & PREPARED_SPECIAL) ? (bits & ~SIGN_BIT) / PREPARED_ONE
                  : bits & PREPARED_INFINITE ? INFINITY
                                             : NAN;
    return bits & SIGN_BIT ? -size : size;
}

static float to_float(double value, enum nv50_rounding rounding)
{
    float nearest = (float)value;
    bool down = rounding == NV50_DOWN || (rounding == NV50_TO_ZERO && value > 0);
    if (rounding == NV50_TO_NEAREST || !(down ? nearest > value : nearest < value))
        return nearest;
    return nextafterf(nearest, down ? -INFINITY : INFINITY);
}

static uint32_t compare(uint32_t accepted, bool less, bool equal, bool greater)
{
    uint32_t order = less | equal << 1 | greater << 2;
    return accepted & (order ? order : 8) ? UINT32_MAX : 0;
}

static void modify(tesla_row row, bool absolute, bool negate)
{
    uint32_t kept = absolute ? ~SIGN_BIT : UINT32_MAX, flipped = negate ? SIGN_BIT : 0;
    if (absolute || negate)
        tesla_for_lanes (i)
            row[i].u = (row[i].u & kept) ^ flipped;
}

static float quad_function(const uint32_t *parts, const struct tesla_operands *operands,
                           unsigned lane)
{
    uint32_t partner = parts[NV50_PARTNER];
    unsigned other = partner == NV50_ACROSS           ? lane ^ 1
                     : partner == NV50_ABOVE_OR_BELOW ? lane ^ 2
                                                      : (lane & ~3u) + partner % 4;
    float a = operands->a[other].f, c = operands->b[lane].f;
    const float results[] = {
        [NV50_A_PLUS_C] = a + c, [NV50_C_MINUS_A] = c - a, [NV50_A_MINUS_C] = a - c, c};
    return results[parts[NV50_FUNCTION] >> (6 - lane % 4 * 2) & 3];
}

static void calculate_floats(const struct tesla_warp *warp,
                             const struct nv50_instruction *instruction,
                             struct tesla_operands *operands)
{
    const uint32_t *parts = instruction->parts;
    union vgpu_value *a = operands->a, *b = operands->b, *c = operands->c;
    bool adds = instruction->opcode == NV50_FLOAT_MULTIPLY_ADD;
    modify(a, parts[NV50_ABSOLUTE_A], parts[NV50_NEGATE_A]);
    modify(adds ? c : b, parts[NV50_ABSOLUTE_B], parts[NV50_NEGATE_B]);
    if (warp->program->zero_wins && (adds || instruction->opcode == NV50_FLOAT_MULTIPLY))
        tesla_for_lanes (i)
            if (a[i].f == 0 || b[i].f == 0)
                a[i].f = b[i].f = 0;
    switch (instruction->opcode) {
    case NV50_FLOAT_ADD:
        EACH(f, a[i].f + b[i].f);
    case NV50_FLOAT_MULTIPLY:
        if (parts[NV50_ROUND]) {
            EACH(f, to_float((double)a[i].f * b[i].f, parts[NV50_ROUND]));
        }
        EACH(f, a[i].f * b[i].f);
    case NV50_FLOAT_MULTIPLY_ADD:
        EACH(f, a[i].f * b[i].f + c[i].f);
    case NV50_FLOAT_SET:
        EACH(u, compare(parts[NV50_COMPARE], a[i].f<b[i].f, a[i].f == b[i].f, a[i].f> b[i].f));
    case NV50_FLOAT_MAXIMUM:
        EACH(f, a[i].f > b[i].f || isnan(b[i].f) ? a[i].f : b[i].f);
    case NV50_FLOAT_MINIMUM:
        EACH(f, a[i].f < b[i].f || isnan(b[i].f) ? a[i].f : b[i].f);
    case NV50_RECIPROCAL:
        EACH(f, 1 / a[i].f);
    case NV50_RECIPROCAL_ROOT:
        EACH(f, (float)(1 / sqrt((double)a[i].f)));
    case NV50_LOG2:
        EACH(f, log2f(a[i].f));
    case NV50_PREPARE_SINE:
    case NV50_PREPARE_EXP2:
        EACH(u, prepare(a[i].f, instruction->opcode == NV50_PREPARE_SINE));
    case NV50_SINE:
        EACH(f, (float)sin(prepared(a[i].u) * M_PI_2));
    case NV50_COSINE:
        EACH(f, (float)cos(prepared(a[i].u) * M_PI_2));
    case NV50_EXP2:
        EACH(f, (float)exp2(prepared(a[i].u)));
    default:
        EACH(f, quad_function(parts, operands, i));
    }
    if (parts[NV50_SATURATE])
        tesla_for_lanes (i)
            operands->result[i].f = UTIL_CLAMP(operands->result[i].f, 0, 1);
}

static int64_t extend(uint32_t value, unsigned bits, bool is_signed)
{
    int64_t range = INT64_C(1) << bits, sign = is_signed ? range / 2 : 0;
    return ((value & (range - 1)) ^ sign) - sign;
}

static uint32_t convert(const struct nv50_instruction *instruction, union vgpu_value source)
{
    static double (*const roundings[])(double) = {nearbyint, floor, ceil, trunc};
    const uint32_t *parts = instruction->parts;
    enum nv50_opcode opcode = instruction->opcode;
    uint32_t type = parts[NV50_TYPE];
    unsigned bits = type & NV50_FROM_BYTE ? 8 : type & NV50_FROM_WIDE ? 32 : 16;
    double value;
    if (opcode == NV50_FLOAT_TO_FLOAT || opcode == NV50_FLOAT_TO_INTEGER)
        value = bits == 32 ? source.f : vgpu_from_half(source.u);
    else
        value = (double)extend(source.u, bits, type & NV50_FROM_SIGNED);
    value = parts[NV50_ABSOLUTE_A] ? fabs(value) : value;
    value = parts[NV50_NEGATE_A] ? -value : value;
    if (opcode == NV50_FLOAT_TO_INTEGER || parts[NV50_FUNCTION])
        value = roundings[parts[NV50_ROUND]](value);
    if (opcode == NV50_FLOAT_TO_FLOAT || opcode == NV50_INTEGER_TO_FLOAT) {
        union vgpu_value result = {
            .f = to_float(parts[NV50_SATURATE] ? UTIL_CLAMP(value, 0, 1) : value,
                          parts[NV50_ROUND])};
        return parts[NV50_WIDE] ? result.u : vgpu_to_half(result.f);
    }
    /* Mesa negates integers with this, and expects them to wrap. */
    if (opcode == NV50_INTEGER_TO_INTEGER && bits == 32 && parts[NV50_WIDE])
        return (uint32_t)(int64_t)value;
    double range = parts[NV50_SATURATE] ? 0x1p8 : parts[NV50_WIDE] ? 0x1p32 : 0x1p16;
    double lowest = parts[NV50_SIGNED] ? -range / 2 : 0;
    return isnan(value) ? 0 : (uint32_t)(int64_t)UTIL_CLAMP(value, lowest, lowest + range - 1);
}

static uint32_t add(const struct tesla_warp *warp, const uint32_t *parts, uint32_t a, uint32_t b,
                    unsigned bits, unsigned lane, uint32_t *flags)
{
    uint64_t carry = parts[NV50_NEGATE_A] || parts[NV50_NEGATE_B];
    uint32_t mask = UINT32_MAX >> (32 - bits);
    if (parts[NV50_NEGATE_A] && parts[NV50_NEGATE_B])
        carry = (warp->flags[parts[NV50_FLAGS_IN]][lane].u & NV50_CARRY) != 0;
    else if (parts[NV50_NEGATE_A])
        a ^= mask;
    else if (parts[NV50_NEGATE_B])
        b ^= mask;
    uint64_t sum = carry + a + b;
    *flags = (sum >> bits & 1 ? NV50_CARRY : 0) |
             (((a ^ sum) & (b ^ sum)) >> (bits - 1) & 1 ? NV50_OVERFLOW : 0);
    return (uint32_t)sum;
}

static uint32_t calculate_integer(const struct tesla_warp *warp,
                                  const struct nv50_instruction *instruction,
                                  struct tesla_operands *operands, unsigned lane)
{
    const uint32_t *parts = instruction->parts;
    uint32_t a = operands->a[lane].u, b = operands->b[lane].u, *flags = &operands->flags[lane].u;
    unsigned bits = parts[NV50_WIDE] ? 32 : 16;
    int64_t x = extend(a, bits, parts[NV50_SIGNED]), y = extend(b, bits, parts[NV50_SIGNED]);
    switch (instruction->opcode) {
    case NV50_ADD:
        return add(warp, parts, a, b, bits, lane, flags);
    case NV50_MULTIPLY:
        return (uint32_t)(extend(a, 16, parts[NV50_SIGNED] & 2) *
                          extend(b, 16, parts[NV50_SIGNED] & 1));
    case NV50_MULTIPLY_ADD:
        return add(warp, parts, (uint32_t)(x * y), operands->c[lane].u, 32, lane, flags);
    case NV50_DIFFERENCE_ADD:
        return add(warp, parts, (uint32_t)(x > y ? x - y : y - x), operands->c[lane].u, bits, lane,
                   flags);
    case NV50_SET:
        return compare(parts[NV50_COMPARE], x<y, x == y, x> y);
    case NV50_MAXIMUM:
        return x > y ? a : b;
    case NV50_MINIMUM:
        return x < y ? a : b;
    case NV50_SHIFT_LEFT:
        return b < bits ? a << b : 0;
    case NV50_SHIFT_RIGHT:
        return (uint32_t)(x >> UTIL_MIN(b, bits));
    default:
        a = parts[NV50_NEGATE_A] ? ~a : a;
        b = parts[NV50_NEGATE_B] ? ~b : b;
        return (const uint32_t[]){
            [NV50_AND] = a & b, [NV50_OR] = a | b, [NV50_XOR] = a ^ b, b}[parts[NV50_FUNCTION]];
    }
}

/* The conversions of 32 bits that most programs use. Returns false for the others. */
static bool convert_quickly(const struct nv50_instruction *instruction,
                            struct tesla_operands *operands)
{
    const uint32_t *parts = instruction->parts;
    union vgpu_value *a = operands->a, *result = operands->result;
    bool floors = parts[NV50_FUNCTION] && parts[NV50_ROUND] == NV50_DOWN;
    if (instruction->opcode != NV50_FLOAT_TO_FLOAT || !parts[NV50_WIDE] ||
        parts[NV50_TYPE] != NV50_FROM_WIDE || (parts[NV50_FUNCTION] && !floors))
        return false;
    modify(a, parts[NV50_ABSOLUTE_A], parts[NV50_NEGATE_A]);
    tesla_for_lanes (i)
        result[i].f = floors ? floorf(a[i].f) : a[i].f;
    if (parts[NV50_SATURATE])
        tesla_for_lanes (i)
            result[i].f = UTIL_CLAMP(result[i].f, 0, 1);
    return true;
}

VGPU_WIDE static bool calculate(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                                struct tesla_operands *operands)
{
    enum nv50_opcode opcode = instruction->opcode;
    switch (opcode) {
    case NV50_ADD ... NV50_LOGIC:
        if (opcode != NV50_LOGIC && instruction->parts[NV50_NEGATE_A] &&
            instruction->parts[NV50_NEGATE_B])
            tesla_read_flags(warp, instruction->parts[NV50_FLAGS_IN]);
        EACH(u, calculate_integer(warp, instruction, operands, i));
    case NV50_INTEGER_TO_INTEGER ... NV50_FLOAT_TO_FLOAT:
        if (convert_quickly(instruction, operands))
            break;
        EACH(u, convert(instruction, operands->a[i]));
    default:
        calculate_floats(warp, instruction, operands);
    }
    return opcode >= NV50_INTEGER_TO_FLOAT && opcode != NV50_FLOAT_SET;
}

bool tesla_calculate(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                     struct tesla_operands *operands)
{
    return calculate(warp, instruction, operands);
}
