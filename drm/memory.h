/*
 * GPU memory. Small pieces share a kernel buffer, and a piece that is released is used again once
 * the GPU has finished with it. It is mapped, unless the family keeps it from the CPU. Thread-safe.
 */
#pragma once

#include "device/implementation.h"

struct drm_device;

/* Kinds never share a buffer. A family may add its own, for placement or tiling. */
enum { DRM_KIND_DATA, DRM_KIND_CODE, DRM_KIND_FAMILY };

/* A kernel buffer. */
struct drm_buffer {
    uint32_t handle, kind;
    size_t size;
    uint64_t address;
    char *bytes;
    int dma_buf;   /* -1 until it is shared */
    bool gpu_only; /* it is not mapped, and need not start as zeros */
    uint32_t piece_count, free_count;
    struct drm_memory *pieces;
    struct drm_buffer *next_shared;
};

/* A piece is aligned to its size rounded up to a power of two, from 256 bytes to a page. */
struct drm_memory {
    struct drm_buffer *buffer;
    uint64_t address;
    char *bytes;
    size_t size;
    _Atomic uint32_t references;
    _Atomic uint64_t last_use, last_write; /* jobs */
    /* Only the GPU can write the zeros that were asked for. The family's `submit` has it do so
     * ahead of the first job that uses the memory. */
    bool lacks_zeros;

    struct drm_device *device;
    struct drm_memory *previous, *next; /* while it is free */
    int64_t freed_at;                   /* 0 if it has never been used */
};

enum { DRM_SIZE_CLASSES = 80 };

struct drm_heap {
    pthread_mutex_t lock;
    struct drm_free_list {
        struct drm_memory *first, *last; /* the first was released the longest ago */
    } free[DRM_SIZE_CLASSES];
    struct drm_buffer *shared;
    int64_t trimmed_at;
    size_t free_bytes;
};

enum drm_memory_flags {
    DRM_MEMORY_ZEROED = 1 << 0,
    DRM_MEMORY_ALONE = 1 << 1, /* a new buffer of its own, which may be exported */
};

void drm_heap_init(struct drm_heap *heap);
void drm_heap_finish(struct drm_device *device);

/* Returns NULL when out of memory. */
struct drm_memory *drm_memory_create(struct drm_device *device, size_t size, uint32_t kind,
                                     uint32_t flags);
struct drm_memory *drm_memory_ref(struct drm_memory *memory);
/* Accepts NULL. The GPU may still be using it. */
void drm_memory_unref(struct drm_memory *memory);

/* The whole of a dma-buf, whose descriptor stays the caller's. Returns 0 or an errno. */
int drm_memory_import(struct drm_device *device, int dma_buf, struct drm_memory **memory);
/* Returns a descriptor that stays the buffer's, or -1. */
int drm_memory_export(struct drm_memory *memory);
