/* EGLImages, made from GL textures, renderbuffers and dma-bufs. */
#include "egl/context.h"

#include <GLES2/gl2.h>
#include <stdlib.h>

struct egl_image {
    struct egl_object object;
    struct device_image image;
};

static void destroy(struct egl_object *object)
{
    struct egl_image *image = (struct egl_image *)object;
    device_resource_unref(image->image.resource);
    free(image);
}

const struct egl_class egl_image_class = {"image", EGL_BAD_PARAMETER, NULL, destroy};

bool egl_image_find(void *display, void *handle, struct device_image *image)
{
    struct egl_image *found = egl_object_lookup(display, &egl_image_class, handle);
    if (!found)
        return false;
    *image = found->image;
    device_resource_ref(image->resource);
    egl_object_unref(found);
    return true;
}

/* 0 for a target that we lack. */
static GLenum gl_target(EGLenum target)
{
    if (target >= EGL_GL_TEXTURE_CUBE_MAP_POSITIVE_X &&
        target <= EGL_GL_TEXTURE_CUBE_MAP_NEGATIVE_Z)
        return GL_TEXTURE_CUBE_MAP_POSITIVE_X + (target - EGL_GL_TEXTURE_CUBE_MAP_POSITIVE_X);
    return target == EGL_GL_TEXTURE_2D     ? GL_TEXTURE_2D
           : target == EGL_GL_RENDERBUFFER ? GL_RENDERBUFFER
                                           : 0;
}

static bool check_export(struct egl_call *call, enum gles_export_result result)
{
    switch (result) {
    case GLES_EXPORTED:
        return true;
    case GLES_EXPORT_BAD_PARAMETER:
        return egl_fail(call, EGL_BAD_PARAMETER, "the name is of no complete object of that kind");
    case GLES_EXPORT_BAD_MATCH:
        return egl_fail(call, EGL_BAD_MATCH, "the texture has no such level");
    case GLES_EXPORT_BAD_ACCESS:
        return egl_fail(call, EGL_BAD_ACCESS, "the object belongs to an image already");
    default:
        return egl_fail(call, EGL_BAD_ALLOC, "out of memory");
    }
}

static EGLImage import(struct egl_call *call, struct egl_attributes list)
{
    struct device_resource *resource = egl_dma_buf_import(call, list);
    if (!resource)
        return EGL_NO_IMAGE;
    struct egl_image *image = calloc(1, sizeof(*image));
    if (!image) {
        device_resource_unref(resource);
        return egl_fail_null(call, EGL_BAD_ALLOC, "out of memory");
    }
    image->image.resource = resource;
    return egl_add(call, &egl_image_class, &image->object);
}

static EGLImage create(struct egl_call *call, EGLDisplay display, EGLContext context_handle,
                       EGLenum target, EGLClientBuffer buffer, struct egl_attributes list)
{
    struct egl_context *context = NULL;
    if (!egl_find_session(call, display) ||
        (context_handle && !(context = egl_find(call, &egl_context_class, context_handle))))
        return EGL_NO_IMAGE;
    if (target == EGL_LINUX_DMA_BUF_EXT)
        return context || buffer ? egl_fail_null(call, EGL_BAD_PARAMETER,
                                                 "a dma-buf takes no context and no buffer")
                                 : import(call, list);
    if (!gl_target(target))
        return egl_fail_null(call, EGL_BAD_PARAMETER, "target %#x is not supported", target);
    if (!context)
        return egl_fail_null(call, EGL_BAD_CONTEXT, "a GL object needs its context");
    if ((uintptr_t)buffer != (GLuint)(uintptr_t)buffer)
        return egl_fail_null(call, EGL_BAD_PARAMETER, "%p is not a GL name", buffer);

    /* Contents are always preserved, and an offset in z means nothing to these targets. */
    EGLAttrib level = 0;
    while (egl_attributes_next(&list)) {
        if (list.name == EGL_GL_TEXTURE_LEVEL)
            level = target == EGL_GL_RENDERBUFFER ? 0 : list.value;
        else if (list.name != EGL_IMAGE_PRESERVED && list.name != EGL_GL_TEXTURE_ZOFFSET)
            return egl_fail_null(call, EGL_BAD_PARAMETER, "an image has no attribute %#lx",
                                 (unsigned long)list.name);
    }
    if (level < 0 || level > INT16_MAX)
        return egl_fail_null(call, EGL_BAD_MATCH, "no texture has level %ld", (long)level);

    struct egl_image *image = calloc(1, sizeof(*image));
    enum gles_export_result result = GLES_EXPORT_BAD_ALLOC;
    if (image)
        result = gles_export_image(context->gles, gl_target(target), (GLuint)(uintptr_t)buffer,
                                   (uint32_t)level, &image->image);
    if (check_export(call, result))
        return egl_add(call, &egl_image_class, &image->object);
    free(image);
    return EGL_NO_IMAGE;
}

EGLImage egl_api_CreateImage(EGLDisplay display, EGLContext context, EGLenum target,
                             EGLClientBuffer buffer, const EGLAttrib *list)
{
    EGL_CALL(call);
    return create(&call, display, context, target, buffer, (struct egl_attributes){.wide = list});
}

EGLImageKHR egl_api_CreateImageKHR(EGLDisplay handle, EGLContext context, EGLenum target,
                                   EGLClientBuffer buffer, const EGLint *list)
{
    EGL_CALL(call);
    return create(&call, handle, context, target, buffer, (struct egl_attributes){.narrow = list});
}

EGLBoolean egl_api_DestroyImage(EGLDisplay display, EGLImage image)
{
    EGL_CALL(call);
    return egl_find_session(&call, display) && egl_remove(&call, &egl_image_class, image);
}

EGLBoolean egl_api_DestroyImageKHR(EGLDisplay handle, EGLImageKHR image)
{
    EGL_CALL(call);
    return egl_find_session(&call, handle) && egl_remove(&call, &egl_image_class, image);
}
