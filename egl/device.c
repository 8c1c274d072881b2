#include "egl/device.h"

#include "soft/soft.h"
#include "util/log.h"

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
    if (!name || !strcmp(name, "auto") || !strcmp(name, "cpu"))
        return soft_device_create(error);
    error->status = UTIL_INVALID;
    snprintf(error->message, sizeof(error->message),
             "there is no device '%.128s': this build has only 'cpu', which 'auto' chooses", name);
    return NULL;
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
