#include "tools/vgpu/units/format.h"

#include <math.h>

float vgpu_from_srgb(float value)
{
    return value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
}

static float to_srgb(float value)
{
    return value <= 0.0031308f ? value * 12.92f : 1.055f * powf(value, 1 / 2.4f) - 0.055f;
}

static uint32_t ones(unsigned bits)
{
    return (uint32_t)((UINT64_C(1) << bits) - 1);
}

static union vgpu_value unpack_field(enum vgpu_number number, unsigned bits, uint32_t field)
{
    int32_t extended = (int32_t)(field << (32 - bits)) >> (32 - bits);
    switch (number) {
    case VGPU_UNORM:
        return (union vgpu_value){.f = (float)((double)field / ones(bits))};
    case VGPU_SNORM:
        return (union vgpu_value){.f = fmaxf((float)((double)extended / ones(bits - 1)), -1)};
    case VGPU_SINT:
        return (union vgpu_value){.i = extended};
    case VGPU_USCALED:
        return (union vgpu_value){.f = (float)field};
    case VGPU_SSCALED:
        return (union vgpu_value){.f = (float)extended};
    case VGPU_FIXED:
        return (union vgpu_value){.f = (float)extended / 65536};
    case VGPU_FLOAT:
        if (bits < 32)
            return (union vgpu_value){.f =
                                          vgpu_from_half(bits < 16 ? field << (15 - bits) : field)};
        break;
    default:
        break;
    }
    return (union vgpu_value){.u = field};
}

static uint32_t pack_field(enum vgpu_number number, unsigned bits, union vgpu_value value)
{
    int64_t largest = ones(bits - 1);
    switch (number) {
    case VGPU_UNORM:
        return (uint32_t)llrint(UTIL_CLAMP((double)value.f, 0, 1) * ones(bits));
    case VGPU_SNORM:
        return (uint32_t)llrint((isnan(value.f) ? 0 : UTIL_CLAMP((double)value.f, -1, 1)) *
                                (double)largest);
    case VGPU_UINT:
        return UTIL_MIN(value.u, ones(bits));
    case VGPU_SINT:
        return (uint32_t)UTIL_CLAMP(value.i, -largest - 1, largest);
    default:
        if (bits == 32)
            return value.u;
        return bits == 16 ? vgpu_to_half(value.f)
                          : (vgpu_to_half(value.f < 0 ? 0 : value.f) & 0x7fff) >> (15 - bits);
    }
}

void vgpu_unpack(const struct vgpu_format *format, const void *pixel, union vgpu_value value[4])
{
    if (vgpu_format_is_four_bytes(format)) {
        for (unsigned i = 0; i < 4; i++)
            value[format->channel[i]].f = (float)((const uint8_t *)pixel)[i] / 255;
        return;
    }
    uint64_t fields[2] = {0};
    memcpy(fields, pixel, vgpu_format_bytes(format));
    value[0].u = value[1].u = value[2].u = 0;
    value[3] = vgpu_format_is_integer(format) ? (union vgpu_value){.u = 1} : (union vgpu_value){1};
    if (format->number == VGPU_SHARED_EXPONENT) {
        for (unsigned i = 0; i < 3; i++)
            value[i].f = ldexpf((float)(fields[0] >> 9 * i & 511), (int)(fields[0] >> 27) - 24);
        return;
    }
    for (unsigned i = 0, shift = 0; i < 4 && format->bits[i]; shift += format->bits[i++]) {
        unsigned channel = format->channel[i], bits = format->bits[i];
        if (channel == VGPU_PADDING)
            continue;
        value[channel] = unpack_field(format->number, bits,
                                      (uint32_t)(fields[shift / 64] >> shift % 64) & ones(bits));
        if (format->srgb && channel < 3)
            value[channel].f = vgpu_from_srgb(value[channel].f);
    }
}

void vgpu_pack(const struct vgpu_format *format, void *pixel, const union vgpu_value value[4],
               unsigned mask)
{
    if (vgpu_format_is_four_bytes(format)) {
        int32_t bytes[4];
        for (unsigned i = 0; i < 4; i++) {
            float scaled = value[i].f * 255 + 0.5f;
            scaled = scaled > 0 ? scaled : 0;
            bytes[i] = (int32_t)(scaled < 255 ? scaled : 255);
        }
        for (unsigned i = 0; i < 4; i++)
            if (mask >> format->channel[i] & 1)
                ((uint8_t *)pixel)[i] = (uint8_t)bytes[format->channel[i]];
        return;
    }
    uint64_t fields[2] = {0};
    memcpy(fields, pixel, vgpu_format_bytes(format));
    for (unsigned i = 0, shift = 0; i < 4 && format->bits[i]; shift += format->bits[i++]) {
        unsigned channel = format->channel[i], bits = format->bits[i];
        if (channel == VGPU_PADDING || !(mask >> channel & 1))
            continue;
        union vgpu_value number = value[channel];
        if (format->srgb && channel < 3)
            number.f = to_srgb(number.f);
        fields[shift / 64] &= ~((uint64_t)ones(bits) << shift % 64);
        fields[shift / 64] |= (uint64_t)(pack_field(format->number, bits, number) & ones(bits))
                              << shift % 64;
    }
    memcpy(pixel, fields, vgpu_format_bytes(format));
}
