/* One attachment's part of a tile. It is brought into planes only if a draw needs it there. */
#pragma once

#include "soft/queue.h"

enum soft_content {
    SOFT_IN_MEMORY,
    SOFT_UNDEFINED,
    SOFT_SOLID,    /* every pixel is `value` */
    SOFT_RESIDENT, /* in the planes */
};

struct soft_planes {
    const struct soft_attachment *attachment;
    const struct soft_routines *routines;
    struct device_rect rect; /* the tile, inside the pass */
    uint32_t *words;
    enum soft_content content;
    bool changed;
    uint32_t value[4];
};

static inline size_t soft_planes_bytes(const struct soft_attachment *attachment)
{
    return (size_t)attachment->surface.words * attachment->surface.samples * KERNEL_PLANE_BYTES;
}

/* Applies the attachment's load operation. The first four members must be set. */
void soft_planes_begin(struct soft_planes *planes);

/* `replaced` promises that the caller writes every pixel. */
void soft_planes_make_resident(struct soft_planes *planes, bool replaced);

void soft_planes_clear(struct soft_planes *planes, const struct soft_fill *fill,
                       const struct soft_bounds *bounds);

/* Stores and resolves. */
void soft_planes_end(struct soft_planes *planes);

/* Would beginning and ending leave memory as it is? */
bool soft_planes_are_current(const struct soft_attachment *attachment, struct device_rect rect);
