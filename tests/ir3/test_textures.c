/*
 * Each form of lookup, on both generations. The texel at (x, y, layer) of a level holds those four
 * numbers, so a result says which one was read.
 */
#include "tests/ir3/fixture.h"

#include <stdio.h>
#include <string.h>

enum { SIDE = 8, LAYERS = 6, LEVELS = 3 };

struct lookup {
    const char *instruction, *target;
    const char *operands; /* IMM[0] and on */
    float expected[4];
    bool needs_a4xx;
};

static const struct lookup lookups[] = {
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
    {"TXQ $, IMM[0]", "2D_ARRAY", "INT32 {1, 0, 0, 0}", {4, 4, LAYERS, LEVELS}, false},
    {"TG4 $, IMM[0], IMM[1]",
     "2D",
     "FLT32 {0.25, 0.75, 0, 0}\nIMM[1] INT32 {1, 0, 0, 0}",
     {6, 6, 5, 5},
     true},
    {"MUL $, IN[0], IMM[0]\nLODQ $, $", "2D", "FLT32 {0.25, 0.25, 0, 0}", {1, 1, 0, 0}, true},
};

static const struct lookup *current;

static void fill_level(struct vgpu_level *level, unsigned number)
{
    static float texels[LEVELS][LAYERS][SIDE][SIDE][4];
    for (unsigned i = 0; i < LAYERS * SIDE * SIDE; i++) {
        unsigned x = i % SIDE, y = i / SIDE % SIDE, layer = i / SIDE / SIDE;
        const float texel[4] = {(float)x, (float)y, (float)layer, (float)number};
        memcpy(texels[number][layer][y][x], texel, sizeof(texel));
    }
    *level = (struct vgpu_level){
        .width = SIDE >> number,
        .height = current->target[0] == '1' ? 1 : SIDE >> number,
        .depth = LAYERS,
        .row_pitch = sizeof(texels[0][0][0]),
        .layer_pitch = sizeof(texels[0][0]),
        .memory = {.data = (uint8_t *)texels[number], .size = sizeof(texels[0]), .what = "texture"},
    };
}

static void bind_texture(struct core_run *run UTIL_UNUSED, struct adreno_thread *thread)
{
    thread->textures[0] = (struct vgpu_texture){
        .format = {VGPU_FLOAT, {32, 32, 32, 32}, VGPU_RGBA, false},
        .swizzle = VGPU_RGBA,
        .dimensions = current->target[0] == '3' ? 3 : 2,
        .cube = strcmp(current->target, "CUBE") == 0,
        .level_count = LEVELS,
    };
    for (unsigned i = 0; i < LEVELS; i++)
        fill_level(&thread->textures[0].levels[i], i);
    thread->samplers[0] = (struct vgpu_sampler){
        .mipmap = VGPU_MIPMAP_NEAREST, .max_lod = LEVELS, .compare = VGPU_LESS};
    thread->textures_ready = thread->samplers_ready = 1;
}

static void load_program(const struct lookup *lookup)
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
    fixture_tgsi(text.data, NULL);
    util_text_finish(&text);
}

static void reads_the_right_texel(void **state)
{
    current = *state;
    load_program(current);
    harness.run.prepare = bind_texture;
    for (unsigned a4xx = current->needs_a4xx; a4xx < 2; a4xx++) {
        fixture_compile(a4xx ? "a420" : "a320", COMPILER_FRAGMENT);
        assert_int_equal(fixture.code->sampler_count, 1);
        assert_int_equal(fixture.code->samplers[0].view, 3);
        fixture_run();
        const float *expected = current->expected;
        assert_result(0, expected[0], expected[1], expected[2], expected[3]);
    }
}

int main(void)
{
    static char names[UTIL_COUNT(lookups)][80];
    struct CMUnitTest tests[UTIL_COUNT(lookups)];
    for (size_t i = 0; i < UTIL_COUNT(lookups); i++) {
        snprintf(names[i], sizeof(names[i]), "%s, %s", lookups[i].instruction, lookups[i].target);
        tests[i] = (struct CMUnitTest){.name = names[i],
                                       .test_func = reads_the_right_texel,
                                       .initial_state = (void *)&lookups[i]};
    }
    return cmocka_run_group_tests(tests, NULL, fixture_finish);
}
