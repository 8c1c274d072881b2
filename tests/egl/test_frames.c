/* What a window's frames hold when they reach the compositor. */
#include "tests/egl/window.h"

static const struct compositor_options ordinary;

TEST(frames_arrive_upright_in_each_format)
{
    static const struct {
        EGLint bits;
        uint32_t format, mask, red, blue;
    } formats[] = {
        {32, WL_SHM_FORMAT_ARGB8888, 0xffffffff, RED, BLUE},
        {24, WL_SHM_FORMAT_XRGB8888, 0xffffff, 0xff0000, 0xff},
        {16, WL_SHM_FORMAT_RGB565, 0xffff, 0xf800, 0x1f},
    };
    struct window window = window_open(ordinary);
    for (size_t i = 0; i < UTIL_COUNT(formats); i++) {
        for (EGLint samples = 0; samples <= 4; samples += 4) {
            window_use_config(&window, find_config(window.display, formats[i].bits, 16, 0, samples),
                              NULL);
            for (int frame = 0; frame < 3; frame++) {
                clear_to(RED);
                clear_rectangle(BLUE, WINDOW_WIDTH - 1, 0, 1, 1);
                assert_int_equal(read_pixel(WINDOW_WIDTH - 1, 0), BLUE);
                struct compositor_record seen = window_swap(&window);
                assert_int_equal(seen.format, formats[i].format);
                assert_int_equal(seen.top_left & formats[i].mask, formats[i].red);
                assert_int_equal(seen.bottom_right & formats[i].mask, formats[i].blue);
            }
        }
    }
    window_use_config(&window, find_config(window.display, 32, 0, 0, 0),
                      INTS(EGL_PRESENT_OPAQUE_EXT, EGL_TRUE));
    assert_int_equal(window_swap(&window).format, WL_SHM_FORMAT_XRGB8888);
    window_close(&window);
}

TEST(only_the_compositors_formats_are_for_windows)
{
    struct window window = window_open((struct compositor_options){.no_rgb565 = true});
    EGLConfig config = find_config(window.display, 16, 0, 0, 0);
    assert_false(config_value(window.display, config, EGL_SURFACE_TYPE) & EGL_WINDOW_BIT);
    assert_refused(eglCreatePlatformWindowSurface(window.display, config, window.native, NULL),
                   EGL_BAD_MATCH);
    window_close(&window);
}

TEST(a_frames_size_is_fixed_at_its_first_draw)
{
    struct window window = window_open(ordinary);
    wl_egl_window_resize(window.native, 30, 20, 0, 0);
    assert_int_equal(surface_value(window.display, window.surface, EGL_WIDTH), 30);
    clear_to(RED);
    wl_egl_window_resize(window.native, 90, 80, 0, 0);
    assert_int_equal(surface_value(window.display, window.surface, EGL_WIDTH), 30);
    struct compositor_record seen = window_swap(&window);
    assert_true(seen.width == 30 && seen.height == 20 && seen.one_color);
    int width, height;
    wl_egl_window_get_attached_size(window.native, &width, &height);
    assert_true(width == 30 && height == 20);
    assert_int_equal(surface_value(window.display, window.surface, EGL_HEIGHT), 20);
    clear_to(RED);
    assert_int_equal(surface_value(window.display, window.surface, EGL_HEIGHT), 80);
    assert_int_equal(window_swap(&window).width, 90);
    window_close(&window);
}

TEST(a_resize_on_every_frame_never_tears)
{
    struct window window = window_open(ordinary);
    for (int frame = 0; frame < 300; frame++) {
        int width = 1 + frame * 37 % 150, height = 1 + frame * 53 % 140;
        wl_egl_window_resize(window.native, width, height, 0, 0);
        assert_true(eglSwapInterval(window.display, frame / 150));
        clear_to(BLUE + (frame << 8));
        assert_true(eglSwapBuffers(window.display, window.surface));
        /* In between, it runs ahead of the compositor. */
        if (frame % 7 == 0) {
            struct compositor_record seen = window_seen(&window);
            assert_true(seen.width == width && seen.height == height && seen.one_color);
            assert_int_equal(seen.top_left, BLUE + (frame << 8));
            assert_in_range(seen.buffers_alive, 1, 4);
        }
    }
    window_close(&window);
}

TEST(a_resize_moves_the_window_once)
{
    for (uint32_t version = 4; version <= 5; version++) {
        struct window window = window_open((struct compositor_options){.version = version});
        wl_egl_window_resize(window.native, 80, 60, -10, 3);
        struct compositor_record seen = window_swap(&window);
        assert_true(seen.offset_x == -10 && seen.offset_y == 3);
        seen = window_swap(&window);
        assert_true(seen.offset_x == 0 && seen.offset_y == 0);
        window_close(&window);
    }
}

TEST(a_window_that_is_too_large_can_shrink_again)
{
    struct window window = window_open(ordinary);
    wl_egl_window_resize(window.native, INT32_MAX, INT32_MAX, 0, 0);
    clear_to(RED);
    assert_refused(eglSwapBuffers(window.display, window.surface), EGL_BAD_ALLOC);
    wl_egl_window_resize(window.native, 8, 8, 0, 0);
    clear_to(GREEN);
    assert_int_equal(window_swap(&window).top_left, GREEN);
    window_close(&window);
}

TEST(the_age_names_the_frame_that_a_buffer_holds)
{
    struct window window = window_open(ordinary);
    unsigned reused = 0;
    for (EGLint frame = 0; frame < 60; frame++) {
        EGLint age = surface_value(window.display, window.surface, EGL_BUFFER_AGE_EXT);
        assert_in_range(age, 0, frame);
        if (age)
            assert_int_equal(read_pixel(5, 5), RED + frame - age);
        reused += age > 0;
        clear_to(RED + frame);
        assert_true(eglSwapBuffers(window.display, window.surface));
    }
    assert_in_range(window_seen(&window).buffers_seen, 2, 4);
    assert_in_range(reused, 56, 58);
    wl_egl_window_resize(window.native, 9, 9, 0, 0);
    assert_int_equal(surface_value(window.display, window.surface, EGL_BUFFER_AGE_EXT), 0);
    window_close(&window);
}

TEST(a_preserved_frame_is_kept)
{
    struct window window = window_open(ordinary);
    assert_true(
        eglSurfaceAttrib(window.display, window.surface, EGL_SWAP_BEHAVIOR, EGL_BUFFER_PRESERVED));
    clear_to(RED);
    window_swap(&window);
    clear_rectangle(BLUE, WINDOW_WIDTH - 1, 0, 1, 1);
    for (int frame = 0; frame < 3; frame++) {
        assert_int_equal(surface_value(window.display, window.surface, EGL_BUFFER_AGE_EXT), 1);
        struct compositor_record seen = window_swap(&window);
        assert_true(seen.top_left == RED && seen.bottom_right == BLUE);
    }
    window_close(&window);
}

static struct compositor_record swap_damage(struct window *window, const EGLint *rects,
                                            EGLint count)
{
    assert_true(FUNCTION(PFNEGLSWAPBUFFERSWITHDAMAGEKHRPROC, "eglSwapBuffersWithDamageKHR")(
        window->display, window->surface, rects, count));
    return window_seen(window);
}

TEST(damage_is_flipped_and_clipped)
{
    static const EGLint rects[][4] = {
        {1, 2, 3, 4}, {-5, 40, INT32_MAX, INT32_MAX}, {70, 0, 5, 5}, {3, 3, -1, 9}};
    static const int32_t expected[][4] = {{1, 44, 3, 4}, {0, 0, 70, 10}}, all[] = {0, 0, 70, 50};
    static const EGLint many[4 * 1000];
    struct window window = window_open(ordinary);
    struct compositor_record seen = swap_damage(&window, rects[0], UTIL_COUNT(rects));
    assert_true(seen.damage_in_buffer && seen.damage_count == 2);
    assert_memory_equal(seen.damage, expected, sizeof(expected));
    seen = swap_damage(&window, NULL, 0);
    assert_memory_equal(seen.damage, all, sizeof(all));
    seen = swap_damage(&window, many, UTIL_COUNT(many) / 4);
    assert_memory_equal(seen.damage, all, sizeof(all));
    window_close(&window);

    window = window_open((struct compositor_options){.version = 1});
    seen = swap_damage(&window, rects[0], 1);
    assert_true(!seen.damage_in_buffer && seen.damage[0][2] == INT32_MAX);
    window_close(&window);
}

TEST(a_damage_region_follows_the_age_once_a_frame)
{
    PFNEGLSETDAMAGEREGIONKHRPROC set =
        FUNCTION(PFNEGLSETDAMAGEREGIONKHRPROC, "eglSetDamageRegionKHR");
    struct window window = window_open(ordinary);
    EGLint rect[] = {0, 0, 4, 4};
    for (int frame = 0; frame < 2; frame++) {
        assert_refused(set(window.display, window.surface, rect, 1), EGL_BAD_ACCESS);
        surface_value(window.display, window.surface, EGL_BUFFER_AGE_KHR);
        assert_refused(set(window.display, window.surface, NULL, 1), EGL_BAD_PARAMETER);
        assert_true(set(window.display, window.surface, rect, 1));
        assert_refused(set(window.display, window.surface, rect, 1), EGL_BAD_ACCESS);
        window_swap(&window);
    }
    window_close(&window);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_arrive_upright_in_each_format),
        cmocka_unit_test(only_the_compositors_formats_are_for_windows),
        cmocka_unit_test(a_frames_size_is_fixed_at_its_first_draw),
        cmocka_unit_test(a_resize_on_every_frame_never_tears),
        cmocka_unit_test(a_resize_moves_the_window_once),
        cmocka_unit_test(a_window_that_is_too_large_can_shrink_again),
        cmocka_unit_test(the_age_names_the_frame_that_a_buffer_holds),
        cmocka_unit_test(a_preserved_frame_is_kept),
        cmocka_unit_test(damage_is_flipped_and_clipped),
        cmocka_unit_test(a_damage_region_follows_the_age_once_a_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
