/*
 * Expressions, in their order of evaluation. The functions that the walk recurses through are kept
 * out of line, so that a level of nesting costs only the stack that its own kind needs.
 */
#include "compiler/glsl/emit.h"

#define OUT_OF_LINE __attribute__((noinline))

void glsl_set_precision(struct glsl_emitter *emitter, unsigned precision)
{
    if (precision)
        emitter->builder.precision = glsl_ir_precision(precision);
}

/* An operation works at the highest precision of its operands. Structures have none of their own,
 * and their members may have any. */
static void take_precision(struct glsl_emitter *emitter, const struct glsl_expression *node)
{
    unsigned precision = 0;
    for (unsigned i = 0; i < node->operand_count; i++) {
        const struct glsl_expression *operand = node->operands[i];
        precision = UTIL_MAX(precision,
                             operand->type->base == GLSL_STRUCT ? GLSL_HIGHP : operand->precision);
    }
    glsl_set_precision(emitter, precision);
}

static void emit_constants(struct glsl_emitter *emitter, const struct glsl_type *type,
                           const union ir_scalar *values, struct ir_ref *result)
{
    for (unsigned i = 0; i < type->length; i++) {
        size_t first = type->members[i].offset.vectors;
        emit_constants(emitter, type->members[i].type, values + 4 * first, result + first);
    }
    for (size_t i = 0; i < type->columns; i++)
        result[i] = ir_constant(&emitter->builder, glsl_ir_type(type), values + 4 * i);
}

static OUT_OF_LINE const struct ir_ref *emit_access(struct glsl_emitter *emitter,
                                                    const struct glsl_expression *node)
{
    if (node->kind == GLSL_MEMBER && node->operands[0]->kind > GLSL_SWIZZLE)
        return glsl_emit(emitter, node->operands[0]) + node->member->offset.vectors;
    if (node->kind == GLSL_SWIZZLE) {
        struct ir_ref *result = glsl_new_value(emitter, node->type);
        *result =
            ir_swizzle(*glsl_emit(emitter, node->operands[0]), node->type->rows, node->swizzle);
        return result;
    }
    struct glsl_place place = glsl_emit_place(emitter, node);
    return glsl_load(emitter, &place);
}

static OUT_OF_LINE const struct ir_ref *emit_unary(struct glsl_emitter *emitter,
                                                   const struct glsl_expression *node)
{
    const struct ir_ref *operand = glsl_emit(emitter, node->operands[0]);
    if (node->op == TOKEN_PLUS)
        return operand;
    enum ir_op op = node->op == TOKEN_NOT            ? IR_OP_BNOT
                    : node->type->base == GLSL_FLOAT ? IR_OP_FNEG
                                                     : IR_OP_INEG;
    struct ir_ref *result = glsl_new_value(emitter, node->type);
    for (unsigned i = 0; i < node->type->columns; i++)
        result[i] = glsl_alu(emitter, op, (struct ir_ref[3]){operand[i]});
    return result;
}

/* Chooses between two expressions, and evaluates only the one that is chosen. NULL stands for the
 * condition itself, which makes this && and || as well. */
static OUT_OF_LINE const struct ir_ref *emit_choice(struct glsl_emitter *emitter,
                                                    const struct glsl_expression *node,
                                                    const struct ir_ref *condition,
                                                    const struct glsl_expression *yes,
                                                    const struct glsl_expression *no)
{
    if (ir_is_constant(*condition)) {
        const struct glsl_expression *chosen = ir_constant_at(*condition, 0).u ? yes : no;
        return chosen ? glsl_emit(emitter, chosen) : condition;
    }
    if ((!yes || yes->cheap) && (!no || no->cheap)) {
        const struct ir_ref *a = yes ? glsl_emit(emitter, yes) : condition;
        const struct ir_ref *b = no ? glsl_emit(emitter, no) : condition;
        struct ir_ref *result = glsl_new_value(emitter, node->type);
        for (unsigned i = 0; i < node->type->size.vectors; i++) {
            result[i] = yes && no ? GLSL_ALU(emitter, SELECT, *condition, a[i], b[i])
                        : yes     ? GLSL_ALU(emitter, BAND, *condition, *a)
                                  : GLSL_ALU(emitter, BOR, *condition, *b);
        }
        return result;
    }

    struct glsl_place place = {.home = glsl_new_home(emitter, NULL, node->type, node->precision),
                               .type = node->type};
    struct ir_instr *branch = ir_begin_if(&emitter->builder, *condition);
    glsl_store(emitter, &place, yes ? glsl_emit(emitter, yes) : condition);
    ir_begin_else(&emitter->builder, branch);
    glsl_store(emitter, &place, no ? glsl_emit(emitter, no) : condition);
    ir_end(&emitter->builder, branch);
    return glsl_load(emitter, &place);
}

static const struct ir_ref *finish_binary(struct glsl_emitter *emitter,
                                          const struct glsl_expression *node,
                                          const struct ir_ref *left)
{
    const struct glsl_expression *right = node->operands[1];
    if (node->op == TOKEN_COMMA)
        return glsl_emit(emitter, right);
    if (node->op == TOKEN_AND)
        return emit_choice(emitter, node, left, right, NULL);
    if (node->op == TOKEN_OR)
        return emit_choice(emitter, node, left, NULL, right);
    return glsl_emit_operator(emitter, node->op, node->operands[0]->type, left, right->type,
                              glsl_emit(emitter, right));
}

/* a + b + c + ... leans to the left, and may be long, so this walks it without recursion. */
static OUT_OF_LINE const struct ir_ref *emit_chain(struct glsl_emitter *emitter,
                                                   const struct glsl_expression *node)
{
    struct link {
        const struct glsl_expression *node;
        uint8_t precision;
    };
    unsigned count = node->chain + 1U;
    struct link *links = UTIL_NEW_ARRAY(emitter->scratch, struct link, count);
    for (unsigned i = count; i--; node = node->operands[0]) {
        take_precision(emitter, node);
        links[i] = (struct link){node, emitter->builder.precision};
    }
    const struct ir_ref *value = glsl_emit(emitter, node);
    for (unsigned i = 0; i < count; i++) {
        emitter->builder.precision = links[i].precision;
        value = finish_binary(emitter, links[i].node, value);
    }
    return value;
}

static OUT_OF_LINE const struct ir_ref *emit_assignment(struct glsl_emitter *emitter,
                                                        const struct glsl_expression *node)
{
    struct glsl_place place = glsl_emit_place(emitter, node->operands[0]);
    const struct ir_ref *old = node->op == TOKEN_ASSIGN ? NULL : glsl_load(emitter, &place);
    const struct glsl_type *operand_type =
        glsl_vector_type(node->type->base == GLSL_INT ? GLSL_INT : GLSL_FLOAT, 1);
    const struct ir_ref *value;
    struct ir_ref one;
    if (node->kind == GLSL_ASSIGN) {
        operand_type = node->operands[1]->type;
        value = glsl_emit(emitter, node->operands[1]);
    } else {
        one = node->type->base == GLSL_INT ? ir_int(&emitter->builder, 1)
                                           : ir_float(&emitter->builder, 1);
        value = util_arena_copy(emitter->scratch, &one, sizeof(one));
    }
    if (old)
        value = glsl_emit_operator(emitter, node->op, node->type, old, operand_type, value);
    glsl_store(emitter, &place, value);
    return node->kind == GLSL_POSTFIX ? old : value;
}

struct ir_function *glsl_function_code(struct glsl_emitter *emitter,
                                       const struct glsl_function *function)
{
    struct glsl_callee *callee = &emitter->callees[function->index];
    if (callee->code)
        return callee->code;
    if (!function->defined)
        util_fail(UTIL_INVALID, "`%s` is called, but never defined", function->name);
    const char *name = function == emitter->shader->main ? "glsl_main" : function->name;
    callee->code = ir_function_create(emitter->builder.shader, name);
    callee->result = glsl_new_home(emitter, NULL, function->type, function->precision);
    return callee->code;
}

struct glsl_place glsl_result_place(struct glsl_emitter *emitter,
                                    const struct glsl_function *function)
{
    return (struct glsl_place){.home = emitter->callees[function->index].result,
                               .type = function->type};
}

/* No parameter is set before all arguments are known, since one may call the same function. */
static OUT_OF_LINE const struct ir_ref *emit_call(struct glsl_emitter *emitter,
                                                  const struct glsl_expression *node)
{
    struct argument {
        struct glsl_place source, parameter;
        const struct ir_ref *value;
    } *arguments = UTIL_NEW_ARRAY(emitter->scratch, struct argument, node->operand_count);
    struct glsl_variable *const *parameters = node->function->parameters.items;
    struct ir_function *code = glsl_function_code(emitter, node->function);

    for (unsigned i = 0; i < node->operand_count; i++) {
        struct argument *argument = &arguments[i];
        glsl_set_precision(emitter, parameters[i]->precision);
        argument->parameter = glsl_variable_place(emitter, parameters[i]);
        if (parameters[i]->direction == GLSL_IN) {
            argument->value = glsl_emit(emitter, node->operands[i]);
            continue;
        }
        argument->source = glsl_emit_place(emitter, node->operands[i]);
        if (parameters[i]->direction & GLSL_IN)
            argument->value = glsl_load(emitter, &argument->source);
    }
    for (unsigned i = 0; i < node->operand_count; i++) {
        if (arguments[i].value)
            glsl_store(emitter, &arguments[i].parameter, arguments[i].value);
    }
    ir_call(&emitter->builder, code);
    for (unsigned i = 0; i < node->operand_count; i++) {
        if (parameters[i]->direction & GLSL_OUT)
            glsl_store(emitter, &arguments[i].source, glsl_load(emitter, &arguments[i].parameter));
    }
    struct glsl_place result = glsl_result_place(emitter, node->function);
    return glsl_load(emitter, &result);
}

static OUT_OF_LINE const struct ir_ref *emit_with_arguments(struct glsl_emitter *emitter,
                                                            const struct glsl_expression *node)
{
    const struct ir_ref **arguments =
        UTIL_NEW_ARRAY(emitter->scratch, const struct ir_ref *, node->operand_count);
    for (unsigned i = 0; i < node->operand_count; i++)
        arguments[i] = glsl_emit(emitter, node->operands[i]);
    if (node->kind == GLSL_CONSTRUCT)
        return glsl_emit_constructor(emitter, node, arguments);
    glsl_set_precision(emitter, node->precision);
    return glsl_emit_builtin(emitter, node, arguments);
}

static const struct ir_ref *emit_kind(struct glsl_emitter *emitter,
                                      const struct glsl_expression *node)
{
    struct ir_ref *constants;
    switch (node->kind) {
    case GLSL_LITERAL:
        constants = glsl_new_value(emitter, node->type);
        emit_constants(emitter, node->type, node->values, constants);
        return constants;
    case GLSL_UNARY:
        return emit_unary(emitter, node);
    case GLSL_BINARY:
        return emit_chain(emitter, node);
    case GLSL_ASSIGN:
    case GLSL_PREFIX:
    case GLSL_POSTFIX:
        return emit_assignment(emitter, node);
    case GLSL_CONDITIONAL:
        return emit_choice(emitter, node, glsl_emit(emitter, node->operands[0]), node->operands[1],
                           node->operands[2]);
    case GLSL_CONSTRUCT:
    case GLSL_BUILTIN:
        return emit_with_arguments(emitter, node);
    case GLSL_CALL:
        return emit_call(emitter, node);
    default:
        return emit_access(emitter, node);
    }
}

const struct ir_ref *glsl_emit(struct glsl_emitter *emitter, const struct glsl_expression *node)
{
    uint8_t outer = emitter->builder.precision;
    take_precision(emitter, node);
    const struct ir_ref *value = emit_kind(emitter, node);
    emitter->builder.precision = outer;
    return value;
}
