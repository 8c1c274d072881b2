/* A growing string on the heap, for logs and listings. Zero is empty. */
#pragma once

#include "util/macros.h"

#include <stdarg.h>

struct util_text {
    char *data; /* terminated; NULL while empty */
    size_t length, capacity;
    bool failed; /* memory ran out, and some text is missing */
};

void util_text_append(struct util_text *text, const char *data, size_t length);
void util_text_printf(struct util_text *text, const char *format, ...) UTIL_PRINTF(2, 3);
void util_text_vprintf(struct util_text *text, const char *format, va_list arguments);

/* Never NULL. */
const char *util_text_string(const struct util_text *text);

/* Frees the text and leaves it empty. */
void util_text_finish(struct util_text *text);
