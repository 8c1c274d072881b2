/* Each form of lookup, and levels that differ inside a quad. */
#include "tests/backend/lookups.h"
#include "tests/nv50/fixture.h"

#include <string.h>

static const struct test_lookup *current;

static void bind_texture(struct tesla_program *program)
{
    struct tesla_texture *image = &program->textures[0];
    bool is_cube = strstr(current->target, "CUBE"), is_array = strstr(current->target, "ARRAY");
    *image = (struct tesla_texture){.array = is_array,
                                    .layers = is_array && !is_cube ? TEST_LAYERS : 1,
                                    .sampler_unit = 1,
                                    .compares = code->samplers[0].compares};
    test_make_texture(current->target, &image->texture, &image->sampler);
    image->sampler.unnormalized = strstr(current->target, "RECT");
    program->textures_open = 1;
}

static void load(const struct test_lookup *lookup)
{
    current = lookup;
    fixture_use(test_lookup_program(lookup));
    harness.bind_textures = bind_texture;
}

static void assert_expected(unsigned lane, const float expected[4])
{
    assert_result(lane, expected[0], expected[1], expected[2], expected[3]);
}

static void check(const struct test_lookup *lookup)
{
    load(lookup);
    if (lookup->is_recent)
        assert_refused("nva0", COMPILER_FRAGMENT, "need an nva5");
    fixture_compile(lookup->is_recent ? "nva5" : "nv50", COMPILER_FRAGMENT);
    assert_int_equal(code->sampler_count, 1);
    assert_int_equal(code->samplers[0].view, 3);
    fixture_run();
    assert_expected(0, lookup->expected);
}

static void reads_the_right_texel(void **state)
{
    const struct test_lookup *lookup = *state;
    if (strncmp(lookup->instruction, "TG4", 3) != 0) {
        check(lookup);
        return;
    }
    load(lookup);
    assert_refused("nva5", COMPILER_FRAGMENT, "gathers only the first component");
}

static void further_targets(void **state UTIL_UNUSED)
{
    static const struct test_lookup lookups[] = {
        {"TEX $, IMM[0]", "RECT", "FLT32 {2.5, 6.5, 9, 9}", {2, 6, 0, 0}, false},
        {"TXF $, IMM[0]", "BUFFER", "INT32 {5, 9, 9, 0}", {5, 0, 0, 0}, false},
        {"TEX $, IMM[0]", "CUBEARRAY", "FLT32 {0.6, -0.6, 2, 0}", {5, 5, 4, 0}, true},
        {"TXL2 $, IMM[0], IMM[0].zzzz", "CUBEARRAY", "FLT32 {0.3, -0.3, 1, 0}", {2, 2, 4, 1}, true},
        {"TXD $, IMM[0], IMM[0].zwww, IMM[0].wwww",
         "CUBE",
         "FLT32 {0.3, -0.3, 1, 0}",
         {1, 1, 4, 2},
         false},
        {"TEX $, IMM[0]", "SHADOWCUBE", "FLT32 {0.3, -0.3, 1, 0.5}", {1, 1, 1, 1}, false},
        {"TG4 $, IMM[0], IMM[0].zzzz", "2D", "FLT32 {0.25, 0.75, 0, 0}", {1, 2, 2, 1}, true},
    };
    for (size_t i = 0; i < UTIL_COUNT(lookups); i++)
        check(&lookups[i]);
}

/* With eight samples, a pixel is four texels by two. */
static void samples_are_texels(void **state UTIL_UNUSED)
{
    load(&(struct test_lookup){"TXF $, IMM[0]", "2D_MSAA", "INT32 {1, 2, 0, 6}", {0}, false});
    key.sample_shifts[3] = 3;
    fixture_compile("nv50", COMPILER_FRAGMENT);
    fixture_run();
    assert_result(0, 6, 5, 0, 0);
    load(&(struct test_lookup){"TXQ $, IMM[0]", "2D_ARRAY_MSAA", "INT32 {0, 0, 0, 0}", {0}, false});
    key.sample_shifts[3] = 1;
    fixture_compile("nv50", COMPILER_FRAGMENT);
    fixture_run();
    assert_result(0, TEST_SIDE / 2.0f, TEST_SIDE, TEST_LAYERS, TEST_LEVELS);
}

/* The pixel at (x, y) asks for level x + y, at (0.5, 0.5) and a texel further for each pixel. */
#define LEVEL_BY_PIXEL                                                                             \
    "MAD $, IN[0], IMM[0].xxyy, IMM[0].zzyy\nDP2 $.w, IN[0], IMM[0].wwww\nADD $.w, $, -IMM[0]\n"
#define LEVEL_NUMBERS "FLT32 {0.125, 0, 0.5, 1}"

static void each_pixel_has_its_own_level(void **state UTIL_UNUSED)
{
    static const float expected[4][4] = {{4, 4, 0, 0}, {2, 2, 0, 1}, {2, 2, 0, 1}, {1, 1, 0, 2}};
    static const struct test_lookup lookups[] = {
        {LEVEL_BY_PIXEL "TXL $, $", "2D", LEVEL_NUMBERS, {0}, false},
        {LEVEL_BY_PIXEL "TXB $, $", "2D", LEVEL_NUMBERS, {0}, false},
    };
    for (size_t i = 0; i < UTIL_COUNT(lookups); i++) {
        load(&lookups[i]);
        fixture_compile("nva0", COMPILER_FRAGMENT);
        fixture_run();
        for (unsigned pixel = 0; pixel < 4; pixel++)
            assert_expected(pixel, expected[pixel]);
    }
}

/* The texel at s = 0.9 holds 7, 3 and 1 in the three levels, and the reference is 2. Gradients of x
 * texels give the first quad's columns levels -1 and 0.6, and the second's 1.3 and 1.8. */
static void comparisons_follow_gradients(void **state UTIL_UNUSED)
{
    load(&(struct test_lookup){"MUL $, IN[0].xxxx, IMM[1].xyyy\nTXD $, IMM[0], $, IMM[1].yyyy",
                               "SHADOW2D_ARRAY",
                               "FLT32 {0.9, 0.5, 0, 2}\nIMM[1] FLT32 {0.125, 0, 0, 0}",
                               {0},
                               false});
    fixture_compile("nv50", COMPILER_FRAGMENT);
    fixture_run();
    for (unsigned lane = 0; lane < 8; lane++) {
        float passes = lane != 5 && lane != 7;
        assert_result(lane, passes, passes, passes, passes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(further_targets),
        cmocka_unit_test(samples_are_texels),
        cmocka_unit_test(each_pixel_has_its_own_level),
        cmocka_unit_test(comparisons_follow_gradients),
    };
    return test_run_lookups(reads_the_right_texel, fixture_finish) +
           cmocka_run_group_tests(tests, NULL, fixture_finish);
}
