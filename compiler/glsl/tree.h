/*
 * A checked shader: a tree in which every name is resolved, every expression has its type and
 * precision, and every constant expression is folded. Linking only reads it.
 */
#pragma once

#include "compiler/glsl/token.h"
#include "compiler/glsl/type.h"
#include "compiler/ir/ir.h"

enum glsl_storage {
    GLSL_PRIVATE, /* a local, a global or a parameter */
    GLSL_CONST,
    GLSL_ATTRIBUTE,
    GLSL_UNIFORM,
    GLSL_VARYING,
    GLSL_SYSTEM, /* a built-in input */
    GLSL_OUTPUT, /* a built-in output */
};

enum glsl_special {
    GLSL_POSITION,
    GLSL_POINT_SIZE,
    GLSL_FRAG_COORD,
    GLSL_FRONT_FACING,
    GLSL_POINT_COORD,
    GLSL_FRAG_COLOR,
    GLSL_FRAG_DATA,
    GLSL_DEPTH_RANGE,
    GLSL_SPECIAL_COUNT
};

enum glsl_direction { GLSL_IN = 1 << 0, GLSL_OUT = 1 << 1 };

struct glsl_variable {
    const char *name;
    const struct glsl_type *type;
    uint8_t storage, precision;
    uint8_t direction; /* of a parameter */
    bool read_only, invariant;
    bool used;      /* named in any expression, whether or not that can run */
    uint32_t index; /* below the shader's `variable_count` */
    /* The value of a constant, or the first value of a global. */
    const struct glsl_expression *value;
};

enum glsl_expression_kind {
    GLSL_LITERAL,
    GLSL_VARIABLE,
    GLSL_MEMBER,
    GLSL_INDEX,
    GLSL_SWIZZLE,
    GLSL_UNARY,
    GLSL_BINARY, /* the comma too */
    GLSL_ASSIGN,
    GLSL_PREFIX,
    GLSL_POSTFIX,
    GLSL_CONDITIONAL,
    GLSL_CONSTRUCT,
    GLSL_BUILTIN,
    GLSL_CALL,
};

struct glsl_expression {
    uint8_t kind;
    /* enum glsl_token_kind. An assignment or increment has the arithmetic that it does. */
    uint8_t op;
    uint8_t precision; /* of the result; a comparison works at that of its operands */
    bool cheap;        /* it may be evaluated where the program would have skipped it */
    uint16_t depth;    /* of recursion in a walk that loops over chains of binary operators */
    uint16_t chain;    /* binary operators down its left side */
    uint32_t operand_count;
    struct glsl_location at;
    const struct glsl_type *type;
    const struct glsl_expression **operands;
    union {
        const union ir_scalar *values; /* four for each vector of the type */
        struct glsl_variable *variable;
        const struct glsl_member *member;
        uint8_t swizzle[4];
        const struct glsl_builtin *builtin;
        const struct glsl_function *function;
    };
};

enum glsl_statement_kind {
    GLSL_EVALUATE,
    GLSL_DECLARE,
    GLSL_BLOCK,
    GLSL_IF,
    GLSL_LOOP,
    GLSL_DO_LOOP,
    GLSL_BREAK,
    GLSL_CONTINUE,
    GLSL_RETURN,
    GLSL_DISCARD,
};

struct glsl_statement {
    uint8_t kind;
    const struct glsl_statement *next;
    const struct glsl_expression *expression; /* the value or condition; may be NULL */
    const struct glsl_expression *step;       /* of a loop; may be NULL */
    const struct glsl_variable *variable;     /* that a declaration or a loop's condition sets */
    const struct glsl_statement *body, *otherwise;
};

struct glsl_function {
    const char *name;
    const struct glsl_type *type;
    uint8_t precision;
    bool has_prototype, defined;
    uint32_t index; /* below the count of the shader's `functions` */
    uint32_t size;  /* operations in its own body */
    struct glsl_location at;
    UTIL_ARRAY(struct glsl_variable *) parameters;
    UTIL_ARRAY(struct glsl_function *) calls; /* one entry for each call */
    const struct glsl_statement *body;
    struct glsl_function *overload; /* the next of the same name */
};

struct compiler_shader {
    struct util_arena *arena;
    _Atomic uint32_t references;
    enum compiler_stage stage;
    const char *source;
    size_t length;

    UTIL_ARRAY(struct glsl_variable *) globals;
    UTIL_ARRAY(struct glsl_function *) functions;       /* each before those that it calls */
    const struct glsl_function *main;                   /* NULL if there is none */
    struct glsl_variable *specials[GLSL_SPECIAL_COUNT]; /* NULL if the stage lacks it */
    uint32_t variable_count;
    bool invariant_all;
};
