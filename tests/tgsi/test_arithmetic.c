/* Each arithmetic opcode, on different operands in each of 64 pixels, against formulas.def. */
#include "tests/tgsi/harness.h"

#include <math.h>
#include <stdlib.h>

static union ir_scalar operands[4][PIXELS][4];

static double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

static uint64_t ones(uint64_t bits)
{
    return (UINT64_C(1) << bits) - 1;
}

static int64_t sign_extend(int64_t value, uint64_t bits)
{
    int64_t field = value & (int64_t)ones(bits);
    return bits && field >> (bits - 1) ? field - (INT64_C(1) << bits) : field;
}

static uint64_t reverse(uint64_t word)
{
    uint64_t result = 0;
    for (unsigned bit = 0; bit < 32; bit++)
        result |= (word >> bit & 1) << (31 - bit);
    return result;
}

static int highest(int64_t word)
{
    int bit = -1;
    for (; word; word >>= 1)
        bit++;
    return bit;
}

static uint64_t quantize(double value, int low, unsigned bits)
{
    return (uint64_t)llrint(clamp(value, low, 1) * (double)ones(bits + low)) & ones(bits);
}

static double half_value(uint64_t half)
{
    int exponent = (int)(half >> 10 & 31);
    double fraction = (double)(half & 1023) / 1024;
    double size = exponent == 31
                      ? (fraction ? NAN : INFINITY)
                      : ldexp(fraction + (exponent != 0), exponent ? exponent - 15 : -14);
    return half >> 15 ? -size : size;
}

/* By search: the nearest, and the even one of two. */
static uint64_t half_bits(double value)
{
    uint64_t half = 0;
    while (half_value(half + 1) <= fabs(value))
        half++;
    double middle = (half_value(half) + half_value(half + 1)) / 2;
    half += fabs(value) > middle || (fabs(value) == middle && half % 2);
    return half | (signbit(value) ? 0x8000 : 0);
}

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

/* Half of the values are edge cases. */
static union ir_scalar make_operand(char kind)
{
    static const float floats[] = {0, 1, -1, 0.5f, -0.5f, 1.5f, -1.5f, 2.5f, -2.5f, 3};
    static const float positives[] = {1, 2, 0.25f, 0x1.fffffep9f, 0x1.fffffep-1f, 1000, 0.001f};
    static const float compared[] = {0, -0.0f, 1, -1, 2, INFINITY, -INFINITY, NAN};
    static const uint32_t words[] = {0, 1, ~0u, 2, 7, 32, 0x7fffffff, 0x80000000, 0xfffffff9};
    uint32_t random = next_random(), pick = next_random() >> 8;
    bool edge = next_random() >> 31;
    float unit = (float)(random >> 8) * 0x1p-24f;
    float positive = edge ? positives[pick % UTIL_COUNT(positives)] : 0.1f + 9 * unit;
    switch (kind) {
    case 'f':
        return (union ir_scalar){.f = edge ? floats[pick % UTIL_COUNT(floats)] : 8 * unit - 4};
    case 'p': /* positive */
        return (union ir_scalar){.f = positive};
    case 'n': /* not 0 */
        return (union ir_scalar){.f = random & 128 ? -positive : positive};
    case 'c': /* for comparing */
        return (union ir_scalar){.f = compared[pick % UTIL_COUNT(compared)]};
    case 'u': /* within the unsigned range */
        return (union ir_scalar){.f = edge ? positive : unit * 0x1p32f};
    case 'z': /* around the normalised range, with exact products */
        return (union ir_scalar){.f = (float)((int)(pick % 161) - 80) / 64};
    case 'e': /* a small integer */
        return (union ir_scalar){.i = (int)(pick % 41) - 20};
    case 'o': /* a field's offset */
        return (union ir_scalar){.u = edge ? 0 : pick % 32};
    case 'b': /* its size, which the caller fits to the offset */
        return (union ir_scalar){.u = edge ? pick % 2 * 32 : pick % 33};
    default:
        return (union ir_scalar){.u = edge ? words[pick % UTIL_COUNT(words)] : random};
    }
}

/* Each operand of the pixel in each type, for a formula. */
struct view {
    double floats[3][4];
    int64_t integers[2][4];
    uint64_t words[4][4];
};

#define PICK(...) ((const double[4]){__VA_ARGS__})[i]
/* The first operand, `step` pixels from the quad's first, moved to this row or column by `keep`. */
#define NEAR(keep, step) (double)operands[0][(pixel & ~((SIDE | 1) & ~(keep))) + (step)][i].f
#define FORMULA(NAME, expression)                                                                  \
    static double formula_##NAME(const struct view *view, UTIL_UNUSED unsigned pixel,              \
                                 UTIL_UNUSED unsigned i)                                           \
    {                                                                                              \
        UTIL_UNUSED const double *a = view->floats[0], *b = view->floats[1], *c = view->floats[2]; \
        UTIL_UNUSED const int64_t *s = view->integers[0], *t = view->integers[1];                  \
        UTIL_UNUSED const uint64_t *u = view->words[0], *v = view->words[1], *w = view->words[2],  \
                                   *x = view->words[3];                                            \
        return expression;                                                                         \
    }
#define REAL(NAME, kinds, formula) FORMULA(NAME, formula)
#define WORD(NAME, kinds, formula) FORMULA(NAME, (uint32_t)(formula))
#include "tests/tgsi/formulas.def"
#undef REAL
#undef WORD

static const struct opcode {
    const char *name, *kinds;
    bool word;
    double (*formula)(const struct view *view, unsigned pixel, unsigned i);
} opcodes[] = {
#define REAL(NAME, kinds, formula) {#NAME, kinds, false, formula_##NAME},
#define WORD(NAME, kinds, formula) {#NAME, kinds, true, formula_##NAME},
#include "tests/tgsi/formulas.def"
};

static void check_pixel(const struct opcode *opcode, unsigned pixel,
                        const union ir_scalar result[4])
{
    struct view view;
    for (unsigned n = 0; n < 16; n++) {
        union ir_scalar value = operands[n / 4][pixel][n % 4];
        view.words[n / 4][n % 4] = value.u;
        if (n < 12)
            view.floats[n / 4][n % 4] = value.f;
        if (n < 8)
            view.integers[n / 4][n % 4] = value.i;
    }
    for (unsigned i = 0; i < 4; i++) {
        double expected = opcode->formula(&view, pixel, i);
        double observed = opcode->word ? (double)result[i].u : (double)result[i].f;
        bool close = !opcode->word && isfinite(expected) &&
                     fabs(observed - expected) <= 1e-5 * fmax(1, fabs(expected));
        if (observed != expected && !close && !(isnan(observed) && isnan(expected)))
            fail_msg("component %u is %.10g, not %.10g, from 0x%x (%g), 0x%x (%g)", i, observed,
                     expected, operands[0][pixel][i].u, view.floats[0][i], operands[1][pixel][i].u,
                     view.floats[1][i]);
    }
}

static void test_opcode(void **state)
{
    const struct opcode *opcode = *state;
    struct util_text text = {0};
    util_text_printf(&text, FRAGMENT_HEAD "DCL CONST[0][0..%d]\n" FRAGMENT_START "%s TEMP[1]",
                     4 * PIXELS - 1, opcode->name);
    for (unsigned n = 0; opcode->kinds[n]; n++) {
        util_text_printf(&text, ", CONST[0][ADDR[0].x+%u]", n * PIXELS);
        for (unsigned i = 0; i < PIXELS * 4; i++) {
            union ir_scalar *value = &operands[n][i / 4][i % 4];
            *value = make_operand(opcode->kinds[n]);
            if (opcode->kinds[n] == 'b' && n > 0)
                value->u = UTIL_MIN(value->u, 32 - operands[n - 1][i / 4][i % 4].u);
        }
    }
    util_text_printf(&text, "\nMOV OUT[0], TEMP[1]\nEND\n");

    struct scene scene = {.fragment = text.data,
                          .bindings.uniforms = {{operands, sizeof(operands)}},
                          .integer = opcode->word};
    scene_draw(&scene);
    scene_finish(&scene);
    util_text_finish(&text);
    for (unsigned pixel = 0; pixel < PIXELS; pixel++)
        check_pixel(opcode, pixel, scene.pixels[pixel]);
}

int run_arithmetic_tests(void)
{
    struct CMUnitTest arithmetic[UTIL_COUNT(opcodes)];
    for (size_t i = 0; i < UTIL_COUNT(opcodes); i++)
        arithmetic[i] =
            (struct CMUnitTest){opcodes[i].name, test_opcode, .initial_state = (void *)&opcodes[i]};
    return cmocka_run_group_tests(arithmetic, NULL, NULL);
}
