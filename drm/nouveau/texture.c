/*
 * Descriptors of textures (TIC) and samplers (TSC). A job has its own tables, which the CPU fills
 * before it is submitted, so no entry changes while the GPU reads them.
 */
#include "drm/nouveau/nouveau.h"

enum {
    TEXTURE_ENTRIES = 256,
    SAMPLER_ENTRIES = 128,
    ENTRY_BYTES = 4 * NOUVEAU_DESCRIPTOR_WORDS,
    HIGHEST_LOD = 15 << 8,
    /* Mesa's choices of quality. */
    PROMOTE_VERTICALLY = 1,
    BEST_LOD = 3,
    FINE_SPREAD_TWO = 2,
    COARSE_SPREAD_ONE = 1,
};

uint64_t nouveau_describe_sampler(struct compiler_sampler sampler, bool compares)
{
    static const uint8_t wraps[] = {[COMPILER_WRAP_REPEAT] = NOUVEAU_WRAP_REPEAT,
                                    [COMPILER_WRAP_CLAMP_TO_EDGE] = NOUVEAU_WRAP_EDGE,
                                    [COMPILER_WRAP_MIRROR] = NOUVEAU_WRAP_MIRROR,
                                    [COMPILER_WRAP_CLAMP_TO_BORDER] = NOUVEAU_WRAP_BORDER};
    uint32_t descriptor[2] = {0};
    for (unsigned axis = 0; axis < 3; axis++)
        DESCRIBE(TSC_WRAPS, wraps[sampler.wrap[axis]] << 3 * axis);
    DESCRIBE(TSC_COMPARES, compares);
    DESCRIBE(TSC_COMPARE, compares ? sampler.compare : 0);
    DESCRIBE(TSC_SRGB, true);
    DESCRIBE(TSC_FONT_WIDTH, 1);
    DESCRIBE(TSC_FONT_HEIGHT, 1);
    DESCRIBE(TSC_MAGNIFY, NOUVEAU_FILTER_NEAREST + sampler.mag_filter);
    DESCRIBE(TSC_MINIFY, NOUVEAU_FILTER_NEAREST + sampler.min_filter);
    DESCRIBE(TSC_MIPMAP, NOUVEAU_MIPMAP_NONE + sampler.mipmap);
    return (uint64_t)descriptor[1] << 32 | descriptor[0];
}

static void describe_format(uint32_t *descriptor, enum util_format format, const char *swizzle)
{
    static const uint8_t types[] = {[UTIL_UNORM] = NOUVEAU_TYPE_UNORM,
                                    [UTIL_SFLOAT] = NOUVEAU_TYPE_FLOAT,
                                    [UTIL_UINT] = NOUVEAU_TYPE_UINT,
                                    [UTIL_SINT] = NOUVEAU_TYPE_SINT};
    const struct util_format_info *info = util_format_info(format);
    DESCRIBE(TIC_LAYOUT, nouveau_format(format)->layout);
    for (unsigned i = 0; i < 4; i++) {
        uint32_t source = swizzle[i] == '0'   ? NOUVEAU_SOURCE_ZERO
                          : swizzle[i] == '1' ? NOUVEAU_SOURCE_ONE
                          : swizzle[i] == 'w' ? NOUVEAU_SOURCE_ALPHA
                                              : NOUVEAU_SOURCE_RED + (uint32_t)(swizzle[i] - 'x');
        DESCRIBE(TIC_SOURCES, source << 3 * i);
        DESCRIBE(TIC_TYPES, (i && info->depth_bits ? NOUVEAU_TYPE_UINT : types[info->type])
                                << 3 * i);
    }
}

static void describe_shape(uint32_t *descriptor, const struct nouveau_device *device,
                           const struct device_resource_desc *desc,
                           const struct nouveau_surface *surface)
{
    static const uint8_t targets[COMPILER_TARGET_COUNT] = {
        [COMPILER_TARGET_2D] = NOUVEAU_TARGET_2D,
        [COMPILER_TARGET_CUBE] = NOUVEAU_TARGET_CUBE,
        [COMPILER_TARGET_1D] = NOUVEAU_TARGET_1D,
        [COMPILER_TARGET_3D] = NOUVEAU_TARGET_3D,
        [COMPILER_TARGET_RECTANGLE] = NOUVEAU_TARGET_RECTANGLE,
        [COMPILER_TARGET_BUFFER] = NOUVEAU_TARGET_BUFFER,
        [COMPILER_TARGET_1D_ARRAY] = NOUVEAU_TARGET_1D_ARRAY,
        [COMPILER_TARGET_2D_ARRAY] = NOUVEAU_TARGET_2D_ARRAY,
        [COMPILER_TARGET_CUBE_ARRAY] = NOUVEAU_TARGET_CUBE_ARRAY,
        [COMPILER_TARGET_2D_MULTISAMPLE] = NOUVEAU_TARGET_RECTANGLE,
        [COMPILER_TARGET_2D_MULTISAMPLE_ARRAY] = NOUVEAU_TARGET_2D_ARRAY};
    uint32_t target = targets[desc->target];
    bool buffer = target == NOUVEAU_TARGET_BUFFER;
    bool cube = target == NOUVEAU_TARGET_CUBE || target == NOUVEAU_TARGET_CUBE_ARRAY;
    /* The hardware's rectangle is any plain image without levels. */
    if (target == NOUVEAU_TARGET_2D && (surface->linear || desc->samples > 1))
        target = NOUVEAU_TARGET_RECTANGLE;
    DESCRIBE(TIC_ADDRESS_LOW, surface->address);
    DESCRIBE(TIC_ADDRESS_HIGH, surface->address >> 32);
    DESCRIBE(TIC_TARGET, target);
    DESCRIBE(TIC_NORMALIZED, !buffer && desc->target != COMPILER_TARGET_RECTANGLE);
    DESCRIBE(TIC_ANISOTROPY_QUALITY, true);
    DESCRIBE(TIC_SECTOR_PROMOTION, PROMOTE_VERTICALLY);
    DESCRIBE(TIC_BORDER_COLOR, true);
    DESCRIBE(TIC_LINEAR, surface->linear);
    DESCRIBE(TIC_WIDTH, surface->width);
    if (buffer)
        return;
    DESCRIBE(TIC_HEIGHT, surface->height);
    DESCRIBE(TIC_DEPTH, desc->layers / (cube ? 6 : 1));
    if (surface->linear) {
        DESCRIBE(TIC_PITCH, surface->stride);
        return;
    }
    const uint32_t mode[2] = {surface->tile_mode};
    DESCRIBE(TIC_TILE_Y, nouveau_unpack(NOUVEAU_TILE_MODE_Y, mode));
    DESCRIBE(TIC_TILE_Z, nouveau_unpack(NOUVEAU_TILE_MODE_Z, mode));
    DESCRIBE(TIC_LOD_QUALITY, BEST_LOD);
    DESCRIBE(TIC_UNKNOWN_159, 1);
    DESCRIBE(TIC_LAST_LEVEL, desc->levels - 1);
    DESCRIBE(TIC_FINE_SPREAD, FINE_SPREAD_TWO);
    DESCRIBE(TIC_COARSE_SPREAD, COARSE_SPREAD_ONE);
    if (device->chipset >= 0xa0)
        DESCRIBE(TIC_VIEW_LAST_LEVEL, desc->levels - 1);
}

static void describe_texture(struct nouveau_queue *queue, uint32_t *descriptor,
                             const struct drm_texture *texture, bool luminance)
{
    const struct drm_resource *resource = texture->resource;
    struct nouveau_surface surface =
        nouveau_surface(&(struct drm_attachment){.resource = (struct drm_resource *)resource,
                                                 .address = texture->data.address,
                                                 .stride = resource->layout.levels[0].stride},
                        0);
    describe_format(descriptor, surface.format,
                    luminance && util_format_info(surface.format)->depth_bits
                        ? "xxx1"
                        : nouveau_format(surface.format)->swizzle);
    describe_shape(descriptor, nouveau_device(queue->base.device), &resource->base.desc, &surface);
}

/* A slot without a texture reads constants, from an image of the shape that the code expects. */
static void describe_blank(struct nouveau_queue *queue, uint32_t *descriptor,
                           enum compiler_target target)
{
    const struct nouveau_device *device = nouveau_device(queue->base.device);
    bool cube = target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY;
    bool buffer = target == COMPILER_TARGET_BUFFER;
    struct drm_memory *memory = buffer ? device->zeros : device->blank;
    drm_use(&queue->base, memory, DRM_READ);
    describe_format(descriptor, UTIL_FORMAT_R8G8B8A8, "0001");
    describe_shape(
        descriptor, device,
        &(struct device_resource_desc){.target = target, .layers = cube ? 6 : 1, .levels = 1},
        &(struct nouveau_surface){
            .address = memory->address, .width = 2, .height = 2, .linear = buffer});
}

static struct nouveau_entry *entry_for(struct nouveau_entry *entries, uint64_t key)
{
    return &entries[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % NOUVEAU_CACHED_DESCRIPTORS];
}

/* Both return an entry's number, from 1. */
static uint32_t find_texture(struct nouveau_queue *queue, const struct drm_draw_call *call,
                             struct compiler_tesla_sampler unit)
{
    struct nouveau_descriptors *descriptors = &queue->job.descriptors;
    const struct drm_texture *texture = &call->textures[unit.view];
    bool luminance = call->pipeline->state.samplers[unit.view].depth_as_luminance;
    uint64_t key = texture->resource ? texture->resource->version << 1 | luminance : unit.target;
    struct nouveau_entry *entry = entry_for(descriptors->textures, key);
    if (entry->number && entry->key == key && entry->address == texture->data.address)
        return entry->number;
    uint32_t descriptor[NOUVEAU_DESCRIPTOR_WORDS] = {0};
    if (texture->resource)
        describe_texture(queue, descriptor, texture, luminance);
    else
        describe_blank(queue, descriptor, unit.target);
    memcpy(queue->job.tables.bytes + (size_t)descriptors->texture_count * ENTRY_BYTES, descriptor,
           sizeof(descriptor));
    *entry = (struct nouveau_entry){key, texture->data.address, ++descriptors->texture_count};
    return entry->number;
}

static uint32_t find_sampler(struct nouveau_job *job, uint64_t key)
{
    struct nouveau_descriptors *descriptors = &job->descriptors;
    struct nouveau_entry *entry = entry_for(descriptors->samplers, key);
    if (entry->key == key)
        return entry->number;
    uint32_t descriptor[NOUVEAU_DESCRIPTOR_WORDS] = {(uint32_t)key, (uint32_t)(key >> 32)};
    DESCRIBE(TSC_MAX_LOD, HIGHEST_LOD);
    memcpy(job->tables.bytes + (size_t)(TEXTURE_ENTRIES + descriptors->sampler_count) * ENTRY_BYTES,
           descriptor, sizeof(descriptor));
    *entry = (struct nouveau_entry){.key = key, .number = ++descriptors->sampler_count};
    return entry->number;
}

static bool start_tables(struct nouveau_queue *queue, bool computes)
{
    struct nouveau_job *job = &queue->job;
    if (job->tables.bytes)
        nouveau_serialize(queue);
    job->descriptors = (struct nouveau_descriptors){0};
    job->tables =
        drm_allocate(&queue->base, (size_t)(TEXTURE_ENTRIES + SAMPLER_ENTRIES) * ENTRY_BYTES, 256);
    uint64_t textures = job->tables.address;
    uint64_t samplers = textures + (uint64_t)TEXTURE_ENTRIES * ENTRY_BYTES;
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    PUT_TO(computes ? AT(COMPUTE_TIC_ADDRESS, 0) : AT(3D_TIC_ADDRESS, 0), ADDRESS(textures),
           TEXTURE_ENTRIES - 1);
    PUT_TO(computes ? AT(COMPUTE_TSC_ADDRESS, 0) : AT(3D_TSC_ADDRESS, 0), ADDRESS(samplers),
           SAMPLER_ENTRIES - 1);
    queue->cursor = PUT_TO(computes ? AT(COMPUTE_TSC_FLUSH, 0) : AT(3D_TSC_FLUSH, 0), 0, 0);
    return job->tables.bytes;
}

void nouveau_emit_textures(struct nouveau_queue *queue, const struct drm_draw_call *call)
{
    const struct nouveau_pipeline *pipeline = call->pipeline->prepared;
    struct nouveau_job *job = &queue->job;
    struct nouveau_descriptors *descriptors = &job->descriptors;
    if (UTIL_UNLIKELY(!job->tables.bytes ||
                      descriptors->texture_count + pipeline->sampler_count > TEXTURE_ENTRIES ||
                      descriptors->sampler_count + pipeline->sampler_count > SAMPLER_ENTRIES) &&
        !start_tables(queue, call->pipeline->variants[COMPILER_COMPUTE]))
        return;
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        const struct nouveau_stage *stage = &pipeline->stages[i];
        const struct compiler_tesla_code *code = stage->shader.code;
        for (uint32_t unit = 0; unit < code->sampler_count; unit++) {
            uint16_t *bound = descriptors->bound[code->stage][unit];
            uint32_t texture = find_texture(queue, call, code->samplers[unit]);
            uint32_t sampler = find_sampler(job, stage->samplers[unit]);
            if (bound[0] != texture)
                PUT_TO(stage->bind_texture, FLAG(3D_BIND_TIC_VALID) | PACK(3D_BIND_TIC_UNIT, unit) |
                                                PACK(3D_BIND_TIC_ENTRY, texture - 1));
            if (bound[1] != sampler)
                PUT_TO(stage->bind_sampler, FLAG(3D_BIND_TSC_VALID) | PACK(3D_BIND_TSC_UNIT, unit) |
                                                PACK(3D_BIND_TSC_ENTRY, sampler - 1));
            bound[0] = (uint16_t)texture;
            bound[1] = (uint16_t)sampler;
        }
    }
    queue->cursor = words;
}
