/* Output that the subcommands share. */
#include "tools/tools.h"

#include <stdarg.h>

int tool_refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("drmshader: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return TOOL_USAGE;
}

size_t tool_utf8_length(const char *start)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *text = (const unsigned char *)start;
    if (*text < 0x80)
        return 1;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void tool_print_json_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = tool_utf8_length((const char *)at);
        if (length > 1)
            fwrite(at, 1, length, file);
        else if (*at >= 0x80)
            fputs("\\ufffd", file);
        else if (*at < ' ')
            fprintf(file, "\\u%04x", *at);
        else
            fprintf(file, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        at += UTIL_MAX(length, 1);
    }
    fputc('"', file);
}
