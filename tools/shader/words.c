#include "tools/shader/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\v\f(),;"

struct words words_open(struct source *source, enum source_part part)
{
    const struct source_section *section = &source->sections[part];
    const char *start = section->data ? section->data : source->text + 1;
    return (struct words){.source = source,
                          .line_end = start - 1,
                          .section_end = start + section->length,
                          .line = section->first_line ? section->first_line - 1 : 0};
}

bool words_at_end(struct words *words)
{
    words->cursor += strspn(words->cursor, SPACES);
    return words->failed || words->cursor >= words->line_end || *words->cursor == '#' ||
           strncmp(words->cursor, "//", 2) == 0;
}

bool words_next_line(struct words *words)
{
    while (!words->failed && words->line_end + 1 < words->section_end) {
        words->word = words->cursor = words->line_start = words->line_end + 1;
        words->line_end = memchr(words->cursor, '\n', (size_t)(words->section_end - words->cursor));
        words->line += words->line != 0;
        if (!words_at_end(words))
            return true;
    }
    return false;
}

void words_report(const struct words *words, unsigned column, const char *format, va_list arguments)
{
    char cause[512];
    vsnprintf(cause, sizeof(cause), format, arguments);
    if (words->line || !words->line_start)
        source_report(words->source, words->line, column, "error: %s", cause);
    else
        source_report(words->source, 0, 0, "error: -c '%.*s': %s",
                      (int)(words->line_end - words->line_start), words->line_start, cause);
}

void words_fail(struct words *words, const char *format, ...)
{
    if (words->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    words_report(words, (unsigned)(words->word - words->line_start) + 1, format, arguments);
    va_end(arguments);
    words->failed = true;
}

struct compiler_text words_next(struct words *words, const char *what)
{
    bool missing = words_at_end(words);
    words->word = words->cursor;
    size_t length = missing ? 0 : strcspn(words->cursor, SPACES "#\n");
    if (!length)
        words_fail(words, "expected %s", what);
    words->cursor += length;
    return (struct compiler_text){words->word, length};
}

bool words_finish_line(struct words *words)
{
    if (!words_at_end(words)) {
        words->word = words->cursor;
        words_fail(words, "expected the end of the line");
    }
    return !words->failed;
}

bool words_accept(struct words *words, const char *phrase)
{
    if (words_at_end(words))
        return false;
    const char *cursor = words->cursor;
    while (*phrase) {
        size_t length = strcspn(phrase, " ");
        cursor += strspn(cursor, SPACES);
        if (strcspn(cursor, SPACES "#\n") != length || memcmp(cursor, phrase, length) != 0)
            return false;
        cursor += length;
        phrase += length + (phrase[length] == ' ');
    }
    words->word = words->cursor;
    words->cursor = cursor;
    return true;
}

unsigned words_choice(struct words *words, const char *choices)
{
    struct compiler_text word = words_next(words, "one more word");
    unsigned place = 0;
    for (const char *choice = choices; *choice; place++) {
        size_t length = strcspn(choice, " ");
        if (length == word.length && strncasecmp(choice, word.data, length) == 0)
            return place;
        choice += length + (choice[length] == ' ');
    }
    words_fail(words, "expected one of: %s", choices);
    return 0;
}

enum util_format words_format(struct words *words)
{
    struct compiler_text word = words_next(words, "a format");
    enum util_format format = util_format_named(word.data, word.length);
    if (format)
        return format;
    words_fail(words, "expected a format, such as R8G8B8A8 or R32G32B32A32_FLOAT");
    return UTIL_FORMAT_R8G8B8A8;
}

static bool is_hexadecimal(const char *text)
{
    return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

static int64_t read_integer(struct words *words, int64_t least, int64_t most)
{
    struct compiler_text word = words_next(words, "an integer");
    char *end;
    long long value = strtoll(word.data, &end, is_hexadecimal(word.data) ? 16 : 10);
    if (end != word.data + word.length || value < least || value > most)
        words_fail(words, "expected an integer from %lld to %lld", (long long)least,
                   (long long)most);
    return words->failed ? UTIL_CLAMP(0, least, most) : value;
}

int32_t words_integer(struct words *words, int32_t least, int32_t most)
{
    return (int32_t)read_integer(words, least, most);
}

/* 0,5 may be a half or two numbers. Within brackets, as piglit writes lists, it is two. */
static bool may_have_decimal_comma(const struct words *words, struct compiler_text word)
{
    const char *after = word.data + word.length;
    return after[0] == ',' && isdigit((unsigned char)after[1]) &&
           !memchr(word.data, '.', word.length) &&
           !memchr(words->line_start, '(', (size_t)(word.data - words->line_start));
}

uint32_t words_bits(struct words *words, bool is_float)
{
    if (!is_float || (!words_at_end(words) && is_hexadecimal(words->cursor)))
        return (uint32_t)read_integer(words, INT32_MIN, UINT32_MAX);
    struct compiler_text word = words_next(words, "a number");
    char *end;
    union util_color value = {.f = {strtof(word.data, &end)}};
    if (end != word.data + word.length)
        words_fail(words, "expected a number");
    else if (may_have_decimal_comma(words, word))
        words_fail(words, "write a fraction with a point, or put a space after the comma");
    return words->failed ? 0 : value.u[0];
}

float words_float(struct words *words)
{
    return (union util_color){.u = {words_bits(words, true)}}.f[0];
}
