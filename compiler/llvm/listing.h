/* Counts from a listing of x86 or ARM assembly, as LLVM writes it. */
#pragma once

#include "compiler/api/kernel.h"

/* Sets `instructions`, `registers` and `spills`. */
void llvm_count_listing(const char *listing, struct compiler_kernel_info *info);
