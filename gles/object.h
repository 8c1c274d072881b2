/*
 * What all GL objects have in common: a name, a label and a count of references.
 *
 * References are atomic. Everything else in a shared object or table is guarded by the share
 * group's lock.
 */
#pragma once

#include "gles/gles_entry_points.h"
#include "util/macros.h"

struct gles_object;

struct gles_class {
    const char *noun;
    size_t size;
    void (*init)(struct gles_object *object); /* may be NULL; the object starts as zeros */
    void (*finish)(struct gles_object *object);
};

/* The first member of every object. */
struct gles_object {
    const struct gles_class *class;
    _Atomic uint32_t references;
    GLuint name;
    bool exists; /* a generated name is no object to glIs* until it is first bound */
    char *label;
};

/* A hash table that holds a reference to each of its objects. Zero is empty. */
struct gles_names {
    struct gles_object **slots;
    uint32_t count, capacity;
    GLuint last; /* the name most recently given out */
};

/* Returns an object without a name, or NULL when out of memory. */
void *gles_object_create(const struct gles_class *class);
/* Both accept NULL. */
void *gles_object_ref(void *object);
void gles_object_unref(void *object);

/* Makes a pointer that holds a reference hold another object. */
#define GLES_ASSIGN(pointer, object)                                                               \
    do {                                                                                           \
        void *previous_object = (pointer);                                                         \
        (pointer) = gles_object_ref(object);                                                       \
        gles_object_unref(previous_object);                                                        \
    } while (0)

/* Returns NULL for a name that is unused, or only generated. */
void *gles_names_find(const struct gles_names *names, GLuint name);
void gles_names_remove(struct gles_names *names, GLuint name);
void gles_names_finish(struct gles_names *names);

/* These implement glGen*, glBind* and glDelete*, with their errors. */
bool gles_names_generate(struct gles_context *context, struct gles_names *names,
                         const struct gles_class *class, GLsizei count, GLuint *generated);
/* Finds or makes the object with a name other than 0. Returns NULL when out of memory. */
void *gles_names_obtain(struct gles_context *context, struct gles_names *names,
                        const struct gles_class *class, GLuint name);
void gles_names_delete(struct gles_context *context, struct gles_names *names, GLsizei count,
                       const GLuint *deleted,
                       void (*unbind)(struct gles_context *context, struct gles_object *object));
/* Whether the name is generated or bound, and not deleted. */
bool gles_names_contain(const struct gles_names *names, GLuint name);

/* Returns text as GL's getters do: cut to fit, terminated, and with the length that was written. */
void gles_return_text(const char *text, GLsizei capacity, GLsizei *length, GLchar *buffer);
