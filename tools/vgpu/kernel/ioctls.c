/* Finds the handler of an ioctl, injects faults, and answers the requests common to all drivers. */
#include "tools/vgpu/kernel/internal.h"

#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <string.h>
#include <unistd.h>

static int report_string(struct vgpu_call *call, char *pointer, __kernel_size_t *length,
                         const char *text)
{
    size_t room = UTIL_MIN(*length, strlen(text));
    *length = strlen(text);
    return pointer ? vgpu_copy_out(call, (uintptr_t)pointer, text, room) : 0;
}

static int get_version(struct vgpu_call *call, void *argument)
{
    const struct vgpu_family *family = call->model->family;
    struct drm_version *version = argument;
    version->version_major = family->version[0];
    version->version_minor = family->version[1];
    version->version_patchlevel = family->version[2];
    int error = report_string(call, version->name, &version->name_len, family->driver);
    if (!error)
        error = report_string(call, version->date, &version->date_len, "0");
    return error ? error : report_string(call, version->desc, &version->desc_len, "virtual GPU");
}

/* Of the requests that are simulated, only this one has another layout in a 32-bit program. */
struct version_32 {
    int32_t numbers[3];
    uint32_t name_length, name, date_length, date, description_length, description;
};

static int get_version_32(struct vgpu_call *call, void *argument)
{
    struct version_32 *narrow = argument;
    struct drm_version wide = {.name_len = narrow->name_length,
                               .name = (char *)(uintptr_t)narrow->name,
                               .date_len = narrow->date_length,
                               .date = (char *)(uintptr_t)narrow->date,
                               .desc_len = narrow->description_length,
                               .desc = (char *)(uintptr_t)narrow->description};
    int error = get_version(call, &wide);
    memcpy(narrow->numbers, call->model->family->version, sizeof(narrow->numbers));
    narrow->name_length = (uint32_t)wide.name_len;
    narrow->date_length = (uint32_t)wide.date_len;
    narrow->description_length = (uint32_t)wide.desc_len;
    return error;
}

static int get_capability(struct vgpu_call *call, void *argument)
{
    struct drm_get_cap *query = argument;
    switch (query->capability) {
    case DRM_CAP_PRIME:
        query->value = DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT;
        return 0;
    case DRM_CAP_SYNCOBJ:
        query->value = call->model->family->has_sync_objects;
        return 0;
    case DRM_CAP_SYNCOBJ_TIMELINE:
        query->value = 0;
        return 0;
    case DRM_CAP_TIMESTAMP_MONOTONIC:
        query->value = 1;
        return 0;
    default:
        return vgpu_refuse(call, EOPNOTSUPP, "the device has no display");
    }
}

static int close_handle(struct vgpu_call *call, void *argument)
{
    const struct drm_gem_close *request = argument;
    struct vgpu_buffer *buffer = vgpu_buffer_find(call, request->handle);
    if (!buffer)
        return vgpu_refuse(call, EINVAL, "there is no handle %u", request->handle);
    call->file->buffers.entries[request->handle - 1] = NULL;
    vgpu_buffer_unref(buffer);
    return 0;
}

static int export_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_prime_handle *request = argument;
    const struct vgpu_buffer *buffer = vgpu_buffer_find(call, request->handle);
    if (request->flags & ~(uint32_t)(DRM_CLOEXEC | DRM_RDWR))
        return vgpu_refuse(call, EINVAL, "unknown flags");
    if (!buffer)
        return vgpu_refuse(call, ENOENT, "there is no handle %u", request->handle);
    return vgpu_give_fd(call, buffer->fd, (int)request->flags, &request->fd);
}

static int import_buffer(struct vgpu_call *call, void *argument)
{
    struct drm_prime_handle *request = argument;
    int fd, error = vgpu_take_fd(call, request->fd, &fd);
    if (error)
        return error;
    error = vgpu_buffer_import(call, fd, &request->handle);
    close(fd);
    return error;
}

static const struct vgpu_ioctl core_ioctls[] = {
    {"VERSION", DRM_IOCTL_VERSION, get_version},
    {"GET_CAP", DRM_IOCTL_GET_CAP, get_capability},
    {"GEM_CLOSE", DRM_IOCTL_GEM_CLOSE, close_handle},
    {"PRIME_HANDLE_TO_FD", DRM_IOCTL_PRIME_HANDLE_TO_FD, export_buffer},
    {"PRIME_FD_TO_HANDLE", DRM_IOCTL_PRIME_FD_TO_HANDLE, import_buffer},
};

static int dma_buf_ioctl(struct vgpu_call *call, unsigned long request, void *argument,
                         const struct vgpu_buffer *buffer)
{
    if (request == DMA_BUF_IOCTL_SYNC) {
        uint64_t flags = ((const struct dma_buf_sync *)argument)->flags;
        if ((flags & ~(uint64_t)DMA_BUF_SYNC_VALID_FLAGS_MASK) || !(flags & DMA_BUF_SYNC_RW))
            return vgpu_refuse(call, EINVAL, "wrong flags");
        if (flags & DMA_BUF_SYNC_END)
            return 0;
        return vgpu_fence_wait(flags & DMA_BUF_SYNC_WRITE ? buffer->last_use : buffer->last_write,
                               INT64_MAX);
    }
    if (request == DMA_BUF_IOCTL_EXPORT_SYNC_FILE) {
        struct dma_buf_export_sync_file *export = argument;
        if ((export->flags & ~DMA_BUF_SYNC_RW) || !export->flags)
            return vgpu_refuse(call, EINVAL, "wrong flags");
        return vgpu_sync_file_export(
            call, export->flags & DMA_BUF_SYNC_WRITE ? buffer->last_use : buffer->last_write,
            &export->fd);
    }
    return ENOTTY;
}

static int sync_file_ioctl(struct vgpu_call *call, unsigned long request, void *argument, int fd,
                           uint64_t fence)
{
    if (request == SYNC_IOC_MERGE) {
        struct sync_merge_data *merge = argument;
        uint64_t other;
        if (merge->flags || merge->pad)
            return vgpu_refuse(call, EINVAL, "the flags or the padding are not 0");
        if (vgpu_sync_file_import(call, merge->fd2, &other) != 0)
            return ENOENT;
        return vgpu_sync_file_export(call, UTIL_MAX(fence, other), &merge->fence);
    }
    if (request == SYNC_IOC_FILE_INFO) {
        *(struct sync_file_info *)argument =
            (struct sync_file_info){.name = "vgpu", .status = vgpu_sync_file_status(fd)};
        return 0;
    }
    return ENOTTY;
}

static int file_ioctl(struct vgpu_call *call, unsigned long request, void *argument, int fd)
{
    const struct vgpu_buffer *buffer = vgpu_buffer_of_fd(fd);
    uint64_t fence;
    call->name = buffer ? "a dma-buf's ioctl" : "a sync file's ioctl";
    if (buffer)
        return dma_buf_ioctl(call, request, argument, buffer);
    if (vgpu_sync_file_fence(fd, &fence))
        return sync_file_ioctl(call, request, argument, fd, fence);
    /* A dma-buf that has no handle left is idle. */
    return request == DMA_BUF_IOCTL_SYNC && fcntl(fd, F_GET_SEALS) >= 0 ? 0 : ENOTTY;
}

static const struct vgpu_ioctl *ioctl_at(const struct vgpu_family *family, size_t index)
{
    if (index < family->ioctl_count)
        return &family->ioctls[index];
    index -= family->ioctl_count;
    if (index < UTIL_COUNT(core_ioctls))
        return &core_ioctls[index];
    index -= UTIL_COUNT(core_ioctls);
    return family->has_sync_objects && index < vgpu_sync_ioctl_count ? &vgpu_sync_ioctls[index]
                                                                     : NULL;
}

bool vgpu_has_ioctl(const struct vgpu_family *family, const char *name)
{
    const struct vgpu_ioctl *entry;
    for (size_t i = 0; (entry = ioctl_at(family, i)); i++)
        if (!strcmp(entry->name, name))
            return true;
    return false;
}

static int injected_fault(const char *name)
{
    static long calls, matching_calls;
    static bool interrupted;
    const struct vgpu_options *options = &vgpu_kernel.options;
    /* The retry of an interrupted call goes through, and the two count as one. */
    interrupted = !interrupted && options->interrupt && (calls + 1) % options->interrupt == 0;
    if (interrupted)
        return EINTR;
    if (++calls == options->unplug) {
        vgpu_kernel.unplugged = true;
        vgpu_queue_hurry(vgpu_kernel.submitted);
    }
    if (vgpu_kernel.unplugged)
        return ENODEV;
    bool matches = !options->fail.ioctl || !strcmp(options->fail.ioctl, name);
    return matches && ++matching_calls == options->fail.call ? options->fail.error : 0;
}

int vgpu_dispatch(struct vgpu_call *call, unsigned long request, void *argument, int file_fd)
{
    if (file_fd >= 0)
        return file_ioctl(call, request, argument, file_fd);
    const struct vgpu_ioctl *entry;
    for (size_t i = 0; (entry = ioctl_at(call->model->family, i)); i++)
        if (_IOC_NR(entry->request) == _IOC_NR(request))
            break;
    call->name = entry ? entry->name : "an unknown ioctl";
    if (!entry)
        return vgpu_refuse(call, EINVAL, "its number is 0x%02lx", _IOC_NR(request));
    int error = injected_fault(entry->name);
    if (!error) {
        if (!(_IOC_DIR(request & entry->request) & _IOC_WRITE))
            memset(argument, 0, _IOC_SIZE(request));
        bool narrow =
            entry->handle == get_version && _IOC_SIZE(request) == sizeof(struct version_32);
        error = (narrow ? get_version_32 : entry->handle)(call, argument);
    }
    if (vgpu_kernel.options.trace)
        fprintf(stderr, "vgpu: %s: %s\n", entry->name, error ? strerrorname_np(error) : "done");
    return error;
}
