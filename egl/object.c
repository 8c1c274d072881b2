#include "egl/object.h"

#include "egl/device.h"
#include "egl/fork.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct egl_display *displays;
/* Far above the handles of configs, which are their small ids. */
static uintptr_t last_handle = 1 << 16;

void egl_lock(void)
{
    pthread_mutex_lock(&lock);
}

void egl_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void egl_call_end(struct egl_call *call)
{
    for (unsigned i = 0; i < call->held_count; i++)
        egl_object_unref(call->held[i]);
    egl_session_unref(call->session);
}

/* Displays */

struct egl_display *egl_display_get(struct egl_call *call, const struct egl_display *key)
{
    egl_watch_forks();
    egl_lock();
    struct egl_display *display = displays;
    while (display && (display->platform != key->platform || display->native != key->native))
        display = display->next;
    if (!display && (display = malloc(sizeof(*display)))) {
        *display = *key;
        display->next = displays;
        displays = display;
    }
    egl_unlock();
    return display ? display : egl_fail_null(call, EGL_BAD_ALLOC, "out of memory");
}

bool egl_find_display(struct egl_call *call, EGLDisplay handle)
{
    egl_lock();
    struct egl_display *display = displays;
    while (display && display != handle)
        display = display->next;
    if (display && (call->session = display->session))
        call->session->references++;
    egl_unlock();
    if (!display)
        return egl_fail(call, EGL_BAD_DISPLAY, "%p is not a display", handle);
    call->display = display;
    call->label = display->label;
    return true;
}

bool egl_find_session(struct egl_call *call, EGLDisplay handle)
{
    if (!egl_find_display(call, handle))
        return false;
    if (!call->session && call->display->forgotten)
        return egl_session_open(call);
    return call->session || egl_fail(call, EGL_NOT_INITIALIZED, "the display is not initialised");
}

/* Objects */

void *egl_object_ref(void *pointer)
{
    struct egl_object *object = pointer;
    if (object)
        object->references++;
    return object;
}

void egl_object_unref(void *pointer)
{
    struct egl_object *object = pointer;
    if (!object || --object->references > 0)
        return;
    struct device *device = object->device;
    object->class->destroy(object);
    egl_device_unref(device);
}

/* Needs the lock. The link holds NULL if there is no such object. */
static struct egl_object **find_link(struct egl_session *session, const struct egl_class *class,
                                     void *handle)
{
    struct egl_object **link = &session->objects;
    while (*link && ((*link)->handle != handle || (*link)->class != class))
        link = &(*link)->next;
    return link;
}

void *egl_object_lookup(struct egl_display *display, const struct egl_class *class, void *handle)
{
    egl_lock();
    void *object =
        display->session ? egl_object_ref(*find_link(display->session, class, handle)) : NULL;
    egl_unlock();
    return object;
}

static void refuse_handle(struct egl_call *call, const struct egl_class *class, void *handle)
{
    egl_report(call, class->bad_handle, "this display has no %s %p", class->name, handle);
}

void *egl_find(struct egl_call *call, const struct egl_class *class, void *handle)
{
    struct egl_object *object = egl_object_lookup(call->display, class, handle);
    if (!object) {
        call->label = NULL;
        refuse_handle(call, class, handle);
        return NULL;
    }
    if (call->held_count == 0)
        call->label = object->label;
    call->held[call->held_count++] = object;
    return object;
}

void *egl_add(struct egl_call *call, const struct egl_class *class, struct egl_object *object)
{
    object->class = class;
    object->references = 1;
    object->display = call->display;
    object->device = egl_device_ref(call->session->device);
    egl_lock();
    void *handle = object->handle = (void *)++last_handle;
    object->next = call->session->objects;
    call->session->objects = object;
    egl_unlock();
    return handle;
}

static void close_object(struct egl_object *object)
{
    if (object->class->close)
        object->class->close(object);
    egl_object_unref(object);
}

bool egl_remove(struct egl_call *call, const struct egl_class *class, void *handle)
{
    egl_lock();
    struct egl_object **link = find_link(call->session, class, handle), *object = *link;
    if (object)
        *link = object->next;
    egl_unlock();
    if (!object) {
        refuse_handle(call, class, handle);
        return false;
    }
    close_object(object);
    return true;
}

/* Sessions */

bool egl_session_open(struct egl_call *call)
{
    struct egl_display *display = call->display;
    struct egl_session *session = calloc(1, sizeof(*session));
    if (!session)
        return egl_fail(call, EGL_NOT_INITIALIZED, "out of memory");
    /* The call's reference frees it, unless the display takes one too. */
    session->references = 1;
    call->session = session;
    struct util_error error;
    session->device = egl_device_open(&error);
    session->winsys = session->device ? display->connect(display->native, &error) : NULL;
    if (!session->winsys)
        return egl_fail(call, EGL_NOT_INITIALIZED, "%s", error.message);
    egl_configs_init(&session->configs, session->device, session->winsys);

    egl_lock();
    if (!display->session) {
        display->session = session;
        session->references++;
    }
    egl_unlock();
    return true;
}

void egl_forget_sessions(void)
{
    for (struct egl_display *display = displays; display; display = display->next) {
        if (display->session)
            display->forgotten = true;
        display->session = NULL;
    }
}

void egl_session_close(struct egl_session *session)
{
    egl_lock();
    struct egl_object *object = session->objects;
    session->objects = NULL;
    egl_unlock();
    while (object) {
        struct egl_object *next = object->next;
        close_object(object);
        object = next;
    }
}

void egl_session_unref(struct egl_session *session)
{
    if (!session || --session->references > 0)
        return;
    /* A call that overlapped eglTerminate may have added an object since. */
    egl_session_close(session);
    if (session->winsys)
        session->winsys->impl->destroy(session->winsys);
    if (session->device)
        egl_device_unref(session->device);
    free(session);
}

/* Attribute lists */

bool egl_attributes_next(struct egl_attributes *list)
{
    if (list->narrow && *list->narrow != EGL_NONE) {
        list->name = *list->narrow++;
        /* No attribute is negative, and a list may end with such a name. */
        list->value = list->name > 0 ? *list->narrow++ : 0;
        return true;
    }
    if (list->wide && *list->wide != EGL_NONE) {
        list->name = *list->wide++;
        list->value = list->name > 0 ? *list->wide++ : 0;
        return true;
    }
    return false;
}

bool egl_attributes_refuse(struct egl_call *call, const struct egl_attributes *list)
{
    return egl_fail(call, EGL_BAD_ATTRIBUTE, "attribute %#lx with value %#lx is not valid here",
                    (unsigned long)list->name, (unsigned long)list->value);
}
