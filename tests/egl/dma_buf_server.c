#include "tests/egl/dma_buf_server.h"

#include "util/macros.h"
#include "winsys/linux-dmabuf-server.h"

#include <drm_fourcc.h>
#include <linux/dma-buf.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The foreign entries come first, as the tranche for a display would. */
static const struct entry {
    uint32_t format, padding;
    uint64_t modifier;
} table[] = {
    {DRM_FORMAT_ARGB8888, 0, I915_FORMAT_MOD_Y_TILED},
    {DRM_FORMAT_NV12, 0, DRM_FORMAT_MOD_LINEAR},
    {DRM_FORMAT_ARGB8888, 0, DRM_FORMAT_MOD_LINEAR},
    {DRM_FORMAT_XRGB8888, 0, DRM_FORMAT_MOD_LINEAR},
    {DRM_FORMAT_RGB565, 0, DRM_FORMAT_MOD_LINEAR},
    {DRM_FORMAT_ARGB8888, 0, DRM_FORMAT_MOD_INVALID},
    {DRM_FORMAT_XRGB8888, 0, DRM_FORMAT_MOD_INVALID},
};

enum { FOREIGN_ENTRIES = 2, FIRST_IMPLICIT = 5 };

struct plane {
    const struct dma_buf_server_options *options;
    int fd;
    uint64_t modifier;
    uint32_t offset;
    char *mapping;
    size_t size;
    struct dma_buf_image image;
};

static void on_destroy(UTIL_UNUSED struct wl_client *client, struct wl_resource *resource)
{
    wl_resource_destroy(resource);
}

static const struct wl_buffer_interface buffer_requests = {on_destroy};

static void free_plane(struct wl_resource *resource)
{
    struct plane *plane = wl_resource_get_user_data(resource);
    if (!plane)
        return;
    if (plane->mapping)
        munmap(plane->mapping, plane->size);
    close(plane->fd);
    free(plane);
}

bool dma_buf_server_read(struct wl_resource *buffer, struct dma_buf_image *image)
{
    if (!wl_resource_instance_of(buffer, &wl_buffer_interface, &buffer_requests))
        return false;
    const struct plane *plane = wl_resource_get_user_data(buffer);
    ioctl(plane->fd, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){DMA_BUF_SYNC_READ});
    ioctl(plane->fd, DMA_BUF_IOCTL_SYNC,
          &(struct dma_buf_sync){DMA_BUF_SYNC_READ | DMA_BUF_SYNC_END});
    *image = plane->image;
    return true;
}

static void on_add(UTIL_UNUSED struct wl_client *client, struct wl_resource *request, int32_t fd,
                   UTIL_UNUSED uint32_t index, uint32_t offset, uint32_t stride, uint32_t high,
                   uint32_t low)
{
    struct plane *plane = wl_resource_get_user_data(request);
    plane->fd = fd;
    plane->offset = offset;
    plane->image.stride = (int32_t)stride;
    plane->modifier = (uint64_t)high << 32 | low;
}

static void on_create(struct wl_client *client, struct wl_resource *request, int32_t width,
                      int32_t height, uint32_t format, uint32_t flags)
{
    struct plane *plane = wl_resource_get_user_data(request);
    plane->size = plane->offset + (size_t)plane->image.stride * (size_t)height;
    uint64_t wanted =
        plane->options->only_implicit ? DRM_FORMAT_MOD_INVALID : DRM_FORMAT_MOD_LINEAR;
    if (flags || plane->modifier != wanted || plane->options->only_foreign ||
        lseek(plane->fd, 0, SEEK_END) < (off_t)plane->size) {
        wl_resource_post_error(request, ZWP_LINUX_BUFFER_PARAMS_V1_ERROR_INVALID_FORMAT,
                               "no such buffer was offered");
        return;
    }
    if (plane->options->refuses) {
        zwp_linux_buffer_params_v1_send_failed(request);
        return;
    }
    plane->mapping = mmap(NULL, plane->size, PROT_READ, MAP_SHARED, plane->fd, 0);
    plane->image = (struct dma_buf_image){plane->mapping + plane->offset, width, height,
                                          plane->image.stride, format};
    struct wl_resource *buffer = wl_resource_create(client, &wl_buffer_interface, 1, 0);
    wl_resource_set_implementation(buffer, &buffer_requests, plane, free_plane);
    wl_resource_set_user_data(request, NULL);
    zwp_linux_buffer_params_v1_send_created(request, buffer);
}

static void on_create_params(struct wl_client *client, struct wl_resource *factory, uint32_t id)
{
    static const struct zwp_linux_buffer_params_v1_interface requests = {
        .destroy = on_destroy, .add = on_add, .create = on_create};
    struct plane *plane = malloc(sizeof(*plane));
    if (!plane)
        abort();
    *plane = (struct plane){.options = wl_resource_get_user_data(factory), .fd = -1};
    wl_resource_set_implementation(wl_resource_create(client, &zwp_linux_buffer_params_v1_interface,
                                                      wl_resource_get_version(factory), id),
                                   &requests, plane, free_plane);
}

static void send_tranche(struct wl_resource *feedback, struct wl_array *device, uint16_t first,
                         uint16_t end)
{
    /* The last index is past the table, and must be ignored. */
    uint16_t indices[UTIL_COUNT(table) + 1];
    size_t count = 0;
    while (first < end)
        indices[count++] = first++;
    indices[count++] = UINT16_MAX;
    zwp_linux_dmabuf_feedback_v1_send_tranche_target_device(feedback, device);
    zwp_linux_dmabuf_feedback_v1_send_tranche_flags(feedback, 0);
    zwp_linux_dmabuf_feedback_v1_send_tranche_formats(
        feedback, &(struct wl_array){.size = count * sizeof(*indices), .data = indices});
    zwp_linux_dmabuf_feedback_v1_send_tranche_done(feedback);
}

static void on_get_feedback(struct wl_client *client, struct wl_resource *factory, uint32_t id,
                            UTIL_UNUSED struct wl_resource *surface)
{
    static const struct zwp_linux_dmabuf_feedback_v1_interface requests = {on_destroy};
    const struct dma_buf_server_options *options = wl_resource_get_user_data(factory);
    struct wl_resource *feedback = wl_resource_create(
        client, &zwp_linux_dmabuf_feedback_v1_interface, wl_resource_get_version(factory), id);
    wl_resource_set_implementation(feedback, &requests, NULL, NULL);
    int file = memfd_create("formats", MFD_CLOEXEC);
    if (write(file, table, sizeof(table)) != sizeof(table))
        abort();
    zwp_linux_dmabuf_feedback_v1_send_format_table(feedback, file, sizeof(table));
    close(file);
    struct wl_array device = {.size = sizeof(dev_t), .data = &(dev_t){0}};
    zwp_linux_dmabuf_feedback_v1_send_main_device(feedback, &device);
    send_tranche(feedback, &device, 0, FOREIGN_ENTRIES);
    if (!options->only_foreign)
        send_tranche(feedback, &device, options->only_implicit ? FIRST_IMPLICIT : FOREIGN_ENTRIES,
                     UTIL_COUNT(table));
    zwp_linux_dmabuf_feedback_v1_send_done(feedback);
}

static void on_bind(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
    static const struct zwp_linux_dmabuf_v1_interface requests = {.destroy = on_destroy,
                                                                  .create_params = on_create_params,
                                                                  .get_surface_feedback =
                                                                      on_get_feedback};
    const struct dma_buf_server_options *options = data;
    struct wl_resource *factory =
        wl_resource_create(client, &zwp_linux_dmabuf_v1_interface, (int)version, id);
    wl_resource_set_implementation(factory, &requests, data, NULL);
    size_t count = options->only_foreign ? FOREIGN_ENTRIES : UTIL_COUNT(table);
    for (size_t i = options->only_implicit ? FIRST_IMPLICIT : 0; version < 4 && i < count; i++)
        zwp_linux_dmabuf_v1_send_modifier(factory, table[i].format,
                                          (uint32_t)(table[i].modifier >> 32),
                                          (uint32_t)table[i].modifier);
}

void dma_buf_server_init(struct wl_display *display, struct dma_buf_server_options *options)
{
    if (options->version)
        wl_global_create(display, &zwp_linux_dmabuf_v1_interface, (int)options->version, options,
                         on_bind);
}
