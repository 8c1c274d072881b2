/* Declarations of variables, default precisions and invariance: sections 4.2 to 4.6. */
#include "compiler/glsl/parser.h"

struct qualifiers {
    const struct glsl_token *word; /* the storage qualifier, or NULL */
    uint8_t storage;
    bool invariant;
};

static bool is_global(const struct glsl_parser *parser)
{
    return parser->scope.level == GLSL_GLOBAL_LEVEL;
}

bool glsl_at_declaration(const struct glsl_parser *parser)
{
    const struct glsl_token *token = parser->token;
    switch (token->kind) {
    case TOKEN_ATTRIBUTE:
    case TOKEN_CONST:
    case TOKEN_UNIFORM:
    case TOKEN_VARYING:
    case TOKEN_INVARIANT:
    case TOKEN_PRECISION:
    case TOKEN_LOWP:
    case TOKEN_MEDIUMP:
    case TOKEN_HIGHP:
    case TOKEN_STRUCT:
        return true;
    default:
        return glsl_named_type(token) && token[1].kind != TOKEN_LEFT_PAREN;
    }
}

static void parse_default_precision(struct glsl_parser *parser)
{
    if (!glsl_is_precision(parser->token))
        glsl_expected(parser, "lowp, mediump or highp");
    struct glsl_specifier specifier = glsl_parse_specifier(parser);
    if (specifier.type->rows != 1)
        glsl_error(parser->log, specifier.at,
                   "a default precision is for float, int or a sampler, not `%s`",
                   specifier.type->name);
    glsl_expect(parser, TOKEN_SEMICOLON);
    parser->scope.precisions[specifier.type->base] = specifier.precision;
}

/* `invariant a, b;`, for variables that are already declared. */
static void parse_invariant_names(struct glsl_parser *parser)
{
    do {
        const struct glsl_token *name = glsl_expect(parser, TOKEN_IDENTIFIER);
        if (!name->name->symbol)
            glsl_undeclared(parser, name);
        struct glsl_variable *variable = name->name->symbol->variable;
        if (!variable || variable->storage < GLSL_VARYING ||
            variable == parser->shader->specials[GLSL_FRONT_FACING])
            glsl_error(parser->log, name->at, "`%s` cannot be invariant", name->name->text);
        if (variable->used)
            glsl_error(parser->log, name->at, "`%s` must be made invariant before it is used",
                       variable->name);
        variable->invariant = true;
    } while (glsl_accept(parser, TOKEN_COMMA));
    glsl_expect(parser, TOKEN_SEMICOLON);
}

static void parse_storage(struct glsl_parser *parser, struct qualifiers *qualifiers)
{
    static const uint8_t storages[] = {[TOKEN_ATTRIBUTE] = GLSL_ATTRIBUTE,
                                       [TOKEN_CONST] = GLSL_CONST,
                                       [TOKEN_UNIFORM] = GLSL_UNIFORM,
                                       [TOKEN_VARYING] = GLSL_VARYING};
    const struct glsl_token *token = parser->token;
    if (token->kind < UTIL_COUNT(storages) && storages[token->kind]) {
        qualifiers->word = parser->token++;
        qualifiers->storage = storages[token->kind];
    }
    if (qualifiers->invariant && qualifiers->storage != GLSL_VARYING)
        glsl_error(parser->log, token->at, "only `varying` can follow `invariant`");
    if (qualifiers->storage > GLSL_CONST && !is_global(parser))
        glsl_error(parser->log, token->at, "`%s` cannot be used inside a function",
                   token->name->text);
    if (qualifiers->storage == GLSL_ATTRIBUTE && parser->shader->stage != COMPILER_VERTEX)
        glsl_error(parser->log, token->at, "only a vertex shader has attributes");
}

static void check_type(struct glsl_parser *parser, const struct glsl_variable *variable,
                       struct glsl_location at)
{
    const struct glsl_type *type = variable->type;
    if (variable->storage == GLSL_ATTRIBUTE && type->base != GLSL_FLOAT)
        glsl_error(parser->log, at, "an attribute is a float, vector or matrix, not `%s`",
                   type->name);
    if (variable->storage == GLSL_VARYING && glsl_innermost(type)->base != GLSL_FLOAT)
        glsl_error(parser->log, at,
                   "a varying is a float, vector or matrix, or an array of those, not `%s`",
                   type->name);
    if (type->size.samplers && variable->storage != GLSL_UNIFORM)
        glsl_error(parser->log, at, "`%s` holds a sampler, so it must be a uniform",
                   variable->name);
}

static const struct glsl_expression *parse_initializer(struct glsl_parser *parser,
                                                       const struct glsl_variable *variable,
                                                       const struct qualifiers *qualifiers,
                                                       struct glsl_location at)
{
    if (!glsl_accept(parser, TOKEN_ASSIGN)) {
        if (variable->storage == GLSL_CONST)
            glsl_error(parser->log, at, "the constant `%s` needs a value", variable->name);
        return NULL;
    }
    if (qualifiers->word && variable->storage != GLSL_CONST)
        glsl_error(parser->log, at, "the %s `%s` cannot have an initializer",
                   qualifiers->word->name->text, variable->name);
    if (variable->type->base == GLSL_ARRAY)
        glsl_error(parser->log, at, "an array cannot have an initializer in GLSL ES 1.00");
    const struct glsl_expression *value = glsl_parse_assignment(parser);
    glsl_check_copy(parser, at, variable->type, value);
    if (value->kind != GLSL_LITERAL && (variable->storage == GLSL_CONST || is_global(parser)))
        glsl_error(parser->log, at, "the %s `%s` must start as a constant expression",
                   variable->storage == GLSL_CONST ? "constant" : "global", variable->name);
    return value;
}

static void parse_variable(struct glsl_parser *parser, struct glsl_statements *list,
                           const struct qualifiers *qualifiers,
                           const struct glsl_specifier *specifier)
{
    const struct glsl_token *name = glsl_expect(parser, TOKEN_IDENTIFIER);
    const struct glsl_type *type = glsl_parse_array(parser, specifier->type);
    struct glsl_variable *variable =
        glsl_new_variable(parser, name, type, glsl_resolve_precision(parser, specifier));
    variable->storage = qualifiers->storage;
    variable->invariant = qualifiers->invariant;
    variable->read_only = variable->storage == GLSL_VARYING
                              ? parser->shader->stage == COMPILER_FRAGMENT
                              : variable->storage != GLSL_PRIVATE;
    check_type(parser, variable, name->at);

    /* Its scope starts after the initializer. */
    if (variable->storage != GLSL_CONST) {
        parser->initialized_name = name;
        parser->initialized = variable;
    }
    const struct glsl_expression *value = parse_initializer(parser, variable, qualifiers, name->at);
    parser->initialized = NULL;
    glsl_declare(parser, name)->variable = variable;
    if (variable->storage == GLSL_CONST || is_global(parser)) {
        variable->value = value;
    } else {
        struct glsl_statement *statement = glsl_append(parser, list, GLSL_DECLARE);
        statement->variable = variable;
        statement->expression = value;
    }
}

void glsl_parse_declaration(struct glsl_parser *parser, struct glsl_statements *list)
{
    const struct glsl_token *first = parser->token;
    if (glsl_accept(parser, TOKEN_PRECISION)) {
        parse_default_precision(parser);
        return;
    }
    struct qualifiers qualifiers = {.invariant = glsl_accept(parser, TOKEN_INVARIANT)};
    if (qualifiers.invariant && !is_global(parser))
        glsl_error(parser->log, first->at, "`invariant` cannot be used inside a function");
    if (qualifiers.invariant && parser->token->kind == TOKEN_IDENTIFIER) {
        parse_invariant_names(parser);
        return;
    }
    parse_storage(parser, &qualifiers);
    struct glsl_specifier specifier = glsl_parse_specifier(parser);
    if (glsl_accept(parser, TOKEN_SEMICOLON))
        return;

    if (parser->token->kind == TOKEN_IDENTIFIER && parser->token[1].kind == TOKEN_LEFT_PAREN) {
        const struct glsl_token *name = parser->token++;
        if (!is_global(parser))
            glsl_error(parser->log, name->at, "a function cannot be declared inside another");
        if (qualifiers.word)
            glsl_error(parser->log, qualifiers.word->at, "a function's result cannot be `%s`",
                       qualifiers.word->name->text);
        glsl_parse_function(parser, &specifier, name);
        return;
    }
    do {
        parse_variable(parser, list, &qualifiers, &specifier);
    } while (glsl_accept(parser, TOKEN_COMMA));
    glsl_expect(parser, TOKEN_SEMICOLON);
}
