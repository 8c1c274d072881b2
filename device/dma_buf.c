#include "device/dma_buf.h"

#include <errno.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>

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
