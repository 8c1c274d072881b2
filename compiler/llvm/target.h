/* The processor that code is made for. */
#pragma once

#include "compiler/api/kernel.h"

/* Only bytes, so it can be hashed and compared whole. */
struct llvm_target {
    uint8_t isa;          /* enum compiler_isa */
    uint8_t native_lanes; /* words in a vector register */
    bool x86;             /* x86's own intrinsics may be used; without, the code is portable */
    bool fused;           /* it has a fused multiply-add */
    bool rounds;          /* it has floor and its kin, and converts to and from binary16 */
    bool predicates;      /* it has mask registers, so a boolean is a bit and not a word */
    bool scalar;          /* it has no vector unit; this only tells cached code apart */
    bool fast_gather;     /* a gather instruction beats one load for each lane */
};

/* This kind of processor, by LLVM's names. The arrays are indexed by enum compiler_isa. */
extern const struct llvm_processor {
    const char *back_end, *triple;
    const char *models[COMPILER_ISA_AVX512 + 1];
    const char *isa_names[COMPILER_ISA_AVX512 + 1]; /* ours; NULL for one that it does not have */
} llvm_processor;

/* What this processor has beyond its model, in LLVM's words. */
const char *llvm_target_features(void);

enum compiler_isa llvm_host_isa(void);

/* `isa` on this host, which need not be able to run it. */
struct llvm_target llvm_target_for(enum compiler_isa isa);
