/* Our formats as the GPU's, and where an image's levels lie. */
#include "drm/lima/lima.h"

enum {
    S = DEVICE_USE_SAMPLE,
    SR = S | DEVICE_USE_RENDER,
    SHARED = SR | DEVICE_USE_SHARE,
    STRIDE_ALIGNMENT = 8,
};

#define FORMAT(name, storage, usage, texel, channels, pixel, red_first, bits)                      \
    [UTIL_FORMAT_##name] = {UTIL_FORMAT_##storage,                                                 \
                            usage,                                                                 \
                            LIMA_TEXEL_##texel,                                                    \
                            COMPILER_MALI_##channels,                                              \
                            LIMA_PIXEL_##pixel,                                                    \
                            red_first,                                                             \
                            bits}
#define TARGET(name, ...) FORMAT(name, name, __VA_ARGS__)
#define TEXTURE(name, texel) FORMAT(name, name, S, texel, RGBA, B8, false, 0)
/* The tile's depths have 24 bits. If memory kept fewer, a pass would not meet its own again. */
#define DEPTH(name, usage) FORMAT(name, Z24S8, usage, Z24X8, RGBA, Z24S8, false, 0)

const struct lima_format lima_formats[UTIL_FORMAT_COUNT] = {
    TARGET(R8G8B8A8, SHARED, B8G8R8A8, RGBA, B8G8R8A8, true, 0x8888),
    TARGET(R8G8B8X8, SHARED, B8G8R8X8, RGBA, B8G8R8A8, true, 0x8888),
    TARGET(B8G8R8A8, SHARED, B8G8R8A8, RGBA, B8G8R8A8, false, 0x8888),
    TARGET(B8G8R8X8, SHARED, B8G8R8X8, RGBA, B8G8R8A8, false, 0x8888),
    TARGET(R8G8, SHARED, L8A8, RED_GREEN, B8G8, true, 0x8888),
    TARGET(R8, SHARED, L8, RED, B8, true, 0x8888),
    TARGET(B5G6R5, SHARED, B5G6R5, RGBA, B5G6R5, false, 0x8565),
    TARGET(B4G4R4A4, SR, B4G4R4A4, RGBA, B4G4R4A4, false, 0x8444),
    TARGET(B5G5R5A1, SR, B5G5R5A1, RGBA, B5G5R5A1, false, 0x8565),
    FORMAT(A4B4G4R4, B4G4R4A4, SR, B4G4R4A4, RGBA, B4G4R4A4, false, 0x8444),
    FORMAT(A1B5G5R5, B5G5R5A1, SR, B5G5R5A1, RGBA, B5G5R5A1, false, 0x8565),
    TARGET(R16G16B16A16_FLOAT, SR, BGRA_HALF, RGBA, BGRA_HALF, true, 0),
    TARGET(R16G16B16X16_FLOAT, SR, BGRA_HALF, OPAQUE, BGRA_HALF, true, 0),
    TARGET(R16G16_FLOAT, SR, LA_HALF, RED_GREEN, BG_HALF, true, 0),
    TARGET(R16_FLOAT, SR, L_HALF, RED, B_HALF, true, 0),
    TEXTURE(A8, A8),
    TEXTURE(L8, L8),
    TEXTURE(L8A8, L8A8),
    TEXTURE(A16_FLOAT, A_HALF),
    TEXTURE(L16_FLOAT, L_HALF),
    TEXTURE(L16A16_FLOAT, LA_HALF),
    DEPTH(Z16, SR),
    DEPTH(Z24X8, SR),
    DEPTH(Z24S8, SR),
    DEPTH(S8, DEVICE_USE_RENDER),
};

uint32_t lima_attribute_type(struct compiler_attribute format)
{
    static const uint16_t types[][2] = {
        [COMPILER_ATTRIBUTE_FLOAT] = {LIMA_TYPE_FLOAT, LIMA_TYPE_FLOAT},
        [COMPILER_ATTRIBUTE_HALF] = {LIMA_TYPE_HALF, LIMA_TYPE_HALF},
        [COMPILER_ATTRIBUTE_FIXED] = {LIMA_TYPE_FIXED, LIMA_TYPE_FIXED},
        [COMPILER_ATTRIBUTE_INT8] = {LIMA_TYPE_S8, LIMA_TYPE_SNORM8},
        [COMPILER_ATTRIBUTE_UINT8] = {LIMA_TYPE_U8, LIMA_TYPE_UNORM8},
        [COMPILER_ATTRIBUTE_INT16] = {LIMA_TYPE_S16, LIMA_TYPE_SNORM16},
        [COMPILER_ATTRIBUTE_UINT16] = {LIMA_TYPE_U16, LIMA_TYPE_UNORM16},
        [COMPILER_ATTRIBUTE_INT32] = {LIMA_TYPE_S32, LIMA_TYPE_SNORM32},
        [COMPILER_ATTRIBUTE_UINT32] = {LIMA_TYPE_U32, LIMA_TYPE_UNORM32},
    };
    return types[format.type][format.mode == COMPILER_ATTRIBUTE_NORMALIZED];
}

/* A texture in rows needs only its own, but a pass writes whole tiles. */
static bool lay_out_import(const struct device_resource_desc *desc, uint32_t padded_row,
                           struct drm_layout *layout)
{
    struct drm_level *level = &layout->levels[0];
    level->layer_stride = (size_t)level->stride * UTIL_ALIGN(desc->height, LIMA_TILE);
    layout->size = layout->tiling ? level->layer_stride : (size_t)level->stride * desc->height;
    layout->rendered_size = level->stride < padded_row ? SIZE_MAX : level->layer_stride;
    if (layout->tiling)
        return level->stride == padded_row;
    return level->stride % STRIDE_ALIGNMENT == 0 &&
           util_field_fits(lima_fields[LIMA_TEXTURE_STRIDE], level->stride);
}

/* A level holds all faces, or all samples, each padded to whole tiles. */
bool lima_lay_out(const struct drm_device *device UTIL_UNUSED,
                  const struct device_resource_desc *desc, struct drm_layout *layout)
{
    bool shared = desc->usage & DEVICE_USE_SHARE;
    layout->format = lima_formats[desc->format].storage;
    layout->kind = LIMA_KIND_IMAGE;
    layout->tiling = !shared || desc->modifier == LIMA_MODIFIER_TILED;
    if (!layout->format || (!layout->tiling && desc->modifier != DEVICE_MODIFIER_LINEAR) ||
        UTIL_MAX(desc->width, desc->height) > LIMA_MAX_SIZE ||
        (desc->target != COMPILER_TARGET_2D && desc->target != COMPILER_TARGET_CUBE &&
         desc->target != COMPILER_TARGET_2D_MULTISAMPLE))
        return false;
    uint32_t bytes = util_format_info(layout->format)->bytes;
    if (layout->levels[0].stride)
        return lay_out_import(desc, UTIL_ALIGN(desc->width, LIMA_TILE) * bytes, layout);
    uint64_t size = 0;
    for (uint32_t i = 0; i < desc->levels; i++) {
        struct drm_level *level = &layout->levels[i];
        level->offset = (size_t)size;
        level->stride = UTIL_ALIGN(device_level_size(desc->width, i), LIMA_TILE) * bytes;
        level->layer_stride =
            (size_t)level->stride * UTIL_ALIGN(device_level_size(desc->height, i), LIMA_TILE);
        size += (uint64_t)level->layer_stride * desc->layers * desc->samples;
    }
    layout->size = (size_t)size;
    return size <= INT32_MAX;
}
