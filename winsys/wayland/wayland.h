/* What the files of the Wayland platform share. None of them dispatches the program's queue. */
#pragma once

#include "winsys/winsys.h"

#include <wayland-client.h>

struct wayland_display {
    struct winsys_display base;
    struct wl_display *connection;
    bool owns_connection;
    struct wl_event_queue *queue;
    struct wl_shm *shm;
};

/* A proxy that stands for `proxy`, and whose new objects send their events to `queue`. */
void *wayland_wrap(void *proxy, struct wl_event_queue *queue);

/* A registry on that queue, which reports each global. NULL when out of memory. */
struct wl_registry *wayland_get_registry(struct wl_display *connection,
                                         struct wl_event_queue *queue,
                                         const struct wl_registry_listener *listener, void *data);
void wayland_ignore_removal(void *data, struct wl_registry *registry, uint32_t name);

/* Handles the queue's events, waiting that long for some. Other threads may be
 * reading too. It may return early with none. False means that the connection is broken. */
bool wayland_dispatch(struct wl_display *connection, struct wl_event_queue *queue,
                      int milliseconds);

/* How long a compositor may take to answer a sync, or a request for a buffer. */
enum { WAYLAND_ANSWER_MILLISECONDS = 10000 };

int64_t wayland_deadline(int milliseconds);
/* As wayland_dispatch(), but also false once the deadline has passed. */
bool wayland_dispatch_until(struct wl_display *connection, struct wl_event_queue *queue,
                            int64_t deadline);
/* Handles the answers to all earlier requests. False if they did not come. */
bool wayland_round_trip(struct wl_display *connection, struct wl_event_queue *queue);

/* The slot holds the callback, which may be NULL, until it is done or forgotten. */
void wayland_expect_callback(struct wl_callback **slot, struct wl_callback *callback);
void wayland_forget_callback(struct wl_callback **slot);

/* An image that the compositor shares. The CPU draws into wl_shm memory, and a GPU into a dma-buf;
 * or else into an image of its own, which is copied. */
struct wayland_buffer {
    struct device_resource *resource; /* NULL in an empty slot; it owns the mapping */
    struct wl_buffer *proxy;          /* NULL if the compositor does not know it */
    struct util_pixels copy;          /* where each frame is copied to, if it is */
    bool busy;                        /* committed, and not yet released */
    uint64_t frame;                   /* the number of the frame that it holds, from 1 */
};

/* One window's use of linux-dmabuf. All of these accept NULL for a window without it. */
struct wayland_dma_buf;

/* NULL if the device or the compositor lacks it. */
struct wayland_dma_buf *wayland_dma_buf_create(struct wl_display *connection,
                                               struct wl_event_queue *queue,
                                               struct wl_surface *surface,
                                               const struct winsys_window_params *params);
void wayland_dma_buf_destroy(struct wayland_dma_buf *dma_buf);
/* Gives an empty slot an image and a proxy. False means that wl_shm must serve. */
bool wayland_dma_buf_fill(struct wayland_dma_buf *dma_buf, struct device *device,
                          struct device_resource_desc desc, struct wayland_buffer *buffer);
/* Whether a buffer's image is still of the kind that the compositor wants. */
bool wayland_dma_buf_suits(const struct wayland_dma_buf *dma_buf,
                           const struct device_resource *resource);

/* With no `shm`, the buffer is only for drawing. It must not move. False when out of memory. */
bool wayland_buffer_init(struct wayland_buffer *buffer, struct wl_shm *shm,
                         struct wayland_dma_buf *dma_buf, const struct winsys_window_params *params,
                         uint32_t width, uint32_t height);
/* Destroys the proxy and keeps the image. Both accept an empty slot. */
void wayland_buffer_detach(struct wayland_buffer *buffer);
void wayland_buffer_finish(struct wayland_buffer *buffer);

/* UTIL_FORMAT_NONE for a format that we do not draw. */
enum util_format wayland_format_from_shm(uint32_t shm_format);

enum winsys_result wayland_swapchain_create(struct winsys_display *base,
                                            const struct winsys_window_params *params,
                                            struct winsys_swapchain **swapchain);
