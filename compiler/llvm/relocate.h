/* The part of loading an object that depends on the processor. */
#pragma once

#include "util/macros.h"

#include <elf.h>

#if defined(__x86_64__)
enum { LLVM_ELF_MACHINE = EM_X86_64, LLVM_ELF_CLASS = ELFCLASS64, LLVM_ELF_TABLE = SHT_RELA };
#elif defined(__aarch64__)
enum { LLVM_ELF_MACHINE = EM_AARCH64, LLVM_ELF_CLASS = ELFCLASS64, LLVM_ELF_TABLE = SHT_RELA };
#elif defined(__arm__)
enum { LLVM_ELF_MACHINE = EM_ARM, LLVM_ELF_CLASS = ELFCLASS32, LLVM_ELF_TABLE = SHT_REL };
#else
enum { LLVM_ELF_MACHINE = EM_NONE, LLVM_ELF_CLASS = ELFCLASSNONE, LLVM_ELF_TABLE = SHT_RELA };
#endif

enum llvm_relocated { LLVM_RELOCATED, LLVM_RELOCATION_UNKNOWN, LLVM_RELOCATION_OUT_OF_RANGE };

/*
 * Makes the word at `place` refer to `target`. Both count from the start of a mapping, which begins
 * at a page. A table of SHT_REL has its addend in the word.
 */
enum llvm_relocated llvm_relocate(uint32_t type, uint32_t *word, uint64_t place, uint64_t target);
