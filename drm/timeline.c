/*
 * The order of a device's jobs. All queues submit to one timeline, so one number says when a piece
 * of memory was last used, and one comparison whether that is over.
 */
#include "drm/family.h"
#include "util/clock.h"
#include "util/log.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Kernels end a hung job within seconds. This is for one that does not. */
#define LONGEST_WAIT (UINT64_C(120) * 1000000000)
#define RESET_INTERVAL 250000000
#define WAIT_TRIES 3

struct drm_fence {
    struct device_fence base;
    uint64_t job;
};

static void lose(struct drm_device *device, const char *what, int error)
{
    util_debug(UTIL_DEBUG_DEVICE, "the GPU is lost: %s: %s", what, strerror(error));
    device->losses++;
}

static void look_for_reset(struct drm_device *device)
{
    if (!device->family->count_resets)
        return;
    uint32_t known = device->resets, count = device->family->count_resets(device);
    if (count > known && atomic_compare_exchange_strong(&device->resets, &known, count))
        lose(device, "a job hung", ETIMEDOUT);
}

bool drm_job_wait(struct drm_device *device, uint64_t job, uint64_t nanoseconds)
{
    uint64_t finished = device->finished;
    if (job <= finished)
        return true;
    int64_t deadline = nanoseconds ? util_now() + (int64_t)UTIL_MIN(nanoseconds, LONGEST_WAIT) : 0;
    /* Giving up frees memory that the job may still use, so one failure is not enough. */
    int error = EAGAIN;
    for (unsigned i = 0; i < WAIT_TRIES && error && error != ETIMEDOUT; i++)
        error = device->family->wait(device, job, deadline);
    if (error == ETIMEDOUT && nanoseconds < LONGEST_WAIT)
        return false;
    if (error)
        lose(device, "waiting for a job", error);
    else if (nanoseconds)
        look_for_reset(device);
    while (finished < job && !atomic_compare_exchange_weak(&device->finished, &finished, job))
        ;
    return true;
}

static bool make_list(struct drm_queue *queue)
{
    uint32_t capacity = queue->batch.buffers.capacity + DRM_LATE_BUFFERS;
    if (capacity <= queue->listed_capacity)
        return true;
    void *listed = realloc(queue->listed, capacity * queue->device->family->listed_size);
    if (listed) {
        queue->listed = listed;
        queue->listed_capacity = capacity;
    }
    return listed;
}

enum device_result drm_job_submit(struct drm_queue *queue)
{
    struct drm_device *device = queue->device;
    if (!make_list(queue))
        return DEVICE_OUT_OF_MEMORY;
    pthread_mutex_lock(&device->submit_lock);
    uint64_t job = device->submitted + 1;
    if (job > device->finished + DRM_MAX_JOBS)
        drm_job_wait(device, job - DRM_MAX_JOBS / 2, UINT64_MAX);
    int error = device->family->submit(queue, job);
    if (!error) {
        device->submitted = queue->last_job = job;
        for (uint32_t i = 0; i < queue->batch.memories.count; i++) {
            const struct drm_use *use = &queue->batch.memories.list[i];
            struct drm_memory *memory = use->object;
            memory->last_use = job;
            memory->lacks_zeros = false;
            if (use->access & DRM_WRITE)
                memory->last_write = job;
        }
        int64_t now = util_now();
        if (now - device->resets_counted_at > RESET_INTERVAL) {
            device->resets_counted_at = now;
            look_for_reset(device);
        }
    }
    pthread_mutex_unlock(&device->submit_lock);
    if (error == ENOMEM || error == ENOSPC)
        return DEVICE_OUT_OF_MEMORY;
    if (error)
        lose(device, "submitting a job", error);
    return error ? DEVICE_LOST : DEVICE_OK;
}

struct device_fence *drm_fence_create(struct drm_device *device, uint64_t job)
{
    struct drm_fence *fence = malloc(sizeof(*fence));
    if (!fence)
        return NULL;
    *fence = (struct drm_fence){{&device->base, 1}, job};
    return &fence->base;
}

static bool wait_fence(struct device_fence *fence, uint64_t nanoseconds)
{
    return drm_job_wait(drm_device(fence->device),
                        UTIL_CONTAINER(fence, struct drm_fence, base)->job, nanoseconds);
}

static void destroy_fence(struct device_fence *fence)
{
    free(UTIL_CONTAINER(fence, struct drm_fence, base));
}

const struct device_fence_impl drm_fence_impl = {wait_fence, destroy_fence};
