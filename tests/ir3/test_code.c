/* What the code looks like, and what random programs do not reach. */
#include "tests/ir3/fixture.h"

static void set_floats(union ir_scalar *to, unsigned count, const float *values)
{
    for (unsigned i = 0; i < count; i++)
        to[i].f = values[i];
}

#define SET(to, ...)                                                                               \
    set_floats(to, UTIL_COUNT(((const float[]){__VA_ARGS__})), (const float[]){__VA_ARGS__})

static void attributes_pass_through_with_no_code(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec4 p; attribute vec2 a, b; varying vec2 u, v;"
                 "void main() { gl_Position = p; u = a; v = b; }",
                 "varying vec2 u, v; void main() { gl_FragColor = vec4(u, v); }");
    fixture_compile("a320", COMPILER_VERTEX);
    assert_int_equal(code->instructions, 1);
    assert_int_equal(code->full_registers, 2);
    assert_int_equal(code->location_count, 4);
}

static void a_transform_has_no_empty_slot(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec3 p; uniform mat4 m; void main() { gl_Position = m * vec4(p, 1); }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_int_equal(code->instructions, 3 * 4 + 1);
    SET(fixture_uniform("m"), 1, 2, 3, 4, 10, 20, 30, 40, 100, 200, 300, 400, 5, 6, 7, 8);
    SET(harness.inputs[0], 1, 2, 3);
    fixture_run();
    assert_result(0, 326, 648, 970, 1292);
}

static void modifiers_and_numbers_are_operands(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec4 p; void main() {"
                 "gl_Position = clamp(-abs(p) * p.wzyx, 0.0, 1.0) * 0.5; }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_int_equal(code->instructions, 4 + 4 + 1);
    assert_int_equal(code->constant_count, 0);
    SET(harness.inputs[0], -0.5f, 3, -2, -0.25f);
    fixture_run();
    assert_result(0, 0.0625f, 0.5f, 0, 0.0625f);
}

static void like_instructions_are_one_repeat(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec4 p; uniform vec4 a, b; void main() { gl_Position = p * a + b; }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("(rpt3)mad.f32 r0.x, (r)c0.x, (r)r0.x, (r)c1.x", 1);
    assert_int_equal(code->instructions, 5);
}

static void a_sum_reads_its_late_term_as_an_addend(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec4 p; void main() { gl_Position = vec4(fract(p.x), p.yzw); }", NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_int_equal(code->instructions, 4); /* floor, one nop, mad and end */
    SET(harness.inputs[0], -1.25f, 2, 3, 4);
    fixture_run();
    assert_result(0, 0.75f, 2, 3, 4);
}

static void only_a4xx_folds_nops(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec4 p; void main() { gl_Position = vec4(floor(p.x * p.y), p.yzw); }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("(rpt2)nop", 1);
    assert_int_equal(code->instructions, 6);
    fixture_compile("a420", COMPILER_VERTEX);
    assert_count("(nop3) mul.f", 1);
    assert_int_equal(code->instructions, 6);
    fixture_run();
}

static void uniform_arithmetic_leaves_the_shader(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec4 p; uniform vec4 a, t[3]; uniform int i;"
                 "void main() { gl_Position = p * (sqrt(a) + t[i]); }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_int_equal(code->instructions, 5);
    assert_int_equal(code->constant_count, 1);
    SET(fixture_uniform("a"), 1, 4, 9, 16);
    SET(fixture_uniform("t"), 0, 0, 0, 0, 10, 20, 30, 40, 1, 1, 1, 1);
    SET(harness.inputs[0], 1, 1, 1, 2);
    fixture_uniform("i")->i = 1;
    fixture_run();
    assert_result(0, 11, 22, 33, 88);
    fixture_uniform("i")->i = -7;
    fixture_run();
    assert_result(0, 2, 3, 4, 10);
    harness.uniforms.buffers[0].size = 0;
    fixture_run();
    assert_result(0, 0, 0, 0, 0);
}

static void a_matrix_needs_one_address(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec4 p; uniform mat4 m[20];"
                 "void main() { gl_Position = m[int(p.w)] * p; }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("mova", 1);
    assert_count("(ul)", 1);
    for (unsigned i = 0; i < 20 * 16; i++)
        fixture_uniform("m")[i].f = (float)i;
    SET(harness.inputs[0], 1, 0, 0, 2);
    SET(harness.inputs[1], 0, 1, 0, 100);
    fixture_run();
    assert_result(0, 32 + 2 * 44, 33 + 2 * 45, 34 + 2 * 46, 35 + 2 * 47);
    assert_result(1, 308 + 31600, 309 + 31700, 310 + 31800, 311 + 31900);
}

static void a_table_may_lie_past_an_operands_offset(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec2 p; uniform vec4 a[200], b[40];"
                 "void main() { gl_Position = a[int(p.x)] + b[int(p.y)]; }",
                 NULL);
    fixture_compile("a420", COMPILER_VERTEX);
    SET(fixture_uniform("a") + (size_t)4 * 150, 1, 2, 3, 4);
    SET(fixture_uniform("b") + (size_t)4 * 39, 10, 20, 30, 40);
    SET(harness.inputs[0], 150, 39);
    fixture_run();
    assert_result(0, 11, 22, 33, 44);
}

static void high_powers_use_the_special_functions(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec2 p; void main() { float x = p.y * p.y; x *= x; x *= x; x *= x;"
                 "gl_Position = vec4(pow(max(p.x, 0.0), 100.0), x * x * p.y, 0, 0); }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("exp2", 2);
    SET(harness.inputs[0], 2, -2);
    fixture_run();
    assert_result(0, 0x1p100f, -0x1p33f, 0, 0);
    assert_result(1, 0, 0, 0, 0);
}

static void the_window_may_be_upside_down(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "void main() { gl_FragColor = vec4(gl_FragCoord.xy,"
                       "dFdy(gl_FragCoord.y * 3.0), gl_FrontFacing); }");
    fixture_compile("a420", COMPILER_FRAGMENT);
    assert_true(code->fragment.needs_quads);
    fixture_run();
    assert_result(7, 3.5f, 1.5f, 3, 1);
    harness.uniforms.y_scale = -1;
    harness.uniforms.y_offset = 100;
    harness.back_facing = true;
    fixture_run();
    assert_result(7, 3.5f, 98.5f, 3, 0);

    fixture_tgsi(
        "FRAG\nPROPERTY FS_COORD_ORIGIN UPPER_LEFT\nPROPERTY FS_COORD_PIXEL_CENTER INTEGER\n"
        "DCL IN[0], POSITION, LINEAR\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND\n",
        NULL);
    fixture_compile("a320", COMPILER_FRAGMENT);
    harness.uniforms.height = 10;
    fixture_run();
    assert_result(7, 3, 8, 0.5f, 1);
}

static void a_killed_fragment_leaves_its_loop(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "varying float v; void main() { float x = 0.0;"
                       "while (x != v) { if (x > 4.0) discard; x += 1.0; }"
                       "if (v == 2.0) discard; gl_FragColor = vec4(x); }");
    fixture_compile("a320", COMPILER_FRAGMENT);
    assert_true(code->fragment.discards);
    SET(harness.inputs[0], 3);
    SET(harness.inputs[1], 0.5f);
    SET(harness.inputs[2], 2);
    fixture_run();
    assert_result(0, 3, 3, 3, 3);
    assert_int_equal(harness.run.survivors & 0xfff, 0x00f);
}

static void narrow_factors_need_fewer_products(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec2 p; void main() { gl_Position = vec4(int(p.x) * int(p.y)); }",
                 NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("madsh.m16", 2);
    fixture_glsl("attribute vec2 p; void main() { gl_Position = vec4(int(p.x) * 1000); }", NULL);
    fixture_compile("a320", COMPILER_VERTEX);
    assert_count("madsh.m16", 1);
    SET(harness.inputs[0], -100000);
    fixture_run();
    assert_result(0, -1e8f, -1e8f, -1e8f, -1e8f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attributes_pass_through_with_no_code),
        cmocka_unit_test(a_transform_has_no_empty_slot),
        cmocka_unit_test(modifiers_and_numbers_are_operands),
        cmocka_unit_test(like_instructions_are_one_repeat),
        cmocka_unit_test(a_sum_reads_its_late_term_as_an_addend),
        cmocka_unit_test(only_a4xx_folds_nops),
        cmocka_unit_test(uniform_arithmetic_leaves_the_shader),
        cmocka_unit_test(a_matrix_needs_one_address),
        cmocka_unit_test(a_table_may_lie_past_an_operands_offset),
        cmocka_unit_test(high_powers_use_the_special_functions),
        cmocka_unit_test(the_window_may_be_upside_down),
        cmocka_unit_test(a_killed_fragment_leaves_its_loop),
        cmocka_unit_test(narrow_factors_need_fewer_products),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_finish);
}
