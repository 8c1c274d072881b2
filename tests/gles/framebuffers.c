/* Framebuffers, their passes, and reading them. */
#include "tests/gles/fixture.h"

#define assert_status(status) assert_int_equal(GL(CheckFramebufferStatus, GL_FRAMEBUFFER), status)

TEST(completeness_follows_the_attachments)
{
    GLuint texture = bind_texture(GL_TEXTURE_2D);
    bind_framebuffer(texture);
    assert_status(GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
    GL(TexImage2D, GL_TEXTURE_2D, 0, GL_ALPHA, 4, 4, 0, GL_ALPHA, GL_UNSIGNED_BYTE, NULL);
    assert_status(GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
    GL(TexImage2D, GL_TEXTURE_2D, 0, GL_RGB, 4, 4, 0, GL_RGB, GL_HALF_FLOAT_OES, NULL);
    assert_status(GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
    fill_level(GL_TEXTURE_2D, 0, 4, RED);
    assert_status(GL_FRAMEBUFFER_COMPLETE);
    attach_renderbuffer(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT16);
    assert_status(GL_FRAMEBUFFER_INCOMPLETE_DIMENSIONS);
    fill_level(GL_TEXTURE_2D, 0, SIZE, RED);
    assert_status(GL_FRAMEBUFFER_COMPLETE);
    assert_int_equal(get_integer(GL_DEPTH_BITS), 16);
    assert_int_equal(get_integer(GL_STENCIL_BITS), 0);
    attach_renderbuffer(GL_STENCIL_ATTACHMENT, GL_DEPTH_COMPONENT16);
    assert_status(GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
}

TEST(resources_ask_only_for_the_usage_that_they_need)
{
    GLuint texture = bind_texture(GL_TEXTURE_2D);
    fill_level(GL_TEXTURE_2D, 0, SIZE, RED);
    assert_int_equal(spy.usage, DEVICE_USE_SAMPLE);
    bind_framebuffer(texture);
    assert_pixel(0, 0, RED);
    assert_int_equal(spy.usage, DEVICE_USE_SAMPLE | DEVICE_USE_RENDER);
    attach_renderbuffer(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24_OES);
    assert_int_equal(spy.usage, DEVICE_USE_RENDER);
}

TEST(a_pass_lasts_as_long_as_its_images)
{
    fixture.frame.undefined = DEVICE_DEPTH;
    read_pixel(0, 0);
    clear_to(RED);
    assert_int_equal(spy.undefined, DEVICE_DEPTH);
    GLuint texture = bind_texture(GL_TEXTURE_2D);
    fill_level(GL_TEXTURE_2D, 0, SIZE, RED);
    GLuint framebuffer = bind_framebuffer(texture);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    GL(Flush);
    clear_to(GREEN);
    assert_int_equal(spy.passes, 1);

    GL(BindFramebuffer, GL_FRAMEBUFFER, framebuffer);
    clear_to(BLUE);
    assert_int_equal(spy.discard | spy.undefined, 0);
    bind_framebuffer(texture);
    clear_to(BLUE);
    assert_int_equal(spy.passes, 2);

    /* The surface's depth is finished with, and this pass is not the surface's. */
    gles_end_frame(fixture.context, DEVICE_COLOR | DEVICE_DEPTH, NULL);
    assert_int_equal(spy.discard, 0);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    clear_to(GREEN);
    gles_end_frame(fixture.context, DEVICE_DEPTH, NULL);
    assert_int_equal(spy.discard, DEVICE_DEPTH);
}

TEST(a_discard_ends_with_the_next_write)
{
    GLuint texture = bind_texture(GL_TEXTURE_2D);
    fill_level(GL_TEXTURE_2D, 0, SIZE, RED);
    bind_framebuffer(texture);
    attach_renderbuffer(GL_DEPTH_ATTACHMENT, GL_DEPTH24_STENCIL8_OES);
    const GLenum all[] = {GL_COLOR_ATTACHMENT0, GL_DEPTH_ATTACHMENT, GL_STENCIL_ATTACHMENT};
    GL(DiscardFramebufferEXT, GL_FRAMEBUFFER, 3, all);
    assert_int_equal(spy.undefined, DEVICE_COLOR | DEVICE_DEPTH);
    GL(Clear, GL_COLOR_BUFFER_BIT);
    GL(Flush);
    assert_int_equal(spy.discard, DEVICE_DEPTH);

    clear_to(RED);
    GL(DiscardFramebufferEXT, GL_FRAMEBUFFER, 1, all);
    GL(TexSubImage2D, GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, (uint32_t[]){BLUE});
    GL(Finish);
    assert_pixel(0, 0, BLUE);
}

TEST(separate_depth_and_stencil_images_keep_their_values)
{
    GLuint program = use_fragment_shader(color_source);
    bind_framebuffer(0);
    attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA8_OES);
    GLuint depth = attach_renderbuffer(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT16);
    attach_renderbuffer(GL_STENCIL_ATTACHMENT, GL_STENCIL_INDEX8);
    assert_status(GL_FRAMEBUFFER_COMPLETE);
    clear_to(BLACK);
    GL(Enable, GL_DEPTH_TEST);
    GL(Enable, GL_STENCIL_TEST);
    GL(StencilFunc, GL_ALWAYS, 7, 255);
    GL(StencilOp, GL_KEEP, GL_KEEP, GL_REPLACE);
    GL(Viewport, 0, 0, 4, 4);
    draw_quad(0);
    GL(Viewport, 0, 0, SIZE, SIZE);

    GL(FramebufferRenderbuffer, GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, 0);
    GL(StencilFunc, GL_EQUAL, 7, 255);
    set_color(program, GREEN);
    draw_quad(0.5f);
    assert_pixel(3, 3, GREEN);
    assert_pixel(4, 4, BLACK);

    GL(FramebufferRenderbuffer, GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    GL(StencilFunc, GL_ALWAYS, 0, 0);
    set_color(program, BLUE);
    draw_quad(0.5f);
    assert_pixel(3, 3, GREEN);
    assert_pixel(4, 4, BLUE);
}

TEST(only_a_float_framebuffer_goes_beyond_one)
{
    bind_framebuffer(0);
    attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA16F_EXT);
    GL(ClearColor, 2, -1, 0.5f, 1);
    GL(Clear, GL_COLOR_BUFFER_BIT);
    float color[4];
    GL(ReadPixels, 0, 0, 1, 1, GL_RGBA, GL_FLOAT, color);
    assert_memory_equal(color, ((float[]){2, -1, 0.5f, 1}), sizeof(color));
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    GL(GetFloatv, GL_COLOR_CLEAR_VALUE, color);
    assert_memory_equal(color, ((float[]){1, 0, 0.5f, 1}), sizeof(color));
}

/* 2^30 rows of 2^30 pixels of 16 bytes are 2^64 bytes. */
TEST(skipped_rows_do_not_wrap_around)
{
    enum { PACK_ROW_LENGTH = 0x0D02, PACK_SKIP_ROWS };
    float color[4];
    bind_framebuffer(0);
    attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA16F_EXT);
    GL(PixelStorei, PACK_ROW_LENGTH, 1 << 30);
    GL(PixelStorei, PACK_SKIP_ROWS, 1 << 30);
    assert_refused(GL_INVALID_OPERATION, ReadnPixelsEXT, 0, 0, 1, 1, GL_RGBA, GL_FLOAT,
                   sizeof(color), color);
}

TEST(reading_packs_and_leaves_what_is_outside)
{
    clear_to(0x44332211);
    GL(Enable, GL_SCISSOR_TEST);
    GL(Scissor, 0, 1, 1, 1);
    clear_to(RED);
    uint32_t pixels[6] = {0};
    GL(ReadPixels, -1, -1, 2, 3, GL_BGRA_EXT, GL_UNSIGNED_BYTE, pixels);
    assert_memory_equal(pixels, ((uint32_t[]){0, 0, 0, 0x44112233, 0, BLUE}), sizeof(pixels));

    memset(pixels, 0, sizeof(pixels));
    GL(PixelStorei, GL_PACK_REVERSE_ROW_ORDER_ANGLE, GL_TRUE);
    GL(ReadPixels, 0, -1, 1, 3, GL_BGRA_EXT, GL_UNSIGNED_SHORT_4_4_4_4_REV_EXT, pixels);
    assert_memory_equal(pixels, ((uint32_t[]){0xff00, 0x4123, 0, 0, 0, 0}), sizeof(pixels));
}

SUITE(framebuffers, CASE(completeness_follows_the_attachments),
      CASE(resources_ask_only_for_the_usage_that_they_need),
      CASE(a_pass_lasts_as_long_as_its_images), CASE(a_discard_ends_with_the_next_write),
      CASE(separate_depth_and_stencil_images_keep_their_values),
      CASE(only_a_float_framebuffer_goes_beyond_one), CASE(skipped_rows_do_not_wrap_around),
      CASE(reading_packs_and_leaves_what_is_outside))
