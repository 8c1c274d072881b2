/* Reads texture and sampler descriptors, and lays out a texture's levels as the hardware does. */
#include "tools/vgpu/adreno/shader.h"

#define SLICE_ALIGNMENT 4096
#define FLOAT_BORDER_OFFSET 32
#define INTEGER_BORDER_OFFSET 48

struct descriptor {
    enum msm_generation generation;
    enum msm_register first;
    uint32_t words[5];
};

static uint32_t get(const struct descriptor *descriptor, enum msm_field field)
{
    return msm_unpack(descriptor->generation, field,
                      descriptor->words[msm_field_owners[field] - descriptor->first]);
}

static float get_float(const struct descriptor *descriptor, enum msm_field field)
{
    return msm_unpack_float(descriptor->generation, field,
                            descriptor->words[msm_field_owners[field] - descriptor->first]);
}

/* On a3xx the stages share one table. */
static uint32_t table_start(const struct adreno_thread *thread, enum msm_field field)
{
    return thread->gpu->generation == MSM_A3XX ? adreno_field_at(thread->gpu, field, thread->stage)
                                               : 0;
}

static struct descriptor load(struct adreno_thread *thread, enum adreno_table table, unsigned index)
{
    struct adreno *gpu = thread->gpu;
    bool sampler = table == ADRENO_SAMPLERS;
    unsigned size = sampler ? 2 : gpu->generation == MSM_A3XX ? 4 : 8;
    struct descriptor descriptor = {
        gpu->generation, sampler ? MSM_TEX_SAMP_0 : MSM_TEX_CONST_0, {0}};
    if (gpu->generation == MSM_A4XX &&
        index >= adreno_field_at(gpu, MSM_TPL1_TP_TEX_COUNT_COUNT, thread->stage))
        adreno_fail(gpu, "unit %u is past TPL1_TP_TEX_COUNT", index);
    index += table_start(thread, sampler ? MSM_TPL1_TP_TEX_OFFSET_SAMPLEROFFSET
                                         : MSM_TPL1_TP_TEX_OFFSET_MEMOBJOFFSET);
    const uint32_t *words = adreno_loaded(gpu, table, thread->stage, index * size, size);
    for (unsigned i = 0; i < size && i < UTIL_COUNT(descriptor.words); i++)
        adreno_inspect(gpu, descriptor.first + i, descriptor.words[i] = words[i]);
    return descriptor;
}

static uint32_t rows_of(const struct vgpu_texture *texture, const struct vgpu_level *level)
{
    return texture->format.number == VGPU_ETC1 ? UTIL_DIVIDE_UP(level->height, 4) : level->height;
}

static uint32_t minify(uint32_t size, unsigned level)
{
    return UTIL_MAX(size >> level, 1);
}

static void lay_out(struct adreno_thread *thread, const struct descriptor *descriptor,
                    struct vgpu_texture *texture)
{
    bool a3xx = descriptor->generation == MSM_A3XX;
    uint32_t alignment = a3xx ? 16 << get(descriptor, MSM_TEX_CONST_1_PITCHALIGN)
                              : 32 << get(descriptor, MSM_TEX_CONST_2_PITCHALIGN);
    uint32_t pitch = get(descriptor, MSM_TEX_CONST_2_PITCH);
    uint32_t depth = get(descriptor, MSM_TEX_CONST_3_DEPTH);
    uint32_t smallest_slice =
        get(descriptor, a3xx ? MSM_TEX_CONST_3_MIN_LAYERSZ : MSM_TEX_CONST_4_MIN_LAYERSZ);
    uint64_t address = get(descriptor, MSM_TEX_CONST_4_ADDRESS);
    const uint32_t *addresses =
        a3xx ? adreno_loaded(thread->gpu, ADRENO_LEVELS, thread->stage,
                             table_start(thread, MSM_TPL1_TP_TEX_OFFSET_BASETABLEPTR) +
                                 get(descriptor, MSM_TEX_CONST_2_INDX),
                             texture->level_count)
             : NULL;
    for (unsigned i = 0; i < texture->level_count; i++) {
        struct vgpu_level *level = &texture->levels[i];
        *level = (struct vgpu_level){
            .address = addresses ? addresses[i] : address,
            .width = minify(get(descriptor, MSM_TEX_CONST_1_WIDTH), i),
            .height = minify(get(descriptor, MSM_TEX_CONST_1_HEIGHT), i),
            .depth = (a3xx ? depth + 1 : UTIL_MAX(depth, 1)) * (texture->cube ? 6 : 1),
            .row_pitch = i ? UTIL_ALIGN(minify(pitch, i), alignment) : pitch,
            .layer_pitch = get(descriptor, MSM_TEX_CONST_3_LAYERSZ)};
        uint64_t size = level->row_pitch * rows_of(texture, level);
        if (texture->dimensions == 3) {
            level->depth = minify(depth, i);
            if (i)
                level->layer_pitch = UTIL_MAX(UTIL_ALIGN(size, SLICE_ALIGNMENT), smallest_slice);
            size = level->layer_pitch * level->depth;
        } else if (texture->cube && a3xx) {
            level->layer_pitch = size;
        }
        address += size;
    }
}

struct vgpu_texture *adreno_texture(struct adreno_thread *thread, unsigned index)
{
    struct adreno *gpu = thread->gpu;
    if (index >= ADRENO_TEXTURES_MAX)
        adreno_fail(gpu, "there is no texture %u", index);
    struct vgpu_texture *texture = &thread->textures[index];
    if (thread->textures_ready >> index & 1)
        return texture;
    struct descriptor descriptor = load(thread, ADRENO_TEXTURES, index);
    uint32_t type = get(&descriptor, MSM_TEX_CONST_0_TYPE);
    if (get(&descriptor, MSM_TEX_CONST_0_TILE_MODE) || type == MSM_TEXTURE_BUFFER)
        adreno_fail(gpu, "tiled textures and buffer textures are not simulated");
    texture->format = adreno_format(gpu, MSM_AS_TEXTURE, get(&descriptor, MSM_TEX_CONST_0_FORMAT),
                                    get(&descriptor, MSM_TEX_CONST_2_SWAP));
    texture->format.srgb = get(&descriptor, MSM_TEX_CONST_0_SRGB);
    for (unsigned i = 0; i < 4; i++)
        texture->swizzle[i] = get(&descriptor, MSM_TEX_CONST_0_SWIZ_X + i);
    texture->dimensions = type == MSM_TEXTURE_3D ? 3 : type == MSM_TEXTURE_1D ? 1 : 2;
    texture->cube = type == MSM_TEXTURE_CUBE;
    texture->level_count = get(&descriptor, MSM_TEX_CONST_0_MIPLVLS) + 1;
    lay_out(thread, &descriptor, texture);
    thread->levels_checked[index] = 0;
    thread->textures_ready |= 1u << index;
    return texture;
}

void adreno_check_texture_cache(struct adreno_thread *thread, unsigned index)
{
    const struct vgpu_texture *texture = &thread->textures[index];
    for (unsigned i = 0; i < texture->level_count; i++) {
        const struct vgpu_level *level = &texture->levels[i];
        if (!level->memory.data || thread->levels_checked[index] >> i & 1)
            continue;
        thread->levels_checked[index] |= 1u << i;
        if (level->address % 32 || level->row_pitch % 32)
            adreno_fail(thread->gpu, "level %u of the texture is not aligned to 32 bytes", i);
        for (unsigned layer = 0; layer < level->depth; layer++)
            adreno_cache_read(thread->gpu, level->address + layer * level->layer_pitch,
                              level->row_pitch * rows_of(texture, level), "texture");
    }
}

static void read_border(struct adreno_thread *thread, unsigned index,
                        const struct vgpu_texture *texture, struct vgpu_sampler *sampler)
{
    uint64_t address =
        adreno_register(thread->gpu, MSM_TPL1_TP_BORDER_COLOR_BASE_ADDR, thread->stage);
    address += (index + table_start(thread, MSM_TPL1_TP_TEX_OFFSET_SAMPLEROFFSET)) *
               MSM_BORDER_COLOR_BYTES;
    address +=
        vgpu_format_is_integer(&texture->format) ? INTEGER_BORDER_OFFSET : FLOAT_BORDER_OFFSET;
    memcpy(
        sampler->border,
        vgpu_memory(thread->gpu->job, address, sizeof(sampler->border), VGPU_READ, "border colour"),
        sizeof(sampler->border));
}

const struct vgpu_sampler *adreno_sampler(struct adreno_thread *thread, unsigned index,
                                          const struct vgpu_texture *texture)
{
    static const enum vgpu_wrap wraps[] = {[MSM_WRAP_REPEAT] = VGPU_REPEAT,
                                           [MSM_WRAP_CLAMP_TO_EDGE] = VGPU_CLAMP_TO_EDGE,
                                           [MSM_WRAP_MIRROR_REPEAT] = VGPU_MIRROR,
                                           [MSM_WRAP_CLAMP_TO_BORDER] = VGPU_CLAMP_TO_BORDER,
                                           [MSM_WRAP_MIRROR_CLAMP] = VGPU_MIRROR_CLAMP_TO_EDGE};
    if (index >= ADRENO_SAMPLERS_MAX)
        adreno_fail(thread->gpu, "there is no sampler %u", index);
    struct vgpu_sampler *sampler = &thread->samplers[index];
    if (thread->samplers_ready >> index & 1)
        return sampler;
    const struct descriptor descriptor = load(thread, ADRENO_SAMPLERS, index), *d = &descriptor;
    bool a3xx = descriptor.generation == MSM_A3XX;
    *sampler = (struct vgpu_sampler){
        .magnify_linear = get(d, MSM_TEX_SAMP_0_XY_MAG) != MSM_FILTER_NEAREST,
        .minify_linear = get(d, MSM_TEX_SAMP_0_XY_MIN) != MSM_FILTER_NEAREST,
        .unnormalized = get(d, a3xx ? MSM_TEX_SAMP_0_UNNORM_COORDS : MSM_TEX_SAMP_1_UNNORM_COORDS),
        .seamless = !get(d, a3xx ? MSM_TEX_SAMP_0_CUBEMAPSEAMLESSFILTOFF
                                 : MSM_TEX_SAMP_1_CUBEMAPSEAMLESSFILTOFF),
        .mipmap =
            get(d, MSM_TEX_SAMP_0_MIPFILTER_LINEAR) ? VGPU_MIPMAP_LINEAR : VGPU_MIPMAP_NEAREST,
        .bias = get_float(d, a3xx ? MSM_TEX_SAMP_1_LOD_BIAS : MSM_TEX_SAMP_0_LOD_BIAS),
        .min_lod = get_float(d, MSM_TEX_SAMP_1_MIN_LOD),
        .max_lod = get_float(d, MSM_TEX_SAMP_1_MAX_LOD),
        .compare = get(d, a3xx ? MSM_TEX_SAMP_0_COMPARE_FUNC : MSM_TEX_SAMP_1_COMPARE_FUNC)};
    for (unsigned i = 0; i < 3; i++) {
        sampler->wrap[i] = wraps[get(d, MSM_TEX_SAMP_0_WRAP_S + i)];
        if (sampler->wrap[i] == VGPU_CLAMP_TO_BORDER)
            read_border(thread, index, texture, sampler);
    }
    thread->samplers_ready |= 1u << index;
    return sampler;
}
