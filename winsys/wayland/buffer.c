/* A window's buffers. On the CPU, wl_shm memory is the render target, so a swap copies nothing. */
#include "winsys/wayland/wayland.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Threads that draw neighbouring tiles then share no cache line. */
enum { ROW_ALIGNMENT = 64 };

static const struct {
    enum util_format format;
    uint32_t shm, opaque_shm;
} formats[] = {
    {UTIL_FORMAT_B8G8R8A8, WL_SHM_FORMAT_ARGB8888, WL_SHM_FORMAT_XRGB8888},
    {UTIL_FORMAT_B8G8R8X8, WL_SHM_FORMAT_XRGB8888, WL_SHM_FORMAT_XRGB8888},
    {UTIL_FORMAT_B5G6R5, WL_SHM_FORMAT_RGB565, WL_SHM_FORMAT_RGB565},
};

enum util_format wayland_format_from_shm(uint32_t shm_format)
{
    for (size_t i = 0; i < UTIL_COUNT(formats); i++)
        if (formats[i].shm == shm_format)
            return formats[i].format;
    return UTIL_FORMAT_NONE;
}

static uint32_t format_to_shm(const struct winsys_window_params *params)
{
    size_t i = 0;
    while (i + 1 < UTIL_COUNT(formats) && formats[i].format != params->format)
        i++;
    return params->opaque ? formats[i].opaque_shm : formats[i].shm;
}

struct mapping {
    char *memory;
    size_t size;
};

static void unmap(void *data)
{
    struct mapping *mapping = data;
    munmap(mapping->memory, mapping->size);
    free(mapping);
}

static struct mapping *map_file(int file, size_t size)
{
    struct mapping *mapping = malloc(sizeof(*mapping));
    if (mapping && ftruncate(file, (off_t)size) == 0) {
        /* A compositor need not guard against SIGBUS from a file that cannot shrink. */
        fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL);
        mapping->size = size;
        mapping->memory =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, 0);
        if (mapping->memory != MAP_FAILED)
            return mapping;
    }
    free(mapping);
    return NULL;
}

static void create_resource(struct wayland_buffer *buffer, struct device *device,
                            struct device_resource_desc desc, int file, size_t stride)
{
    struct mapping *mapping = map_file(file, stride * desc.height);
    if (!mapping)
        return;
    /* GL's row 0 is the bottom one, and Wayland's is the top one. */
    struct util_pixels rows = {mapping->memory + stride * (desc.height - 1), -(ptrdiff_t)stride,
                               desc.format};
    if (device->node[0]) {
        buffer->copy = rows;
    } else {
        desc.memory = rows.data;
        desc.stride = rows.stride;
    }
    desc.release = unmap;
    desc.release_data = mapping;
    buffer->resource = device_resource_create(device, &desc);
    if (!buffer->resource)
        unmap(mapping);
}

static void on_release(void *data, UTIL_UNUSED struct wl_buffer *proxy)
{
    struct wayland_buffer *buffer = data;
    buffer->busy = false;
}

static void fill_from_shm(struct wayland_buffer *buffer, struct wl_shm *shm,
                          const struct winsys_window_params *params,
                          struct device_resource_desc desc)
{
    size_t row = (size_t)desc.width * util_format_info(desc.format)->bytes;
    size_t stride = UTIL_ALIGN(row, ROW_ALIGNMENT);
    int file = stride <= INT32_MAX / desc.height
                   ? memfd_create("drmshader", MFD_CLOEXEC | MFD_ALLOW_SEALING)
                   : -1;
    if (file < 0)
        return;
    create_resource(buffer, params->device, desc, file, stride);
    struct wl_shm_pool *pool = shm && buffer->resource
                                   ? wl_shm_create_pool(shm, file, (int32_t)(stride * desc.height))
                                   : NULL;
    close(file);
    if (pool) {
        buffer->proxy =
            wl_shm_pool_create_buffer(pool, 0, (int32_t)desc.width, (int32_t)desc.height,
                                      (int32_t)stride, format_to_shm(params));
        wl_shm_pool_destroy(pool);
    }
}

bool wayland_buffer_init(struct wayland_buffer *buffer, struct wl_shm *shm,
                         struct wayland_dma_buf *dma_buf, const struct winsys_window_params *params,
                         uint32_t width, uint32_t height)
{
    static const struct wl_buffer_listener listener = {on_release};
    struct device_resource_desc desc = {.target = COMPILER_TARGET_2D,
                                        .format = params->format,
                                        .width = width,
                                        .height = height,
                                        .usage = DEVICE_USE_RENDER};
    *buffer = (struct wayland_buffer){0};
    if (!wayland_dma_buf_fill(dma_buf, params->device, desc, buffer))
        fill_from_shm(buffer, shm, params, desc);
    if (buffer->proxy)
        wl_buffer_add_listener(buffer->proxy, &listener, buffer);
    else if (shm)
        wayland_buffer_finish(buffer);
    return buffer->resource;
}

void wayland_buffer_detach(struct wayland_buffer *buffer)
{
    if (buffer->proxy)
        wl_buffer_destroy(buffer->proxy);
    buffer->proxy = NULL;
}

void wayland_buffer_finish(struct wayland_buffer *buffer)
{
    wayland_buffer_detach(buffer);
    device_resource_unref(buffer->resource);
    *buffer = (struct wayland_buffer){0};
}
