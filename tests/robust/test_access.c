/* Wild indices and coordinates, and new objects. Red is always someone else's data. */
#include "tests/robust/support.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SIDE = 128, NEIGHBOURS = 8 };

#define TINTED "varying lowp vec4 v; void main() { gl_FragColor = v; }"
#define POINT "gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 4.0;"

static uint8_t red[SIDE * SIDE][4];

static void assert_no_red(void)
{
    uint8_t pixels[SURFACE_SIZE * SURFACE_SIZE][4];
    glReadPixels(0, 0, SURFACE_SIZE, SURFACE_SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    for (size_t i = 0; i < UTIL_COUNT(pixels); i++)
        assert_int_equal(pixels[i][0], 0);
}

static GLuint make_buffer(GLenum target, GLsizeiptr size, const void *data)
{
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, size, data, GL_STATIC_DRAW);
    return buffer;
}

static GLuint make_texture(GLsizei side, const void *data)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, data);
    return texture;
}

static void show_attribute(void)
{
    use_program("attribute vec4 corner; varying lowp vec4 v; void main() { v = corner; " POINT " }",
                TINTED);
    glEnableVertexAttribArray(0);
}

TEST(vertices_past_a_buffer_show_no_other_buffer)
{
    static const uint8_t green[4][4] = {
        {0, 255, 0, 255}, {0, 255, 0, 255}, {0, 255, 0, 255}, {0, 255, 0, 255}};
    static const uint32_t wild[] = {4,     5,     16,       17,       64,       255,       1024,
                                    65535, 65536, 1U << 28, 1U << 30, 1U << 31, UINT32_MAX};
    GLuint ours = 0;
    for (unsigned i = 0; i <= NEIGHBOURS; i++) {
        GLuint buffer = make_buffer(GL_ARRAY_BUFFER, sizeof(green),
                                    i == NEIGHBOURS / 2 ? (const void *)green : red);
        ours = i == NEIGHBOURS / 2 ? buffer : ours;
    }
    show_attribute();
    glBindBuffer(GL_ARRAY_BUFFER, ours);
    glVertexAttribPointer(0, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, NULL);
    glDrawArrays(GL_POINTS, 3, 1);
    assert_int_equal(read_pixel(SURFACE_SIZE / 2, SURFACE_SIZE / 2), GREEN);

    /* Nothing that is drawn can then hide an earlier red. */
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    for (size_t i = 0; i < UTIL_COUNT(wild); i++) {
        glDrawArrays(GL_POINTS, (GLint)UTIL_MIN(wild[i], INT32_MAX), 3);
        glDrawElements(GL_POINTS, 2, GL_UNSIGNED_INT, (const uint32_t[]){0, wild[i]});
    }
    glDrawArrays(GL_POINTS, 0, 300);
    make_buffer(GL_ELEMENT_ARRAY_BUFFER, sizeof(wild), wild);
    for (size_t i = 0; i < UTIL_COUNT(wild); i++) {
        const void *offset = (const void *)(uintptr_t)(wild[i] * 4U);
        glVertexAttribPointer(0, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, NULL);
        glDrawElements(GL_POINTS, 1000, GL_UNSIGNED_INT, offset);
        glDrawElements(GL_POINTS, 1000, GL_UNSIGNED_SHORT, offset);
        glVertexAttribPointer(0, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, offset);
        glDrawArrays(GL_POINTS, 0, 4);
        glVertexAttribPointer(0, 4, GL_UNSIGNED_BYTE, GL_TRUE, (GLsizei)(wild[i] * 4U & INT32_MAX),
                              NULL);
        glDrawArrays(GL_POINTS, 0, 4);
    }
    assert_no_red();
}

static GLint uniform(const char *name)
{
    GLint program;
    glGetIntegerv(GL_CURRENT_PROGRAM, &program);
    return glGetUniformLocation((GLuint)program, name);
}

static bool use_body(bool in_fragment, const char *declarations, const char *body)
{
    char vertex[512], fragment[512];
    snprintf(vertex, sizeof(vertex),
             "%s varying lowp vec4 v; void main() { vec4 c; %s v = c; " POINT " }",
             in_fragment ? "" : declarations, in_fragment ? "" : body);
    snprintf(fragment, sizeof(fragment),
             "precision mediump float; %s void main() { vec4 c; %s gl_FragColor = c; }",
             declarations, body);
    return try_program(vertex, in_fragment ? fragment : TINTED);
}

/* Leaves red in a GPU's constants and registers, and in the CPU's scratch memory. */
static void run_a_red_shader(bool in_fragment)
{
    float reds[12][4];
    for (size_t i = 0; i < UTIL_COUNT(reds); i++)
        memcpy(reds[i], (float[]){1, 0, 0, 1}, sizeof(reds[i]));
    if (!use_body(in_fragment, "uniform vec4 t[12]; uniform int i;",
                  "vec4 l[3]; l[0] = t[0]; l[1] = t[1]; l[2] = t[2]; l[i] = t[i]; c = l[i + 1];"))
        return;
    glUniform4fv(uniform("t"), UTIL_COUNT(reds), reds[0]);
    glDrawArrays(GL_POINTS, 0, 1);
    assert_int_equal(read_pixel(SURFACE_SIZE / 2, SURFACE_SIZE / 2), RED);
    clear_to(0);
}

TEST(indices_in_a_shader_show_no_other_program)
{
    static const GLint wild[] = {0,     3,       4,         11, 64, 255,    256,
                                 30000, 1 << 28, INT32_MAX, -1, -4, -30000, INT32_MIN};
    static const char *const bodies[] = {
        "c = t[i];",
        "vec4 l[3]; l[i] = t[0]; c = t[0] + l[1] + l[i + 1];",
        "mat3 m = mat3(t[0].xyz, t[0].xyz, t[0].xyz); m[i] = t[0].xyz; c = vec4(m[i], t[0].ww[i]);",
        "c = t[int(exp2(float(i)) - 1.0 / float(i * i + 1))];",
    };
    for (unsigned choice = 0; choice < 2 * UTIL_COUNT(bodies); choice++) {
        run_a_red_shader(choice % 2);
        if (!use_body(choice % 2, "uniform vec4 t[3]; uniform int i;", bodies[choice / 2]))
            continue;
        glUniform4f(uniform("t[0]"), 0, 1, 0, 1);
        for (size_t i = 0; i < UTIL_COUNT(wild); i++) {
            glUniform1i(uniform("i"), wild[i]);
            glDrawArrays(GL_POINTS, 0, 1);
            assert_no_red();
            if (!wild[i])
                assert_int_equal(read_pixel(SURFACE_SIZE / 2, SURFACE_SIZE / 2), GREEN);
        }
    }
}

static const float edges[] = {NAN,   INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e19F, -3e9F,
                              70000, FLT_MIN,  1e-42F,    0,       -1,       1,     0.5F};

/* Half of the numbers are edges, and the rest are in view. */
static void fill_with_edges(float *numbers, size_t count)
{
    static uint32_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        numbers[i] = seed >> 31 ? edges[(seed >> 8) % UTIL_COUNT(edges)]
                                : (float)(seed >> 8 & 255) / 128 - (i % 4 == 3 ? 0.0F : 1.0F);
    }
}

TEST(wild_positions_stay_inside_the_scissor)
{
    static const GLint viewports[][4] = {{0, 0, SURFACE_SIZE, SURFACE_SIZE},
                                         {-2000, -2000, INT32_MAX, INT32_MAX},
                                         {INT32_MAX, INT32_MIN, INT32_MAX, 1},
                                         {5, 5, 1, 1}};
    use_program(
        "attribute vec4 corner, tint; varying lowp vec4 v;\n"
        "void main() { gl_Position = corner; gl_PointSize = tint.x; v = vec4(1, tint.yzw); }",
        TINTED);
    clear_to(GREEN);
    glEnable(GL_SCISSOR_TEST);
    glEnable(GL_POLYGON_OFFSET_FILL);
    glScissor(4, 4, 8, 8);
    float vertices[2][60 * 4];
    for (unsigned round = 0; round < 7 * UTIL_COUNT(edges); round++) {
        const GLint *viewport = viewports[round % 8 < 4 ? 0 : round % 4];
        float edge = edges[round / 7];
        glViewport(viewport[0], viewport[1], viewport[2], viewport[3]);
        glLineWidth(edge > 0 ? edge : 1);
        glPolygonOffset(edge, edge);
        glDepthRangef(edge, 1);
        for (GLuint i = 0; i < 2; i++) {
            fill_with_edges(vertices[i], UTIL_COUNT(vertices[i]));
            glVertexAttribPointer(i, 4, GL_FLOAT, GL_FALSE, 0, vertices[i]);
            glEnableVertexAttribArray(i);
        }
        glDrawArrays(round % 7, 0, 60);
    }
    assert_int_not_equal(read_pixel(8, 8), GREEN);
    clear_to(GREEN);
    assert_no_red();
}

TEST(wild_texture_coordinates_show_no_other_texture)
{
    static const GLint wraps[] = {GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT};
    uint8_t green[4 * 4][4];
    for (size_t i = 0; i < UTIL_COUNT(green); i++)
        memcpy(green[i], (uint8_t[]){0, 255, 0, 255}, 4);
    make_texture(4, red);
    GLuint ours = make_texture(4, green);
    glGenerateMipmap(GL_TEXTURE_2D);
    for (GLenum face = 0; face < 6; face++)
        glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL_RGBA, 4, 4, 0, GL_RGBA,
                     GL_UNSIGNED_BYTE, green);
    glGenerateMipmap(GL_TEXTURE_CUBE_MAP);
    make_texture(4, red);
    glBindTexture(GL_TEXTURE_2D, ours);
    for (unsigned kind = 0; kind <= UTIL_COUNT(wraps); kind++) {
        use_program("attribute vec4 corner, tint; varying vec4 v; void main() { gl_Position = "
                    "corner; v = tint; }",
                    kind < UTIL_COUNT(wraps)
                        ? "uniform sampler2D s; varying mediump vec4 v; void main() { gl_FragColor "
                          "= texture2DProj(s, v.xyz, v.w); }"
                        : "uniform samplerCube s; varying mediump vec4 v; void main() { "
                          "gl_FragColor = textureCube(s, v.xyz, v.w); }");
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, wraps[kind % UTIL_COUNT(wraps)]);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
        for (unsigned round = 0; round < 20; round++) {
            float coordinates[3 * 4] = {0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1, 0};
            if (round)
                fill_with_edges(coordinates, UTIL_COUNT(coordinates));
            glVertexAttribPointer(1, 4, GL_FLOAT, GL_FALSE, 0, coordinates);
            glEnableVertexAttribArray(1);
            draw_everywhere();
            assert_no_red();
            if (!round)
                assert_int_equal(read_pixel(1, 1), GREEN);
        }
    }
}

/* Gives memory that is full of red back to the driver, in pieces of the size that is asked next. */
static void free_red_memory(GLsizei side)
{
    GLuint buffers[NEIGHBOURS], textures[NEIGHBOURS];
    for (unsigned i = 0; i < NEIGHBOURS; i++) {
        buffers[i] = make_buffer(GL_ARRAY_BUFFER, (GLsizeiptr)side * side * 4, red);
        textures[i] = make_texture(side, red);
    }
    glDeleteBuffers(NEIGHBOURS, buffers);
    glDeleteTextures(NEIGHBOURS, textures);
    glFinish();
}

static void assert_zeros(GLsizei side, GLint but_first)
{
    static uint32_t pixels[SIDE * SIDE];
    memset(pixels, 1, sizeof(pixels));
    glReadPixels(0, 0, side, side, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (GLint i = but_first; i < side * side; i++)
        assert_int_equal(pixels[i], 0);
}

TEST(new_images_hold_zeros)
{
    EGLDisplay display = eglGetCurrentDisplay();
    for (GLsizei side = 2; side <= SIDE; side *= 4) {
        glBindFramebuffer(GL_FRAMEBUFFER, (GLuint)side);
        free_red_memory(side);
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                               make_texture(side, NULL), 0);
        assert_zeros(side, 0);
        /* A copy that mostly lies outside its source. */
        clear_to(RED);
        free_red_memory(side);
        GLuint copy = make_texture(side, NULL);
        glCopyTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, side - 1, side - 1, side, side, 0);
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, copy, 0);
        assert_zeros(side, 1);

        free_red_memory(side);
        glBindRenderbuffer(GL_RENDERBUFFER, (GLuint)side);
        glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8_OES, side, side);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER,
                                  (GLuint)side);
        clear_rectangle(GREEN, 0, 0, 1, 1);
        assert_zeros(side, 1);

        free_red_memory(side);
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        EGLSurface surface = eglCreatePbufferSurface(display, find_config(display, 32, 0, 0, 0),
                                                     INTS(EGL_WIDTH, side, EGL_HEIGHT, side));
        assert_true(eglMakeCurrent(display, surface, surface, eglGetCurrentContext()));
        assert_zeros(side, 0);
    }
}

TEST(new_buffers_hold_zeros)
{
    for (GLsizei side = 2; side <= SIDE; side *= 4) {
        GLsizeiptr size = (GLsizeiptr)side * side * 4;
        free_red_memory(side);
        make_buffer(GL_ARRAY_BUFFER, size, NULL);
        for (unsigned round = 0; round < 2; round++) {
            uint8_t *bytes = FUNCTION(PFNGLMAPBUFFEROESPROC, "glMapBufferOES")(GL_ARRAY_BUFFER,
                                                                               GL_WRITE_ONLY_OES);
            for (GLsizeiptr i = 0; i < size; i++)
                assert_int_equal(bytes[i], 0);
            memset(bytes, 255, (size_t)size);
            FUNCTION(PFNGLUNMAPBUFFEROESPROC, "glUnmapBufferOES")(GL_ARRAY_BUFFER);
            glBufferData(GL_ARRAY_BUFFER, size, NULL, GL_STATIC_DRAW);
        }
    }
}

int main(void)
{
    cap_resources();
    for (size_t i = 0; i < UTIL_COUNT(red); i++)
        memcpy(red[i], (uint8_t[]){255, 0, 0, 255}, 4);
    const struct CMUnitTest tests[] = {
        CASE(vertices_past_a_buffer_show_no_other_buffer),
        CASE(indices_in_a_shader_show_no_other_program),
        CASE(wild_positions_stay_inside_the_scissor),
        CASE(wild_texture_coordinates_show_no_other_texture),
        CASE(new_images_hold_zeros),
        CASE(new_buffers_hold_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
