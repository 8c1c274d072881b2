/* Each change of state reaches the next draw, and a draw without one costs nothing. */
#include "tests/gles/fixture.h"

static const float corners[] = {-1, -1, 1, -1, -1, 1, 1, 1};

static void bind_corners(void)
{
    GL(BindBuffer, GL_ARRAY_BUFFER, 1);
    GL(BufferData, GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW);
    GL(VertexAttribPointer, 0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    GL(EnableVertexAttribArray, 0);
}

static uint32_t draw_on_black(void)
{
    clear_to(BLACK);
    GL(DrawArrays, GL_TRIANGLE_STRIP, 0, 4);
    return read_pixel(SIZE - 2, SIZE - 2);
}

TEST(an_unchanged_draw_does_not_allocate_hash_or_lock)
{
    use_fragment_shader(texture_source);
    bind_texture(GL_TEXTURE_2D);
    fill_level(GL_TEXTURE_2D, 0, 2, GREEN);
    bind_corners();
    spy = (struct spy){0};
    GL(DrawArrays, GL_TRIANGLE_STRIP, 0, 4);
    assert_true(spy.allocations && spy.hashes && spy.locks);

    spy = (struct spy){0};
    GL(Disable, GL_BLEND);
    GL(Viewport, 0, 0, SIZE, SIZE);
    GL(DrawArrays, GL_TRIANGLE_STRIP, 0, 4);
    GL(DrawElements, GL_TRIANGLES, 3, GL_UNSIGNED_BYTE, "\0\1\2");
    assert_int_equal(spy.changes, 0);
    GL(Viewport, 1, 1, SIZE, SIZE);
    GL(DrawArrays, GL_TRIANGLE_STRIP, 0, 4);
    assert_int_equal(spy.changes, DEVICE_CHANGED_DYNAMIC);
    assert_int_equal(spy.allocations + spy.hashes + spy.locks + spy.passes, 0);
}

TEST(changes_to_buffers_reach_the_next_draw)
{
    set_color(use_fragment_shader(color_source), GREEN);
    bind_corners();
    assert_int_equal(draw_on_black(), GREEN);
    GL(BufferSubData, GL_ARRAY_BUFFER, 24, 8, (float[]){0, 0});
    assert_int_equal(draw_on_black(), BLACK);
    GL(BufferData, GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STREAM_DRAW);
    assert_int_equal(draw_on_black(), GREEN);

    /* A write must not reach a draw that came before it. */
    clear_to(BLACK);
    GL(DrawArrays, GL_TRIANGLE_STRIP, 0, 4);
    memset(GL(MapBufferOES, GL_ARRAY_BUFFER, GL_WRITE_ONLY_OES), 0, sizeof(corners));
    assert_refused(GL_INVALID_OPERATION, DrawArrays, GL_TRIANGLE_STRIP, 0, 4);
    assert_true(GL(UnmapBufferOES, GL_ARRAY_BUFFER));
    assert_pixel(8, 8, GREEN);
    assert_int_equal(draw_on_black(), BLACK);
}

TEST(arrays_with_nothing_behind_them_are_harmless)
{
    set_color(use_fragment_shader(color_source), GREEN);
    GL(EnableVertexAttribArray, 0);
    assert_int_equal(draw_on_black(), BLACK);
    bind_corners();
    GL(DrawArrays, GL_TRIANGLES, INT32_MAX - 3, 3);
    GL(DrawElements, GL_TRIANGLES, 3, GL_UNSIGNED_INT, (GLuint[]){0, 1, UINT32_MAX});
    GL(DrawElements, GL_TRIANGLES, 3, GL_UNSIGNED_INT, NULL);
    GL(BindBuffer, GL_ELEMENT_ARRAY_BUFFER, 2);
    GL(DrawElements, GL_TRIANGLES, 3, GL_UNSIGNED_INT, (void *)64);
    GL(VertexAttribPointer, 0, 2, GL_FLOAT, GL_FALSE, 0, (void *)UINTPTR_MAX);
    assert_int_equal(draw_on_black(), BLACK);
    GL(DeleteBuffers, 1, (GLuint[]){1});
    assert_int_equal(draw_on_black(), BLACK);
}

TEST(vertex_arrays_keep_their_own_state)
{
    set_color(use_fragment_shader(color_source), GREEN);
    GLuint array;
    GL(GenVertexArraysOES, 1, &array);
    GL(BindVertexArrayOES, array);
    assert_refused(GL_INVALID_OPERATION, VertexAttribPointer, 0, 2, GL_FLOAT, 0, 0, corners);
    bind_corners();
    GL(BindBuffer, GL_ELEMENT_ARRAY_BUFFER, 2);
    GL(BufferData, GL_ELEMENT_ARRAY_BUFFER, 4, "\0\1\2\3", GL_STATIC_DRAW);
    GL(BindVertexArrayOES, 0);
    assert_int_equal(get_integer(GL_ELEMENT_ARRAY_BUFFER_BINDING), 0);
    assert_int_equal(draw_on_black(), BLACK);
    GL(DeleteBuffers, 2, (GLuint[]){1, 2});
    GL(BindVertexArrayOES, array);
    GL(DrawElements, GL_TRIANGLES, 3, GL_UNSIGNED_BYTE, (void *)1);
    assert_pixel(SIZE - 2, SIZE - 2, GREEN);
    assert_pixel(1, 1, BLACK);
}

TEST(half_floats_have_two_names_and_constants_are_read_at_each_draw)
{
    GLuint program =
        link_program("attribute vec4 position, tint; varying vec4 shade;\n"
                     "void main() { gl_Position = position; shade = tint; }",
                     "varying highp vec4 shade; void main() { gl_FragColor = shade; }");
    GL(UseProgram, program);
    GLuint tint = (GLuint)GL(GetAttribLocation, program, "tint");
    const uint16_t one = 0x3c00, minus = 0xbc00;
    const uint16_t halves[] = {minus, minus, one, minus, minus, one, one, one};
    GL(EnableVertexAttribArray, 0);
    GL(VertexAttribPointer, 0, 2, GL_HALF_FLOAT_OES, GL_FALSE, 0, halves);
    GL(VertexAttrib2f, tint, 0, 1);
    assert_int_equal(draw_on_black(), GREEN);
    GL(VertexAttrib1f, tint, 1);
    assert_int_equal(draw_on_black(), RED);
    GL(VertexAttribPointer, 0, 2, 0x140B, GL_FALSE, 0, halves);
    assert_int_equal(draw_on_black(), RED);
}

TEST(fixed_functions_reach_the_next_draw)
{
    set_color(use_fragment_shader(color_source), WHITE);
    bind_corners();
    GL(ColorMask, 0, 2, 0, 1);
    assert_int_equal(draw_on_black(), GREEN);
    GL(ColorMask, 1, 1, 1, 1);
    GL(Enable, GL_CULL_FACE);
    assert_int_equal(draw_on_black(), WHITE);
    GL(FrontFace, GL_CW);
    assert_int_equal(draw_on_black(), BLACK);
    GL(CullFace, GL_FRONT);
    GL(Enable, GL_BLEND);
    GL(BlendFunc, GL_CONSTANT_COLOR, GL_ZERO);
    GL(BlendColor, -1, 0, 7, 1);
    assert_int_equal(draw_on_black(), BLUE);
    GL(Enable, GL_STENCIL_TEST);
    GL(StencilFuncSeparate, GL_BACK, GL_EQUAL, 256, 255); /* clamped to 255, not wrapped to 0 */
    assert_int_equal(draw_on_black(), BLACK);
    GL(ClearStencil, 255);
    assert_int_equal(draw_on_black(), BLUE);

    GL(Enable, GL_SCISSOR_TEST);
    GL(Scissor, -5, 4, INT32_MAX, INT32_MAX);
    clear_to(RED);
    assert_pixel(0, 3, BLUE);
    assert_pixel(0, 4, RED);
}

TEST(the_depth_range_reaches_shaders)
{
    use_fragment_shader("void main() { gl_FragColor = vec4(gl_DepthRange.near, gl_DepthRange.far,"
                        " -gl_DepthRange.diff, 1); }");
    bind_corners();
    assert_int_equal(draw_on_black(), GREEN);
    GL(DepthRangef, 2, -1);
    assert_int_equal(draw_on_black(), RED | BLUE);

    GLuint program = (GLuint)get_integer(GL_CURRENT_PROGRAM);
    struct gles_context *other = create_context(fixture.context);
    make_current(other);
    GL(UseProgram, program);
    assert_int_equal(sample(), GREEN);
    make_current(fixture.context);
    gles_context_destroy(other);
    assert_int_equal(draw_on_black(), RED | BLUE);
}

TEST(the_viewport_cuts_wide_points_and_lines)
{
    GLuint program = link_program(
        "attribute vec4 position; void main() { gl_Position = position; gl_PointSize = 6.0; }",
        color_source);
    GL(UseProgram, program);
    set_color(program, GREEN);
    clear_to(BLACK);
    GL(Viewport, 4, 4, 8, 8);
    GL(LineWidth, 6);
    /* Both are centred one pixel outside: the point at (13, 9), and the line on y = 3. */
    const float positions[] = {1.25f, 0.25f, -3, -1.25f, 3, -1.25f};
    GL(VertexAttribPointer, 0, 2, GL_FLOAT, GL_FALSE, 0, positions);
    GL(EnableVertexAttribArray, 0);
    GL(DrawArrays, GL_POINTS, 0, 1);
    GL(DrawArrays, GL_LINES, 1, 2);
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            assert_pixel(
                x, y, x >= 4 && x < 12 && y >= 4 && y < 12 && (y < 6 || x >= 10) ? GREEN : BLACK);
}

TEST(one_unit_of_polygon_offset_is_resolved)
{
    GLuint program = use_fragment_shader(color_source);
    bind_framebuffer(0);
    attach_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA8_OES);
    GL(Enable, GL_DEPTH_TEST);
    GL(Enable, GL_POLYGON_OFFSET_FILL);
    const GLenum formats[] = {GL_DEPTH_COMPONENT16, GL_DEPTH_COMPONENT24_OES,
                              GL_DEPTH_COMPONENT32_OES};
    for (size_t i = 0; i < UTIL_COUNT(formats); i++) {
        attach_renderbuffer(GL_DEPTH_ATTACHMENT, formats[i]);
        clear_to(BLACK);
        /* A depth of one half is halfway between two steps. */
        for (int units = 2; units >= -2; units--) {
            GL(PolygonOffset, 0, (float)units);
            set_color(program, units & 1 ? RED : GREEN);
            assert_int_equal(sample(), units & 1 ? RED : GREEN);
        }
    }
}

TEST(an_endless_shader_resets_its_context_alone)
{
    struct gles_context *robust = gles_context_create(
        &(struct gles_context_params){.device = fixture.device, .lose_context_on_reset = true});
    make_current(robust);
    use_fragment_shader("uniform highp float zero;\n"
                        "void main() { highp float x = 1.0; while (x > 0.0) x -= zero;\n"
                        "              gl_FragColor = vec4(x); }");
    assert_int_equal(GL(GetGraphicsResetStatusEXT), GL_NO_ERROR);
    GL(Viewport, 0, 0, 1, 1);
    draw_quad(0);
    GL(Finish);
    assert_int_equal(GL(GetGraphicsResetStatusEXT), GL_GUILTY_CONTEXT_RESET_EXT);
    assert_int_equal(GL(GetGraphicsResetStatusEXT), GL_NO_ERROR);
    make_current(fixture.context);
    gles_context_destroy(robust);
    clear_to(GREEN);
    assert_pixel(0, 0, GREEN);
}

SUITE(draws, CASE(an_endless_shader_resets_its_context_alone),
      CASE(the_viewport_cuts_wide_points_and_lines), CASE(one_unit_of_polygon_offset_is_resolved),
      CASE(an_unchanged_draw_does_not_allocate_hash_or_lock),
      CASE(changes_to_buffers_reach_the_next_draw),
      CASE(arrays_with_nothing_behind_them_are_harmless), CASE(vertex_arrays_keep_their_own_state),
      CASE(half_floats_have_two_names_and_constants_are_read_at_each_draw),
      CASE(fixed_functions_reach_the_next_draw), CASE(the_depth_range_reaches_shaders))
