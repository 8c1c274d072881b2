/* The tables of formats, and the arithmetic of pixel rectangles. */
#include "gles/formats.h"

#include <string.h>

enum {
    TEXTURE = GLES_FORMAT_TEXTURE,
    TARGET = GLES_FORMAT_RENDERBUFFER | GLES_FORMAT_ATTACHMENT,
};

static const struct gles_format formats[] = {
    {GL_RGBA8_OES, GL_RGBA, UTIL_FORMAT_R8G8B8A8, TEXTURE | TARGET},
    {GL_RGB8_OES, GL_RGB, UTIL_FORMAT_R8G8B8X8, TEXTURE | TARGET},
    {GL_BGRA8_EXT, GL_BGRA_EXT, UTIL_FORMAT_B8G8R8A8, TEXTURE | TARGET},
    {GL_BGRA_EXT, GL_BGRA_EXT, UTIL_FORMAT_B8G8R8A8, TARGET},
    {GL_RGB8_OES, GL_RGB, UTIL_FORMAT_B8G8R8X8, GLES_FORMAT_ATTACHMENT}, /* from EGL only */
    {GL_RGBA4, GL_RGBA, UTIL_FORMAT_A4B4G4R4, TEXTURE | TARGET},
    {GL_RGB5_A1, GL_RGBA, UTIL_FORMAT_A1B5G5R5, TEXTURE | TARGET},
    {GL_RGB565, GL_RGB, UTIL_FORMAT_B5G6R5, TEXTURE | TARGET},
    {GL_RG8_EXT, GL_RG_EXT, UTIL_FORMAT_R8G8, TEXTURE | TARGET},
    {GL_R8_EXT, GL_RED_EXT, UTIL_FORMAT_R8, TEXTURE | TARGET},
    {GL_ALPHA8_OES, GL_ALPHA, UTIL_FORMAT_A8, TEXTURE},
    {GL_LUMINANCE8_OES, GL_LUMINANCE, UTIL_FORMAT_L8, TEXTURE},
    {GL_LUMINANCE8_ALPHA8_OES, GL_LUMINANCE_ALPHA, UTIL_FORMAT_L8A8, TEXTURE},
    {GL_LUMINANCE4_ALPHA4_OES, GL_LUMINANCE_ALPHA, UTIL_FORMAT_L8A8, TEXTURE},
    {GL_RGBA16F_EXT, GL_RGBA, UTIL_FORMAT_R16G16B16A16_FLOAT, TARGET},
    {GL_RGB16F_EXT, GL_RGB, UTIL_FORMAT_R16G16B16X16_FLOAT, TARGET},
    {GL_RGB, GL_RGB, UTIL_FORMAT_R16G16B16X16_FLOAT, 0}, /* as a texture, it is not renderable */
    {GL_RG16F_EXT, GL_RG_EXT, UTIL_FORMAT_R16G16_FLOAT, TARGET},
    {GL_R16F_EXT, GL_RED_EXT, UTIL_FORMAT_R16_FLOAT, TARGET},
    {GL_ALPHA16F_EXT, GL_ALPHA, UTIL_FORMAT_A16_FLOAT, 0},
    {GL_LUMINANCE16F_EXT, GL_LUMINANCE, UTIL_FORMAT_L16_FLOAT, 0},
    {GL_LUMINANCE_ALPHA16F_EXT, GL_LUMINANCE_ALPHA, UTIL_FORMAT_L16A16_FLOAT, 0},
    {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT, UTIL_FORMAT_Z16, TEXTURE | TARGET},
    {GL_DEPTH_COMPONENT24_OES, GL_DEPTH_COMPONENT, UTIL_FORMAT_Z24X8, TEXTURE | TARGET},
    {GL_DEPTH_COMPONENT32_OES, GL_DEPTH_COMPONENT, UTIL_FORMAT_Z32, TEXTURE | TARGET},
    {GL_DEPTH24_STENCIL8_OES, GL_DEPTH_STENCIL_OES, UTIL_FORMAT_Z24S8, TEXTURE | TARGET},
    {GL_STENCIL_INDEX8, GL_STENCIL_INDEX8, UTIL_FORMAT_S8, TARGET},
    {GL_ETC1_RGB8_OES, GL_RGB, UTIL_FORMAT_R8G8B8X8, GLES_FORMAT_COMPRESSED},
};

static const struct gles_transfer transfers[] = {
    {GL_RGBA, GL_UNSIGNED_BYTE, UTIL_FORMAT_R8G8B8A8, GL_RGBA8_OES, 0},
    {GL_RGB, GL_UNSIGNED_BYTE, UTIL_FORMAT_R8G8B8, GL_RGB8_OES, 0},
    {GL_BGRA_EXT, GL_UNSIGNED_BYTE, UTIL_FORMAT_B8G8R8A8, GL_BGRA8_EXT, 0},
    {GL_RG_EXT, GL_UNSIGNED_BYTE, UTIL_FORMAT_R8G8, GL_RG8_EXT, 0},
    {GL_RED_EXT, GL_UNSIGNED_BYTE, UTIL_FORMAT_R8, GL_R8_EXT, 0},
    {GL_ALPHA, GL_UNSIGNED_BYTE, UTIL_FORMAT_A8, GL_ALPHA8_OES, 0},
    {GL_LUMINANCE, GL_UNSIGNED_BYTE, UTIL_FORMAT_L8, GL_LUMINANCE8_OES, 0},
    {GL_LUMINANCE_ALPHA, GL_UNSIGNED_BYTE, UTIL_FORMAT_L8A8, GL_LUMINANCE8_ALPHA8_OES, 0},
    {GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4, UTIL_FORMAT_A4B4G4R4, GL_RGBA4, 0},
    {GL_RGBA, GL_UNSIGNED_SHORT_5_5_5_1, UTIL_FORMAT_A1B5G5R5, GL_RGB5_A1, 0},
    {GL_RGB, GL_UNSIGNED_SHORT_5_6_5, UTIL_FORMAT_B5G6R5, GL_RGB565, 0},
    {GL_BGRA_EXT, GL_UNSIGNED_SHORT_4_4_4_4_REV_EXT, UTIL_FORMAT_A4B4G4R4, 0, 4},
    {GL_BGRA_EXT, GL_UNSIGNED_SHORT_1_5_5_5_REV_EXT, UTIL_FORMAT_A1B5G5R5, 0, 1},
    {GL_RGBA, GL_HALF_FLOAT_OES, UTIL_FORMAT_R16G16B16A16_FLOAT, GL_RGBA16F_EXT, 0},
    {GL_RGB, GL_HALF_FLOAT_OES, UTIL_FORMAT_R16G16B16_FLOAT, GL_RGB, 0},
    {GL_RG_EXT, GL_HALF_FLOAT_OES, UTIL_FORMAT_R16G16_FLOAT, GL_RG16F_EXT, 0},
    {GL_RED_EXT, GL_HALF_FLOAT_OES, UTIL_FORMAT_R16_FLOAT, GL_R16F_EXT, 0},
    {GL_ALPHA, GL_HALF_FLOAT_OES, UTIL_FORMAT_A16_FLOAT, GL_ALPHA16F_EXT, 0},
    {GL_LUMINANCE, GL_HALF_FLOAT_OES, UTIL_FORMAT_L16_FLOAT, GL_LUMINANCE16F_EXT, 0},
    {GL_LUMINANCE_ALPHA, GL_HALF_FLOAT_OES, UTIL_FORMAT_L16A16_FLOAT, GL_LUMINANCE_ALPHA16F_EXT, 0},
    {GL_RGBA, GL_FLOAT, UTIL_FORMAT_R32G32B32A32_FLOAT, 0, 0},
    {GL_DEPTH_COMPONENT, GL_UNSIGNED_SHORT, UTIL_FORMAT_Z16, GL_DEPTH_COMPONENT16, 0},
    {GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, UTIL_FORMAT_Z32, GL_DEPTH_COMPONENT24_OES, 0},
    {GL_DEPTH_STENCIL_OES, GL_UNSIGNED_INT_24_8_OES, UTIL_FORMAT_Z24S8, GL_DEPTH24_STENCIL8_OES,
     24},
};

const struct gles_format *gles_format_find(GLenum sized)
{
    for (size_t i = 0; i < UTIL_COUNT(formats); i++)
        if (formats[i].sized == sized)
            return &formats[i];
    return NULL;
}

const struct gles_format *gles_format_from_storage(enum util_format storage)
{
    for (size_t i = 0; i < UTIL_COUNT(formats); i++)
        if (formats[i].storage == storage)
            return &formats[i];
    return NULL;
}

const struct gles_transfer *gles_transfer_find(GLenum format, GLenum type)
{
    for (size_t i = 0; i < UTIL_COUNT(transfers); i++)
        if (transfers[i].format == format && transfers[i].type == type)
            return &transfers[i];
    return NULL;
}

bool gles_is_pixel_format(GLenum format)
{
    for (size_t i = 0; i < UTIL_COUNT(transfers); i++)
        if (transfers[i].format == format)
            return true;
    return false;
}

bool gles_is_pixel_type(GLenum type)
{
    for (size_t i = 0; i < UTIL_COUNT(transfers); i++)
        if (transfers[i].type == type)
            return true;
    return false;
}

bool gles_format_is_color(const struct gles_format *format)
{
    const struct util_format_info *info = util_format_info(format->storage);
    return !info->depth_bits && !info->stencil_bits;
}

bool gles_storage_is_float(enum util_format storage)
{
    return util_format_info(storage)->type == UTIL_SFLOAT;
}

struct gles_pixel_layout gles_pixel_layout(const struct gles_pixel_store *store,
                                           enum util_format layout, uint32_t width)
{
    uint64_t bytes = util_format_info(layout)->bytes;
    uint64_t row = (store->row_length ? (uint32_t)store->row_length : width) * bytes;
    uint64_t stride = UTIL_ALIGN(row, (uint64_t)store->alignment);
    uint64_t offset;
    if (__builtin_mul_overflow(stride, store->skip_rows, &offset) ||
        __builtin_add_overflow(offset, store->skip_pixels * bytes, &offset))
        offset = UINT64_MAX;
    return (struct gles_pixel_layout){offset, stride};
}

void gles_rotate_pixels(struct util_pixels pixels, uint32_t width, uint32_t height, uint32_t bits)
{
    size_t bytes = util_format_info(pixels.format)->bytes;
    for (uint32_t y = 0; y < height; y++) {
        uint8_t *row = (uint8_t *)pixels.data + (ptrdiff_t)y * pixels.stride;
        for (size_t x = 0; x < width; x++) {
            uint32_t pixel = 0;
            memcpy(&pixel, row + x * bytes, bytes);
            pixel = pixel >> bits | pixel << (bytes * 8 - bits);
            memcpy(row + x * bytes, &pixel, bytes);
        }
    }
}

bool gles_clip_rect(struct device_rect *rect, uint32_t width, uint32_t height)
{
    *rect = device_intersect(*rect, (struct device_rect){0, 0, width, height});
    if (rect->width && rect->height)
        return true;
    *rect = (struct device_rect){0};
    return false;
}
