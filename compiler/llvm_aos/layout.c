/*
 * Vector j holds corner j of every quad. A swizzle or a transposition therefore stays within 128
 * bits, where x86's shuffles are cheap, and a derivative is the difference of two vectors.
 */
#include "compiler/llvm_aos/layout.h"

#include "compiler/llvm/emitter.h"

#include <string.h>

static unsigned parts(unsigned count, unsigned components)
{
    return count >= 3 ? 0xfu << LLVM_PIXEL : components << LLVM_CHANNEL;
}

/* Gives each lane's element of a channel to all four of its components. */
static LLVMValueRef spread(struct llvm_emitter *emitter, LLVMValueRef channel, uint8_t corner)
{
    return llvm_shuffle_quads(emitter, channel, NULL,
                              (const uint8_t[4]){corner, corner, corner, corner});
}

static LLVMValueRef *pixels_of(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    return &emitter->values[instr->index].parts[LLVM_PIXEL];
}

/* Uniform components, repeated in every 128 bits. */
static LLVMValueRef repeat(struct llvm_emitter *emitter, struct ir_ref ref)
{
    LLVMTypeRef type = llvm_part_type(emitter, ref.instr->type.base, LLVM_PIXEL);
    LLVMTypeRef element = llvm.GetElementType(type);
    LLVMValueRef pixel = llvm.ConstNull(llvm.VectorType(element, 4));
    for (unsigned i = 0; i < ref.count; i++) {
        LLVMValueRef scalar = llvm_fetch(emitter, ref, LLVM_SCALAR + i);
        if (llvm.TypeOf(scalar) != element)
            scalar = llvm_convert(emitter, LLVMSExt, scalar, element);
        pixel = llvm_insert(emitter, pixel, scalar, i);
    }
    uint32_t indices[IR_MAX_LANES];
    for (unsigned i = 0; i < emitter->lanes; i++)
        indices[i] = i % 4;
    return llvm_shuffle(emitter, pixel, NULL, indices, emitter->lanes);
}

/* Takes each component from the pixels that it came from, or else from its channel. */
static LLVMValueRef merge(struct llvm_emitter *emitter, struct ir_ref ref, uint8_t corner)
{
    LLVMValueRef vectors[4];
    uint8_t places[4];
    for (unsigned i = 0; i < 4; i++) {
        struct ir_ref origin = llvm_origin(ref, i < ref.count ? i : 0);
        LLVMValueRef pixel = pixels_of(emitter, origin.instr)[corner];
        vectors[i] = pixel ? pixel : llvm_channel(emitter, origin, 0);
        places[i] = pixel ? origin.swizzle[0] : corner;
    }
    LLVMValueRef result = llvm_shuffle_quads(emitter, vectors[0], NULL, places);
    for (uint8_t i = 1; i < ref.count; i++) {
        uint8_t pattern[4] = {0, 1, 2, 3};
        pattern[i] = 4 + places[i];
        if (vectors[i] != vectors[0])
            result = llvm_shuffle_quads(emitter, result, vectors[i], pattern);
    }
    return result;
}

static void make_pixels(struct llvm_emitter *emitter, struct ir_instr *instr)
{
    struct ir_ref whole = ir_whole(instr);
    LLVMValueRef *pixels = pixels_of(emitter, instr);
    bool from_pixels = false;
    for (unsigned i = 0; i < whole.count; i++)
        from_pixels |= *pixels_of(emitter, llvm_origin(whole, i).instr) != NULL;

    LLVMValueRef made[4], channels[4];
    LLVMBasicBlockRef current = llvm_visit(emitter, instr);
    if (!llvm_divergence(emitter->facts, whole)) {
        made[0] = made[1] = made[2] = made[3] = repeat(emitter, whole);
    } else if (from_pixels) {
        for (uint8_t corner = 0; corner < 4; corner++)
            made[corner] = merge(emitter, whole, corner);
    } else {
        for (unsigned i = 0; i < 4; i++)
            channels[i] = llvm_channel(emitter, whole, i < whole.count ? i : 0);
        llvm_transpose(emitter, channels, made);
    }
    llvm_resume(emitter, current);
    memcpy(pixels, made, sizeof(made));
}

static LLVMValueRef swizzle(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part)
{
    if (part < LLVM_PIXEL)
        return llvm_channel(emitter, ref, part - LLVM_CHANNEL);
    uint8_t corner = part - LLVM_PIXEL, pattern[4] = {0, 1, 2, 3};
    bool repeats = true, in_order = true;
    for (unsigned i = 0; i < ref.count; i++) {
        pattern[i] = ref.swizzle[i];
        repeats &= pattern[i] == pattern[0];
        in_order &= pattern[i] == i;
    }
    LLVMValueRef *pixels = pixels_of(emitter, ref.instr);
    bool uniform = !llvm_divergence(emitter->facts, ref);
    if (repeats && uniform)
        return llvm_channel(emitter, ref, 0);
    if (repeats && !*pixels)
        return spread(emitter, llvm_channel(emitter, ref, 0), corner);
    if (uniform && !in_order) {
        LLVMBasicBlockRef current = llvm_visit(emitter, ref.instr);
        LLVMValueRef pixel = repeat(emitter, ref);
        llvm_resume(emitter, current);
        return pixel;
    }
    if (!*pixels)
        make_pixels(emitter, ref.instr);
    return in_order ? pixels[corner] : llvm_shuffle_quads(emitter, pixels[corner], NULL, pattern);
}

static LLVMValueRef quad_read(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part,
                              const uint8_t lanes[4])
{
    if (part >= LLVM_PIXEL)
        return swizzle(emitter, ref, LLVM_PIXEL + lanes[part - LLVM_PIXEL]);
    return llvm_shuffle_quads(emitter, swizzle(emitter, ref, part), NULL, lanes);
}

static LLVMValueRef mask(struct llvm_emitter *emitter, LLVMValueRef lanes, unsigned part)
{
    return part < LLVM_PIXEL ? lanes : spread(emitter, lanes, part - LLVM_PIXEL);
}

const struct llvm_layout aos_layout = {parts, swizzle, quad_read, mask};
