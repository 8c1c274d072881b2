/*
 * Holds integers and booleans in floats, which is exact for integers below 2^24.
 *
 * Every value, variable, parameter and result becomes a float, with a boolean as 0 or 1. The old
 * types survive only next to the instruction that needs them, for the target to match as one: a
 * comparison is followed by b2f, a condition is `fne x, 0`, an index is `f2i x`, and an integer
 * that is loaded is followed by i2f. Bitwise operations that have no form in floats stay between
 * such conversions, and the target refuses them.
 */
#include "compiler/ir/builder.h"
#include "compiler/passes/optimize.h"

#include <math.h>

/* The operations that one float operation replaces. Any other has IR_OP_MOV, which is 0. */
static const uint8_t equivalents[IR_OP_COUNT] = {
    [IR_OP_INEG] = IR_OP_FNEG,        [IR_OP_IABS] = IR_OP_FABS, [IR_OP_IADD] = IR_OP_FADD,
    [IR_OP_ISUB] = IR_OP_FSUB,        [IR_OP_IMUL] = IR_OP_FMUL, [IR_OP_IMIN] = IR_OP_FMIN,
    [IR_OP_IMAX] = IR_OP_FMAX,        [IR_OP_ILT] = IR_OP_FLT,   [IR_OP_IGE] = IR_OP_FGE,
    [IR_OP_IEQ] = IR_OP_FEQ,          [IR_OP_INE] = IR_OP_FNE,   [IR_OP_BAND] = IR_OP_FMUL,
    [IR_OP_BOR] = IR_OP_FMAX,         [IR_OP_BXOR] = IR_OP_FNE,  [IR_OP_F2I] = IR_OP_FTRUNC,
    [IR_OP_F2I_ROUND] = IR_OP_FROUND,
};

static bool is_lowered(enum ir_base base)
{
    return base == IR_INT || base == IR_BOOL;
}

static struct ir_ref to_float(struct ir_builder *builder, struct ir_ref value)
{
    enum ir_base base = value.instr->type.base;
    return base == IR_BOOL  ? ir_b2f(builder, value)
           : base == IR_INT ? ir_i2f(builder, value)
                            : value;
}

static struct ir_ref from_float(struct ir_builder *builder, struct ir_ref value, enum ir_base base)
{
    if (base == IR_BOOL)
        return ir_fne(builder, value, ir_float(builder, 0));
    return base == IR_INT ? ir_f2i(builder, value) : value;
}

/* An integer has no -0, which later float arithmetic could tell from 0. */
static struct ir_ref without_negative_zero(struct ir_builder *builder, struct ir_ref value)
{
    return ir_fadd(builder, value, ir_float(builder, 0));
}

static struct ir_ref shift(struct ir_builder *builder, const struct ir_instr *instr, int direction)
{
    union ir_scalar factors[4];
    for (unsigned i = 0; i < instr->type.count; i++) {
        /* As a float, the largest integers have become 2^31. */
        int64_t count = (int64_t)ir_constant_at(instr->sources[1], i).f;
        factors[i].f = ldexpf(1, direction * (int)(count & 31));
    }
    struct ir_ref factor = ir_constant(builder, IR_TYPE(IR_FLOAT, instr->type.count), factors);
    struct ir_ref scaled = ir_fmul(builder, instr->sources[0], factor);
    return direction < 0 ? ir_ffloor(builder, scaled) : scaled;
}

/* The sources are floats already. Returns IR_NONE if floats cannot express the operation. */
static struct ir_ref lower_arithmetic(struct ir_builder *builder, const struct ir_instr *instr)
{
    struct ir_ref a = instr->sources[0], b = instr->sources[instr->source_count - 1], value;
    if (equivalents[instr->op])
        return to_float(builder, ir_alu(builder, equivalents[instr->op], instr->sources));
    switch (instr->op) {
    case IR_OP_B2F:
    case IR_OP_B2I:
        return a;
    case IR_OP_I2F:
        return without_negative_zero(builder, a);
    case IR_OP_BNOT:
        return ir_fsub(builder, ir_float(builder, 1), a);
    case IR_OP_INOT:
        return ir_fsub(builder, ir_float(builder, -1), a);
    case IR_OP_BALL:
    case IR_OP_BANY:
        value = ir_channel(a, 0);
        for (unsigned i = 1; i < a.count; i++)
            value = (instr->op == IR_OP_BALL ? ir_fmin : ir_fmax)(builder, value, ir_channel(a, i));
        return value;
    case IR_OP_IDIV:
    case IR_OP_IREM:
        /* Half a step more keeps a whole quotient whole where division is a little off. */
        value = ir_fmul(builder, ir_fsign(builder, a), ir_float(builder, 0.5f));
        value = ir_ftrunc(builder, ir_fdiv(builder, ir_fadd(builder, a, value), b));
        return instr->op == IR_OP_IDIV ? value : ir_fsub(builder, a, ir_fmul(builder, value, b));
    case IR_OP_ISHL:
    case IR_OP_ISHR:
        return ir_is_constant(b) ? shift(builder, instr, instr->op == IR_OP_ISHL ? 1 : -1)
                                 : IR_NONE;
    case IR_OP_ULT:
    case IR_OP_UGE:
        /* As unsigned numbers, the negative ones come last. */
        value = ir_float(builder, 0);
        struct ir_ref a_last = to_float(builder, ir_flt(builder, a, value));
        struct ir_ref b_last = to_float(builder, ir_flt(builder, b, value));
        struct ir_ref opposed = to_float(builder, ir_fne(builder, a_last, b_last));
        value = to_float(builder, ir_flt(builder, a, b));
        return to_float(builder,
                        (instr->op == IR_OP_ULT ? ir_fne : ir_feq)(builder, value, opposed));
    default:
        return IR_NONE;
    }
}

/* Does the instruction pass this source on without looking at it? */
static bool only_moves(const struct ir_instr *instr, unsigned source)
{
    switch (instr->op) {
    case IR_OP_SELECT:
    case IR_OP_STORE_VARIABLE:
        return source > 0;
    case IR_OP_MOV:
    case IR_OP_VECTOR:
    case IR_OP_LOOP:
        return true;
    default:
        return ir_has(instr, IR_TERMINATOR);
    }
}

static bool takes_any_type(const struct ir_instr *instr)
{
    return instr->op == IR_OP_MOV || instr->op == IR_OP_VECTOR || instr->op == IR_OP_SELECT ||
           instr->op == IR_OP_PARAMETER || instr->op == IR_OP_RESULT ||
           instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_CONSTANT;
}

/* `bases` has the type that each value had. `floats` has what holds it now. */
static void lower(struct ir_shader *shader, struct ir_instr *instr, const uint8_t *bases,
                  struct ir_ref *floats)
{
    struct ir_builder builder = {shader, instr->block, instr, IR_HIGH, IR_EXACT};
    uint8_t needed[IR_SOURCE_COUNT] = {0};
    for (unsigned i = 0; i < instr->source_count; i++) {
        struct ir_ref *source = &instr->sources[i];
        if (!only_moves(instr, i))
            needed[i] = bases[source->instr->index];
        *source = ir_swizzle(floats[source->instr->index], source->count, source->swizzle);
    }
    struct ir_ref *result = &floats[instr->index];
    *result = ir_has(instr, IR_ALU) ? lower_arithmetic(&builder, instr) : IR_NONE;
    if (result->instr) {
        ir_instr_remove(instr);
        return;
    }

    for (unsigned i = 0; i < UTIL_MIN(instr->source_count, IR_SOURCE_COUNT); i++) {
        struct ir_ref *source = &instr->sources[i];
        if (needed[i] == IR_INT && ir_is_constant(*source) && source->count == 1)
            *source = ir_int(&builder, (int64_t)ir_constant_at(*source, 0).f);
        else
            *source = from_float(&builder, *source, needed[i]);
    }
    if (is_lowered(instr->type.base) && takes_any_type(instr)) {
        for (unsigned i = 0; instr->op == IR_OP_CONSTANT && i < instr->type.count; i++)
            instr->constant[i].f = (float)instr->constant[i].i;
        instr->type.base = IR_FLOAT;
        instr->precision = IR_HIGH;
    }
    builder.before = instr->next;
    *result = to_float(&builder, ir_whole(instr));
}

bool pass_lower_to_floats(struct ir_shader *shader)
{
    struct util_arena *arena = util_arena_create();
    uint8_t *bases = UTIL_NEW_ARRAY(arena, uint8_t, shader->instr_count);
    struct ir_ref *floats = UTIL_NEW_ARRAY(arena, struct ir_ref, shader->instr_count);
    bool changed = false;
    for (unsigned i = 0; i < shader->variables.count; i++) {
        struct ir_variable *variable = shader->variables.items[i];
        if (is_lowered(variable->type.base))
            variable->type.base = IR_FLOAT;
    }
    ir_walk (instr, ir_main(shader)) {
        bases[instr->index] = instr->type.base;
        changed |= is_lowered(instr->type.base);
        lower(shader, instr, bases, floats);
    }
    util_arena_destroy(arena);
    return changed;
}
