/* Copies between rows and tiles. GPU memory is not cached, so a whole tile is passed in order. */
#include "drm/lima/lima.h"

enum { TILE_PIXELS = LIMA_TILE * LIMA_TILE, LARGEST_PIXEL = 8 };

/* `part` is within the tile, and `rows` points at its corner. */
LIMA_INLINE void copy_part(char *tile, char *rows, ptrdiff_t stride, struct device_rect part,
                           size_t bytes, bool to_image)
{
    for (int32_t y = 0; y < part.height; y++, rows += stride) {
        for (int32_t x = 0; x < part.width; x++) {
            char *texel = tile + lima_tile_index(part.x + x, part.y + y) * bytes;
            if (to_image)
                memcpy(texel, rows + x * bytes, bytes);
            else
                memcpy(rows + x * bytes, texel, bytes);
        }
    }
}

LIMA_INLINE void copy_tile(char *tile, char *rows, ptrdiff_t stride, struct device_rect part,
                           size_t bytes, bool to_image)
{
    if (part.width < LIMA_TILE || part.height < LIMA_TILE) {
        copy_part(tile, rows, stride, part, bytes, to_image);
        return;
    }
    char whole[TILE_PIXELS * LARGEST_PIXEL];
    if (!to_image)
        memcpy(whole, tile, TILE_PIXELS * bytes);
    /* Four texels in a row make a square, whose second row runs backwards. */
    for (uint32_t y = 0; y < LIMA_TILE; y += 2, rows += 2 * stride) {
        for (uint32_t x = 0; x < LIMA_TILE; x += 2) {
            char *square = whole + lima_tile_index(x, y) * bytes, *first = rows + x * bytes;
            char *places[] = {first, first + bytes, first + stride + bytes, first + stride};
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                memcpy(to_image ? square + i * bytes : places[i],
                       to_image ? places[i] : square + i * bytes, bytes);
        }
    }
    if (to_image)
        memcpy(tile, whole, TILE_PIXELS * bytes);
}

LIMA_INLINE void copy_any_tile(char *tile, char *rows, ptrdiff_t stride, struct device_rect part,
                               size_t bytes, bool to_image)
{
    if (bytes == 4)
        copy_tile(tile, rows, stride, part, 4, to_image);
    else if (bytes == 2)
        copy_tile(tile, rows, stride, part, 2, to_image);
    else if (bytes == 1)
        copy_tile(tile, rows, stride, part, 1, to_image);
    else
        copy_tile(tile, rows, stride, part, LARGEST_PIXEL, to_image);
}

void lima_copy_tiled(const struct drm_resource *resource, uint32_t level, char *image,
                     struct device_rect rect, struct util_pixels rows, bool to_image)
{
    size_t bytes = util_format_info(resource->layout.format)->bytes;
    size_t stride = resource->layout.levels[level].stride;
    for (int32_t y = rect.y - rect.y % LIMA_TILE; y < rect.y + rect.height; y += LIMA_TILE) {
        for (int32_t x = rect.x - rect.x % LIMA_TILE; x < rect.x + rect.width; x += LIMA_TILE) {
            struct device_rect part =
                device_intersect(rect, (struct device_rect){x, y, LIMA_TILE, LIMA_TILE});
            char *tile = image + y * stride + (size_t)x * LIMA_TILE * bytes;
            char *corner =
                (char *)rows.data + (part.y - rect.y) * rows.stride + (part.x - rect.x) * bytes;
            part.x -= x;
            part.y -= y;
            if (to_image)
                copy_any_tile(tile, corner, rows.stride, part, bytes, true);
            else
                copy_any_tile(tile, corner, rows.stride, part, bytes, false);
        }
    }
}
