/*
 * The ioctls of the kernel's msm driver that we use. libdrm's header is too old, and the kernel's
 * is not installed on every architecture; a test compares these layouts with it.
 */
#pragma once

#include <drm.h>
#include <stdint.h>

#define MSM_PIPE_3D0 0x10
#define MSM_PIPE_ID_MASK 0xffff

struct drm_msm_timespec {
    int64_t tv_sec, tv_nsec; /* absolute, on CLOCK_MONOTONIC */
};

#define MSM_PARAM_GPU_ID 0x01
#define MSM_PARAM_GMEM_SIZE 0x02
#define MSM_PARAM_CHIP_ID 0x03
#define MSM_PARAM_MAX_FREQ 0x04
#define MSM_PARAM_TIMESTAMP 0x05
#define MSM_PARAM_GMEM_BASE 0x06
#define MSM_PARAM_PRIORITIES 0x07
#define MSM_PARAM_PP_PGTABLE 0x08
#define MSM_PARAM_FAULTS 0x09
#define MSM_PARAM_SUSPENDS 0x0a
#define MSM_PARAM_COMM 0x0c
#define MSM_PARAM_CMDLINE 0x0d

struct drm_msm_param {
    uint32_t pipe, param;
    uint64_t value;
    uint32_t len, pad;
};

#define MSM_BO_SCANOUT 0x00000001
#define MSM_BO_GPU_READONLY 0x00000002
#define MSM_BO_CACHE_MASK 0x000f0000
#define MSM_BO_CACHED 0x00010000
#define MSM_BO_WC 0x00020000
#define MSM_BO_UNCACHED 0x00040000
#define MSM_BO_CACHED_COHERENT 0x00080000

struct drm_msm_gem_new {
    uint64_t size;
    uint32_t flags, handle;
};

#define MSM_INFO_GET_OFFSET 0x00
#define MSM_INFO_GET_IOVA 0x01
#define MSM_INFO_SET_NAME 0x02

struct drm_msm_gem_info {
    uint32_t handle, info;
    uint64_t value;
    uint32_t len, pad;
};

#define MSM_PREP_READ 0x01
#define MSM_PREP_WRITE 0x02
#define MSM_PREP_NOSYNC 0x04

struct drm_msm_gem_cpu_prep {
    uint32_t handle, op;
    struct drm_msm_timespec timeout;
};

struct drm_msm_gem_cpu_fini {
    uint32_t handle;
};

struct drm_msm_gem_submit_reloc {
    uint32_t submit_offset, or ;
    int32_t shift;
    uint32_t reloc_idx;
    uint64_t reloc_offset;
};

#define MSM_SUBMIT_CMD_BUF 0x0001
#define MSM_SUBMIT_CMD_IB_TARGET_BUF 0x0002
#define MSM_SUBMIT_CMD_CTX_RESTORE_BUF 0x0003

struct drm_msm_gem_submit_cmd {
    uint32_t type, submit_idx, submit_offset, size, pad, nr_relocs;
    uint64_t relocs;
};

#define MSM_SUBMIT_BO_READ 0x0001
#define MSM_SUBMIT_BO_WRITE 0x0002
#define MSM_SUBMIT_BO_DUMP 0x0004

struct drm_msm_gem_submit_bo {
    uint32_t flags, handle;
    uint64_t presumed;
};

#define MSM_SUBMIT_NO_IMPLICIT 0x80000000
#define MSM_SUBMIT_FENCE_FD_IN 0x40000000
#define MSM_SUBMIT_FENCE_FD_OUT 0x20000000
#define MSM_SUBMIT_SYNCOBJ_IN 0x08000000
#define MSM_SUBMIT_SYNCOBJ_OUT 0x04000000
#define MSM_SUBMIT_FENCE_SN_IN 0x02000000

#define MSM_SUBMIT_SYNCOBJ_RESET 0x00000001

struct drm_msm_gem_submit_syncobj {
    uint32_t handle, flags;
    uint64_t point;
};

struct drm_msm_gem_submit {
    uint32_t flags, fence, nr_bos, nr_cmds;
    uint64_t bos, cmds;
    int32_t fence_fd;
    uint32_t queueid;
    uint64_t in_syncobjs, out_syncobjs;
    uint32_t nr_in_syncobjs, nr_out_syncobjs, syncobj_stride, pad;
};

struct drm_msm_wait_fence {
    uint32_t fence, pad;
    struct drm_msm_timespec timeout;
    uint32_t queueid;
};

#define MSM_MADV_WILLNEED 0
#define MSM_MADV_DONTNEED 1

struct drm_msm_gem_madvise {
    uint32_t handle, madv, retained;
};

struct drm_msm_submitqueue {
    uint32_t flags, prio, id;
};

#define MSM_SUBMITQUEUE_PARAM_FAULTS 0

struct drm_msm_submitqueue_query {
    uint64_t data;
    uint32_t id, param, len, pad;
};

#define MSM_IOW(number, type) DRM_IOW(DRM_COMMAND_BASE + (number), type)
#define MSM_IOWR(number, type) DRM_IOWR(DRM_COMMAND_BASE + (number), type)

#define DRM_IOCTL_MSM_GET_PARAM MSM_IOWR(0x00, struct drm_msm_param)
#define DRM_IOCTL_MSM_SET_PARAM MSM_IOW(0x01, struct drm_msm_param)
#define DRM_IOCTL_MSM_GEM_NEW MSM_IOWR(0x02, struct drm_msm_gem_new)
#define DRM_IOCTL_MSM_GEM_INFO MSM_IOWR(0x03, struct drm_msm_gem_info)
#define DRM_IOCTL_MSM_GEM_CPU_PREP MSM_IOW(0x04, struct drm_msm_gem_cpu_prep)
#define DRM_IOCTL_MSM_GEM_CPU_FINI MSM_IOW(0x05, struct drm_msm_gem_cpu_fini)
#define DRM_IOCTL_MSM_GEM_SUBMIT MSM_IOWR(0x06, struct drm_msm_gem_submit)
#define DRM_IOCTL_MSM_WAIT_FENCE MSM_IOW(0x07, struct drm_msm_wait_fence)
#define DRM_IOCTL_MSM_GEM_MADVISE MSM_IOWR(0x08, struct drm_msm_gem_madvise)
#define DRM_IOCTL_MSM_SUBMITQUEUE_NEW MSM_IOWR(0x0a, struct drm_msm_submitqueue)
#define DRM_IOCTL_MSM_SUBMITQUEUE_CLOSE MSM_IOW(0x0b, uint32_t)
#define DRM_IOCTL_MSM_SUBMITQUEUE_QUERY MSM_IOW(0x0c, struct drm_msm_submitqueue_query)
