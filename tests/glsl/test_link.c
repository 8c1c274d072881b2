/* Link errors, packing, and the symbols that a program reports. */
#include "compiler/ir/ir.h"
#include "tests/glsl/support.h"

#include <string.h>

#define MAIN(body) " void main() { " body " }"
#define EMPTY MAIN("")
#define MEDIUM "precision mediump float; "

static void expect(const char *vertex, const char *fragment, const char *error)
{
    struct util_text log = {0};
    struct compiler_program *program = support_link(vertex, fragment, NULL, 0, &log);
    if (error ? program || !strstr(util_text_string(&log), error) : !program)
        fail_msg("%s\n%s\nexpected: %s\nlog: %s", vertex, fragment, error ? error : "success",
                 util_text_string(&log));
    compiler_program_unref(program);
    util_text_finish(&log);
}

static void stages_must_agree(UTIL_UNUSED void **state)
{
    expect(EMPTY, EMPTY, NULL);
    expect(EMPTY, "", "fragment shader has no main");
    expect("void f();" MAIN("f();"), EMPTY, "`f` is called, but never defined");
    expect("void f();" EMPTY, EMPTY, NULL);
    expect(EMPTY, MEDIUM "varying float v;" EMPTY, NULL);
    expect(EMPTY, MEDIUM "varying float v;" MAIN("if (false) v;"), "varying `v`");
    expect("varying vec2 v;" EMPTY, MEDIUM "varying vec2 v;" MAIN("gl_FragColor.xy = v;"), NULL);
    expect("varying vec2 v;" EMPTY, MEDIUM "varying vec3 v;" EMPTY, "`vec2` in the vertex shader");
    expect("invariant varying vec2 v;" EMPTY, MEDIUM "varying vec2 v;" EMPTY, "invariant");
    expect("#pragma STDGL invariant(all)\nvarying vec2 v;" EMPTY,
           MEDIUM "invariant varying vec2 v; invariant gl_FragCoord;" EMPTY, NULL);
    expect(EMPTY, "invariant gl_PointCoord;" EMPTY, "gl_PointSize must be too");
    expect("uniform int u[2];" EMPTY, "uniform int u[3];" EMPTY, "`int[2]`");
    expect("uniform float u;" EMPTY, MEDIUM "uniform float u;" MAIN("u;"), NULL);
    expect("uniform float u;" MAIN("u;"), MEDIUM "uniform float u;" MAIN("u;"), "precisions");
    expect("struct S { bool a; }; uniform S u;" EMPTY, "struct S { bool b; }; uniform S u;" EMPTY,
           "different members");
}

static void expect_varyings(const char *declarations, const char *uses, const char *error)
{
    struct util_text vertex = {0}, fragment = {0};
    util_text_printf(&vertex, "%s" EMPTY, declarations);
    util_text_printf(&fragment, MEDIUM "%s" MAIN("%s;"), declarations, uses);
    expect(vertex.data, fragment.data, error);
    util_text_finish(&vertex);
    util_text_finish(&fragment);
}

static void packing(UTIL_UNUSED void **state)
{
    /* The example of appendix A, section 7. */
    expect_varyings("varying vec4 a; varying mat3 b; varying vec2 c[3], d[2], e;"
                    "varying float f[3], g[2], h;",
                    "a, b, c[0], d[0], e, f[0], g[0], h", NULL);
    expect_varyings("varying float a[8], b[8], c[8], d[8];", "a[0], b[0], c[0], d[0]", NULL);
    expect_varyings("varying vec2 a[8], b[8];", "a[0], b[0]", NULL);
    expect_varyings("varying vec3 a[8]; varying float b[8];", "a[0], b[0]", NULL);
    expect_varyings("varying vec4 a[8], unread;", "a[0]", NULL);
    expect_varyings("varying vec4 a[8]; varying float b;", "a[0], b", "do not fit in 8");
    expect_varyings("varying vec3 a[8]; varying vec2 b;", "a[0], b", "do not fit");
    expect_varyings("varying float a[9];", "a[0]", "do not fit");

    expect(EMPTY, MEDIUM "uniform vec3 a[16]; uniform float b[16];" MAIN("a[0], b[0];"), NULL);
    expect(EMPTY, MEDIUM "uniform mat4 a[4]; uniform bool b;" MAIN("a[0], b;"), "16 vectors");
    expect("uniform vec4 a[10000];" MAIN("a[0];"), EMPTY, "128 vectors");
    expect(EMPTY, "uniform sampler2D s[9];" MAIN("s[0];"), "uses 9 samplers");
    expect("uniform sampler2D v;" MAIN("v;"), "uniform sampler2D s[8];" MAIN("s[0];"),
           "more than 8 samplers");
    expect("attribute mat4 a, b; attribute float c;" MAIN("a, b, c;"), EMPTY, "`c` does not fit");
}

static const struct compiler_symbol *find(const struct compiler_symbol *symbols, unsigned count,
                                          const char *name)
{
    static const struct compiler_symbol none;
    for (unsigned i = 0; i < count; i++) {
        if (strcmp(symbols[i].name, name) == 0)
            return &symbols[i];
    }
    fail_msg("there is no symbol %s", name);
    return &none;
}

static void attributes(UTIL_UNUSED void **state)
{
    static const char vertex[] =
        "attribute vec4 first, unused, bound, alias; attribute mat3 matrix;"
        "void never() { unused; }" MAIN("bound, alias, matrix, first;");
    struct compiler_binding bindings[] = {{"bound", 2}, {"alias", 2}, {"unused", 0}, {"matrix", 6}};
    struct util_text log = {0};
    struct compiler_program *program = support_link(vertex, EMPTY, bindings, 3, &log);
    assert_int_equal(program->attribute_count, 4);
    assert_int_equal(find(program->attributes, 4, "first")->slot, 0);
    assert_int_equal(find(program->attributes, 4, "bound")->slot, 2);
    assert_int_equal(find(program->attributes, 4, "alias")->slot, 2);
    assert_int_equal(find(program->attributes, 4, "matrix")->slot, 3);

    struct compiler_program *other = support_link(vertex, EMPTY, bindings, 1, &log);
    assert_memory_not_equal(&program->digest, &other->digest, sizeof(other->digest));
    assert_null(support_link(vertex, EMPTY, bindings, 4, &log));
    assert_non_null(strstr(log.data, "`matrix` is bound past"));
    compiler_program_unref(program);
    compiler_program_unref(other);
    util_text_finish(&log);
}

static void uniforms(UTIL_UNUSED void **state)
{
#define LIGHTS MEDIUM "struct L { mat2 m[3]; samplerCube s; bool on; }; uniform L lights[2];"
    struct util_text log = {0};
    struct compiler_program *program =
        support_link(LIGHTS "uniform int idle;" MAIN("lights[0].on; if (1 > 2) idle;"),
                     LIGHTS MAIN("lights[1].on, gl_DepthRange.far;"), NULL, 0, &log);
    assert_int_equal(program->uniform_count, 6);
    const struct compiler_symbol *matrices = find(program->uniforms, 6, "lights[1].m");
    assert_int_equal(matrices->slot, 7);
    assert_int_equal(matrices->array_length, 3);
    assert_int_equal(matrices->columns, 2);
    assert_int_equal(find(program->uniforms, 6, "lights[1].on")->slot, 13);
    assert_int_equal(find(program->uniforms, 6, "lights[1].s")->slot, 1);
    assert_int_equal(find(program->uniforms, 6, "lights[1].s")->kind, COMPILER_SAMPLER_CUBE);
    assert_int_equal(program->depth_range_slot, 14);
    assert_int_equal(program->uniform_slots[0], 17);
    assert_int_equal(program->sampler_count, 2);
    compiler_program_unref(program);
}

static void a_passed_sampler_becomes_known(UTIL_UNUSED void **state)
{
    struct util_text log = {0};
    struct compiler_program *program = support_link(
        NULL,
        MEDIUM "uniform sampler2D s[4]; vec4 f(sampler2D t) { return texture2D(t, vec2(0)); }" MAIN(
            "for (int i = 1; i < 3; i++) gl_FragColor += f(s[i]);"),
        NULL, 0, &log);
    assert_int_equal(program->samplers_read[COMPILER_FRAGMENT], 1 << 1 | 1 << 2);
    compiler_program_unref(program);
}

static const struct ir_instr *only(const struct compiler_program *program,
                                   enum compiler_stage stage, enum ir_op op)
{
    const struct ir_instr *found = NULL;
    ir_walk (instr, ir_main(program->stages[stage])) {
        if (instr->op == op) {
            assert_null(found);
            found = instr;
        }
    }
    assert_non_null(found);
    return found;
}

static void precision_and_invariance(UTIL_UNUSED void **state)
{
    struct util_text log = {0};
    struct compiler_program *program =
        support_link("invariant gl_Position; attribute vec4 a;" MAIN("gl_Position = sqrt(a);"),
                     "uniform lowp float l; uniform mediump float m; uniform highp float h;" MAIN(
                         "gl_FragColor = vec4(sin(l), pow(l, m), cos(h), 1);"),
                     NULL, 0, &log);
    assert_true(only(program, COMPILER_VERTEX, IR_OP_FSQRT)->flags & IR_EXACT);
    assert_false(only(program, COMPILER_FRAGMENT, IR_OP_FSIN)->flags & IR_EXACT);
    assert_int_equal(only(program, COMPILER_FRAGMENT, IR_OP_FSIN)->precision, IR_LOW);
    assert_int_equal(only(program, COMPILER_FRAGMENT, IR_OP_FPOW)->precision, IR_MEDIUM);
    assert_int_equal(only(program, COMPILER_FRAGMENT, IR_OP_FCOS)->precision, IR_HIGH);
    compiler_program_unref(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stages_must_agree),
        cmocka_unit_test(packing),
        cmocka_unit_test(attributes),
        cmocka_unit_test(uniforms),
        cmocka_unit_test(a_passed_sampler_becomes_known),
        cmocka_unit_test(precision_and_invariance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
