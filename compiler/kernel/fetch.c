/* Vertex attributes, from their bytes to a shader's values. */
#include "compiler/kernel/lowering.h"

static bool is_signed(unsigned type)
{
    return type == COMPILER_ATTRIBUTE_INT8 || type == COMPILER_ATTRIBUTE_INT16 ||
           type == COMPILER_ATTRIBUTE_INT32;
}

static struct ir_ref extract(struct ir_builder *builder, struct ir_ref words, unsigned type,
                             unsigned component)
{
    unsigned bits = 8 * compiler_component_bytes(type), position = component * bits;
    struct ir_ref word = ir_channel(words, position / 32);
    if (bits == 32)
        return word;
    word = ir_ishl(builder, word, ir_int(builder, 32 - bits - position % 32));
    return (is_signed(type) ? ir_ishr : ir_ushr)(builder, word, ir_int(builder, 32 - bits));
}

static struct ir_ref convert(struct ir_builder *builder, struct compiler_attribute attribute,
                             struct ir_ref raw)
{
    if (attribute.type == COMPILER_ATTRIBUTE_HALF)
        return ir_from_half(builder, raw);
    if (attribute.type == COMPILER_ATTRIBUTE_FIXED)
        return ir_fmul(builder, ir_i2f(builder, raw), ir_float(builder, 1.0F / 65536));
    if (attribute.mode == COMPILER_ATTRIBUTE_INTEGER)
        return raw;

    struct ir_ref value =
        (attribute.type == COMPILER_ATTRIBUTE_UINT32 ? ir_u2f : ir_i2f)(builder, raw);
    if (attribute.mode == COMPILER_ATTRIBUTE_SCALED)
        return value;
    if (is_signed(attribute.type))
        value = ir_fmad(builder, value, ir_float(builder, 2), ir_float(builder, 1));
    double largest = (double)((1ULL << 8 * compiler_component_bytes(attribute.type)) - 1);
    return ir_fmul(builder, value, ir_float(builder, (float)(1 / largest)));
}

#define FIELD(type, field)                                                                         \
    ir_load(&lowering->once, type, table, IR_NONE,                                                 \
            (int32_t)(location * sizeof(struct kernel_attribute) +                                 \
                      offsetof(struct kernel_attribute, field)))

struct ir_ref kernel_fetch(struct kernel_lowering *lowering, struct ir_builder *builder,
                           unsigned location, unsigned count, struct ir_ref vertex,
                           struct ir_ref instance)
{
    struct compiler_attribute attribute = lowering->key->attributes[location];
    struct ir_ref table =
        KERNEL_FIELD(lowering, KERNEL_POINTER, lowering->draw, kernel_draw, attributes);
    struct ir_ref data = FIELD(KERNEL_POINTER, data), offset = IR_NONE;
    if (attribute.rate != COMPILER_PER_VERTEX)
        builder = &lowering->once;
    if (attribute.rate != COMPILER_PER_DRAW) {
        struct ir_ref index = attribute.rate == COMPILER_PER_VERTEX ? vertex : instance;
        index = ir_isub(builder, index, FIELD(KERNEL_INT, first));
        index = ir_umin(builder, index, FIELD(KERNEL_INT, last));
        offset = ir_imul(builder, index, FIELD(KERNEL_INT, stride));
    }

    unsigned stored = UTIL_CLAMP(attribute.count, 1U, count);
    struct ir_ref parts[4];
    if (attribute.type == COMPILER_ATTRIBUTE_FLOAT) {
        parts[0] = ir_load(builder, IR_TYPE(IR_FLOAT, stored), data, offset, 0);
    } else {
        unsigned word_count = UTIL_DIVIDE_UP(stored * compiler_component_bytes(attribute.type), 4);
        struct ir_ref words = ir_load(builder, IR_TYPE(IR_INT, word_count), data, offset, 0);
        for (unsigned i = 0; i < stored; i++)
            parts[i] = extract(builder, words, attribute.type, i);
        struct ir_ref raw = stored == 1 ? parts[0] : ir_vector(builder, stored, parts);
        parts[0] = convert(builder, attribute, raw);
    }
    if (stored == count)
        return parts[0];
    bool integer = parts[0].instr->type.base == IR_INT;
    for (unsigned i = stored; i < count; i++)
        parts[1 + i - stored] = integer ? ir_int(builder, i == 3) : ir_float(builder, i == 3);
    return ir_vector(builder, 1 + count - stored, parts);
}
