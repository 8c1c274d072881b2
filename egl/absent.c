/* The parts of EGL that no config or platform of ours has, each with its specified error. */
#include "egl/surface.h"

static EGLSurface refuse_pixmap(struct egl_call *call, EGLDisplay display)
{
    if (egl_find_session(call, display))
        egl_report(call, EGL_BAD_PARAMETER, "this platform has no pixmaps");
    return EGL_NO_SURFACE;
}

EGLSurface egl_api_CreatePixmapSurface(EGLDisplay display, UTIL_UNUSED EGLConfig config,
                                       UTIL_UNUSED EGLNativePixmapType pixmap,
                                       UTIL_UNUSED const EGLint *list)
{
    EGL_CALL(call);
    return refuse_pixmap(&call, display);
}

EGLSurface egl_api_CreatePlatformPixmapSurface(EGLDisplay display, UTIL_UNUSED EGLConfig config,
                                               UTIL_UNUSED void *pixmap,
                                               UTIL_UNUSED const EGLAttrib *list)
{
    EGL_CALL(call);
    return refuse_pixmap(&call, display);
}

EGLSurface egl_api_CreatePlatformPixmapSurfaceEXT(EGLDisplay handle, UTIL_UNUSED EGLConfig config,
                                                  UTIL_UNUSED void *pixmap,
                                                  UTIL_UNUSED const EGLint *list)
{
    EGL_CALL(call);
    return refuse_pixmap(&call, handle);
}

EGLBoolean egl_api_CopyBuffers(EGLDisplay display, EGLSurface surface,
                               UTIL_UNUSED EGLNativePixmapType pixmap)
{
    EGL_CALL(call);
    return egl_find_surface(&call, display, surface) &&
           egl_fail(&call, EGL_BAD_NATIVE_PIXMAP, "this platform has no pixmaps");
}

EGLSurface egl_api_CreatePbufferFromClientBuffer(EGLDisplay display, UTIL_UNUSED EGLenum type,
                                                 UTIL_UNUSED EGLClientBuffer buffer,
                                                 EGLConfig config, UTIL_UNUSED const EGLint *list)
{
    EGL_CALL(call);
    if (egl_find_session(&call, display) && egl_find_config(&call, config))
        egl_report(&call, EGL_BAD_PARAMETER, "client buffers are OpenVG's, which is unsupported");
    return EGL_NO_SURFACE;
}

static bool refuse_texture(struct egl_call *call, EGLDisplay display, EGLSurface handle,
                           EGLint buffer)
{
    const struct egl_surface *surface = egl_find_surface(call, display, handle);
    if (!surface)
        return false;
    if (buffer != EGL_BACK_BUFFER)
        return egl_fail(call, EGL_BAD_PARAMETER, "%#x is not the back buffer", buffer);
    return egl_fail(call, surface->swapchain ? EGL_BAD_SURFACE : EGL_BAD_MATCH,
                    "no config can be bound to a texture; use a framebuffer object");
}

EGLBoolean egl_api_BindTexImage(EGLDisplay display, EGLSurface surface, EGLint buffer)
{
    EGL_CALL(call);
    return refuse_texture(&call, display, surface, buffer);
}

EGLBoolean egl_api_ReleaseTexImage(EGLDisplay display, EGLSurface surface, EGLint buffer)
{
    EGL_CALL(call);
    return refuse_texture(&call, display, surface, buffer);
}
