/* The tokens of TGSI. The text is terminated, so looking one byte ahead is always safe. */
#include "compiler/ir/syntax.h"
#include "compiler/tgsi/parser.h"

#include <stdlib.h>
#include <string.h>

struct tgsi_position tgsi_here(const struct tgsi_parser *parser)
{
    return (struct tgsi_position){parser->line, (uint32_t)(parser->at - parser->line_start) + 1};
}

static void step(struct tgsi_parser *parser)
{
    char byte = *parser->at++;
    if (byte == '\n' || (byte == '\r' && *parser->at != '\n')) {
        parser->line++;
        parser->line_start = parser->at;
    }
}

static bool starts_with(const struct tgsi_parser *parser, const char *text)
{
    return strncmp(parser->at, text, strlen(text)) == 0;
}

static void skip_space(struct tgsi_parser *parser)
{
    for (;;) {
        if (*parser->at == ' ' || (*parser->at >= '\t' && *parser->at <= '\r')) {
            step(parser);
        } else if (*parser->at == '#' || starts_with(parser, "//")) {
            parser->at += strcspn(parser->at, "\r\n");
        } else if (starts_with(parser, "/*")) {
            const char *close = strstr(parser->at + 2, "*/");
            if (!close)
                TGSI_REFUSE(parser, tgsi_here(parser), "the comment never ends");
            while (parser->at < close + 2)
                step(parser);
        } else {
            return;
        }
    }
}

void tgsi_scan_init(struct tgsi_parser *parser, struct tgsi_program *program, const char *text,
                    size_t length)
{
    if (length > TGSI_MAX_BYTES)
        util_fail(UTIL_LIMIT, "the text is longer than %d bytes", TGSI_MAX_BYTES);
    const char *copy = util_arena_string(program->arena, length ? text : "", length);
    const char *start = copy + (strncmp(copy, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    *parser = (struct tgsi_parser){program, start, copy + length, start, 1, 0};
    skip_space(parser);
}

void tgsi_advance(struct tgsi_parser *parser, size_t length)
{
    parser->at += length;
    parser->previous_line = parser->line;
    skip_space(parser);
}

static char upper(char byte)
{
    return (char)(byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool in_word(char byte)
{
    return (upper(byte) >= 'A' && upper(byte) <= 'Z') || is_digit(byte) || byte == '_';
}

size_t tgsi_word_length(const struct tgsi_parser *parser)
{
    size_t length = 0;
    while (in_word(parser->at[length]))
        length++;
    return length;
}

static const char *describe_token(const struct tgsi_parser *parser)
{
    unsigned char byte = (unsigned char)*parser->at;
    if (parser->at == parser->end)
        return "the end of the text";
    if (byte < ' ' || byte > '~')
        return util_arena_printf(parser->program->arena, "the byte 0x%02x", byte);
    return util_arena_printf(parser->program->arena, "'%.*s'",
                             (int)UTIL_CLAMP(tgsi_word_length(parser), 1, 40), parser->at);
}

void tgsi_expected(struct tgsi_parser *parser, const char *what)
{
    TGSI_REFUSE(parser, tgsi_here(parser), "expected %s, not %s", what, describe_token(parser));
}

void tgsi_unsupported(struct tgsi_parser *parser, const char *kind)
{
    if (!tgsi_word_length(parser))
        tgsi_expected(parser, util_arena_printf(parser->program->arena, "the %s", kind));
    TGSI_REFUSE(parser, tgsi_here(parser), "the %s %s is not supported", kind,
                describe_token(parser));
}

bool tgsi_accept(struct tgsi_parser *parser, const char *token)
{
    size_t length = 0;
    for (; token[length]; length++) {
        if (upper(parser->at[length]) != token[length])
            return false;
    }
    if (in_word(*token) && in_word(parser->at[length]))
        return false;
    tgsi_advance(parser, length);
    return true;
}

void tgsi_expect(struct tgsi_parser *parser, const char *token)
{
    if (!tgsi_accept(parser, token))
        tgsi_expected(parser, util_arena_printf(parser->program->arena, "'%s'", token));
}

const void *tgsi_accept_row(struct tgsi_parser *parser, const void *rows, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        const char *const *row = (const void *)((const char *)rows + i * size);
        if (*row && tgsi_accept(parser, *row))
            return row;
    }
    return NULL;
}

uint32_t tgsi_parse_number(struct tgsi_parser *parser, uint32_t limit, const char *what)
{
    size_t length = strspn(parser->at, "0123456789");
    if (!length || length != tgsi_word_length(parser))
        tgsi_expected(parser, "a number");
    unsigned long long value = strtoull(parser->at, NULL, 10);
    if (value > limit)
        TGSI_FAIL(parser->program, tgsi_here(parser), UTIL_LIMIT, "%s may be at most %u", what,
                  limit);
    tgsi_advance(parser, length);
    return (uint32_t)value;
}

/* Hexadecimal gives the bits, of a float too. */
union ir_scalar tgsi_parse_scalar(struct tgsi_parser *parser, enum ir_base base)
{
    bool hexadecimal = starts_with(parser, "0x") || starts_with(parser, "0X"), fits = true;
    union ir_scalar value;
    char *end;
    if (base == IR_FLOAT && !hexadecimal) {
        value.f = ir_read_float(parser->at, &end);
    } else {
        long long number = strtoll(parser->at, &end, hexadecimal ? 16 : 10);
        fits = number >= INT32_MIN && number <= UINT32_MAX;
        value.u = (uint32_t)number;
    }
    if (end == parser->at || !fits)
        tgsi_expected(parser, "a number of 32 bits");
    tgsi_advance(parser, (size_t)(end - parser->at));
    return value;
}

unsigned tgsi_parse_letters(struct tgsi_parser *parser, uint8_t components[4])
{
    if (!tgsi_accept(parser, "."))
        return 0;
    size_t count = tgsi_word_length(parser);
    if (count < 1 || count > 4 || strspn(parser->at, "xyzwXYZW") != count)
        tgsi_expected(parser, "one to four of x, y, z and w");
    for (size_t i = 0; i < count; i++)
        components[i] = (uint8_t)(upper(parser->at[i]) == 'W' ? 3 : upper(parser->at[i]) - 'X');
    tgsi_advance(parser, count);
    return (unsigned)count;
}

uint8_t tgsi_parse_mask(struct tgsi_parser *parser)
{
    struct tgsi_position position = tgsi_here(parser);
    uint8_t components[4], mask = 0;
    unsigned count = tgsi_parse_letters(parser, components);
    for (unsigned i = 0; i < count; i++) {
        if (mask >> components[i])
            TGSI_REFUSE(parser, position, "a mask names each component once, in the order xyzw");
        mask |= 1 << components[i];
    }
    return count ? mask : 15;
}

static const char *const file_names[TGSI_FILE_COUNT] = {
    "TEMP", "OUT", "ADDR", "NULL", "IN", "SV", "IMM", "CONST", "SAMP", "SVIEW", "BUFFER", "MEMORY"};

enum tgsi_file tgsi_parse_file(struct tgsi_parser *parser)
{
    const char *const *name = TGSI_ACCEPT_ROW(parser, file_names);
    if (!name)
        tgsi_unsupported(parser, "register file");
    return (enum tgsi_file)(name - file_names);
}

const char *tgsi_file_name(enum tgsi_file file)
{
    return file_names[file];
}

bool tgsi_accept_target(struct tgsi_parser *parser, struct tgsi_target *target)
{
    static const struct target_name {
        const char *name;
        struct tgsi_target target;
    } names[] = {
        {"BUFFER", {COMPILER_TARGET_BUFFER, false}},
        {"1D", {COMPILER_TARGET_1D, false}},
        {"2D", {COMPILER_TARGET_2D, false}},
        {"3D", {COMPILER_TARGET_3D, false}},
        {"CUBE", {COMPILER_TARGET_CUBE, false}},
        {"RECT", {COMPILER_TARGET_RECTANGLE, false}},
        {"1D_ARRAY", {COMPILER_TARGET_1D_ARRAY, false}},
        {"2D_ARRAY", {COMPILER_TARGET_2D_ARRAY, false}},
        {"CUBEARRAY", {COMPILER_TARGET_CUBE_ARRAY, false}},
        {"2D_MSAA", {COMPILER_TARGET_2D_MULTISAMPLE, false}},
        {"2D_ARRAY_MSAA", {COMPILER_TARGET_2D_MULTISAMPLE_ARRAY, false}},
        {"SHADOW1D", {COMPILER_TARGET_1D, true}},
        {"SHADOW2D", {COMPILER_TARGET_2D, true}},
        {"SHADOWCUBE", {COMPILER_TARGET_CUBE, true}},
        {"SHADOWRECT", {COMPILER_TARGET_RECTANGLE, true}},
        {"SHADOW1D_ARRAY", {COMPILER_TARGET_1D_ARRAY, true}},
        {"SHADOW2D_ARRAY", {COMPILER_TARGET_2D_ARRAY, true}},
        {"SHADOWCUBEARRAY", {COMPILER_TARGET_CUBE_ARRAY, true}},
        /* Older spellings. */
        {"1DARRAY", {COMPILER_TARGET_1D_ARRAY, false}},
        {"2DARRAY", {COMPILER_TARGET_2D_ARRAY, false}},
        {"SHADOW1DARRAY", {COMPILER_TARGET_1D_ARRAY, true}},
        {"SHADOW2DARRAY", {COMPILER_TARGET_2D_ARRAY, true}},
    };
    const struct target_name *row = TGSI_ACCEPT_ROW(parser, names);
    if (row)
        *target = row->target;
    return row;
}
