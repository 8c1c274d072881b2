/* Memory and formats of surfaces. */
#include "drm/nouveau/uapi.h"
#include "tools/vgpu/tesla/tesla.h"

#define MAX_BLOCK_LOG 5

struct vgpu_span tesla_memory(const struct tesla *gpu, uint64_t address, enum vgpu_access access,
                              bool tiled, const char *what)
{
    struct vgpu_span span = vgpu_span(gpu->job, address, access, what);
    const uint32_t *attributes = vgpu_binding_at(gpu->job, address)->attributes;
    if (tiled && !(attributes[NOUVEAU_BUFFER_TILE_FLAGS] & NOUVEAU_GEM_TILE_LAYOUT_MASK))
        tesla_violation(gpu, "the %s is tiled, but its buffer has a linear memory type", what);
    return span;
}

void tesla_cache_write(struct tesla *gpu, uint64_t address, uint64_t size)
{
    for (unsigned cache = 0; cache < TESLA_CACHES; cache++)
        vgpu_ranges_add(&gpu->stale[cache], address, size);
}

void tesla_cache_read(const struct tesla *gpu, enum tesla_cache cache, uint64_t address,
                      uint64_t size)
{
    static const char *const flushes[] = {"TEX_CACHE_CTL", "VERTEX_ARRAY_FLUSH", "CODE_CB_FLUSH"};
    if (vgpu_ranges_overlap(&gpu->stale[cache], address, size))
        tesla_violation(gpu, "the GPU wrote the data at 0x%llx, and reads it without %s",
                        (unsigned long long)address, flushes[cache]);
}

void tesla_render_to(struct tesla *gpu, const struct tesla_surface *surface,
                     struct vgpu_ranges *targets)
{
    if (!surface->bytes)
        return;
    uint64_t size = surface->linear ? (uint64_t)surface->pitch * surface->height
                                    : nouveau_tiled_size(surface->block, surface->pitch,
                                                         surface->height, surface->z + 1);
    if (vgpu_ranges_overlap(&gpu->sampled, surface->memory.address, size))
        tesla_violation(gpu, "an earlier draw samples the %s, and there was no SERIALIZE since",
                        surface->memory.what);
    tesla_cache_write(gpu, surface->memory.address, size);
    if (targets)
        vgpu_ranges_add(targets, surface->memory.address, size);
}

struct nouveau_block tesla_block(const struct tesla *gpu, uint32_t tile_mode)
{
    uint32_t words[2] = {tile_mode};
    uint32_t y = nouveau_unpack(NOUVEAU_TILE_MODE_Y, words);
    uint32_t z = nouveau_unpack(NOUVEAU_TILE_MODE_Z, words);
    if (nouveau_unpack(NOUVEAU_TILE_MODE_X, words) || y > MAX_BLOCK_LOG || z > MAX_BLOCK_LOG)
        tesla_violation(gpu, "the tile mode 0x%x is unknown", tile_mode);
    return (struct nouveau_block){y + __builtin_ctz(NOUVEAU_GROUP_ROWS), z};
}

enum use { AS_COLOR, AS_TEXTURE, AS_ATTRIBUTE, USES };

static const struct layout {
    uint8_t bits[4], type;
    bool srgb;
    char channels[5];
} layouts[USES][256] = {
#define COLOR(number, type, srgb, channels, ...)                                                   \
    [AS_COLOR][number] = {{__VA_ARGS__}, NOUVEAU_TYPE_##type, srgb, channels},
#define TEXTURE(number, ...) [AS_TEXTURE][number] = {.bits = {__VA_ARGS__}},
#define ATTRIBUTE(number, ...) [AS_ATTRIBUTE][number] = {.bits = {__VA_ARGS__}},
#include "drm/nouveau/formats.def"
};

static struct vgpu_format format_of(const struct tesla *gpu, enum use use, uint32_t number,
                                    uint32_t type)
{
    static const char *const uses[] = {"colour", "texture", "attribute"};
    static const uint8_t numbers[] = {
        [NOUVEAU_TYPE_SNORM] = VGPU_SNORM,     [NOUVEAU_TYPE_UNORM] = VGPU_UNORM,
        [NOUVEAU_TYPE_SINT] = VGPU_SINT,       [NOUVEAU_TYPE_UINT] = VGPU_UINT,
        [NOUVEAU_TYPE_USCALED] = VGPU_USCALED, [NOUVEAU_TYPE_SSCALED] = VGPU_SSCALED,
        [NOUVEAU_TYPE_FLOAT] = VGPU_FLOAT};
    if (number >= UTIL_COUNT(layouts[use]) || !layouts[use][number].bits[0] || !type)
        tesla_violation(gpu, "the %s format 0x%x is not simulated", uses[use], number);
    struct vgpu_format format = {.number = numbers[type], .channel = VGPU_RGBA};
    memcpy(format.bits, layouts[use][number].bits, sizeof(format.bits));
    return format;
}

struct vgpu_format tesla_color_format(const struct tesla *gpu, uint32_t number)
{
    static const char letters[] = "RGBAX";
    const struct layout *layout = &layouts[AS_COLOR][number % UTIL_COUNT(*layouts)];
    struct vgpu_format format = format_of(gpu, AS_COLOR, number, layout->type);
    format.srgb = layout->srgb;
    for (unsigned i = 0; layout->channels[i]; i++)
        format.channel[i] = strchr(letters, layout->channels[i]) - letters;
    return format;
}

struct vgpu_format tesla_texture_format(const struct tesla *gpu, uint32_t layout, uint32_t type)
{
    static const uint8_t blocks[] = {VGPU_DXT1, VGPU_DXT3, VGPU_DXT5, VGPU_RGTC, VGPU_RGTC};
    if (layout >= NOUVEAU_LAYOUT_DXT1 && layout <= NOUVEAU_LAYOUT_RGTC2) {
        uint8_t number = blocks[layout - NOUVEAU_LAYOUT_DXT1];
        bool small = layout == NOUVEAU_LAYOUT_DXT1 || layout == NOUVEAU_LAYOUT_RGTC1;
        return (struct vgpu_format){
            number == VGPU_RGTC && type == NOUVEAU_TYPE_SNORM ? VGPU_SIGNED_RGTC : number,
            {64, small ? 0 : 64},
            VGPU_RGBA,
            false};
    }
    struct vgpu_format format = format_of(gpu, AS_TEXTURE, layout, type);
    if (format.bits[0] == 9)
        format.number = VGPU_SHARED_EXPONENT;
    return format;
}

struct vgpu_format tesla_attribute_format(const struct tesla *gpu, unsigned attribute)
{
    struct vgpu_format format =
        format_of(gpu, AS_ATTRIBUTE, tesla_field_at(gpu, NOUVEAU_3D_ATTRIBUTE_LAYOUT, attribute),
                  tesla_field_at(gpu, NOUVEAU_3D_ATTRIBUTE_TYPE, attribute));
    if (tesla_field_at(gpu, NOUVEAU_3D_ATTRIBUTE_BGRA, attribute)) {
        format.channel[0] = 2;
        format.channel[2] = 0;
    }
    return format;
}
