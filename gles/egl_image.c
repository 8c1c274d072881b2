/* Textures and renderbuffers as the sources and the targets of EGLImages. */
#include "gles/context.h"

enum { SIBLING_USAGE = DEVICE_USE_SAMPLE | DEVICE_USE_RENDER };

/* EGL has a lock of its own, so ours must not be held. */
static bool import(struct gles_context *context, void *handle, uint32_t usage,
                   struct gles_image *image)
{
    const struct gles_context_params *params = &context->params;
    struct device_image found;
    if (!gles_check(context, params->find_image && params->find_image(params->data, handle, &found),
                    GL_INVALID_VALUE, "%p is no EGLImage", handle))
        return false;
    const struct device_resource_desc *desc = &found.resource->desc;
    *image = (struct gles_image){
        .format = gles_format_from_storage(desc->format),
        .width = device_level_size(desc->width, found.level),
        .height = device_level_size(desc->height, found.level),
        .storage = found,
        .written = true,
        .sibling = true,
        .imported = true,
    };
    bool usable = image->format && desc->samples <= 1 && desc->usage & usage &&
                  (usage == DEVICE_USE_SAMPLE ? image->format->base != GL_STENCIL_INDEX8
                                              : image->format->uses & GLES_FORMAT_ATTACHMENT);
    if (gles_check(context, usable, GL_INVALID_OPERATION, "an image of format %s cannot be %s",
                   util_format_info(desc->format)->name,
                   usage == DEVICE_USE_SAMPLE ? "a texture" : "a renderbuffer"))
        return true;
    device_resource_unref(found.resource);
    return false;
}

void gles_egl_image_target_texture_2d(struct gles_context *context, GLenum target,
                                      GLeglImageOES image)
{
    struct gles_image imported;
    if (!gles_check_enum(context, target == GL_TEXTURE_2D || target == GL_TEXTURE_EXTERNAL_OES,
                         "target", target) ||
        !import(context, image, DEVICE_USE_SAMPLE, &imported))
        return;
    GLES_LOCKED(context);
    struct gles_texture *texture = gles_bound_texture(context, target);
    for (uint32_t level = 0; level < COMPILER_MAX_LEVELS; level++)
        gles_image_replace(context, &texture->images[0][level],
                           level ? (struct gles_image){0} : imported);
    device_resource_unref(texture->shadow);
    texture->shadow = NULL;
}

void gles_egl_image_target_renderbuffer_storage(struct gles_context *context, GLenum target,
                                                GLeglImageOES image)
{
    struct gles_image imported;
    if (!gles_check_enum(context, target == GL_RENDERBUFFER, "target", target) ||
        !gles_check(context, context->renderbuffer, GL_INVALID_OPERATION,
                    "no renderbuffer is bound") ||
        !import(context, image, DEVICE_USE_RENDER, &imported))
        return;
    GLES_LOCKED(context);
    gles_image_replace(context, &context->renderbuffer->image, imported);
}

static bool has_further_levels(const struct gles_texture *texture)
{
    for (uint32_t face = 0; face < gles_texture_faces(texture); face++)
        for (uint32_t level = 1; level < COMPILER_MAX_LEVELS; level++)
            if (texture->images[face][level].storage.resource)
                return true;
    return false;
}

/* The texture is gathered first, because a later move would part it from its siblings. */
static enum gles_export_result export_texture(struct gles_context *context,
                                              struct device_queue *queue, GLenum target,
                                              GLuint name, uint32_t level,
                                              struct gles_image **exported)
{
    enum gles_texture_kind kind;
    uint32_t face;
    struct gles_texture *texture = gles_names_find(&context->share->textures, name);
    if (!gles_image_target(target, &kind, &face) || !texture || texture->kind != kind)
        return GLES_EXPORT_BAD_PARAMETER;

    const struct gles_image *base = &texture->images[0][0];
    uint32_t levels = gles_level_count(base->width, base->height);
    if (!gles_texture_is_consistent(texture, levels)) {
        bool complete = gles_texture_sampled_levels(texture) != 0;
        if (!gles_texture_is_consistent(texture, 1) || (!complete && has_further_levels(texture)))
            return GLES_EXPORT_BAD_PARAMETER;
        levels = 1;
    }
    if (level >= levels)
        return GLES_EXPORT_BAD_MATCH;
    *exported = &texture->images[face][level];
    if ((*exported)->imported)
        return GLES_EXPORT_BAD_ACCESS;

    texture->usage = SIBLING_USAGE;
    if (gles_texture_gather(context, queue, texture, levels) != DEVICE_OK)
        return GLES_EXPORT_BAD_ALLOC;
    for (uint32_t each = 0; each < gles_texture_faces(texture); each++)
        for (uint32_t i = 0; i < levels; i++)
            texture->images[each][i].sibling = true;
    return GLES_EXPORTED;
}

static enum gles_export_result export_renderbuffer(struct gles_context *context,
                                                   struct device_queue *queue, GLuint name,
                                                   struct gles_image **exported)
{
    struct gles_renderbuffer *renderbuffer = gles_names_find(&context->share->renderbuffers, name);
    if (!renderbuffer || !renderbuffer->image.storage.resource)
        return GLES_EXPORT_BAD_PARAMETER;
    *exported = &renderbuffer->image;
    if ((*exported)->imported)
        return GLES_EXPORT_BAD_ACCESS;
    if (gles_image_require_usage(context, queue, *exported, SIBLING_USAGE) != DEVICE_OK)
        return GLES_EXPORT_BAD_ALLOC;
    return GLES_EXPORTED;
}

enum gles_export_result gles_export_image(struct gles_context *context, uint32_t target,
                                          uint32_t name, uint32_t level, struct device_image *image)
{
    /* The context's own queue may be in use on another thread. */
    bool current = context == gles_current;
    struct device_queue *queue = current ? context->queue : device_queue_create(context->device);
    if (!queue)
        return GLES_EXPORT_BAD_ALLOC;

    GLES_LOCKED(context);
    struct gles_image *exported = NULL;
    enum gles_export_result result =
        target == GL_RENDERBUFFER ? export_renderbuffer(context, queue, name, &exported)
                                  : export_texture(context, queue, target, name, level, &exported);
    if (result == GLES_EXPORTED) {
        exported->sibling = exported->written = true;
        *image = exported->storage;
        device_resource_ref(image->resource);
        if (current)
            gles_flush(context, NULL);
        else
            device_flush(queue, NULL);
    }
    if (!current)
        device_queue_destroy(queue);
    return result;
}
