/* Making the nodes of expressions, and the types of operators: sections 5.7 to 5.10. */
#include "compiler/glsl/emit.h"
#include "compiler/glsl/parser.h"

/* An operand of && or ?: that is no deeper than this is evaluated without a branch. */
enum { CHEAP_DEPTH = 4 };

struct glsl_expression *glsl_node(struct glsl_parser *parser, enum glsl_expression_kind kind,
                                  struct glsl_location at, const struct glsl_type *type,
                                  unsigned count, const struct glsl_expression *const *operands)
{
    struct glsl_expression *node =
        util_arena_alloc(parser->arena, 1, sizeof(*node) + count * sizeof(*operands));
    node->kind = kind;
    node->at = at;
    node->type = type;
    node->operand_count = count;
    node->operands = (const struct glsl_expression **)(node + 1);
    node->cheap = kind <= GLSL_BINARY || kind == GLSL_CONSTRUCT;
    for (unsigned i = 0; i < count; i++) {
        const struct glsl_expression *operand = operands[i];
        bool chained = kind == GLSL_BINARY && i == 0 && operand->kind == GLSL_BINARY;
        node->operands[i] = operand;
        node->depth = UTIL_MAX(node->depth, operand->depth + !chained);
        node->chain += chained ? operand->chain + 1 : 0;
        node->cheap &= operand->cheap;
        if (glsl_takes_precision(glsl_innermost(type)))
            node->precision = UTIL_MAX(node->precision, operand->precision);
    }
    node->cheap &= node->depth + node->chain <= CHEAP_DEPTH;

    if (node->depth > GLSL_MAX_NESTING)
        glsl_over_limit(parser->log, at, "nesting of expressions", GLSL_MAX_NESTING);
    if (node->chain >= GLSL_MAX_CHAIN)
        glsl_over_limit(parser->log, at, "operators in a row", GLSL_MAX_CHAIN);
    if (parser->function && kind != GLSL_LITERAL)
        parser->function->size++;
    return node;
}

const struct glsl_expression *glsl_scalar_literal(struct glsl_parser *parser,
                                                  struct glsl_location at, enum glsl_base base,
                                                  union ir_scalar value)
{
    struct glsl_expression *node =
        glsl_node(parser, GLSL_LITERAL, at, glsl_vector_type(base, 1), 0, NULL);
    node->values = util_arena_copy(parser->arena, (union ir_scalar[4]){value}, 4 * sizeof(value));
    return node;
}

const struct glsl_expression *glsl_fold(struct glsl_parser *parser, struct glsl_expression *node)
{
    for (unsigned i = 0; i < node->operand_count; i++) {
        if (node->operands[i]->kind != GLSL_LITERAL)
            return node;
    }
    node->values = glsl_evaluate(parser->folder, parser->arena, node);
    node->kind = GLSL_LITERAL;
    node->operand_count = node->depth = 0;
    node->cheap = true;
    if (parser->function)
        parser->function->size--;
    return node;
}

void glsl_check_writable(struct glsl_parser *parser, const struct glsl_expression *target)
{
    static const char *const kinds[] = {
        [GLSL_PRIVATE] = "a constant parameter",
        [GLSL_ATTRIBUTE] = "an attribute",
        [GLSL_UNIFORM] = "a uniform",
        [GLSL_VARYING] = "an input of the fragment shader",
        [GLSL_SYSTEM] = "an input of the fragment shader",
    };
    const struct glsl_expression *node = target;
    for (; node->kind >= GLSL_MEMBER && node->kind <= GLSL_SWIZZLE; node = node->operands[0]) {
        unsigned seen = 0;
        for (unsigned i = 0; node->kind == GLSL_SWIZZLE && i < node->type->rows; i++) {
            if (seen & 1U << node->swizzle[i])
                glsl_error(parser->log, node->at,
                           "a swizzle that repeats a component cannot be written");
            seen |= 1U << node->swizzle[i];
        }
    }
    if (node->kind != GLSL_VARIABLE)
        glsl_error(parser->log, node->at, "%s cannot be written",
                   node->kind == GLSL_LITERAL ? "a constant" : "the result of an operation");
    if (node->variable->read_only)
        glsl_error(parser->log, node->at, "`%s` is %s and cannot be written", node->variable->name,
                   kinds[node->variable->storage]);
}

/* Such types can be neither assigned, compared nor chosen between. */
static bool is_opaque(const struct glsl_type *type)
{
    return type->has_array || type->size.samplers || type->base == GLSL_VOID;
}

void glsl_check_copy(struct glsl_parser *parser, struct glsl_location at,
                     const struct glsl_type *type, const struct glsl_expression *value)
{
    if (!glsl_same_type(type, value->type))
        glsl_error(parser->log, at, "cannot assign `%s` to `%s`", value->type->name, type->name);
    if (is_opaque(type))
        glsl_error(parser->log, at, "`%s` holds an array or a sampler and cannot be assigned",
                   type->name);
}

void glsl_check_condition(struct glsl_parser *parser, const struct glsl_expression *condition)
{
    if (condition->type != glsl_vector_type(GLSL_BOOL, 1))
        glsl_error(parser->log, condition->at, "a condition must be `bool`, not `%s`",
                   condition->type->name);
}

static _Noreturn void reserved_operator(struct glsl_parser *parser, const struct glsl_token *op)
{
    glsl_error(parser->log, op->at, "the operator `%s` is reserved in GLSL ES 1.00",
               glsl_spelling(op));
}

static bool is_numeric(const struct glsl_type *type)
{
    return type->base == GLSL_FLOAT || type->base == GLSL_INT;
}

const struct glsl_expression *glsl_check_unary(struct glsl_parser *parser,
                                               const struct glsl_token *op, bool postfix,
                                               const struct glsl_expression *operand)
{
    const struct glsl_type *type = operand->type;
    if (op->kind == TOKEN_TILDE)
        reserved_operator(parser, op);
    if (op->kind == TOKEN_NOT ? type != glsl_vector_type(GLSL_BOOL, 1) : !is_numeric(type))
        glsl_error(parser->log, op->at, "`%s` does not apply to `%s`", glsl_spelling(op),
                   type->name);

    struct glsl_expression *node;
    if (op->kind == TOKEN_INCREMENT || op->kind == TOKEN_DECREMENT) {
        glsl_check_writable(parser, operand);
        node = glsl_node(parser, postfix ? GLSL_POSTFIX : GLSL_PREFIX, op->at, type, 1, &operand);
        node->op = op->kind == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS;
        return node;
    }
    node = glsl_node(parser, GLSL_UNARY, op->at, type, 1, &operand);
    node->op = op->kind;
    return glsl_fold(parser, node);
}

static const struct glsl_type *arithmetic_type(enum glsl_token_kind op, const struct glsl_type *a,
                                               const struct glsl_type *b)
{
    if (!is_numeric(a) || a->base != b->base)
        return NULL;
    if (a == b || glsl_is_scalar(b))
        return a;
    if (glsl_is_scalar(a))
        return b;
    if (op == TOKEN_STAR && a->rows == b->rows)
        return glsl_is_vector(a) ? a : b;
    return NULL;
}

static _Noreturn void wrong_operands(struct glsl_parser *parser, const struct glsl_token *op,
                                     const struct glsl_type *a, const struct glsl_type *b)
{
    bool mixed = is_numeric(a) && is_numeric(b) && a->base != b->base;
    glsl_error(parser->log, op->at, "`%s` does not apply to `%s` and `%s`%s", glsl_spelling(op),
               a->name, b->name, mixed ? ": GLSL ES never converts between int and float" : "");
}

static const struct glsl_type *binary_type(struct glsl_parser *parser, const struct glsl_token *op,
                                           const struct glsl_type *a, const struct glsl_type *b)
{
    const struct glsl_type *result = glsl_vector_type(GLSL_BOOL, 1);
    bool applies;
    switch (op->kind) {
    case TOKEN_COMMA:
        return b;
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_STAR:
    case TOKEN_SLASH:
        result = arithmetic_type(op->kind, a, b);
        applies = result;
        break;
    case TOKEN_LESS:
    case TOKEN_GREATER:
    case TOKEN_LESS_EQUAL:
    case TOKEN_GREATER_EQUAL:
        applies = a == b && is_numeric(a) && glsl_is_scalar(a);
        break;
    case TOKEN_EQUAL:
    case TOKEN_NOT_EQUAL:
        applies = a == b && !is_opaque(a);
        break;
    case TOKEN_AND:
    case TOKEN_OR:
    case TOKEN_XOR:
        applies = a == result && b == result;
        break;
    default:
        reserved_operator(parser, op);
    }
    if (!applies)
        wrong_operands(parser, op, a, b);
    return result;
}

const struct glsl_expression *glsl_check_binary(struct glsl_parser *parser,
                                                const struct glsl_token *op,
                                                const struct glsl_expression *left,
                                                const struct glsl_expression *right)
{
    const struct glsl_type *type = binary_type(parser, op, left->type, right->type);
    struct glsl_expression *node = glsl_node(parser, GLSL_BINARY, op->at, type, 2,
                                             (const struct glsl_expression *[]){left, right});
    node->op = op->kind;
    if (op->kind == TOKEN_COMMA)
        node->precision = right->precision;
    return glsl_fold(parser, node);
}

const struct glsl_expression *glsl_check_assignment(struct glsl_parser *parser,
                                                    const struct glsl_token *op,
                                                    const struct glsl_expression *target,
                                                    const struct glsl_expression *value)
{
    static const uint8_t operations[TOKEN_HASH] = {
        [TOKEN_ASSIGN] = TOKEN_ASSIGN,         [TOKEN_ADD_ASSIGN] = TOKEN_PLUS,
        [TOKEN_SUBTRACT_ASSIGN] = TOKEN_MINUS, [TOKEN_MULTIPLY_ASSIGN] = TOKEN_STAR,
        [TOKEN_DIVIDE_ASSIGN] = TOKEN_SLASH,
    };
    unsigned operation = operations[op->kind];
    if (!operation)
        reserved_operator(parser, op);
    glsl_check_writable(parser, target);
    const struct glsl_type *type = arithmetic_type(operation, target->type, value->type);
    if (operation == TOKEN_ASSIGN)
        glsl_check_copy(parser, op->at, target->type, value);
    else if (!type || type != target->type)
        wrong_operands(parser, op, target->type, value->type);

    struct glsl_expression *node = glsl_node(parser, GLSL_ASSIGN, op->at, target->type, 2,
                                             (const struct glsl_expression *[]){target, value});
    node->op = (uint8_t)operation;
    node->precision = target->precision;
    return node;
}

const struct glsl_expression *glsl_check_conditional(struct glsl_parser *parser,
                                                     struct glsl_location at,
                                                     const struct glsl_expression *operands[3])
{
    const struct glsl_type *type = operands[1]->type;
    glsl_check_condition(parser, operands[0]);
    if (type != operands[2]->type || type->has_array || type->size.samplers)
        glsl_error(parser->log, at, "`?:` cannot choose between `%s` and `%s`", type->name,
                   operands[2]->type->name);
    return glsl_fold(parser, glsl_node(parser, GLSL_CONDITIONAL, at, type, 3, operands));
}
