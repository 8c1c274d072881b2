/* Program objects: their shaders, linking, use and attributes. */
#include "gles/context.h"
#include "util/log.h"

#include <string.h>

static void finish_program(struct gles_object *object)
{
    struct gles_program *program = (struct gles_program *)object;
    for (unsigned stage = 0; stage < 2; stage++)
        gles_object_unref(program->shaders[stage]);
    gles_bindings_finish(&program->bindings);
    gles_object_unref(program->executable);
    util_text_finish(&program->base.log);
}

const struct gles_class gles_program_class = {"program", sizeof(struct gles_program), NULL,
                                              finish_program};

static struct gles_program *find_program(struct gles_context *context, GLuint name)
{
    return gles_glsl_find(context, &gles_program_class, name);
}

struct gles_executable *gles_find_executable(struct gles_context *context, GLuint program)
{
    const struct gles_program *object = find_program(context, program);
    if (!object || !gles_check(context, object->executable, GL_INVALID_OPERATION,
                               "program %u is not linked", program))
        return NULL;
    return object->executable;
}

GLuint gles_create_program(struct gles_context *context)
{
    GLES_LOCKED(context);
    const struct gles_object *object = gles_glsl_create(context, &gles_program_class);
    return object ? object->name : 0;
}

void gles_delete_program(struct gles_context *context, GLuint program)
{
    GLES_LOCKED(context);
    gles_glsl_delete(context, &gles_program_class, program);
}

GLboolean gles_is_program(struct gles_context *context, GLuint program)
{
    GLES_LOCKED(context);
    const struct gles_object *object = gles_names_find(&context->share->programs, program);
    return object && object->class == &gles_program_class;
}

void gles_attach_shader(struct gles_context *context, GLuint program, GLuint shader)
{
    GLES_LOCKED(context);
    struct gles_program *object = find_program(context, program);
    struct gles_shader *added = object ? gles_glsl_find(context, &gles_shader_class, shader) : NULL;
    if (!added || !gles_check(context, !object->shaders[added->stage], GL_INVALID_OPERATION,
                              "program %u has a shader of this type already", program))
        return;
    object->shaders[added->stage] = gles_object_ref(added);
    added->base.users++;
}

static void detach(struct gles_context *context, struct gles_program *program, unsigned stage)
{
    gles_glsl_release(context, (struct gles_glsl_object *)program->shaders[stage]);
    program->shaders[stage] = NULL;
}

void gles_program_detach_all(struct gles_context *context, struct gles_program *program)
{
    for (unsigned stage = 0; stage < 2; stage++)
        detach(context, program, stage);
}

void gles_detach_shader(struct gles_context *context, GLuint program, GLuint shader)
{
    GLES_LOCKED(context);
    struct gles_program *object = find_program(context, program);
    struct gles_shader *found = object ? gles_glsl_find(context, &gles_shader_class, shader) : NULL;
    if (found && gles_check(context, object->shaders[found->stage] == found, GL_INVALID_OPERATION,
                            "shader %u is not attached to program %u", shader, program))
        detach(context, object, found->stage);
}

void gles_get_attached_shaders(struct gles_context *context, GLuint program, GLsizei maxCount,
                               GLsizei *count, GLuint *shaders)
{
    GLES_LOCKED(context);
    if (!gles_check_not_negative(context, "maxCount", maxCount))
        return;
    const struct gles_program *object = find_program(context, program);
    if (!object)
        return;
    GLsizei written = 0;
    for (unsigned stage = 0; stage < 2; stage++)
        if (object->shaders[stage] && shaders && written < maxCount)
            shaders[written++] = object->shaders[stage]->base.object.name;
    if (count)
        *count = written;
}

void gles_bind_attrib_location(struct gles_context *context, GLuint program, GLuint index,
                               const GLchar *name)
{
    GLES_LOCKED(context);
    struct gles_program *object = find_program(context, program);
    if (!object || !name ||
        !gles_check(context, index < context->caps->shader.vertex_attributes, GL_INVALID_VALUE,
                    "attribute %u is not below GL_MAX_VERTEX_ATTRIBS", index) ||
        !gles_check(context, strncmp(name, "gl_", 3) != 0, GL_INVALID_OPERATION,
                    "names that start with gl_ are reserved"))
        return;
    if (!gles_bindings_set(&object->bindings, name, strlen(name), index))
        gles_error(context, GL_OUT_OF_MEMORY, "there is no memory for the binding");
}

static void use_executable(struct gles_context *context, struct gles_executable *executable)
{
    /* Another context may have set uniforms, which using the program again must show. */
    context->translated.changes |= DEVICE_CHANGED_UNIFORMS;
    if (context->executable == executable) {
        if (executable && context->share->references > 1)
            context->dirty |= GLES_DIRTY_TEXTURES;
        return;
    }
    GLES_ASSIGN(context->executable, executable);
    context->dirty |= GLES_DIRTY_PROGRAM;
}

void gles_program_install(struct gles_context *context, struct gles_program *program,
                          struct gles_executable *executable, struct util_text *log)
{
    if (!gles_check_memory(context, executable || !log->failed))
        return util_text_finish(log);
    gles_object_unref(program->executable);
    program->executable = executable;
    program->validated = false;
    util_text_finish(&program->base.log);
    program->base.log = *log;
    GLuint name = program->base.object.name;
    util_debug(UTIL_DEBUG_SHADERS, "program %u is %s\n%s", name,
               executable ? "linked" : "not linked", util_text_string(log));
    if (executable && device_program_cpu_vertices(executable->code))
        gles_message(context, GLES_MESSAGE_CPU_VERTICES,
                     "the vertex shader of program %u runs on the CPU: %s", name,
                     device_program_cpu_vertices(executable->code));
    if (!executable)
        gles_message(context, GLES_MESSAGE_LINK_FAILED, "program %u is not linked: %s", name,
                     util_text_string(log));
    else if (context->program == program)
        use_executable(context, executable);
}

/* It links copies of its inputs, with the lock released. */
void gles_link_program(struct gles_context *context, GLuint program)
{
    GLES_LOCKED(context);
    struct gles_program *object = find_program(context, program);
    if (!object)
        return;
    struct gles_bindings bindings = {0};
    for (uint32_t i = 0; i < object->bindings.count; i++) {
        const struct compiler_binding *binding = &object->bindings.items[i];
        if (!gles_check_memory(context,
                               gles_bindings_set(&bindings, binding->name, strlen(binding->name),
                                                 binding->location)))
            return gles_bindings_finish(&bindings);
    }
    struct util_text log = {0};
    struct compiler_shader *shaders[2] = {NULL};
    for (unsigned stage = 0; stage < 2; stage++) {
        const struct gles_shader *shader = object->shaders[stage];
        if (shader && shader->compiled)
            shaders[stage] = compiler_shader_ref(shader->compiled);
        else
            util_text_printf(&log, "error: the %s shader is %s\n", stage ? "fragment" : "vertex",
                             shader ? "not compiled" : "missing");
    }

    gles_object_ref(object);
    gles_unlock(context);
    struct gles_executable *executable =
        shaders[0] && shaders[1] ? gles_link(context, shaders, &bindings, &log) : NULL;
    for (unsigned stage = 0; stage < 2; stage++)
        compiler_shader_unref(shaders[stage]);
    gles_bindings_finish(&bindings);
    gles_lock(context);

    gles_program_install(context, object, executable, &log);
    gles_object_unref(object);
}

void gles_use_program(struct gles_context *context, GLuint program)
{
    GLES_LOCKED(context);
    struct gles_executable *executable = program ? gles_find_executable(context, program) : NULL;
    if (program && !executable)
        return;
    struct gles_program *object = gles_names_find(&context->share->programs, program);
    if (object != context->program) {
        if (object)
            object->base.users++;
        gles_glsl_release(context, (struct gles_glsl_object *)context->program);
        context->program = gles_object_ref(object);
    }
    use_executable(context, executable);
}

void gles_validate_program(struct gles_context *context, GLuint program)
{
    GLES_LOCKED(context);
    struct gles_program *object = find_program(context, program);
    if (!object)
        return;
    int unit = object->executable ? gles_sampler_conflict(object->executable) : -1;
    object->validated = object->executable && unit < 0;
    /* A failed link's log says more than this one would. */
    if (object->executable)
        util_text_finish(&object->base.log);
    if (unit >= 0)
        util_text_printf(&object->base.log, "error: samplers of two types use unit %d\n", unit);
    else if (!object->executable && !object->base.log.length)
        util_text_printf(&object->base.log, "error: the program is not linked\n");
}

static GLint longest_name(const struct compiler_symbol *symbols, uint32_t count)
{
    size_t longest = 0;
    for (uint32_t i = 0; i < count; i++) {
        size_t size = strlen(symbols[i].name) + (symbols[i].array_length ? sizeof("[0]") : 1);
        longest = UTIL_MAX(longest, size);
    }
    return (GLint)longest;
}

void gles_get_programiv(struct gles_context *context, GLuint program, GLenum pname, GLint *params)
{
    static const struct compiler_program unlinked;
    GLES_LOCKED(context);
    const struct gles_program *object = find_program(context, program);
    if (!object)
        return;
    const struct gles_executable *executable = object->executable;
    const struct compiler_program *linked = executable ? executable->linked : &unlinked;
    switch (pname) {
    case GL_DELETE_STATUS:
        *params = object->base.deleted;
        break;
    case GL_LINK_STATUS:
        *params = executable != NULL;
        break;
    case GL_VALIDATE_STATUS:
        *params = object->validated;
        break;
    case GL_INFO_LOG_LENGTH:
        *params = object->base.log.length ? (GLint)object->base.log.length + 1 : 0;
        break;
    case GL_ATTACHED_SHADERS:
        *params = (object->shaders[0] != NULL) + (object->shaders[1] != NULL);
        break;
    case GL_ACTIVE_ATTRIBUTES:
        *params = (GLint)linked->attribute_count;
        break;
    case GL_ACTIVE_ATTRIBUTE_MAX_LENGTH:
        *params = longest_name(linked->attributes, linked->attribute_count);
        break;
    case GL_ACTIVE_UNIFORMS:
        *params = (GLint)linked->uniform_count;
        break;
    case GL_ACTIVE_UNIFORM_MAX_LENGTH:
        *params = longest_name(linked->uniforms, linked->uniform_count);
        break;
    case GL_PROGRAM_BINARY_LENGTH_OES:
        *params = executable ? (GLint)executable->binary.length : 0;
        break;
    default:
        gles_bad_enum(context, "pname", pname);
    }
}

void gles_get_program_info_log(struct gles_context *context, GLuint program, GLsizei bufSize,
                               GLsizei *length, GLchar *infoLog)
{
    GLES_LOCKED(context);
    gles_glsl_get_log(context, &gles_program_class, program, bufSize, length, infoLog);
}

GLint gles_get_attrib_location(struct gles_context *context, GLuint program, const GLchar *name)
{
    GLES_LOCKED(context);
    const struct gles_executable *executable = gles_find_executable(context, program);
    for (uint32_t i = 0; executable && name && i < executable->linked->attribute_count; i++)
        if (strcmp(executable->linked->attributes[i].name, name) == 0)
            return (GLint)executable->linked->attributes[i].slot;
    return -1;
}

static GLenum symbol_type(const struct compiler_symbol *symbol)
{
    static const GLenum types[][4] = {
        [COMPILER_FLOAT] = {GL_FLOAT, GL_FLOAT_VEC2, GL_FLOAT_VEC3, GL_FLOAT_VEC4},
        [COMPILER_INT] = {GL_INT, GL_INT_VEC2, GL_INT_VEC3, GL_INT_VEC4},
        [COMPILER_BOOL] = {GL_BOOL, GL_BOOL_VEC2, GL_BOOL_VEC3, GL_BOOL_VEC4},
        [COMPILER_SAMPLER_2D] = {GL_SAMPLER_2D},
        [COMPILER_SAMPLER_CUBE] = {GL_SAMPLER_CUBE},
        [COMPILER_SAMPLER_EXTERNAL] = {GL_SAMPLER_EXTERNAL_OES},
    };
    if (symbol->columns > 1)
        return GL_FLOAT_MAT2 + symbol->columns - 2;
    return types[symbol->kind][gles_symbol_is_sampler(symbol) ? 0 : symbol->rows - 1];
}

static void get_active(struct gles_context *context, GLuint program, bool uniform, GLuint index,
                       GLsizei capacity, GLsizei *length, GLint *size, GLenum *type, GLchar *name)
{
    GLES_LOCKED(context);
    const struct gles_program *object = find_program(context, program);
    if (!object || !gles_check_not_negative(context, "bufSize", capacity))
        return;
    const struct compiler_program *linked = object->executable ? object->executable->linked : NULL;
    uint32_t count = !linked ? 0 : uniform ? linked->uniform_count : linked->attribute_count;
    if (!gles_check(context, index < count, GL_INVALID_VALUE, "index %u is not below %u", index,
                    count))
        return;

    const struct compiler_symbol *symbol =
        &(uniform ? linked->uniforms : linked->attributes)[index];
    GLsizei stem, suffix = 0;
    gles_return_text(symbol->name, capacity, &stem, name);
    if (symbol->array_length && name)
        gles_return_text("[0]", capacity - stem, &suffix, name + stem);
    if (length)
        *length = stem + suffix;
    if (size)
        *size = (GLint)UTIL_MAX(symbol->array_length, 1);
    if (type)
        *type = symbol_type(symbol);
}

void gles_get_active_attrib(struct gles_context *context, GLuint program, GLuint index,
                            GLsizei bufSize, GLsizei *length, GLint *size, GLenum *type,
                            GLchar *name)
{
    get_active(context, program, false, index, bufSize, length, size, type, name);
}

void gles_get_active_uniform(struct gles_context *context, GLuint program, GLuint index,
                             GLsizei bufSize, GLsizei *length, GLint *size, GLenum *type,
                             GLchar *name)
{
    get_active(context, program, true, index, bufSize, length, size, type, name);
}
