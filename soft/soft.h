/* The CPU device: a tiled, threaded renderer that runs compiled kernels. */
#pragma once

#include "device/device.h"

/* Reads DRMSHADER_LAYOUT, DRMSHADER_ISA and DRMSHADER_THREADS, and fails on a value that it cannot
 * obey. Starts no thread and does not load LLVM. */
struct device *soft_device_create(struct util_error *error);
