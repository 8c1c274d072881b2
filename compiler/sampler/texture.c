/* Where a texture's levels lie in memory. */
#include "compiler/sampler/texture.h"

enum { CACHE_LINE = 64, ALIASING_STRIDE = 512 };

/* A power of two. Level l has room for (this >> (l + 1)) + 1 pixels. */
static uint64_t chain_span(const struct sampler_image *image)
{
    uint64_t span = 4;
    while (span < 2 * (uint64_t)image->width)
        span *= 2;
    return span;
}

size_t sampler_image_layout(struct sampler_image *image, unsigned pixel_bytes)
{
    uint64_t span = chain_span(image);
    uint64_t starts[COMPILER_MAX_LEVELS] = {0};
    uint64_t row = (uint64_t)image->width * pixel_bytes, rows = image->height;
    for (unsigned level = 1; level < image->level_count; level++) {
        starts[level] = (span / 2 - (span >> level) + level - 1) * pixel_bytes;
        row = UTIL_MAX(row, starts[level] + UTIL_MAX(image->width >> level, 1) * pixel_bytes);
    }
    if (image->level_count > 1)
        rows += UTIL_MAX(image->height / 2, 1);

    /* With a stride of a large power of two, a column of texels would share a few cache sets. */
    row = row < CACHE_LINE ? UTIL_ALIGN(row, 16) : UTIL_ALIGN(row, CACHE_LINE);
    if (row % ALIASING_STRIDE == 0)
        row += CACHE_LINE;

    uint64_t layer, total, planes = (uint64_t)image->layers * UTIL_MAX(image->samples, 1);
    if (__builtin_mul_overflow(row, rows, &layer) ||
        __builtin_mul_overflow(layer, planes, &total) || total > INT32_MAX ||
        total + row + SAMPLER_PADDING > INT32_MAX)
        return 0;
    for (unsigned level = 0; level < image->level_count; level++) {
        uint64_t offset = level ? row * image->height + starts[level] : 0;
        image->levels[level] =
            (struct sampler_level){(int32_t)offset, (int32_t)row, (int32_t)layer};
    }
    return (size_t)(total + row);
}

void sampler_texture_init(struct sampler_texture *texture, const struct sampler_image *image)
{
    *texture = (struct sampler_texture){
        .image = *image,
        .second_row = (const char *)image->texels + image->levels[0].row_stride,
        .last_level = image->level_count - 1,
        .chain_span = (int32_t)chain_span(image),
    };
    texture->image.samples = UTIL_MAX(image->samples, 1);
}
