/* Presenting and importing dma-bufs, on whichever device the environment names. */
#include "tests/egl/window.h"

#include <drm_fourcc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIDE = 8, PITCH = 256, OFFSET = 4096 };

static bool is_gpu(void)
{
    return !strstr((const char *)glGetString(GL_RENDERER), "cpu");
}

static bool is_mali(void)
{
    return strstr((const char *)glGetString(GL_RENDERER), "Mali");
}

static void show_frames(struct dma_buf_server_options options, bool shares)
{
    struct window window = window_open((struct compositor_options){.dma_buf = options});
    for (unsigned frame = 0; frame < 6; frame++) {
        uint32_t color = frame % 2 ? GREEN : RED;
        clear_to(BLUE);
        draw_triangle(0xff123456, 0);
        clear_rectangle(color, 0, WINDOW_HEIGHT - 2, 2, 2);
        assert_int_equal(read_pixel(1, WINDOW_HEIGHT - 1), color);
        struct compositor_record record = window_swap(&window);
        assert_int_equal(record.dma_buf, shares && is_gpu());
        assert_int_equal(record.top_left, color);
        assert_int_equal(record.bottom_left, 0xff123456);
        assert_true(record.buffers_seen <= 2);
    }
    window_close(&window);
}

TEST(frames_are_dma_bufs_with_feedback_or_a_list)
{
    show_frames((struct dma_buf_server_options){.version = 4}, true);
    show_frames((struct dma_buf_server_options){.version = 3}, true);
    show_frames((struct dma_buf_server_options){.version = 4, .only_implicit = true}, true);
    show_frames((struct dma_buf_server_options){.version = 3, .only_implicit = true}, true);
}

TEST(frames_are_copied_where_no_dma_buf_will_do)
{
    show_frames((struct dma_buf_server_options){0}, false);
    show_frames((struct dma_buf_server_options){.version = 4, .only_foreign = true}, false);
    show_frames((struct dma_buf_server_options){.version = 3, .only_foreign = true}, false);
    show_frames((struct dma_buf_server_options){.version = 4, .refuses = true}, false);
}

/* It takes ten seconds, so one family will do. An endless wait meets the test's time limit. */
TEST(frames_are_copied_only_while_the_compositor_does_not_answer)
{
    struct window window = window_open((struct compositor_options){.dma_buf.version = 4});
    if (!is_mali()) {
        window_close(&window);
        return;
    }
    compositor_pause(window.compositor);
    clear_to(RED);
    bool swapped = eglSwapBuffers(window.display, window.surface);
    compositor_resume(window.compositor);
    struct compositor_record record = window_seen(&window);
    assert_true(swapped && record.top_left == RED && !record.dma_buf);
    clear_to(GREEN);
    record = window_swap(&window);
    assert_true(record.top_left == GREEN && record.dma_buf);
    window_close(&window);
}

/* A window's rows run from the top in a dma-buf, and from the bottom elsewhere. */
TEST(shaders_see_a_window_the_right_way_up)
{
    for (uint32_t version = 0; version <= 4; version += 4) {
        struct window window = window_open((struct compositor_options){.dma_buf.version = version});
        use_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                    "#extension GL_OES_standard_derivatives : enable\n"
                    "void main() { gl_FragColor = vec4(gl_FrontFacing, gl_FragCoord.y < 10.0,"
                    "dFdy(gl_FragCoord.y) > 0.0, 1); }");
        glEnable(GL_CULL_FACE);
        draw_triangle(0, 0);
        assert_int_equal(read_pixel(2, 9), 0xffffffff);
        assert_int_equal(read_pixel(2, 10), 0xffff00ff);

        use_program(
            "attribute vec4 corner; void main() { gl_Position = corner; gl_PointSize = 8.0; }",
            "void main() { gl_FragColor = vec4(step(0.5, gl_PointCoord), 0, 1); }");
        glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, (const float[]){0, 0});
        glDrawArrays(GL_POINTS, 0, 1);
        assert_int_equal(read_pixel(WINDOW_WIDTH / 2 + 2, WINDOW_HEIGHT / 2 + 2), RED);
        assert_int_equal(read_pixel(WINDOW_WIDTH / 2 - 2, WINDOW_HEIGHT / 2 - 2), GREEN);
        window_close(&window);
    }
}

/* A program may not draw outside the region, so only a device that is known to skip it is asked. */
TEST(a_damage_region_is_drawn_and_a_mali_leaves_the_rest)
{
    struct window window = window_open((struct compositor_options){.dma_buf.version = 4});
    while (!surface_value(window.display, window.surface, EGL_BUFFER_AGE_KHR)) {
        clear_to(RED);
        window_swap(&window);
    }
    assert_true(FUNCTION(PFNEGLSETDAMAGEREGIONKHRPROC, "eglSetDamageRegionKHR")(
        window.display, window.surface, (EGLint[]){0, WINDOW_HEIGHT - 4, 4, 4}, 1));
    clear_to(GREEN);
    bool skips = is_mali();
    struct compositor_record record = window_swap(&window);
    assert_int_equal(record.top_left, GREEN);
    if (skips)
        assert_int_equal(record.bottom_left, RED);
    window_close(&window);
}

static int create_file(uint32_t **pixels)
{
    int file = memfd_create("image", MFD_CLOEXEC);
    assert_int_equal(ftruncate(file, 2 * OFFSET), 0);
    *pixels = mmap(NULL, PITCH * SIDE, PROT_READ | PROT_WRITE, MAP_SHARED, file, OFFSET);
    return file;
}

#define PLANE(file, offset, pitch)                                                                 \
    EGL_WIDTH, SIDE, EGL_HEIGHT, SIDE, EGL_LINUX_DRM_FOURCC_EXT, DRM_FORMAT_ARGB8888,              \
        EGL_DMA_BUF_PLANE0_FD_EXT, file, EGL_DMA_BUF_PLANE0_OFFSET_EXT, offset,                    \
        EGL_DMA_BUF_PLANE0_PITCH_EXT, pitch

static EGLImage import(EGLDisplay display, const EGLint *list)
{
    return FUNCTION(PFNEGLCREATEIMAGEKHRPROC, "eglCreateImageKHR")(
        display, EGL_NO_CONTEXT, EGL_LINUX_DMA_BUF_EXT, NULL, list);
}

static GLenum attach(EGLImage image)
{
    GLuint texture, framebuffer;
    assert_non_null(image);
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    FUNCTION(PFNGLEGLIMAGETARGETTEXTURE2DOESPROC, "glEGLImageTargetTexture2DOES")
    (GL_TEXTURE_2D, image);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return glCheckFramebufferStatus(GL_FRAMEBUFFER);
}

TEST(an_import_is_sampled_and_drawn_in_place)
{
    struct window window = window_open((struct compositor_options){0});
    uint32_t *pixels;
    int file = create_file(&pixels);
    EGLImage image = import(window.display, INTS(PLANE(file, OFFSET, PITCH)));
    EGLImage again =
        import(window.display, INTS(PLANE(file, OFFSET, PITCH), EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT,
                                    0, EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT, 0));
    close(file);
    assert_true(eglDestroyImage(window.display, again));
    PFNGLEGLIMAGETARGETTEXTURE2DOESPROC target =
        FUNCTION(PFNGLEGLIMAGETARGETTEXTURE2DOESPROC, "glEGLImageTargetTexture2DOES");
    target(GL_TEXTURE_EXTERNAL_OES, image);
    use_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                "#extension GL_OES_EGL_image_external : require\n"
                "uniform samplerExternalOES image;"
                "void main() { gl_FragColor = texture2D(image, vec2(7.5, 5.5) / 8.0); }");
    for (uint32_t color = 0xff204080; color < 0xff204082; color++) {
        pixels[5 * PITCH / 4 + 7] = color;
        draw_triangle(0, 0);
        assert_int_equal(read_pixel(1, 1), color);
    }

    attach(image);
    clear_rectangle(GREEN, 0, 2, SIDE, 1);
    glFinish();
    assert_int_equal(pixels[2 * PITCH / 4 + 3], GREEN);
    assert_int_equal(pixels[2 * PITCH / 4 + SIDE], 0);
    assert_int_equal(pixels[5 * PITCH / 4 + 7], 0xff204081);
    window_close(&window);
}

TEST(a_mali_draws_into_tiles_and_needs_room_for_whole_ones)
{
    const uint64_t tiled = DRM_FORMAT_MOD_ARM_16X16_BLOCK_U_INTERLEAVED;
    struct window window = window_open((struct compositor_options){0});
    uint32_t *pixels;
    int file = create_file(&pixels);
    EGLImage last_rows =
        import(window.display, INTS(PLANE(file, 2 * OFFSET - SIDE * PITCH, PITCH)));
    assert_int_equal(attach(last_rows),
                     is_mali() ? GL_FRAMEBUFFER_UNSUPPORTED : GL_FRAMEBUFFER_COMPLETE);
    if (is_mali()) {
        attach(import(window.display,
                      INTS(PLANE(file, OFFSET, 16 * 4), EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT,
                           (uint32_t)tiled, EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT, tiled >> 32)));
        clear_rectangle(GREEN, 0, 1, 1, 1);
        glFinish();
        /* The first four texels go around a square. */
        assert_memory_equal(pixels, ((uint32_t[]){0, 0, 0, GREEN, 0}), 5 * sizeof(*pixels));
    }
    close(file);
    window_close(&window);
}

TEST(a_bad_import_is_refused)
{
    EGLDisplay display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    uint32_t *pixels;
    int file = create_file(&pixels), ends[2];
    assert_int_equal(pipe(ends), 0);
#define REFUSED(error, ...) assert_refused(import(display, INTS(__VA_ARGS__)), error)
    REFUSED(EGL_BAD_PARAMETER, EGL_WIDTH, SIDE);
    REFUSED(EGL_BAD_PARAMETER, PLANE(-1, 0, PITCH));
    REFUSED(EGL_BAD_PARAMETER, PLANE(file, 0, PITCH), EGL_HEIGHT, 0);
    REFUSED(EGL_BAD_PARAMETER, PLANE(file, 0, PITCH), EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT, 0);
    REFUSED(EGL_BAD_MATCH, PLANE(file, 0, PITCH), EGL_LINUX_DRM_FOURCC_EXT, DRM_FORMAT_NV12);
    REFUSED(EGL_BAD_MATCH, PLANE(file, 0, PITCH), EGL_DMA_BUF_PLANE0_MODIFIER_LO_EXT, 2,
            EGL_DMA_BUF_PLANE0_MODIFIER_HI_EXT, 1 << 24);
    REFUSED(EGL_BAD_ATTRIBUTE, PLANE(file, 0, PITCH), EGL_DMA_BUF_PLANE1_FD_EXT, file);
    REFUSED(EGL_BAD_ATTRIBUTE, PLANE(file, 0, PITCH), EGL_SAMPLE_RANGE_HINT_EXT, 0);
    REFUSED(EGL_BAD_ACCESS, PLANE(file, 0, 4));
    REFUSED(EGL_BAD_ACCESS, PLANE(file, -64, PITCH));
    REFUSED(EGL_BAD_ACCESS, PLANE(file, 2 * OFFSET - PITCH, PITCH));
    REFUSED(EGL_BAD_ACCESS, PLANE(file, 0, 1 << 30));
    REFUSED(EGL_BAD_ACCESS, PLANE(ends[0], 0, PITCH));
    assert_true(eglTerminate(display));
}

TEST(formats_and_modifiers_are_listed)
{
    EGLDisplay display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    PFNEGLQUERYDMABUFFORMATSEXTPROC query_formats =
        FUNCTION(PFNEGLQUERYDMABUFFORMATSEXTPROC, "eglQueryDmaBufFormatsEXT");
    PFNEGLQUERYDMABUFMODIFIERSEXTPROC query_modifiers =
        FUNCTION(PFNEGLQUERYDMABUFMODIFIERSEXTPROC, "eglQueryDmaBufModifiersEXT");
    EGLint formats[32], total = 0, count = 0, found = 0;
    assert_true(query_formats(display, 0, NULL, &total));
    assert_true(query_formats(display, 1, formats, &count));
    assert_int_equal(count, 1);
    assert_true(query_formats(display, UTIL_COUNT(formats), formats, &count));
    assert_int_equal(count, total);
    for (EGLint i = 0; i < total; i++) {
        EGLuint64KHR modifiers[4];
        found += formats[i] == DRM_FORMAT_XRGB8888;
        assert_true(query_modifiers(display, formats[i], 4, modifiers, NULL, &count));
        assert_int_equal(modifiers[count - 1], DRM_FORMAT_MOD_LINEAR);
    }
    assert_int_equal(found, 1);
    assert_refused(query_formats(display, -1, formats, &count), EGL_BAD_PARAMETER);
    assert_refused(query_modifiers(display, DRM_FORMAT_NV12, 0, NULL, NULL, &count),
                   EGL_BAD_PARAMETER);
    assert_true(eglTerminate(display));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_are_dma_bufs_with_feedback_or_a_list),
        cmocka_unit_test(frames_are_copied_where_no_dma_buf_will_do),
        cmocka_unit_test(frames_are_copied_only_while_the_compositor_does_not_answer),
        cmocka_unit_test(shaders_see_a_window_the_right_way_up),
        cmocka_unit_test(a_damage_region_is_drawn_and_a_mali_leaves_the_rest),
        cmocka_unit_test(a_mali_draws_into_tiles_and_needs_room_for_whole_ones),
        cmocka_unit_test(an_import_is_sampled_and_drawn_in_place),
        cmocka_unit_test(a_bad_import_is_refused),
        cmocka_unit_test(formats_and_modifiers_are_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
