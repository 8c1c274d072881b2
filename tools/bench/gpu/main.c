#include "tools/bench/gpu/client.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdio.h>
#include <string.h>

#define SMALL_SIZE 32
#define SCREEN_WIDTH 1280
#define SCREEN_HEIGHT 720
#define TEXTURE_SIZE 16
#define LOG_SIZE 1024

GLuint client_compile(GLenum stage, const char *text)
{
    GLuint shader = glCreateShader(stage);
    GLint compiled;
    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (compiled)
        return shader;
    char log[LOG_SIZE];
    glGetShaderInfoLog(shader, sizeof(log), NULL, log);
    fprintf(stderr, "log: %s\n", log);
    glDeleteShader(shader);
    return 0;
}

GLuint client_link(GLuint vertex, GLuint fragment)
{
    GLuint program = glCreateProgram();
    GLint linked = GL_FALSE;
    if (vertex && fragment) {
        glAttachShader(program, vertex);
        glAttachShader(program, fragment);
        glLinkProgram(program);
        glGetProgramiv(program, GL_LINK_STATUS, &linked);
    }
    glDeleteShader(vertex);
    glDeleteShader(fragment);
    if (linked)
        return program;
    char log[LOG_SIZE] = "";
    glGetProgramInfoLog(program, sizeof(log), NULL, log);
    fprintf(stderr, "log: %s\n", log);
    glDeleteProgram(program);
    return 0;
}

static GLuint bind_new_texture(GLenum target)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(target, texture);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    return texture;
}

GLuint client_texture(GLenum target)
{
    static const GLubyte texels[TEXTURE_SIZE * TEXTURE_SIZE * 4];
    GLuint texture = bind_new_texture(target);
    bool cube = target == GL_TEXTURE_CUBE_MAP;
    for (int face = 0; face < (cube ? 6 : 1); face++)
        glTexImage2D(cube ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)face : target, 0, GL_RGBA,
                     TEXTURE_SIZE, TEXTURE_SIZE, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    return texture;
}

static bool open_target(GLsizei width, GLsizei height)
{
    static const EGLint attributes[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    EGLDisplay display =
        eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL))
        return false;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        return false;
    GLuint framebuffer, texture = bind_new_texture(GL_TEXTURE_2D);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glBindTexture(GL_TEXTURE_2D, 0);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    glViewport(0, 0, width, height);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
}

int main(int argc, char **argv)
{
    bool programs = argc > 2 && !strcmp(argv[1], "programs");
    if (!programs && (argc < 3 || strcmp(argv[1], "draws") != 0)) {
        fputs("usage: bench_gpu programs FILE.shader_test... | draws CASE...\n", stderr);
        return 2;
    }
    /* A tiler does more for each draw on a target of several bins. */
    if (!(programs ? open_target(SMALL_SIZE, SMALL_SIZE)
                   : open_target(SCREEN_WIDTH, SCREEN_HEIGHT))) {
        fputs("bench_gpu: there is no surfaceless ES 2.0 context with a framebuffer\n", stderr);
        return 2;
    }
    fprintf(stderr, "renderer %s\n", glGetString(GL_RENDERER));
    return (programs ? client_programs : client_draws)(argc - 2, argv + 2);
}
