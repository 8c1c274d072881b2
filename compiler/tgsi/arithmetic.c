/* TGSI's arithmetic, by the formulas of its documentation. */
#include "compiler/tgsi/translator.h"

static struct ir_ref vector4(struct ir_builder *builder, struct ir_ref x, struct ir_ref y,
                             struct ir_ref z, struct ir_ref w)
{
    return ir_vector(builder, 4, (struct ir_ref[]){x, y, z, w});
}

static struct ir_ref clamp(struct ir_builder *builder, struct ir_ref value, float low, float high)
{
    value = ir_fmax(builder, value, ir_float(builder, low));
    return ir_fmin(builder, value, ir_float(builder, high));
}

/* An operation between a value and a constant. */
static struct ir_ref with_int(struct ir_builder *builder, enum ir_op op, struct ir_ref value,
                              int64_t constant)
{
    return ir_alu(builder, op, (struct ir_ref[3]){value, ir_int(builder, constant)});
}

static struct ir_ref cross(struct ir_builder *builder, struct ir_ref a, struct ir_ref b)
{
    static const uint8_t yzx[] = {1, 2, 0}, zxy[] = {2, 0, 1};
    struct ir_ref left = ir_fmul(builder, ir_swizzle(a, 3, yzx), ir_swizzle(b, 3, zxy));
    struct ir_ref right = ir_fmul(builder, ir_swizzle(b, 3, yzx), ir_swizzle(a, 3, zxy));
    struct ir_ref xyz = ir_fsub(builder, left, right);
    return ir_vector(builder, 2, (struct ir_ref[]){xyz, ir_float(builder, 1)});
}

static struct ir_ref light(struct ir_builder *builder, struct ir_ref a)
{
    struct ir_ref zero = ir_float(builder, 0), one = ir_float(builder, 1);
    struct ir_ref positive = ir_fmax(builder, ir_channels(a, 0, 2), zero);
    struct ir_ref specular =
        ir_fpow(builder, ir_channel(positive, 1), clamp(builder, ir_channel(a, 3), -128, 128));
    specular = ir_select(builder, ir_flt(builder, zero, ir_channel(a, 0)), specular, zero);
    return vector4(builder, one, ir_channel(positive, 0), specular, one);
}

/* Just under a power of two, the floor of a rounded logarithm would be one too large. So the
 * exponent of a normal number comes from its bits. */
static struct ir_ref logarithm(struct ir_builder *builder, struct ir_ref a)
{
    enum { FRACTION_BITS = 23, BIAS = 127 };
    struct ir_ref size = ir_fabs(builder, a), whole = ir_flog2(builder, size);
    struct ir_ref field = with_int(builder, IR_OP_USHR, ir_to_bits(builder, size), FRACTION_BITS);
    struct ir_ref normal =
        with_int(builder, IR_OP_ULT, with_int(builder, IR_OP_ISUB, field, 1), 2 * BIAS);
    struct ir_ref exponent = ir_i2f(builder, with_int(builder, IR_OP_ISUB, field, BIAS));
    exponent = ir_select(builder, normal, exponent, ir_ffloor(builder, whole));
    struct ir_ref fraction = ir_fldexp(builder, size, ir_ineg(builder, ir_f2i(builder, exponent)));
    return vector4(builder, exponent, fraction, whole, ir_float(builder, 1));
}

/* How many bits of a field lie in the word. Counts are taken modulo 32, but for 32 itself. */
static struct ir_ref field_width(struct ir_builder *builder, struct ir_ref offset,
                                 struct ir_ref bits)
{
    struct ir_ref whole = with_int(builder, IR_OP_IEQ, bits, 32);
    bits = ir_select(builder, whole, bits, with_int(builder, IR_OP_IAND, bits, 31));
    offset = with_int(builder, IR_OP_IAND, offset, 31);
    return ir_umin(builder, bits, ir_isub(builder, ir_int(builder, 32), offset));
}

/* Shifts count modulo 32, so a shift by -n is one by 32 - n. */
static struct ir_ref extract_field(struct ir_builder *builder, enum ir_op shift,
                                   struct ir_ref value, struct ir_ref offset, struct ir_ref bits)
{
    struct ir_ref width = field_width(builder, offset, bits);
    value = ir_ishl(builder, value, ir_ineg(builder, ir_iadd(builder, offset, width)));
    value = ir_alu(builder, shift, (struct ir_ref[3]){value, ir_ineg(builder, width)});
    return ir_select(builder, with_int(builder, IR_OP_IEQ, width, 0), width, value);
}

static struct ir_ref insert_field(struct ir_builder *builder, const struct ir_ref *sources)
{
    struct ir_ref base = sources[0], offset = sources[2];
    struct ir_ref mask =
        extract_field(builder, IR_OP_USHR, ir_int(builder, -1), offset, sources[3]);
    struct ir_ref changes = ir_ixor(builder, base, ir_ishl(builder, sources[1], offset));
    return ir_ixor(builder, base, ir_iand(builder, changes, ir_ishl(builder, mask, offset)));
}

/* The first component goes to the lowest bits. */
static struct ir_ref pack(struct ir_builder *builder, struct ir_ref fields)
{
    unsigned bits = 32 / fields.count;
    fields = with_int(builder, IR_OP_IAND, fields, (1 << bits) - 1);
    struct ir_ref word = ir_channel(fields, 0);
    for (unsigned i = 1; i < fields.count; i++)
        word =
            ir_ior(builder, word, with_int(builder, IR_OP_ISHL, ir_channel(fields, i), i * bits));
    return word;
}

static struct ir_ref pack_normalized(struct ir_builder *builder, struct ir_ref value, float scale)
{
    value = ir_fmul(builder, value, ir_float(builder, scale));
    return pack(builder, ir_f2i_round(builder, value));
}

/* Gives four fields, so those of 16 bits come twice. */
static struct ir_ref unpack(struct ir_builder *builder, enum ir_op shift, struct ir_ref word,
                            unsigned bits)
{
    union ir_scalar above[4];
    for (unsigned i = 0; i < 4; i++)
        above[i].u = 32 - bits - i * bits % 32;
    word = ir_ishl(builder, word, ir_constant(builder, IR_TYPE(IR_INT, 4), above));
    return with_int(builder, shift, word, 32 - bits);
}

static struct ir_ref normalize(struct ir_builder *builder, struct ir_ref fields, float scale)
{
    fields = ir_i2f(builder, fields);
    return ir_fdiv(builder, fields, ir_float(builder, scale));
}

static struct ir_ref compose_integer(struct ir_builder *builder, enum tgsi_opcode opcode,
                                     const struct ir_ref *sources)
{
    struct ir_ref a = sources[0], b = sources[1], c = sources[2];
    switch (opcode) {
    case TGSI_OP_UMAD:
        return ir_iadd(builder, ir_imul(builder, a, b), c);
    case TGSI_OP_ISSG:
        return with_int(builder, IR_OP_IMIN, with_int(builder, IR_OP_IMAX, a, -1), 1);
    case TGSI_OP_SAD:
        return ir_iadd(builder, ir_iabs(builder, ir_isub(builder, a, b)), c);
    case TGSI_OP_UCMP:
        return ir_select(builder, with_int(builder, IR_OP_INE, a, 0), b, c);
    case TGSI_OP_BFI:
        return insert_field(builder, sources);
    case TGSI_OP_IBFE:
        return extract_field(builder, IR_OP_ISHR, a, b, c);
    case TGSI_OP_UBFE:
        return extract_field(builder, IR_OP_USHR, a, b, c);
    case TGSI_OP_LSB:
        return ir_highest_bit(builder, ir_iand(builder, a, ir_ineg(builder, a)));
    case TGSI_OP_IMSB:
        return ir_highest_bit(builder, ir_ixor(builder, a, with_int(builder, IR_OP_ISHR, a, 31)));
    case TGSI_OP_PK2H:
        return pack(builder, ir_to_half(builder, a));
    case TGSI_OP_PK2US:
        return pack_normalized(builder, ir_fsat(builder, a), UINT16_MAX);
    case TGSI_OP_PK4B:
        return pack_normalized(builder, clamp(builder, a, -1, 1), INT8_MAX);
    case TGSI_OP_PK4UB:
        return pack_normalized(builder, ir_fsat(builder, a), UINT8_MAX);
    case TGSI_OP_UP2H:
        return ir_from_half(builder, unpack(builder, IR_OP_USHR, a, 16));
    case TGSI_OP_UP2US:
        return normalize(builder, unpack(builder, IR_OP_USHR, a, 16), UINT16_MAX);
    case TGSI_OP_UP4B:
        a = with_int(builder, IR_OP_IMAX, unpack(builder, IR_OP_ISHR, a, 8), -INT8_MAX);
        return normalize(builder, a, INT8_MAX);
    case TGSI_OP_UP4UB:
        return normalize(builder, unpack(builder, IR_OP_USHR, a, 8), UINT8_MAX);
    default:
        util_fail(UTIL_INTERNAL, "%s has no translation", tgsi_opcode_infos[opcode].name);
    }
}

/* The opcodes that take more than one operation of the IR. */
static struct ir_ref compose(struct ir_builder *builder, enum tgsi_opcode opcode,
                             const struct ir_ref *sources)
{
    struct ir_ref a = sources[0], b = sources[1], c = sources[2];
    switch (opcode) {
    case TGSI_OP_LRP:
        return ir_flerp(builder, c, b, a);
    case TGSI_OP_CLAMP:
        c = ir_fmin(builder, c, a);
        return ir_select(builder, ir_flt(builder, a, b), b, c);
    case TGSI_OP_RSQ:
        /* Older revisions take the absolute value, and newer ones leave negatives undefined. */
        return ir_frsq(builder, ir_fabs(builder, a));
    case TGSI_OP_SCS:
        b = ir_fcos(builder, a);
        c = ir_fsin(builder, a);
        a = ir_float(builder, 0);
        return vector4(builder, b, c, a, ir_float(builder, 1));
    case TGSI_OP_EXP:
        b = ir_fexp2(builder, ir_ffloor(builder, a));
        c = ir_ffract(builder, a);
        a = ir_fexp2(builder, a);
        return vector4(builder, b, c, a, ir_float(builder, 1));
    case TGSI_OP_LOG:
        return logarithm(builder, a);
    case TGSI_OP_DP2A:
        return ir_fadd(builder, ir_fdot(builder, a, b), ir_channel(c, 0));
    case TGSI_OP_DPH:
        a = ir_fdot(builder, ir_channels(a, 0, 3), ir_channels(b, 0, 3));
        return ir_fadd(builder, a, ir_channel(b, 3));
    case TGSI_OP_XPD:
        return cross(builder, a, b);
    case TGSI_OP_LIT:
        return light(builder, a);
    case TGSI_OP_DST:
        c = ir_fmul(builder, ir_channel(a, 1), ir_channel(b, 1));
        return vector4(builder, ir_float(builder, 1), c, ir_channel(a, 2), ir_channel(b, 3));
    case TGSI_OP_CMP:
        return ir_select(builder, ir_flt(builder, a, ir_float(builder, 0)), b, c);
    case TGSI_OP_SLE:
        return ir_fge(builder, b, a);
    case TGSI_OP_SGT:
        return ir_flt(builder, b, a);
    case TGSI_OP_ARL:
        return ir_f2i(builder, ir_ffloor(builder, a));
    default:
        return compose_integer(builder, opcode, sources);
    }
}

/* Where one factor is 0, the other becomes 0 too, so that it cannot be infinite or NaN. */
static void let_zero_win(struct ir_builder *builder, struct ir_ref factors[2])
{
    struct ir_ref zero = ir_float(builder, 0);
    for (unsigned i = 0; i < 2; i++)
        factors[i] = ir_select(builder, ir_feq(builder, factors[!i], zero), zero, factors[i]);
}

/* What is only moved is read as the destination is kept, unless it has a float's modifiers. */
static enum ir_base moved_base(const struct tgsi_translator *translator)
{
    const struct tgsi_instruction *instruction = translator->instruction;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        if (instruction->sources[i].negate || instruction->sources[i].absolute)
            return IR_FLOAT;
    }
    return tgsi_destination_base(translator);
}

void tgsi_translate_arithmetic(struct tgsi_translator *translator)
{
    struct ir_builder *builder = &translator->builder;
    const struct tgsi_instruction *instruction = translator->instruction;
    const struct tgsi_opcode_info *info = tgsi_info(translator);
    unsigned mask =
        info->shape == TGSI_EACH ? instruction->destination.mask : (1u << info->shape) - 1;
    struct ir_ref sources[TGSI_MAX_SOURCES] = {0}, result;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        char kind = info->sources[i];
        sources[i] = tgsi_source(translator, i, mask,
                                 kind == 'a'   ? moved_base(translator)
                                 : kind == 'i' ? IR_INT
                                               : IR_FLOAT);
    }
    if (translator->program->zero_wins &&
        (info->op == IR_OP_FMUL || info->op == IR_OP_FMAD || info->op == IR_OP_FDOT))
        let_zero_win(builder, sources);

    if (info->op == IR_OP_COUNT) {
        result = compose(builder, instruction->opcode, sources);
    } else if (ir_op_infos[info->op].properties & IR_ALU) {
        result = ir_alu(builder, info->op, sources);
    } else {
        tgsi_require_stage(translator, COMPILER_FRAGMENT);
        result = ir_derivative(builder, info->op, sources[0]);
    }
    if (result.instr->type.base == IR_BOOL)
        result = *info->result == 'f' ? ir_b2f(builder, result) : tgsi_truth(builder, result);
    (info->shape == TGSI_EACH ? tgsi_write_packed : tgsi_write)(translator, result);
}
