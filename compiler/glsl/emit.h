/*
 * From the checked tree to IR. Everything here runs under a guard.
 *
 * A value is an array with one reference for each vector of its type. A sampler's value is its
 * slot, as an integer. Arithmetic on constants is worked out as it is emitted, so the code that
 * emits an expression is also the only code that knows how to fold it.
 */
#pragma once

#include "compiler/glsl/tree.h"
#include "compiler/ir/builder.h"

/* Where a variable lives. Both are NULL until code that can run names it. */
struct glsl_home {
    /* One IR variable for each member of basic type. The arrays and the matrix on the way to that
     * member give its element, with the outermost index the most significant. */
    struct ir_variable **leaves;
    const struct glsl_uniform *uniform;
};

struct glsl_emitter {
    struct ir_builder builder;
    struct util_arena *scratch;
    const struct compiler_shader *shader;
    struct glsl_uniforms *uniforms;
    struct glsl_home *homes; /* by a variable's index */
    struct glsl_callee {
        struct ir_function *code; /* NULL until something calls it */
        struct glsl_home result;
    } * callees; /* by a function's index */
    const struct glsl_function *function;
    const struct glsl_statement *loop;
};

struct glsl_offset {
    uint32_t constant;
    struct ir_ref dynamic; /* added to it, unless `instr` is NULL */
    uint32_t reach;        /* the most that `dynamic` is while every index is in range */
};

/* Part of a variable, with its indices already evaluated. */
struct glsl_place {
    struct glsl_home home;
    const struct glsl_type *type; /* before any choice of components */
    uint8_t precision;
    struct glsl_offset element;       /* in the leaves */
    struct glsl_offset slot, sampler; /* from the start of a uniform */
    uint8_t component_count;          /* 0 for the whole */
    uint8_t components[4];
    struct ir_ref pick; /* a run-time index into `components`, unless `instr` is NULL */
};

/* emit_place.c */
struct glsl_home glsl_new_home(struct glsl_emitter *emitter, const char *name,
                               const struct glsl_type *type, unsigned precision);
struct glsl_place glsl_variable_place(struct glsl_emitter *emitter,
                                      const struct glsl_variable *variable);
/* Any expression has one: a value that is in no variable is stored in a new one. */
struct glsl_place glsl_emit_place(struct glsl_emitter *emitter, const struct glsl_expression *node);
const struct ir_ref *glsl_load(struct glsl_emitter *emitter, const struct glsl_place *place);
void glsl_store(struct glsl_emitter *emitter, const struct glsl_place *place,
                const struct ir_ref *value);

/* emit_expression.c */
const struct ir_ref *glsl_emit(struct glsl_emitter *emitter, const struct glsl_expression *node);
/* What follows is built at this precision. With none, it keeps that of what consumes it. */
void glsl_set_precision(struct glsl_emitter *emitter, unsigned precision);
struct glsl_place glsl_result_place(struct glsl_emitter *emitter,
                                    const struct glsl_function *function);
struct ir_function *glsl_function_code(struct glsl_emitter *emitter,
                                       const struct glsl_function *function);

/* emit_operator.c */
/* The `values` of an operation on literals, in `arena`. It leaves dead code in `folder`. */
const union ir_scalar *glsl_evaluate(struct ir_shader *folder, struct util_arena *arena,
                                     const struct glsl_expression *node);
struct ir_ref *glsl_new_value(struct glsl_emitter *emitter, const struct glsl_type *type);
struct ir_ref glsl_alu(struct glsl_emitter *emitter, enum ir_op op, const struct ir_ref *sources);
#define GLSL_ALU(emitter, NAME, ...)                                                               \
    glsl_alu(emitter, IR_OP_##NAME, (const struct ir_ref[3]){__VA_ARGS__})
/* A vector from scalars. */
struct ir_ref glsl_gather(struct glsl_emitter *emitter, unsigned count,
                          const struct ir_ref *scalars);
/* The result is as wide as the operands. */
struct ir_ref glsl_compare(struct glsl_emitter *emitter, enum glsl_token_kind op, struct ir_ref a,
                           struct ir_ref b);
/* Any binary operator but && and || and the comma. */
const struct ir_ref *glsl_emit_operator(struct glsl_emitter *emitter, enum glsl_token_kind op,
                                        const struct glsl_type *a_type, const struct ir_ref *a,
                                        const struct glsl_type *b_type, const struct ir_ref *b);
const struct ir_ref *glsl_emit_constructor(struct glsl_emitter *emitter,
                                           const struct glsl_expression *node,
                                           const struct ir_ref *const *arguments);

/* builtin.c */
const struct ir_ref *glsl_emit_builtin(struct glsl_emitter *emitter,
                                       const struct glsl_expression *node,
                                       const struct ir_ref *const *arguments);

/* emit_statement.c */
/* Makes the emitter's shader, with every function that main can reach. The IR's own main is left
 * empty, for the linker to fill. */
void glsl_emit_functions(struct glsl_emitter *emitter);

static inline enum ir_precision glsl_ir_precision(unsigned precision)
{
    return precision == GLSL_LOWP ? IR_LOW : precision == GLSL_MEDIUMP ? IR_MEDIUM : IR_HIGH;
}

/* Of one vector of a basic type. */
static inline struct ir_type glsl_ir_type(const struct glsl_type *type)
{
    return IR_TYPE(type->base == GLSL_FLOAT  ? IR_FLOAT
                   : type->base == GLSL_BOOL ? IR_BOOL
                                             : IR_INT,
                   type->rows);
}
