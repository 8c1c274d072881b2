/*
 * Defining and expanding macros. A replacement is pushed on a stack and read from there, so only
 * the expansion of arguments recurses. Every token that passes through is counted against one
 * limit, which bounds both time and memory.
 */
#include "compiler/glsl/preprocessor.h"

#include <stdio.h>
#include <string.h>

static struct glsl_name *intern(struct glsl_preprocessor *preprocessor, const char *text)
{
    return glsl_intern(preprocessor->lexer.names, text, strlen(text));
}

void glsl_predefine(struct glsl_preprocessor *preprocessor, const char *name,
                    enum glsl_macro_kind kind, const char *number)
{
    struct glsl_macro *macro = UTIL_NEW(preprocessor->arena, struct glsl_macro);
    macro->kind = kind;
    macro->predefined = true;
    if (number) {
        struct glsl_token token = {.kind = TOKEN_NUMBER, .name = intern(preprocessor, number)};
        UTIL_PUSH(preprocessor->arena, macro->body, token);
    }
    intern(preprocessor, name)->macro = macro;
}

static int find_parameter(const struct glsl_macro *macro, const struct glsl_name *name)
{
    for (unsigned i = 0; name && i < macro->parameters.count; i++) {
        if (macro->parameters.items[i].name == name)
            return (int)i;
    }
    return -1;
}

static void read_parameters(struct glsl_preprocessor *preprocessor, struct glsl_macro *macro)
{
    struct glsl_log *log = preprocessor->log;
    struct glsl_token token = glsl_source_token(preprocessor);
    if (token.kind == TOKEN_RIGHT_PAREN)
        return;
    for (;; token = glsl_source_token(preprocessor)) {
        if (token.kind != TOKEN_IDENTIFIER)
            glsl_error(log, token.at, "expected a parameter's name, found `%s`",
                       glsl_spelling(&token));
        if (find_parameter(macro, token.name) >= 0)
            glsl_error(log, token.at, "two parameters are named `%s`", token.name->text);
        if (macro->parameters.count == GLSL_MAX_MACRO_PARAMETERS)
            glsl_over_limit(log, token.at, "a macro's parameters", GLSL_MAX_MACRO_PARAMETERS);
        UTIL_PUSH(preprocessor->arena, macro->parameters, token);

        token = glsl_source_token(preprocessor);
        if (token.kind == TOKEN_RIGHT_PAREN)
            return;
        if (token.kind != TOKEN_COMMA)
            glsl_error(log, token.at, "expected `,` or `)`, found `%s`", glsl_spelling(&token));
    }
}

static bool same_tokens(const struct glsl_tokens *a, const struct glsl_tokens *b, bool spacing)
{
    if (a->count != b->count)
        return false;
    for (unsigned i = 0; i < a->count; i++) {
        const struct glsl_token *x = &a->items[i], *y = &b->items[i];
        if (x->kind != y->kind || x->name != y->name ||
            (spacing && i && x->after_space != y->after_space))
            return false;
    }
    return true;
}

static void count_token(struct glsl_preprocessor *preprocessor, struct glsl_location at)
{
    if (++preprocessor->macro_tokens > GLSL_MAX_MACRO_TOKENS)
        glsl_over_limit(preprocessor->log, at, "tokens in macro expansion", GLSL_MAX_MACRO_TOKENS);
}

static void keep(struct glsl_preprocessor *preprocessor, struct glsl_tokens *tokens,
                 const struct glsl_token *token, struct glsl_location at)
{
    count_token(preprocessor, at);
    UTIL_PUSH(preprocessor->arena, *tokens, *token);
}

/* Programs define a macro as highp, or as nothing if the device has none, and some do both. That
 * goes unnoticed on other devices, and on this one the two mean the same. */
static bool adds_absent_highp(const struct glsl_preprocessor *preprocessor,
                              const struct glsl_macro *old, const struct glsl_macro *macro)
{
    if (preprocessor->limits->fragment_high_precision || old->kind != GLSL_MACRO_OBJECT ||
        macro->kind != GLSL_MACRO_OBJECT || old->body.count || macro->body.count != 1)
        return false;
    const struct glsl_name *word = macro->body.items[0].name;
    return word && strcmp(word->text, "highp") == 0;
}

void glsl_define(struct glsl_preprocessor *preprocessor, const struct glsl_token *name)
{
    struct glsl_macro *macro = UTIL_NEW(preprocessor->arena, struct glsl_macro);
    struct glsl_token token = glsl_source_token(preprocessor);
    if (token.kind == TOKEN_LEFT_PAREN && !token.after_space) {
        macro->kind = GLSL_MACRO_FUNCTION;
        read_parameters(preprocessor, macro);
        token = glsl_source_token(preprocessor);
    }
    for (; !glsl_ends_line(&token); token = glsl_source_token(preprocessor))
        keep(preprocessor, &macro->body, &token, token.at);
    macro->uses = UTIL_NEW_ARRAY(preprocessor->arena, int16_t, macro->body.count);
    for (unsigned i = 0; i < macro->body.count; i++)
        macro->uses[i] = (int16_t)find_parameter(macro, macro->body.items[i].name);

    const struct glsl_macro *old = name->name->macro;
    if (!old)
        name->name->macro = macro;
    else if (adds_absent_highp(preprocessor, old, macro))
        glsl_warning(preprocessor->log, name->at, "the macro `%s` stays empty", name->name->text);
    else if (old->kind != macro->kind || !same_tokens(&old->body, &macro->body, true) ||
             !same_tokens(&old->parameters, &macro->parameters, false))
        glsl_error(preprocessor->log, name->at, "the macro `%s` already has another definition",
                   name->name->text);
}

void glsl_put_back(struct glsl_preprocessor *preprocessor, struct glsl_token token)
{
    preprocessor->put_back = token;
    preprocessor->has_put_back = true;
}

struct glsl_token glsl_unexpanded_token(struct glsl_preprocessor *preprocessor)
{
    if (preprocessor->has_put_back) {
        preprocessor->has_put_back = false;
        return preprocessor->put_back;
    }
    for (; preprocessor->expansion_count; preprocessor->expansion_count--) {
        struct glsl_expansion *top = &preprocessor->expansions[preprocessor->expansion_count - 1];
        if (top->next != top->end) {
            struct glsl_token token = *top->next++;
            count_token(preprocessor, top->at);
            if (top->macro)
                token.at = top->at;
            if (token.kind == TOKEN_IDENTIFIER && token.name->macro && token.name->macro->active)
                token.never_expands = true;
            return token;
        }
        if (!top->macro)
            return (struct glsl_token){.kind = TOKEN_END, .at = top->at};
        top->macro->active = false;
    }
    return glsl_source_token(preprocessor);
}

static void push(struct glsl_preprocessor *preprocessor, const struct glsl_tokens *tokens,
                 struct glsl_macro *macro, struct glsl_location at)
{
    if (preprocessor->expansion_count == GLSL_MAX_NESTING)
        glsl_over_limit(preprocessor->log, at, "nesting of macros", GLSL_MAX_NESTING);
    preprocessor->expansions[preprocessor->expansion_count++] = (struct glsl_expansion){
        tokens->items, tokens->count ? tokens->items + tokens->count : tokens->items, macro, at};
    if (macro)
        macro->active = true;
}

/* Reads up to the closing parenthesis, and returns a list of tokens for each parameter. */
static struct glsl_tokens *read_arguments(struct glsl_preprocessor *preprocessor,
                                          const struct glsl_token *name,
                                          const struct glsl_macro *macro)
{
    unsigned wanted = macro->parameters.count, commas = 0, depth = 0;
    struct glsl_tokens *arguments =
        UTIL_NEW_ARRAY(preprocessor->arena, struct glsl_tokens, wanted + 1);
    for (;;) {
        struct glsl_token token = glsl_unexpanded_token(preprocessor);
        if (glsl_ends_line(&token))
            glsl_error(preprocessor->log, name->at, "the arguments of the macro `%s` lack a `)`",
                       name->name->text);
        if (token.kind == TOKEN_RIGHT_PAREN && !depth)
            break;
        depth += (token.kind == TOKEN_LEFT_PAREN) - (token.kind == TOKEN_RIGHT_PAREN);
        if (token.kind == TOKEN_COMMA && !depth)
            commas++;
        else
            keep(preprocessor, &arguments[UTIL_MIN(commas, wanted)], &token, name->at);
    }
    unsigned given = commas || wanted || arguments[0].count ? commas + 1 : 0;
    if (given != wanted)
        glsl_error(preprocessor->log, name->at, "the macro `%s` takes %u arguments, not %u",
                   name->name->text, wanted, given);
    return arguments;
}

static void expand_argument(struct glsl_preprocessor *preprocessor, struct glsl_tokens *argument,
                            struct glsl_location at)
{
    push(preprocessor, argument, NULL, at);
    *argument = (struct glsl_tokens){0};
    for (;;) {
        struct glsl_token token = glsl_expanded_token(preprocessor);
        if (token.kind == TOKEN_END)
            break;
        UTIL_PUSH(preprocessor->arena, *argument, token);
    }
    preprocessor->expansion_count--;
}

static void expand_call(struct glsl_preprocessor *preprocessor, const struct glsl_token *name,
                        struct glsl_macro *macro)
{
    struct glsl_tokens *arguments = read_arguments(preprocessor, name, macro);
    for (unsigned i = 0; i < macro->parameters.count; i++)
        expand_argument(preprocessor, &arguments[i], name->at);

    struct glsl_tokens result = {0};
    for (unsigned i = 0; i < macro->body.count; i++) {
        if (macro->uses[i] < 0) {
            keep(preprocessor, &result, &macro->body.items[i], name->at);
            continue;
        }
        const struct glsl_tokens *argument = &arguments[macro->uses[i]];
        count_token(preprocessor, name->at);
        for (unsigned k = 0; k < argument->count; k++)
            keep(preprocessor, &result, &argument->items[k], name->at);
    }
    push(preprocessor, &result, macro, name->at);
}

static struct glsl_token as_number(struct glsl_preprocessor *preprocessor, struct glsl_token token,
                                   uint32_t value)
{
    char text[16];
    snprintf(text, sizeof(text), "%u", value);
    token.kind = TOKEN_NUMBER;
    token.name = intern(preprocessor, text);
    return token;
}

struct glsl_token glsl_expanded_token(struct glsl_preprocessor *preprocessor)
{
    for (;;) {
        struct glsl_token token = glsl_unexpanded_token(preprocessor);
        if (token.kind != TOKEN_IDENTIFIER || !token.name->macro || token.never_expands)
            return token;

        struct glsl_macro *macro = token.name->macro;
        if (macro->kind == GLSL_MACRO_LINE)
            return as_number(preprocessor, token, token.at.line);
        if (macro->kind == GLSL_MACRO_FILE)
            return as_number(preprocessor, token, token.at.file);
        if (macro->kind == GLSL_MACRO_OBJECT) {
            push(preprocessor, &macro->body, macro, token.at);
            continue;
        }
        struct glsl_token next = glsl_unexpanded_token(preprocessor);
        if (next.kind != TOKEN_LEFT_PAREN) {
            glsl_put_back(preprocessor, next);
            return token;
        }
        expand_call(preprocessor, &token, macro);
    }
}
