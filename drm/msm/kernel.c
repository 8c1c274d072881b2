/* The ioctls. Buffers keep their addresses, so commands need no relocations. */
#include "drm/msm/msm.h"

#include <errno.h>

int msm_get_parameter(const struct drm_device *device, uint32_t parameter, uint64_t *value)
{
    struct drm_msm_param request = {.pipe = MSM_PIPE_3D0, .param = parameter};
    int error = drm_ioctl(device->fd, DRM_IOCTL_MSM_GET_PARAM, &request);
    *value = request.value;
    return error;
}

int msm_create_buffer(struct drm_device *device, struct drm_buffer *buffer)
{
    struct drm_msm_gem_new request = {.size = buffer->size, .flags = MSM_BO_WC};
    int error = drm_ioctl(device->fd, DRM_IOCTL_MSM_GEM_NEW, &request);
    buffer->handle = error ? 0 : request.handle;
    return error;
}

int msm_locate_buffer(struct drm_device *device, struct drm_buffer *buffer, uint64_t *offset)
{
    struct drm_msm_gem_info request = {.handle = buffer->handle, .info = MSM_INFO_GET_IOVA};
    int error = drm_ioctl(device->fd, DRM_IOCTL_MSM_GEM_INFO, &request);
    buffer->address = request.value;
    if (error || buffer->dma_buf >= 0)
        return error;
    request = (struct drm_msm_gem_info){.handle = buffer->handle, .info = MSM_INFO_GET_OFFSET};
    error = drm_ioctl(device->fd, DRM_IOCTL_MSM_GEM_INFO, &request);
    *offset = request.value;
    return error;
}

void msm_add_commands(struct msm_queue *queue)
{
    struct drm_batch *batch = &queue->base.batch;
    struct msm_stream *stream = &queue->job;
    batch->failed |= stream->failed || queue->command_count == MSM_MOST_COMMAND_BUFFERS;
    uint32_t size = stream->count * (uint32_t)sizeof(uint32_t);
    uint64_t address = batch->failed ? 0 : drm_upload(&queue->base, stream->words, size, 32);
    for (uint32_t i = 0; !batch->failed && i < batch->buffers.count; i++) {
        const struct drm_buffer *buffer = batch->buffers.list[i].object;
        if (address - buffer->address < buffer->size)
            queue->commands[queue->command_count++] = (struct drm_msm_gem_submit_cmd){
                .type = MSM_SUBMIT_CMD_BUF,
                .submit_idx = i,
                .submit_offset = (uint32_t)(address - buffer->address),
                .size = size};
    }
    msm_stream_reset(stream, stream->generation);
}

static struct drm_msm_gem_submit_bo *listed(const struct msm_queue *queue)
{
    return queue->base.listed;
}

/* A captured job has the address and the number of words of each stream. */
static void capture(struct msm_queue *queue)
{
    uint32_t streams[MSM_MOST_COMMAND_BUFFERS][2];
    char model[16];
    for (uint32_t i = 0; i < queue->command_count; i++) {
        const struct drm_msm_gem_submit_cmd *command = &queue->commands[i];
        streams[i][0] =
            (uint32_t)listed(queue)[command->submit_idx].presumed + command->submit_offset;
        streams[i][1] = command->size / sizeof(uint32_t);
    }
    snprintf(model, sizeof(model), "a%u", msm_device(queue->base.device)->gpu_id);
    drm_capture_job(&queue->base,
                    &(struct drm_captured_job){.model = model,
                                               .commands = streams,
                                               .size = queue->command_count * sizeof(*streams)});
}

int msm_submit(struct drm_queue *base, uint64_t job)
{
    struct msm_queue *queue = msm_queue(base);
    const struct drm_uses *uses = &base->batch.buffers;
    for (uint32_t i = 0; i < uses->count; i++) {
        const struct drm_buffer *buffer = uses->list[i].object;
        listed(queue)[i] = (struct drm_msm_gem_submit_bo){
            MSM_SUBMIT_BO_READ | (uses->list[i].access & DRM_WRITE ? MSM_SUBMIT_BO_WRITE : 0),
            buffer->handle, buffer->address};
    }
    struct drm_msm_gem_submit request = {.flags = MSM_PIPE_3D0,
                                         .nr_bos = uses->count,
                                         .nr_cmds = queue->command_count,
                                         .bos = (uintptr_t)queue->base.listed,
                                         .cmds = (uintptr_t)queue->commands};
    if (base->device->capture.path)
        capture(queue);
    int error = drm_ioctl(base->device->fd, DRM_IOCTL_MSM_GEM_SUBMIT, &request);
    if (!error)
        UTIL_CONTAINER(base->device, struct msm_device, base)->fences[job % DRM_MAX_JOBS] =
            request.fence;
    return error;
}

int msm_wait(struct drm_device *device, uint64_t job, int64_t deadline)
{
    struct drm_msm_wait_fence request = {
        .fence = msm_device(device)->fences[job % DRM_MAX_JOBS],
        .timeout = {deadline / 1000000000, deadline % 1000000000},
    };
    int error = drm_ioctl(device->fd, DRM_IOCTL_MSM_WAIT_FENCE, &request);
    return error == EBUSY ? ETIMEDOUT : error;
}

/* A kernel that is too old to say leaves it at 0. */
uint32_t msm_count_resets(struct drm_device *device)
{
    uint32_t faults = 0;
    struct drm_msm_submitqueue_query request = {
        .data = (uintptr_t)&faults, .param = MSM_SUBMITQUEUE_PARAM_FAULTS, .len = sizeof(faults)};
    drm_ioctl(device->fd, DRM_IOCTL_MSM_SUBMITQUEUE_QUERY, &request);
    return faults;
}
