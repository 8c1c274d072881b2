/* Prototypes and definitions of functions, section 6.1, and the graph of their calls. */
#include "compiler/glsl/builtin.h"
#include "compiler/glsl/parser.h"

#include <string.h>

/* Declares it in the current scope, if it has a name. */
static struct glsl_variable *parse_parameter(struct glsl_parser *parser)
{
    bool constant = glsl_accept(parser, TOKEN_CONST);
    unsigned direction = GLSL_IN;
    if (glsl_accept(parser, TOKEN_OUT))
        direction = GLSL_OUT;
    else if (glsl_accept(parser, TOKEN_INOUT))
        direction = GLSL_IN | GLSL_OUT;
    else
        glsl_accept(parser, TOKEN_IN);

    struct glsl_specifier specifier = glsl_parse_specifier(parser);
    const struct glsl_token *name =
        parser->token->kind == TOKEN_IDENTIFIER ? parser->token++ : NULL;
    const struct glsl_type *type = glsl_parse_array(parser, specifier.type);
    if (direction & GLSL_OUT && (constant || type->size.samplers))
        glsl_error(parser->log, specifier.at, "a %s cannot be an out or inout parameter",
                   constant ? "constant" : "sampler");

    struct glsl_variable *variable =
        glsl_new_variable(parser, name, type, glsl_resolve_precision(parser, &specifier));
    variable->direction = (uint8_t)direction;
    variable->read_only = constant;
    if (name)
        glsl_declare(parser, name)->variable = variable;
    return variable;
}

static void parse_parameters(struct glsl_parser *parser, struct glsl_function *function)
{
    glsl_expect(parser, TOKEN_LEFT_PAREN);
    if (glsl_named_type(parser->token) == glsl_vector_type(GLSL_VOID, 1) &&
        parser->token[1].kind == TOKEN_RIGHT_PAREN)
        parser->token++;
    if (glsl_accept(parser, TOKEN_RIGHT_PAREN))
        return;
    do {
        if (function->parameters.count == GLSL_MAX_PARAMETERS)
            glsl_over_limit(parser->log, parser->token->at, "a function's parameters",
                            GLSL_MAX_PARAMETERS);
        struct glsl_variable *parameter = parse_parameter(parser);
        UTIL_PUSH(parser->arena, function->parameters, parameter);
    } while (glsl_accept(parser, TOKEN_COMMA));
    glsl_expect(parser, TOKEN_RIGHT_PAREN);
}

static void check_matches(struct glsl_parser *parser, const struct glsl_function *earlier,
                          const struct glsl_function *function)
{
    if (earlier->type != function->type || earlier->precision != function->precision)
        glsl_error(parser->log, function->at,
                   "`%s` was declared with these parameters and another type or precision",
                   function->name);
    for (unsigned i = 0; i < function->parameters.count; i++) {
        const struct glsl_variable *a = earlier->parameters.items[i];
        const struct glsl_variable *b = function->parameters.items[i];
        if (a->direction != b->direction || a->read_only != b->read_only ||
            a->precision != b->precision)
            glsl_error(parser->log, function->at,
                       "parameter %u of `%s` was declared with other qualifiers", i + 1,
                       function->name);
    }
}

/* Returns the earlier declaration with the same parameters, or else adds this one. */
static struct glsl_function *declare_function(struct glsl_parser *parser,
                                              const struct glsl_token *name,
                                              struct glsl_function *function)
{
    unsigned count = function->parameters.count;
    const struct glsl_type **types =
        UTIL_NEW_ARRAY(parser->scratch, const struct glsl_type *, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = function->parameters.items[i]->type;

    const struct glsl_type *result;
    const struct glsl_builtin *builtin = glsl_find_builtin(parser, name, count, types, &result);
    if (builtin && !(builtin->extension & ~name->enabled))
        glsl_error(parser->log, name->at, "the built-in function `%s` cannot be declared again",
                   function->name);
    struct glsl_function *earlier = glsl_find_function(name, count, types);
    if (earlier) {
        check_matches(parser, earlier, function);
        return earlier;
    }

    struct glsl_symbol *symbol = name->name->symbol;
    if (!symbol || !symbol->function)
        symbol = glsl_declare(parser, name);
    unsigned overloads = 0;
    for (const struct glsl_function *other = symbol->function; other; other = other->overload)
        overloads++;
    if (overloads == GLSL_MAX_OVERLOADS)
        glsl_over_limit(parser->log, name->at, "overloads of one name", GLSL_MAX_OVERLOADS);
    function->overload = symbol->function;
    symbol->function = function;
    function->index = parser->shader->functions.count;
    UTIL_PUSH(parser->arena, parser->shader->functions, function);
    return function;
}

/* The symbols from `newest` down to `end` were the parameters' scope. They come back for the
 * body, which has a scope of its own inside theirs. */
static void parse_body(struct glsl_parser *parser, struct glsl_function *function,
                       const struct glsl_symbol *newest, const struct glsl_symbol *end)
{
    struct glsl_scope outer = glsl_enter_scope(parser);
    for (const struct glsl_symbol *old = newest; old != end; old = old->previous) {
        struct glsl_symbol *symbol = glsl_declare(parser, &(struct glsl_token){.name = old->name});
        symbol->variable = old->variable;
        symbol->type = old->type;
    }
    glsl_enter_scope(parser);
    parser->function = function;
    function->body = glsl_parse_block(parser);
    parser->function = NULL;
    glsl_leave_scope(parser, outer);
}

void glsl_parse_function(struct glsl_parser *parser, const struct glsl_specifier *result,
                         const struct glsl_token *name)
{
    struct glsl_function *written = UTIL_NEW(parser->arena, struct glsl_function);
    written->name = glsl_keep_name(parser, name);
    written->type = result->type;
    written->precision = (uint8_t)glsl_resolve_precision(parser, result);
    written->at = name->at;
    if (result->type->has_array || result->type->size.samplers)
        glsl_error(parser->log, result->at, "a function cannot return an array or a sampler");

    struct glsl_scope outer = glsl_enter_scope(parser);
    parse_parameters(parser, written);
    const struct glsl_symbol *parameters = parser->scope.newest;
    glsl_leave_scope(parser, outer);

    bool is_main = strcmp(written->name, "main") == 0;
    if (is_main && (written->parameters.count || written->type->base != GLSL_VOID))
        glsl_error(parser->log, name->at, "main must be `void main()`");
    struct glsl_function *function = declare_function(parser, name, written);
    if (glsl_accept(parser, TOKEN_SEMICOLON)) {
        if (function->has_prototype)
            glsl_error(parser->log, name->at, "`%s` already has this prototype", function->name);
        function->has_prototype = true;
        return;
    }
    if (function->defined)
        glsl_error(parser->log, name->at, "`%s` is already defined", function->name);
    function->defined = true;
    function->parameters = written->parameters;
    function->at = name->at;
    if (is_main)
        parser->shader->main = function;
    parse_body(parser, function, parameters, outer.newest);
}

struct call_node {
    uint32_t callers; /* that are not yet in the order */
    const struct glsl_function *caller;
    uint32_t depth;
    uint64_t inlined_size;
};

/* Every function that is left has a caller that is left, so a walk up from one meets a cycle. */
static _Noreturn void report_recursion(struct glsl_parser *parser, struct call_node *nodes)
{
    const struct compiler_shader *shader = parser->shader;
    const struct glsl_function *function = shader->functions.items[0];
    for (unsigned i = 0; i < shader->functions.count; i++) {
        const struct glsl_function *caller = shader->functions.items[i];
        for (unsigned k = 0; nodes[i].callers && k < caller->calls.count; k++) {
            function = caller->calls.items[k];
            nodes[function->index].caller = caller;
        }
    }
    for (unsigned i = 0; i < shader->functions.count; i++)
        function = nodes[function->index].caller;
    glsl_error(parser->log, function->at, "`%s` calls itself, and GLSL has no recursion",
               function->name);
}

static void measure(struct glsl_parser *parser, const struct glsl_function *function,
                    struct call_node *nodes)
{
    struct call_node *node = &nodes[function->index];
    node->inlined_size = function->size;
    for (unsigned i = 0; i < function->calls.count; i++) {
        const struct call_node *callee = &nodes[function->calls.items[i]->index];
        node->inlined_size += callee->inlined_size;
        node->depth = UTIL_MAX(node->depth, callee->depth + 1);
    }
    if (node->inlined_size > GLSL_MAX_INLINED_SIZE)
        glsl_over_limit(parser->log, function->at, "operations in a function after inlining",
                        GLSL_MAX_INLINED_SIZE);
    if (node->depth > GLSL_MAX_NESTING)
        glsl_over_limit(parser->log, function->at, "nesting of calls", GLSL_MAX_NESTING);
}

void glsl_order_functions(struct glsl_parser *parser)
{
    struct glsl_function **functions = parser->shader->functions.items;
    unsigned count = parser->shader->functions.count, placed = 0;
    struct call_node *nodes = UTIL_NEW_ARRAY(parser->scratch, struct call_node, count);
    struct glsl_function **order = UTIL_NEW_ARRAY(parser->arena, struct glsl_function *, count);
    for (unsigned i = 0; i < count; i++) {
        for (unsigned k = 0; k < functions[i]->calls.count; k++)
            nodes[functions[i]->calls.items[k]->index].callers++;
    }
    for (unsigned i = 0; i < count; i++) {
        if (!nodes[i].callers)
            order[placed++] = functions[i];
    }
    for (unsigned i = 0; i < placed; i++) {
        for (unsigned k = 0; k < order[i]->calls.count; k++) {
            struct glsl_function *callee = order[i]->calls.items[k];
            if (!--nodes[callee->index].callers)
                order[placed++] = callee;
        }
    }
    if (placed < count)
        report_recursion(parser, nodes);
    for (unsigned i = count; i--;)
        measure(parser, order[i], nodes);
    parser->shader->functions.items = order;
    parser->shader->functions.capacity = count;
}
