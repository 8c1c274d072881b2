#include "compiler/glsl/diagnostic.h"

#include "compiler/glsl/limits.h"

static void begin(struct glsl_log *log, struct glsl_location at, const char *severity)
{
    util_text_printf(log->text, "%u:%u(%u): %s: ", at.file, at.line, at.column, severity);
}

static void report(struct glsl_log *log, struct glsl_location at, const char *severity,
                   const char *format, va_list arguments)
{
    begin(log, at, severity);
    util_text_vprintf(log->text, format, arguments);
    util_text_append(log->text, "\n", 1);
}

void glsl_error(struct glsl_log *log, struct glsl_location at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(log, at, "error", format, arguments);
    va_end(arguments);
    log->errors++;
    util_fail(UTIL_INVALID, "%s", "");
}

void glsl_over_limit(struct glsl_log *log, struct glsl_location at, const char *what,
                     unsigned limit)
{
    begin(log, at, "error");
    util_text_printf(log->text, "over the limit of %u for %s\n", limit, what);
    log->errors++;
    util_fail(UTIL_LIMIT, "%s", "");
}

void glsl_warning(struct glsl_log *log, struct glsl_location at, const char *format, ...)
{
    if (log->warnings++ >= GLSL_MAX_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    report(log, at, "warning", format, arguments);
    va_end(arguments);
}

enum util_status glsl_log_failure(struct util_text *text, const struct util_error *error)
{
    if (error->message[0])
        util_text_printf(text, "error: %s\n", error->message);
    return error->status;
}
