#include "tests/egl/support.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EGLDisplay open_display(EGLenum platform, void *native)
{
    EGLDisplay display = eglGetPlatformDisplay(platform, native, NULL);
    EGLint major = 0, minor = 0;
    assert_true(eglInitialize(display, &major, &minor));
    assert_int_equal(major * 10 + minor, 15);
    assert_string_equal(eglQueryString(display, EGL_VENDOR), "drmshader");
    return display;
}

EGLint config_value(EGLDisplay display, EGLConfig config, EGLint name)
{
    EGLint value = -1;
    assert_true(eglGetConfigAttrib(display, config, name, &value));
    return value;
}

EGLint surface_value(EGLDisplay display, EGLSurface surface, EGLint name)
{
    EGLint value = -1;
    assert_true(eglQuerySurface(display, surface, name, &value));
    return value;
}

EGLConfig find_config(EGLDisplay display, EGLint color_bits, EGLint depth, EGLint stencil,
                      EGLint samples)
{
    EGLConfig configs[64];
    EGLint count = 0;
    assert_true(eglGetConfigs(display, configs, UTIL_COUNT(configs), &count));
    for (EGLint i = 0; i < count; i++)
        if (config_value(display, configs[i], EGL_BUFFER_SIZE) == color_bits &&
            config_value(display, configs[i], EGL_DEPTH_SIZE) == depth &&
            config_value(display, configs[i], EGL_STENCIL_SIZE) == stencil &&
            config_value(display, configs[i], EGL_SAMPLES) == samples)
            return configs[i];
    fail_msg("no config has sizes %d, %d, %d and %d", color_bits, depth, stencil, samples);
    return NULL;
}

EGLContext create_context(EGLDisplay display, EGLContext share)
{
    EGLContext context =
        eglCreateContext(display, EGL_NO_CONFIG_KHR, share, INTS(EGL_CONTEXT_MAJOR_VERSION, 2));
    assert_non_null(context);
    return context;
}

static float channel(uint32_t color, unsigned shift)
{
    return (float)(color >> shift & 0xff) / 255;
}

void clear_to(uint32_t color)
{
    glClearColor(channel(color, 16), channel(color, 8), channel(color, 0), channel(color, 24));
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
}

void clear_rectangle(uint32_t color, GLint x, GLint y, GLsizei width, GLsizei height)
{
    glEnable(GL_SCISSOR_TEST);
    glScissor(x, y, width, height);
    clear_to(color);
    glDisable(GL_SCISSOR_TEST);
}

static void attach_shader(GLuint program, GLenum type, const char *source)
{
    GLuint shader = glCreateShader(type);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

GLuint link_program(const char *vertex, const char *fragment)
{
    GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, vertex);
    attach_shader(program, GL_FRAGMENT_SHADER, fragment);
    glBindAttribLocation(program, 0, "corner");
    glBindAttribLocation(program, 1, "tint");
    glLinkProgram(program);
    return program;
}

GLuint use_program(const char *vertex, const char *fragment)
{
    GLuint program = link_program(vertex, fragment);
    glUseProgram(program);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    return program;
}

void draw_triangle(uint32_t color, float z)
{
    GLint program = 0;
    glGetIntegerv(GL_CURRENT_PROGRAM, &program);
    if (!program)
        program =
            (GLint)use_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                               "uniform lowp vec4 color; void main() { gl_FragColor = color; }");
    const float corners[] = {-1, -1, z, 1, -1, z, -1, 1, z};
    glUniform4f(glGetUniformLocation(program, "color"), channel(color, 16), channel(color, 8),
                channel(color, 0), channel(color, 24));
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, 0, corners);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

uint32_t read_pixel(GLint x, GLint y)
{
    uint8_t rgba[4] = {0};
    glReadPixels(x, y, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
    return (uint32_t)rgba[3] << 24 | (uint32_t)rgba[0] << 16 | (uint32_t)rgba[1] << 8 | rgba[2];
}

void *on_thread(void *(*function)(void *), void *data)
{
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, function, data), 0);
    pthread_join(thread, &result);
    return result;
}

unsigned count_mappings(const char *text)
{
    FILE *file = fopen("/proc/self/maps", "r");
    assert_non_null(file);
    unsigned count = 0;
    for (char line[4400]; fgets(line, sizeof(line), file);)
        count += strstr(line, text) != NULL;
    fclose(file);
    return count;
}

unsigned count_entries(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, NULL);
    assert_true(count >= 2);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return (unsigned)count - 2;
}
