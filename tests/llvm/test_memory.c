/* Loads, variables and operations across lanes, against the interpreter. */
#include "tests/llvm/harness.h"

#include <stdio.h>
#include <string.h>

enum { IN_WORDS = 1024, OUT_ROWS = 64 };

/* %offsets diverges and is unaligned. With a displacement of 2048, half of it is negative. */
#define PRELUDE                                                                                    \
    "%zero = int constant 0\n%k = int4 constant 2047, 1000, 3, 7\n"                                \
    "%word = int load_lanes %in, %zero\n%low = int iand %word, %k.x\n"                             \
    "%offsets = int isub %low, %k.y\n%uniform = int first_lane %offsets\n"

struct program {
    struct util_text text;
    unsigned rows;
};

/* Adds a statement, and stores the listed components of its value. */
static void add(struct program *program, const char *name, const char *definition,
                const char *components)
{
    util_text_printf(&program->text, "%%%s = %s\n", name, definition);
    for (; *components; components++) {
        util_text_printf(&program->text, "store_lanes %%out, %%zero, %%%s.%c offset=%u\n", name,
                         *components, program->rows++ * IR_MAX_LANES * 4);
    }
    assert_true(program->rows <= OUT_ROWS);
}

static void check(struct program *program, const char *variables)
{
    uint32_t in[IN_WORDS];
    uint64_t seed = program->text.length;
    for (size_t i = 0; i < IN_WORDS; i++)
        in[i] = harness_random(&seed);
    for (const struct harness_form *form = harness_forms(); form->lanes; form++)
        harness_compare(variables, program->text.data, form, in, OUT_ROWS * IR_MAX_LANES);

    struct harness_form wide = harness_forms()[1];
    struct util_text object = {0};
    struct ir_shader *shader = harness_parse(variables, program->text.data, 16);
    wide.target = llvm_target_for(COMPILER_ISA_AVX512);
    wide.target.fast_gather = true;
    harness_compile(shader, &wide, &object, NULL);
    ir_shader_destroy(shader);
    util_text_finish(&object);
    util_text_finish(&program->text);
}

static struct program begin(void)
{
    struct program program = {0};
    util_text_append(&program.text, PRELUDE, strlen(PRELUDE));
    return program;
}

static void test_gathers(UTIL_UNUSED void **state)
{
    struct program program = begin();
    add(&program, "a", "int load %in, %offsets offset=2048", "x");
    add(&program, "b", "int2 load %in, %offsets offset=2049", "xy");
    add(&program, "c", "float3 load %in, %offsets offset=2050", "xyz");
    add(&program, "d", "int4 load %in, %offsets offset=2051", "xyzw");
    add(&program, "e", "float4 load %in, %offsets offset=2052", "z");
    add(&program, "f", "float4 load %in, %offsets offset=2053", "xy");
    add(&program, "g", "int4 load %in, %offsets offset=2054", "yw");
    add(&program, "h", "int4 load %in, %uniform offset=2055", "xyzw");
    add(&program, "i", "int4 iadd %d.wzyx, %h.yxwz", "xyzw");
    add(&program, "j", "int3 ixor %g.ywy, %b.yxy", "xyz");
    check(&program, "");
}

static void test_rows(UTIL_UNUSED void **state)
{
    struct program program = begin();
    add(&program, "stride", "int2 constant 101, -64", "");
    add(&program, "a", "int load_rows %in, %uniform, %stride.x offset=2048", "x");
    add(&program, "b", "int load_rows %in, %uniform, %stride.y offset=2049", "x");
    add(&program, "c", "float load_lanes %in, %uniform offset=2050", "x");
    check(&program, "");
}

static void test_across_lanes(UTIL_UNUSED void **state)
{
    static const char *const derivatives[] = {"ddx", "ddy", "ddx_fine", "ddy_fine"};
    struct program program = begin();
    add(&program, "words", "int4 load %in, %offsets offset=2048", "");
    add(&program, "v", "float4 i2f %words", "");
    add(&program, "same", "float i2f %uniform", "x");
    add(&program, "mixed", "float3 vector %v.w, %same, %v.x", "");
    for (size_t i = 0; i < UTIL_COUNT(derivatives); i++) {
        struct util_text text = {0};
        util_text_printf(&text, "float3 %s %%mixed", derivatives[i]);
        add(&program, derivatives[i], text.data, "xyz");
        text.length = 0;
        util_text_printf(&text, "float2 %s %%v.zy", derivatives[i]);
        add(&program, (const char *[]){"p", "q", "r", "s"}[i], text.data, "xy");
        util_text_finish(&text);
    }
    add(&program, "a", "int4 quad_read %words lane0=3 lane1=0 lane2=0 lane3=2", "xyzw");
    add(&program, "b", "int quad_read %low lane0=3 lane1=0 lane2=0 lane3=2", "x");
    add(&program, "lane", "int lane", "x");
    add(&program, "bit", "bool lane_bit %uniform", "");
    add(&program, "c", "int b2i %bit", "x");
    add(&program, "seventh", "bool ieq %lane, %k.w", "");
    add(&program, "any", "bool any_lane %seventh", "");
    add(&program, "d", "int b2i %any", "x");
    add(&program, "first", "bool first_lane %bit", "");
    add(&program, "e", "float b2f %first", "x");
    check(&program, "");
}

/* Indices run past the end, and the scratch memory starts as garbage. */
static void test_variables(UTIL_UNUSED void **state)
{
    struct program program = begin();
    add(&program, "index", "int iand %word, %k.w", "");
    add(&program, "words", "int4 load %in, %offsets offset=2048", "");
    add(&program, "signs", "bool3 ilt %words.xyz, %zero", "");
    util_text_printf(&program.text, "store_variable $v, %%index, %%words\n"
                                    "store_variable $v, %%k.z, %%k\n"
                                    "store_variable $b, %%offsets, %%signs\n");
    add(&program, "a", "int4 load_variable $v, %index", "xyzw");
    add(&program, "b", "int4 load_variable $v, %uniform", "xyzw");
    add(&program, "c", "int4 load_variable $v, %zero", "yw");
    add(&program, "d", "bool3 load_variable $b, %k.z", "");
    add(&program, "e", "bool3 load_variable $b, %index", "");
    add(&program, "f", "int3 select %d, %a.xyz, %b.wzy", "xyz");
    add(&program, "g", "int3 b2i %e", "xyz");
    check(&program, "variable $v int4 length=5\nvariable $b bool3 length=2");
}

/* LLVM sees the constant through the variable, where the IR's passes do not. */
static void test_high_product_by_a_stored_one(UTIL_UNUSED void **state)
{
    struct program program = begin();
    add(&program, "unit", "int constant 1", "");
    util_text_printf(&program.text, "store_variable $v, %%zero, %%unit\n");
    add(&program, "factor", "int load_variable $v, %zero", "");
    add(&program, "high", "int umul_high %word, %factor", "");
    add(&program, "sum", "int iadd %high, %word", "x");
    check(&program, "variable $v int length=2");
}

/* LLVM has rules of its own for constant operands, the more so for those that differ by lane. */
static void test_constant_operands(UTIL_UNUSED void **state)
{
    static const char *const operations[] = {"umul_high_16", "imul_round_16", "mul_16", "umul_high",
                                             "imul_high",    "udiv",          "idiv",   "irem"};
    struct program program = begin();
    add(&program, "words", "int4 load %in, %offsets offset=2048", "");
    add(&program, "powers", "int4 constant 1, 0x00010001, 0x80000001, 0x00020004", "");
    add(&program, "more", "int4 constant 1, 2, 0x80000000, 1", "");
    for (size_t i = 0; i < 2 * UTIL_COUNT(operations); i++) {
        char name[16], definition[64];
        snprintf(name, sizeof(name), "r%zu", i);
        snprintf(definition, sizeof(definition), "int4 %s %%words, %%%s", operations[i / 2],
                 i % 2 ? "more" : "powers");
        add(&program, name, definition, "xyzw");
    }
    check(&program, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gathers),
        cmocka_unit_test(test_rows),
        cmocka_unit_test(test_constant_operands),
        cmocka_unit_test(test_across_lanes),
        cmocka_unit_test(test_variables),
        cmocka_unit_test(test_high_product_by_a_stored_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
