/* The table of formats, and the definition of one pixel's encoding that follows from it. */
#include "util/format/format.h"

#include <math.h>
#include <string.h>

#define FORMAT(id, size, kind, ...)                                                                \
    [UTIL_FORMAT_##id] = {.name = #id, .bytes = (size), .type = (kind), .channels = {__VA_ARGS__}}
#define DEPTH(id, size, depth, stencil)                                                            \
    [UTIL_FORMAT_##id] = {.name = #id,                                                             \
                          .bytes = (size),                                                         \
                          .type = UTIL_UNORM,                                                      \
                          .channels = {{0, (depth)}, {(stencil) ? (depth) : 0, (stencil)}},        \
                          .depth_bits = (depth),                                                   \
                          .stencil_bits = (stencil)}

static const struct util_format_info formats[UTIL_FORMAT_COUNT] = {
    FORMAT(NONE, 0, UTIL_UNORM, {0, 0}),
    FORMAT(R8G8B8A8, 4, UTIL_UNORM, {0, 8}, {8, 8}, {16, 8}, {24, 8}),
    FORMAT(R8G8B8X8, 4, UTIL_UNORM, {0, 8}, {8, 8}, {16, 8}),
    FORMAT(B8G8R8A8, 4, UTIL_UNORM, {16, 8}, {8, 8}, {0, 8}, {24, 8}),
    FORMAT(B8G8R8X8, 4, UTIL_UNORM, {16, 8}, {8, 8}, {0, 8}),
    FORMAT(A8R8G8B8, 4, UTIL_UNORM, {8, 8}, {16, 8}, {24, 8}, {0, 8}),
    FORMAT(A8B8G8R8, 4, UTIL_UNORM, {24, 8}, {16, 8}, {8, 8}, {0, 8}),
    FORMAT(R8G8B8, 3, UTIL_UNORM, {0, 8}, {8, 8}, {16, 8}),
    FORMAT(R8G8, 2, UTIL_UNORM, {0, 8}, {8, 8}),
    FORMAT(R8, 1, UTIL_UNORM, {0, 8}),
    FORMAT(A8, 1, UTIL_UNORM, {0, 0}, {0, 0}, {0, 0}, {0, 8}),
    FORMAT(L8, 1, UTIL_UNORM, {0, 8}, {0, 8}, {0, 8}),
    FORMAT(L8A8, 2, UTIL_UNORM, {0, 8}, {0, 8}, {0, 8}, {8, 8}),
    FORMAT(B5G6R5, 2, UTIL_UNORM, {11, 5}, {5, 6}, {0, 5}),
    FORMAT(A4B4G4R4, 2, UTIL_UNORM, {12, 4}, {8, 4}, {4, 4}, {0, 4}),
    FORMAT(A1B5G5R5, 2, UTIL_UNORM, {11, 5}, {6, 5}, {1, 5}, {0, 1}),
    FORMAT(B4G4R4A4, 2, UTIL_UNORM, {8, 4}, {4, 4}, {0, 4}, {12, 4}),
    FORMAT(B5G5R5A1, 2, UTIL_UNORM, {10, 5}, {5, 5}, {0, 5}, {15, 1}),
    FORMAT(R16G16B16A16_FLOAT, 8, UTIL_SFLOAT, {0, 16}, {16, 16}, {32, 16}, {48, 16}),
    FORMAT(R16G16B16X16_FLOAT, 8, UTIL_SFLOAT, {0, 16}, {16, 16}, {32, 16}),
    FORMAT(R16G16B16_FLOAT, 6, UTIL_SFLOAT, {0, 16}, {16, 16}, {32, 16}),
    FORMAT(R16G16_FLOAT, 4, UTIL_SFLOAT, {0, 16}, {16, 16}),
    FORMAT(R16_FLOAT, 2, UTIL_SFLOAT, {0, 16}),
    FORMAT(A16_FLOAT, 2, UTIL_SFLOAT, {0, 0}, {0, 0}, {0, 0}, {0, 16}),
    FORMAT(L16_FLOAT, 2, UTIL_SFLOAT, {0, 16}, {0, 16}, {0, 16}),
    FORMAT(L16A16_FLOAT, 4, UTIL_SFLOAT, {0, 16}, {0, 16}, {0, 16}, {16, 16}),
    FORMAT(R32G32B32A32_FLOAT, 16, UTIL_SFLOAT, {0, 32}, {32, 32}, {64, 32}, {96, 32}),
    FORMAT(R32_FLOAT, 4, UTIL_SFLOAT, {0, 32}),
    FORMAT(R8G8B8A8_UINT, 4, UTIL_UINT, {0, 8}, {8, 8}, {16, 8}, {24, 8}),
    FORMAT(R8G8B8A8_SINT, 4, UTIL_SINT, {0, 8}, {8, 8}, {16, 8}, {24, 8}),
    FORMAT(R32G32B32A32_UINT, 16, UTIL_UINT, {0, 32}, {32, 32}, {64, 32}, {96, 32}),
    FORMAT(R32G32B32A32_SINT, 16, UTIL_SINT, {0, 32}, {32, 32}, {64, 32}, {96, 32}),
    DEPTH(Z16, 2, 16, 0),
    DEPTH(Z32, 4, 32, 0),
    DEPTH(Z24X8, 4, 24, 0),
    DEPTH(Z24S8, 4, 24, 8),
    DEPTH(S8, 1, 0, 8),
};

const struct util_format_info *util_format_info(enum util_format format)
{
    return &formats[format];
}

enum util_format util_format_named(const char *name, size_t length)
{
    for (unsigned format = UTIL_FORMAT_NONE + 1; format < UTIL_FORMAT_COUNT; format++) {
        const char *known = util_format_info(format)->name;
        if (strlen(known) == length && strncasecmp(known, name, length) == 0)
            return format;
    }
    return UTIL_FORMAT_NONE;
}

uint16_t util_float_to_half(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
    if (magnitude > 0x7f800000)
        return (uint16_t)(sign | 0x7e00);
    int exponent = (int)(magnitude >> 23) - 127;
    if (exponent > 15)
        return (uint16_t)(sign | 0x7c00);
    if (exponent < -25)
        return (uint16_t)sign;

    /* The leading one is added into the exponent field, as is a carry out of the rounding. */
    uint32_t significand = (magnitude & 0x7fffff) | 0x800000;
    int dropped = 13 + UTIL_MAX(-14 - exponent, 0);
    significand += (1u << (dropped - 1)) - 1 + (significand >> dropped & 1);
    return (uint16_t)(sign |
                      (((uint32_t)UTIL_MAX(exponent + 14, 0) << 10) + (significand >> dropped)));
}

float util_half_to_float(uint16_t half)
{
    uint32_t exponent = half >> 10 & 31, fraction = half & 1023;
    float value = (float)fraction * 0x1p-24f;
    if (exponent) {
        uint32_t bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
        memcpy(&value, &bits, sizeof(value));
    }
    return half & 0x8000 ? -value : value;
}

static enum util_channel_type channel_type(const struct util_format_info *info, unsigned channel)
{
    return channel == 1 && info->stencil_bits ? UTIL_UINT : info->type;
}

static uint32_t encode(enum util_channel_type type, unsigned bits, const union util_color *color,
                       unsigned channel)
{
    uint32_t max = UINT32_MAX >> (32 - bits);
    switch (type) {
    case UTIL_UNORM:
        return (uint32_t)llrint((double)UTIL_CLAMP(color->f[channel], 0.0f, 1.0f) * max);
    case UTIL_SFLOAT:
        return bits == 16 ? util_float_to_half(color->f[channel]) : color->u[channel];
    case UTIL_UINT:
        return UTIL_MIN(color->u[channel], max);
    default:
        return (uint32_t)UTIL_CLAMP(color->i[channel], -(int32_t)(max / 2) - 1,
                                    (int32_t)(max / 2)) &
               max;
    }
}

void util_format_pack(enum util_format format, const union util_color *color, void *pixel)
{
    const struct util_format_info *info = &formats[format];
    /* No channel crosses a word. */
    uint32_t words[4];
    memset(words, info->depth_bits ? 0 : 0xff, sizeof(words));
    /* Red goes last, so that luminance takes its value. */
    for (unsigned channel = 4; channel--;) {
        unsigned shift = info->channels[channel].shift, bits = info->channels[channel].bits;
        if (!bits)
            continue;
        words[shift / 32] &= ~(UINT32_MAX >> (32 - bits) << shift % 32);
        words[shift / 32] |= encode(channel_type(info, channel), bits, color, channel)
                             << shift % 32;
    }
    memcpy(pixel, words, info->bytes);
}

void util_format_unpack(enum util_format format, const void *pixel, union util_color *color)
{
    const struct util_format_info *info = &formats[format];
    uint32_t words[4] = {0};
    memcpy(words, pixel, info->bytes);
    if (util_format_is_integer(info))
        *color = (union util_color){.u = {0, 0, 0, 1}};
    else
        *color = (union util_color){.f = {0, 0, 0, 1}};

    for (unsigned channel = 0; channel < 4; channel++) {
        unsigned shift = info->channels[channel].shift, bits = info->channels[channel].bits;
        if (!bits)
            continue;
        uint32_t max = UINT32_MAX >> (32 - bits), value = words[shift / 32] >> shift % 32 & max;
        enum util_channel_type type = channel_type(info, channel);
        if (type == UTIL_UNORM)
            color->f[channel] = (float)((double)value / max);
        else if (type == UTIL_SFLOAT && bits == 16)
            color->f[channel] = util_half_to_float((uint16_t)value);
        else if (type == UTIL_SINT && value > max / 2)
            color->u[channel] = value | ~max;
        else
            color->u[channel] = value;
    }
}
