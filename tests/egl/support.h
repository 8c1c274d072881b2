/* What the EGL tests share. They are ordinary programs, linked with the system's libEGL. */
#pragma once

#include "util/macros.h"

#include <setjmp.h>
#include <stdarg.h>

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>
#include <cmocka.h>

#define TEST(name) static void name(UTIL_UNUSED void **state)

/* The call must return zero, and set that error. */
#define assert_refused(call, error)                                                                \
    do {                                                                                           \
        assert_false(call);                                                                        \
        assert_int_equal(eglGetError(), error);                                                    \
    } while (0)

#define INTS(...) ((const EGLint[]){__VA_ARGS__, EGL_NONE})
#define FUNCTION(type, name) ((type)eglGetProcAddress(name))

/* Colours are 0xAARRGGBB, as a 32-bit wl_shm pixel is. */
#define RED 0xffff0000u
#define GREEN 0xff00ff00u
#define BLUE 0xff0000ffu

/* Initialises the display, and checks that it is ours. */
EGLDisplay open_display(EGLenum platform, void *native);

/* The config with exactly these sizes. */
EGLConfig find_config(EGLDisplay display, EGLint color_bits, EGLint depth, EGLint stencil,
                      EGLint samples);
EGLint config_value(EGLDisplay display, EGLConfig config, EGLint name);
EGLint surface_value(EGLDisplay display, EGLSurface surface, EGLint name);

/* An ES 2.0 context without a config. */
EGLContext create_context(EGLDisplay display, EGLContext share);

void clear_to(uint32_t color);
void clear_rectangle(uint32_t color, GLint x, GLint y, GLsizei width, GLsizei height);
/* Attributes named `corner` and `tint` are at 0 and 1. The second must link. */
GLuint link_program(const char *vertex, const char *fragment);
GLuint use_program(const char *vertex, const char *fragment);
/* Covers the half of the viewport below its falling diagonal, at that depth in clip space. */
void draw_triangle(uint32_t color, float z);
uint32_t read_pixel(GLint x, GLint y);

/* Runs the function on a new thread, and returns its result. */
void *on_thread(void *(*function)(void *), void *data);

/* How many lines of /proc/self/maps have the text, and how many entries a folder has. */
unsigned count_mappings(const char *text);
unsigned count_entries(const char *folder);
