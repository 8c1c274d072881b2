/* Errors, and the messages, groups and labels of KHR_debug. */
#include "gles/context.h"
#include "util/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct gles_debug_rule {
    GLenum source, type, severity; /* or GL_DONT_CARE */
    GLuint id;
    bool has_id, enabled;
};

static bool rule_covers(const struct gles_debug_rule *rule, const struct gles_debug_rule *other)
{
    return (rule->source == GL_DONT_CARE || rule->source == other->source) &&
           (rule->type == GL_DONT_CARE || rule->type == other->type) &&
           (rule->severity == GL_DONT_CARE || rule->severity == other->severity) &&
           (!rule->has_id || (other->has_id && rule->id == other->id));
}

static bool is_wanted(const struct gles_debug *debug, const struct gles_message *message)
{
    struct gles_debug_rule exact = {message->source, message->type, message->severity,
                                    message->id,     true,          true};
    for (size_t i = debug->rule_count; i--;)
        if (rule_covers(&debug->rules[i], &exact))
            return debug->rules[i].enabled;
    return message->severity != GL_DEBUG_SEVERITY_LOW_KHR;
}

static void deliver(struct gles_debug *debug, struct gles_message message)
{
    if (!debug->enabled || !is_wanted(debug, &message))
        return;
    if (debug->callback) {
        debug->callback(message.source, message.type, message.id, message.severity,
                        (GLsizei)strlen(message.text), message.text, debug->callback_data);
    } else if (debug->logged < GLES_MAX_LOGGED_MESSAGES) {
        message.text = strdup(message.text);
        if (message.text)
            debug->log[debug->logged++] = message;
    }
}

static void report(struct gles_context *context, struct gles_message message, const char *format,
                   va_list arguments)
{
    if (!context->debug.enabled && !util_debug_enabled(UTIL_DEBUG_GL))
        return;
    char text[GLES_MAX_MESSAGE_LENGTH];
    int prefix = snprintf(text, sizeof(text), "%s: ", context->call);
    vsnprintf(text + prefix, sizeof(text) - (size_t)prefix, format, arguments);
    util_debug(UTIL_DEBUG_GL, "%s", text);
    message.text = text;
    deliver(&context->debug, message);
}

void gles_error(struct gles_context *context, GLenum error, const char *format, ...)
{
    if (context->error == GL_NO_ERROR)
        context->error = error;
    struct gles_message message = {GL_DEBUG_SOURCE_API_KHR, GL_DEBUG_TYPE_ERROR_KHR,
                                   GL_DEBUG_SEVERITY_HIGH_KHR, error, NULL};
    va_list arguments;
    va_start(arguments, format);
    report(context, message, format, arguments);
    va_end(arguments);
}

void gles_message(struct gles_context *context, enum gles_message_id id, const char *format, ...)
{
    struct gles_message message = {GL_DEBUG_SOURCE_API_KHR, GL_DEBUG_TYPE_ERROR_KHR,
                                   GL_DEBUG_SEVERITY_HIGH_KHR, id, NULL};
    if (id == GLES_MESSAGE_COMPILE_FAILED || id == GLES_MESSAGE_LINK_FAILED) {
        message.source = GL_DEBUG_SOURCE_SHADER_COMPILER_KHR;
    } else if (id != GLES_MESSAGE_DEVICE_LOST) {
        message.type = GL_DEBUG_TYPE_PERFORMANCE_KHR;
        message.severity = GL_DEBUG_SEVERITY_MEDIUM_KHR;
    }
    va_list arguments;
    va_start(arguments, format);
    report(context, message, format, arguments);
    va_end(arguments);
}

void gles_bad_enum(struct gles_context *context, const char *parameter, GLenum value)
{
    gles_error(context, GL_INVALID_ENUM, "0x%04X is not a valid %s", value, parameter);
}

bool gles_check_device(struct gles_context *context, enum device_result result)
{
    if (result == DEVICE_OUT_OF_MEMORY) {
        gles_error(context, GL_OUT_OF_MEMORY, "the device ran out of memory");
    } else if (result == DEVICE_DOES_NOT_FIT) {
        gles_error(context, GL_OUT_OF_MEMORY, "the program does not fit the device in this state");
    } else if (result == DEVICE_LOST && !context->lost) {
        context->lost = true;
        gles_message(context, GLES_MESSAGE_DEVICE_LOST, "the context is lost, and draws no more");
    }
    return result == DEVICE_OK;
}

GLenum gles_get_error(struct gles_context *context)
{
    GLenum error = context->error;
    context->error = GL_NO_ERROR;
    return error;
}

void gles_debug_finish(struct gles_debug *debug)
{
    for (uint32_t i = 0; i < debug->logged; i++)
        free(debug->log[i].text);
    for (uint32_t i = 1; i <= debug->depth; i++)
        free(debug->groups[i].message.text);
    free(debug->rules);
}

static bool is_source(GLenum source)
{
    return source >= GL_DEBUG_SOURCE_API_KHR && source <= GL_DEBUG_SOURCE_OTHER_KHR;
}

static bool is_callers_source(GLenum source)
{
    return source == GL_DEBUG_SOURCE_APPLICATION_KHR || source == GL_DEBUG_SOURCE_THIRD_PARTY_KHR;
}

static bool is_type(GLenum type)
{
    return (type >= GL_DEBUG_TYPE_ERROR_KHR && type <= GL_DEBUG_TYPE_OTHER_KHR) ||
           (type >= GL_DEBUG_TYPE_MARKER_KHR && type <= GL_DEBUG_TYPE_POP_GROUP_KHR);
}

static bool is_severity(GLenum severity)
{
    return (severity >= GL_DEBUG_SEVERITY_HIGH_KHR && severity <= GL_DEBUG_SEVERITY_LOW_KHR) ||
           severity == GL_DEBUG_SEVERITY_NOTIFICATION_KHR;
}

/* Rules that the new one hides are dropped, so that repeating a call takes no more memory. */
static void add_rule(struct gles_debug *debug, struct gles_debug_rule rule)
{
    size_t kept = debug->groups[debug->depth].first_rule;
    for (size_t i = kept; i < debug->rule_count; i++)
        if (!rule_covers(&rule, &debug->rules[i]))
            debug->rules[kept++] = debug->rules[i];
    debug->rules[kept] = rule;
    debug->rule_count = kept + 1;
}

void gles_debug_message_control(struct gles_context *context, GLenum source, GLenum type,
                                GLenum severity, GLsizei count, const GLuint *ids,
                                GLboolean enabled)
{
    if (!gles_check_enum(context, source == GL_DONT_CARE || is_source(source), "source", source) ||
        !gles_check_enum(context, type == GL_DONT_CARE || is_type(type), "type", type) ||
        !gles_check_enum(context, severity == GL_DONT_CARE || is_severity(severity), "severity",
                         severity) ||
        !gles_check_not_negative(context, "count", count))
        return;
    if (count && (source == GL_DONT_CARE || type == GL_DONT_CARE || severity != GL_DONT_CARE))
        return gles_error(context, GL_INVALID_OPERATION,
                          "ids need a source and a type, and no severity");
    if (count && !ids)
        return;

    struct gles_debug *debug = &context->debug;
    size_t added = (size_t)UTIL_MAX(count, 1);
    void *rules = reallocarray(debug->rules, debug->rule_count + added, sizeof(*debug->rules));
    if (!gles_check_memory(context, rules))
        return;
    debug->rules = rules;
    for (size_t i = 0; i < added; i++)
        add_rule(debug, (struct gles_debug_rule){source, type, severity, count ? ids[i] : 0,
                                                 count > 0, enabled});
}

/* Copies text whose length is given, or negative if it is terminated. NULL after an error. */
static char *copy_text(struct gles_context *context, const GLchar *text, GLsizei length,
                       size_t limit)
{
    if (!text)
        text = "";
    size_t size = length < 0 ? strnlen(text, limit) : (size_t)length;
    if (!gles_check(context, size < limit, GL_INVALID_VALUE,
                    "the text is longer than %zu characters", limit - 1))
        return NULL;
    char *copy = strndup(text, size);
    return gles_check_memory(context, copy) ? copy : NULL;
}

void gles_debug_message_insert(struct gles_context *context, GLenum source, GLenum type, GLuint id,
                               GLenum severity, GLsizei length, const GLchar *buf)
{
    if (!gles_check_enum(context, is_callers_source(source), "source", source) ||
        !gles_check_enum(context, is_type(type), "type", type) ||
        !gles_check_enum(context, is_severity(severity), "severity", severity))
        return;
    char *text = copy_text(context, buf, length, GLES_MAX_MESSAGE_LENGTH);
    if (text)
        deliver(&context->debug, (struct gles_message){source, type, severity, id, text});
    free(text);
}

void gles_debug_message_callback(struct gles_context *context, GLDEBUGPROCKHR callback,
                                 const void *userParam)
{
    context->debug.callback = callback;
    context->debug.callback_data = userParam;
}

GLuint gles_get_debug_message_log(struct gles_context *context, GLuint count, GLsizei bufSize,
                                  GLenum *sources, GLenum *types, GLuint *ids, GLenum *severities,
                                  GLsizei *lengths, GLchar *messageLog)
{
    if (messageLog && !gles_check_not_negative(context, "bufSize", bufSize))
        return 0;
    struct gles_debug *debug = &context->debug;
    GLuint taken = 0;
    for (; taken < count && taken < debug->logged; taken++) {
        const struct gles_message *message = &debug->log[taken];
        GLsizei size = (GLsizei)strlen(message->text) + 1;
        if (messageLog) {
            if (size > bufSize)
                break;
            messageLog = mempcpy(messageLog, message->text, (size_t)size);
            bufSize -= size;
        }
        if (sources)
            sources[taken] = message->source;
        if (types)
            types[taken] = message->type;
        if (ids)
            ids[taken] = message->id;
        if (severities)
            severities[taken] = message->severity;
        if (lengths)
            lengths[taken] = size;
        free(message->text);
    }
    debug->logged -= taken;
    memmove(debug->log, debug->log + taken, debug->logged * sizeof(*debug->log));
    return taken;
}

void gles_push_debug_group(struct gles_context *context, GLenum source, GLuint id, GLsizei length,
                           const GLchar *message)
{
    struct gles_debug *debug = &context->debug;
    if (!gles_check_enum(context, is_callers_source(source), "source", source) ||
        !gles_check(context, debug->depth + 1 < GLES_MAX_GROUP_DEPTH, GL_STACK_OVERFLOW_KHR,
                    "%d groups are open", GLES_MAX_GROUP_DEPTH))
        return;
    char *text = copy_text(context, message, length, GLES_MAX_MESSAGE_LENGTH);
    if (!text)
        return;
    debug->depth++;
    debug->groups[debug->depth].first_rule = debug->rule_count;
    debug->groups[debug->depth].message = (struct gles_message){
        source, GL_DEBUG_TYPE_PUSH_GROUP_KHR, GL_DEBUG_SEVERITY_NOTIFICATION_KHR, id, text};
    deliver(debug, debug->groups[debug->depth].message);
}

void gles_pop_debug_group(struct gles_context *context)
{
    struct gles_debug *debug = &context->debug;
    if (!gles_check(context, debug->depth, GL_STACK_UNDERFLOW_KHR, "no group is open"))
        return;
    struct gles_message message = debug->groups[debug->depth].message;
    debug->rule_count = debug->groups[debug->depth--].first_rule;
    message.type = GL_DEBUG_TYPE_POP_GROUP_KHR;
    deliver(debug, message);
    free(message.text);
}

static struct gles_object *find_labelled(struct gles_context *context, GLenum identifier,
                                         GLuint name)
{
    struct gles_object *object;
    switch (identifier) {
    case GL_BUFFER_KHR:
        object = gles_names_find(&context->share->buffers, name);
        break;
    case GL_TEXTURE:
        object = gles_names_find(&context->share->textures, name);
        break;
    case GL_RENDERBUFFER:
        object = gles_names_find(&context->share->renderbuffers, name);
        break;
    case GL_FRAMEBUFFER:
        object = gles_names_find(&context->framebuffers, name);
        break;
    case GL_VERTEX_ARRAY_KHR:
        object = gles_names_find(&context->vertex_arrays, name);
        break;
    case GL_SHADER_KHR:
    case GL_PROGRAM_KHR:
        object = gles_names_find(&context->share->programs, name);
        if (object && (object->class == &gles_shader_class) != (identifier == GL_SHADER_KHR))
            object = NULL;
        break;
    default:
        gles_bad_enum(context, "identifier", identifier);
        return NULL;
    }
    if (!object)
        gles_error(context, GL_INVALID_VALUE, "%u is no object of this kind", name);
    return object;
}

void gles_object_label(struct gles_context *context, GLenum identifier, GLuint name, GLsizei length,
                       const GLchar *label)
{
    GLES_LOCKED(context);
    struct gles_object *object = find_labelled(context, identifier, name);
    char *text = object && label ? copy_text(context, label, length, GLES_MAX_LABEL_LENGTH) : NULL;
    if (!object || (label && !text))
        return;
    free(object->label);
    object->label = text;
}

void gles_get_object_label(struct gles_context *context, GLenum identifier, GLuint name,
                           GLsizei bufSize, GLsizei *length, GLchar *label)
{
    GLES_LOCKED(context);
    if (!gles_check_not_negative(context, "bufSize", bufSize))
        return;
    const struct gles_object *object = find_labelled(context, identifier, name);
    if (!object)
        return;
    const char *text = object->label ? object->label : "";
    if (label)
        gles_return_text(text, bufSize, length, label);
    else if (length)
        *length = (GLsizei)strlen(text);
}

/* Only sync objects are labelled by pointer, and ES 2.0 has none. */
void gles_object_ptr_label(struct gles_context *context, const void *ptr,
                           GLsizei length UTIL_UNUSED, const GLchar *label UTIL_UNUSED)
{
    gles_error(context, GL_INVALID_VALUE, "%p is no sync object", ptr);
}

void gles_get_object_ptr_label(struct gles_context *context, const void *ptr,
                               GLsizei bufSize UTIL_UNUSED, GLsizei *length UTIL_UNUSED,
                               GLchar *label UTIL_UNUSED)
{
    gles_error(context, GL_INVALID_VALUE, "%p is no sync object", ptr);
}

void gles_get_pointerv(struct gles_context *context, GLenum pname, void **params)
{
    if (pname == GL_DEBUG_CALLBACK_FUNCTION_KHR)
        *params = (void *)context->debug.callback;
    else if (pname == GL_DEBUG_CALLBACK_USER_PARAM_KHR)
        *params = (void *)context->debug.callback_data;
    else
        gles_bad_enum(context, "pname", pname);
}

/* EXT_debug_marker has no errors and no queries. Its markers are for whoever reads the messages. */
void gles_insert_event_marker(struct gles_context *context, GLsizei length, const GLchar *marker)
{
    if (!marker || !context->debug.enabled)
        return;
    char text[GLES_MAX_MESSAGE_LENGTH];
    snprintf(text, sizeof(text), "%.*s", length > 0 ? length : (int)sizeof(text) - 1, marker);
    deliver(&context->debug,
            (struct gles_message){GL_DEBUG_SOURCE_APPLICATION_KHR, GL_DEBUG_TYPE_MARKER_KHR,
                                  GL_DEBUG_SEVERITY_NOTIFICATION_KHR, 0, text});
}

void gles_push_group_marker(struct gles_context *context, GLsizei length, const GLchar *marker)
{
    gles_insert_event_marker(context, length, marker);
}

void gles_pop_group_marker(struct gles_context *context UTIL_UNUSED)
{
}
