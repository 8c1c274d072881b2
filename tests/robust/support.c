#include "tests/robust/support.h"

#include "tests/child.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_SECONDS = 240 };

void cap_resources(void)
{
    /* A sanitizer reserves terabytes, and has a cap of its own. */
    if (!SANITIZED)
        setrlimit(RLIMIT_DATA, &(struct rlimit){2000 << 20, 2000 << 20});
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS});
}

int open_context(void **state UTIL_UNUSED)
{
    EGLDisplay display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL,
                                          INTS(EGL_CONTEXT_MAJOR_VERSION, 2,
                                               EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                               EGL_LOSE_CONTEXT_ON_RESET));
    EGLSurface surface =
        eglCreatePbufferSurface(display, find_config(display, 32, 24, 8, 0),
                                INTS(EGL_WIDTH, SURFACE_SIZE, EGL_HEIGHT, SURFACE_SIZE));
    return !eglMakeCurrent(display, surface, surface, context);
}

int close_context(void **state UTIL_UNUSED)
{
    glFinish();
    bool sound = glGetError() == GL_NO_ERROR && reset_status() == GL_NO_ERROR;
    eglReleaseThread();
    eglTerminate(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL));
    return !sound;
}

GLenum reset_status(void)
{
    return FUNCTION(PFNGLGETGRAPHICSRESETSTATUSEXTPROC, "glGetGraphicsResetStatusEXT")();
}

bool is_on_cpu(void)
{
    return strstr((const char *)glGetString(GL_RENDERER), "cpu");
}

bool try_program(const char *vertex, const char *fragment)
{
    GLuint program = link_program(vertex, fragment);
    GLint linked = 0;
    char log[512] = "";
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof(log), NULL, log);
    if (!linked && (is_on_cpu() || !*log))
        fail_msg("the program does not link: %s", log);
    if (linked)
        glUseProgram(program);
    glDeleteProgram(program);
    return linked;
}

void draw_everywhere(void)
{
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    glBindBuffer(GL_ARRAY_BUFFER, 0);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

static bool in_child;

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* A child never frees its parent's GPU objects, by design. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
    return in_child;
}
#endif

bool succeeds_in_child(bool (*function)(void *data), void *data)
{
    pid_t child = fork_for_at_most(MOST_SECONDS);
    in_child = child == 0;
    if (in_child)
        exit(!function(data));
    int status = status_of(child);
    if (status)
        fprintf(stderr, "the child ended with status %#x\n", (unsigned)status);
    return status == 0;
}
