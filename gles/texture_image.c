/* The calls that give a texture its pixels: from memory, from the framebuffer, or from level 0. */
#include "gles/context.h"

#include <stdlib.h>

struct destination {
    struct gles_texture *texture;
    struct gles_place place;
    struct gles_image *image;
};

static bool find_destination(struct gles_context *context, GLenum target, GLint level,
                             struct destination *to)
{
    enum gles_texture_kind kind;
    uint32_t levels = gles_level_count(context->caps->max_texture_size, 1);
    if (!gles_check_enum(context, gles_image_target(target, &kind, &to->place.face), "target",
                         target) ||
        !gles_check(context, (uint32_t)level < levels, GL_INVALID_VALUE, "level %d is not 0 to %u",
                    level, levels - 1))
        return false;
    to->texture = context->textures[context->active_unit][kind];
    to->place.level = (uint32_t)level;
    to->image = &to->texture->images[to->place.face][level];
    return true;
}

static bool check_size(struct gles_context *context, const struct destination *to, GLsizei width,
                       GLsizei height, GLint border)
{
    uint32_t limit = context->caps->max_texture_size >> to->place.level;
    return gles_check(context, (uint32_t)width <= limit && (uint32_t)height <= limit,
                      GL_INVALID_VALUE, "%dx%d is not within 0 and %u, the limit at this level",
                      width, height, limit) &&
           gles_check(context, to->texture->kind != GLES_TEXTURE_CUBE || width == height,
                      GL_INVALID_VALUE, "a cube's face must be square") &&
           gles_check(context, border == 0, GL_INVALID_VALUE, "border is not 0");
}

static bool check_region(struct gles_context *context, const struct gles_image *image,
                         struct device_rect rect)
{
    return gles_check_not_negative(context, "an offset", rect.x | rect.y) &&
           gles_check_not_negative(context, "width or height", rect.width | rect.height) &&
           gles_check(context, image->format, GL_INVALID_OPERATION, "the level is not defined") &&
           gles_check(context,
                      (int64_t)rect.x + rect.width <= image->width &&
                          (int64_t)rect.y + rect.height <= image->height,
                      GL_INVALID_VALUE, "the region ends beyond the level's %ux%u", image->width,
                      image->height) &&
           gles_check(context, !(image->format->uses & GLES_FORMAT_COMPRESSED),
                      GL_INVALID_OPERATION, "an ETC1 image can only be replaced whole");
}

static const struct gles_transfer *find_transfer(struct gles_context *context, GLenum format,
                                                 GLenum type)
{
    const struct gles_transfer *transfer = gles_transfer_find(format, type);
    if (!gles_check_enum(context, gles_is_pixel_format(format), "format", format) ||
        !gles_check_enum(context, transfer ? transfer->sized : gles_is_pixel_type(type), "type",
                         type) ||
        !gles_check(context, transfer, GL_INVALID_OPERATION,
                    "type 0x%04X does not go with format 0x%04X", type, format))
        return NULL;
    return transfer;
}

static bool check_sampled(struct gles_context *context, const struct gles_format *format)
{
    return gles_check(context, context->caps->formats[format->storage] & DEVICE_USE_SAMPLE,
                      GL_INVALID_OPERATION, "the device has no textures of this format");
}

/* OES_required_internalformat lets pixels lose precision on their way in, and never gain it. */
static const struct gles_format *choose_format(struct gles_context *context, GLenum internal,
                                               const struct gles_transfer *transfer)
{
    bool unsized = gles_is_pixel_format(internal);
    const struct gles_format *format = gles_format_find(unsized ? transfer->sized : internal);
    if (!gles_check(context, unsized || (format && format->uses & GLES_FORMAT_TEXTURE),
                    GL_INVALID_VALUE, "0x%04X is not a valid internalformat", internal))
        return NULL;
    bool precise = transfer->type == GL_UNSIGNED_BYTE || transfer->type == GL_UNSIGNED_INT;
    bool matches =
        unsized ? internal == transfer->format
                : format->base == transfer->format && (precise || internal == transfer->sized);
    if (!gles_check(context, matches, GL_INVALID_OPERATION,
                    "internalformat 0x%04X does not go with format 0x%04X and type 0x%04X",
                    internal, transfer->format, transfer->type))
        return NULL;
    return check_sampled(context, format) ? format : NULL;
}

static bool write_pixels(struct gles_context *context, struct gles_image *image,
                         struct device_rect rect, struct util_pixels pixels)
{
    image->written = true;
    return gles_check_device(context, gles_pass_settle(context)) &&
           gles_check_device(context,
                             device_write_image(context->queue, image->storage, rect, pixels));
}

static bool unpack(struct gles_context *context, struct gles_image *image, struct device_rect rect,
                   const struct gles_transfer *transfer, const void *data)
{
    if (!data || !rect.width || !rect.height)
        return true;
    struct gles_pixel_layout layout =
        gles_pixel_layout(&context->state.unpack, transfer->layout, rect.width);
    struct util_pixels pixels = {(char *)data + layout.offset, (ptrdiff_t)layout.stride,
                                 transfer->layout};
    if (!transfer->rotation)
        return write_pixels(context, image, rect, pixels);

    size_t bytes = util_format_info(transfer->layout)->bytes;
    struct util_pixels rotated = {calloc((size_t)rect.width * rect.height, bytes),
                                  (ptrdiff_t)(rect.width * bytes), transfer->layout};
    if (!gles_check_memory(context, rotated.data))
        return false;
    util_format_convert(rotated, pixels, rect.width, rect.height);
    gles_rotate_pixels(rotated, rect.width, rect.height, bytes * 8 - transfer->rotation);
    bool written = write_pixels(context, image, rect, rotated);
    free(rotated.data);
    return written;
}

/* A new image becomes the texture's only once it has its pixels. */
static bool begin_image(struct gles_context *context, const struct destination *to,
                        struct gles_image *image)
{
    return gles_check_memory(context,
                             gles_texture_allocate(context, to->texture, to->place, image));
}

static void end_image(struct gles_context *context, const struct destination *to,
                      struct gles_image image, bool filled)
{
    if (filled)
        gles_image_replace(context, to->image, image);
    else
        device_resource_unref(image.storage.resource);
}

void gles_tex_image_2d(struct gles_context *context, GLenum target, GLint level,
                       GLint internalformat, GLsizei width, GLsizei height, GLint border,
                       GLenum format, GLenum type, const void *pixels)
{
    GLES_LOCKED(context);
    struct destination to;
    if (!find_destination(context, target, level, &to) ||
        !check_size(context, &to, width, height, border))
        return;
    const struct gles_transfer *transfer = find_transfer(context, format, type);
    if (!transfer)
        return;
    struct gles_image image = {.format = choose_format(context, (GLenum)internalformat, transfer),
                               .width = width,
                               .height = height};
    if (!image.format ||
        !gles_check(context, target == GL_TEXTURE_2D || gles_format_is_color(image.format),
                    GL_INVALID_OPERATION, "a cube cannot hold depth") ||
        !begin_image(context, &to, &image))
        return;
    bool filled =
        unpack(context, &image, (struct device_rect){0, 0, width, height}, transfer, pixels);
    end_image(context, &to, image, filled);
}

void gles_tex_sub_image_2d(struct gles_context *context, GLenum target, GLint level, GLint xoffset,
                           GLint yoffset, GLsizei width, GLsizei height, GLenum format, GLenum type,
                           const void *pixels)
{
    GLES_LOCKED(context);
    struct destination to;
    struct device_rect rect = {xoffset, yoffset, width, height};
    if (!find_destination(context, target, level, &to))
        return;
    const struct gles_transfer *transfer = find_transfer(context, format, type);
    if (!transfer || !check_region(context, to.image, rect))
        return;
    const struct gles_format *present = to.image->format;
    bool matches = present->base == format && gles_storage_is_float(present->storage) ==
                                                  gles_storage_is_float(transfer->layout);
    if (gles_check(context, matches, GL_INVALID_OPERATION,
                   "format 0x%04X and type 0x%04X do not go with the level's format, 0x%04X",
                   format, type, present->sized))
        unpack(context, to.image, rect, transfer, pixels);
}

void gles_compressed_tex_image_2d(struct gles_context *context, GLenum target, GLint level,
                                  GLenum internalformat, GLsizei width, GLsizei height,
                                  GLint border, GLsizei imageSize, const void *data)
{
    GLES_LOCKED(context);
    struct destination to;
    if (!find_destination(context, target, level, &to) ||
        !gles_check_enum(context, internalformat == GL_ETC1_RGB8_OES, "internalformat",
                         internalformat) ||
        !check_size(context, &to, width, height, border))
        return;
    GLsizei size = UTIL_DIVIDE_UP(width, 4) * UTIL_DIVIDE_UP(height, 4) * 8;
    struct gles_image image = {
        .format = gles_format_find(internalformat), .width = width, .height = height};
    if (!gles_check(context, imageSize == size, GL_INVALID_VALUE,
                    "imageSize is %d, and this image has %d bytes", imageSize, size) ||
        !begin_image(context, &to, &image))
        return;
    if (!data || !size)
        return end_image(context, &to, image, true);

    struct util_pixels pixels = {calloc((size_t)width * height, 4), width * 4,
                                 UTIL_FORMAT_R8G8B8X8};
    bool filled = gles_check_memory(context, pixels.data);
    if (filled) {
        gles_etc1_decode(data, width, height, pixels.data);
        filled = write_pixels(context, &image, (struct device_rect){0, 0, width, height}, pixels);
    }
    free(pixels.data);
    end_image(context, &to, image, filled);
}

void gles_compressed_tex_sub_image_2d(struct gles_context *context, GLenum target, GLint level,
                                      GLint xoffset, GLint yoffset, GLsizei width, GLsizei height,
                                      GLenum format, GLsizei imageSize,
                                      const void *data UTIL_UNUSED)
{
    struct destination to;
    if (find_destination(context, target, level, &to) &&
        gles_check_enum(context, format == GL_ETC1_RGB8_OES, "format", format) &&
        gles_check_not_negative(context, "an offset or a size",
                                xoffset | yoffset | width | height | imageSize))
        gles_error(context, GL_INVALID_OPERATION, "an ETC1 image can only be replaced whole");
}

/* ES 2.0, table 3.9: a copy may drop channels, and never invents them. */
static bool check_copy(struct gles_context *context, const struct gles_format *format,
                       enum util_format source)
{
    const struct util_format_info *to = util_format_info(format->storage);
    const struct util_format_info *from = util_format_info(source);
    bool luminance = format->base == GL_LUMINANCE || format->base == GL_LUMINANCE_ALPHA;
    bool available = gles_format_is_color(format);
    for (unsigned channel = 0; channel < 4; channel++)
        if (to->channels[channel].bits &&
            !from->channels[luminance && channel < 3 ? 0 : channel].bits)
            available = false;
    return gles_check(context, available, GL_INVALID_OPERATION,
                      "the framebuffer lacks a channel that format 0x%04X needs", format->base);
}

/* Texels whose source is outside the framebuffer stay as they are. */
static bool copy_pixels(struct gles_context *context, struct gles_image *image, GLint x, GLint y,
                        const struct gles_target *source, struct device_image from,
                        struct device_rect rect)
{
    struct device_rect clipped = rect;
    if (!gles_clip_rect(&clipped, source->width, source->height))
        return true;
    image->written = true;
    return gles_check_device(context, device_copy_image(context->queue, image->storage,
                                                        x + (clipped.x - rect.x),
                                                        y + (clipped.y - rect.y), from, clipped));
}

static const struct gles_format *copied_format(GLenum internal, enum util_format source)
{
    if (!gles_is_pixel_format(internal))
        return gles_format_find(internal);
    const struct gles_transfer *transfer =
        gles_storage_is_float(source) ? gles_transfer_find(internal, GL_HALF_FLOAT_OES) : NULL;
    if (!transfer)
        transfer = gles_transfer_find(internal, GL_UNSIGNED_BYTE);
    /* What has no bytes is depth, which check_copy() refuses. */
    return gles_format_find(transfer ? transfer->sized : GL_DEPTH_COMPONENT16);
}

void gles_copy_tex_image_2d(struct gles_context *context, GLenum target, GLint level,
                            GLenum internalformat, GLint x, GLint y, GLsizei width, GLsizei height,
                            GLint border)
{
    struct destination to;
    struct gles_target source;
    struct device_image from;
    const struct gles_format *sized = gles_format_find(internalformat);
    bool known =
        gles_is_pixel_format(internalformat) || (sized && sized->uses & GLES_FORMAT_TEXTURE);
    if (!find_destination(context, target, level, &to) ||
        !gles_check_enum(context, known, "internalformat", internalformat) ||
        !check_size(context, &to, width, height, border) ||
        !gles_read_source(context, &source, &from))
        return;

    GLES_LOCKED(context);
    struct gles_image image = {.format = copied_format(internalformat, source.visual.color_format),
                               .width = width,
                               .height = height};
    if (check_copy(context, image.format, source.visual.color_format) &&
        check_sampled(context, image.format) && begin_image(context, &to, &image)) {
        bool filled = copy_pixels(context, &image, 0, 0, &source, from,
                                  (struct device_rect){x, y, width, height});
        end_image(context, &to, image, filled);
    }
    gles_target_release(&source);
}

void gles_copy_tex_sub_image_2d(struct gles_context *context, GLenum target, GLint level,
                                GLint xoffset, GLint yoffset, GLint x, GLint y, GLsizei width,
                                GLsizei height)
{
    struct destination to;
    struct gles_target source;
    struct device_image from;
    if (!find_destination(context, target, level, &to) ||
        !gles_read_source(context, &source, &from))
        return;

    GLES_LOCKED(context);
    if (check_region(context, to.image, (struct device_rect){xoffset, yoffset, width, height}) &&
        check_copy(context, to.image->format, source.visual.color_format))
        copy_pixels(context, to.image, xoffset, yoffset, &source, from,
                    (struct device_rect){x, y, width, height});
    gles_target_release(&source);
}

void gles_generate_mipmap(struct gles_context *context, GLenum target)
{
    if (!gles_check_enum(context, target == GL_TEXTURE_2D || target == GL_TEXTURE_CUBE_MAP,
                         "target", target))
        return;
    GLES_LOCKED(context);
    struct gles_texture *texture = gles_bound_texture(context, target);
    const struct gles_image *base = &texture->images[0][0];
    if (target == GL_TEXTURE_2D && !base->format)
        return;
    if (!gles_check(context, target == GL_TEXTURE_2D || gles_texture_is_consistent(texture, 1),
                    GL_INVALID_OPERATION, "the cube's faces are missing, or differ at level 0") ||
        !gles_check(context,
                    gles_format_is_color(base->format) &&
                        !(base->format->uses & GLES_FORMAT_COMPRESSED),
                    GL_INVALID_OPERATION, "level 0 is compressed, or holds depth"))
        return;

    uint32_t levels = gles_level_count(base->width, base->height);
    if (levels == 1 || !base->storage.resource ||
        !gles_check_device(context, gles_pass_settle(context)) ||
        !gles_check_device(context,
                           gles_texture_gather(context, context->queue, texture, levels)) ||
        !gles_check_device(context,
                           device_generate_mipmaps(context->queue, base->storage.resource)))
        return;
    for (uint32_t face = 0; face < gles_texture_faces(texture); face++) {
        for (uint32_t level = 1; level < levels; level++) {
            struct gles_image image = *base;
            image.width = device_level_size(base->width, level);
            image.height = device_level_size(base->height, level);
            image.storage =
                (struct device_image){device_resource_ref(base->storage.resource), level, face};
            image.written = true;
            gles_image_replace(context, &texture->images[face][level], image);
        }
    }
}
