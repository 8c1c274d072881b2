/* Waiting, threads and destruction on Wayland. A wait that should not happen ends in the test's
 * time limit, and memory is poisoned when it is freed. */
#include "tests/egl/window.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static const struct compositor_options ordinary;

static bool draw_frames(const struct window *window, unsigned count)
{
    bool swapped = true;
    for (unsigned frame = 1; frame <= count; frame++) {
        clear_to(RED + frame);
        swapped &= eglSwapBuffers(window->display, window->surface);
    }
    return swapped;
}

TEST(a_missing_compositor_is_an_error)
{
    setenv("WAYLAND_DISPLAY", "/dev/null/none", true);
    unsetenv("WAYLAND_SOCKET");
    assert_refused(eglInitialize(eglGetPlatformDisplay(EGL_PLATFORM_WAYLAND_KHR, NULL, NULL), 0, 0),
                   EGL_NOT_INITIALIZED);
    struct window window = window_connect((struct compositor_options){.no_shm = true});
    assert_refused(eglInitialize(eglGetDisplay(window.connection), NULL, NULL),
                   EGL_NOT_INITIALIZED);
    window_close(&window);
}

static void on_done(void *data, struct wl_callback *callback, UTIL_UNUSED uint32_t time)
{
    *(bool *)data = true;
    wl_callback_destroy(callback);
}

TEST(the_programs_queue_is_never_dispatched)
{
    static const struct wl_callback_listener listener = {on_done};
    struct window window = window_connect(ordinary);
    bool done = false;
    wl_callback_add_listener(wl_display_sync(window.connection), &listener, &done);
    window.display = open_display(EGL_PLATFORM_WAYLAND_EXT, window.connection);
    window.context = create_context(window.display, NULL);
    window_use_config(&window, find_config(window.display, 32, 0, 0, 0), NULL);
    assert_true(draw_frames(&window, 20));
    eglSwapInterval(window.display, 1);
    assert_true(draw_frames(&window, 20));
    assert_true(eglTerminate(window.display));
    assert_false(done);
    wl_display_dispatch_pending(window.connection);
    assert_true(done);
    window_close(&window);
}

TEST(interval_0_runs_ahead_of_a_busy_compositor)
{
    struct window window = window_open(ordinary);
    compositor_pause(window.compositor);
    bool swapped = draw_frames(&window, 4);
    compositor_resume(window.compositor);
    assert_true(swapped && draw_frames(&window, 200));
    struct compositor_record seen = window_seen(&window);
    assert_true(seen.commits == 204 && seen.buffers_seen == 4 && seen.frame_requests == 0);
    window_close(&window);
}

TEST(a_hidden_window_does_not_block)
{
    struct window window = window_open((struct compositor_options){.hidden = true});
    eglSwapInterval(window.display, 1);
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    assert_true(draw_frames(&window, 4));
    clock_gettime(CLOCK_MONOTONIC, &end);
    /* Three of them waited 100 ms for the callback. No load can make that shorter. */
    assert_true((end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000 > 290);
    assert_int_equal(window_seen(&window).frame_requests, 1);

    /* If these waited as well, they would take 200 seconds. */
    eglSwapInterval(window.display, 0);
    assert_true(draw_frames(&window, 2000));

    compositor_show(window.compositor);
    eglSwapInterval(window.display, 1);
    for (unsigned frame = 1; frame <= 5; frame++) {
        window_seen(&window);
        assert_int_equal(window_swap(&window).frame_requests, 1 + frame);
    }
    window_close(&window);
}

TEST(buffers_that_are_never_released_are_never_reused)
{
    struct window window =
        window_open((struct compositor_options){.hidden = true, .never_releases = true});
    assert_true(draw_frames(&window, 40));
    struct compositor_record seen = window_seen(&window);
    assert_true(seen.buffers_seen == 40 && seen.top_left == RED + 40);
    assert_in_range(seen.buffers_alive, 1, 6);
    window_close(&window);
}

static _Atomic bool finished;

static void *render(void *data)
{
    const struct window *window = data;
    bool drawn = eglMakeCurrent(window->display, window->surface, window->surface, window->context);
    for (EGLint interval = 0; interval <= 1; interval++)
        drawn = drawn && eglSwapInterval(window->display, interval) && draw_frames(window, 100);
    finished = true;
    return drawn ? data : NULL;
}

static pthread_t start_rendering(struct window *window)
{
    pthread_t thread;
    finished = false;
    eglReleaseThread();
    assert_int_equal(pthread_create(&thread, NULL, render, window), 0);
    return thread;
}

static bool finish_rendering(pthread_t thread)
{
    void *result;
    pthread_join(thread, &result);
    return result;
}

/* As Qt does: a tiny surface without a role on one thread, which also reads the socket. */
TEST(another_thread_renders_while_this_one_reads)
{
    struct window window = window_open(ordinary);
    pthread_t thread = start_rendering(&window);
    struct window tiny = window;
    tiny.wayland_surface = wl_compositor_create_surface(window.factory);
    tiny.native = wl_egl_window_create(tiny.wayland_surface, 1, 1);
    tiny.context = create_context(window.display, window.context);
    tiny.surface = EGL_NO_SURFACE;
    window_use_config(&tiny, find_config(window.display, 32, 0, 0, 0), NULL);
    clear_to(GREEN);
    while (!finished) {
        while (wl_display_prepare_read(window.connection) != 0)
            wl_display_dispatch_pending(window.connection);
        struct pollfd socket = {.fd = wl_display_get_fd(window.connection), .events = POLLIN};
        if (poll(&socket, 1, 20) > 0)
            wl_display_read_events(window.connection);
        else
            wl_display_cancel_read(window.connection);
    }
    assert_true(finish_rendering(thread));
    assert_int_equal(read_pixel(0, 0), GREEN);
    assert_int_equal(window_seen(&window).commits, 200);
    wl_egl_window_destroy(tiny.native);
    wl_surface_destroy(tiny.wayland_surface);
    window_close(&window);
}

TEST(a_waiting_swap_holds_up_no_other_thread)
{
    struct window window = window_open(ordinary);
    compositor_pause(window.compositor);
    pthread_t thread = start_rendering(&window);
    while (count_mappings("memfd:drmshader") < 4)
        sched_yield();
    poll(NULL, 0, 50);
    /* It now waits for the compositor, which waits for us. */
    assert_int_equal(surface_value(window.display, window.surface, EGL_WIDTH), WINDOW_WIDTH);
    assert_true(eglMakeCurrent(window.display, NULL, NULL, create_context(window.display, NULL)));
    wl_egl_window_destroy(window.native);
    window.native = NULL;
    assert_false(finished);
    compositor_resume(window.compositor);
    assert_false(finish_rendering(thread));
    window_close(&window);
}

TEST(a_window_has_one_surface)
{
    struct window window = window_open(ordinary);
    EGLConfig config = find_config(window.display, 32, 0, 0, 0);
    assert_refused(eglCreatePlatformWindowSurface(window.display, config, window.native, NULL),
                   EGL_BAD_ALLOC);
    assert_refused(eglCreatePlatformWindowSurface(window.display, config, NULL, NULL),
                   EGL_BAD_NATIVE_WINDOW);
    assert_int_equal(window_swap(&window).commits, 1);
    window_close(&window);
}

TEST(a_dead_compositor_fails_the_swap)
{
    for (EGLint interval = 0; interval <= 1; interval++) {
        struct window window = window_open(ordinary);
        eglSwapInterval(window.display, interval);
        assert_true(draw_frames(&window, 5));
        compositor_stop(window.compositor);
        window.compositor = NULL;
        assert_refused(draw_frames(&window, 20), EGL_BAD_NATIVE_WINDOW);
        window_close(&window);
    }
}

enum step { NATIVE, WAYLAND_SURFACE, SURFACE, CONTEXT, RELEASE, TERMINATE, STEP_COUNT };

static void take_step(struct window *window, enum step step)
{
    if (step == NATIVE) {
        wl_egl_window_destroy(window->native);
        window->native = NULL;
    } else if (step == WAYLAND_SURFACE) {
        wl_surface_destroy(window->wayland_surface);
        window->wayland_surface = NULL;
    } else if (step == SURFACE) {
        eglDestroySurface(window->display, window->surface);
    } else if (step == CONTEXT) {
        eglDestroyContext(window->display, window->context);
    } else {
        assert_true(step == RELEASE ? eglReleaseThread() : eglTerminate(window->display));
    }
}

static void destroy_in_order(unsigned order)
{
    struct window window = window_open(ordinary);
    eglSwapInterval(window.display, 1);
    assert_true(draw_frames(&window, 2));
    enum step left[] = {NATIVE, WAYLAND_SURFACE, SURFACE, CONTEXT, RELEASE, TERMINATE};
    unsigned done = 0;
    for (unsigned count = STEP_COUNT; count > 0; order /= count--) {
        enum step step = left[order % count];
        left[order % count] = left[count - 1];
        take_step(&window, step);
        done |= 1u << step;
        /* The program is free to disconnect now, whatever is still current. */
        if (done >> TERMINATE & done >> NATIVE & done >> WAYLAND_SURFACE & 1 && window.connection) {
            assert_int_equal(window_seen(&window).buffers_alive, 0);
            window_disconnect(&window);
        }
        if (done & 1u << RELEASE)
            continue;
        clear_to(GREEN + count);
        assert_int_equal(read_pixel(1, 1), GREEN + count);
        bool can_swap = !(done & (1u << NATIVE | 1u << SURFACE | 1u << TERMINATE));
        /* libwayland gives no way to learn that a wl_surface has gone from under its window. */
        if (!can_swap || window.wayland_surface)
            assert_int_equal(eglSwapBuffers(window.display, window.surface), can_swap);
    }
    window_close(&window);
}

TEST(every_order_of_destruction_is_clean)
{
    destroy_in_order(0);
    unsigned files = count_entries("/proc/self/fd");
    for (unsigned order = 0; order < 6 * 5 * 4 * 3 * 2; order++)
        destroy_in_order(order);
    assert_int_equal(count_entries("/proc/self/fd"), files);
    assert_int_equal(count_mappings("memfd:drmshader"), 0);
}

/* This must run last: its check is that the process then exits normally. */
TEST(the_connection_may_end_before_the_process)
{
    struct window window = window_open(ordinary);
    assert_true(draw_frames(&window, 3));
    window_disconnect(&window);
    compositor_stop(window.compositor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_compositor_is_an_error),
        cmocka_unit_test(the_programs_queue_is_never_dispatched),
        cmocka_unit_test(interval_0_runs_ahead_of_a_busy_compositor),
        cmocka_unit_test(a_hidden_window_does_not_block),
        cmocka_unit_test(buffers_that_are_never_released_are_never_reused),
        cmocka_unit_test(another_thread_renders_while_this_one_reads),
        cmocka_unit_test(a_waiting_swap_holds_up_no_other_thread),
        cmocka_unit_test(a_window_has_one_surface),
        cmocka_unit_test(a_dead_compositor_fails_the_swap),
        cmocka_unit_test(every_order_of_destruction_is_clean),
        cmocka_unit_test(the_connection_may_end_before_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
