/* Creating, describing and destroying surfaces. */
#include "egl/surface.h"

#include <stdlib.h>

struct egl_surface *egl_find_surface(struct egl_call *call, EGLDisplay display, EGLSurface handle)
{
    return egl_find_session(call, display) ? egl_find(call, &egl_surface_class, handle) : NULL;
}

bool egl_check_winsys(struct egl_call *call, enum winsys_result result)
{
    switch (result) {
    case WINSYS_OK:
        return true;
    case WINSYS_TOO_LARGE:
        return egl_fail(call, EGL_BAD_ALLOC, "the window is wider or higher than %u pixels",
                        call->session->device->caps.max_texture_size);
    case WINSYS_BAD_WINDOW:
        return egl_fail(call, EGL_BAD_NATIVE_WINDOW,
                        "the window is not one of this display, or it or the compositor is gone");
    case WINSYS_NO_ANSWER:
        return egl_fail(call, EGL_BAD_ALLOC,
                        "the compositor holds every buffer, and does not answer");
    case WINSYS_WINDOW_IN_USE:
        return egl_fail(call, EGL_BAD_ALLOC, "the window has an EGL surface already");
    default:
        return egl_fail(call, EGL_BAD_ALLOC, "there is no memory for the surface");
    }
}

/* Creating. The readers of attributes return the error. */

/* For an attribute with two values, of which our configs have only the first. */
static EGLint only_first(EGLAttrib value, EGLint supported, EGLint unsupported)
{
    return value == supported     ? EGL_SUCCESS
           : value == unsupported ? EGL_BAD_MATCH
                                  : EGL_BAD_ATTRIBUTE;
}

static EGLint read_boolean(EGLAttrib value, bool *result)
{
    *result = value;
    return egl_is_boolean(value) ? EGL_SUCCESS : EGL_BAD_ATTRIBUTE;
}

static EGLint read_common_attribute(EGLAttrib name, EGLAttrib value)
{
    switch (name) {
    case EGL_GL_COLORSPACE:
        return only_first(value, EGL_GL_COLORSPACE_LINEAR, EGL_GL_COLORSPACE_SRGB);
    case EGL_VG_COLORSPACE:
        return only_first(value, EGL_VG_COLORSPACE_sRGB, EGL_VG_COLORSPACE_LINEAR);
    case EGL_VG_ALPHA_FORMAT:
        return only_first(value, EGL_VG_ALPHA_FORMAT_NONPRE, EGL_VG_ALPHA_FORMAT_PRE);
    default:
        return EGL_BAD_ATTRIBUTE;
    }
}

static EGLint read_window_attribute(struct egl_surface *surface, EGLAttrib name, EGLAttrib value)
{
    switch (name) {
    case EGL_RENDER_BUFFER:
        /* Only a wish: the context reports that it draws to a back buffer. */
        surface->render_buffer = (EGLint)value;
        return value == EGL_BACK_BUFFER || value == EGL_SINGLE_BUFFER ? EGL_SUCCESS
                                                                      : EGL_BAD_ATTRIBUTE;
    case EGL_PRESENT_OPAQUE_EXT:
        return read_boolean(value, &surface->opaque);
    default:
        return read_common_attribute(name, value);
    }
}

static EGLint read_pbuffer_attribute(struct egl_surface *surface, EGLAttrib name, EGLAttrib value)
{
    switch (name) {
    case EGL_WIDTH:
    case EGL_HEIGHT:
        *(name == EGL_WIDTH ? &surface->width : &surface->height) = (uint32_t)value;
        return value >= 0 ? EGL_SUCCESS : EGL_BAD_PARAMETER;
    case EGL_LARGEST_PBUFFER:
        return read_boolean(value, &surface->largest_pbuffer);
    case EGL_MIPMAP_TEXTURE:
        return read_boolean(value, &surface->mipmap_texture);
    case EGL_TEXTURE_FORMAT:
        return only_first(value == EGL_TEXTURE_RGB ? EGL_TEXTURE_RGBA : value, EGL_NO_TEXTURE,
                          EGL_TEXTURE_RGBA);
    case EGL_TEXTURE_TARGET:
        return only_first(value, EGL_NO_TEXTURE, EGL_TEXTURE_2D);
    default:
        return read_common_attribute(name, value);
    }
}

static bool open_window(struct egl_call *call, struct egl_surface *surface, void *window)
{
    struct winsys_display *winsys = call->session->winsys;
    struct winsys_window_params params = {
        .device = call->session->device,
        .window = window,
        .format = surface->config.color_format,
        .opaque = surface->opaque,
    };
    return egl_check_winsys(call,
                            winsys->impl->create_swapchain(winsys, &params, &surface->swapchain));
}

static bool open_pbuffer(struct egl_call *call, struct egl_surface *surface)
{
    uint32_t largest = (uint32_t)surface->config.largest;
    if (UTIL_MAX(surface->width, surface->height) > largest && !surface->largest_pbuffer)
        return egl_fail(call, EGL_BAD_ALLOC, "a pbuffer is at most %u by %u", largest, largest);
    surface->width = UTIL_MIN(surface->width, largest);
    surface->height = UTIL_MIN(surface->height, largest);
    return egl_check_winsys(call, egl_frame_begin(surface, call->session->device));
}

static bool read_attributes(struct egl_call *call, struct egl_surface *surface, EGLint type,
                            struct egl_attributes list)
{
    while (egl_attributes_next(&list)) {
        EGLint error = type == EGL_WINDOW_BIT
                           ? read_window_attribute(surface, list.name, list.value)
                           : read_pbuffer_attribute(surface, list.name, list.value);
        if (error != EGL_SUCCESS)
            return egl_fail(call, error, "this surface cannot have attribute %#lx with value %#lx",
                            (unsigned long)list.name, (unsigned long)list.value);
    }
    return true;
}

/* The compositor's side ends with the handle, even while the surface is current, because the
 * program may disconnect before it releases the context. */
static void close_surface(struct egl_object *object)
{
    struct egl_surface *surface = (struct egl_surface *)object;
    if (surface->swapchain)
        surface->swapchain->impl->detach(surface->swapchain);
}

static void destroy(struct egl_object *object)
{
    struct egl_surface *surface = (struct egl_surface *)object;
    egl_frame_finish(surface);
    if (surface->swapchain)
        surface->swapchain->impl->destroy(surface->swapchain);
    free(surface);
}

const struct egl_class egl_surface_class = {"surface", EGL_BAD_SURFACE, close_surface, destroy};

static EGLSurface create(struct egl_call *call, EGLDisplay display, EGLConfig config_handle,
                         EGLint type, void *window, struct egl_attributes list)
{
    const struct egl_config *config =
        egl_find_session(call, display) ? egl_find_config(call, config_handle) : NULL;
    if (!config)
        return EGL_NO_SURFACE;
    if (type == EGL_WINDOW_BIT && call->display->connect == winsys_surfaceless_connect)
        return egl_fail_null(call, EGL_BAD_NATIVE_WINDOW, "this platform has no windows");
    if (!(config->surface_types & type))
        return egl_fail_null(call, EGL_BAD_MATCH, "the compositor lacks this config's format");

    struct egl_surface *surface = calloc(1, sizeof(*surface));
    if (!surface)
        return egl_fail_null(call, EGL_BAD_ALLOC, "out of memory");
    surface->config = *config;
    surface->render_buffer = EGL_BACK_BUFFER;
    surface->swap_behavior = EGL_BUFFER_DESTROYED;
    surface->interval = 1;
    egl_frame_init(surface);
    if (read_attributes(call, surface, type, list) &&
        (type == EGL_WINDOW_BIT ? open_window(call, surface, window) : open_pbuffer(call, surface)))
        return egl_add(call, &egl_surface_class, &surface->object);
    destroy(&surface->object);
    return EGL_NO_SURFACE;
}

EGLSurface egl_api_CreateWindowSurface(EGLDisplay display, EGLConfig config,
                                       EGLNativeWindowType window, const EGLint *list)
{
    EGL_CALL(call);
    return create(&call, display, config, EGL_WINDOW_BIT, (void *)window,
                  (struct egl_attributes){.narrow = list});
}

EGLSurface egl_api_CreatePlatformWindowSurface(EGLDisplay display, EGLConfig config, void *window,
                                               const EGLAttrib *list)
{
    EGL_CALL(call);
    return create(&call, display, config, EGL_WINDOW_BIT, window,
                  (struct egl_attributes){.wide = list});
}

EGLSurface egl_api_CreatePlatformWindowSurfaceEXT(EGLDisplay handle, EGLConfig config, void *window,
                                                  const EGLint *list)
{
    EGL_CALL(call);
    return create(&call, handle, config, EGL_WINDOW_BIT, window,
                  (struct egl_attributes){.narrow = list});
}

EGLSurface egl_api_CreatePbufferSurface(EGLDisplay display, EGLConfig config, const EGLint *list)
{
    EGL_CALL(call);
    return create(&call, display, config, EGL_PBUFFER_BIT, NULL,
                  (struct egl_attributes){.narrow = list});
}

EGLBoolean egl_api_DestroySurface(EGLDisplay display, EGLSurface surface)
{
    EGL_CALL(call);
    return egl_find_session(&call, display) && egl_remove(&call, &egl_surface_class, surface);
}

/* Attributes */

static bool query_pbuffer(const struct egl_surface *surface, EGLint name, EGLint *value)
{
    EGLint result = EGL_NO_TEXTURE;
    if (name == EGL_LARGEST_PBUFFER)
        result = surface->largest_pbuffer;
    else if (name == EGL_MIPMAP_TEXTURE)
        result = surface->mipmap_texture;
    else if (name == EGL_MIPMAP_LEVEL)
        result = surface->mipmap_level;
    else if (name != EGL_TEXTURE_FORMAT && name != EGL_TEXTURE_TARGET)
        return false;
    /* For a window this is no error, and leaves the value alone. */
    if (!surface->swapchain)
        *value = result;
    return true;
}

EGLBoolean egl_api_QuerySurface(EGLDisplay display, EGLSurface handle, EGLint name, EGLint *value)
{
    EGL_CALL(call);
    struct egl_surface *surface = egl_find_surface(&call, display, handle);
    if (!surface)
        return EGL_FALSE;
    if (!value)
        return egl_fail(&call, EGL_BAD_PARAMETER, "there is no place for the value");
    if (name == EGL_BUFFER_AGE_EXT)
        return egl_frame_age(&call, surface, value);

    uint32_t width, height;
    surface->drawable.size(&surface->drawable, &width, &height);
    const EGLint values[][2] = {
        {EGL_WIDTH, (EGLint)width},
        {EGL_HEIGHT, (EGLint)height},
        {EGL_CONFIG_ID, surface->config.id},
        {EGL_RENDER_BUFFER, surface->render_buffer},
        {EGL_SWAP_BEHAVIOR, surface->swap_behavior},
        {EGL_PRESENT_OPAQUE_EXT, surface->opaque},
        {EGL_MULTISAMPLE_RESOLVE, EGL_MULTISAMPLE_RESOLVE_DEFAULT},
        {EGL_GL_COLORSPACE, EGL_GL_COLORSPACE_LINEAR},
        {EGL_VG_COLORSPACE, EGL_VG_COLORSPACE_sRGB},
        {EGL_VG_ALPHA_FORMAT, EGL_VG_ALPHA_FORMAT_NONPRE},
        {EGL_HORIZONTAL_RESOLUTION, EGL_UNKNOWN},
        {EGL_VERTICAL_RESOLUTION, EGL_UNKNOWN},
        {EGL_PIXEL_ASPECT_RATIO, EGL_UNKNOWN},
    };
    for (size_t i = 0; i < UTIL_COUNT(values); i++) {
        if (values[i][0] == name) {
            *value = values[i][1];
            return EGL_TRUE;
        }
    }
    return query_pbuffer(surface, name, value) ||
           egl_fail(&call, EGL_BAD_ATTRIBUTE, "a surface has no attribute %#x", name);
}

EGLBoolean egl_api_SurfaceAttrib(EGLDisplay display, EGLSurface handle, EGLint name, EGLint value)
{
    EGL_CALL(call);
    struct egl_surface *surface = egl_find_surface(&call, display, handle);
    if (!surface)
        return EGL_FALSE;
    switch (name) {
    case EGL_MIPMAP_LEVEL:
        surface->mipmap_level = value;
        return EGL_TRUE;
    case EGL_MULTISAMPLE_RESOLVE:
        if (value == EGL_MULTISAMPLE_RESOLVE_BOX)
            return egl_fail(&call, EGL_BAD_MATCH, "the config has no choice of resolve filter");
        return value == EGL_MULTISAMPLE_RESOLVE_DEFAULT ||
               egl_fail(&call, EGL_BAD_PARAMETER, "%#x is no resolve filter", value);
    case EGL_SWAP_BEHAVIOR:
        if (value != EGL_BUFFER_DESTROYED && value != EGL_BUFFER_PRESERVED)
            return egl_fail(&call, EGL_BAD_PARAMETER, "%#x is no swap behaviour", value);
        if (value == EGL_BUFFER_PRESERVED &&
            !(surface->config.surface_types & EGL_SWAP_BEHAVIOR_PRESERVED_BIT))
            return egl_fail(&call, EGL_BAD_MATCH, "a multisample surface cannot be preserved");
        surface->swap_behavior = value;
        return EGL_TRUE;
    default:
        return egl_fail(&call, EGL_BAD_ATTRIBUTE, "attribute %#x cannot be set", name);
    }
}
