/*
 * LLVM's C API, loaded when it is first needed. Its symbols are versioned and stay out of the
 * global scope, so another LLVM may share the process. Thread-safe.
 */
#pragma once

#include "compiler/llvm/target.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

/* llvm.BuildBr() is LLVMBuildBr(). They are set once llvm_session_begin() has succeeded. */
extern struct llvm_functions {
#define LLVM_FUNCTION(name) __typeof__(LLVM##name) *name;
#include "compiler/llvm/functions.def"
#undef LLVM_FUNCTION
} llvm;

/* What one thread needs to compile one module. */
struct llvm_session {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTargetMachineRef machine;
    enum compiler_isa isa;
    bool failed; /* LLVM reported an error */
};

/* Fails if LLVM cannot be loaded or the process is exiting. The session must not move. */
bool llvm_session_begin(struct llvm_session *session, enum compiler_isa isa,
                        struct util_error *error);
void llvm_session_end(struct llvm_session *session);
