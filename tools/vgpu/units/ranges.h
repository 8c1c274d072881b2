/* A set of GPU addresses, for rules about caches: what was written since the last flush. */
#pragma once

#include "util/macros.h"

/* Zeros are the empty set. Once it is full it forgets what is added, which errs on the mild side.
 */
struct vgpu_ranges {
    unsigned count;
    struct vgpu_range {
        uint64_t start, end;
    } ranges[128];
};

void vgpu_ranges_add(struct vgpu_ranges *set, uint64_t address, uint64_t size);
bool vgpu_ranges_overlap(const struct vgpu_ranges *set, uint64_t address, uint64_t size);
