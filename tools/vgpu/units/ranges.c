#include "tools/vgpu/units/ranges.h"

void vgpu_ranges_add(struct vgpu_ranges *set, uint64_t address, uint64_t size)
{
    for (struct vgpu_range *range = set->ranges; range < set->ranges + set->count; range++) {
        if (address <= range->end && address + size >= range->start) {
            *range = (struct vgpu_range){UTIL_MIN(range->start, address),
                                         UTIL_MAX(range->end, address + size)};
            return;
        }
    }
    if (size && set->count < UTIL_COUNT(set->ranges))
        set->ranges[set->count++] = (struct vgpu_range){address, address + size};
}

bool vgpu_ranges_overlap(const struct vgpu_ranges *set, uint64_t address, uint64_t size)
{
    for (unsigned i = 0; i < set->count; i++)
        if (address < set->ranges[i].end && address + size > set->ranges[i].start)
            return true;
    return false;
}
