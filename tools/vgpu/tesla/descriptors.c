/* Texture and sampler descriptors. */
#include "tools/vgpu/tesla/shader.h"

#define LOD_POINT 8
#define BORDER_WORD 4

/* A sampler's border colour follows its fields. */
static void check_bits(const struct tesla *gpu, bool is_texture, const uint32_t *words)
{
    uint32_t rest[NOUVEAU_DESCRIPTOR_WORDS + 1] = {0};
    memcpy(rest, words, NOUVEAU_DESCRIPTOR_WORDS * sizeof(*words));
    tesla_for_descriptor_fields (field, is_texture)
        util_field_set(nouveau_fields[field], rest, 0);
    for (unsigned i = 0; i < (is_texture ? NOUVEAU_DESCRIPTOR_WORDS : BORDER_WORD); i++)
        if (rest[i])
            tesla_violation(gpu, "word %u of a %s has the unknown bits 0x%x", i,
                            is_texture ? "texture" : "sampler", rest[i]);
}

/* Only the changes are tracked: a descriptor that differs from its cached copy lacks a flush. */
static const uint32_t *read_descriptor(struct tesla *gpu, bool is_texture, uint32_t entry)
{
    const char *table = is_texture ? "TIC" : "TSC";
    struct tesla_cached_descriptor *cached =
        (is_texture ? gpu->channel->texture_cache : gpu->channel->sampler_cache) +
        entry % TESLA_CACHED_DESCRIPTORS;
    if (entry > tesla_get(gpu, is_texture ? NOUVEAU_3D_TIC_LIMIT : NOUVEAU_3D_TSC_LIMIT))
        tesla_violation(gpu, "entry %u is past %s_LIMIT", entry, table);
    uint64_t address =
        tesla_address(gpu, is_texture ? NOUVEAU_3D_TIC_ADDRESS : NOUVEAU_3D_TSC_ADDRESS) +
        entry * sizeof(cached->words);
    const void *words = vgpu_memory(gpu->job, address, sizeof(cached->words), VGPU_READ, table);
    if (cached->address == address && memcmp(cached->words, words, sizeof(cached->words)) != 0)
        tesla_violation(gpu, "entry %u changed without %s_FLUSH", entry, table);
    if (cached->address != address) {
        check_bits(gpu, is_texture, words);
        if (gpu->job->covers)
            tesla_cover_descriptor(is_texture, words);
    }
    cached->address = address;
    return memcpy(cached->words, words, sizeof(cached->words));
}

/* In texels, or in blocks if it is compressed. */
static uint32_t extent(const struct vgpu_texture *texture, uint32_t texels)
{
    return vgpu_format_is_compressed(&texture->format) ? UTIL_DIVIDE_UP(texels, 4) : texels;
}

/* A level's `row_pitch` is not rounded up, and an array's `layer_pitch` is that of all levels. */
static uint64_t tiled_offset(const struct vgpu_texture *texture, const struct vgpu_level *level,
                             uint32_t x, uint32_t y, uint32_t z)
{
    const struct tesla_texture *owner =
        UTIL_CONTAINER(texture, const struct tesla_texture, texture);
    bool volume = texture->dimensions == 3;
    return (volume ? 0 : z * level->layer_pitch) +
           nouveau_tiled_offset(owner->blocks[level - texture->levels], level->row_pitch,
                                extent(texture, level->height),
                                x * vgpu_format_bytes(&texture->format), y, volume ? z : 0);
}

static void read_format(const struct tesla *gpu, const uint32_t *words,
                        struct vgpu_texture *texture)
{
    uint32_t sources = nouveau_unpack(NOUVEAU_TIC_SOURCES, words), first = 4;
    for (unsigned i = 0; i < 4; i++) {
        uint32_t source = sources >> 3 * i & 7;
        texture->swizzle[i] = source < NOUVEAU_SOURCE_RED     ? VGPU_SWIZZLE_ZERO
                              : source > NOUVEAU_SOURCE_ALPHA ? VGPU_SWIZZLE_ONE
                                                              : source - NOUVEAU_SOURCE_RED;
        first = first < 4 ? first : texture->swizzle[i];
    }
    first %= 4;
    struct vgpu_format *format = &texture->format;
    *format = tesla_texture_format(gpu, nouveau_unpack(NOUVEAU_TIC_LAYOUT, words),
                                   nouveau_unpack(NOUVEAU_TIC_TYPES, words) >> 3 * first & 7);
    format->srgb = nouveau_unpack(NOUVEAU_TIC_SRGB, words);
    /* Depth and stencil differ in type, so only the one that is asked for is read. */
    if (memchr(format->bits, 24, sizeof(format->bits))) {
        for (unsigned i = 0; i < 4; i++) {
            format->channel[i] = i == first ? 0 : VGPU_PADDING;
            texture->swizzle[i] = texture->swizzle[i] < 4 ? 0 : texture->swizzle[i];
        }
    }
}

static void lay_out_levels(const struct tesla *gpu, const uint32_t *words,
                           struct tesla_texture *result)
{
    struct vgpu_texture *texture = &result->texture;
    struct vgpu_level *levels = texture->levels, top = levels[0];
    uint32_t first = 0, last = nouveau_unpack(NOUVEAU_TIC_LAST_LEVEL, words);
    bool volume = texture->dimensions == 3;
    uint64_t size = 0;
    struct nouveau_block block = {nouveau_unpack(NOUVEAU_TIC_TILE_Y, words) +
                                      __builtin_ctz(NOUVEAU_GROUP_ROWS),
                                  nouveau_unpack(NOUVEAU_TIC_TILE_Z, words)};
    texture->offset = tiled_offset;
    for (uint32_t i = 0; i <= last; i++) {
        uint32_t depth = volume ? UTIL_MAX(top.depth >> i, 1) : 1;
        levels[i] = (struct vgpu_level){.address = top.address + size,
                                        .width = UTIL_MAX(top.width >> i, 1),
                                        .height = UTIL_MAX(top.height >> i, 1),
                                        .depth = volume ? depth : top.depth};
        uint32_t rows = extent(texture, levels[i].height);
        levels[i].row_pitch =
            (uint64_t)extent(texture, levels[i].width) * vgpu_format_bytes(&texture->format);
        result->blocks[i] = nouveau_level_block(block, rows, depth);
        size += result->sizes[i] =
            nouveau_tiled_size(result->blocks[i], levels[i].row_pitch, rows, depth);
    }
    for (uint32_t i = 0; i <= last; i++)
        levels[i].layer_pitch = UTIL_ALIGN(size, nouveau_tiled_size(block, 1, 1, 1));
    if (gpu->model->class_3d != NOUVEAU_CLASS_3D_NV50) {
        last = UTIL_MIN(last, nouveau_unpack(NOUVEAU_TIC_VIEW_LAST_LEVEL, words));
        first = UTIL_MIN(last, nouveau_unpack(NOUVEAU_TIC_VIEW_FIRST_LEVEL, words));
    }
    texture->level_count = last - first + 1;
    memmove(levels, levels + first, texture->level_count * sizeof(*levels));
    memmove(result->blocks, result->blocks + first, texture->level_count * sizeof(*result->blocks));
    memmove(result->sizes, result->sizes + first, texture->level_count * sizeof(*result->sizes));
}

struct tesla_texture *tesla_open_texture(struct tesla_warp *warp, uint32_t unit)
{
    struct tesla *gpu = warp->gpu;
    struct tesla_program *program = warp->program;
    if (unit < TESLA_TEXTURES && program->textures_open >> unit & 1)
        return &program->textures[unit];
    const uint32_t *bound = gpu->channel->textures[tesla_bindings_of(program->stage)];
    if (unit >= TESLA_TEXTURES || !bound[unit])
        tesla_violation(gpu, "no texture is bound to unit %u", unit);
    struct tesla_texture *result = &program->textures[unit];
    const uint32_t *words = read_descriptor(gpu, true, bound[unit] - 1);
    uint32_t target = nouveau_unpack(NOUVEAU_TIC_TARGET, words);
    bool linear = nouveau_unpack(NOUVEAU_TIC_LINEAR, words);
    if (target > NOUVEAU_TARGET_CUBE_ARRAY ||
        (target == NOUVEAU_TARGET_CUBE_ARRAY && gpu->model->class_3d != NOUVEAU_CLASS_3D_NVA3))
        tesla_violation(gpu, "the texture target %u is unknown", target);
    *result = (struct tesla_texture){
        .array = target == NOUVEAU_TARGET_1D_ARRAY || target == NOUVEAU_TARGET_2D_ARRAY ||
                 target == NOUVEAU_TARGET_CUBE_ARRAY,
        .normalized = nouveau_unpack(NOUVEAU_TIC_NORMALIZED, words),
        .layers = UTIL_MAX(nouveau_unpack(NOUVEAU_TIC_DEPTH, words), 1)};
    struct vgpu_texture *texture = &result->texture;
    bool line = target == NOUVEAU_TARGET_1D || target == NOUVEAU_TARGET_1D_ARRAY ||
                target == NOUVEAU_TARGET_BUFFER;
    texture->dimensions = line ? 1 : target == NOUVEAU_TARGET_3D ? 3 : 2;
    texture->cube = target == NOUVEAU_TARGET_CUBE || target == NOUVEAU_TARGET_CUBE_ARRAY;
    texture->level_count = 1;
    texture->levels[0] = (struct vgpu_level){
        .address = (uint64_t)nouveau_unpack(NOUVEAU_TIC_ADDRESS_HIGH, words) << 32 |
                   nouveau_unpack(NOUVEAU_TIC_ADDRESS_LOW, words),
        .width = UTIL_MAX(nouveau_unpack(NOUVEAU_TIC_WIDTH, words), 1),
        .height = UTIL_MAX(nouveau_unpack(NOUVEAU_TIC_HEIGHT, words), 1),
        .depth = result->layers * (texture->cube ? 6 : 1),
        .row_pitch = nouveau_unpack(NOUVEAU_TIC_PITCH, words)};
    tesla_memory(gpu, texture->levels[0].address, VGPU_READ, !linear, "texture");
    read_format(gpu, words, texture);
    const struct vgpu_level *top = texture->levels;
    result->sizes[0] = (top->height - 1) * top->row_pitch +
                       (uint64_t)top->width * vgpu_format_bytes(&texture->format);
    if (!linear)
        lay_out_levels(gpu, words, result);
    program->textures_open |= 1u << unit;
    return result;
}

static float lod_field(const uint32_t *words, enum nouveau_field field)
{
    return util_field_from_fixed(nouveau_fields[field], LOD_POINT, field == NOUVEAU_TSC_BIAS,
                                 nouveau_unpack(field, words));
}

void tesla_open_sampler(struct tesla_warp *warp, uint32_t unit, struct tesla_texture *image)
{
    struct tesla *gpu = warp->gpu;
    struct vgpu_sampler *sampler = &image->sampler;
    if (image->sampler_unit == unit + 1)
        return;
    const uint32_t *bound = gpu->channel->samplers[tesla_bindings_of(warp->program->stage)];
    if (unit >= TESLA_SAMPLERS || !bound[unit])
        tesla_violation(gpu, "no sampler is bound to unit %u", unit);
    tesla_expect(gpu, NOUVEAU_3D_LINKED_TSC, 0, false);
    const uint32_t *words = read_descriptor(gpu, false, bound[unit] - 1);
    uint32_t mipmap = nouveau_unpack(NOUVEAU_TSC_MIPMAP, words);
    *sampler = (struct vgpu_sampler){
        .magnify_linear = nouveau_unpack(NOUVEAU_TSC_MAGNIFY, words) == NOUVEAU_FILTER_LINEAR,
        .minify_linear = nouveau_unpack(NOUVEAU_TSC_MINIFY, words) == NOUVEAU_FILTER_LINEAR,
        .unnormalized = !image->normalized,
        .seamless = tesla_field(gpu, NOUVEAU_3D_TEX_MISC_SEAMLESS),
        .mipmap = mipmap ? mipmap - NOUVEAU_MIPMAP_NONE : VGPU_MIPMAP_NONE,
        .bias = lod_field(words, NOUVEAU_TSC_BIAS),
        .min_lod = lod_field(words, NOUVEAU_TSC_MIN_LOD),
        .max_lod = lod_field(words, NOUVEAU_TSC_MAX_LOD),
        .compare = nouveau_unpack(NOUVEAU_TSC_COMPARE, words)};
    /* The wraps have the common unit's numbers. The border is given as it is after the swizzle. */
    for (unsigned i = 0; i < 3; i++)
        sampler->wrap[i] = nouveau_unpack(NOUVEAU_TSC_WRAPS, words) >> 3 * i & 7;
    for (unsigned i = 4; i--;)
        if (image->texture.swizzle[i] < 4)
            sampler->border[image->texture.swizzle[i]].u = words[BORDER_WORD + i];
    image->compares = nouveau_unpack(NOUVEAU_TSC_COMPARES, words);
    image->sampler_unit = unit + 1;
}
