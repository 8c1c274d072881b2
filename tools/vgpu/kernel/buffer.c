/*
 * GPU memory. Each buffer is a memfd that the program and the simulator both map. The memfd is also
 * the buffer's dma-buf, so any process can map it, and a mapping outlives its handle.
 */
#include "tools/vgpu/kernel/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Keeps a driver from mistaking a GPU address for a map offset. */
#define MAP_OFFSET_BASE (UINT64_C(1) << 32)

static struct vgpu_buffer *buffers; /* in order of address */
static uint64_t bytes_in_use;

uint32_t vgpu_table_add(struct vgpu_table *table, void *entry)
{
    uint32_t index = 0;
    while (index < table->capacity && table->entries[index])
        index++;
    if (index == table->capacity) {
        uint32_t capacity = 2 * index + 16;
        void **entries = realloc(table->entries, capacity * sizeof(*entries));
        if (!entries)
            return 0;
        memset(entries + index, 0, (capacity - index) * sizeof(*entries));
        *table = (struct vgpu_table){entries, capacity};
    }
    table->entries[index] = entry;
    return index + 1;
}

void *vgpu_table_find(const struct vgpu_table *table, uint32_t handle)
{
    return handle - 1 < table->capacity ? table->entries[handle - 1] : NULL;
}

/* Returns a buffer with one reference, which owns a duplicate of `fd`. */
static struct vgpu_buffer *place(int fd, uint64_t size, uint64_t alignment)
{
    uint64_t limit = (uint64_t)vgpu_kernel.options.memory_mib << 20;
    uint64_t address = UTIL_ALIGN(VGPU_FIRST_ADDRESS, alignment);
    struct vgpu_buffer **link = &buffers;
    for (; *link && address + size + VGPU_PAGE > (*link)->address; link = &(*link)->next)
        address = UTIL_ALIGN((*link)->address + (*link)->size + VGPU_PAGE, alignment);
    struct stat status;
    if (address + size > VGPU_END_ADDRESS || (limit && bytes_in_use + size > limit) ||
        fstat(fd, &status) != 0)
        return NULL;

    struct vgpu_buffer *buffer = malloc(sizeof(*buffer));
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (!buffer || data == MAP_FAILED || copy < 0) {
        if (data != MAP_FAILED)
            munmap(data, size);
        if (copy >= 0)
            close(copy);
        free(buffer);
        return NULL;
    }
    *buffer = (struct vgpu_buffer){.address = address,
                                   .size = size,
                                   .data = data,
                                   .next = *link,
                                   .references = 1,
                                   .fd = copy,
                                   .inode = status.st_ino};
    bytes_in_use += size;
    return *link = buffer;
}

void vgpu_buffer_unref(struct vgpu_buffer *buffer)
{
    if (--buffer->references)
        return;
    struct vgpu_buffer **link = &buffers;
    while (*link != buffer)
        link = &(*link)->next;
    *link = buffer->next;
    bytes_in_use -= buffer->size;
    munmap(buffer->data, buffer->size);
    close(buffer->fd);
    free(buffer);
}

/* Takes over the caller's reference. */
static int add_handle(struct vgpu_call *call, struct vgpu_buffer *buffer, uint32_t *handle)
{
    if (!buffer)
        return vgpu_refuse(call, ENOMEM, "GPU memory is full");
    if ((*handle = vgpu_table_add(&call->file->buffers, buffer)))
        return 0;
    vgpu_buffer_unref(buffer);
    return ENOMEM;
}

int vgpu_buffer_create(struct vgpu_call *call, uint64_t size, uint64_t alignment, uint32_t *handle)
{
    if (size == 0)
        return vgpu_refuse(call, EINVAL, "the size is 0");
    if (size > VGPU_END_ADDRESS || alignment > VGPU_END_ADDRESS)
        return vgpu_refuse(call, ENOMEM, "the buffer is larger than the address space");
    size = UTIL_ALIGN(size, VGPU_PAGE);
    struct vgpu_buffer *buffer = NULL;
    int fd = memfd_create("vgpu", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return ENOMEM;
    if (ftruncate(fd, (off_t)size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
        buffer = place(fd, size, alignment ? UTIL_ALIGN(alignment, VGPU_PAGE) : VGPU_PAGE);
    close(fd);
    return add_handle(call, buffer, handle);
}

struct vgpu_buffer *vgpu_buffer_find(struct vgpu_call *call, uint32_t handle)
{
    return vgpu_table_find(&call->file->buffers, handle);
}

uint32_t vgpu_buffer_last_handle(const struct vgpu_call *call)
{
    return call->file->buffers.capacity;
}

struct vgpu_buffer *vgpu_buffer_of_fd(int fd)
{
    struct stat status;
    if (fcntl(fd, F_GET_SEALS) < 0 || fstat(fd, &status) != 0)
        return NULL;
    struct vgpu_buffer *buffer = buffers;
    while (buffer && buffer->inode != status.st_ino)
        buffer = buffer->next;
    return buffer;
}

/* A memfd that is not yet ours stands for another device's dma-buf. */
int vgpu_buffer_import(struct vgpu_call *call, int fd, uint32_t *handle)
{
    struct vgpu_buffer *buffer = vgpu_buffer_of_fd(fd);
    struct stat status;
    if (!buffer) {
        if (fcntl(fd, F_GET_SEALS) < 0 || fstat(fd, &status) != 0 || status.st_size == 0)
            return vgpu_refuse(call, EINVAL, "the descriptor is not a dma-buf");
        uint64_t size = UTIL_ALIGN((uint64_t)status.st_size, VGPU_PAGE);
        return add_handle(call, place(fd, size, VGPU_PAGE), handle);
    }
    /* A file has one handle for a buffer, however often it imports it. */
    for (*handle = 1; *handle <= call->file->buffers.capacity; ++*handle)
        if (vgpu_buffer_find(call, *handle) == buffer)
            return 0;
    buffer->references++;
    return add_handle(call, buffer, handle);
}

uint64_t vgpu_buffer_map_offset(const struct vgpu_buffer *buffer)
{
    return MAP_OFFSET_BASE + buffer->address;
}

int vgpu_buffer_map(struct vgpu_call *call, uint64_t *offset, uint64_t size, int *fd)
{
    if (vgpu_kernel.unplugged)
        return ENODEV;
    for (uint32_t handle = 1; handle <= call->file->buffers.capacity; handle++) {
        const struct vgpu_buffer *buffer = vgpu_buffer_find(call, handle);
        if (!buffer || vgpu_buffer_map_offset(buffer) != *offset)
            continue;
        if (size > buffer->size)
            return vgpu_refuse(call, EINVAL, "the mapping is larger than the buffer");
        *offset = 0;
        *fd = buffer->fd;
        return 0;
    }
    return vgpu_refuse(call, EINVAL, "no buffer of this file has that offset");
}
