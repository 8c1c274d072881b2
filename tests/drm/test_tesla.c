/* What only the Tesla driver does, seen through GL: its limits, its copies and its samples. */
#include "tests/egl/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 32, PIXELS = SIDE * SIDE };

static EGLDisplay display;

static const char points[] =
    "attribute vec4 corner; void main() { gl_Position = corner; gl_PointSize = 1.0; }";
static const char sampling[] = "uniform sampler2D image; void main() { gl_FragColor = "
                               "texture2D(image, gl_FragCoord.xy / 32.0); }";

/* Vertex i is the centre of pixel i. */
static void open_surface(EGLint samples)
{
    static float centres[PIXELS][2];
    EGLSurface surface = eglCreatePbufferSurface(display, find_config(display, 32, 24, 8, samples),
                                                 INTS(EGL_WIDTH, SIDE, EGL_HEIGHT, SIDE));
    assert_true(eglMakeCurrent(display, surface, surface, create_context(display, NULL)));
    for (unsigned i = 0; i < PIXELS; i++) {
        unsigned row = i / SIDE;
        centres[i][0] = (float)(2 * (i % SIDE) + 1) / SIDE - 1;
        centres[i][1] = (float)(2 * row + 1) / SIDE - 1;
    }
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, centres);
    glEnableVertexAttribArray(0);
    clear_to(0);
}

/* With red in the lowest byte. */
static const uint32_t *read_all(void)
{
    static uint32_t pixels[PIXELS];
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    return pixels;
}

static GLuint make_texture(GLenum format, GLsizei side, const void *texels)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, (GLint)format, side, side, 0, format, GL_UNSIGNED_BYTE, texels);
    return texture;
}

/* There are more shaders than a segment lists. The first are drawn again once they are evicted. */
TEST(evicted_code_comes_back)
{
    enum { PROGRAMS = 400 };
    GLuint programs[PROGRAMS];
    open_surface(0);
    for (unsigned i = 0; i < PROGRAMS; i++) {
        char fragment[100];
        snprintf(fragment, sizeof(fragment),
                 "void main() { gl_FragColor = vec4(%u, %u, 0, 0) / 255.0; }", i % 256, i / 256);
        programs[i] = link_program(points, fragment);
    }
    for (GLint i = 0; i < 2 * PROGRAMS; i++) {
        glUseProgram(programs[i % PROGRAMS]);
        glDrawArrays(GL_POINTS, i, 1);
    }
    const uint32_t *pixels = read_all();
    for (unsigned i = 0; i < 2 * PROGRAMS; i++)
        assert_int_equal(pixels[i], i % PROGRAMS);
}

/* Each texture is a kernel buffer, and has a descriptor. One submit can hold neither so many. */
TEST(a_pass_may_use_more_textures_than_a_job_can)
{
    enum { LARGE = 128 };
    open_surface(0);
    use_program(points, "uniform sampler2D image;"
                        "void main() { gl_FragColor = texture2D(image, vec2(0)); }");
    GLuint textures[PIXELS];
    for (uint32_t i = 0; i < PIXELS; i++) {
        textures[i] = make_texture(GL_RGBA, LARGE, NULL);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &i);
    }
    for (GLint i = 0; i < PIXELS; i++) {
        glBindTexture(GL_TEXTURE_2D, textures[i]);
        glDrawArrays(GL_POINTS, i, 1);
    }
    const uint32_t *pixels = read_all();
    for (unsigned i = 0; i < PIXELS; i++)
        assert_int_equal(pixels[i], i);
    glDeleteTextures(PIXELS, textures);
}

/* Long runs of indices are pushes of their own, from any byte, and there are too many of those. */
TEST(indices_start_and_end_anywhere)
{
    enum { RUN = 301, DRAWS = 300 };
    open_surface(0);
    use_program(points, "void main() { gl_FragColor = vec4(1.0 / 255.0); }");
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    GLuint buffers[2];
    void *centres;
    glGetVertexAttribPointerv(0, GL_VERTEX_ATTRIB_ARRAY_POINTER, &centres);
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, sizeof(float[PIXELS][2]), centres, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    for (size_t size = 1; size <= 4; size *= 2) {
        uint8_t indices[PIXELS * 4];
        uint32_t expected[PIXELS] = {0}, range = size == 1 ? 256 : PIXELS;
        for (uint32_t i = 0; i < PIXELS; i++)
            memcpy(indices + i * size, &i, size);
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, sizeof(indices), indices, GL_STATIC_DRAW);
        clear_to(0);
        for (size_t draw = 0; draw < DRAWS; draw++) {
            size_t first = draw * 7 % (PIXELS - RUN - 4), count = (draw % 8 ? RUN : 1) + draw % 3;
            glDrawElements(GL_POINTS, (GLsizei)count,
                           size == 1   ? GL_UNSIGNED_BYTE
                           : size == 2 ? GL_UNSIGNED_SHORT
                                       : GL_UNSIGNED_INT,
                           (const char *)NULL + first * size);
            for (size_t i = first; i < first + count; i++)
                expected[i % range]++;
            if (size == 1 && draw == DRAWS / 2)
                break;
        }
        const uint32_t *pixels = read_all();
        for (unsigned i = 0; i < PIXELS; i++)
            assert_int_equal(pixels[i] & UINT8_MAX, expected[i]);
    }
}

/* The kernel does not clear VRAM, and neither does the cache of memory. */
TEST(a_new_texture_holds_zeros)
{
    uint32_t ones[PIXELS];
    memset(ones, UINT8_MAX, sizeof(ones));
    open_surface(0);
    use_program(points, sampling);
    for (unsigned i = 0; i < 40; i++) {
        GLuint texture = make_texture(GL_RGBA, SIDE, i < 20 ? ones : NULL);
        glDrawArrays(GL_POINTS, PIXELS - 1, 1);
        assert_int_equal(read_all()[PIXELS - 1], i < 20 ? UINT32_MAX : 0);
        glDeleteTextures(1, &texture);
    }
}

TEST(copies_keep_their_place_among_draws)
{
    static const GLenum formats[] = {GL_RGBA, GL_RGB, GL_LUMINANCE};
    static const uint32_t expected[] = {0x80302010, 0xff302010, 0xff101010};
    open_surface(0);
    use_program(points, sampling);
    for (size_t i = 0; i < UTIL_COUNT(formats); i++) {
        make_texture(formats[i], SIDE, NULL);
        clear_to(BLUE);
        clear_rectangle(0x80102030, 20, 9, 1, 1);
        glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 2, 0, 19, 9, 3, 2);
        clear_to(GREEN);
        glDrawArrays(GL_POINTS, 3, 1);
        glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 8, 8, 8, 8);
        assert_int_equal(read_all()[3], expected[i]);
    }
}

/* The diagonal passes through the centres of pixels, and so has two of their samples on each side.
 */
TEST(four_samples_are_resolved_to_their_mean)
{
    open_surface(4);
    glEnable(GL_DEPTH_TEST);
    draw_triangle(0xffff0000, 0);
    draw_triangle(0xff00ff00, 0.5F);
    assert_int_equal(read_pixel(3, 3), RED);
    assert_in_range(read_pixel(10, SIDE - 11) >> 16 & UINT8_MAX, 127, 128);
    assert_int_equal(read_pixel(SIDE - 2, SIDE - 2), 0);
    glEnable(GL_SAMPLE_COVERAGE);
    glSampleCoverage(0.25F, GL_FALSE);
    draw_triangle(BLUE, -0.5F);
    assert_int_equal(read_pixel(3, 3), 0xffbf0040);
}

TEST(masks_limit_a_clear)
{
    open_surface(0);
    glClearStencil(0x5a);
    clear_to(0x11223344);
    glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_TRUE);
    glStencilMask(0x0f);
    glClearStencil(0xf3);
    glClearColor(1, 1, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    assert_int_equal(read_pixel(5, 5), 0xff22ff44);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_EQUAL, 0x53, 0xff);
    draw_triangle(0, 0);
    assert_int_equal(read_pixel(5, 5), 0x00220044);
}

/* The left quarter is white. The level of two texels has it in one half of its first. */
TEST(mipmaps_follow_the_draws_before_them)
{
    open_surface(0);
    GLuint texture = make_texture(GL_RGBA, SIDE, NULL), framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    clear_rectangle(UINT32_MAX, 0, 0, SIDE / 4, SIDE);
    glGenerateMipmap(GL_TEXTURE_2D);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    use_program(points, "uniform sampler2D image; void main() {"
                        "gl_FragColor = texture2D(image, gl_FragCoord.xy / 32.0, 4.0); }");
    glDrawArrays(GL_POINTS, 0, SIDE);
    const uint32_t *pixels = read_all();
    assert_in_range(pixels[SIDE / 2 - 1] & UINT8_MAX, 127, 128);
    assert_int_equal(pixels[SIDE / 2], 0);
}

/* The virtual GPU is told to hang in the first job, for which the kernel kills the channel. */
TEST(a_new_context_draws_after_a_hang)
{
    uint32_t pixel = 0;
    open_surface(0);
    clear_to(RED);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    assert_int_equal(pixel, 0);
    open_surface(0);
    draw_triangle(GREEN, 0);
    assert_int_equal(read_pixel(1, 1), GREEN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_context_draws_after_a_hang),
        cmocka_unit_test(mipmaps_follow_the_draws_before_them),
        cmocka_unit_test(evicted_code_comes_back),
        cmocka_unit_test(a_pass_may_use_more_textures_than_a_job_can),
        cmocka_unit_test(indices_start_and_end_anywhere),
        cmocka_unit_test(a_new_texture_holds_zeros),
        cmocka_unit_test(copies_keep_their_place_among_draws),
        cmocka_unit_test(four_samples_are_resolved_to_their_mean),
        cmocka_unit_test(masks_limit_a_clear),
    };
    display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
