/*
 * The environment, and messages that a user asked for with DRMSHADER_DEBUG. Nothing else in the
 * library prints. Thread-safe.
 */
#pragma once

#include "util/macros.h"

#define UTIL_DEBUG_SWITCHES(X)                                                                     \
    X(GL, "gl", "print each GL error with its cause")                                              \
    X(EGL, "egl", "print each EGL error with its cause")                                           \
    X(DEVICE, "device", "print the choice of device, and its fallbacks")                           \
    X(SHADERS, "shaders", "print the source and log of each shader")                               \
    X(VARIANTS, "variants", "print each variant that is compiled, with its layout and time")       \
    X(IR, "ir", "print the IR of each variant")                                                    \
    X(LLVM, "llvm", "print the LLVM IR of each variant")                                           \
    X(VALIDATE, "validate", "validate the IR after every pass, as debug builds do")                \
    X(INTERPRET, "interpret", "interpret shaders instead of compiling them")                       \
    X(NO_GUESS, "noguess", "compile no variant before a draw needs it")                            \
    X(CPU_VERTICES, "cpuvertex", "shade all vertices on the CPU, on a Mali")                       \
    X(WIDE, "wide", "use 16 lanes, whatever the processor's vector width")                         \
    X(NO_PHASES, "nophases", "leave the loop of a fragment kernel in one piece")                   \
    X(SERIAL, "serial", "print each second what share of the work ran on one thread alone")        \
    X(PERF, "perf", "name compiled code for perf, in /tmp/perf-PID.map")

enum util_debug {
#define X(name, word, help) UTIL_DEBUG_##name,
    UTIL_DEBUG_SWITCHES(X)
#undef X
};

bool util_debug_enabled(enum util_debug which);

/* Prints a line to standard error if the switch is on. */
void util_debug(enum util_debug which, const char *format, ...) UTIL_PRINTF(2, 3);

/* Returns NULL for a variable that is unset or empty, and for any in a set-uid process. */
const char *util_environment(const char *name);
/* Leaves the number as it is if the variable is not set. */
struct util_error;
bool util_environment_number(const char *name, long least, long most, unsigned *number,
                             struct util_error *error);
