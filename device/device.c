/* Lifetimes, and the calls that go straight to a device. */
#include "device/implementation.h"

#include <stdatomic.h>

void device_destroy(struct device *device)
{
    if (device)
        device->impl->destroy(device);
}

static struct device_resource_desc complete(const struct device_resource_desc *desc)
{
    struct device_resource_desc whole = *desc;
    whole.width = UTIL_MAX(whole.width, 1U);
    whole.height = UTIL_MAX(whole.height, 1U);
    whole.layers = UTIL_MAX(whole.layers, 1U);
    whole.levels = UTIL_MAX(whole.levels, 1U);
    whole.samples = UTIL_MAX(whole.samples, 1U);
    return whole;
}

static void adopt(struct device *device, struct device_resource *resource,
                  const struct device_resource_desc *desc)
{
    resource->device = device;
    resource->desc = *desc;
    atomic_init(&resource->references, 1);
}

struct device_resource *device_resource_create(struct device *device,
                                               const struct device_resource_desc *desc)
{
    struct device_resource_desc whole = complete(desc);
    struct device_resource *resource = device->impl->resource->create(device, &whole);
    if (resource)
        adopt(device, resource, &whole);
    return resource;
}

enum device_result device_resource_import(struct device *device,
                                          const struct device_resource_desc *desc,
                                          const struct device_dma_buf *source,
                                          struct device_resource **resource)
{
    struct device_resource_desc whole = complete(desc);
    whole.modifier = source->modifier;
    enum device_result result = device->impl->resource->import(device, &whole, source, resource);
    if (result == DEVICE_OK)
        adopt(device, *resource, &whole);
    return result;
}

bool device_resource_export(struct device_resource *resource, struct device_dma_buf *result)
{
    return resource->device->impl->resource->export(resource, result);
}

struct device_resource *device_resource_ref(struct device_resource *resource)
{
    if (resource)
        atomic_fetch_add_explicit(&resource->references, 1, memory_order_relaxed);
    return resource;
}

void device_resource_unref(struct device_resource *resource)
{
    if (!resource || atomic_fetch_sub(&resource->references, 1) != 1)
        return;
    struct device_resource_desc desc = resource->desc;
    resource->device->impl->resource->destroy(resource);
    if (desc.release)
        desc.release(desc.release_data);
}

struct device_queue *device_queue_create(struct device *device)
{
    struct device_queue *queue = device->impl->queue->create(device);
    if (queue)
        queue->device = device;
    return queue;
}

void device_queue_destroy(struct device_queue *queue)
{
    if (queue)
        queue->device->impl->queue->destroy(queue);
}

enum device_result device_begin_pass(struct device_queue *queue, const struct device_pass *pass)
{
    return queue->device->impl->queue->begin_pass(queue, pass);
}

enum device_result device_clear(struct device_queue *queue, const struct device_clear *clear)
{
    return queue->device->impl->queue->clear(queue, clear);
}

enum device_result device_draw(struct device_queue *queue, const struct device_draw *draw)
{
    return queue->device->impl->queue->draw(queue, draw);
}

enum device_result device_dispatch(struct device_queue *queue,
                                   const struct device_dispatch *dispatch)
{
    return queue->device->impl->queue->dispatch(queue, dispatch);
}

enum device_result device_end_pass(struct device_queue *queue, uint32_t discard)
{
    return queue->device->impl->queue->end_pass(queue, discard);
}

enum device_result device_flush(struct device_queue *queue, struct device_fence **fence)
{
    if (fence)
        *fence = NULL;
    return queue->device->impl->queue->flush(queue, fence);
}

bool device_fence_wait(struct device_fence *fence, uint64_t nanoseconds)
{
    return !fence || fence->device->impl->fence->wait(fence, nanoseconds);
}

void device_fence_unref(struct device_fence *fence)
{
    if (fence && atomic_fetch_sub(&fence->references, 1) == 1)
        fence->device->impl->fence->destroy(fence);
}
