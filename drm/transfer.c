/*
 * Copies that the GPU makes, in order with its draws. An image that the CPU cannot reach is mapped
 * as rows in other memory, so writing it never waits.
 */
#include "drm/family.h"

enum { ROW_ALIGNMENT = 4, MOST_STAGED_BYTES = 32 << 20 };

/* A resolve, and an attachment in rows, may get its pixels only when the batch ends. */
static enum device_result complete_attachment(struct drm_queue *queue, struct device_image image)
{
    const struct drm_resource *resource = drm_resource(image.resource);
    const struct drm_batch *batch = &queue->batch;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        if (batch->resolves[i].resource == resource ||
            (batch->colors[i].resource == resource && !resource->layout.tiling))
            return drm_queue_submit(queue, 0);
    return DEVICE_OK;
}

static struct drm_region use_region(struct drm_queue *queue, struct device_image image,
                                    struct device_rect rect, bool write)
{
    if (write)
        drm_define_attachment(queue, image.resource);
    return (struct drm_region){drm_use_image(queue, image, write ? DRM_READ | DRM_WRITE : DRM_READ),
                               image.layer, drm_stored_rect(&image.resource->desc, rect)};
}

static uint32_t row_bytes(struct device_image image, struct device_rect rect)
{
    uint32_t bytes = util_format_info(drm_resource(image.resource)->layout.format)->bytes;
    return UTIL_ALIGN((uint32_t)rect.width * bytes, ROW_ALIGNMENT);
}

static enum device_result transfer(struct drm_queue *queue, struct device_image image,
                                   struct device_rect rect, struct drm_memory *rows, bool to_image)
{
    struct drm_batch *batch = &queue->batch;
    enum device_result result = complete_attachment(queue, image);
    if (result == DEVICE_OK)
        result = drm_queue_begin(queue);
    if (result != DEVICE_OK)
        return result;
    struct drm_region region = use_region(queue, image, rect, to_image);
    drm_use(queue, rows, to_image ? DRM_READ : DRM_WRITE);
    if (!batch->failed)
        queue->device->family->transfer(queue, &region, rows->address, row_bytes(image, rect),
                                        to_image);
    batch->acts = true;
    batch->uploaded += rows->size;
    bool ends = !to_image || batch->full || batch->failed || batch->uploaded > MOST_STAGED_BYTES;
    return ends ? drm_queue_submit(queue, 0) : DEVICE_OK;
}

enum device_result drm_stage(struct drm_queue *queue, struct device_image image,
                             struct device_rect rect, bool write, struct util_pixels *pixels)
{
    uint32_t stride = row_bytes(image, rect);
    struct drm_memory *rows =
        drm_memory_create(queue->device, (size_t)stride * (size_t)rect.height, DRM_KIND_DATA, 0);
    if (!rows)
        return DEVICE_OUT_OF_MEMORY;
    enum device_result result = DEVICE_OK;
    if (!write && (result = transfer(queue, image, rect, rows, false)) == DEVICE_OK) {
        drm_job_wait(queue->device, rows->last_write, UINT64_MAX);
        result = drm_queue_is_lost(queue) ? DEVICE_LOST : DEVICE_OK;
    }
    if (result != DEVICE_OK) {
        drm_memory_unref(rows);
        return result;
    }
    queue->staged[queue->staged[0] != NULL] = rows;
    *pixels = drm_oriented(&image.resource->desc,
                           (struct util_pixels){rows->bytes, (ptrdiff_t)stride,
                                                drm_resource(image.resource)->layout.format},
                           rect.height);
    if (!write)
        drm_capture_picture(rows, rect, *pixels);
    return DEVICE_OK;
}

void drm_unstage(struct drm_queue *queue, struct device_image image, struct device_rect rect,
                 bool write, struct util_pixels pixels)
{
    const char *bytes = drm_oriented(&image.resource->desc, pixels, rect.height).data;
    struct drm_memory **rows = &queue->staged[queue->staged[1] && queue->staged[1]->bytes == bytes];
    /* Nothing can be returned from here, so the next call reports the failure. */
    if (write && transfer(queue, image, rect, *rows, true) == DEVICE_OUT_OF_MEMORY)
        queue->batch.open = queue->batch.failed = true;
    drm_memory_unref(*rows);
    *rows = NULL;
}

enum device_result drm_queue_copy(struct device_queue *base, struct device_image to,
                                  struct device_rect area, struct device_image from,
                                  struct device_rect rect)
{
    struct drm_queue *queue = drm_queue(base);
    struct drm_batch *batch = &queue->batch;
    /* Two imports can be the same memory. */
    if (!queue->device->family->copy ||
        (to.resource == from.resource && to.level == from.level && to.layer == from.layer) ||
        to.resource->desc.usage & from.resource->desc.usage & DEVICE_USE_SHARE)
        return DEVICE_DOES_NOT_FIT;
    enum device_result result = complete_attachment(queue, from);
    if (result == DEVICE_OK)
        result = complete_attachment(queue, to);
    if (result == DEVICE_OK && batch->attached &&
        (area.width != rect.width || area.height != rect.height))
        result = drm_queue_submit(queue, 0);
    if (result == DEVICE_OK)
        result = drm_queue_begin(queue);
    if (result != DEVICE_OK)
        return result;
    struct drm_region source = use_region(queue, from, rect, false);
    struct drm_region target = use_region(queue, to, area, true);
    if (!batch->failed &&
        !queue->device->family->copy(queue, &target, &source,
                                     to.resource->desc.top_down != from.resource->desc.top_down))
        return DEVICE_DOES_NOT_FIT;
    batch->acts = true;
    return batch->full || batch->failed ? drm_queue_submit(queue, 0) : DEVICE_OK;
}
