/* Types as declarations write them: precision, arrays and structures. */
#include "compiler/glsl/parser.h"

const struct glsl_type *glsl_named_type(const struct glsl_token *token)
{
    if (token->kind == TOKEN_TYPE)
        return token->name->type;
    return token->kind == TOKEN_IDENTIFIER && token->name->symbol ? token->name->symbol->type
                                                                  : NULL;
}

bool glsl_is_precision(const struct glsl_token *token)
{
    return token->kind >= TOKEN_LOWP && token->kind <= TOKEN_HIGHP;
}

static unsigned parse_precision(struct glsl_parser *parser)
{
    const struct glsl_token *token = parser->token;
    if (!glsl_is_precision(token))
        return GLSL_NO_PRECISION;
    if (token->kind == TOKEN_HIGHP && parser->shader->stage == COMPILER_FRAGMENT &&
        !parser->limits->fragment_high_precision)
        glsl_warning(parser->log, token->at,
                     "this device has no highp in fragment shaders, and uses mediump");
    parser->token++;
    return GLSL_LOWP + token->kind - TOKEN_LOWP;
}

unsigned glsl_resolve_precision(struct glsl_parser *parser, const struct glsl_specifier *specifier)
{
    const struct glsl_type *type = glsl_innermost(specifier->type);
    if (specifier->precision || !glsl_takes_precision(type))
        return specifier->precision;
    if (!parser->scope.precisions[type->base])
        glsl_error(parser->log, specifier->at,
                   "`%s` has no precision: give it one, or write `precision mediump float;` first",
                   type->name);
    return parser->scope.precisions[type->base];
}

static void check_size(struct glsl_parser *parser, struct glsl_location at, uint64_t vectors)
{
    if (vectors > GLSL_MAX_TYPE_VECTORS)
        glsl_over_limit(parser->log, at, "vectors in an array or structure", GLSL_MAX_TYPE_VECTORS);
}

const struct glsl_type *glsl_parse_array(struct glsl_parser *parser, const struct glsl_type *type)
{
    struct glsl_location at = parser->token->at;
    if (!glsl_accept(parser, TOKEN_LEFT_BRACKET))
        return type;
    if (parser->token->kind == TOKEN_RIGHT_BRACKET)
        glsl_error(parser->log, at, "an array needs a size");
    const struct glsl_expression *size = glsl_parse_assignment(parser);
    glsl_expect(parser, TOKEN_RIGHT_BRACKET);
    if (type->base == GLSL_ARRAY || parser->token->kind == TOKEN_LEFT_BRACKET)
        glsl_error(parser->log, at, "GLSL ES 1.00 has no arrays of arrays");
    if (type->base == GLSL_VOID)
        glsl_error(parser->log, at, "there are no arrays of void");
    if (size->kind != GLSL_LITERAL || size->type != glsl_vector_type(GLSL_INT, 1))
        glsl_error(parser->log, size->at, "the size of an array must be a constant integer");
    if (size->values->i <= 0)
        glsl_error(parser->log, size->at, "the size of an array must be above 0, not %d",
                   size->values->i);
    check_size(parser, size->at, (uint64_t)size->values->u * type->size.vectors);
    return glsl_array_type(parser->arena, type, size->values->u);
}

struct members {
    struct glsl_member *items;
    uint32_t count, capacity;
};

static void parse_members(struct glsl_parser *parser, struct members *members)
{
    const struct glsl_token *type = parser->token + glsl_is_precision(parser->token);
    if (type->kind == TOKEN_STRUCT)
        glsl_error(parser->log, type->at, "a structure cannot be defined inside another");

    struct glsl_specifier specifier = glsl_parse_specifier(parser);
    if (specifier.type->base == GLSL_VOID)
        glsl_error(parser->log, specifier.at, "a member cannot have the type void");
    do {
        const struct glsl_token *name = glsl_expect(parser, TOKEN_IDENTIFIER);
        if (members->count == GLSL_MAX_MEMBERS)
            glsl_over_limit(parser->log, name->at, "members of a structure", GLSL_MAX_MEMBERS);
        for (unsigned i = 0; i < members->count; i++) {
            if (members->items[i].name == name->name->kept)
                glsl_error(parser->log, name->at, "two members are named `%s`", name->name->text);
        }
        struct glsl_member member = {.name = glsl_keep_name(parser, name)};
        member.type = glsl_parse_array(parser, specifier.type);
        member.precision = (uint8_t)glsl_resolve_precision(parser, &specifier);
        UTIL_PUSH(parser->arena, *members, member);
    } while (glsl_accept(parser, TOKEN_COMMA));
    glsl_expect(parser, TOKEN_SEMICOLON);
}

static const struct glsl_type *parse_struct(struct glsl_parser *parser, struct glsl_location at)
{
    const struct glsl_token *name =
        parser->token->kind == TOKEN_LEFT_BRACE ? NULL : glsl_expect(parser, TOKEN_IDENTIFIER);
    struct members members = {0};
    glsl_expect(parser, TOKEN_LEFT_BRACE);
    do {
        parse_members(parser, &members);
    } while (!glsl_accept(parser, TOKEN_RIGHT_BRACE));

    const struct glsl_type *type =
        glsl_struct_type(parser->arena, name ? glsl_keep_name(parser, name) : "struct",
                         members.items, members.count);
    check_size(parser, at, type->size.vectors);
    if (type->depth > GLSL_MAX_STRUCT_NESTING)
        glsl_over_limit(parser->log, at, "nesting of structures", GLSL_MAX_STRUCT_NESTING);
    if (name)
        glsl_declare(parser, name)->type = type;
    return type;
}

struct glsl_specifier glsl_parse_specifier(struct glsl_parser *parser)
{
    struct glsl_specifier specifier = {.precision = (uint8_t)parse_precision(parser)};
    const struct glsl_token *token = parser->token;
    specifier.at = token->at;
    specifier.type = glsl_named_type(token);
    if (specifier.type)
        parser->token++;
    else if (glsl_accept(parser, TOKEN_STRUCT))
        specifier.type = parse_struct(parser, token->at);
    else if (token->kind == TOKEN_IDENTIFIER && !token->name->symbol &&
             token[1].kind == TOKEN_IDENTIFIER)
        glsl_undeclared(parser, token);
    else
        glsl_expected(parser, "a type");

    if (specifier.type->base == GLSL_SAMPLER_EXTERNAL)
        glsl_use_extension(parser, token, COMPILER_OES_EGL_IMAGE_EXTERNAL);
    if (specifier.precision && !glsl_takes_precision(specifier.type))
        glsl_error(parser->log, token->at, "`%s` takes no precision", specifier.type->name);
    specifier.type = glsl_parse_array(parser, specifier.type);
    return specifier;
}
