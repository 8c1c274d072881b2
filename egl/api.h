/*
 * The EGL functions that we implement, with Khronos' types. None is exported: libglvnd asks for
 * them by name. `egl_api_Terminate` implements eglTerminate.
 */
#pragma once

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

/* Functions that libglvnd dispatches itself. */
#define EGL_DIRECT_FUNCTIONS(X)                                                                    \
    X(BindTexImage, PFNEGLBINDTEXIMAGEPROC)                                                        \
    X(ChooseConfig, PFNEGLCHOOSECONFIGPROC)                                                        \
    X(ClientWaitSync, PFNEGLCLIENTWAITSYNCPROC)                                                    \
    X(CopyBuffers, PFNEGLCOPYBUFFERSPROC)                                                          \
    X(CreateContext, PFNEGLCREATECONTEXTPROC)                                                      \
    X(CreateImage, PFNEGLCREATEIMAGEPROC)                                                          \
    X(CreatePbufferFromClientBuffer, PFNEGLCREATEPBUFFERFROMCLIENTBUFFERPROC)                      \
    X(CreatePbufferSurface, PFNEGLCREATEPBUFFERSURFACEPROC)                                        \
    X(CreatePixmapSurface, PFNEGLCREATEPIXMAPSURFACEPROC)                                          \
    X(CreatePlatformPixmapSurface, PFNEGLCREATEPLATFORMPIXMAPSURFACEPROC)                          \
    X(CreatePlatformWindowSurface, PFNEGLCREATEPLATFORMWINDOWSURFACEPROC)                          \
    X(CreateSync, PFNEGLCREATESYNCPROC)                                                            \
    X(CreateWindowSurface, PFNEGLCREATEWINDOWSURFACEPROC)                                          \
    X(DebugMessageControlKHR, PFNEGLDEBUGMESSAGECONTROLKHRPROC)                                    \
    X(DestroyContext, PFNEGLDESTROYCONTEXTPROC)                                                    \
    X(DestroyImage, PFNEGLDESTROYIMAGEPROC)                                                        \
    X(DestroySurface, PFNEGLDESTROYSURFACEPROC)                                                    \
    X(DestroySync, PFNEGLDESTROYSYNCPROC)                                                          \
    X(GetConfigAttrib, PFNEGLGETCONFIGATTRIBPROC)                                                  \
    X(GetConfigs, PFNEGLGETCONFIGSPROC)                                                            \
    X(GetError, PFNEGLGETERRORPROC)                                                                \
    X(GetPlatformDisplay, PFNEGLGETPLATFORMDISPLAYPROC)                                            \
    X(GetSyncAttrib, PFNEGLGETSYNCATTRIBPROC)                                                      \
    X(Initialize, PFNEGLINITIALIZEPROC)                                                            \
    X(LabelObjectKHR, PFNEGLLABELOBJECTKHRPROC)                                                    \
    X(MakeCurrent, PFNEGLMAKECURRENTPROC)                                                          \
    X(QueryContext, PFNEGLQUERYCONTEXTPROC)                                                        \
    X(QueryDebugKHR, PFNEGLQUERYDEBUGKHRPROC)                                                      \
    X(QueryDevicesEXT, PFNEGLQUERYDEVICESEXTPROC)                                                  \
    X(QueryDisplayAttribEXT, PFNEGLQUERYDISPLAYATTRIBEXTPROC)                                      \
    X(QueryString, PFNEGLQUERYSTRINGPROC)                                                          \
    X(QuerySurface, PFNEGLQUERYSURFACEPROC)                                                        \
    X(ReleaseTexImage, PFNEGLRELEASETEXIMAGEPROC)                                                  \
    X(ReleaseThread, PFNEGLRELEASETHREADPROC)                                                      \
    X(SurfaceAttrib, PFNEGLSURFACEATTRIBPROC)                                                      \
    X(SwapBuffers, PFNEGLSWAPBUFFERSPROC)                                                          \
    X(SwapInterval, PFNEGLSWAPINTERVALPROC)                                                        \
    X(Terminate, PFNEGLTERMINATEPROC)                                                              \
    X(WaitClient, PFNEGLWAITCLIENTPROC)                                                            \
    X(WaitGL, PFNEGLWAITGLPROC)                                                                    \
    X(WaitNative, PFNEGLWAITNATIVEPROC)                                                            \
    X(WaitSync, PFNEGLWAITSYNCPROC)

/* Functions that need a dispatch stub from us: the name, whether `handle` is a display or a device,
 * the result, the parameters and the arguments. Each fails by returning zero. */
#define EGL_STUBBED_FUNCTIONS(X)                                                                   \
    X(ClientWaitSyncKHR, display, EGLint,                                                          \
      (EGLDisplay handle, EGLSyncKHR sync, EGLint flags, EGLTimeKHR timeout),                      \
      (handle, sync, flags, timeout))                                                              \
    X(CreateImageKHR, display, EGLImageKHR,                                                        \
      (EGLDisplay handle, EGLContext context, EGLenum target, EGLClientBuffer buffer,              \
       const EGLint *list),                                                                        \
      (handle, context, target, buffer, list))                                                     \
    X(CreatePlatformPixmapSurfaceEXT, display, EGLSurface,                                         \
      (EGLDisplay handle, EGLConfig config, void *pixmap, const EGLint *list),                     \
      (handle, config, pixmap, list))                                                              \
    X(CreatePlatformWindowSurfaceEXT, display, EGLSurface,                                         \
      (EGLDisplay handle, EGLConfig config, void *window, const EGLint *list),                     \
      (handle, config, window, list))                                                              \
    X(CreateSyncKHR, display, EGLSyncKHR, (EGLDisplay handle, EGLenum type, const EGLint *list),   \
      (handle, type, list))                                                                        \
    X(DestroyImageKHR, display, EGLBoolean, (EGLDisplay handle, EGLImageKHR image),                \
      (handle, image))                                                                             \
    X(DestroySyncKHR, display, EGLBoolean, (EGLDisplay handle, EGLSyncKHR sync), (handle, sync))   \
    X(GetSyncAttribKHR, display, EGLBoolean,                                                       \
      (EGLDisplay handle, EGLSyncKHR sync, EGLint name, EGLint * value),                           \
      (handle, sync, name, value))                                                                 \
    X(QueryDeviceAttribEXT, device, EGLBoolean,                                                    \
      (EGLDeviceEXT handle, EGLint name, EGLAttrib * value), (handle, name, value))                \
    X(QueryDeviceStringEXT, device, const char *, (EGLDeviceEXT handle, EGLint name),              \
      (handle, name))                                                                              \
    X(QueryDmaBufFormatsEXT, display, EGLBoolean,                                                  \
      (EGLDisplay handle, EGLint most, EGLint * formats, EGLint * count),                          \
      (handle, most, formats, count))                                                              \
    X(QueryDmaBufModifiersEXT, display, EGLBoolean,                                                \
      (EGLDisplay handle, EGLint format, EGLint most, EGLuint64KHR * modifiers,                    \
       EGLBoolean * external_only, EGLint * count),                                                \
      (handle, format, most, modifiers, external_only, count))                                     \
    X(SetDamageRegionKHR, display, EGLBoolean,                                                     \
      (EGLDisplay handle, EGLSurface surface, EGLint * rects, EGLint count),                       \
      (handle, surface, rects, count))                                                             \
    X(SwapBuffersWithDamageEXT, display, EGLBoolean,                                               \
      (EGLDisplay handle, EGLSurface surface, const EGLint *rects, EGLint count),                  \
      (handle, surface, rects, count))                                                             \
    X(SwapBuffersWithDamageKHR, display, EGLBoolean,                                               \
      (EGLDisplay handle, EGLSurface surface, const EGLint *rects, EGLint count),                  \
      (handle, surface, rects, count))                                                             \
    X(WaitSyncKHR, display, EGLint, (EGLDisplay handle, EGLSyncKHR sync, EGLint flags),            \
      (handle, sync, flags))

#define X(name, pointer_type) __typeof__(*(pointer_type)0) egl_api_##name;
EGL_DIRECT_FUNCTIONS(X)
#undef X

#define X(name, owner, result, parameters, arguments) result egl_api_##name parameters;
EGL_STUBBED_FUNCTIONS(X)
#undef X

/* The API that this thread chose with eglBindAPI, which libglvnd answers itself. */
EGLenum egl_bound_api(void);
