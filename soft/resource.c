#include "soft/resource.h"

#include "soft/queue.h"

#include <stdlib.h>
#include <string.h>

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
    free(soft_resource(base)->allocation);
    free(soft_resource(base));
}

/* `layer` counts samples too. */
static struct soft_surface surface_at(struct device_resource *base, uint32_t level, uint32_t layer)
{
    struct soft_resource *resource = soft_resource(base);
    const struct device_resource_desc *desc = &base->desc;
    const struct sampler_level *layout = &resource->texture.image.levels[level];
    bool first = level == 0 && layer < desc->samples;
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
    if (soft_settle(soft_queue(queue), image.resource, write) == DEVICE_OUT_OF_MEMORY)
        return DEVICE_OUT_OF_MEMORY;
    struct soft_surface surface = surface_at(image.resource, image.level, image.layer);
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

const struct device_resource_impl soft_resource_impl = {create, destroy, map};
