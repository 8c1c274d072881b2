/* The top of the parser: keywords, reading tokens, and going on after an error. */
#include "compiler/glsl/parser.h"

#include <string.h>

static const char reserved_words[] =
    "asm class union enum typedef template this packed goto switch default inline noinline "
    "volatile public static extern external interface flat long short double half fixed unsigned "
    "superp input output hvec2 hvec3 hvec4 dvec2 dvec3 dvec4 fvec2 fvec3 fvec4 sampler1D "
    "sampler3D sampler1DShadow sampler2DShadow sampler2DRect sampler3DRect sampler2DRectShadow "
    "sizeof cast namespace using ";

static struct glsl_name *intern(struct glsl_parser *parser, const char *text)
{
    return glsl_intern(&parser->names, text, strlen(text));
}

static void mark_keywords(struct glsl_parser *parser, struct glsl_token *tokens)
{
#define X(NAME, spelling) intern(parser, spelling)->keyword = TOKEN_##NAME;
    GLSL_KEYWORDS(X)
#undef X
    for (unsigned i = 0; i < GLSL_BASIC_TYPE_COUNT; i++) {
        struct glsl_name *name = intern(parser, glsl_basic_types[i].name);
        name->keyword = TOKEN_TYPE;
        name->type = &glsl_basic_types[i];
    }
    for (const char *word = reserved_words, *end; (end = strchr(word, ' ')); word = end + 1) {
        struct glsl_name *name = util_map_get(&parser->names, word, (size_t)(end - word));
        if (name)
            name->keyword = TOKEN_RESERVED;
    }

    for (struct glsl_token *token = tokens; token->kind != TOKEN_END; token++) {
        if (token->kind != TOKEN_IDENTIFIER || !token->name->keyword)
            continue;
        bool external = token->name->type && token->name->type->base == GLSL_SAMPLER_EXTERNAL;
        if (!external || token->enabled & COMPILER_OES_EGL_IMAGE_EXTERNAL)
            token->kind = token->name->keyword;
    }
}

bool glsl_accept(struct glsl_parser *parser, enum glsl_token_kind kind)
{
    if (parser->token->kind != kind)
        return false;
    parser->token++;
    return true;
}

void glsl_expected(struct glsl_parser *parser, const char *what)
{
    const struct glsl_token *token = parser->token;
    if (token->kind == TOKEN_RESERVED)
        glsl_error(parser->log, token->at, "`%s` is a reserved word", token->name->text);
    if (token->kind == TOKEN_END)
        glsl_error(parser->log, token->at, "expected %s, but the shader ends here", what);
    glsl_error(parser->log, token->at, "expected %s, found `%s`", what, glsl_spelling(token));
}

const struct glsl_token *glsl_expect(struct glsl_parser *parser, enum glsl_token_kind kind)
{
    if (parser->token->kind == kind)
        return parser->token++;
    if (kind == TOKEN_IDENTIFIER)
        glsl_expected(parser, "a name");
    glsl_expected(parser, util_arena_printf(parser->scratch, "`%s`", glsl_kind_spelling(kind)));
}

void glsl_nest(struct glsl_parser *parser, unsigned *depth, const char *what)
{
    if (++*depth > GLSL_MAX_NESTING)
        glsl_over_limit(parser->log, parser->token->at, what, GLSL_MAX_NESTING);
}

/* Moves over one statement or declaration, by its brackets alone. A name within it may have
 * missed its declaration, so later uses of that name go unreported. */
static void skip_statement(struct glsl_parser *parser)
{
    const struct glsl_token *first = parser->token;
    bool is_for = first->kind == TOKEN_FOR, is_struct = false;
    int braces = 0, parens = 0;
    for (const struct glsl_token *token = first; token->kind != TOKEN_END; token = parser->token) {
        if (token->kind == TOKEN_RIGHT_BRACE && !braces && token != first)
            return;
        parser->token++;
        if (token->name)
            token->name->suspect = true;
        is_struct |= token->kind == TOKEN_STRUCT && !braces;
        braces += (token->kind == TOKEN_LEFT_BRACE) - (token->kind == TOKEN_RIGHT_BRACE);
        parens += (token->kind == TOKEN_LEFT_PAREN) - (token->kind == TOKEN_RIGHT_PAREN);
        bool ends = token->kind == TOKEN_SEMICOLON ? !is_for || parens <= 0
                                                   : token->kind == TOKEN_RIGHT_BRACE && !is_struct;
        if (ends && braces <= 0 && parser->token->kind != TOKEN_ELSE)
            return;
    }
}

struct attempt {
    struct glsl_parser *parser;
    struct glsl_statements *list;
    void (*parse)(struct glsl_parser *parser, struct glsl_statements *list);
};

static void run_attempt(void *data)
{
    const struct attempt *attempt = data;
    attempt->parse(attempt->parser, attempt->list);
}

void glsl_parse_or_skip(struct glsl_parser *parser, struct glsl_statements *list,
                        void (*parse)(struct glsl_parser *parser, struct glsl_statements *list))
{
    const struct glsl_token *start = parser->token;
    struct glsl_scope scope = parser->scope;
    struct glsl_function *function = parser->function;
    unsigned loop_depth = parser->loop_depth, statement_depth = parser->statement_depth;
    struct attempt attempt = {parser, list, parse};
    struct util_error error;
    if (util_try(run_attempt, &attempt, &error))
        return;
    if (error.status != UTIL_INVALID || parser->log->errors >= GLSL_MAX_ERRORS ||
        parser->token->kind == TOKEN_END)
        util_fail(error.status, "%s", error.message);

    /* What the statement has declared in the scope that goes on stays declared. */
    const struct glsl_token *name = parser->initialized_name;
    if (parser->scope.level != scope.level)
        glsl_leave_scope(parser, scope);
    else if (parser->initialized &&
             (!name->name->symbol || name->name->symbol->level < scope.level))
        glsl_declare(parser, name)->variable = parser->initialized;
    parser->initialized = NULL;
    parser->function = function;
    parser->loop_depth = loop_depth;
    parser->statement_depth = statement_depth;
    parser->expression_depth = 0;
    parser->token = start;
    skip_statement(parser);
}

void glsl_parse(struct glsl_parser *parser, struct glsl_token *tokens)
{
    mark_keywords(parser, tokens);
    parser->token = tokens;
    glsl_declare_builtins(parser);
    glsl_enter_scope(parser);
    while (parser->token->kind != TOKEN_END) {
        /* The grammar has no empty declaration, but a `;` after a function is common. */
        if (!glsl_accept(parser, TOKEN_SEMICOLON))
            glsl_parse_or_skip(parser, NULL, glsl_parse_declaration);
    }
    if (parser->log->errors)
        util_fail(UTIL_INVALID, "%s", "");
    glsl_order_functions(parser);
}
