/* The test compositor's linux-dmabuf. It takes linear buffers of one plane, and maps them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct wl_display;
struct wl_resource;

struct dma_buf_server_options {
    uint32_t version;   /* 0 for none, 3 or 4 */
    bool only_foreign;  /* it offers no modifier that the client has */
    bool only_implicit; /* it names no layout, and takes the buffer for linear */
    bool refuses;       /* it fails each buffer */
};

struct dma_buf_image {
    const char *pixels;
    int32_t width, height, stride;
    uint32_t format; /* a fourcc */
};

/* The options must outlive the display. */
void dma_buf_server_init(struct wl_display *display, struct dma_buf_server_options *options);

/* Waits for the device that draws it. False if the buffer is of another kind. */
bool dma_buf_server_read(struct wl_resource *buffer, struct dma_buf_image *image);
