/* Control flow, registers and the stages' interfaces. Neighbouring pixels take different paths. */
#include "tests/tgsi/harness.h"

#include <math.h>

/* TEMP[1] starts as 0, and is the result. TEMP[2].x is the pixel's x as an integer. */
#define PROGRAM(declarations, body)                                                                \
    FRAGMENT_HEAD "IMM[1] INT32 {0, 1, 2, 3}\nIMM[2] FLT32 {1, 10, 100, 1000}\n"                   \
                  "DCL CONST[0][0..1]\nDCL CONST[2][0..1]\n" declarations FRAGMENT_START           \
                  "F2I TEMP[2].x, TEMP[0].x\n" body "MOV OUT[0], TEMP[1]\nEND\n"
#define ADD(amount) "ADD TEMP[1].x, TEMP[1].x, IMM[2]." amount "\n"
#define GONE 3.140625f /* UNDRAWN, as a float */

/* The first component of each pixel of row 0, worked out from the documentation's description. */
static const struct row {
    const char *name, *text;
    float expected[SIDE];
} rows[] = {
    {"IF takes a float, so -0 is false",
     PROGRAM("", "IF -TEMP[0].x :0\n" ADD("x") "ELSE\n" ADD("y") "NOP\nENDIF\n"),
     {10, 1, 1, 1, 1, 1, 1, 1}},
    {"UIF takes the bits, so -0 is true",
     PROGRAM("", "MOV TEMP[3], -TEMP[0].x\nUIF TEMP[3].x\n" ADD("x") "ENDIF\n"
                                                                     "UIF TEMP[2].x\n" ADD(
                                                                         "y") "ENDIF\n"),
     {1, 11, 11, 11, 11, 11, 11, 11}},
    {"BRK and CONT: the sum of the odd numbers up to x",
     PROGRAM("", "BGNLOOP\nUADD TEMP[3].x, TEMP[3].x, IMM[1].y\n"
                 "ISLT TEMP[4].x, TEMP[2].x, TEMP[3].x\nUIF TEMP[4].x\nBRK\nENDIF\n"
                 "AND TEMP[4].x, TEMP[3].x, IMM[1].y\nUIF TEMP[4].x\nELSE\nCONT\nENDIF\n"
                 "I2F TEMP[4].x, TEMP[3].x\nADD TEMP[1].x, TEMP[1].x, TEMP[4].x\nENDLOOP\n"),
     {0, 1, 1, 4, 4, 9, 9, 16}},
    {"BREAKC leaves only the inner loop: x (x + 1) / 2",
     PROGRAM("", "BGNLOOP\nMOV TEMP[3].x, TEMP[2].x\nBGNLOOP\n"
                 "USEQ TEMP[4].x, TEMP[3].x, IMM[1].x\nBREAKC TEMP[4].x\n" ADD(
                     "x") "UADD TEMP[3].x, TEMP[3].x, -IMM[1].y\nENDLOOP\n"
                          "USEQ TEMP[4].x, TEMP[2].x, IMM[1].x\nBREAKC TEMP[4].x\n"
                          "UADD TEMP[2].x, TEMP[2].x, -IMM[1].y\nENDLOOP\n"),
     {0, 1, 3, 6, 10, 15, 21, 28}},
    {"SWITCH falls through, and DEFAULT may come before a case",
     PROGRAM("", "SWITCH TEMP[2].x\nCASE IMM[1].x\n" ADD("x") "DEFAULT\n" ADD(
                     "y") "CASE IMM[1].z\n" ADD("z") "BRK\nCASE IMM[1].w\n" ADD("w") "ENDSWITCH\n"),
     {111, 110, 100, 1000, 110, 110, 110, 110}},
    {"CONT inside two switches continues the loop",
     PROGRAM("", "BGNLOOP\nUSGE TEMP[4].x, TEMP[3].x, IMM[1].z\nBREAKC TEMP[4].x\n"
                 "UADD TEMP[3].x, TEMP[3].x, IMM[1].y\nSWITCH TEMP[3].x\nCASE IMM[1].y\n"
                 "SWITCH TEMP[2].x\nCASE IMM[1].z\nCONT\nCASE IMM[1].w\nBRK\nDEFAULT\n" ADD(
                     "x") "ENDSWITCH\n" ADD("y") "ENDSWITCH\n" ADD("z") "ENDLOOP\n"),
     {211, 211, 100, 210, 211, 211, 211, 211}},
    {"CAL nests, and RET leaves a loop in a subroutine",
     PROGRAM(
         "",
         "CAL :100\nCAL :200\n") "100: BGNSUB\nBGNLOOP\nSGE TEMP[4].x, TEMP[3].x, TEMP[0].x\nIF "
                                 "TEMP[4].x\nRET\nENDIF\n"
                                 "CAL :200\nADD TEMP[3].x, TEMP[3].x, IMM[2].x\nENDLOOP\nENDSUB\n"
                                 "200: BGNSUB\n" ADD("y") "RET\n" ADD("w") "ENDSUB\n",
     {10, 20, 30, 40, 50, 60, 70, 80}},
    {"RET ends the program, and the outputs stand",
     PROGRAM("", "MOV OUT[0], IMM[2].y\nUIF TEMP[2].x\nRET\nENDIF\n"),
     {0, 10, 10, 10, 10, 10, 10, 10}},
    {"KILL",
     PROGRAM("", "AND TEMP[3].x, TEMP[2].x, IMM[1].z\nUIF TEMP[3].x\nKILL\nENDIF\n"),
     {0, 0, GONE, GONE, 0, 0, GONE, GONE}},
    {"KILL_IF looks at every component, and 0 survives",
     PROGRAM("IMM[3] FLT32 {0, -1, 0, 1}\nIMM[4] FLT32 {0, 5, 1, -2}\n",
             "MAD TEMP[3], TEMP[0].x, IMM[3], IMM[4]\nKILL_IF TEMP[3]\n"),
     {GONE, GONE, 0, 0, 0, 0, GONE, GONE}},
    {"the absolute value comes before the negation, and saturation last",
     PROGRAM("IMM[3] FLT32 {0.5, -2, 1.25, 0}\n", "MAD TEMP[3].x, TEMP[0].x, IMM[3].x, IMM[3].y\n"
                                                  "ADD_SAT TEMP[1].x, -|TEMP[3].xxxx|, IMM[3].z\n"),
     {0, 0, 0.25f, 0.75f, 1, 0.75f, 0.25f, 0}},
    {"signed saturation",
     PROGRAM("", "MAD_SATNV TEMP[1].x, TEMP[0].x, IMM[0].w, -IMM[0].x\n"),
     {-1, -0.5f, 0, 0.5f, 1, 1, 1, 1}},
    {"an instruction reads its sources before it writes",
     PROGRAM("", "MOV TEMP[3], IMM[2]\nMOV TEMP[3].x, TEMP[0].x\nMOV TEMP[3].xyw, TEMP[3].ywzx\n"
                 "DP4 TEMP[1].x, TEMP[3], IMM[2].xxzw\n"),
     {11010, 12010, 13010, 14010, 15010, 16010, 17010, 18010}},
    {"an array of temporaries, with a mask and an index that is clamped",
     PROGRAM("DCL TEMP[8..11], ARRAY(1), LOCAL\n",
             "MOV TEMP[9], IMM[2]\nMOV TEMP[11], IMM[2].w\nUARL ADDR[0].y, TEMP[2].x\n"
             "MOV TEMP[ADDR[0].y+8](1).y, TEMP[0].x\n"
             "DP2 TEMP[1].x, TEMP[ADDR[0].y+8](1), IMM[0].x\n"),
     {0, 2, 2, 1003, 1004, 1005, 1006, 1007}},
    {"an index with no array reaches the whole file",
     PROGRAM("", "MOV TEMP[5].x, IMM[2].y\nMOV TEMP[6].x, IMM[2].z\n"
                 "AND ADDR[0].x, TEMP[2].x, IMM[1].y\nMOV TEMP[1].x, TEMP[ADDR[0].x+5].x\n"),
     {10, 100, 10, 100, 10, 100, 10, 100}},
    {"indirect immediates, with a negative offset",
     PROGRAM("IMM[3] FLT32 {7, 0, 0, 0}\n", "AND ADDR[0].x, TEMP[2].x, IMM[1].y\n"
                                            "UADD ADDR[0].x, ADDR[0].x, IMM[1].w\n"
                                            "MOV TEMP[1].x, IMM[ADDR[0].x-1].x\n"),
     {1, 7, 1, 7, 1, 7, 1, 7}},
    {"an indirect constant buffer and slot",
     PROGRAM("", "AND ADDR[0].xy, TEMP[2].x, IMM[1].zy\n"
                 "MOV TEMP[1].x, CONST[ADDR[0].x][ADDR[0].y].y\n"),
     {2, 6, 20, 60, 2, 6, 20, 60}},
    {"a constant past the end is the last one",
     PROGRAM("", "MOV TEMP[1].x, CONST[ADDR[0].x].x\n"),
     {1, 5, 5, 5, 5, 5, 5, 5}},
    {"an indirect output",
     FRAGMENT_HEAD "DCL OUT[1], COLOR[1]\n" FRAGMENT_START
                   "MOV OUT[0], IMM[0].y\nMOV OUT[ADDR[0].x].x, IMM[0].w\nEND\n",
     {0.5f, 8, 8, 8, 8, 8, 8, 8}},
    {"under the legacy rules, 0 times infinity is 0",
     PROGRAM("PROPERTY LEGACY_MATH_RULES 1\n",
             "RCP TEMP[3], TEMP[0].x\nMAD TEMP[1].x, TEMP[3].x, TEMP[0].x, IMM[2].y\n"),
     {10, 11, 11, 11, 11, 11, 11, 11}},
    {"PRECISE keeps a rounding that cancels",
     PROGRAM("IMM[3] FLT32 {33554432, 0, 0, 0}\n", "ADD_PRECISE TEMP[3].x, TEMP[0].x, IMM[3].x\n"
                                                   "ADD_PRECISE TEMP[1].x, TEMP[3].x, -IMM[3].x\n"),
     {0, 0, 0, 4, 4, 4, 8, 8}},
    {"the position counts from the top and from a half by default",
     "FRAG\nDCL SV[0], POSITION\nDCL OUT[0], COLOR\nADD OUT[0], SV[0].x, SV[0].y\nEND\n",
     {8, 9, 10, 11, 12, 13, 14, 15}},
};

static void test_row(void **state)
{
    static const float first[] = {1, 2, 3, 4, 5, 6, 7, 8},
                       third[] = {10, 20, 30, 40, 50, 60, 70, 80};
    const struct row *row = *state;
    struct scene scene = {
        .fragment = row->text,
        .bindings.uniforms = {[0] = {first, sizeof(first)}, [2] = {third, sizeof(third)}},
    };
    scene_draw(&scene);
    scene_finish(&scene);
    for (unsigned x = 0; x < SIDE; x++) {
        if (!(fabsf(scene.pixels[x][0].f - row->expected[x]) <= 1e-5f))
            fail_msg("pixel %u is %g, not %g", x, scene.pixels[x][0].f, row->expected[x]);
    }
}

static void bind_attribute(struct scene *scene, unsigned location, const float (*values)[4])
{
    scene->state.attributes[location] = (struct compiler_attribute){.count = 4};
    scene->bindings.attributes[location].data.memory = values;
    scene->bindings.attributes[location].stride = sizeof(*values);
}

static void varyings_meet_by_semantic_and_follow_their_mode(void **state)
{
    (void)state;
    static const float positions[][4] = {{-1, -1, 0, 1}, {6, -2, 0, 2}, {-1, 3, 0, 1}};
    static const float values[][4] = {{0}, {16, 16, 16, 16}, {0, 0, 7, 0}};
    struct scene scene = {
        .vertex = "VERT\nDCL IN[0]\nDCL IN[1]\nDCL OUT[0], FOG\nDCL OUT[1], POSITION\n"
                  "DCL OUT[2..3], ARRAY(1), GENERIC[4]\nDCL OUT[4], TEXCOORD[1]\n"
                  "MOV OUT[1], IN[0]\nMOV OUT[0], IN[1]\nMOV OUT[2], IN[1]\nMOV OUT[3], -IN[1]\n"
                  "MOV OUT[4], IN[1]\nEND\n",
        .fragment = "FRAG\nDCL IN[0], TEXCOORD[1], PERSPECTIVE\nDCL IN[1], FOG, LINEAR\n"
                    "DCL IN[2..3], ARRAY(1), GENERIC[4], CONSTANT\nDCL IN[4].x, FACE, CONSTANT\n"
                    "DCL OUT[0], COLOR\nDCL ADDR[0]\nARL ADDR[0].x, IN[4].x\n"
                    "MOV OUT[0].x, IN[0]\nMOV OUT[0].y, IN[1]\nMOV OUT[0].z, IN[ADDR[0].x+2](1)\n"
                    "MOV OUT[0].w, IN[4].x\nEND\n",
    };
    bind_attribute(&scene, 0, positions);
    bind_attribute(&scene, 1, values);
    scene_draw(&scene);
    /* The second vertex is 16 pixels to the right, and has twice the w of the others. */
    float weight = 3.5f / 16, perspective = weight / 2 / (1 - weight / 2);
    scene_expect(&scene, "front", 3, (float[]){16 * perspective, 3.5f, -7, 1});
    scene.bindings.dynamic.front_clockwise = true;
    scene_draw(&scene);
    assert_true(scene.pixels[3][3].f == -1);
    scene_finish(&scene);
}

static void a_point_has_a_size_and_coordinates_and_its_vertex_has_numbers(void **state)
{
    (void)state;
    static const uint8_t index = 3;
    struct scene scene = {
        .vertex = "VERT\nDCL SV[0], VERTEXID\nDCL SV[1], INSTANCEID\nDCL SV[2], BASEVERTEX\n"
                  "DCL SV[3], VERTEXID_NOBASE\nDCL OUT[0], POSITION\nDCL OUT[1], PSIZE\n"
                  "DCL OUT[2], GENERIC[0]\nIMM FLT32 {0, 0, 0, 1}\nIMM FLT32 {4, 0, 0, 0}\n"
                  "MOV OUT[0], IMM[0]\nMOV OUT[1], IMM[1]\nI2F OUT[2].x, SV[0].x\n"
                  "I2F OUT[2].y, SV[1].x\nI2F OUT[2].z, SV[2].x\nI2F OUT[2].w, SV[3].x\nEND\n",
        .fragment = "FRAG\nDCL IN[0], GENERIC[0], CONSTANT\nDCL IN[1], PCOORD, LINEAR\n"
                    "DCL OUT[0], COLOR\nADD OUT[0], IN[0], IN[1].xzzw\nEND\n",
        .draw = {.topology = DEVICE_POINTS,
                 .first = 20,
                 .count = 1,
                 .instances = 3,
                 .index_size = 1,
                 .indices.memory = &index},
    };
    scene_draw(&scene);
    scene_finish(&scene);
    scene_expect(&scene, "inside", 2 * SIDE + 5, (float[]){23 + 0.875f, 2, 20, 3 + 1});
    assert_int_equal(scene.pixels[2 * SIDE + 6][0].u, UNDRAWN);
}

int run_control_tests(void)
{
    enum { OTHERS = 2 };
    struct CMUnitTest control[OTHERS + UTIL_COUNT(rows)] = {
        cmocka_unit_test(varyings_meet_by_semantic_and_follow_their_mode),
        cmocka_unit_test(a_point_has_a_size_and_coordinates_and_its_vertex_has_numbers),
    };
    for (size_t i = 0; i < UTIL_COUNT(rows); i++)
        control[OTHERS + i] =
            (struct CMUnitTest){rows[i].name, test_row, .initial_state = (void *)&rows[i]};
    return cmocka_run_group_tests(control, NULL, NULL);
}
