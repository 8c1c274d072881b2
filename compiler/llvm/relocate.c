#include "compiler/llvm/relocate.h"

static enum llvm_relocated relative_word(uint32_t *word, uint64_t distance)
{
    *word = (uint32_t)distance;
    return (int32_t)*word == (int64_t)distance ? LLVM_RELOCATED : LLVM_RELOCATION_OUT_OF_RANGE;
}

/* ADRP holds a number of pages: its two low bits at 29, and the others at 5. */
static enum llvm_relocated relative_page(uint32_t *word, uint64_t place, uint64_t target)
{
    int64_t pages = ((int64_t)target >> 12) - ((int64_t)place >> 12);
    *word =
        (*word & 0x9f00001f) | ((uint32_t)pages & 3) << 29 | ((uint32_t)pages >> 2 & 0x7ffff) << 5;
    return pages >= -(1 << 20) && pages < 1 << 20 ? LLVM_RELOCATED : LLVM_RELOCATION_OUT_OF_RANGE;
}

/* The instruction after an ADRP holds the rest at bit 10, in units of the size that it accesses. */
static enum llvm_relocated within_page(uint32_t *word, uint64_t target, uint32_t unit)
{
    *word = (*word & ~(0xfffu << 10)) | (uint32_t)(target & 0xfff) / unit << 10;
    return target % unit ? LLVM_RELOCATION_OUT_OF_RANGE : LLVM_RELOCATED;
}

static enum llvm_relocated on_aarch64(uint32_t type, uint32_t *word, uint64_t place,
                                      uint64_t target)
{
    switch (type) {
    case R_AARCH64_ADR_PREL_PG_HI21:
        return relative_page(word, place, target);
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
        return within_page(word, target, 1);
    case R_AARCH64_LDST16_ABS_LO12_NC:
        return within_page(word, target, 2);
    case R_AARCH64_LDST32_ABS_LO12_NC:
        return within_page(word, target, 4);
    case R_AARCH64_LDST64_ABS_LO12_NC:
        return within_page(word, target, 8);
    case R_AARCH64_LDST128_ABS_LO12_NC:
        return within_page(word, target, 16);
    default:
        return LLVM_RELOCATION_UNKNOWN;
    }
}

enum llvm_relocated llvm_relocate(uint32_t type, uint32_t *word, uint64_t place, uint64_t target)
{
    if (LLVM_ELF_MACHINE == EM_X86_64 && (type == R_X86_64_PC32 || type == R_X86_64_PLT32))
        return relative_word(word, target - place);
    if (LLVM_ELF_MACHINE == EM_ARM && type == R_ARM_REL32)
        return relative_word(word, target + (uint64_t)(int32_t)*word - place);
    if (LLVM_ELF_MACHINE == EM_AARCH64)
        return on_aarch64(type, word, place, target);
    return LLVM_RELOCATION_UNKNOWN;
}
