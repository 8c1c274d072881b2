/* The connection to a Wayland compositor, and reading from it beside the program. */
#include "winsys/wayland/wayland.h"

#include "util/clock.h"
#include "util/error.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

void *wayland_wrap(void *proxy, struct wl_event_queue *queue)
{
    void *wrapper = wl_proxy_create_wrapper(proxy);
    if (wrapper)
        wl_proxy_set_queue(wrapper, queue);
    return wrapper;
}

bool wayland_dispatch(struct wl_display *connection, struct wl_event_queue *queue, int milliseconds)
{
    if (wl_display_get_error(connection))
        return false;
    if (wl_display_prepare_read_queue(connection, queue) == 0) {
        struct pollfd socket = {.fd = wl_display_get_fd(connection), .events = POLLIN};
        if (wl_display_flush(connection) < 0 && errno == EAGAIN)
            socket.events |= POLLOUT;
        /* Reading without data would sleep until every other reader had woken. */
        if (poll(&socket, 1, milliseconds) <= 0 || socket.revents == POLLOUT)
            wl_display_cancel_read(connection);
        else if (wl_display_read_events(connection) < 0)
            return false;
    }
    return wl_display_dispatch_queue_pending(connection, queue) >= 0;
}

void wayland_forget_callback(struct wl_callback **slot)
{
    if (*slot)
        wl_callback_destroy(*slot);
    *slot = NULL;
}

static void on_done(void *slot, UTIL_UNUSED struct wl_callback *callback, UTIL_UNUSED uint32_t time)
{
    wayland_forget_callback(slot);
}

void wayland_expect_callback(struct wl_callback **slot, struct wl_callback *callback)
{
    static const struct wl_callback_listener listener = {on_done};
    *slot = callback;
    if (callback)
        wl_callback_add_listener(callback, &listener, slot);
}

int64_t wayland_deadline(int milliseconds)
{
    return util_now() / 1000000 + milliseconds;
}

bool wayland_dispatch_until(struct wl_display *connection, struct wl_event_queue *queue,
                            int64_t deadline)
{
    int64_t left = deadline - wayland_deadline(0);
    return wayland_dispatch(connection, queue, (int)UTIL_MAX(left, 0)) && left > 0;
}

bool wayland_round_trip(struct wl_display *connection, struct wl_event_queue *queue)
{
    struct wl_display *wrapper = wayland_wrap(connection, queue);
    if (!wrapper)
        return false;
    struct wl_callback *callback;
    wayland_expect_callback(&callback, wl_display_sync(wrapper));
    wl_proxy_wrapper_destroy(wrapper);
    bool asked = callback;
    int64_t deadline = wayland_deadline(WAYLAND_ANSWER_MILLISECONDS);
    while (callback && wayland_dispatch_until(connection, queue, deadline))
        ;
    bool answered = asked && !callback;
    wayland_forget_callback(&callback);
    return answered;
}

static void on_format(void *data, UTIL_UNUSED struct wl_shm *shm, uint32_t shm_format)
{
    struct wayland_display *display = data;
    enum util_format format = wayland_format_from_shm(shm_format);
    display->base.formats[format] = format != UTIL_FORMAT_NONE;
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, UTIL_UNUSED uint32_t version)
{
    static const struct wl_shm_listener listener = {on_format};
    struct wayland_display *display = data;
    if (display->shm || strcmp(interface, wl_shm_interface.name) != 0)
        return;
    display->shm = wl_registry_bind(registry, name, &wl_shm_interface, 1);
    if (display->shm)
        wl_shm_add_listener(display->shm, &listener, display);
}

void wayland_ignore_removal(UTIL_UNUSED void *data, UTIL_UNUSED struct wl_registry *registry,
                            UTIL_UNUSED uint32_t name)
{
}

struct wl_registry *wayland_get_registry(struct wl_display *connection,
                                         struct wl_event_queue *queue,
                                         const struct wl_registry_listener *listener, void *data)
{
    struct wl_display *wrapper = queue ? wayland_wrap(connection, queue) : NULL;
    if (!wrapper)
        return NULL;
    struct wl_registry *registry = wl_display_get_registry(wrapper);
    wl_proxy_wrapper_destroy(wrapper);
    if (registry)
        wl_registry_add_listener(registry, listener, data);
    return registry;
}

/* Returns why it failed, or NULL. */
static const char *bind_globals(struct wayland_display *display)
{
    static const struct wl_registry_listener listener = {on_global, wayland_ignore_removal};
    display->queue = wl_display_create_queue(display->connection);
    struct wl_registry *registry =
        wayland_get_registry(display->connection, display->queue, &listener, display);
    if (!registry)
        return "out of memory";
    /* The first round brings the globals, and the second the formats. */
    bool answered = true;
    for (int round = 0; round < 2 && answered; round++)
        answered = wayland_round_trip(display->connection, display->queue);
    wl_registry_destroy(registry);
    if (!answered)
        return "the connection is broken, or the compositor does not answer";
    return display->shm ? NULL : "the compositor has no wl_shm";
}

static void destroy(struct winsys_display *base)
{
    struct wayland_display *display = UTIL_CONTAINER(base, struct wayland_display, base);
    if (display->shm)
        wl_shm_destroy(display->shm);
    if (display->queue)
        wl_event_queue_destroy(display->queue);
    if (display->owns_connection)
        wl_display_disconnect(display->connection);
    free(display);
}

struct winsys_display *winsys_wayland_connect(void *native, struct util_error *error)
{
    static const struct winsys_display_impl impl = {wayland_swapchain_create, destroy};
    struct wayland_display *display = calloc(1, sizeof(*display));
    if (!display) {
        util_refuse(error, UTIL_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    display->base.impl = &impl;
    display->connection = native ? native : wl_display_connect(NULL);
    display->owns_connection = !native && display->connection;
    const char *why =
        display->connection ? bind_globals(display) : "no Wayland compositor can be reached";
    if (why) {
        destroy(&display->base);
        util_refuse(error, UTIL_INVALID, "%s", why);
        return NULL;
    }
    return &display->base;
}
