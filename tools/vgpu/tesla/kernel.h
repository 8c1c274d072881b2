/* The nouveau kernel side, and what it gives to the GPU side. */
#pragma once

#include "drm/nouveau/job.h"
#include "tools/vgpu/family.h"

#define TESLA_CHANNELS 16 /* of one file */
#define TESLA_IOCTLS 11

struct tesla_model {
    uint32_t chipset, pci_device, units, memory_mib, class_3d, class_compute;
    uint32_t registers; /* of one processor */
};

struct tesla_file {
    struct nouveau_objects channels[TESLA_CHANNELS];
    unsigned faults[TESLA_CHANNELS]; /* the file's, when each was made */
};

extern const struct vgpu_ioctl tesla_ioctls[TESLA_IOCTLS];
