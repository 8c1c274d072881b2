/*
 * Records a device's jobs in the file that DRMSHADER_CAPTURE names, so that `drmshader decode` and
 * `drmshader replay` can read what a real GPU was given. docs/selftest.md has the format.
 */
#pragma once

#include "device/device.h"
#include "drm/capture_file.h"

struct drm_buffer;
struct drm_memory;
struct drm_queue;

/* Under the device's submit lock. */
struct drm_capture {
    const char *path; /* NULL if nothing is recorded */
    FILE *file;
    uint64_t jobs;
};

struct drm_captured_job {
    const char *model; /* as in virtual:MODEL */
    const void *commands;
    size_t size;
    /* Optional: what else the GPU knows of a buffer, such as its tiling. They start as zeros. */
    void (*describe)(const struct drm_buffer *buffer, uint32_t access,
                     uint32_t attributes[DRM_CAPTURE_ATTRIBUTES]);
    /* The submit's first job may be running, and changing what this one reads. */
    bool continues;
};

void drm_capture_init(struct drm_capture *capture);
void drm_capture_finish(struct drm_capture *capture);

/*
 * For a family's `submit`, before each ioctl that starts a job with the batch's buffers, and only
 * if `device->capture.path` is set. It waits for earlier submits, whose results it records.
 */
void drm_capture_job(struct drm_queue *queue, const struct drm_captured_job *job);

/* Notes that the program reads these rows of the memory, or this rectangle of a tiled image. */
void drm_capture_picture(const struct drm_memory *memory, struct device_rect rect,
                         struct util_pixels pixels);
void drm_capture_tiled_picture(const struct drm_memory *memory, struct device_rect rect,
                               struct util_pixels image, bool top_down);
