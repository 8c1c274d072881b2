/* What the tests of the IR share. */
#pragma once

#include "compiler/ir/ir.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

struct reading {
    const char *text;
    struct ir_shader *shader;
    struct util_error error;
};

static inline void read_and_validate(void *data)
{
    struct reading *reading = data;
    reading->shader = ir_parse(reading->text, strlen(reading->text));
    ir_validate(reading->shader, "the test");
}

static inline struct ir_shader *read_shader(const char *text)
{
    struct reading reading = {.text = text};
    if (!util_try(read_and_validate, &reading, &reading.error))
        fail_msg("%s", reading.error.message);
    return reading.shader;
}
