/* Statements: chapter 6. */
#include "compiler/glsl/parser.h"

static void parse_statement(struct glsl_parser *parser, struct glsl_statements *list);

struct glsl_statement *glsl_append(struct glsl_parser *parser, struct glsl_statements *list,
                                   enum glsl_statement_kind kind)
{
    struct glsl_statement *statement = UTIL_NEW(parser->arena, struct glsl_statement);
    statement->kind = kind;
    if (list->last)
        list->last->next = statement;
    else
        list->first = statement;
    list->last = statement;
    parser->function->size++;
    return statement;
}

const struct glsl_statement *glsl_parse_block(struct glsl_parser *parser)
{
    struct glsl_statements list = {0};
    glsl_expect(parser, TOKEN_LEFT_BRACE);
    while (!glsl_accept(parser, TOKEN_RIGHT_BRACE)) {
        if (parser->token->kind == TOKEN_END)
            glsl_expected(parser, "`}`");
        glsl_parse_or_skip(parser, &list, parse_statement);
    }
    return list.first;
}

/* A statement whose braces, if it has any, open no scope. */
static const struct glsl_statement *parse_body(struct glsl_parser *parser)
{
    if (parser->token->kind == TOKEN_LEFT_BRACE)
        return glsl_parse_block(parser);
    struct glsl_statements list = {0};
    parse_statement(parser, &list);
    return list.first;
}

static const struct glsl_statement *parse_scoped_body(struct glsl_parser *parser)
{
    struct glsl_scope outer = glsl_enter_scope(parser);
    const struct glsl_statement *body = parse_body(parser);
    glsl_leave_scope(parser, outer);
    return body;
}

static const struct glsl_expression *parse_enclosed_condition(struct glsl_parser *parser)
{
    glsl_expect(parser, TOKEN_LEFT_PAREN);
    const struct glsl_expression *condition = glsl_parse_expression(parser);
    glsl_check_condition(parser, condition);
    glsl_expect(parser, TOKEN_RIGHT_PAREN);
    return condition;
}

/* The condition of a for or while may declare a variable. */
static void parse_loop_condition(struct glsl_parser *parser, struct glsl_statement *loop)
{
    if (glsl_at_declaration(parser)) {
        struct glsl_specifier specifier = glsl_parse_specifier(parser);
        const struct glsl_token *name = glsl_expect(parser, TOKEN_IDENTIFIER);
        glsl_expect(parser, TOKEN_ASSIGN);
        loop->expression = glsl_parse_assignment(parser);
        glsl_check_copy(parser, name->at, specifier.type, loop->expression);
        loop->variable = glsl_declare(parser, name)->variable =
            glsl_new_variable(parser, name, specifier.type, GLSL_NO_PRECISION);
    } else {
        loop->expression = glsl_parse_expression(parser);
    }
    glsl_check_condition(parser, loop->expression);
}

static void parse_simple(struct glsl_parser *parser, struct glsl_statements *list)
{
    if (glsl_at_declaration(parser)) {
        glsl_parse_declaration(parser, list);
    } else if (!glsl_accept(parser, TOKEN_SEMICOLON)) {
        const struct glsl_expression *expression = glsl_parse_expression(parser);
        glsl_expect(parser, TOKEN_SEMICOLON);
        glsl_append(parser, list, GLSL_EVALUATE)->expression = expression;
    }
}

/* The head and the body of a for or while share one scope. */
static void parse_loop(struct glsl_parser *parser, struct glsl_statements *list, bool is_for)
{
    struct glsl_scope outer = glsl_enter_scope(parser);
    glsl_expect(parser, TOKEN_LEFT_PAREN);
    if (is_for)
        parse_simple(parser, list);
    struct glsl_statement *loop = glsl_append(parser, list, GLSL_LOOP);
    if (!is_for || parser->token->kind != TOKEN_SEMICOLON)
        parse_loop_condition(parser, loop);
    if (is_for) {
        glsl_expect(parser, TOKEN_SEMICOLON);
        if (parser->token->kind != TOKEN_RIGHT_PAREN)
            loop->step = glsl_parse_expression(parser);
    }
    glsl_expect(parser, TOKEN_RIGHT_PAREN);
    parser->loop_depth++;
    loop->body = parse_body(parser);
    parser->loop_depth--;
    glsl_leave_scope(parser, outer);
}

static void parse_do(struct glsl_parser *parser, struct glsl_statement *loop)
{
    parser->loop_depth++;
    loop->body = parse_scoped_body(parser);
    parser->loop_depth--;
    glsl_expect(parser, TOKEN_WHILE);
    loop->expression = parse_enclosed_condition(parser);
    glsl_expect(parser, TOKEN_SEMICOLON);
}

static void parse_if(struct glsl_parser *parser, struct glsl_statement *branch)
{
    branch->expression = parse_enclosed_condition(parser);
    branch->body = parse_scoped_body(parser);
    if (glsl_accept(parser, TOKEN_ELSE))
        branch->otherwise = parse_scoped_body(parser);
}

static void parse_return(struct glsl_parser *parser, struct glsl_statement *statement,
                         struct glsl_location at)
{
    const struct glsl_function *function = parser->function;
    if (parser->token->kind != TOKEN_SEMICOLON)
        statement->expression = glsl_parse_expression(parser);
    const struct glsl_expression *value = statement->expression;
    if (!value && function->type->base != GLSL_VOID)
        glsl_error(parser->log, at, "`%s` must return a value of type `%s`", function->name,
                   function->type->name);
    if (value && function->type->base == GLSL_VOID)
        glsl_error(parser->log, at, "`%s` is void and cannot return a value", function->name);
    if (value && value->type != function->type)
        glsl_error(parser->log, at, "`%s` returns `%s`, not `%s`", function->name,
                   function->type->name, value->type->name);
    glsl_expect(parser, TOKEN_SEMICOLON);
}

static void parse_statement(struct glsl_parser *parser, struct glsl_statements *list)
{
    glsl_nest(parser, &parser->statement_depth, "nesting of statements");
    const struct glsl_token *token = parser->token;
    if (token->kind == TOKEN_LEFT_BRACE) {
        struct glsl_statement *block = glsl_append(parser, list, GLSL_BLOCK);
        block->body = parse_scoped_body(parser);
    } else if (glsl_accept(parser, TOKEN_IF)) {
        parse_if(parser, glsl_append(parser, list, GLSL_IF));
    } else if (glsl_accept(parser, TOKEN_FOR) || glsl_accept(parser, TOKEN_WHILE)) {
        parse_loop(parser, list, token->kind == TOKEN_FOR);
    } else if (glsl_accept(parser, TOKEN_DO)) {
        parse_do(parser, glsl_append(parser, list, GLSL_DO_LOOP));
    } else if (glsl_accept(parser, TOKEN_RETURN)) {
        parse_return(parser, glsl_append(parser, list, GLSL_RETURN), token->at);
    } else if (glsl_accept(parser, TOKEN_BREAK) || glsl_accept(parser, TOKEN_CONTINUE)) {
        if (!parser->loop_depth)
            glsl_error(parser->log, token->at, "`%s` is outside any loop", token->name->text);
        glsl_append(parser, list, token->kind == TOKEN_BREAK ? GLSL_BREAK : GLSL_CONTINUE);
        glsl_expect(parser, TOKEN_SEMICOLON);
    } else if (glsl_accept(parser, TOKEN_DISCARD)) {
        if (parser->shader->stage != COMPILER_FRAGMENT)
            glsl_error(parser->log, token->at, "only a fragment shader can discard");
        glsl_append(parser, list, GLSL_DISCARD);
        glsl_expect(parser, TOKEN_SEMICOLON);
    } else {
        parse_simple(parser, list);
    }
    parser->statement_depth--;
}
