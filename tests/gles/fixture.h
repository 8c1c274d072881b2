/* A context on the CPU device, with a surface of its own, and helpers to draw on it. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include "gles/gles.h"

#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Calls an entry point as a program does: GL(BindTexture, GL_TEXTURE_2D, 1). */
#define GL(name, ...) ((__typeof__(&gl##name))gles_get_proc_address("gl" #name))(__VA_ARGS__)

#define assert_error(error) assert_int_equal(GL(GetError), error)
#define assert_refused(error, ...)                                                                 \
    do {                                                                                           \
        assert_error(GL_NO_ERROR);                                                                 \
        GL(__VA_ARGS__);                                                                           \
        assert_error(error);                                                                       \
    } while (0)
#define assert_pixel(x, y, color) assert_int_equal(read_pixel(x, y), color)

enum { SIZE = 16 };
/* As the bytes R, G, B, A. */
#define RED 0xff0000ffu
#define GREEN 0xff00ff00u
#define BLUE 0xffff0000u
#define WHITE 0xffffffffu
#define BLACK 0xff000000u

struct fixture {
    struct device *device;
    struct gles_context *context;
    struct gles_drawable drawable;
    struct gles_frame frame;
};
extern struct fixture fixture;

int fixture_setup(void **state);
/* Fails if the test left a GL error behind. */
int fixture_teardown(void **state);
/* An EGLImage's handle is the address of a struct device_image. */
struct gles_context *create_context(struct gles_context *share);
void make_current(struct gles_context *context);

#define TEST(name) static void name(void **state UTIL_UNUSED)
#define CASE(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)
#define SUITE(name, ...)                                                                           \
    int run_##name(void)                                                                           \
    {                                                                                              \
        const struct CMUnitTest name[] = {__VA_ARGS__};                                            \
        return cmocka_run_group_tests(name, NULL, NULL);                                           \
    }
#define SUITES(X)                                                                                  \
    X(objects) X(errors) X(draws) X(textures) X(framebuffers) X(programs) X(debug) X(sharing)
#define DECLARE_SUITE(name) int run_##name(void);
SUITES(DECLARE_SUITE)

/* Passes `position` on, and gives `place` from 0 to 1. */
extern const char vertex_source[];
/* These paint the uniform `color`, and the texture `image`. */
extern const char color_source[], texture_source[];

GLuint compile_shader(GLenum type, const char *source);
/* The program may fail to link. Attribute 0 is `position`. */
GLuint link_program(const char *vertex, const char *fragment);
/* Links with vertex_source, and uses the result. */
GLuint use_fragment_shader(const char *fragment);
void set_color(GLuint program, uint32_t color);
void clear_to(uint32_t color);
/* Covers the viewport, at this depth in clip space. */
void draw_quad(float z);
uint32_t read_pixel(int x, int y);
/* Draws a quad, and reads its first pixel. */
uint32_t sample(void);
GLint get_integer(GLenum pname);
GLint get_program(GLuint program, GLenum pname);

/* Binds a new texture, with nearest filters and no mipmaps. */
GLuint bind_texture(GLenum target);
void fill_level(GLenum target, GLint level, GLsizei size, uint32_t color);
/* Binds a new framebuffer, with a 2D texture's level 0 as its colour. */
GLuint bind_framebuffer(GLuint texture);
GLuint attach_renderbuffer(GLenum attachment, GLenum format);

/* What the driver has done on this thread since the test zeroed it. */
struct spy {
    unsigned allocations, locks, hashes; /* not counting those of a device's draw */
    unsigned passes, guesses;
    uint32_t undefined, discard, changes, usage; /* the latest of each */
    unsigned failing; /* if set, counts allocations down, and the one that reaches 0 fails */
};
extern _Thread_local struct spy spy;
