#include "tests/nv50/fixture.h"

#include <string.h>

struct fixture fixture;
struct harness harness;

int fixture_finish(void **state UTIL_UNUSED)
{
    compiler_tesla_destroy(fixture.code);
    compiler_program_unref(fixture.program);
    util_text_finish(&fixture.listing);
    memset(&fixture, 0, sizeof(fixture));
    harness = (struct harness){
        .uniforms = {.buffers = {{fixture.uniforms, sizeof(fixture.uniforms)}}, .y_scale = 1},
        .lanes = TESLA_LANES};
    return 0;
}

void fixture_use(struct compiler_program *program)
{
    fixture_finish(NULL);
    fixture.program = program;
}

static bool try_to_compile(const char *model, enum compiler_stage stage)
{
    harness.model = model;
    fixture.key.stage = stage;
    fixture.key.chipset = harness_chipset(model);
    compiler_tesla_destroy(fixture.code);
    util_text_finish(&fixture.listing);
    struct compiler_tesla_key key = fixture.key;
    compiler_tesla_key_reduce(fixture.program, &key);
    fixture.code = compiler_tesla_compile(fixture.program, &key, NULL, &fixture.error);
    if (fixture.code)
        compiler_tesla_disassemble(fixture.code, &fixture.listing);
    return fixture.code;
}

void fixture_compile(const char *model, enum compiler_stage stage)
{
    if (!try_to_compile(model, stage))
        fail_msg("%s", fixture.error.message);
}

void assert_refused(const char *model, enum compiler_stage stage, const char *cause)
{
    assert_false(try_to_compile(model, stage));
    assert_int_equal(fixture.error.status, UTIL_LIMIT);
    if (!strstr(fixture.error.message, cause))
        fail_msg("`%s` is not in: %s", cause, fixture.error.message);
}

void fixture_run(void)
{
    const char *violation = harness_run(&harness, fixture.code);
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
    if (test_count(&fixture.listing, text) != count)
        fail_msg("not %u of `%s` in\n%s", count, text, util_text_string(&fixture.listing));
}

void assert_result(unsigned lane, float x, float y, float z, float w)
{
    const float wanted[4] = {x, y, z, w};
    for (unsigned i = 0; i < 4; i++) {
        float got = harness_output(&harness, fixture.code, IR_SEMANTIC_POSITION, 0, i, lane).f;
        if (got != wanted[i])
            fail_msg("component %u of lane %u is %.9g, not %.9g, from\n%s", i, lane, got, wanted[i],
                     util_text_string(&fixture.listing));
    }
}
