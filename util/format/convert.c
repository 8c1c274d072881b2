/*
 * Conversion of rectangles. Unpacking and packing each pixel defines the result. The quicker paths
 * give the same channels; only a copy between equal formats leaves unused bits as they were.
 */
#include "util/format/format.h"

#include <string.h>

enum { LANES = 4 };
typedef uint32_t words __attribute__((vector_size(4 * LANES)));

/* Between normalised formats of up to four bytes, each channel is one shift and one scaling. */
struct plan {
    uint32_t constant; /* unused bits, and an alpha that the source lacks */
    unsigned count;
    struct step {
        uint32_t from_shift, from_max, to_shift, to_max;
    } steps[4];
};

static bool fits_plan(const struct util_format_info *info)
{
    return info->type == UTIL_UNORM && info->bytes <= 4 && !info->depth_bits && !info->stencil_bits;
}

static struct plan make_plan(const struct util_format_info *to, const struct util_format_info *from)
{
    struct plan plan = {.constant = UINT32_MAX};
    uint32_t taken = 0;
    for (unsigned channel = 0; channel < 4; channel++) {
        struct step step = {from->channels[channel].shift, (1u << from->channels[channel].bits) - 1,
                            to->channels[channel].shift, (1u << to->channels[channel].bits) - 1};
        uint32_t mask = step.to_max << step.to_shift;
        if (!mask || taken & mask)
            continue;
        taken |= mask;
        if (step.from_max || channel != 3)
            plan.constant &= ~mask;
        if (step.from_max)
            plan.steps[plan.count++] = step;
    }
    return plan;
}

static inline words apply_plan(const struct plan *plan, words pixels)
{
    typedef int32_t integers __attribute__((vector_size(4 * LANES)));
    typedef float floats __attribute__((vector_size(4 * LANES)));
    words result = (words){0} + plan->constant;
    for (unsigned i = 0; i < plan->count; i++) {
        const struct step *step = &plan->steps[i];
        words value = pixels >> step->from_shift & step->from_max;
        if (step->from_max != step->to_max) {
            /* The divisor is odd and below 256, so no quotient is near enough a tie to misround. */
            float scale = (float)step->to_max / (float)step->from_max;
            floats scaled = __builtin_convertvector((integers)value, floats) * scale + 0.5f;
            value = (words) __builtin_convertvector(scaled, integers);
        }
        result |= value << step->to_shift;
    }
    return result;
}

/* Inlined for each pair of sizes, which makes the copies plain loads and stores. */
static UTIL_ALWAYS_INLINE void plan_row(const struct plan *plan, uint8_t *to, size_t to_bytes,
                                        const uint8_t *from, size_t from_bytes, size_t width)
{
    size_t x = 0;
    for (; x + LANES <= width; x += LANES) {
        words pixels = {0};
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            uint32_t pixel = 0;
            memcpy(&pixel, from + (x + lane) * from_bytes, from_bytes);
            pixels[lane] = pixel;
        }
        pixels = apply_plan(plan, pixels);
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            uint32_t pixel = pixels[lane];
            memcpy(to + (x + lane) * to_bytes, &pixel, to_bytes);
        }
    }
    for (; x < width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, from + x * from_bytes, from_bytes);
        pixel = apply_plan(plan, (words){pixel})[0];
        memcpy(to + x * to_bytes, &pixel, to_bytes);
    }
}

static void convert_row_by_plan(const struct plan *plan, uint8_t *to, size_t to_bytes,
                                const uint8_t *from, size_t from_bytes, size_t width)
{
    if (to_bytes == 4 && from_bytes == 4)
        plan_row(plan, to, 4, from, 4, width);
    else if (to_bytes == 4 && from_bytes == 2)
        plan_row(plan, to, 4, from, 2, width);
    else if (to_bytes == 4 && from_bytes == 1)
        plan_row(plan, to, 4, from, 1, width);
    else if (to_bytes == 2 && from_bytes == 4)
        plan_row(plan, to, 2, from, 4, width);
    else
        plan_row(plan, to, to_bytes, from, from_bytes, width);
}

/* Three whole bytes of colour at the start of the pixel, with green in the middle. */
static bool is_rgb_or_bgr(const struct util_format_info *info)
{
    return info->type == UTIL_UNORM && info->channels[2].bits == 8 && info->channels[1].shift == 8;
}

static inline words finish_rgb(words pixels, bool swap, uint32_t opaque)
{
    if (swap) {
        words outer = pixels & 0x00ff00ff;
        pixels = (pixels & 0xff00ff00) | outer << 16 | outer >> 16;
    }
    return pixels | opaque;
}

static void convert_rgb_row(uint8_t *to, const uint8_t *from, size_t from_bytes, size_t width,
                            bool swap, uint32_t opaque)
{
    size_t x = 0;
    for (; x + LANES <= width; x += LANES) {
        words pixels;
        if (from_bytes == 4) {
            memcpy(&pixels, from + x * 4, sizeof(pixels));
        } else {
            uint32_t in[LANES];
            memcpy(&in[0], from + x * 3, 4);
            memcpy(&in[1], from + x * 3 + 3, 4);
            memcpy(&in[2], from + x * 3 + 6, 4);
            memcpy(&in[3], from + x * 3 + 8, 4); /* the byte after this pixel may not exist */
            pixels = (words){in[0], in[1], in[2], in[3] >> 8};
        }
        pixels = finish_rgb(pixels, swap, opaque);
        memcpy(to + x * 4, &pixels, sizeof(pixels));
    }
    for (; x < width; x++) {
        uint32_t pixel = 0;
        memcpy(&pixel, from + x * from_bytes, from_bytes);
        pixel = finish_rgb((words){pixel}, swap, opaque)[0];
        memcpy(to + x * 4, &pixel, 4);
    }
}

void util_format_convert(struct util_pixels to, struct util_pixels from, uint32_t width,
                         uint32_t height)
{
    const struct util_format_info *target = util_format_info(to.format);
    const struct util_format_info *source = util_format_info(from.format);
    bool rgb = target->bytes == 4 && is_rgb_or_bgr(target) && is_rgb_or_bgr(source);
    bool swap = target->channels[0].shift != source->channels[0].shift;
    uint32_t opaque = target->channels[3].bits && source->channels[3].bits ? 0 : 0xff000000;
    bool planned = to.format != from.format && !rgb && fits_plan(target) && fits_plan(source);
    struct plan plan = planned ? make_plan(target, source) : (struct plan){0};

    for (uint32_t y = 0; y < height; y++) {
        uint8_t *to_row = (uint8_t *)to.data + (ptrdiff_t)y * to.stride;
        const uint8_t *from_row = (const uint8_t *)from.data + (ptrdiff_t)y * from.stride;
        if (to.format == from.format) {
            memcpy(to_row, from_row, (size_t)width * target->bytes);
        } else if (rgb) {
            convert_rgb_row(to_row, from_row, source->bytes, width, swap, opaque);
        } else if (planned) {
            convert_row_by_plan(&plan, to_row, target->bytes, from_row, source->bytes, width);
        } else {
            for (size_t x = 0; x < width; x++) {
                union util_color color;
                util_format_unpack(from.format, from_row + x * source->bytes, &color);
                util_format_pack(to.format, &color, to_row + x * target->bytes);
            }
        }
    }
}
