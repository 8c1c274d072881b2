#include "device/dma_buf.h"

#include <drm_fourcc.h>
#include <errno.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>

static const uint32_t fourccs[UTIL_FORMAT_COUNT] = {
    [UTIL_FORMAT_R8G8B8A8] = DRM_FORMAT_ABGR8888,
    [UTIL_FORMAT_R8G8B8X8] = DRM_FORMAT_XBGR8888,
    [UTIL_FORMAT_B8G8R8A8] = DRM_FORMAT_ARGB8888,
    [UTIL_FORMAT_B8G8R8X8] = DRM_FORMAT_XRGB8888,
    [UTIL_FORMAT_R8G8] = DRM_FORMAT_GR88,
    [UTIL_FORMAT_R8] = DRM_FORMAT_R8,
    [UTIL_FORMAT_B5G6R5] = DRM_FORMAT_RGB565,
    [UTIL_FORMAT_R16G16B16A16_FLOAT] = DRM_FORMAT_ABGR16161616F,
};

uint32_t device_format_to_fourcc(enum util_format format)
{
    return fourccs[format];
}

enum util_format device_format_from_fourcc(uint32_t fourcc)
{
    for (unsigned format = 0; format < UTIL_FORMAT_COUNT; format++)
        if (fourccs[format] == fourcc)
            return format;
    return UTIL_FORMAT_NONE;
}

static void synchronize(int fd, bool write, uint64_t phase)
{
    struct dma_buf_sync sync = {phase | (write ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ)};
    while (fd >= 0 && ioctl(fd, DMA_BUF_IOCTL_SYNC, &sync) != 0 && errno == EINTR)
        ;
}

void device_dma_buf_begin(int fd, bool write)
{
    synchronize(fd, write, DMA_BUF_SYNC_START);
}

void device_dma_buf_end(int fd, bool write)
{
    synchronize(fd, write, DMA_BUF_SYNC_END);
}
