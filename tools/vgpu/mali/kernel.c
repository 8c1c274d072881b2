/* The ioctls of lima, with the checks of Linux's lima_drv.c, lima_gem.c, lima_gp.c and lima_pp.c.
 */
#include "tools/vgpu/kernel.h"
#include "tools/vgpu/mali/mali.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int get_param(struct vgpu_call *call, void *argument)
{
    const struct mali_model *model = call->model->details;
    struct drm_lima_get_param *query = argument;
    const uint32_t values[] = {[DRM_LIMA_PARAM_GPU_ID] = model->gpu_id,
                               [DRM_LIMA_PARAM_NUM_PP] = model->processors,
                               [DRM_LIMA_PARAM_GP_VERSION] = model->gp_version,
                               [DRM_LIMA_PARAM_PP_VERSION] = model->pp_version};
    if (query->pad || query->param >= UTIL_COUNT(values))
        return vgpu_refuse(call, EINVAL, "an unknown parameter, or padding that is not 0");
    query->value = values[query->param];
    return 0;
}

/* Pages are made when first touched, so a heap needs no step to grow. */
static int create_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_lima_gem_create *request = argument;
    if (request->pad || request->flags & ~LIMA_BO_FLAG_HEAP || !request->size)
        return vgpu_refuse(call, EINVAL, "unknown flags, no size, or padding that is not 0");
    return vgpu_buffer_create(call, request->size, 0, &request->handle);
}

static int describe_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_lima_gem_info *query = argument;
    const struct vgpu_buffer *buffer = vgpu_buffer_find(call, query->handle);
    if (!buffer)
        return vgpu_refuse(call, ENOENT, "there is no handle %u", query->handle);
    query->va = (uint32_t)buffer->address;
    query->offset = vgpu_buffer_map_offset(buffer);
    return 0;
}

static int wait_for_buffer(struct vgpu_call *call, void *argument)
{
    const struct drm_lima_gem_wait *request = argument;
    const struct vgpu_buffer *buffer = vgpu_buffer_find(call, request->handle);
    if (request->op & ~(LIMA_GEM_WAIT_READ | LIMA_GEM_WAIT_WRITE))
        return vgpu_refuse(call, EINVAL, "unknown flags");
    if (!request->op)
        return 0;
    if (!buffer)
        return vgpu_refuse(call, EINVAL, "there is no handle %u", request->handle);
    return vgpu_buffer_wait(buffer, request->op & LIMA_GEM_WAIT_WRITE, request->timeout_ns);
}

static int create_context(struct vgpu_call *call, void *argument)
{
    struct drm_lima_ctx_create *request = argument;
    struct mali_file *file = vgpu_file_state(call);
    for (request->id = 0; request->id < MALI_MAX_CONTEXTS; request->id++) {
        if (!file->contexts[request->id].exists) {
            file->contexts[request->id] = (struct mali_context){
                true, vgpu_is_forgiving() ? UINT_MAX : vgpu_file_faults(call)};
            return 0;
        }
    }
    return vgpu_refuse(call, ENOMEM, "too many contexts");
}

static struct mali_context *find_context(struct vgpu_call *call, uint32_t id)
{
    struct mali_file *file = vgpu_file_state(call);
    return id < MALI_MAX_CONTEXTS && file->contexts[id].exists ? &file->contexts[id] : NULL;
}

static int free_context(struct vgpu_call *call, void *argument)
{
    const struct drm_lima_ctx_free *request = argument;
    struct mali_context *context = find_context(call, request->id);
    if (request->_pad || !context)
        return vgpu_refuse(call, EINVAL, "no such context, or padding that is not 0");
    context->exists = false;
    return 0;
}

union frame {
    struct drm_lima_gp_frame gp;
    struct drm_lima_m400_pp_frame m400;
    struct drm_lima_m450_pp_frame m450;
};

static int take_geometry_frame(struct vgpu_call *call, const union frame *frame,
                               struct lima_task *task)
{
    const uint32_t *words = frame->gp.frame;
    for (unsigned i = 0; i < LIMA_GP_FRAME_WORDS; i += 2)
        if (words[i] > words[i + 1])
            return vgpu_refuse(call, EINVAL, "a stream or the heap ends before it starts");
    if (words[0] == words[1] && words[2] == words[3])
        return vgpu_refuse(call, EINVAL, "both streams are empty");
    memcpy(task->frame, words, sizeof(frame->gp.frame));
    return 0;
}

static int take_pixel_frame(struct vgpu_call *call, const union frame *frame,
                            struct lima_task *task)
{
    const struct mali_model *model = call->model->details;
    bool m450 = model->gpu_id == DRM_LIMA_PARAM_GPU_ID_MALI450;
    /* The two models' frames begin alike. */
    task->processors = frame->m400.num_pp;
    if (!task->processors || task->processors > model->processors || (m450 && frame->m450._pad))
        return vgpu_refuse(call, EINVAL, "a wrong number of processors, or padding that is not 0");
    memcpy(task->frame, frame->m400.frame, sizeof(frame->m400.frame));
    memcpy(task->write_backs, frame->m400.wb, sizeof(task->write_backs));
    task->use_dlbu = m450 && frame->m450.use_dlbu;
    if (task->use_dlbu)
        memcpy(task->dlbu, frame->m450.dlbu_regs, sizeof(task->dlbu));
    for (unsigned i = 0; i < task->processors; i++) {
        if (!task->use_dlbu)
            task->streams[i] =
                m450 ? frame->m450.plbu_array_address[i] : frame->m400.plbu_array_address[i];
        task->stacks[i] =
            m450 ? frame->m450.fragment_stack_address[i] : frame->m400.fragment_stack_address[i];
    }
    return 0;
}

static int take_frame(struct vgpu_call *call, const struct drm_lima_gem_submit *request,
                      struct lima_task *task)
{
    const struct mali_model *model = call->model->details;
    union frame frame;
    size_t size = request->pipe == LIMA_PIPE_GP                    ? sizeof(frame.gp)
                  : model->gpu_id == DRM_LIMA_PARAM_GPU_ID_MALI400 ? sizeof(frame.m400)
                                                                   : sizeof(frame.m450);
    if (request->frame_size != size)
        return vgpu_refuse(call, EINVAL, "the frame must have %zu bytes", size);
    int error = vgpu_copy_in(call, &frame, request->frame, size);
    if (error)
        return error;
    return (request->pipe == LIMA_PIPE_GP ? take_geometry_frame : take_pixel_frame)(call, &frame,
                                                                                    task);
}

/* Jobs run in order, so a fence to wait for need only exist. */
static int check_sync_objects(struct vgpu_call *call, const struct drm_lima_gem_submit *request)
{
    const uint32_t handles[] = {request->out_sync, request->in_sync[0], request->in_sync[1]};
    for (size_t i = 0; i < UTIL_COUNT(handles); i++) {
        const struct vgpu_sync_object *object = vgpu_sync_object_find(call, handles[i]);
        if (handles[i] && !object)
            return vgpu_refuse(call, ENOENT, "there is no sync object %u", handles[i]);
        if (handles[i] && i > 0 && !object->has_fence)
            return vgpu_refuse(call, EINVAL, "sync object %u has no fence", handles[i]);
    }
    return 0;
}

static int find_buffers(struct vgpu_call *call, const struct drm_lima_gem_submit_bo *list,
                        size_t count, struct vgpu_use *uses)
{
    for (size_t i = 0; i < count; i++) {
        struct vgpu_buffer *buffer = vgpu_buffer_find(call, list[i].handle);
        if (!buffer)
            return vgpu_refuse(call, ENOENT, "there is no handle %u", list[i].handle);
        if (!vgpu_use_buffer(uses, i, buffer, list[i].flags & LIMA_SUBMIT_BO_WRITE))
            return vgpu_refuse(call, EALREADY, "handle %u is listed twice", list[i].handle);
    }
    return 0;
}

static int submit(struct vgpu_call *call, void *argument)
{
    const struct drm_lima_gem_submit *request = argument;
    struct lima_task task = {.pipe = request->pipe};
    if (request->pipe > LIMA_PIPE_PP || !request->nr_bos ||
        request->flags & ~LIMA_SUBMIT_FLAG_EXPLICIT_FENCE)
        return vgpu_refuse(call, EINVAL, "an unknown pipe or flag, or no buffers");
    /* Implicit fences order every two jobs that share a written buffer, as one queue does. */
    if (request->flags)
        return vgpu_refuse(call, EINVAL, "explicit fences are not simulated");
    int error = take_frame(call, request, &task);
    if (error)
        return error;
    const struct mali_context *context = find_context(call, request->ctx);
    if (!context)
        return vgpu_refuse(call, ENOENT, "there is no context %u", request->ctx);
    if ((error = check_sync_objects(call, request)))
        return error;

    void *list;
    if ((error = vgpu_copy_array(call, &list, request->bos, request->nr_bos,
                                 sizeof(struct drm_lima_gem_submit_bo))))
        return error;
    struct vgpu_use *uses = calloc(request->nr_bos, sizeof(*uses));
    uint64_t fence;
    error = uses ? find_buffers(call, list, request->nr_bos, uses) : ENOMEM;
    if (!error)
        error = vgpu_submit(call, uses, request->nr_bos, &task, sizeof(task), context->most_faults,
                            &fence);
    if (!error && request->out_sync) {
        *vgpu_sync_object_find(call, request->out_sync) = (struct vgpu_sync_object){true, fence};
        vgpu_sync_object_changed();
    }
    free(uses);
    free(list);
    return error;
}

const struct vgpu_ioctl mali_ioctls[MALI_IOCTLS] = {
    {"GET_PARAM", DRM_IOCTL_LIMA_GET_PARAM, get_param},
    {"GEM_CREATE", DRM_IOCTL_LIMA_GEM_CREATE, create_buffer},
    {"GEM_INFO", DRM_IOCTL_LIMA_GEM_INFO, describe_buffer},
    {"GEM_SUBMIT", DRM_IOCTL_LIMA_GEM_SUBMIT, submit},
    {"GEM_WAIT", DRM_IOCTL_LIMA_GEM_WAIT, wait_for_buffer},
    {"CTX_CREATE", DRM_IOCTL_LIMA_CTX_CREATE, create_context},
    {"CTX_FREE", DRM_IOCTL_LIMA_CTX_FREE, free_context},
};
