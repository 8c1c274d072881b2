/* Tokens, and the lexer that makes them. Everything here runs under a guard. */
#pragma once

#include "compiler/glsl/diagnostic.h"
#include "util/map.h"

/* A spelling comes before any other that starts it. The number is its precedence as a binary
 * operator, which the preprocessor and the language share, or 0. */
#define GLSL_PUNCTUATORS(X)                                                                        \
    X(LEFT_PAREN, "(", 0)                                                                          \
    X(RIGHT_PAREN, ")", 0)                                                                         \
    X(COMMA, ",", 0)                                                                               \
    X(SEMICOLON, ";", 0)                                                                           \
    X(DOT, ".", 0)                                                                                 \
    X(EQUAL, "==", 7)                                                                              \
    X(ASSIGN, "=", 0)                                                                              \
    X(MULTIPLY_ASSIGN, "*=", 0)                                                                    \
    X(STAR, "*", 11)                                                                               \
    X(INCREMENT, "++", 0)                                                                          \
    X(ADD_ASSIGN, "+=", 0)                                                                         \
    X(PLUS, "+", 10)                                                                               \
    X(DECREMENT, "--", 0)                                                                          \
    X(SUBTRACT_ASSIGN, "-=", 0)                                                                    \
    X(MINUS, "-", 10)                                                                              \
    X(DIVIDE_ASSIGN, "/=", 0)                                                                      \
    X(SLASH, "/", 11)                                                                              \
    X(LEFT_BRACE, "{", 0)                                                                          \
    X(RIGHT_BRACE, "}", 0)                                                                         \
    X(LEFT_BRACKET, "[", 0)                                                                        \
    X(RIGHT_BRACKET, "]", 0)                                                                       \
    X(LEFT_ASSIGN, "<<=", 0)                                                                       \
    X(SHIFT_LEFT, "<<", 9)                                                                         \
    X(LESS_EQUAL, "<=", 8)                                                                         \
    X(LESS, "<", 8)                                                                                \
    X(RIGHT_ASSIGN, ">>=", 0)                                                                      \
    X(SHIFT_RIGHT, ">>", 9)                                                                        \
    X(GREATER_EQUAL, ">=", 8)                                                                      \
    X(GREATER, ">", 8)                                                                             \
    X(NOT_EQUAL, "!=", 7)                                                                          \
    X(NOT, "!", 0)                                                                                 \
    X(AND, "&&", 3)                                                                                \
    X(AND_ASSIGN, "&=", 0)                                                                         \
    X(AMPERSAND, "&", 6)                                                                           \
    X(OR, "||", 1)                                                                                 \
    X(OR_ASSIGN, "|=", 0)                                                                          \
    X(BAR, "|", 4)                                                                                 \
    X(XOR, "^^", 2)                                                                                \
    X(XOR_ASSIGN, "^=", 0)                                                                         \
    X(CARET, "^", 5)                                                                               \
    X(MODULO_ASSIGN, "%=", 0)                                                                      \
    X(PERCENT, "%", 11)                                                                            \
    X(TILDE, "~", 0)                                                                               \
    X(QUESTION, "?", 0)                                                                            \
    X(COLON, ":", 0)                                                                               \
    X(HASH, "#", 0)

#define GLSL_KEYWORDS(X)                                                                           \
    X(ATTRIBUTE, "attribute")                                                                      \
    X(CONST, "const")                                                                              \
    X(UNIFORM, "uniform")                                                                          \
    X(VARYING, "varying")                                                                          \
    X(BREAK, "break")                                                                              \
    X(CONTINUE, "continue")                                                                        \
    X(DO, "do")                                                                                    \
    X(FOR, "for")                                                                                  \
    X(WHILE, "while")                                                                              \
    X(IF, "if")                                                                                    \
    X(ELSE, "else")                                                                                \
    X(IN, "in")                                                                                    \
    X(OUT, "out")                                                                                  \
    X(INOUT, "inout")                                                                              \
    X(TRUE, "true")                                                                                \
    X(FALSE, "false")                                                                              \
    X(LOWP, "lowp")                                                                                \
    X(MEDIUMP, "mediump")                                                                          \
    X(HIGHP, "highp")                                                                              \
    X(PRECISION, "precision")                                                                      \
    X(INVARIANT, "invariant")                                                                      \
    X(DISCARD, "discard")                                                                          \
    X(RETURN, "return")                                                                            \
    X(STRUCT, "struct")

enum glsl_token_kind {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_IDENTIFIER,
    TOKEN_NUMBER, /* anything that starts like one; its reader checks the rest */
    TOKEN_STRAY,  /* a character that the language lacks */
    TOKEN_TYPE,   /* the keyword of a basic type */
    TOKEN_RESERVED,
#define X(NAME, ...) TOKEN_##NAME,
    GLSL_PUNCTUATORS(X) GLSL_KEYWORDS(X)
#undef X
};

/* A spelling, of which there is one copy, and what it means at the point that has been reached. */
struct glsl_name {
    const char *text;
    const char *kept; /* the one copy that outlives parsing, or NULL */
    /* The value of a number, once it has been read as one or the other. */
    bool has_float, has_integer;
    float float_value;
    uint32_t integer_value;
    uint8_t keyword;                    /* enum glsl_token_kind; TOKEN_END if it is none */
    bool suspect;                       /* it stood in a statement that had an error */
    const struct glsl_type *type;       /* for TOKEN_TYPE */
    const struct glsl_builtin *builtin; /* the first of this name */
    struct glsl_macro *macro;
    struct glsl_symbol *symbol;
};

struct glsl_token {
    uint8_t kind; /* enum glsl_token_kind; keywords are identifiers until preprocessing ends */
    bool after_space : 1;
    bool never_expands : 1;  /* it named a macro from within that macro */
    uint8_t enabled, warned; /* enum compiler_extension, as #extension has left them */
    struct glsl_location at;
    struct glsl_name *name; /* NULL for a punctuator */
};

struct glsl_lexer {
    struct glsl_log *log;
    struct util_map *names;
    const char *cursor, *end;
    const char *line_start; /* moved on for each byte that continues a character */
    uint32_t file, line;
};

struct glsl_name *glsl_intern(struct util_map *names, const char *text, size_t length);

/* Comments count as spaces. At the end of the source it keeps giving TOKEN_END. */
struct glsl_token glsl_lex(struct glsl_lexer *lexer);

const char *glsl_kind_spelling(enum glsl_token_kind kind);
const char *glsl_spelling(const struct glsl_token *token);
/* 0 for a token that is no binary operator. A higher one binds more tightly. */
unsigned glsl_precedence(enum glsl_token_kind kind);

/* The value of a TOKEN_NUMBER. Each logs an error if the token is not of its kind. */
bool glsl_number_is_float(const struct glsl_token *token);
uint32_t glsl_integer_value(struct glsl_log *log, const struct glsl_token *token);
float glsl_float_value(struct glsl_log *log, const struct glsl_token *token);
