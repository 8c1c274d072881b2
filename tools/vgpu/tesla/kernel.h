/* The nouveau kernel side, and what it gives to the GPU side. */
#pragma once

#include "tools/vgpu/family.h"

#define TESLA_CHANNELS 16 /* of one file */
#define TESLA_OBJECTS 16  /* of one channel */
#define TESLA_IOCTLS 11

struct tesla_model {
    uint32_t chipset, pci_device, units, memory_mib, class_3d, class_compute;
    uint32_t registers; /* of one processor */
};

/* A buffer's attributes. */
enum tesla_attribute { TESLA_DOMAIN, TESLA_TILE_MODE, TESLA_TILE_FLAGS };

struct tesla_objects {
    uint32_t channel; /* never used twice; 0 if this one is free */
    struct {
        uint32_t handle, class;
    } list[TESLA_OBJECTS];
};

struct tesla_file {
    struct tesla_objects channels[TESLA_CHANNELS];
};

/* A job's commands are a struct tesla_objects, and then these. */
struct tesla_push {
    uint32_t address, size;
};

extern const struct vgpu_ioctl tesla_ioctls[TESLA_IOCTLS];
