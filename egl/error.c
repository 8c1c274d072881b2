/* Each thread's error, and EGL_KHR_debug. */
#include "egl/object.h"
#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct {
    EGLint error; /* 0 for EGL_SUCCESS */
    EGLLabelKHR label;
} thread;

#define TYPE_BIT(type) (1u << ((type)-EGL_DEBUG_MSG_CRITICAL_KHR))
#define DEFAULT_TYPES (TYPE_BIT(EGL_DEBUG_MSG_CRITICAL_KHR) | TYPE_BIT(EGL_DEBUG_MSG_ERROR_KHR))

static _Atomic(EGLDEBUGPROCKHR) debug_callback;
static _Atomic uint32_t debug_types = DEFAULT_TYPES;

struct egl_call egl_call_begin(const char *function)
{
    thread.error = 0;
    return (struct egl_call){.function = function, .label = thread.label};
}

void egl_report(struct egl_call *call, EGLint error, const char *format, ...)
{
    char command[48], message[320];
    snprintf(command, sizeof(command), "egl%s", call->function + strlen("egl_api_"));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    util_debug(UTIL_DEBUG_EGL, "%s: error %#x: %s", command, (unsigned)error, message);
    bool critical = error == EGL_BAD_ALLOC || error == EGL_CONTEXT_LOST;
    EGLint type = critical ? EGL_DEBUG_MSG_CRITICAL_KHR : EGL_DEBUG_MSG_ERROR_KHR;
    EGLDEBUGPROCKHR callback = debug_callback;
    if (callback && (debug_types & TYPE_BIT(type)))
        callback((EGLenum)error, command, type, thread.label, call->label, message);
    thread.error = error;
}

EGLint egl_api_GetError(void)
{
    EGLint error = thread.error ? thread.error : EGL_SUCCESS;
    thread.error = 0;
    return error;
}

static bool is_message_type(EGLAttrib name)
{
    return name >= EGL_DEBUG_MSG_CRITICAL_KHR && name <= EGL_DEBUG_MSG_INFO_KHR;
}

EGLint egl_api_DebugMessageControlKHR(EGLDEBUGPROCKHR callback, const EGLAttrib *attributes)
{
    EGL_CALL(call);
    uint32_t types = debug_types;
    for (struct egl_attributes list = {.wide = attributes}; egl_attributes_next(&list);) {
        if (!is_message_type(list.name)) {
            egl_attributes_refuse(&call, &list);
            return EGL_BAD_ATTRIBUTE;
        }
        types = list.value ? types | TYPE_BIT(list.name) : types & ~TYPE_BIT(list.name);
    }
    debug_types = callback ? types : DEFAULT_TYPES;
    debug_callback = callback;
    return EGL_SUCCESS;
}

EGLBoolean egl_api_QueryDebugKHR(EGLint name, EGLAttrib *value)
{
    EGL_CALL(call);
    if (!is_message_type(name) && name != EGL_DEBUG_CALLBACK_KHR)
        return egl_fail(&call, EGL_BAD_ATTRIBUTE, "%#x is no debug attribute", name);
    if (!value)
        return egl_fail(&call, EGL_BAD_PARAMETER, "there is no place for the value");
    *value = is_message_type(name) ? (debug_types & TYPE_BIT(name)) != 0
                                   : (EGLAttrib)(EGLDEBUGPROCKHR)debug_callback;
    return EGL_TRUE;
}

static bool set_label(struct egl_call *call, EGLDisplay display, EGLenum type, void *handle,
                      EGLLabelKHR label)
{
    if (type == EGL_OBJECT_THREAD_KHR) {
        thread.label = label;
        return true;
    }
    if (type == EGL_OBJECT_DISPLAY_KHR) {
        if (!egl_find_display(call, display))
            return false;
        if (handle != display)
            return egl_fail(call, EGL_BAD_PARAMETER, "the object is not the display");
        call->display->label = label;
        return true;
    }
    if (!egl_find_session(call, display))
        return false;
    const struct egl_class *class = type == EGL_OBJECT_CONTEXT_KHR   ? &egl_context_class
                                    : type == EGL_OBJECT_SURFACE_KHR ? &egl_surface_class
                                    : type == EGL_OBJECT_IMAGE_KHR   ? &egl_image_class
                                    : type == EGL_OBJECT_SYNC_KHR    ? &egl_sync_class
                                                                     : NULL;
    struct egl_object *object = egl_object_lookup(call->display, class, handle);
    if (!object)
        return egl_fail(call, EGL_BAD_PARAMETER, "%p is no object of type %#x", handle, type);
    object->label = label;
    egl_object_unref(object);
    return true;
}

EGLint egl_api_LabelObjectKHR(EGLDisplay display, EGLenum type, EGLObjectKHR object,
                              EGLLabelKHR label)
{
    EGL_CALL(call);
    return set_label(&call, display, type, object, label) ? EGL_SUCCESS : thread.error;
}
