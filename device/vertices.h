/* Which vertices a draw names, and which an array has. All functions are pure. */
#pragma once

#include "util/macros.h"

struct device_range {
    uint32_t min, max;
};

/* Of at least one index of 1, 2 or 4 bytes, at any alignment. */
struct device_range device_scan_indices(const void *indices, uint32_t index_size, uint32_t count);

/* How many whole elements lie in `size` bytes. With a stride of 0, one is enough for all. */
static inline uint32_t device_count_elements(size_t size, uint32_t element_bytes, uint32_t stride)
{
    if (size < element_bytes)
        return 0;
    size_t last = stride ? (size - element_bytes) / stride : UINT32_MAX;
    return (uint32_t)UTIL_MIN(last, (size_t)UINT32_MAX - 1) + 1;
}
