/*
 * Waiting for jobs, and noticing those that the kernel gave up.
 *
 * The only sign of a hang is an error in the job's fence, which takes two ioctls to read. So only
 * a job that may have lasted until the kernel's timeout is looked at. Linux 6.1 also drops all
 * later jobs of that context, however quickly the first failed (lima_ctx.c passes `guilty` to the
 * scheduler). So one job is looked at now and then, and a context that had a hang is replaced.
 */
#include "drm/lima/lima.h"
#include "util/clock.h"

#include <errno.h>
#include <linux/sync_file.h>
#include <stdatomic.h>
#include <unistd.h>

#define SUSPICIOUS_TIME 250000000 /* half of the kernel's shortest timeout */
#define CONDEMNED UINT64_MAX

int lima_create_context(struct lima_device *device)
{
    struct drm_lima_ctx_create request = {0};
    int error = drm_ioctl(device->base.fd, DRM_IOCTL_LIMA_CTX_CREATE, &request);
    if (!error)
        device->context = request.id;
    return error;
}

static int replace_context(struct lima_device *device, uint64_t job)
{
    struct drm_lima_ctx_free old = {.id = device->context};
    /* The kernel keeps no order between two contexts. */
    drm_job_wait(&device->base, job - 1, UINT64_MAX);
    int error = lima_create_context(device);
    if (error)
        return error;
    drm_ioctl(device->base.fd, DRM_IOCTL_LIMA_CTX_FREE, &old);
    device->context_start = job;
    return 0;
}

/* They are made together, so that no later frame pays for one. */
static int create_sync_objects(struct lima_device *device)
{
    for (unsigned i = 0; i < DRM_MAX_JOBS * LIMA_PIPES; i++) {
        _Atomic uint32_t *handle = &device->fences[i / LIMA_PIPES].sync_objects[i % LIMA_PIPES];
        struct drm_syncobj_create request = {0};
        if (*handle)
            continue;
        int error = drm_ioctl(device->base.fd, DRM_IOCTL_SYNCOBJ_CREATE, &request);
        if (error)
            return error;
        *handle = request.handle;
    }
    return 0;
}

int lima_prepare_fences(struct lima_device *device, uint64_t job)
{
    int error = job == 1 ? create_sync_objects(device) : 0;
    if (!error && device->context_start == CONDEMNED)
        error = replace_context(device, job);
    int64_t now = util_now();
    device->fences[job % DRM_MAX_JOBS].submitted_at = now;
    if (job == 1)
        device->looked_at = now;
    return error;
}

static bool has_error(const struct lima_device *device, uint32_t sync_object)
{
    struct drm_syncobj_handle file = {.handle = sync_object,
                                      .flags = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE};
    struct sync_file_info info = {0};
    if (drm_ioctl(device->base.fd, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &file))
        return false;
    int error = drm_ioctl(file.fd, SYNC_IOC_FILE_INFO, &info);
    close(file.fd);
    return !error && info.status < 0;
}

/* A context's hangs count as one, whichever threads find them. */
static void look_for_hang(struct lima_device *device, uint64_t first, uint64_t last)
{
    uint64_t start = device->context_start;
    int64_t now = util_now();
    for (uint64_t job = UTIL_MAX(first, start); job <= last; job++) {
        const struct lima_fences *fences = &device->fences[job % DRM_MAX_JOBS];
        if (now - fences->submitted_at < SUSPICIOUS_TIME &&
            now - device->looked_at < SUSPICIOUS_TIME)
            continue;
        device->looked_at = now;
        if (has_error(device, fences->sync_objects[LIMA_PIPE_PP]) ||
            has_error(device, fences->sync_objects[LIMA_PIPE_GP])) {
            device->hangs +=
                atomic_compare_exchange_strong(&device->context_start, &start, CONDEMNED);
            return;
        }
    }
}

int lima_wait(struct drm_device *base, uint64_t job, int64_t deadline)
{
    struct lima_device *device = lima_device(base);
    uint32_t handle = device->fences[job % DRM_MAX_JOBS].sync_objects[LIMA_PIPE_PP];
    struct drm_syncobj_wait request = {
        .handles = (uintptr_t)&handle, .timeout_nsec = deadline, .count_handles = 1};
    int error = drm_ioctl(base->fd, DRM_IOCTL_SYNCOBJ_WAIT, &request);
    if (!error)
        look_for_hang(device, base->finished + 1, job);
    return error == ETIME ? ETIMEDOUT : error;
}

uint32_t lima_count_resets(struct drm_device *device)
{
    return lima_device(device)->hangs;
}
