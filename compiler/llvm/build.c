/* Small steps of LLVM's IR that the rest of the emitter is written in. */
#include "compiler/llvm/emitter.h"

#include <stdio.h>

enum { MAX_ELEMENTS = IR_MAX_LANES * 4, MAX_ARGUMENTS = 5 };

static bool is_vector(LLVMTypeRef type)
{
    return llvm.GetTypeKind(type) == LLVMVectorTypeKind;
}

static LLVMTypeRef element_of(LLVMValueRef value)
{
    LLVMTypeRef type = llvm.TypeOf(value);
    return is_vector(type) ? llvm.GetElementType(type) : type;
}

unsigned llvm_width(LLVMValueRef value)
{
    LLVMTypeRef type = llvm.TypeOf(value);
    return is_vector(type) ? llvm.GetVectorSize(type) : 1;
}

LLVMTypeRef llvm_shaped(LLVMTypeRef element, LLVMValueRef model)
{
    unsigned width = llvm_width(model);
    return width == 1 ? element : llvm.VectorType(element, width);
}

LLVMValueRef llvm_int(struct llvm_emitter *emitter, int32_t value)
{
    return llvm.ConstInt(emitter->i32, (uint32_t)value, false);
}

LLVMValueRef llvm_int_like(struct llvm_emitter *emitter, LLVMValueRef model, int64_t value)
{
    LLVMValueRef scalar = llvm.ConstInt(element_of(model), (uint64_t)value, true);
    return llvm_splat(emitter, scalar, llvm_width(model));
}

LLVMValueRef llvm_float_like(struct llvm_emitter *emitter, LLVMValueRef model, double value)
{
    return llvm_splat(emitter, llvm.ConstReal(element_of(model), value), llvm_width(model));
}

LLVMValueRef llvm_int_vector(struct llvm_emitter *emitter, const uint32_t *values, unsigned count)
{
    LLVMValueRef elements[MAX_ELEMENTS];
    for (unsigned i = 0; i < count; i++)
        elements[i] = llvm_int(emitter, (int32_t)values[i]);
    return llvm.ConstVector(elements, count);
}

LLVMValueRef llvm_binary(struct llvm_emitter *emitter, LLVMOpcode op, LLVMValueRef a,
                         LLVMValueRef b)
{
    return llvm.BuildBinOp(emitter->builder, op, a, b, "");
}

LLVMValueRef llvm_convert(struct llvm_emitter *emitter, LLVMOpcode op, LLVMValueRef value,
                          LLVMTypeRef element)
{
    return llvm.BuildCast(emitter->builder, op, value, llvm_shaped(element, value), "");
}

LLVMValueRef llvm_bitcast(struct llvm_emitter *emitter, LLVMValueRef value, LLVMTypeRef type)
{
    return llvm.BuildCast(emitter->builder, LLVMBitCast, value, type, "");
}

LLVMValueRef llvm_extract(struct llvm_emitter *emitter, LLVMValueRef vector, unsigned index)
{
    return llvm.BuildExtractElement(emitter->builder, vector, llvm_int(emitter, index), "");
}

LLVMValueRef llvm_insert(struct llvm_emitter *emitter, LLVMValueRef vector, LLVMValueRef element,
                         unsigned index)
{
    return llvm.BuildInsertElement(emitter->builder, vector, element, llvm_int(emitter, index), "");
}

LLVMValueRef llvm_splat(struct llvm_emitter *emitter, LLVMValueRef scalar, unsigned width)
{
    if (width == 1)
        return scalar;
    if (llvm.IsConstant(scalar)) {
        LLVMValueRef elements[MAX_ELEMENTS];
        for (unsigned i = 0; i < width; i++)
            elements[i] = scalar;
        return llvm.ConstVector(elements, width);
    }
    LLVMValueRef nothing = llvm.GetPoison(llvm.VectorType(llvm.TypeOf(scalar), width));
    return llvm.BuildShuffleVector(emitter->builder, llvm_insert(emitter, nothing, scalar, 0),
                                   nothing, llvm.ConstNull(llvm.VectorType(emitter->i32, width)),
                                   "");
}

LLVMValueRef llvm_shuffle(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                          const uint32_t *indices, unsigned count)
{
    return llvm.BuildShuffleVector(emitter->builder, a, b ? b : llvm.GetPoison(llvm.TypeOf(a)),
                                   llvm_int_vector(emitter, indices, count), "");
}

LLVMValueRef llvm_shuffle_quads(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                                const uint8_t pattern[4])
{
    uint32_t indices[IR_MAX_LANES];
    unsigned width = llvm_width(a);
    for (unsigned i = 0; i < width; i++)
        indices[i] = (i & ~3u) + pattern[i % 4] % 4 + pattern[i % 4] / 4 * width;
    return llvm_shuffle(emitter, a, b, indices, width);
}

LLVMValueRef llvm_concatenate(struct llvm_emitter *emitter, LLVMValueRef *pieces, unsigned count)
{
    uint32_t indices[MAX_ELEMENTS];
    for (unsigned i = 0; i < MAX_ELEMENTS; i++)
        indices[i] = i;
    for (; count > 1; count /= 2) {
        unsigned width = 2 * llvm_width(pieces[0]);
        for (unsigned i = 0; i < count / 2; i++)
            pieces[i] = llvm_shuffle(emitter, pieces[2 * i], pieces[2 * i + 1], indices, width);
    }
    return pieces[0];
}

void llvm_transpose(struct llvm_emitter *emitter, const LLVMValueRef in[4], LLVMValueRef out[4])
{
    static const uint8_t words[2][4] = {{0, 4, 1, 5}, {2, 6, 3, 7}};
    static const uint8_t pairs[2][4] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef first = llvm_shuffle_quads(emitter, in[0], in[1], words[half]);
        LLVMValueRef second = llvm_shuffle_quads(emitter, in[2], in[3], words[half]);
        for (unsigned i = 0; i < 2; i++)
            out[2 * half + i] = llvm_shuffle_quads(emitter, first, second, pairs[i]);
    }
}

LLVMValueRef llvm_call(struct llvm_emitter *emitter, const char *name, LLVMTypeRef result,
                       LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef parameters[MAX_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = llvm.TypeOf(arguments[i]);
    LLVMTypeRef type = llvm.FunctionType(result, parameters, count, false);
    LLVMValueRef function = llvm.GetNamedFunction(emitter->session->module, name);
    if (!function)
        function = llvm.AddFunction(emitter->session->module, name, type);
    return llvm.BuildCall2(emitter->builder, type, function, arguments, count, "");
}

LLVMValueRef llvm_intrinsic(struct llvm_emitter *emitter, const char *name, LLVMValueRef *arguments,
                            unsigned count)
{
    char full[64], shape[16] = "";
    LLVMTypeRef element = element_of(arguments[0]);
    bool is_float = element == emitter->f32;
    if (llvm_width(arguments[0]) > 1)
        snprintf(shape, sizeof(shape), "v%u", llvm_width(arguments[0]));
    snprintf(full, sizeof(full), "llvm.%s.%s%c%u", name, shape, is_float ? 'f' : 'i',
             is_float ? 32 : llvm.GetIntTypeWidth(element));
    return llvm_call(emitter, full, llvm.TypeOf(arguments[0]), arguments, count);
}

LLVMValueRef llvm_to_boolean(struct llvm_emitter *emitter, LLVMValueRef predicate)
{
    if (emitter->target->predicates || llvm_width(predicate) == 1)
        return predicate;
    return llvm_convert(emitter, LLVMSExt, predicate, emitter->i32);
}

/* A test of the sign costs nothing: it is all that x86's blends and tests look at. */
LLVMValueRef llvm_to_predicate(struct llvm_emitter *emitter, LLVMValueRef boolean)
{
    if (element_of(boolean) == emitter->i1)
        return boolean;
    return llvm.BuildICmp(emitter->builder, LLVMIntSLT, boolean,
                          llvm.ConstNull(llvm.TypeOf(boolean)), "");
}

LLVMValueRef llvm_not(struct llvm_emitter *emitter, LLVMValueRef value)
{
    return llvm_binary(emitter, LLVMXor, value, llvm.ConstAllOnes(llvm.TypeOf(value)));
}

LLVMValueRef llvm_select(struct llvm_emitter *emitter, LLVMValueRef boolean, LLVMValueRef a,
                         LLVMValueRef b)
{
    if (a == b)
        return a;
    /* In another block than the comparison, LLVM no longer knows that the words are 0 or ~0. */
    if (element_of(boolean) != emitter->i1 && (llvm.IsNull(a) || llvm.IsNull(b))) {
        bool first = llvm.IsNull(b);
        LLVMValueRef bits = llvm_bitcast(emitter, first ? a : b, llvm.TypeOf(boolean));
        bits = llvm_binary(emitter, LLVMAnd, first ? boolean : llvm_not(emitter, boolean), bits);
        return llvm_bitcast(emitter, bits, llvm.TypeOf(a));
    }
    return llvm.BuildSelect(emitter->builder, llvm_to_predicate(emitter, boolean), a, b, "");
}

LLVMValueRef llvm_any(struct llvm_emitter *emitter, LLVMValueRef boolean)
{
    LLVMTypeRef type = llvm.IntTypeInContext(emitter->session->context, llvm_width(boolean));
    LLVMValueRef bits = llvm_bitcast(emitter, llvm_to_predicate(emitter, boolean), type);
    return llvm.BuildICmp(emitter->builder, LLVMIntNE, bits, llvm.ConstNull(type), "");
}

LLVMValueRef llvm_slot(struct llvm_emitter *emitter, LLVMTypeRef type)
{
    LLVMBasicBlockRef current = llvm.GetInsertBlock(emitter->builder);
    llvm_resume(emitter, emitter->entry);
    LLVMValueRef slot = llvm.BuildAlloca(emitter->builder, type, "");
    llvm_resume(emitter, current);
    return slot;
}
