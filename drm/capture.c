#include "drm/family.h"
#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

void drm_capture_init(struct drm_capture *capture)
{
    const char *path = util_environment("DRMSHADER_CAPTURE");
    *capture = (struct drm_capture){.path = path ? strdup(path) : NULL};
}

void drm_capture_finish(struct drm_capture *capture)
{
    if (capture->file)
        fclose(capture->file);
    free((char *)capture->path);
}

/* The lock leaves the file to the first of several devices or processes that draws. */
static FILE *open_file(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    FILE *file = NULL;
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && ftruncate(fd, 0) == 0)
        file = fdopen(fd, "w");
    if (!file)
        util_debug(UTIL_DEBUG_DEVICE, "cannot capture to %s: %s", path, strerror(errno));
    if (!file && fd >= 0)
        close(fd);
    return file;
}

static void write_buffer(FILE *file, const struct drm_captured_job *job, const struct drm_use *use)
{
    const struct drm_buffer *buffer = use->object;
    uint32_t attributes[DRM_CAPTURE_ATTRIBUTES] = {0};
    if (job->describe)
        job->describe(buffer, use->access, attributes);
    drm_capture_write_buffer(file, buffer->address, buffer->size, use->access | DRM_READ,
                             attributes, job->continues ? NULL : buffer->bytes);
}

void drm_capture_job(struct drm_queue *queue, const struct drm_captured_job *job)
{
    struct drm_device *device = queue->device;
    struct drm_capture *capture = &device->capture;
    if (!capture->jobs++ && (capture->file = open_file(capture->path))) {
        drm_capture_write_header(capture->file, job->model);
        fputs("incremental\n", capture->file);
    }
    if (!capture->file)
        return;

    drm_job_wait(device, device->submitted, UINT64_MAX);
    const struct drm_uses *uses = &queue->batch.buffers;
    drm_capture_write_job(capture->file, capture->jobs, uses->count, job->commands, job->size);
    for (uint32_t i = 0; i < uses->count; i++)
        write_buffer(capture->file, job, &uses->list[i]);
    /* The job may be the last thing that the machine does. */
    fflush(capture->file);
    fdatasync(fileno(capture->file));
}

void drm_capture_picture(const struct drm_memory *memory, struct device_rect rect,
                         struct util_pixels pixels)
{
    struct drm_device *device = memory->device;
    uintptr_t offset = (uintptr_t)pixels.data - (uintptr_t)memory->bytes;
    if (!device->capture.path || offset >= memory->size)
        return;
    pthread_mutex_lock(&device->submit_lock);
    if (device->capture.file)
        fprintf(device->capture.file, "picture %" PRIx64 " %x %x %x %s\n", memory->address + offset,
                rect.width, rect.height, (uint32_t)pixels.stride,
                util_format_info(pixels.format)->name);
    pthread_mutex_unlock(&device->submit_lock);
}
