/* What a Mali lacks or does in a way of its own, seen through GL. */
#include "tests/egl/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static EGLDisplay display;
static char message[1024];

static void GL_APIENTRY remember(GLenum source UTIL_UNUSED, GLenum type, GLuint id UTIL_UNUSED,
                                 GLenum severity UTIL_UNUSED, GLsizei length UTIL_UNUSED,
                                 const GLchar *text, const void *data UTIL_UNUSED)
{
    if (type == GL_DEBUG_TYPE_PERFORMANCE_KHR && !*message)
        snprintf(message, sizeof(message), "%s", text);
}

static void use_surface(EGLint width, EGLint height, EGLint samples)
{
    EGLSurface surface = eglCreatePbufferSurface(display, find_config(display, 32, 24, 8, samples),
                                                 INTS(EGL_WIDTH, width, EGL_HEIGHT, height));
    assert_true(eglMakeCurrent(display, surface, surface, create_context(display, NULL)));
    glEnable(GL_DEBUG_OUTPUT_KHR);
    FUNCTION(PFNGLDEBUGMESSAGECALLBACKKHRPROC, "glDebugMessageCallbackKHR")(remember, NULL);
    *message = '\0';
}

static void draw_square(void)
{
    static const float corners[] = {-1, -1, 1, -1, -1, 1, 1, 1};
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
    glEnableVertexAttribArray(0);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

static GLuint make_texture(GLenum format, GLsizei width, GLsizei height, const void *texels)
{
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, (GLint)format, width, height, 0, format, GL_UNSIGNED_BYTE,
                 texels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return texture;
}

static void draw_into(GLuint texture)
{
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    assert_int_equal(glCheckFramebufferStatus(GL_FRAMEBUFFER), GL_FRAMEBUFFER_COMPLETE);
}

static void use_copy(void)
{
    use_program("attribute vec4 corner; varying vec2 place;"
                "void main() { gl_Position = corner; place = corner.xy * 0.5 + 0.5; }",
                "precision mediump float; uniform sampler2D image; varying vec2 place;"
                "void main() { gl_FragColor = texture2D(image, place); }");
}

static const char tinted[] = "varying lowp vec4 color; void main() { gl_FragColor = color; }";

/* Each step turns a point a little, and needs the last. That is two instructions or more. */
TEST(a_vertex_shader_of_2000_instructions_draws_and_says_where_it_runs)
{
    enum { STEPS = 1000, SIDE = 32 };
    static char source[STEPS * 64];
    const float angle = (float)M_PI / 2 / STEPS;
    char *end = stpcpy(source, "attribute vec4 corner; uniform vec2 turn; varying vec4 color;"
                               "void main() { vec2 p = corner.xy;");
    for (unsigned i = 0; i < STEPS; i++)
        end = stpcpy(end, "p = p * turn.x + vec2(-p.y, p.x) * turn.y;");
    stpcpy(end, "gl_Position = vec4(p * vec2(0.5, 1), 0, 1);"
                "color = vec4(corner.xy * 0.5 + 0.5, 0, 1); }");
    use_surface(SIDE, SIDE, 0);
    GLuint program = use_program(source, tinted);
    assert_non_null(strstr(message, "runs on the CPU"));
    assert_non_null(strstr(message, "512"));
    glUniform2f(glGetUniformLocation(program, "turn"), cosf(angle), sinf(angle));
    clear_to(BLUE);
    draw_square();

    /* After a quarter turn, red grows upwards and green to the left, in the middle half. */
    uint8_t pixels[SIDE][SIDE][4];
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (int i = 0; i < SIDE * SIDE; i++) {
        int x = i % SIDE, y = i / SIDE;
        bool inside = x >= SIDE / 4 && x < 3 * SIDE / 4;
        double red = inside ? (y + 0.5) / SIDE : 0, green = inside ? 1.5 - (x + 0.5) * 2 / SIDE : 0;
        assert_true(fabs(pixels[y][x][0] - 255 * red) < 1.5);
        assert_true(fabs(pixels[y][x][1] - 255 * green) < 1.5);
        assert_int_equal(pixels[y][x][2], inside ? 0 : 255);
    }
}

TEST(a_vertex_shader_samples_what_was_last_uploaded_or_drawn)
{
    use_surface(8, 8, 0);
    use_copy();
    assert_string_equal(message, "");
    GLuint texture = make_texture(GL_RGBA, 1, 1, "\377\0\0\377");
    GLuint program = use_program(
        "attribute vec4 corner; uniform sampler2D image; varying vec4 color; void main() {"
        "gl_Position = corner; color = texture2D(image, vec2(0.5)); }",
        tinted);
    assert_non_null(strstr(message, "sample"));
    draw_square();
    assert_int_equal(read_pixel(4, 4), RED);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, "\0\377\0\377");
    draw_square();
    assert_int_equal(read_pixel(4, 4), GREEN);
    draw_into(texture);
    clear_to(BLUE);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glUseProgram(program);
    draw_square();
    assert_int_equal(read_pixel(4, 4), BLUE);
}

/* A coordinate in fp16 could not tell the later texels apart. */
TEST(a_texture_of_2048_texels_is_sampled_texel_for_texel)
{
    enum { LENGTH = 2048 };
    static uint32_t texels[LENGTH], pixels[LENGTH];
    for (uint32_t i = 0; i < LENGTH; i++)
        texels[i] = (i + 1) * 2654435761U;
    for (int upright = 0; upright < 2; upright++) {
        GLsizei width = upright ? 1 : LENGTH, height = upright ? LENGTH : 1;
        use_surface(width, height, 0);
        make_texture(GL_RGBA, width, height, texels);
        use_copy();
        draw_square();
        glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        assert_memory_equal(pixels, texels, sizeof(texels));
    }
}

TEST(any_rectangle_of_a_tiled_texture_can_be_replaced)
{
    enum { WIDTH = 53, HEIGHT = 37 };
    static const GLenum formats[] = {GL_LUMINANCE, GL_LUMINANCE_ALPHA, 0, GL_RGBA};
    uint8_t noise[HEIGHT * WIDTH * 4], wanted[HEIGHT][WIDTH], pixels[HEIGHT][WIDTH][4];
    unsigned seed = 6;
    use_surface(WIDTH, HEIGHT, 0);
    use_copy();
    for (int bytes = 1; bytes <= 4; bytes *= 2) {
        make_texture(formats[bytes - 1], WIDTH, HEIGHT, NULL);
        for (int round = 0; round < 12; round++) {
            int x = round ? rand_r(&seed) % 20 : 0, y = round ? rand_r(&seed) % 20 : 0;
            int width = WIDTH - x - (round ? rand_r(&seed) % 30 : 0);
            int height = HEIGHT - y - (round ? rand_r(&seed) % 15 : 0);
            for (int i = 0; i < width * height * bytes; i++)
                noise[i] = (uint8_t)rand_r(&seed);
            for (int i = 0; i < width * height; i++)
                wanted[y + i / width][x + i % width] = noise[(ptrdiff_t)i * bytes];
            glTexSubImage2D(GL_TEXTURE_2D, 0, x, y, width, height, formats[bytes - 1],
                            GL_UNSIGNED_BYTE, noise);
        }
        draw_square();
        glReadPixels(0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            assert_int_equal(pixels[i / WIDTH][i % WIDTH][0], wanted[i / WIDTH][i % WIDTH]);
    }
}

/* The hardware takes 65,535 vertices at once. Only three near a cut, or the end, have an area. */
TEST(arrays_past_the_hardware_s_length_lose_no_primitive)
{
    enum { COUNT = 65541 };
    static const struct {
        GLenum mode;
        unsigned corners[3];
    } cases[] = {{GL_TRIANGLES, {65532, 65533, 65534}},
                 {GL_TRIANGLE_STRIP, {65530, 65531, 65532}},
                 {GL_TRIANGLE_FAN, {0, COUNT - 2, COUNT - 1}}};
    static int8_t vertices[COUNT][2];
    use_surface(8, 8, 0);
    use_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                "void main() { gl_FragColor = vec4(0, 1, 0, 1); }");
    glEnable(GL_CULL_FACE);
    for (size_t i = 0; i < UTIL_COUNT(cases); i++) {
        memset(vertices, -1, sizeof(vertices));
        vertices[cases[i].corners[1]][0] = vertices[cases[i].corners[2]][1] = 1;
        glVertexAttribPointer(0, 2, GL_BYTE, GL_FALSE, 0, vertices);
        glEnableVertexAttribArray(0);
        clear_to(RED);
        glDrawArrays(cases[i].mode, 0, COUNT);
        assert_int_equal(read_pixel(1, 1), GREEN);
        assert_int_equal(read_pixel(6, 6), RED);
    }
}

/* The draws are more than one tile heap is trusted with, and the tiles more than one row of lists.
 */
TEST(a_long_pass_on_the_widest_target_loses_no_draw)
{
    enum { WIDTH = 4096, DRAWS = 2 * WIDTH };
    static uint32_t pixels[WIDTH];
    use_surface(WIDTH, 1, 0);
    use_program("attribute vec4 corner; void main() { gl_Position = corner; gl_PointSize = 1.0; }",
                "void main() { gl_FragColor = vec4(0.2); }");
    clear_to(0);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    for (int i = 0; i < DRAWS; i++) {
        glVertexAttrib2f(0, (float)(2 * (i % WIDTH) + 1) / WIDTH - 1, 0);
        glDrawArrays(GL_POINTS, 0, 1);
    }
    glReadPixels(0, 0, WIDTH, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (int i = 0; i < WIDTH; i++)
        assert_int_equal(pixels[i], 0x66666666);
}

/* The edge of draw_triangle() passes between the samples of the pixels on the diagonal. */
TEST(each_sample_s_colour_and_depth_survive_a_split_pass)
{
    use_surface(8, 8, 4);
    glEnable(GL_DEPTH_TEST);
    clear_to(BLUE);
    glClear(GL_DEPTH_BUFFER_BIT);
    draw_triangle(RED, 0);
    assert_int_equal(read_pixel(3, 4), 0xff800080);
    use_program("attribute vec4 corner; void main() { gl_Position = vec4(corner.xy, 0.5, 1); }",
                "void main() { gl_FragColor = vec4(0, 1, 0, 1); }");
    draw_square();
    assert_int_equal(read_pixel(3, 4), 0xff808000);
}

TEST(a_target_of_two_channels_is_reloaded_and_sampled)
{
    use_surface(2, 1, 0);
    draw_into(make_texture(GL_RG_EXT, 2, 1, "\1\2\3\4"));
    clear_rectangle(0xff050600, 1, 0, 1, 1);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    use_copy();
    draw_square();
    assert_int_equal(read_pixel(0, 0), 0xff010200);
    assert_int_equal(read_pixel(1, 0), 0xff050600);
}

TEST(highp_in_a_fragment_shader_is_not_offered_and_gets_a_warning)
{
    const char *source =
        "#ifndef GL_FRAGMENT_PRECISION_HIGH\n#define HIGH\n#endif\n#define HIGH highp\n"
        "precision highp float; void main() { HIGH vec4 place = gl_FragCoord; gl_FragColor = "
        "place; }";
    GLint range[2], precision = -1, compiled = 0;
    use_surface(1, 1, 0);
    glGetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_HIGH_FLOAT, range, &precision);
    assert_int_equal(precision, 0);
    glGetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_MEDIUM_FLOAT, range, &precision);
    assert_int_equal(precision, 10);
    GLuint shader = glCreateShader(GL_FRAGMENT_SHADER);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    assert_true(compiled);
    glGetShaderInfoLog(shader, sizeof(message), NULL, message);
    assert_non_null(strstr(message, "warning: this device has no highp"));
    use_program("uniform vec4 both; void main() { gl_Position = both; }",
                "uniform mediump vec4 both; void main() { gl_FragColor = both; }");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vertex_shader_of_2000_instructions_draws_and_says_where_it_runs),
        cmocka_unit_test(a_vertex_shader_samples_what_was_last_uploaded_or_drawn),
        cmocka_unit_test(a_texture_of_2048_texels_is_sampled_texel_for_texel),
        cmocka_unit_test(any_rectangle_of_a_tiled_texture_can_be_replaced),
        cmocka_unit_test(arrays_past_the_hardware_s_length_lose_no_primitive),
        cmocka_unit_test(a_long_pass_on_the_widest_target_loses_no_draw),
        cmocka_unit_test(each_sample_s_colour_and_depth_survive_a_split_pass),
        cmocka_unit_test(a_target_of_two_channels_is_reloaded_and_sampled),
        cmocka_unit_test(highp_in_a_fragment_shader_is_not_offered_and_gets_a_warning),
    };
    display = open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
