/*
 * Makes each level from the one before it, on the CPU. A texel is a bilinear sample at its centre,
 * which for even sizes is the mean of four.
 */
#include "device/implementation.h"
#include "util/pool.h"

#include <string.h>

struct level {
    struct util_pixels pixels;
    uint32_t width, height;
};

/* Two neighbours along an axis, and the second one's share. */
struct taps {
    uint32_t first, second;
    float weight;
};

static struct taps find_taps(uint32_t index, uint32_t size, uint32_t larger_size)
{
    float centre = ((float)index + 0.5F) * (float)larger_size / (float)size - 0.5F;
    uint32_t first = (uint32_t)centre;
    return (struct taps){first, UTIL_MIN(first + 1, larger_size - 1), centre - (float)first};
}

static uint8_t *row(const struct level *level, uint32_t y)
{
    return (uint8_t *)level->pixels.data + (ptrdiff_t)y * level->pixels.stride;
}

static void shrink_any(const struct level *to, const struct level *from, uint32_t first,
                       uint32_t end)
{
    enum util_format format = to->pixels.format;
    size_t bytes = util_format_info(format)->bytes;
    for (uint32_t y = first; y < end; y++) {
        struct taps rows = find_taps(y, to->height, from->height);
        for (uint32_t x = 0; x < to->width; x++) {
            struct taps columns = find_taps(x, to->width, from->width);
            union util_color sum = {0};
            for (unsigned tap = 0; tap < 4; tap++) {
                union util_color texel;
                util_format_unpack(format,
                                   row(from, tap & 2 ? rows.second : rows.first) +
                                       (tap & 1 ? columns.second : columns.first) * bytes,
                                   &texel);
                float weight = (tap & 2 ? rows.weight : 1 - rows.weight) *
                               (tap & 1 ? columns.weight : 1 - columns.weight);
                for (unsigned i = 0; i < 4; i++)
                    sum.f[i] += texel.f[i] * weight;
            }
            util_format_pack(format, &sum, row(to, y) + x * bytes);
        }
    }
}

/* The means of squares of four-byte pixels, four at a time. Returns how many it made. */
static uint32_t halve_row(uint8_t *out, const uint8_t *low, const uint8_t *high, uint32_t width)
{
    typedef uint32_t pixels __attribute__((vector_size(16)));
    size_t x = 0;
    for (; x + 4 <= width; x += 4) {
        pixels in[4], even = (pixels){0} + 0x00020002, odd = even;
        memcpy(&in[0], low + 8 * x, 2 * sizeof(pixels));
        memcpy(&in[2], high + 8 * x, 2 * sizeof(pixels));
#pragma GCC unroll 2
        for (unsigned i = 0; i < 4; i += 2) {
            pixels left = __builtin_shufflevector(in[i], in[i + 1], 0, 2, 4, 6);
            pixels right = __builtin_shufflevector(in[i], in[i + 1], 1, 3, 5, 7);
            even += (left & 0x00ff00ff) + (right & 0x00ff00ff);
            odd += (left >> 8 & 0x00ff00ff) + (right >> 8 & 0x00ff00ff);
        }
        pixels means = (even >> 2 & 0x00ff00ff) | (odd << 6 & 0xff00ff00);
        memcpy(out + 4 * x, &means, sizeof(means));
    }
    return (uint32_t)x;
}

/* As shrink_any(), for channels of one byte, with weights in 256ths. */
static inline void shrink_bytes(const struct level *to, const struct level *from, uint32_t first,
                                uint32_t end, size_t bytes)
{
    bool halved = from->width == 2 * to->width;
    for (uint32_t y = first; y < end; y++) {
        struct taps rows = find_taps(y, to->height, from->height);
        const uint8_t *low = row(from, rows.first), *high = row(from, rows.second);
        uint32_t up = (uint32_t)(rows.weight * 256);
        uint8_t *out = row(to, y);
        uint32_t x = halved && bytes == 4 && up == 128 ? halve_row(out, low, high, to->width) : 0;
        for (; x < to->width; x++) {
            struct taps columns = halved ? (struct taps){2 * x, 2 * x + 1, 0.5F}
                                         : find_taps(x, to->width, from->width);
            uint32_t right = (uint32_t)(columns.weight * 256);
            size_t a = columns.first * bytes, b = columns.second * bytes;
            for (size_t i = 0; i < bytes; i++) {
                uint32_t sum = (low[a + i] * (256 - right) + low[b + i] * right) * (256 - up) +
                               (high[a + i] * (256 - right) + high[b + i] * right) * up;
                out[x * bytes + i] = (uint8_t)((sum + 32768) >> 16);
            }
        }
    }
}

static void shrink(void *levels, uint32_t first, uint32_t count)
{
    const struct level *from = levels, *to = from + 1;
    const struct util_format_info *format = util_format_info(to->pixels.format);
    if (format->type != UTIL_UNORM ||
        UTIL_MAX(format->channels[0].bits, format->channels[3].bits) != 8)
        shrink_any(to, from, first, first + count);
    else if (format->bytes == 4)
        shrink_bytes(to, from, first, first + count, 4);
    else
        shrink_bytes(to, from, first, first + count, format->bytes);
}

static struct device_rect level_rect(const struct device_resource_desc *desc, uint32_t level)
{
    return (struct device_rect){0, 0, (int32_t)device_level_size(desc->width, level),
                                (int32_t)device_level_size(desc->height, level)};
}

static enum device_result map_level(struct device_queue *queue, struct device_image image,
                                    struct level *level)
{
    struct device_rect rect = level_rect(&image.resource->desc, image.level);
    level->width = (uint32_t)rect.width;
    level->height = (uint32_t)rect.height;
    return queue->device->impl->resource->map(queue, image, rect, image.level > 0, &level->pixels);
}

static enum device_result shrink_on_device(struct device_queue *queue,
                                           struct device_resource *texture)
{
    const struct device_queue_impl *impl = queue->device->impl->queue;
    const struct device_resource_desc *desc = &texture->desc;
    enum device_result result = impl->copy ? DEVICE_OK : DEVICE_DOES_NOT_FIT;
    for (uint32_t level = 1; level < desc->levels; level++)
        for (uint32_t layer = 0; layer < desc->layers && result == DEVICE_OK; layer++)
            result = impl->copy(
                queue, (struct device_image){texture, level, layer}, level_rect(desc, level),
                (struct device_image){texture, level - 1, layer}, level_rect(desc, level - 1));
    return result;
}

enum device_result device_generate_mipmaps(struct device_queue *queue,
                                           struct device_resource *texture)
{
    size_t bytes = util_format_info(texture->desc.format)->bytes;
    enum device_result result = shrink_on_device(queue, texture);
    if (result != DEVICE_DOES_NOT_FIT)
        return result;
    result = DEVICE_OK;
    for (uint32_t layer = 0; layer < texture->desc.layers && result == DEVICE_OK; layer++) {
        struct level larger, level = {0};
        result = map_level(queue, (struct device_image){texture, 0, layer}, &larger);
        for (uint32_t index = 0; index < texture->desc.levels && result == DEVICE_OK; index++) {
            if (index + 1 < texture->desc.levels) {
                result = map_level(queue, (struct device_image){texture, index + 1, layer}, &level);
                if (result == DEVICE_OK)
                    util_pool_split(queue->device->pool, level.height, bytes * 2 * larger.width,
                                    shrink, (struct level[]){larger, level});
            }
            device_unmap(queue, (struct device_image){texture, index, layer},
                         level_rect(&texture->desc, index), index > 0, larger.pixels);
            larger = level;
        }
    }
    return result;
}
