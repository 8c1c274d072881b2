/* Texels of compressed blocks, from the OpenGL extensions for ETC1, S3TC and RGTC. */
#include "tools/vgpu/units/format.h"

static void unpack_etc1(const uint8_t block[8], unsigned x, unsigned y, union vgpu_value value[4])
{
    static const uint8_t steps[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                        {18, 60}, {24, 80}, {33, 106}, {47, 183}};
    bool differential = block[3] & 2, second = (block[3] & 1 ? y : x) >= 2;
    unsigned texel = 4 * x + y;
    int step = steps[block[3] >> (second ? 2 : 5) & 7][block[7 - texel / 8] >> texel % 8 & 1];
    if (block[5 - texel / 8] >> texel % 8 & 1)
        step = -step;
    for (unsigned i = 0; i < 3; i++) {
        int base = (block[i] >> (second ? 0 : 4) & 15) * 17;
        if (differential) {
            base = ((block[i] >> 3) + (second ? ((block[i] & 7) ^ 4) - 4 : 0)) & 31;
            base = base << 3 | base >> 2;
        }
        value[i].f = (float)UTIL_CLAMP(base + step, 0, 255) / 255;
    }
    value[3].f = 1;
}

static float channel_of_565(unsigned color, unsigned channel)
{
    return channel == 1 ? (float)(color >> 5 & 63) / 63
                        : (float)(color >> (channel ? 0 : 11) & 31) / 31;
}

/* Only a block without an alpha block of its own has the mode with a transparent black. */
static void unpack_colors(const uint8_t block[8], unsigned texel, bool alone,
                          union vgpu_value value[4])
{
    unsigned first = block[0] | block[1] << 8, second = block[2] | block[3] << 8;
    unsigned code = block[4 + texel / 4] >> texel % 4 * 2 & 3;
    bool halves = alone && first <= second, black = halves && code == 3;
    float weight = code < 2 ? (float)code : halves ? 0.5f : (float)(code - 1) / 3;
    for (unsigned i = 0; i < 3; i++)
        value[i].f =
            black ? 0
                  : channel_of_565(first, i) * (1 - weight) + channel_of_565(second, i) * weight;
    value[3].f = !black;
}

static float unpack_ramp(const uint8_t block[8], unsigned texel, bool is_signed)
{
    uint64_t bits;
    memcpy(&bits, block, sizeof(bits));
    unsigned code = bits >> (16 + 3 * texel) & 7;
    float ends[2];
    for (unsigned i = 0; i < 2; i++)
        ends[i] = is_signed ? (float)UTIL_MAX((int8_t)block[i], -127) / 127 : (float)block[i] / 255;
    unsigned steps =
        (is_signed ? (int8_t)block[0] > (int8_t)block[1] : block[0] > block[1]) ? 7 : 5;
    if (code < 2)
        return ends[code];
    if (code > steps)
        return code == 7 ? 1 : -(float)is_signed;
    return ends[0] + (ends[1] - ends[0]) * (float)(code - 1) / (float)steps;
}

void vgpu_unpack_block(const struct vgpu_format *format, const uint8_t *block, unsigned x,
                       unsigned y, union vgpu_value value[4])
{
    unsigned texel = 4 * y + x;
    bool two = vgpu_format_bytes(format) == 16, is_signed = format->number == VGPU_SIGNED_RGTC;
    switch (format->number) {
    case VGPU_ETC1:
        unpack_etc1(block, x, y, value);
        break;
    case VGPU_DXT1:
        unpack_colors(block, texel, true, value);
        break;
    case VGPU_DXT3:
    case VGPU_DXT5:
        unpack_colors(block + 8, texel, false, value);
        value[3].f = format->number == VGPU_DXT5
                         ? unpack_ramp(block, texel, false)
                         : (float)(block[texel / 2] >> texel % 2 * 4 & 15) / 15;
        break;
    default:
        value[0].f = unpack_ramp(block, texel, is_signed);
        value[1].f = two ? unpack_ramp(block + 8, texel, is_signed) : 0;
        value[2].f = 0;
        value[3].f = 1;
    }
    for (unsigned i = 0; format->srgb && i < 3; i++)
        value[i].f = vgpu_from_srgb(value[i].f);
}
