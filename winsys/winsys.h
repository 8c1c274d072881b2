/*
 * Window systems: a connection, and a swapchain of images for each surface.
 *
 * A display is thread-safe. One thread at a time acquires and presents with a swapchain; any thread
 * may ask for its size or detach it.
 */
#pragma once

#include "device/device.h"
#include "util/arena.h"

enum winsys_result {
    WINSYS_OK,
    WINSYS_OUT_OF_MEMORY,
    WINSYS_TOO_LARGE,  /* the window is larger than the device can draw */
    WINSYS_BAD_WINDOW, /* it is not a window of this display, or it or the display is gone */
    WINSYS_WINDOW_IN_USE,
    WINSYS_NO_ANSWER, /* the compositor holds every buffer, and has stopped reading */
};

/* One frame's image. The swapchain keeps it alive until the frame is presented. */
struct winsys_image {
    struct device_resource *resource;
    uint32_t age; /* how many frames ago it was presented; 0 if never */
};

struct winsys_present {
    struct device_fence *fence; /* signals when the image is drawn */
    uint32_t interval;          /* 0, or 1 to keep to the display's pace */
    const int32_t *damage;      /* x, y, width and height of each rectangle, with y going up */
    uint32_t damage_count;      /* 0 means everything */
};

struct winsys_swapchain {
    const struct winsys_swapchain_impl *impl;
};

struct winsys_swapchain_impl {
    /* A resize shows at once between frames; one during a frame, when the next is acquired. */
    void (*size)(struct winsys_swapchain *swapchain, uint32_t *width, uint32_t *height);
    /* Begins a frame. It works even when the window is gone, so that drawing can go on. */
    enum winsys_result (*acquire)(struct winsys_swapchain *swapchain, struct winsys_image *image);
    /* Ends the frame, whatever the result. A hidden window delays it for a bounded time. */
    enum winsys_result (*present)(struct winsys_swapchain *swapchain,
                                  const struct winsys_present *present);
    /* After this the swapchain never touches the window or the display. It may be repeated. */
    void (*detach)(struct winsys_swapchain *swapchain);
    void (*destroy)(struct winsys_swapchain *swapchain);
};

struct winsys_window_params {
    struct device *device;
    void *window;
    enum util_format format;
    bool opaque; /* the compositor is to ignore alpha */
};

struct winsys_display {
    const struct winsys_display_impl *impl;
    bool formats[UTIL_FORMAT_COUNT]; /* those that a window can have */
};

struct winsys_display_impl {
    enum winsys_result (*create_swapchain)(struct winsys_display *display,
                                           const struct winsys_window_params *params,
                                           struct winsys_swapchain **swapchain);
    /* Every swapchain must be detached first. */
    void (*destroy)(struct winsys_display *display);
};

/* Each platform connects with one such function, which fills `error` when it returns NULL. */
typedef struct winsys_display *winsys_connect(void *native, struct util_error *error);

/* No windows, and no use for `native`. */
winsys_connect winsys_surfaceless_connect;

/* `native` is the program's wl_display, or NULL for a connection of our own. */
winsys_connect winsys_wayland_connect;
