#include "tests/egl/compositor.h"

#include "util/macros.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wayland-server.h>

struct buffer {
    struct compositor *compositor;
    struct wl_resource *resource;
    struct wl_listener destroyed;
    bool held;
    uint64_t checksum;
};

struct compositor {
    struct compositor_options options;
    struct wl_display *display;
    pthread_t thread;
    pthread_mutex_t lock; /* held while requests are handled */
    int stop_pipe[2];
    struct compositor_record record, pending;
    struct wl_resource *attached;
    struct buffer *shown;
    struct wl_list callbacks;
};

static void require(bool condition)
{
    if (!condition) {
        perror("test compositor");
        abort();
    }
}

/* Buffers */

static struct dma_buf_image image_of(struct wl_resource *resource)
{
    struct dma_buf_image image;
    if (dma_buf_server_read(resource, &image))
        return image;
    struct wl_shm_buffer *shm = wl_shm_buffer_get(resource);
    return (struct dma_buf_image){wl_shm_buffer_get_data(shm), wl_shm_buffer_get_width(shm),
                                  wl_shm_buffer_get_height(shm), wl_shm_buffer_get_stride(shm),
                                  wl_shm_buffer_get_format(shm)};
}

/* This format has one number in both protocols. */
static uint32_t pixel_at(struct dma_buf_image image, ptrdiff_t x, ptrdiff_t y)
{
    ptrdiff_t bytes = image.format == WL_SHM_FORMAT_RGB565 ? 2 : 4;
    uint32_t pixel = 0;
    memcpy(&pixel, image.pixels + y * image.stride + x * bytes, (size_t)bytes);
    return pixel;
}

static uint64_t checksum(struct dma_buf_image image, bool *one_color)
{
    uint64_t sum = 0;
    uint32_t first = pixel_at(image, 0, 0);
    *one_color = true;
    for (int32_t y = 0; y < image.height; y++) {
        for (int32_t x = 0; x < image.width; x++) {
            uint32_t pixel = pixel_at(image, x, y);
            sum = sum * 31 + pixel;
            *one_color &= pixel == first;
        }
    }
    return sum;
}

static void check_untouched(struct buffer *buffer)
{
    bool one_color;
    if (buffer->held && checksum(image_of(buffer->resource), &one_color) != buffer->checksum)
        buffer->compositor->record.overwritten++;
}

static void on_buffer_destroyed(struct wl_listener *listener, UTIL_UNUSED void *data)
{
    struct buffer *buffer = UTIL_CONTAINER(listener, struct buffer, destroyed);
    check_untouched(buffer);
    buffer->compositor->record.buffers_alive--;
    if (buffer->compositor->shown == buffer)
        buffer->compositor->shown = NULL;
    free(buffer);
}

static struct buffer *find_buffer(struct compositor *compositor, struct wl_resource *resource)
{
    struct wl_listener *listener = wl_resource_get_destroy_listener(resource, on_buffer_destroyed);
    if (listener)
        return UTIL_CONTAINER(listener, struct buffer, destroyed);
    struct buffer *buffer = malloc(sizeof(*buffer));
    require(buffer);
    *buffer = (struct buffer){
        .compositor = compositor, .resource = resource, .destroyed.notify = on_buffer_destroyed};
    wl_resource_add_destroy_listener(resource, &buffer->destroyed);
    compositor->record.buffers_seen++;
    compositor->record.buffers_alive++;
    return buffer;
}

static void show_buffer(struct compositor *compositor, struct buffer *buffer)
{
    struct compositor_record *record = &compositor->record;
    check_untouched(buffer);
    if (compositor->shown && !compositor->options.never_releases) {
        check_untouched(compositor->shown);
        compositor->shown->held = false;
        wl_buffer_send_release(compositor->shown->resource);
    }
    struct dma_buf_image image = image_of(buffer->resource);
    compositor->shown = buffer;
    buffer->held = true;
    buffer->checksum = checksum(image, &record->one_color);
    record->dma_buf = !wl_shm_buffer_get(buffer->resource);
    record->width = image.width;
    record->height = image.height;
    record->format = image.format;
    record->top_left = pixel_at(image, 0, 0);
    record->bottom_left = pixel_at(image, 0, image.height - 1);
    record->bottom_right = pixel_at(image, image.width - 1, image.height - 1);
}

/* The surface */

static void send_callbacks(struct compositor *compositor)
{
    while (!compositor->options.hidden && !wl_list_empty(&compositor->callbacks)) {
        struct wl_resource *callback = wl_resource_from_link(compositor->callbacks.next);
        wl_callback_send_done(callback, 0);
        wl_resource_destroy(callback);
    }
}

static void on_destroy(UTIL_UNUSED struct wl_client *client, struct wl_resource *surface)
{
    wl_resource_destroy(surface);
}

static void on_offset(UTIL_UNUSED struct wl_client *client, struct wl_resource *surface, int32_t x,
                      int32_t y)
{
    struct compositor *compositor = wl_resource_get_user_data(surface);
    compositor->pending.offset_x = x;
    compositor->pending.offset_y = y;
}

static void on_attach(struct wl_client *client, struct wl_resource *surface,
                      struct wl_resource *buffer, int32_t x, int32_t y)
{
    struct compositor *compositor = wl_resource_get_user_data(surface);
    compositor->attached = buffer;
    if (wl_resource_get_version(surface) < WL_SURFACE_OFFSET_SINCE_VERSION)
        on_offset(client, surface, x, y);
    else if (x || y)
        wl_resource_post_error(surface, WL_SURFACE_ERROR_INVALID_OFFSET, "attach has an offset");
}

static void on_damage(UTIL_UNUSED struct wl_client *client, struct wl_resource *surface, int32_t x,
                      int32_t y, int32_t width, int32_t height)
{
    struct compositor *compositor = wl_resource_get_user_data(surface);
    const int32_t rect[] = {x, y, width, height};
    unsigned index = compositor->pending.damage_count++;
    if (index < COMPOSITOR_DAMAGE_MOST)
        memcpy(compositor->pending.damage[index], rect, sizeof(rect));
}

static void on_damage_buffer(struct wl_client *client, struct wl_resource *surface, int32_t x,
                             int32_t y, int32_t width, int32_t height)
{
    struct compositor *compositor = wl_resource_get_user_data(surface);
    on_damage(client, surface, x, y, width, height);
    compositor->pending.damage_in_buffer = true;
}

static void unlink_callback(struct wl_resource *callback)
{
    wl_list_remove(wl_resource_get_link(callback));
}

static void on_frame(struct wl_client *client, struct wl_resource *surface, uint32_t id)
{
    struct compositor *compositor = wl_resource_get_user_data(surface);
    struct wl_resource *callback = wl_resource_create(client, &wl_callback_interface, 1, id);
    wl_resource_set_implementation(callback, NULL, NULL, unlink_callback);
    wl_list_insert(&compositor->callbacks, wl_resource_get_link(callback));
    compositor->record.frame_requests++;
}

static void on_commit(UTIL_UNUSED struct wl_client *client, struct wl_resource *surface)
{
    struct compositor *compositor = wl_resource_get_user_data(surface);
    struct compositor_record *record = &compositor->record, *pending = &compositor->pending;
    if (compositor->attached)
        show_buffer(compositor, find_buffer(compositor, compositor->attached));
    record->commits++;
    record->offset_x = pending->offset_x;
    record->offset_y = pending->offset_y;
    record->damage_count = pending->damage_count;
    record->damage_in_buffer = pending->damage_in_buffer;
    memcpy(record->damage, pending->damage, sizeof(record->damage));
    *pending = (struct compositor_record){0};
    compositor->attached = NULL;
    send_callbacks(compositor);
}

static void on_create_surface(struct wl_client *client, struct wl_resource *factory, uint32_t id)
{
    static const struct wl_surface_interface requests = {
        .destroy = on_destroy,
        .attach = on_attach,
        .damage = on_damage,
        .frame = on_frame,
        .commit = on_commit,
        .damage_buffer = on_damage_buffer,
        .offset = on_offset,
    };
    wl_resource_set_implementation(
        wl_resource_create(client, &wl_surface_interface, wl_resource_get_version(factory), id),
        &requests, wl_resource_get_user_data(factory), NULL);
}

static void on_bind(struct wl_client *client, void *compositor, uint32_t version, uint32_t id)
{
    static const struct wl_compositor_interface requests = {.create_surface = on_create_surface};
    wl_resource_set_implementation(
        wl_resource_create(client, &wl_compositor_interface, (int)version, id), &requests,
        compositor, NULL);
}

/* The thread */

static void *serve(void *data)
{
    struct compositor *compositor = data;
    struct wl_event_loop *loop = wl_display_get_event_loop(compositor->display);
    struct pollfd files[] = {{.fd = compositor->stop_pipe[0], .events = POLLIN},
                             {.fd = wl_event_loop_get_fd(loop), .events = POLLIN}};
    while (poll(files, UTIL_COUNT(files), -1) < 0 || !files[0].revents) {
        compositor_pause(compositor);
        wl_event_loop_dispatch(loop, 0);
        wl_display_flush_clients(compositor->display);
        compositor_resume(compositor);
    }
    return NULL;
}

struct compositor *compositor_start(struct compositor_options options, int *socket)
{
    struct compositor *compositor = malloc(sizeof(*compositor));
    require(compositor);
    *compositor = (struct compositor){
        .options = options, .display = wl_display_create(), .lock = PTHREAD_MUTEX_INITIALIZER};
    wl_list_init(&compositor->callbacks);
    if (!options.no_shm)
        wl_display_init_shm(compositor->display);
    if (!options.no_rgb565)
        wl_display_add_shm_format(compositor->display, WL_SHM_FORMAT_RGB565);
    wl_global_create(compositor->display, &wl_compositor_interface,
                     options.version ? (int)options.version : 4, compositor, on_bind);
    dma_buf_server_init(compositor->display, &compositor->options.dma_buf);
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    require(wl_client_create(compositor->display, ends[0]));
    require(pipe(compositor->stop_pipe) == 0);
    require(pthread_create(&compositor->thread, NULL, serve, compositor) == 0);
    *socket = ends[1];
    return compositor;
}

void compositor_stop(struct compositor *compositor)
{
    close(compositor->stop_pipe[1]);
    pthread_join(compositor->thread, NULL);
    close(compositor->stop_pipe[0]);
    wl_display_destroy_clients(compositor->display);
    wl_display_destroy(compositor->display);
    free(compositor);
}

void compositor_pause(struct compositor *compositor)
{
    pthread_mutex_lock(&compositor->lock);
}

void compositor_resume(struct compositor *compositor)
{
    pthread_mutex_unlock(&compositor->lock);
}

void compositor_show(struct compositor *compositor)
{
    compositor_pause(compositor);
    compositor->options.hidden = false;
    send_callbacks(compositor);
    wl_display_flush_clients(compositor->display);
    compositor_resume(compositor);
}

struct compositor_record compositor_record(struct compositor *compositor)
{
    compositor_pause(compositor);
    struct compositor_record record = compositor->record;
    compositor_resume(compositor);
    return record;
}
