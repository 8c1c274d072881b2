/* The integer expressions of #if, #elif and #line. Values have 32 bits, and wrap. */
#include "compiler/glsl/preprocessor.h"
#include "compiler/ir/ir.h"

#include <string.h>

struct evaluator {
    struct glsl_preprocessor *preprocessor;
    struct glsl_log *log;
    unsigned depth;
    unsigned skipping; /* above 0 in an operand that && or || does not evaluate */
};

static int32_t evaluate_binary(struct evaluator *evaluator, unsigned least_precedence);

static void expect_right_paren(struct evaluator *evaluator, struct glsl_token token)
{
    if (token.kind != TOKEN_RIGHT_PAREN)
        glsl_error(evaluator->log, token.at, "expected `)`, found `%s`", glsl_spelling(&token));
}

static bool evaluate_defined(struct evaluator *evaluator)
{
    struct glsl_token token = glsl_unexpanded_token(evaluator->preprocessor);
    bool enclosed = token.kind == TOKEN_LEFT_PAREN;
    if (enclosed)
        token = glsl_unexpanded_token(evaluator->preprocessor);
    if (token.kind != TOKEN_IDENTIFIER)
        glsl_error(evaluator->log, token.at, "expected a name after `defined`, found `%s`",
                   glsl_spelling(&token));
    if (enclosed)
        expect_right_paren(evaluator, glsl_unexpanded_token(evaluator->preprocessor));
    return token.name->macro;
}

static int32_t evaluate_unary(struct evaluator *evaluator)
{
    struct glsl_token token = glsl_expanded_token(evaluator->preprocessor);
    int32_t value = 0;
    if (++evaluator->depth > GLSL_MAX_NESTING)
        glsl_over_limit(evaluator->log, token.at, "nesting of expressions", GLSL_MAX_NESTING);
    switch (token.kind) {
    case TOKEN_NUMBER:
        value = (int32_t)glsl_integer_value(evaluator->log, &token);
        break;
    case TOKEN_IDENTIFIER:
        if (strcmp(token.name->text, "defined") == 0)
            value = evaluate_defined(evaluator);
        else if (!evaluator->skipping)
            glsl_error(evaluator->log, token.at, "the macro `%s` is not defined", token.name->text);
        break;
    case TOKEN_LEFT_PAREN:
        value = evaluate_binary(evaluator, 1);
        expect_right_paren(evaluator, glsl_expanded_token(evaluator->preprocessor));
        break;
    case TOKEN_PLUS:
        value = evaluate_unary(evaluator);
        break;
    case TOKEN_MINUS:
        value = (int32_t)(0U - (uint32_t)evaluate_unary(evaluator));
        break;
    case TOKEN_TILDE:
        value = ~evaluate_unary(evaluator);
        break;
    case TOKEN_NOT:
        value = !evaluate_unary(evaluator);
        break;
    default:
        glsl_error(evaluator->log, token.at, "expected an integer expression, found `%s`",
                   glsl_spelling(&token));
    }
    evaluator->depth--;
    return value;
}

static int32_t apply(enum glsl_token_kind kind, int32_t a, int32_t b)
{
    static const uint16_t ops[] = {
        [TOKEN_STAR] = IR_OP_IMUL,        [TOKEN_SLASH] = IR_OP_IDIV,
        [TOKEN_PERCENT] = IR_OP_IREM,     [TOKEN_PLUS] = IR_OP_IADD,
        [TOKEN_MINUS] = IR_OP_ISUB,       [TOKEN_SHIFT_LEFT] = IR_OP_ISHL,
        [TOKEN_SHIFT_RIGHT] = IR_OP_ISHR, [TOKEN_AMPERSAND] = IR_OP_IAND,
        [TOKEN_BAR] = IR_OP_IOR,          [TOKEN_CARET] = IR_OP_IXOR,
        [TOKEN_EQUAL] = IR_OP_IEQ,        [TOKEN_NOT_EQUAL] = IR_OP_INE,
        [TOKEN_LESS] = IR_OP_ILT,         [TOKEN_GREATER_EQUAL] = IR_OP_IGE,
    };
    switch (kind) {
    case TOKEN_AND:
        return a && b;
    case TOKEN_OR:
        return a || b;
    case TOKEN_GREATER:
        return a > b;
    case TOKEN_LESS_EQUAL:
        return a <= b;
    default:
        return ir_evaluate(ops[kind], (union ir_scalar[3]){{.i = a}, {.i = b}}).i;
    }
}

static int32_t evaluate_binary(struct evaluator *evaluator, unsigned least_precedence)
{
    int32_t left = evaluate_unary(evaluator);
    for (;;) {
        struct glsl_token token = glsl_expanded_token(evaluator->preprocessor);
        unsigned precedence = glsl_precedence(token.kind);
        if (precedence < least_precedence || token.kind == TOKEN_XOR) {
            glsl_put_back(evaluator->preprocessor, token);
            return left;
        }
        bool decided = token.kind == (left ? TOKEN_OR : TOKEN_AND);
        evaluator->skipping += decided;
        evaluator->depth++;
        int32_t right = evaluate_binary(evaluator, precedence + 1);
        evaluator->depth--;
        evaluator->skipping -= decided;
        if (!right && !evaluator->skipping &&
            (token.kind == TOKEN_SLASH || token.kind == TOKEN_PERCENT))
            glsl_error(evaluator->log, token.at, "division by zero");
        left = apply(token.kind, left, right);
    }
}

int32_t glsl_directive_expression(struct glsl_preprocessor *preprocessor)
{
    struct evaluator evaluator = {.preprocessor = preprocessor, .log = preprocessor->log};
    return evaluate_binary(&evaluator, 1);
}
