/*
 * The ioctls. A job of ours is two of the kernel's. Both write the polygon lists as far as the
 * kernel knows, so it starts the second after the first, and one context keeps the rest in order.
 */
#include "drm/lima/lima.h"

#include <errno.h>
#include <stdlib.h>

enum { GROWING_HEAP_BYTES = 64 << 20, FIXED_HEAP_BYTES = 4 << 20 };

int lima_get_parameter(const struct drm_device *device, uint32_t parameter, uint32_t *value)
{
    struct drm_lima_get_param request = {.param = parameter};
    int error = drm_ioctl(device->fd, DRM_IOCTL_LIMA_GET_PARAM, &request);
    *value = (uint32_t)request.value;
    return error;
}

static int create_heap(struct lima_device *device, struct lima_list_set *set)
{
    device->heap_bytes = device->heap_grows ? GROWING_HEAP_BYTES : FIXED_HEAP_BYTES;
    struct drm_lima_gem_create request = {.size = device->heap_bytes,
                                          .flags = device->heap_grows ? LIMA_BO_FLAG_HEAP : 0};
    int error = drm_ioctl(device->base.fd, DRM_IOCTL_LIMA_GEM_CREATE, &request);
    struct drm_lima_gem_info info = {.handle = request.handle};
    if (!error)
        error = drm_ioctl(device->base.fd, DRM_IOCTL_LIMA_GEM_INFO, &info);
    set->heap_handle = info.handle;
    set->heap_address = info.va;
    return error;
}

/* The kernel backs a heap with pages as the tiler runs out. Before Linux 5.7 it refuses the flag.
 */
int lima_open_context(struct lima_device *device)
{
    struct drm_lima_ctx_create request = {0};
    int error = drm_ioctl(device->base.fd, DRM_IOCTL_LIMA_CTX_CREATE, &request);
    device->context = request.id;
    device->heap_grows = true;
    for (unsigned i = 0; !error && i < LIMA_LIST_SETS; i++) {
        error = create_heap(device, &device->sets[i]);
        if (error == EINVAL && i == 0) {
            device->heap_grows = false;
            error = create_heap(device, &device->sets[i]);
        }
    }
    return error;
}

int lima_create_buffer(struct drm_device *device, struct drm_buffer *buffer)
{
    struct drm_lima_gem_create request = {.size = (uint32_t)buffer->size};
    int error = drm_ioctl(device->fd, DRM_IOCTL_LIMA_GEM_CREATE, &request);
    buffer->handle = error ? 0 : request.handle;
    return error;
}

int lima_locate_buffer(struct drm_device *device, struct drm_buffer *buffer, uint64_t *offset)
{
    struct drm_lima_gem_info request = {.handle = buffer->handle};
    int error = drm_ioctl(device->fd, DRM_IOCTL_LIMA_GEM_INFO, &request);
    buffer->address = request.va;
    if (buffer->dma_buf >= 0)
        buffer->kind = LIMA_KIND_IMAGE;
    *offset = request.offset;
    return error;
}

/* Lists what the geometry job needs, or the images that the pixel job needs besides. */
static uint32_t list_buffers(struct lima_queue *queue, uint32_t count, bool images)
{
    const struct drm_uses *uses = &queue->base.batch.buffers;
    for (uint32_t i = 0; i < uses->count; i++) {
        const struct drm_buffer *buffer = uses->list[i].object;
        if ((buffer->kind == LIMA_KIND_IMAGE) == images)
            queue->buffers[count++] = (struct drm_lima_gem_submit_bo){
                buffer->handle,
                uses->list[i].access & DRM_WRITE ? LIMA_SUBMIT_BO_WRITE : LIMA_SUBMIT_BO_READ};
    }
    return count;
}

static int prepare_submit(struct lima_queue *queue, uint64_t job)
{
    struct lima_device *device = lima_device(queue->base.device);
    uint32_t wanted = queue->base.batch.buffers.capacity + 1;
    if (wanted > queue->buffer_capacity) {
        void *buffers = realloc(queue->buffers, wanted * sizeof(*queue->buffers));
        if (!buffers)
            return ENOMEM;
        queue->buffers = buffers;
        queue->buffer_capacity = wanted;
    }
    /* They are made together, so that no later frame pays for one. */
    for (unsigned i = 0; job == 1 && i < DRM_MAX_JOBS; i++) {
        struct drm_syncobj_create request = {0};
        if (device->sync_objects[i])
            continue;
        int error = drm_ioctl(device->base.fd, DRM_IOCTL_SYNCOBJ_CREATE, &request);
        if (error)
            return error;
        device->sync_objects[i] = request.handle;
    }
    return 0;
}

int lima_submit(struct drm_queue *base, uint64_t job)
{
    struct lima_queue *queue = lima_queue(base);
    struct lima_device *device = lima_device(base->device);
    int error = prepare_submit(queue, job);
    if (error)
        return error;
    queue->buffers[0] =
        (struct drm_lima_gem_submit_bo){queue->set->heap_handle, LIMA_SUBMIT_BO_WRITE};
    struct drm_lima_gem_submit request = {.ctx = device->context,
                                          .pipe = LIMA_PIPE_GP,
                                          .nr_bos = list_buffers(queue, 1, false),
                                          .frame_size = sizeof(queue->geometry_frame),
                                          .bos = (uintptr_t)queue->buffers,
                                          .frame = (uintptr_t)&queue->geometry_frame};
    error = drm_ioctl(base->device->fd, DRM_IOCTL_LIMA_GEM_SUBMIT, &request);
    if (error)
        return error;

    request.pipe = LIMA_PIPE_PP;
    request.nr_bos = list_buffers(queue, request.nr_bos, true);
    request.frame_size =
        device->is_450 ? sizeof(queue->pixel_frame.m450) : sizeof(queue->pixel_frame.m400);
    request.frame = (uintptr_t)&queue->pixel_frame;
    request.out_sync = device->sync_objects[job % DRM_MAX_JOBS];
    error = drm_ioctl(base->device->fd, DRM_IOCTL_LIMA_GEM_SUBMIT, &request);
    /* The batch's memory is about to be used again, and no job number covers the first half. */
    if (error)
        drm_ioctl(
            base->device->fd, DRM_IOCTL_LIMA_GEM_WAIT,
            &(struct drm_lima_gem_wait){queue->set->heap_handle, LIMA_GEM_WAIT_WRITE, INT64_MAX});
    return error;
}

int lima_wait(struct drm_device *base, uint64_t job, int64_t deadline)
{
    uint32_t handle = lima_device(base)->sync_objects[job % DRM_MAX_JOBS];
    struct drm_syncobj_wait request = {
        .handles = (uintptr_t)&handle, .timeout_nsec = deadline, .count_handles = 1};
    int error = drm_ioctl(base->fd, DRM_IOCTL_SYNCOBJ_WAIT, &request);
    return error == ETIME ? ETIMEDOUT : error;
}
