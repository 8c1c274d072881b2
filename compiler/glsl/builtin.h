/* The built-in functions: chapter 8, and those of the extensions. */
#pragma once

#include "compiler/glsl/emit.h"

struct glsl_builtin_call {
    const struct glsl_builtin *builtin;
    const struct glsl_type *first_type;
    unsigned count;
    struct ir_ref arguments[4];
};

/*
 * `signatures` lists forms as `result=parameters`, between spaces. 1 to 4 are floats of that size,
 * B is bool, and S, C and E are the samplers. The rest share one size within a form: g is a float
 * or vector, v a vec, i an ivec, b a bvec and m a matrix.
 */
struct glsl_builtin {
    const char *name, *signatures;
    /* If NULL, the function is `op` on its arguments. */
    struct ir_ref (*emit)(struct glsl_emitter *emitter, const struct glsl_builtin_call *call);
    uint16_t op;       /* enum ir_op, or whatever `emit` takes it for */
    uint8_t stages;    /* a mask; 0 for all */
    uint8_t extension; /* enum compiler_extension */
};

/* Entries of one name are together. The last has no name. */
extern const struct glsl_builtin glsl_builtins[];

/* The `op` of a texture function. */
enum glsl_lookup {
    GLSL_LOOKUP_PROJECTIVE = 1 << 0,
    GLSL_LOOKUP_LOD = 1 << 1,
    GLSL_LOOKUP_GRADIENT = 1 << 2,
};

struct ir_ref glsl_emit_lookup(struct glsl_emitter *emitter, const struct glsl_builtin_call *call);
