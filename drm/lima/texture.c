/* Texture descriptors: a pipeline packs the format and sampler, and a draw adds the image. */
#include "drm/lima/lima.h"

enum {
    SHORT_WORDS = 16, /* a descriptor of this size has room for eleven levels */
    LONG_WORDS = 32,
    SHORT_LEVELS = 11,
    LOD_BITS = 4, /* after the point */
};

void lima_pack_format(uint32_t *words, enum util_format format)
{
    const struct lima_format *entry = &lima_formats[format];
    lima_pack(words, LIMA_TEXTURE_FORMAT, entry->texel);
    lima_pack(words, LIMA_TEXTURE_SWAP_RED_BLUE,
              entry->red_first && util_format_info(format)->channels[2].bits);
}

LIMA_INLINE void pack_cube(uint32_t *words)
{
    lima_pack(words, LIMA_TEXTURE_CUBE, true);
    lima_pack(words, LIMA_TEXTURE_LAST_DIMENSION, 2);
}

uint32_t lima_border_axes(const struct compiler_sampler *sampler)
{
    uint32_t axes = 0;
    for (unsigned i = 0; i < 3; i++)
        axes |= (uint32_t)(sampler->wrap[i] == COMPILER_WRAP_CLAMP_TO_BORDER) << i;
    return axes;
}

void lima_pack_sampler(uint32_t *words, const struct compiler_sampler *sampler, uint32_t clamp,
                       bool cube)
{
    static const uint8_t wraps[] = {
        [COMPILER_WRAP_REPEAT] = LIMA_WRAP_REPEAT,
        [COMPILER_WRAP_CLAMP_TO_EDGE] = LIMA_WRAP_CLAMP_TO_EDGE,
        [COMPILER_WRAP_MIRROR] = LIMA_WRAP_MIRROR,
        [COMPILER_WRAP_CLAMP_TO_BORDER] = LIMA_WRAP_CLAMP_TO_BORDER,
    };
    bool minify_nearest = sampler->min_filter == COMPILER_NEAREST;
    bool magnify_nearest = sampler->mag_filter == COMPILER_NEAREST;
    lima_pack(words, LIMA_TEXTURE_LAST_DIMENSION, 1);
    if (cube)
        pack_cube(words);
    lima_pack(words, LIMA_TEXTURE_MINIFY_NEAREST, minify_nearest);
    lima_pack(words, LIMA_TEXTURE_MAGNIFY_NEAREST, magnify_nearest);
    lima_pack(words, LIMA_TEXTURE_MIPMAP,
              sampler->mipmap == COMPILER_MIPMAP_LINEAR ? LIMA_MIPMAP_LINEAR : LIMA_MIPMAP_NEAREST);
    for (unsigned i = 0; i < 3; i++)
        lima_pack(words, LIMA_TEXTURE_WRAP_S + i, wraps[sampler->wrap[i]]);
    /* Mesa found CLAMP broken with the nearest filter, which reaches no border anyway. */
    util_for_each_bit (i, clamp & lima_border_axes(sampler))
        lima_pack(words, LIMA_TEXTURE_WRAP_S + i,
                  minify_nearest ? LIMA_WRAP_CLAMP_TO_EDGE : LIMA_WRAP_CLAMP);
    /* The hardware's level is off with the nearest filter. Mesa found these biases by trial. */
    if (minify_nearest)
        lima_pack_float(words, LIMA_TEXTURE_LOD_BIAS,
                        magnify_nearest && sampler->mipmap == COMPILER_MIPMAP_NEAREST ? -1.0F / 16
                                                                                      : 0.5F);
}

LIMA_INLINE void pack_level(uint32_t *words, uint32_t width, uint32_t height, uint32_t address)
{
    lima_pack(words, LIMA_TEXTURE_WIDTH, width);
    lima_pack(words, LIMA_TEXTURE_HEIGHT, height);
    lima_pack(words, LIMA_TEXTURE_DEPTH, 1);
    lima_pack(words, LIMA_TEXTURE_LAYOUT, LIMA_LAYOUT_TILED);
    lima_pack(words, LIMA_TEXTURE_LEVEL_0, address);
}

void lima_pack_image(uint32_t *words, const struct drm_resource *resource, uint32_t level,
                     uint32_t address)
{
    const struct device_resource_desc *desc = &resource->base.desc;
    pack_level(words, device_level_size(desc->width, level), device_level_size(desc->height, level),
               address);
    if (!resource->layout.tiling) {
        lima_pack(words, LIMA_TEXTURE_LAYOUT, LIMA_LAYOUT_LINEAR);
        lima_pack(words, LIMA_TEXTURE_HAS_STRIDE, true);
        lima_pack(words, LIMA_TEXTURE_STRIDE, resource->layout.levels[level].stride);
    }
}

static void pack_levels(uint32_t *words, const struct drm_texture *texture, uint32_t count)
{
    struct util_field lod = lima_fields[LIMA_TEXTURE_MAX_LOD];
    words[lod.low / 32] |= (count - 1) << LOD_BITS << lod.low % 32;
    for (uint32_t level = 1; level < count; level++) {
        struct util_field field = lima_level_field(level);
        uint64_t address = texture->data.address + texture->resource->layout.levels[level].offset;
        uint64_t bits = address >> field.shift << field.low % 32;
        words[field.low / 32] |= (uint32_t)bits;
        words[field.low / 32 + 1] = (uint32_t)(bits >> 32);
    }
}

uint32_t lima_write_textures(struct lima_queue *queue, const struct drm_draw_call *call)
{
    const struct lima_pipeline *pipeline = queue->bound.pipeline;
    const struct compiler_mali_code *code = pipeline->fragment->code;
    uint32_t table_address;
    uint32_t *table = lima_allocate(queue, LIMA_ALIGNMENT, &table_address);
    for (uint32_t i = 0; table && i < code->fragment.sampler_count; i++) {
        struct compiler_mali_sampler slots = code->fragment.samplers[i];
        const struct drm_texture *texture = &call->textures[slots.view];
        const struct drm_resource *resource = texture->resource;
        uint32_t levels = resource && call->pipeline->state.samplers[slots.sampler].mipmap
                              ? resource->base.desc.levels
                              : 1;
        uint32_t words[LONG_WORDS], count = levels > SHORT_LEVELS ? LONG_WORDS : SHORT_WORDS;
        memset(words, 0, SHORT_WORDS * sizeof(*words));
        memcpy(words, pipeline->samplers[i], sizeof(pipeline->samplers[i]));
        if (resource)
            lima_pack_image(words, resource, 0, (uint32_t)texture->data.address);
        else
            pack_level(words, 1, 1, LIMA_CONSTANT(lima_device(queue->base.device), black));
        if (resource && resource->base.desc.target == COMPILER_TARGET_CUBE)
            pack_cube(words);
        if (count == LONG_WORDS)
            memset(words + SHORT_WORDS, 0, SHORT_WORDS * sizeof(*words));
        if (levels > 1)
            pack_levels(words, texture, levels);
        uint32_t address, *descriptor = lima_allocate(queue, count * sizeof(*words), &address);
        for (uint32_t done = 0; descriptor && done < count; done += SHORT_WORDS)
            memcpy(descriptor + done, words + done, SHORT_WORDS * sizeof(*words));
        table[i] = address;
    }
    return table_address;
}
