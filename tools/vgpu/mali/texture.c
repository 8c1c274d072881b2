/* Decodes texture descriptors. */
#include "tools/vgpu/mali/pixel.h"

#include <math.h>

#define CUBE_FACES 6
#define ETC1_BLOCK 4
#define ETC1_BYTES 8
#define DESCRIPTOR_ALIGNMENT 64

/* clang-format off */
#define BGRA {2, 1, 0, 3}
#define OPAQUE {0, 1, 2, VGPU_SWIZZLE_ONE}
#define GREY {0, 0, 0, VGPU_SWIZZLE_ONE}
#define ALPHA {VGPU_SWIZZLE_ZERO, VGPU_SWIZZLE_ZERO, VGPU_SWIZZLE_ZERO, 3}
#define INTENSITY {0, 0, 0, 0}
static const struct {
    struct vgpu_format format;
    uint8_t swizzle[4];
} formats[] = {
    [LIMA_TEXEL_L8]        = {{VGPU_UNORM, {8}, {0}, false}, GREY},
    [LIMA_TEXEL_A8]        = {{VGPU_UNORM, {8}, {3}, false}, ALPHA},
    [LIMA_TEXEL_I8]        = {{VGPU_UNORM, {8}, {0}, false}, INTENSITY},
    [LIMA_TEXEL_B5G6R5]    = {{VGPU_UNORM, {5, 6, 5}, BGRA, false}, OPAQUE},
    [LIMA_TEXEL_B5G5R5A1]  = {{VGPU_UNORM, {5, 5, 5, 1}, BGRA, false}, VGPU_RGBA},
    [LIMA_TEXEL_B4G4R4A4]  = {{VGPU_UNORM, {4, 4, 4, 4}, BGRA, false}, VGPU_RGBA},
    [LIMA_TEXEL_L8A8]      = {{VGPU_UNORM, {8, 8}, {0, 3}, false}, {0, 0, 0, 3}},
    [LIMA_TEXEL_L16]       = {{VGPU_UNORM, {16}, {0}, false}, GREY},
    [LIMA_TEXEL_A16]       = {{VGPU_UNORM, {16}, {3}, false}, ALPHA},
    [LIMA_TEXEL_I16]       = {{VGPU_UNORM, {16}, {0}, false}, INTENSITY},
    [LIMA_TEXEL_B8G8R8]    = {{VGPU_UNORM, {8, 8, 8}, BGRA, false}, OPAQUE},
    [LIMA_TEXEL_B8G8R8A8]  = {{VGPU_UNORM, {8, 8, 8, 8}, BGRA, false}, VGPU_RGBA},
    [LIMA_TEXEL_B8G8R8X8]  = {{VGPU_UNORM, {8, 8, 8, 8}, BGRA, false}, OPAQUE},
    [LIMA_TEXEL_ETC1]      = {{VGPU_ETC1, {0}, VGPU_RGBA, false}, OPAQUE},
    [LIMA_TEXEL_L_HALF]    = {{VGPU_FLOAT, {16}, {0}, false}, GREY},
    [LIMA_TEXEL_A_HALF]    = {{VGPU_FLOAT, {16}, {3}, false}, ALPHA},
    [LIMA_TEXEL_I_HALF]    = {{VGPU_FLOAT, {16}, {0}, false}, INTENSITY},
    [LIMA_TEXEL_LA_HALF]   = {{VGPU_FLOAT, {16, 16}, {0, 3}, false}, {0, 0, 0, 3}},
    [LIMA_TEXEL_BGRA_HALF] = {{VGPU_FLOAT, {16, 16, 16, 16}, BGRA, false}, VGPU_RGBA},
    [LIMA_TEXEL_Z24X8]     = {{VGPU_UNORM, {24, 8}, {0, VGPU_PADDING}, false}, GREY},
    [LIMA_TEXEL_BGR_HALF]  = {{VGPU_FLOAT, {16, 16, 16}, BGRA, false}, OPAQUE},
    [LIMA_TEXEL_DEPTH_STENCIL_BYTES] = {{VGPU_UNORM, {8, 8, 8, 8}, VGPU_RGBA, false}, VGPU_RGBA},
};
/* clang-format on */

/* `layout` is the size of a texel or block. A tile is 16 by 16 texels, compressed or not. */
static uint64_t tiled_offset(const struct vgpu_texture *texture, const struct vgpu_level *level,
                             uint32_t x, uint32_t y, uint32_t z)
{
    unsigned shift = texture->format.number == VGPU_ETC1 ? 2 : 4, within = (1u << shift) - 1;
    uint64_t index = (x >> shift << 2 * shift) + lima_tile_index(x & within, y & within);
    return z * level->layer_pitch + (y & ~within) * level->row_pitch + index * texture->layout;
}

static void decode_sampler(const uint32_t *words, struct vgpu_sampler *sampler)
{
    static const enum vgpu_wrap wraps[] = {
        [LIMA_WRAP_REPEAT] = VGPU_REPEAT,
        [LIMA_WRAP_CLAMP_TO_EDGE] = VGPU_CLAMP_TO_EDGE,
        [LIMA_WRAP_CLAMP] = VGPU_CLAMP,
        [LIMA_WRAP_CLAMP_TO_BORDER] = VGPU_CLAMP_TO_BORDER,
        [LIMA_WRAP_MIRROR] = VGPU_MIRROR,
        [LIMA_WRAP_MIRROR_CLAMP_TO_EDGE] = VGPU_MIRROR_CLAMP_TO_EDGE,
        [LIMA_WRAP_MIRROR_CLAMP] = VGPU_MIRROR_CLAMP,
        [LIMA_WRAP_MIRROR_CLAMP_TO_BORDER] = VGPU_MIRROR_CLAMP_TO_BORDER};
    *sampler = (struct vgpu_sampler){
        .magnify_linear = !lima_unpack(words, LIMA_TEXTURE_MAGNIFY_NEAREST),
        .minify_linear = !lima_unpack(words, LIMA_TEXTURE_MINIFY_NEAREST),
        .unnormalized = lima_unpack(words, LIMA_TEXTURE_UNNORMALIZED),
        .mipmap = lima_unpack(words, LIMA_TEXTURE_MIPMAP) == LIMA_MIPMAP_LINEAR
                      ? VGPU_MIPMAP_LINEAR
                      : VGPU_MIPMAP_NEAREST,
        .bias = lima_unpack_float(words, LIMA_TEXTURE_LOD_BIAS),
        .min_lod = lima_unpack_float(words, LIMA_TEXTURE_MIN_LOD),
        .max_lod = lima_unpack_float(words, LIMA_TEXTURE_MAX_LOD),
    };
    /*
     * Mesa adds a half to the bias for nearest minification, and takes a sixteenth off instead if
     * everything is nearest and there are levels. That it gets OpenGL's results so is all we know.
     */
    if (!sampler->minify_linear)
        sampler->bias -= !sampler->magnify_linear && sampler->mipmap == VGPU_MIPMAP_NEAREST &&
                                 sampler->min_lod != sampler->max_lod
                             ? -1.0f / 16
                             : 0.5f;
    /* Mesa turns mipmaps off by a MAX_LOD of 0, and still gets the minifying filter. */
    if (sampler->max_lod == 0) {
        sampler->mipmap = VGPU_MIPMAP_NONE;
        sampler->max_lod = 1;
    }
    for (unsigned i = 0; i < 3; i++)
        sampler->wrap[i] = wraps[lima_unpack(words, LIMA_TEXTURE_WRAP_S + i)];
    for (unsigned i = 0; i < 4; i++)
        sampler->border[i].f = (float)lima_unpack(words, LIMA_TEXTURE_BORDER_RED + i) / UINT16_MAX;
}

static void decode_levels(struct vgpu_job *job, uint32_t address, const uint32_t *words,
                          struct vgpu_texture *texture)
{
    uint32_t width = lima_unpack(words, LIMA_TEXTURE_WIDTH);
    uint32_t height = lima_unpack(words, LIMA_TEXTURE_HEIGHT);
    uint32_t depth = texture->dimensions == 3 ? lima_unpack(words, LIMA_TEXTURE_DEPTH) : 1;
    uint32_t block = texture->format.number == VGPU_ETC1 ? ETC1_BLOCK : 1;
    if (!width || !height || !depth)
        vgpu_violation(job, "the texture is empty");
    unsigned last = 31 - __builtin_clz(width | height | depth);
    texture->level_count =
        1 + UTIL_MIN(last, (unsigned)ceilf(lima_unpack_float(words, LIMA_TEXTURE_MAX_LOD)));
    uint32_t bytes = UTIL_DIVIDE_UP(lima_level_field(texture->level_count).low, 32) * 4;
    const uint32_t *all = vgpu_memory(job, address, bytes, VGPU_READ, "texture descriptor");
    for (unsigned i = 0; i < texture->level_count; i++) {
        struct vgpu_level *level = &texture->levels[i];
        level->address = util_field_get(lima_level_field(i), all);
        level->width = UTIL_MAX(width >> i, 1);
        level->height = UTIL_MAX(height >> i, 1);
        level->depth = texture->cube ? CUBE_FACES : UTIL_MAX(depth >> i, 1);
        uint64_t padded_row = (uint64_t)UTIL_ALIGN(level->width, LIMA_TILE) / block;
        level->layer_pitch =
            padded_row * texture->layout * UTIL_ALIGN(level->height, LIMA_TILE) / block;
        if (texture->offset)
            level->row_pitch = padded_row * texture->layout;
        else if (lima_unpack(words, LIMA_TEXTURE_HAS_STRIDE))
            level->row_pitch = lima_unpack(words, LIMA_TEXTURE_STRIDE);
        else
            vgpu_violation(job, "a linear texture without a stride is not simulated");
    }
}

static void decode_texture(struct vgpu_job *job, uint32_t address, struct mali_texture *result)
{
    uint32_t words[LIMA_TEXTURE_WORDS];
    struct vgpu_texture *texture = &result->texture;
    if (address % DESCRIPTOR_ALIGNMENT)
        vgpu_violation(job, "the texture descriptor at 0x%08x is not aligned", address);
    mali_read(job, LIMA_TEXTURE, address, words);
    uint32_t format = lima_unpack(words, LIMA_TEXTURE_FORMAT);
    vgpu_cover("texel format 0x%02x", format);
    texture->format = formats[format].format;
    memcpy(texture->swizzle, formats[format].swizzle, sizeof(texture->swizzle));
    if (lima_unpack(words, LIMA_TEXTURE_SWAP_RED_BLUE) && texture->format.channel[0] == 2)
        memcpy(texture->format.channel, (uint8_t[])VGPU_RGBA, sizeof(texture->format.channel));
    texture->cube = lima_unpack(words, LIMA_TEXTURE_CUBE);
    texture->dimensions = texture->cube ? 2 : lima_unpack(words, LIMA_TEXTURE_LAST_DIMENSION) + 1;
    if (texture->dimensions > 3)
        vgpu_violation(job, "a texture has at most three dimensions");
    texture->layout = format == LIMA_TEXEL_ETC1 ? ETC1_BYTES : vgpu_format_bytes(&texture->format);
    if (lima_unpack(words, LIMA_TEXTURE_LAYOUT) == LIMA_LAYOUT_TILED)
        texture->offset = tiled_offset;
    decode_levels(job, address, words, texture);
    decode_sampler(words, &result->sampler);
}

uint32_t mali_texture_address(struct vgpu_job *job, const uint32_t *state, uint32_t index)
{
    uint64_t entry = lima_unpack(state, LIMA_STATE_TEXTURES) + index * sizeof(uint32_t);
    return *(const uint32_t *)vgpu_memory(job, entry, sizeof(uint32_t), VGPU_READ, "texture list");
}

struct mali_texture *mali_find_texture(struct vgpu_job *job, struct mali_state *state,
                                       uint32_t index)
{
    if (index >= state->texture_count)
        vgpu_violation(job, "texture %u is read, but the state has %u", index,
                       state->texture_count);
    if (!state->textures[index]) {
        struct mali_place place = *mali_place(job);
        state->textures[index] = vgpu_scratch(job, sizeof(struct mali_texture));
        decode_texture(job, mali_texture_address(job, state->words, index), state->textures[index]);
        *mali_place(job) = place;
    }
    return state->textures[index];
}
