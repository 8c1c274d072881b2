/*
 * Writes instructions at a cursor. It builds exactly what it is asked for and folds nothing.
 * Arithmetic repeats a scalar source to the width of the others.
 */
#pragma once

#include "compiler/ir/ir.h"

struct ir_builder {
    struct ir_shader *shader;
    struct ir_block *block;
    struct ir_instr *before;  /* NULL at the end of the block */
    uint8_t precision, flags; /* given to each new instruction */
};

/* Takes the precision and IR_EXACT of `instr`. */
struct ir_builder ir_builder_before(struct ir_shader *shader, struct ir_instr *instr);
/* After any parameters. */
struct ir_builder ir_builder_at_start(struct ir_shader *shader, struct ir_block *block);
/* Before the terminator. */
struct ir_builder ir_builder_at_end(struct ir_shader *shader, struct ir_block *block);

/* References. None of these makes an instruction. */

static inline struct ir_ref ir_whole(struct ir_instr *instr)
{
    uint8_t count = instr->type.count;
    return (struct ir_ref){instr, count, {0, count > 1, count > 2 ? 2 : 0, count > 3 ? 3 : 0}};
}

static inline struct ir_ref ir_swizzle(struct ir_ref ref, unsigned count, const uint8_t *swizzle)
{
    struct ir_ref result = {.instr = ref.instr, .count = (uint8_t)count};
    for (unsigned i = 0; i < count; i++)
        result.swizzle[i] = ref.swizzle[swizzle[i]];
    return result;
}

static inline struct ir_ref ir_channels(struct ir_ref ref, unsigned first, unsigned count)
{
    struct ir_ref result = {.instr = ref.instr, .count = (uint8_t)count};
    for (unsigned i = 0; i < count; i++)
        result.swizzle[i] = ref.swizzle[first + i];
    return result;
}

static inline struct ir_ref ir_channel(struct ir_ref ref, unsigned channel)
{
    return (struct ir_ref){ref.instr, 1, {ref.swizzle[channel]}};
}

struct ir_ref ir_splat(struct ir_ref scalar, unsigned count);
bool ir_ref_equal(struct ir_ref a, struct ir_ref b);

static inline struct ir_type ir_ref_type(struct ir_ref ref)
{
    return IR_TYPE(ref.instr->type.base, ref.count);
}

static inline bool ir_is_constant(struct ir_ref ref)
{
    return ref.instr->op == IR_OP_CONSTANT;
}

static inline union ir_scalar ir_constant_at(struct ir_ref ref, unsigned channel)
{
    return ref.instr->constant[ref.swizzle[channel]];
}

/* Any instruction. The caller fills in its union. */
struct ir_instr *ir_emit(struct ir_builder *builder, enum ir_op op, struct ir_type type,
                         unsigned source_count, const struct ir_ref *sources);

struct ir_ref ir_constant(struct ir_builder *builder, struct ir_type type,
                          const union ir_scalar *values);
struct ir_ref ir_zero(struct ir_builder *builder, struct ir_type type);
struct ir_ref ir_float(struct ir_builder *builder, float value);
/* Keeps the low 32 bits, so it takes values of either sign. */
struct ir_ref ir_int(struct ir_builder *builder, int64_t value);
struct ir_ref ir_bool(struct ir_builder *builder, bool value);

/* The components of all the parts, in order: at most four. */
struct ir_ref ir_vector(struct ir_builder *builder, unsigned part_count,
                        const struct ir_ref *parts);

struct ir_ref ir_alu(struct ir_builder *builder, enum ir_op op, const struct ir_ref *sources);

/* ir_fadd(builder, a, b), and so on for each line of the table. */
#define IR_ALU1(NAME, name, ...)                                                                   \
    static inline struct ir_ref ir_##name(struct ir_builder *builder, struct ir_ref a)             \
    {                                                                                              \
        return ir_alu(builder, IR_OP_##NAME, (struct ir_ref[3]){a});                               \
    }
#define IR_ALU2(NAME, name, ...)                                                                   \
    static inline struct ir_ref ir_##name(struct ir_builder *builder, struct ir_ref a,             \
                                          struct ir_ref b)                                         \
    {                                                                                              \
        return ir_alu(builder, IR_OP_##NAME, (struct ir_ref[3]){a, b});                            \
    }
#define IR_ALU3(NAME, name, ...)                                                                   \
    static inline struct ir_ref ir_##name(struct ir_builder *builder, struct ir_ref a,             \
                                          struct ir_ref b, struct ir_ref c)                        \
    {                                                                                              \
        return ir_alu(builder, IR_OP_##NAME, (struct ir_ref[3]){a, b, c});                         \
    }
#include "compiler/ir/ops_alu.def"
#undef IR_ALU1
#undef IR_ALU2
#undef IR_ALU3

/*
 * Control flow with no parameters or results: pass data through variables, and the optimiser turns
 * them into values. A new branch ends in a yield and a new loop in a continue, so the IR is valid
 * at every step. ir_end() moves the cursor to just after the if or loop.
 */
struct ir_instr *ir_begin_if(struct ir_builder *builder, struct ir_ref condition);
void ir_begin_else(struct ir_builder *builder, struct ir_instr *branch);
struct ir_instr *ir_begin_loop(struct ir_builder *builder);
void ir_end(struct ir_builder *builder, struct ir_instr *construct);
/* BREAK, CONTINUE or RETURN becomes the block's terminator. What is built after it is dropped,
 * until the cursor leaves the block. */
void ir_jump(struct ir_builder *builder, enum ir_op op);
void ir_jump_if(struct ir_builder *builder, enum ir_op op, struct ir_ref condition);
void ir_call(struct ir_builder *builder, struct ir_function *function);

struct ir_ref ir_load_element(struct ir_builder *builder, struct ir_variable *variable,
                              struct ir_ref element);
void ir_store_element(struct ir_builder *builder, struct ir_variable *variable,
                      struct ir_ref element, struct ir_ref value);
/* Element 0. */
struct ir_ref ir_get(struct ir_builder *builder, struct ir_variable *variable);
void ir_set(struct ir_builder *builder, struct ir_variable *variable, struct ir_ref value);
/* A new variable of one element, set to `value`. */
struct ir_variable *ir_local(struct ir_builder *builder, struct ir_ref value);

struct ir_ref ir_load_input(struct ir_builder *builder, struct ir_type type, unsigned slot,
                            unsigned component);
void ir_store_output(struct ir_builder *builder, unsigned slot, unsigned component,
                     struct ir_ref value);
struct ir_ref ir_load_system(struct ir_builder *builder, enum ir_system_value which);
struct ir_ref ir_load_uniform(struct ir_builder *builder, struct ir_type type, unsigned buffer,
                              unsigned base, unsigned length, struct ir_ref element);
void ir_discard(struct ir_builder *builder, struct ir_ref condition);
/* `op` is DDX, DDY or a fine form. */
struct ir_ref ir_derivative(struct ir_builder *builder, enum ir_op op, struct ir_ref value);

/* Fills in `texture.sources`; a source whose `instr` is NULL is absent. */
struct ir_ref ir_texture(struct ir_builder *builder, enum ir_base base, struct ir_texture texture,
                         const struct ir_ref sources[IR_SOURCE_COUNT]);
/* The reverse. */
void ir_texture_sources(const struct ir_instr *instr, struct ir_ref sources[IR_SOURCE_COUNT]);

/* Kernels. An `offset` whose `instr` is NULL is 0. */
struct ir_ref ir_argument(struct ir_builder *builder, unsigned position);
struct ir_ref ir_lane(struct ir_builder *builder);
struct ir_ref ir_lane_bit(struct ir_builder *builder, struct ir_ref bits);
struct ir_ref ir_quad_read(struct ir_builder *builder, struct ir_ref value, const uint8_t lanes[4]);
struct ir_ref ir_first_lane(struct ir_builder *builder, struct ir_ref value);
struct ir_ref ir_any_lane(struct ir_builder *builder, struct ir_ref condition);
/* An IR_POINTER needs a uniform offset. */
struct ir_ref ir_load(struct ir_builder *builder, struct ir_type type, struct ir_ref pointer,
                      struct ir_ref offset, int32_t constant_offset);
struct ir_ref ir_load_rows(struct ir_builder *builder, struct ir_ref pointer, struct ir_ref offset,
                           struct ir_ref stride, int32_t constant_offset);
struct ir_ref ir_load_lanes(struct ir_builder *builder, enum ir_base base, struct ir_ref pointer,
                            struct ir_ref offset, int32_t constant_offset);
void ir_store_lanes(struct ir_builder *builder, struct ir_ref pointer, struct ir_ref offset,
                    int32_t constant_offset, struct ir_ref value);

#define IR_NONE ((struct ir_ref){0})
