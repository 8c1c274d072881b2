/*
 * Sync files and sync objects. A sync file is a pipe, which gets one byte when it signals, or two
 * if its job failed.
 */
#include "tools/vgpu/kernel/internal.h"

#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct pending_file {
    struct pending_file *next;
    uint64_t fence;
    ino_t inode;
    int writer;
};

static struct pending_file *pending;

void vgpu_sync_files_signal(void)
{
    for (struct pending_file **link = &pending, *file; (file = *link);) {
        if (!vgpu_fence_signalled(file->fence)) {
            link = &file->next;
            continue;
        }
        /* This fails only if nobody holds the file any more. */
        UTIL_UNUSED ssize_t written = write(file->writer, "!", 1 + vgpu_fence_failed(file->fence));
        close(file->writer);
        *link = file->next;
        free(file);
    }
}

int vgpu_sync_file_export(struct vgpu_call *call, uint64_t fence, int32_t *program_fd)
{
    struct pending_file *file = malloc(sizeof(*file));
    struct stat status = {0};
    int ends[2];
    if (!file || pipe2(ends, O_CLOEXEC) != 0) {
        free(file);
        return ENOMEM;
    }
    fstat(ends[0], &status);
    *file = (struct pending_file){pending, fence, status.st_ino, ends[1]};
    pending = file;
    vgpu_sync_files_signal();
    int error = vgpu_give_fd(call, ends[0], O_CLOEXEC, program_fd);
    close(ends[0]);
    return error;
}

int vgpu_sync_file_status(int fd)
{
    int bytes = 0;
    ioctl(fd, FIONREAD, &bytes);
    return bytes == 2 ? -ECANCELED : bytes == 1;
}

bool vgpu_sync_file_fence(int fd, uint64_t *fence)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
        return false;
    for (const struct pending_file *file = pending; file; file = file->next) {
        *fence = file->fence;
        if (file->inode == status.st_ino)
            return true;
    }
    *fence = 0;
    return vgpu_sync_file_status(fd) != 0;
}

int vgpu_sync_file_import(struct vgpu_call *call, int32_t program_fd, uint64_t *fence)
{
    int fd;
    bool valid = vgpu_take_fd(call, program_fd, &fd) == 0 && vgpu_sync_file_fence(fd, fence);
    if (fd >= 0)
        close(fd);
    return valid ? 0 : vgpu_refuse(call, EINVAL, "descriptor %d is not a sync file", program_fd);
}

struct vgpu_sync_object *vgpu_sync_object_find(struct vgpu_call *call, uint32_t handle)
{
    return vgpu_table_find(&call->file->sync_objects, handle);
}

void vgpu_sync_object_changed(void)
{
    pthread_cond_broadcast(&vgpu_kernel.changed);
}

static int create(struct vgpu_call *call, void *argument)
{
    struct drm_syncobj_create *request = argument;
    if (request->flags & ~DRM_SYNCOBJ_CREATE_SIGNALED)
        return vgpu_refuse(call, EINVAL, "unknown flags");
    struct vgpu_sync_object *object = calloc(1, sizeof(*object));
    if (!object || !(request->handle = vgpu_table_add(&call->file->sync_objects, object))) {
        free(object);
        return ENOMEM;
    }
    object->has_fence = request->flags != 0;
    return 0;
}

static int destroy(struct vgpu_call *call, void *argument)
{
    struct drm_syncobj_destroy *request = argument;
    struct vgpu_sync_object *object = vgpu_sync_object_find(call, request->handle);
    if (!object || request->pad)
        return vgpu_refuse(call, EINVAL, "no such sync object, or the padding is not 0");
    call->file->sync_objects.entries[request->handle - 1] = NULL;
    free(object);
    vgpu_sync_object_changed();
    return 0;
}

static int find_for_sync_file(struct vgpu_call *call, const struct drm_syncobj_handle *request,
                              uint32_t flag, struct vgpu_sync_object **object)
{
    if (request->pad || (request->flags & ~flag))
        return vgpu_refuse(call, EINVAL, "unknown flags, or the padding is not 0");
    if (!request->flags)
        return vgpu_refuse(call, EOPNOTSUPP, "only sync files are simulated, not shared objects");
    *object = vgpu_sync_object_find(call, request->handle);
    return *object ? 0 : vgpu_refuse(call, ENOENT, "no such sync object");
}

static int handle_to_fd(struct vgpu_call *call, void *argument)
{
    struct drm_syncobj_handle *request = argument;
    struct vgpu_sync_object *object = NULL;
    int error =
        find_for_sync_file(call, request, DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE, &object);
    if (!object)
        return error;
    if (!object->has_fence)
        return vgpu_refuse(call, EINVAL, "the sync object has no fence");
    return vgpu_sync_file_export(call, object->fence, &request->fd);
}

static int fd_to_handle(struct vgpu_call *call, void *argument)
{
    struct drm_syncobj_handle *request = argument;
    struct vgpu_sync_object *object = NULL;
    uint64_t fence = 0;
    int error =
        find_for_sync_file(call, request, DRM_SYNCOBJ_FD_TO_HANDLE_FLAGS_IMPORT_SYNC_FILE, &object);
    if (!object || (error = vgpu_sync_file_import(call, request->fd, &fence)))
        return error;
    *object = (struct vgpu_sync_object){true, fence};
    vgpu_sync_object_changed();
    return 0;
}

static int read_handles(struct vgpu_call *call, uint64_t pointer, uint32_t count,
                        uint32_t **handles)
{
    *handles = NULL;
    if (!count)
        return vgpu_refuse(call, EINVAL, "the list is empty");
    int error = vgpu_copy_array(call, (void **)handles, pointer, count, sizeof(**handles));
    for (uint32_t i = 0; !error && i < count; i++)
        if (!vgpu_sync_object_find(call, (*handles)[i]))
            error = vgpu_refuse(call, ENOENT, "there is no sync object %u", (*handles)[i]);
    return error;
}

/* Returns EAGAIN while the wait must go on. */
static int poll_objects(struct vgpu_call *call, struct drm_syncobj_wait *request,
                        const uint32_t *handles)
{
    uint32_t signalled = 0;
    for (uint32_t i = request->count_handles; i-- > 0;) {
        const struct vgpu_sync_object *object = vgpu_sync_object_find(call, handles[i]);
        if (!object ||
            (!object->has_fence && !(request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT)))
            return vgpu_refuse(call, EINVAL, "sync object %u has no fence", handles[i]);
        if (object->has_fence && vgpu_fence_signalled(object->fence)) {
            request->first_signaled = i;
            signalled++;
        } else if (object->has_fence && request->timeout_nsec > util_now()) {
            vgpu_queue_hurry(object->fence);
        }
    }
    bool all = request->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL;
    return signalled >= (all ? request->count_handles : 1) ? 0 : EAGAIN;
}

static int wait_for_objects(struct vgpu_call *call, void *argument)
{
    struct drm_syncobj_wait *request = argument;
    uint32_t *handles;
    if (request->flags &
        ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT))
        return vgpu_refuse(call, EINVAL, "unknown flags");
    int error = read_handles(call, request->handles, request->count_handles, &handles);
    while (handles && !error && (error = poll_objects(call, request, handles)) == EAGAIN)
        error = vgpu_sleep(request->timeout_nsec) ? 0 : ETIME;
    free(handles);
    return error;
}

static int set_objects(struct vgpu_call *call, const struct drm_syncobj_array *request,
                       bool signalled)
{
    uint32_t *handles;
    if (request->pad)
        return vgpu_refuse(call, EINVAL, "the padding is not 0");
    int error = read_handles(call, request->handles, request->count_handles, &handles);
    for (uint32_t i = 0; handles && !error && i < request->count_handles; i++)
        *vgpu_sync_object_find(call, handles[i]) = (struct vgpu_sync_object){signalled, 0};
    vgpu_sync_object_changed();
    free(handles);
    return error;
}

static int reset_objects(struct vgpu_call *call, void *argument)
{
    return set_objects(call, argument, false);
}

static int signal_objects(struct vgpu_call *call, void *argument)
{
    return set_objects(call, argument, true);
}

const struct vgpu_ioctl vgpu_sync_ioctls[] = {
    {"SYNCOBJ_CREATE", DRM_IOCTL_SYNCOBJ_CREATE, create},
    {"SYNCOBJ_DESTROY", DRM_IOCTL_SYNCOBJ_DESTROY, destroy},
    {"SYNCOBJ_HANDLE_TO_FD", DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, handle_to_fd},
    {"SYNCOBJ_FD_TO_HANDLE", DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, fd_to_handle},
    {"SYNCOBJ_WAIT", DRM_IOCTL_SYNCOBJ_WAIT, wait_for_objects},
    {"SYNCOBJ_RESET", DRM_IOCTL_SYNCOBJ_RESET, reset_objects},
    {"SYNCOBJ_SIGNAL", DRM_IOCTL_SYNCOBJ_SIGNAL, signal_objects},
};
const size_t vgpu_sync_ioctl_count = UTIL_COUNT(vgpu_sync_ioctls);
