/*
 * A Wayland window's buffers, and the pace of its frames.
 *
 * At interval 1, a commit waits for the previous frame's callback, but only so long, since a hidden
 * window gets none. At interval 0, the program may run a few buffers ahead of the compositor, and
 * only then waits, for a sync. Nothing waits for a release, which may never come.
 */
#include "winsys/wayland/wayland.h"

#include <pthread.h>
#include <stdlib.h>
#include <wayland-egl-backend.h>

enum {
    BUFFERS_PACED = 3, /* in the compositor's hands before a frame waits for it to catch up */
    BUFFERS_UNPACED = 4,
    BUFFERS_MOST = 6,
    FRAME_WAIT_MILLISECONDS = 100,
    DAMAGE_MOST = 64, /* more could overflow libwayland's 4 KiB of unsent requests */
};

struct wayland_swapchain {
    struct winsys_swapchain base;
    struct winsys_window_params params;

    /* Held while waiting, so only detaching competes for it. It is taken first. */
    pthread_mutex_t connection_lock;
    struct wl_display *connection; /* NULL once detached */
    struct wl_event_queue *queue;
    struct wl_display *display_wrapper;
    struct wl_shm *shm;
    struct wayland_dma_buf *dma_buf;
    struct device_queue *copy_queue; /* made when a frame is first copied */
    struct wl_surface *surface;
    struct wl_callback *frame_callback, *sync_callback;
    struct wayland_buffer buffers[BUFFERS_MOST];
    struct wayland_buffer *back;
    uint64_t frames;
    uint32_t interval;
    int32_t offset_x, offset_y;

    /* Never held while waiting. */
    pthread_mutex_t window_lock;
    struct wl_egl_window *window; /* NULL once it is destroyed, or we are detached */
    uint32_t width, height;
    bool size_fixed;
};

static struct wayland_swapchain *from_base(struct winsys_swapchain *base)
{
    return UTIL_CONTAINER(base, struct wayland_swapchain, base);
}

/* Acquiring */

/* Needs the window lock. */
static void follow_window(struct wayland_swapchain *chain)
{
    if (chain->window && !chain->size_fixed) {
        chain->width = (uint32_t)UTIL_MAX(chain->window->width, 1);
        chain->height = (uint32_t)UTIL_MAX(chain->window->height, 1);
    }
}

static void on_resize(UTIL_UNUSED struct wl_egl_window *window, void *data)
{
    struct wayland_swapchain *chain = data;
    pthread_mutex_lock(&chain->window_lock);
    follow_window(chain);
    pthread_mutex_unlock(&chain->window_lock);
}

static void get_size(struct winsys_swapchain *base, uint32_t *width, uint32_t *height)
{
    struct wayland_swapchain *chain = from_base(base);
    pthread_mutex_lock(&chain->window_lock);
    *width = chain->width;
    *height = chain->height;
    pthread_mutex_unlock(&chain->window_lock);
}

/* The newest released buffer is likeliest to be in the cache, and needs the least repainting.
 * Released buffers of another size or kind are freed on the way. */
static struct wayland_buffer *find_released(struct wayland_swapchain *chain)
{
    struct wayland_buffer *best = NULL;
    for (struct wayland_buffer *at = chain->buffers; at < chain->buffers + BUFFERS_MOST; at++) {
        if (!at->resource || at->busy)
            continue;
        if (at->resource->desc.width != chain->width ||
            at->resource->desc.height != chain->height ||
            !wayland_dma_buf_suits(chain->dma_buf, at->resource))
            wayland_buffer_finish(at);
        else if (!best || at->frame > best->frame)
            best = at;
    }
    return best;
}

static bool is_too_far_ahead(const struct wayland_swapchain *chain)
{
    unsigned busy = 0;
    for (unsigned i = 0; i < BUFFERS_MOST; i++)
        busy += chain->buffers[i].busy;
    return busy >= (chain->interval ? BUFFERS_PACED : BUFFERS_UNPACED);
}

/*
 * Returns at the first release, or when the compositor has seen every commit and released none.
 * False means that it has stopped answering. More frames would only pile up in its socket, so its
 * one sync stays due, and later frames fail at once.
 */
static bool catch_up(struct wayland_swapchain *chain)
{
    if (!chain->sync_callback) {
        wayland_expect_callback(&chain->sync_callback, wl_display_sync(chain->display_wrapper));
        int64_t deadline = wayland_deadline(WAYLAND_ANSWER_MILLISECONDS);
        while (chain->sync_callback && is_too_far_ahead(chain) &&
               wayland_dispatch_until(chain->connection, chain->queue, deadline))
            ;
    }
    if (!is_too_far_ahead(chain) || wl_display_get_error(chain->connection))
        wayland_forget_callback(&chain->sync_callback);
    return !chain->sync_callback;
}

static enum winsys_result choose_back(struct wayland_swapchain *chain)
{
    struct wayland_buffer *buffer = find_released(chain);
    if (!buffer && chain->connection) {
        wayland_dispatch(chain->connection, chain->queue, 0);
        if (is_too_far_ahead(chain) && !catch_up(chain))
            return WINSYS_NO_ANSWER;
        buffer = find_released(chain);
    }
    chain->back = buffer;
    if (buffer)
        return WINSYS_OK;

    /* An empty slot is the oldest. A busy buffer may be destroyed, if it is never written again. */
    buffer = chain->buffers;
    for (unsigned i = 1; i < BUFFERS_MOST; i++)
        if (chain->buffers[i].frame < buffer->frame)
            buffer = &chain->buffers[i];
    wayland_buffer_finish(buffer);
    bool made = wayland_buffer_init(buffer, chain->shm, chain->dma_buf, &chain->params,
                                    chain->width, chain->height);
    chain->back = made ? buffer : NULL;
    return made ? WINSYS_OK : WINSYS_OUT_OF_MEMORY;
}

static void fix_size(struct wayland_swapchain *chain, bool fixed)
{
    pthread_mutex_lock(&chain->window_lock);
    chain->size_fixed = false;
    follow_window(chain);
    chain->size_fixed = fixed;
    if (fixed && chain->window) {
        chain->offset_x = chain->window->dx;
        chain->offset_y = chain->window->dy;
        chain->window->dx = chain->window->dy = 0;
    }
    pthread_mutex_unlock(&chain->window_lock);
}

static enum winsys_result acquire(struct winsys_swapchain *base, struct winsys_image *image)
{
    struct wayland_swapchain *chain = from_base(base);
    pthread_mutex_lock(&chain->connection_lock);
    fix_size(chain, true);
    bool fits =
        UTIL_MAX(chain->width, chain->height) <= chain->params.device->caps.max_texture_size;
    chain->back = NULL;
    enum winsys_result result = fits ? choose_back(chain) : WINSYS_TOO_LARGE;
    const struct wayland_buffer *back = chain->back;
    if (back) {
        image->resource = back->resource;
        image->age = back->frame ? (uint32_t)(chain->frames + 1 - back->frame) : 0;
    } else {
        fix_size(chain, false);
    }
    pthread_mutex_unlock(&chain->connection_lock);
    return result;
}

/* Presenting */

static void send_damage(struct wayland_swapchain *chain, const struct winsys_present *present)
{
    /* An older surface takes damage in its own coordinates, whose scale we do not know. */
    if (wl_surface_get_version(chain->surface) < WL_SURFACE_DAMAGE_BUFFER_SINCE_VERSION) {
        wl_surface_damage(chain->surface, 0, 0, INT32_MAX, INT32_MAX);
        return;
    }
    struct device_rect whole = {0, 0, (int32_t)chain->width, (int32_t)chain->height};
    if (!present->damage_count || present->damage_count > DAMAGE_MOST) {
        wl_surface_damage_buffer(chain->surface, 0, 0, whole.width, whole.height);
        return;
    }
    for (uint32_t i = 0; i < present->damage_count; i++) {
        const int32_t *rect = &present->damage[4 * i];
        struct device_rect part =
            device_intersect((struct device_rect){rect[0], rect[1], rect[2], rect[3]}, whole);
        if (part.width && part.height)
            wl_surface_damage_buffer(chain->surface, part.x, whole.height - part.y - part.height,
                                     part.width, part.height);
    }
}

/* Needs both locks, and a window. */
static void commit(struct wayland_swapchain *chain, const struct winsys_present *present)
{
    /* One callback that is still due is enough: more would pile up behind a hidden window. */
    if (present->interval && !chain->frame_callback)
        wayland_expect_callback(&chain->frame_callback, wl_surface_frame(chain->surface));
    if (wl_surface_get_version(chain->surface) < WL_SURFACE_OFFSET_SINCE_VERSION) {
        wl_surface_attach(chain->surface, chain->back->proxy, chain->offset_x, chain->offset_y);
    } else {
        if (chain->offset_x || chain->offset_y)
            wl_surface_offset(chain->surface, chain->offset_x, chain->offset_y);
        wl_surface_attach(chain->surface, chain->back->proxy, 0, 0);
    }
    send_damage(chain, present);
    wl_surface_commit(chain->surface);
    chain->back->busy = true;
    chain->window->attached_width = (int)chain->width;
    chain->window->attached_height = (int)chain->height;
}

static void wait_for_frame(struct wayland_swapchain *chain)
{
    int64_t deadline = wayland_deadline(FRAME_WAIT_MILLISECONDS);
    while (chain->frame_callback &&
           wayland_dispatch_until(chain->connection, chain->queue, deadline))
        ;
}

/* The kernel makes the compositor wait for a dma-buf. Other memory must be ready at the commit. */
static bool complete(struct wayland_swapchain *chain, struct device_fence *fence)
{
    struct device_resource *resource = chain->back->resource;
    if (!(resource->desc.usage & DEVICE_USE_SHARE))
        device_fence_wait(fence, UINT64_MAX);
    if (!chain->back->copy.data)
        return true;
    if (!chain->copy_queue)
        chain->copy_queue = device_queue_create(resource->device);
    struct device_rect whole = {0, 0, (int32_t)resource->desc.width,
                                (int32_t)resource->desc.height};
    return chain->copy_queue &&
           device_read_image(chain->copy_queue, (struct device_image){.resource = resource}, whole,
                             chain->back->copy) == DEVICE_OK;
}

static enum winsys_result present_frame(struct winsys_swapchain *base,
                                        const struct winsys_present *present)
{
    struct wayland_swapchain *chain = from_base(base);
    pthread_mutex_lock(&chain->connection_lock);
    chain->interval = present->interval;
    if (present->interval)
        wait_for_frame(chain);
    bool completed = complete(chain, present->fence);
    chain->back->frame = ++chain->frames;

    pthread_mutex_lock(&chain->window_lock);
    bool alive = chain->window && !wl_display_get_error(chain->connection);
    if (alive && completed)
        commit(chain, present);
    chain->size_fixed = false;
    pthread_mutex_unlock(&chain->window_lock);

    if (alive)
        wl_display_flush(chain->connection);
    chain->back = NULL;
    pthread_mutex_unlock(&chain->connection_lock);
    return !alive ? WINSYS_BAD_WINDOW : completed ? WINSYS_OK : WINSYS_OUT_OF_MEMORY;
}

/* Lifetime */

static void forget_window(void *data)
{
    struct wayland_swapchain *chain = data;
    pthread_mutex_lock(&chain->window_lock);
    if (chain->window) {
        chain->window->driver_private = NULL;
        chain->window->resize_callback = NULL;
        chain->window->destroy_window_callback = NULL;
        chain->window = NULL;
    }
    pthread_mutex_unlock(&chain->window_lock);
}

static void detach(struct winsys_swapchain *base)
{
    struct wayland_swapchain *chain = from_base(base);
    pthread_mutex_lock(&chain->connection_lock);
    forget_window(chain);
    if (chain->connection) {
        wayland_forget_callback(&chain->frame_callback);
        wayland_forget_callback(&chain->sync_callback);
        for (unsigned i = 0; i < BUFFERS_MOST; i++)
            wayland_buffer_detach(&chain->buffers[i]);
        wayland_dma_buf_destroy(chain->dma_buf);
        chain->dma_buf = NULL;
        void *wrappers[] = {chain->surface, chain->shm, chain->display_wrapper};
        for (size_t i = 0; i < UTIL_COUNT(wrappers); i++)
            if (wrappers[i])
                wl_proxy_wrapper_destroy(wrappers[i]);
        if (chain->queue)
            wl_event_queue_destroy(chain->queue);
        wl_display_flush(chain->connection);
        chain->connection = NULL;
        chain->shm = NULL;
    }
    pthread_mutex_unlock(&chain->connection_lock);
}

static void destroy(struct winsys_swapchain *base)
{
    struct wayland_swapchain *chain = from_base(base);
    detach(base);
    for (unsigned i = 0; i < BUFFERS_MOST; i++)
        wayland_buffer_finish(&chain->buffers[i]);
    device_queue_destroy(chain->copy_queue);
    pthread_mutex_destroy(&chain->connection_lock);
    pthread_mutex_destroy(&chain->window_lock);
    free(chain);
}

enum winsys_result wayland_swapchain_create(struct winsys_display *base,
                                            const struct winsys_window_params *params,
                                            struct winsys_swapchain **swapchain)
{
    static const struct winsys_swapchain_impl impl = {get_size, acquire, present_frame, detach,
                                                      destroy};
    struct wayland_display *display = UTIL_CONTAINER(base, struct wayland_display, base);
    struct wl_egl_window *window = params->window;
    /* The program cannot have made a surface on a connection that only we know. */
    if (display->owns_connection || !window || window->version < WL_EGL_WINDOW_VERSION ||
        !window->surface)
        return WINSYS_BAD_WINDOW;
    if (window->driver_private)
        return WINSYS_WINDOW_IN_USE;

    struct wayland_swapchain *chain = malloc(sizeof(*chain));
    if (!chain)
        return WINSYS_OUT_OF_MEMORY;
    *chain = (struct wayland_swapchain){
        .base.impl = &impl,
        .params = *params,
        .connection_lock = PTHREAD_MUTEX_INITIALIZER,
        .window_lock = PTHREAD_MUTEX_INITIALIZER,
        .connection = display->connection,
        .queue = wl_display_create_queue(display->connection),
    };
    if (chain->queue) {
        chain->display_wrapper = wayland_wrap(display->connection, chain->queue);
        chain->shm = wayland_wrap(display->shm, chain->queue);
        chain->surface = wayland_wrap(window->surface, chain->queue);
    }
    if (!chain->display_wrapper || !chain->shm || !chain->surface) {
        destroy(&chain->base);
        return WINSYS_OUT_OF_MEMORY;
    }
    chain->dma_buf =
        wayland_dma_buf_create(chain->connection, chain->queue, chain->surface, params);
    chain->window = window;
    follow_window(chain);
    window->driver_private = chain;
    window->resize_callback = on_resize;
    window->destroy_window_callback = forget_window;
    *swapchain = &chain->base;
    return WINSYS_OK;
}
