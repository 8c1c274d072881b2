/* Contexts, pbuffers, threads, fences and images, on the surfaceless platform. */
#include "tests/egl/support.h"

#include <pthread.h>

static EGLDisplay display;
static EGLConfig config;
static EGLContext context;
static EGLSurface pbuffer;

static EGLSurface create_pbuffer(EGLConfig with, EGLint size)
{
    return eglCreatePbufferSurface(display, with, INTS(EGL_WIDTH, size, EGL_HEIGHT, size));
}

static int set_up(UTIL_UNUSED void **state)
{
    display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    config = find_config(display, 32, 24, 8, 0);
    context = create_context(display, NULL);
    pbuffer = create_pbuffer(config, 16);
    return !eglMakeCurrent(display, pbuffer, pbuffer, context);
}

static int tear_down(UTIL_UNUSED void **state)
{
    return !eglReleaseThread() || !eglTerminate(display);
}

static GLint gl_value(GLenum name)
{
    GLint value = -1;
    glGetIntegerv(name, &value);
    return value;
}

static void check_config(EGLint bits, EGLint depth, EGLint stencil, EGLint samples)
{
    EGLSurface surface = create_pbuffer(find_config(display, bits, depth, stencil, samples), 16);
    assert_true(eglMakeCurrent(display, surface, surface, context));
    assert_int_equal(gl_value(GL_GREEN_BITS), bits == 16 ? 6 : 8);
    assert_int_equal(gl_value(GL_ALPHA_BITS), bits == 32 ? 8 : 0);
    assert_int_equal(gl_value(GL_DEPTH_BITS), depth);
    assert_int_equal(gl_value(GL_STENCIL_BITS), stencil);
    assert_int_equal(gl_value(GL_SAMPLES), samples);
    glEnable(GL_DEPTH_TEST);
    clear_to(0);
    draw_triangle(GREEN, 0);
    draw_triangle(RED, 0.5f);
    assert_int_equal(read_pixel(2, 2), depth ? GREEN : RED);
    assert_int_equal(read_pixel(13, 13), bits == 32 ? 0 : 0xff000000);
    /* The edge halves this pixel. */
    uint32_t edge = read_pixel(7, 8) >> (depth ? 8 : 16) & 0xff;
    assert_int_equal(edge != 0 && edge != 0xff, samples != 0);
    assert_true(eglDestroySurface(display, surface));
}

TEST(every_config_draws)
{
    for (EGLint bits = 16; bits <= 32; bits += 8) {
        for (EGLint samples = 0; samples <= 4; samples += 4) {
            check_config(bits, 0, 0, samples);
            check_config(bits, 16, 0, samples);
            check_config(bits, 24, 0, samples);
            check_config(bits, 24, 8, samples);
        }
    }
}

TEST(only_es_2_is_created)
{
    assert_refused(eglCreateContext(display, config, NULL, NULL), EGL_BAD_MATCH);
    assert_refused(eglCreateContext(display, config, NULL, INTS(EGL_CONTEXT_MAJOR_VERSION, 3)),
                   EGL_BAD_MATCH);
    assert_refused(eglCreateContext(display, config, NULL,
                                    INTS(EGL_CONTEXT_MAJOR_VERSION, 2, EGL_CONTEXT_FLAGS_KHR,
                                         EGL_CONTEXT_OPENGL_FORWARD_COMPATIBLE_BIT_KHR)),
                   EGL_BAD_ATTRIBUTE);
    assert_refused(eglCreateContext(display, config, pbuffer, INTS(EGL_CONTEXT_MAJOR_VERSION, 2)),
                   EGL_BAD_CONTEXT);
}

/* As SDL 2 does. */
TEST(desktop_gl_gets_a_config_and_no_context)
{
    const EGLint *wishes =
        INTS(EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_SURFACE_TYPE, EGL_PBUFFER_BIT);
    EGLint count = -1;
    assert_true(eglChooseConfig(display, wishes, &config, 1, &count) && count == 0);
    assert_true(eglBindAPI(EGL_OPENGL_API));
    assert_true(eglChooseConfig(display, wishes, &config, 1, &count) && count == 1);
    assert_int_equal(config_value(display, config, EGL_RENDERABLE_TYPE), EGL_OPENGL_ES2_BIT);
    assert_refused(eglCreateContext(display, config, NULL, INTS(EGL_CONTEXT_MAJOR_VERSION, 2)),
                   EGL_BAD_MATCH);
    assert_true(eglBindAPI(EGL_OPENGL_ES_API));
}

TEST(a_robust_context_reports_its_strategy)
{
    const EGLint *robust =
        INTS(EGL_CONTEXT_MAJOR_VERSION, 2, EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT, EGL_TRUE,
             EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT, EGL_LOSE_CONTEXT_ON_RESET_EXT);
    assert_refused(eglCreateContext(display, config, context, robust), EGL_BAD_MATCH);
    assert_true(
        eglMakeCurrent(display, NULL, NULL, eglCreateContext(display, config, NULL, robust)));
    assert_int_equal(gl_value(GL_RESET_NOTIFICATION_STRATEGY_EXT), GL_LOSE_CONTEXT_ON_RESET_EXT);
    assert_int_equal(gl_value(GL_CONTEXT_ROBUST_ACCESS_EXT), GL_TRUE);
    assert_int_equal(glCheckFramebufferStatus(GL_FRAMEBUFFER), GL_FRAMEBUFFER_UNDEFINED_OES);
}

TEST(a_refused_switch_changes_nothing)
{
    EGLContext narrow = eglCreateContext(display, find_config(display, 16, 0, 0, 0), NULL,
                                         INTS(EGL_CONTEXT_MAJOR_VERSION, 2));
    clear_to(GREEN);
    assert_refused(eglMakeCurrent(display, pbuffer, pbuffer, narrow), EGL_BAD_MATCH);
    assert_refused(eglMakeCurrent(display, pbuffer, NULL, context), EGL_BAD_MATCH);
    assert_refused(eglMakeCurrent(display, narrow, narrow, context), EGL_BAD_SURFACE);
    assert_ptr_equal(eglGetCurrentContext(), context);
    assert_int_equal(read_pixel(0, 0), GREEN);
}

TEST(pbuffer_sizes_are_checked)
{
    EGLint largest = config_value(display, config, EGL_MAX_PBUFFER_WIDTH);
    assert_refused(create_pbuffer(config, -1), EGL_BAD_PARAMETER);
    assert_refused(create_pbuffer(config, largest + 1), EGL_BAD_ALLOC);
    EGLSurface wide = eglCreatePbufferSurface(
        display, config, INTS(EGL_WIDTH, INT32_MAX, EGL_HEIGHT, 1, EGL_LARGEST_PBUFFER, EGL_TRUE));
    assert_int_equal(surface_value(display, wide, EGL_WIDTH), largest);
    EGLSurface empty = eglCreatePbufferSurface(display, config, NULL);
    assert_int_equal(surface_value(display, empty, EGL_HEIGHT), 0);
    assert_true(eglMakeCurrent(display, empty, empty, context));
    clear_to(RED);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_refused(eglCreatePlatformWindowSurface(display, config, &largest, NULL),
                   EGL_BAD_NATIVE_WINDOW);
}

TEST(reading_and_drawing_can_differ)
{
    clear_to(GREEN);
    assert_true(eglSwapBuffers(display, pbuffer));
    EGLSurface other = create_pbuffer(config, 8);
    assert_true(eglMakeCurrent(display, other, pbuffer, context));
    clear_to(RED);
    assert_int_equal(read_pixel(12, 12), GREEN);
    assert_refused(eglSwapBuffers(display, pbuffer), EGL_BAD_SURFACE);
    assert_true(eglMakeCurrent(display, pbuffer, other, context));
    assert_int_equal(read_pixel(0, 0), RED);
}

TEST(current_objects_outlive_their_handles)
{
    assert_true(eglDestroySurface(display, pbuffer));
    assert_true(eglDestroyContext(display, context));
    assert_refused(eglDestroySurface(display, pbuffer), EGL_BAD_SURFACE);
    assert_true(eglTerminate(display));
    clear_to(BLUE);
    draw_triangle(GREEN, 0);
    assert_int_equal(read_pixel(0, 0), GREEN);
    assert_true(eglMakeCurrent(display, NULL, NULL, NULL));
}

/* Returns the error, and ends with whatever it took still current. */
static void *take_pbuffer(void *with)
{
    if (eglMakeCurrent(display, pbuffer, pbuffer, with))
        clear_to(BLUE);
    return (void *)(intptr_t)eglGetError();
}

TEST(one_thread_at_a_time_has_a_context_or_surface)
{
    EGLContext other = create_context(display, NULL);
    assert_int_equal(on_thread(take_pbuffer, context), EGL_BAD_ACCESS);
    assert_int_equal(on_thread(take_pbuffer, other), EGL_BAD_ACCESS);
    assert_true(eglMakeCurrent(display, NULL, NULL, context));
    assert_int_equal(on_thread(take_pbuffer, other), EGL_SUCCESS);
    assert_true(eglMakeCurrent(display, pbuffer, pbuffer, other));
    assert_int_equal(read_pixel(0, 0), BLUE);
}

static _Atomic bool stop;
static _Atomic unsigned frames_drawn, wrong_frames;

static void *draw_until_stopped(UTIL_UNUSED void *data)
{
    while (!stop) {
        EGLContext own = eglCreateContext(display, NULL, NULL, INTS(EGL_CONTEXT_MAJOR_VERSION, 2));
        EGLSurface surface = create_pbuffer(config, 8);
        if (surface && eglMakeCurrent(display, surface, surface, own)) {
            clear_to(GREEN);
            wrong_frames += read_pixel(3, 3) != GREEN;
            frames_drawn++;
        }
        eglDestroySurface(display, surface);
        eglDestroyContext(display, own);
    }
    return NULL;
}

TEST(terminating_under_other_threads_is_safe)
{
    pthread_t threads[3];
    eglReleaseThread();
    for (size_t i = 0; i < UTIL_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, draw_until_stopped, NULL), 0);
    for (int round = 0; round < 50; round++) {
        for (unsigned before = frames_drawn; frames_drawn == before;)
            sched_yield();
        eglTerminate(display);
        assert_true(eglInitialize(display, NULL, NULL));
    }
    stop = true;
    for (size_t i = 0; i < UTIL_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(wrong_frames, 0);
}

TEST(a_fence_signals)
{
    clear_to(RED);
    EGLSync sync = eglCreateSync(display, EGL_SYNC_FENCE, NULL);
    assert_true(eglWaitSync(display, sync, 0));
    assert_refused(eglWaitSync(display, sync, 1), EGL_BAD_PARAMETER);
    assert_int_equal(eglClientWaitSync(display, sync, 0, EGL_FOREVER), EGL_CONDITION_SATISFIED);
    EGLAttrib status = 0;
    assert_true(eglGetSyncAttrib(display, sync, EGL_SYNC_STATUS, &status));
    assert_int_equal(status, EGL_SIGNALED);
    assert_true(eglDestroySync(display, sync));
    assert_refused(eglClientWaitSync(display, sync, 0, 0), EGL_BAD_PARAMETER);
    eglReleaseThread();
    assert_refused(eglCreateSync(display, EGL_SYNC_FENCE, NULL), EGL_BAD_MATCH);
}

static GLuint bind_new_texture(void)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    return texture;
}

TEST(an_image_carries_a_texture_to_a_stranger)
{
    static const uint8_t green[] = {0, 0xff, 0, 0xff};
    EGLClientBuffer name = (EGLClientBuffer)(uintptr_t)bind_new_texture();
    assert_refused(eglCreateImage(display, context, EGL_GL_TEXTURE_2D, name, NULL),
                   EGL_BAD_PARAMETER);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, green);
    assert_refused(eglCreateImage(display, NULL, EGL_GL_TEXTURE_2D, name, NULL), EGL_BAD_CONTEXT);
    EGLImage image = eglCreateImage(display, context, EGL_GL_TEXTURE_2D, name, NULL);
    assert_non_null(image);

    assert_true(eglMakeCurrent(display, NULL, NULL, create_context(display, NULL)));
    assert_true(eglDestroyContext(display, context));
    PFNGLEGLIMAGETARGETTEXTURE2DOESPROC import =
        FUNCTION(PFNGLEGLIMAGETARGETTEXTURE2DOESPROC, "glEGLImageTargetTexture2DOES");
    GLuint texture = bind_new_texture(), framebuffer;
    import(GL_TEXTURE_2D, image);
    assert_true(eglDestroyImage(display, image));
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    assert_int_equal(read_pixel(0, 0), GREEN);
    import(GL_TEXTURE_2D, image);
    assert_int_equal(glGetError(), GL_INVALID_VALUE);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_config_draws),
        CASE(only_es_2_is_created),
        CASE(desktop_gl_gets_a_config_and_no_context),
        CASE(a_robust_context_reports_its_strategy),
        CASE(a_refused_switch_changes_nothing),
        CASE(pbuffer_sizes_are_checked),
        CASE(reading_and_drawing_can_differ),
        CASE(current_objects_outlive_their_handles),
        CASE(one_thread_at_a_time_has_a_context_or_surface),
        CASE(terminating_under_other_threads_is_safe),
        CASE(a_fence_signals),
        CASE(an_image_carries_a_texture_to_a_stranger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
