/*
 * Every built-in that computes a value, against the C library and the specification's formulas.
 * The emitter folds a constant call with the instructions that it would have emitted, so the folded
 * value tests the definition that runs.
 */
#include "compiler/glsl/tree.h"
#include "tests/glsl/support.h"

#include <math.h>

static void check(const char *expression, double x, double y, double expected)
{
    struct util_text source = {0}, log = {0};
    util_text_printf(&source, "const float x = %.9e, y = %.9e; const float r = float(%s);", x, y,
                     expression);
    struct compiler_shader *shader;
    compiler_shader_create(COMPILER_VERTEX, source.data, source.length, &support_limits, &log,
                           &shader);
    double value =
        shader ? shader->globals.items[shader->globals.count - 1]->value->values->f : NAN;
    if (!(fabs(value - expected) <= 2e-6 * fmax(1, fabs(expected))))
        fail_msg("%s\ngave %.9g, not %.9g\n%s", source.data, value, expected,
                 util_text_string(&log));
    compiler_shader_unref(shader);
    util_text_finish(&source);
}

static void functions_of_floats(UTIL_UNUSED void **state)
{
    for (int i = -64; i <= 64; i++) {
        double x = i / 16.0, y = (i * i % 7 - 3) / 2.0 + 0.25, size = fabs(x) + 0.125;
        double t = fmin(fmax((x + 1) / 3, 0), 1), k = 1 - y * y * (1 - x * x / 16);
        check("radians(x)", x, y, x * M_PI / 180);
        check("degrees(x)", x, y, x * 180 / M_PI);
        check("sin(x)", x, y, sin(x));
        check("cos(x)", x, y, cos(x));
        check("tan(x)", x, y, tan(x));
        check("asin(x)", x / 4, y, asin(x / 4));
        check("acos(x)", x / 4, y, acos(x / 4));
        check("atan(x)", x * size * size, y, atan(x * size * size));
        check("atan(y, x)", x, y, atan2(y, x));
        check("atan(x, y)", x, y, atan2(x, y));
        check("pow(x, y)", size, y, pow(size, y));
        check("exp(x)", x, y, exp(x));
        check("log(x)", size, y, log(size));
        check("exp2(x)", x, y, exp2(x));
        check("log2(x)", size, y, log2(size));
        check("sqrt(x)", size, y, sqrt(size));
        check("inversesqrt(x)", size, y, 1 / sqrt(size));
        check("abs(x) + sign(y)", x, y, fabs(x) + (y > 0 ? 1 : -1));
        check("floor(x)", x, y, floor(x));
        check("ceil(x)", x, y, ceil(x));
        check("fract(x)", x, y, x - floor(x));
        check("mod(vec2(0, x), y).y", x, y, x - y * floor(x / y));
        check("min(x, y)", x, y, fmin(x, y));
        check("max(vec3(x), y).z", x, y, fmax(x, y));
        check("clamp(x, -1.0, 2.0)", x, y, fmin(fmax(x, -1), 2));
        check("mix(vec2(x), vec2(3), y).y", x, y, x * (1 - y) + 3 * y);
        check("step(y, vec2(x)).y", x, y, x >= y);
        check("smoothstep(-1.0, 2.0, vec2(x)).y", x, y, t * t * (3 - 2 * t));
        check("length(vec2(x, y)) + length(x)", x, y, hypot(x, y) + fabs(x));
        check("distance(vec2(x, 1), vec2(2, y))", x, y, hypot(x - 2, 1 - y));
        check("dot(vec3(x, y, 1), vec3(2, 3, 4))", x, y, 2 * x + 3 * y + 4);
        check("dot(cross(vec3(x, y, 1), vec3(2, 3, 5)), vec3(1, 4, 16))", x, y,
              (5 * y - 3) + 4 * (2 - 5 * x) + 16 * (3 * x - 2 * y));
        check("normalize(vec2(x, y)).x", x, y, x / hypot(x, y));
        check("faceforward(vec2(1, 2), vec2(x, 0), vec2(y, 0)).y", x, y, x * y < 0 ? 2 : -2);
        check("reflect(vec2(x, y), vec2(0.6, 0.8)).y", x, y, y - 1.6 * (0.6 * x + 0.8 * y));
        check("refract(vec2(1, x), vec2(0, 1), y).y", x / 4, y, k < 0 ? 0 : -sqrt(k));
        check("int(x)", x, y, trunc(x));
    }
}

static void vectors_and_matrices(UTIL_UNUSED void **state)
{
#define BITS(call) "dot(vec3(" call "), vec3(1, 2, 4))"
    check(BITS("lessThan(vec3(1, 2, 3), vec3(2))"), 0, 0, 1);
    check(BITS("lessThanEqual(ivec3(1, 2, 3), ivec3(2))"), 0, 0, 3);
    check(BITS("greaterThan(ivec3(1, 2, 3), ivec3(2))"), 0, 0, 4);
    check(BITS("greaterThanEqual(vec3(1, 2, 3), vec3(2))"), 0, 0, 6);
    check(BITS("equal(bvec3(1, 0, 1), bvec3(1, 0, 0))"), 0, 0, 3);
    check(BITS("not(notEqual(vec3(1, 2, 3), vec3(2)))"), 0, 0, 2);
    check(BITS("any(bvec2(0, 1)), all(bvec2(0, 1)), all(bvec2(1))"), 0, 0, 5);
    check("matrixCompMult(mat2(1, 2, 3, 4), mat2(5, 6, 7, 8))[1].x", 0, 0, 21);
    check("(mat2(1, 2, 3, 4) * mat2(5, 6, 7, 8))[1].x", 0, 0, 1 * 7 + 3 * 8);
    check("(mat2(1, 2, 3, 4) * vec2(5, 6)).y", 0, 0, 2 * 5 + 4 * 6);
    check("(vec2(5, 6) * mat2(1, 2, 3, 4)).y", 0, 0, 5 * 3 + 6 * 4);
    check("mat3(mat2(7)) == mat3(7, 0, 0, 0, 7, 0, 0, 0, 1)", 0, 0, 1);
    check("-7 / 2 + gl_MaxVaryingVectors", 0, 0, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_of_floats),
                                       cmocka_unit_test(vectors_and_matrices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
