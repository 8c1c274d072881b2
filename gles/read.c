/* Reading the framebuffer. */
#include "gles/context.h"

bool gles_read_source(struct gles_context *context, struct gles_target *target,
                      struct device_image *image)
{
    if ((!context->framebuffer && !gles_check_device(context, gles_pass_resume(context))) ||
        !gles_target_acquire(context, true, target))
        return false;
    *image = target->resolve.resource ? target->resolve : target->images[GLES_COLOR_POINT];
    /* Samples are resolved when their pass ends. */
    if (gles_check(context, image->resource, GL_INVALID_OPERATION,
                   "the framebuffer has no colour attachment") &&
        gles_check_device(context, target->resolve.resource ? gles_pass_end(context, 0)
                                                            : gles_pass_settle(context)))
        return true;
    gles_target_release(target);
    return false;
}

const struct gles_transfer *gles_preferred_read(enum util_format format)
{
    switch (format) {
    case UTIL_FORMAT_B8G8R8A8:
    case UTIL_FORMAT_B8G8R8X8:
        return gles_transfer_find(GL_BGRA_EXT, GL_UNSIGNED_BYTE);
    case UTIL_FORMAT_R8G8B8X8:
        return gles_transfer_find(GL_RGB, GL_UNSIGNED_BYTE);
    case UTIL_FORMAT_B5G6R5:
        return gles_transfer_find(GL_RGB, GL_UNSIGNED_SHORT_5_6_5);
    case UTIL_FORMAT_A4B4G4R4:
        return gles_transfer_find(GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4);
    case UTIL_FORMAT_A1B5G5R5:
        return gles_transfer_find(GL_RGBA, GL_UNSIGNED_SHORT_5_5_5_1);
    case UTIL_FORMAT_R8:
        return gles_transfer_find(GL_RED_EXT, GL_UNSIGNED_BYTE);
    case UTIL_FORMAT_R8G8:
        return gles_transfer_find(GL_RG_EXT, GL_UNSIGNED_BYTE);
    default:
        return gles_transfer_find(GL_RGBA, gles_storage_is_float(format) ? GL_HALF_FLOAT_OES
                                                                         : GL_UNSIGNED_BYTE);
    }
}

static bool can_read(const struct gles_transfer *transfer, enum util_format source)
{
    if (!transfer)
        return false;
    if (transfer == gles_preferred_read(source) || transfer->layout == UTIL_FORMAT_R8G8B8A8)
        return true;
    return gles_storage_is_float(source) ? transfer->type == GL_FLOAT
                                         : transfer->format == GL_BGRA_EXT;
}

static bool fits(struct gles_pixel_layout layout, size_t bytes, struct device_rect rect,
                 uint64_t capacity)
{
    uint64_t size;
    return !rect.width || !rect.height ||
           (!__builtin_mul_overflow(layout.stride, (uint64_t)rect.height - 1, &size) &&
            !__builtin_add_overflow(size, layout.offset, &size) &&
            !__builtin_add_overflow(size, (uint64_t)rect.width * bytes, &size) && size <= capacity);
}

/* Pixels outside the framebuffer are left as they are. */
static void pack(struct gles_context *context, const struct gles_target *source,
                 struct device_image image, struct device_rect rect,
                 const struct gles_transfer *transfer, uint64_t capacity, void *data)
{
    struct gles_pixel_layout layout =
        gles_pixel_layout(&context->state.pack, transfer->layout, rect.width);
    size_t bytes = util_format_info(transfer->layout)->bytes;
    struct device_rect clipped = rect;
    if (!gles_check(context, fits(layout, bytes, rect, capacity), GL_INVALID_OPERATION,
                    "the pixels do not fit in the buffer") ||
        !data || !gles_clip_rect(&clipped, source->width, source->height))
        return;

    bool reversed = context->state.pack_reversed;
    int64_t row = (int64_t)clipped.y - rect.y, column = (int64_t)clipped.x - rect.x;
    if (reversed)
        row = rect.height - 1 - row;
    struct util_pixels pixels = {
        (char *)data + layout.offset + row * layout.stride + column * bytes,
        reversed ? -(ptrdiff_t)layout.stride : (ptrdiff_t)layout.stride,
        transfer->layout,
    };
    if (gles_check_device(context, device_read_image(context->queue, image, clipped, pixels)) &&
        transfer->rotation)
        gles_rotate_pixels(pixels, clipped.width, clipped.height, transfer->rotation);
}

static void read_pixels(struct gles_context *context, struct device_rect rect, GLenum format,
                        GLenum type, uint64_t capacity, void *data)
{
    struct gles_target source;
    struct device_image image;
    if (!gles_check_not_negative(context, "width or height", rect.width | rect.height) ||
        !gles_check_enum(context, gles_is_pixel_format(format), "format", format) ||
        !gles_check_enum(context, gles_is_pixel_type(type), "type", type) ||
        !gles_read_source(context, &source, &image))
        return;
    const struct gles_transfer *transfer = gles_transfer_find(format, type);
    if (gles_check(context, can_read(transfer, source.visual.color_format), GL_INVALID_OPERATION,
                   "this framebuffer cannot be read as format 0x%04X and type 0x%04X", format,
                   type))
        pack(context, &source, image, rect, transfer, capacity, data);
    gles_target_release(&source);
}

void gles_read_pixels(struct gles_context *context, GLint x, GLint y, GLsizei width, GLsizei height,
                      GLenum format, GLenum type, void *pixels)
{
    read_pixels(context, (struct device_rect){x, y, width, height}, format, type, PTRDIFF_MAX,
                pixels);
}

void gles_readn_pixels(struct gles_context *context, GLint x, GLint y, GLsizei width,
                       GLsizei height, GLenum format, GLenum type, GLsizei bufSize, void *data)
{
    read_pixels(context, (struct device_rect){x, y, width, height}, format, type,
                UTIL_MAX(bufSize, 0), data);
}
