/* Messages about a place in the source. */
#pragma once

#include "util/arena.h"
#include "util/text.h"

/* `file` and `line` are as #line leaves them. Columns count characters, from 1. */
struct glsl_location {
    uint32_t file, line, column;
};

struct glsl_log {
    struct util_text *text;
    unsigned errors, warnings;
};

/* These two write to the log, and then fail through the guard with an empty message. */
_Noreturn void glsl_error(struct glsl_log *log, struct glsl_location at, const char *format, ...)
    UTIL_PRINTF(3, 4);
_Noreturn void glsl_over_limit(struct glsl_log *log, struct glsl_location at, const char *what,
                               unsigned limit);

void glsl_warning(struct glsl_log *log, struct glsl_location at, const char *format, ...)
    UTIL_PRINTF(3, 4);

/* Logs a failure that came with a message and no place, and returns its kind. */
enum util_status glsl_log_failure(struct util_text *text, const struct util_error *error);
