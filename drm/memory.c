/*
 * One mechanism serves as both cache and suballocator: a list of free pieces for each size. A
 * buffer holds many small pieces or one large one, and goes back to the kernel when all of them
 * have been free for a while.
 */
#include "drm/family.h"
#include "util/clock.h"

#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SMALLEST = 256,
    LARGEST_SMALL = 16 << 10,
    SMALL_CLASSES = 7,
    SLAB_BYTES = 64 << 10,
    LARGEST = 1 << 30,
    MOST_FREE_BYTES = 64 << 20,
    KEPT_NANOSECONDS = 2000000000,
};

/* Small sizes are powers of two. Large ones have four steps to each, and waste less. */
static unsigned size_class(size_t *size)
{
    uint32_t last = (uint32_t)UTIL_MAX(*size, (size_t)SMALLEST) - 1;
    unsigned top = 31 - (unsigned)__builtin_clz(last);
    if (last < LARGEST_SMALL) {
        *size = (size_t)2 << top;
        return top + 1 - (unsigned)__builtin_ctz(SMALLEST);
    }
    uint32_t quarters = last >> (top - 2);
    *size = (size_t)(quarters + 1) << (top - 2);
    return SMALL_CLASSES + 4 * (top - (unsigned)__builtin_ctz(LARGEST_SMALL)) + quarters - 4;
}

static struct drm_free_list *list_for(struct drm_heap *heap, size_t size)
{
    return &heap->free[size_class(&size)];
}

/* Pieces that were never used go first, since they are sure to be idle. */
static void put(struct drm_heap *heap, struct drm_memory *memory)
{
    struct drm_free_list *list = list_for(heap, memory->size);
    memory->previous = memory->freed_at ? list->last : NULL;
    memory->next = memory->freed_at ? NULL : list->first;
    *(memory->previous ? &memory->previous->next : &list->first) = memory;
    *(memory->next ? &memory->next->previous : &list->last) = memory;
    memory->buffer->free_count++;
    heap->free_bytes += memory->size;
}

static void take(struct drm_heap *heap, struct drm_memory *memory)
{
    struct drm_free_list *list = list_for(heap, memory->size);
    *(memory->previous ? &memory->previous->next : &list->first) = memory->next;
    *(memory->next ? &memory->next->previous : &list->last) = memory->previous;
    memory->buffer->free_count--;
    heap->free_bytes -= memory->size;
}

/* The kernel keeps a buffer for as long as a job needs it. */
static void destroy_buffer(struct drm_device *device, struct drm_buffer *buffer)
{
    if (buffer->bytes)
        munmap(buffer->bytes, buffer->size);
    if (buffer->handle)
        drm_ioctl(device->fd, DRM_IOCTL_GEM_CLOSE,
                  &(struct drm_gem_close){.handle = buffer->handle});
    if (buffer->dma_buf >= 0)
        close(buffer->dma_buf);
    free(buffer->pieces);
    free(buffer);
}

static struct drm_buffer *allocate_buffer(size_t size, uint32_t kind, uint32_t piece_count)
{
    struct drm_buffer *buffer = malloc(sizeof(*buffer));
    struct drm_memory *pieces = calloc(piece_count, sizeof(*pieces));
    if (!buffer || !pieces) {
        free(buffer);
        free(pieces);
        return NULL;
    }
    *buffer = (struct drm_buffer){
        .kind = kind, .size = size, .dma_buf = -1, .piece_count = piece_count, .pieces = pieces};
    return buffer;
}

/* Some exporters refuse the mapping of an import, which the GPU can use all the same. */
static int map_buffer(struct drm_device *device, struct drm_buffer *buffer)
{
    uint64_t offset = 0;
    int error = device->family->locate_buffer(device, buffer, &offset);
    if (error)
        return error;
    bool imported = buffer->dma_buf >= 0;
    char *bytes = MAP_FAILED;
    if (!buffer->gpu_only)
        bytes = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
                     imported ? buffer->dma_buf : device->fd, imported ? 0 : (off_t)offset);
    if (bytes == MAP_FAILED && !imported && !buffer->gpu_only)
        return ENOMEM;
    buffer->bytes = bytes == MAP_FAILED ? NULL : bytes;
    size_t size = buffer->size / buffer->piece_count;
    for (uint32_t i = 0; i < buffer->piece_count; i++) {
        buffer->pieces[i] = (struct drm_memory){.buffer = buffer,
                                                .address = buffer->address + i * size,
                                                .bytes = buffer->bytes ? bytes + i * size : NULL,
                                                .size = size,
                                                .device = device};
    }
    return 0;
}

/* Returns the buffers whose pieces are all free, if one of them was released before that time. */
static void trim(struct drm_device *device, int64_t before)
{
    struct drm_heap *heap = &device->heap;
    for (unsigned i = 0; i < DRM_SIZE_CLASSES; i++) {
        for (struct drm_memory *memory = heap->free[i].first, *next; memory; memory = next) {
            struct drm_buffer *buffer = memory->buffer;
            next = memory->next;
            if (memory->freed_at >= before)
                break;
            if (!memory->freed_at || buffer->free_count < buffer->piece_count)
                continue;
            while (next && next->buffer == buffer)
                next = next->next;
            for (uint32_t piece = 0; piece < buffer->piece_count; piece++)
                take(heap, &buffer->pieces[piece]);
            destroy_buffer(device, buffer);
        }
    }
}

static struct drm_memory *grow(struct drm_device *device, size_t size, uint32_t kind, bool alone)
{
    uint32_t count = alone || size > LARGEST_SMALL ? 1 : (uint32_t)(SLAB_BYTES / size);
    struct drm_buffer *buffer = allocate_buffer(size * count, kind, count);
    if (!buffer)
        return NULL;
    int error = device->family->create_buffer(device, buffer);
    if (!error)
        error = map_buffer(device, buffer);
    if (error) {
        device->losses += error == ENODEV;
        destroy_buffer(device, buffer);
        return NULL;
    }
    while (--count)
        put(&device->heap, &buffer->pieces[count]);
    return buffer->pieces;
}

/* Only the oldest piece is tried: if the GPU still uses that, it probably uses the rest. */
static struct drm_memory *reuse(struct drm_device *device, size_t size, uint32_t kind)
{
    struct drm_memory *memory = list_for(&device->heap, size)->first;
    while (memory && memory->buffer->kind != kind)
        memory = memory->next;
    if (!memory || !drm_job_wait(device, memory->last_use, 0))
        return NULL;
    take(&device->heap, memory);
    return memory;
}

struct drm_memory *drm_memory_create(struct drm_device *device, size_t size, uint32_t kind,
                                     uint32_t flags)
{
    if (size > LARGEST)
        return NULL;
    struct drm_heap *heap = &device->heap;
    bool alone = flags & DRM_MEMORY_ALONE;
    size_t rounded = alone ? UTIL_MAX(size, (size_t)LARGEST_SMALL + 1) : size;
    size_class(&rounded);
    pthread_mutex_lock(&heap->lock);
    struct drm_memory *memory = alone ? NULL : reuse(device, rounded, kind);
    if (!memory)
        memory = grow(device, rounded, kind, alone);
    if (!memory) {
        drm_job_wait(device, device->submitted, UINT64_MAX);
        memory = alone ? NULL : reuse(device, rounded, kind);
        trim(device, INT64_MAX);
    }
    if (!memory)
        memory = grow(device, rounded, kind, alone);
    pthread_mutex_unlock(&heap->lock);
    if (!memory)
        return NULL;
    memory->lacks_zeros = flags & DRM_MEMORY_ZEROED && !memory->bytes;
    if (flags & DRM_MEMORY_ZEROED && memory->freed_at && memory->bytes)
        memset(memory->bytes, 0, size);
    memory->references = 1;
    return memory;
}

struct drm_memory *drm_memory_ref(struct drm_memory *memory)
{
    atomic_fetch_add_explicit(&memory->references, 1, memory_order_relaxed);
    return memory;
}

static void release(struct drm_device *device, struct drm_memory *memory)
{
    struct drm_heap *heap = &device->heap;
    struct drm_buffer *buffer = memory->buffer;
    if (buffer->dma_buf >= 0) {
        struct drm_buffer **link = &heap->shared;
        while (*link != buffer)
            link = &(*link)->next_shared;
        *link = buffer->next_shared;
        destroy_buffer(device, buffer);
    } else if (buffer->piece_count == 1 && heap->free_bytes + memory->size > MOST_FREE_BYTES) {
        destroy_buffer(device, buffer);
    } else {
        int64_t now = memory->freed_at = util_now();
        put(heap, memory);
        if (now - heap->trimmed_at > KEPT_NANOSECONDS) {
            /* What a frame needs is released in every frame, however long that takes. */
            trim(device, heap->trimmed_at - KEPT_NANOSECONDS);
            heap->trimmed_at = now;
        }
    }
}

/* The last reference goes under the lock, because an import may find the buffer again. */
void drm_memory_unref(struct drm_memory *memory)
{
    if (!memory)
        return;
    for (uint32_t count = memory->references; count > 1;)
        if (atomic_compare_exchange_weak(&memory->references, &count, count - 1))
            return;
    struct drm_device *device = memory->device;
    pthread_mutex_lock(&device->heap.lock);
    if (atomic_fetch_sub(&memory->references, 1) == 1)
        release(device, memory);
    pthread_mutex_unlock(&device->heap.lock);
}

/* The kernel gives one buffer one handle, however often it is imported, and one close ends it. */
static int import(struct drm_device *device, int dma_buf, size_t size, struct drm_memory **memory)
{
    struct drm_prime_handle prime = {.fd = dma_buf};
    int error = drm_ioctl(device->fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);
    if (error)
        return error;
    struct drm_buffer *buffer = device->heap.shared;
    while (buffer && buffer->handle != prime.handle)
        buffer = buffer->next_shared;
    if (!buffer) {
        buffer = allocate_buffer(size, DRM_KIND_DATA, 1);
        if (!buffer) {
            drm_ioctl(device->fd, DRM_IOCTL_GEM_CLOSE,
                      &(struct drm_gem_close){.handle = prime.handle});
            return ENOMEM;
        }
        buffer->handle = prime.handle;
        buffer->dma_buf = fcntl(dma_buf, F_DUPFD_CLOEXEC, 0);
        error = buffer->dma_buf < 0 ? ENOMEM : map_buffer(device, buffer);
        if (error) {
            destroy_buffer(device, buffer);
            return error;
        }
        buffer->next_shared = device->heap.shared;
        device->heap.shared = buffer;
    }
    *memory = drm_memory_ref(buffer->pieces);
    return 0;
}

int drm_memory_import(struct drm_device *device, int dma_buf, struct drm_memory **memory)
{
    off_t size = lseek(dma_buf, 0, SEEK_END);
    if (size <= 0 || size > LARGEST)
        return EINVAL;
    pthread_mutex_lock(&device->heap.lock);
    int error = import(device, dma_buf, (size_t)size, memory);
    pthread_mutex_unlock(&device->heap.lock);
    return error;
}

int drm_memory_export(struct drm_memory *memory)
{
    struct drm_device *device = memory->device;
    struct drm_buffer *buffer = memory->buffer;
    struct drm_prime_handle prime = {.handle = buffer->handle, .flags = DRM_CLOEXEC | DRM_RDWR};
    pthread_mutex_lock(&device->heap.lock);
    if (buffer->dma_buf < 0 && !drm_ioctl(device->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime)) {
        buffer->dma_buf = prime.fd;
        buffer->next_shared = device->heap.shared;
        device->heap.shared = buffer;
    }
    pthread_mutex_unlock(&device->heap.lock);
    return buffer->dma_buf;
}

void drm_heap_init(struct drm_heap *heap)
{
    pthread_mutex_init(&heap->lock, NULL);
}

void drm_heap_finish(struct drm_device *device)
{
    trim(device, INT64_MAX);
    pthread_mutex_destroy(&device->heap.lock);
}
