/* Texture and sampler descriptors, and the instructions that use them. */
#include "tools/vgpu/tesla/shader.h"

#define LOD_POINT 8
#define BORDER_WORD 4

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
    cached->address = address;
    return memcpy(cached->words, words, sizeof(cached->words));
}

/* A level's `row_pitch` is not rounded up, and an array's `layer_pitch` is that of all levels. */
static uint64_t tiled_offset(const struct vgpu_texture *texture, const struct vgpu_level *level,
                             uint32_t x, uint32_t y, uint32_t z)
{
    const struct tesla_texture *owner =
        UTIL_CONTAINER(texture, const struct tesla_texture, texture);
    bool volume = texture->dimensions == 3;
    struct nouveau_block block =
        nouveau_level_block(owner->block, level->height, volume ? level->depth : 1);
    return (volume ? 0 : z * level->layer_pitch) +
           nouveau_tiled_offset(block, level->row_pitch, level->height,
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
    result->block = (struct nouveau_block){nouveau_unpack(NOUVEAU_TIC_TILE_Y, words) +
                                               __builtin_ctz(NOUVEAU_GROUP_ROWS),
                                           nouveau_unpack(NOUVEAU_TIC_TILE_Z, words)};
    texture->offset = tiled_offset;
    for (uint32_t i = 0; i <= last; i++) {
        uint32_t depth = volume ? UTIL_MAX(top.depth >> i, 1) : 1;
        levels[i] = (struct vgpu_level){.address = top.address + size,
                                        .width = UTIL_MAX(top.width >> i, 1),
                                        .height = UTIL_MAX(top.height >> i, 1),
                                        .depth = volume ? depth : top.depth};
        levels[i].row_pitch = (uint64_t)levels[i].width * vgpu_format_bytes(&texture->format);
        size += nouveau_tiled_size(nouveau_level_block(result->block, levels[i].height, depth),
                                   levels[i].row_pitch, levels[i].height, depth);
    }
    for (uint32_t i = 0; i <= last; i++)
        levels[i].layer_pitch = UTIL_ALIGN(size, nouveau_tiled_size(result->block, 1, 1, 1));
    if (gpu->model->class_3d != NOUVEAU_CLASS_3D_NV50) {
        last = UTIL_MIN(last, nouveau_unpack(NOUVEAU_TIC_VIEW_LAST_LEVEL, words));
        first = UTIL_MIN(last, nouveau_unpack(NOUVEAU_TIC_VIEW_FIRST_LEVEL, words));
    }
    texture->level_count = last - first + 1;
    memmove(levels, levels + first, texture->level_count * sizeof(*levels));
}

static struct tesla_texture *open_texture(struct tesla_warp *warp, uint32_t unit)
{
    struct tesla *gpu = warp->gpu;
    struct tesla_program *program = warp->program;
    if (unit >= TESLA_TEXTURES || !gpu->channel->textures[program->stage][unit])
        tesla_violation(gpu, "no texture is bound to unit %u", unit);
    struct tesla_texture *result = &program->textures[unit];
    if (program->textures_open >> unit & 1)
        return result;
    const uint32_t *words =
        read_descriptor(gpu, true, gpu->channel->textures[program->stage][unit] - 1);
    uint32_t target = nouveau_unpack(NOUVEAU_TIC_TARGET, words);
    bool linear = nouveau_unpack(NOUVEAU_TIC_LINEAR, words);
    if (target > NOUVEAU_TARGET_CUBE_ARRAY)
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

/* Returns whether it compares. */
static bool open_sampler(struct tesla_warp *warp, uint32_t unit, const struct tesla_texture *image,
                         struct vgpu_sampler *sampler)
{
    struct tesla *gpu = warp->gpu;
    if (unit >= TESLA_SAMPLERS || !gpu->channel->samplers[warp->program->stage][unit])
        tesla_violation(gpu, "no sampler is bound to unit %u", unit);
    tesla_expect(gpu, NOUVEAU_3D_LINKED_TSC, 0, false);
    const uint32_t *words =
        read_descriptor(gpu, false, gpu->channel->samplers[warp->program->stage][unit] - 1);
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
    return nouveau_unpack(NOUVEAU_TSC_COMPARES, words);
}

/* The arguments are the coordinates, a layer, a reference, and last the bias or level. */
struct request {
    const struct nv50_instruction *instruction;
    struct tesla_texture *image;
    struct vgpu_sampler sampler;
    struct vgpu_lookup lookup;
    unsigned coordinate_count;
    tesla_row arguments[5], level;
};

static float quad_lod(const struct request *request, unsigned first_lane)
{
    enum nv50_opcode opcode = request->instruction->opcode;
    /* A quad has one bias or level, which is why Mesa splits one whose pixels disagree. */
    float given = opcode == NV50_SAMPLE ? 0 : request->level[first_lane].f;
    float coord[3] = {0}, dx[3] = {0}, dy[3] = {0};
    if (opcode == NV50_SAMPLE_LEVEL)
        return given;
    for (unsigned i = 0; i < request->coordinate_count; i++) {
        const union vgpu_value *quad = &request->arguments[i][first_lane & ~3u];
        coord[i] = quad[0].f;
        dx[i] = quad[1].f - quad[0].f;
        dy[i] = quad[2].f - quad[0].f;
    }
    return given + vgpu_texture_lod(&request->image->texture, &request->sampler, coord, dx, dy);
}

static void look_up(struct vgpu_job *job, struct request *request, unsigned lane,
                    union vgpu_value result[4])
{
    struct tesla_texture *image = request->image;
    struct vgpu_texture *texture = &image->texture;
    struct vgpu_lookup *lookup = &request->lookup;
    unsigned count = request->coordinate_count;
    lookup->layer = image->array ? request->arguments[count][lane].i : 0;
    if (request->instruction->opcode == NV50_TEXTURE_SIZE) {
        const struct vgpu_level *level =
            &texture->levels[UTIL_MIN(request->level[lane].u, texture->level_count - 1)];
        result[0].u = level->width;
        result[1].u = texture->dimensions == 1 ? image->layers : level->height;
        result[2].u = texture->dimensions == 3 ? level->depth : image->layers;
        result[3].u = texture->level_count;
    } else if (request->instruction->opcode == NV50_FETCH) {
        int position[3] = {0, 0, lookup->layer};
        for (unsigned i = 0; i < count; i++)
            position[i] = (int)(request->arguments[i][lane].u + (unsigned)lookup->offset[i]);
        vgpu_texture_fetch(job, texture, position, request->level[lane].i, result);
    } else {
        for (unsigned i = 0; i < count; i++)
            lookup->coord[i] = request->arguments[i][lane].f;
        lookup->reference = request->arguments[count + image->array][lane].f;
        vgpu_texture_sample(job, texture, &request->sampler, lookup, result);
    }
}

void tesla_sample(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  uint32_t lanes)
{
    const uint32_t *parts = instruction->parts;
    struct request request = {.instruction = instruction,
                              .image = open_texture(warp, parts[NV50_TEXTURE])};
    const struct vgpu_texture *texture = &request.image->texture;
    bool filters = instruction->opcode < NV50_FETCH;
    request.coordinate_count = texture->cube ? 3 : texture->dimensions;
    if (filters && texture->cube != parts[NV50_CUBE])
        tesla_violation(warp->gpu, "only one of the instruction and the texture is for a cube");
    if (filters)
        request.lookup.shadow =
            open_sampler(warp, parts[NV50_SAMPLER], request.image, &request.sampler);
    for (unsigned i = 0; i < 3; i++)
        request.lookup.offset[i] = (int)((parts[NV50_TEXEL_OFFSETS] >> (8 - 4 * i) & 15) ^ 8) - 8;
    for (unsigned i = 0; i <= parts[NV50_LAST_ARGUMENT]; i++)
        memcpy(request.arguments[i], tesla_register(warp, parts[NV50_DEST] + i), sizeof(tesla_row));
    memcpy(request.level, request.arguments[parts[NV50_LAST_ARGUMENT]], sizeof(tesla_row));

    unsigned quad = TESLA_LANES;
    util_for_each_bit (lane, lanes) {
        union vgpu_value result[4];
        if (filters && quad != lane / 4) {
            bool implicit = instruction->opcode != NV50_SAMPLE_LEVEL;
            quad = lane / 4;
            request.lookup.lod =
                implicit && warp->program->stage != TESLA_FRAGMENT && !parts[NV50_ALL_DERIVATIVES]
                    ? 0
                    : quad_lod(&request, lane);
        }
        look_up(warp->gpu->job, &request, lane, result);
        uint32_t number = parts[NV50_DEST];
        util_for_each_bit (channel, parts[NV50_MASK])
            tesla_register(warp, number++)[lane] = result[channel];
    }
}
