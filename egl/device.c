#include "egl/device.h"

#include "drm/discovery.h"
#include "soft/soft.h"
#include "util/error.h"
#include "util/log.h"
#include "util/pool.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *shared;
static size_t references;

struct device *egl_device_create(const char *name, struct util_error *error)
{
    if (!name)
        name = util_environment("DRMSHADER_DEVICE");
    struct util_error why = {.message = "it was asked for"};
    struct device *device = NULL;
    if (!name || !strcmp(name, "auto")) {
        device = drm_device_choose(&why);
        if (!device)
            device = soft_device_create(error);
    } else if (!strcmp(name, "cpu")) {
        device = soft_device_create(error);
    } else if (name[0] == '/') {
        device = drm_device_open(name, error);
    } else {
        util_refuse(error, UTIL_INVALID,
                    "there is no device '%.128s': a device is auto, cpu, or a render node's path",
                    name);
    }
    if (device)
        snprintf(device->reason, sizeof(device->reason), "%s", why.message);
    return device;
}

struct device *egl_device_open(struct util_error *error)
{
    pthread_mutex_lock(&lock);
    if (!shared) {
        shared = egl_device_create(NULL, error);
        util_debug(UTIL_DEBUG_DEVICE, "device: %s", shared ? shared->name : error->message);
    }
    struct device *device = shared;
    references += device != NULL;
    pthread_mutex_unlock(&lock);
    return device;
}

struct device *egl_device_ref(struct device *device)
{
    pthread_mutex_lock(&lock);
    references++;
    pthread_mutex_unlock(&lock);
    return device;
}

void egl_device_unref(struct device *device)
{
    pthread_mutex_lock(&lock);
    bool last = --references == 0;
    if (last)
        shared = NULL;
    pthread_mutex_unlock(&lock);
    if (last)
        device_destroy(device);
}

bool egl_device_keep_after_fork(void)
{
    /* A thread that was opening the device is not here to finish. */
    pthread_mutex_init(&lock, NULL);
    if (shared && shared->node[0]) {
        shared = NULL;
        references = 0;
        return false;
    }
    if (shared)
        util_pool_forget_workers(shared->pool);
    return true;
}
