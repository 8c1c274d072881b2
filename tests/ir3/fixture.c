#include "tests/ir3/fixture.h"

#include <string.h>

struct fixture fixture;
struct harness harness;

int fixture_finish(void **state UTIL_UNUSED)
{
    compiler_adreno_destroy(fixture.code);
    compiler_program_unref(fixture.program);
    util_text_finish(&fixture.listing);
    memset(&fixture, 0, sizeof(fixture));
    memset(&harness, 0, sizeof(harness));
    harness.uniforms = (struct compiler_uniforms){
        .buffers = {{fixture.uniforms, sizeof(fixture.uniforms)}}, .y_scale = 1};
    return 0;
}

void fixture_glsl(const char *vertex, const char *fragment)
{
    fixture_finish(NULL);
    fixture.program = test_link_glsl(vertex, fragment);
}

void fixture_tgsi(const char *first, const char *second)
{
    fixture_finish(NULL);
    fixture.program = test_link_tgsi(first, second);
}

bool fixture_try(const char *model, enum compiler_stage stage)
{
    harness.model = model;
    fixture.key.stage = stage;
    fixture.key.generation = harness_generation(model);
    compiler_adreno_destroy(fixture.code);
    util_text_finish(&fixture.listing);
    struct compiler_adreno_key key = fixture.key;
    compiler_adreno_key_reduce(fixture.program, &key);
    fixture.code = compiler_adreno_compile(fixture.program, &key, NULL, &fixture.error);
    if (fixture.code)
        compiler_adreno_disassemble(fixture.code, &fixture.listing);
    return fixture.code;
}

void fixture_compile(const char *model, enum compiler_stage stage)
{
    if (!fixture_try(model, stage))
        fail_msg("%s", fixture.error.message);
}

void fixture_run(void)
{
    const char *violation = harness_run(&harness, fixture.key.stage, fixture.code);
    if (violation)
        fail_msg("%s\n%s", violation, util_text_string(&fixture.listing));
}

union ir_scalar *fixture_uniform(const char *name)
{
    uint32_t slot = test_find_slot(fixture.program->uniforms, fixture.program->uniform_count, name);
    return (union ir_scalar *)fixture.uniforms + (size_t)4 * slot;
}

unsigned fixture_attribute(const char *name)
{
    return 4 * test_find_slot(fixture.program->attributes, fixture.program->attribute_count, name);
}

unsigned fixture_count(const char *text)
{
    return test_count(&fixture.listing, text);
}

void assert_result(unsigned lane, float x, float y, float z, float w)
{
    const float wanted[4] = {x, y, z, w};
    struct compiler_adreno_registers registers = fixture.key.stage == COMPILER_VERTEX
                                                     ? fixture.code->vertex.position
                                                     : fixture.code->fragment.colors[0];
    assert_int_equal(registers.count, 4);
    for (unsigned i = 0; i < 4; i++) {
        float got = harness_output(&harness, registers, i, lane).f;
        if (got != wanted[i])
            fail_msg("component %u of lane %u is %.9g, not %.9g, from\n%s", i, lane, got, wanted[i],
                     util_text_string(&fixture.listing));
    }
}
