/* Fence syncs. Creating one flushes, so that no wait can depend on a later flush. */
#include "egl/context.h"

#include <stdlib.h>

struct egl_sync {
    struct egl_object object;
    struct device_fence *fence;
};

static void destroy(struct egl_object *object)
{
    struct egl_sync *sync = (struct egl_sync *)object;
    device_fence_unref(sync->fence);
    free(sync);
}

const struct egl_class egl_sync_class = {"sync", EGL_BAD_PARAMETER, NULL, destroy};

static struct egl_sync *find(struct egl_call *call, EGLDisplay display, EGLSync handle)
{
    return egl_find_session(call, display) ? egl_find(call, &egl_sync_class, handle) : NULL;
}

/* EGL 1.5 and EGL_KHR_fence_sync give different errors for a wrong type. */
static EGLSync create(struct egl_call *call, EGLDisplay display, EGLenum type, EGLint bad_type,
                      struct egl_attributes list)
{
    if (!egl_find_session(call, display))
        return EGL_NO_SYNC;
    if (type != EGL_SYNC_FENCE)
        return egl_fail_null(call, bad_type, "sync type %#x is not supported", type);
    if (egl_attributes_next(&list))
        return egl_fail_null(call, EGL_BAD_ATTRIBUTE, "a fence takes no attributes");
    struct egl_context *context = egl_find_current_context(call, EGL_BAD_MATCH);
    if (!context)
        return EGL_NO_SYNC;
    struct egl_sync *sync = calloc(1, sizeof(*sync));
    if (!sync)
        return egl_fail_null(call, EGL_BAD_ALLOC, "out of memory");
    /* A lost device draws nothing more, so its fence is signalled, as robustness requires. */
    enum device_result result = gles_flush(context->gles, &sync->fence);
    if (result == DEVICE_LOST || egl_check_device(call, result))
        return egl_add(call, &egl_sync_class, &sync->object);
    destroy(&sync->object);
    return EGL_NO_SYNC;
}

EGLSync egl_api_CreateSync(EGLDisplay display, EGLenum type, const EGLAttrib *list)
{
    EGL_CALL(call);
    return create(&call, display, type, EGL_BAD_PARAMETER, (struct egl_attributes){.wide = list});
}

EGLSyncKHR egl_api_CreateSyncKHR(EGLDisplay handle, EGLenum type, const EGLint *list)
{
    EGL_CALL(call);
    return create(&call, handle, type, EGL_BAD_ATTRIBUTE, (struct egl_attributes){.narrow = list});
}

EGLBoolean egl_api_DestroySync(EGLDisplay display, EGLSync sync)
{
    EGL_CALL(call);
    return egl_find_session(&call, display) && egl_remove(&call, &egl_sync_class, sync);
}

EGLBoolean egl_api_DestroySyncKHR(EGLDisplay handle, EGLSyncKHR sync)
{
    EGL_CALL(call);
    return egl_find_session(&call, handle) && egl_remove(&call, &egl_sync_class, sync);
}

static EGLint client_wait(const struct egl_sync *sync, EGLTime timeout)
{
    if (!sync)
        return EGL_FALSE;
    return device_fence_wait(sync->fence, timeout) ? EGL_CONDITION_SATISFIED : EGL_TIMEOUT_EXPIRED;
}

EGLint egl_api_ClientWaitSync(EGLDisplay display, EGLSync sync, UTIL_UNUSED EGLint flags,
                              EGLTime timeout)
{
    EGL_CALL(call);
    return client_wait(find(&call, display, sync), timeout);
}

EGLint egl_api_ClientWaitSyncKHR(EGLDisplay handle, EGLSyncKHR sync, UTIL_UNUSED EGLint flags,
                                 EGLTimeKHR timeout)
{
    EGL_CALL(call);
    return client_wait(find(&call, handle, sync), timeout);
}

/* A queue cannot wait for another, so the calling thread does. */
static bool server_wait(struct egl_call *call, EGLDisplay display, EGLSync handle, EGLint flags)
{
    const struct egl_sync *sync = find(call, display, handle);
    if (!sync || !egl_find_current_context(call, EGL_BAD_MATCH))
        return false;
    if (flags)
        return egl_fail(call, EGL_BAD_PARAMETER, "the flags must be 0");
    return device_fence_wait(sync->fence, UINT64_MAX);
}

EGLBoolean egl_api_WaitSync(EGLDisplay display, EGLSync sync, EGLint flags)
{
    EGL_CALL(call);
    return server_wait(&call, display, sync, flags);
}

EGLint egl_api_WaitSyncKHR(EGLDisplay handle, EGLSyncKHR sync, EGLint flags)
{
    EGL_CALL(call);
    return server_wait(&call, handle, sync, flags);
}

/* No value is 0, which stands for failure. */
static EGLint query(struct egl_call *call, EGLDisplay display, EGLSync handle, EGLint name,
                    const void *place)
{
    const struct egl_sync *sync = find(call, display, handle);
    if (!sync)
        return 0;
    if (name != EGL_SYNC_TYPE && name != EGL_SYNC_CONDITION && name != EGL_SYNC_STATUS)
        return egl_fail(call, EGL_BAD_ATTRIBUTE, "a sync has no attribute %#x", name);
    if (!place)
        return egl_fail(call, EGL_BAD_PARAMETER, "there is no place for the value");
    if (name == EGL_SYNC_STATUS)
        return device_fence_wait(sync->fence, 0) ? EGL_SIGNALED : EGL_UNSIGNALED;
    return name == EGL_SYNC_TYPE ? EGL_SYNC_FENCE : EGL_SYNC_PRIOR_COMMANDS_COMPLETE;
}

EGLBoolean egl_api_GetSyncAttrib(EGLDisplay display, EGLSync sync, EGLint name, EGLAttrib *value)
{
    EGL_CALL(call);
    EGLint result = query(&call, display, sync, name, value);
    if (result)
        *value = result;
    return result != 0;
}

EGLBoolean egl_api_GetSyncAttribKHR(EGLDisplay handle, EGLSyncKHR sync, EGLint name, EGLint *value)
{
    EGL_CALL(call);
    EGLint result = query(&call, handle, sync, name, value);
    if (result)
        *value = result;
    return result != 0;
}
