/*
 * linux-dmabuf: which layout the compositor wants for a window, and buffers in it. Version 4 sends
 * feedback for each surface, in tranches from the best, and again when it changes its mind.
 * Version 3 sends one list.
 */
#include "winsys/wayland/wayland.h"

#include "device/dma_buf.h"
#include "util/log.h"
#include "winsys/linux-dmabuf.h"

#include <drm_fourcc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_VERSION = 3, FEEDBACK_VERSION = 4 };
/* Choices that rank after the device's modifiers. A compositor whose driver has no modifiers, as
 * Mesa's for Tesla, offers only the implicit one, and gets a linear buffer under that name. */
enum { IMPLICIT = DEVICE_MAX_MODIFIERS, NO_CHOICE };

struct table_entry {
    uint32_t fourcc, padding;
    uint64_t modifier;
};

struct wayland_dma_buf {
    struct wl_display *connection;
    struct wl_event_queue *queue;
    const struct device_caps *caps;
    uint32_t fourcc;
    struct zwp_linux_dmabuf_v1 *factory;
    struct zwp_linux_dmabuf_feedback_v1 *feedback;
    const struct table_entry *table;
    size_t table_size;
    /* Indices of the device's modifiers: in this tranche, in this feedback, and in the last. */
    uint32_t offered, pending, chosen;
    bool refused;
    /* A request for a buffer stays until it is answered, even once nobody waits for it. */
    struct zwp_linux_buffer_params_v1 *request;
    struct wl_buffer **answer; /* where the buffer is awaited, or NULL */
};

static void offer(struct wayland_dma_buf *dma_buf, uint32_t fourcc, uint64_t modifier)
{
    for (uint32_t i = 0; fourcc == dma_buf->fourcc && i < dma_buf->caps->modifier_count; i++)
        if (dma_buf->caps->modifiers[i] == modifier)
            dma_buf->offered = UTIL_MIN(dma_buf->offered, i);
    if (fourcc == dma_buf->fourcc && modifier == DRM_FORMAT_MOD_INVALID)
        dma_buf->offered = UTIL_MIN(dma_buf->offered, (uint32_t)IMPLICIT);
}

static uint64_t chosen_layout(const struct wayland_dma_buf *dma_buf)
{
    return dma_buf->chosen == IMPLICIT ? DEVICE_MODIFIER_LINEAR
                                       : dma_buf->caps->modifiers[dma_buf->chosen];
}

static void on_format(UTIL_UNUSED void *data, UTIL_UNUSED struct zwp_linux_dmabuf_v1 *factory,
                      UTIL_UNUSED uint32_t fourcc)
{
}

static void on_modifier(void *data, UTIL_UNUSED struct zwp_linux_dmabuf_v1 *factory,
                        uint32_t fourcc, uint32_t high, uint32_t low)
{
    struct wayland_dma_buf *dma_buf = data;
    offer(dma_buf, fourcc, (uint64_t)high << 32 | low);
    dma_buf->chosen = dma_buf->offered;
}

static void forget_table(struct wayland_dma_buf *dma_buf)
{
    if (dma_buf->table_size)
        munmap((void *)dma_buf->table, dma_buf->table_size);
    dma_buf->table_size = 0;
}

static void on_table(void *data, UTIL_UNUSED struct zwp_linux_dmabuf_feedback_v1 *feedback,
                     int32_t fd, uint32_t size)
{
    struct wayland_dma_buf *dma_buf = data;
    forget_table(dma_buf);
    dma_buf->table = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    dma_buf->table_size = dma_buf->table == MAP_FAILED ? 0 : size;
    close(fd);
}

/* On most boards the display is a device of its own, so a tranche's device decides nothing. A
 * compositor that cannot use our buffer says so when it is created. */
static void on_device(UTIL_UNUSED void *data,
                      UTIL_UNUSED struct zwp_linux_dmabuf_feedback_v1 *feedback,
                      UTIL_UNUSED struct wl_array *device)
{
}

static void on_flags(UTIL_UNUSED void *data,
                     UTIL_UNUSED struct zwp_linux_dmabuf_feedback_v1 *feedback,
                     UTIL_UNUSED uint32_t flags)
{
}

static void on_formats(void *data, UTIL_UNUSED struct zwp_linux_dmabuf_feedback_v1 *feedback,
                       struct wl_array *array)
{
    struct wayland_dma_buf *dma_buf = data;
    const uint16_t *indices = array->data;
    for (size_t i = 0; i < array->size / sizeof(*indices); i++)
        if (indices[i] < dma_buf->table_size / sizeof(*dma_buf->table))
            offer(dma_buf, dma_buf->table[indices[i]].fourcc, dma_buf->table[indices[i]].modifier);
}

static void on_tranche_done(void *data, UTIL_UNUSED struct zwp_linux_dmabuf_feedback_v1 *feedback)
{
    struct wayland_dma_buf *dma_buf = data;
    if (dma_buf->pending == NO_CHOICE)
        dma_buf->pending = dma_buf->offered;
    dma_buf->offered = NO_CHOICE;
}

static void on_done(void *data, UTIL_UNUSED struct zwp_linux_dmabuf_feedback_v1 *feedback)
{
    struct wayland_dma_buf *dma_buf = data;
    dma_buf->refused &= dma_buf->chosen == dma_buf->pending;
    dma_buf->chosen = dma_buf->pending;
    dma_buf->pending = NO_CHOICE;
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    static const struct zwp_linux_dmabuf_v1_listener listener = {on_format, on_modifier};
    struct wayland_dma_buf *dma_buf = data;
    if (dma_buf->factory || version < FIRST_VERSION ||
        strcmp(interface, zwp_linux_dmabuf_v1_interface.name) != 0)
        return;
    dma_buf->factory = wl_registry_bind(registry, name, &zwp_linux_dmabuf_v1_interface,
                                        UTIL_MIN(version, (uint32_t)FEEDBACK_VERSION));
    if (dma_buf->factory)
        zwp_linux_dmabuf_v1_add_listener(dma_buf->factory, &listener, dma_buf);
}

struct wayland_dma_buf *wayland_dma_buf_create(struct wl_display *connection,
                                               struct wl_event_queue *queue,
                                               struct wl_surface *surface,
                                               const struct winsys_window_params *params)
{
    static const struct zwp_linux_dmabuf_feedback_v1_listener listener = {
        on_done, on_table, on_device, on_tranche_done, on_device, on_formats, on_flags};
    static const struct wl_registry_listener globals = {on_global, wayland_ignore_removal};
    const struct device_caps *caps = &params->device->caps;
    struct wayland_dma_buf *dma_buf =
        caps->formats[params->format] & DEVICE_USE_SHARE ? malloc(sizeof(*dma_buf)) : NULL;
    if (!dma_buf)
        return NULL;
    bool drops_alpha = params->opaque && params->format == UTIL_FORMAT_B8G8R8A8;
    *dma_buf = (struct wayland_dma_buf){
        .connection = connection,
        .queue = queue,
        .caps = caps,
        .fourcc = device_format_to_fourcc(drops_alpha ? UTIL_FORMAT_B8G8R8X8 : params->format),
        .offered = NO_CHOICE,
        .pending = NO_CHOICE,
        .chosen = NO_CHOICE};
    struct wl_registry *registry = wayland_get_registry(connection, queue, &globals, dma_buf);
    if (registry) {
        wayland_round_trip(connection, queue);
        wl_registry_destroy(registry);
    }
    if (!dma_buf->factory) {
        free(dma_buf);
        return NULL;
    }
    if (zwp_linux_dmabuf_v1_get_version(dma_buf->factory) >= FEEDBACK_VERSION)
        dma_buf->feedback = zwp_linux_dmabuf_v1_get_surface_feedback(dma_buf->factory, surface);
    if (dma_buf->feedback)
        zwp_linux_dmabuf_feedback_v1_add_listener(dma_buf->feedback, &listener, dma_buf);
    wayland_round_trip(connection, queue);
    return dma_buf;
}

void wayland_dma_buf_destroy(struct wayland_dma_buf *dma_buf)
{
    if (!dma_buf)
        return;
    if (dma_buf->request)
        zwp_linux_buffer_params_v1_destroy(dma_buf->request);
    if (dma_buf->feedback)
        zwp_linux_dmabuf_feedback_v1_destroy(dma_buf->feedback);
    zwp_linux_dmabuf_v1_destroy(dma_buf->factory);
    forget_table(dma_buf);
    free(dma_buf);
}

static bool is_usable(const struct wayland_dma_buf *dma_buf)
{
    return dma_buf && !dma_buf->refused && !dma_buf->request && dma_buf->chosen != NO_CHOICE;
}

bool wayland_dma_buf_suits(const struct wayland_dma_buf *dma_buf,
                           const struct device_resource *resource)
{
    if (!(resource->desc.usage & DEVICE_USE_SHARE))
        return !is_usable(dma_buf);
    return !dma_buf || (is_usable(dma_buf) && resource->desc.modifier == chosen_layout(dma_buf));
}

static void on_created(void *data, struct zwp_linux_buffer_params_v1 *request,
                       struct wl_buffer *proxy)
{
    struct wayland_dma_buf *dma_buf = data;
    zwp_linux_buffer_params_v1_destroy(request);
    dma_buf->request = NULL;
    if (dma_buf->answer)
        *dma_buf->answer = proxy;
    else if (proxy)
        wl_buffer_destroy(proxy);
}

static void on_failed(void *data, struct zwp_linux_buffer_params_v1 *request)
{
    on_created(data, request, NULL);
}

/* Waits for the answer, since the request that does not would end the connection if it failed. */
static struct wl_buffer *share(struct wayland_dma_buf *dma_buf, struct device_resource *resource)
{
    static const struct zwp_linux_buffer_params_v1_listener listener = {on_created, on_failed};
    struct device_dma_buf plane;
    struct zwp_linux_buffer_params_v1 *request =
        device_resource_export(resource, &plane)
            ? zwp_linux_dmabuf_v1_create_params(dma_buf->factory)
            : NULL;
    if (!request)
        return NULL;
    if (dma_buf->chosen == IMPLICIT)
        plane.modifier = DRM_FORMAT_MOD_INVALID;
    struct wl_buffer *proxy = NULL;
    dma_buf->request = request;
    dma_buf->answer = &proxy;
    zwp_linux_buffer_params_v1_add_listener(request, &listener, dma_buf);
    zwp_linux_buffer_params_v1_add(request, plane.fd, 0, plane.offset, plane.stride,
                                   (uint32_t)(plane.modifier >> 32), (uint32_t)plane.modifier);
    zwp_linux_buffer_params_v1_create(request, (int32_t)resource->desc.width,
                                      (int32_t)resource->desc.height, dma_buf->fourcc, 0);
    int64_t deadline = wayland_deadline(WAYLAND_ANSWER_MILLISECONDS);
    while (dma_buf->request &&
           wayland_dispatch_until(dma_buf->connection, dma_buf->queue, deadline))
        ;
    dma_buf->answer = NULL;
    return proxy;
}

bool wayland_dma_buf_fill(struct wayland_dma_buf *dma_buf, struct device *device,
                          struct device_resource_desc desc, struct wayland_buffer *buffer)
{
    if (!is_usable(dma_buf))
        return false;
    desc.usage |= DEVICE_USE_SHARE;
    desc.modifier = chosen_layout(dma_buf);
    desc.top_down = true;
    struct device_resource *resource = device_resource_create(device, &desc);
    struct wl_buffer *proxy = resource ? share(dma_buf, resource) : NULL;
    if (proxy) {
        *buffer = (struct wayland_buffer){.resource = resource, .proxy = proxy};
    } else if (resource) {
        util_debug(UTIL_DEBUG_DEVICE, "the compositor took no dma-buf, so frames are copied");
        dma_buf->refused = !dma_buf->request;
        device_resource_unref(resource);
    }
    return proxy;
}
