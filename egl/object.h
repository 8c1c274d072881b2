/*
 * Displays, the objects that belong to them, and the frame of an EGL call.
 *
 * One lock guards the tables of handles and who has what current. It is held only for moments, and
 * never across a call into gles/, winsys/ or the program. A call keeps what it has looked up alive
 * by reference, so another thread may destroy an object or terminate the display at any time.
 */
#pragma once

#include "egl/api.h"
#include "egl/config.h"

void egl_lock(void);
void egl_unlock(void);

struct egl_object;

struct egl_class {
    const char *name;
    EGLint bad_handle;                        /* the error for a handle that is not one */
    void (*close)(struct egl_object *object); /* if set, called when the handle ends */
    void (*destroy)(struct egl_object *object);
};

/* The first member of a context, surface, image or sync. */
struct egl_object {
    const struct egl_class *class;
    void *handle; /* a number that is not used again, so that a stale one is refused */
    _Atomic uint32_t references;
    struct egl_display *display;
    struct device *device; /* referenced, since the object may outlive eglTerminate */
    _Atomic(EGLLabelKHR) label;
    struct egl_object *next;
};

/* What a display has between eglInitialize and eglTerminate. Only `objects` changes. */
struct egl_session {
    _Atomic uint32_t references;
    struct device *device;
    struct winsys_display *winsys;
    struct egl_configs configs;
    struct egl_object *objects;
};

/* Never freed, as EGL requires. Its address is its handle. */
struct egl_display {
    EGLenum platform;
    void *native;
    winsys_connect *connect;
    struct egl_session *session; /* NULL unless initialised */
    _Atomic bool forgotten; /* it counts as initialised, and opens a session when it needs one */
    _Atomic(EGLLabelKHR) label;
    struct egl_display *next;
};

struct egl_call {
    const char *function;
    EGLLabelKHR label; /* of the object that an error would be about */
    struct egl_display *display;
    struct egl_session *session;
    struct egl_object *held[3];
    unsigned held_count;
};

/* Opens an entry point: clears the thread's error, and declares `call`, whose references are
 * dropped on return. */
#define EGL_CALL(call)                                                                             \
    __attribute__((cleanup(egl_call_end))) struct egl_call call = egl_call_begin(__func__)
struct egl_call egl_call_begin(const char *function);
void egl_call_end(struct egl_call *call);

/* Sets the thread's error, and tells whoever asked for its cause. Do not hold the lock. */
void egl_report(struct egl_call *call, EGLint error, const char *format, ...) UTIL_PRINTF(3, 4);
#define egl_fail(...) (egl_report(__VA_ARGS__), false)
#define egl_fail_null(...) (egl_report(__VA_ARGS__), NULL)

/* Those that take a call set the error when they fail. */

/* Finds or makes the display that has the key's platform and native display. */
struct egl_display *egl_display_get(struct egl_call *call, const struct egl_display *key);
/* Sets `call->display`, and `call->session` if it is initialised. */
bool egl_find_display(struct egl_call *call, EGLDisplay handle);
/* The same, for a display that must be initialised. */
bool egl_find_session(struct egl_call *call, EGLDisplay handle);
/* The object lives until the call ends. These three need the call's session. */
void *egl_find(struct egl_call *call, const struct egl_class *class, void *handle);
/* Gives a new object its handle, which is returned. */
void *egl_add(struct egl_call *call, const struct egl_class *class, struct egl_object *object);
bool egl_remove(struct egl_call *call, const struct egl_class *class, void *handle);

/* Returns a reference or NULL, for use outside an EGL call. */
void *egl_object_lookup(struct egl_display *display, const struct egl_class *class, void *handle);
/* Both take a pointer to any kind of object, or NULL. */
void *egl_object_ref(void *pointer);
void egl_object_unref(void *pointer);

/* Gives the call and its display a new session. */
bool egl_session_open(struct egl_call *call);
/* Takes every display's session away, and never touches it again. */
void egl_forget_sessions(void);
/* Ends every handle. An object that is current lives on until it is released. */
void egl_session_close(struct egl_session *session);
void egl_session_unref(struct egl_session *session);

extern const struct egl_class egl_context_class, egl_surface_class, egl_image_class, egl_sync_class;

/* A list of names and values in either of EGL's two widths. With neither set, it is empty. */
struct egl_attributes {
    const EGLint *narrow;
    const EGLAttrib *wide;
    EGLAttrib name, value;
};

/* Moves to the next pair, if there is one. */
bool egl_attributes_next(struct egl_attributes *list);
/* Refuses the current pair with EGL_BAD_ATTRIBUTE. */
bool egl_attributes_refuse(struct egl_call *call, const struct egl_attributes *list);

/* The image that a list for EGL_LINUX_DMA_BUF_EXT describes. It needs the call's session. */
struct device_resource *egl_dma_buf_import(struct egl_call *call, struct egl_attributes list);

static inline bool egl_is_boolean(EGLAttrib value)
{
    return value == EGL_TRUE || value == EGL_FALSE;
}
