/* Short ways to write Adreno instructions in tests, and to expect a violation. */
#pragma once

#include "compiler/ir3/isa.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

/* clang-format off */
#define R(number)  {.kind = IR3_REGISTER, .value = (number)}
#define HR(number) {.kind = IR3_REGISTER, .value = (number), .half = true}
#define C(number)  {.kind = IR3_CONSTANT, .value = (number)}
#define I(number)  {.kind = IR3_IMMEDIATE, .value = (number)}
#define NOPS(count) {IR3_NOP, .repeat = (count) - 1}
#define END {.opcode = IR3_END}
#define MOVE(to, from, ...) {IR3_MOV, to, {from}, .type = IR3_U32, .source_type = IR3_U32, __VA_ARGS__}
#define CODE(...) (const struct ir3_instruction[]){__VA_ARGS__}, \
                  sizeof((const struct ir3_instruction[]){__VA_ARGS__}) / sizeof(struct ir3_instruction)
/* clang-format on */

static inline void assemble(uint64_t *words, const struct ir3_instruction *code, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *error = ir3_encode(&code[i], &words[i]);
        if (error)
            fail_msg("instruction %zu: %s", i, error);
    }
}

/* `words` is a part of the message, or NULL if there must be none. */
static inline void expect_violation(const char *violation, const char *words)
{
    if (words ? !violation || !strstr(violation, words) : violation != NULL)
        fail_msg("expected \"%s\", but got \"%s\"", words ? words : "", violation ? violation : "");
}
