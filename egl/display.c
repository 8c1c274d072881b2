/* Getting, initialising and describing displays, and the device that EGL_EXT_device_base lists. */
#include "egl/device.h"
#include "egl/extensions.h"
#include "egl/fork.h"
#include "egl/object.h"
#include "util/log.h"

#include <string.h>

/* Only its address matters: it is the EGLDeviceEXT. */
static char listed_device;

EGLDisplay egl_api_GetPlatformDisplay(EGLenum platform, void *native, const EGLAttrib *attributes)
{
    EGL_CALL(call);
    if (platform == EGL_NONE) {
        bool wayland = DRMSHADER_WAYLAND && util_environment("WAYLAND_DISPLAY");
        platform = wayland ? EGL_PLATFORM_WAYLAND_KHR : EGL_PLATFORM_SURFACELESS_MESA;
    }
    struct egl_display key = {
        .platform = platform, .native = native, .connect = winsys_surfaceless_connect};
    switch (platform) {
#if DRMSHADER_WAYLAND
    case EGL_PLATFORM_WAYLAND_KHR:
        key.connect = winsys_wayland_connect;
        break;
#endif
    case EGL_PLATFORM_SURFACELESS_MESA:
        if (native)
            return egl_fail_null(&call, EGL_BAD_PARAMETER, "this platform has no native display");
        break;
    case EGL_PLATFORM_DEVICE_EXT:
        if (native != &listed_device)
            return egl_fail_null(&call, EGL_BAD_PARAMETER, "%p is not our device", native);
        break;
    default:
        /* libglvnd goes on to the next vendor. */
        return egl_fail_null(&call, EGL_BAD_PARAMETER, "platform %#x is not supported", platform);
    }
    struct egl_attributes list = {.wide = attributes};
    if (egl_attributes_next(&list)) {
        egl_attributes_refuse(&call, &list);
        return EGL_NO_DISPLAY;
    }
    return egl_display_get(&call, &key);
}

EGLBoolean egl_api_Initialize(EGLDisplay display, EGLint *major, EGLint *minor)
{
    EGL_CALL(call);
    if (!egl_find_display(&call, display) || (!call.session && !egl_session_open(&call)))
        return EGL_FALSE;
    if (major)
        *major = 1;
    if (minor)
        *minor = 5;
    return EGL_TRUE;
}

EGLBoolean egl_api_Terminate(EGLDisplay display)
{
    EGL_CALL(call);
    if (!egl_find_display(&call, display))
        return EGL_FALSE;
    egl_lock();
    struct egl_session *session = call.display->session;
    call.display->session = NULL;
    call.display->forgotten = false;
    egl_unlock();
    if (session)
        egl_session_close(session);
    egl_session_unref(session);
    return EGL_TRUE;
}

const char *egl_api_QueryString(EGLDisplay display, EGLint name)
{
    EGL_CALL(call);
    if (display == EGL_NO_DISPLAY && name == EGL_EXTENSIONS)
        return EGL_OUR_CLIENT_EXTENSIONS;
    if (!egl_find_session(&call, display))
        return NULL;
    switch (name) {
    case EGL_VENDOR:
        return "drmshader";
    case EGL_VERSION:
        return EGL_OUR_VERSION;
    case EGL_CLIENT_APIS:
        return "OpenGL_ES";
    case EGL_EXTENSIONS:
        return EGL_OUR_DISPLAY_EXTENSIONS;
    default:
        return egl_fail_null(&call, EGL_BAD_PARAMETER, "%#x names no string", name);
    }
}

EGLBoolean egl_api_QueryDisplayAttribEXT(EGLDisplay display, EGLint name, EGLAttrib *value)
{
    EGL_CALL(call);
    if (!egl_find_session(&call, display))
        return EGL_FALSE;
    if (name != EGL_DEVICE_EXT)
        return egl_fail(&call, EGL_BAD_ATTRIBUTE, "a display has no attribute %#x", name);
    if (!value)
        return egl_fail(&call, EGL_BAD_PARAMETER, "there is no place for the value");
    *value = (EGLAttrib)&listed_device;
    return EGL_TRUE;
}

EGLBoolean egl_api_QueryDevicesEXT(EGLint room, EGLDeviceEXT *devices, EGLint *count)
{
    EGL_CALL(call);
    if (!count || (devices && room <= 0))
        return egl_fail(&call, EGL_BAD_PARAMETER, "there is no place for the result");
    if (devices)
        devices[0] = &listed_device;
    *count = 1;
    return EGL_TRUE;
}

static bool check_device(struct egl_call *call, EGLDeviceEXT device)
{
    return device == &listed_device ||
           egl_fail(call, EGL_BAD_DEVICE_EXT, "%p is not our device", device);
}

EGLBoolean egl_api_QueryDeviceAttribEXT(EGLDeviceEXT handle, EGLint name,
                                        UTIL_UNUSED EGLAttrib *value)
{
    EGL_CALL(call);
    return check_device(&call, handle) &&
           egl_fail(&call, EGL_BAD_ATTRIBUTE, "a device has no attribute %#x", name);
}

/* The one listed device is the one that displays get, so this must open it to know what it is. The
 * path is empty for the CPU, and for a device that cannot be opened. */
static const char *find_node(void)
{
    static char node[sizeof(((struct device *)NULL)->node)];
    static _Atomic bool known;
    egl_watch_forks();
    struct device *device = known ? NULL : egl_device_open(&(struct util_error){0});
    if (device) {
        egl_lock();
        if (!known)
            memcpy(node, device->node, sizeof(node));
        known = true;
        egl_unlock();
        egl_device_unref(device);
    }
    return known ? node : "";
}

const char *egl_api_QueryDeviceStringEXT(EGLDeviceEXT handle, EGLint name)
{
    EGL_CALL(call);
    if (!check_device(&call, handle))
        return NULL;
    const char *node = find_node();
    if (name == EGL_EXTENSIONS)
        return *node ? EGL_OUR_GPU_EXTENSIONS : EGL_OUR_CPU_EXTENSIONS;
    if (name == EGL_DRM_RENDER_NODE_FILE_EXT && *node)
        return node;
    return egl_fail_null(&call, EGL_BAD_PARAMETER, "%#x names no string", name);
}
