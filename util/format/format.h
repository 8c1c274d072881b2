/*
 * Pixel formats, described as data, and conversion between them. Thread-safe.
 *
 * A pixel is a little-endian string of bits. Names list the channels from its lowest bit, so
 * R8G8B8A8 has red in its first byte, and GL's 5_6_5 type is B5G6R5.
 */
#pragma once

#include "util/macros.h"

enum util_format {
    UTIL_FORMAT_NONE,
    UTIL_FORMAT_R8G8B8A8,
    UTIL_FORMAT_R8G8B8X8,
    UTIL_FORMAT_B8G8R8A8,
    UTIL_FORMAT_B8G8R8X8,
    UTIL_FORMAT_A8R8G8B8,
    UTIL_FORMAT_A8B8G8R8,
    UTIL_FORMAT_R8G8B8,
    UTIL_FORMAT_R8G8,
    UTIL_FORMAT_R8,
    UTIL_FORMAT_A8,
    UTIL_FORMAT_L8,
    UTIL_FORMAT_L8A8,
    UTIL_FORMAT_B5G6R5,
    UTIL_FORMAT_A4B4G4R4,
    UTIL_FORMAT_A1B5G5R5,
    UTIL_FORMAT_B4G4R4A4,
    UTIL_FORMAT_B5G5R5A1,
    UTIL_FORMAT_R16G16B16A16_FLOAT,
    UTIL_FORMAT_R16G16B16X16_FLOAT,
    UTIL_FORMAT_R16G16B16_FLOAT,
    UTIL_FORMAT_R16G16_FLOAT,
    UTIL_FORMAT_R16_FLOAT,
    UTIL_FORMAT_A16_FLOAT,
    UTIL_FORMAT_L16_FLOAT,
    UTIL_FORMAT_L16A16_FLOAT,
    UTIL_FORMAT_R32G32B32A32_FLOAT,
    UTIL_FORMAT_R32_FLOAT,
    UTIL_FORMAT_R8G8B8A8_UINT,
    UTIL_FORMAT_R8G8B8A8_SINT,
    UTIL_FORMAT_R32G32B32A32_UINT,
    UTIL_FORMAT_R32G32B32A32_SINT,
    /* Depth is the red channel, and stencil the green one. */
    UTIL_FORMAT_Z16,
    UTIL_FORMAT_Z32,
    UTIL_FORMAT_Z24X8,
    UTIL_FORMAT_Z24S8,
    UTIL_FORMAT_S8,
    UTIL_FORMAT_COUNT
};

enum util_channel_type { UTIL_UNORM, UTIL_SFLOAT, UTIL_UINT, UTIL_SINT };

struct util_format_info {
    const char *name;
    uint8_t bytes;
    uint8_t type; /* enum util_channel_type, of every channel but stencil */
    /* Where red, green, blue and alpha are. One with no bits reads as 0, or as 1 for alpha.
     * Luminance is three channels in one place, and takes its value from red. */
    struct {
        uint8_t shift, bits;
    } channels[4];
    uint8_t depth_bits, stencil_bits;
};

const struct util_format_info *util_format_info(enum util_format format);

static inline bool util_format_is_integer(const struct util_format_info *info)
{
    return info->type == UTIL_UINT || info->type == UTIL_SINT;
}

/* Ignores case. Returns UTIL_FORMAT_NONE if no format has the name. */
enum util_format util_format_named(const char *name, size_t length);

/* A channel's value: `f` for normalised and float formats, else `u` or `i`. */
union util_color {
    float f[4];
    uint32_t u[4];
    int32_t i[4];
};

/* One pixel. Packing clamps, rounds to nearest, and sets the unused bits of colour formats. */
void util_format_pack(enum util_format format, const union util_color *color, void *pixel);
void util_format_unpack(enum util_format format, const void *pixel, union util_color *color);

/* Pixels in memory, at any alignment. The stride is in bytes, and may be negative. */
struct util_pixels {
    void *data;
    ptrdiff_t stride;
    enum util_format format;
};

/* Copies a rectangle, converting the format. The two must not overlap. */
void util_format_convert(struct util_pixels to, struct util_pixels from, uint32_t width,
                         uint32_t height);

uint16_t util_float_to_half(float value);
float util_half_to_float(uint16_t half);
