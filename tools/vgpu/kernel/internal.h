/* What the files of the common kernel side share. One lock guards all of it. */
#pragma once

#include "tools/vgpu/kernel.h"
#include "tools/vgpu/options.h"

#include <pthread.h>

/* Gives out the lowest free handle from 1, as the kernel does, so that stale handles alias. */
struct vgpu_table {
    void **entries;
    uint32_t capacity;
};

struct vgpu_file {
    int socket;
    unsigned references; /* its threads and its queued jobs */
    unsigned idle_threads, faults;
    bool last_job_failed;
    struct vgpu_table buffers, sync_objects;
    max_align_t state[];
};

struct vgpu_kernel {
    const struct vgpu_model *model;
    struct vgpu_options options;
    FILE *capture, *counters, *shaders;
    void (*on_violation)(const char *message);

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool unplugged;
    unsigned faults, violations;
    uint64_t submitted, finished;
};

extern struct vgpu_kernel vgpu_kernel;

/* ---- server.c ---- */

/* Accepts programs on the socket, in threads of its own. */
bool vgpu_server_start(int listener);
void vgpu_file_unref(struct vgpu_file *file);

/* Moves descriptors between the program and us. `*fd` is the caller's to close. */
int vgpu_take_fd(struct vgpu_call *call, int32_t program_fd, int *fd);
int vgpu_give_fd(struct vgpu_call *call, int fd, int flags, int32_t *program_fd);

/* ---- ioctls.c ---- */

/* `argument` has room for the largest ioctl. `file_fd` is -1 for a request on the node. */
int vgpu_dispatch(struct vgpu_call *call, unsigned long request, void *argument, int file_fd);
bool vgpu_has_ioctl(const struct vgpu_family *family, const char *name);

/* ---- buffer.c ---- */

/* Returns 0 if memory ran out. */
uint32_t vgpu_table_add(struct vgpu_table *table, void *entry);
void *vgpu_table_find(const struct vgpu_table *table, uint32_t handle);

void vgpu_buffer_unref(struct vgpu_buffer *buffer);
struct vgpu_buffer *vgpu_buffer_of_fd(int fd);
int vgpu_buffer_import(struct vgpu_call *call, int fd, uint32_t *handle);
int vgpu_buffer_map(struct vgpu_call *call, uint64_t *offset, uint64_t size, int *fd);

/* ---- queue.c ---- */

bool vgpu_queue_start(void);

/* Runs what is queued, and returns when the GPU side has finished. Call it without the lock. */
void vgpu_queue_stop(void);

/* Makes the jobs up to the fence run without their delay. */
void vgpu_queue_hurry(uint64_t fence);

/* Whether the job hung or was dropped. Old failures are forgotten. */
bool vgpu_fence_failed(uint64_t fence);

/* Waits for `changed`. False once the deadline has passed. */
bool vgpu_sleep(int64_t deadline);

/* ---- sync.c ---- */

extern const struct vgpu_ioctl vgpu_sync_ioctls[];
extern const size_t vgpu_sync_ioctl_count;

void vgpu_sync_files_signal(void);
bool vgpu_sync_file_fence(int fd, uint64_t *fence);
/* 0 while it is pending, then 1 or a negative errno. */
int vgpu_sync_file_status(int fd);

/* ---- tree.c ---- */

/* Fills the folder with the device's part of /dev and /sys. */
bool vgpu_tree_create(const char *root, const struct vgpu_model *model);
void vgpu_tree_remove(const char *root);
