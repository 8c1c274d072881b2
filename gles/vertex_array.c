/* Vertex attributes, and OES_vertex_array_object. */
#include "gles/context.h"

#include <string.h>

/* ES 3.0's value for GL_HALF_FLOAT, which GTK 4 passes to ES 2.0 as well. */
enum { CORE_HALF_FLOAT = 0x140B };

static const struct attribute_type {
    GLenum name;
    uint8_t type;
    bool integer;
} attribute_types[] = {
    {GL_FLOAT, COMPILER_ATTRIBUTE_FLOAT, false},
    {GL_UNSIGNED_BYTE, COMPILER_ATTRIBUTE_UINT8, true},
    {GL_BYTE, COMPILER_ATTRIBUTE_INT8, true},
    {GL_UNSIGNED_SHORT, COMPILER_ATTRIBUTE_UINT16, true},
    {GL_SHORT, COMPILER_ATTRIBUTE_INT16, true},
    {GL_FIXED, COMPILER_ATTRIBUTE_FIXED, false},
    {GL_HALF_FLOAT_OES, COMPILER_ATTRIBUTE_HALF, false},
    {CORE_HALF_FLOAT, COMPILER_ATTRIBUTE_HALF, false},
};

static void init_vertex_array(struct gles_object *object)
{
    struct gles_vertex_array *array = (struct gles_vertex_array *)object;
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        array->attributes[i] = (struct gles_attribute){.size = 4, .type = GL_FLOAT};
}

static void finish_vertex_array(struct gles_object *object)
{
    struct gles_vertex_array *array = (struct gles_vertex_array *)object;
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        gles_object_unref(array->attributes[i].buffer);
    gles_object_unref(array->elements);
}

const struct gles_class gles_vertex_array_class = {"vertex array", sizeof(struct gles_vertex_array),
                                                   init_vertex_array, finish_vertex_array};

void gles_gen_vertex_arrays(struct gles_context *context, GLsizei n, GLuint *arrays)
{
    gles_names_generate(context, &context->vertex_arrays, &gles_vertex_array_class, n, arrays);
}

void gles_bind_vertex_array(struct gles_context *context, GLuint array)
{
    struct gles_names *names = &context->vertex_arrays;
    if (!gles_check(context, !array || gles_names_contain(names, array), GL_INVALID_OPERATION,
                    "%u was not generated, or was deleted", array))
        return;
    struct gles_vertex_array *object =
        array ? gles_names_obtain(context, names, &gles_vertex_array_class, array)
              : context->default_vertex_array;
    if (object == context->vertex_array)
        return;
    GLES_ASSIGN(context->vertex_array, object);
    context->dirty |= GLES_DIRTY_ATTRIBUTES;
}

static void unbind_vertex_array(struct gles_context *context, struct gles_object *object)
{
    if (&context->vertex_array->object == object)
        gles_bind_vertex_array(context, 0);
}

void gles_delete_vertex_arrays(struct gles_context *context, GLsizei n, const GLuint *arrays)
{
    gles_names_delete(context, &context->vertex_arrays, n, arrays, unbind_vertex_array);
}

GLboolean gles_is_vertex_array(struct gles_context *context, GLuint array)
{
    return gles_names_find(&context->vertex_arrays, array) != NULL;
}

static bool check_index(struct gles_context *context, GLuint index)
{
    return gles_check(context, index < context->caps->shader.vertex_attributes, GL_INVALID_VALUE,
                      "attribute %u is not below GL_MAX_VERTEX_ATTRIBS", index);
}

void gles_vertex_attrib_pointer(struct gles_context *context, GLuint index, GLint size, GLenum type,
                                GLboolean normalized, GLsizei stride, const void *pointer)
{
    const struct attribute_type *found = attribute_types;
    const struct attribute_type *end = attribute_types + UTIL_COUNT(attribute_types);
    while (found < end && found->name != type)
        found++;
    struct gles_buffer *buffer = context->array_buffer;
    if (!check_index(context, index) ||
        !gles_check(context, size >= 1 && size <= 4, GL_INVALID_VALUE, "size is not 1 to 4") ||
        !gles_check_enum(context, found < end, "type", type) ||
        !gles_check_not_negative(context, "stride", stride) ||
        !gles_check(context, buffer || !pointer || !context->vertex_array->object.name,
                    GL_INVALID_OPERATION, "a vertex array object takes its data from buffers only"))
        return;

    struct gles_attribute *attribute = &context->vertex_array->attributes[index];
    if (attribute->buffer != buffer)
        GLES_ASSIGN(attribute->buffer, buffer);
    attribute->pointer = pointer;
    attribute->in_memory = !buffer && pointer;
    attribute->size = size;
    attribute->type = type;
    attribute->stride = stride;
    attribute->normalized = normalized;
    attribute->format = (struct compiler_attribute){
        .type = found->type,
        .mode = normalized && found->integer ? COMPILER_ATTRIBUTE_NORMALIZED
                                             : COMPILER_ATTRIBUTE_SCALED,
        .count = (uint8_t)size,
    };
    attribute->step = stride ? (uint32_t)stride : compiler_attribute_bytes(attribute->format);
    context->dirty |= GLES_DIRTY_ATTRIBUTES;
}

static void set_enabled(struct gles_context *context, GLuint index, bool enabled)
{
    if (!check_index(context, index) || context->vertex_array->attributes[index].enabled == enabled)
        return;
    context->vertex_array->attributes[index].enabled = enabled;
    context->dirty |= GLES_DIRTY_ATTRIBUTES;
}

void gles_enable_vertex_attrib_array(struct gles_context *context, GLuint index)
{
    set_enabled(context, index, true);
}

void gles_disable_vertex_attrib_array(struct gles_context *context, GLuint index)
{
    set_enabled(context, index, false);
}

/* Nothing becomes dirty, because a device reads the values from here at each draw. */
void gles_vertex_attrib4f(struct gles_context *context, GLuint index, GLfloat x, GLfloat y,
                          GLfloat z, GLfloat w)
{
    if (check_index(context, index))
        memcpy(context->attribute_values[index], (float[]){x, y, z, w}, 4 * sizeof(float));
}

void gles_vertex_attrib3f(struct gles_context *context, GLuint index, GLfloat x, GLfloat y,
                          GLfloat z)
{
    gles_vertex_attrib4f(context, index, x, y, z, 1);
}

void gles_vertex_attrib2f(struct gles_context *context, GLuint index, GLfloat x, GLfloat y)
{
    gles_vertex_attrib4f(context, index, x, y, 0, 1);
}

void gles_vertex_attrib1f(struct gles_context *context, GLuint index, GLfloat x)
{
    gles_vertex_attrib4f(context, index, x, 0, 0, 1);
}

static void set_values(struct gles_context *context, GLuint index, const GLfloat *v, size_t count)
{
    if (!check_index(context, index) || !v)
        return;
    gles_vertex_attrib4f(context, index, 0, 0, 0, 1);
    memcpy(context->attribute_values[index], v, count * sizeof(*v));
}

void gles_vertex_attrib1fv(struct gles_context *context, GLuint index, const GLfloat *v)
{
    set_values(context, index, v, 1);
}

void gles_vertex_attrib2fv(struct gles_context *context, GLuint index, const GLfloat *v)
{
    set_values(context, index, v, 2);
}

void gles_vertex_attrib3fv(struct gles_context *context, GLuint index, const GLfloat *v)
{
    set_values(context, index, v, 3);
}

void gles_vertex_attrib4fv(struct gles_context *context, GLuint index, const GLfloat *v)
{
    set_values(context, index, v, 4);
}

/* Returns how many values there are, which is 0 after an error. */
static unsigned query_attribute(struct gles_context *context, GLuint index, GLenum pname,
                                double values[4])
{
    if (!check_index(context, index))
        return 0;
    const struct gles_attribute *attribute = &context->vertex_array->attributes[index];
    switch (pname) {
    case GL_CURRENT_VERTEX_ATTRIB:
        for (unsigned i = 0; i < 4; i++)
            values[i] = context->attribute_values[index][i];
        return 4;
    case GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING:
        values[0] = attribute->buffer ? attribute->buffer->object.name : 0;
        return 1;
    case GL_VERTEX_ATTRIB_ARRAY_ENABLED:
        values[0] = attribute->enabled;
        return 1;
    case GL_VERTEX_ATTRIB_ARRAY_SIZE:
        values[0] = attribute->size;
        return 1;
    case GL_VERTEX_ATTRIB_ARRAY_STRIDE:
        values[0] = attribute->stride;
        return 1;
    case GL_VERTEX_ATTRIB_ARRAY_TYPE:
        values[0] = attribute->type;
        return 1;
    case GL_VERTEX_ATTRIB_ARRAY_NORMALIZED:
        values[0] = attribute->normalized;
        return 1;
    default:
        gles_bad_enum(context, "pname", pname);
        return 0;
    }
}

void gles_get_vertex_attribfv(struct gles_context *context, GLuint index, GLenum pname,
                              GLfloat *params)
{
    double values[4];
    for (unsigned i = query_attribute(context, index, pname, values); i--;)
        params[i] = (float)values[i];
}

void gles_get_vertex_attribiv(struct gles_context *context, GLuint index, GLenum pname,
                              GLint *params)
{
    double values[4];
    for (unsigned i = query_attribute(context, index, pname, values); i--;)
        params[i] =
            pname == GL_CURRENT_VERTEX_ATTRIB ? gles_round(values[i]) : (GLint)(int64_t)values[i];
}

void gles_get_vertex_attrib_pointerv(struct gles_context *context, GLuint index, GLenum pname,
                                     void **pointer)
{
    if (check_index(context, index) &&
        gles_check_enum(context, pname == GL_VERTEX_ATTRIB_ARRAY_POINTER, "pname", pname))
        *pointer = (void *)context->vertex_array->attributes[index].pointer;
}
