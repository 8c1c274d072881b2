/* A job as the kernel hands it to the GPU. Captures and the virtual GPU both have this form. */
#pragma once

#include <stdint.h>

enum { NOUVEAU_OBJECTS = 16 }; /* of one channel */

/* A job's commands are its channel's objects, and then its pushes. */
struct nouveau_objects {
    uint32_t channel; /* never used twice; 0 if this one is free */
    struct {
        uint32_t handle, class;
    } list[NOUVEAU_OBJECTS];
};

struct nouveau_push {
    uint32_t address, size;
};

/* What the kernel knows of a buffer. */
enum nouveau_attribute {
    NOUVEAU_BUFFER_DOMAIN,
    NOUVEAU_BUFFER_TILE_MODE,
    NOUVEAU_BUFFER_TILE_FLAGS
};
