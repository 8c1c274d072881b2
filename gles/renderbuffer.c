/* Renderbuffer objects. */
#include "gles/context.h"

static void finish_renderbuffer(struct gles_object *object)
{
    device_resource_unref(((struct gles_renderbuffer *)object)->image.storage.resource);
}

static const struct gles_class renderbuffer_class = {
    "renderbuffer", sizeof(struct gles_renderbuffer), NULL, finish_renderbuffer};

void gles_gen_renderbuffers(struct gles_context *context, GLsizei n, GLuint *renderbuffers)
{
    GLES_LOCKED(context);
    gles_names_generate(context, &context->share->renderbuffers, &renderbuffer_class, n,
                        renderbuffers);
}

static void unbind_renderbuffer(struct gles_context *context, struct gles_object *object)
{
    if (context->renderbuffer == (struct gles_renderbuffer *)object)
        GLES_ASSIGN(context->renderbuffer, NULL);
    gles_framebuffer_detach(context, object);
}

void gles_delete_renderbuffers(struct gles_context *context, GLsizei n, const GLuint *renderbuffers)
{
    GLES_LOCKED(context);
    gles_names_delete(context, &context->share->renderbuffers, n, renderbuffers,
                      unbind_renderbuffer);
}

GLboolean gles_is_renderbuffer(struct gles_context *context, GLuint renderbuffer)
{
    GLES_LOCKED(context);
    return gles_names_find(&context->share->renderbuffers, renderbuffer) != NULL;
}

void gles_bind_renderbuffer(struct gles_context *context, GLenum target, GLuint renderbuffer)
{
    if (!gles_check_enum(context, target == GL_RENDERBUFFER, "target", target))
        return;
    GLES_LOCKED(context);
    struct gles_renderbuffer *object = NULL;
    if (renderbuffer)
        object = gles_names_obtain(context, &context->share->renderbuffers, &renderbuffer_class,
                                   renderbuffer);
    if (object || !renderbuffer)
        GLES_ASSIGN(context->renderbuffer, object);
}

static bool check_bound(struct gles_context *context)
{
    return gles_check(context, context->renderbuffer, GL_INVALID_OPERATION,
                      "no renderbuffer is bound");
}

void gles_renderbuffer_storage(struct gles_context *context, GLenum target, GLenum internalformat,
                               GLsizei width, GLsizei height)
{
    const struct gles_format *format = gles_format_find(internalformat);
    bool renderable = format && format->uses & GLES_FORMAT_RENDERBUFFER &&
                      context->caps->formats[format->storage] & DEVICE_USE_RENDER;
    uint32_t limit = context->caps->max_texture_size;
    struct gles_image image = {.format = format, .width = width, .height = height};
    if (!gles_check_enum(context, target == GL_RENDERBUFFER, "target", target) ||
        !gles_check_enum(context, renderable, "internalformat", internalformat) ||
        !gles_check(context, image.width <= limit && image.height <= limit, GL_INVALID_VALUE,
                    "%dx%d is not within 0 and %u", width, height, limit) ||
        !check_bound(context) ||
        !gles_check_memory(context,
                           gles_image_allocate(context->device, &image, DEVICE_USE_RENDER)))
        return;
    GLES_LOCKED(context);
    gles_image_replace(context, &context->renderbuffer->image, image);
}

void gles_get_renderbuffer_parameteriv(struct gles_context *context, GLenum target, GLenum pname,
                                       GLint *params)
{
    if (!gles_check_enum(context, target == GL_RENDERBUFFER, "target", target) ||
        !check_bound(context))
        return;
    GLES_LOCKED(context);
    const struct gles_image *image = &context->renderbuffer->image;
    const struct util_format_info *info =
        util_format_info(image->format ? image->format->storage : UTIL_FORMAT_NONE);
    switch (pname) {
    case GL_RENDERBUFFER_WIDTH:
        *params = (GLint)image->width;
        break;
    case GL_RENDERBUFFER_HEIGHT:
        *params = (GLint)image->height;
        break;
    case GL_RENDERBUFFER_INTERNAL_FORMAT:
        *params = image->format ? (GLint)image->format->sized : GL_RGBA4;
        break;
    case GL_RENDERBUFFER_RED_SIZE:
    case GL_RENDERBUFFER_GREEN_SIZE:
    case GL_RENDERBUFFER_BLUE_SIZE:
    case GL_RENDERBUFFER_ALPHA_SIZE:
        *params = info->depth_bits || info->stencil_bits
                      ? 0
                      : info->channels[pname - GL_RENDERBUFFER_RED_SIZE].bits;
        break;
    case GL_RENDERBUFFER_DEPTH_SIZE:
        *params = info->depth_bits;
        break;
    case GL_RENDERBUFFER_STENCIL_SIZE:
        *params = info->stencil_bits;
        break;
    default:
        gles_bad_enum(context, "pname", pname);
    }
}
