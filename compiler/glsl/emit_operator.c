/* Operators and constructors, on values that have been evaluated, and the folding of constants. */
#include "compiler/glsl/emit.h"

#include <string.h>

struct ir_ref *glsl_new_value(struct glsl_emitter *emitter, const struct glsl_type *type)
{
    return UTIL_NEW_ARRAY(emitter->scratch, struct ir_ref, UTIL_MAX(type->size.vectors, 1));
}

/* Turns a new instruction into the constant that it gives. */
static void become_constant(struct ir_instr *instr, const union ir_scalar values[4])
{
    instr->op = IR_OP_CONSTANT;
    instr->source_count = 0;
    memcpy(instr->constant, values, instr->type.count * sizeof(*values));
}

/* Returns false unless every source is a constant. */
static bool read_constants(const struct ir_instr *instr, union ir_scalar values[][4])
{
    for (unsigned i = 0; i < instr->source_count; i++) {
        if (!ir_is_constant(instr->sources[i]))
            return false;
        for (unsigned k = 0; k < instr->sources[i].count; k++)
            values[i][k] = ir_constant_at(instr->sources[i], k);
    }
    return true;
}

struct ir_ref glsl_alu(struct glsl_emitter *emitter, enum ir_op op, const struct ir_ref *sources)
{
    struct ir_ref result = ir_alu(&emitter->builder, op, sources);
    union ir_scalar inputs[3][4] = {0}, outputs[4];
    if (read_constants(result.instr, inputs)) {
        ir_evaluate_vector(op, result.instr->sources[0].count, inputs, outputs);
        become_constant(result.instr, outputs);
    }
    return result;
}

struct ir_ref glsl_gather(struct glsl_emitter *emitter, unsigned count,
                          const struct ir_ref *scalars)
{
    struct ir_ref result = {.instr = scalars[0].instr, .count = (uint8_t)count};
    unsigned same = 0;
    for (; same < count && scalars[same].instr == result.instr; same++)
        result.swizzle[same] = scalars[same].swizzle[0];
    if (same == count)
        return result;

    result = ir_vector(&emitter->builder, count, scalars);
    union ir_scalar inputs[4][4] = {0};
    if (read_constants(result.instr, inputs))
        become_constant(result.instr,
                        (union ir_scalar[]){*inputs[0], *inputs[1], *inputs[2], *inputs[3]});
    return result;
}

struct ir_ref glsl_compare(struct glsl_emitter *emitter, enum glsl_token_kind op, struct ir_ref a,
                           struct ir_ref b)
{
    if (a.instr->type.base == IR_BOOL) {
        struct ir_ref differs = GLSL_ALU(emitter, BXOR, a, b);
        return op == TOKEN_EQUAL ? GLSL_ALU(emitter, BNOT, differs) : differs;
    }
    bool is_float = a.instr->type.base == IR_FLOAT;
    enum ir_op operation;
    if (op == TOKEN_EQUAL)
        operation = is_float ? IR_OP_FEQ : IR_OP_IEQ;
    else if (op == TOKEN_NOT_EQUAL)
        operation = is_float ? IR_OP_FNE : IR_OP_INE;
    else if (op == TOKEN_LESS || op == TOKEN_GREATER)
        operation = is_float ? IR_OP_FLT : IR_OP_ILT;
    else
        operation = is_float ? IR_OP_FGE : IR_OP_IGE;
    bool swap = op == TOKEN_GREATER || op == TOKEN_LESS_EQUAL;
    return glsl_alu(emitter, operation, (struct ir_ref[3]){swap ? b : a, swap ? a : b});
}

/* A comparison of whole values, which gives one boolean. */
static struct ir_ref compare_all(struct glsl_emitter *emitter, enum glsl_token_kind op,
                                 unsigned count, const struct ir_ref *a, const struct ir_ref *b)
{
    bool all = op == TOKEN_EQUAL;
    struct ir_ref result = IR_NONE;
    for (unsigned i = 0; i < count; i++) {
        struct ir_ref part = glsl_compare(emitter, op, a[i], b[i]);
        if (part.count > 1)
            part = glsl_alu(emitter, all ? IR_OP_BALL : IR_OP_BANY, (struct ir_ref[3]){part});
        if (i)
            part =
                glsl_alu(emitter, all ? IR_OP_BAND : IR_OP_BOR, (struct ir_ref[3]){result, part});
        result = part;
    }
    return result;
}

static struct ir_ref transform(struct glsl_emitter *emitter, const struct ir_ref *columns,
                               struct ir_ref vector)
{
    struct ir_ref sum = GLSL_ALU(emitter, FMUL, columns[0], ir_channel(vector, 0));
    for (unsigned i = 1; i < vector.count; i++)
        sum = GLSL_ALU(emitter, FMAD, columns[i], ir_channel(vector, i), sum);
    return sum;
}

static enum ir_op arithmetic_op(enum glsl_token_kind op, bool is_float)
{
    switch (op) {
    case TOKEN_PLUS:
        return is_float ? IR_OP_FADD : IR_OP_IADD;
    case TOKEN_MINUS:
        return is_float ? IR_OP_FSUB : IR_OP_ISUB;
    case TOKEN_STAR:
        return is_float ? IR_OP_FMUL : IR_OP_IMUL;
    case TOKEN_SLASH:
        return is_float ? IR_OP_FDIV : IR_OP_IDIV;
    default:
        return IR_OP_BXOR;
    }
}

const struct ir_ref *glsl_emit_operator(struct glsl_emitter *emitter, enum glsl_token_kind op,
                                        const struct glsl_type *a_type, const struct ir_ref *a,
                                        const struct glsl_type *b_type, const struct ir_ref *b)
{
    unsigned columns = UTIL_MAX(a_type->columns, b_type->columns);
    struct ir_ref *result = UTIL_NEW_ARRAY(emitter->scratch, struct ir_ref, UTIL_MAX(columns, 1));
    unsigned precedence = glsl_precedence(op);

    if (precedence == glsl_precedence(TOKEN_EQUAL) || precedence == glsl_precedence(TOKEN_LESS)) {
        *result = compare_all(emitter, op, a_type->size.vectors, a, b);
    } else if (op == TOKEN_STAR && glsl_is_matrix(a_type) && !glsl_is_scalar(b_type)) {
        for (unsigned i = 0; i < b_type->columns; i++)
            result[i] = transform(emitter, a, b[i]);
    } else if (op == TOKEN_STAR && glsl_is_vector(a_type) && glsl_is_matrix(b_type)) {
        for (unsigned i = 0; i < columns; i++)
            result[i] = GLSL_ALU(emitter, FDOT, *a, b[i]);
        *result = glsl_gather(emitter, columns, result);
    } else {
        for (unsigned i = 0; i < columns; i++) {
            struct ir_ref sources[3] = {a[i % a_type->columns], b[i % b_type->columns]};
            result[i] = glsl_alu(emitter, arithmetic_op(op, a_type->base == GLSL_FLOAT), sources);
        }
    }
    return result;
}

static struct ir_ref convert(struct glsl_emitter *emitter, struct ir_ref value, enum ir_base to)
{
    enum ir_base from = value.instr->type.base;
    if (from == to)
        return value;
    if (to == IR_BOOL)
        return glsl_compare(emitter, TOKEN_NOT_EQUAL, value,
                            ir_zero(&emitter->builder, IR_TYPE(from, 1)));
    if (to == IR_FLOAT)
        return from == IR_INT ? GLSL_ALU(emitter, I2F, value) : GLSL_ALU(emitter, B2F, value);
    return from == IR_FLOAT ? GLSL_ALU(emitter, F2I, value) : GLSL_ALU(emitter, B2I, value);
}

/* A matrix from one scalar, which gives its diagonal, or from another matrix. */
static void matrix_components(struct glsl_emitter *emitter, unsigned size,
                              const struct glsl_type *source_type, const struct ir_ref *source,
                              struct ir_ref *components)
{
    bool scalar = glsl_is_scalar(source_type);
    struct ir_ref zero = ir_float(&emitter->builder, 0);
    struct ir_ref diagonal =
        scalar ? convert(emitter, *source, IR_FLOAT) : ir_float(&emitter->builder, 1);
    for (unsigned column = 0; column < size; column++) {
        for (unsigned row = 0; row < size; row++) {
            if (!scalar && column < source_type->rows && row < source_type->rows)
                *components++ = ir_channel(source[column], row);
            else
                *components++ = row == column ? diagonal : zero;
        }
    }
}

static void listed_components(struct glsl_emitter *emitter, const struct glsl_expression *node,
                              const struct ir_ref *const *arguments, struct ir_ref *components)
{
    unsigned wanted = node->type->rows * node->type->columns, count = 0;
    for (unsigned i = 0; i < node->operand_count; i++) {
        for (unsigned k = 0; k < node->operands[i]->type->columns && count < wanted; k++) {
            struct ir_ref part = convert(emitter, arguments[i][k], glsl_ir_type(node->type).base);
            for (unsigned row = 0; row < part.count && count < wanted; row++)
                components[count++] = ir_channel(part, row);
        }
    }
    while (count < wanted)
        components[count++] = components[0];
}

const struct ir_ref *glsl_emit_constructor(struct glsl_emitter *emitter,
                                           const struct glsl_expression *node,
                                           const struct ir_ref *const *arguments)
{
    const struct glsl_type *type = node->type, *first = node->operands[0]->type;
    struct ir_ref *result = glsl_new_value(emitter, type);
    if (type->base == GLSL_STRUCT) {
        for (unsigned i = 0; i < type->length; i++)
            memcpy(result + type->members[i].offset.vectors, arguments[i],
                   type->members[i].type->size.vectors * sizeof(*result));
        return result;
    }

    struct ir_ref components[16] = {0};
    if (glsl_is_matrix(type) && node->operand_count == 1 && !glsl_is_vector(first))
        matrix_components(emitter, type->rows, first, arguments[0], components);
    else
        listed_components(emitter, node, arguments, components);
    for (size_t i = 0; i < type->columns; i++)
        result[i] = glsl_gather(emitter, type->rows, components + i * type->rows);
    return result;
}

const union ir_scalar *glsl_evaluate(struct ir_shader *folder, struct util_arena *arena,
                                     const struct glsl_expression *node)
{
    struct glsl_emitter emitter = {.builder = ir_builder_at_end(folder, ir_main(folder)),
                                   .scratch = folder->arena};
    const struct ir_ref *value = glsl_emit(&emitter, node);
    size_t count = node->type->size.vectors;
    union ir_scalar *values = UTIL_NEW_ARRAY(arena, union ir_scalar, 4 * count);
    for (size_t i = 0; i < count; i++) {
        for (unsigned k = 0; k < value[i].count; k++)
            values[4 * i + k] = ir_constant_at(value[i], k);
    }
    return values;
}
