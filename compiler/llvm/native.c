/*
 * Packed fixed point, conversions to integers and the estimate of a root. A scalar goes through the
 * first word of a vector, so it gets the same instruction and the same bits.
 */
#include "compiler/llvm/emitter.h"

#include <stdio.h>

/* One instruction's intrinsics for 128, 256 and 512 bits, without "llvm.x86.". */
struct instruction {
    const char *names[3];
    bool masked_512; /* that one also takes a value for idle lanes, a mask and a rounding */
};

static const struct instruction truncate_words = {
    {"sse2.cvttps2dq", "avx.cvtt.ps2dq.256", "avx512.mask.cvttps2dq.512"}, true};
static const struct instruction round_words = {
    {"sse2.cvtps2dq", "avx.cvt.ps2dq.256", "avx512.mask.cvtps2dq.512"}, true};
static const struct instruction root_12 = {{"sse.rsqrt.ps", "avx.rsqrt.ps.256"}, false};
static const struct instruction root_14 = {
    {"avx512.rsqrt14.ps.128", "avx512.rsqrt14.ps.256", "avx512.rsqrt14.ps.512"}, false};
static const struct instruction multiply_high = {
    {"sse2.pmulhu.w", "avx2.pmulhu.w", "avx512.pmulhu.w.512"}, false};
static const struct instruction multiply_round = {
    {"ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw", "avx512.pmul.hr.sw.512"}, false};

enum { CURRENT_ROUNDING = 4 };

static LLVMValueRef slice(struct llvm_emitter *emitter, LLVMValueRef vector, unsigned index,
                          unsigned count)
{
    uint32_t indices[IR_MAX_LANES * 2];
    unsigned width = llvm_width(vector) / count;
    for (unsigned i = 0; i < width; i++)
        indices[i] = index * width + i;
    return count == 1 ? vector : llvm_shuffle(emitter, vector, NULL, indices, width);
}

/* LLVM does not split a target's intrinsics, so this does. The vectors are `words` wide. */
static LLVMValueRef call(struct llvm_emitter *emitter, const struct instruction *instruction,
                         unsigned words, LLVMTypeRef element, LLVMValueRef a, LLVMValueRef b)
{
    unsigned native = UTIL_MIN(words, emitter->target->native_lanes), count = words / native;
    char name[64];
    snprintf(name, sizeof(name), "llvm.x86.%s", instruction->names[native / 8]);
    LLVMValueRef pieces[IR_MAX_LANES / 4] = {0};
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef arguments[4] = {slice(emitter, a, i, count)};
        LLVMTypeRef type = llvm_shaped(element, arguments[0]);
        unsigned argument_count = 1;
        if (b)
            arguments[argument_count++] = slice(emitter, b, i, count);
        bool rounding = instruction->masked_512 && native == 16;
        if (rounding || instruction == &root_14) {
            arguments[argument_count++] = llvm.ConstNull(type);
            arguments[argument_count++] =
                llvm.ConstAllOnes(native > 8 ? emitter->i16 : emitter->i8);
        }
        if (rounding)
            arguments[argument_count++] = llvm_int(emitter, CURRENT_ROUNDING);
        pieces[i] = llvm_call(emitter, name, type, arguments, argument_count);
    }
    return llvm_concatenate(emitter, pieces, count);
}

static LLVMValueRef to_integer(struct llvm_emitter *emitter, LLVMValueRef a, bool round)
{
    if (emitter->target->x86) {
        return call(emitter, round ? &round_words : &truncate_words, llvm_width(a), emitter->i32, a,
                    NULL);
    }
    if (round)
        a = llvm_intrinsic(emitter, "roundeven", &a, 1);
    LLVMValueRef fits =
        llvm.BuildFCmp(emitter->builder, LLVMRealOLT, llvm_intrinsic(emitter, "fabs", &a, 1),
                       llvm_float_like(emitter, a, 0x1p31), "");
    a = llvm.BuildSelect(emitter->builder, fits, a, llvm_float_like(emitter, a, -0x1p31), "");
    return llvm_convert(emitter, LLVMFPToSI, a, emitter->i32);
}

static LLVMValueRef estimate_root(struct llvm_emitter *emitter, LLVMValueRef a)
{
    if (!emitter->target->x86) {
        return llvm_binary(emitter, LLVMFDiv, llvm_float_like(emitter, a, 1),
                           llvm_intrinsic(emitter, "sqrt", &a, 1));
    }
    return call(emitter, emitter->target->isa == COMPILER_ISA_AVX512 ? &root_14 : &root_12,
                llvm_width(a), emitter->f32, a, NULL);
}

static LLVMValueRef multiply_halves(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                                    bool round)
{
    const struct llvm_target *target = emitter->target;
    if (target->x86 && (!round || target->isa != COMPILER_ISA_BASELINE)) {
        return call(emitter, round ? &multiply_round : &multiply_high, llvm_width(a) / 2,
                    emitter->i16, a, b);
    }
    /* LLVM 19 turns a vector's high product by 1 into a shift by its width: any value. */
    LLVMValueRef is_small = llvm.BuildICmp(
        emitter->builder, LLVMIntULE, llvm_intrinsic(emitter, "umin", (LLVMValueRef[]){a, b}, 2),
        llvm_int_like(emitter, a, 1), "");
    a = llvm_convert(emitter, round ? LLVMSExt : LLVMZExt, a, emitter->i32);
    b = llvm_convert(emitter, round ? LLVMSExt : LLVMZExt, b, emitter->i32);
    LLVMValueRef product = llvm_binary(emitter, LLVMMul, a, b);
    if (round)
        product = llvm_binary(emitter, LLVMAdd, product, llvm_int_like(emitter, a, 1 << 14));
    product = llvm_binary(emitter, LLVMLShr, product, llvm_int_like(emitter, a, round ? 15 : 16));
    product = llvm_convert(emitter, LLVMTrunc, product, emitter->i16);
    return round ? product
                 : llvm.BuildSelect(emitter->builder, is_small, llvm_int_like(emitter, product, 0),
                                    product, "");
}

static LLVMValueRef shuffle_bytes(struct llvm_emitter *emitter, LLVMValueRef bytes,
                                  LLVMValueRef pattern)
{
    uint32_t indices[IR_MAX_LANES * 4];
    unsigned count = llvm_width(bytes);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef word = llvm.IsConstant(pattern) ? llvm.GetAggregateElement(pattern, i / 4) : 0;
        if (!word || !llvm.IsAConstantInt(word))
            util_fail(UTIL_INTERNAL, "the pattern of a byte shuffle is not a constant");
        unsigned source = llvm.ConstIntGetZExtValue(word) >> i % 4 * 8 & 255;
        indices[i] = source < 4 ? (i & ~3u) + source : count + i;
    }
    return llvm_shuffle(emitter, bytes, llvm.ConstNull(llvm.TypeOf(bytes)), indices, count);
}

/* clang-format off */
static LLVMValueRef on_pieces(struct llvm_emitter *emitter, enum ir_op op, LLVMValueRef a,
                              LLVMValueRef b)
{
    LLVMValueRef both[] = {a, b};
    switch (op) {
    case IR_OP_ADD_SAT_8: return llvm_intrinsic(emitter, "uadd.sat", both, 2);
    case IR_OP_SUB_SAT_8: return llvm_intrinsic(emitter, "usub.sat", both, 2);
    case IR_OP_MIN_8: return llvm_intrinsic(emitter, "umin", both, 2);
    case IR_OP_MAX_8: return llvm_intrinsic(emitter, "umax", both, 2);
    case IR_OP_ADD_16: return llvm_binary(emitter, LLVMAdd, a, b);
    case IR_OP_SUB_16: return llvm_binary(emitter, LLVMSub, a, b);
    case IR_OP_MUL_16: return llvm_binary(emitter, LLVMMul, a, b);
    case IR_OP_UMUL_HIGH_16: return multiply_halves(emitter, a, b, false);
    case IR_OP_IMUL_ROUND_16: return multiply_halves(emitter, a, b, true);
    case IR_OP_IMIN_16: return llvm_intrinsic(emitter, "smin", both, 2);
    case IR_OP_IMAX_16: return llvm_intrinsic(emitter, "smax", both, 2);
    case IR_OP_ISHL_16: return llvm_binary(emitter, LLVMShl, a, b);
    case IR_OP_ISHR_16: return llvm_binary(emitter, LLVMAShr, a, b);
    case IR_OP_USHR_16: return llvm_binary(emitter, LLVMLShr, a, b);
    default: return NULL;
    }
}
/* clang-format on */

static LLVMValueRef packed(struct llvm_emitter *emitter, enum ir_op op, LLVMValueRef a,
                           LLVMValueRef b)
{
    bool bytes = op >= IR_OP_ADD_SAT_8 && op <= IR_OP_SHUFFLE_8;
    LLVMTypeRef words = llvm.TypeOf(a);
    LLVMTypeRef type =
        llvm.VectorType(bytes ? emitter->i8 : emitter->i16, llvm_width(a) * (bytes ? 4 : 2));
    if (op == IR_OP_ISHL_16 || op == IR_OP_ISHR_16 || op == IR_OP_USHR_16)
        b = llvm_binary(emitter, LLVMMul, b, llvm_int_like(emitter, b, 0x10001));
    a = llvm_bitcast(emitter, a, type);
    a = op == IR_OP_SHUFFLE_8 ? shuffle_bytes(emitter, a, b)
                              : on_pieces(emitter, op, a, llvm_bitcast(emitter, b, type));
    return a ? llvm_bitcast(emitter, a, words) : NULL;
}

LLVMValueRef llvm_native(struct llvm_emitter *emitter, enum ir_op op, LLVMValueRef a,
                         LLVMValueRef b)
{
    if (llvm_width(a) == 1) {
        a = llvm_splat(emitter, a, 4);
        LLVMValueRef result = llvm_native(emitter, op, a, b ? llvm_splat(emitter, b, 4) : NULL);
        return result ? llvm_extract(emitter, result, 0) : NULL;
    }
    if (op == IR_OP_F2I || op == IR_OP_F2I_ROUND)
        return to_integer(emitter, a, op == IR_OP_F2I_ROUND);
    if (op == IR_OP_FRSQ_ESTIMATE)
        return estimate_root(emitter, a);
    return op >= IR_OP_ADD_SAT_8 ? packed(emitter, op, a, b) : NULL;
}
