/*
 * What a GPU family gives to the virtual GPU: a kernel side, which is a table of ioctls written
 * against kernel.h, and a GPU side, which runs jobs through job.h and units/. The two sides share
 * nothing but GPU memory and the bytes of a job's commands.
 */
#pragma once

#include "util/text.h"

#include <stdio.h>

struct vgpu_call;
struct vgpu_family;
struct vgpu_job;

struct vgpu_model {
    const char *name; /* as in virtual:MODEL */
    const struct vgpu_family *family;
    const void *details; /* the family's own */
};

struct vgpu_ioctl {
    const char *name; /* for fail= and trace, without a prefix: "GEM_SUBMIT" */
    unsigned long request;
    /*
     * Returns 0 or a positive errno. As in the kernel, the argument is a copy, extended with zeros
     * to the size in `request`. Runs under the kernel's one lock.
     */
    int (*handle)(struct vgpu_call *call, void *argument);
};

struct vgpu_family {
    const struct vgpu_model *models;
    size_t model_count;

    /* The kernel side. VERSION, GET_CAP, GEM_CLOSE, PRIME and sync objects are common. */
    const char *driver;
    int version[3];
    bool has_sync_objects;
    const struct vgpu_ioctl *ioctls;
    size_t ioctl_count;
    size_t file_state_size; /* of vgpu_file_state() */
    unsigned delay_ms;      /* how long a job waits when nothing waits for it */

    /* The GPU side. One thread makes all these calls. */
    size_t gpu_size; /* of vgpu_job.gpu, which starts as zeros and lasts from job to job */
    void (*run)(struct vgpu_job *job);
    bool writes_fences; /* in its commands, so `run` gets idle jobs too */
    /* Prints a captured job, for `drmshader decode`. */
    void (*decode)(struct vgpu_job *job, FILE *output);
    /* Where a pixel lies in a tiled image, if the driver reads such images with the CPU. */
    uint64_t (*tiled_offset)(uint32_t x, uint32_t y, uint32_t stride, uint32_t pixel_bytes);
    /* Names the packet or instruction at which `run` or `decode` stands. */
    void (*locate)(const struct vgpu_job *job, struct util_text *place);
    /* Optional, after the last job: calls vgpu_cover() for what was used, and frees memory. */
    void (*finish)(const struct vgpu_model *model, void *gpu);
};

/* The models of this build. Each returns NULL if there is no such model. */
const struct vgpu_model *vgpu_model_at(size_t index);
const struct vgpu_model *vgpu_model_named(const char *name);
