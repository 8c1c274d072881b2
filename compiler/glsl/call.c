/* Constructors, and calls of built-in and declared functions. Types must match exactly. */
#include "compiler/glsl/builtin.h"
#include "compiler/glsl/parser.h"

#include <string.h>

static void check_struct_arguments(struct glsl_parser *parser, struct glsl_location at,
                                   const struct glsl_type *type,
                                   const struct glsl_operands *arguments)
{
    if (arguments->count != type->length)
        glsl_error(parser->log, at, "`%s` has %u members, but is given %u", type->name,
                   type->length, arguments->count);
    for (unsigned i = 0; i < type->length; i++) {
        const struct glsl_member *member = &type->members[i];
        if (!glsl_same_type(member->type, arguments->items[i]->type))
            glsl_error(parser->log, arguments->items[i]->at, "the member `%s` is `%s`, not `%s`",
                       member->name, member->type->name, arguments->items[i]->type->name);
    }
}

static void check_component_arguments(struct glsl_parser *parser, struct glsl_location at,
                                      const struct glsl_type *type,
                                      const struct glsl_operands *arguments)
{
    unsigned wanted = type->rows * type->columns, given = 0;
    for (unsigned i = 0; i < arguments->count; i++) {
        const struct glsl_expression *argument = arguments->items[i];
        if (!glsl_has_components(argument->type))
            glsl_error(parser->log, argument->at, "cannot make `%s` from `%s`", type->name,
                       argument->type->name);
        if (given >= wanted)
            glsl_error(parser->log, argument->at, "too many arguments for `%s`", type->name);
        if (glsl_is_matrix(type) && glsl_is_matrix(argument->type)) {
            if (arguments->count > 1)
                glsl_error(parser->log, argument->at,
                           "a matrix that is made from a matrix takes no other argument");
            return;
        }
        given += argument->type->rows * argument->type->columns;
    }
    if (given < wanted && given != 1)
        glsl_error(parser->log, at, "`%s` needs %u components, but is given %u", type->name, wanted,
                   given);
}

static const struct glsl_expression *check_constructor(struct glsl_parser *parser,
                                                       struct glsl_location at,
                                                       const struct glsl_type *type,
                                                       const struct glsl_operands *arguments)
{
    if (type->size.samplers || type->base == GLSL_VOID)
        glsl_error(parser->log, at, "`%s` has no constructor", type->name);
    if (type->base == GLSL_STRUCT)
        check_struct_arguments(parser, at, type, arguments);
    else
        check_component_arguments(parser, at, type, arguments);
    return glsl_fold(
        parser, glsl_node(parser, GLSL_CONSTRUCT, at, type, arguments->count, arguments->items));
}

/* The type that a letter of a signature stands for, where the open size is `size`; or NULL. */
static const struct glsl_type *signature_type(char letter, unsigned size)
{
    switch (letter) {
    case 'g':
        return glsl_vector_type(GLSL_FLOAT, size);
    case 'v':
        return size > 1 ? glsl_vector_type(GLSL_FLOAT, size) : NULL;
    case 'i':
        return size > 1 ? glsl_vector_type(GLSL_INT, size) : NULL;
    case 'b':
        return size > 1 ? glsl_vector_type(GLSL_BOOL, size) : NULL;
    case 'm':
        return size > 1 ? glsl_matrix_type(size) : NULL;
    case 'B':
        return glsl_vector_type(GLSL_BOOL, 1);
    case 'S':
        return glsl_vector_type(GLSL_SAMPLER_2D, 1);
    case 'C':
        return glsl_vector_type(GLSL_SAMPLER_CUBE, 1);
    case 'E':
        return glsl_vector_type(GLSL_SAMPLER_EXTERNAL, 1);
    default:
        return glsl_vector_type(GLSL_FLOAT, (unsigned)(letter - '0'));
    }
}

static bool in_stage(const struct glsl_parser *parser, const struct glsl_builtin *builtin)
{
    return !builtin->stages || builtin->stages & 1U << parser->shader->stage;
}

static const struct glsl_builtin *match_builtin(const struct glsl_builtin *builtin, unsigned count,
                                                const struct glsl_type *const *types,
                                                const struct glsl_type **result)
{
    for (const char *signature = builtin->signatures; *signature;) {
        size_t length = strcspn(signature, " ");
        for (unsigned size = 1; length == count + 2 && size <= 4; size++) {
            unsigned i = 0;
            while (i < count && types[i] == signature_type(signature[2 + i], size))
                i++;
            if (i == count) {
                *result = signature_type(signature[0], size);
                return builtin;
            }
        }
        signature += length + (signature[length] == ' ');
    }
    return NULL;
}

static const struct glsl_builtin *find_in_any_stage(const struct glsl_token *name, unsigned count,
                                                    const struct glsl_type *const *types,
                                                    const struct glsl_type **result)
{
    for (const struct glsl_builtin *builtin = name->name->builtin;
         builtin && builtin->name && strcmp(builtin->name, name->name->text) == 0; builtin++) {
        if (match_builtin(builtin, count, types, result))
            return builtin;
    }
    return NULL;
}

const struct glsl_builtin *glsl_find_builtin(const struct glsl_parser *parser,
                                             const struct glsl_token *name, unsigned count,
                                             const struct glsl_type *const *types,
                                             const struct glsl_type **result)
{
    const struct glsl_builtin *builtin = find_in_any_stage(name, count, types, result);
    return builtin && in_stage(parser, builtin) ? builtin : NULL;
}

struct glsl_function *glsl_find_function(const struct glsl_token *name, unsigned count,
                                         const struct glsl_type *const *types)
{
    const struct glsl_symbol *symbol = name->name->symbol;
    for (struct glsl_function *function = symbol ? symbol->function : NULL; function;
         function = function->overload) {
        if (function->parameters.count != count)
            continue;
        unsigned i = 0;
        while (i < count && glsl_same_type(types[i], function->parameters.items[i]->type))
            i++;
        if (i == count)
            return function;
    }
    return NULL;
}

static const struct glsl_expression *call_function(struct glsl_parser *parser,
                                                   struct glsl_location at,
                                                   struct glsl_function *function,
                                                   const struct glsl_operands *arguments)
{
    for (unsigned i = 0; i < arguments->count; i++) {
        if (function->parameters.items[i]->direction & GLSL_OUT)
            glsl_check_writable(parser, arguments->items[i]);
    }
    struct glsl_expression *node =
        glsl_node(parser, GLSL_CALL, at, function->type, arguments->count, arguments->items);
    node->function = function;
    node->precision = function->precision;
    if (parser->function)
        UTIL_PUSH(parser->arena, parser->function->calls, function);
    return node;
}

static const struct glsl_expression *call_builtin(struct glsl_parser *parser,
                                                  const struct glsl_token *name,
                                                  const struct glsl_builtin *builtin,
                                                  const struct glsl_type *result,
                                                  const struct glsl_operands *arguments)
{
    if (!in_stage(parser, builtin))
        glsl_error(parser->log, name->at, "only a %s shader has this form of `%s`",
                   parser->shader->stage == COMPILER_VERTEX ? "fragment" : "vertex", builtin->name);
    glsl_use_extension(parser, name, builtin->extension);
    struct glsl_expression *node =
        glsl_node(parser, GLSL_BUILTIN, name->at, result, arguments->count, arguments->items);
    node->builtin = builtin;
    if (glsl_is_sampler(node->operands[0]->type))
        node->precision = node->operands[0]->precision;
    return builtin->extension ? node : glsl_fold(parser, node);
}

const struct glsl_expression *glsl_check_call(struct glsl_parser *parser,
                                              const struct glsl_token *name,
                                              const struct glsl_operands *arguments)
{
    const struct glsl_type *result = glsl_named_type(name);
    if (result)
        return check_constructor(parser, name->at, result, arguments);
    const struct glsl_symbol *symbol = name->name->symbol;
    if (symbol && symbol->variable)
        glsl_error(parser->log, name->at, "`%s` is a variable, not a function", name->name->text);

    unsigned count = arguments->count;
    const struct glsl_type **types =
        UTIL_NEW_ARRAY(parser->scratch, const struct glsl_type *, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = arguments->items[i]->type;
    struct glsl_function *function = glsl_find_function(name, count, types);
    if (function)
        return call_function(parser, name->at, function, arguments);
    const struct glsl_builtin *builtin = find_in_any_stage(name, count, types, &result);
    if (builtin)
        return call_builtin(parser, name, builtin, result, arguments);

    if (!symbol && !name->name->builtin)
        glsl_undeclared(parser, name);
    const char *list = "";
    for (unsigned i = 0; i < count && strlen(list) < GLSL_MAX_TOKEN_BYTES; i++)
        list = util_arena_printf(parser->scratch, "%s%s%s", list, i ? ", " : "", types[i]->name);
    glsl_error(parser->log, name->at, "there is no function `%s(%s)`", name->name->text, list);
}
