/* Our formats as the GPU's, and where an image's levels lie. */
#include "drm/nouveau/nouveau.h"

#include <drm_fourcc.h>

enum {
    S = DEVICE_USE_SAMPLE,
    SR = S | DEVICE_USE_RENDER,
    SHARED = SR | DEVICE_USE_SHARE,
    GROUP_ROWS_LOG = 2,
    TALLEST_BLOCK = 6,
    TALLEST_VOLUME_BLOCK = 4,
    DEEPEST_BLOCK = 4,
    LARGEST_BLOCK_FIELD = 5,
    MOST_LAYERS = 512,
    MOST_SLICES = 2048,
    LARGEST_PITCH = 1 << 18,
    TESLA_GROUPS = 1, /* in a modifier: groups of four rows, and Tesla's memory types */
};

#define STORED(name, storage, layout, target, swizzle, usage, converts)                            \
    [UTIL_FORMAT_##name] = {UTIL_FORMAT_##storage,                                                 \
                            NOUVEAU_LAYOUT_##layout,                                               \
                            NOUVEAU_##target,                                                      \
                            usage,                                                                 \
                            converts,                                                              \
                            swizzle}
#define PLAIN(name, ...) STORED(name, name, __VA_ARGS__)

static const struct nouveau_format formats[UTIL_FORMAT_COUNT] = {
    PLAIN(R8G8B8A8, 8_8_8_8, COLOR_RGBA8, "xyzw", SHARED, true),
    PLAIN(R8G8B8X8, 8_8_8_8, COLOR_RGBX8, "xyz1", SHARED, true),
    PLAIN(B8G8R8A8, 8_8_8_8, COLOR_BGRA8, "zyxw", SHARED, true),
    PLAIN(B8G8R8X8, 8_8_8_8, COLOR_BGRX8, "zyx1", SHARED, true),
    PLAIN(R8G8, 8_8, COLOR_RG8, "xy01", SHARED, false),
    PLAIN(R8, 8, COLOR_R8, "x001", SHARED, false),
    PLAIN(A8, 8, COLOR_NONE, "000x", S, false),
    PLAIN(L8, 8, COLOR_NONE, "xxx1", S, false),
    PLAIN(L8A8, 8_8, COLOR_NONE, "xxxy", S, false),
    PLAIN(B5G6R5, 5_6_5, COLOR_B5G6R5, "zyx1", SHARED, true),
    PLAIN(B5G5R5A1, 5_5_5_1, COLOR_BGR5A1, "zyxw", SR, true),
    STORED(A1B5G5R5, B5G5R5A1, 5_5_5_1, COLOR_BGR5A1, "zyxw", SR, true),
    /* These are stored in eight bits if they are drawn to. */
    PLAIN(B4G4R4A4, 4_4_4_4, COLOR_NONE, "zyxw", SR, false),
    PLAIN(A4B4G4R4, 4_4_4_4, COLOR_NONE, "wzyx", SR, false),
    PLAIN(R16G16B16A16_FLOAT, 16_16_16_16, COLOR_RGBA16F, "xyzw", SR, true),
    PLAIN(R16G16B16X16_FLOAT, 16_16_16_16, COLOR_RGBX16F, "xyz1", SR, false),
    PLAIN(R16G16_FLOAT, 16_16, COLOR_RG16F, "xy01", SR, false),
    PLAIN(R16_FLOAT, 16, COLOR_R16F, "x001", SR, false),
    PLAIN(A16_FLOAT, 16, COLOR_NONE, "000x", S, false),
    PLAIN(L16_FLOAT, 16, COLOR_NONE, "xxx1", S, false),
    PLAIN(L16A16_FLOAT, 16_16, COLOR_NONE, "xxxy", S, false),
    PLAIN(R32G32B32A32_FLOAT, 32_32_32_32, COLOR_RGBA32F, "xyzw", SR, true),
    PLAIN(R32_FLOAT, 32, COLOR_R32F, "x001", SR, false),
    PLAIN(R8G8B8A8_UINT, 8_8_8_8, COLOR_RGBA8UI, "xyzw", SR, false),
    PLAIN(R8G8B8A8_SINT, 8_8_8_8, COLOR_RGBA8I, "xyzw", SR, false),
    PLAIN(R32G32B32A32_UINT, 32_32_32_32, COLOR_RGBA32UI, "xyzw", SR, false),
    PLAIN(R32G32B32A32_SINT, 32_32_32_32, COLOR_RGBA32I, "xyzw", SR, false),
    PLAIN(Z16, Z16, ZETA_Z16, "x001", SR, false),
    PLAIN(Z24X8, Z24_X8, ZETA_Z24_X8, "x001", SR, false),
    PLAIN(Z24S8, Z24_S8, ZETA_Z24_S8, "x001", SR, false),
    STORED(S8, Z24S8, Z24_S8, ZETA_Z24_S8, "x001", DEVICE_USE_RENDER, false),
};

const struct nouveau_format *nouveau_format(enum util_format format)
{
    return &formats[format];
}

uint32_t nouveau_vertex_format(struct compiler_attribute format)
{
    static const uint8_t layouts[][4] = {
        {NOUVEAU_FETCH_8, NOUVEAU_FETCH_8_8, NOUVEAU_FETCH_8_8_8, NOUVEAU_FETCH_8_8_8_8},
        {NOUVEAU_FETCH_16, NOUVEAU_FETCH_16_16, NOUVEAU_FETCH_16_16_16, NOUVEAU_FETCH_16_16_16_16},
        {NOUVEAU_FETCH_32, NOUVEAU_FETCH_32_32, NOUVEAU_FETCH_32_32_32, NOUVEAU_FETCH_32_32_32_32}};
    /* By mode; signed, then unsigned. */
    static const uint8_t types[][2] = {
        [COMPILER_ATTRIBUTE_SCALED] = {NOUVEAU_TYPE_SSCALED, NOUVEAU_TYPE_USCALED},
        [COMPILER_ATTRIBUTE_NORMALIZED] = {NOUVEAU_TYPE_SNORM, NOUVEAU_TYPE_UNORM},
        [COMPILER_ATTRIBUTE_INTEGER] = {NOUVEAU_TYPE_SINT, NOUVEAU_TYPE_UINT}};
    if (format.type == COMPILER_ATTRIBUTE_FIXED)
        return 0;
    uint32_t type = format.type < COMPILER_ATTRIBUTE_INT8
                        ? NOUVEAU_TYPE_FLOAT
                        : types[format.mode][(format.type - COMPILER_ATTRIBUTE_INT8) % 2];
    return PACK(3D_ATTRIBUTE_LAYOUT,
                layouts[compiler_component_bytes(format.type) / 2][format.count - 1]) |
           PACK(3D_ATTRIBUTE_TYPE, type) | PACK(3D_ATTRIBUTE_TYPE_AGAIN, type);
}

uint64_t nouveau_tiled_modifier(void)
{
    return DRM_FORMAT_MOD_NVIDIA_BLOCK_LINEAR_2D(0, 0, TESLA_GROUPS, NOUVEAU_MEMORY_COLOR,
                                                 TALLEST_BLOCK - GROUP_ROWS_LOG);
}

static uint32_t tile_mode(struct nouveau_block block)
{
    return PACK(TILE_MODE_Y, block.rows - GROUP_ROWS_LOG) | PACK(TILE_MODE_Z, block.slices);
}

/* A layout's `tiling` is its first level's tile mode, plus 1. */
static struct nouveau_block block_of(uint32_t tiling, uint32_t level, uint32_t height,
                                     uint32_t depth)
{
    const uint32_t words[2] = {tiling - 1};
    struct nouveau_block first = {
        (uint8_t)(nouveau_unpack(NOUVEAU_TILE_MODE_Y, words) + GROUP_ROWS_LOG),
        (uint8_t)nouveau_unpack(NOUVEAU_TILE_MODE_Z, words)};
    return level ? nouveau_level_block(first, height, depth) : first;
}

static uint32_t choose_tiling(uint32_t height, uint32_t depth)
{
    struct nouveau_block largest = {depth > 1 ? TALLEST_VOLUME_BLOCK : TALLEST_BLOCK,
                                    DEEPEST_BLOCK};
    return tile_mode(nouveau_level_block(largest, height, depth)) + 1;
}

static uint32_t kind_of(enum util_format format, bool multisampled)
{
    const struct util_format_info *info = util_format_info(format);
    uint32_t type = NOUVEAU_MEMORY_COLOR;
    if (info->depth_bits)
        type = (info->bytes == 2 ? NOUVEAU_MEMORY_Z16 : NOUVEAU_MEMORY_Z24_S8) + 2U * multisampled;
    else if (info->bytes == 16)
        type = NOUVEAU_MEMORY_COLOR_128;
    else if (multisampled && info->bytes >= 4)
        type = info->bytes == 4 ? NOUVEAU_MEMORY_COLOR_32_SAMPLES_4
                                : NOUVEAU_MEMORY_COLOR_64_SAMPLES_4;
    return NOUVEAU_KIND_VRAM | type << NOUVEAU_KIND_TYPE_SHIFT;
}

/*
 * An import that is called linear may be tiled all the same: Mesa names no modifier on Tesla, and
 * leaves the tile mode with the kernel.
 */
static bool choose_shared_tiling(const struct device_resource_desc *desc, struct drm_layout *layout)
{
    bool imported = layout->levels[0].stride, linear = desc->modifier == DEVICE_MODIFIER_LINEAR;
    uint32_t mode = tile_mode((struct nouveau_block){TALLEST_BLOCK, 0});
    uint32_t kind = kind_of(layout->format, false);
    if (linear && layout->kind == DRM_KIND_DATA)
        return true;
    if (linear)
        mode = layout->kind >> NOUVEAU_KIND_TILE_SHIFT;
    else if (desc->modifier != nouveau_tiled_modifier() ||
             (imported && (uint16_t)layout->kind != kind))
        return false;
    layout->kind = kind | mode << NOUVEAU_KIND_TILE_SHIFT;
    layout->tiling = mode + 1;
    struct nouveau_block block = block_of(layout->tiling, 0, desc->height, 1);
    if (block.slices || tile_mode(block) != mode ||
        block.rows > GROUP_ROWS_LOG + LARGEST_BLOCK_FIELD)
        return false;
    /* The texture unit takes the pitch from the width, and shrinks a block that is too tall. */
    uint32_t row = desc->width * util_format_info(layout->format)->bytes;
    return !imported || (layout->levels[0].stride == UTIL_ALIGN(row, NOUVEAU_GROUP_BYTES) &&
                         nouveau_level_block(block, desc->height, 1).rows == block.rows);
}

static bool lay_out_rows(const struct device_resource_desc *desc, struct drm_layout *layout)
{
    /* The texture unit reads ahead as if the rows were tiled. */
    enum { SPARE_ROWS = 8 };
    uint32_t *stride = &layout->levels[0].stride, height = desc->height;
    if (!*stride) {
        *stride =
            UTIL_ALIGN(desc->width * util_format_info(layout->format)->bytes, NOUVEAU_GROUP_BYTES);
        height = desc->target == COMPILER_TARGET_BUFFER ? 1 : UTIL_ALIGN(height, SPARE_ROWS);
    }
    layout->size = (size_t)*stride * height;
    return *stride % NOUVEAU_GROUP_BYTES == 0 && *stride <= LARGEST_PITCH;
}

static enum util_format choose_storage(const struct nouveau_device *device,
                                       const struct device_resource_desc *desc)
{
    const struct nouveau_format *format = &formats[desc->format];
    if (desc->format == UTIL_FORMAT_Z16 && device->chipset < 0xa0)
        return UTIL_FORMAT_Z24X8;
    if (format->storage && !format->target && desc->usage & DEVICE_USE_RENDER)
        return UTIL_FORMAT_B8G8R8A8;
    return format->storage;
}

/* A volume's level holds all slices, and an array's layer holds all levels. Four samples lie in a
 * square, as in an image of twice the size. */
bool nouveau_lay_out(const struct drm_device *device, const struct device_resource_desc *desc,
                     struct drm_layout *layout)
{
    bool volume = desc->target == COMPILER_TARGET_3D, multisampled = desc->samples > 1;
    uint32_t width = desc->width << multisampled, height = desc->height << multisampled;
    uint32_t depth = volume ? desc->layers : 1, layers = volume ? 1 : desc->layers;
    layout->format = choose_storage(nouveau_device(device), desc);
    if (!layout->format || UTIL_MAX(width, height) > (volume ? MOST_SLICES : NOUVEAU_MAX_SIZE) ||
        depth > MOST_SLICES || layers > MOST_LAYERS || (volume && desc->usage & DEVICE_USE_RENDER))
        return false;
    if (desc->usage & DEVICE_USE_SHARE) {
        if (!choose_shared_tiling(desc, layout))
            return false;
    } else if (desc->target != COMPILER_TARGET_BUFFER) {
        layout->kind = kind_of(layout->format, multisampled);
        layout->tiling = choose_tiling(height, depth);
    }
    if (!layout->tiling)
        return lay_out_rows(desc, layout);

    uint64_t size = 0;
    for (uint32_t i = 0; i < desc->levels; i++) {
        uint32_t rows = device_level_size(height, i), slices = device_level_size(depth, i);
        uint32_t stride =
            UTIL_ALIGN(device_level_size(width, i) * util_format_info(layout->format)->bytes,
                       NOUVEAU_GROUP_BYTES);
        layout->levels[i] = (struct drm_level){.offset = (size_t)size, .stride = stride};
        size += nouveau_tiled_size(block_of(layout->tiling, i, rows, slices), stride, rows, slices);
    }
    /* The layer of an image with samples counts those too. */
    size = UTIL_ALIGN(size, nouveau_tiled_size(block_of(layout->tiling, 0, 1, 1), 1, 1, 1));
    for (uint32_t i = 0; !volume && i < desc->levels; i++)
        layout->levels[i].layer_stride = (size_t)size / desc->samples;
    layout->size = (size_t)(size * layers);
    return size * layers <= INT32_MAX;
}

struct nouveau_surface nouveau_surface(const struct drm_attachment *image, uint32_t layer)
{
    if (!image->resource)
        return (struct nouveau_surface){0};
    const struct device_resource_desc *desc = &image->resource->base.desc;
    const struct drm_layout *layout = &image->resource->layout;
    bool volume = desc->target == COMPILER_TARGET_3D, multisampled = desc->samples > 1;
    struct nouveau_surface surface = {
        .address = image->address - layer % desc->samples * layout->levels[0].layer_stride,
        .stride = image->stride,
        .width = device_level_size(desc->width, image->level) << multisampled,
        .height = device_level_size(desc->height, image->level) << multisampled,
        .depth = volume ? device_level_size(desc->layers, image->level) : 1,
        .z = volume ? layer : 0,
        .linear = !layout->tiling,
        .format = layout->format};
    if (layout->tiling)
        surface.tile_mode =
            tile_mode(block_of(layout->tiling, image->level, surface.height, surface.depth));
    return surface;
}

struct nouveau_surface nouveau_shadow_of(struct nouveau_surface linear, struct drm_layout *layout)
{
    struct nouveau_surface shadow = linear;
    uint32_t tiling = choose_tiling(linear.height, 1);
    shadow.address = 0;
    shadow.linear = false;
    shadow.tile_mode = tiling - 1;
    shadow.stride =
        UTIL_ALIGN(linear.width * util_format_info(linear.format)->bytes, NOUVEAU_GROUP_BYTES);
    layout->kind = kind_of(linear.format, false);
    layout->size =
        (size_t)nouveau_tiled_size(block_of(tiling, 0, 1, 1), shadow.stride, linear.height, 1);
    return shadow;
}
