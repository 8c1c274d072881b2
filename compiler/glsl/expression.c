/* The grammar of expressions. check.c, access.c and call.c give them their meaning. */
#include "compiler/glsl/parser.h"

static void nest(struct glsl_parser *parser)
{
    glsl_nest(parser, &parser->expression_depth, "nesting of expressions");
}

static const struct glsl_expression *parse_call(struct glsl_parser *parser)
{
    const struct glsl_token *name = parser->token++;
    struct glsl_operands arguments = {0};
    glsl_expect(parser, TOKEN_LEFT_PAREN);
    if (glsl_named_type(parser->token) == glsl_vector_type(GLSL_VOID, 1) &&
        parser->token[1].kind == TOKEN_RIGHT_PAREN)
        parser->token++;
    if (parser->token->kind != TOKEN_RIGHT_PAREN) {
        do {
            const struct glsl_expression *argument = glsl_parse_assignment(parser);
            UTIL_PUSH(parser->scratch, arguments, argument);
        } while (glsl_accept(parser, TOKEN_COMMA));
    }
    glsl_expect(parser, TOKEN_RIGHT_PAREN);
    return glsl_check_call(parser, name, &arguments);
}

static const struct glsl_expression *parse_literal(struct glsl_parser *parser)
{
    const struct glsl_token *token = parser->token++;
    enum glsl_base base = GLSL_BOOL;
    union ir_scalar value = {.u = token->kind == TOKEN_TRUE};
    if (token->kind == TOKEN_NUMBER && glsl_number_is_float(token)) {
        base = GLSL_FLOAT;
        value.f = glsl_float_value(parser->log, token);
    } else if (token->kind == TOKEN_NUMBER) {
        base = GLSL_INT;
        value.u = glsl_integer_value(parser->log, token);
    }
    return glsl_scalar_literal(parser, token->at, base, value);
}

static const struct glsl_expression *parse_primary(struct glsl_parser *parser)
{
    const struct glsl_expression *inner;
    switch (parser->token->kind) {
    case TOKEN_NUMBER:
    case TOKEN_TRUE:
    case TOKEN_FALSE:
        return parse_literal(parser);
    case TOKEN_TYPE:
        return parse_call(parser);
    case TOKEN_IDENTIFIER:
        if (parser->token[1].kind == TOKEN_LEFT_PAREN)
            return parse_call(parser);
        return glsl_check_name(parser, parser->token++);
    case TOKEN_LEFT_PAREN:
        parser->token++;
        inner = glsl_parse_expression(parser);
        glsl_expect(parser, TOKEN_RIGHT_PAREN);
        return inner;
    default:
        glsl_expected(parser, "an expression");
    }
}

static const struct glsl_expression *parse_postfix(struct glsl_parser *parser)
{
    const struct glsl_expression *operand = parse_primary(parser);
    for (;;) {
        const struct glsl_token *token = parser->token;
        if (glsl_accept(parser, TOKEN_DOT)) {
            operand = glsl_check_field(parser, operand, glsl_expect(parser, TOKEN_IDENTIFIER));
        } else if (glsl_accept(parser, TOKEN_LEFT_BRACKET)) {
            operand = glsl_check_index(parser, operand, glsl_parse_expression(parser));
            glsl_expect(parser, TOKEN_RIGHT_BRACKET);
        } else if (glsl_accept(parser, TOKEN_INCREMENT) || glsl_accept(parser, TOKEN_DECREMENT)) {
            operand = glsl_check_unary(parser, token, true, operand);
        } else {
            return operand;
        }
    }
}

static const struct glsl_expression *parse_unary(struct glsl_parser *parser)
{
    const struct glsl_token *token = parser->token;
    switch (token->kind) {
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_NOT:
    case TOKEN_TILDE:
    case TOKEN_INCREMENT:
    case TOKEN_DECREMENT:
        break;
    default:
        return parse_postfix(parser);
    }
    parser->token++;
    nest(parser);
    const struct glsl_expression *operand = parse_unary(parser);
    parser->expression_depth--;
    return glsl_check_unary(parser, token, false, operand);
}

static const struct glsl_expression *parse_binary(struct glsl_parser *parser,
                                                  unsigned least_precedence)
{
    const struct glsl_expression *left = parse_unary(parser);
    while (glsl_precedence(parser->token->kind) >= least_precedence) {
        const struct glsl_token *op = parser->token++;
        nest(parser);
        const struct glsl_expression *right = parse_binary(parser, glsl_precedence(op->kind) + 1);
        parser->expression_depth--;
        left = glsl_check_binary(parser, op, left, right);
    }
    return left;
}

const struct glsl_expression *glsl_parse_assignment(struct glsl_parser *parser)
{
    nest(parser);
    const struct glsl_expression *left = parse_binary(parser, 1);
    const struct glsl_token *op = parser->token;
    const struct glsl_expression *operands[3] = {left};
    switch (op->kind) {
    case TOKEN_QUESTION:
        parser->token++;
        operands[1] = glsl_parse_expression(parser);
        glsl_expect(parser, TOKEN_COLON);
        operands[2] = glsl_parse_assignment(parser);
        left = glsl_check_conditional(parser, op->at, operands);
        break;
    case TOKEN_ASSIGN:
    case TOKEN_ADD_ASSIGN:
    case TOKEN_SUBTRACT_ASSIGN:
    case TOKEN_MULTIPLY_ASSIGN:
    case TOKEN_DIVIDE_ASSIGN:
    case TOKEN_MODULO_ASSIGN:
    case TOKEN_LEFT_ASSIGN:
    case TOKEN_RIGHT_ASSIGN:
    case TOKEN_AND_ASSIGN:
    case TOKEN_OR_ASSIGN:
    case TOKEN_XOR_ASSIGN:
        parser->token++;
        left = glsl_check_assignment(parser, op, left, glsl_parse_assignment(parser));
        break;
    default:
        break;
    }
    parser->expression_depth--;
    return left;
}

const struct glsl_expression *glsl_parse_expression(struct glsl_parser *parser)
{
    const struct glsl_expression *left = glsl_parse_assignment(parser);
    while (parser->token->kind == TOKEN_COMMA) {
        const struct glsl_token *op = parser->token++;
        left = glsl_check_binary(parser, op, left, glsl_parse_assignment(parser));
    }
    return left;
}
