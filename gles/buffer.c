/* Buffer objects, with OES_mapbuffer. */
#include "gles/context.h"

#include <string.h>

static void init_buffer(struct gles_object *object)
{
    ((struct gles_buffer *)object)->usage = GL_STATIC_DRAW;
}

static void finish_buffer(struct gles_object *object)
{
    device_resource_unref(((struct gles_buffer *)object)->resource);
}

static const struct gles_class buffer_class = {"buffer", sizeof(struct gles_buffer), init_buffer,
                                               finish_buffer};

static struct gles_buffer **binding_point(struct gles_context *context, GLenum target)
{
    if (target == GL_ARRAY_BUFFER)
        return &context->array_buffer;
    if (target == GL_ELEMENT_ARRAY_BUFFER)
        return &context->vertex_array->elements;
    gles_bad_enum(context, "target", target);
    return NULL;
}

static struct gles_buffer *bound_buffer(struct gles_context *context, GLenum target)
{
    struct gles_buffer **point = binding_point(context, target);
    if (!point || !gles_check(context, *point, GL_INVALID_OPERATION, "no buffer is bound"))
        return NULL;
    return *point;
}

static void set_mapping(struct gles_context *context, struct gles_buffer *buffer, bool mapped,
                        void *mapping)
{
    buffer->mapped = mapped;
    buffer->mapping = mapping;
    context->share->buffer_epoch++;
}

void gles_gen_buffers(struct gles_context *context, GLsizei n, GLuint *buffers)
{
    GLES_LOCKED(context);
    gles_names_generate(context, &context->share->buffers, &buffer_class, n, buffers);
}

static void unbind_buffer(struct gles_context *context, struct gles_object *object)
{
    struct gles_buffer *buffer = (struct gles_buffer *)object;
    struct gles_vertex_array *array = context->vertex_array;
    if (context->array_buffer == buffer)
        GLES_ASSIGN(context->array_buffer, NULL);
    if (array->elements == buffer)
        GLES_ASSIGN(array->elements, NULL);
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        if (array->attributes[i].buffer == buffer)
            GLES_ASSIGN(array->attributes[i].buffer, NULL);
    if (buffer->mapped)
        set_mapping(context, buffer, false, NULL);
    gles_translated_release(context);
}

void gles_delete_buffers(struct gles_context *context, GLsizei n, const GLuint *buffers)
{
    GLES_LOCKED(context);
    gles_names_delete(context, &context->share->buffers, n, buffers, unbind_buffer);
}

GLboolean gles_is_buffer(struct gles_context *context, GLuint buffer)
{
    GLES_LOCKED(context);
    return gles_names_find(&context->share->buffers, buffer) != NULL;
}

void gles_bind_buffer(struct gles_context *context, GLenum target, GLuint buffer)
{
    struct gles_buffer **point = binding_point(context, target);
    if (!point)
        return;
    GLES_LOCKED(context);
    struct gles_buffer *object =
        buffer ? gles_names_obtain(context, &context->share->buffers, &buffer_class, buffer) : NULL;
    if ((buffer && !object) || object == *point)
        return;
    GLES_ASSIGN(*point, object);
    if (target == GL_ELEMENT_ARRAY_BUFFER)
        context->dirty |= GLES_DIRTY_ATTRIBUTES;
}

static bool write_buffer(struct gles_context *context, struct device_resource *resource,
                         size_t offset, size_t size, const void *data)
{
    void *bytes = device_map_buffer(context->queue, resource, offset, size);
    if (!gles_check_memory(context, bytes))
        return false;
    memcpy(bytes, data, size);
    return true;
}

/* The storage is always new, so the call never waits for draws that read the old. */
void gles_buffer_data(struct gles_context *context, GLenum target, GLsizeiptr size,
                      const void *data, GLenum usage)
{
    bool known = usage == GL_STREAM_DRAW || usage == GL_STATIC_DRAW || usage == GL_DYNAMIC_DRAW;
    if (!gles_check_enum(context, known, "usage", usage) ||
        !gles_check_not_negative(context, "size", size))
        return;
    struct gles_buffer *buffer = bound_buffer(context, target);
    if (!buffer ||
        !gles_check(context, size <= INT32_MAX, GL_OUT_OF_MEMORY, "a buffer holds less than 2 GiB"))
        return;

    struct device_resource *resource = NULL;
    if (size) {
        struct device_resource_desc desc = {
            .target = COMPILER_TARGET_BUFFER,
            .format = UTIL_FORMAT_R8,
            .width = (uint32_t)size,
            .usage = DEVICE_USE_BUFFER,
        };
        resource = device_resource_create(context->device, &desc);
        if (!gles_check_memory(context, resource))
            return;
        if (data && !write_buffer(context, resource, 0, (size_t)size, data))
            return device_resource_unref(resource);
    }
    GLES_LOCKED(context);
    device_resource_unref(buffer->resource);
    buffer->resource = resource;
    buffer->size = (size_t)size;
    buffer->usage = usage;
    set_mapping(context, buffer, false, NULL);
}

void gles_buffer_sub_data(struct gles_context *context, GLenum target, GLintptr offset,
                          GLsizeiptr size, const void *data)
{
    GLES_LOCKED(context);
    struct gles_buffer *buffer = bound_buffer(context, target);
    if (!buffer || !gles_check_not_negative(context, "offset", offset) ||
        !gles_check_not_negative(context, "size", size) ||
        !gles_check(context, (size_t)offset + (size_t)size <= buffer->size, GL_INVALID_VALUE,
                    "the range ends beyond the buffer's %zu bytes", buffer->size) ||
        !gles_check(context, !buffer->mapped, GL_INVALID_OPERATION, "the buffer is mapped"))
        return;
    if (size && data)
        write_buffer(context, buffer->resource, (size_t)offset, (size_t)size, data);
}

void *gles_map_buffer(struct gles_context *context, GLenum target, GLenum access)
{
    GLES_LOCKED(context);
    if (!gles_check_enum(context, access == GL_WRITE_ONLY_OES, "access", access))
        return NULL;
    struct gles_buffer *buffer = bound_buffer(context, target);
    if (!buffer ||
        !gles_check(context, !buffer->mapped, GL_INVALID_OPERATION, "the buffer is mapped") ||
        !gles_check(context, buffer->size, GL_OUT_OF_MEMORY, "the buffer has no storage"))
        return NULL;
    void *mapping = device_map_buffer(context->queue, buffer->resource, 0, buffer->size);
    if (gles_check_memory(context, mapping))
        set_mapping(context, buffer, true, mapping);
    return mapping;
}

GLboolean gles_unmap_buffer(struct gles_context *context, GLenum target)
{
    GLES_LOCKED(context);
    struct gles_buffer *buffer = bound_buffer(context, target);
    if (!buffer ||
        !gles_check(context, buffer->mapped, GL_INVALID_OPERATION, "the buffer is not mapped"))
        return GL_FALSE;
    set_mapping(context, buffer, false, NULL);
    return GL_TRUE;
}

void gles_get_buffer_parameteriv(struct gles_context *context, GLenum target, GLenum pname,
                                 GLint *params)
{
    GLES_LOCKED(context);
    bool known = pname == GL_BUFFER_SIZE || pname == GL_BUFFER_USAGE ||
                 pname == GL_BUFFER_ACCESS_OES || pname == GL_BUFFER_MAPPED_OES;
    if (!gles_check_enum(context, known, "pname", pname))
        return;
    const struct gles_buffer *buffer = bound_buffer(context, target);
    if (!buffer)
        return;
    if (pname == GL_BUFFER_SIZE)
        *params = (GLint)buffer->size;
    else if (pname == GL_BUFFER_USAGE)
        *params = (GLint)buffer->usage;
    else
        *params = pname == GL_BUFFER_ACCESS_OES ? GL_WRITE_ONLY_OES : buffer->mapped;
}

void gles_get_buffer_pointerv(struct gles_context *context, GLenum target, GLenum pname,
                              void **params)
{
    GLES_LOCKED(context);
    if (!gles_check_enum(context, pname == GL_BUFFER_MAP_POINTER_OES, "pname", pname))
        return;
    const struct gles_buffer *buffer = bound_buffer(context, target);
    if (buffer)
        *params = buffer->mapping;
}
