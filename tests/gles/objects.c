/* Names, lifetimes, queries, and running out of memory. */
#include "tests/gles/fixture.h"

#include <stdlib.h>

TEST(entry_points_need_a_name_and_a_context)
{
    assert_null(gles_get_proc_address("glBegin"));
    assert_null(gles_get_proc_address(""));
    assert_ptr_equal(gles_get_proc_address("glPushDebugGroup"),
                     gles_get_proc_address("glPushDebugGroupKHR"));
    gles_make_current(NULL, NULL, NULL);
    GL(Enable, GL_BLEND);
    assert_null(GL(GetString, GL_VERSION));
    make_current(fixture.context);
    assert_false(GL(IsEnabled, GL_BLEND));
    assert_memory_equal(GL(GetString, GL_RENDERER), "drmshader ", 10);
}

TEST(names_agree_with_a_model)
{
    enum { NAMES = 300 };
    bool exists[NAMES] = {false};
    uint32_t seed = 1;
    for (unsigned step = 0; step < 20000; step++) {
        seed = seed * 1664525 + 1013904223;
        GLuint index = (seed >> 8) % NAMES, name = index * 65521 + 1;
        assert_int_equal(GL(IsBuffer, name), exists[index]);
        exists[index] = seed >> 31;
        if (exists[index])
            GL(BindBuffer, GL_ARRAY_BUFFER, name);
        else
            GL(DeleteBuffers, 1, &name);
    }
}

TEST(generated_names_skip_bound_ones_and_are_not_objects_yet)
{
    GL(BindTexture, GL_TEXTURE_2D, 2);
    GLuint names[3];
    GL(GenTextures, 3, names);
    for (unsigned i = 0; i < 3; i++) {
        assert_true(names[i] != 0 && names[i] != 2 && names[i] != names[(i + 1) % 3]);
        assert_false(GL(IsTexture, names[i]));
    }
}

TEST(a_deleted_program_lasts_while_it_is_in_use)
{
    GLuint program = use_fragment_shader(color_source), shader;
    GL(GetAttachedShaders, program, 1, NULL, &shader);
    GL(DeleteProgram, program);
    assert_true(get_program(program, GL_DELETE_STATUS));
    assert_true(GL(IsShader, shader));
    GL(UseProgram, 0);
    assert_false(GL(IsProgram, program));
    assert_false(GL(IsShader, shader));
}

TEST(a_deleted_texture_lasts_in_an_unbound_framebuffer)
{
    GLuint texture = bind_texture(GL_TEXTURE_2D);
    fill_level(GL_TEXTURE_2D, 0, SIZE, GREEN);
    GLuint kept = bind_framebuffer(texture);
    bind_framebuffer(texture);
    GL(DeleteTextures, 1, &texture);
    assert_int_equal(get_integer(GL_TEXTURE_BINDING_2D), 0);
    assert_int_equal(GL(CheckFramebufferStatus, GL_FRAMEBUFFER),
                     GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT);
    GL(BindFramebuffer, GL_FRAMEBUFFER, kept);
    assert_pixel(3, 3, GREEN);
}

TEST(queries_convert_as_section_6_1_2_says)
{
    GL(ClearColor, 1, 0.5f, -3, 0);
    GLint color[4];
    GL(GetIntegerv, GL_COLOR_CLEAR_VALUE, color);
    assert_int_equal(color[0], INT32_MAX);
    assert_in_range(color[1], (1 << 30) - 1, 1 << 30);
    assert_int_equal(color[2], 0);
    GL(LineWidth, 2.6f);
    assert_int_equal(get_integer(GL_LINE_WIDTH), 3);
    GL(PolygonOffset, 1e30f, 0.25f);
    assert_int_equal(get_integer(GL_POLYGON_OFFSET_FACTOR), INT32_MAX);
    GLboolean nonzero;
    GL(GetBooleanv, GL_POLYGON_OFFSET_UNITS, &nonzero);
    assert_true(nonzero);
    assert_int_equal((GLuint)get_integer(GL_STENCIL_WRITEMASK), UINT32_MAX);
    GL(StencilFunc, GL_LESS, 1000, 1);
    assert_int_equal(get_integer(GL_STENCIL_BACK_REF), 255);
}

/* Repeats a call, failing each of its allocations in turn, until it has no more. */
#define UNTIL_IT_FITS(call, unchanged)                                                             \
    for (unsigned nth = 1;; nth++) {                                                               \
        spy.failing = nth;                                                                         \
        call;                                                                                      \
        bool failed = !spy.failing;                                                                \
        spy.failing = 0;                                                                           \
        assert_error(failed ? GL_OUT_OF_MEMORY : GL_NO_ERROR);                                     \
        if (!failed) {                                                                             \
            assert_true(nth > 1);                                                                  \
            break;                                                                                 \
        }                                                                                          \
        assert_true(unchanged);                                                                    \
    }

static GLint buffer_size(void)
{
    GLint size;
    GL(GetBufferParameteriv, GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &size);
    return size;
}

static GLint source_length(GLuint shader)
{
    GLint length;
    GL(GetShaderiv, shader, GL_SHADER_SOURCE_LENGTH, &length);
    return length;
}

TEST(without_memory_objects_stay_as_they_were)
{
    GLuint names[40];
    UNTIL_IT_FITS(GL(GenBuffers, 40, names), true);
    UNTIL_IT_FITS(GL(BindBuffer, GL_ARRAY_BUFFER, 99999), !GL(IsBuffer, 99999));
    GL(BufferData, GL_ARRAY_BUFFER, 4, "abc", GL_STATIC_DRAW);
    UNTIL_IT_FITS(GL(BufferData, GL_ARRAY_BUFFER, 8, "abcdefg", GL_STATIC_DRAW),
                  buffer_size() == 4);
    assert_refused(GL_OUT_OF_MEMORY, BufferData, GL_ARRAY_BUFFER, PTRDIFF_MAX, NULL,
                   GL_STATIC_DRAW);
    assert_int_equal(buffer_size(), 8);

    UNTIL_IT_FITS(GL(BindTexture, GL_TEXTURE_2D, 7), !GL(IsTexture, 7));
    fill_level(GL_TEXTURE_2D, 0, SIZE, GREEN);
    bind_framebuffer(7);
    assert_pixel(0, 0, GREEN);
    UNTIL_IT_FITS(fill_level(GL_TEXTURE_2D, 0, 4, RED), read_pixel(SIZE - 1, 0) == GREEN);
    assert_pixel(0, 0, RED);

    attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA8_OES);
    clear_to(BLUE);
    UNTIL_IT_FITS(GL(RenderbufferStorage, GL_RENDERBUFFER, GL_RGB565, 2, 2),
                  read_pixel(SIZE - 1, 0) == BLUE);

    GLuint shader = compile_shader(GL_VERTEX_SHADER, "old");
    UNTIL_IT_FITS(GL(ShaderSource, shader, 1, (const char *[]){"newer"}, NULL),
                  source_length(shader) == 4);
}

TEST(without_memory_a_link_keeps_the_old_program)
{
    GLuint program = use_fragment_shader(color_source);
    for (unsigned nth = 1;; nth++) {
        spy.failing = nth;
        GL(LinkProgram, program);
        bool failed = !spy.failing;
        spy.failing = 0;
        GLenum error = GL(GetError);
        assert_true(error == GL_NO_ERROR || (failed && error == GL_OUT_OF_MEMORY));
        assert_true(get_program(program, GL_LINK_STATUS));
        if (!failed)
            break;
    }
}

TEST(without_memory_there_is_no_context)
{
    for (unsigned nth = 1;; nth++) {
        spy.failing = nth;
        struct gles_context *context = create_context(nth & 1 ? NULL : fixture.context);
        bool failed = !spy.failing;
        spy.failing = 0;
        assert_int_equal(context == NULL, failed);
        if (context)
            return gles_context_destroy(context);
    }
}

SUITE(objects, CASE(entry_points_need_a_name_and_a_context), CASE(names_agree_with_a_model),
      CASE(generated_names_skip_bound_ones_and_are_not_objects_yet),
      CASE(a_deleted_program_lasts_while_it_is_in_use),
      CASE(a_deleted_texture_lasts_in_an_unbound_framebuffer),
      CASE(queries_convert_as_section_6_1_2_says), CASE(without_memory_objects_stay_as_they_were),
      CASE(without_memory_a_link_keeps_the_old_program), CASE(without_memory_there_is_no_context))
