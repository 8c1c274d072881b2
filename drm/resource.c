/*
 * Resources, and the CPU's access to them. A write to something that the GPU still reads does not
 * wait: the resource gets new memory, and the jobs keep the old.
 */
#include "device/dma_buf.h"
#include "drm/family.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A batch whose draws have left this much memory behind is submitted and waited for. */
enum { MOST_RENAMED_BYTES = 32 << 20 };

static struct drm_resource *allocate(struct drm_device *device,
                                     const struct device_resource_desc *desc)
{
    struct drm_resource *resource = calloc(1, sizeof(*resource));
    if (resource) {
        resource->layout.format = desc->format;
        resource->version = ++device->versions;
    }
    return resource;
}

static struct device_resource *create(struct device *base, const struct device_resource_desc *desc)
{
    struct drm_device *device = drm_device(base);
    struct drm_resource *resource = desc->memory ? NULL : allocate(device, desc);
    if (!resource)
        return NULL;
    struct drm_layout *layout = &resource->layout;
    uint32_t flags = DRM_MEMORY_ZEROED | (desc->usage & DEVICE_USE_SHARE ? DRM_MEMORY_ALONE : 0);
    bool is_buffer = drm_is_buffer(desc);
    if (is_buffer)
        layout->size = desc->width;
    if (is_buffer || device->family->lay_out(device, desc, layout))
        resource->memory = drm_memory_create(device, layout->size, layout->kind, flags);
    if (!resource->memory) {
        free(resource);
        return NULL;
    }
    return &resource->base;
}

static void destroy(struct device_resource *base)
{
    drm_memory_unref(drm_resource(base)->memory);
    free(drm_resource(base));
}

static enum device_result import(struct device *base, const struct device_resource_desc *desc,
                                 const struct device_dma_buf *source,
                                 struct device_resource **result)
{
    /* The strictest alignment that a family has for an image's address. */
    enum { ALIGNMENT = 64 };
    struct drm_device *device = drm_device(base);
    struct drm_resource *resource = allocate(device, desc);
    if (!resource)
        return DEVICE_OUT_OF_MEMORY;
    struct drm_layout *layout = &resource->layout;
    struct device_resource_desc shared = *desc;
    shared.usage |= DEVICE_USE_SHARE;
    layout->levels[0].stride = source->stride;
    resource->offset = source->offset;
    struct drm_memory *memory = NULL;
    int error = EINVAL;
    if (source->offset % ALIGNMENT == 0 && (uint64_t)source->stride * desc->height <= INT32_MAX &&
        source->stride >= desc->width * util_format_info(desc->format)->bytes)
        error = drm_memory_import(device, source->fd, &memory);
    resource->memory = memory;
    if (!error)
        layout->kind = resource->memory->buffer->kind;
    if (error || !device->family->lay_out(device, &shared, layout) ||
        layout->format != desc->format ||
        (uint64_t)source->offset + layout->size > resource->memory->size) {
        destroy(&resource->base);
        return error == ENOMEM ? DEVICE_OUT_OF_MEMORY : DEVICE_DOES_NOT_FIT;
    }
    resource->base.lacks_room = layout->rendered_size > resource->memory->size - source->offset;
    *result = &resource->base;
    return DEVICE_OK;
}

static bool export(struct device_resource *base, struct device_dma_buf *result)
{
    struct drm_resource *resource = drm_resource(base);
    *result = (struct device_dma_buf){drm_memory_export(resource->memory), resource->offset,
                                      resource->layout.levels[0].stride, base->desc.modifier};
    return result->fd >= 0;
}

struct drm_memory *drm_resource_memory(struct drm_resource *resource)
{
    struct drm_device *device = drm_device(resource->base.device);
    pthread_mutex_lock(&device->resource_lock);
    struct drm_memory *memory = drm_memory_ref(resource->memory);
    pthread_mutex_unlock(&device->resource_lock);
    return memory;
}

static bool is_shared(const struct drm_resource *resource, const struct drm_memory *memory)
{
    return memory->buffer->dma_buf >= 0 || resource->base.desc.usage & DEVICE_USE_SHARE;
}

/* Gives the resource new memory, which starts with `kept` bytes of the old. */
static bool rename_memory(struct drm_queue *queue, struct drm_resource *resource,
                          struct drm_memory **memory, size_t kept)
{
    struct drm_device *device = queue->device;
    const struct drm_layout *layout = &resource->layout;
    struct drm_memory *fresh = drm_memory_create(device, layout->size, layout->kind, 0);
    if (!fresh)
        return false;
    memcpy(fresh->bytes, (*memory)->bytes, kept);
    if (drm_is_buffer(&resource->base.desc))
        memset(fresh->bytes + kept, 0, layout->size - kept);
    pthread_mutex_lock(&device->resource_lock);
    struct drm_memory *old = resource->memory;
    resource->memory = drm_memory_ref(fresh);
    device->renames++;
    pthread_mutex_unlock(&device->resource_lock);
    drm_memory_unref(old);
    drm_memory_unref(*memory);
    *memory = fresh;
    queue->renamed_bytes += layout->size;
    return true;
}

static enum device_result settle(struct drm_queue *queue, struct drm_resource *resource,
                                 struct drm_memory **memory, bool write, size_t kept)
{
    struct drm_device *device = queue->device;
    uint32_t access = drm_batch_access(&queue->batch, *memory);
    if (write && !(access & DRM_WRITE) && !is_shared(resource, *memory) &&
        queue->renamed_bytes < MOST_RENAMED_BYTES &&
        (access || !drm_job_wait(device, (*memory)->last_use, 0)) &&
        (!kept || drm_job_wait(device, (*memory)->last_write, 0)) &&
        rename_memory(queue, resource, memory, kept))
        return DEVICE_OK;
    /* A lost queue has no more work to wait for, and its program may still fill its objects. */
    if ((write ? access : access & DRM_WRITE) && drm_queue_submit(queue, 0) == DEVICE_OUT_OF_MEMORY)
        return DEVICE_OUT_OF_MEMORY;
    drm_job_wait(device, write ? (*memory)->last_use : (*memory)->last_write, UINT64_MAX);
    return DEVICE_OK;
}

/* No draw can depend on bytes that were never written, so appending to a buffer costs nothing. */
static enum device_result map_buffer(struct drm_queue *queue, struct drm_resource *resource,
                                     struct drm_memory **memory, struct device_rect range,
                                     struct util_pixels *pixels)
{
    enum device_result result = (size_t)range.x < resource->filled
                                    ? settle(queue, resource, memory, true, resource->filled)
                                    : DEVICE_OK;
    resource->filled = UTIL_MAX(resource->filled, (size_t)range.x + (size_t)range.width);
    resource->writes++;
    resource->version = ++queue->device->versions;
    *pixels = (struct util_pixels){(*memory)->bytes + range.x, 0, UTIL_FORMAT_R8};
    return result;
}

static enum device_result map_image(struct drm_queue *queue, struct device_image image,
                                    struct drm_memory **memory, struct device_rect rect, bool write,
                                    struct util_pixels *pixels)
{
    struct drm_resource *resource = drm_resource(image.resource);
    const struct device_resource_desc *desc = &image.resource->desc;
    const struct drm_layout *layout = &resource->layout;
    bool whole = desc->levels * desc->layers * desc->samples == 1 &&
                 (uint32_t)rect.width == desc->width && (uint32_t)rect.height == desc->height;
    if (!(*memory)->bytes || settle(queue, resource, memory, write, whole ? 0 : layout->size))
        return DEVICE_OUT_OF_MEMORY;
    if (!write && drm_queue_is_lost(queue))
        return DEVICE_LOST;
    if (write) {
        drm_define_attachment(queue, image.resource);
        resource->version = ++queue->device->versions;
    }

    ptrdiff_t bytes = util_format_info(layout->format)->bytes;
    char *start = (*memory)->bytes + resource->offset + drm_image_offset(image);
    struct util_pixels rows = {.format = layout->format};
    rect = drm_stored_rect(desc, rect);
    if (layout->tiling) {
        rows.stride = rect.width * bytes;
        rows.data = malloc((size_t)rows.stride * (size_t)rect.height);
        if (!rows.data)
            return DEVICE_OUT_OF_MEMORY;
    } else {
        rows.stride = layout->levels[image.level].stride;
        rows.data = start + rect.y * rows.stride + rect.x * bytes;
    }
    device_dma_buf_begin((*memory)->buffer->dma_buf, write);
    *pixels = drm_oriented(desc, rows, rect.height);
    if (!write && layout->tiling) {
        queue->device->family->copy_tiled(resource, image.level, start, rect, rows, false);
        struct util_pixels tiles = {start, layout->levels[image.level].stride, layout->format};
        drm_capture_tiled_picture(*memory, rect, tiles, desc->top_down);
    } else if (!write) {
        drm_capture_picture(*memory, rect, *pixels);
    }
    return DEVICE_OK;
}

static enum device_result map(struct device_queue *base, struct device_image image,
                              struct device_rect rect, bool write, struct util_pixels *pixels)
{
    struct drm_queue *queue = drm_queue(base);
    struct drm_resource *resource = drm_resource(image.resource);
    struct drm_memory *memory = drm_resource_memory(resource);
    if (memory->buffer->gpu_only) {
        drm_memory_unref(memory);
        return drm_stage(queue, image, rect, write, pixels);
    }
    enum device_result result = drm_is_buffer(&image.resource->desc)
                                    ? map_buffer(queue, resource, &memory, rect, pixels)
                                    : map_image(queue, image, &memory, rect, write, pixels);
    /* A copy within a resource renames it while the source is mapped. */
    if (!write && result == DEVICE_OK) {
        struct drm_memory *earlier = queue->being_read;
        queue->being_read = memory;
        memory = earlier;
    }
    drm_memory_unref(memory);
    return result;
}

static void unmap(struct device_queue *base, struct device_image image, struct device_rect rect,
                  bool write, struct util_pixels pixels)
{
    struct drm_queue *queue = drm_queue(base);
    struct drm_resource *resource = drm_resource(image.resource);
    struct drm_memory *memory = drm_resource_memory(resource);
    if (memory->buffer->gpu_only) {
        drm_memory_unref(memory);
        drm_unstage(queue, image, rect, write, pixels);
        return;
    }
    if (resource->layout.tiling) {
        struct util_pixels rows = drm_oriented(&image.resource->desc, pixels, rect.height);
        if (write)
            queue->device->family->copy_tiled(
                resource, image.level, memory->bytes + resource->offset + drm_image_offset(image),
                drm_stored_rect(&image.resource->desc, rect), rows, true);
        free(rows.data);
    }
    device_dma_buf_end(memory->buffer->dma_buf, write);
    drm_memory_unref(memory);
    if (!write) {
        drm_memory_unref(queue->being_read);
        queue->being_read = NULL;
    }
}

const struct device_resource_impl drm_resource_impl = {create, destroy, map, unmap, import, export};
