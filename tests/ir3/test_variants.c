/* Each variant differs in its code, and computes what its key asks for. */
#include "tests/ir3/fixture.h"

#include <string.h>

static const char colored_vertex[] =
    "VERT\nDCL IN[0]\nDCL IN[1]\nDCL OUT[0], POSITION\nDCL OUT[1], COLOR\nDCL OUT[2], BCOLOR\n"
    "MOV OUT[0], IN[0]\nMOV OUT[1], IN[1]\nMOV OUT[2], -IN[1]\nEND\n";
static const char colored_fragment[] =
    "FRAG\nDCL IN[0], COLOR, COLOR\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND\n";

static void count_up_inputs(float first, float step)
{
    for (unsigned i = 0; i < HARNESS_QUADS * HARNESS_WORDS; i++)
        harness.inputs[i / HARNESS_WORDS][i % HARNESS_WORDS].f = first + step * (float)i;
}

static void binning_keeps_the_position_to_the_bit(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec3 p, n; uniform mat4 m; varying vec3 v; void main() {"
                 "vec4 turned = m * vec4(sin(p), 0); v = normalize(n) * turned.xyz;"
                 "gl_Position = (turned + m[3]) / p.z; gl_PointSize = p.x; }",
                 "varying vec3 v; void main() { gl_FragColor = v.xyzz; }");
    for (unsigned i = 0; i < 16; i++)
        fixture_uniform("m")[i].f = 1.0f / (float)(i + 3);
    count_up_inputs(0.1f, 0.013f);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("rsq", 1);
    fixture_run();
    float whole[HARNESS_QUADS][4];
    for (unsigned i = 0; i < 4 * HARNESS_QUADS; i++)
        whole[i / 4][i % 4] = harness_output(&harness, code->vertex.position, i % 4, i / 4).f;

    key.variant.binning = true;
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("rsq", 0);
    assert_int_equal(code->vertex.varying_count, 0);
    assert_int_equal(code->vertex.point_size.count, 1);
    uint32_t n = test_find_slot(fixture.program->attributes, fixture.program->attribute_count, "n");
    assert_int_equal(code->vertex.attributes[n].count, 0);
    fixture_run();
    for (unsigned i = 0; i < HARNESS_QUADS; i++)
        assert_result(i, whole[i][0], whole[i][1], whole[i][2], whole[i][3]);
}

/* Near 2048, halves are 2 apart. So 2049 - 2048 is 1 in full, and 0 in half. */
static void half_precision_follows_the_target_and_the_shader(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "varying mediump vec4 v; uniform mediump float u;"
                       "void main() { gl_FragColor = v - u; }");
    count_up_inputs(2048, 1);
    fixture_uniform("u")->f = 2048;
    key.variant.half = true;
    fixture_compile("a420", COMPILER_FRAGMENT);
    assert_int_equal(code->half_registers, 0);
    fixture_run();
    assert_result(0, 0, 1, 2, 3);

    key.half_targets = 1;
    fixture_compile("a420", COMPILER_FRAGMENT);
    assert_count("cov", 0);
    fixture_run();
    assert_result(0, 0, 0, 2, 4);

    key.variant.half = false;
    fixture_compile("a420", COMPILER_FRAGMENT);
    assert_true(code->fragment.colors[0].half);
    fixture_run();
    assert_result(0, 0, 1, 2, 3);
}

static void a_depth_pass_computes_only_its_kills(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "varying vec2 v; uniform sampler2D s; void main() {"
                       "gl_FragColor = sqrt(texture2D(s, v)); if (v.x < 0.25) discard; }");
    key.no_color = true;
    fixture_compile("a320", COMPILER_FRAGMENT);
    assert_count("sam", 0);
    assert_count("sqrt", 0);
    assert_count("kill", 1);
    assert_int_equal(code->fragment.colors[0].count, 0);
}

static void coordinates_keep_their_bits(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "precision mediump float; varying vec2 v; uniform sampler2D s;"
                       "uniform vec4 tint; void main() {"
                       "gl_FragColor = texture2D(s, v + tint.xy) * tint;"
                       "if (gl_FragColor.a < 0.25) discard; }");
    key.variant.half = key.half_targets = true;
    fixture_compile("a320", COMPILER_FRAGMENT);
    assert_count("bary.f hr", 0);
    assert_count("add.f hr", 0);
    assert_count("cov", 0);
    assert_count("sam (f16)(xyzw)hr", 1);
}

static void a4xx_loads_flat_varyings_past_the_interpolator(void **state UTIL_UNUSED)
{
    fixture_tgsi(colored_vertex, colored_fragment);
    count_up_inputs(1, 1);
    fixture_compile("a420", COMPILER_FRAGMENT);
    assert_count("ldlv", 0);
    assert_int_equal(code->fragment.flat, 0);
    key.variant.flat = true;
    for (unsigned i = 0; i < 2; i++) {
        fixture_compile(i ? "a420" : "a320", COMPILER_FRAGMENT);
        assert_count("ldlv", i ? 4 : 0);
        assert_int_equal(code->fragment.barycentrics[0].count, i ? 0 : 2);
        assert_int_equal(code->fragment.flat, 0xf);
        fixture_run();
        assert_result(0, 1, 2, 3, 4);
    }
}

static void back_faces_read_the_back_colors(void **state UTIL_UNUSED)
{
    fixture_tgsi(colored_vertex, colored_fragment);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_int_equal(code->vertex.varyings[1].location, 4);
    count_up_inputs(1, 1);
    harness.back_facing = true;
    fixture_compile("a320", COMPILER_FRAGMENT);
    assert_int_equal(code->location_count, 8);
    assert_int_equal(code->fragment.face.count, 0);
    fixture_run();
    assert_result(0, 1, 2, 3, 4);

    key.variant.two_side = true;
    fixture_compile("a320", COMPILER_FRAGMENT);
    assert_int_equal(code->location_count, 8);
    fixture_run();
    assert_result(0, 5, 6, 7, 8);
    harness.back_facing = false;
    fixture_run();
    assert_result(0, 1, 2, 3, 4);
}

static void clamping_saturates_one_axis(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "varying vec2 v; uniform sampler2D s;"
                       "void main() { gl_FragColor = texture2D(s, v); }");
    fixture_compile("a320", COMPILER_FRAGMENT);
    assert_count("(sat)", 0);
    key.variant.clamp[0] = 2;
    fixture_compile("a320", COMPILER_FRAGMENT);
    assert_count("(sat)", 1);
    assert_count("samgq", 1);
}

static void unrelated_state_leaves_the_key(void **state UTIL_UNUSED)
{
    fixture_glsl("void main() { gl_Position = vec4(0); }",
                 "void main() { gl_FragColor = vec4(1); }");
    for (uint8_t stage = 0; stage < 2; stage++) {
        struct compiler_adreno_key wanted = {stage, 4, stage, {!stage, .half = stage}, false};
        memset(&key, 1, sizeof(key));
        key.stage = stage;
        key.generation = 4;
        key.half_targets = 0xf;
        key.no_color = !stage;
        compiler_adreno_key_reduce(fixture.program, &key);
        assert_memory_equal(&key, &wanted, sizeof(key));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binning_keeps_the_position_to_the_bit),
        cmocka_unit_test(half_precision_follows_the_target_and_the_shader),
        cmocka_unit_test(a_depth_pass_computes_only_its_kills),
        cmocka_unit_test(coordinates_keep_their_bits),
        cmocka_unit_test(a4xx_loads_flat_varyings_past_the_interpolator),
        cmocka_unit_test(back_faces_read_the_back_colors),
        cmocka_unit_test(clamping_saturates_one_axis),
        cmocka_unit_test(unrelated_state_leaves_the_key),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_finish);
}
