/* The interface to libglvnd. It loads every vendor into every EGL program, so this does no work. */
#include "egl/api.h"
#include "egl/extensions.h"
#include "gles/gles.h"

#include <glvnd/libeglabi.h>
#include <string.h>

static const __EGLapiExports *glvnd;

EGLenum egl_bound_api(void)
{
    return glvnd->getCurrentApi();
}

/* A stub may be called for any vendor's display, and forwards to the vendor that owns it. */

enum stub {
#define X(name, ...) STUB_##name,
    EGL_STUBBED_FUNCTIONS(X)
#undef X
        STUB_COUNT
};

static int stub_indices[STUB_COUNT];

static void *find_target(enum stub stub, __EGLvendorInfo *vendor, EGLint error)
{
    void *target = vendor ? (void *)glvnd->fetchDispatchEntry(vendor, stub_indices[stub]) : NULL;
    if (target)
        glvnd->setLastVendor(vendor);
    else
        glvnd->setEGLError(error);
    return target;
}

static void *find_display_target(enum stub stub, EGLDisplay display)
{
    return find_target(stub, glvnd->getVendorFromDisplay(display), EGL_BAD_DISPLAY);
}

static void *find_device_target(enum stub stub, EGLDeviceEXT device)
{
    return find_target(stub, glvnd->getVendorFromDevice(device), EGL_BAD_DEVICE_EXT);
}

#define X(name, owner, result, parameters, arguments)                                              \
    static result stub_##name parameters                                                           \
    {                                                                                              \
        glvnd->threadInit();                                                                       \
        __typeof__(&egl_api_##name) function = find_##owner##_target(STUB_##name, handle);         \
        return function ? function arguments : 0;                                                  \
    }
EGL_STUBBED_FUNCTIONS(X)
#undef X

/* Those with a stub come first, in the order of enum stub. */
static const struct function {
    const char *name;
    void *address, *stub;
} functions[] = {
#define STUBBED(name, ...) {"egl" #name, egl_api_##name, stub_##name},
#define DIRECT(name, ...) {"egl" #name, egl_api_##name, NULL},
    EGL_STUBBED_FUNCTIONS(STUBBED) EGL_DIRECT_FUNCTIONS(DIRECT)};

static const struct function *find_function(const char *name)
{
    for (size_t i = 0; i < UTIL_COUNT(functions); i++)
        if (!strcmp(functions[i].name, name))
            return &functions[i];
    return NULL;
}

static void *get_proc_address(const char *name)
{
    if (!strncmp(name, "gl", 2))
        return gles_get_proc_address(name);
    const struct function *function = find_function(name);
    return function ? function->address : NULL;
}

static void *get_dispatch_address(const char *name)
{
    const struct function *function = find_function(name);
    return function ? function->stub : NULL;
}

static void set_dispatch_index(const char *name, int index)
{
    const struct function *function = find_function(name);
    if (function && function->stub)
        stub_indices[function - functions] = index;
}

/* Desktop GL can be bound, as it can whenever Mesa is loaded beside us. eglCreateContext refuses
 * it, and eglChooseConfig says why that is the place. */
static EGLBoolean supports_api(EGLenum api)
{
    return api == EGL_OPENGL_ES_API || api == EGL_OPENGL_API;
}

static const char *get_vendor_string(int name)
{
    return name == __EGL_VENDOR_STRING_PLATFORM_EXTENSIONS ? EGL_OUR_PLATFORM_EXTENSIONS : NULL;
}

__attribute__((visibility("default"))) EGLBoolean __egl_Main(uint32_t version,
                                                             const __EGLapiExports *exports,
                                                             UTIL_UNUSED __EGLvendorInfo *vendor,
                                                             __EGLapiImports *imports)
{
    if (EGL_VENDOR_ABI_GET_MAJOR_VERSION(version) != EGL_VENDOR_ABI_MAJOR_VERSION)
        return EGL_FALSE;
    glvnd = exports;
    for (size_t i = 0; i < STUB_COUNT; i++)
        stub_indices[i] = -1;
    imports->getPlatformDisplay = egl_api_GetPlatformDisplay;
    imports->getSupportsAPI = supports_api;
    imports->getVendorString = get_vendor_string;
    imports->getProcAddress = get_proc_address;
    imports->getDispatchAddress = get_dispatch_address;
    imports->setDispatchIndex = set_dispatch_index;
    return EGL_TRUE;
}
