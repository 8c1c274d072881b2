/* Writes the lines of a capture, for the driver and the simulator. docs/selftest.md has them. */
#pragma once

#include "util/macros.h"

#include <stdio.h>

/* The first line is these two, a space and the model. */
#define DRM_CAPTURE_MAGIC "drmshader capture "
#define DRM_CAPTURE_VERSION "1"

enum { DRM_CAPTURE_ATTRIBUTES = 4 };

void drm_capture_write_header(FILE *file, const char *model);
void drm_capture_write_job(FILE *file, uint64_t number, size_t buffer_count, const void *commands,
                           size_t size);
/* Without `bytes`, the buffer is kept as earlier jobs left it. */
void drm_capture_write_buffer(FILE *file, uint64_t address, uint64_t size, uint32_t access,
                              const uint32_t attributes[DRM_CAPTURE_ATTRIBUTES], const char *bytes);
