/* Which Tesla this is, what it can do, and the family's table. */
#include "drm/nouveau/nouveau.h"

#include <stdio.h>

enum {
    UNIFORM_VECTORS = 1024, /* a quarter of a bank; the rest is left to the compiler */
    BLANK_BYTES = 4096,
    LONGEST_STRIDE = 2048,
    /* In GRAPH_UNITS: the clusters, and the processors in each. */
    CLUSTER_MASK = 0xffff,
    PROCESSOR_MASK = 0x0f000000,
};

static void describe(struct device_caps *caps)
{
    /* The position takes one, and the point's size and coordinates another. */
    caps->shader.varying_vectors = COMPILER_TESLA_SLOTS / 4 - 2;
    caps->shader.vertex_uniform_vectors = UNIFORM_VECTORS;
    caps->shader.fragment_uniform_vectors = UNIFORM_VECTORS;
    caps->shader.vertex_samplers = COMPILER_TESLA_SAMPLERS;
    caps->shader.fragment_samplers = COMPILER_TESLA_SAMPLERS;
    caps->shader.extensions |= COMPILER_EXT_SHADER_TEXTURE_LOD;
    caps->shader.fragment_high_precision = 1;
    caps->max_texture_size = caps->max_viewport_size = NOUVEAU_MAX_SIZE;
    caps->max_samples = 4;
    caps->subpixel_bits = 8;
    caps->texture_targets = (1 << COMPILER_TARGET_COUNT) - 1;
    caps->has_geometry = caps->has_compute = true;
    caps->max_point_size = COMPILER_TESLA_POINT_SIZE;
    caps->max_line_width = 10;
    for (unsigned format = 0; format < UTIL_FORMAT_COUNT; format++)
        caps->formats[format] = nouveau_format(format)->usage;
    caps->modifiers[0] = nouveau_tiled_modifier();
    caps->modifiers[1] = DEVICE_MODIFIER_LINEAR;
    caps->modifier_count = 2;
}

static void finish(struct drm_device *base)
{
    struct nouveau_device *device = nouveau_device(base);
    drm_memory_unref(device->fence);
    drm_memory_unref(device->zeros);
    drm_memory_unref(device->constants);
    drm_memory_unref(device->blank);
    for (unsigned i = 0; i < NOUVEAU_SCRATCH_KINDS; i++)
        drm_memory_unref(device->scratch[i].memory);
    pthread_mutex_destroy(&device->scratch_lock);
}

static bool allocate(struct nouveau_device *device)
{
    struct drm_device *base = &device->base;
    pthread_mutex_init(&device->scratch_lock, NULL);
    device->fence = drm_memory_create(base, sizeof(uint32_t), DRM_KIND_DATA, DRM_MEMORY_ALONE);
    device->zeros = drm_memory_create(base, NOUVEAU_ZERO_BYTES, DRM_KIND_DATA, DRM_MEMORY_ZEROED);
    device->constants =
        drm_memory_create(base, (size_t)NOUVEAU_BANKS * NOUVEAU_BANK_BYTES, NOUVEAU_KIND_VRAM, 0);
    device->blank = drm_memory_create(
        base, BLANK_BYTES, NOUVEAU_KIND_VRAM | NOUVEAU_MEMORY_COLOR << NOUVEAU_KIND_TYPE_SHIFT,
        DRM_MEMORY_ZEROED);
    if (device->fence && device->zeros && device->constants && device->blank)
        return true;
    finish(base);
    return false;
}

static bool init(struct drm_device *base, struct util_error *error)
{
    struct nouveau_device *device = nouveau_device(base);
    uint64_t chipset, units;
    int failure = nouveau_get_parameter(base, NOUVEAU_GETPARAM_CHIPSET_ID, &chipset);
    if (!failure && chipset != 0x50 && chipset != 0xa0 && chipset != 0xa5)
        return util_refuse(error, UTIL_INVALID,
                           "it is an NVIDIA nv%x, and only nv50, nva0 and nva5 are supported",
                           (unsigned)chipset);
    if (!failure)
        failure = nouveau_get_parameter(base, NOUVEAU_GETPARAM_GRAPH_UNITS, &units);
    if (!failure)
        failure = nouveau_get_parameter(base, NOUVEAU_GETPARAM_FB_SIZE, &device->vram_bytes);
    if (failure)
        return util_refuse(error, UTIL_INVALID, "the kernel does not say which GPU it is: %s",
                           strerror(failure));
    device->chipset = (uint32_t)chipset;
    uint32_t clusters = 1;
    while (clusters < (uint32_t)__builtin_popcountll(units & CLUSTER_MASK))
        clusters *= 2;
    device->processors = clusters * (uint32_t)__builtin_popcountll(units & PROCESSOR_MASK);
    device->channel = -1;
    failure = nouveau_open_channel(device);
    if (failure)
        return util_refuse(error, UTIL_INVALID, "the kernel gives no channel: %s",
                           strerror(failure));
    if (!allocate(device))
        return util_refuse(error, UTIL_INVALID, "the kernel gives no memory");
    snprintf(base->base.name, sizeof(base->base.name), "Tesla nv%x", device->chipset);
    describe(&base->base.caps);
    if (device->chipset <= 0xa0)
        base->base.caps.texture_targets &= ~(1U << COMPILER_TARGET_CUBE_ARRAY);
    return true;
}

static bool fetches(struct compiler_attribute format)
{
    return nouveau_vertex_format(format) != 0;
}

static void finish_queue(struct drm_queue *base)
{
    drm_memory_unref(nouveau_queue(base)->segment.memory);
}

const struct drm_family nouveau_family = {
    .driver = "nouveau",
    .device_size = sizeof(struct nouveau_device),
    .queue_size = sizeof(struct nouveau_queue),
    .listed_size = sizeof(struct drm_nouveau_gem_pushbuf_bo),
    .compiler = &nouveau_compiler_impl,
    .init = init,
    .finish = finish,
    .create_buffer = nouveau_create_buffer,
    .locate_buffer = nouveau_locate_buffer,
    .submit = nouveau_submit,
    .wait = nouveau_wait,
    .lay_out = nouveau_lay_out,
    .transfer = nouveau_transfer,
    .copy = nouveau_copy,
    .index_sizes = 1 | 2 | 4,
    .topologies = UINT32_MAX,
    .max_stride = LONGEST_STRIDE,
    .fetches = fetches,
    .prepare = nouveau_prepare,
    .begin = nouveau_begin,
    .draw = nouveau_draw,
    .clear = nouveau_clear,
    .dispatch = nouveau_dispatch,
    .encode = nouveau_encode,
    .finish_queue = finish_queue,
};
