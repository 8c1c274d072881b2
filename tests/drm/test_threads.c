/* Several contexts on several threads, with one GPU between them. */
#include "tests/egl/support.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 24, SIDE = 16 };

static const char vertex[] = "attribute vec4 corner; void main() { gl_Position = corner; }";

static EGLDisplay display;
static EGLContext owner;
static GLuint shared_program, shared_texture, shared_corners;

struct worker {
    pthread_t thread;
    unsigned number, right;
};

static void fill_texture(uint8_t red, uint8_t green)
{
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 (uint8_t[]){red, green, 0, 0});
}

/* The left half shows shared objects, and the right a program and a texture of this round. */
static bool draw_round(unsigned number, unsigned round)
{
    char fragment[160];
    snprintf(fragment, sizeof(fragment),
             "uniform sampler2D image; void main() { gl_FragColor = "
             "texture2D(image, vec2(0.5)) + vec4(0, 0, %u.0 / 255.0, 1); }",
             round);
    GLuint program = link_program(vertex, fragment), texture;
    glGenTextures(1, &texture);
    clear_to(RED);
    for (int half = 0; half < 2; half++) {
        glViewport(half * SIDE / 2, 0, SIDE / 2, SIDE);
        glUseProgram(half ? program : shared_program);
        glBindTexture(GL_TEXTURE_2D, half ? texture : shared_texture);
        if (half)
            fill_texture((uint8_t)number, (uint8_t)(round + 100));
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        if (round % 3 == 0)
            glFlush();
    }
    glDeleteTextures(1, &texture);
    glDeleteProgram(program);
    uint8_t row[SIDE][4] = {{0}};
    glReadPixels(0, 3, SIDE, 1, GL_RGBA, GL_UNSIGNED_BYTE, row);
    const uint8_t *left = row[1], *right = row[SIDE - 2];
    return left[0] == 7 && left[1] == 9 && right[0] == number && right[1] == round + 100 &&
           right[2] == round && glGetError() == GL_NO_ERROR;
}

/* Contexts come and go while the others draw. */
static void *work(void *data)
{
    struct worker *worker = data;
    EGLSurface surface = eglCreatePbufferSurface(display, find_config(display, 32, 24, 8, 0),
                                                 INTS(EGL_WIDTH, SIDE, EGL_HEIGHT, SIDE));
    for (unsigned round = 0; round < ROUNDS;) {
        EGLContext context = create_context(display, owner);
        eglMakeCurrent(display, surface, surface, context);
        glBindBuffer(GL_ARRAY_BUFFER, shared_corners);
        glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
        glEnableVertexAttribArray(0);
        for (unsigned i = 0; i < ROUNDS / 3; i++)
            worker->right += draw_round(worker->number, round++);
        eglMakeCurrent(display, NULL, NULL, NULL);
        eglDestroyContext(display, context);
    }
    eglDestroySurface(display, surface);
    return NULL;
}

TEST(each_thread_gets_its_own_pictures)
{
    static const float corners[] = {-1, -1, 1, -1, -1, 1, 1, 1};
    display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    owner = create_context(display, NULL);
    assert_true(eglMakeCurrent(display, NULL, NULL, owner));
    shared_program = use_program(vertex, "uniform sampler2D image; void main() {"
                                         "gl_FragColor = texture2D(image, vec2(0.5)); }");
    glGenTextures(1, &shared_texture);
    glBindTexture(GL_TEXTURE_2D, shared_texture);
    fill_texture(7, 9);
    glGenBuffers(1, &shared_corners);
    glBindBuffer(GL_ARRAY_BUFFER, shared_corners);
    glBufferData(GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW);
    glFinish();

    struct worker workers[THREADS] = {0};
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i].number = 10 * i + 10;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(workers[i].right, ROUNDS);
    eglReleaseThread();
    assert_true(eglTerminate(display));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_thread_gets_its_own_pictures)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
