#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>

bool util_refuse(struct util_error *error, enum util_status status, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        error->status = status;
        vsnprintf(error->message, sizeof(error->message), format, arguments);
        va_end(arguments);
    }
    return false;
}
