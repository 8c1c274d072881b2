/*
 * The ioctls. Buffers keep their addresses, so commands need no relocations. Each job ends by
 * writing its number to memory, so asking whether it has finished needs no ioctl.
 */
#include "drm/nouveau/nouveau.h"
#include "util/clock.h"

#include <errno.h>

enum { NOTIFIER_BYTES = 32, VRAM_ALIGNMENT = 1 << 16, POLL_NANOSECONDS = 200000 };

/* After this long, the kernel ends a wait by itself. */
#define KERNEL_WAIT INT64_C(30000000000)

int nouveau_get_parameter(const struct drm_device *device, uint32_t parameter, uint64_t *value)
{
    struct drm_nouveau_getparam request = {.param = parameter};
    int error = drm_ioctl(device->fd, NOUVEAU_IOCTL_GETPARAM, &request);
    *value = request.value;
    return error;
}

static void close_channel(struct nouveau_device *device)
{
    if (device->channel >= 0)
        drm_ioctl(device->base.fd, NOUVEAU_IOCTL_CHANNEL_FREE,
                  &(struct drm_nouveau_channel_free){device->channel});
    device->channel = -1;
}

int nouveau_open_channel(struct nouveau_device *device)
{
    bool latest = device->chipset > 0xa0;
    const int classes[][2] = {
        {NOUVEAU_SUBCHANNEL_M2MF, NOUVEAU_CLASS_M2MF},
        {NOUVEAU_SUBCHANNEL_2D, NOUVEAU_CLASS_2D},
        {NOUVEAU_SUBCHANNEL_3D, latest                    ? NOUVEAU_CLASS_3D_NVA3
                                : device->chipset == 0xa0 ? NOUVEAU_CLASS_3D_NVA0
                                                          : NOUVEAU_CLASS_3D_NV50},
        {NOUVEAU_SUBCHANNEL_COMPUTE,
         latest ? NOUVEAU_CLASS_COMPUTE_NVA3 : NOUVEAU_CLASS_COMPUTE_NV50},
    };
    int fd = device->base.fd;
    close_channel(device);
    struct drm_nouveau_channel_alloc channel = {.fb_ctxdma_handle = NOUVEAU_HANDLE_VRAM,
                                                .tt_ctxdma_handle = NOUVEAU_HANDLE_GART};
    int error = drm_ioctl(fd, NOUVEAU_IOCTL_CHANNEL_ALLOC, &channel);
    if (error)
        return error;
    device->channel = channel.channel;
    error = drm_ioctl(fd, NOUVEAU_IOCTL_NOTIFIEROBJ_ALLOC,
                      &(struct drm_nouveau_notifierobj_alloc){
                          (uint32_t)channel.channel, NOUVEAU_HANDLE_NOTIFIER, NOTIFIER_BYTES, 0});
    device->objects.channel++;
    for (size_t i = 0; !error && i < UTIL_COUNT(classes); i++) {
        struct drm_nouveau_grobj_alloc object = {channel.channel, (uint32_t)classes[i][0],
                                                 classes[i][1]};
        device->objects.list[i].handle = object.handle;
        device->objects.list[i].class = (uint32_t)object.class;
        error = drm_ioctl(fd, NOUVEAU_IOCTL_GROBJ_ALLOC, &object);
    }
    device->has_baseline = false;
    device->killed = error != 0;
    return error;
}

/* VRAM is slow to read, may lie outside the aperture, and is not cleared by the kernel. */
int nouveau_create_buffer(struct drm_device *device, struct drm_buffer *buffer)
{
    struct drm_nouveau_gem_new request = {
        .info = {.domain = NOUVEAU_GEM_DOMAIN_GART | NOUVEAU_GEM_DOMAIN_MAPPABLE,
                 .size = buffer->size,
                 .tile_mode = buffer->kind >> NOUVEAU_KIND_TILE_SHIFT,
                 .tile_flags =
                     (buffer->kind & NOUVEAU_GEM_TILE_LAYOUT_MASK) | NOUVEAU_GEM_TILE_NONCONTIG}};
    buffer->gpu_only = buffer->kind != DRM_KIND_DATA;
    if (buffer->gpu_only) {
        request.info.domain = NOUVEAU_GEM_DOMAIN_VRAM;
        request.align = VRAM_ALIGNMENT;
    }
    int error = drm_ioctl(device->fd, NOUVEAU_IOCTL_GEM_NEW, &request);
    buffer->handle = error ? 0 : request.info.handle;
    buffer->address = request.info.offset;
    return error;
}

int nouveau_locate_buffer(struct drm_device *device, struct drm_buffer *buffer, uint64_t *offset)
{
    if (buffer->gpu_only)
        return 0;
    struct drm_nouveau_gem_info info = {.handle = buffer->handle};
    int error = drm_ioctl(device->fd, NOUVEAU_IOCTL_GEM_INFO, &info);
    uint32_t type = info.tile_flags & NOUVEAU_GEM_TILE_LAYOUT_MASK;
    buffer->address = info.offset;
    buffer->gpu_only = type || info.domain == NOUVEAU_GEM_DOMAIN_VRAM;
    if (type)
        buffer->kind = NOUVEAU_KIND_VRAM | type | info.tile_mode << NOUVEAU_KIND_TILE_SHIFT;
    *offset = info.map_handle;
    return error;
}

/* What depends on the jobs before this one is recorded last, and moved to the front. */
static void add_prelude(struct nouveau_queue *queue)
{
    const struct drm_batch *batch = &queue->base.batch;
    uint32_t count = queue->push_count;
    if (!nouveau_device(queue->base.device)->has_baseline)
        nouveau_emit_baseline(queue);
    for (uint32_t i = 0; i < batch->memories.count; i++) {
        struct drm_memory *memory = batch->memories.list[i].object;
        if (!memory->lacks_zeros)
            continue;
        drm_use(&queue->base, memory, DRM_WRITE);
        nouveau_emit_zeros(queue, memory);
    }
    nouveau_end_push(queue);
    for (; count < queue->push_count; count++) {
        struct drm_nouveau_gem_pushbuf_push last = queue->pushes[queue->push_count - 1];
        memmove(queue->pushes + 1, queue->pushes, (queue->push_count - 1) * sizeof(last));
        queue->pushes[0] = last;
    }
}

static void add_fence(struct nouveau_queue *queue, uint64_t job)
{
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    PUT(3D_QUERY_ADDRESS, ADDRESS(nouveau_device(queue->base.device)->fence->address),
        (uint32_t)job,
        FLAG(3D_QUERY_GET_UNKNOWN_4) | PACK(3D_QUERY_GET_UNIT, NOUVEAU_UNIT_ROP) |
            FLAG(3D_QUERY_GET_SHORT));
    queue->cursor = words;
    nouveau_end_push(queue);
}

static struct drm_nouveau_gem_pushbuf_bo *listed(const struct nouveau_queue *queue)
{
    return queue->base.listed;
}

static void list_buffers(struct nouveau_queue *queue)
{
    const struct drm_uses *uses = &queue->base.batch.buffers;
    for (uint32_t i = 0; i < uses->count; i++) {
        const struct drm_buffer *buffer = uses->list[i].object;
        uint32_t domains = buffer->dma_buf >= 0 ? NOUVEAU_GEM_DOMAIN_VRAM | NOUVEAU_GEM_DOMAIN_GART
                           : buffer->gpu_only   ? NOUVEAU_GEM_DOMAIN_VRAM
                                                : NOUVEAU_GEM_DOMAIN_GART;
        listed(queue)[i] = (struct drm_nouveau_gem_pushbuf_bo){
            .handle = buffer->handle,
            .read_domains = domains,
            .write_domains = uses->list[i].access & DRM_WRITE ? domains : 0,
            .valid_domains = domains,
            .presumed = {.valid = true, .offset = buffer->address}};
    }
    /* Pushes alternate between commands and indices, so the search starts two pushes back. */
    for (uint32_t i = 0; i < queue->push_count; i++) {
        struct drm_nouveau_gem_pushbuf_push *push = &queue->pushes[i];
        uint32_t index = i < 2 ? 0 : push[-2].bo_index;
        const struct drm_buffer *buffer = uses->list[index].object;
        while (push->offset - buffer->address >= buffer->size) {
            index = index + 1 < uses->count ? index + 1 : 0;
            buffer = uses->list[index].object;
        }
        push->bo_index = index;
        push->offset -= buffer->address;
    }
}

static void describe_buffer(const struct drm_buffer *buffer, UTIL_UNUSED uint32_t access,
                            uint32_t attributes[DRM_CAPTURE_ATTRIBUTES])
{
    attributes[NOUVEAU_BUFFER_DOMAIN] =
        buffer->gpu_only ? NOUVEAU_GEM_DOMAIN_VRAM : NOUVEAU_GEM_DOMAIN_GART;
    attributes[NOUVEAU_BUFFER_TILE_MODE] = buffer->kind >> NOUVEAU_KIND_TILE_SHIFT;
    attributes[NOUVEAU_BUFFER_TILE_FLAGS] = buffer->kind & NOUVEAU_GEM_TILE_LAYOUT_MASK;
}

static void capture(struct nouveau_queue *queue)
{
    const struct nouveau_device *device = nouveau_device(queue->base.device);
    struct {
        struct nouveau_objects objects;
        struct nouveau_push pushes[NOUVEAU_GEM_MAX_PUSH];
    } job = {.objects = device->objects};
    for (uint32_t i = 0; i < queue->push_count; i++)
        job.pushes[i] = (struct nouveau_push){(uint32_t)queue->pushes[i].offset,
                                              (uint32_t)queue->pushes[i].length};
    drm_capture_job(&queue->base,
                    &(struct drm_captured_job){.model = strchr(device->base.base.name, ' ') + 1,
                                               .commands = &job,
                                               .size = sizeof(job.objects) +
                                                       queue->push_count * sizeof(*job.pushes),
                                               .describe = describe_buffer});
}

int nouveau_submit(struct drm_queue *base, uint64_t job)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    struct nouveau_device *device = nouveau_device(base->device);
    int error = device->killed ? nouveau_open_channel(device) : 0;
    if (error)
        return error;
    add_fence(queue, job);
    add_prelude(queue);
    if (base->batch.failed ||
        base->batch.buffers.count > UTIL_MIN(base->listed_capacity, NOUVEAU_GEM_MAX_BUFFERS))
        return ENOMEM;
    if (base->device->capture.path)
        capture(queue);
    list_buffers(queue);
    struct drm_nouveau_gem_pushbuf request = {.channel = (uint32_t)device->channel,
                                              .nr_buffers = base->batch.buffers.count,
                                              .buffers = (uintptr_t)queue->base.listed,
                                              .nr_push = queue->push_count,
                                              .push = (uintptr_t)queue->pushes};
    error = drm_ioctl(base->device->fd, NOUVEAU_IOCTL_GEM_PUSHBUF, &request);
    if (error == ENODEV)
        device->killed = true;
    if (error)
        return error;
    device->job_buffers[job % DRM_MAX_JOBS] = listed(queue)[queue->pushes[0].bo_index].handle;
    device->has_baseline = true;
    queue->unsubmitted = false;
    return 0;
}

static bool has_finished(const struct nouveau_device *device, uint64_t job)
{
    uint32_t last = __atomic_load_n((const uint32_t *)device->fence->bytes, __ATOMIC_ACQUIRE);
    return (int32_t)(last - (uint32_t)job) >= 0;
}

static int wait_for_buffer(const struct nouveau_device *device, uint32_t handle, uint32_t flags)
{
    return drm_ioctl(
        device->base.fd, NOUVEAU_IOCTL_GEM_CPU_PREP,
        &(struct drm_nouveau_gem_cpu_prep){handle, flags | NOUVEAU_GEM_CPU_PREP_WRITE});
}

/*
 * The kernel waits only for buffers, and takes no time limit. The fence's own buffer is busy until
 * the last job ends, so one of this job's is tried first. If both are idle and the number has not
 * come, the kernel has killed the channel.
 */
int nouveau_wait(struct drm_device *base, uint64_t job, int64_t deadline)
{
    struct nouveau_device *device = nouveau_device(base);
    while (!has_finished(device, job)) {
        int64_t left = deadline ? deadline - util_now() : 0;
        if (left <= 0)
            return ETIMEDOUT;
        uint32_t flags = left < KERNEL_WAIT ? NOUVEAU_GEM_CPU_PREP_NOWAIT : 0;
        int error = wait_for_buffer(device, device->job_buffers[job % DRM_MAX_JOBS], flags);
        if (error != EBUSY && !has_finished(device, job))
            error = wait_for_buffer(device, device->fence->buffer->handle, flags);
        if (has_finished(device, job))
            break;
        if (!error)
            device->killed = true;
        if (error != EBUSY)
            return error ? error : EIO;
        nanosleep(&(struct timespec){.tv_nsec = (long)UTIL_MIN(left, POLL_NANOSECONDS)}, NULL);
    }
    return 0;
}
