#include "util/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct util_text *text, size_t more)
{
    if (text->length + more < text->capacity)
        return true;
    size_t capacity = UTIL_MAX(text->capacity * 2, text->length + more + 64);
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void util_text_append(struct util_text *text, const char *data, size_t length)
{
    if (!length || !reserve(text, length))
        return;
    memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void util_text_vprintf(struct util_text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length <= 0 || !reserve(text, (size_t)length))
        return;
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    text->length += (size_t)length;
}

void util_text_printf(struct util_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    util_text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *util_text_string(const struct util_text *text)
{
    return text->data ? text->data : "";
}

void util_text_finish(struct util_text *text)
{
    free(text->data);
    *text = (struct util_text){0};
}
