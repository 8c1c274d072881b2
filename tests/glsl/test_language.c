/* What the specification accepts and refuses, with the cause that the log must name. */
#include "tests/glsl/support.h"

#include <string.h>

static void declarations(UTIL_UNUSED void **state)
{
    CHECK_CASES(
        COMPILER_VERTEX, "", "",
        {"struct S { float a, b[2]; } s, t[3]; float[2] x; float; void f() {};", NULL},
        {"struct S { int a; }; void f() { S S = S(1); { int x = 1; { int x = x; } } }", NULL},
        {"invariant varying highp mat3 v[2]; invariant gl_Position, gl_PointSize;", NULL},
        {"int a; float a;", "0:1(14): error: `a` is already declared"},
        {"void f() { for (int i = 0;;) { int i; } }", "already declared"},
        {"void f() { if (true) int a; a; }", "`a` is not declared"},
        {"void f() { int a = a; }", "`a` is not declared"}, {"void v;", "type void"},
        {"float a[];", "needs a size"}, {"float a[2][2];", "arrays of arrays"},
        {"int n; float a[n];", "constant integer"},
        {"float a[2] = 1.0;", "cannot have an initializer"}, {"const float c;", "needs a value"},
        {"uniform float u; float g = u;", "constant expression"},
        {"float f() { return 1.0; } void g() { const float c = f(); }", "constant expression"},
        {"uniform float u = 1.0;", "cannot have an initializer"},
        {"attribute int a;", "an attribute is"}, {"attribute float a[2];", "an attribute is"},
        {"varying bool v;", "a varying is"}, {"sampler2D s;", "must be a uniform"},
        {"void f() { uniform float u; }", "inside a function"},
        {"struct S { struct T { int a; } t; };", "inside another"},
        {"struct S { int a, a; };", "two members"}, {"struct S { };", "expected a type"},
        {"varying invariant float v;", "expected a type"},
        {"invariant uniform float u;", "only `varying`"},
        {"void f() { gl_Position.x; } invariant gl_Position;", "before it is used"},
        {"vec5 v;", "`vec5` is not declared"});
    CHECK_CASES(
        COMPILER_FRAGMENT, "", "",
        {"int i; uniform sampler2D s; lowp float x; invariant gl_FragCoord;", NULL},
        {"float x;", "has no precision"},
        {"void f() { precision lowp float; float x; } vec2 y;", "0:1(45): error: `vec2` has no"},
        {"precision lowp vec2;", "float, int or a sampler"}, {"lowp bool b;", "takes no precision"},
        {"attribute lowp float a;", "only a vertex shader"},
        {"invariant gl_FrontFacing;", "cannot be invariant"},
        {"varying lowp float v; void f() { v = 1.0; }", "cannot be written"},
        {"void f() { gl_FragColor.x; gl_FragData[0].x; }", "not both"},
        {"void f() { gl_FragData[1].x; }", "index 1 is outside"},
        {"void f() { gl_Position.x; }", "not declared"});
}

static void expressions(UTIL_UNUSED void **state)
{
    CHECK_CASES(
        COMPILER_VERTEX,
        "struct S { int a; }; struct A { int a[2]; }; uniform vec3 u; uniform sampler2D t;"
        "void g(out float x) {}"
        "void main() { float f; int i; bool b; vec3 v; mat3 m; S s; A a; float r[2];\n",
        "\n}",
        {"v = m * v * m * f; m *= m; v *= m; m++; b = s == s ^^ !b; s = b ? s : S(1);", NULL},
        {"v.zx.y = v[i] = m[i][2]; g(v.y); (f) = 1.0; r[i] = mat2(m)[1].y;", NULL},
        {"v = vec3(m); v = vec3(b, ivec4(1)); m = mat3(v, v, 1, 2, true);", NULL},
        {"f = 1;", "0:2(3): error: cannot assign `int` to `float`"}, {"f * 2;", "never converts"},
        {"v + m;", "does not apply to `vec3` and `mat3`"}, {"m *= v;", "does not apply"},
        {"v < v;", "does not apply"}, {"-b;", "does not apply"}, {"i && b;", "does not apply"},
        {"a == a;", "does not apply"}, {"t == t;", "does not apply"}, {"i % 2;", "`%` is reserved"},
        {"~i;", "`~` is reserved"}, {"i <<= 1;", "`<<=` is reserved"},
        {"r = r;", "cannot be assigned"}, {"a = a;", "cannot be assigned"},
        {"b ? f : i;", "cannot choose"}, {"i ? f : f;", "must be `bool`"},
        {"v.xx = v.xy;", "repeats a component"}, {"u.x++;", "`u` is a uniform"},
        {"g(1.0);", "a constant cannot be written"}, {"f + f = f;", "cannot be written"},
        {"v.w;", "no component `w`"}, {"v.xg;", "mixes"}, {"f.x;", "no member"},
        {"v[3];", "outside `vec3`"}, {"r[-1];", "outside `float[2]`"}, {"r[f];", "must be `int`"},
        {"f[0];", "cannot be indexed"}, {"vec3(f, f);", "needs 3 components"},
        {"vec3(v, f);", "too many arguments"}, {"mat4(m, v);", "no other argument"},
        {"S(f);", "the member `a` is `int`"}, {"float(s);", "cannot make"},
        {"sin(i);", "no function `sin(int)`"}, {"f(1);", "is a variable"},
        {"texture2D(t, v.xy, f);", "only a fragment shader"},
        {"discard;", "only a fragment shader"}, {"break;", "outside any loop"},
        {"while (i) {}", "must be `bool`"}, {"return 1;", "is void"});
}

static void functions(UTIL_UNUSED void **state)
{
    CHECK_CASES(
        COMPILER_VERTEX, "", "",
        {"int f(int); int f(float x[2]); int f(float x[3]); int f(int y) { return y; }", NULL},
        {"int sin(int x) { return int(sin(float(x))); }", NULL},
        {"void f(void) {} void g(const in highp float g) { f(void); }", NULL},
        {"float dFdx(float x) { return x; }", NULL}, {"float sin(float x);", "built-in function"},
        {"void f(); void f();", "already has this prototype"},
        {"void f() {} void f() {}", "already defined"},
        {"void f(); int f() { return 1; }", "another type"},
        {"void f(in int x); void f(out int x) {}", "other qualifiers"},
        {"void f(const out int x);", "constant cannot be an out"},
        {"void f(inout sampler2D x);", "sampler cannot be an out"},
        {"void f(const int x) { x++; }", "constant parameter"},
        {"void f(int x, int x);", "already declared"}, {"float[2] f();", "cannot return an array"},
        {"int f() { return; }", "must return a value"},
        {"int f() { return 1.0; }", "returns `int`, not `float`"},
        {"int main() { return 0; }", "void main()"}, {"void f() { void g(); }", "inside another"},
        {"int f; void f();", "already declared"},
        {"void a(); void leaf() {} void b() { leaf(); a(); } void a() { b(); }", "calls itself"},
        {"void f() { if (true) {", "the shader ends here"});
}

static void extensions(UTIL_UNUSED void **state)
{
#define ENABLE(name) "#extension GL_" name " : enable\n"
    CHECK_CASES(
        COMPILER_FRAGMENT, "precision lowp float; uniform sampler2D s; uniform vec2 p;\n", "",
        {ENABLE("OES_standard_derivatives") "void f() { fwidth(dFdx(p) + dFdy(p)); }", NULL},
        {"void f() { dFdx(p); }", "needs `#extension GL_OES_standard_derivatives"},
        {ENABLE("OES_standard_derivatives") "const float c = dFdx(1.0);", "constant"},
        {ENABLE("OES_standard_derivatives") "#extension all : disable\nvoid f() { dFdx(p); }",
         "needs `#extension"},
        {ENABLE("EXT_shader_texture_lod") "void f() { texture2DGradEXT(s, p, p, p); }", NULL},
        {"void f() { texture2DLodEXT(s, p, 1.0); }", "GL_EXT_shader_texture_lod"},
        {"void f() { texture2DLod(s, p, 1.0); }", "only a vertex shader"},
        {ENABLE("OES_EGL_image_external") "uniform samplerExternalOES e;"
                                          "void f() { texture2DProj(e, p.xyx); }",
         NULL},
        {ENABLE("OES_EGL_image_external") "uniform samplerExternalOES e;"
                                          "void f() { texture2D(e, p, 1.0); }",
         "no function"},
        {"uniform samplerExternalOES e;", "GL_OES_EGL_image_external"},
        {"int samplerExternalOES;", NULL});
}

static void a_device_without_features(UTIL_UNUSED void **state)
{
    static const char *const refused[] = {"#extension GL_OES_standard_derivatives : require",
                                          "#if GL_FRAGMENT_PRECISION_HIGH\n#endif"};
    struct compiler_limits limits = support_limits;
    limits.extensions = limits.fragment_high_precision = 0;
    for (size_t i = 0; i < UTIL_COUNT(refused); i++) {
        struct util_text log = {0};
        struct compiler_shader *shader;
        assert_int_equal(support_compile(COMPILER_FRAGMENT, refused[i], &log), UTIL_OK);
        assert_int_equal(compiler_shader_create(COMPILER_FRAGMENT, refused[i], strlen(refused[i]),
                                                &limits, &log, &shader),
                         UTIL_INVALID);
        util_text_finish(&log);
    }
}

static void a_missing_highp_gives_one_warning(UTIL_UNUSED void **state)
{
    static const char source[] = "struct S { highp float a; };";
    struct compiler_limits limits = support_limits;
    limits.fragment_high_precision = 0;
    struct util_text log = {0};
    struct compiler_shader *shader;
    assert_int_equal(
        compiler_shader_create(COMPILER_FRAGMENT, source, strlen(source), &limits, &log, &shader),
        UTIL_OK);
    assert_string_equal(
        util_text_string(&log),
        "0:1(12): warning: this device has no highp in fragment shaders, and uses mediump\n");
    compiler_shader_unref(shader);
    util_text_finish(&log);
}

/* Each mistake is reported once, and what only follows from it is not. */
static void several_errors(UTIL_UNUSED void **state)
{
    struct util_text log = {0};
    support_compile(COMPILER_VERTEX,
                    "vec5 wide;\n"
                    "void main() {\n"
                    "    float x = 1;\n"
                    "    for (int i = 0; i < 1.0; i++) { x += 1.0; }\n"
                    "    if (x > 0.0) { x = y; } else { x = z; }\n"
                    "    gl_Position = wide;\n"
                    "}\n",
                    &log);
    assert_string_equal(util_text_string(&log),
                        "0:1(1): error: `vec5` is not declared\n"
                        "0:3(11): error: cannot assign `int` to `float`\n"
                        "0:4(23): error: `<` does not apply to `int` and `float`: GLSL ES never "
                        "converts between int and float\n"
                        "0:5(24): error: `y` is not declared\n"
                        "0:5(40): error: `z` is not declared\n");
    util_text_finish(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations),
        cmocka_unit_test(expressions),
        cmocka_unit_test(functions),
        cmocka_unit_test(extensions),
        cmocka_unit_test(a_device_without_features),
        cmocka_unit_test(a_missing_highp_gives_one_warning),
        cmocka_unit_test(several_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
