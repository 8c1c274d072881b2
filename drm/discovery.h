/* Finding and opening GPUs. Thread-safe. */
#pragma once

#include "device/device.h"
#include "util/arena.h"

/* Opens a render node. Fills `error` when it returns NULL. */
struct device *drm_device_open(const char *path, struct util_error *error);

/* Opens the first supported GPU, or returns NULL. Either way, `reason` has a sentence on why. */
struct device *drm_device_choose(struct util_error *reason);
