/* Objects that contexts share, and images that EGL shares. */
#include "tests/gles/fixture.h"

#include <pthread.h>

TEST(another_contexts_changes_are_seen)
{
    GLuint program = use_fragment_shader(texture_source), texture = bind_texture(GL_TEXTURE_2D);
    fill_level(GL_TEXTURE_2D, 0, 1, RED);
    assert_int_equal(sample(), RED);

    struct gles_context *other = create_context(fixture.context);
    make_current(other);
    GL(BindTexture, GL_TEXTURE_2D, texture);
    fill_level(GL_TEXTURE_2D, 0, 2, GREEN);
    GL(DeleteTextures, 1, &texture);
    GL(DeleteProgram, program);
    make_current(fixture.context);
    gles_context_destroy(other);
    assert_false(GL(IsTexture, texture));
    assert_int_equal(sample(), GREEN);
}

struct worker {
    pthread_t thread;
    struct gles_context *context;
    GLuint program, contended;
    uint32_t color;
    unsigned faults;
};

/* Each thread checks pixels of its own, while all of them redefine and sample one more texture. */
static void *work(void *data)
{
    struct worker *worker = data;
    gles_make_current(worker->context, NULL, NULL);
    GL(UseProgram, worker->program);
    GL(Viewport, 0, 0, SIZE, SIZE);
    for (unsigned round = 0; round < 100; round++) {
        GLuint framebuffer = bind_framebuffer(0);
        GLuint renderbuffer = attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA8_OES);
        GL(BindTexture, GL_TEXTURE_2D, worker->contended);
        GLsizei size = 1 + (GLsizei)round % 5;
        GL(TexImage2D, GL_TEXTURE_2D, 0, GL_RGBA, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
        draw_quad(0);
        GLuint texture = bind_texture(GL_TEXTURE_2D);
        fill_level(GL_TEXTURE_2D, 0, 2, worker->color + round);
        worker->faults += sample() != worker->color + round;
        GL(DeleteTextures, 1, &texture);
        GL(DeleteRenderbuffers, 1, &renderbuffer);
        GL(DeleteFramebuffers, 1, &framebuffer);
    }
    worker->faults += GL(GetError) != GL_NO_ERROR;
    gles_make_current(NULL, NULL, NULL);
    return NULL;
}

TEST(threads_draw_with_shared_objects)
{
    GLuint program = link_program(vertex_source, texture_source);
    GLuint contended = bind_texture(GL_TEXTURE_2D);
    struct worker workers[3];
    for (unsigned i = 0; i < UTIL_COUNT(workers); i++) {
        workers[i] = (struct worker){.context = create_context(fixture.context),
                                     .program = program,
                                     .contended = contended,
                                     .color = BLACK | i << 16};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (unsigned i = 0; i < UTIL_COUNT(workers); i++) {
        pthread_join(workers[i].thread, NULL);
        gles_context_destroy(workers[i].context);
    }
    for (unsigned i = 0; i < UTIL_COUNT(workers); i++)
        assert_int_equal(workers[i].faults, 0);
}

static enum gles_export_result export_image(GLenum target, GLuint name, uint32_t level,
                                            struct device_image *image)
{
    return gles_export_image(fixture.context, target, name, level, image);
}

TEST(siblings_share_pixels_until_one_is_redefined)
{
    use_fragment_shader("#extension GL_OES_EGL_image_external : require\n"
                        "uniform samplerExternalOES image;\n"
                        "void main() { gl_FragColor = texture2D(image, vec2(0.5)); }");
    GLuint source = bind_texture(GL_TEXTURE_2D);
    struct device_image image;
    assert_int_equal(export_image(GL_TEXTURE_2D, source, 0, &image), GLES_EXPORT_BAD_PARAMETER);
    fill_level(GL_TEXTURE_2D, 0, 4, RED);
    assert_int_equal(export_image(GL_TEXTURE_2D, source, 1, &image), GLES_EXPORT_BAD_MATCH);
    assert_int_equal(export_image(GL_TEXTURE_2D, source, 0, &image), GLES_EXPORTED);
    bind_texture(GL_TEXTURE_EXTERNAL_OES);
    GL(EGLImageTargetTexture2DOES, GL_TEXTURE_EXTERNAL_OES, &image);
    device_resource_unref(image.resource);
    assert_int_equal(sample(), RED);

    bind_framebuffer(source);
    clear_to(GREEN);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    assert_int_equal(sample(), GREEN);
    fill_level(GL_TEXTURE_2D, 0, 4, BLUE);
    assert_int_equal(sample(), GREEN);
}

TEST(one_level_can_be_a_texture_of_its_own)
{
    use_fragment_shader(texture_source);
    GLuint source = bind_texture(GL_TEXTURE_2D);
    fill_level(GL_TEXTURE_2D, 0, 2, RED);
    fill_level(GL_TEXTURE_2D, 1, 1, GREEN);
    struct device_image image, again;
    assert_int_equal(export_image(GL_TEXTURE_2D, source, 1, &image), GLES_EXPORTED);
    GLuint target = bind_texture(GL_TEXTURE_2D);
    GL(EGLImageTargetTexture2DOES, GL_TEXTURE_2D, &image);
    assert_int_equal(export_image(GL_TEXTURE_2D, target, 0, &again), GLES_EXPORT_BAD_ACCESS);
    assert_int_equal(sample(), GREEN);
    GL(TexSubImage2D, GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, (uint32_t[]){BLUE});
    assert_int_equal(sample(), BLUE);
    device_resource_unref(image.resource);
}

TEST(a_renderbuffer_is_exported_while_its_context_is_not_current)
{
    bind_framebuffer(0);
    GLuint renderbuffer = attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGB565);
    clear_to(BLUE);
    gles_make_current(NULL, NULL, NULL);
    struct device_image image;
    assert_int_equal(export_image(GL_RENDERBUFFER, renderbuffer, 0, &image), GLES_EXPORTED);
    make_current(fixture.context);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    GL(EGLImageTargetTexture2DOES, GL_TEXTURE_2D, &image);
    device_resource_unref(image.resource);
    assert_int_equal(sample(), BLUE);
}

SUITE(sharing, CASE(another_contexts_changes_are_seen), CASE(threads_draw_with_shared_objects),
      CASE(siblings_share_pixels_until_one_is_redefined),
      CASE(one_level_can_be_a_texture_of_its_own),
      CASE(a_renderbuffer_is_exported_while_its_context_is_not_current))
