#include "compiler/glsl/type.h"

#include <string.h>

#define BASIC(spelling, kind, row_count, column_count, sampler_count)                              \
    {                                                                                              \
        .name = spelling, .base = GLSL_##kind, .rows = row_count, .columns = column_count,         \
        .size = {column_count, sampler_count, 1},                                                  \
    }

const struct glsl_type glsl_basic_types[GLSL_BASIC_TYPE_COUNT] = {
    BASIC("float", FLOAT, 1, 1, 0),
    BASIC("vec2", FLOAT, 2, 1, 0),
    BASIC("vec3", FLOAT, 3, 1, 0),
    BASIC("vec4", FLOAT, 4, 1, 0),
    BASIC("int", INT, 1, 1, 0),
    BASIC("ivec2", INT, 2, 1, 0),
    BASIC("ivec3", INT, 3, 1, 0),
    BASIC("ivec4", INT, 4, 1, 0),
    BASIC("bool", BOOL, 1, 1, 0),
    BASIC("bvec2", BOOL, 2, 1, 0),
    BASIC("bvec3", BOOL, 3, 1, 0),
    BASIC("bvec4", BOOL, 4, 1, 0),
    BASIC("sampler2D", SAMPLER_2D, 1, 1, 1),
    BASIC("samplerCube", SAMPLER_CUBE, 1, 1, 1),
    BASIC("samplerExternalOES", SAMPLER_EXTERNAL, 1, 1, 1),
    {.name = "void", .base = GLSL_VOID},
    BASIC("mat2", FLOAT, 2, 2, 0),
    BASIC("mat3", FLOAT, 3, 3, 0),
    BASIC("mat4", FLOAT, 4, 4, 0),
};

const struct glsl_type *glsl_vector_type(enum glsl_base base, unsigned rows)
{
    if (base <= GLSL_BOOL)
        return &glsl_basic_types[base * 4 + rows - 1];
    return &glsl_basic_types[GLSL_SAMPLER_2D * 4 + base - GLSL_SAMPLER_2D];
}

const struct glsl_type *glsl_matrix_type(unsigned size)
{
    return &glsl_basic_types[GLSL_BASIC_TYPE_COUNT - 1 - (4 - size)];
}

const struct glsl_type *glsl_array_type(struct util_arena *arena, const struct glsl_type *element,
                                        uint32_t length)
{
    struct glsl_type *type = UTIL_NEW(arena, struct glsl_type);
    *type = (struct glsl_type){
        .name = util_arena_printf(arena, "%.64s[%u]", element->name, length),
        .base = GLSL_ARRAY,
        .depth = element->depth,
        .has_array = true,
        .length = length,
        .size = {element->size.vectors * length, element->size.samplers * length,
                 element->size.leaves},
        .element = element,
    };
    return type;
}

const struct glsl_type *glsl_struct_type(struct util_arena *arena, const char *name,
                                         struct glsl_member *members, uint32_t count)
{
    struct glsl_type *type = UTIL_NEW(arena, struct glsl_type);
    *type =
        (struct glsl_type){.name = name, .base = GLSL_STRUCT, .length = count, .members = members};
    for (unsigned i = 0; i < count; i++) {
        const struct glsl_type *member = members[i].type;
        members[i].offset = type->size;
        type->size.vectors += member->size.vectors;
        type->size.samplers += member->size.samplers;
        type->size.leaves += member->size.leaves;
        type->has_array |= member->has_array;
        type->depth = UTIL_MAX(type->depth, member->depth + 1);
    }
    return type;
}

bool glsl_same_type(const struct glsl_type *a, const struct glsl_type *b)
{
    return a == b || (a->base == GLSL_ARRAY && b->base == GLSL_ARRAY && a->length == b->length &&
                      a->element == b->element);
}

bool glsl_types_link(const struct glsl_type *a, const struct glsl_type *b, bool with_precision)
{
    if (a == b)
        return true;
    if (a->base != b->base || a->length != b->length)
        return false;
    if (a->base == GLSL_ARRAY)
        return glsl_types_link(a->element, b->element, with_precision);
    if (a->base != GLSL_STRUCT || strcmp(a->name, b->name) != 0)
        return false;
    for (unsigned i = 0; i < a->length; i++) {
        const struct glsl_member *x = &a->members[i], *y = &b->members[i];
        if (strcmp(x->name, y->name) != 0 || (with_precision && x->precision != y->precision) ||
            !glsl_types_link(x->type, y->type, with_precision))
            return false;
    }
    return true;
}
