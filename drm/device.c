/* The lifetime of a GPU device, and what every part needs to talk to its kernel driver. */
#include "drm/family.h"
#include "util/thread.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A kernel that keeps asking for another try is not waited for for ever. */
enum { MOST_TRIES = 10000 };

int drm_ioctl(int fd, unsigned long request, void *argument)
{
    for (unsigned tries = 0; ioctl(fd, request, argument) != 0;) {
        if (errno != EINTR && (errno != EAGAIN || ++tries == MOST_TRIES))
            return errno;
    }
    return 0;
}

enum device_result drm_pipeline_prepare(struct drm_device *device, struct device_pipeline *pipeline)
{
    if (atomic_load_explicit(&pipeline->prepared, memory_order_acquire))
        return DEVICE_OK;
    for (int stage = 0; stage < COMPILER_STAGE_COUNT; stage++) {
        if (!pipeline->variants[stage])
            continue;
        if (!device_variant_code(pipeline->variants[stage]))
            return device_variant_check(pipeline->variants[stage], NULL);
    }
    if (!device->family->prepare)
        return DEVICE_OK;
    void *prepared = device->family->prepare(device, pipeline), *first = NULL;
    if (!prepared)
        return DEVICE_OUT_OF_MEMORY;
    if (!atomic_compare_exchange_strong(&pipeline->prepared, &first, prepared))
        free(prepared);
    return DEVICE_OK;
}

static void release(struct drm_device *device)
{
    drm_heap_finish(device);
    drm_capture_finish(&device->capture);
    pthread_mutex_destroy(&device->submit_lock);
    pthread_mutex_destroy(&device->resource_lock);
    pthread_mutex_destroy(&device->builtin_lock);
    free(device);
}

static void destroy(struct device *base)
{
    struct drm_device *device = drm_device(base);
    int fd = device->fd;
    for (unsigned i = 0; i < DRM_BUILTIN_COUNT; i++)
        device_program_unref(device->builtins[i]);
    if (device->family->finish)
        device->family->finish(device);
    release(device);
    close(fd);
}

struct device *drm_device_create(const struct drm_family *family, const char *path, int fd,
                                 struct util_error *error)
{
    struct drm_device *device = calloc(1, family->device_size);
    if (!device) {
        util_refuse(error, UTIL_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    device->impl = (struct device_impl){destroy, family->compiler, &drm_queue_impl,
                                        &drm_resource_impl, &drm_fence_impl};
    device->base.impl = &device->impl;
    device->base.compiles_in_background = util_processor_count() > 1;
    device->base.caps =
        (struct device_caps){.shader = {.vertex_attributes = COMPILER_MAX_ATTRIBUTES,
                                        .combined_samplers = COMPILER_MAX_SAMPLERS,
                                        .draw_buffers = 1,
                                        .extensions = COMPILER_OES_STANDARD_DERIVATIVES |
                                                      COMPILER_OES_EGL_IMAGE_EXTERNAL},
                             .max_samples = 1,
                             .subpixel_bits = 4,
                             .texture_targets = 1 << COMPILER_TARGET_2D | 1 << COMPILER_TARGET_CUBE,
                             .modifier_count = 1};
    snprintf(device->base.node, sizeof(device->base.node), "%s", path);
    device->family = family;
    device->fd = fd;
    pthread_mutex_init(&device->submit_lock, NULL);
    pthread_mutex_init(&device->resource_lock, NULL);
    pthread_mutex_init(&device->builtin_lock, NULL);
    drm_heap_init(&device->heap);
    drm_capture_init(&device->capture);
    if (!family->init(device, error)) {
        release(device);
        return NULL;
    }
    device->base.caps.formats[UTIL_FORMAT_R8] |= DEVICE_USE_BUFFER;
    if (family->count_resets)
        device->resets = family->count_resets(device);
    return &device->base;
}
