/*
 * The ioctls of the kernel's lima driver. Its header is not installed on every architecture; a test
 * compares these layouts with it.
 */
#pragma once

#include <drm.h>
#include <stdint.h>

#define DRM_LIMA_PARAM_GPU_ID 0
#define DRM_LIMA_PARAM_NUM_PP 1
#define DRM_LIMA_PARAM_GP_VERSION 2
#define DRM_LIMA_PARAM_PP_VERSION 3

#define DRM_LIMA_PARAM_GPU_ID_MALI400 1
#define DRM_LIMA_PARAM_GPU_ID_MALI450 2

struct drm_lima_get_param {
    uint32_t param, pad;
    uint64_t value;
};

#define LIMA_BO_FLAG_HEAP 1 /* the size is a limit, up to which the kernel grows it on demand */

struct drm_lima_gem_create {
    uint32_t size, flags, handle, pad;
};

struct drm_lima_gem_info {
    uint32_t handle, va;
    uint64_t offset;
};

#define LIMA_SUBMIT_BO_READ 1
#define LIMA_SUBMIT_BO_WRITE 2

struct drm_lima_gem_submit_bo {
    uint32_t handle, flags;
};

#define LIMA_GP_FRAME_REG_NUM 6
#define LIMA_PP_FRAME_REG_NUM 23
#define LIMA_PP_WB_REG_NUM 12

struct drm_lima_gp_frame {
    uint32_t frame[LIMA_GP_FRAME_REG_NUM];
};

struct drm_lima_m400_pp_frame {
    uint32_t frame[LIMA_PP_FRAME_REG_NUM];
    uint32_t num_pp;
    uint32_t wb[3 * LIMA_PP_WB_REG_NUM];
    uint32_t plbu_array_address[4];
    uint32_t fragment_stack_address[4];
};

struct drm_lima_m450_pp_frame {
    uint32_t frame[LIMA_PP_FRAME_REG_NUM];
    uint32_t num_pp;
    uint32_t wb[3 * LIMA_PP_WB_REG_NUM];
    uint32_t use_dlbu, _pad;
    union {
        uint32_t plbu_array_address[8];
        uint32_t dlbu_regs[4];
    };
    uint32_t fragment_stack_address[8];
};

#define LIMA_PIPE_GP 0
#define LIMA_PIPE_PP 1

#define LIMA_SUBMIT_FLAG_EXPLICIT_FENCE 1

struct drm_lima_gem_submit {
    uint32_t ctx, pipe, nr_bos, frame_size;
    uint64_t bos, frame;
    uint32_t flags, out_sync, in_sync[2];
};

#define LIMA_GEM_WAIT_READ 1
#define LIMA_GEM_WAIT_WRITE 2

struct drm_lima_gem_wait {
    uint32_t handle, op;
    int64_t timeout_ns; /* absolute, on CLOCK_MONOTONIC */
};

struct drm_lima_ctx_create {
    uint32_t id, _pad;
};

struct drm_lima_ctx_free {
    uint32_t id, _pad;
};

#define DRM_IOCTL_LIMA_GET_PARAM DRM_IOWR(DRM_COMMAND_BASE + 0, struct drm_lima_get_param)
#define DRM_IOCTL_LIMA_GEM_CREATE DRM_IOWR(DRM_COMMAND_BASE + 1, struct drm_lima_gem_create)
#define DRM_IOCTL_LIMA_GEM_INFO DRM_IOWR(DRM_COMMAND_BASE + 2, struct drm_lima_gem_info)
#define DRM_IOCTL_LIMA_GEM_SUBMIT DRM_IOW(DRM_COMMAND_BASE + 3, struct drm_lima_gem_submit)
#define DRM_IOCTL_LIMA_GEM_WAIT DRM_IOW(DRM_COMMAND_BASE + 4, struct drm_lima_gem_wait)
#define DRM_IOCTL_LIMA_CTX_CREATE DRM_IOR(DRM_COMMAND_BASE + 5, struct drm_lima_ctx_create)
#define DRM_IOCTL_LIMA_CTX_FREE DRM_IOW(DRM_COMMAND_BASE + 6, struct drm_lima_ctx_free)
