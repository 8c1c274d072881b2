/* The formats of dma-bufs, and the CPU's access to them. Thread-safe. */
#pragma once

#include "util/format/format.h"

/* These give 0, or UTIL_FORMAT_NONE, for a format that is not shared. */
uint32_t device_format_to_fourcc(enum util_format format);
enum util_format device_format_from_fourcc(uint32_t fourcc);

/* These bracket an access. The first waits for other devices and processes, and both keep the
 * processor's caches in step. They do nothing with -1, or with a file that is plain memory. */
void device_dma_buf_begin(int fd, bool write);
void device_dma_buf_end(int fd, bool write);
