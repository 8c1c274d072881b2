/* What just fits runs correctly, and what does not is refused with its cause. */
#include "tests/ir3/fixture.h"

static void arrays_fill_the_registers(void **state UTIL_UNUSED)
{
    static const char source[] =
        "void main() { vec4 a[%d]; a[int(p.x)] = p; gl_Position = a[int(p.y)]; }";
    fixture_vertex(source, 46);
    fixture_compile("a320", COMPILER_VERTEX);
    harness.inputs[0][0].f = harness.inputs[0][1].f = harness.inputs[1][0].f = 45;
    fixture_run();
    assert_result(0, 45, 45, 0, 0);
    assert_result(1, 0, 0, 0, 0);
    fixture_vertex(source, 60);
    assert_refused("a320", COMPILER_VERTEX, "the vertex shader does not fit a3xx: it needs 6");
    assert_refused("a420", COMPILER_VERTEX, "vectors of full registers, and the GPU has 48");
    fixture_vertex(source, 500);
    assert_refused("a320", COMPILER_VERTEX, "an array of 500 elements");
}

static void uniforms_fill_the_constants(void **state UTIL_UNUSED)
{
    static const char source[] =
        "uniform vec4 a[%d];"
        "void main() { gl_Position = a[int(p.x)] * 3.0 + a[0] * a[1] + 1000.0; }";
    fixture_vertex(source, 256);
    fixture_compile("a420", COMPILER_VERTEX);
    assert_int_equal(code->constant_count, 256);
    for (unsigned i = 0; i < 1024; i++)
        fixture_uniform("a")[i].f = (float)i;
    harness.inputs[0][0].f = 255;
    fixture_run();
    assert_result(0, 4060, 4063 + 5, 4066 + 12, 4069 + 21);
    fixture_vertex(source, 257);
    assert_refused("a420", COMPILER_VERTEX, "257 vectors of uniforms, and the GPU has 256");
}

/* In the order of the source, every term would be live before the first sum. */
static void values_are_computed_when_they_are_needed(void **state UTIL_UNUSED)
{
    struct util_text text = {0};
    for (unsigned i = 0; i < 100; i++)
        util_text_printf(&text, "vec4 t%u = max(p, %u.0);", i, i);
    for (unsigned i = 0; i < 100; i++)
        util_text_printf(&text, "sum += t%u;", i);
    fixture_vertex("void main() { vec4 sum = vec4(0); %s gl_Position = sum; }", text.data);
    util_text_finish(&text);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_true(code->full_registers <= 24);
    harness.inputs[0][3].f = 200;
    fixture_run();
    assert_result(0, 4950, 4950, 4950, 20000);
}

static void there_are_sixteen_varyings_and_textures(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "varying vec4 v[16]; void main() { gl_FragColor = gl_PointCoord.xyxy;"
                       "for (int i = 0; i < 16; i++) gl_FragColor += v[i]; }");
    assert_refused("a320", COMPILER_FRAGMENT, "16 vectors for varyings");
    fixture_glsl(NULL, "uniform sampler2D s[17]; void main() { gl_FragColor = vec4(0);"
                       "for (int i = 0; i < 17; i++) gl_FragColor += texture2D(s[i], vec2(0)); }");
    assert_refused("a420", COMPILER_FRAGMENT, "16 textures");
}

static void missing_features_are_named(void **state UTIL_UNUSED)
{
    fixture_tgsi("FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR\nDCL SAMP[0]\n"
                 "LODQ OUT[0].xy, IN[0], SAMP[0], 2D\nEND\n",
                 NULL);
    assert_refused("a320", COMPILER_FRAGMENT, "need a4xx");
    fixture_compile("a420", COMPILER_FRAGMENT);
    assert_false(fixture_try("a420", COMPILER_VERTEX));
    assert_int_equal(fixture.error.status, UTIL_INVALID);
    fixture_tgsi("FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL OUT[0], STENCIL\n"
                 "MOV OUT[0].y, IN[0]\nEND\n",
                 NULL);
    assert_refused("a420", COMPILER_FRAGMENT, "stencil");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_fill_the_registers),
        cmocka_unit_test(uniforms_fill_the_constants),
        cmocka_unit_test(values_are_computed_when_they_are_needed),
        cmocka_unit_test(there_are_sixteen_varyings_and_textures),
        cmocka_unit_test(missing_features_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_finish);
}
