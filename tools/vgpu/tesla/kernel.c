/* nouveau's ioctls for a Tesla, with the interface from before NVIF. */
#include "tools/vgpu/tesla/kernel.h"

#include "drm/nouveau/description.h"
#include "drm/nouveau/uapi.h"
#include "tools/vgpu/kernel.h"

#include <errno.h>
#include <stdlib.h>

#define GART_BYTES (UINT64_C(512) << 20)
#define DOMAINS (NOUVEAU_GEM_DOMAIN_VRAM | NOUVEAU_GEM_DOMAIN_GART)
#define NOTIFIER_CLASS 0x3d
#define NOTIFIER_BYTES 32
#define PCI_NVIDIA 0x10de
#define BUS_PCI_EXPRESS 2
#define WAIT_LIMIT INT64_C(30000000000)

static int get_parameter(struct vgpu_call *call, void *argument)
{
    struct drm_nouveau_getparam *query = argument;
    const struct tesla_model *model = call->model->details;
    const uint64_t answers[][2] = {
        {NOUVEAU_GETPARAM_PCI_VENDOR, PCI_NVIDIA},
        {NOUVEAU_GETPARAM_PCI_DEVICE, model->pci_device},
        {NOUVEAU_GETPARAM_BUS_TYPE, BUS_PCI_EXPRESS},
        {NOUVEAU_GETPARAM_FB_SIZE, (uint64_t)model->memory_mib << 20},
        {NOUVEAU_GETPARAM_AGP_SIZE, GART_BYTES},
        {NOUVEAU_GETPARAM_CHIPSET_ID, model->chipset},
        {NOUVEAU_GETPARAM_VM_VRAM_BASE, 0},
        {NOUVEAU_GETPARAM_GRAPH_UNITS, model->units},
        {NOUVEAU_GETPARAM_PTIMER_TIME, (uint64_t)util_now()},
        {NOUVEAU_GETPARAM_HAS_BO_USAGE, 1},
        {NOUVEAU_GETPARAM_HAS_PAGEFLIP, 1},
    };
    for (size_t i = 0; i < UTIL_COUNT(answers); i++) {
        if (answers[i][0] == query->param) {
            query->value = answers[i][1];
            return 0;
        }
    }
    return vgpu_refuse(call, EINVAL, "there is no such parameter");
}

static struct nouveau_objects *find_channel(struct vgpu_call *call, uint32_t index)
{
    struct tesla_file *file = vgpu_file_state(call);
    return index < TESLA_CHANNELS && file->channels[index].channel ? &file->channels[index] : NULL;
}

static int describe_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_nouveau_gem_info *info = argument;
    const struct vgpu_buffer *buffer = vgpu_buffer_find(call, info->handle);
    if (!buffer)
        return vgpu_refuse(call, ENOENT, "there is no buffer %u", info->handle);
    info->domain = buffer->attributes[NOUVEAU_BUFFER_DOMAIN];
    info->tile_mode = buffer->attributes[NOUVEAU_BUFFER_TILE_MODE];
    info->tile_flags = buffer->attributes[NOUVEAU_BUFFER_TILE_FLAGS];
    info->size = buffer->size;
    info->offset = buffer->address;
    info->map_handle = vgpu_buffer_map_offset(buffer);
    return 0;
}

static int create_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_nouveau_gem_new *request = argument;
    struct drm_nouveau_gem_info *info = &request->info;
    if (!info->size)
        return vgpu_refuse(call, EINVAL, "the size is 0");
    int error = vgpu_buffer_create(call, info->size, request->align, &info->handle);
    if (error)
        return error;
    uint32_t *attributes = vgpu_buffer_find(call, info->handle)->attributes;
    attributes[NOUVEAU_BUFFER_DOMAIN] =
        info->domain & NOUVEAU_GEM_DOMAIN_VRAM ? NOUVEAU_GEM_DOMAIN_VRAM : NOUVEAU_GEM_DOMAIN_GART;
    attributes[NOUVEAU_BUFFER_TILE_MODE] = info->tile_mode;
    attributes[NOUVEAU_BUFFER_TILE_FLAGS] = info->tile_flags;
    return describe_buffer(call, info);
}

static int create_channel(struct vgpu_call *call, void *argument)
{
    static uint32_t channels_made;
    struct drm_nouveau_channel_alloc *request = argument;
    struct tesla_file *file = vgpu_file_state(call);
    if (request->fb_ctxdma_handle == UINT32_MAX || request->tt_ctxdma_handle == UINT32_MAX)
        return vgpu_refuse(call, EINVAL, "the handles of VRAM and GART are missing");
    uint32_t index = 0;
    while (find_channel(call, index))
        index++;
    if (index == TESLA_CHANNELS)
        return vgpu_refuse(call, ENOSPC, "all channels are in use");
    struct drm_nouveau_gem_new notifiers = {.info.size = VGPU_PAGE};
    int error = create_buffer(call, &notifiers);
    if (error)
        return error;
    file->channels[index] = (struct nouveau_objects){.channel = ++channels_made};
    file->faults[index] = vgpu_file_faults(call);
    request->channel = (int)index;
    request->pushbuf_domains = DOMAINS;
    request->notifier_handle = notifiers.info.handle;
    request->nr_subchan = 0;
    return 0;
}

static int free_channel(struct vgpu_call *call, void *argument)
{
    const struct drm_nouveau_channel_free *request = argument;
    struct nouveau_objects *objects = find_channel(call, (uint32_t)request->channel);
    if (!objects)
        return vgpu_refuse(call, ENOENT, "there is no such channel");
    objects->channel = 0;
    return 0;
}

/* Returns the object's index, or NOUVEAU_OBJECTS. */
static unsigned find_object(const struct nouveau_objects *objects, uint32_t handle)
{
    unsigned index = 0;
    while (index < NOUVEAU_OBJECTS &&
           (!objects->list[index].class || objects->list[index].handle != handle))
        index++;
    return index;
}

static int add_object(struct vgpu_call *call, uint32_t channel, uint32_t handle, uint32_t class)
{
    struct nouveau_objects *objects = find_channel(call, channel);
    if (!objects)
        return vgpu_refuse(call, ENOENT, "there is no such channel");
    if (find_object(objects, handle) < NOUVEAU_OBJECTS)
        return vgpu_refuse(call, EEXIST, "the handle 0x%x is in use", handle);
    for (unsigned i = 0; i < NOUVEAU_OBJECTS; i++) {
        if (!objects->list[i].class) {
            objects->list[i].handle = handle;
            objects->list[i].class = class;
            return 0;
        }
    }
    return vgpu_refuse(call, ENOMEM, "the channel has too many objects");
}

static int create_object(struct vgpu_call *call, void *argument)
{
    const struct drm_nouveau_grobj_alloc *request = argument;
    const struct tesla_model *model = call->model->details;
    uint32_t class = (uint32_t)request->class;
    if (class != NOUVEAU_CLASS_M2MF && class != NOUVEAU_CLASS_2D && class != model->class_3d &&
        class != model->class_compute)
        return vgpu_refuse(call, EINVAL, "this model has no class 0x%04x", class);
    return add_object(call, (uint32_t)request->channel, request->handle, class);
}

static int create_notifier(struct vgpu_call *call, void *argument)
{
    struct drm_nouveau_notifierobj_alloc *request = argument;
    int error = add_object(call, request->channel, request->handle, NOTIFIER_CLASS);
    if (!error)
        request->offset =
            NOTIFIER_BYTES * find_object(find_channel(call, request->channel), request->handle);
    return error;
}

static int free_object(struct vgpu_call *call, void *argument)
{
    const struct drm_nouveau_gpuobj_free *request = argument;
    struct nouveau_objects *objects = find_channel(call, (uint32_t)request->channel);
    unsigned index = objects ? find_object(objects, request->handle) : NOUVEAU_OBJECTS;
    if (index == NOUVEAU_OBJECTS)
        return vgpu_refuse(call, ENOENT, "there is no such object");
    objects->list[index].class = 0;
    return 0;
}

static int wait_for_buffer(struct vgpu_call *call, void *argument)
{
    const struct drm_nouveau_gem_cpu_prep *request = argument;
    const struct vgpu_buffer *buffer = vgpu_buffer_find(call, request->handle);
    if (!buffer)
        return vgpu_refuse(call, ENOENT, "there is no buffer %u", request->handle);
    bool waits = !(request->flags & NOUVEAU_GEM_CPU_PREP_NOWAIT);
    int error = vgpu_buffer_wait(buffer, request->flags & NOUVEAU_GEM_CPU_PREP_WRITE,
                                 waits ? util_now() + WAIT_LIMIT : 0);
    return error == ETIMEDOUT ? EBUSY : error;
}

static int end_access(struct vgpu_call *call, void *argument)
{
    const struct drm_nouveau_gem_cpu_fini *request = argument;
    return vgpu_buffer_find(call, request->handle) ? 0
                                                   : vgpu_refuse(call, ENOENT, "no such buffer");
}

struct submit {
    struct nouveau_objects objects;
    struct nouveau_push pushes[NOUVEAU_GEM_MAX_PUSH];
};

static int list_buffers(struct vgpu_call *call, const struct drm_nouveau_gem_pushbuf_bo *list,
                        uint32_t count, struct vgpu_use *uses)
{
    for (uint32_t i = 0; i < count; i++) {
        struct vgpu_buffer *buffer = vgpu_buffer_find(call, list[i].handle);
        uint32_t domains = list[i].write_domains ? list[i].write_domains : list[i].read_domains;
        if (!buffer)
            return vgpu_refuse(call, ENOENT, "there is no buffer %u", list[i].handle);
        if (!vgpu_use_buffer(uses, i, buffer, list[i].write_domains))
            return vgpu_refuse(call, EINVAL, "buffer %u is listed twice", list[i].handle);
        if (!(domains & list[i].valid_domains & DOMAINS))
            return vgpu_refuse(call, EINVAL, "buffer %u has no valid domain", list[i].handle);
    }
    return 0;
}

/* A real GPU sees every buffer that the kernel has not evicted, and Mesa relies on that. */
static int queue(struct vgpu_call *call, const struct submit *submit, uint32_t push_count,
                 struct vgpu_use *uses, size_t count, uint64_t *fence)
{
    uint32_t last = vgpu_buffer_last_handle(call);
    for (uint32_t handle = 1; vgpu_is_lenient() && handle <= last; handle++)
        if (vgpu_buffer_find(call, handle))
            uses[count++] =
                (struct vgpu_use){vgpu_buffer_find(call, handle), VGPU_READ | VGPU_WRITE, true};
    return vgpu_submit(call, uses, count, submit,
                       sizeof(submit->objects) + push_count * sizeof(*submit->pushes),
                       vgpu_file_faults(call), fence);
}

static int submit_pushes(struct vgpu_call *call, void *argument)
{
    struct drm_nouveau_gem_pushbuf *request = argument;
    const struct tesla_model *model = call->model->details;
    const struct nouveau_objects *objects = find_channel(call, request->channel);
    if (!objects)
        return vgpu_refuse(call, ENOENT, "there is no such channel");
    if (vgpu_file_faults(call) !=
        ((struct tesla_file *)vgpu_file_state(call))->faults[request->channel])
        return vgpu_refuse(call, ENODEV, "the channel was killed after a fault");
    if (request->nr_push > NOUVEAU_GEM_MAX_PUSH || request->nr_buffers > NOUVEAU_GEM_MAX_BUFFERS ||
        request->nr_relocs > NOUVEAU_GEM_MAX_RELOCS)
        return vgpu_refuse(call, EINVAL, "there are too many pushes, buffers or relocations");
    bool waits = request->vram_available & NOUVEAU_GEM_PUSHBUF_SYNC;
    request->vram_available = (uint64_t)model->memory_mib << 20;
    request->gart_available = GART_BYTES;
    request->suffix0 = request->suffix1 = 0;
    if (!request->nr_push)
        return 0;

    /* Addresses never change, so there is never a relocation to apply. */
    struct submit submit = {.objects = *objects};
    struct drm_nouveau_gem_pushbuf_bo *list = NULL;
    struct drm_nouveau_gem_pushbuf_push *pushes = NULL;
    uint64_t fence = 0;
    int error =
        vgpu_copy_array(call, (void **)&list, request->buffers, request->nr_buffers, sizeof(*list));
    if (!error)
        error = vgpu_copy_array(call, (void **)&pushes, request->push, request->nr_push,
                                sizeof(*pushes));
    struct vgpu_use *uses =
        calloc((size_t)request->nr_buffers + vgpu_buffer_last_handle(call) + 1, sizeof(*uses));
    if (!error)
        error = uses ? list_buffers(call, list, request->nr_buffers, uses) : ENOMEM;
    for (uint32_t i = 0; !error && i < request->nr_push; i++) {
        uint64_t offset = pushes[i].offset;
        uint64_t size = pushes[i].length & ~(uint64_t)NOUVEAU_PUSH_NO_PREFETCH;
        const struct vgpu_buffer *buffer =
            pushes[i].bo_index < request->nr_buffers
                ? vgpu_buffer_find(call, list[pushes[i].bo_index].handle)
                : NULL;
        if (!buffer || (offset | size) % 4 || offset > buffer->size || size > buffer->size - offset)
            error = vgpu_refuse(call, EINVAL, "push %u is not whole words of a listed buffer", i);
        else
            submit.pushes[i] = (struct nouveau_push){buffer->address + offset, size};
    }
    if (!error)
        error = queue(call, &submit, request->nr_push, uses, request->nr_buffers, &fence);
    free(uses);
    free(list);
    free(pushes);
    return !error && waits ? vgpu_fence_wait(fence, INT64_MAX) : error;
}

const struct vgpu_ioctl tesla_ioctls[TESLA_IOCTLS] = {
    {"GETPARAM", NOUVEAU_IOCTL_GETPARAM, get_parameter},
    {"CHANNEL_ALLOC", NOUVEAU_IOCTL_CHANNEL_ALLOC, create_channel},
    {"CHANNEL_FREE", NOUVEAU_IOCTL_CHANNEL_FREE, free_channel},
    {"GROBJ_ALLOC", NOUVEAU_IOCTL_GROBJ_ALLOC, create_object},
    {"NOTIFIEROBJ_ALLOC", NOUVEAU_IOCTL_NOTIFIEROBJ_ALLOC, create_notifier},
    {"GPUOBJ_FREE", NOUVEAU_IOCTL_GPUOBJ_FREE, free_object},
    {"GEM_NEW", NOUVEAU_IOCTL_GEM_NEW, create_buffer},
    {"GEM_PUSHBUF", NOUVEAU_IOCTL_GEM_PUSHBUF, submit_pushes},
    {"GEM_CPU_PREP", NOUVEAU_IOCTL_GEM_CPU_PREP, wait_for_buffer},
    {"GEM_CPU_FINI", NOUVEAU_IOCTL_GEM_CPU_FINI, end_access},
    {"GEM_INFO", NOUVEAU_IOCTL_GEM_INFO, describe_buffer},
};
