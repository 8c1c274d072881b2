/* The depth and stencil tests. A pixel of the tile is one word, in the bits of its format. */
#include "compiler/kernel/lowering.h"

/* Values of up to 24 bits compare as signed, which x86 does in one instruction. */
static struct ir_ref compare(struct ir_builder *builder, unsigned function, bool all_bits,
                             struct ir_ref value, struct ir_ref stored)
{
    enum ir_op less = all_bits ? IR_OP_ULT : IR_OP_ILT, at_least = all_bits ? IR_OP_UGE : IR_OP_IGE;
    switch (function) {
    case COMPILER_LESS:
        return ir_alu(builder, less, (struct ir_ref[3]){value, stored});
    case COMPILER_GREATER:
        return ir_alu(builder, less, (struct ir_ref[3]){stored, value});
    case COMPILER_LESS_EQUAL:
        return ir_alu(builder, at_least, (struct ir_ref[3]){stored, value});
    case COMPILER_GREATER_EQUAL:
        return ir_alu(builder, at_least, (struct ir_ref[3]){value, stored});
    case COMPILER_EQUAL:
        return ir_ieq(builder, value, stored);
    case COMPILER_NOT_EQUAL:
        return ir_ine(builder, value, stored);
    default:
        return ir_bool(builder, function == COMPILER_ALWAYS);
    }
}

/* kernel_depth_bits() does the same for a clear. */
static struct ir_ref quantize(struct ir_builder *builder, struct ir_ref depth, unsigned bits)
{
    struct ir_ref scale = ir_float(builder, (float)((1ULL << bits) - 1));
    struct ir_ref scaled = ir_fmul(builder, ir_fsat(builder, depth), scale);
    return bits == 32 ? ir_f2u(builder, scaled) : ir_f2i_round(builder, scaled);
}

static struct ir_ref operate(struct ir_builder *builder, unsigned op, struct ir_ref stencil,
                             struct ir_ref reference)
{
    struct ir_ref one = ir_int(builder, 1);
    switch (op) {
    case COMPILER_STENCIL_ZERO:
        return ir_int(builder, 0);
    case COMPILER_STENCIL_REPLACE:
        return reference;
    case COMPILER_STENCIL_INCREMENT:
        return ir_add_sat_8(builder, stencil, one);
    case COMPILER_STENCIL_DECREMENT:
        return ir_sub_sat_8(builder, stencil, one);
    case COMPILER_STENCIL_INVERT:
        return ir_inot(builder, stencil);
    case COMPILER_STENCIL_INCREMENT_WRAP:
        return ir_iadd(builder, stencil, one);
    case COMPILER_STENCIL_DECREMENT_WRAP:
        return ir_isub(builder, stencil, one);
    default:
        return stencil;
    }
}

struct outcome {
    struct ir_ref passed, word;
};

static struct outcome test_stencil(struct kernel_lowering *lowering,
                                   const struct kernel_sample *sample, struct ir_ref word,
                                   struct ir_ref covered, struct ir_ref depth_passed)
{
    struct ir_builder *builder = &lowering->each;
    const struct compiler_kernel_key *key = lowering->key;
    struct ir_ref face =
        ir_select(builder, sample->back_facing, ir_int(builder, sizeof(struct kernel_stencil)),
                  ir_int(builder, 0));
#define FIELD(field)                                                                               \
    ir_load(builder, KERNEL_INT, lowering->state, face,                                            \
            (int32_t)offsetof(struct kernel_state, stencil[0].field))
    struct ir_ref reference =
        sample->stencil_reference.instr ? sample->stencil_reference : FIELD(reference);
    struct ir_ref compare_mask = FIELD(compare_mask), write_mask = FIELD(write_mask);
#undef FIELD
    struct ir_ref shift = ir_int(builder, util_format_info(key->depth_format)->channels[1].shift);
    struct ir_ref stencil = ir_ushr(builder, word, shift);

    /* Where the faces agree, value numbering makes one of the two. */
    struct ir_ref passed[2], next[2];
    for (unsigned i = 0; i < 2; i++) {
        struct compiler_stencil state = key->depth_stencil.stencil[i];
        passed[i] =
            compare(builder, state.compare, false, ir_iand(builder, reference, compare_mask),
                    ir_iand(builder, stencil, compare_mask));
        next[i] = ir_select(builder, depth_passed, operate(builder, state.pass, stencil, reference),
                            operate(builder, state.depth_fail, stencil, reference));
        next[i] = ir_select(builder, passed[i], next[i],
                            operate(builder, state.fail, stencil, reference));
    }
    struct ir_ref change =
        ir_ixor(builder, ir_select(builder, sample->back_facing, next[1], next[0]), stencil);
    change = ir_ishl(builder, ir_iand(builder, change, write_mask), shift);
    return (struct outcome){
        .passed = ir_select(builder, sample->back_facing, passed[1], passed[0]),
        .word = ir_select(builder, covered, ir_ixor(builder, word, change), word),
    };
}

struct ir_ref kernel_test_depth_stencil(struct kernel_lowering *lowering,
                                        const struct kernel_sample *sample, struct ir_ref covered,
                                        bool write)
{
    struct ir_builder *builder = &lowering->each;
    const struct compiler_depth_stencil *state = &lowering->key->depth_stencil;
    const struct util_format_info *format = util_format_info(lowering->key->depth_format);
    struct ir_ref tile =
        KERNEL_FIELD(lowering, KERNEL_POINTER, lowering->job, kernel_fragment_job, depth_stencil);
    int32_t plane = (int32_t)sample->index * KERNEL_PLANE_BYTES;
    struct ir_ref word = ir_load_lanes(builder, IR_INT, tile, sample->offset, plane);

    struct ir_ref passed = ir_bool(builder, true), depth = IR_NONE;
    struct ir_ref depth_mask = ir_int(builder, (int64_t)(1ULL << format->depth_bits) - 1);
    if (state->depth_test) {
        depth = quantize(builder, sample->depth, format->depth_bits);
        passed = compare(builder, state->depth_compare, format->depth_bits == 32, depth,
                         format->depth_bits == 24 ? ir_iand(builder, word, depth_mask) : word);
    }
    if (state->stencil_test) {
        struct outcome outcome = test_stencil(lowering, sample, word, covered, passed);
        passed = ir_band(builder, passed, outcome.passed);
        word = outcome.word;
    }
    passed = ir_band(builder, passed, covered);

    if (state->depth_test && state->depth_write) {
        if (format->stencil_bits)
            depth = ir_ior(builder, depth, ir_iand(builder, word, ir_inot(builder, depth_mask)));
        word = ir_select(builder, passed, depth, word);
    }
    if (write && (state->depth_write || state->stencil_test))
        ir_store_lanes(builder, tile, sample->offset, plane, word);
    return passed;
}
