/* Objects, and the tables that name them. */
#include "gles/context.h"

#include <stdlib.h>
#include <string.h>

void *gles_object_create(const struct gles_class *class)
{
    struct gles_object *object = calloc(1, class->size);
    if (!object)
        return NULL;
    object->class = class;
    object->references = 1;
    if (class->init)
        class->init(object);
    return object;
}

void *gles_object_ref(void *object)
{
    if (object)
        ((struct gles_object *)object)->references++;
    return object;
}

void gles_object_unref(void *object)
{
    struct gles_object *base = object;
    if (!base || --base->references)
        return;
    base->class->finish(base);
    free(base->label);
    free(base);
}

static uint32_t first_slot(const struct gles_names *names, GLuint name)
{
    return (uint32_t)((uint64_t)(name * 2654435769u) * names->capacity >> 32);
}

/* The slot that holds the name, or else the free one where it belongs. */
static uint32_t probe(const struct gles_names *names, GLuint name)
{
    uint32_t slot = first_slot(names, name);
    while (names->slots[slot] && names->slots[slot]->name != name)
        slot = (slot + 1) & (names->capacity - 1);
    return slot;
}

static struct gles_object *look_up(const struct gles_names *names, GLuint name)
{
    return names->count ? names->slots[probe(names, name)] : NULL;
}

bool gles_names_contain(const struct gles_names *names, GLuint name)
{
    return look_up(names, name) != NULL;
}

void *gles_names_find(const struct gles_names *names, GLuint name)
{
    struct gles_object *object = look_up(names, name);
    return object && object->exists ? object : NULL;
}

static bool grow(struct gles_names *names)
{
    struct gles_names grown = *names;
    grown.capacity = names->capacity ? names->capacity * 2 : 16;
    grown.slots = grown.capacity ? calloc(grown.capacity, sizeof(*grown.slots)) : NULL;
    if (!grown.slots)
        return false;
    for (uint32_t i = 0; i < names->capacity; i++)
        if (names->slots[i])
            grown.slots[probe(&grown, names->slots[i]->name)] = names->slots[i];
    free(names->slots);
    *names = grown;
    return true;
}

static struct gles_object *add(struct gles_context *context, struct gles_names *names,
                               const struct gles_class *class, GLuint name)
{
    struct gles_object *object = NULL;
    if (names->count < names->capacity / 2 || grow(names))
        object = gles_object_create(class);
    if (!object) {
        gles_error(context, GL_OUT_OF_MEMORY, "there is no memory for a %s", class->noun);
        return NULL;
    }
    object->name = name;
    names->slots[probe(names, name)] = object;
    names->count++;
    return object;
}

void gles_names_remove(struct gles_names *names, GLuint name)
{
    struct gles_object *object = look_up(names, name);
    if (!object)
        return;
    /* Later entries of the run move up, so that no probe stops early at the hole. */
    uint32_t mask = names->capacity - 1, hole = probe(names, name);
    for (uint32_t slot = (hole + 1) & mask; names->slots[slot]; slot = (slot + 1) & mask) {
        uint32_t first = first_slot(names, names->slots[slot]->name);
        if (((slot - first) & mask) >= ((slot - hole) & mask)) {
            names->slots[hole] = names->slots[slot];
            hole = slot;
        }
    }
    names->slots[hole] = NULL;
    names->count--;
    gles_object_unref(object);
}

void gles_names_finish(struct gles_names *names)
{
    for (uint32_t i = 0; i < names->capacity; i++)
        gles_object_unref(names->slots[i]);
    free(names->slots);
}

bool gles_names_generate(struct gles_context *context, struct gles_names *names,
                         const struct gles_class *class, GLsizei count, GLuint *generated)
{
    if (!gles_check_not_negative(context, "n", count) || !generated)
        return false;
    for (GLsizei i = 0; i < count; i++) {
        do
            names->last++;
        while (!names->last || look_up(names, names->last));
        if (!add(context, names, class, names->last)) {
            while (i--)
                gles_names_remove(names, generated[i]);
            return false;
        }
        generated[i] = names->last;
    }
    return true;
}

void *gles_names_obtain(struct gles_context *context, struct gles_names *names,
                        const struct gles_class *class, GLuint name)
{
    struct gles_object *object = look_up(names, name);
    if (!object)
        object = add(context, names, class, name);
    if (object)
        object->exists = true;
    return object;
}

void gles_names_delete(struct gles_context *context, struct gles_names *names, GLsizei count,
                       const GLuint *deleted,
                       void (*unbind)(struct gles_context *context, struct gles_object *object))
{
    if (!gles_check_not_negative(context, "n", count) || !deleted)
        return;
    for (GLsizei i = 0; i < count; i++) {
        struct gles_object *object = gles_names_find(names, deleted[i]);
        if (object)
            unbind(context, object);
        gles_names_remove(names, deleted[i]);
    }
}

void gles_return_text(const char *text, GLsizei capacity, GLsizei *length, GLchar *buffer)
{
    size_t written = 0;
    if (buffer && capacity > 0) {
        written = strnlen(text, (size_t)capacity - 1);
        memcpy(buffer, text, written);
        buffer[written] = '\0';
    }
    if (length)
        *length = (GLsizei)written;
}
