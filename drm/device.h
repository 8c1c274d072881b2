/* An open GPU: its node, the order of its jobs, and its built-in programs. Thread-safe. */
#pragma once

#include "drm/capture.h"
#include "drm/memory.h"
#include "util/error.h"

enum { DRM_MAX_JOBS = 32 };

/* Each reads a clip position from attribute 0. */
enum drm_builtin {
    DRM_BUILTIN_FILL, /* writes uniform slot 0 */
    DRM_BUILTIN_COPY, /* writes sampler 0, at the coordinates in attribute 1 */
    DRM_BUILTIN_COUNT
};

struct drm_device {
    struct device base;
    struct device_impl impl;
    const struct drm_family *family;
    int fd;
    struct drm_heap heap;

    pthread_mutex_t submit_lock;
    _Atomic uint64_t submitted, finished; /* job numbers */
    _Atomic uint32_t losses; /* a queue is lost when this is not what it was at its creation */
    _Atomic uint32_t resets;
    int64_t resets_counted_at; /* under the submit lock */
    struct drm_capture capture;

    pthread_mutex_t resource_lock; /* for which memory a resource has */
    _Atomic uint32_t renames;      /* how often that has changed */
    _Atomic uint64_t versions;

    pthread_mutex_t builtin_lock;
    struct device_program *builtins[DRM_BUILTIN_COUNT];
};

static inline struct drm_device *drm_device(struct device *device)
{
    return UTIL_CONTAINER(device, struct drm_device, base);
}

/* Owns `fd` if it succeeds. */
struct device *drm_device_create(const struct drm_family *family, const char *path, int fd,
                                 struct util_error *error);

/* Repeats a call that was interrupted. Returns 0 or an errno. */
int drm_ioctl(int fd, unsigned long request, void *argument);

/* Returns false if the time ran out. A job that cannot be waited for loses every queue, and then
 * counts as finished. Job 0 is always finished. */
bool drm_job_wait(struct drm_device *device, uint64_t job, uint64_t nanoseconds);

/* Submits the queue's encoded batch, and stamps its memory with the job's number. */
struct drm_queue;
enum device_result drm_job_submit(struct drm_queue *queue);

/* Returns NULL when out of memory. */
struct device_fence *drm_fence_create(struct drm_device *device, uint64_t job);
extern const struct device_fence_impl drm_fence_impl;

/* Waits for a pipeline's code, and has the family prepare it. */
enum device_result drm_pipeline_prepare(struct drm_device *device,
                                        struct device_pipeline *pipeline);

/* A prepared pipeline that lives as long as the device, or NULL when out of memory. */
struct device_pipeline *drm_builtin_pipeline(struct drm_device *device, enum drm_builtin which,
                                             const struct device_pipeline_state *state);
