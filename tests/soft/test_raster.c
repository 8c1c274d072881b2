/* Which pixels primitives cover, against the specification's rules applied to each pixel. */
#include "tests/soft/scene.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct scene scene;
static struct picture observed, expected;

static int begin(void **setting)
{
    scene_begin(&scene, *setting, UTIL_FORMAT_R8G8B8A8, 1);
    scene_add_colors(&scene);
    memset(&expected, 0, sizeof(expected));
    return 0;
}

static int end(void **state UTIL_UNUSED)
{
    scene_end(&scene);
    return 0;
}

static void check(void)
{
    scene_read(&scene, &observed);
    assert_pictures_equal(&observed, &expected);
    memset(&expected, 0, sizeof(expected));
    scene_clear(&scene, NULL, 0, 0);
}

static bool in_scissor(int x, int y)
{
    struct device_rect rect = scene.bindings.dynamic.scissor;
    return x >= rect.x && y >= rect.y && x < rect.x + rect.width && y < rect.y + rect.height;
}

/* 1 or -1, by winding, for a sample inside. It is moved a little right, and less still up. */
static int winding(int64_t corners[3][2], int64_t x, int64_t y)
{
    int sum = 0;
    for (int i = 0; i < 3; i++) {
        const int64_t *from = corners[i], *to = corners[(i + 1) % 3];
        int64_t side = (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
        if (!side)
            side = from[1] != to[1] ? from[1] - to[1] : to[0] - from[0];
        sum += (side > 0) - (side < 0);
    }
    return sum / 3;
}

/* Half of them have corners on pixel centres and borders, where ties are. */
static void random_triangle(int32_t reach, int64_t corners[3][2], struct vertex *vertices)
{
    int64_t x = random_int(0, WIDTH * 256), y = random_int(0, HEIGHT * 256);
    int64_t grid = random_int(0, 1) ? ~INT64_C(127) : ~INT64_C(0);
    for (int i = 0; i < 3; i++) {
        corners[i][0] = (x + random_int(-reach, reach)) & grid;
        corners[i][1] = (y + random_int(-reach, reach)) & grid;
        vertices[i] = scene_vertex(corners[i][0], corners[i][1]);
    }
}

static void triangles_cover_the_right_pixels(void **state UTIL_UNUSED)
{
    enum { COUNT = 50 };
    static const int32_t reaches[] = {200, 900, 4000, 30000, 400000, 3000000};
    for (unsigned round = 0; round < 3 * UTIL_COUNT(reaches); round++) {
        struct device_dynamic_state *dynamic = &scene.bindings.dynamic;
        dynamic->cull = (uint8_t)(round / UTIL_COUNT(reaches));
        if (dynamic->cull)
            dynamic->scissor = (struct device_rect){random_int(0, 40), random_int(0, 40),
                                                    random_int(1, 100), random_int(1, 90)};
        int culled = dynamic->cull == DEVICE_CULL_FRONT ? 1 : dynamic->cull ? -1 : 0;
        struct vertex vertices[3 * COUNT];
        for (int i = 0; i < COUNT; i++) {
            int64_t corners[3][2];
            random_triangle(reaches[round % UTIL_COUNT(reaches)], corners, &vertices[3 * i]);
            for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
                int x = pixel % WIDTH, y = pixel / WIDTH;
                int inside = winding(corners, x * 256 + 128, y * 256 + 128);
                expected.pixels[y][x] += inside && inside != culled && in_scissor(x, y);
            }
        }
        scene_draw(&scene, DEVICE_TRIANGLES, vertices, 3 * COUNT);
        check();
    }
}

static void samples_are_covered_one_by_one(void **setting)
{
    static const int places[4][2] = {{96, 32}, {224, 96}, {32, 160}, {160, 224}};
    scene_begin(&scene, *setting, UTIL_FORMAT_R8G8B8A8, 4);
    scene_add_colors(&scene);
    memset(&expected, 0, sizeof(expected));
    for (int i = 0; i < 60; i++) {
        int64_t corners[3][2];
        struct vertex vertices[3];
        random_triangle(200 << i % 10, corners, vertices);
        for (int corner = 0; corner < 3; corner++)
            vertices[corner].value[0] = 4.0F / 255;
        unsigned mask = scene.bindings.dynamic.sample_mask =
            i % 3 ? 15 : (uint8_t)random_int(0, 15);
        scene_draw(&scene, DEVICE_TRIANGLES, vertices, 3);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
            int x = pixel % WIDTH, y = pixel / WIDTH;
            util_for_each_bit (sample, mask)
                expected.pixels[y][x] +=
                    winding(corners, x * 256 + places[sample][0], y * 256 + places[sample][1]) != 0;
        }
    }
    check();
}

/* A fan around the view, whose rim is far past the guard band and has very different w. */
static void clipped_neighbours_leave_no_gap_and_no_overlap(void **state UTIL_UNUSED)
{
    enum { RIM = 40 };
    for (int round = 0; round < 20; round++) {
        struct vertex fan[RIM + 2] = {scene_vertex(random_int(0, 30000), random_int(0, 30000))};
        for (int i = 0; i < RIM; i++) {
            float angle = ((float)i + random_float(0, 0.9F)) * 2 * (float)M_PI / RIM;
            float w = exp2f(random_float(-10, 10)), radius = w * exp2f(random_float(5, 20));
            fan[i + 1] =
                (struct vertex){{radius * cosf(angle), radius * sinf(angle), 0, w}, {1.0F / 255}};
        }
        fan[RIM + 1] = fan[1];
        scene_draw(&scene, DEVICE_TRIANGLE_FAN, fan, RIM + 2);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            expected.pixels[pixel / WIDTH][pixel % WIDTH] = 1;
        check();
    }
}

static void positions_that_are_not_finite_draw_nothing(void **state UTIL_UNUSED)
{
    for (int i = 0; i < 8; i++) {
        struct vertex vertices[] = {scene_vertex(0, 0), scene_vertex(30000, 0),
                                    scene_vertex(0, 30000)};
        vertices[1].position[i % 4] = i < 4 ? NAN : -INFINITY;
        scene_draw(&scene, DEVICE_TRIANGLES, vertices, 3);
        scene_draw(&scene, DEVICE_LINES, vertices, 2);
        scene_draw(&scene, DEVICE_POINTS, &vertices[1], 1);
    }
    check();
}

/* The segment meets the diamond if some point of it is nearer than a half, in the 1-norm. That
 * distance is least at an end, or where the segment crosses an axis. */
static bool exits_diamond(const double from[2], const double to[2])
{
    if (fabs(to[0]) + fabs(to[1]) < 128)
        return false;
    double places[] = {0, from[0] / (from[0] - to[0]), from[1] / (from[1] - to[1])};
    for (int i = 0; i < 3; i++) {
        double t = places[i];
        if (t >= 0 && t <= 1 &&
            fabs(from[0] + t * (to[0] - from[0])) + fabs(from[1] + t * (to[1] - from[1])) < 128)
            return true;
    }
    return false;
}

static void expect_line(int64_t ends[2][2], int width)
{
    int minor = llabs(ends[1][0] - ends[0][0]) >= llabs(ends[1][1] - ends[0][1]);
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
        int at[] = {pixel % WIDTH, pixel / WIDTH};
        double moved[2][2];
        for (int i = 0; i < 4; i++) {
            int end = i / 2, axis = i % 2;
            int64_t centre = at[axis] * 256 + 128 + (axis == minor ? (width - 1) * 128 : 0);
            moved[end][axis] = (double)(ends[end][axis] - centre) - (axis ? 1e-11 : 1e-6);
        }
        for (int i = 0; i < width && exits_diamond(moved[0], moved[1]); i++, at[minor]++)
            expected.pixels[at[1]][at[0]]++;
    }
}

static void lines_follow_the_diamond_exit_rule(void **state UTIL_UNUSED)
{
    for (int i = 0; i < 300; i++) {
        int32_t reach = i % 3 ? 600 : 12000, width = i % 4 ? 1 : random_int(2, 5);
        int64_t ends[2][2], grid = i % 5 < 2 ? ~INT64_C(63) : ~INT64_C(0);
        for (int j = 0; j < 4; j++)
            ends[j / 2][j % 2] = (64 * 256 + random_int(-reach, reach)) & grid;
        /* Along a diamond's side, the perturbation decides by a margin that a double lacks. */
        if (llabs(ends[1][0] - ends[0][0]) == llabs(ends[1][1] - ends[0][1]))
            continue;
        scene.bindings.dynamic.line_width = (float)width;
        scene_draw(&scene, DEVICE_LINES,
                   (struct vertex[]){scene_vertex(ends[0][0], ends[0][1]),
                                     scene_vertex(ends[1][0], ends[1][1])},
                   2);
        expect_line(ends, width);
        check();
    }
}

static void points_are_squares_that_the_viewport_cuts(void **state UTIL_UNUSED)
{
    scene_use(&scene, NULL, "void main() { gl_FragColor = vec4(1.0 / 255.0, 0, 0, 0); }");
    scene.bindings.dynamic.viewport = (struct device_rect){32, 32, 64, 64};
    for (int i = 0; i < 100; i++) {
        int x = random_int(24 * 4, 104 * 4), y = random_int(24 * 4, 104 * 4),
            size = random_int(1, 40);
        struct vertex point = {{(float)x / 128 - 2, (float)y / 128 - 2, 0, 1},
                               {0, 0, 0, (float)size}};
        scene_draw(&scene, DEVICE_POINTS, &point, 1);
        for (int pixel = 0; pixel < 64 * 64; pixel++) {
            int column = 32 + pixel % 64, row = 32 + pixel / 64;
            int dx = column * 4 + 2 - x, dy = row * 4 + 2 - y;
            expected.pixels[row][column] +=
                dx >= -2 * size && dx < 2 * size && dy >= -2 * size && dy < 2 * size;
        }
    }
    check();
}

/* A floor that passes under the eye. Its varying is its own position, which a ray can find too. */
static void varyings_are_perspective_correct_across_the_near_plane(void **state UTIL_UNUSED)
{
    struct vertex floor[4];
    for (int i = 0; i < 4; i++) {
        float x = i & 1 ? 50 : -50, distance = i & 2 ? 16 : -3;
        floor[i] = (struct vertex){{x, -1, distance - 3, distance}, {x / 16 + 1, distance / 16}};
    }
    scene_draw(&scene, DEVICE_TRIANGLE_STRIP, floor, 4);
    scene_read(&scene, &observed);
    for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
        int x = pixel % WIDTH, y = pixel / WIDTH;
        double distance = -1 / ((y + 0.5) / 128 - 1), across = ((x + 0.5) / 128 - 1) * distance;
        bool seen = distance >= 1.5 && distance <= 16;
        assert_near(observed.pixels[y][x] & 255, seen * fmin(across / 16 + 1, 1) * 255, 0.6);
        assert_near(observed.pixels[y][x] >> 8, seen * distance / 16 * 255, 0.6);
    }
}

#define TEST(function, setting)                                                                    \
    {                                                                                              \
#function " " #setting, function, begin, end, setting                                      \
    }

int main(void)
{
    char narrow[32];
    snprintf(narrow, sizeof(narrow), "DRMSHADER_ISA=%s", compiler_isa_name(COMPILER_ISA_BASELINE));
    static char many_threads[] = "DRMSHADER_THREADS=5";
    const struct CMUnitTest tests[] = {
        TEST(triangles_cover_the_right_pixels, many_threads),
        TEST(triangles_cover_the_right_pixels, narrow),
        cmocka_unit_test_teardown(samples_are_covered_one_by_one, end),
        cmocka_unit_test_prestate_setup_teardown(samples_are_covered_one_by_one, NULL, end, narrow),
        TEST(clipped_neighbours_leave_no_gap_and_no_overlap, NULL),
        TEST(positions_that_are_not_finite_draw_nothing, NULL),
        TEST(lines_follow_the_diamond_exit_rule, NULL),
        TEST(points_are_squares_that_the_viewport_cuts, NULL),
        TEST(varyings_are_perspective_correct_across_the_near_plane, NULL),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
