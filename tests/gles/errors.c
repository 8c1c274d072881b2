/* An invalid call sets the error that ES 2.0 specifies, and changes nothing. */
#include "tests/gles/fixture.h"

#include <math.h>

TEST(the_first_error_is_kept)
{
    GL(Enable, GL_TEXTURE_2D);
    GL(LineWidth, 0);
    assert_error(GL_INVALID_ENUM);
    assert_error(GL_NO_ERROR);
}

TEST(state_with_one_bad_argument_is_not_set)
{
    assert_refused(GL_INVALID_ENUM, BlendFuncSeparate, GL_ZERO, GL_ONE, GL_ZERO,
                   GL_SRC_ALPHA_SATURATE);
    assert_int_equal(get_integer(GL_BLEND_SRC_RGB), GL_ONE);
    assert_refused(GL_INVALID_ENUM, BlendEquationSeparate, GL_MIN_EXT, GL_ONE);
    assert_int_equal(get_integer(GL_BLEND_EQUATION_RGB), GL_FUNC_ADD);
    assert_refused(GL_INVALID_ENUM, StencilOp, GL_INCR, GL_INCR, GL_ONE);
    assert_refused(GL_INVALID_ENUM, StencilOpSeparate, GL_CW, GL_INCR, GL_INCR, GL_INCR);
    assert_int_equal(get_integer(GL_STENCIL_FAIL), GL_KEEP);
    assert_refused(GL_INVALID_VALUE, Viewport, 5, 5, 1, -1);
    assert_int_equal(get_integer(GL_VIEWPORT), 0);
    assert_refused(GL_INVALID_VALUE, LineWidth, NAN);
    assert_refused(GL_INVALID_VALUE, PixelStorei, GL_UNPACK_ALIGNMENT, 3);
    assert_int_equal(get_integer(GL_UNPACK_ALIGNMENT), 4);
    assert_int_equal(get_integer(GL_TEXTURE_MIN_FILTER), -12345);
    assert_error(GL_INVALID_ENUM);
}

TEST(buffers)
{
    assert_refused(GL_INVALID_OPERATION, BufferData, GL_ARRAY_BUFFER, 4, NULL, GL_STATIC_DRAW);
    GL(BindBuffer, GL_ARRAY_BUFFER, 1);
    assert_refused(GL_INVALID_VALUE, BufferData, GL_ARRAY_BUFFER, -1, NULL, GL_STATIC_DRAW);
    GL(BufferData, GL_ARRAY_BUFFER, 4, "abc", GL_STATIC_DRAW);
    assert_refused(GL_INVALID_VALUE, BufferSubData, GL_ARRAY_BUFFER, 1, 4, "xyz");
    assert_refused(GL_INVALID_VALUE, BufferSubData, GL_ARRAY_BUFFER, PTRDIFF_MAX, PTRDIFF_MAX, "x");
    assert_refused(GL_INVALID_OPERATION, UnmapBufferOES, GL_ARRAY_BUFFER);
    assert_string_equal(GL(MapBufferOES, GL_ARRAY_BUFFER, GL_WRITE_ONLY_OES), "abc");
    assert_refused(GL_INVALID_OPERATION, BufferSubData, GL_ARRAY_BUFFER, 0, 1, "x");
    assert_refused(GL_INVALID_OPERATION, MapBufferOES, GL_ARRAY_BUFFER, GL_WRITE_ONLY_OES);
    assert_refused(GL_INVALID_VALUE, VertexAttribPointer, 0, 5, GL_FLOAT, 0, 0, NULL);
    assert_refused(GL_INVALID_ENUM, VertexAttribPointer, 0, 4, GL_INT, 0, 0, NULL);
    assert_refused(GL_INVALID_VALUE, VertexAttrib1f, get_integer(GL_MAX_VERTEX_ATTRIBS), 0);
    assert_refused(GL_INVALID_OPERATION, BindVertexArrayOES, 1);
}

TEST(textures)
{
    const GLenum flat = GL_TEXTURE_2D, bytes = GL_UNSIGNED_BYTE;
    GLuint texture = bind_texture(flat);
    fill_level(flat, 0, 4, GREEN);
    GLint limit = get_integer(GL_MAX_TEXTURE_SIZE);
    uint32_t red[25] = {RED};
    assert_refused(GL_INVALID_OPERATION, BindTexture, GL_TEXTURE_CUBE_MAP, texture);
    assert_refused(GL_INVALID_VALUE, TexImage2D, flat, 1, GL_RGBA, limit, 1, 0, GL_RGBA, bytes,
                   red);
    assert_refused(GL_INVALID_VALUE, TexImage2D, flat, -1, GL_RGBA, 1, 1, 0, GL_RGBA, bytes, red);
    assert_refused(GL_INVALID_VALUE, TexImage2D, flat, 0, GL_RGBA, 1, 1, 1, GL_RGBA, bytes, red);
    assert_refused(GL_INVALID_VALUE, TexImage2D, flat, 0, 4, 1, 1, 0, GL_RGBA, bytes, red);
    assert_refused(GL_INVALID_OPERATION, TexImage2D, flat, 0, GL_RGB, 1, 1, 0, GL_RGBA, bytes, red);
    assert_refused(GL_INVALID_OPERATION, TexImage2D, flat, 0, GL_RGBA, 1, 1, 0, GL_RGBA,
                   GL_UNSIGNED_SHORT_5_6_5, red);
    assert_refused(GL_INVALID_VALUE, TexImage2D, GL_TEXTURE_CUBE_MAP_POSITIVE_X, 0, GL_RGBA, 2, 1,
                   0, GL_RGBA, bytes, red);
    assert_refused(GL_INVALID_VALUE, TexSubImage2D, flat, 0, 0, 0, 5, 1, GL_RGBA, bytes, red);
    assert_refused(GL_INVALID_VALUE, TexSubImage2D, flat, 0, INT32_MAX, 0, 2, 1, GL_RGBA, bytes,
                   red);
    assert_refused(GL_INVALID_OPERATION, TexSubImage2D, flat, 1, 0, 0, 1, 1, GL_RGBA, bytes, red);
    assert_refused(GL_INVALID_OPERATION, TexSubImage2D, flat, 0, 0, 0, 1, 1, GL_RGB, bytes, red);
    assert_refused(GL_INVALID_VALUE, CompressedTexImage2D, flat, 0, GL_ETC1_RGB8_OES, 5, 4, 0, 8,
                   red);
    assert_refused(GL_INVALID_OPERATION, GenerateMipmap, GL_TEXTURE_CUBE_MAP);
    assert_refused(GL_INVALID_ENUM, TexParameteri, flat, GL_TEXTURE_MAG_FILTER,
                   GL_LINEAR_MIPMAP_LINEAR);
    assert_refused(GL_INVALID_ENUM, TexParameteri, GL_TEXTURE_EXTERNAL_OES, GL_TEXTURE_WRAP_S,
                   GL_REPEAT);
    assert_refused(GL_INVALID_VALUE, EGLImageTargetTexture2DOES, flat, NULL);
    bind_framebuffer(texture);
    assert_pixel(0, 0, GREEN);
    GL(CompressedTexImage2D, flat, 0, GL_ETC1_RGB8_OES, 0, 0, 0, 0, NULL);
    assert_refused(GL_INVALID_OPERATION, GenerateMipmap, flat);
}

TEST(framebuffer_operations)
{
    uint32_t pixels[4] = {0};
    clear_to(WHITE);
    assert_refused(GL_INVALID_VALUE, Clear, 1);
    assert_refused(GL_INVALID_OPERATION, ReadPixels, 0, 0, 1, 1, GL_ALPHA, GL_UNSIGNED_BYTE,
                   pixels);
    assert_refused(GL_INVALID_OPERATION, ReadnPixelsEXT, 0, 0, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, 15,
                   pixels);
    assert_refused(GL_INVALID_OPERATION, ReadnPixelsEXT, 0, 0, INT32_MAX, INT32_MAX, GL_RGBA,
                   GL_UNSIGNED_BYTE, 16, pixels);
    assert_int_equal(pixels[0], 0);
    assert_refused(GL_INVALID_ENUM, DiscardFramebufferEXT, GL_FRAMEBUFFER, 2,
                   (GLenum[]){GL_COLOR_EXT, GL_DEPTH_ATTACHMENT});
    assert_pixel(0, 0, WHITE);

    bind_framebuffer(0);
    assert_refused(GL_INVALID_FRAMEBUFFER_OPERATION, Clear, GL_COLOR_BUFFER_BIT);
    assert_refused(GL_INVALID_FRAMEBUFFER_OPERATION, DrawArrays, GL_POINTS, 0, 1);
    attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGB565);
    assert_refused(GL_INVALID_OPERATION, CopyTexImage2D, GL_TEXTURE_2D, 0, GL_RGBA, 0, 0, 1, 1, 0);
    GL(BindFramebuffer, GL_FRAMEBUFFER, 0);
    gles_make_current(fixture.context, NULL, NULL);
    assert_int_equal(GL(CheckFramebufferStatus, GL_FRAMEBUFFER), GL_FRAMEBUFFER_UNDEFINED_OES);
    assert_refused(GL_INVALID_FRAMEBUFFER_OPERATION, Clear, GL_COLOR_BUFFER_BIT);
}

TEST(uniforms)
{
    assert_refused(GL_INVALID_OPERATION, Uniform1f, -1, 0);
    GLuint program = use_fragment_shader(
        "uniform sampler2D flat2[2]; uniform samplerCube cube; uniform lowp vec4 color;\n"
        "void main() { gl_FragColor = texture2D(flat2[1], color.xy) + textureCube(cube, "
        "color.xyz); }");
    GLint color = GL(GetUniformLocation, program, "color"), unit;
    GLint flat = GL(GetUniformLocation, program, "flat2");
    float values[16] = {0};
    assert_refused(GL_INVALID_OPERATION, Uniform3f, color, 1, 1, 1);
    assert_refused(GL_INVALID_OPERATION, Uniform4i, color, 1, 1, 1, 1);
    assert_refused(GL_INVALID_OPERATION, Uniform4fv, color, 2, values);
    assert_refused(GL_INVALID_OPERATION, UniformMatrix2fv, color, 1, GL_FALSE, values);
    assert_refused(GL_INVALID_OPERATION, Uniform1f, flat, 1);
    assert_refused(GL_INVALID_OPERATION, Uniform1f, 1000, 1);
    assert_refused(GL_INVALID_OPERATION, GetnUniformfvEXT, program, color, 15, values);
    assert_refused(GL_INVALID_VALUE, Uniform1iv, flat, 2, (GLint[]){1, -1});
    GL(GetUniformiv, program, flat, &unit);
    assert_int_equal(unit, 0);

    /* Both types of sampler are on unit 0. */
    assert_refused(GL_INVALID_OPERATION, DrawArrays, GL_POINTS, 0, 0);
    GL(ValidateProgram, program);
    assert_false(get_program(program, GL_VALIDATE_STATUS));
    GL(Uniform1iv, flat, 2, (GLint[]){1, 1});
    GL(ValidateProgram, program);
    assert_true(get_program(program, GL_VALIDATE_STATUS));
}

SUITE(errors, CASE(the_first_error_is_kept), CASE(state_with_one_bad_argument_is_not_set),
      CASE(buffers), CASE(textures), CASE(framebuffer_operations), CASE(uniforms))
