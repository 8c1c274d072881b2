/* The types of GLSL ES 1.00. A type never changes once made. */
#pragma once

#include "compiler/api/program.h"

enum glsl_base {
    GLSL_FLOAT = COMPILER_FLOAT,
    GLSL_INT = COMPILER_INT,
    GLSL_BOOL = COMPILER_BOOL,
    GLSL_SAMPLER_2D = COMPILER_SAMPLER_2D,
    GLSL_SAMPLER_CUBE = COMPILER_SAMPLER_CUBE,
    GLSL_SAMPLER_EXTERNAL = COMPILER_SAMPLER_EXTERNAL,
    GLSL_VOID,
    GLSL_STRUCT,
    GLSL_ARRAY,
};

/* A higher one is more precise. Literals, booleans and structures have none. */
enum glsl_precision { GLSL_NO_PRECISION, GLSL_LOWP, GLSL_MEDIUMP, GLSL_HIGHP };

/* How much a type holds, or how much comes before a member. */
struct glsl_extent {
    uint32_t vectors;  /* scalars, vectors and columns, in the order of declaration; samplers too */
    uint32_t samplers; /* those of the vectors that are samplers */
    uint32_t leaves;   /* members of basic type, with an array counted as one element */
};

struct glsl_member {
    const char *name;
    const struct glsl_type *type;
    uint8_t precision;
    struct glsl_extent offset;
};

struct glsl_type {
    const char *name;      /* as messages spell it */
    uint8_t base;          /* enum glsl_base */
    uint8_t rows, columns; /* of a basic type */
    uint8_t depth;         /* of structures within structures */
    bool has_array;
    uint32_t length; /* elements or members */
    struct glsl_extent size;
    const struct glsl_type *element;
    const struct glsl_member *members;
};

enum { GLSL_BASIC_TYPE_COUNT = 19 };
extern const struct glsl_type glsl_basic_types[GLSL_BASIC_TYPE_COUNT];

/* A scalar or vector. With one row, also a sampler or void. */
const struct glsl_type *glsl_vector_type(enum glsl_base base, unsigned rows);
const struct glsl_type *glsl_matrix_type(unsigned size);

/* These run under a guard. The second fills in the members' offsets, and keeps the array. */
const struct glsl_type *glsl_array_type(struct util_arena *arena, const struct glsl_type *element,
                                        uint32_t length);
const struct glsl_type *glsl_struct_type(struct util_arena *arena, const char *name,
                                         struct glsl_member *members, uint32_t count);

/* Within one shader, where each declaration of a structure is a type of its own. */
bool glsl_same_type(const struct glsl_type *a, const struct glsl_type *b);
/* Between shaders, where structures match by their names and members. */
bool glsl_types_link(const struct glsl_type *a, const struct glsl_type *b, bool with_precision);

/* The type itself if it is no array. */
static inline const struct glsl_type *glsl_innermost(const struct glsl_type *type)
{
    return type->base == GLSL_ARRAY ? type->element : type;
}

/* A scalar, vector or matrix. */
static inline bool glsl_has_components(const struct glsl_type *type)
{
    return type->base <= GLSL_BOOL;
}

static inline bool glsl_is_scalar(const struct glsl_type *type)
{
    return glsl_has_components(type) && type->rows == 1;
}

static inline bool glsl_is_vector(const struct glsl_type *type)
{
    return type->rows > 1 && type->columns == 1;
}

static inline bool glsl_is_matrix(const struct glsl_type *type)
{
    return type->columns > 1;
}

static inline bool glsl_is_sampler(const struct glsl_type *type)
{
    return type->base >= GLSL_SAMPLER_2D && type->base <= GLSL_SAMPLER_EXTERNAL;
}

static inline bool glsl_takes_precision(const struct glsl_type *type)
{
    return type->base < GLSL_VOID && type->base != GLSL_BOOL;
}
