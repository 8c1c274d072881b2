/* Section 3 of the specification. `int a[X == Y ? 1 : 0];` compiles only if X is Y. */
#include "tests/glsl/support.h"

#define IS(x, y) "int a[(" x ") == (" y ") ? 1 : 0];"
#define HOLDS(condition) "#if " condition "\n#else\n#error\n#endif\n"

static void macros(UTIL_UNUSED void **state)
{
    CHECK_CASES(
        COMPILER_VERTEX, "", "", {"#define A 1 + 2\n" IS("A * 3", "7"), NULL},
        {"#define A 1\n" IS("A", "2"), "must be above 0"},
        {"#define F(x, y) x * y\n" IS("F(1 + 1, (2, 3))", "4"), NULL},
        {"#define F(x) x + 1\n" IS("F(F(F(0)))", "3"), NULL},
        {"#define F(x) x\n#define G F\n" IS("G\n(\n5)", "5"), NULL},
        {"#define F(x) 1\nconst int F = 2;" IS("F + F()", "3"), NULL},
        {"const int A = 1;\n#define A A + 1\n#define F(x) x\n" IS("F(F(A))", "2"), NULL},
        {"const int A = 1;\n#define A B\n#define B A\n" IS("A", "1"), NULL},
        {"#define F(op) 6 op 3\n" IS("F(/)", "2"), NULL},
        {"#define A (x)\nconst int x = 4;" IS("A", "4"), NULL},
        {"#define A 1 \\\n + 2\n" IS("A + __LINE__", "6"), NULL},
        {"#define A 1 /*\n*/ + 2\n" IS("A", "3"), NULL}, {"#define float int\nfloat x = 1;", NULL},
        {"#define A 1\n#undef A\n#define A 2\n#define A  2\n" IS("A", "2"), NULL},
        {"#define A 1+1\n#define A 1 + 1", "0:2(9): error: the macro `A` already has"},
        {"#define F(x) x\nint a = F(1, 2);", "takes 1 arguments, not 2"},
        {"#define F() 1\nint a = F(1);", "takes 0 arguments, not 1"},
        {"#define F(x) x\nint a = F(1;", "lack a `)`"}, {"#define F(x, x) x", "two parameters"},
        {"#define F(x y) x", "expected `,` or `)`"}, {"#define GL_MINE 1", "reserved"},
        {"#undef GL_ES", "predefined"}, {"#define __LINE__ 1", "predefined"},
        {"#define J(a, b) a ## b\nint J(x, y);", "found `#`"},
        {"#define BAD nothing\n\nint a = BAD;", "0:3(9): error: `nothing` is not"});
}

static void conditionals(UTIL_UNUSED void **state)
{
    CHECK_CASES(
        COMPILER_VERTEX, "", "",
        {HOLDS("1 + 2 * 3 == 7 && (1 << 4 | 1) == 17 && -7 / 2 == -3 && 7 % 4 == 3"), NULL},
        {HOLDS("(6 ^ 3 & 5) == 7 && ~0 == -1 && !0 && 2 > 1 && 2 <= 2 && 0x10 == 020"), NULL},
        {HOLDS("1 > 2"), "#error"},
        {HOLDS("GL_ES == 1 && __VERSION__ == 100 && GL_FRAGMENT_PRECISION_HIGH"), NULL},
        {HOLDS("defined GL_ES && !defined(NONE)"), NULL}, {HOLDS("1 || NONE / 0"), NULL},
        {HOLDS("(-2147483647 - 1) / -1 < 0"), NULL}, {HOLDS("NONE"), "`NONE` is not defined"},
        {HOLDS("1 / 0"), "division by zero"}, {HOLDS("1.5"), "not a valid integer"},
        {HOLDS("(1"), "expected `)`"}, {HOLDS("1 1"), "unexpected `1`"},
        {"#if 0\n#if $\n#else x\n#nothing\n#endif y\n\"\n#elif 1\nint x;\n#elif 1/0\n$\n#else\n$\n"
         "#endif\nvoid f() { x; }",
         NULL},
        {"#ifndef A\nint x;\n#endif\n#ifdef A\nint x;\n#endif", NULL},
        {"#if 1\n#else\n#elif 1\n#endif", "#elif after #else"},
        {"\n#if 1\n", "0:2(2): error: this conditional has no #endif"},
        {"#endif", "#endif without #if"});
}

static void other_directives(UTIL_UNUSED void **state)
{
    CHECK_CASES(COMPILER_VERTEX, "", "",
                {"/* c */\n # version 100\n#\n#pragma anything (\n#pragma\nint x;", NULL},
                {"#version 300 es", "version 300 is not supported"},
                {"int x;\n#version 100", "before anything else"},
                {"#line 40\n" IS("__LINE__", "40"), NULL},
                {"#line 20 + 1 7\n\n  x", "7:22(3): error"},
                {"#error 1 + two", "0:1(2): error: #error 1 + two"},
                {"#include <x>", "no directive #include"}, {"int x; # define A", "found `#`"},
                {"#extension GL_X_none : enable\n#extension all : warn", NULL},
                {"#extension GL_X_none : require", "GL_X_none is not supported"},
                {"#extension all : enable", "only with warn or disable"});
}

static void tokens(UTIL_UNUSED void **state)
{
    CHECK_CASES(COMPILER_VERTEX, "", "", {IS("0x1e+1", "31"), NULL},
                {IS("1.e2 + .5 + 25E-2", "100.75"), NULL}, {"int x = 09;", "not a valid integer"},
                {"int x = 0x;", "not a valid integer"}, {"int x = 4294967296;", "32 bits"},
                {"float x = 1.0f;", "no suffix"}, {"float x = 1e;", "not a valid number"},
                {"float half;", "`half` is a reserved word"}, {"float gl_x;", "reserved"},
                {"/* open", "0:1(1): error: this comment is never closed"},
                {"int \xc3\xa9;", "0:1(5): error: the character `\\xc3`"});
}

/* However a file was saved, its diagnostics name the same place. */
static void ways_of_saving(UTIL_UNUSED void **state)
{
    static const char *const sources[] = {
        "#version 100\n#define A 1\n/* e */ int x = A, y = z;\n",
        "#version 100\r\n#define A 1\r\n/* e */ int x = A, y = z;\r\n",
        "#version 100\r#define A 1\r/* e */ int x = A, y = z;\r",
        "\xef\xbb\xbf#version 100\n#define A 1\n/* e */ int x = A, y = z;",
        "#version\t100\n#define\tA\t1\n/* e */\tint\tx = A, y = z;",
        "#version 100 // \xe6\x97\xa5\xff\n#define A 1\n/* \xc3\xa9 */ int x = A, y = z;\n",
    };
    for (size_t i = 0; i < UTIL_COUNT(sources); i++) {
        struct util_text log = {0};
        support_compile(COMPILER_VERTEX, sources[i], &log);
        assert_string_equal(util_text_string(&log), "0:3(24): error: `z` is not declared\n");
        util_text_finish(&log);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(macros),           cmocka_unit_test(conditionals),
        cmocka_unit_test(other_directives), cmocka_unit_test(tokens),
        cmocka_unit_test(ways_of_saving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
