/* Framebuffer objects: attachments, completeness, and the images that they stand for. */
#include "gles/context.h"

static void clear_attachment(struct gles_attachment *attachment)
{
    gles_object_unref(attachment->texture);
    gles_object_unref(attachment->renderbuffer);
    *attachment = (struct gles_attachment){0};
}

static void finish_framebuffer(struct gles_object *object)
{
    for (unsigned point = 0; point < GLES_ATTACHMENT_POINTS; point++)
        clear_attachment(&((struct gles_framebuffer *)object)->attachments[point]);
}

static const struct gles_class framebuffer_class = {"framebuffer", sizeof(struct gles_framebuffer),
                                                    NULL, finish_framebuffer};

static bool check_target(struct gles_context *context, GLenum target)
{
    return gles_check_enum(context, target == GL_FRAMEBUFFER, "target", target);
}

void gles_gen_framebuffers(struct gles_context *context, GLsizei n, GLuint *framebuffers)
{
    gles_names_generate(context, &context->framebuffers, &framebuffer_class, n, framebuffers);
}

void gles_bind_framebuffer(struct gles_context *context, GLenum target, GLuint framebuffer)
{
    if (!check_target(context, target))
        return;
    struct gles_framebuffer *object = NULL;
    if (framebuffer)
        object =
            gles_names_obtain(context, &context->framebuffers, &framebuffer_class, framebuffer);
    if ((framebuffer && !object) || object == context->framebuffer)
        return;
    GLES_ASSIGN(context->framebuffer, object);
    context->dirty |= GLES_DIRTY_FRAMEBUFFER;
}

static void unbind_framebuffer(struct gles_context *context, struct gles_object *object)
{
    if (context->framebuffer == (struct gles_framebuffer *)object)
        gles_bind_framebuffer(context, GL_FRAMEBUFFER, 0);
}

void gles_delete_framebuffers(struct gles_context *context, GLsizei n, const GLuint *framebuffers)
{
    gles_names_delete(context, &context->framebuffers, n, framebuffers, unbind_framebuffer);
}

GLboolean gles_is_framebuffer(struct gles_context *context, GLuint framebuffer)
{
    return gles_names_find(&context->framebuffers, framebuffer) != NULL;
}

static struct gles_object *attached_object(const struct gles_attachment *attachment)
{
    return attachment->texture ? &attachment->texture->object
                               : (struct gles_object *)attachment->renderbuffer;
}

static struct gles_image *attached_image(const struct gles_attachment *attachment)
{
    if (attachment->texture)
        return &attachment->texture->images[attachment->place.face][attachment->place.level];
    return attachment->renderbuffer ? &attachment->renderbuffer->image : NULL;
}

void gles_framebuffer_detach(struct gles_context *context, struct gles_object *object)
{
    for (unsigned point = 0; context->framebuffer && point < GLES_ATTACHMENT_POINTS; point++) {
        if (attached_object(&context->framebuffer->attachments[point]) == object) {
            clear_attachment(&context->framebuffer->attachments[point]);
            context->dirty |= GLES_DIRTY_FRAMEBUFFER;
        }
    }
}

static struct gles_attachment *find_attachment(struct gles_context *context, GLenum target,
                                               GLenum name)
{
    int point = name == GL_COLOR_ATTACHMENT0    ? GLES_COLOR_POINT
                : name == GL_DEPTH_ATTACHMENT   ? GLES_DEPTH_POINT
                : name == GL_STENCIL_ATTACHMENT ? GLES_STENCIL_POINT
                                                : -1;
    if (!check_target(context, target) ||
        !gles_check_enum(context, point >= 0, "attachment", name) ||
        !gles_check(context, context->framebuffer, GL_INVALID_OPERATION,
                    "no framebuffer object is bound"))
        return NULL;
    return &context->framebuffer->attachments[point];
}

static void attach(struct gles_context *context, struct gles_attachment *point,
                   struct gles_attachment attachment)
{
    gles_object_ref(attached_object(&attachment));
    clear_attachment(point);
    *point = attachment;
    context->dirty |= GLES_DIRTY_FRAMEBUFFER;
}

void gles_framebuffer_texture_2d(struct gles_context *context, GLenum target, GLenum attachment,
                                 GLenum textarget, GLuint texture, GLint level)
{
    GLES_LOCKED(context);
    struct gles_attachment attached = {
        gles_names_find(&context->share->textures, texture), NULL, {0, (uint32_t)level}};
    enum gles_texture_kind kind;
    uint32_t levels = gles_level_count(context->caps->max_texture_size, 1);
    bool known = gles_image_target(textarget, &kind, &attached.place.face);
    if (texture && (!gles_check_enum(context, known, "textarget", textarget) ||
                    !gles_check(context, attached.place.level < levels, GL_INVALID_VALUE,
                                "level %d is not 0 to %u", level, levels - 1)))
        return;
    struct gles_attachment *point = find_attachment(context, target, attachment);
    if (!point)
        return;
    if (!texture)
        return attach(context, point, (struct gles_attachment){0});
    if (!gles_check(context, attached.texture && attached.texture->kind == kind,
                    GL_INVALID_OPERATION, "%u is no texture of this target", texture))
        return;
    attached.texture->usage |= DEVICE_USE_RENDER;
    attach(context, point, attached);
}

void gles_framebuffer_renderbuffer(struct gles_context *context, GLenum target, GLenum attachment,
                                   GLenum renderbuffertarget, GLuint renderbuffer)
{
    GLES_LOCKED(context);
    if (!gles_check_enum(context, renderbuffertarget == GL_RENDERBUFFER || !renderbuffer,
                         "renderbuffertarget", renderbuffertarget))
        return;
    struct gles_attachment *point = find_attachment(context, target, attachment);
    struct gles_renderbuffer *object =
        gles_names_find(&context->share->renderbuffers, renderbuffer);
    if (point && gles_check(context, object || !renderbuffer, GL_INVALID_OPERATION,
                            "%u is no renderbuffer", renderbuffer))
        attach(context, point, (struct gles_attachment){.renderbuffer = object});
}

void gles_get_framebuffer_attachment_parameteriv(struct gles_context *context, GLenum target,
                                                 GLenum attachment, GLenum pname, GLint *params)
{
    GLES_LOCKED(context);
    const struct gles_attachment *point = find_attachment(context, target, attachment);
    if (!point)
        return;
    const struct gles_object *object = attached_object(point);
    const struct gles_texture *texture = point->texture;
    if (pname == GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) {
        *params = texture ? GL_TEXTURE : object ? GL_RENDERBUFFER : GL_NONE;
    } else if (pname == GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME && object) {
        *params = (GLint)object->name;
    } else if (pname == GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE_EXT && object) {
        const struct gles_format *format = attached_image(point)->format;
        *params = !format                                  ? GL_NONE
                  : gles_storage_is_float(format->storage) ? GL_FLOAT
                                                           : GL_UNSIGNED_NORMALIZED_EXT;
    } else if (pname == GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL && texture) {
        *params = (GLint)point->place.level;
    } else if (pname == GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE && texture) {
        *params = texture->kind == GLES_TEXTURE_CUBE
                      ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLint)point->place.face
                      : 0;
    } else {
        gles_bad_enum(context, "pname for this attachment", pname);
    }
}

static bool suits_point(const struct gles_image *image, unsigned point)
{
    if (!image->storage.resource || !(image->format->uses & GLES_FORMAT_ATTACHMENT))
        return false;
    const struct util_format_info *info = util_format_info(image->format->storage);
    return point == GLES_COLOR_POINT   ? gles_format_is_color(image->format)
           : point == GLES_DEPTH_POINT ? info->depth_bits
                                       : info->stencil_bits;
}

struct completeness {
    GLenum status;
    const char *reason;
};

static struct completeness check_completeness(const struct gles_context *context,
                                              const struct gles_drawable *surface)
{
    static const char *const unsuitable[GLES_ATTACHMENT_POINTS] = {
        "the colour attachment is empty, or its format cannot be rendered to",
        "the depth attachment is empty, or has no depth",
        "the stencil attachment is empty, or has no stencil",
    };
    struct completeness result = {GL_FRAMEBUFFER_COMPLETE, NULL};
    if (!context->framebuffer)
        return surface ? result
                       : (struct completeness){GL_FRAMEBUFFER_UNDEFINED_OES, "there is no surface"};

    const struct gles_image *first = NULL;
    for (unsigned point = 0; point < GLES_ATTACHMENT_POINTS; point++) {
        const struct gles_image *image = attached_image(&context->framebuffer->attachments[point]);
        if (!image)
            continue;
        if (!suits_point(image, point))
            return (struct completeness){GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT, unsuitable[point]};
        first = first ? first : image;
        if (image->width != first->width || image->height != first->height)
            result = (struct completeness){GL_FRAMEBUFFER_INCOMPLETE_DIMENSIONS,
                                           "the attachments differ in size"};
        else if (!(context->caps->formats[image->format->storage] & DEVICE_USE_RENDER))
            result = (struct completeness){GL_FRAMEBUFFER_UNSUPPORTED,
                                           "the device cannot render to an attachment's format"};
        else if (image->storage.resource->lacks_room)
            result = (struct completeness){GL_FRAMEBUFFER_UNSUPPORTED,
                                           "an attachment's dma-buf has no room for whole tiles"};
    }
    return first ? result
                 : (struct completeness){GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT,
                                         "nothing is attached"};
}

GLenum gles_check_framebuffer_status(struct gles_context *context, GLenum target)
{
    GLES_LOCKED(context);
    return check_target(context, target) ? check_completeness(context, context->draw).status : 0;
}

struct gles_visual gles_current_visual(struct gles_context *context, bool read)
{
    const struct gles_drawable *surface = read ? context->read : context->draw;
    struct gles_visual visual = {.samples = 1};
    if (!context->framebuffer)
        return surface ? (struct gles_visual){surface->color_format, surface->depth_stencil_format,
                                              surface->depth_bits, surface->stencil_bits,
                                              UTIL_MAX(surface->samples, 1)}
                       : visual;

    enum util_format formats[GLES_ATTACHMENT_POINTS] = {UTIL_FORMAT_NONE};
    for (unsigned point = 0; point < GLES_ATTACHMENT_POINTS; point++) {
        const struct gles_image *image = attached_image(&context->framebuffer->attachments[point]);
        if (image && suits_point(image, point))
            formats[point] = image->format->storage;
    }
    enum util_format depth = formats[GLES_DEPTH_POINT], stencil = formats[GLES_STENCIL_POINT];
    visual.color_format = formats[GLES_COLOR_POINT];
    visual.depth_stencil_format = depth && stencil ? UTIL_FORMAT_Z24S8 : depth ? depth : stencil;
    visual.depth_bits = util_format_info(depth)->depth_bits;
    visual.stencil_bits = util_format_info(stencil)->stencil_bits;
    return visual;
}

static bool acquire_attachments(struct gles_context *context, struct gles_target *target)
{
    for (unsigned point = 0; point < GLES_ATTACHMENT_POINTS; point++) {
        const struct gles_attachment *attachment = &context->framebuffer->attachments[point];
        struct gles_image *image = attached_image(attachment);
        if (!image)
            continue;
        uint32_t usage = attachment->texture ? attachment->texture->usage : DEVICE_USE_RENDER;
        if (!gles_check_device(context,
                               gles_image_require_usage(context, context->queue, image, usage))) {
            gles_target_release(target);
            return false;
        }
        image->written = true;
        target->width = image->width;
        target->height = image->height;
        target->images[point] = image->storage;
        device_resource_ref(image->storage.resource);
    }
    return true;
}

static bool acquire_frame(struct gles_context *context, struct gles_drawable *surface,
                          struct gles_target *target)
{
    struct gles_frame frame = {0};
    if (!gles_check(context, surface->acquire(surface, &frame), GL_OUT_OF_MEMORY,
                    "the surface has no buffer to give"))
        return false;
    if (surface == context->draw)
        context->surface_undefined |= frame.undefined;
    target->is_surface = true;
    target->damage = frame.damage;
    target->width = frame.width;
    target->height = frame.height;
    target->images[GLES_COLOR_POINT].resource = device_resource_ref(frame.color);
    target->images[GLES_DEPTH_POINT].resource = device_resource_ref(frame.depth_stencil);
    target->images[GLES_STENCIL_POINT].resource = device_resource_ref(frame.depth_stencil);
    target->resolve.resource = device_resource_ref(frame.resolve);
    return true;
}

bool gles_target_acquire(struct gles_context *context, bool read, struct gles_target *target)
{
    struct gles_drawable *surface = read ? context->read : context->draw;
    {
        GLES_LOCKED(context);
        struct completeness completeness = check_completeness(context, surface);
        if (!gles_check(context, !completeness.reason, GL_INVALID_FRAMEBUFFER_OPERATION,
                        "the framebuffer is incomplete: %s", completeness.reason))
            return false;
        *target = (struct gles_target){.visual = gles_current_visual(context, read)};
        if (context->framebuffer)
            return acquire_attachments(context, target);
    }
    return acquire_frame(context, surface, target);
}

void gles_target_release(struct gles_target *target)
{
    for (unsigned point = 0; point < GLES_ATTACHMENT_POINTS; point++)
        device_resource_unref(target->images[point].resource);
    device_resource_unref(target->resolve.resource);
    *target = (struct gles_target){0};
}
