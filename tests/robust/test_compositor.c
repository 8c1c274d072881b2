/* A compositor that dies or freezes. A wait that never ends meets the test's time limit. */
#include "tests/egl/window.h"
#include "tests/robust/support.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns the error of the first swap that fails. */
static EGLint swap_until_it_fails(const struct window *window)
{
    do
        clear_to(GREEN);
    while (eglSwapBuffers(window->display, window->surface));
    EGLint error = eglGetError();
    glGetError();
    return error;
}

struct death {
    struct window *window;
    unsigned microseconds;
};

/* To the client, this is the compositor's end of the socket closing. */
static void *cut_connection(void *data)
{
    const struct death *death = data;
    usleep(death->microseconds);
    shutdown(wl_display_get_fd(death->window->connection), SHUT_RDWR);
    return NULL;
}

TEST(it_dies_in_the_middle_of_a_swap)
{
    /* The swap is running, waiting for a frame callback, or waiting for a buffer. */
    for (unsigned round = 0; round < 12; round++) {
        struct window window = window_open((struct compositor_options){.hidden = round % 3 == 1});
        eglSwapInterval(window.display, round % 3 == 1);
        window_swap(&window);
        if (round % 3 == 2)
            compositor_pause(window.compositor);
        pthread_t thread;
        struct death death = {&window, round * 2500};
        assert_int_equal(pthread_create(&thread, NULL, cut_connection, &death), 0);
        EGLint error = swap_until_it_fails(&window);
        pthread_join(thread, NULL);
        if (round % 3 == 2)
            compositor_resume(window.compositor);
        assert_int_equal(error, EGL_BAD_NATIVE_WINDOW);
        clear_to(BLUE);
        assert_int_equal(read_pixel(1, 1), BLUE);
        window_close(&window);
    }
}

static void *initialize(void *connection)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_WAYLAND_KHR, connection, NULL);
    bool refused = !eglInitialize(display, NULL, NULL) && eglGetError() == EGL_NOT_INITIALIZED;
    return refused ? connection : NULL;
}

/* The two waits of ten seconds run side by side. */
TEST(it_freezes_and_comes_back)
{
    struct window window = window_open((struct compositor_options){0});
    struct window other = window_connect((struct compositor_options){0});
    compositor_pause(window.compositor);
    compositor_pause(other.compositor);
    pthread_t thread;
    void *refused;
    assert_int_equal(pthread_create(&thread, NULL, initialize, other.connection), 0);
    /* If each of these waited, they would take hours. */
    for (unsigned i = 0; i < 1000; i++)
        assert_int_equal(swap_until_it_fails(&window), EGL_BAD_ALLOC);
    pthread_join(thread, &refused);
    assert_non_null(refused);

    compositor_resume(window.compositor);
    compositor_resume(other.compositor);
    window_seen(&window);
    clear_to(BLUE);
    assert_int_equal(window_swap(&window).top_left, BLUE);
    other.display = open_display(EGL_PLATFORM_WAYLAND_KHR, other.connection);
    window_close(&window);
    window_close(&other);
}

int main(void)
{
    cap_resources();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_dies_in_the_middle_of_a_swap),
        cmocka_unit_test(it_freezes_and_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
