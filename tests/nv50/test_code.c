/* The shape of the code, what just fits, and the messages for what does not. */
#include "tests/nv50/fixture.h"

static void set_input(unsigned lane, float x, float y, float z, float w)
{
    const float values[] = {x, y, z, w};
    for (unsigned i = 0; i < 4; i++)
        harness.inputs[lane][0][i].f = values[i];
}

static void operands_and_modifiers_fold(void **state UTIL_UNUSED)
{
    fixture_vertex("uniform vec4 a, b;"
                   "void main() { gl_Position = clamp(-p * sqrt(a + b), 0.0, 1.0); }");
    fixture_compile("nva0", COMPILER_VERTEX);
    assert_int_equal(code->instructions, 4);
    assert_count("SATURATE", 4);
    for (unsigned i = 0; i < 4; i++)
        fixture_uniform("a")[i].f = fixture_uniform("b")[i].f = 2;
    set_input(0, 1, -0.25f, -1, 0);
    fixture_run();
    assert_result(0, 0, 0.5f, 1, 0);
    /* The first model's products cannot saturate. */
    fixture_compile("nv50", COMPILER_VERTEX);
    assert_count("f2f", 4);
}

static void short_instructions_pair(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "varying vec4 v; void main() { gl_FragColor = v * v; }");
    fixture_compile("nv50", COMPILER_FRAGMENT);
    assert_int_equal(code->instructions, 10);
    assert_int_equal(code->word_count, 12);
    assert_int_equal(code->registers, 4);
}

static void choices_are_predicated(void **state UTIL_UNUSED)
{
    fixture_vertex("void main() { float x = p.x * p.x; if (p.y < 1.0 && p.z > 2.0) x += 5.0;"
                   "gl_Position = vec4(x * p.w, 0, 0, 1); }");
    fixture_compile("nv50", COMPILER_VERTEX);
    assert_count("bra", 0);
    assert_count("logic", 0);
    assert_count("f0) fmad", 1);
    set_input(0, 2, 0, 3, 1);
    set_input(1, 2, 1, 3, 1);
    set_input(2, 2, 0, 2, 1);
    fixture_run();
    assert_result(0, 9, 0, 0, 1);
    assert_result(1, 4, 0, 0, 1);
    assert_result(2, 4, 0, 0, 1);
}

static void only_divergent_loops_use_the_stack(void **state UTIL_UNUSED)
{
    static const char source[] = "uniform float n; void main() { float x = p.y;"
                                 "for (float i = 0.0; i < %s; i++) x += x;"
                                 "gl_Position = vec4(x, 0, 0, 1); }";
    fixture_vertex(source, "n");
    fixture_compile("nv50", COMPILER_VERTEX);
    assert_int_equal(code->stack_depth, 0);
    fixture_uniform("n")->f = 10;
    set_input(0, 0, 1, 0, 0);
    harness.lanes = 1;
    fixture_run();
    assert_result(0, 1024, 0, 0, 1);
    /* Two sums, a test and one branch for each round. */
    assert_in_range(harness.executed, 40, 49);

    fixture_vertex(source, "p.x");
    fixture_compile("nv50", COMPILER_VERTEX);
    assert_count("breakat", 1);
    tesla_for_lanes (lane)
        set_input(lane, (float)lane, 1, 0, 0);
    fixture_run();
    tesla_for_lanes (lane)
        assert_result(lane, (float)(1u << lane), 0, 0, 1);
}

static void a_constant_array_needs_no_local_memory(void **state UTIL_UNUSED)
{
    fixture_vertex("uniform float u; void main() { vec2 a[8];"
                   "for (int i = 0; i < 8; i++) a[i] = vec2(i, u * float(i));"
                   "gl_Position = vec4(a[int(p.x)], a[int(p.y)]); }");
    fixture_compile("nv50", COMPILER_VERTEX);
    assert_int_equal(code->local_bytes, 0);
    fixture_uniform("u")->f = 10;
    set_input(0, 3, 100, 0, 0);
    fixture_run();
    assert_result(0, 3, 30, 7, 70);
}

static void arrays_fill_local_memory(void **state UTIL_UNUSED)
{
    static const char source[] =
        "void main() { vec4 a[%d]; a[int(p.x)] = p; gl_Position = a[int(p.y)]; }";
    fixture_vertex(source, 1024);
    fixture_compile("nv50", COMPILER_VERTEX);
    assert_int_equal(code->local_bytes, COMPILER_TESLA_LOCAL_BYTES);
    set_input(0, 1023, 1023, 5, 6);
    set_input(1, 0, 1023, 5, 6);
    fixture_run();
    assert_result(0, 1023, 1023, 5, 6);
    assert_result(1, 0, 0, 0, 0);
    fixture_vertex(source, 1025);
    assert_refused("nv50", COMPILER_VERTEX,
                   "the vertex shader does not fit nv50: the arrays that it indexes need over");
}

/* One address register brings 128 more words within an operand's reach. */
static void far_constants_stay_operands(void **state UTIL_UNUSED)
{
    fixture_vertex("uniform vec4 a[1000], b[20]; void main() { vec4 sum = a[int(p.x)];"
                   "for (int i = 0; i < 20; i++) sum = max(sum, b[i]) * p.y; gl_Position = sum; }");
    fixture_compile("nva5", COMPILER_VERTEX);
    assert_in_range(code->instructions, 160, 175);
    for (unsigned i = 0; i < 4000; i++)
        fixture_uniform("a")[i].f = (float)i;
    fixture_uniform("b")[4 * 19 + 1].f = 5000;
    set_input(0, 999, 1, 0, 0);
    fixture_run();
    assert_result(0, 3996, 5000, 3998, 3999);
}

/* The second sum reads the terms backwards, so all of them are live at once. */
static void what_does_not_fit_is_spilled(void **state UTIL_UNUSED)
{
    enum { TERMS = 200 };
    struct util_text text = {0};
    util_text_printf(&text, "void main() { float t0 = p.x;");
    for (unsigned i = 1; i < TERMS; i++)
        util_text_printf(&text, "float t%u = floor(t%u + p.y);", i, i - 1);
    util_text_printf(&text, "float s = 0.0;");
    for (unsigned i = TERMS; i--;)
        util_text_printf(&text, "s = floor(s + t%u);", i);
    fixture_vertex("%s gl_Position = vec4(s, 0, 0, 1); }", text.data);
    util_text_finish(&text);
    fixture_compile("nva5", COMPILER_VERTEX);
    assert_in_range(code->registers, 120, 127);
    assert_in_range(code->spills, TERMS - 127, TERMS - 120);
    set_input(0, 1, 1, 0, 0);
    fixture_run();
    assert_result(0, TERMS * (TERMS + 1) / 2.0f, 0, 0, 1);
}

static void the_window_can_be_upside_down(void **state UTIL_UNUSED)
{
    fixture_glsl(NULL, "void main() { gl_FragColor = vec4(gl_FragCoord.yw,"
                       "dFdy(gl_FragCoord.y), gl_FrontFacing); }");
    fixture_compile("nv50", COMPILER_FRAGMENT);
    fixture_run();
    assert_result(2, 1.5f, 0.5f, 1, 1);
    harness.uniforms.y_scale = -1;
    harness.uniforms.y_offset = 10;
    harness.back_facing = true;
    fixture_run();
    assert_result(2, 8.5f, 0.5f, 1, 0);
}

static void colours_follow_the_variant(void **state UTIL_UNUSED)
{
    fixture_tgsi("FRAG\nDCL IN[0], COLOR, COLOR\nDCL OUT[0], COLOR\nMOV OUT[0], IN[0]\nEND\n",
                 NULL);
    fixture_compile("nv50", COMPILER_FRAGMENT);
    assert_int_equal(code->fragment.smooth_count, 4);
    key.variant.flat = key.variant.two_side = true;
    fixture_compile("nv50", COMPILER_FRAGMENT);
    assert_int_equal(code->fragment.smooth_count, 0);
    assert_int_equal(code->input_count, 8);
}

static void too_many_varyings_are_refused(void **state UTIL_UNUSED)
{
    static const char source[] = "varying vec4 v[16]; void main() { vec4 sum = vec4(0);"
                                 "for (int i = 0; i < 16; i++) sum += v[i]; gl_FragColor = sum; }";
    fixture_glsl(NULL, source);
    assert_refused("nva5", COMPILER_FRAGMENT, "more than the GPU's 60 words of varyings");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_and_modifiers_fold),
        cmocka_unit_test(short_instructions_pair),
        cmocka_unit_test(choices_are_predicated),
        cmocka_unit_test(only_divergent_loops_use_the_stack),
        cmocka_unit_test(a_constant_array_needs_no_local_memory),
        cmocka_unit_test(arrays_fill_local_memory),
        cmocka_unit_test(far_constants_stay_operands),
        cmocka_unit_test(what_does_not_fit_is_spilled),
        cmocka_unit_test(the_window_can_be_upside_down),
        cmocka_unit_test(colours_follow_the_variant),
        cmocka_unit_test(too_many_varyings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_finish);
}
