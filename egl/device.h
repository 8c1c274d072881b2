/* The choice of device. Thread-safe. */
#pragma once

#include "device/device.h"
#include "util/arena.h"

/* Makes the named device; NULL stands for DRMSHADER_DEVICE, and then for "auto". A device that is
 * named and missing is an error. */
struct device *egl_device_create(const char *name, struct util_error *error);

/* The one device that all displays share, so that they share its threads and compiled code. It is
 * made at the first reference, and destroyed with the last. */
struct device *egl_device_open(struct util_error *error);
struct device *egl_device_ref(struct device *device);
void egl_device_unref(struct device *device);

/* For the child of a fork. False means that the device is the parent's, and has been forgotten. */
bool egl_device_keep_after_fork(void);
