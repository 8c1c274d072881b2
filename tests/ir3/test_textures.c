/* Each form of lookup, on both generations. */
#include "tests/backend/lookups.h"
#include "tests/ir3/fixture.h"

static const struct test_lookup *current;

static void bind_texture(struct core_run *run UTIL_UNUSED, struct adreno_thread *thread)
{
    test_make_texture(current->target, thread->textures, thread->samplers);
    thread->textures[0].dimensions = UTIL_MAX(thread->textures[0].dimensions, 2);
    thread->textures_ready = thread->samplers_ready = 1;
}

static void reads_the_right_texel(void **state)
{
    current = *state;
    fixture_use(test_lookup_program(current));
    harness.run.prepare = bind_texture;
    for (unsigned a4xx = current->is_recent; a4xx < 2; a4xx++) {
        fixture_compile(a4xx ? "a420" : "a320", COMPILER_FRAGMENT);
        assert_int_equal(code->sampler_count, 1);
        assert_int_equal(code->samplers[0].view, 3);
        fixture_run();
        const float *expected = current->expected;
        assert_result(0, expected[0], expected[1], expected[2], expected[3]);
    }
}

int main(void)
{
    return test_run_lookups(reads_the_right_texel, fixture_finish);
}
