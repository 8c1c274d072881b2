/* Geometry and compute programs, and the maps between stages. */
#include "tests/nv50/fixture.h"

#include <stdio.h>

static void a_geometry_program_loops_over_its_vertices(void **state UTIL_UNUSED)
{
    fixture_tgsi(
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE TRIANGLES\nPROPERTY GS_OUTPUT_PRIMITIVE LINE_STRIP\n"
        "PROPERTY GS_MAX_OUTPUT_VERTICES 4\nDCL IN[][0], GENERIC[1]\nDCL SV[0], PRIMID\n"
        "DCL OUT[0], POSITION\nDCL TEMP[0..1]\nDCL ADDR[0]\nDCL CONST[0][0]\n"
        "IMM[0] INT32 {0, 1, 0, 0}\nMOV TEMP[0], IMM[0].xxxx\n"
        "BGNLOOP\nUARL ADDR[0].x, TEMP[0].xxxx\nADD OUT[0], IN[ADDR[0].x][0], IN[2][0]\n"
        "I2F OUT[0].w, SV[0].xxxx\nEMIT IMM[0].xxxx\nUADD TEMP[0].x, TEMP[0], IMM[0].yyyy\n"
        "USEQ TEMP[1].x, TEMP[0], CONST[0][0]\nUIF TEMP[1].xxxx\nBRK\nENDIF\nENDLOOP\n"
        "ENDPRIM IMM[0].xxxx\nEND\n",
        NULL);
    fixture_compile("nv50", COMPILER_GEOMETRY);
    assert_int_equal(code->geometry.input_vertices, 3);
    assert_int_equal(code->geometry.output_vertices, 2);
    fixture.uniforms[0][0].i = 3;
    for (unsigned i = 0; i < 12; i++)
        harness.inputs[i / 4][1][i % 4].f = (float)i;
    fixture_run();
    assert_int_equal(harness.emitted_count, 4);
    assert_result(0, 8, 10, 12, 31);
    assert_result(1, 12, 14, 16, 31);
    assert_result(2, 16, 18, 20, 31);
    assert_true(harness.emitted[3].ends_strip);
}

static void compute(const char *size, const char *body)
{
    char text[2048];
    snprintf(text, sizeof(text),
             "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH %s\nDCL SV[0], THREAD_ID\nDCL SV[1], BLOCK_ID\n"
             "DCL SV[2], GRID_SIZE\nDCL BUFFER[0]\nDCL MEMORY[0], SHARED\nDCL TEMP[0..3]\n"
             "IMM[0] INT32 {0, 1, 4, 48}\n%s\nEND\n",
             size, body);
    fixture_tgsi(text, NULL);
    harness.buffer_bytes = sizeof(harness.buffer);
}

#define ROW(width) #width "\nPROPERTY CS_FIXED_BLOCK_HEIGHT 1\nPROPERTY CS_FIXED_BLOCK_DEPTH 1"

/* Three warps halve the sums that they share, with a barrier between the rounds. */
static void a_block_reduces_in_shared_memory(void **state UTIL_UNUSED)
{
    compute(
        ROW(96),
        "IMM[1] INT32 {256, 384, 0, 0}\nUMUL TEMP[0].x, SV[0], IMM[0].zzzz\n"
        "LOAD TEMP[1].x, BUFFER[0], TEMP[0].xxxx\nSTORE MEMORY[0].x, TEMP[0].xxxx, TEMP[1]\n"
        "MOV TEMP[0].y, IMM[1].xxxx\nBGNLOOP\nBARRIER\n"
        "UADD TEMP[0].z, TEMP[0].xxxx, TEMP[0].yyyy\nUSLT TEMP[2].x, TEMP[0].xxxx, TEMP[0].yyyy\n"
        "USLT TEMP[2].y, TEMP[0].zzzz, IMM[1].yyyy\nAND TEMP[2].x, TEMP[2].xxxx, TEMP[2].yyyy\n"
        "UIF TEMP[2].xxxx\nLOAD TEMP[3].x, MEMORY[0], TEMP[0].zzzz\n"
        "UADD TEMP[1].x, TEMP[1], TEMP[3]\nSTORE MEMORY[0].x, TEMP[0].xxxx, TEMP[1]\nENDIF\n"
        "USHR TEMP[0].y, TEMP[0], IMM[0]\nUSLT TEMP[2].x, TEMP[0].yyyy, IMM[0].zzzz\n"
        "UIF TEMP[2].xxxx\nBRK\nENDIF\nENDLOOP\nSTORE BUFFER[0].x, TEMP[0].xxxx, TEMP[1]");
    fixture_compile("nv50", COMPILER_COMPUTE);
    for (uint32_t i = 0; i < 96; i++)
        harness.buffer[i] = i * i;
    fixture_run();
    assert_int_equal(harness.buffer[0], 95 * 96 * 191 / 6);
}

static void threads_know_their_place(void **state UTIL_UNUSED)
{
    compute("3\nPROPERTY CS_FIXED_BLOCK_HEIGHT 4\nPROPERTY CS_FIXED_BLOCK_DEPTH 5",
            "IMM[1] INT32 {16, 48, 192, 0}\nUMUL TEMP[0], SV[0], IMM[1]\n"
            "UADD TEMP[0].x, TEMP[0], TEMP[0].yyyy\nUADD TEMP[0].x, TEMP[0], TEMP[0].zzzz\n"
            "UMAD TEMP[1], SV[1], SV[2], SV[0]\nSTORE BUFFER[0].xyz, TEMP[0].xxxx, TEMP[1]");
    for (unsigned i = 0; i < 3; i++) {
        harness.block_id[i] = i + 1;
        harness.grid_size[i] = 100 * (i + 1);
    }
    /* The last thread's third word is outside. */
    harness.buffer_bytes = 59 * 16 + 8;
    fixture_compile("nva0", COMPILER_COMPUTE);
    fixture_run();
    for (size_t i = 0; i < 60; i++) {
        assert_int_equal(harness.buffer[4 * i], 100 + i % 3);
        assert_int_equal(harness.buffer[4 * i + 1], 400 + i / 3 % 4);
        assert_int_equal(harness.buffer[4 * i + 2], i < 59 ? 900 + i / 12 : 0);
    }
}

/* 40 threads each apply their number, less 5, to a word that starts as 48. */
static void atomics_meet_in_either_memory(void **state UTIL_UNUSED)
{
    static const struct {
        const char *operation, *operands;
        int32_t result;
    } cases[] = {
        {"UADD", "TEMP[0]", 48 + 39 * 20 - 200},
        {"AND", "TEMP[0]", 0},
        {"OR", "TEMP[0]", -1},
        {"XOR", "SV[0]", 48},
        {"IMIN", "TEMP[0]", -5},
        {"IMAX", "TEMP[0]", 48},
        {"UMIN", "TEMP[0]", 0},
        {"UMAX", "TEMP[0]", -1},
        {"XCHG", "IMM[0].zzzz", 4},
        {"CAS", "IMM[0].wwww, IMM[0].yyyy", 1},
        {"INC_WRAP", "IMM[0].wwww", 39},
        {"DEC_WRAP", "IMM[0].zzzz", 0},
    };
    for (size_t i = 0; i < 2 * UTIL_COUNT(cases); i++) {
        const char *memory = i % 2 ? "MEMORY[0]" : "BUFFER[0]";
        char body[512];
        snprintf(body, sizeof(body),
                 "IMM[1] INT32 {-5, 0, 0, 0}\nUADD TEMP[0], SV[0].xxxx, IMM[1].xxxx\n"
                 "STORE %s.x, IMM[0].zzzz, IMM[0].wwww\nBARRIER\n"
                 "ATOM%s TEMP[1].x, %s, IMM[0].zzzz, %s\nBARRIER\n"
                 "LOAD TEMP[1].x, %s, IMM[0].zzzz\nSTORE BUFFER[0].x, IMM[0].xxxx, TEMP[1]",
                 memory, cases[i / 2].operation, memory, cases[i / 2].operands, memory);
        compute(ROW(40), body);
        assert_refused("nv50", COMPILER_COMPUTE, "need an nva0");
        fixture_compile("nva5", COMPILER_COMPUTE);
        fixture_run();
        if ((int32_t)harness.buffer[0] != cases[i / 2].result)
            fail_msg("%s in %s gives %d", cases[i / 2].operation, memory,
                     (int32_t)harness.buffer[0]);
    }
}

static void a_map_gives_constants_and_copies(void **state UTIL_UNUSED)
{
    fixture_glsl("attribute vec2 p; varying float v;"
                 "void main() { gl_Position = vec4(p, 0, 1); v = p.y; gl_PointSize = 3.0; }",
                 "varying float v; void main() { gl_FragColor = vec4(v, gl_PointCoord.y, 0, 0); }");
    key = (struct compiler_tesla_key){COMPILER_VERTEX, .chipset = 0x50};
    struct compiler_tesla_code *vertex = compiler_tesla_compile(fixture.program, &key, NULL, NULL);
    struct compiler_tesla_linkage linkage;
    fixture_compile("nv50", COMPILER_FRAGMENT);
    assert_int_equal(vertex->instructions, 3);
    assert_true(compiler_tesla_link(vertex, code, &linkage));
    assert_int_equal(linkage.count, 7);
    assert_memory_equal(linkage.map, ((uint8_t[]){0, 1, 0x40, 0x41, 1, 0x40, 2}), 7);
    assert_int_equal(linkage.point_coord[1], 5);
    assert_int_equal(linkage.point_size, 6);
    /* With a w of 1, nothing needs perspective. */
    assert_int_equal(linkage.linear, 3 << 4);
    assert_count("rcp", 0);
    compiler_tesla_destroy(vertex);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_geometry_program_loops_over_its_vertices),
        cmocka_unit_test(a_block_reduces_in_shared_memory),
        cmocka_unit_test(threads_know_their_place),
        cmocka_unit_test(atomics_meet_in_either_memory),
        cmocka_unit_test(a_map_gives_constants_and_copies),
    };
    return cmocka_run_group_tests(tests, NULL, fixture_finish);
}
