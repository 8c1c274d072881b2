#include "tests/backend/lookups.h"

#include <stdio.h>
#include <string.h>

static const struct test_lookup lookups[] = {
    {"TEX $, IMM[0]", "1D", "FLT32 {0.7, 9, 9, 9}", {5, 0, 0, 0}, false},
    {"TEX $, IMM[0]", "3D", "FLT32 {0.3, 0.7, 0.55, 9}", {2, 5, 3, 0}, false},
    {"TEX $, IMM[0]", "CUBE", "FLT32 {0.3, -0.3, 1, 9}", {5, 5, 4, 0}, false},
    {"TEX $, IMM[0]", "1D_ARRAY", "FLT32 {0.3, 2.6, 9, 9}", {2, 0, 3, 0}, false},
    {"TEX $, IMM[0]", "2D_ARRAY", "FLT32 {0.3, 0.7, 2.4, 9}", {2, 5, 2, 0}, false},
    {"TXP $, IMM[0]", "2D", "FLT32 {0.6, 1.4, 9, 2}", {2, 5, 0, 0}, false},
    {"TXP $, IMM[0]", "3D", "FLT32 {0.6, 1.4, 1.1, 2}", {2, 5, 3, 0}, false},
    {"TXL $, IMM[0]", "2D", "FLT32 {0.3, 0.7, 9, 1}", {1, 2, 0, 1}, false},
    {"MAD $, IN[0], IMM[0].xxzz, IMM[0].zzzw\nTXB $, $",
     "2D",
     "FLT32 {0.125, 0, 0, 2}",
     {0, 0, 0, 2},
     false},
    {"TXD $, IMM[0], IMM[0].zwww, IMM[0].wzww",
     "2D",
     "FLT32 {0.3, 0.7, 0.5, 0}",
     {0, 1, 0, 2},
     false},
    {"TEX $, IMM[0]",
     "2D, IMM[1].xyz",
     "FLT32 {0.3, 0.7, 9, 9}\nIMM[1] INT32 {1, -2, 0, 0}",
     {3, 3, 0, 0},
     false},
    {"TEX $, IMM[0]", "SHADOW2D", "FLT32 {0.2, 0.7, 0.5, 9}", {1, 1, 1, 1}, false},
    {"TEX $, IMM[0]", "SHADOW2D_ARRAY", "FLT32 {0.05, 0.7, 0, 0.5}", {0, 0, 0, 0}, false},
    {"TXF $, IMM[0]", "2D", "INT32 {3, 2, 9, 1}", {3, 2, 0, 1}, false},
    {"TXF $, IMM[0]", "1D_ARRAY", "INT32 {3, 4, 9, 1}", {3, 0, 4, 1}, false},
    {"TXF $, IMM[0]",
     "2D, IMM[1].xyz",
     "INT32 {3, 2, 9, 1}\nIMM[1] INT32 {-1, 1, 0, 0}",
     {2, 3, 0, 1},
     false},
    {"TXQ $, IMM[0]", "2D_ARRAY", "INT32 {1, 0, 0, 0}", {4, 4, TEST_LAYERS, TEST_LEVELS}, false},
    {"TG4 $, IMM[0], IMM[1]",
     "2D",
     "FLT32 {0.25, 0.75, 0, 0}\nIMM[1] INT32 {1, 0, 0, 0}",
     {6, 6, 5, 5},
     true},
    {"MUL $, IN[0], IMM[0]\nLODQ $, $", "2D", "FLT32 {0.25, 0.25, 0, 0}", {1, 1, 0, 0}, true},
};

static void fill_level(struct vgpu_level *level, unsigned number, bool is_row)
{
    static float texels[TEST_LEVELS][TEST_LAYERS][TEST_SIDE][TEST_SIDE][4];
    for (unsigned i = 0; i < TEST_LAYERS * TEST_SIDE * TEST_SIDE; i++) {
        unsigned x = i % TEST_SIDE, y = i / TEST_SIDE % TEST_SIDE,
                 layer = i / TEST_SIDE / TEST_SIDE;
        const float texel[4] = {(float)x, (float)y, (float)layer, (float)number};
        memcpy(texels[number][layer][y][x], texel, sizeof(texel));
    }
    *level = (struct vgpu_level){
        .width = TEST_SIDE >> number,
        .height = is_row ? 1 : TEST_SIDE >> number,
        .depth = TEST_LAYERS,
        .row_pitch = sizeof(texels[0][0][0]),
        .layer_pitch = sizeof(texels[0][0]),
        .memory = {.data = (uint8_t *)texels[number], .size = sizeof(texels[0]), .what = "texture"},
    };
}

void test_make_texture(const char *target, struct vgpu_texture *texture,
                       struct vgpu_sampler *sampler)
{
    *texture = (struct vgpu_texture){
        .format = {VGPU_FLOAT, {32, 32, 32, 32}, VGPU_RGBA, false},
        .swizzle = VGPU_RGBA,
        .dimensions = strstr(target, "3D")                               ? 3
                      : strstr(target, "1D") || strstr(target, "BUFFER") ? 1
                                                                         : 2,
        .cube = strstr(target, "CUBE"),
        .level_count = TEST_LEVELS,
    };
    for (unsigned i = 0; i < TEST_LEVELS; i++)
        fill_level(&texture->levels[i], i, texture->dimensions == 1);
    *sampler = (struct vgpu_sampler){
        .mipmap = VGPU_MIPMAP_NEAREST, .max_lod = TEST_LEVELS, .compare = VGPU_LESS};
}

struct compiler_program *test_lookup_program(const struct test_lookup *lookup)
{
    struct util_text text = {0};
    util_text_printf(&text,
                     "FRAG\nPROPERTY FS_COORD_ORIGIN LOWER_LEFT\n"
                     "DCL IN[0], POSITION, LINEAR\nDCL OUT[0], COLOR\nDCL SAMP[3]\n"
                     "DCL TEMP[0]\nIMM[0] %s\n",
                     lookup->operands);
    for (const char *c = lookup->instruction; *c; c++)
        util_text_append(&text, *c == '$' ? "TEMP[0]" : c, *c == '$' ? strlen("TEMP[0]") : 1);
    util_text_printf(&text, ", SAMP[3], %s\n%s OUT[0], TEMP[0]\nEND\n", lookup->target,
                     strstr(lookup->instruction, "TXQ") ? "I2F" : "MOV");
    struct compiler_program *program = test_link_tgsi(text.data, NULL);
    util_text_finish(&text);
    return program;
}

int test_run_lookups(CMUnitTestFunction test, CMFixtureFunction finish)
{
    static char names[UTIL_COUNT(lookups)][80];
    struct CMUnitTest tests[UTIL_COUNT(lookups)];
    for (size_t i = 0; i < UTIL_COUNT(lookups); i++) {
        snprintf(names[i], sizeof(names[i]), "%s, %s", lookups[i].instruction, lookups[i].target);
        tests[i] = (struct CMUnitTest){
            .name = names[i], .test_func = test, .initial_state = (void *)&lookups[i]};
    }
    return cmocka_run_group_tests(tests, NULL, finish);
}
