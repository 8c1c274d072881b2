/* Moves, arithmetic and special functions. Half operands are widened, and the result narrowed. */
#include "tools/vgpu/adreno/shader.h"

#include <math.h>

/* For every lane of `count`, with `a`, `b` and `c` as its sources. */
#define LANES(member, expression)                                                                  \
    for (unsigned lane = 0; lane < count; lane++) {                                                \
        UTIL_UNUSED union vgpu_value a = sources[0][lane], b = sources[1][lane],                   \
                                     c = sources[2][lane];                                         \
        result[lane].member = (expression);                                                        \
    }

#define CASE(opcode, member, expression)                                                           \
    case IR3_##opcode:                                                                             \
        LANES(member, expression)                                                                  \
        break

#define MAP(lanes, member, expression)                                                             \
    for (unsigned lane = 0; lane < count; lane++) {                                                \
        union vgpu_value a = (lanes)[lane];                                                        \
        buffer[lane].member = (expression);                                                        \
    }

/* A constant always has 32 bits: a half operand converts it if it is a float, or else cuts it. */
static uint32_t constant_bits(uint32_t word, bool half, unsigned kind)
{
    if (!half)
        return word;
    return kind & IR3_FLOAT ? vgpu_to_half((union vgpu_value){.u = word}.f) : (uint16_t)word;
}

static uint32_t uniform_bits(struct adreno_thread *thread, const struct ir3_operand *source,
                             unsigned kind)
{
    uint32_t number = source->value;
    if (source->kind == IR3_IMMEDIATE)
        return source->half ? (uint16_t)number : number;
    if (source->kind == IR3_FLOAT_TABLE)
        return constant_bits((union vgpu_value){.f = ir3_float_table[number]}.u, source->half,
                             kind);
    if (number >= thread->constant_count)
        adreno_fail(thread->gpu, "c%u is past the %u constants declared", number / 4,
                    thread->constant_count / 4);
    const struct adreno_words *table = &thread->gpu->submit.tables[ADRENO_CONSTANTS][thread->stage];
    if (number >= ADRENO_TABLE_WORDS || !table->written[number])
        adreno_fail(thread->gpu, "c%u.%c was never loaded", number / 4, "xyzw"[number % 4]);
    return constant_bits(table->values[number], source->half, kind);
}

/* A read out of range is undefined, not wrong: Mesa does it for both sides of a selection. */
static void gather(const struct adreno_thread *thread, const struct ir3_operand *source,
                   unsigned kind, union vgpu_value *buffer)
{
    const struct adreno_words *table = &thread->gpu->submit.tables[ADRENO_CONSTANTS][thread->stage];
    for (unsigned lane = 0; lane < thread->lane_count; lane++) {
        uint32_t number = source->value + (int16_t)thread->registers[IR3_A0][lane].u;
        uint32_t bits = source->half ? (uint16_t)ADRENO_RUBBISH : ADRENO_RUBBISH;
        if (source->kind == IR3_RELATIVE_REGISTER && number < thread->footprint[source->half])
            bits = thread->registers[adreno_slot(number, source->half)][lane].u;
        else if (source->kind == IR3_RELATIVE_CONSTANT && number < thread->constant_count &&
                 number < ADRENO_TABLE_WORDS && table->written[number])
            bits = constant_bits(table->values[number], source->half, kind);
        buffer[lane].u = bits;
    }
}

/* Gives a source at 32 bits with its modifiers applied, in `buffer` unless nothing changes it. */
static const union vgpu_value *read_source(struct adreno_thread *thread,
                                           const struct ir3_operand *source, unsigned kind,
                                           union vgpu_value *buffer)
{
    const union vgpu_value *lanes = buffer;
    unsigned count = thread->lane_count;
    if (source->kind == IR3_REGISTER) {
        lanes = thread->registers[adreno_slot(source->value, source->half)];
    } else if (source->kind >= IR3_RELATIVE_REGISTER) {
        gather(thread, source, kind, buffer);
    } else {
        uint32_t bits = uniform_bits(thread, source, kind);
        for (unsigned lane = 0; lane < count; lane++)
            buffer[lane].u = bits;
    }
    if (source->half && (kind & (IR3_FLOAT | IR3_SIGNED))) {
        if (kind & IR3_FLOAT)
            MAP(lanes, f, vgpu_from_half(a.u))
        else
            MAP(lanes, i, (int16_t)a.u)
        lanes = buffer;
    }
    if (!source->absolute && !source->negate)
        return lanes;
    if (kind & IR3_FLOAT) {
        uint32_t keep = source->absolute ? INT32_MAX : UINT32_MAX;
        uint32_t flip = source->negate ? 1u << 31 : 0;
        MAP(lanes, u, (a.u & keep) ^ flip)
    } else if (kind & IR3_BITWISE) {
        if (source->absolute)
            adreno_fail(thread->gpu, "a bitwise operand has no (abs)");
        MAP(lanes, u, a.u ^ (source->half ? UINT16_MAX : UINT32_MAX))
    } else {
        MAP(lanes, u, (source->absolute && a.i < 0) != source->negate ? -a.u : a.u)
    }
    return buffer;
}

void adreno_store_floats(struct adreno_thread *thread, const struct ir3_instruction *in,
                         union vgpu_value *values)
{
    union vgpu_value *buffer = values;
    unsigned count = thread->lane_count;
    if (in->saturate)
        MAP(values, f, UTIL_CLAMP(a.f, 0.0f, 1.0f))
    if (in->destination.half)
        MAP(values, u, vgpu_to_half(a.f))
    adreno_store(thread, adreno_slot(in->destination.value, in->destination.half), values);
}

static uint32_t round_to_half(float value, enum ir3_rounding rounding)
{
    uint32_t half = vgpu_to_half(value);
    float error = fabsf(vgpu_from_half(half)) - fabsf(value);
    if (rounding == IR3_ROUND_EVEN || !(error > 0 || error < 0))
        return half;
    bool outwards = rounding == (value < 0 ? IR3_ROUND_DOWN : IR3_ROUND_UP);
    return outwards ? half + (error < 0) : half - (error > 0);
}

static uint32_t float_to_integer(float value, enum ir3_type type, enum ir3_rounding rounding)
{
    static const double ranges[][2] = {[IR3_U16] = {0, UINT16_MAX},
                                       [IR3_U32] = {0, UINT32_MAX},
                                       [IR3_S16] = {INT16_MIN, INT16_MAX},
                                       [IR3_S32] = {INT32_MIN, INT32_MAX}};
    if (rounding != IR3_ROUND_ZERO)
        value = rounding == IR3_ROUND_EVEN ? rintf(value)
                : rounding == IR3_ROUND_UP ? ceilf(value)
                                           : floorf(value);
    return isnan(value) ? 0
                        : (uint32_t)(int64_t)UTIL_CLAMP(value, ranges[type][0], ranges[type][1]);
}

static void move(struct adreno_thread *thread, const struct ir3_instruction *in,
                 union vgpu_value *buffer)
{
    unsigned count = thread->lane_count;
    enum ir3_type from = in->source_type, to = in->type;
    if (from >= IR3_U8 || to >= IR3_U8)
        adreno_fail(thread->gpu, "8-bit types are not simulated");
    unsigned kind = from <= IR3_F32 ? IR3_FLOAT : from >= IR3_S16 ? IR3_SIGNED : 0;
    const union vgpu_value *lanes = read_source(thread, in->sources, kind, buffer);
    if (to <= IR3_F32 && kind != IR3_FLOAT) {
        MAP(lanes, f, kind ? (float)a.i : (float)a.u)
        lanes = buffer;
    }
    if (to == IR3_F16 || (to > IR3_F32 && kind == IR3_FLOAT)) {
        MAP(lanes, u,
            to == IR3_F16 ? round_to_half(a.f, in->rounding)
                          : float_to_integer(a.f, to, in->rounding))
        lanes = buffer;
    }
    bool half = in->destination.half;
    if (in->destination.kind == IR3_REGISTER) {
        adreno_store(thread, adreno_slot(in->destination.value, half), lanes);
        return;
    }
    adreno_for_each_lane (lane, thread->active) {
        uint32_t number = in->destination.value + (int16_t)thread->registers[IR3_A0][lane].u;
        if (number < thread->footprint[half])
            thread->registers[adreno_slot(number, half)][lane].u =
                half ? (uint16_t)lanes[lane].u : lanes[lane].u;
        else if (thread->covered >> lane & 1)
            adreno_fail(thread->gpu, "a0.x points past the registers declared");
    }
}

static uint32_t reverse_bits(uint32_t bits)
{
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return __builtin_bswap32((bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f));
}

static int32_t leading_zeros(uint32_t bits, unsigned width)
{
    return bits ? __builtin_clz(bits) - (32 - (int)width) : -1;
}

static uint32_t signed_24(uint32_t bits)
{
    return (uint32_t)((int32_t)(bits << 8) >> 8);
}

static uint32_t saturate(int64_t value, bool is_signed, unsigned width)
{
    int64_t lowest = is_signed ? -(INT64_C(1) << (width - 1)) : 0;
    return (uint32_t)UTIL_CLAMP(value, lowest, lowest + (INT64_C(1) << width) - 1);
}

#define COMPARE(member)                                                                            \
    (((a.member < b.member) & wanted) | ((a.member == b.member) & wanted >> 1) |                   \
     ((a.member > b.member) & wanted >> 2))

static void compare(const struct ir3_instruction *in, const union vgpu_value *const sources[3],
                    unsigned count, union vgpu_value *restrict result)
{
    /* Bits for less, equal and greater. Not equal is the opposite of equal, so NaN passes it. */
    static const uint8_t outcomes[] = {
        [IR3_LT] = 1, [IR3_LE] = 3, [IR3_GT] = 4, [IR3_GE] = 6, [IR3_EQ] = 2, [IR3_NE] = 2};
    uint32_t wanted = outcomes[in->condition], invert = in->condition == IR3_NE;
    if (in->opcode == IR3_CMPS_F)
        LANES(u, COMPARE(f) ^ invert)
    else if (in->opcode == IR3_CMPS_S)
        LANES(u, COMPARE(i) ^ invert)
    else
        LANES(u, COMPARE(u) ^ invert)
}

static bool calculate(const struct ir3_instruction *in, const union vgpu_value *const sources[3],
                      unsigned count, union vgpu_value *restrict result)
{
    unsigned width = in->sources[0].half ? 16 : 32;
    switch (in->opcode) {
        CASE(ADD_F, f, a.f + b.f);
        CASE(MUL_F, f, a.f * b.f);
        CASE(MIN_F, f, b.f < a.f || isnan(a.f) ? b.f : a.f);
        CASE(MAX_F, f, b.f > a.f || isnan(a.f) ? b.f : a.f);
        CASE(SIGN_F, f, (float)((a.f > 0) - (a.f < 0)));
        CASE(ABSNEG_F, u, a.u);
        CASE(FLOOR_F, f, floorf(a.f));
        CASE(CEIL_F, f, ceilf(a.f));
        CASE(RNDNE_F, f, rintf(a.f));
        CASE(RNDAZ_F, f, roundf(a.f));
        CASE(TRUNC_F, f, truncf(a.f));
        CASE(ADD_U, u, in->saturate ? saturate((int64_t)a.u + b.u, false, width) : a.u + b.u);
        CASE(ADD_S, u, in->saturate ? saturate((int64_t)a.i + b.i, true, width) : a.u + b.u);
        CASE(SUB_U, u, in->saturate ? saturate((int64_t)a.u - b.u, false, width) : a.u - b.u);
        CASE(SUB_S, u, in->saturate ? saturate((int64_t)a.i - b.i, true, width) : a.u - b.u);
        CASE(MIN_U, u, UTIL_MIN(a.u, b.u));
        CASE(MIN_S, i, UTIL_MIN(a.i, b.i));
        CASE(MAX_U, u, UTIL_MAX(a.u, b.u));
        CASE(MAX_S, i, UTIL_MAX(a.i, b.i));
        CASE(ABSNEG_S, u, a.u);
        CASE(AND_B, u, a.u & b.u);
        CASE(OR_B, u, a.u | b.u);
        CASE(NOT_B, u, ~a.u);
        CASE(XOR_B, u, a.u ^ b.u);
        CASE(MUL_U24, u, (a.u & 0xffffff) * (b.u & 0xffffff));
        CASE(MUL_S24, u, signed_24(a.u) * signed_24(b.u));
        CASE(MULL_U, u, (a.u & 0xffff) * (b.u & 0xffff));
        CASE(BFREV_B, u, reverse_bits(a.u) >> (32 - width));
        CASE(CLZ_S, i, leading_zeros(a.i < 0 ? ~a.u : a.u, width));
        CASE(CLZ_B, i, leading_zeros(a.u, width));
        CASE(SHL_B, u, a.u << (b.u & (width - 1)));
        CASE(SHR_B, u, a.u >> (b.u & (width - 1)));
        CASE(ASHR_B, i, (width == 16 ? (int16_t)a.u : a.i) >> (b.u & (width - 1)));
        CASE(CBITS_B, i, __builtin_popcount(a.u));
        CASE(MAD_U16, u, a.u * b.u + c.u);
        CASE(MAD_S16, u, a.u * b.u + c.u);
        CASE(MADSH_M16, u, ((a.u & 0xffff) * (b.u >> 16) << 16) + c.u);
        CASE(MAD_U24, u, (a.u & 0xffffff) * (b.u & 0xffffff) + c.u);
        CASE(MAD_S24, u, signed_24(a.u) * signed_24(b.u) + c.u);
        CASE(MAD_F16, f, vgpu_round_to_half(a.f * b.f) + c.f);
        CASE(MAD_F32, f, a.f * b.f + c.f);
        CASE(SEL_B16, u, b.u ? a.u : c.u);
        CASE(SEL_B32, u, b.u ? a.u : c.u);
        CASE(SEL_S16, u, b.i >= 0 ? a.u : c.u);
        CASE(SEL_S32, u, b.i >= 0 ? a.u : c.u);
        CASE(SEL_F16, u, b.f >= 0 ? a.u : c.u);
        CASE(SEL_F32, u, b.f >= 0 ? a.u : c.u);
        CASE(RCP, f, 1 / a.f);
        CASE(RSQ, f, 1 / sqrtf(a.f));
        CASE(LOG2, f, log2f(a.f));
        CASE(EXP2, f, exp2f(a.f));
        CASE(SIN, f, sinf(a.f));
        CASE(COS, f, cosf(a.f));
        CASE(SQRT, f, sqrtf(a.f));
    case IR3_CMPS_F:
    case IR3_CMPS_U:
    case IR3_CMPS_S:
        compare(in, sources, count, result);
        break;
    default:
        return false;
    }
    return true;
}

VGPU_WIDE static void compute(struct adreno_thread *thread, const struct ir3_instruction *in)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    _Alignas(32) adreno_lanes buffers[3], result;
    const union vgpu_value *sources[3] = {*thread->registers, *thread->registers,
                                          *thread->registers};
    if (in->opcode == IR3_MOV) {
        move(thread, in, result);
        return;
    }
    for (unsigned i = 0; i < info->sources && i < 3; i++) {
        if (in->sources[i].kind == (info->flags & IR3_FLOAT ? IR3_IMMEDIATE : IR3_FLOAT_TABLE))
            adreno_fail(thread->gpu, "the immediate is of the wrong kind for the opcode");
        sources[i] = read_source(thread, &in->sources[i], info->flags, buffers[i]);
    }
    if (!calculate(in, sources, thread->lane_count, result))
        adreno_fail(thread->gpu, "the opcode is not simulated");
    if ((info->flags & (IR3_FLOAT | IR3_COMPARES)) == IR3_FLOAT) {
        /* Half arithmetic rounds to fp16 even when its result is then widened. */
        for (unsigned i = 0; in->sources[0].half && !in->destination.half && i < thread->lane_count;
             i++)
            result[i].f = vgpu_round_to_half(result[i].f);
        adreno_store_floats(thread, in, result);
    } else {
        adreno_store(thread, adreno_slot(in->destination.value, in->destination.half), result);
    }
}

void adreno_compute(struct adreno_thread *thread, const struct ir3_instruction *in)
{
    compute(thread, in);
}
