#include "egl/context.h"

#include "util/log.h"

#include <pthread.h>
#include <stdlib.h>

/* Creating */

struct request {
    EGLAttrib major, minor;
    struct gles_context_params params;
};

static bool read_attribute(struct request *request, EGLAttrib name, EGLAttrib value)
{
    switch (name) {
    case EGL_CONTEXT_MAJOR_VERSION:
        request->major = value;
        return true;
    case EGL_CONTEXT_MINOR_VERSION:
        request->minor = value;
        return true;
    case EGL_CONTEXT_FLAGS_KHR:
        request->params.debug |= (value & EGL_CONTEXT_OPENGL_DEBUG_BIT_KHR) != 0;
        request->params.robust_access |= (value & EGL_CONTEXT_OPENGL_ROBUST_ACCESS_BIT_KHR) != 0;
        return !(value &
                 ~(EGL_CONTEXT_OPENGL_DEBUG_BIT_KHR | EGL_CONTEXT_OPENGL_ROBUST_ACCESS_BIT_KHR));
    case EGL_CONTEXT_OPENGL_DEBUG:
        request->params.debug = value;
        return egl_is_boolean(value);
    case EGL_CONTEXT_OPENGL_ROBUST_ACCESS:
    case EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT:
        request->params.robust_access = value;
        return egl_is_boolean(value);
    case EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY:
    case EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT:
        request->params.lose_context_on_reset = value == EGL_LOSE_CONTEXT_ON_RESET;
        return value == EGL_LOSE_CONTEXT_ON_RESET || value == EGL_NO_RESET_NOTIFICATION;
    default:
        return false;
    }
}

static bool read_request(struct egl_call *call, const EGLint *attributes, EGLContext share_handle,
                         struct gles_context_params *params)
{
    if (egl_bound_api() != EGL_OPENGL_ES_API)
        return egl_fail(call, EGL_BAD_MATCH, "only OpenGL ES is supported, not desktop OpenGL");
    struct egl_context *share = NULL;
    if (share_handle && !(share = egl_find(call, &egl_context_class, share_handle)))
        return false;

    struct request request = {.major = 1};
    for (struct egl_attributes list = {.narrow = attributes}; egl_attributes_next(&list);)
        if (!read_attribute(&request, list.name, list.value))
            return egl_attributes_refuse(call, &list);
    if (request.major != 2 || request.minor != 0)
        return egl_fail(call, EGL_BAD_MATCH, "OpenGL ES %ld.%ld is not supported, only 2.0",
                        (long)request.major, (long)request.minor);
    if (share && share->lose_on_reset != request.params.lose_context_on_reset)
        return egl_fail(call, EGL_BAD_MATCH, "contexts that share need one reset strategy");

    *params = request.params;
    params->device = call->session->device;
    params->share = share ? share->gles : NULL;
    params->find_image = egl_image_find;
    params->data = call->display;
    return true;
}

EGLContext egl_api_CreateContext(EGLDisplay display, EGLConfig config_handle, EGLContext share,
                                 const EGLint *attributes)
{
    EGL_CALL(call);
    const struct egl_config *config = NULL;
    struct gles_context_params params = {0};
    if (!egl_find_session(&call, display) ||
        (config_handle && !(config = egl_find_config(&call, config_handle))) ||
        !read_request(&call, attributes, share, &params))
        return EGL_NO_CONTEXT;

    struct egl_context *context = calloc(1, sizeof(*context));
    if (!context || !(context->gles = gles_context_create(&params))) {
        free(context);
        return egl_fail_null(&call, EGL_BAD_ALLOC, "out of memory");
    }
    util_debug(UTIL_DEBUG_DEVICE, "eglCreateContext: GL_RENDERER is drmshader %s",
               params.device->name);
    context->config_id = config ? config->id : 0;
    context->lose_on_reset = params.lose_context_on_reset;
    return egl_add(&call, &egl_context_class, &context->object);
}

static void destroy(struct egl_object *object)
{
    struct egl_context *context = (struct egl_context *)object;
    gles_context_destroy(context->gles);
    free(context);
}

const struct egl_class egl_context_class = {"context", EGL_BAD_CONTEXT, NULL, destroy};

EGLBoolean egl_api_DestroyContext(EGLDisplay display, EGLContext context)
{
    EGL_CALL(call);
    return egl_find_session(&call, display) && egl_remove(&call, &egl_context_class, context);
}

EGLBoolean egl_api_QueryContext(EGLDisplay display, EGLContext handle, EGLint name, EGLint *value)
{
    EGL_CALL(call);
    struct egl_context *context =
        egl_find_session(&call, display) ? egl_find(&call, &egl_context_class, handle) : NULL;
    if (!context)
        return EGL_FALSE;
    if (!value)
        return egl_fail(&call, EGL_BAD_PARAMETER, "there is no place for the value");
    switch (name) {
    case EGL_CONFIG_ID:
        *value = context->config_id;
        return EGL_TRUE;
    case EGL_CONTEXT_CLIENT_TYPE:
        *value = EGL_OPENGL_ES_API;
        return EGL_TRUE;
    case EGL_CONTEXT_CLIENT_VERSION:
        *value = 2;
        return EGL_TRUE;
    case EGL_RENDER_BUFFER:
        egl_lock();
        *value = context->draw ? EGL_BACK_BUFFER : EGL_NONE;
        egl_unlock();
        return EGL_TRUE;
    default:
        return egl_fail(&call, EGL_BAD_ATTRIBUTE, "a context has no attribute %#x", name);
    }
}

/* Making current */

static _Thread_local struct egl_context *current;

struct egl_context *egl_current_context(void)
{
    return current;
}

struct egl_context *egl_find_current_context(struct egl_call *call, EGLint error)
{
    if (!current || current->object.display != call->display)
        return egl_fail_null(call, error, "this thread has no current context of this display");
    return current;
}

void egl_forget_current(void)
{
    current = NULL;
    gles_forget_current();
}

/* Marks them as this thread's, unless another thread has one of them. */
static bool claim(struct egl_context *context, struct egl_surface *draw, struct egl_surface *read)
{
    egl_lock();
    bool available = (!context->current || context == current) &&
                     (!draw || ((!draw->context || draw->context == current) &&
                                (!read->context || read->context == current)));
    if (available) {
        context->current = true;
        if (draw)
            draw->context = read->context = context;
    }
    egl_unlock();
    return available;
}

/* Switches to what has been claimed. The rest is given up only once its work is flushed. */
static void switch_to(struct egl_context *context, struct egl_surface *draw,
                      struct egl_surface *read)
{
    gles_make_current(context ? context->gles : NULL, draw ? &draw->drawable : NULL,
                      read ? &read->drawable : NULL);
    struct egl_context *old = current;
    struct egl_surface *old_surfaces[2] = {0};
    egl_lock();
    if (old) {
        old_surfaces[0] = old->draw;
        old_surfaces[1] = old->read;
        old->draw = old->read = NULL;
        old->current = old == context;
    }
    for (size_t i = 0; i < UTIL_COUNT(old_surfaces); i++)
        if (old_surfaces[i] && old_surfaces[i] != draw && old_surfaces[i] != read)
            old_surfaces[i]->context = NULL;
    if (context) {
        context->draw = egl_object_ref(draw);
        context->read = egl_object_ref(read);
    }
    egl_unlock();
    current = egl_object_ref(context);
    egl_object_unref(old);
    egl_object_unref(old_surfaces[0]);
    egl_object_unref(old_surfaces[1]);
}

static pthread_key_t exit_key;
static bool have_exit_key;

static void release_thread(UTIL_UNUSED void *value)
{
    if (current)
        switch_to(NULL, NULL, NULL);
}

static void create_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, release_thread) == 0;
}

/* Otherwise a context whose thread has ended could never be used or freed. */
static void release_when_thread_ends(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    if (have_exit_key)
        pthread_setspecific(exit_key, &exit_key);
}

static bool suits(const struct egl_context *context, const struct egl_surface *surface)
{
    /* No two configs have the same buffers. */
    return !surface || !context->config_id || context->config_id == surface->config.id;
}

EGLBoolean egl_api_MakeCurrent(EGLDisplay display, EGLSurface draw_handle, EGLSurface read_handle,
                               EGLContext handle)
{
    EGL_CALL(call);
    if (!handle && !draw_handle && !read_handle) {
        if (!egl_find_display(&call, display))
            return EGL_FALSE;
        release_thread(NULL);
        return EGL_TRUE;
    }
    if (!egl_find_session(&call, display))
        return EGL_FALSE;
    if (!handle)
        return egl_fail(&call, EGL_BAD_MATCH, "a surface needs a context");
    struct egl_context *context = egl_find(&call, &egl_context_class, handle);
    struct egl_surface *draw = NULL, *read = NULL;
    if (!context || (draw_handle && !(draw = egl_find(&call, &egl_surface_class, draw_handle))) ||
        (read_handle && !(read = egl_find(&call, &egl_surface_class, read_handle))))
        return EGL_FALSE;
    if (!draw != !read)
        return egl_fail(&call, EGL_BAD_MATCH, "give both a draw and a read surface, or neither");
    if (!suits(context, draw) || !suits(context, read))
        return egl_fail(&call, EGL_BAD_MATCH, "the surface's config differs from the context's");
    /* Toolkits repeat this call within a frame, and it should not split their pass. */
    if (context == current && context->draw == draw && context->read == read)
        return EGL_TRUE;
    if (!claim(context, draw, read))
        return egl_fail(&call, EGL_BAD_ACCESS, "another thread has the context or a surface");
    release_when_thread_ends();
    switch_to(context, draw, read);
    return EGL_TRUE;
}

EGLBoolean egl_api_ReleaseThread(void)
{
    EGL_CALL(call);
    release_thread(NULL);
    return EGL_TRUE;
}

/* Waiting */

bool egl_check_device(struct egl_call *call, enum device_result result)
{
    if (result == DEVICE_LOST)
        return egl_fail(call, EGL_CONTEXT_LOST, "the device is lost");
    if (result == DEVICE_DOES_NOT_FIT)
        return egl_fail(call, EGL_BAD_ALLOC, "a program does not fit the device");
    return result == DEVICE_OK || egl_fail(call, EGL_BAD_ALLOC, "the device is out of memory");
}

static bool finish_drawing(struct egl_call *call)
{
    struct device_fence *fence = NULL;
    enum device_result result = current ? gles_flush(current->gles, &fence) : DEVICE_OK;
    device_fence_wait(fence, UINT64_MAX);
    device_fence_unref(fence);
    return egl_check_device(call, result);
}

EGLBoolean egl_api_WaitClient(void)
{
    EGL_CALL(call);
    return finish_drawing(&call);
}

EGLBoolean egl_api_WaitGL(void)
{
    EGL_CALL(call);
    return finish_drawing(&call);
}

/* Nothing but GL draws into our surfaces. */
EGLBoolean egl_api_WaitNative(EGLint engine)
{
    EGL_CALL(call);
    return engine == EGL_CORE_NATIVE_ENGINE ||
           egl_fail(&call, EGL_BAD_PARAMETER, "%#x is not an engine", engine);
}
