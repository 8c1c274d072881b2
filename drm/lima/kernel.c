/*
 * The ioctls. A job of ours is two of the kernel's. Both write the polygon lists as far as the
 * kernel knows, so it starts the second after the first, and one context keeps the rest in order.
 */
#include "drm/lima/lima.h"

#include <errno.h>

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
    set->heap = (struct drm_buffer){
        .handle = request.handle, .size = request.size, .dma_buf = -1, .gpu_only = true};
    uint64_t offset;
    if (!error)
        error = lima_locate_buffer(&device->base, &set->heap, &offset);
    return error;
}

/* The kernel backs a heap with pages as the tiler runs out. Before Linux 5.7 it cannot. */
int lima_open_context(struct lima_device *device)
{
    int error = lima_create_context(device);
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

static struct drm_lima_gem_submit_bo *listed(const struct lima_queue *queue)
{
    return queue->base.listed;
}

/* Lists what the geometry job needs, or the images that the pixel job needs besides. */
static uint32_t list_buffers(struct lima_queue *queue, uint32_t count, bool images)
{
    const struct drm_uses *uses = &queue->base.batch.buffers;
    for (uint32_t i = 0; i < uses->count; i++) {
        const struct drm_buffer *buffer = uses->list[i].object;
        if ((buffer->kind == LIMA_KIND_IMAGE) == images)
            listed(queue)[count++] = (struct drm_lima_gem_submit_bo){
                buffer->handle,
                uses->list[i].access & DRM_WRITE ? LIMA_SUBMIT_BO_WRITE : LIMA_SUBMIT_BO_READ};
    }
    return count;
}

static int start(struct lima_queue *queue, const struct lima_task *task, const void *frame,
                 struct drm_lima_gem_submit *request)
{
    struct lima_device *device = lima_device(queue->base.device);
    request->ctx = device->context;
    request->pipe = task->pipe;
    request->nr_bos = list_buffers(queue, request->nr_bos, task->pipe == LIMA_PIPE_PP);
    request->bos = (uintptr_t)queue->base.listed;
    request->frame = (uintptr_t)frame;
    if (device->base.capture.path)
        drm_capture_job(&queue->base,
                        &(struct drm_captured_job){.model = device->is_450 ? "mali450" : "mali400",
                                                   .commands = task,
                                                   .size = sizeof(*task),
                                                   .continues = task->pipe == LIMA_PIPE_PP});
    return drm_ioctl(device->base.fd, DRM_IOCTL_LIMA_GEM_SUBMIT, request);
}

static int start_pixels(struct lima_queue *queue, struct drm_lima_gem_submit *request)
{
    const struct lima_task *task = &queue->pixels;
    bool is_450 = lima_device(queue->base.device)->is_450;
    union {
        struct drm_lima_m450_pp_frame m450;
        struct drm_lima_m400_pp_frame m400;
    } frame = {0};
    /* The two models' frames begin alike. */
    memcpy(frame.m400.frame, task->frame, sizeof(frame.m400.frame));
    memcpy(frame.m400.wb, task->write_backs, sizeof(frame.m400.wb));
    frame.m400.num_pp = task->processors;
    size_t size = task->processors * sizeof(uint32_t);
    memcpy(is_450 ? frame.m450.plbu_array_address : frame.m400.plbu_array_address, task->streams,
           size);
    memcpy(is_450 ? frame.m450.fragment_stack_address : frame.m400.fragment_stack_address,
           task->stacks, size);
    if (task->use_dlbu) {
        frame.m450.use_dlbu = true;
        memcpy(frame.m450.dlbu_regs, task->dlbu, sizeof(task->dlbu));
    }
    request->frame_size = is_450 ? sizeof(frame.m450) : sizeof(frame.m400);
    return start(queue, task, &frame, request);
}

int lima_submit(struct drm_queue *base, uint64_t job)
{
    struct lima_queue *queue = lima_queue(base);
    struct drm_lima_gem_submit request = {.frame_size = sizeof(struct drm_lima_gp_frame)};
    const struct lima_fences *fences = &lima_device(base->device)->fences[job % DRM_MAX_JOBS];
    int error = lima_prepare_fences(lima_device(base->device), job);
    request.out_sync = fences->sync_objects[LIMA_PIPE_GP];
    if (!error)
        error = start(queue, &queue->geometry, queue->geometry.frame, &request);
    if (error)
        return error;
    request.out_sync = fences->sync_objects[LIMA_PIPE_PP];
    error = start_pixels(queue, &request);
    /* The batch's memory is about to be used again, and no job number covers the first half. */
    if (error)
        drm_ioctl(
            base->device->fd, DRM_IOCTL_LIMA_GEM_WAIT,
            &(struct drm_lima_gem_wait){queue->set->heap.handle, LIMA_GEM_WAIT_WRITE, INT64_MAX});
    return error;
}
