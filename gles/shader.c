/* Shader objects, and what they have in common with programs. */
#include "gles/context.h"
#include "util/log.h"

#include <string.h>

void *gles_glsl_create(struct gles_context *context, const struct gles_class *class)
{
    GLuint name;
    if (!gles_names_generate(context, &context->share->programs, class, 1, &name))
        return NULL;
    return gles_names_obtain(context, &context->share->programs, class, name);
}

void *gles_glsl_find(struct gles_context *context, const struct gles_class *class, GLuint name)
{
    struct gles_object *object = gles_names_find(&context->share->programs, name);
    if (!gles_check(context, object, GL_INVALID_VALUE, "%u is no %s", name, class->noun) ||
        !gles_check(context, object->class == class, GL_INVALID_OPERATION, "%u is a %s, not a %s",
                    name, object->class->noun, class->noun))
        return NULL;
    return object;
}

static void remove_if_unused(struct gles_context *context, struct gles_glsl_object *object)
{
    if (!object->deleted || object->users)
        return;
    if (object->object.class == &gles_program_class)
        gles_program_detach_all(context, (struct gles_program *)object);
    gles_names_remove(&context->share->programs, object->object.name);
}

void gles_glsl_delete(struct gles_context *context, const struct gles_class *class, GLuint name)
{
    struct gles_glsl_object *object = name ? gles_glsl_find(context, class, name) : NULL;
    if (!object)
        return;
    object->deleted = true;
    remove_if_unused(context, object);
}

void gles_glsl_release(struct gles_context *context, struct gles_glsl_object *object)
{
    if (!object)
        return;
    object->users--;
    remove_if_unused(context, object);
    gles_object_unref(object);
}

void gles_glsl_get_log(struct gles_context *context, const struct gles_class *class, GLuint name,
                       GLsizei capacity, GLsizei *length, GLchar *buffer)
{
    if (!gles_check_not_negative(context, "bufSize", capacity))
        return;
    const struct gles_glsl_object *object = gles_glsl_find(context, class, name);
    if (object)
        gles_return_text(util_text_string(&object->log), capacity, length, buffer);
}

static void finish_shader(struct gles_object *object)
{
    struct gles_shader *shader = (struct gles_shader *)object;
    util_text_finish(&shader->base.log);
    util_text_finish(&shader->source);
    compiler_shader_unref(shader->compiled);
}

const struct gles_class gles_shader_class = {"shader", sizeof(struct gles_shader), NULL,
                                             finish_shader};

static bool check_type(struct gles_context *context, GLenum type)
{
    return gles_check_enum(context, type == GL_VERTEX_SHADER || type == GL_FRAGMENT_SHADER,
                           "shader type", type);
}

GLuint gles_create_shader(struct gles_context *context, GLenum type)
{
    GLES_LOCKED(context);
    struct gles_shader *shader =
        check_type(context, type) ? gles_glsl_create(context, &gles_shader_class) : NULL;
    if (!shader)
        return 0;
    shader->stage = type == GL_VERTEX_SHADER ? COMPILER_VERTEX : COMPILER_FRAGMENT;
    return shader->base.object.name;
}

void gles_delete_shader(struct gles_context *context, GLuint shader)
{
    GLES_LOCKED(context);
    gles_glsl_delete(context, &gles_shader_class, shader);
}

GLboolean gles_is_shader(struct gles_context *context, GLuint shader)
{
    GLES_LOCKED(context);
    const struct gles_object *object = gles_names_find(&context->share->programs, shader);
    return object && object->class == &gles_shader_class;
}

void gles_shader_source(struct gles_context *context, GLuint shader, GLsizei count,
                        const GLchar *const *string, const GLint *length)
{
    GLES_LOCKED(context);
    struct gles_shader *object = gles_glsl_find(context, &gles_shader_class, shader);
    if (!object || !gles_check_not_negative(context, "count", count))
        return;
    for (GLsizei i = 0; i < count; i++)
        if (!gles_check(context, string && string[i], GL_INVALID_VALUE, "string %d is NULL", i))
            return;

    struct util_text source = {0};
    for (GLsizei i = 0; i < count; i++) {
        /* Programs often count the terminator in a length. */
        size_t limit = length && length[i] >= 0 ? (size_t)length[i] : INT32_MAX;
        util_text_append(&source, string[i], strnlen(string[i], limit));
    }
    if (!gles_check_memory(context, !source.failed && source.length < INT32_MAX))
        return util_text_finish(&source);
    util_text_finish(&object->source);
    object->source = source;
    object->has_source = true;
}

struct compiler_shader *gles_compile(struct gles_context *context, enum compiler_stage stage,
                                     const char *source, size_t length, struct util_text *log)
{
    const char *noun = stage == COMPILER_VERTEX ? "vertex" : "fragment";
    struct compiler_shader *compiled = NULL;
    enum util_status status =
        compiler_shader_create(stage, source, length, &context->caps->shader, log, &compiled);
    util_debug(UTIL_DEBUG_SHADERS, "%s shader:\n%.*s\n%s", noun, (int)length, source,
               util_text_string(log));
    if (status == UTIL_OK)
        return compiled;
    log->failed |= status == UTIL_OUT_OF_MEMORY;
    if (!log->failed)
        gles_message(context, GLES_MESSAGE_COMPILE_FAILED, "the %s shader is not valid: %s", noun,
                     util_text_string(log));
    return NULL;
}

/* The lock is released meanwhile, so that a thread which compiles holds up no thread that draws. */
void gles_compile_shader(struct gles_context *context, GLuint shader)
{
    GLES_LOCKED(context);
    struct gles_shader *object = gles_glsl_find(context, &gles_shader_class, shader);
    if (!object)
        return;
    struct util_text source = {0}, log = {0};
    util_text_append(&source, util_text_string(&object->source), object->source.length);
    if (!gles_check_memory(context, !source.failed))
        return util_text_finish(&source);

    gles_object_ref(object);
    gles_unlock(context);
    struct compiler_shader *compiled =
        gles_compile(context, object->stage, util_text_string(&source), source.length, &log);
    util_text_finish(&source);
    gles_lock(context);

    if (gles_check_memory(context, compiled || !log.failed)) {
        compiler_shader_unref(object->compiled);
        object->compiled = compiled;
        util_text_finish(&object->base.log);
        object->base.log = log;
    } else {
        util_text_finish(&log);
    }
    gles_object_unref(object);
}

/* The compiler keeps nothing between shaders. */
void gles_release_shader_compiler(struct gles_context *context UTIL_UNUSED)
{
}

void gles_shader_binary(struct gles_context *context, GLsizei count,
                        const GLuint *shaders UTIL_UNUSED, GLenum binaryFormat,
                        const void *binary UTIL_UNUSED, GLsizei length)
{
    if (gles_check_not_negative(context, "count or length", count | length))
        gles_bad_enum(context, "binaryFormat", binaryFormat);
}

void gles_get_shaderiv(struct gles_context *context, GLuint shader, GLenum pname, GLint *params)
{
    GLES_LOCKED(context);
    const struct gles_shader *object = gles_glsl_find(context, &gles_shader_class, shader);
    if (!object)
        return;
    switch (pname) {
    case GL_SHADER_TYPE:
        *params = object->stage == COMPILER_VERTEX ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER;
        break;
    case GL_DELETE_STATUS:
        *params = object->base.deleted;
        break;
    case GL_COMPILE_STATUS:
        *params = object->compiled != NULL;
        break;
    case GL_INFO_LOG_LENGTH:
        *params = object->base.log.length ? (GLint)object->base.log.length + 1 : 0;
        break;
    case GL_SHADER_SOURCE_LENGTH:
        *params = object->has_source ? (GLint)object->source.length + 1 : 0;
        break;
    default:
        gles_bad_enum(context, "pname", pname);
    }
}

void gles_get_shader_info_log(struct gles_context *context, GLuint shader, GLsizei bufSize,
                              GLsizei *length, GLchar *infoLog)
{
    GLES_LOCKED(context);
    gles_glsl_get_log(context, &gles_shader_class, shader, bufSize, length, infoLog);
}

void gles_get_shader_source(struct gles_context *context, GLuint shader, GLsizei bufSize,
                            GLsizei *length, GLchar *source)
{
    GLES_LOCKED(context);
    if (!gles_check_not_negative(context, "bufSize", bufSize))
        return;
    const struct gles_shader *object = gles_glsl_find(context, &gles_shader_class, shader);
    if (object)
        gles_return_text(util_text_string(&object->source), bufSize, length, source);
}

/* These are the least that any variant computes with: the compiler may narrow low and medium. */
void gles_get_shader_precision_format(struct gles_context *context, GLenum shadertype,
                                      GLenum precisiontype, GLint *range, GLint *precision)
{
    static const struct {
        GLint low, high, bits;
    } formats[] = {{1, 1, 8}, {15, 15, 10}, {127, 127, 23}, {15, 14, 0}, {15, 14, 0}, {31, 30, 0}};
    uint32_t index = precisiontype - GL_LOW_FLOAT;
    if (!check_type(context, shadertype) ||
        !gles_check_enum(context, index < UTIL_COUNT(formats), "precisiontype", precisiontype))
        return;
    bool absent = shadertype == GL_FRAGMENT_SHADER &&
                  !context->caps->shader.fragment_high_precision &&
                  (precisiontype == GL_HIGH_FLOAT || precisiontype == GL_HIGH_INT);
    /* A device without highp in fragments computes with integers in its floats. */
    GLint exact = INT32_MAX;
    if (!context->caps->shader.fragment_high_precision && precisiontype >= GL_LOW_INT)
        exact = shadertype == GL_FRAGMENT_SHADER ? 11 : 24;
    range[0] = absent ? 0 : UTIL_MIN(formats[index].low, exact);
    range[1] = absent ? 0 : UTIL_MIN(formats[index].high, exact);
    *precision = absent ? 0 : formats[index].bits;
}
