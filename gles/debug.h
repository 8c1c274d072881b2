/* GL errors and KHR_debug. */
#pragma once

#include "device/device.h"
#include "gles/gles_entry_points.h"

enum {
    GLES_MAX_MESSAGE_LENGTH = 1024,
    GLES_MAX_LOGGED_MESSAGES = 64,
    GLES_MAX_GROUP_DEPTH = 64,
    GLES_MAX_LABEL_LENGTH = 256,
};

/* The ids of our messages. An error's id is its GL error. */
enum gles_message_id {
    GLES_MESSAGE_RECOMPILED = 1,
    GLES_MESSAGE_MERGED_DEPTH_STENCIL,
    GLES_MESSAGE_COMPILE_FAILED,
    GLES_MESSAGE_LINK_FAILED,
    GLES_MESSAGE_DEVICE_LOST,
    GLES_MESSAGE_CPU_VERTICES,
};

struct gles_message {
    GLenum source, type, severity;
    GLuint id;
    char *text;
};

struct gles_debug {
    bool enabled, synchronous;
    GLDEBUGPROCKHR callback;
    const void *callback_data;

    struct gles_message log[GLES_MAX_LOGGED_MESSAGES]; /* oldest first */
    uint32_t logged;

    /* The last rule that matches a message decides. Leaving a group drops the rules made in it. */
    struct gles_debug_rule *rules;
    size_t rule_count;
    struct {
        struct gles_message message;
        size_t first_rule;
    } groups[GLES_MAX_GROUP_DEPTH];
    uint32_t depth; /* 0 in the default group */
};

void gles_debug_finish(struct gles_debug *debug);

/* Records an error of the current call, and reports its cause. */
__attribute__((cold)) void gles_error(struct gles_context *context, GLenum error,
                                      const char *format, ...) UTIL_PRINTF(3, 4);
void gles_message(struct gles_context *context, enum gles_message_id id, const char *format, ...)
    UTIL_PRINTF(3, 4);
/* GL_INVALID_ENUM for a parameter. */
__attribute__((cold)) void gles_bad_enum(struct gles_context *context, const char *parameter,
                                         GLenum value);

/* Each check is true if all is well, and otherwise sets an error. */
#define gles_check(context, condition, error, ...)                                                 \
    ((condition) || (gles_error(context, error, __VA_ARGS__), false))
#define gles_check_enum(context, condition, parameter, value)                                      \
    ((condition) || (gles_bad_enum(context, parameter, value), false))
#define gles_check_not_negative(context, parameter, value)                                         \
    gles_check(context, (value) >= 0, GL_INVALID_VALUE, "%s is negative", parameter)
#define gles_check_memory(context, condition)                                                      \
    gles_check(context, condition, GL_OUT_OF_MEMORY, "memory ran out")
bool gles_check_device(struct gles_context *context, enum device_result result);
