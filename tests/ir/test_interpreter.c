/* The interpreter against the promises of the opcode tables. tests/tgsi covers ordinary arithmetic,
 * and geometry and compute shaders. */
#include "tests/ir/helpers.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/interpreter.h"

enum { ONE = 0x3f800000, INFINITE = 0x7f800000, NOT_A_NUMBER = 0x7fc00000 };
#define SIGN 0x80000000u

static void edge_cases_of_arithmetic_are_as_the_table_says(void **state)
{
    (void)state;
    static const struct {
        enum ir_op op;
        uint32_t a, b, expected;
    } cases[] = {
        {IR_OP_FSAT, NOT_A_NUMBER, 0, 0},
        {IR_OP_FSIGN, NOT_A_NUMBER, 0, 0},
        {IR_OP_FMIN, NOT_A_NUMBER, ONE, ONE},
        {IR_OP_FMAX, ONE, NOT_A_NUMBER, NOT_A_NUMBER},
        {IR_OP_FPOW, NOT_A_NUMBER, 0, ONE},
        {IR_OP_FNE, NOT_A_NUMBER, NOT_A_NUMBER, 1},
        {IR_OP_FGE, NOT_A_NUMBER, NOT_A_NUMBER, 0},
        {IR_OP_F2I, INFINITE, 0, SIGN},
        {IR_OP_F2U, INFINITE, 0, ~0u},
        {IR_OP_F2U, NOT_A_NUMBER, 0, 0},
        {IR_OP_F2U, SIGN | ONE, 0, 0},
        {IR_OP_IDIV, SIGN, ~0u, SIGN},
        {IR_OP_IREM, SIGN, ~0u, 0},
        {IR_OP_IREM, 5, 0, ~0u},
        {IR_OP_TO_HALF, 0x477ff000, 0, 0x7c00}, /* 65520 rounds to infinity */
        {IR_OP_TO_HALF, 0x33000000, 0, 0},      /* 2^-25 is a tie */
        {IR_OP_TO_HALF, 0x3f803000, 0, 0x3c02}, /* so is 1 + 3 * 2^-11 */
        {IR_OP_ADD_SAT_8, 0xff80017f, 0x01800180, 0xffff02ff},
        {IR_OP_SUB_SAT_8, 0x00800510, 0x01800201, 0x0000030f},
        {IR_OP_MIN_8, 0xff000510, 0x01800220, 0x01000210},
        {IR_OP_MAX_8, 0xff000510, 0x01800220, 0xff800520},
        {IR_OP_SHUFFLE_8, 0x44332211, 0x00040302, 0x11004433},
        {IR_OP_ADD_16, 0x0001ffff, 0x00010001, 0x00020000},
        {IR_OP_SUB_16, 0x00050000, 0x00010001, 0x0004ffff},
        {IR_OP_MUL_16, 0x01000003, 0x01010005, 0x0100000f},
        {IR_OP_UMUL_HIGH_16, 0xffff8000, 0xffff0006, 0xfffe0003},
        {IR_OP_IMUL_ROUND_16, 0x0003fffd, 0x40004000, 0x0002ffff},
        {IR_OP_IMIN_16, 0x0001ffff, 0x00020001, 0x0001ffff},
        {IR_OP_IMAX_16, 0x0001ffff, 0x00020001, 0x00020001},
        {IR_OP_ISHL_16, 0x00018001, 1, 0x00020002},
        {IR_OP_ISHR_16, 0x00038000, 1, 0x0001c000},
        {IR_OP_USHR_16, 0x00038000, 1, 0x00014000},
    };
    for (size_t i = 0; i < UTIL_COUNT(cases); i++) {
        union ir_scalar sources[3] = {{cases[i].a}, {cases[i].b}};
        union ir_scalar a[4] = {[3] = sources[0]}, b[4] = {[3] = sources[1]}, lanes[4];
        ir_evaluate_lanes[cases[i].op](4, a, b, b, lanes);
        uint32_t alone = ir_evaluate(cases[i].op, sources).u;
        if (alone != cases[i].expected || lanes[3].u != cases[i].expected)
            fail_msg("%s gave 0x%x and 0x%x", ir_op_infos[cases[i].op].name, alone, lanes[3].u);
    }
}

/* A kernel of 16 lanes that stores %out. Argument 0 holds the numbers from 0 up. */
#define KERNEL(variables, body)                                                                    \
    "vertex lanes=16\n" variables "main {\n%in = pointer argument\n"                               \
    "%to = pointer argument position=1\n%lane = int lane\n%n = int4 constant 0, 1, 2, 4\n" body    \
    "store_lanes %to, %n.x, %out\nreturn\n}\n"

static bool run_kernel(const char *text, int32_t results[IR_MAX_LANES])
{
    int32_t numbers[64];
    for (int i = 0; i < 64; i++)
        numbers[i] = i;
    struct ir_shader *shader = read_shader(text);
    size_t bytes = ir_kernel_scratch_bytes(shader);
    void *scratch = memset(test_malloc(bytes), 0x55, bytes);
    memset(results, 0xff, IR_MAX_LANES * sizeof(*results));
    bool within_budget = ir_run_kernel(shader, (const void *[]){numbers, results}, scratch);
    test_free(scratch);
    ir_shader_destroy(shader);
    return within_budget;
}

static const struct row {
    const char *name, *text;
    int32_t expected[IR_MAX_LANES];
} rows[] = {
    {"parameters change together, and each lane leaves with its own: Fibonacci",
     KERNEL("", "loop %lane, %n.x, %n.y {\n%left = int parameter\n%a = int parameter\n"
                "%b = int parameter\n%done = bool ieq %left, %n.x\n"
                "if %done {\nbreak %a\n} else {\nyield\n}\n%next = int isub %left, %n.y\n"
                "%sum = int iadd %a, %b\ncontinue %next, %b, %sum\n}\n%out = int result\n"),
     {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610}},
    {"lanes that continue early do not disturb the others",
     KERNEL("", "loop %n.x, %lane {\n%i = int parameter\n%v = int parameter\n"
                "%done = bool ieq %i, %n.z\nif %done {\nbreak %v\n} else {\nyield\n}\n"
                "%j = int iadd %i, %n.y\n%low = bool ilt %v, %n.w\n"
                "if %low {\n%w = int imul %v, %n.z\ncontinue %j, %w\n} else {\nyield\n}\n"
                "%u = int isub %v, %n.y\ncontinue %j, %u\n}\n%out = int result\n"),
     {0, 4, 3, 5, 6, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}},
    {"a return leaves only its function, and variables start as 0 and clamp",
     KERNEL(
         "variable $v int length=3\n",
         "call @f\n%out = int load_variable $v, %n.z\n") "function @f {\n%l = int lane\n%k = int "
                                                         "constant 12\n%high = bool ige %l, %k\n"
                                                         "if %high {\nreturn\n} else "
                                                         "{\nyield\n}\nstore_variable $v, %l, "
                                                         "%l\nreturn\n}\n",
     {0, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 0, 0, 0}},
    {"a store skips lanes that have returned",
     KERNEL("", "%bits = int constant 0xfff5\n%set = bool lane_bit %bits\n"
                "if %set {\nreturn\n} else {\nyield\n}\n%out = int mov %lane\n"),
     {-1, 1, -1, 3, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}},
    {"uniform control flow gives its results to inactive lanes too",
     KERNEL("", "%some = bool ige %lane, %n.w\nif %some {\n%first = bool ieq %lane, %n.x\n"
                "%any = bool any_lane %first\nif %any keep {\nyield %n.z\n} else {\nyield %n.y\n}\n"
                "%r = int result\n%f = int first_lane %r\nyield %f\n} else {\nyield %n.x\n}\n"
                "%out = int result\n"),
     {0, 0, 0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}},
    {"rows are read in quads",
     KERNEL("", "%stride = int constant -32\n%out = int load_rows %in, %n.w, %stride offset=96\n"),
     {25, 26, 17, 18, 27, 28, 19, 20, 9, 10, 1, 2, 11, 12, 3, 4}},
    {"a load gathers, and its components are consecutive",
     KERNEL("", "%q = int quad_read %lane lane0=3 lane1=3 lane2=0 lane3=1\n"
                "%at = int imul %q, %n.w\n%pair = int2 load %in, %at offset=8\n"
                "%row = int load_lanes %in, %n.w\n%out = int isub %pair.y, %row\n"),
     {5, 4, 0, 0, 5, 4, 0, 0, 5, 4, 0, 0, 5, 4, 0, 0}},
    {"reductions",
     KERNEL("", "%less = bool4 ilt %n, %lane\n%all = bool ball %less\n%any = bool bany %less.zw\n"
                "%a = float b2f %all\n%b = float b2f %any\n%v = float3 vector %a, %b, %b\n"
                "%w = float3 constant 100, 10, 1\n%d = float fdot %v, %w\n%out = int f2i %d\n"),
     {0, 0, 0, 11, 11, 111, 111, 111, 111, 111, 111, 111, 111, 111, 111, 111}},
};

static void test_row(void **state)
{
    const struct row *row = *state;
    int32_t results[IR_MAX_LANES];
    assert_true(run_kernel(row->text, results));
    assert_memory_equal(results, row->expected, sizeof(results));
}

static void the_budget_ends_a_loop_and_a_kept_loop_renews_it(void **state)
{
    (void)state;
    int32_t results[IR_MAX_LANES];
    assert_false(run_kernel(KERNEL("", "loop {\ncontinue\n}\n%out = int mov %lane\n"), results));
    assert_int_equal(results[15], 15);

    /* Each of two passes takes just over half of the budget. */
#define TWO_PASSES(flag)                                                                           \
    KERNEL("",                                                                                     \
           "%half = int constant 0x200010\nloop %n.x" flag " {\n%pass = int parameter\n"           \
           "%over = bool ieq %pass, %n.z\nif %over {\nbreak\n} else {\nyield\n}\n"                 \
           "loop %n.x {\n%i = int parameter\n%j = int iadd %i, %n.y\n"                             \
           "%done = bool ieq %j, %half\nif %done {\nbreak\n} else {\ncontinue %j\n}\nbreak\n}\n"   \
           "%next = int iadd %pass, %n.y\ncontinue %next\n}\n%out = int mov %lane\n")
    assert_true(run_kernel(TWO_PASSES(" keep"), results));
    assert_false(run_kernel(TWO_PASSES(""), results));
}

struct quad {
    const struct ir_shader *shader;
    struct ir_environment environment;
    struct ir_invocation invocations[IR_QUAD];
    struct util_text trace;
};

static void run_quad(void *data)
{
    struct quad *quad = data;
    assert_true(ir_run(quad->shader, &quad->environment, quad->invocations, IR_QUAD));
}

static void sample(void *data, const struct ir_instr *instr, unsigned lane,
                   const union ir_scalar sources[IR_QUAD][IR_SOURCE_COUNT][4],
                   union ir_scalar result[4])
{
    (void)data;
    result[0].f = sources[lane][IR_SOURCE_COORD][0].f + sources[3][IR_SOURCE_BIAS][0].f +
                  (float)instr->texture.view;
}

static void observe(void *data, const struct ir_machine *machine, const struct ir_instr *instr,
                    uint32_t active)
{
    struct util_text *trace = &((struct quad *)data)->trace;
    if (instr->op == IR_OP_DDX_FINE)
        util_text_printf(trace, "%g ",
                         ir_machine_read(machine, ir_whole((struct ir_instr *)instr), 0, 2).f);
    else if (ir_has(instr, IR_TERMINATOR))
        util_text_printf(trace, "%s:%x ", ir_op_infos[instr->op].name, active);
}

static void a_discarded_fragment_helps_its_quad_but_no_loop_waits_for_it(void **state)
{
    (void)state;
    static const union ir_scalar inputs[IR_QUAD][4] = {
        {{.f = 0}}, {{.f = 1}}, {{.f = 4}}, {{.f = 9}}};
    struct ir_shader *shader = read_shader(
        "fragment\ninput 0\noutput 0 semantic=color\nmain {\n%a = float load_input\n"
        "%zero = float constant 0\n%gone = bool feq %a, %zero\ndiscard %gone\n"
        "loop {\nif %gone {\ncontinue\n} else {\nbreak\n}\nbreak\n}\n%dx = float ddx_fine %a\n"
        "%t = float4 texture coord=%a.xx, bias=%a view=20\n%i = int f2i %a\n"
        "%u = float load_uniform %i base=1 length=5\n%v = float3 vector %dx, %t.x, %u\n"
        "store_output %v slot=0 component=1\nreturn\n}");
    struct quad quad = {
        .shader = shader,
        .environment = {
            .uniforms = {{inputs, 3}}, .data = &quad, .texture = sample, .observe = observe}};
    for (unsigned lane = 0; lane < IR_QUAD; lane++)
        quad.invocations[lane].inputs = &inputs[lane];
    assert_true(util_try(run_quad, &quad, NULL));
    assert_string_equal(quad.trace.data, "continue:1 break:e 5 return:f ");

    static const float expected[IR_QUAD][4] = {{0}, {0, 1, 30, 4}, {0, 5, 33, 0}, {0, 5, 38, 0}};
    for (unsigned lane = 0; lane < IR_QUAD; lane++) {
        assert_int_equal(quad.invocations[lane].discarded, lane == 0);
        if (lane)
            assert_memory_equal(quad.invocations[lane].outputs[0], expected[lane], 16);
    }
    util_text_finish(&quad.trace);
    ir_shader_destroy(shader);
}

int main(void)
{
    enum { OTHERS = 3 };
    struct CMUnitTest tests[OTHERS + UTIL_COUNT(rows)] = {
        cmocka_unit_test(edge_cases_of_arithmetic_are_as_the_table_says),
        cmocka_unit_test(the_budget_ends_a_loop_and_a_kept_loop_renews_it),
        cmocka_unit_test(a_discarded_fragment_helps_its_quad_but_no_loop_waits_for_it),
    };
    for (size_t i = 0; i < UTIL_COUNT(rows); i++)
        tests[OTHERS + i] =
            (struct CMUnitTest){rows[i].name, test_row, .initial_state = (void *)&rows[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
