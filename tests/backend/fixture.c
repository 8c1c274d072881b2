#include "tests/backend/fixture.h"

#include <string.h>

struct fixture fixture;

int fixture_finish(void **state UTIL_UNUSED)
{
    gpu_reset();
    compiler_program_unref(fixture.program);
    util_text_finish(&fixture.listing);
    memset(&fixture, 0, sizeof(fixture));
    return 0;
}

void fixture_use(struct compiler_program *program)
{
    fixture_finish(NULL);
    fixture.program = program;
}

void fixture_glsl(const char *vertex, const char *fragment)
{
    fixture_use(test_link_glsl(vertex, fragment));
}

void fixture_tgsi(const char *first, const char *second)
{
    fixture_use(test_link_tgsi(first, second));
}

void fixture_vertex(const char *format, ...)
{
    struct util_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    util_text_printf(&text, "attribute vec4 p;\n");
    util_text_vprintf(&text, format, arguments);
    va_end(arguments);
    fixture_glsl(text.data, NULL);
    util_text_finish(&text);
}

bool fixture_try(const char *model, enum compiler_stage stage)
{
    util_text_finish(&fixture.listing);
    return gpu_compile(model, stage);
}

void fixture_compile(const char *model, enum compiler_stage stage)
{
    if (!fixture_try(model, stage))
        fail_msg("%s", fixture.error.message);
}

void assert_refused(const char *model, enum compiler_stage stage, const char *cause)
{
    assert_false(fixture_try(model, stage));
    assert_int_equal(fixture.error.status, UTIL_LIMIT);
    if (!strstr(fixture.error.message, cause))
        fail_msg("`%s` is not in: %s", cause, fixture.error.message);
}

void fixture_run(void)
{
    const char *violation = gpu_run();
    if (violation)
        fail_msg("%s\n%s", violation, util_text_string(&fixture.listing));
}

union ir_scalar *fixture_uniform(const char *name)
{
    uint32_t slot = test_find_slot(fixture.program->uniforms, fixture.program->uniform_count, name);
    return (union ir_scalar *)fixture.uniforms + (size_t)4 * slot;
}

void assert_count(const char *text, unsigned count)
{
    const char *listing = util_text_string(&fixture.listing);
    unsigned found = 0;
    for (const char *at = listing; (at = strstr(at, text)); at++)
        found++;
    if (found != count)
        fail_msg("not %u of `%s` in\n%s", count, text, listing);
}

void assert_result(unsigned lane, float x, float y, float z, float w)
{
    const float wanted[4] = {x, y, z, w};
    for (unsigned i = 0; i < 4; i++) {
        float got = gpu_result(lane, i);
        if (got != wanted[i])
            fail_msg("component %u of lane %u is %.9g, not %.9g, from\n%s", i, lane, got, wanted[i],
                     util_text_string(&fixture.listing));
    }
}
