/* The CPU's access to a dma-buf. Thread-safe. */
#pragma once

#include "util/macros.h"

/* These bracket an access. The first waits for other devices and processes, and both keep the
 * processor's caches in step. They do nothing with -1, or with a file that is plain memory. */
void device_dma_buf_begin(int fd, bool write);
void device_dma_buf_end(int fd, bool write);
