/* Directives. Each handler reads its line up to and including the end. */
#include "compiler/glsl/preprocessor.h"

#include <string.h>

static const struct {
    const char *name;
    uint8_t bit;
} extensions[] = {
    {"GL_OES_standard_derivatives", COMPILER_OES_STANDARD_DERIVATIVES},
    {"GL_EXT_shader_texture_lod", COMPILER_EXT_SHADER_TEXTURE_LOD},
    {"GL_OES_EGL_image_external", COMPILER_OES_EGL_IMAGE_EXTERNAL},
};

const char *glsl_extension_name(unsigned extension)
{
    for (unsigned i = 0; i < UTIL_COUNT(extensions); i++) {
        if (extensions[i].bit == extension)
            return extensions[i].name;
    }
    return "";
}

static bool spelled(const struct glsl_token *token, const char *text)
{
    return strcmp(glsl_spelling(token), text) == 0;
}

static void skip_line(struct glsl_preprocessor *preprocessor)
{
    while (preprocessor->in_line)
        glsl_source_token(preprocessor);
}

static void expect_end(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    struct glsl_token token = glsl_unexpanded_token(preprocessor);
    if (!glsl_ends_line(&token))
        glsl_error(preprocessor->log, token.at, "unexpected `%s` at the end of #%s",
                   glsl_spelling(&token), directive->name->text);
}

static struct glsl_token expect_name(struct glsl_preprocessor *preprocessor,
                                     const struct glsl_token *directive)
{
    struct glsl_token token = glsl_source_token(preprocessor);
    if (token.kind != TOKEN_IDENTIFIER)
        glsl_error(preprocessor->log, token.at, "expected a name in #%s, found `%s`",
                   directive->name->text, glsl_spelling(&token));
    return token;
}

static struct glsl_token expect_own_macro(struct glsl_preprocessor *preprocessor,
                                          const struct glsl_token *directive)
{
    struct glsl_token token = expect_name(preprocessor, directive);
    if (token.name->macro && token.name->macro->predefined)
        glsl_error(preprocessor->log, token.at, "`%s` is predefined and cannot be changed",
                   token.name->text);
    if (strncmp(token.name->text, "GL_", 3) == 0 || spelled(&token, "defined"))
        glsl_error(preprocessor->log, token.at, "the macro name `%s` is reserved",
                   token.name->text);
    return token;
}

static void handle_define(struct glsl_preprocessor *preprocessor,
                          const struct glsl_token *directive)
{
    struct glsl_token name = expect_own_macro(preprocessor, directive);
    glsl_define(preprocessor, &name);
}

static void handle_undef(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    expect_own_macro(preprocessor, directive).name->macro = NULL;
    expect_end(preprocessor, directive);
}

/* Starts a branch of the innermost conditional. Its condition is read only if it matters. */
static void begin_branch(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    unsigned count = preprocessor->conditional_count;
    struct glsl_conditional *conditional = &preprocessor->conditionals[count - 1];
    if (preprocessor->skipped_from && preprocessor->skipped_from < count) {
        skip_line(preprocessor);
        return;
    }
    bool enter = !conditional->taken;
    if (spelled(directive, "ifdef") || spelled(directive, "ifndef"))
        enter = !expect_name(preprocessor, directive).name->macro == spelled(directive, "ifndef");
    else if (!conditional->had_else && enter)
        enter = glsl_directive_expression(preprocessor);
    else if (!conditional->had_else)
        skip_line(preprocessor);
    expect_end(preprocessor, directive);
    conditional->taken |= enter;
    preprocessor->skipped_from = enter ? 0 : count;
}

static void handle_if(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    if (preprocessor->conditional_count == GLSL_MAX_NESTING)
        glsl_over_limit(preprocessor->log, directive->at, "nesting of #if", GLSL_MAX_NESTING);
    preprocessor->conditionals[preprocessor->conditional_count++] =
        (struct glsl_conditional){.at = directive->at};
    begin_branch(preprocessor, directive);
}

static struct glsl_conditional *open_conditional(struct glsl_preprocessor *preprocessor,
                                                 const struct glsl_token *directive)
{
    if (!preprocessor->conditional_count)
        glsl_error(preprocessor->log, directive->at, "#%s without #if", directive->name->text);
    return &preprocessor->conditionals[preprocessor->conditional_count - 1];
}

static void handle_else(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    struct glsl_conditional *conditional = open_conditional(preprocessor, directive);
    if (conditional->had_else)
        glsl_error(preprocessor->log, directive->at, "#%s after #else", directive->name->text);
    conditional->had_else = spelled(directive, "else");
    begin_branch(preprocessor, directive);
}

static void handle_endif(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    open_conditional(preprocessor, directive);
    if (preprocessor->skipped_from == preprocessor->conditional_count--)
        preprocessor->skipped_from = 0;
    if (preprocessor->skipped_from)
        skip_line(preprocessor);
    else
        expect_end(preprocessor, directive);
}

static void handle_error(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    const char *message = "#error";
    for (;;) {
        struct glsl_token token = glsl_source_token(preprocessor);
        if (glsl_ends_line(&token) || strlen(message) > GLSL_MAX_TOKEN_BYTES)
            glsl_error(preprocessor->log, directive->at, "%s", message);
        message = util_arena_printf(preprocessor->arena, "%s%s%s", message,
                                    token.after_space ? " " : "", glsl_spelling(&token));
    }
}

/* The only pragma that changes anything is `STDGL invariant(all)`. */
static void handle_pragma(struct glsl_preprocessor *preprocessor,
                          UTIL_UNUSED const struct glsl_token *directive)
{
    static const char *const words[] = {"STDGL", "invariant", "(", "all", ")"};
    bool matches = true;
    for (unsigned i = 0; matches && i < UTIL_COUNT(words); i++) {
        struct glsl_token token = glsl_source_token(preprocessor);
        matches = spelled(&token, words[i]);
    }
    preprocessor->invariant_all |= matches;
    skip_line(preprocessor);
}

static void handle_extension(struct glsl_preprocessor *preprocessor,
                             const struct glsl_token *directive)
{
    struct glsl_log *log = preprocessor->log;
    struct glsl_token name = expect_name(preprocessor, directive);
    struct glsl_token colon = glsl_source_token(preprocessor);
    if (colon.kind != TOKEN_COLON)
        glsl_error(log, colon.at, "expected `:`, found `%s`", glsl_spelling(&colon));
    struct glsl_token behavior = expect_name(preprocessor, directive);
    expect_end(preprocessor, directive);

    bool require = spelled(&behavior, "require"), warn = spelled(&behavior, "warn");
    bool disable = spelled(&behavior, "disable"), all = spelled(&name, "all");
    if (!require && !warn && !disable && !spelled(&behavior, "enable"))
        glsl_error(log, behavior.at, "expected require, enable, warn or disable, found `%s`",
                   behavior.name->text);
    if (all && !warn && !disable)
        glsl_error(log, behavior.at, "`all` goes only with warn or disable");

    unsigned bits = 0;
    for (unsigned i = 0; i < UTIL_COUNT(extensions); i++) {
        if (all || spelled(&name, extensions[i].name))
            bits |= extensions[i].bit & preprocessor->limits->extensions;
    }
    if (!bits && require)
        glsl_error(log, name.at, "the extension %s is not supported", name.name->text);
    if (!bits && !all)
        glsl_warning(log, name.at, "the extension %s is not supported", name.name->text);
    /* The specification forbids this, but toolkits put their own lines before a user's shader. */
    if (preprocessor->seen_code)
        glsl_warning(log, directive->at, "#extension should come before any code");
    preprocessor->enabled = (preprocessor->enabled & ~bits) | (disable ? 0 : bits);
    preprocessor->warned = (preprocessor->warned & ~bits) | (warn ? bits : 0);
}

static void handle_version(struct glsl_preprocessor *preprocessor,
                           const struct glsl_token *directive)
{
    if (preprocessor->seen_anything)
        glsl_error(preprocessor->log, directive->at, "#version must come before anything else");
    struct glsl_token number = glsl_source_token(preprocessor);
    if (number.kind != TOKEN_NUMBER)
        glsl_error(preprocessor->log, number.at, "expected a version number, found `%s`",
                   glsl_spelling(&number));
    if (!spelled(&number, "100"))
        glsl_error(preprocessor->log, number.at,
                   "version %s is not supported: the language is GLSL ES 1.00, `#version 100`",
                   number.name->text);
    expect_end(preprocessor, directive);
}

static void handle_line(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive)
{
    int32_t line = glsl_directive_expression(preprocessor);
    int32_t file = (int32_t)preprocessor->lexer.file;
    if (!glsl_ends_line(&preprocessor->put_back))
        file = glsl_directive_expression(preprocessor);
    expect_end(preprocessor, directive);
    if (line < 0 || file < 0)
        glsl_error(preprocessor->log, directive->at, "#line takes no negative number");
    preprocessor->lexer.line = (uint32_t)line;
    preprocessor->lexer.file = (uint32_t)file;
}

static void handle_directive(struct glsl_preprocessor *preprocessor)
{
    static const struct {
        const char *name;
        void (*handle)(struct glsl_preprocessor *preprocessor, const struct glsl_token *directive);
        bool conditional;
    } directives[] = {
        {"define", handle_define, false},
        {"undef", handle_undef, false},
        {"if", handle_if, true},
        {"ifdef", handle_if, true},
        {"ifndef", handle_if, true},
        {"elif", handle_else, true},
        {"else", handle_else, true},
        {"endif", handle_endif, true},
        {"error", handle_error, false},
        {"pragma", handle_pragma, false},
        {"extension", handle_extension, false},
        {"version", handle_version, false},
        {"line", handle_line, false},
    };
    struct glsl_token token = glsl_source_token(preprocessor);
    for (unsigned i = 0; i < UTIL_COUNT(directives); i++) {
        if (spelled(&token, directives[i].name) &&
            (directives[i].conditional || !preprocessor->skipped_from)) {
            directives[i].handle(preprocessor, &token);
            return;
        }
    }
    if (!preprocessor->skipped_from && !glsl_ends_line(&token))
        glsl_error(preprocessor->log, token.at, "there is no directive #%s", glsl_spelling(&token));
    skip_line(preprocessor);
}

struct glsl_token glsl_source_token(struct glsl_preprocessor *preprocessor)
{
    if (preprocessor->in_directive && !preprocessor->in_line)
        return (struct glsl_token){.kind = TOKEN_NEWLINE};
    for (;;) {
        struct glsl_token token = glsl_lex(&preprocessor->lexer);
        bool first = !preprocessor->in_line;
        preprocessor->in_line = !glsl_ends_line(&token);
        if (preprocessor->in_directive || token.kind == TOKEN_END)
            return token;
        if (token.kind == TOKEN_HASH && first) {
            preprocessor->in_directive = true;
            handle_directive(preprocessor);
            preprocessor->in_directive = false;
            preprocessor->seen_anything = true;
        } else if (token.kind != TOKEN_NEWLINE && !preprocessor->skipped_from) {
            preprocessor->seen_anything = preprocessor->seen_code = true;
            return token;
        }
    }
}

static void predefine_macros(struct glsl_preprocessor *preprocessor)
{
    glsl_predefine(preprocessor, "__LINE__", GLSL_MACRO_LINE, NULL);
    glsl_predefine(preprocessor, "__FILE__", GLSL_MACRO_FILE, NULL);
    glsl_predefine(preprocessor, "__VERSION__", GLSL_MACRO_OBJECT, "100");
    glsl_predefine(preprocessor, "GL_ES", GLSL_MACRO_OBJECT, "1");
    if (preprocessor->limits->fragment_high_precision)
        glsl_predefine(preprocessor, "GL_FRAGMENT_PRECISION_HIGH", GLSL_MACRO_OBJECT, "1");
    for (unsigned i = 0; i < UTIL_COUNT(extensions); i++) {
        if (preprocessor->limits->extensions & extensions[i].bit)
            glsl_predefine(preprocessor, extensions[i].name, GLSL_MACRO_OBJECT, "1");
    }
}

struct glsl_tokens glsl_preprocess(struct glsl_preprocessor *preprocessor)
{
    struct glsl_tokens tokens = {0};
    struct glsl_token token;
    predefine_macros(preprocessor);
    do {
        token = glsl_expanded_token(preprocessor);
        if (token.kind == TOKEN_STRAY)
            glsl_error(preprocessor->log, token.at, "the character `%s` is not part of GLSL",
                       token.name->text);
        if (tokens.count == GLSL_MAX_TOKENS)
            glsl_over_limit(preprocessor->log, token.at, "tokens in a shader", GLSL_MAX_TOKENS);
        token.enabled = preprocessor->enabled;
        token.warned = preprocessor->warned;
        UTIL_PUSH(preprocessor->arena, tokens, token);
    } while (token.kind != TOKEN_END);

    if (preprocessor->conditional_count)
        glsl_error(preprocessor->log,
                   preprocessor->conditionals[preprocessor->conditional_count - 1].at,
                   "this conditional has no #endif");
    /* A complaint about the end points at the last token, whatever blank lines follow. */
    if (tokens.count > 1)
        tokens.items[tokens.count - 1].at = tokens.items[tokens.count - 2].at;
    return tokens;
}
