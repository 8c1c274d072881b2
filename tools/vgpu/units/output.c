#include "tools/vgpu/units/output.h"

static uint8_t stencil_result(enum vgpu_stencil_op op, uint8_t stored, uint8_t reference)
{
    switch (op) {
    case VGPU_KEEP:
        return stored;
    case VGPU_ZERO:
        return 0;
    case VGPU_REPLACE:
        return reference;
    case VGPU_INCREMENT:
        return stored + (stored < UINT8_MAX);
    case VGPU_DECREMENT:
        return stored - (stored > 0);
    case VGPU_INVERT:
        return ~stored;
    case VGPU_INCREMENT_WRAP:
        return stored + 1;
    default:
        return stored - 1;
    }
}

bool vgpu_test_sample(const struct vgpu_depth_stencil *state, bool front, uint32_t depth,
                      uint32_t *stored_depth, uint8_t *stored_stencil)
{
    bool passed = !state->depth_test || vgpu_compare(state->depth_function, depth, *stored_depth);
    if (state->stencil_test) {
        const struct vgpu_stencil_face *face = front ? &state->front : &state->back;
        enum vgpu_stencil_op op = passed ? face->pass : face->depth_fail;
        if (!vgpu_compare(face->function, face->reference & face->read_mask,
                          *stored_stencil & face->read_mask)) {
            op = face->fail;
            passed = false;
        }
        *stored_stencil = (*stored_stencil & ~face->write_mask) |
                          (stencil_result(op, *stored_stencil, face->reference) & face->write_mask);
    }
    if (passed && state->depth_test && state->depth_write)
        *stored_depth = depth;
    return passed;
}

/* In the order of enum vgpu_factor. */
enum operand { SOURCE, TARGET, CONSTANT, SECOND, OPERANDS };

static float factor_value(unsigned factor, float operands[OPERANDS][4], unsigned channel)
{
    unsigned kind = factor & ~VGPU_ONE_MINUS;
    float value = 0;
    if (kind == VGPU_ALPHA_SATURATE)
        value = channel == 3 ? 1 : UTIL_MIN(operands[SOURCE][3], 1 - operands[TARGET][3]);
    else if (kind != VGPU_FACTOR_ZERO)
        value = operands[(kind - 1) / 2][kind % 2 ? channel : 3];
    return factor & VGPU_ONE_MINUS ? 1 - value : value;
}

static float blend_channel(const struct vgpu_blend_function *function, float operands[OPERANDS][4],
                           unsigned channel)
{
    float source = operands[SOURCE][channel], target = operands[TARGET][channel];
    if (function->equation == VGPU_MINIMUM)
        return UTIL_MIN(source, target);
    if (function->equation == VGPU_MAXIMUM)
        return UTIL_MAX(source, target);
    source *= factor_value(function->source, operands, channel);
    target *= factor_value(function->target, operands, channel);
    if (function->equation == VGPU_ADD)
        return source + target;
    return function->equation == VGPU_SUBTRACT ? source - target : target - source;
}

static void write_logic(const struct vgpu_blend *blend, const struct vgpu_format *format,
                        uint8_t *pixel, const union vgpu_value color[4])
{
    uint8_t bytes[16] = {0};
    union vgpu_value result[4];
    vgpu_pack(format, bytes, color, 15);
    for (unsigned i = 0; i < vgpu_format_bytes(format); i++) {
        unsigned source = bytes[i], target = pixel[i], table = blend->logic_table;
        bytes[i] = (table & 1 ? ~source & ~target : 0) | (table & 2 ? ~source & target : 0) |
                   (table & 4 ? source & ~target : 0) | (table & 8 ? source & target : 0);
    }
    vgpu_unpack(format, bytes, result);
    vgpu_pack(format, pixel, result, blend->write_mask);
}

void vgpu_write_color(const struct vgpu_blend *blend, const struct vgpu_format *format, void *pixel,
                      const union vgpu_value color[4], const union vgpu_value second[4])
{
    if (blend->logic && format->number != VGPU_FLOAT) {
        write_logic(blend, format, pixel, color);
        return;
    }
    if (!blend->enabled || vgpu_format_is_integer(format)) {
        vgpu_pack(format, pixel, color, blend->write_mask);
        return;
    }
    union vgpu_value result[4];
    float operands[OPERANDS][4], lowest = format->number == VGPU_SNORM ? -1 : 0;
    vgpu_unpack(format, pixel, result);
    for (unsigned i = 0; i < 4; i++) {
        operands[SOURCE][i] = color[i].f;
        operands[TARGET][i] = result[i].f;
        operands[CONSTANT][i] = blend->constant[i];
        operands[SECOND][i] = second ? second[i].f : 0;
    }
    if (format->number != VGPU_FLOAT)
        for (unsigned operand = 0; operand < OPERANDS; operand++)
            for (unsigned i = 0; i < 4; i++)
                operands[operand][i] = UTIL_CLAMP(operands[operand][i], lowest, 1.0f);
    for (unsigned i = 0; i < 4; i++)
        result[i].f = blend_channel(i < 3 ? &blend->color : &blend->alpha, operands, i);
    vgpu_pack(format, pixel, result, blend->write_mask);
}
