/* Pixel and vertex formats, and fp16. */
#pragma once

#include "util/macros.h"

#include <string.h>

/* For a static function with hot loops: inlines what it calls, and adds a copy for AVX2. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VGPU_WIDE __attribute__((target_clones("avx2", "default"), flatten))
#else
#define VGPU_WIDE
#endif

union vgpu_value {
    float f;
    uint32_t u;
    int32_t i;
};

enum vgpu_number {
    VGPU_UNORM,
    VGPU_SNORM,
    VGPU_UINT,
    VGPU_SINT,
    VGPU_USCALED, /* an integer, read as a float */
    VGPU_SSCALED,
    VGPU_FIXED,           /* 16.16 */
    VGPU_FLOAT,           /* of 32, 16, 11 or 10 bits */
    VGPU_SHARED_EXPONENT, /* 9, 9, 9 and 5 bits; read only */
    /* Blocks of 4 by 4 texels, which only textures read. But for ETC1, `bits` is a block's size. */
    VGPU_ETC1,
    VGPU_DXT1,
    VGPU_DXT3,
    VGPU_DXT5,
    VGPU_RGTC, /* 64 bits for each channel */
    VGPU_SIGNED_RGTC,
};

#define VGPU_RGBA                                                                                  \
    {                                                                                              \
        0, 1, 2, 3                                                                                 \
    }
#define VGPU_PADDING 4

/* Fields lie from the lowest bit of the first byte. */
struct vgpu_format {
    uint8_t number;     /* enum vgpu_number */
    uint8_t bits[4];    /* of each field; 0 ends the list */
    uint8_t channel[4]; /* which of red, green, blue and alpha each field is, or VGPU_PADDING */
    bool srgb;
};

static inline unsigned vgpu_format_bytes(const struct vgpu_format *format)
{
    return (format->bits[0] + format->bits[1] + format->bits[2] + format->bits[3]) / 8u;
}

static inline bool vgpu_format_is_compressed(const struct vgpu_format *format)
{
    return format->number >= VGPU_ETC1;
}

static inline bool vgpu_format_is_integer(const struct vgpu_format *format)
{
    return format->number == VGPU_UINT || format->number == VGPU_SINT;
}

/* The format of most pixels, which has paths of its own. */
static inline bool vgpu_format_is_four_bytes(const struct vgpu_format *format)
{
    uint32_t channels;
    memcpy(&channels, format->channel, sizeof(channels));
    return format->number == VGPU_UNORM && !format->srgb && !memcmp(format->bits, "\b\b\b\b", 4) &&
           !(channels & VGPU_PADDING * 0x01010101u);
}

/* A channel that the format lacks is 0, or 1 if it is alpha. */
void vgpu_unpack(const struct vgpu_format *format, const void *pixel, union vgpu_value value[4]);

/* Clamps and rounds to nearest. Writes only the channels in `mask`, whose bit 0 is red. */
void vgpu_pack(const struct vgpu_format *format, void *pixel, const union vgpu_value value[4],
               unsigned mask);

void vgpu_unpack_block(const struct vgpu_format *format, const uint8_t *block, unsigned x,
                       unsigned y, union vgpu_value value[4]);
float vgpu_from_srgb(float value);

/* These two have no branches, so that loops over lanes vectorise. */
static inline float vgpu_from_half(uint32_t half)
{
    union vgpu_value value = {.u = (half & 0x7fff) << 13};
    union vgpu_value normal = {.u = value.u + (value.u >= 0x7c00 << 13 ? 224u << 23 : 112u << 23)};
    union vgpu_value small = {.f = (float)(int32_t)(half & 0x3ff) * 0x1p-24f};
    value.u = (half & 0x7c00 ? normal.u : small.u) | (half & 0x8000) << 16;
    return value.f;
}

/* Rounds to nearest even. */
static inline uint32_t vgpu_to_half(float number)
{
    union vgpu_value value = {.f = number};
    uint32_t sign = value.u >> 16 & 0x8000;
    value.u &= 0x7fffffff;
    /* Adding a half pushes out the bits that a denormal cannot keep. */
    union vgpu_value small = {.f = value.f + 0.5f};
    uint32_t normal = (value.u - (112u << 23) + 0xfff + (value.u >> 13 & 1)) >> 13;
    uint32_t finite = value.i < 113 << 23 ? small.u - (126u << 23) : normal;
    uint32_t large = value.i > 255 << 23 ? 0x7e00 : 0x7c00;
    return sign | (value.i >= 143 << 23 ? large : finite);
}

static inline float vgpu_round_to_half(float number)
{
    return vgpu_from_half(vgpu_to_half(number));
}
