/* Shaders that would run for hours on the CPU. A failure ends at the cap on processor time. */
#include "tests/robust/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_VERTEX "attribute vec4 corner; void main() { gl_Position = corner; }"
#define PLAIN_FRAGMENT "void main() { gl_FragColor = vec4(1); }"
#define FRAGMENT(body)                                                                             \
    "uniform highp float zero; void main() { highp float x = gl_FragCoord.x; " body                \
    " gl_FragColor = vec4(x); }"

static void assert_loses_only_its_context(const char *vertex, const char *fragment)
{
    struct scene bystander = {.keeps_display = true};
    assert_int_equal(scene_begin(&bystander), SCENE_RIGHT);
    assert_int_equal(open_context(NULL), 0);
    EGLDisplay display = eglGetCurrentDisplay();
    EGLSurface surface = eglCreatePbufferSurface(display, find_config(display, 32, 0, 0, 0),
                                                 INTS(EGL_WIDTH, 2048, EGL_HEIGHT, 2048));
    eglMakeCurrent(display, surface, surface, eglGetCurrentContext());
    glViewport(0, 0, 2048, 2048);
    use_program(vertex, fragment);
    for (unsigned i = 0; i < 1000; i++)
        draw_everywhere();
    assert_refused(eglSwapBuffers(display, surface), EGL_CONTEXT_LOST);
    assert_int_equal(reset_status(), GL_GUILTY_CONTEXT_RESET_EXT);
    draw_everywhere();
    glFinish();

    assert_true(eglMakeCurrent(display, bystander.surface, bystander.surface, bystander.context));
    assert_true(scene_draws(&bystander));
    scene_end(&bystander);
    assert_int_equal(scene_run(&(struct scene){0}), SCENE_RIGHT);
}

TEST(an_endless_loop_spends_its_budget)
{
    setenv("DRMSHADER_WATCHDOG", "0", true);
    assert_loses_only_its_context(PLAIN_VERTEX, FRAGMENT("for (;;) {}"));
    assert_loses_only_its_context(
        "attribute vec4 corner; void main() { vec4 v = corner;\n"
        "while (v.w > 0.0) { do v.x++; while (v.w > 0.5); } gl_Position = v; }",
        PLAIN_FRAGMENT);
}

TEST(loops_within_the_budget_meet_the_watchdog)
{
    setenv("DRMSHADER_WATCHDOG", "1", true);
    assert_loses_only_its_context(PLAIN_VERTEX,
                                  FRAGMENT("for (int i = 0; i < 100000; i++) x = x * x + zero;"));
}

int main(void)
{
    cap_resources();
    setenv("DRMSHADER_THREADS", "1", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_endless_loop_spends_its_budget),
        cmocka_unit_test(loops_within_the_budget_meet_the_watchdog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
