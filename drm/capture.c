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

/* `place` holds what a tiled image has beyond one in rows, or nothing. */
static void write_picture(const struct drm_memory *memory, struct device_rect rect,
                          struct util_pixels pixels, const char *place)
{
    struct drm_device *device = memory->device;
    uint64_t address = memory->address + (size_t)((char *)pixels.data - memory->bytes);
    pthread_mutex_lock(&device->submit_lock);
    if (device->capture.file)
        fprintf(device->capture.file, "%s %" PRIx64 " %x %x %x%s %s\n",
                *place ? "tiled" : "picture", address, rect.width, rect.height,
                (uint32_t)pixels.stride, place, util_format_info(pixels.format)->name);
    pthread_mutex_unlock(&device->submit_lock);
}

void drm_capture_picture(const struct drm_memory *memory, struct device_rect rect,
                         struct util_pixels pixels)
{
    if (memory->device->capture.path)
        write_picture(memory, rect, pixels, "");
}

void drm_capture_tiled_picture(const struct drm_memory *memory, struct device_rect rect,
                               struct util_pixels image, bool top_down)
{
    char place[32];
    if (!memory->device->capture.path)
        return;
    snprintf(place, sizeof(place), " %x %x %x", rect.x, rect.y, top_down);
    write_picture(memory, rect, image, place);
}
