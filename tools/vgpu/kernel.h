/*
 * The part of a DRM kernel driver that all families share, for use in their ioctl handlers.
 * Functions that return int give 0 or a positive errno, unless they say otherwise.
 *
 * All jobs run in the order of their submission, so a fence is a job's number: it has signalled
 * once that job has finished. Fence 0 has always signalled.
 */
#pragma once

#include "tools/vgpu/family.h"
#include "tools/vgpu/job.h"
#include "util/clock.h"

#include <sys/types.h>

#define VGPU_PAGE 4096u
#define VGPU_FIRST_ADDRESS UINT64_C(0x01000000)
#define VGPU_END_ADDRESS UINT64_C(0xf0000000)

/* One ioctl of the program. */
struct vgpu_call {
    const struct vgpu_model *model;
    struct vgpu_file *file; /* one open() of the node */
    const char *name;
    int channel;
};

/* The family's own state of this open file. It starts as zeros. */
void *vgpu_file_state(struct vgpu_call *call);

/* How many jobs hung or broke a rule: this file's, and everybody's. */
unsigned vgpu_file_faults(const struct vgpu_call *call);
unsigned vgpu_device_faults(void);

/* Whether the rules that Mesa is known to break are off. */
bool vgpu_is_lenient(void);

/* Whether a context may go on after a hang, where that depends on the kernel's version. */
bool vgpu_is_forgiving(void);

/* Returns `error`, and prints the reason if tracing is on. */
int vgpu_refuse(const struct vgpu_call *call, int error, const char *format, ...) UTIL_PRINTF(3, 4);

/* ---- The program's memory ---- */

int vgpu_copy_in(struct vgpu_call *call, void *data, uint64_t pointer, size_t size);
int vgpu_copy_out(struct vgpu_call *call, uint64_t pointer, const void *data, size_t size);

/* Copies an array to memory that the caller frees. `*data` is NULL after a failure. */
int vgpu_copy_array(struct vgpu_call *call, void **data, uint64_t pointer, size_t count,
                    size_t element_size);

/* ---- Buffers ---- */

struct vgpu_buffer {
    uint64_t address; /* on the GPU; the same for every file, and never changes */
    uint64_t size;    /* whole pages */
    uint8_t *data;
    uint32_t attributes[VGPU_ATTRIBUTES]; /* the family's own; jobs and captures get a copy */
    uint64_t last_use, last_write;        /* fences */

    /* The common part's own. */
    struct vgpu_buffer *next;
    unsigned references;
    int fd;
    ino_t inode;
};

/* Makes a buffer of zeros, with an unused page after it. `alignment` may be 0. */
int vgpu_buffer_create(struct vgpu_call *call, uint64_t size, uint64_t alignment, uint32_t *handle);

/* NULL if the file has no such handle. */
struct vgpu_buffer *vgpu_buffer_find(struct vgpu_call *call, uint32_t handle);

/* No handle of the file is greater. */
uint32_t vgpu_buffer_last_handle(const struct vgpu_call *call);

/* The offset at which mmap() of the node maps the buffer. */
uint64_t vgpu_buffer_map_offset(const struct vgpu_buffer *buffer);

/* ---- Jobs and fences ---- */

struct vgpu_use {
    struct vgpu_buffer *buffer;
    enum vgpu_access access;
    bool unfenced; /* the job can reach it, but a wait for the buffer does not wait for the job */
};

/* Fills uses[count]. Returns false if the buffer is among the earlier ones. */
bool vgpu_use_buffer(struct vgpu_use *uses, size_t count, struct vgpu_buffer *buffer, bool writes);

/*
 * Queues a job that may touch only these buffers. `commands` is whatever the family's GPU side
 * needs to start; it is copied, and goes into captures, so it must hold no pointer. The job is
 * dropped if, when its turn comes, the file has had more than `most_faults`.
 */
int vgpu_submit(struct vgpu_call *call, const struct vgpu_use *uses, size_t use_count,
                const void *commands, size_t commands_size, unsigned most_faults, uint64_t *fence);

bool vgpu_fence_signalled(uint64_t fence);

/*
 * Makes the jobs up to the fence run now, and waits until util_now() reaches the deadline. Returns
 * 0, ETIMEDOUT or ENODEV. A deadline in the past only asks. Other ioctls run meanwhile, so a
 * buffer found before the wait must be looked up again.
 */
int vgpu_fence_wait(uint64_t fence, int64_t deadline);

/* The same for the jobs that write a buffer, or for all that use it. A mere question gets EBUSY. */
int vgpu_buffer_wait(const struct vgpu_buffer *buffer, bool to_write, int64_t deadline);

/* Sync files, by their descriptor in the program. */
int vgpu_sync_file_export(struct vgpu_call *call, uint64_t fence, int32_t *program_fd);
int vgpu_sync_file_import(struct vgpu_call *call, int32_t program_fd, uint64_t *fence);

struct vgpu_sync_object {
    bool has_fence;
    uint64_t fence;
};

/* NULL if the file has no such handle. After changing it, call vgpu_sync_object_changed(). */
struct vgpu_sync_object *vgpu_sync_object_find(struct vgpu_call *call, uint32_t handle);
void vgpu_sync_object_changed(void);
