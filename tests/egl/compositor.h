/*
 * A Wayland compositor on a thread of the test, for one client with one surface. It records what is
 * committed, and can behave in the ways that real ones rarely do on demand.
 */
#pragma once

#include "tests/egl/dma_buf_server.h"

#include <stdbool.h>
#include <stdint.h>

enum { COMPOSITOR_DAMAGE_MOST = 8 };

struct compositor_options {
    uint32_t version; /* of wl_compositor; 0 means 4 */
    bool no_shm, no_rgb565;
    bool hidden;         /* it sends no frame callback */
    bool never_releases; /* otherwise a buffer is released when the next is committed */
    struct dma_buf_server_options dma_buf;
};

struct compositor_record {
    unsigned commits, frame_requests, buffers_seen, buffers_alive;
    unsigned overwritten; /* buffers that changed between their commit and their release */
    /* The last commit. */
    int32_t width, height, offset_x, offset_y;
    uint32_t format;
    uint32_t top_left, bottom_left, bottom_right; /* pixels, as stored */
    bool one_color, dma_buf;
    int32_t damage[COMPOSITOR_DAMAGE_MOST][4];
    unsigned damage_count;
    bool damage_in_buffer; /* and not in the surface's coordinates */
};

struct compositor;

/* `socket` receives the client's end of the connection. */
struct compositor *compositor_start(struct compositor_options options, int *socket);
/* Closes the connection, as a crash would. */
void compositor_stop(struct compositor *compositor);

/* While paused, it reads no request. */
void compositor_pause(struct compositor *compositor);
void compositor_resume(struct compositor *compositor);

/* Ends being hidden, and sends the frame callbacks that were held back. */
void compositor_show(struct compositor *compositor);

struct compositor_record compositor_record(struct compositor *compositor);
