/* The fixed functions that all families share, against values worked out from OpenGL's rules. */
#include "tools/vgpu/units/raster.h"
#include "tools/vgpu/units/texture.h"

#include <math.h>
#include <stdarg.h>

#include <cmocka.h>

#define SIDE 32

static unsigned hits[SIDE][SIDE][4];
static float weights[SIDE][SIDE][2];

static void record(void *context UTIL_UNUSED, const struct vgpu_quad *quad)
{
    for (int pixel = 0; pixel < 4; pixel++) {
        int x = quad->x + pixel % 2, y = quad->y + pixel / 2;
        util_for_each_bit (sample, quad->coverage[pixel]) {
            assert_true(x >= 0 && x < SIDE && y >= 0 && y < SIDE);
            hits[y][x][sample]++;
            weights[y][x][0] = quad->weights[0][pixel];
            weights[y][x][1] = quad->weights[1][pixel];
        }
    }
}

static struct vgpu_raster start(unsigned samples)
{
    memset(hits, 0, sizeof(hits));
    return (struct vgpu_raster){.scale = {SIDE / 2.0f, SIDE / 2.0f, 0.5f},
                                .offset = {SIDE / 2.0f, SIDE / 2.0f, 0.5f},
                                .scissor = {0, 0, SIDE, SIDE},
                                .clip_sides = true,
                                .clip_near = true,
                                .subpixel_bits = 8,
                                .samples = samples,
                                .line_width = 1,
                                .quad = record};
}

static void triangle(const struct vgpu_raster *raster, const struct vgpu_vertex *a,
                     const struct vgpu_vertex *b, const struct vgpu_vertex *c)
{
    vgpu_rasterize(raster, (const struct vgpu_vertex *[]){a, b, c}, 3);
}

static struct vgpu_vertex at(float x, float y)
{
    return (struct vgpu_vertex){.position = {2 * x / SIDE - 1, 2 * y / SIDE - 1, 0, 1}};
}

static void a_fan_covers_each_sample_once(void **state UTIL_UNUSED)
{
    for (unsigned round = 0; round < 120; round++) {
        struct vgpu_raster raster = start(round % 2 ? 4 : 1);
        raster.bottom_edge_rule = round % 3 == 0;
        float reach = round < 60 ? 0.5f : 1e6f;
        struct vgpu_vertex centre = at((float)(round * 7 % 61) / 2, (float)(round * 11 % 59) / 2);
        struct vgpu_vertex rim[] = {at(-reach, -reach), at(SIDE + reach, -reach),
                                    at(SIDE + reach, SIDE + reach), at(-reach, SIDE + reach)};
        for (unsigned i = 0; i < 4; i++)
            triangle(&raster, &centre, &rim[i], &rim[(i + 1) % 4]);
        for (unsigned i = 0; i < SIDE * SIDE * raster.samples; i++)
            assert_int_equal(hits[i % SIDE][i / SIDE % SIDE][i / SIDE / SIDE], 1);
    }
}

/* The weights must lead back to the pixel, though one vertex is behind the eye. */
static void clipping_keeps_the_weights(void **state UTIL_UNUSED)
{
    const struct vgpu_vertex corners[] = {{.position = {-2, -1, 0, 2}},
                                          {.position = {3, -2, 1, 3}},
                                          {.position = {0.2f, 1, -2, -0.5f}}};
    struct vgpu_raster raster = start(1);
    unsigned covered = 0;
    triangle(&raster, &corners[0], &corners[1], &corners[2]);
    for (unsigned i = 0; i < SIDE * SIDE; i++) {
        unsigned x = i % SIDE, y = i / SIDE;
        float position[4];
        if (!hits[y][x][0])
            continue;
        covered++;
        for (unsigned j = 0; j < 4; j++)
            position[j] = corners[0].position[j] * (1 - weights[y][x][0] - weights[y][x][1]) +
                          corners[1].position[j] * weights[y][x][0] +
                          corners[2].position[j] * weights[y][x][1];
        assert_float_equal((position[0] / position[3] + 1) * SIDE / 2, (float)x + 0.5f, 0.01);
        assert_float_equal((position[1] / position[3] + 1) * SIDE / 2, (float)y + 0.5f, 0.01);
        assert_true(position[2] >= -position[3] - 0.01f);
    }
    assert_true(covered > 100);
    raster = start(1);
    triangle(&raster, &corners[0], &corners[1], &(struct vgpu_vertex){.position = {NAN, 0, 0, 1}});
    assert_memory_equal(hits, (unsigned[SIDE][SIDE][4]){0}, sizeof(hits));
}

static void lines_leave_out_their_last_pixel(void **state UTIL_UNUSED)
{
    const struct vgpu_vertex corners[] = {at(2.5f, 2.5f), at(9.5f, 2.5f), at(9.5f, 7.5f),
                                          at(2.5f, 7.5f)};
    for (int bottom = 0; bottom < 2; bottom++) {
        struct vgpu_raster raster = start(1);
        raster.bottom_edge_rule = bottom;
        for (unsigned i = 0; i < 4; i++)
            vgpu_rasterize(&raster,
                           (const struct vgpu_vertex *[]){&corners[i], &corners[(i + 1) % 4]}, 2);
        for (unsigned y = 0; y < SIDE; y++)
            for (unsigned x = 0; x < SIDE; x++)
                assert_int_equal(hits[y][x][0], x >= 2 && x <= 9 && y >= 2 && y <= 7 &&
                                                    (x == 2 || x == 9 || y == 2 || y == 7));
    }
}

static void halves_convert_exactly(void **state UTIL_UNUSED)
{
    for (uint32_t half = 0; half < 0x7c00; half++) {
        int exponent = (int)(half >> 10);
        float value =
            ldexpf((float)((half & 1023) + (exponent ? 1024 : 0)), UTIL_MAX(exponent, 1) - 25);
        float tie = value + ldexpf(1, UTIL_MAX(exponent, 1) - 26);
        assert_true(vgpu_from_half(half) == value && vgpu_from_half(half | 0x8000) == -value);
        assert_int_equal(vgpu_to_half(-value), half | 0x8000);
        assert_int_equal(vgpu_to_half(tie), half + half % 2);
        assert_int_equal(vgpu_to_half(nextafterf(tie, 0)), half);
    }
    assert_true(isinf(vgpu_round_to_half(1e9f)) && isnan(vgpu_round_to_half(NAN)));
}

static void blends_into_a_packed_format(void **state UTIL_UNUSED)
{
    const struct vgpu_format format = {VGPU_UNORM, {5, 6, 5}, {2, 1, 0}, false};
    const struct vgpu_blend_function over = {VGPU_ADD, VGPU_SOURCE_ALPHA,
                                             VGPU_SOURCE_ALPHA | VGPU_ONE_MINUS};
    struct vgpu_blend blend = {.enabled = true, .color = over, .alpha = over, .write_mask = 13};
    uint16_t pixel = 5 << 5 | 31;
    vgpu_write_color(&blend, &format, &pixel, (union vgpu_value[]){{2}, {1}, {0}, {0.25f}}, NULL);
    assert_int_equal(pixel, 8 << 11 | 5 << 5 | 23);
}

static void stencil_follows_the_depth_test(void **state UTIL_UNUSED)
{
    const struct vgpu_depth_stencil tests = {
        .depth_test = true,
        .depth_write = true,
        .stencil_test = true,
        .depth_function = VGPU_LESS,
        .front = {VGPU_GREATER, VGPU_INVERT, VGPU_INCREMENT, VGPU_REPLACE, 5, 0xff, 0x0f}};
    uint32_t depth = 100;
    uint8_t stencil = 3;
    assert_false(vgpu_test_sample(&tests, true, 100, &depth, &stencil));
    assert_int_equal(stencil, 4);
    assert_true(vgpu_test_sample(&tests, true, 99, &depth, &stencil));
    assert_false(vgpu_test_sample(&tests, true, 1, &depth, &stencil));
    assert_int_equal(stencil, 10);
    assert_int_equal(depth, 99);
}

static void filters_and_wraps(void **state UTIL_UNUSED)
{
    float texels[] = {0, 1, 2, 3, 10};
    struct vgpu_binding memory = {0, sizeof(texels), (uint8_t *)texels, VGPU_READ, {0}};
    struct vgpu_job job = {.bindings = &memory, .binding_count = 1};
    struct vgpu_texture texture = {
        .format = {VGPU_FLOAT, {32}, {0}, false},
        .dimensions = 2,
        .level_count = 2,
        .levels = {{.width = 2, .height = 2, .depth = 1, .row_pitch = 8},
                   {.address = 16, .width = 1, .height = 1, .depth = 1}}};
    static const struct {
        enum vgpu_wrap wrap;
        float s, lod, expected;
    } cases[] = {{VGPU_REPEAT, 0.5f, 0, 0.5f},        {VGPU_REPEAT, 1.125f, 0, 0.25f},
                 {VGPU_MIRROR, 1.375f, 0, 0.75f},     {VGPU_CLAMP_TO_EDGE, 7, 0, 1},
                 {VGPU_CLAMP_TO_BORDER, 1, 0, 50.5f}, {VGPU_CLAMP, 7, 0, 50.5f},
                 {VGPU_REPEAT, 0.75f, 0.25f, 3.25f},  {VGPU_REPEAT, 0.75f, 9, 10}};
    for (size_t i = 0; i < UTIL_COUNT(cases); i++) {
        struct vgpu_sampler sampler = {.wrap = {cases[i].wrap},
                                       .magnify_linear = true,
                                       .mipmap = VGPU_MIPMAP_LINEAR,
                                       .max_lod = 9,
                                       .border = {{100}}};
        union vgpu_value result[4];
        vgpu_texture_sample(
            &job, &texture, &sampler,
            &(struct vgpu_lookup){.coord = {cases[i].s, 0.25f}, .lod = cases[i].lod}, result);
        assert_float_equal(result[0].f, cases[i].expected, 1e-6);
    }
    assert_float_equal(vgpu_texture_lod(&texture, &(struct vgpu_sampler){0}, (float[3]){0},
                                        (float[3]){2.4f, 3.2f}, (float[3]){0, 1}),
                       3, 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fan_covers_each_sample_once),
        cmocka_unit_test(clipping_keeps_the_weights),
        cmocka_unit_test(lines_leave_out_their_last_pixel),
        cmocka_unit_test(halves_convert_exactly),
        cmocka_unit_test(blends_into_a_packed_format),
        cmocka_unit_test(stencil_follows_the_depth_test),
        cmocka_unit_test(filters_and_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
