/*
 * The fuzzers. Each takes any bytes, and aborts if the driver breaks a promise; the sanitizers see
 * the rest. One program holds them all: libfuzzer.c searches, and replay.c runs files.
 */
#pragma once

#include "compiler/compiler.h"
#include "device/device.h"

#define FUZZERS(X) X(glsl) X(tgsi) X(ir) X(script) X(binary) X(capture) X(calls)

/* Returns whether the input was well formed, and so got past the reader. */
typedef bool fuzz_function(const uint8_t *data, size_t size);
#define FUZZ_DECLARE(name) fuzz_function fuzz_##name;
FUZZERS(FUZZ_DECLARE)

/* Returns NULL if there is no such fuzzer. */
fuzz_function *fuzz_find(const char *name);

_Noreturn void fuzz_fail(const char *format, ...) UTIL_PRINTF(1, 2);
/* Fails on a fault of ours, and on a refusal that gives no cause. */
void fuzz_check(enum util_status status, const char *message);

/* The device that DRMSHADER_DEVICE names. It lasts for the process. */
struct device *fuzz_device(void);

/* Cuts the input at each line `---`. Returns the number of parts; the last takes the rest. */
unsigned fuzz_split(const uint8_t *data, size_t size, struct compiler_text *parts, unsigned most);

/* Compiles each stage for the CPU and for one model of each GPU family. `choice` picks the models
 * and the variants. */
void fuzz_back_ends(const struct compiler_program *program, uint64_t choice);
