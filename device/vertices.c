#include "device/vertices.h"

#include <string.h>

#define SCAN(type)                                                                                 \
    for (uint32_t i = 0; i < count; i++) {                                                         \
        type index;                                                                                \
        memcpy(&index, (const char *)indices + i * sizeof(type), sizeof(type));                    \
        range.min = UTIL_MIN(range.min, index);                                                    \
        range.max = UTIL_MAX(range.max, index);                                                    \
    }

struct device_range device_scan_indices(const void *indices, uint32_t index_size, uint32_t count)
{
    struct device_range range = {UINT32_MAX, 0};
    if (index_size == 1)
        SCAN(uint8_t)
    else if (index_size == 2)
        SCAN(uint16_t)
    else
        SCAN(uint32_t)
    return range;
}
