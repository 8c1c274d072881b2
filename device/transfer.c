/* Writes, reads and copies, done by the CPU on mapped images. */
#include "device/implementation.h"

#include "util/pool.h"

#include <stdlib.h>

static enum device_result map(struct device_queue *queue, struct device_image image,
                              struct device_rect rect, bool write, struct util_pixels *pixels)
{
    return queue->device->impl->resource->map(queue, image, rect, write, pixels);
}

static bool is_empty(struct device_rect rect)
{
    return rect.width <= 0 || rect.height <= 0;
}

struct conversion {
    struct util_pixels to, from;
    uint32_t width;
};

static void convert_rows(void *data, uint32_t first, uint32_t count)
{
    struct conversion band = *(const struct conversion *)data;
    band.to.data = (char *)band.to.data + (ptrdiff_t)first * band.to.stride;
    band.from.data = (char *)band.from.data + (ptrdiff_t)first * band.from.stride;
    util_format_convert(band.to, band.from, band.width, count);
}

static void convert(struct device_queue *queue, struct util_pixels to, struct util_pixels from,
                    struct device_rect rect)
{
    util_pool_split(queue->device->pool, (uint32_t)rect.height,
                    (size_t)rect.width * util_format_info(to.format)->bytes, convert_rows,
                    &(struct conversion){to, from, (uint32_t)rect.width});
}

enum device_result device_write_image(struct device_queue *queue, struct device_image image,
                                      struct device_rect rect, struct util_pixels pixels)
{
    if (is_empty(rect))
        return DEVICE_OK;
    struct util_pixels to;
    enum device_result result = map(queue, image, rect, true, &to);
    if (result == DEVICE_OK) {
        convert(queue, to, pixels, rect);
        device_unmap(queue, image, rect, true, to);
    }
    return result;
}

enum device_result device_read_image(struct device_queue *queue, struct device_image image,
                                     struct device_rect rect, struct util_pixels pixels)
{
    if (is_empty(rect))
        return DEVICE_OK;
    struct util_pixels from;
    enum device_result result = map(queue, image, rect, false, &from);
    if (result == DEVICE_OK) {
        convert(queue, pixels, from, rect);
        device_unmap(queue, image, rect, false, from);
    }
    return result;
}

enum device_result device_copy_image(struct device_queue *queue, struct device_image to, int32_t x,
                                     int32_t y, struct device_image from, struct device_rect rect)
{
    if (is_empty(rect))
        return DEVICE_OK;
    struct device_rect target = {x, y, rect.width, rect.height};
    const struct device_queue_impl *impl = queue->device->impl->queue;
    enum device_result result =
        impl->copy ? impl->copy(queue, to, target, from, rect) : DEVICE_DOES_NOT_FIT;
    if (result != DEVICE_DOES_NOT_FIT)
        return result;
    enum util_format format = from.resource->desc.format;
    struct util_pixels pixels = {.format = format,
                                 .stride = (ptrdiff_t)rect.width * util_format_info(format)->bytes};
    void *copy = NULL;
    if (to.resource == from.resource && to.level == from.level && to.layer == from.layer) {
        pixels.data = copy = malloc((size_t)pixels.stride * (size_t)rect.height);
        result = copy ? device_read_image(queue, from, rect, pixels) : DEVICE_OUT_OF_MEMORY;
    } else {
        result = map(queue, from, rect, false, &pixels);
    }
    if (result == DEVICE_OK) {
        result = device_write_image(queue, to, target, pixels);
        if (!copy)
            device_unmap(queue, from, rect, false, pixels);
    }
    free(copy);
    return result;
}

void *device_map_buffer(struct device_queue *queue, struct device_resource *buffer, size_t offset,
                        size_t size)
{
    struct util_pixels bytes;
    struct device_rect range = {(int32_t)offset, 0, (int32_t)size, 1};
    return map(queue, (struct device_image){.resource = buffer}, range, true, &bytes) == DEVICE_OK
               ? bytes.data
               : NULL;
}
