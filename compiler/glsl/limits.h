/* The stated limits of the GLSL front end. docs/glsl.md lists them. */
#pragma once

enum {
    GLSL_MAX_SOURCE_BYTES = 4 << 20,
    GLSL_MAX_TOKEN_BYTES = 1024,
    GLSL_MAX_TOKENS = 1 << 20,       /* after preprocessing */
    GLSL_MAX_MACRO_TOKENS = 1 << 20, /* that macro expansion may handle, in all */
    GLSL_MAX_MACRO_PARAMETERS = 256,
    /* Of each of: expressions, statements, macros, #if, and calls. It keeps the stack small. */
    GLSL_MAX_NESTING = 128,
    GLSL_MAX_CHAIN = 4096, /* binary operators in a row */
    GLSL_MAX_STRUCT_NESTING = 16,
    GLSL_MAX_MEMBERS = 1024,
    GLSL_MAX_PARAMETERS = 256,
    GLSL_MAX_OVERLOADS = 256,
    GLSL_MAX_TYPE_VECTORS = 1 << 14,
    GLSL_MAX_SHADER_VECTORS = 1 << 17, /* in all variables together */
    GLSL_MAX_INLINED_SIZE = 250000,    /* operations, with each call replaced by its function */
    GLSL_MAX_ERRORS = 20,
    GLSL_MAX_WARNINGS = 20,
};
