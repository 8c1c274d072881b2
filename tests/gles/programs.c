/* Linking, uniforms and program binaries. */
#include "tests/gles/fixture.h"

#include "util/hash.h"

TEST(a_failed_link_leaves_the_executable_in_use)
{
    GLuint program = use_fragment_shader(color_source), shaders[2];
    assert_int_equal(spy.guesses, 1);
    GLint color = GL(GetUniformLocation, program, "color");
    GL(GetAttachedShaders, program, 2, NULL, shaders);
    GL(ShaderSource, shaders[1], 1, (const char *[]){"void main() { oops; }"}, NULL);
    GL(CompileShader, shaders[1]);
    GL(LinkProgram, program);
    assert_false(get_program(program, GL_LINK_STATUS));
    char log[100];
    GL(GetProgramInfoLog, program, sizeof(log), NULL, log);
    assert_non_null(strstr(log, "fragment shader is not compiled"));
    GL(Uniform4f, color, 0, 1, 0, 1);
    draw_quad(0);
    assert_pixel(0, 0, GREEN);

    const char *parts[] = {"void main() { ignored", "gl_FragColor = vec4(1); }"};
    GL(ShaderSource, shaders[1], 2, parts, (GLint[]){14, -1});
    GL(CompileShader, shaders[1]);
    GL(LinkProgram, program);
    draw_quad(0);
    assert_pixel(0, 0, WHITE);
}

TEST(uniforms_are_found_set_and_read_by_element)
{
    GLuint program =
        use_fragment_shader("precision highp float; uniform mat2 turns[3]; uniform bvec2 turn;\n"
                            "void main() { gl_FragColor = vec4(turns[2][1], turn); }");
    GLint last = GL(GetUniformLocation, program, "turns[2]");
    GLint flags = GL(GetUniformLocation, program, "turn");
    assert_int_equal(GL(GetUniformLocation, program, "turns"),
                     GL(GetUniformLocation, program, "turns[0]"));
    const char *wrong[] = {"turns[3]", "turns[-1]", "turns[02]",        "turns[1",
                           "turn[0]",  "turns[]",   "turns[4294967297]"};
    for (size_t i = 0; i < UTIL_COUNT(wrong); i++)
        assert_int_equal(GL(GetUniformLocation, program, wrong[i]), -1);

    /* Elements beyond the array's end are ignored. */
    GL(Uniform2f, flags, -0.0f, 0.1f);
    GL(UniformMatrix2fv, last, 2, GL_FALSE, (float[]){5, 6.6f, 0, 1, 9, 9, 9, 9});
    GLint values[4];
    GL(GetUniformiv, program, last, values);
    assert_memory_equal(values, ((GLint[]){5, 7, 0, 1}), sizeof(values));
    draw_quad(0);
    assert_pixel(0, 0, GREEN);

    assert_int_equal(get_program(program, GL_ACTIVE_UNIFORM_MAX_LENGTH), sizeof("turns[0]"));
    for (GLuint index = 0; index < 2; index++) {
        char name[8];
        GLsizei length;
        GLint size;
        GLenum type;
        GL(GetActiveUniform, program, index, sizeof(name), &length, &size, &type, name);
        assert_string_equal(name, size == 3 ? "turns[0" : "turn");
        assert_int_equal(length, strlen(name));
        assert_int_equal(type, size == 3 ? GL_FLOAT_MAT2 : GL_BOOL_VEC2);
    }
}

struct binary {
    uint8_t bytes[512];
    GLsizei length;
    GLenum format;
};

static struct binary save(GLuint program)
{
    struct binary binary;
    GL(GetProgramBinaryOES, program, sizeof(binary.bytes), &binary.length, &binary.format,
       binary.bytes);
    assert_int_equal(binary.length, get_program(program, GL_PROGRAM_BINARY_LENGTH_OES));
    return binary;
}

static bool load(GLuint program, const struct binary *binary)
{
    GL(ProgramBinaryOES, program, binary->format, binary->bytes, binary->length);
    return get_program(program, GL_LINK_STATUS);
}

TEST(a_binary_holds_the_sources_and_bindings_of_its_link)
{
    GLuint original = link_program(vertex_source, color_source), copy = GL(CreateProgram);
    GL(BindAttribLocation, original, 5, "position");
    struct binary binary = save(original);
    assert_non_null(memmem(binary.bytes, binary.length, color_source, strlen(color_source)));
    assert_true(load(copy, &binary));
    GL(UseProgram, copy);
    set_color(copy, BLUE);
    draw_quad(0);
    assert_pixel(0, 0, BLUE);

    GL(LinkProgram, original);
    binary = save(original);
    assert_true(load(copy, &binary));
    assert_int_equal(GL(GetAttribLocation, copy, "position"), 5);
    assert_refused(GL_INVALID_OPERATION, GetProgramBinaryOES, copy, binary.length - 1, NULL,
                   &binary.format, binary.bytes);
    assert_refused(GL_INVALID_ENUM, ProgramBinaryOES, copy, 0, binary.bytes, binary.length);
}

static void seal(struct binary *binary)
{
    uint64_t checksum = util_hash(binary->bytes, (size_t)binary->length - 8);
    memcpy(binary->bytes + binary->length - 8, &checksum, 8);
}

TEST(a_wrong_binary_fails_to_link)
{
    GLuint program = link_program(vertex_source, color_source);
    const struct binary good = save(program);
    for (GLsizei i = 0; i < good.length; i++) {
        struct binary bad = good;
        bad.bytes[i] ^= 0x80;
        assert_false(load(program, &bad));
        bad = good;
        bad.length = i;
        assert_false(load(program, &bad));
        /* With a right checksum, it is the lengths inside that are wrong. */
        if (i >= 8)
            seal(&bad);
        assert_false(load(program, &bad));
    }
    struct binary newer = good;
    newer.bytes[8]++;
    seal(&newer);
    assert_false(load(program, &newer));
    char log[100];
    GL(GetProgramInfoLog, program, sizeof(log), NULL, log);
    assert_non_null(strstr(log, "another version"));
    assert_true(load(program, &good));
}

SUITE(programs, CASE(a_failed_link_leaves_the_executable_in_use),
      CASE(uniforms_are_found_set_and_read_by_element),
      CASE(a_binary_holds_the_sources_and_bindings_of_its_link), CASE(a_wrong_binary_fails_to_link))
