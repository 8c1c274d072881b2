/* Our formats as the GPU's, and where an image's levels lie. */
#include "drm/msm/msm.h"

enum {
    S = DEVICE_USE_SAMPLE,
    SR = S | DEVICE_USE_RENDER,
    SHARED = SR | DEVICE_USE_SHARE,
    LAYER_ALIGNMENT = 4096,
};

#define STORED(name, storage, texture, color, swap, swizzle, usage)                                \
    [UTIL_FORMAT_##name] = {UTIL_FORMAT_##storage,                                                 \
                            MSM_FORMAT_##texture,                                                  \
                            MSM_FORMAT_##color,                                                    \
                            MSM_SWAP_##swap,                                                       \
                            usage,                                                                 \
                            swizzle}
#define PLAIN(name, format, swap, swizzle, usage)                                                  \
    STORED(name, name, format, format, swap, swizzle, usage)

static const struct msm_pixel_format formats[UTIL_FORMAT_COUNT] = {
    PLAIN(R8G8B8A8, 8_8_8_8_UNORM, WZYX, "xyzw", SHARED),
    PLAIN(R8G8B8X8, 8_8_8_8_UNORM, WZYX, "xyz1", SHARED),
    PLAIN(B8G8R8A8, 8_8_8_8_UNORM, WXYZ, "zyxw", SHARED),
    PLAIN(B8G8R8X8, 8_8_8_8_UNORM, WXYZ, "zyx1", SHARED),
    PLAIN(R8G8, 8_8_UNORM, WZYX, "xy01", SHARED),
    PLAIN(R8, 8_UNORM, WZYX, "x001", SHARED),
    PLAIN(A8, 8_UNORM, WZYX, "000x", S),
    PLAIN(L8, 8_UNORM, WZYX, "xxx1", S),
    PLAIN(L8A8, 8_8_UNORM, WZYX, "xxxy", S),
    PLAIN(B5G6R5, 5_6_5_UNORM, WXYZ, "zyx1", SHARED),
    PLAIN(B4G4R4A4, 4_4_4_4_UNORM, WXYZ, "zyxw", SR),
    PLAIN(B5G5R5A1, 5_5_5_1_UNORM, WXYZ, "zyxw", SR),
    STORED(A4B4G4R4, B4G4R4A4, 4_4_4_4_UNORM, 4_4_4_4_UNORM, WXYZ, "zyxw", SR),
    STORED(A1B5G5R5, B5G5R5A1, 5_5_5_1_UNORM, 5_5_5_1_UNORM, WXYZ, "zyxw", SR),
    PLAIN(R16G16B16A16_FLOAT, 16_16_16_16_FLOAT, WZYX, "xyzw", SR),
    PLAIN(R16G16B16X16_FLOAT, 16_16_16_16_FLOAT, WZYX, "xyz1", SR),
    PLAIN(R16G16_FLOAT, 16_16_FLOAT, WZYX, "xy01", SR),
    PLAIN(R16_FLOAT, 16_FLOAT, WZYX, "x001", SR),
    PLAIN(A16_FLOAT, 16_FLOAT, WZYX, "000x", S),
    PLAIN(L16_FLOAT, 16_FLOAT, WZYX, "xxx1", S),
    PLAIN(L16A16_FLOAT, 16_16_FLOAT, WZYX, "xxxy", S),
    PLAIN(R32G32B32A32_FLOAT, 32_32_32_32_FLOAT, WZYX, "xyzw", SR),
    PLAIN(R32_FLOAT, 32_FLOAT, WZYX, "x001", SR),
    PLAIN(R8G8B8A8_UINT, 8_8_8_8_UINT, WZYX, "xyzw", SR),
    PLAIN(R8G8B8A8_SINT, 8_8_8_8_SINT, WZYX, "xyzw", SR),
    PLAIN(R32G32B32A32_UINT, 32_32_32_32_UINT, WZYX, "xyzw", SR),
    PLAIN(R32G32B32A32_SINT, 32_32_32_32_SINT, WZYX, "xyzw", SR),
    STORED(Z16, Z16, Z16_UNORM, 8_8_UNORM, WZYX, "x001", SR),
    STORED(Z24X8, Z24S8, X8Z24_UNORM, 8_8_8_8_UNORM, WZYX, "x001", SR),
    STORED(Z24S8, Z24S8, X8Z24_UNORM, 8_8_8_8_UNORM, WZYX, "x001", SR),
    STORED(S8, Z24S8, X8Z24_UNORM, 8_8_8_8_UNORM, WZYX, "x001", DEVICE_USE_RENDER),
};

const struct msm_pixel_format *msm_pixel_format(enum util_format format)
{
    return &formats[format];
}

uint32_t msm_color_format(enum msm_generation generation, enum util_format format)
{
    return format ? msm_formats[formats[format].color][MSM_AS_COLOR][generation] : 0;
}

#define SIZES(bits, kind)                                                                          \
    {                                                                                              \
        MSM_FORMAT_##bits##_##kind, MSM_FORMAT_##bits##_##bits##_##kind,                           \
            MSM_FORMAT_##bits##_##bits##_##bits##_##kind,                                          \
            MSM_FORMAT_##bits##_##bits##_##bits##_##bits##_##kind                                  \
    }

enum msm_format msm_vertex_format(struct compiler_attribute format)
{
    static const uint8_t plain[][4] = {
        [COMPILER_ATTRIBUTE_FLOAT] = SIZES(32, FLOAT), [COMPILER_ATTRIBUTE_HALF] = SIZES(16, FLOAT),
        [COMPILER_ATTRIBUTE_FIXED] = SIZES(32, FIXED), [COMPILER_ATTRIBUTE_INT8] = SIZES(8, SINT),
        [COMPILER_ATTRIBUTE_UINT8] = SIZES(8, UINT),   [COMPILER_ATTRIBUTE_INT16] = SIZES(16, SINT),
        [COMPILER_ATTRIBUTE_UINT16] = SIZES(16, UINT), [COMPILER_ATTRIBUTE_INT32] = SIZES(32, SINT),
        [COMPILER_ATTRIBUTE_UINT32] = SIZES(32, UINT),
    };
    static const uint8_t normalized[][4] = {
        [COMPILER_ATTRIBUTE_INT8] = SIZES(8, SNORM),
        [COMPILER_ATTRIBUTE_UINT8] = SIZES(8, UNORM),
        [COMPILER_ATTRIBUTE_INT16] = SIZES(16, SNORM),
        [COMPILER_ATTRIBUTE_UINT16] = SIZES(16, UNORM),
    };
    if (format.mode != COMPILER_ATTRIBUTE_NORMALIZED || format.type < COMPILER_ATTRIBUTE_INT8)
        return plain[format.type][format.count - 1];
    return format.type < UTIL_COUNT(normalized) ? normalized[format.type][format.count - 1]
                                                : MSM_FORMAT_COUNT;
}

/* The texture unit works out each level's stride, and on a4xx its place too. On a3xx a level holds
 * all faces, and on a4xx a face holds all levels. */
bool msm_lay_out(const struct drm_device *device, const struct device_resource_desc *desc,
                 struct drm_layout *layout)
{
    layout->format = formats[desc->format].storage;
    if (!layout->format || desc->samples > 1 || desc->modifier != DEVICE_MODIFIER_LINEAR ||
        (desc->target != COMPILER_TARGET_2D && desc->target != COMPILER_TARGET_CUBE))
        return false;
    bool faces_first = msm_device(device)->generation == MSM_A4XX;
    uint32_t bytes = util_format_info(layout->format)->bytes, alignment = MSM_BIN_ALIGNMENT * bytes;
    uint32_t stride = layout->levels[0].stride;
    if (stride % alignment || stride > 2 * MSM_MAX_SIZE * bytes)
        return false;
    if (!stride)
        stride = UTIL_ALIGN(desc->width * bytes, alignment);
    uint64_t size = 0;
    for (uint32_t i = 0; i < desc->levels; i++) {
        struct drm_level *level = &layout->levels[i];
        level->offset = (size_t)size;
        level->stride = UTIL_ALIGN(device_level_size(stride, i), alignment);
        level->layer_stride = (size_t)level->stride * device_level_size(desc->height, i);
        size += (uint64_t)level->layer_stride * (faces_first ? 1 : desc->layers);
    }
    if (faces_first && desc->layers > 1) {
        size = UTIL_ALIGN(size, LAYER_ALIGNMENT);
        if (!msm_fits(MSM_A4XX, MSM_TEX_CONST_3_LAYERSZ, (uint32_t)size))
            return false;
        for (uint32_t i = 0; i < desc->levels; i++)
            layout->levels[i].layer_stride = (size_t)size;
        size *= desc->layers;
    }
    layout->size = (size_t)size;
    return size <= INT32_MAX;
}
