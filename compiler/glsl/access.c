/* Names, members, swizzles and indices: sections 5.2, 5.5 and 5.6. */
#include "compiler/glsl/parser.h"

#include <string.h>

/* A literal that shares the values of a larger one, from one of its vectors on. */
static const struct glsl_expression *part_of_literal(struct glsl_parser *parser,
                                                     const struct glsl_expression *whole,
                                                     struct glsl_location at,
                                                     const struct glsl_type *type,
                                                     unsigned precision, size_t first_vector)
{
    struct glsl_expression *node = glsl_node(parser, GLSL_LITERAL, at, type, 0, NULL);
    node->precision = (uint8_t)precision;
    node->values = whole->values + 4 * first_vector;
    return node;
}

const struct glsl_expression *glsl_check_name(struct glsl_parser *parser,
                                              const struct glsl_token *name)
{
    const struct glsl_symbol *symbol = name->name->symbol;
    if (!symbol && !name->name->builtin)
        glsl_undeclared(parser, name);
    if (!symbol || !symbol->variable)
        glsl_error(parser->log, name->at, "`%s` is a %s, not a variable", name->name->text,
                   symbol && symbol->type ? "type" : "function");

    struct glsl_variable *variable = symbol->variable;
    if (variable->storage == GLSL_CONST)
        return part_of_literal(parser, variable->value, name->at, variable->type,
                               variable->precision, 0);

    struct glsl_variable *const *specials = parser->shader->specials;
    if ((variable == specials[GLSL_FRAG_COLOR] && specials[GLSL_FRAG_DATA]->used) ||
        (variable == specials[GLSL_FRAG_DATA] && specials[GLSL_FRAG_COLOR]->used))
        glsl_error(parser->log, name->at, "a shader uses gl_FragColor or gl_FragData, not both");
    variable->used = true;
    struct glsl_expression *node =
        glsl_node(parser, GLSL_VARIABLE, name->at, variable->type, 0, NULL);
    node->variable = variable;
    node->precision = variable->precision;
    return node;
}

static const struct glsl_expression *check_swizzle(struct glsl_parser *parser,
                                                   const struct glsl_expression *operand,
                                                   const struct glsl_token *name)
{
    static const char letters[] = "xyzwrgbastpq";
    const char *text = name->name->text;
    size_t count = strlen(text);
    if (count > 4 || strspn(text, letters) != count)
        glsl_error(parser->log, name->at, "`%s` is not a swizzle", text);

    struct glsl_expression *node =
        glsl_node(parser, GLSL_SWIZZLE, name->at,
                  glsl_vector_type(operand->type->base, (unsigned)count), 1, &operand);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t place = strchr(letters, text[i]) - letters;
        if (place / 4 != (strchr(letters, text[0]) - letters) / 4)
            glsl_error(parser->log, name->at, "the swizzle `%s` mixes xyzw, rgba and stpq", text);
        if (place % 4 >= operand->type->rows)
            glsl_error(parser->log, name->at, "`%s` has no component `%c`", operand->type->name,
                       text[i]);
        node->swizzle[i] = (uint8_t)(place % 4);
    }
    return glsl_fold(parser, node);
}

const struct glsl_expression *glsl_check_field(struct glsl_parser *parser,
                                               const struct glsl_expression *operand,
                                               const struct glsl_token *name)
{
    const struct glsl_type *type = operand->type;
    if (glsl_is_vector(type))
        return check_swizzle(parser, operand, name);
    for (unsigned i = 0; type->base == GLSL_STRUCT && i < type->length; i++) {
        const struct glsl_member *member = &type->members[i];
        if (member->name != name->name->kept)
            continue;
        if (operand->kind == GLSL_LITERAL)
            return part_of_literal(parser, operand, name->at, member->type, member->precision,
                                   member->offset.vectors);
        struct glsl_expression *node =
            glsl_node(parser, GLSL_MEMBER, name->at, member->type, 1, &operand);
        node->member = member;
        node->precision = member->precision;
        return node;
    }
    glsl_error(parser->log, name->at, "`%s` has no member `%s`", type->name, name->name->text);
}

const struct glsl_expression *glsl_check_index(struct glsl_parser *parser,
                                               const struct glsl_expression *operand,
                                               const struct glsl_expression *index)
{
    const struct glsl_type *type = operand->type, *part = type->element;
    unsigned length = type->length;
    if (type->base != GLSL_ARRAY) {
        if (type->rows < 2)
            glsl_error(parser->log, index->at, "`%s` cannot be indexed", type->name);
        part = glsl_vector_type(type->base, glsl_is_matrix(type) ? type->rows : 1);
        length = type->rows;
    }
    if (index->type != glsl_vector_type(GLSL_INT, 1))
        glsl_error(parser->log, index->at, "an index must be `int`, not `%s`", index->type->name);

    if (index->kind == GLSL_LITERAL) {
        if (index->values->u >= length)
            glsl_error(parser->log, index->at, "the index %d is outside `%s`", index->values->i,
                       type->name);
        if (glsl_is_vector(type)) {
            struct glsl_expression *node =
                glsl_node(parser, GLSL_SWIZZLE, operand->at, part, 1, &operand);
            node->swizzle[0] = (uint8_t)index->values->u;
            return glsl_fold(parser, node);
        }
        if (operand->kind == GLSL_LITERAL)
            return part_of_literal(parser, operand, operand->at, part, operand->precision,
                                   index->values->u);
    }
    struct glsl_expression *node = glsl_node(parser, GLSL_INDEX, operand->at, part, 2,
                                             (const struct glsl_expression *[]){operand, index});
    node->precision = operand->precision;
    return node;
}
