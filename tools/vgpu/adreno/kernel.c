/* The ioctls of msm, with the checks of Linux 6.1's msm_drv.c and msm_gem_submit.c. */
#include "tools/vgpu/kernel.h"
#include "drm/msm/uapi.h"
#include "tools/vgpu/adreno/adreno.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#define GMEM_BASE 0x100000
#define FREQUENCY 400000000
#define SECOND 1000000000
#define SCHEDULER_PRIORITIES 3
#define NAME_SIZE 32

enum attribute { FLAGS, ADVICE };

struct submit {
    struct drm_msm_gem_submit *request;
    struct drm_msm_gem_submit_bo *list;
    struct drm_msm_gem_submit_cmd *commands;
    struct drm_msm_gem_submit_syncobj *waits, *signals;
    struct vgpu_use *uses;
    struct adreno_stream *streams;
    size_t stream_count;
};

static int64_t deadline_of(struct drm_msm_timespec time)
{
    return time.tv_sec >= INT64_MAX / SECOND - 2
               ? INT64_MAX
               : UTIL_MAX(time.tv_sec, 0) * SECOND + time.tv_nsec % (2 * (int64_t)SECOND);
}

/* Queue 0 is always there. */
static struct adreno_queue *find_queue(struct vgpu_call *call, uint32_t id)
{
    struct adreno_file *file = vgpu_file_state(call);
    return id == 0 || (id < ADRENO_MAX_QUEUES && file->queues[id].open) ? &file->queues[id] : NULL;
}

static int get_param(struct vgpu_call *call, void *argument)
{
    const struct adreno_model *model = call->model->details;
    struct drm_msm_param *query = argument;
    const uint64_t values[] = {
        [MSM_PARAM_GPU_ID] = model->gpu_id,        [MSM_PARAM_GMEM_SIZE] = model->gmem_size,
        [MSM_PARAM_CHIP_ID] = model->chip_id,      [MSM_PARAM_MAX_FREQ] = FREQUENCY,
        [MSM_PARAM_GMEM_BASE] = GMEM_BASE,         [MSM_PARAM_PRIORITIES] = SCHEDULER_PRIORITIES,
        [MSM_PARAM_FAULTS] = vgpu_device_faults(), [MSM_PARAM_SUSPENDS] = 0};
    if (query->pipe != MSM_PIPE_3D0 || query->pad || query->len)
        return vgpu_refuse(call, EINVAL, "the pipe is not 3D0, or unused members are not 0");
    if (!query->param || query->param >= UTIL_COUNT(values) || query->param == MSM_PARAM_TIMESTAMP)
        return vgpu_refuse(call, EINVAL, "there is no parameter %u", query->param);
    query->value = values[query->param];
    return 0;
}

static int set_param(struct vgpu_call *call, void *argument)
{
    const struct drm_msm_param *request = argument;
    if (request->pipe != MSM_PIPE_3D0 || request->pad || request->len > VGPU_PAGE ||
        (request->param != MSM_PARAM_COMM && request->param != MSM_PARAM_CMDLINE))
        return vgpu_refuse(call, EINVAL, "only the program's name can be set");
    return 0;
}

static int create_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_msm_gem_new *request = argument;
    uint32_t caching = request->flags & MSM_BO_CACHE_MASK;
    if (request->flags & ~(MSM_BO_SCANOUT | MSM_BO_GPU_READONLY | MSM_BO_CACHE_MASK))
        return vgpu_refuse(call, EINVAL, "unknown flags");
    if (caching != MSM_BO_CACHED && caching != MSM_BO_WC && caching != MSM_BO_UNCACHED)
        return vgpu_refuse(call, EINVAL, "the GPU has no such kind of caching");
    int error = vgpu_buffer_create(call, request->size, 0, &request->handle);
    if (!error)
        vgpu_buffer_find(call, request->handle)->attributes[FLAGS] = request->flags;
    return error;
}

static int describe_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_msm_gem_info *query = argument;
    const struct vgpu_buffer *buffer = vgpu_buffer_find(call, query->handle);
    if (query->pad || query->info > MSM_INFO_SET_NAME ||
        query->len >= (query->info == MSM_INFO_SET_NAME ? NAME_SIZE : 1))
        return vgpu_refuse(call, EINVAL, "an unknown question, or a wrong length");
    if (!buffer)
        return vgpu_refuse(call, ENOENT, "there is no handle %u", query->handle);
    /* A buffer that msm did not allocate has no flags. */
    if (query->info == MSM_INFO_GET_OFFSET && !buffer->attributes[FLAGS])
        return vgpu_refuse(call, EINVAL, "an imported buffer is mapped through its dma-buf");
    if (query->info != MSM_INFO_SET_NAME)
        query->value =
            query->info == MSM_INFO_GET_IOVA ? buffer->address : vgpu_buffer_map_offset(buffer);
    return 0;
}

static int begin_access(struct vgpu_call *call, void *argument)
{
    const struct drm_msm_gem_cpu_prep *request = argument;
    const struct vgpu_buffer *buffer = vgpu_buffer_find(call, request->handle);
    if (request->op & ~(MSM_PREP_READ | MSM_PREP_WRITE | MSM_PREP_NOSYNC))
        return vgpu_refuse(call, EINVAL, "unknown flags");
    if (!buffer)
        return vgpu_refuse(call, ENOENT, "there is no handle %u", request->handle);
    int64_t deadline = request->op & MSM_PREP_NOSYNC ? 0 : deadline_of(request->timeout);
    return vgpu_buffer_wait(buffer, request->op & MSM_PREP_WRITE, deadline);
}

static int end_access(struct vgpu_call *call, void *argument)
{
    const struct drm_msm_gem_cpu_fini *request = argument;
    return vgpu_buffer_find(call, request->handle)
               ? 0
               : vgpu_refuse(call, ENOENT, "there is no handle %u", request->handle);
}

static int advise(struct vgpu_call *call, void *argument)
{
    struct drm_msm_gem_madvise *request = argument;
    struct vgpu_buffer *buffer = vgpu_buffer_find(call, request->handle);
    if (request->madv > MSM_MADV_DONTNEED)
        return vgpu_refuse(call, EINVAL, "unknown advice");
    if (!buffer)
        return vgpu_refuse(call, ENOENT, "there is no handle %u", request->handle);
    buffer->attributes[ADVICE] = request->madv;
    request->retained = 1;
    return 0;
}

static int find_buffers(struct vgpu_call *call, struct submit *submit)
{
    const uint32_t directions = MSM_SUBMIT_BO_READ | MSM_SUBMIT_BO_WRITE;
    for (uint32_t i = 0; i < submit->request->nr_bos; i++) {
        const struct drm_msm_gem_submit_bo *entry = &submit->list[i];
        struct vgpu_buffer *buffer = vgpu_buffer_find(call, entry->handle);
        if ((entry->flags & ~(directions | MSM_SUBMIT_BO_DUMP)) || !(entry->flags & directions))
            return vgpu_refuse(call, EINVAL, "buffer %u has wrong flags", i);
        if (!buffer)
            return vgpu_refuse(call, EINVAL, "there is no handle %u", entry->handle);
        if (buffer->attributes[ADVICE] == MSM_MADV_DONTNEED)
            return vgpu_refuse(call, EBUSY, "handle %u may have been purged", entry->handle);
        bool writes = (entry->flags & MSM_SUBMIT_BO_WRITE) &&
                      !(buffer->attributes[FLAGS] & MSM_BO_GPU_READONLY);
        if (!vgpu_use_buffer(submit->uses, i, buffer, writes))
            return vgpu_refuse(call, EALREADY, "handle %u is listed twice", entry->handle);
    }
    return 0;
}

static int relocate(struct vgpu_call *call, const struct submit *submit,
                    const struct drm_msm_gem_submit_cmd *command, struct vgpu_buffer *buffer)
{
    struct drm_msm_gem_submit_reloc *list;
    int error =
        vgpu_copy_array(call, (void **)&list, command->relocs, command->nr_relocs, sizeof(*list));
    for (uint32_t i = 0; !error && i < command->nr_relocs; i++) {
        const struct drm_msm_gem_submit_reloc *entry = &list[i];
        if (entry->submit_offset % 4 || entry->submit_offset >= buffer->size ||
            (i && entry->submit_offset < entry[-1].submit_offset) || entry->shift <= -64 ||
            entry->shift >= 64 || entry->reloc_idx >= submit->request->nr_bos) {
            error = vgpu_refuse(call, EINVAL, "relocation %u is misplaced or names no buffer", i);
            break;
        }
        uint64_t address = submit->uses[entry->reloc_idx].buffer->address;
        if (submit->list[entry->reloc_idx].presumed == address)
            continue;
        address += entry->reloc_offset;
        address = entry->shift < 0 ? address >> -entry->shift : address << entry->shift;
        memcpy(buffer->data + entry->submit_offset, &(uint32_t){address | entry->or }, 4);
    }
    free(list);
    return error;
}

static int find_streams(struct vgpu_call *call, struct submit *submit)
{
    for (uint32_t i = 0; i < submit->request->nr_cmds; i++) {
        const struct drm_msm_gem_submit_cmd *command = &submit->commands[i];
        if (command->type < MSM_SUBMIT_CMD_BUF || command->type > MSM_SUBMIT_CMD_CTX_RESTORE_BUF ||
            command->submit_idx >= submit->request->nr_bos)
            return vgpu_refuse(call, EINVAL, "stream %u has a wrong type or buffer", i);
        struct vgpu_buffer *buffer = submit->uses[command->submit_idx].buffer;
        if (!command->size || command->size % 4 || command->submit_offset % 4 ||
            (uint64_t)command->submit_offset + command->size > buffer->size)
            return vgpu_refuse(call, EINVAL, "stream %u is empty, unaligned or too long", i);
        int error = relocate(call, submit, command, buffer);
        if (error)
            return error;
        if (command->type != MSM_SUBMIT_CMD_IB_TARGET_BUF)
            submit->streams[submit->stream_count++] = (struct adreno_stream){
                (uint32_t)buffer->address + command->submit_offset, command->size / 4};
    }
    return 0;
}

static int find_sync_objects(struct vgpu_call *call, struct drm_msm_gem_submit_syncobj **list,
                             uint64_t pointer, uint32_t count, uint32_t stride, bool waits)
{
    if (count && stride != sizeof(**list))
        return vgpu_refuse(call, EINVAL, "only the sync objects' own stride is simulated");
    int error = vgpu_copy_array(call, (void **)list, pointer, count, sizeof(**list));
    for (uint32_t i = 0; !error && i < count; i++) {
        const struct drm_msm_gem_submit_syncobj *entry = *list + i;
        const struct vgpu_sync_object *object = vgpu_sync_object_find(call, entry->handle);
        if (entry->point)
            error = vgpu_refuse(call, EOPNOTSUPP, "msm has no timelines");
        else if (!object || (waits && !object->has_fence) ||
                 (entry->flags & ~(waits ? MSM_SUBMIT_SYNCOBJ_RESET : 0)))
            error = vgpu_refuse(call, EINVAL, "sync object %u cannot be used so", entry->handle);
    }
    return error;
}

/* Jobs run in order, so a fence to wait for needs only to be a valid one. */
static int check_submit(struct vgpu_call *call, struct submit *submit)
{
    struct drm_msm_gem_submit *request = submit->request;
    uint64_t fence;
    submit->uses = calloc(request->nr_bos + UINT64_C(1), sizeof(*submit->uses));
    submit->streams = calloc(request->nr_cmds + UINT64_C(1), sizeof(*submit->streams));
    int error = submit->uses && submit->streams ? 0 : ENOMEM;
    if (!error && (request->flags & MSM_SUBMIT_FENCE_FD_IN))
        error = vgpu_sync_file_import(call, request->fence_fd, &fence);
    if (!error && (request->flags & MSM_SUBMIT_SYNCOBJ_IN))
        error = find_sync_objects(call, &submit->waits, request->in_syncobjs,
                                  request->nr_in_syncobjs, request->syncobj_stride, true);
    if (!error && (request->flags & MSM_SUBMIT_SYNCOBJ_OUT))
        error = find_sync_objects(call, &submit->signals, request->out_syncobjs,
                                  request->nr_out_syncobjs, request->syncobj_stride, false);
    if (!error)
        error = vgpu_copy_array(call, (void **)&submit->list, request->bos, request->nr_bos,
                                sizeof(*submit->list));
    if (!error)
        error = vgpu_copy_array(call, (void **)&submit->commands, request->cmds, request->nr_cmds,
                                sizeof(*submit->commands));
    if (!error)
        error = find_buffers(call, submit);
    return error ? error : find_streams(call, submit);
}

static int publish_fence(struct vgpu_call *call, const struct submit *submit, uint64_t job)
{
    struct drm_msm_gem_submit *request = submit->request;
    struct vgpu_sync_object *object;
    for (uint32_t i = 0; submit->waits && i < request->nr_in_syncobjs; i++)
        if (submit->waits[i].flags &&
            (object = vgpu_sync_object_find(call, submit->waits[i].handle)))
            object->has_fence = false;
    for (uint32_t i = 0; submit->signals && i < request->nr_out_syncobjs; i++)
        if ((object = vgpu_sync_object_find(call, submit->signals[i].handle)))
            *object = (struct vgpu_sync_object){true, job};
    vgpu_sync_object_changed();
    return request->flags & MSM_SUBMIT_FENCE_FD_OUT
               ? vgpu_sync_file_export(call, job, &request->fence_fd)
               : 0;
}

static int submit_job(struct vgpu_call *call, void *argument)
{
    const uint32_t known = MSM_PIPE_ID_MASK | MSM_SUBMIT_NO_IMPLICIT | MSM_SUBMIT_FENCE_FD_IN |
                           MSM_SUBMIT_FENCE_FD_OUT | MSM_SUBMIT_SYNCOBJ_IN | MSM_SUBMIT_SYNCOBJ_OUT;
    struct drm_msm_gem_submit *request = argument;
    struct adreno_queue *queue = find_queue(call, request->queueid);
    if (request->pad || (request->flags & MSM_PIPE_ID_MASK) != MSM_PIPE_3D0 ||
        (request->flags & ~known))
        return vgpu_refuse(call, EINVAL, "a wrong pipe or flag, or the padding is not 0");
    if (!queue)
        return vgpu_refuse(call, ENOENT, "there is no queue %u", request->queueid);
    struct submit submit = {.request = request};
    uint64_t job;
    int error = check_submit(call, &submit);
    if (!error)
        error = vgpu_submit(call, submit.uses, request->nr_bos, submit.streams,
                            submit.stream_count * sizeof(*submit.streams), UINT_MAX, &job);
    if (!error) {
        request->fence = ++queue->last_fence;
        queue->jobs[request->fence % ADRENO_FENCE_HISTORY] = job;
        error = publish_fence(call, &submit, job);
    }
    free(submit.list);
    free(submit.commands);
    free(submit.waits);
    free(submit.signals);
    free(submit.uses);
    free(submit.streams);
    return error;
}

static int wait_for_fence(struct vgpu_call *call, void *argument)
{
    const struct drm_msm_wait_fence *request = argument;
    const struct adreno_queue *queue = find_queue(call, request->queueid);
    if (!queue)
        return vgpu_refuse(call, ENOENT, "there is no queue %u", request->queueid);
    if (request->pad || request->fence > queue->last_fence)
        return vgpu_refuse(call, EINVAL, "fence %u was not issued, or the padding is not 0",
                           request->fence);
    /* Fewer jobs than the history holds can be pending. */
    if (queue->last_fence - request->fence >= ADRENO_FENCE_HISTORY)
        return 0;
    return vgpu_fence_wait(queue->jobs[request->fence % ADRENO_FENCE_HISTORY],
                           deadline_of(request->timeout));
}

static int create_queue(struct vgpu_call *call, void *argument)
{
    struct drm_msm_submitqueue *request = argument;
    struct adreno_file *file = vgpu_file_state(call);
    if (request->flags || request->prio >= SCHEDULER_PRIORITIES)
        return vgpu_refuse(call, EINVAL, "unknown flags or priority");
    for (request->id = 1; request->id < ADRENO_MAX_QUEUES; request->id++) {
        if (!file->queues[request->id].open) {
            file->queues[request->id] = (struct adreno_queue){.open = true};
            return 0;
        }
    }
    return vgpu_refuse(call, ENOMEM, "only %d queues are simulated", ADRENO_MAX_QUEUES);
}

static int close_queue(struct vgpu_call *call, void *argument)
{
    uint32_t id = *(uint32_t *)argument;
    struct adreno_queue *queue = id ? find_queue(call, id) : NULL;
    if (!queue)
        return vgpu_refuse(call, ENOENT, "queue %u cannot be closed", id);
    queue->open = false;
    return 0;
}

static int query_queue(struct vgpu_call *call, void *argument)
{
    struct drm_msm_submitqueue_query *query = argument;
    uint32_t faults = vgpu_file_faults(call);
    if (!find_queue(call, query->id))
        return vgpu_refuse(call, ENOENT, "there is no queue %u", query->id);
    if (query->pad || query->param != MSM_SUBMITQUEUE_PARAM_FAULTS)
        return vgpu_refuse(call, EINVAL, "an unknown question");
    return vgpu_copy_out(call, query->data, &faults, UTIL_MIN(query->len, sizeof(faults)));
}

const struct vgpu_ioctl adreno_ioctls[ADRENO_IOCTLS] = {
    {"GET_PARAM", DRM_IOCTL_MSM_GET_PARAM, get_param},
    {"SET_PARAM", DRM_IOCTL_MSM_SET_PARAM, set_param},
    {"GEM_NEW", DRM_IOCTL_MSM_GEM_NEW, create_buffer},
    {"GEM_INFO", DRM_IOCTL_MSM_GEM_INFO, describe_buffer},
    {"GEM_CPU_PREP", DRM_IOCTL_MSM_GEM_CPU_PREP, begin_access},
    {"GEM_CPU_FINI", DRM_IOCTL_MSM_GEM_CPU_FINI, end_access},
    {"GEM_SUBMIT", DRM_IOCTL_MSM_GEM_SUBMIT, submit_job},
    {"WAIT_FENCE", DRM_IOCTL_MSM_WAIT_FENCE, wait_for_fence},
    {"GEM_MADVISE", DRM_IOCTL_MSM_GEM_MADVISE, advise},
    {"SUBMITQUEUE_NEW", DRM_IOCTL_MSM_SUBMITQUEUE_NEW, create_queue},
    {"SUBMITQUEUE_CLOSE", DRM_IOCTL_MSM_SUBMITQUEUE_CLOSE, close_queue},
    {"SUBMITQUEUE_QUERY", DRM_IOCTL_MSM_SUBMITQUEUE_QUERY, query_queue},
};
