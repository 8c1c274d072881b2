/* Geometry and compute shaders, and fragment outputs other than colours, on the interpreter. */
#include "tests/tgsi/harness.h"

#include <string.h>

struct run {
    const struct ir_shader *shader;
    struct ir_environment environment;
    struct ir_invocation invocation;
    uint32_t grid[3];
    struct util_text emitted;
};

static void execute(void *data)
{
    struct run *run = data;
    assert_true(run->shader->stage == COMPILER_COMPUTE
                    ? ir_run_compute(run->shader, &run->environment, run->grid)
                    : ir_run(run->shader, &run->environment, &run->invocation, 1));
}

static void run_text(struct run *run, enum compiler_stage stage, const char *text)
{
    struct compiler_program *program = harness_compile(text, NULL);
    run->shader = program->stages[stage];
    run->environment.data = run;
    assert_true(util_try(execute, run, NULL));
    compiler_program_unref(program);
}

static void note_vertex(void *data, const struct ir_invocation *invocation)
{
    struct run *run = data;
    util_text_printf(&run->emitted, "%g/%d/%d ", invocation->outputs[0][0].f,
                     invocation->outputs[1][0].i, invocation->outputs[2][0].i);
}

static void note_end(void *data, const struct ir_invocation *invocation)
{
    (void)invocation;
    util_text_printf(&((struct run *)data)->emitted, "| ");
}

static void a_geometry_shader_emits_its_outputs_up_to_the_maximum(void **state)
{
    (void)state;
    static const union ir_scalar vertices[][4] = {{{.f = 1}},  {{.f = 10}}, {{.f = 2}},
                                                  {{.f = 20}}, {{.f = 3}},  {{.f = 30}}};
    struct run run = {
        .environment = {.emit_vertex = note_vertex, .end_primitive = note_end},
        .invocation =
            {vertices,
             .system = {[IR_SYSTEM_PRIMITIVE_ID] = {{7}}, [IR_SYSTEM_INVOCATION_ID] = {{1}}}},
    };
    run_text(
        &run, COMPILER_GEOMETRY,
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE TRIANGLES\nPROPERTY GS_OUTPUT_PRIMITIVE LINE_STRIP\n"
        "PROPERTY GS_MAX_OUTPUT_VERTICES 4\nPROPERTY GS_INVOCATIONS 2\n"
        "DCL IN[][0], POSITION\nDCL IN[][1], GENERIC[0]\nDCL IN[2], PRIM_ID\n"
        "DCL SV[0], INVOCATIONID\nDCL OUT[0], POSITION\nDCL OUT[1], LAYER\n"
        "DCL OUT[2], VIEWPORT_INDEX\nDCL ADDR[0]\nDCL TEMP[0]\nIMM[0] UINT32 {0, 1, 3, 0}\n"
        "MOV OUT[1].x, IN[2].xxxx\nMOV OUT[2].x, SV[0].xxxx\n"
        "BGNLOOP\nUSEQ TEMP[0].x, ADDR[0].x, IMM[0].z\nBREAKC TEMP[0].x\n"
        "ADD OUT[0], IN[ADDR[0].x][0], IN[ADDR[0].x][1]\nEMIT IMM[0].xxxx\n"
        "UADD ADDR[0].x, ADDR[0].x, IMM[0].y\nENDLOOP\nENDPRIM IMM[0].xxxx\n"
        "UARL ADDR[0].y, SV[0].x\nMOV OUT[0], IN[1][ADDR[0].y]\nEMIT\nEMIT\nENDPRIM\nEND\n");
    assert_string_equal(run.emitted.data, "11/7/1 22/7/1 33/7/1 | 20/7/1 | ");
    util_text_finish(&run.emitted);
}

static void outputs_of_one_word_come_from_their_own_component(void **state)
{
    (void)state;
    struct run run = {
        .invocation.system = {[IR_SYSTEM_FRONT_FACING] = {{1}}, [IR_SYSTEM_SAMPLE_MASK] = {{6}}}};
    run_text(&run, COMPILER_FRAGMENT,
             "FRAG\nDCL OUT[0], POSITION\nDCL OUT[1], STENCIL\nDCL OUT[2], SAMPLEMASK\n"
             "DCL SV[0], FACE\nDCL SV[1], SAMPLEMASK\nIMM[0] UINT32 {1, 2, 3, 4}\n"
             "U2F OUT[0], IMM[0]\nMOV OUT[1], IMM[0]\nXOR OUT[2], SV[0], SV[1]\nEND\n");
    assert_true(run.invocation.outputs[0][0].f == 3);
    assert_int_equal(run.invocation.outputs[1][0].u, 2);
    assert_int_equal(run.invocation.outputs[2][0].u, ~6u);
}

static void loads_and_stores_follow_masks_swizzles_and_indices(void **state)
{
    (void)state;
    uint32_t from[] = {10, 11, 12, 13, 14}, to[9] = {0};
    struct run run = {.environment.buffers = {{from, sizeof(from)}, {to, sizeof(to)}},
                      .grid = {1, 1, 1}};
    run_text(&run, COMPILER_COMPUTE,
             "COMP\nDCL BUFFER[0..1]\nDCL TEMP[0..1]\nDCL ADDR[0]\nDCL SV[0], GRID_SIZE\n"
             "IMM[0] UINT32 {0, 4, 16, 32}\nUARL ADDR[0].x, SV[0].x\n"
             "LOAD TEMP[0], BUFFER[0].wzyx, IMM[0].y\n"
             "STORE BUFFER[ADDR[0].x].xzw, IMM[0].x, TEMP[0], COHERENT\n"
             /* A load after a store sees it, though its operands are those of one before. */
             "LOAD TEMP[1].x, BUFFER[0], IMM[0].z\nSTORE BUFFER[0].x, IMM[0].z, IMM[0].w\n"
             "LOAD TEMP[1].yz, BUFFER[0].xxyx, IMM[0].z\nRESQ TEMP[1].w, BUFFER[1]\n"
             "STORE BUFFER[1], IMM[0].z, TEMP[1]\nSTORE BUFFER[1], IMM[0].w, TEMP[0]\nEND\n");
    const uint32_t expected[] = {14, 0, 12, 11, 14, 32, 0, sizeof(to), 14};
    assert_memory_equal(to, expected, sizeof(to));
}

static void a_barrier_orders_shared_memory_across_a_block(void **state)
{
    (void)state;
    uint32_t words[2][18];
    struct run run = {.environment.buffers = {{words, sizeof(words)}}, .grid = {1, 2, 1}};
    /* Each thread writes its own number and its block's, and reads what the opposite one wrote. */
    run_text(
        &run, COMPILER_COMPUTE,
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 6\nPROPERTY CS_FIXED_BLOCK_HEIGHT 3\n"
        "PROPERTY CS_FIXED_BLOCK_DEPTH 1\nDCL SV[0], THREAD_ID\nDCL SV[1], BLOCK_ID\n"
        "DCL SV[2], BLOCK_SIZE\nDCL BUFFER[0]\nDCL MEMORY[0], SHARED\nDCL TEMP[0..2]\n"
        "IMM[0] UINT32 {4, 18, 68, 8}\n"
        "UMAD TEMP[0].x, SV[0].y, SV[2].x, SV[0].x\nUMAD TEMP[0].y, SV[1].y, IMM[0].y, TEMP[0].x\n"
        "UMUL TEMP[1].xy, TEMP[0], IMM[0].x\nSTORE MEMORY[0].x, TEMP[1].x, TEMP[0].y\n"
        "MEMBAR IMM[0].w\nBARRIER\nUADD TEMP[1].x, IMM[0].z, -TEMP[1].x\n"
        "LOAD TEMP[2].x, MEMORY[0], TEMP[1].x\nSTORE BUFFER[0].x, TEMP[1].y, TEMP[2].x\nEND\n");
    for (unsigned i = 0; i < 36; i++)
        assert_int_equal(words[i / 18][i % 18], i / 18 * 18 + 17 - i % 18);
}

static void atomics_return_the_old_value_and_store_the_new(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint32_t old, operand, expected;
    } atomics[] = {
        {"ATOMUADD", 5, ~1u, 3},    {"ATOMFADD", 0x3f800000, 0x40000000, 0x40400000},
        {"ATOMAND", 12, 10, 8},     {"ATOMOR", 12, 10, 14},
        {"ATOMXOR", 12, 10, 6},     {"ATOMIMIN", 5, ~1u, ~1u},
        {"ATOMIMAX", ~1u, 5, 5},    {"ATOMUMIN", ~1u, 5, 5},
        {"ATOMUMAX", 5, ~1u, ~1u},  {"ATOMXCHG", 5, 9, 9},
        {"ATOMCAS", 5, 5, 77},      {"ATOMCAS", 5, 6, 5},
        {"ATOMINC_WRAP", 5, 9, 6},  {"ATOMINC_WRAP", 9, 9, 0},
        {"ATOMDEC_WRAP", 5, 9, 4},  {"ATOMDEC_WRAP", 0, 9, 9},
        {"ATOMDEC_WRAP", 10, 7, 7},
    };
    for (size_t i = 0; i < UTIL_COUNT(atomics); i++) {
        uint32_t words[2] = {0, atomics[i].old};
        struct run run = {.environment.buffers = {{words, sizeof(words)}}, .grid = {1, 1, 1}};
        struct util_text text = {0};
        util_text_printf(&text,
                         "COMP\nDCL BUFFER[0], ATOMIC\nDCL TEMP[0]\nIMM[0] UINT32 {0, 4, %u, 77}\n"
                         "%s TEMP[0].x, BUFFER[0], IMM[0].y, IMM[0].z%s\n"
                         "STORE BUFFER[0].x, IMM[0].x, TEMP[0].x\nEND\n",
                         atomics[i].operand, atomics[i].name,
                         strcmp(atomics[i].name, "ATOMCAS") == 0 ? ", IMM[0].w" : "");
        run_text(&run, COMPILER_COMPUTE, text.data);
        util_text_finish(&text);
        if (words[0] != atomics[i].old || words[1] != atomics[i].expected)
            fail_msg("%s returned %u and stored %u", atomics[i].name, words[0], words[1]);
    }
}

static void atomics_are_neither_merged_nor_dropped(void **state)
{
    (void)state;
    uint32_t counter = 0;
    struct run run = {.environment.buffers = {{&counter, sizeof(counter)}}, .grid = {2, 1, 3}};
    run_text(&run, COMPILER_COMPUTE,
             "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 5\nDCL BUFFER[0]\nDCL TEMP[0]\n"
             "IMM[0] UINT32 {0, 1, 0, 0}\nATOMUADD TEMP[0].x, BUFFER[0], IMM[0].x, IMM[0].y\n"
             "ATOMUADD TEMP[0].x, BUFFER[0], IMM[0].x, IMM[0].y\nEND\n");
    assert_int_equal(counter, 2 * 5 * 6);
}

int run_stage_tests(void)
{
    const struct CMUnitTest stages[] = {
        cmocka_unit_test(a_geometry_shader_emits_its_outputs_up_to_the_maximum),
        cmocka_unit_test(outputs_of_one_word_come_from_their_own_component),
        cmocka_unit_test(loads_and_stores_follow_masks_swizzles_and_indices),
        cmocka_unit_test(a_barrier_orders_shared_memory_across_a_block),
        cmocka_unit_test(atomics_return_the_old_value_and_store_the_new),
        cmocka_unit_test(atomics_are_neither_merged_nor_dropped),
    };
    return cmocka_run_group_tests(stages, NULL, NULL);
}
