#include "soft/resource.h"

#include "device/dma_buf.h"
#include "soft/queue.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64 };

static size_t solid_count(const struct device_resource_desc *desc)
{
    bool kept = desc->usage & DEVICE_USE_RENDER && kernel_pixel_words(desc->format) == 1;
    return kept ? (size_t)soft_tiles(desc->width) * soft_tiles(desc->height) : 0;
}

/* Large blocks come from the kernel untouched, so a depth buffer that is never stored is free. */
static bool allocate(struct soft_resource *resource, const struct device_resource_desc *desc)
{
    struct sampler_image image = {.width = desc->width,
                                  .height = desc->height,
                                  .layers = desc->layers,
                                  .samples = desc->samples,
                                  .level_count = desc->levels};
    size_t bytes = desc->width;
    if (desc->target != COMPILER_TARGET_BUFFER || desc->usage & DEVICE_USE_SAMPLE)
        bytes = sampler_image_layout(&image, util_format_info(desc->format)->bytes);
    if (!bytes || bytes > INT32_MAX - 4 * SAMPLER_PADDING)
        return false;
    resource->allocation = calloc(1, bytes + (size_t)2 * SAMPLER_PADDING + CACHE_LINE);
    if (!resource->allocation)
        return false;
    resource->pixels = (char *)resource->allocation + SAMPLER_PADDING;
    resource->pixels += -(uintptr_t)resource->pixels % CACHE_LINE;
    image.texels = resource->pixels;
    sampler_texture_init(&resource->texture, &image);
    return true;
}

static struct device_resource *create(struct device *device UTIL_UNUSED,
                                      const struct device_resource_desc *desc)
{
    size_t solid_bytes = solid_count(desc) * sizeof(soft_solid);
    struct soft_resource *resource = calloc(1, sizeof(*resource) + solid_bytes);
    if (!resource)
        return NULL;
    resource->dma_buf = -1;
    if (desc->memory) {
        resource->pixels = desc->memory;
        resource->texture.image.levels[0].row_stride = (int32_t)desc->stride;
        memset(resource->solids, 0xff, solid_bytes);
    } else if (!allocate(resource, desc)) {
        free(resource);
        return NULL;
    }
    return &resource->base;
}

static void destroy(struct device_resource *base)
{
    struct soft_resource *resource = soft_resource(base);
    if (resource->mapped_size)
        munmap(resource->allocation, resource->mapped_size);
    else
        free(resource->allocation);
    if (resource->dma_buf >= 0)
        close(resource->dma_buf);
    free(resource);
}

/* Kernels read a little around an image, and a row past it, so spare pages surround the file. One
 * that cannot be written is refused, since any image may become a render target. */
static enum device_result map_dma_buf(struct soft_resource *resource, size_t size, size_t stride)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t total = page + UTIL_ALIGN(size + stride + SAMPLER_PADDING, page);
    char *area = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return DEVICE_OUT_OF_MEMORY;
    resource->allocation = area;
    resource->mapped_size = total;
    resource->pixels = mmap(area + page, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                            resource->dma_buf, 0);
    return resource->pixels == MAP_FAILED ? DEVICE_DOES_NOT_FIT : DEVICE_OK;
}

static enum device_result import(struct device *device UTIL_UNUSED,
                                 const struct device_resource_desc *desc,
                                 const struct device_dma_buf *source,
                                 struct device_resource **result)
{
    uint64_t bytes = util_format_info(desc->format)->bytes, row = desc->width * bytes;
    uint64_t end = source->offset + (uint64_t)source->stride * (desc->height - 1) + row;
    if (source->modifier != DEVICE_MODIFIER_LINEAR || source->stride < row ||
        (source->offset | source->stride) % bytes || end + source->stride > INT32_MAX / 2 ||
        lseek(source->fd, 0, SEEK_END) < (off_t)end)
        return DEVICE_DOES_NOT_FIT;
    struct soft_resource *resource = calloc(1, sizeof(*resource));
    if (!resource)
        return DEVICE_OUT_OF_MEMORY;
    resource->dma_buf = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
    enum device_result mapped = resource->dma_buf < 0
                                    ? DEVICE_OUT_OF_MEMORY
                                    : map_dma_buf(resource, (size_t)end, source->stride);
    if (mapped != DEVICE_OK) {
        destroy(&resource->base);
        return mapped;
    }
    resource->pixels += source->offset;
    struct sampler_image image = {.texels = resource->pixels,
                                  .width = desc->width,
                                  .height = desc->height,
                                  .layers = 1,
                                  .level_count = 1,
                                  .levels[0].row_stride = (int32_t)source->stride};
    sampler_texture_init(&resource->texture, &image);
    *result = &resource->base;
    return DEVICE_OK;
}

/* `layer` counts samples too. */
static struct soft_surface surface_at(struct device_resource *base, uint32_t level, uint32_t layer)
{
    struct soft_resource *resource = soft_resource(base);
    const struct device_resource_desc *desc = &base->desc;
    const struct sampler_level *layout = &resource->texture.image.levels[level];
    /* Others may write an import, so nothing is known of its tiles. */
    bool first = level == 0 && layer < desc->samples && resource->dma_buf < 0;
    return (struct soft_surface){
        .pixels = resource->pixels + layout->offset + (ptrdiff_t)layer * layout->layer_stride,
        .stride = layout->row_stride,
        .sample_stride = layout->layer_stride,
        .format = desc->format,
        .width = device_level_size(desc->width, level),
        .height = device_level_size(desc->height, level),
        .samples = desc->samples,
        .bytes = util_format_info(desc->format)->bytes,
        .words = kernel_pixel_words(desc->format),
        .solids = first && solid_count(desc) ? resource->solids : NULL,
    };
}

struct soft_surface soft_surface(struct device_image image)
{
    if (!image.resource)
        return (struct soft_surface){0};
    return surface_at(image.resource, image.level, image.layer * image.resource->desc.samples);
}

static enum device_result map(struct device_queue *queue, struct device_image image,
                              struct device_rect rect, bool write, struct util_pixels *pixels)
{
    /* A lost queue has no more work to wait for, and its program may still fill its objects. */
    enum device_result settled = soft_settle(soft_queue(queue), image.resource, write);
    if (settled != DEVICE_OK && settled != DEVICE_LOST)
        return settled;
    struct soft_surface surface = surface_at(image.resource, image.level, image.layer);
    device_dma_buf_begin(soft_resource(image.resource)->dma_buf, write);
    if (write && surface.solids) {
        for (uint32_t y = rect.y / KERNEL_TILE; y < soft_tiles(rect.y + rect.height); y++) {
            for (uint32_t x = rect.x / KERNEL_TILE; x < soft_tiles(rect.x + rect.width); x++)
                surface.solids[y * soft_tiles(surface.width) + x] = SOFT_MIXED;
        }
    }
    *pixels = (struct util_pixels){surface.pixels + rect.y * surface.stride +
                                       (ptrdiff_t)rect.x * surface.bytes,
                                   surface.stride, surface.format};
    return DEVICE_OK;
}

static void unmap(struct device_queue *queue UTIL_UNUSED, struct device_image image,
                  struct device_rect rect UTIL_UNUSED, bool write,
                  struct util_pixels pixels UTIL_UNUSED)
{
    device_dma_buf_end(soft_resource(image.resource)->dma_buf, write);
}

const struct device_resource_impl soft_resource_impl = {create, destroy, map, unmap, import, NULL};
