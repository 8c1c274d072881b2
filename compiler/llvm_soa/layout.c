/* A swizzle only names another vector, and a component that nothing uses costs nothing. */
#include "compiler/llvm_soa/layout.h"

#include "compiler/llvm/emitter.h"

static unsigned parts(UTIL_UNUSED unsigned count, unsigned components)
{
    return components << LLVM_CHANNEL;
}

static LLVMValueRef swizzle(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part)
{
    return llvm_channel(emitter, ref, part - LLVM_CHANNEL);
}

static LLVMValueRef quad_read(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part,
                              const uint8_t lanes[4])
{
    return llvm_shuffle_quads(emitter, swizzle(emitter, ref, part), NULL, lanes);
}

static LLVMValueRef mask(UTIL_UNUSED struct llvm_emitter *emitter, LLVMValueRef lanes,
                         UTIL_UNUSED unsigned part)
{
    return lanes;
}

const struct llvm_layout soa_layout = {parts, swizzle, quad_read, mask};
