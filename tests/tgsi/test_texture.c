/*
 * The texture opcodes. Each texel holds its own x, y, layer and level, so a result says which one
 * was read. Textures are 8 texels wide; filters are the nearest texel of the nearest level.
 */
#include "tests/tgsi/harness.h"

#include <string.h>

static const struct shape {
    const char *name;
    enum compiler_target target;
    uint32_t height, layers, levels, samples;
} shapes[] = {
    {"1D", COMPILER_TARGET_1D, 1, 1, 4, 1},
    {"2D", COMPILER_TARGET_2D, 8, 1, 4, 1},
    {"3D", COMPILER_TARGET_3D, 8, 4, 4, 1},
    {"CUBE", COMPILER_TARGET_CUBE, 8, 6, 4, 1},
    {"RECT", COMPILER_TARGET_RECTANGLE, 4, 1, 1, 1},
    {"BUFFER", COMPILER_TARGET_BUFFER, 1, 1, 1, 1},
    {"1D_ARRAY", COMPILER_TARGET_1D_ARRAY, 1, 3, 4, 1},
    {"2D_ARRAY", COMPILER_TARGET_2D_ARRAY, 8, 3, 4, 1},
    {"CUBEARRAY", COMPILER_TARGET_CUBE_ARRAY, 8, 12, 4, 1},
    {"2D_MSAA", COMPILER_TARGET_2D_MULTISAMPLE, 8, 1, 1, 4},
    {"2D_ARRAY_MSAA", COMPILER_TARGET_2D_MULTISAMPLE_ARRAY, 8, 3, 1, 4},
};

/* The centre of texel n of 8, and the same on a cube's face. */
#define AT(n) (((n) + 0.5f) / 8)
#define FACE(n) (AT(n) * 2 - 1)
/* A depth texel holds this. */
#define DEPTH(x, y, layer, level) ((1 + (x) + 8 * (y) + 64 * (layer) + 768 * (level)) / 4096.0f)
#define ANY (-99) /* the documentation leaves the component undefined */

enum kind { FLOATS, INTEGER_OPERANDS, INTEGER_RESULT = 2, INTEGER_TEXELS = 4, COMPARES = 8 };

/*
 * TEMP[3] and TEMP[4] hold the operands. `slope` is how much the first grows from one pixel to the
 * next along x. IMM[1] is (1, -2, 0, 2) and IMM[2] is (0, 1, 2, 3). A row that compares runs with
 * the reference, which is word `reference` of its operands, just under and just over the texel.
 */
static const struct row {
    const char *target, *instruction;
    float operands[8], expected[4];
    unsigned kind, reference;
    float slope;
} rows[] = {
#define ROW(target, instruction, ...)                                                              \
    {                                                                                              \
        target, instruction, .operands = __VA_ARGS__                                               \
    }
#define A " TEMP[1], TEMP[3], "
#define AB " TEMP[1], TEMP[3], TEMP[4], "
#define VIEW " TEMP[1], TEMP[3], SVIEW[1], SAMP[2]"
    /* clang-format off */
    ROW("1D", "TEX" A "SAMP[1], 1D", {AT(5), 9, 9, 9}, {5, 0, 0, 0}),
    ROW("2D", "TEX" A "SAMP[1], 2D", {AT(5), AT(2), 9, 9}, {5, 2, 0, 0}),
    ROW("2D", "TEX" A "SAMP[1], 2D", {AT(5), AT(2)}, {2, 1, 0, 1}, .slope = 0.25f),
    ROW("2D", "TEX" A "SAMP[1], 2D", {AT(5), AT(2)}, {5, 2, 0, 0}, INTEGER_TEXELS | INTEGER_RESULT),
    ROW("2D", "TEX" A "SAMP[1], 2D, IMM[1].xyx", {AT(5), AT(2)}, {6, 0, 0, 0}),
    ROW("2D", "TEX" A "SAMP[ADDR[0].y+1], 2D", {AT(5), AT(2)}, {5, 2, 0, 0}),
    ROW("3D", "TEX" A "SAMP[1], 3D", {AT(5), AT(2), 0.6f}, {5, 2, 2, 0}),
    ROW("RECT", "TEX" A "SAMP[1], RECT", {5.5f, 2.5f}, {5, 2, 0, 0}),
    ROW("CUBE", "TEX" A "SAMP[1], CUBE", {FACE(5), -FACE(2), 1}, {5, 2, 4, 0}),
    ROW("1D_ARRAY", "TEX" A "SAMP[1], 1D_ARRAY", {AT(5), 1.8f}, {5, 0, 2, 0}),
    ROW("2D_ARRAY", "TEX" A "SAMP[1], 2D_ARRAY", {AT(5), AT(2), 1.2f}, {5, 2, 1, 0}),
    ROW("CUBEARRAY", "TEX" A "SAMP[1], CUBEARRAY", {FACE(5), 1, FACE(2), 1}, {5, 2, 8, 0}),
    ROW("2D", "TEX_LZ" A "SAMP[1], 2D", {AT(5), AT(2)}, {5, 2, 0, 0}, .slope = 0.5f),
    ROW("2D", "TXP" A "SAMP[1], 2D", {AT(5) * 4, AT(2) * 4, 0, 4}, {5, 2, 0, 0}),
    ROW("2D", "TXB" A "SAMP[1], 2D", {AT(5), AT(2), 9, 1}, {1, 0, 0, 2}, .slope = 0.25f),
    ROW("2D", "TXL" A "SAMP[1], 2D", {AT(5), AT(2), 9, 1}, {2, 1, 0, 1}, .slope = 0.5f),
    ROW("2D", "TXD" AB "TEMP[4].zwxx, SAMP[1], 2D", {AT(5), AT(2), 0, 0, 0.1f, 0, 0, 0.5f},
        {1, 0, 0, 2}),
    ROW("CUBEARRAY", "TXL2" AB "SAMP[1], CUBEARRAY", {FACE(5), 1, FACE(2), 1, 1}, {2, 1, 8, 1}),
    ROW("CUBEARRAY", "TXB2" AB "SAMP[1], CUBEARRAY", {FACE(5), 1, FACE(2), 1, 2}, {1, 0, 8, 2},
        .slope = 0.25f),

    ROW("1D", "TEX" A "SAMP[1], SHADOW1D", {AT(5), 9, DEPTH(5, 0, 0, 0)}, {1}, COMPARES, 2),
    ROW("2D", "TEX" A "SAMP[1], SHADOW2D", {AT(5), AT(2), DEPTH(5, 2, 0, 0)}, {1}, COMPARES, 2),
    ROW("2D", "TXP" A "SAMP[1], SHADOW2D", {AT(5) / 2, AT(2) / 2, DEPTH(5, 2, 0, 0) / 2, 0.5f}, {1},
        COMPARES, 2),
    ROW("2D", "TXL" A "SAMP[1], SHADOW2D", {AT(5), AT(2), DEPTH(2, 1, 0, 1), 1}, {1}, COMPARES, 2),
    ROW("RECT", "TEX" A "SAMP[1], SHADOWRECT", {5.5f, 2.5f, DEPTH(5, 2, 0, 0)}, {1}, COMPARES, 2),
    ROW("1D_ARRAY", "TEX" A "SAMP[1], SHADOW1D_ARRAY", {AT(5), 2, DEPTH(5, 0, 2, 0)}, {1}, COMPARES,
        2),
    ROW("2D_ARRAY", "TEX" A "SAMP[1], SHADOW2D_ARRAY", {AT(5), AT(2), 1, DEPTH(5, 2, 1, 0)}, {1},
        COMPARES, 3),
    ROW("CUBE", "TEX" A "SAMP[1], SHADOWCUBE", {FACE(5), 1, FACE(2), DEPTH(5, 2, 2, 0)}, {1},
        COMPARES, 3),
    ROW("CUBEARRAY", "TEX2" AB "SAMP[1], SHADOWCUBEARRAY",
        {FACE(5), 1, FACE(2), 1, DEPTH(5, 2, 8, 0)}, {1}, COMPARES, 4),

    ROW("1D", "TXF" A "SAMP[1], 1D", {3, 9, 9, 1}, {3, 0, 0, 1}, INTEGER_OPERANDS),
    ROW("2D", "TXF" A "SAMP[1], 2D, IMM[1].xyx", {2, 3, 9, 1}, {3, 1, 0, 1}, INTEGER_OPERANDS),
    ROW("3D", "TXF" A "SAMP[1], 3D", {3, 2, 1, 1}, {3, 2, 1, 1}, INTEGER_OPERANDS),
    ROW("RECT", "TXF" A "SAMP[1], RECT", {3, 2, 9, 9}, {3, 2, 0, 0}, INTEGER_OPERANDS),
    ROW("BUFFER", "TXF" A "SAMP[1], BUFFER", {6, 9, 9, 9}, {6, 0, 0, 0}, INTEGER_OPERANDS),
    ROW("CUBE", "TXF" A "SAMP[1], CUBE", {3, 2, 5, 1}, {3, 2, 5, 1}, INTEGER_OPERANDS),
    ROW("2D_ARRAY", "TXF" A "SAMP[1], 2D_ARRAY", {3, 1, 2, 1}, {3, 1, 2, 1},
        INTEGER_OPERANDS | INTEGER_TEXELS | INTEGER_RESULT),
    ROW("2D_MSAA", "TXF" A "SAMP[1], 2D_MSAA", {6, 5, 9, 3}, {6, 5, 3, 0}, INTEGER_OPERANDS),
    ROW("2D_ARRAY_MSAA", "TXF" A "SAMP[1], 2D_ARRAY_MSAA", {6, 5, 2, 1}, {6, 5, 9, 0},
        INTEGER_OPERANDS),
    ROW("2D", "TXF_LZ" A "SAMP[1], 2D", {6, 5, 9, 2}, {6, 5, 0, 0}, INTEGER_OPERANDS),

    ROW("3D", "TXQ" A "SAMP[1], 3D", {1}, {4, 4, 2, 4}, INTEGER_OPERANDS | INTEGER_RESULT),
    ROW("RECT", "TXQ" A "SAMP[1], RECT", {0}, {8, 4, ANY, 1}, INTEGER_OPERANDS | INTEGER_RESULT),
    ROW("1D_ARRAY", "TXQ" A "SAMP[1], SHADOW1D_ARRAY", {2}, {2, 3, ANY, 4},
        INTEGER_OPERANDS | INTEGER_RESULT),
    ROW("CUBEARRAY", "TXQ" A "SAMP[1], CUBEARRAY", {1}, {4, 4, 2, 4},
        INTEGER_OPERANDS | INTEGER_RESULT),
    ROW("2D", "LODQ" A "SAMP[1], 2D", {0}, {3, 4, ANY, ANY}, .slope = 2),

    /* The order is (-, +), (+, +), (+, -), (-, -). */
    ROW("2D", "TG4" A "IMM[2].x, SAMP[1], 2D", {0.75f, 0.375f}, {5, 6, 6, 5}),
    ROW("2D_ARRAY", "TG4" A "IMM[2].y, SAMP[1], 2D_ARRAY, IMM[1].xyx", {0.75f, 0.375f, 1},
        {1, 1, 0, 0}),
    ROW("2D", "TG4" A "IMM[2].x, SAMP[1], 2D, IMM[1].xzz, IMM[1].yzz, IMM[1].zzz, IMM[1].wzz",
        {0.5f, 0.375f}, {4, 1, 3, 5}),
    ROW("2D", "TG4" A "IMM[2].x, SAMP[1], SHADOW2D", {0.75f, 0.375f, DEPTH(6, 3, 0, 0)},
        {0, 1, 0, 0}, COMPARES, 2),

    ROW("2D_ARRAY", "SAMPLE" VIEW, {AT(5), AT(2), 2}, {2, 1, 2, 1}, .slope = 0.25f),
    ROW("2D", "SAMPLE TEMP[1], TEMP[3], SVIEW[1].yxxw, SAMP[2]", {AT(5), AT(2)}, {2, 5, 5, 0}),
    ROW("2D", "SAMPLE_B" VIEW ", TEMP[4].x", {AT(5), AT(2), 0, 0, 1}, {1, 0, 0, 2}, .slope = 0.25f),
    ROW("2D", "SAMPLE_L" VIEW ", TEMP[4].x", {AT(5), AT(2), 0, 2, 1}, {2, 1, 0, 1}),
    ROW("2D", "SAMPLE_L" VIEW, {AT(5), AT(2), 0, 2}, {1, 0, 0, 2}),
    ROW("2D", "SAMPLE_D" VIEW ", TEMP[4], TEMP[4].zwxx", {AT(5), AT(2), 0, 0, 0.25f, 0, 0, 0.1f},
        {2, 1, 0, 1}),
    ROW("2D", "SAMPLE_C" VIEW ", TEMP[4].x", {AT(5), AT(2), 0, 0, DEPTH(2, 1, 0, 1)}, {1}, COMPARES,
        4, 0.25f),
    ROW("2D", "SAMPLE_C_LZ" VIEW ", TEMP[4].x", {AT(5), AT(2), 0, 0, DEPTH(5, 2, 0, 0)}, {1},
        COMPARES, 4, 0.25f),
    ROW("2D", "SAMPLE_I" A "SVIEW[1]", {3, 2, 9, 1}, {3, 2, 0, 1}, INTEGER_OPERANDS),
    ROW("2D_MSAA", "SAMPLE_I_MS" A "SVIEW[1], TEMP[4].x", {3, 2, 9, 1, 2}, {3, 2, 2, 0},
        INTEGER_OPERANDS),
    ROW("2D", "GATHER4" VIEW, {0.75f, 0.375f}, {5, 6, 6, 5}),
    ROW("2D_ARRAY", "SVIEWINFO" A "SVIEW[1]", {1}, {4, 4, 3, 4}, INTEGER_OPERANDS | INTEGER_RESULT),
    ROW("2D", "LOD" VIEW, {0}, {2, 2, 0, 0}, .slope = 0.5f),
    /* clang-format on */
};

static struct device_resource *make_texture(const struct shape *shape, enum util_format format)
{
    struct device_resource_desc description = {.target = shape->target,
                                               .format = format,
                                               .width = 8,
                                               .height = shape->height,
                                               .layers = shape->layers,
                                               .levels = shape->levels,
                                               .samples = shape->samples,
                                               .usage = DEVICE_USE_SAMPLE};
    struct device_resource *texture = device_resource_create(harness_device, &description);
    assert_non_null(texture);
    for (uint32_t level = 0; level < shape->levels; level++) {
        uint32_t width = 8 >> level, height = UTIL_MAX(shape->height >> level, 1);
        uint32_t layers = shape->target == COMPILER_TARGET_3D ? UTIL_MAX(shape->layers >> level, 1)
                                                              : shape->layers * shape->samples;
        for (uint32_t layer = 0; layer < layers; layer++) {
            uint8_t texels[64][16];
            size_t bytes = util_format_info(format)->bytes;
            for (uint32_t i = 0; i < width * height; i++) {
                uint32_t x = i % width, y = i / width;
                union util_color color = {.f = {x, y, layer, level}};
                if (format == UTIL_FORMAT_Z16)
                    color.f[0] = DEPTH(x, y, layer, level);
                else if (format == UTIL_FORMAT_R8G8B8A8_UINT)
                    color = (union util_color){.u = {x, y, layer, level}};
                util_format_pack(format, &color, (uint8_t *)texels + i * bytes);
            }
            struct device_image image = {texture, level, layer};
            struct device_rect all = {0, 0, (int32_t)width, (int32_t)height};
            struct util_pixels pixels = {texels, (ptrdiff_t)(width * bytes), format};
            assert_int_equal(device_write_image(harness_queue, image, all, pixels), DEVICE_OK);
        }
    }
    return texture;
}

static void write_program(struct util_text *text, const struct row *row)
{
    util_text_printf(text,
                     FRAGMENT_HEAD "IMM[1] INT32 {1, -2, 0, 2}\nIMM[2] UINT32 {0, 1, 2, 3}\n"
                                   "DCL CONST[0..2]\nDCL SAMP[0..2]\nDCL SVIEW[1], %s, %s\n"
                                   "MAD TEMP[3], IN[0].x, CONST[2], CONST[0]\n"
                                   "MOV TEMP[4], CONST[1]\nF2I ADDR[0].y, CONST[2].w\n",
                     row->target, row->kind & INTEGER_TEXELS ? "UINT" : "FLOAT");
    if (row->kind & INTEGER_OPERANDS)
        util_text_printf(text, "F2I TEMP[3], TEMP[3]\nF2I TEMP[4], TEMP[4]\n");
    util_text_printf(text, "%s\n%s OUT[0], TEMP[1]\nEND\n", row->instruction,
                     row->kind & INTEGER_RESULT ? "I2F" : "MOV");
}

static void check(struct scene *scene, const struct row *row, float nudge)
{
    float constants[12] = {[8] = row->slope}, expected[4];
    memcpy(constants, row->operands, sizeof(row->operands));
    constants[row->reference] += nudge;
    scene->bindings.uniforms[0].data = constants;
    scene->bindings.uniforms[0].size = sizeof(constants);
    scene_draw(scene);
    scene->bindings.uniforms[0].data = NULL;
    bool replicated = row->kind & COMPARES && row->expected[0];
    for (unsigned i = 0; i < 4; i++) {
        expected[i] = nudge > 0 ? 0 : row->expected[replicated ? 0 : i];
        if (expected[i] == ANY)
            expected[i] = scene->pixels[0][i].f;
    }
    scene_expect(scene, row->target, 0, expected);
}

static void test_row(void **state)
{
    const struct row *row = *state;
    const struct shape *shape = shapes;
    while (strcmp(shape->name, row->target) != 0)
        shape++;
    enum util_format format = row->kind & COMPARES         ? UTIL_FORMAT_Z16
                              : row->kind & INTEGER_TEXELS ? UTIL_FORMAT_R8G8B8A8_UINT
                                                           : UTIL_FORMAT_R32G32B32A32_FLOAT;
    struct util_text text = {0};
    write_program(&text, row);
    struct scene scene = {.fragment = text.data};
    /* The texture is in slot 1. The opcodes that name a view take their sampler from slot 2. */
    struct device_resource *texture = scene.bindings.textures[1].resource =
        make_texture(shape, format);
    scene.state.samplers[strstr(row->instruction, "SAMP[2]") ? 2 : 1] = (struct compiler_sampler){
        .wrap = {COMPILER_WRAP_CLAMP_TO_EDGE, COMPILER_WRAP_CLAMP_TO_EDGE,
                 COMPILER_WRAP_CLAMP_TO_EDGE},
        .mipmap = shape->levels > 1 ? COMPILER_MIPMAP_NEAREST : COMPILER_MIPMAP_NONE,
        .compare = COMPILER_LESS,
    };
    scene.state.samplers[1].format = format;

    check(&scene, row, row->kind & COMPARES ? -0x1p-14f : 0);
    if (row->kind & COMPARES)
        check(&scene, row, 0x1p-14f);
    scene_finish(&scene);
    device_resource_unref(texture);
    util_text_finish(&text);
}

int run_texture_tests(void)
{
    struct CMUnitTest texture[UTIL_COUNT(rows)];
    for (size_t i = 0; i < UTIL_COUNT(rows); i++)
        texture[i] =
            (struct CMUnitTest){rows[i].instruction, test_row, .initial_state = (void *)&rows[i]};
    return cmocka_run_group_tests(texture, NULL, NULL);
}
