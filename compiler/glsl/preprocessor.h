/* The preprocessor of GLSL ES 1.00, section 3.4. Everything here runs under a guard. */
#pragma once

#include "compiler/api/program.h"
#include "compiler/glsl/limits.h"
#include "compiler/glsl/token.h"

struct glsl_tokens {
    struct glsl_token *items;
    uint32_t count, capacity;
};

enum glsl_macro_kind { GLSL_MACRO_OBJECT, GLSL_MACRO_FUNCTION, GLSL_MACRO_LINE, GLSL_MACRO_FILE };

struct glsl_macro {
    uint8_t kind;
    bool predefined;
    bool active; /* its replacement is being read */
    struct glsl_tokens parameters, body;
    int16_t *uses; /* for each token of the body, the parameter that it names, or -1 */
};

/* Tokens that are read before the rest of the source. */
struct glsl_expansion {
    const struct glsl_token *next, *end;
    struct glsl_macro *macro; /* NULL for an argument, whose end reads as TOKEN_END */
    struct glsl_location at;  /* where the macro was used */
};

struct glsl_conditional {
    struct glsl_location at;
    bool taken; /* an earlier branch was, or the whole is skipped */
    bool had_else;
};

struct glsl_preprocessor {
    struct glsl_lexer lexer;
    struct glsl_log *log;
    struct util_arena *arena;
    const struct compiler_limits *limits;

    struct glsl_expansion expansions[GLSL_MAX_NESTING];
    unsigned expansion_count;
    uint32_t macro_tokens;
    struct glsl_token put_back;
    bool has_put_back;

    struct glsl_conditional conditionals[GLSL_MAX_NESTING];
    unsigned conditional_count;
    unsigned skipped_from; /* the count of conditionals at which skipping began, or 0 */
    bool in_line, in_directive, seen_anything, seen_code;

    uint8_t enabled, warned; /* enum compiler_extension */
    bool invariant_all;
};

/* Returns the tokens, the last being TOKEN_END. The caller has filled in the first four members. */
struct glsl_tokens glsl_preprocess(struct glsl_preprocessor *preprocessor);

/* The name that #extension knows one bit of enum compiler_extension by. */
const char *glsl_extension_name(unsigned extension);

/* The next token of the source that no directive consumes or skips. In a directive, the next of
 * its line. */
struct glsl_token glsl_source_token(struct glsl_preprocessor *preprocessor);
/* The same, but from any macro that is being expanded first. */
struct glsl_token glsl_unexpanded_token(struct glsl_preprocessor *preprocessor);
struct glsl_token glsl_expanded_token(struct glsl_preprocessor *preprocessor);
void glsl_put_back(struct glsl_preprocessor *preprocessor, struct glsl_token token);

void glsl_predefine(struct glsl_preprocessor *preprocessor, const char *name,
                    enum glsl_macro_kind kind, const char *number);
/* Reads the rest of a #define line. */
void glsl_define(struct glsl_preprocessor *preprocessor, const struct glsl_token *name);

/* Reads the integer expression of an #if or #line, and leaves the token that follows it. */
int32_t glsl_directive_expression(struct glsl_preprocessor *preprocessor);

static inline bool glsl_ends_line(const struct glsl_token *token)
{
    return token->kind == TOKEN_NEWLINE || token->kind == TOKEN_END;
}
