/* The TGSI front end's spellings, diagnostics and limits. */
#include "compiler/compiler.h"
#include "compiler/tgsi/tgsi.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void validate(void *data, const char *pass, const struct ir_shader *shader)
{
    (void)data;
    ir_validate(shader, pass);
}

/* The text receives the IR, or the log. */
static enum util_status compile(const char *source, size_t length, struct util_text *text)
{
    struct compiler_program *program;
    enum util_status status = compiler_program_from_tgsi(
        &(struct compiler_text){source, length}, 1,
        &(struct compiler_options){.level = 2, .observe = validate}, text, &program);
    assert_true((status == UTIL_OK) == (program != NULL));
    for (unsigned stage = 0; program && stage < COMPILER_STAGE_COUNT; stage++) {
        if (program->stages[stage])
            ir_print(program->stages[stage], text);
    }
    compiler_program_unref(program);
    return status;
}

static void expect_same(const char *first, const char *second)
{
    struct util_text a = {0}, b = {0};
    if (compile(first, strlen(first), &a) != UTIL_OK)
        fail_msg("%s", a.data);
    compile(second, strlen(second), &b);
    assert_string_equal(a.data, b.data);
    util_text_finish(&a);
    util_text_finish(&b);
}

static void expect_error(const char *source, enum util_status status, const char *message)
{
    struct util_text log = {0};
    enum util_status observed = compile(source, strlen(source), &log);
    if (observed != status || !strstr(log.data, message))
        fail_msg("expected \"%s\", got status %d and \"%s\"", message, observed, log.data);
    util_text_finish(&log);
}

static const char modern[] = "FRAG\n"
                             "PROPERTY MUL_ZERO_WINS 0\n"
                             "DCL IN[0].xy, GENERIC[3], PERSPECTIVE, CENTROID\n"
                             "DCL OUT[0], COLOR\n"
                             "DCL SAMP[0]\n"
                             "DCL SVIEW[0], 2D_ARRAY, FLOAT\n"
                             "DCL CONST[0][0..3]\n"
                             "DCL TEMP[0..2], ARRAY(1), LOCAL\n"
                             "DCL ADDR[0]\n"
                             "IMM[0] FLT32 {0x3f000000, 0xc0000000, 0x00000000, 0x7f800000}\n"
                             "  0: ARL ADDR[0].x, IN[0].yyyy\n"
                             "  1: TEX TEMP[1], CONST[0][ADDR[0].x+1], SAMP[0], 2D_ARRAY\n"
                             "  2: KILL_IF -|TEMP[ADDR[0].x](1).xyxy|\n"
                             "  3: IF IN[0].xxxx :5\n"
                             "  4:   KILL\n"
                             "  5: ENDIF\n"
                             "  6: CAL :8\n"
                             "  7: END\n"
                             "  8: BGNSUB\n"
                             "  9:   SWITCH ADDR[0].xxxx\n"
                             " 10:   DEFAULT\n"
                             " 11:     MUL_SAT OUT[0], TEMP[1], IMM[0]\n"
                             " 12:   ENDSWITCH\n"
                             " 13: ENDSUB\n";

static void old_spellings_mean_the_same(void **state)
{
    (void)state;
    expect_same(modern,
                "FRAG\nDCL IN[0], GENERIC[3], PERSPECTIVE, CENTROID\nDCL OUT[0], COLOR[0]\n"
                "DCL SAMP[0]\nDCL CONST[0..3]\nDCL TEMP[0]\nDCL TEMP[1..2]\nDCL ADDR[0]\n"
                "IMM FLT32 {    0.5000,    -2.0000,     0.0000,        inf}\n"
                "ARL ADDR[0].x, IN[0].y\nTEX TEMP[1], CONST[ADDR[0].x+1], SAMP[0], 2DArray\n"
                "KIL -|TEMP[ADDR[0].x].xyxy|\nIF IN[0].x\nKILP\nENDIF\nCAL :8\nEND\n"
                "BGNSUB :0\nswitch addr[0].X\nDEFAULT\nmul_sat OUT[0], TEMP[1], IMM[0]\n"
                "ENDSWITCH\nENDSUB :0\n");
}

static struct util_text make_untidy(const char *clean)
{
    struct util_text text = {0};
    util_text_printf(&text, "\xef\xbb\xbf");
    static const char *const endings[] = {"\r\n", " # gr\xc3\xbc\xc3\x9f\r\n",
                                          "\t// \xe2\x9c\x93\r\n", " /* \xff */\r"};
    for (unsigned i = 0, line = 0; clean[i] && clean[i + 1]; i++) {
        if (clean[i] == '\n')
            util_text_printf(&text, "%s", endings[line++ % UTIL_COUNT(endings)]);
        else
            util_text_append(&text, clean[i] == ' ' ? "\t" : &clean[i], 1);
    }
    return text;
}

static void line_ends_a_bom_tabs_and_comments_change_nothing(void **state)
{
    (void)state;
    struct util_text text = make_untidy(modern);
    expect_same(modern, text.data);
    util_text_finish(&text);
    text = make_untidy("VERT\n\n\n\n\n  DADD\n");
    expect_error(text.data, UTIL_INVALID, "0:6(3): error: the opcode 'DADD' is not supported\n");
    util_text_finish(&text);
}

#define HEAD "FRAG\nDCL TEMP[0..1]\nDCL SAMP[0]\n"

static void each_error_has_its_place_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "0:1(1): error: expected VERT, FRAG, GEOM or COMP, not the end of the text"},
        {"TESS_CTRL\n", "0:1(1): error: expected VERT, FRAG, GEOM or COMP, not 'TESS_CTRL'"},
        {HEAD "  0: INTERP_SAMPLE", "0:4(6): error: the opcode 'INTERP_SAMPLE' is not supported"},
        {HEAD "\xc3\xa9", "0:4(1): error: expected the opcode, not the byte 0xc3"},
        {HEAD "DCL IMAGE[0]", "0:4(5): error: the register file 'IMAGE' is not supported"},
        {HEAD "DCL SV[0], SAMPLEPOS", "0:4(12): error: the semantic 'SAMPLEPOS' is not supported"},
        {HEAD "DCL SV[0], VERTEXID",
         "0:4(12): error: the semantic 'VERTEXID' does not apply to SV"},
        {HEAD "DCL IN[0], FOG, LINEAR, SAMPLE", "0:4(25): error: the attribute 'SAMPLE' is not"},
        {HEAD "PROPERTY TES_SPACING 1", "0:4(10): error: the property 'TES_SPACING' is not"},
        {HEAD "IMM FLT64 {1}", "0:4(5): error: the type 'FLT64' is not supported"},
        {HEAD "IMM[1] FLT32 {1}", "0:4(1): error: the next immediate is IMM[0]"},
        {HEAD "IMM INT32 {4294967296}", "0:4(12): error: expected a number of 32 bits"},
        {HEAD "DCL TEMP[1]", "0:4(5): error: TEMP[1] is declared twice"},
        {HEAD "DCL TEMP[5..3]", "0:4(5): error: the range runs backwards"},
        {HEAD "DCL OUT[0]", "0:4(5): error: OUT needs a semantic"},
        {HEAD "DCL OUT[0], COLOR\nDCL OUT[1], COLOR", "0:5(5): error: another output has this"},
        {HEAD "MOV TEMP[0], -TEMP[2]", "0:4(14): error: TEMP[2] is not declared"},
        {HEAD "MOV TEMP[0], CONST[9][1]", "0:4(14): error: CONST[9][1] is not declared"},
        {HEAD "MOV TEMP[0], TEMP[ADDR[0].x]", "0:4(19): error: ADDR[0] is not declared"},
        {HEAD "MOV TEMP[0], TEMP[TEMP[0].x](2)", "0:4(14): error: TEMP has no array 2"},
        {HEAD "MOV TEMP[0], SAMP[0]", "0:4(14): error: expected a value, not SAMP"},
        {HEAD "MOV SAMP[0], TEMP[0]", "0:4(5): error: expected a register that can be written"},
        {HEAD "MOV TEMP[0].yx, TEMP[0]", "0:4(12): error: a mask names each component once"},
        {HEAD "MOV TEMP[0], TEMP[0].xq", "0:4(22): error: expected one to four of x, y, z and w"},
        {HEAD "ADD TEMP[0], TEMP[0]\nEND", "0:4(1): error: ADD has too few operands"},
        {HEAD "MOV TEMP[0], TEMP[0], TEMP[0]", "0:4(21): error: MOV has too many operands"},
        {HEAD "UADD_SAT TEMP[0]", "0:4(1): error: only a float result can be saturated"},
        {HEAD "TXB TEMP[0], TEMP[0], SAMP[0], CUBEARRAY", "0:4(1): error: TXB does not work on"},
        {HEAD "TEX TEMP[0], TEMP[0], SAMP[0], 2D_MSAA", "0:4(1): error: TEX does not work on"},
        {HEAD "TEX TEMP[0], TEMP[0], SAMP[0], CUBE, TEMP[1]", "TEX cannot take these offsets"},
        {HEAD "TG4 TEMP[0], TEMP[0], TEMP[1], SAMP[0], 2D", "must be an immediate from 0 to 3"},
        {HEAD "EMIT\nEND", "0:4(1): error: EMIT is only for geometry shaders"},
        {HEAD "BARRIER\nEND", "0:4(1): error: BARRIER is only for compute shaders"},
        {"VERT\nKILL\nEND", "0:2(1): error: KILL is only for fragment shaders"},
        {"COMP\nDCL MEMORY[0], GLOBAL", "0:2(16): error: the attribute 'GLOBAL' is not supported"},
        {"GEOM\nIMM UINT32 {1}\nEMIT IMM[0].x", "0:3(1): error: only vertex stream 0 is supported"},
        {HEAD "ELSE", "0:4(1): error: ELSE has no IF"},
        {HEAD "IF TEMP[0]\nELSE\nELSE", "0:6(1): error: this is a second ELSE"},
        {HEAD "BGNLOOP\nUIF TEMP[0]\nENDLOOP", "0:6(1): error: the UIF of line 5 is still open"},
        {HEAD "BGNLOOP\nEND", "0:5(1): error: the BGNLOOP of line 4 is still open"},
        {HEAD "BRK", "0:4(1): error: BRK is in no loop or switch"},
        {HEAD "SWITCH TEMP[0]\nCONT", "0:5(1): error: CONT is in no loop"},
        {HEAD "CAL :3\nEND", "0:4(1): error: there is no BGNSUB at label 3"},
        {HEAD "END\nBGNSUB\nCAL :1\nENDSUB", "0:6(1): error: subroutines may not recurse"},
        {HEAD "END\nNOP", "0:5(1): error: only subroutines may follow END"},
        {HEAD "NOP", "0:4(1): error: the program has no END"},
        {HEAD "/* NOP", "0:4(1): error: the comment never ends"},
    };
    for (size_t i = 0; i < UTIL_COUNT(cases); i++)
        expect_error(cases[i][0], UTIL_INVALID, cases[i][1]);
}

/* `count` copies of each of two parts, which may print their number and the next. */
static struct util_text repeat(const char *head, const char *first, const char *second,
                               const char *tail, unsigned count)
{
    struct util_text text = {0};
    util_text_printf(&text, "%s", head);
    for (unsigned i = 0; i < 2 * count; i++)
        util_text_printf(&text, i < count ? first : second, i, i + 1);
    util_text_printf(&text, tail, count);
    return text;
}

static void each_limit_is_reached_and_then_refused(void **state)
{
    (void)state;
    static const struct {
        const char *head, *first, *second, *tail;
        unsigned most;
        const char *message;
    } limits[] = {
        {HEAD, "NOP\n", "", "END", TGSI_MAX_INSTRUCTIONS - 1, "more than 16384 instructions"},
        {HEAD, "IMM INT32 {%u}\n", "", "END", TGSI_MAX_REGISTERS, "more than 4096 immediates"},
        {HEAD, "IF TEMP[0]\n", "ENDIF\n", "END", TGSI_MAX_NESTING, "nested more than 64 deep"},
        {HEAD "CAL :0\nEND\n", "%u: BGNSUB\nCAL :%u\nENDSUB\n", "", "%u: BGNSUB\nENDSUB",
         TGSI_MAX_CALL_DEPTH - 1, "calls are nested more than 32 deep"},
        {"FRAG\n", "DCL TEMP[%u]\n", "", "END", TGSI_MAX_REGISTERS, "TEMP may be at most 4095"},
        {"FRAG\n", "DCL SAMP[%u]\n", "", "END", 32, "SAMP may be at most 31"},
        {"FRAG\n", "DCL CONST[%u][0]\n", "", "END", 8, "constant buffer may be at most 7"},
        {"FRAG\n", "DCL OUT[%1$u], COLOR[%1$u]\n", "", "END", 4, "index may be at most 3"},
        {"VERT\n", "DCL IN[%u]\n", "", "END", 16, "IN may be at most 15"},
        {"VERT\nEND", "        ", "", "", TGSI_MAX_BYTES / 8 - 1, "longer than 4194304 bytes"},
    };
    for (size_t i = 0; i < UTIL_COUNT(limits); i++) {
        for (unsigned over = 0; over < 2; over++) {
            struct util_text text = repeat(limits[i].head, limits[i].first, limits[i].second,
                                           limits[i].tail, limits[i].most + over);
            if (over)
                expect_error(text.data, UTIL_LIMIT, limits[i].message);
            else
                expect_same(text.data, text.data);
            util_text_finish(&text);
        }
    }
}

static void calls_that_double_at_each_level_meet_the_limit_of_the_ir(void **state)
{
    (void)state;
    struct util_text text =
        repeat(HEAD "CAL :0\nEND\n", "%1$u: BGNSUB\nCAL :%2$u\nCAL :%2$u\nENDSUB\n", "",
               "%u: BGNSUB\nKILL\nENDSUB", 30);
    expect_error(text.data, UTIL_LIMIT, "instructions");
    util_text_finish(&text);
}

static void stages_that_cannot_go_together_are_refused(void **state)
{
    (void)state;
    const struct compiler_text texts[] = {{"VERT\nEND", 8}, {"VERT\nEND", 8}, {"COMP\nEND", 8}};
    struct util_text log = {0};
    for (unsigned first = 0; first < 2; first++) {
        struct compiler_program *program;
        assert_int_equal(compiler_program_from_tgsi(texts + first, 2, &(struct compiler_options){0},
                                                    &log, &program),
                         UTIL_INVALID);
    }
    assert_string_equal(log.data,
                        "0:1(1): error: the program has this stage twice\n"
                        "0:1(1): error: a compute shader cannot be linked with another stage\n");
    util_text_finish(&log);
}

static void damaged_text_gives_valid_ir_or_a_diagnostic(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    unsigned accepted = 0;
    for (unsigned round = 0; round < 20000; round++) {
        char text[sizeof(modern)];
        memcpy(text, modern, sizeof(text));
        size_t span = 1 + (size_t)nrand48(seed) % (round % 2 ? 1 : 12);
        size_t from = (size_t)nrand48(seed) % (sizeof(text) - span + 1);
        memcpy(text + (size_t)nrand48(seed) % (sizeof(text) - span), modern + from, span);
        struct util_text log = {0};
        enum util_status status =
            compile(text, sizeof(text) - 1 - (round % 16 ? 0 : from / 2), &log);
        accepted += status == UTIL_OK;
        if (status == UTIL_INTERNAL || (status != UTIL_OK && strncmp(log.data, "0:", 2) != 0))
            fail_msg("%s%s", log.data, text);
        util_text_finish(&log);
    }
    assert_in_range(accepted, 200, 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_spellings_mean_the_same),
        cmocka_unit_test(line_ends_a_bom_tabs_and_comments_change_nothing),
        cmocka_unit_test(each_error_has_its_place_and_cause),
        cmocka_unit_test(each_limit_is_reached_and_then_refused),
        cmocka_unit_test(calls_that_double_at_each_level_meet_the_limit_of_the_ir),
        cmocka_unit_test(stages_that_cannot_go_together_are_refused),
        cmocka_unit_test(damaged_text_gives_valid_ir_or_a_diagnostic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
