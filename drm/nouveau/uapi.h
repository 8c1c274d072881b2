/* nouveau's ioctls. libdrm's header has their structures, but not their requests. */
#pragma once

#include <stdint.h>

#include <nouveau_drm.h>

#define NOUVEAU_REQUEST(direction, name, structure)                                                \
    DRM_##direction(DRM_COMMAND_BASE + DRM_NOUVEAU_##name, struct drm_nouveau_##structure)

#define NOUVEAU_IOCTL_GETPARAM NOUVEAU_REQUEST(IOWR, GETPARAM, getparam)
#define NOUVEAU_IOCTL_CHANNEL_ALLOC NOUVEAU_REQUEST(IOWR, CHANNEL_ALLOC, channel_alloc)
#define NOUVEAU_IOCTL_CHANNEL_FREE NOUVEAU_REQUEST(IOW, CHANNEL_FREE, channel_free)
#define NOUVEAU_IOCTL_GROBJ_ALLOC NOUVEAU_REQUEST(IOW, GROBJ_ALLOC, grobj_alloc)
#define NOUVEAU_IOCTL_NOTIFIEROBJ_ALLOC NOUVEAU_REQUEST(IOWR, NOTIFIEROBJ_ALLOC, notifierobj_alloc)
#define NOUVEAU_IOCTL_GPUOBJ_FREE NOUVEAU_REQUEST(IOW, GPUOBJ_FREE, gpuobj_free)
#define NOUVEAU_IOCTL_GEM_NEW NOUVEAU_REQUEST(IOWR, GEM_NEW, gem_new)
#define NOUVEAU_IOCTL_GEM_PUSHBUF NOUVEAU_REQUEST(IOWR, GEM_PUSHBUF, gem_pushbuf)
#define NOUVEAU_IOCTL_GEM_CPU_PREP NOUVEAU_REQUEST(IOW, GEM_CPU_PREP, gem_cpu_prep)
#define NOUVEAU_IOCTL_GEM_CPU_FINI NOUVEAU_REQUEST(IOW, GEM_CPU_FINI, gem_cpu_fini)
#define NOUVEAU_IOCTL_GEM_INFO NOUVEAU_REQUEST(IOWR, GEM_INFO, gem_info)

#define NOUVEAU_PUSH_NO_PREFETCH (1u << 23) /* a flag in the length of a push */
