/* Reading a file, finding its sections, and messages that quote it. */
#include "tools/shader/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A longer line is quoted in part, around the caret. */
enum { QUOTED_BYTES = 160 };

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void quote(struct source *source, unsigned line, unsigned column)
{
    const char *start = source->text, *end = start + source->length;
    for (unsigned i = 1; i < line && start; i++) {
        start = memchr(start, '\n', (size_t)(end - start));
        start = start ? start + 1 : NULL;
    }
    if (!start || start == end)
        return;
    end = memchr(start, '\n', (size_t)(end - start));
    const char *caret = start;
    for (unsigned i = 1; i < column && caret < end; i += !continues_character(*caret))
        caret++;
    if (caret - start > QUOTED_BYTES / 2 && end - start > QUOTED_BYTES)
        start = caret - QUOTED_BYTES / 2;
    end = UTIL_MIN(end, start + QUOTED_BYTES);
    while (continues_character(*start) && start < caret)
        start++;
    while (continues_character(*end) && end > caret)
        end--;

    struct util_text *out = &source->messages;
    util_text_printf(out, "%5u | ", line);
    for (const char *byte = start; byte < end; byte++) {
        bool control = ((unsigned char)*byte < ' ' && *byte != '\t') || *byte == 127;
        util_text_append(out, control ? "?" : byte, 1);
    }
    if (column) {
        util_text_printf(out, "\n      | ");
        for (const char *byte = start; byte < caret; byte++)
            util_text_append(out, *byte == '\t' ? "\t" : " ", !continues_character(*byte));
        util_text_append(out, "^", 1);
    }
    util_text_append(out, "\n", 1);
}

void source_report(struct source *source, unsigned line, unsigned column, const char *format, ...)
{
    struct util_text message = {0};
    util_text_printf(&message, "%s", source->path);
    if (line)
        util_text_printf(&message, column ? ":%u:%u" : ":%u", line, column);
    util_text_append(&message, ": ", 2);
    size_t cause = message.length;
    va_list arguments;
    va_start(arguments, format);
    util_text_vprintf(&message, format, arguments);
    va_end(arguments);

    util_text_printf(&source->messages, "%s\n", util_text_string(&message));
    if (!message.failed && strncmp(message.data + cause, "warning", 7) != 0)
        util_text_printf(&source->errors, "%s%s", source->errors.length ? "\n" : "", message.data);
    util_text_finish(&message);
    if (line)
        quote(source, line, column);
}

/* After #line, the compiler's numbers no longer say where in the file a line is. */
static bool renumbers_lines(const struct source_section *section)
{
    const char *end = section->data + section->length;
    for (const char *c = section->data; (c = memchr(c, '#', (size_t)(end - c))); c++) {
        const char *word = c + 1 + strspn(c + 1, " \t");
        if (strncmp(word, "line ", 5) == 0 || strncmp(word, "line\t", 5) == 0)
            return true;
    }
    return false;
}

void source_report_log(struct source *source, const struct source_section *section,
                       const struct util_text *log)
{
    bool placed = section && section->data && (source->is_tgsi || !renumbers_lines(section));
    for (const char *entry = util_text_string(log), *end; (end = strchr(entry, '\n'));
         entry = end + 1) {
        unsigned line = 0, column = 0;
        if (placed && strncmp(entry, "0:", 2) == 0) {
            char *rest;
            line = (unsigned)strtoul(entry + 2, &rest, 10) + section->first_line - 1;
            column = (unsigned)strtoul(rest + 1, &rest, 10);
            entry = rest + strlen("): ");
        }
        source_report(source, line, column, "%.*s", (int)(end - entry), entry);
    }
}

static enum tool_status read_file(struct source *source, FILE *file)
{
    struct util_text text = {0};
    char chunk[4096];
    for (size_t count; file && text.length <= SOURCE_MAX_BYTES && !text.failed &&
                       (count = fread(chunk, 1, sizeof(chunk), file));)
        util_text_append(&text, chunk, count);
    int cause = !file || ferror(file) ? errno : 0;
    util_text_append(&text, "\n", 1);
    source->text = text.data;
    if (cause || text.failed) {
        source_report(source, 0, 0, "error: cannot read it: %s", strerror(cause ? cause : ENOMEM));
        return TOOL_USAGE;
    }
    if (--text.length > SOURCE_MAX_BYTES) {
        source_report(source, 0, 0, "error: it is over the limit of %d bytes", SOURCE_MAX_BYTES);
        return TOOL_USAGE;
    }
    if (strncmp(text.data, "\xff\xfe", 2) == 0 || strncmp(text.data, "\xfe\xff", 2) == 0) {
        source_report(source, 0, 0, "error: it is UTF-16; save it as UTF-8");
        return TOOL_USAGE;
    }

    for (size_t i = strncmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < text.length; i++) {
        if (text.data[i] != '\r' || text.data[i + 1] != '\n')
            text.data[source->length++] = text.data[i] == '\r' ? '\n' : text.data[i];
    }
    if (source->length && text.data[source->length - 1] != '\n')
        text.data[source->length++] = '\n';
    text.data[source->length] = '\0';
    return TOOL_SUCCESS;
}

enum language { NO_LANGUAGE, GLSL, TGSI, PASSTHROUGH };

struct heading {
    const char *name;
    uint8_t part, language;
};

static const struct heading *find_heading(const char *line)
{
    static const struct heading headings[] = {
        {"[require]", SOURCE_REQUIRE, NO_LANGUAGE},
        {"[vertex shader]", SOURCE_VERTEX, GLSL},
        {"[vertex shader passthrough]", SOURCE_VERTEX, PASSTHROUGH},
        {"[fragment shader]", SOURCE_FRAGMENT, GLSL},
        {"[vertex tgsi]", SOURCE_VERTEX, TGSI},
        {"[fragment tgsi]", SOURCE_FRAGMENT, TGSI},
        {"[geometry tgsi]", SOURCE_GEOMETRY, TGSI},
        {"[compute tgsi]", SOURCE_COMPUTE, TGSI},
        {"[vertex data]", SOURCE_VERTEX_DATA, NO_LANGUAGE},
        {"[test]", SOURCE_TEST, NO_LANGUAGE},
    };
    for (size_t i = 0; i < UTIL_COUNT(headings); i++) {
        const char *name = headings[i].name, *c = line;
        for (; *name && (*c == *name || (*name == ' ' && *c == '\t')); name++)
            c += *name == ' ' ? strspn(c, " \t") : 1;
        if (!*name)
            return &headings[i];
    }
    return NULL;
}

/* A line of a shader may start with an index, but not with two words in brackets. */
static bool looks_like_heading(const char *line, bool in_shader)
{
    size_t length = strspn(line + 1, "abcdefghijklmnopqrstuvwxyz ");
    return *line == '[' && (!in_shader || (line[1 + length] == ']' && line[2 + length] == '\n' &&
                                           length > 1 && memchr(line + 2, ' ', length - 2)));
}

static enum tool_status find_sections(struct source *source)
{
    enum tool_status status = TOOL_SUCCESS;
    struct source_section ignored = {0}, *section = &ignored;
    const char *end = source->text + source->length;
    unsigned number = 1, languages = 0;
    bool in_shader = false;
    for (const char *line = source->text, *next; line < end; line = next, number++) {
        next = (const char *)memchr(line, '\n', (size_t)(end - line)) + 1;
        const struct heading *heading = find_heading(line + strspn(line, " \t"));
        if (!heading && !looks_like_heading(line, in_shader)) {
            section->length += (size_t)(next - line);
            continue;
        }
        section = &ignored;
        in_shader = !heading || heading->language;
        if (!heading || source->sections[heading->part].data ||
            (heading->part == SOURCE_VERTEX && source->has_passthrough)) {
            if (status == TOOL_SUCCESS)
                source_report(source, number, 0, "error: %s",
                              heading ? "the file has such a section already" : "unknown section");
            status = TOOL_USAGE;
        } else if (heading->language == PASSTHROUGH) {
            source->has_passthrough = true;
        } else {
            section = &source->sections[heading->part];
            *section = (struct source_section){.data = next, .first_line = number + 1};
            languages |= 1U << heading->language;
        }
    }
    source->is_tgsi = languages & 1U << TGSI;
    if (status == TOOL_SUCCESS && source->is_tgsi == (bool)(languages & 1U << GLSL)) {
        source_report(source, 0, 0, "error: %s",
                      source->is_tgsi ? "it mixes GLSL and TGSI" : "it has no shader section");
        return TOOL_USAGE;
    }
    return status;
}

enum tool_status source_read(struct source *source, const char *path, FILE *file)
{
    *source = (struct source){.path = path};
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') : "";
    bool is_vertex = strcasecmp(extension, ".vert") == 0;
    source->is_script = strcasecmp(extension, ".shader_test") == 0;
    source->is_tgsi = strcasecmp(extension, ".tgsi") == 0;
    enum tool_status status = read_file(source, file);
    if (status != TOOL_SUCCESS)
        return status;
    if (source->is_script)
        return find_sections(source);
    if (!is_vertex && !source->is_tgsi && strcasecmp(extension, ".frag") != 0) {
        source_report(source, 0, 0,
                      "error: its name must end in .vert, .frag, .tgsi or .shader_test");
        return TOOL_USAGE;
    }
    source->sections[is_vertex ? SOURCE_VERTEX : SOURCE_FRAGMENT] =
        (struct source_section){source->text, source->length, 1};
    return TOOL_SUCCESS;
}

enum tool_status source_load(struct source *source, const char *path)
{
    FILE *file = fopen(path, "rb");
    enum tool_status status = source_read(source, path, file);
    if (file)
        fclose(file);
    return status;
}

void source_finish(struct source *source)
{
    free(source->text);
    util_text_finish(&source->messages);
    util_text_finish(&source->errors);
}
