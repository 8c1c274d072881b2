/* GLSL through the fragment compiler and the simulator: results, lengths and limits. */
#include "tests/backend/fixture.h"
#include "tests/ppir/harness.h"

#include <math.h>
#include <string.h>

static struct harness harness;
static struct compiler_mali_key key;
static struct compiler_mali_code *code;

static const float texels[4][4] = {
    {0.125f, 0.25f, 0.5f, 0.75f}, {1, 0.5f, 0.25f, 0}, {0, 1, 0, 1}, {0.5f, 0.5f, 1, 0.25f}};

void gpu_reset(void)
{
    compiler_mali_destroy(code);
    code = NULL;
    key = (struct compiler_mali_key){0};
    harness = (struct harness){
        .uniforms = {
            .buffers = {{fixture.uniforms, sizeof(fixture.uniforms)}}, .y_scale = 1, .height = 64}};
    for (unsigned slot = 0; slot < HARNESS_TEXTURES; slot++)
        harness_set_texture(&harness, slot, 2, 2, texels[0], false);
}

bool gpu_compile(const char *model UTIL_UNUSED, enum compiler_stage stage)
{
    key.stage = stage;
    compiler_mali_key_reduce(fixture.program, &key);
    compiler_mali_destroy(code);
    code = compiler_mali_compile(fixture.program, &key, NULL, &fixture.error);
    if (code)
        compiler_mali_disassemble(code, &fixture.listing);
    return code;
}

const char *gpu_run(void)
{
    return harness_run(&harness, code);
}

float gpu_result(unsigned lane, unsigned component)
{
    return harness.colors[lane][component];
}

/* The varying v is input 0, and the sampler s has slot 0. */
static void link_shader(const char *declarations, const char *body)
{
    struct util_text text = {0};
    util_text_printf(&text, "varying vec4 v; uniform sampler2D s; %s\nvoid main() { %s }",
                     declarations, body);
    fixture_glsl(NULL, text.data);
    util_text_finish(&text);
}

static void compile(const char *declarations, const char *body)
{
    link_shader(declarations, body);
    fixture_compile("mali400", COMPILER_FRAGMENT);
}

/* Every pixel has the same v. */
static void run(float x, float y, float z, float w)
{
    for (unsigned pixel = 0; pixel < 3; pixel++)
        memcpy(harness.inputs[pixel][0], (float[]){x, y, z, w}, 4 * sizeof(float));
    fixture_run();
}

static void assert_code(unsigned instructions, const char *part)
{
    if (code->instructions != instructions || !strstr(util_text_string(&fixture.listing), part))
        fail_msg("not %u instructions with `%s`:\n%s", instructions, part,
                 util_text_string(&fixture.listing));
}

static void pipeline_registers_need_no_moves(void **state UTIL_UNUSED)
{
    compile("uniform vec4 u;", "gl_FragColor = texture2D(s, v.xy) * u + 0.25;");
    assert_code(1, "mul.vmul ^vmul ^sampler ^uniform; add.vadd $0 ^vmul ^const0");
    for (unsigned i = 0; i < 4; i++)
        fixture_uniform("u")[i].f = (float)i;
    run(0.25f, 0.25f, 0, 0);
    assert_result(0, 0.25f, 0.5f, 1.25f, 2.5f);

    compile("uniform vec4 u;", "gl_FragColor = v.x < v.y ? v : u;");
    assert_code(1, "gt.fmul ^fmul $0.y $0.x; select.vadd $0 $0 ^uniform");
}

static void modifiers_are_free(void **state UTIL_UNUSED)
{
    compile("", "gl_FragColor = clamp(v.yxzw - abs(v), 0.0, 1.0);");
    assert_code(1, "add.sat.vadd $0 $0.yxzw -|$0|");
    run(-0.25f, 0.75f, 3, -2);
    assert_result(0, 0.5f, 0, 0, 0);

    compile("", "gl_FragColor = vec4(ivec4(v * v.x));");
    assert_code(1, "mul.trunc.vmul");
    run(1.5f, -1.5f, 3, 0.5f);
    assert_result(0, 2, -2, 4, 0);
}

static void one_instruction_runs_through_all_units(void **state UTIL_UNUSED)
{
    compile("", "gl_FragColor = vec4(v.xyz, inversesqrt(dot(v.xyz, v.xyz)));");
    assert_code(1, "sum3.vadd");
    run(0, 4, 0, 9);
    assert_result(0, 0, 4, 0, 0.25f);
}

static void scalars_are_joined_and_vectors_split(void **state UTIL_UNUSED)
{
    compile("uniform float a, b;", "gl_FragColor = vec4(v.x * a + 1.0, v.y * b + 2.0, "
                                   "v.z * b + 3.0, v.w * a + 4.0);");
    assert_code(1, "add.vadd $0 ^vmul");
    fixture_uniform("a")->f = 2;
    fixture_uniform("b")->f = 3;
    run(1, 2, 3, 4);
    assert_result(0, 3, 8, 12, 12);

    compile("", "gl_FragColor = sin(v);");
    assert_code(4, "const0 0.15918");
    run(0, (float)M_PI / 2, -(float)M_PI / 2, 0);
    assert_result(0, 0, 1, -1, 0);
}

/* The products of steps are conjunctions: two of whole vectors, and a third of one component. */
static void a_chain_of_conditions_may_start_in_a_vector(void **state UTIL_UNUSED)
{
    compile("", "vec2 inside = step(1.0, v.xy) * step(v.xy, vec2(3)) * step(2.0, v.yx);"
                "gl_FragColor = vec4(inside.y * step(0.5, v.z), inside.x, v.x * v.w, v.y * v.z);");
    run(2, 1, 1, 0);
    assert_result(0, 1, 0, 0, 1);
    run(1, 2, 1, 0);
    assert_result(0, 0, 1, 0, 2);
}

static void the_cpu_computes_on_uniforms(void **state UTIL_UNUSED)
{
    compile("uniform float a; uniform int n; uniform bool b;",
            "gl_FragColor = v * (b ? sqrt(a * a * 16.0) / float(n / 3) : 0.0);");
    assert_code(1, "uniform 0");
    fixture_uniform("a")->f = 3000; /* its square is past fp16 */
    fixture_uniform("n")->i = 9001;
    fixture_uniform("b")->u = 1;
    run(1, 2, 3, 4);
    assert_result(0, 4, 8, 12, 16);
}

static void an_opacity_costs_no_instruction(void **state UTIL_UNUSED)
{
    compile("uniform float o;", "gl_FragColor = texture2D(s, vec2(v.x, v.y)) * v * o;");
    assert_code(2, "^sampler");
    compile("uniform float o, k;",
            "gl_FragColor = (texture2D(s, v.xy) * k + texture2D(s, v.zw) * 0.5) * o;");
    assert_code(2, "^sampler");
    fixture_uniform("o")->f = 0.5f;
    fixture_uniform("k")->f = 2;
    run(0.25f, 0.25f, 0.75f, 0.25f);
    assert_result(0, 0.375f, 0.375f, 0.5625f, 0.75f);
}

/* In fp16, the centres of the upper half of 2048 texels lie between two values. */
static void coordinates_keep_their_precision(void **state UTIL_UNUSED)
{
    enum { WIDTH = 2048 };
    static float row[WIDTH][4];
    static const struct {
        const char *lookup;
        unsigned s, q; /* components of v; 4 if there is no projector */
    } cases[] = {
        {"texture2D(s, v.xy)", 0, 4},      {"texture2D(s, v.zw)", 2, 4},
        {"texture2D(s, v.yz)", 1, 4},      {"texture2D(s, v.wx) + 0.5 * (v.x - v.y)", 3, 4},
        {"texture2DProj(s, v)", 0, 3},     {"texture2DProj(s, v.xyz)", 0, 2},
        {"texture2DProj(s, v.wzx)", 3, 0}, {"texture2D(s, v.xy / v.w)", 0, 3},
        {"texture2D(s, v.xy, v.w)", 0, 4},
    };
    char body[96];
    for (unsigned i = 0; i < WIDTH; i++)
        row[i][0] = (float)i;
    for (size_t k = 0; k < UTIL_COUNT(cases); k++) {
        snprintf(body, sizeof(body), "gl_FragColor = %s;", cases[k].lookup);
        compile("", body);
        harness_set_texture(&harness, 0, WIDTH, 1, row[0], false);
        for (unsigned i = 0; i < WIDTH; i++) {
            float v[5] = {0};
            v[cases[k].q] = cases[k].q < 4 ? 3 : 1;
            v[cases[k].s] = ((float)i + 0.5f) / WIDTH * v[cases[k].q];
            run(v[0], v[1], v[2], v[3]);
            if (harness.colors[0][0] != (float)i)
                fail_msg("%s reads texel %g for %u", body, harness.colors[0][0], i);
        }
    }
}

static void only_medium_varyings_that_are_no_coordinates_are_half(void **state UTIL_UNUSED)
{
    compile("varying mediump vec4 t, c;", "gl_FragColor = texture2D(s, t.xy) * c + v + t;");
    unsigned halves = 0;
    for (unsigned i = 0; i < code->varyings.count; i++)
        halves += code->varyings.items[i].half;
    assert_int_equal(code->varyings.count, 3);
    assert_int_equal(halves, 1);

    compile("varying mediump vec2 t;", "gl_FragColor = texture2D(s, t.xy);");
    assert_false(code->varyings.items[0].half);
}

static void a_bias_chooses_the_level(void **state UTIL_UNUSED)
{
    compile("", "gl_FragColor = texture2D(s, v.xy, v.z);");
    struct mali_texture *texture = &harness.textures[0];
    texture->texture.level_count = 2;
    texture->texture.levels[1] = (struct vgpu_level){
        0, 1, 1, 1, 16, 16, {(uint8_t *)texels[2], 0, sizeof(texels[2]), "texels"}};
    texture->sampler.mipmap = VGPU_MIPMAP_NEAREST;
    for (unsigned level = 0; level < 2; level++) {
        for (unsigned pixel = 0; pixel < 3; pixel++) {
            float x = pixel == 1 ? 0.75f : 0.25f, y = pixel == 2 ? 0.75f : 0.25f;
            memcpy(harness.inputs[pixel][0], (float[]){x, y, (float)level}, 3 * sizeof(float));
        }
        fixture_run();
        const float *texel = texels[level ? 2 : 0];
        assert_result(0, texel[0], texel[1], texel[2], texel[3]);
    }
}

static void the_key_rearranges_channels(void **state UTIL_UNUSED)
{
    static const float wanted[][4] = {[COMPILER_MALI_RGBA] = {0.125f, 0.25f, 0.5f, 0.75f},
                                      [COMPILER_MALI_RED] = {0.125f, 0, 0, 1},
                                      [COMPILER_MALI_RED_GREEN] = {0.125f, 0.75f, 0, 1},
                                      [COMPILER_MALI_OPAQUE] = {0.125f, 0.25f, 0.5f, 1}};
    compile("", "gl_FragColor = texture2D(s, v.xy);");
    for (unsigned i = 0; i < UTIL_COUNT(wanted); i++) {
        key.channels[0] = key.channels[1] = i;
        fixture_compile("mali400", COMPILER_FRAGMENT);
        assert_int_equal(key.channels[1], 0);
        assert_code(1, "^sampler");
        run(0, 0, 0, 0);
        assert_result(0, wanted[i][0], wanted[i][1], wanted[i][2], wanted[i][3]);
    }
}

static void y_follows_the_window(void **state UTIL_UNUSED)
{
    compile("", "gl_FragColor = vec4(gl_FragCoord.y, dFdy(v.x), gl_PointCoord.y, fwidth(v.x));");
    harness.y = 10;
    harness.inputs[1][0][0] = 1;
    harness.inputs[2][0][0] = 4;
    fixture_run();
    assert_result(0, 10.5f, 4, 0.75f, 5);
    harness.uniforms.y_scale = -1;
    harness.uniforms.y_offset = 64;
    fixture_run();
    assert_result(0, 53.5f, -4, 0.25f, 5);

    compile("", "gl_FragColor = vec4(gl_FragCoord.xzw, gl_FrontFacing);");
    harness.x = 6;
    fixture_run();
    assert_result(1, 7.5f, 0.5f, 0.25f, 1);
    harness.back_facing = true;
    fixture_run();
    assert_result(0, 6.5f, 0.5f, 0.25f, 0);
}

static void a_discard_branches_on_its_comparison(void **state UTIL_UNUSED)
{
    compile("", "if (v.x < 0.5) discard; gl_FragColor = sqrt(v);");
    assert_code(5, "branch.lt $0.x ^const0.x");
    assert_true(code->fragment.discards);
    harness.inputs[1][0][0] = 1;
    fixture_run();
    assert_int_equal(harness.survivors, 0xa);
    assert_result(1, 1, 0, 0, 0);
}

static void a_lookup_stays_before_a_discard(void **state UTIL_UNUSED)
{
    compile("", "vec4 t = texture2D(s, v.xy * v.zw); if (v.x < 0.5) discard; gl_FragColor = t;");
    assert_count("texture", 1);
    assert_true(strstr(fixture.listing.data, "texture") < strstr(fixture.listing.data, "branch"));
}

static void a_loop_tests_at_its_end(void **state UTIL_UNUSED)
{
    compile("uniform int n;",
            "vec4 sum = v; for (int i = 0; i < n; i++) sum = sum * 2.0 + v; gl_FragColor = sum;");
    fixture_uniform("n")->i = 3;
    run(1, 2, 0, -1);
    assert_result(3, 15, 30, 0, -15);
    uint64_t executed = harness.executed;
    fixture_uniform("n")->i = 4;
    run(1, 2, 0, -1);
    assert_in_range(harness.executed - executed, 4, 8);
}

static void indices_are_clamped(void **state UTIL_UNUSED)
{
    compile("uniform ivec2 table[9];", "float a[8]; int i = int(v.x); a[i] = v.y; a[2] += 1.0;"
                                       "gl_FragColor = vec4(table[i], a[int(v.z)], a[7]);");
    assert_int_equal(code->fragment.stack_size, 8);
    for (int i = 0; i < 9 * 4; i++)
        fixture_uniform("table")[i].i = i;
    run(2, 5, 2, 0);
    assert_result(0, 8, 9, 6, 0);
    run(1000, 5, 3, 0);
    assert_result(0, 32, 33, 0, 5);
    run(-1, 5, -7, 0);
    assert_result(0, 32, 33, 5, 5);
}

/* GLSL ES gives a mediump integer this range. */
static void division_is_exact_up_to_1024(void **state UTIL_UNUSED)
{
    compile("", "gl_FragColor = vec4(ivec4(v.x, -v.x, v.x, v.x) / ivec4(v.y, v.y, -v.y, 7));");
    for (int a = 0; a <= 1024; a++) {
        for (int b = 1; b <= 1024; b += b < 24 ? 1 : 97) {
            int quotient = a / b, seventh = a / 7;
            run((float)a, (float)b, 0, 0);
            assert_result(0, (float)quotient, (float)-quotient, (float)-quotient, (float)seventh);
        }
    }
}

/* Each value is needed twice, and the second time only once all of them are known. */
static void many_values_go_to_the_stack(void **state UTIL_UNUSED)
{
    enum { VALUES = 40 };
    struct util_text body = {0};
    util_text_printf(&body, "vec4 m = v;");
    for (int i = 0; i < VALUES; i++)
        util_text_printf(&body, "vec4 a%d = floor(m * 0.5) + %d.0; m = min(a%d, v);", i, i, i);
    for (int i = 0; i < VALUES; i++)
        util_text_printf(&body, "m = abs(m - a%d);", i);
    util_text_printf(&body, "gl_FragColor = m;");
    compile("", body.data);
    util_text_finish(&body);
    assert_in_range(code->spills, 1, 2 * VALUES);
    assert_in_range(code->fragment.stack_size, VALUES - PPIR_REGISTERS, VALUES);

    float v[4] = {3, 17, 40, 90}, m[4], a[VALUES];
    for (unsigned k = 0; k < 4; k++) {
        m[k] = v[k];
        for (int i = 0; i < VALUES; i++)
            m[k] = fminf(a[i] = floorf(m[k] / 2) + (float)i, v[k]);
        for (int i = 0; i < VALUES; i++)
            m[k] = fabsf(m[k] - a[i]);
    }
    run(v[0], v[1], v[2], v[3]);
    assert_result(0, m[0], m[1], m[2], m[3]);
}

static void too_much_for_the_cpu_stays_in_the_shader(void **state UTIL_UNUSED)
{
    struct util_text body = {0};
    util_text_printf(&body, "vec4 a = u;");
    for (int i = 0; i < 1100; i++)
        util_text_printf(&body, "a = floor(a.yzwx * u) + u;");
    util_text_printf(&body, "gl_FragColor = a;");
    compile("uniform vec4 u;", body.data);
    util_text_finish(&body);
    assert_true(code->instructions > 1100);
    for (unsigned i = 0; i < 4; i++)
        fixture_uniform("u")[i].f = -0.25f;
    run(0, 0, 0, 0);
    assert_result(0, -0.25f, -0.25f, -0.25f, -0.25f);
}

static void a_depth_has_its_own_register(void **state UTIL_UNUSED)
{
    static const char source[] = "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR\n"
                                 "DCL OUT[1], POSITION\nMOV OUT[0], IN[0].wzyx\n"
                                 "MUL OUT[1].z, IN[0].yyyy, IN[0].zzzz\nEND\n";
    fixture_tgsi(source, NULL);
    fixture_compile("mali400", COMPILER_FRAGMENT);
    run(1, 0.5f, 0.25f, 0);
    assert_result(0, 0, 0.25f, 0.5f, 1);
    assert_true(harness.depths[0] == 0.125f);
}

static void what_does_not_fit_is_refused(void **state UTIL_UNUSED)
{
    link_shader("", "vec4 a[1100]; a[int(v.x)] = v; gl_FragColor = a[int(v.y)];");
    assert_refused("mali400", COMPILER_FRAGMENT, "more than 1024 vectors");
    link_shader("varying mat4 a, b, c;", "gl_FragColor = a * (b * (c * v));");
    assert_refused("mali400", COMPILER_FRAGMENT, "12 vectors for varyings");
    struct util_text body = {0};
    for (int i = 0; i <= COMPILER_MALI_SAMPLERS; i++)
        util_text_printf(&body, "gl_FragColor += texture2D(t[%d], v.xy);", i);
    link_shader("uniform sampler2D t[17];", body.data);
    assert_refused("mali400", COMPILER_FRAGMENT, "more than 16 textures");
    util_text_finish(&body);
}

static void a_shader_that_writes_nothing_is_black(void **state UTIL_UNUSED)
{
    compile("", "");
    assert_code(1, "stop");
    run(1, 1, 1, 1);
    assert_true(harness.colors[0][0] == 0 && harness.colors[0][2] == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pipeline_registers_need_no_moves),
        cmocka_unit_test(modifiers_are_free),
        cmocka_unit_test(one_instruction_runs_through_all_units),
        cmocka_unit_test(scalars_are_joined_and_vectors_split),
        cmocka_unit_test(a_chain_of_conditions_may_start_in_a_vector),
        cmocka_unit_test(the_cpu_computes_on_uniforms),
        cmocka_unit_test(an_opacity_costs_no_instruction),
        cmocka_unit_test(coordinates_keep_their_precision),
        cmocka_unit_test(only_medium_varyings_that_are_no_coordinates_are_half),
        cmocka_unit_test(a_bias_chooses_the_level),
        cmocka_unit_test(the_key_rearranges_channels),
        cmocka_unit_test(y_follows_the_window),
        cmocka_unit_test(a_discard_branches_on_its_comparison),
        cmocka_unit_test(a_lookup_stays_before_a_discard),
        cmocka_unit_test(a_loop_tests_at_its_end),
        cmocka_unit_test(indices_are_clamped),
        cmocka_unit_test(division_is_exact_up_to_1024),
        cmocka_unit_test(many_values_go_to_the_stack),
        cmocka_unit_test(too_much_for_the_cpu_stays_in_the_shader),
        cmocka_unit_test(a_depth_has_its_own_register),
        cmocka_unit_test(what_does_not_fit_is_refused),
        cmocka_unit_test(a_shader_that_writes_nothing_is_black),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_finish);
}
