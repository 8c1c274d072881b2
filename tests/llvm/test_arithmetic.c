/* Every arithmetic operation against the interpreter, and the approximate ones against libm. */
#include "compiler/llvm/compile.h"
#include "tests/llvm/harness.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* A round has rows of 16 words: four for each source, or the results that the kernel lists. */
enum { ROW = 16, ROWS = 12, ROUNDS = 128 };
enum { WIDE = 0, SCALAR = 4, UNIFORM = 5, SWIZZLED = 6, RESULT_ROWS = 9 };

typedef union ir_scalar rounds[ROUNDS][ROWS][ROW];

static const char *const type_names[] = {
    [IR_BOOL] = "bool", [IR_INT] = "int", [IR_FLOAT] = "float", [IR_ANY] = "float"};

static void write_source(struct util_text *text, enum ir_op op, unsigned source)
{
    enum ir_base base = ir_op_infos[op].sources[source];
    bool shift = op == IR_OP_ISHL_16 || op == IR_OP_ISHR_16 || op == IR_OP_USHR_16;
    if (source == 1 && (shift || op == IR_OP_SHUFFLE_8)) {
        util_text_printf(text, "%%s1 = int4 constant %s\n",
                         shift ? "3, 0, 15, 8" : "0x03000102, 0x80018000, 0x03030303, 0x04ff0200");
        return;
    }
    const char *word = type_names[base == IR_BOOL ? IR_INT : base];
    for (unsigned i = 0; i < 4; i++) {
        util_text_printf(text, "%%c%u%u = %s load_lanes %%in, %%i offset=%u\n", source, i, word,
                         (source * 4 + i) * ROW * 4);
    }
    char first = base == IR_BOOL ? 'w' : 's', second = base == IR_BOOL ? 'v' : 'u';
    util_text_printf(text, "%%%c%u = %s4 vector %%c%u0, %%c%u1, %%c%u2, %%c%u3\n", first, source,
                     word, source, source, source, source);
    util_text_printf(text, "%%%c%u = %s load %%in, %%i offset=%u\n", second, source, word,
                     source * 4 * ROW * 4);
    if (base == IR_BOOL) {
        util_text_printf(text, "%%s%u = bool4 ilt %%w%u, %%zero\n%%u%u = bool ilt %%v%u, %%zero\n",
                         source, source, source, source);
    }
}

static void write_operation(struct util_text *text, enum ir_op op, unsigned row, unsigned count,
                            const char *const sources[3])
{
    const struct ir_op_info *info = &ir_op_infos[op];
    count = info->properties & IR_REDUCES ? 1 : count;
    const char *width = (const char *[]){"", "", "2", "3", "4"}[count];
    util_text_printf(text, "%%r%u = %s%s %s", row, type_names[info->result], width, info->name);
    for (unsigned i = 0; i < 3 && i < info->source_count; i++)
        util_text_printf(text, "%s %s", i ? "," : "", sources[i]);
    bool boolean = info->result == IR_BOOL;
    if (boolean)
        util_text_printf(text, "\n%%b%u = int%s b2i %%r%u", row, width, row);
    for (unsigned i = 0; i < count; i++) {
        util_text_printf(text, "\nstore_lanes %%out, %%i, %%%c%u.%c offset=%u", boolean ? 'b' : 'r',
                         row, "xyzw"[i], (row + i) * ROW * 4);
    }
    util_text_printf(text, "\n");
}

static void write_kernel(struct util_text *text, enum ir_op op)
{
    bool constant = op == IR_OP_SHUFFLE_8 || op >= IR_OP_ISHL_16;
    util_text_printf(text, "%%zero = int constant 0\nloop %%zero keep {\n%%i = int parameter\n");
    for (unsigned i = 0; i < ir_op_infos[op].source_count; i++)
        write_source(text, op, i);
    write_operation(text, op, WIDE, 4, (const char *[]){"%s0", "%s1", "%s2"});
    write_operation(text, op, SCALAR, 1, (const char *[]){"%s0.x", "%s1.x", "%s2.x"});
    write_operation(text, op, UNIFORM, 1,
                    (const char *[]){"%u0", constant ? "%s1.x" : "%u1", "%u2"});
    write_operation(text, op, SWIZZLED, 3,
                    (const char *[]){"%s0.wzx", constant ? "%s1.wzx" : "%u1.xxx", "%s2.yyy"});
    util_text_printf(text,
                     "%%step = int constant %d\n%%end = int constant %zu\n"
                     "%%next = int iadd %%i, %%step\n%%done = bool ige %%next, %%end\n"
                     "if %%done {\nbreak\n} else {\nyield\n}\ncontinue %%next\n}",
                     ROWS * ROW * 4, sizeof(rounds));
}

static union ir_scalar pick(uint64_t *state, enum ir_base base)
{
    static const float floats[] = {0,     -0.0f,      1,          -1,        0.5f,     -0.5f,
                                   1.5f,  2.5f,       -2.5f,      2,         0x1p23f,  8388607.5f,
                                   65504, 65520,      0x1p-14f,   0x1p-25f,  0x1p31f,  -0x1p31f,
                                   3e9f,  0x1p32f,    FLT_MAX,    FLT_MIN,   INFINITY, -INFINITY,
                                   NAN,   0x1.8p-24f, 0x1.002p0f, 0x1.006p0f};
    static const uint32_t words[] = {0,          1,          2,      31,         32,    ~0u,
                                     0x80000000, 0x7fffffff, 0x7c00, 0x80008000, 0x3ff, 0x00ff00ff};
    uint32_t kind = harness_random(state) % 4, bits = harness_random(state);
    if (base == IR_INT || base == IR_BOOL) {
        return (union ir_scalar){.u = kind == 0   ? words[bits % UTIL_COUNT(words)]
                                      : kind == 1 ? bits % 600 - 300
                                                  : bits};
    }
    float unit = (float)(int32_t)bits * 0x1p-31f;
    int exponent = (int)(harness_random(state) % 64) - 32;
    return (union ir_scalar){.f = kind == 0   ? floats[bits % UTIL_COUNT(floats)]
                                  : kind == 1 ? ldexpf(unit, exponent)
                                              : unit * 8};
}

static bool same_float(union ir_scalar a, union ir_scalar b)
{
    return a.u == b.u || (isnan(a.f) && isnan(b.f));
}

static bool same(enum ir_op op, union ir_scalar a, union ir_scalar b)
{
    bool is_float = ir_op_infos[op].result == IR_FLOAT;
    return is_float ? same_float(a, b) : a.u == b.u;
}

static double ulp(double value)
{
    int exponent;
    frexp(value, &exponent);
    return ldexp(1, exponent - FLT_MANT_DIG);
}

/* The bounds of docs/jit.md. */
static bool is_accurate(enum ir_op op, double a, double b, double observed)
{
    double exact, bound;
    switch (op) {
    case IR_OP_FRSQ:
    case IR_OP_FRSQ_ESTIMATE:
        exact = 1 / sqrt(a);
        bound = op == IR_OP_FRSQ ? 4 * ulp(exact) : exact * 0x1p-11;
        break;
    case IR_OP_FEXP2:
        exact = exp2(a);
        bound = 3 * ulp(exact);
        break;
    case IR_OP_FLOG2:
        exact = log2(a);
        bound = 5 * ulp(exact);
        break;
    case IR_OP_FPOW:
        exact = b == 0 ? 1 : exp2(b * log2(a));
        bound = (3 + 8 * fabs(log2(exact))) * ulp(exact);
        break;
    case IR_OP_FSIN:
    case IR_OP_FCOS:
        if (isfinite(a) && fabs(a) > 8192)
            return !(fabs(observed) > 1);
        exact = op == IR_OP_FSIN ? sin(a) : cos(a);
        bound = 0x1p-22;
        break;
    default:
        return true;
    }
    if (isnan(exact))
        return isnan(observed);
    if (exact == 0 || isinf((float)exact))
        return observed == (float)exact;
    return fabs(observed - exact) <= bound + FLT_MIN;
}

/* What the operation is defined as, with the target's own multiply-add. */
static float fused_result(enum ir_op op, bool fused, const union ir_scalar in[ROWS][ROW],
                          unsigned row, unsigned lane)
{
    float a = in[row][lane].f, b = in[4 + row][lane].f, c = in[8 + row][lane].f;
    if (op == IR_OP_FMAD)
        return fused ? fmaf(a, b, c) : a * b + c;
    if (op == IR_OP_FLERP)
        return fused ? fmaf(b, c, a * (1 - c)) : b * c + a * (1 - c);
    float sum = a * b;
    for (unsigned i = 1; i < 4; i++) {
        a = in[i][lane].f, b = in[4 + i][lane].f;
        sum = fused ? fmaf(a, b, sum) : a * b + sum;
    }
    return sum;
}

static void check_round(enum ir_op op, const struct harness_form *form,
                        const union ir_scalar in[ROWS][ROW],
                        const union ir_scalar observed[ROWS][ROW],
                        const union ir_scalar expected[ROWS][ROW])
{
    const struct ir_op_info *info = &ir_op_infos[op];
    bool exact = !(info->properties & IR_APPROXIMATE) || op == IR_OP_FRCP;
    bool fuses = op == IR_OP_FMAD || op == IR_OP_FLERP || op == IR_OP_FDOT;
    unsigned rows = exact ? RESULT_ROWS : info->properties & IR_REDUCES ? 1 : 4;
    for (unsigned row = 0; row < rows; row++) {
        for (unsigned lane = 0; lane < form->lanes; lane++) {
            union ir_scalar value = observed[row][lane], wanted = expected[row][lane];
            if (fuses) {
                uint32_t saved = compiler_kernel_mode_enter();
                volatile float result = fused_result(op, form->target.fused, in, row, lane);
                compiler_kernel_mode_leave(saved);
                wanted.f = result;
            }
            /* The interpreter's ldexp() makes denormals out of bits. */
            if (op == IR_OP_FLDEXP && fpclassify(wanted.f) == FP_SUBNORMAL)
                wanted.f = copysignf(0, wanted.f);
            if (exact || fuses ? same(op, value, wanted)
                               : is_accurate(op, in[row][lane].f, in[4 + row][lane].f, value.f))
                continue;
            fail_msg("%s: %s in row %u of (%a = 0x%x, %a = 0x%x) is %a = 0x%x, not %a = 0x%x",
                     form->name, info->name, row, in[row % 4][lane].f, in[row % 4][lane].u,
                     in[4 + row % 4][lane].f, in[4 + row % 4][lane].u, value.f, value.u, wanted.f,
                     wanted.u);
        }
    }
    /* However it is held, a value gives the same bits. */
    assert_true(same(op, observed[UNIFORM][0], observed[SCALAR][0]));
    for (unsigned lane = 0; !(info->properties & IR_REDUCES) && lane < form->lanes; lane++)
        assert_true(same(op, observed[WIDE][lane], observed[SCALAR][lane]));
}

static void test_operation(void **state)
{
    static rounds in, observed, expected, other_layout;
    enum ir_op op = (enum ir_op)((const struct ir_op_info *)*state - ir_op_infos);
    uint64_t seed = op;
    for (unsigned i = 0; i < ROUNDS * ROWS * ROW; i++) {
        unsigned row = i / ROW % ROWS;
        in[i / ROW / ROWS][row][i % ROW] = pick(&seed, ir_op_infos[op].sources[row / 4]);
    }
    struct util_text text = {0};
    write_kernel(&text, op);
    for (const struct harness_form *form = harness_forms(); form->lanes; form++) {
        struct harness_kernel kernel;
        harness_kernel_init(&kernel, harness_parse("", text.data, form->lanes), form);
        memset(observed, 0, sizeof(observed));
        memset(expected, 0, sizeof(expected));
        assert_true(harness_run(&kernel, in, observed));
        assert_true(harness_interpret(&kernel, in, expected));
        harness_kernel_finish(&kernel);
        for (unsigned round = 0; round < ROUNDS; round++) {
            check_round(op, form, in[round], observed[round], expected[round]);
            for (unsigned i = 0; (form - harness_forms()) % 2 && i < RESULT_ROWS * ROW; i++) {
                assert_true(same(op, observed[round][i / ROW][i % ROW],
                                 other_layout[round][i / ROW][i % ROW]));
            }
        }
        memcpy(other_layout, observed, sizeof(observed));
    }
    util_text_finish(&text);
}

#ifdef __x86_64__
/* No host may be at hand to run it, but it must compile, call nothing, and use the whole width. */
static void test_avx512_compiles(UTIL_UNUSED void **state)
{
    struct harness_form form = harness_forms()[0];
    form.target = llvm_target_for(COMPILER_ISA_AVX512);
    form.lanes = 16;
    for (enum ir_op op = 0; ir_op_infos[op].properties & IR_ALU; op++) {
        struct util_text text = {0}, object = {0}, assembly = {0};
        write_kernel(&text, op);
        struct ir_shader *shader = harness_parse("", text.data, form.lanes);
        form.layout = harness_forms()[op % 2].layout;
        harness_compile(shader, &form, &object, &assembly);
        assert_non_null(strstr(assembly.data, "%zmm"));
        assert_null(strstr(assembly.data, "\tcall"));
        ir_shader_destroy(shader);
        util_text_finish(&text);
        util_text_finish(&object);
        util_text_finish(&assembly);
    }
}

static void test_fixed_point_is_single_instructions(UTIL_UNUSED void **state)
{
    static const char *const pairs[][2] = {
        {"add_sat_8", "vpaddusb"},    {"sub_sat_8", "vpsubusb"},      {"min_8", "vpminub"},
        {"max_8", "vpmaxub"},         {"add_16", "vpaddw"},           {"mul_16", "vpmullw"},
        {"umul_high_16", "vpmulhuw"}, {"imul_round_16", "vpmulhrsw"}, {"imin_16", "vpminsw"}};
    struct harness_form form = harness_forms()[0];
    form.target = llvm_target_for(COMPILER_ISA_AVX2);
    for (size_t i = 0; i < UTIL_COUNT(pairs); i++) {
        struct util_text text = {0}, object = {0}, assembly = {0};
        util_text_printf(&text,
                         "%%z = int constant 0\n%%a = int load_lanes %%in, %%z\n"
                         "%%b = int load_lanes %%in, %%z offset=64\n%%c = int %s %%a, %%b\n"
                         "store_lanes %%out, %%z, %%c",
                         pairs[i][0]);
        struct ir_shader *shader = harness_parse("", text.data, 8);
        harness_compile(shader, &form, &object, &assembly);
        const char *first = strstr(assembly.data, "\tvp");
        assert_non_null(first);
        assert_memory_equal(first + 1, pairs[i][1], strlen(pairs[i][1]));
        assert_null(strstr(first + 1, "\tvp"));
        ir_shader_destroy(shader);
        util_text_finish(&text);
        util_text_finish(&object);
        util_text_finish(&assembly);
    }
}
#endif

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
#define IR_ALU1(NAME, op_name, ...)                                                                \
    {#op_name, test_operation, NULL, NULL, (void *)&ir_op_infos[IR_OP_##NAME]},
#define IR_ALU2 IR_ALU1
#define IR_ALU3 IR_ALU1
#include "compiler/ir/ops_alu.def"
#ifdef __x86_64__
        cmocka_unit_test(test_avx512_compiles),
        cmocka_unit_test(test_fixed_point_is_single_instructions),
#endif
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
