/*
 * What a GPU must do, seen through GL and the virtual GPU's counters. The simulator is told
 * to run no job until something waits for it, so a job that has run shows a wait.
 */
#include "tests/egl/support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { WIDTH = 1024, HEIGHT = 768, CELLS = 16 };

static FILE *counters;
static EGLDisplay display;
static _Atomic unsigned mappings;

/* The driver maps each buffer that it makes, and this comes before the C library's. */
__attribute__((visibility("default"))) void *mmap(void *addr, size_t len, int prot, int flags,
                                                  int fd, off_t offset)
{
    __typeof__(&mmap) next = dlsym(RTLD_NEXT, "mmap64");
    mappings += fd >= 0;
    return next(addr, len, prot, flags, fd, offset);
}

struct totals {
    uint64_t jobs, texels, resolved, binned, skipped, primitives;
};

static uint64_t value_of(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    assert_non_null(found);
    return strtoull(found + strlen(key) + strlen("\": "), NULL, 10);
}

/* Of the jobs that have run since the last call. */
static struct totals count(void)
{
    struct totals totals = {0};
    char *line = NULL;
    clearerr(counters);
    for (size_t size; getline(&line, &size, counters) > 0; totals.jobs++) {
        totals.texels += value_of(line, "\"texels");
        totals.resolved += value_of(line, "\"bytes_resolved");
        totals.binned += value_of(line, "\"binning_vertices");
        totals.skipped += value_of(line, "\"primitives_skipped");
        totals.primitives += value_of(line, "\"primitives");
    }
    free(line);
    return totals;
}

static struct totals finish(void)
{
    glFinish();
    assert_int_equal(glGetError(), GL_NO_ERROR);
    return count();
}

static bool is_gpu(const char *name)
{
    return strstr((const char *)glGetString(GL_RENDERER), name);
}

static void use_surface(EGLint width, EGLint height)
{
    EGLSurface surface = eglCreatePbufferSurface(display, find_config(display, 32, 24, 8, 0),
                                                 INTS(EGL_WIDTH, width, EGL_HEIGHT, height));
    assert_true(eglMakeCurrent(display, surface, surface, create_context(display, NULL)));
    finish();
}

static void use_tints(void)
{
    use_program("attribute vec4 corner, tint; varying vec4 color;"
                "void main() { gl_Position = corner; color = tint; gl_PointSize = 2.0; }",
                "varying lowp vec4 color; void main() { gl_FragColor = color; }");
    glEnableVertexAttribArray(0);
}

static void bind_buffer(GLenum target, size_t size, const void *data)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, (GLsizeiptr)size, data, GL_DYNAMIC_DRAW);
}

/* Each column gets new vertices in one buffer, and a new texel in one texture. */
static void draw_columns(uint8_t shade)
{
    for (unsigned i = 0; i < 8; i++) {
        float left = (float)i / 4 - 1, right = left + 0.25F;
        const float corners[] = {left, -1, right, -1, left, 1, right, 1};
        glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof(corners), corners);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                        (uint8_t[]){shade, (uint8_t)i, 0, 0});
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        if (i == 3)
            glFlush();
    }
}

static void prepare_columns(void)
{
    use_surface(32, 32);
    use_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                "uniform sampler2D image; void main() { gl_FragColor ="
                "texture2D(image, vec2(0.25)) + texture2D(image, vec2(0.75)); }");
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 2, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 (uint8_t[]){0, 0, 0, 0, 0, 0, 9, 255});
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    bind_buffer(GL_ARRAY_BUFFER, 64, NULL);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
}

TEST(an_update_of_what_is_in_use_neither_waits_nor_splits_the_pass)
{
    prepare_columns();
    draw_columns(200);
    assert_int_equal(count().jobs, 0);
    assert_int_equal(finish().jobs, is_gpu("Mali") ? 4 : 2);
    for (uint32_t i = 0; i < 8; i++)
        assert_int_equal(read_pixel(4 * (GLint)i + 2, 16), 0xffc80009 | i << 8);
}

TEST(a_warm_frame_makes_no_buffer)
{
    unsigned before = mappings;
    prepare_columns();
    for (uint8_t frame = 0; frame < 40; frame++) {
        if (frame == 4) {
            assert_int_not_equal(mappings, before);
            before = mappings;
        }
        clear_to(BLUE);
        glBufferData(GL_ARRAY_BUFFER, 100000, NULL, GL_STREAM_DRAW);
        draw_columns(frame);
        assert_int_equal(read_pixel(2, 2), 0xff000009 | (uint32_t)frame << 16);
    }
    assert_int_equal(mappings, before);
}

/* The texture stays bound. */
static void draw_into_new_texture(GLsizei size)
{
    GLuint texture, framebuffer;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
}

static void clear_a_texture(void)
{
    draw_into_new_texture(32);
    clear_to(GREEN);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
}

TEST(a_cleared_surface_is_not_stored_while_a_texture_is_drawn)
{
    enum { SIDE = 256, PLANE = SIDE * SIDE * 4 };
    use_surface(SIDE, SIDE);
    glEnable(GL_DEPTH_TEST);
    clear_to(RED);
    clear_a_texture();
    draw_triangle(BLUE, 0);
    struct totals totals = finish();
    assert_int_equal(totals.texels, 0);
    assert_int_equal(totals.resolved, 2 * PLANE + 32 * 32 * 4);
    assert_int_equal(read_pixel(10, 10), BLUE);
    assert_int_equal(read_pixel(SIDE - 10, SIDE - 10), RED);
}

TEST(a_postponed_clear_is_made_for_a_read_and_for_another_context)
{
    use_surface(32, 32);
    clear_to(RED);
    clear_a_texture();
    assert_int_equal(read_pixel(1, 1), RED);
    clear_to(BLUE);
    clear_a_texture();
    EGLSurface surface = eglGetCurrentSurface(EGL_DRAW);
    assert_true(eglMakeCurrent(display, surface, surface, create_context(display, NULL)));
    assert_int_equal(read_pixel(1, 1), BLUE);
    clear_rectangle(RED, 0, 0, 8, 8);
    clear_a_texture();
    assert_int_equal(read_pixel(1, 1), RED);
    assert_int_equal(read_pixel(20, 20), BLUE);
}

TEST(a_pass_loads_and_stores_only_what_it_must)
{
    enum { SIDE = 256, PLANE = SIDE * SIDE * 4 };
    use_surface(SIDE, SIDE);
    glEnable(GL_DEPTH_TEST);
    clear_to(RED);
    draw_triangle(GREEN, 0);
    struct totals totals = finish();
    assert_int_equal(totals.texels, 0);
    assert_int_equal(totals.resolved, 2 * PLANE);

    glDisable(GL_DEPTH_TEST);
    glEnable(GL_SCISSOR_TEST);
    glScissor(70, 70, 20, 20);
    draw_triangle(BLUE, 0);
    totals = finish();
    assert_in_range(totals.resolved, 20 * 20 * 4, 32 * 32 * 4);
    assert_in_range(totals.texels, 20 * 20, 40 * 40);
    glDisable(GL_SCISSOR_TEST);

    glEnable(GL_DEPTH_TEST);
    draw_triangle(RED, 0.5F);
    FUNCTION(PFNGLDISCARDFRAMEBUFFEREXTPROC, "glDiscardFramebufferEXT")
    (GL_FRAMEBUFFER, 2, (GLenum[]){GL_DEPTH_EXT, GL_STENCIL_EXT});
    assert_int_equal(finish().resolved, PLANE);
    assert_int_equal(read_pixel(80, 80), BLUE);
    assert_int_equal(read_pixel(66, 66), GREEN);
}

TEST(an_upload_into_a_discarded_target_is_kept)
{
    use_surface(8, 8);
    draw_into_new_texture(8);
    FUNCTION(PFNGLDISCARDFRAMEBUFFEREXTPROC, "glDiscardFramebufferEXT")
    (GL_FRAMEBUFFER, 1, (GLenum[]){GL_COLOR_ATTACHMENT0});
    draw_triangle(RED, 0);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 7, 7, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, "\0\0\377\377");
    draw_triangle(GREEN, 0);
    assert_int_equal(read_pixel(7, 7), BLUE);
}

TEST(binning_keeps_triangles_from_the_bins_that_they_miss)
{
    static struct {
        float x, y;
        uint8_t tint[4];
    } vertices[CELLS * CELLS * 3];
    use_surface(WIDTH, HEIGHT);
    use_tints();
    for (unsigned i = 0; i < UTIL_COUNT(vertices); i++) {
        unsigned column = i / 3 % CELLS, row = i / 3 / CELLS;
        vertices[i].x = (float)(4 * column + (i % 3 == 1)) / (2 * CELLS) - 1;
        vertices[i].y = (float)(4 * row + (i % 3 == 2)) / (2 * CELLS) - 1;
        memcpy(vertices[i].tint, (uint8_t[]){(uint8_t)column, (uint8_t)row, 0, 255}, 4);
    }
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, sizeof(*vertices), vertices);
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, sizeof(*vertices), vertices->tint);
    glEnableVertexAttribArray(1);
    clear_to(BLUE);
    glDrawArrays(GL_TRIANGLES, 0, UTIL_COUNT(vertices));
    struct totals totals = finish();
    print_message("%u triangles: %llu drawn in bins, %llu skipped\n", CELLS * CELLS,
                  (unsigned long long)totals.primitives, (unsigned long long)totals.skipped);
    assert_true(totals.binned >= UTIL_COUNT(vertices));
    assert_true(totals.skipped >= UINT64_C(2) * CELLS * CELLS);
    for (GLint i = 0; i < CELLS * CELLS; i++) {
        GLint column = i % CELLS, row = i / CELLS;
        assert_int_equal(read_pixel(column * WIDTH / CELLS + 2, row * HEIGHT / CELLS + 2),
                         0xff000000 | (uint32_t)(column << 16 | row << 8));
    }
}

/* The simulator stops at a read outside the job's buffers. */
TEST(vertices_are_fetched_whatever_their_layout_or_indices)
{
    use_surface(8, 8);
    use_tints();
    char bytes[2001] = {0};
    const float points[2][2] = {{-0.5F, -0.5F}, {0.5F, 0.5F}};
    memcpy(bytes + 1, points[0], sizeof(points[0]));
    memcpy(bytes + 1002, points[1], sizeof(points[1]));
    bind_buffer(GL_ARRAY_BUFFER, sizeof(bytes), bytes);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 1001, (void *)1);
    glVertexAttrib4f(1, 0, 1, 0, 1);
    clear_to(RED);
    glDrawArrays(GL_POINTS, 1, 1);
    assert_int_equal(read_pixel(2, 2), RED);
    assert_int_equal(read_pixel(6, 6), GREEN);

    bind_buffer(GL_ARRAY_BUFFER, sizeof(points), points);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    const uint32_t indices[] = {UINT32_MAX - 1, 0, 1 << 24};
    glDrawElements(GL_POINTS, 3, GL_UNSIGNED_INT, indices);
    assert_int_equal(read_pixel(2, 2), GREEN);
    glVertexAttrib4f(1, 0, 0, 1, 1);
    bind_buffer(GL_ELEMENT_ARRAY_BUFFER, sizeof(indices), indices);
    glDrawElements(GL_POINTS, 1 << 30, GL_UNSIGNED_INT, NULL);
    glDrawArrays(GL_POINTS, 1 << 30, 5);
    assert_int_equal(read_pixel(2, 2), BLUE);
    assert_int_equal(read_pixel(6, 6), GREEN);
    finish();
}

TEST(a_program_that_cannot_fit_fails_to_link_and_says_why)
{
    use_surface(8, 8);
    GLuint program =
        link_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                     "precision highp float; uniform int count; void main() { vec4 all[1100];"
                     "for (int i = 0; i < count; i++) all[i] = gl_FragCoord * float(i);"
                     "gl_FragColor = all[count / 2]; }");
    GLint linked = 1;
    char log[256] = "";
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof(log), NULL, log);
    assert_false(linked);
    assert_non_null(strstr(log, "does not fit"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_update_of_what_is_in_use_neither_waits_nor_splits_the_pass),
        cmocka_unit_test(a_postponed_clear_is_made_for_a_read_and_for_another_context),
        cmocka_unit_test(a_warm_frame_makes_no_buffer),
        cmocka_unit_test(an_upload_into_a_discarded_target_is_kept),
        cmocka_unit_test(vertices_are_fetched_whatever_their_layout_or_indices),
        cmocka_unit_test(a_program_that_cannot_fit_fails_to_link_and_says_why),
    };
    const struct CMUnitTest tiler_tests[] = {
        cmocka_unit_test(a_cleared_surface_is_not_stored_while_a_texture_is_drawn),
        cmocka_unit_test(a_pass_loads_and_stores_only_what_it_must),
    };
    const struct CMUnitTest adreno_tests[] = {
        cmocka_unit_test(binning_keeps_triangles_from_the_bins_that_they_miss),
    };
    counters = argc == 2 ? fopen(argv[1], "re") : NULL;
    if (!counters)
        return EXIT_FAILURE;
    display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (is_gpu("Adreno") || is_gpu("Mali"))
        failures += cmocka_run_group_tests(tiler_tests, NULL, NULL);
    if (is_gpu("Adreno"))
        failures += cmocka_run_group_tests(adreno_tests, NULL, NULL);
    return failures;
}
