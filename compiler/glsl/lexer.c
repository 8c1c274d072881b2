/* Characters to tokens. Nothing here depends on the program's locale. */
#include "compiler/glsl/limits.h"
#include "compiler/glsl/token.h"
#include "compiler/ir/syntax.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *spelling;
    uint8_t precedence;
} kinds[] = {[TOKEN_END] = {"end of shader", 0},
             [TOKEN_NEWLINE] = {"end of line", 0},
#define PUNCTUATOR(NAME, spelling, precedence) [TOKEN_##NAME] = {spelling, precedence},
#define KEYWORD(NAME, spelling) [TOKEN_##NAME] = {spelling, 0},
             GLSL_PUNCTUATORS(PUNCTUATOR) GLSL_KEYWORDS(KEYWORD)};

const char *glsl_kind_spelling(enum glsl_token_kind kind)
{
    return kinds[kind].spelling;
}

const char *glsl_spelling(const struct glsl_token *token)
{
    return token->name ? token->name->text : kinds[token->kind].spelling;
}

unsigned glsl_precedence(enum glsl_token_kind kind)
{
    return kinds[kind].precedence;
}

struct glsl_name *glsl_intern(struct util_map *names, const char *text, size_t length)
{
    void **slot = util_map_slot(names, text, length);
    if (!*slot) {
        struct glsl_name *name = util_arena_alloc(names->arena, 1, sizeof(*name) + length + 1);
        name->text = memcpy(name + 1, text, length);
        *slot = name;
    }
    return *slot;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word(char c)
{
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool is_newline(char c)
{
    return c == '\n' || c == '\r';
}

static char peek(const struct glsl_lexer *lexer, size_t ahead)
{
    return (size_t)(lexer->end - lexer->cursor) > ahead ? lexer->cursor[ahead] : '\0';
}

static struct glsl_location here(const struct glsl_lexer *lexer)
{
    return (struct glsl_location){lexer->file, lexer->line,
                                  (uint32_t)(lexer->cursor - lexer->line_start) + 1};
}

/* CR and LF together, in either order, end one line. */
static void take_newline(struct glsl_lexer *lexer)
{
    lexer->cursor += is_newline(peek(lexer, 1)) && peek(lexer, 1) != peek(lexer, 0) ? 2 : 1;
    lexer->line_start = lexer->cursor;
    lexer->line++;
}

static void take_byte(struct glsl_lexer *lexer)
{
    if ((*lexer->cursor++ & 0xc0) == 0x80)
        lexer->line_start++;
}

static void skip_block_comment(struct glsl_lexer *lexer)
{
    struct glsl_location start = here(lexer);
    lexer->cursor += 2;
    while (peek(lexer, 0) != '*' || peek(lexer, 1) != '/') {
        if (lexer->cursor == lexer->end)
            glsl_error(lexer->log, start, "this comment is never closed");
        if (is_newline(*lexer->cursor))
            take_newline(lexer);
        else
            take_byte(lexer);
    }
    lexer->cursor += 2;
}

static void skip_space(struct glsl_lexer *lexer)
{
    for (;;) {
        char c = peek(lexer, 0);
        if (c == ' ' || c == '\t' || c == '\v' || c == '\f') {
            lexer->cursor++;
        } else if (c == '\\' && is_newline(peek(lexer, 1))) {
            /* Version 1.00 lacks this, but shaders rely on it for long macros. */
            lexer->cursor++;
            take_newline(lexer);
        } else if (c == '/' && peek(lexer, 1) == '/') {
            while (lexer->cursor < lexer->end && !is_newline(*lexer->cursor))
                take_byte(lexer);
        } else if (c == '/' && peek(lexer, 1) == '*') {
            skip_block_comment(lexer);
        } else {
            return;
        }
    }
}

static size_t number_length(const struct glsl_lexer *lexer)
{
    bool hexadecimal = peek(lexer, 0) == '0' && (peek(lexer, 1) | 0x20) == 'x';
    for (size_t length = 1;; length++) {
        char c = peek(lexer, length);
        bool sign = (c == '+' || c == '-') && (peek(lexer, length - 1) | 0x20) == 'e';
        if (!is_word(c) && c != '.' && (!sign || hexadecimal))
            return length;
    }
}

static bool take_punctuator(struct glsl_lexer *lexer, struct glsl_token *token)
{
    static const char initials[] = {
#define INITIAL(NAME, spelling, precedence) (spelling)[0],
        GLSL_PUNCTUATORS(INITIAL)};
    const char *first = memchr(initials, *lexer->cursor, sizeof(initials));
    if (!first)
        return false;
    for (unsigned kind = TOKEN_LEFT_PAREN + (first - initials); kind <= TOKEN_HASH; kind++) {
        const char *spelling = kinds[kind].spelling;
        size_t length = 0;
        while (spelling[length] && spelling[length] == peek(lexer, length))
            length++;
        if (!spelling[length]) {
            token->kind = (uint8_t)kind;
            lexer->cursor += length;
            return true;
        }
    }
    return false;
}

/* A byte that cannot be printed is spelled by its number, so that logs stay plain text. */
static void take_stray(struct glsl_lexer *lexer, struct glsl_token *token)
{
    unsigned char byte = (unsigned char)*lexer->cursor;
    char spelling[8];
    int length = snprintf(spelling, sizeof(spelling), byte > ' ' && byte < 127 ? "%c" : "\\x%02x",
                          (int)byte);
    token->kind = TOKEN_STRAY;
    token->name = glsl_intern(lexer->names, spelling, (size_t)length);
    take_byte(lexer);
}

struct glsl_token glsl_lex(struct glsl_lexer *lexer)
{
    const char *before = lexer->cursor;
    skip_space(lexer);
    struct glsl_token token = {.after_space = lexer->cursor != before, .at = here(lexer)};
    if (lexer->cursor == lexer->end)
        return token;

    char c = *lexer->cursor;
    size_t length = 0;
    if (is_newline(c)) {
        token.kind = TOKEN_NEWLINE;
        take_newline(lexer);
    } else if (is_digit(c) || (c == '.' && is_digit(peek(lexer, 1)))) {
        token.kind = TOKEN_NUMBER;
        length = number_length(lexer);
    } else if (is_word(c)) {
        token.kind = TOKEN_IDENTIFIER;
        while (is_word(peek(lexer, length)))
            length++;
    } else if (!take_punctuator(lexer, &token)) {
        take_stray(lexer, &token);
    }

    if (length > GLSL_MAX_TOKEN_BYTES)
        glsl_over_limit(lexer->log, token.at, "the length of a name or number",
                        GLSL_MAX_TOKEN_BYTES);
    if (length)
        token.name = glsl_intern(lexer->names, lexer->cursor, length);
    lexer->cursor += length;
    return token;
}

static bool is_hexadecimal(const char *text)
{
    return text[0] == '0' && (text[1] | 0x20) == 'x';
}

bool glsl_number_is_float(const struct glsl_token *token)
{
    return !is_hexadecimal(token->name->text) && strpbrk(token->name->text, ".eE");
}

uint32_t glsl_integer_value(struct glsl_log *log, const struct glsl_token *token)
{
    const char *text = token->name->text;
    if (token->name->has_integer)
        return token->name->integer_value;
    char *end;
    unsigned long long value = strtoull(text, &end,
                                        is_hexadecimal(text) ? 16
                                        : *text == '0'       ? 8
                                                             : 10);
    if (*end)
        glsl_error(log, token->at, "`%s` is not a valid integer", text);
    if (value > UINT32_MAX)
        glsl_error(log, token->at, "`%s` does not fit in 32 bits", text);
    token->name->has_integer = true;
    token->name->integer_value = (uint32_t)value;
    return (uint32_t)value;
}

float glsl_float_value(struct glsl_log *log, const struct glsl_token *token)
{
    const char *text = token->name->text;
    if (token->name->has_float)
        return token->name->float_value;
    char *end;
    float value = ir_read_float(text, &end);
    if ((end[0] | 0x20) == 'f' && !end[1])
        glsl_error(log, token->at, "`%s`: GLSL ES 1.00 has no suffix for floats", text);
    if (*end)
        glsl_error(log, token->at, "`%s` is not a valid number", text);
    token->name->has_float = true;
    token->name->float_value = value;
    return value;
}
