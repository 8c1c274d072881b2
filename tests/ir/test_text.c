/* The text form, the validator, the builder, cloning and the drawing. */
#include "tests/ir/helpers.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/dot.h"

#include <stdlib.h>

static const char fragment[] =
    "fragment color_broadcast origin_upper_left\n"
    "input 0 semantic=generic index=3 interpolation=linear precision=medium centroid\n"
    "output 0 semantic=color invariant\n"
    "variable $0 float4 \"a \\22name\\22 \\5c \\0a\" length=3 precision=low\n"
    "variable $1 bool\n"
    "main {\n"
    "    %0 = float3 load_input slot=0 component=1 medium\n"
    "    %1 = float4 constant 0.1, -0.0, 1e+30, 0x7fc00001\n"
    "    %2 = int3 constant -7, 0x80000000, 65534\n"
    "    %3 = bool2 constant true, false\n"
    "    %4 = float4 load_uniform %2.x buffer=1 base=2 length=5\n"
    "    %5 = bool load_system system=front_facing\n"
    "    if %5 keep {\n"
    "        yield %1, %3.y\n"
    "    } else {\n"
    "        %6 = float4 fmad %0.zzyx, %1, %4 exact half\n"
    "        yield %6, %5\n"
    "    }\n"
    "    %7 = float4 result\n"
    "    %8 = bool result\n"
    "    loop %2.x {\n"
    "        %9 = int parameter\n"
    "        store_variable $0, %9, %7\n"
    "        call @1\n"
    "        break %9\n"
    "    }\n"
    "    %10 = int result\n"
    "    %11 = float4 texture coord=%0, compare=%1.w, offset=%2.xz op=gather target=2d_array "
    "view=1 "
    "sampler=2 component=3\n"
    "    discard %8\n"
    "    store_output %11.xy slot=0 component=2\n"
    "    return\n"
    "}\n"
    "function @1 \"helper\" {\n"
    "    return\n"
    "}\n";

static const char kernel[] = "vertex lanes=8\n"
                             "main {\n"
                             "    %0 = pointer argument position=1\n"
                             "    %1 = int lane\n"
                             "    %2 = int quad_read %1 lane0=1 lane1=0 lane2=3 lane3=3\n"
                             "    %3 = float2 load %0, %2 offset=-12\n"
                             "    return\n"
                             "}\n";

static const char compute[] =
    "compute block_width=4 block_depth=2 shared_bytes=64\n"
    "main {\n"
    "    %0 = int buffer_size slot=3\n"
    "    %1 = int buffer_atomic %0, %0, %0 atomic=compare_exchange shared\n"
    "    barrier\n"
    "    return\n"
    "}\n";

static void expect_text(struct ir_shader *shader, const char *expected)
{
    struct util_text text = {0};
    ir_print(shader, &text);
    assert_string_equal(text.data, expected);
    util_text_finish(&text);
    ir_shader_destroy(shader);
}

static void replace_with_clone(void *data)
{
    struct ir_shader **shader = data, *original = *shader;
    *shader = ir_shader_clone(original);
    ir_shader_destroy(original);
    ir_validate(*shader, "cloning");
}

static void text_survives_parsing_cloning_and_printing(void **state)
{
    (void)state;
    const char *const texts[] = {fragment, kernel, compute};
    for (size_t i = 0; i < UTIL_COUNT(texts); i++) {
        struct ir_shader *shader = read_shader(texts[i]);
        assert_true(util_try(replace_with_clone, &shader, NULL));
        expect_text(shader, texts[i]);
    }
}

static void every_float_reads_back_with_the_same_bits(void **state)
{
    (void)state;
    struct ir_shader *shader = read_shader("vertex\nmain {\n%a = float constant 0\nreturn\n}");
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 1000003) {
        ir_main(shader)->first->constant[0].u = (uint32_t)bits;
        struct util_text text = {0};
        ir_print(shader, &text);
        struct ir_shader *copy = read_shader(text.data);
        assert_int_equal(ir_main(copy)->first->constant[0].u, bits);
        ir_shader_destroy(copy);
        util_text_finish(&text);
    }
    ir_shader_destroy(shader);
}

static void the_parser_takes_names_comments_and_untidy_files(void **state)
{
    (void)state;
    expect_text(read_shader("\xef\xbb\xbf# gr\xc3\xbc\xc3\x9f\r\n\r\nvertex\r\nmain {\r\n"
                            "\t%two = float constant 2 # a scalar\r\n"
                            "\t%sum=float2 fadd %two,%two\r\n\treturn\r\n}"),
                "vertex\nmain {\n    %0 = float constant 2.0\n    %1 = float2 fadd %0.xx, %0.xx\n"
                "    return\n}\n");
}

static void expect_failure(const char *text, enum util_status status, const char *message)
{
    struct reading reading = {.text = text};
    if (util_try(read_and_validate, &reading, &reading.error))
        fail_msg("accepted, though %s", message);
    if (reading.error.status != status || !strstr(reading.error.message, message))
        fail_msg("expected \"%s\", got \"%s\"", message, reading.error.message);
}

/* The body starts on line 8. */
#define MAIN(body)                                                                                 \
    "vertex\noutput 0 semantic=position\nvariable $v int\nmain {\n%f = float4 constant 1, 2, 3, "  \
    "4\n%i = int constant 1\n%b = bool constant true\n" body "\nreturn\n}\n"

static void syntax_errors_name_the_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "line 1: expected a stage before the end"},
        {"vertex\nmain {\nreturn\n", "line 4: expected an operation before the end"},
        {"vertex\ninput 1\n", "line 2: expected '0', not '1'"},
        {MAIN("%a = float fneg %z"), "line 8: expected a value that is defined, not '%z'"},
        {MAIN("%a = float5 fneg %f"), "line 8: expected a type, not 'float5'"},
        {MAIN("%a = float fneg %f.q"), "line 8: expected a swizzle"},
        {MAIN("%f = float fneg %f.x"), "line 8: %f is defined twice"},
        {MAIN("store_output %f slot=256"), "line 8: expected an integer that fits, not '256'"},
        {MAIN("store_output %f base=1"), "line 8: expected the end of the line, not 'base'"},
        {MAIN("call @f"), "line 8: expected a function, not '@f'"},
    };
    for (size_t i = 0; i < UTIL_COUNT(cases); i++)
        expect_failure(cases[i][0], UTIL_INVALID, cases[i][1]);

    struct util_text deep = {0};
    util_text_printf(&deep, "vertex\nmain {\n");
    for (unsigned i = 0; i < 100000; i++)
        util_text_printf(&deep, "loop {\n");
    expect_failure(deep.data, UTIL_LIMIT, "nested more than 200 deep");
    util_text_finish(&deep);
}

static void the_validator_names_the_pass_the_rule_and_the_instruction(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {MAIN("%a = float fadd %f.x, %i"), "invalid IR after the test: a source has the wrong type "
                                           "or width, at `%3 = float fadd %0.x, %1`"},
        {MAIN("%a = float3 fneg %f"), "the result has the wrong type"},
        {MAIN("%a = float4 fadd %f"), "the number of sources is wrong"},
        {MAIN("%a = int ineg %i.y"), "a swizzle is out of range"},
        {MAIN("%a = float2 vector %f.xy"), "the number of sources is wrong"},
        {MAIN("%n = int ineg %i\n%a = int ishl_16 %i, %n"), "must be a constant"},
        {MAIN("if %b {\n%a = int ineg %i\nyield\n} else {\n%c = int ineg %a\nyield\n}"),
         "a source is not visible here"},
        {MAIN("if %b {\nyield %i\n} else {\nyield\n}\n%r = int result"), "fewer sources than"},
        {MAIN("if %b {\nyield %i\n} else {\nyield %b\n}\n%r = int result"), "differs in type"},
        {MAIN("loop {\ncontinue %i\n}"), "more sources than"},
        {MAIN("loop {\nyield\n}"), "only a branch of an if may yield"},
        {MAIN("loop {\n}"), "a block is empty"},
        {MAIN("loop {\nbreak\nbreak\n}"), "must end with its only terminator"},
        {MAIN("if %b {\nbreak\n} else {\nyield\n}"), "the jump is in no loop"},
        {MAIN("%r = int result"), "a parameter or result is out of place"},
        {MAIN("loop {\nreturn\n}"), "main returns early"},
        {MAIN("loop {\nstore_output %f slot=0\nbreak\n}"), "stored outside the body of main"},
        {MAIN("store_output %f.xy slot=0\nstore_output %f.x slot=0 component=1"), "stored twice"},
        {MAIN("store_output %f slot=0 component=1"), "pass the end of the port"},
        {MAIN("%a = float load_input slot=0"), "the port is not declared"},
        {MAIN("store_variable $v, %i, %f.x"), "a source has the wrong type"},
        {MAIN("%a = float4 texture coord=%f.xy"), "sampling needs a level or derivatives"},
        {MAIN("%a = float4 texture coord=%f.xy, lod=%f.x target=cube"), "wrong type or width"},
        {MAIN("discard %b"), "only a fragment shader discards"},
        {MAIN("%a = int lane"), "only a kernel has this operation"},
        {"vertex lanes=4\nmain {\n%p = pointer argument\n%q = pointer mov %p\nreturn\n}",
         "a pointer is used as a value"},
        {MAIN("") "function @a {\ncall @b\nreturn\n}\nfunction @b {\ncall @a\nreturn\n}",
         "calls recurse"},
    };
    for (size_t i = 0; i < UTIL_COUNT(cases); i++)
        expect_failure(cases[i][0], UTIL_INTERNAL, cases[i][1]);
}

static void damaged_text_is_refused_or_valid(void **state)
{
    (void)state;
    unsigned short seed[3] = {3, 2, 1};
    unsigned accepted = 0;
    for (unsigned round = 0; round < 20000; round++) {
        char text[sizeof(fragment)];
        memcpy(text, fragment, sizeof(text));
        size_t span = 1 + (size_t)nrand48(seed) % (round % 2 ? 1 : 8);
        size_t from = (size_t)nrand48(seed) % (sizeof(text) - span + 1);
        memcpy(text + (size_t)nrand48(seed) % (sizeof(text) - span), fragment + from, span);
        struct reading reading = {.text = text};
        if (!util_try(read_and_validate, &reading, NULL))
            continue;
        accepted++;
        struct util_text printed = {0};
        ir_print(reading.shader, &printed);
        expect_text(read_shader(printed.data), printed.data);
        util_text_finish(&printed);
        ir_shader_destroy(reading.shader);
    }
    assert_in_range(accepted, 200, 10000);
}

static void build_and_replace(void *data)
{
    struct ir_shader *shader = *(struct ir_shader **)data = ir_shader_create(COMPILER_FRAGMENT);
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader));
    struct ir_ref position = ir_load_system(&builder, IR_SYSTEM_FRAGMENT_COORD);
    struct ir_ref copy = ir_mov(&builder, ir_swizzle(position, 2, (uint8_t[]){3, 1}));
    struct ir_instr *loop = ir_begin_loop(&builder);
    ir_discard(&builder, ir_flt(&builder, ir_channel(copy, 1), ir_channel(copy, 0)));
    ir_jump(&builder, IR_OP_BREAK);
    ir_float(&builder, 1);
    ir_end(&builder, loop);
    ir_replace(copy.instr, copy.instr->sources[0]);
    ir_resolve_all(shader);
    ir_validate(shader, "building");
}

static void replacing_composes_swizzles_and_code_after_a_jump_is_dropped(void **state)
{
    (void)state;
    struct ir_shader *shader;
    assert_true(util_try(build_and_replace, &shader, NULL));
    expect_text(shader, "fragment\nmain {\n    %0 = float4 load_system system=fragment_coord\n"
                        "    loop {\n        %1 = bool flt %0.y, %0.w\n        discard %1\n"
                        "        break\n    }\n    return\n}\n");
}

static void the_drawing_has_flow_and_dependencies_and_keeps_text_as_text(void **state)
{
    (void)state;
    /* The instructions are numbered from 1. */
    struct ir_shader *shader = read_shader("vertex\nmain {\n%a = int constant 1\nloop %a {\n"
                                           "%i = int parameter\ncontinue %i\n}\nreturn\n}");
    struct util_text text = {0};
    ir_print_dot(shader, "\"];x->y\\N&lt;\n\xc3\xa9\xc3(", &text);
    const char *const parts[] = {
        "label=\"\\\"];x->y\\\\N&amp;lt;?\xc3\xa9?(\";\n",
        "n3 [label=\"%1 = int parameter\"];\n",
        "n1 -> n3 [color=steelblue];\n",
        "n2 -> n4 [penwidth=2.5];\n",
        "n4 -> n4 [penwidth=2.5, constraint=false];\n",
    };
    for (size_t i = 0; i < UTIL_COUNT(parts); i++) {
        if (!strstr(text.data, parts[i]))
            fail_msg("%s is not in %s", parts[i], text.data);
    }
    util_text_finish(&text);
    ir_shader_destroy(shader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_survives_parsing_cloning_and_printing),
        cmocka_unit_test(every_float_reads_back_with_the_same_bits),
        cmocka_unit_test(the_parser_takes_names_comments_and_untidy_files),
        cmocka_unit_test(syntax_errors_name_the_line),
        cmocka_unit_test(the_validator_names_the_pass_the_rule_and_the_instruction),
        cmocka_unit_test(damaged_text_is_refused_or_valid),
        cmocka_unit_test(replacing_composes_swizzles_and_code_after_a_jump_is_dropped),
        cmocka_unit_test(the_drawing_has_flow_and_dependencies_and_keeps_text_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
