/* The parts of values: making them, and deriving the form that a use wants from the one that is. */
#include "compiler/llvm/emitter.h"

LLVMTypeRef llvm_part_type(struct llvm_emitter *emitter, enum ir_base base, unsigned part)
{
    bool scalar = part < LLVM_CHANNEL;
    LLVMTypeRef element = base == IR_FLOAT ? emitter->f32 : emitter->i32;
    if (base == IR_POINTER)
        element = emitter->pointer;
    if (base == IR_BOOL && (scalar || emitter->target->predicates))
        element = emitter->i1;
    return scalar ? element : llvm.VectorType(element, emitter->lanes);
}

unsigned llvm_parts(const struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    const struct llvm_facts *facts = &emitter->facts[instr->index];
    unsigned divergent = facts->used & facts->divergent;
    return (facts->used & ~divergent) << LLVM_SCALAR |
           (divergent ? emitter->layout->parts(instr->type.count, divergent) : 0);
}

void llvm_define(struct llvm_emitter *emitter, const struct ir_instr *instr, unsigned part,
                 LLVMValueRef value)
{
    emitter->values[instr->index].parts[part] = value;
    emitter->values[instr->index].block = llvm.GetInsertBlock(emitter->builder);
}

void llvm_resume(struct llvm_emitter *emitter, LLVMBasicBlockRef block)
{
    LLVMValueRef terminator = llvm.GetBasicBlockTerminator(block);
    if (terminator)
        llvm.PositionBuilderBefore(emitter->builder, terminator);
    else
        llvm.PositionBuilderAtEnd(emitter->builder, block);
}

LLVMBasicBlockRef llvm_visit(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    LLVMBasicBlockRef current = llvm.GetInsertBlock(emitter->builder);
    if (emitter->values[instr->index].block)
        llvm_resume(emitter, emitter->values[instr->index].block);
    return current;
}

/* A component that nothing uses was not computed, and reads as 0. */
LLVMValueRef llvm_channel(struct llvm_emitter *emitter, struct ir_ref ref, unsigned component)
{
    ref = llvm_origin(ref, component);
    LLVMValueRef *parts = emitter->values[ref.instr->index].parts;
    LLVMValueRef *channel = &parts[LLVM_CHANNEL + ref.swizzle[0]];
    LLVMValueRef scalar = parts[LLVM_SCALAR + ref.swizzle[0]];
    if (*channel)
        return *channel;
    LLVMTypeRef type = llvm_part_type(emitter, ref.instr->type.base, LLVM_CHANNEL);
    if (!scalar && !parts[LLVM_PIXEL])
        return llvm.ConstNull(type);

    LLVMBasicBlockRef current = llvm_visit(emitter, ref.instr);
    if (scalar) {
        if (llvm.TypeOf(scalar) != llvm.GetElementType(type))
            scalar = llvm_convert(emitter, LLVMSExt, scalar, emitter->i32);
        *channel = llvm_splat(emitter, scalar, emitter->lanes);
    } else {
        LLVMValueRef channels[4];
        llvm_transpose(emitter, &parts[LLVM_PIXEL], channels);
        for (unsigned i = 0; i < 4; i++) {
            if (!parts[LLVM_SCALAR + i])
                parts[LLVM_CHANNEL + i] = channels[i];
        }
    }
    llvm_resume(emitter, current);
    return *channel;
}

LLVMValueRef llvm_fetch(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part)
{
    if (part >= LLVM_CHANNEL)
        return emitter->layout->swizzle(emitter, ref, part);
    ref = llvm_origin(ref, part);
    LLVMValueRef scalar = emitter->values[ref.instr->index].parts[LLVM_SCALAR + ref.swizzle[0]];
    if (scalar)
        return scalar;
    scalar = llvm_extract(emitter, llvm_channel(emitter, ref, 0), 0);
    return ref.instr->type.base == IR_BOOL ? llvm_to_predicate(emitter, scalar) : scalar;
}

static LLVMValueRef constant(struct llvm_emitter *emitter, const struct ir_instr *instr,
                             unsigned component)
{
    uint32_t bits = instr->constant[component].u;
    if (instr->type.base == IR_BOOL)
        return llvm.ConstInt(emitter->i1, bits, false);
    return llvm_bitcast(emitter, llvm_int(emitter, (int32_t)bits),
                        llvm_part_type(emitter, instr->type.base, LLVM_SCALAR));
}

static LLVMValueRef lane_numbers(struct llvm_emitter *emitter, bool as_bits)
{
    uint32_t numbers[IR_MAX_LANES];
    for (unsigned lane = 0; lane < emitter->lanes; lane++)
        numbers[lane] = as_bits ? 1u << lane : lane;
    return llvm_int_vector(emitter, numbers, emitter->lanes);
}

static LLVMValueRef lane_bit(struct llvm_emitter *emitter, struct ir_ref word)
{
    if (emitter->target->predicates) {
        LLVMTypeRef type = llvm.IntTypeInContext(emitter->session->context, emitter->lanes);
        LLVMValueRef bits = llvm_convert(emitter, LLVMTrunc, llvm_fetch(emitter, word, 0), type);
        return llvm_bitcast(emitter, bits, llvm_part_type(emitter, IR_BOOL, LLVM_CHANNEL));
    }
    LLVMValueRef bits = lane_numbers(emitter, true);
    LLVMValueRef kept = llvm_binary(emitter, LLVMAnd, llvm_channel(emitter, word, 0), bits);
    return llvm_to_boolean(emitter, llvm.BuildICmp(emitter->builder, LLVMIntEQ, kept, bits, ""));
}

static LLVMValueRef quad_read(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part,
                              const uint8_t lanes[4])
{
    return part < LLVM_CHANNEL ? llvm_fetch(emitter, ref, part)
                               : emitter->layout->quad_read(emitter, ref, part, lanes);
}

static LLVMValueRef derivative(struct llvm_emitter *emitter, const struct ir_instr *instr,
                               unsigned part)
{
    static const uint8_t ends[4][2][4] = {{{1, 1, 1, 1}, {0, 0, 0, 0}},
                                          {{2, 2, 2, 2}, {0, 0, 0, 0}},
                                          {{1, 1, 3, 3}, {0, 0, 2, 2}},
                                          {{2, 3, 2, 3}, {0, 1, 0, 1}}};
    LLVMValueRef to = quad_read(emitter, instr->sources[0], part, ends[instr->op - IR_OP_DDX][0]);
    LLVMValueRef from = quad_read(emitter, instr->sources[0], part, ends[instr->op - IR_OP_DDX][1]);
    return llvm_binary(emitter, LLVMFSub, to, from);
}

static LLVMValueRef value_part(struct llvm_emitter *emitter, const struct ir_instr *instr,
                               unsigned part)
{
    const struct ir_ref *source = instr->sources;
    switch (instr->op) {
    case IR_OP_CONSTANT:
        return constant(emitter, instr, part);
    case IR_OP_ARGUMENT:
        return llvm.GetParam(emitter->function, instr->position);
    case IR_OP_LANE:
        return lane_numbers(emitter, false);
    case IR_OP_LANE_BIT:
        return lane_bit(emitter, *source);
    case IR_OP_FIRST_LANE:
        return llvm_fetch(emitter, *source, part);
    case IR_OP_ANY_LANE:
        return llvm_divergence(emitter->facts, *source)
                   ? llvm_any(emitter, llvm_channel(emitter, *source, 0))
                   : llvm_fetch(emitter, *source, part);
    case IR_OP_QUAD_READ:
        return quad_read(emitter, *source, part, instr->quad_lanes);
    case IR_OP_VECTOR:
    case IR_OP_MOV:
        /* A use looks through to the origin. */
        return NULL;
    default:
        return derivative(emitter, instr, part);
    }
}

void llvm_emit_value(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    util_for_each_bit (part, llvm_parts(emitter, instr))
        llvm_define(emitter, instr, part, value_part(emitter, instr, part));
}
