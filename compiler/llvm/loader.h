/*
 * Maps the ELF object of a kernel, without LLVM. Thread-safe, and needs no guard.
 *
 * The object is relocatable, refers to nothing outside itself, has no writable data, and defines
 * one global function. Every offset in it is checked. Its memory is never writable and executable
 * at once.
 */
#pragma once

#include "util/arena.h"

/* Returns false if the loop budget ran out. */
typedef bool llvm_entry(const void *first, const void *second, void *scratch);

struct llvm_code {
    void *memory;
    size_t size;
    llvm_entry *entry;
    uint32_t entry_bytes;
};

/* Fails with UTIL_INVALID for a bad object, and UTIL_OUT_OF_MEMORY if the system refuses. */
bool llvm_code_load(struct llvm_code *code, const void *object, size_t size,
                    struct util_error *error);
/* Accepts code that is zero. */
void llvm_code_unload(struct llvm_code *code);

/* Notes that this process will never get new code, and gives the cause in one debug message. */
void llvm_code_give_up(const char *cause);
bool llvm_code_given_up(void);

/* Names the code in /tmp/perf-PID.map. */
void llvm_code_announce(const struct llvm_code *code, const char *name);
