/* Compiling and linking text, with the least limits that OpenGL ES 2.0 allows. */
#pragma once

#include "compiler/compiler.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

extern const struct compiler_limits support_limits;

/* Leaves the messages in `log`. */
enum util_status support_compile(enum compiler_stage stage, const char *source,
                                 struct util_text *log);

/* Each source must compile, and may be NULL. Returns NULL if they do not link. */
struct compiler_program *support_link(const char *vertex, const char *fragment,
                                      const struct compiler_binding *bindings,
                                      unsigned binding_count, struct util_text *log);

/* A shader, and a part of the log that refuses it; or NULL if it is valid. */
struct support_case {
    const char *source, *error;
};

void support_check_cases(enum compiler_stage stage, const char *prefix, const char *suffix,
                         const struct support_case *cases, size_t count);
#define CHECK_CASES(stage, prefix, suffix, ...)                                                    \
    do {                                                                                           \
        static const struct support_case cases[] = {__VA_ARGS__};                                  \
        support_check_cases(stage, prefix, suffix, cases, UTIL_COUNT(cases));                      \
    } while (0)
