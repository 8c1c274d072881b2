/* Sampler and texture descriptors, which travel in the command stream. */
#include "drm/msm/msm.h"

#include <string.h>

_Static_assert((int)COMPILER_WRAP_MIRROR == MSM_WRAP_MIRROR_REPEAT &&
                   (int)COMPILER_LINEAR == MSM_FILTER_LINEAR,
               "wraps and filters have the hardware's order");

void msm_pack_sampler(const struct msm_stream *stream, const struct compiler_sampler *sampler,
                      uint32_t *words)
{
    words[0] =
        PACK(TEX_SAMP_0_MIPFILTER_LINEAR, sampler->mipmap == COMPILER_MIPMAP_LINEAR) |
        PACK(TEX_SAMP_0_XY_MAG, sampler->mag_filter) |
        PACK(TEX_SAMP_0_XY_MIN, sampler->min_filter) | PACK(TEX_SAMP_0_WRAP_S, sampler->wrap[0]) |
        PACK(TEX_SAMP_0_WRAP_T, sampler->wrap[1]) | PACK(TEX_SAMP_0_WRAP_R, sampler->wrap[2]) |
        PACK(TEX_SAMP_0_COMPARE_FUNC, sampler->compare) |
        PACK(TEX_SAMP_0_CUBEMAPSEAMLESSFILTOFF, !sampler->seamless_cube);
    words[1] = PACK(TEX_SAMP_1_COMPARE_FUNC, sampler->compare) |
               PACK(TEX_SAMP_1_CUBEMAPSEAMLESSFILTOFF, !sampler->seamless_cube) |
               REAL(TEX_SAMP_1_MAX_LOD, sampler->mipmap ? COMPILER_MAX_LEVELS : 0.125F);
}

/* The hardware numbers them in the order "xyzw01". */
static uint32_t channel(char name)
{
    return name >= 'w' ? (uint32_t)(name - 'x') % 4 : (uint32_t)(4 + name - '0');
}

static uint32_t pack_swizzle(const struct msm_stream *stream, const char *swizzle)
{
    return PACK(TEX_CONST_0_SWIZ_X, channel(swizzle[0])) |
           PACK(TEX_CONST_0_SWIZ_Y, channel(swizzle[1])) |
           PACK(TEX_CONST_0_SWIZ_Z, channel(swizzle[2])) |
           PACK(TEX_CONST_0_SWIZ_W, channel(swizzle[3]));
}

static uint32_t level_count(const struct compiler_sampler *sampler,
                            const struct drm_resource *resource)
{
    return sampler->mipmap ? resource->base.desc.levels : 1;
}

static void pack_texture(const struct msm_stream *stream, const struct compiler_sampler *sampler,
                         const struct drm_texture *texture, uint32_t index, uint32_t *words)
{
    const struct device_resource_desc *desc = &texture->resource->base.desc;
    const struct drm_layout *layout = &texture->resource->layout;
    const struct msm_pixel_format *format = msm_pixel_format(layout->format);
    enum msm_format texels = format->texture;
    if (texels == MSM_FORMAT_Z16_UNORM && !IS_A3XX)
        texels = MSM_FORMAT_16_UNORM;
    const char *swizzle = !sampler->format              ? "0001"
                          : sampler->depth_as_luminance ? "xxx1"
                                                        : format->swizzle;
    bool cube = desc->target == COMPILER_TARGET_CUBE;
    uint32_t size_shift = (uint32_t)__builtin_ctz(util_format_info(layout->format)->bytes);
    words[0] = pack_swizzle(stream, swizzle) |
               PACK(TEX_CONST_0_MIPLVLS, level_count(sampler, texture->resource) - 1) |
               PACK(TEX_CONST_0_FORMAT, msm_formats[texels][MSM_AS_TEXTURE][stream->generation]) |
               PACK(TEX_CONST_0_NOCONVERT, util_format_info(layout->format)->type >= UTIL_UINT) |
               PACK(TEX_CONST_0_TYPE, cube ? MSM_TEXTURE_CUBE : MSM_TEXTURE_2D);
    words[1] = PACK(TEX_CONST_1_HEIGHT, desc->height) | PACK(TEX_CONST_1_WIDTH, desc->width) |
               PACK(TEX_CONST_1_PITCHALIGN, size_shift + 1);
    words[2] = PACK(TEX_CONST_2_INDX, index * MSM_A3XX_LEVEL_ADDRESSES) |
               PACK(TEX_CONST_2_PITCHALIGN, size_shift) |
               PACK(TEX_CONST_2_PITCH, layout->levels[0].stride);
    words[3] = 0;
    if (IS_A3XX)
        return;
    if (cube)
        words[3] = PACK(TEX_CONST_3_LAYERSZ, (uint32_t)layout->levels[0].layer_stride) |
                   PACK(TEX_CONST_3_DEPTH, 1);
    words[4] = PACK(TEX_CONST_4_ADDRESS, (uint32_t)texture->data.address);
    words[5] = words[6] = words[7] = 0;
}

/* A slot without a texture has one texel, whose swizzle gives (0, 0, 0, 1). */
static struct drm_texture find_texture(const struct msm_queue *queue,
                                       const struct drm_draw_call *call, uint32_t slot)
{
    static const struct drm_resource nothing = {
        .base.desc = {.width = 1, .height = 1, .levels = 1},
        .layout = {.format = UTIL_FORMAT_R8, .levels[0].stride = MSM_BIN_ALIGNMENT},
    };
    if (call->textures[slot].resource)
        return call->textures[slot];
    return (struct drm_texture){
        &nothing,
        {.address = msm_device(queue->base.device)->scratch->address + MSM_SCRATCH_ZEROS}};
}

void msm_emit_textures(struct msm_queue *queue, struct msm_stream *stream, enum msm_stage stage,
                       const struct compiler_adreno_code *code, const struct drm_draw_call *call)
{
    static const uint8_t blocks[MSM_GENERATIONS][MSM_STAGES] = {
        {MSM_A3XX_BLOCK_VS_TEX, MSM_A3XX_BLOCK_FS_TEX},
        {MSM_A4XX_BLOCK_VS_TEX, MSM_A4XX_BLOCK_FS_TEX}};
    static const uint8_t address_blocks[] = {MSM_A3XX_BLOCK_VS_MIPADDR, MSM_A3XX_BLOCK_FS_MIPADDR};
    const struct msm_pipeline *pipeline = call->pipeline->prepared;
    const struct compiler_sampler *samplers = call->pipeline->state.samplers;
    enum msm_value block = blocks[stream->generation][stage];
    uint32_t count = code->sampler_count, start = stream->count;
    uint32_t first = IS_A3XX ? stage * COMPILER_ADRENO_SAMPLERS : 0;
    if (IS_A3XX)
        COMMAND(WAIT_FOR_IDLE, 0);

    /* a420 loads samplers in pairs. */
    uint32_t padded = IS_A3XX ? count : UTIL_ALIGN(count, 2U);
    uint32_t *words = msm_load_state(stream, block, MSM_STATE_SHADER, first, padded, 2 * padded);
    words[2 * padded - 2] = words[2 * padded - 1] = 0;
    for (size_t i = 0; i < count; i++)
        memcpy(words + 2 * i, pipeline->samplers[code->samplers[i].sampler], 2 * sizeof(*words));

    uint32_t size = IS_A3XX ? 4 : 8;
    words = msm_load_state(stream, block, MSM_STATE_CONSTANTS, first, count, size * count);
    for (uint32_t i = 0; i < count; i++, words += size) {
        struct drm_texture texture = find_texture(queue, call, code->samplers[i].view);
        pack_texture(stream, &samplers[code->samplers[i].view], &texture, i, words);
    }

    if (IS_A3XX) {
        size = count * MSM_A3XX_LEVEL_ADDRESSES;
        words = msm_load_state(stream, address_blocks[stage], MSM_STATE_CONSTANTS,
                               first * MSM_A3XX_LEVEL_ADDRESSES, size, size);
        memset(words, 0, size * sizeof(*words));
        for (uint32_t i = 0; i < count; i++, words += MSM_A3XX_LEVEL_ADDRESSES) {
            struct drm_texture texture = find_texture(queue, call, code->samplers[i].view);
            uint32_t levels = level_count(&samplers[code->samplers[i].view], texture.resource);
            for (uint32_t level = 0; level < levels; level++)
                words[level] = (uint32_t)(texture.data.address +
                                          texture.resource->layout.levels[level].offset);
        }
    }
    msm_end_block(stream, MSM_TEXTURE_BLOCK + stage, start);
}
