/* Moving pixels between a tile's planes and rows in memory, and this build's table of routines. */
#include "soft/simd/vector.h"

typedef SOFT_VECTOR(uint64_t, 4) pairs4;

/* Eight pixels of two rows are half of each of two blocks. */
SOFT_INLINE void move_words(uint32_t *plane, char *pixels, ptrdiff_t stride, uint32_t width,
                            uint32_t height, bool storing)
{
    for (uint32_t y = 0; y < height; y += 2, pixels += 2 * stride) {
        int4 *quads = (int4 *)&plane[soft_word_index(0, y)];
        pairs4 *lower = (pairs4 *)pixels, *upper = (pairs4 *)(pixels + stride);
        for (size_t i = 0; i < width / 8; i++, quads += 8) {
            pairs4 a = storing ? (pairs4)join(quads[0], quads[4]) : lower[i];
            pairs4 b = storing ? (pairs4)join(quads[1], quads[5]) : upper[i];
            pairs4 even = __builtin_shufflevector(a, b, 0, 4, 2, 6);
            pairs4 odd = __builtin_shufflevector(a, b, 1, 5, 3, 7);
            if (storing) {
                lower[i] = even;
                upper[i] = odd;
            } else {
                *(int8 *)&quads[0] = join(low_half((int8)even), low_half((int8)odd));
                *(int8 *)&quads[4] = join(high_half((int8)even), high_half((int8)odd));
            }
        }
    }
}

SOFT_INLINE void move_row(uint32_t *planes, char *row, uint32_t y, uint32_t first, uint32_t end,
                          size_t bytes, bool storing)
{
    for (uint32_t x = first; x < end; x++) {
        for (size_t done = 0; done < bytes; done += 4) {
            uint32_t *word = &planes[done / 4 * SOFT_PLANE_WORDS + soft_word_index(x, y)],
                     value = 0;
            if (storing) {
                memcpy(row + x * bytes + done, word, UTIL_MIN(bytes, 4U));
            } else {
                memcpy(&value, row + x * bytes + done, UTIL_MIN(bytes, 4U));
                *word = value;
            }
        }
    }
}

SOFT_INLINE void move(uint32_t *planes, char *pixels, const struct soft_surface *surface,
                      struct device_rect rect, bool storing)
{
    uint32_t width = (uint32_t)rect.width, height = (uint32_t)rect.height;
    if (surface->bytes == 4) {
        move_words(planes, pixels, surface->stride, width, height & ~1U, storing);
        if (width % 8 == 0 && height % 2 == 0)
            return;
    }
    for (uint32_t y = 0; y < height; y++, pixels += surface->stride) {
        if (surface->bytes == 4)
            move_row(planes, pixels, y, y < (height & ~1U) ? width & ~7U : 0, width, 4, storing);
        else if (surface->bytes == 1)
            move_row(planes, pixels, y, 0, width, 1, storing);
        else if (surface->bytes == 2)
            move_row(planes, pixels, y, 0, width, 2, storing);
        else
            move_row(planes, pixels, y, 0, width, surface->bytes == 8 ? 8 : 16, storing);
    }
}

static void load(uint32_t *planes, char *pixels, const struct soft_surface *surface,
                 struct device_rect rect)
{
    move(planes, pixels, surface, rect, false);
}

static void store(uint32_t *planes, char *pixels, const struct soft_surface *surface,
                  struct device_rect rect)
{
    move(planes, pixels, surface, rect, true);
}

static void fill(void *words, uint32_t value, size_t count)
{
    int8 *vector = words;
    for (; count >= 32; count -= 32, vector += 4)
        vector[0] = vector[1] = vector[2] = vector[3] = splat((int32_t)value);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)vector + i * sizeof(value), &value, sizeof(value));
}

static void average_bytes(uint32_t *planes)
{
    for (size_t i = 0; i < SOFT_PLANE_WORDS; i += 8) {
        unsigned8 even = (unsigned8)splat(0x00020002), odd = even;
        SOFT_UNROLL
        for (size_t sample = 0; sample < KERNEL_MAX_SAMPLES; sample++) {
            unsigned8 words = *(unsigned8 *)&planes[sample * SOFT_PLANE_WORDS + i];
            even += words & 0x00ff00ff;
            odd += words >> 8 & 0x00ff00ff;
        }
        *(unsigned8 *)&planes[i] = (even >> 2 & 0x00ff00ff) | (odd << 6 & 0xff00ff00);
    }
}

const struct soft_routines SOFT_ROUTINE(routines) = {
    .gather_vertices = SOFT_ROUTINE(gather_vertices),
    .set_up_triangles = SOFT_ROUTINE(set_up_triangles),
    .set_up_polygon = SOFT_ROUTINE(set_up_polygon),
    .rasterize = SOFT_ROUTINE(rasterize),
    .load = load,
    .store = store,
    .fill = fill,
    .average_bytes = average_bytes,
};
