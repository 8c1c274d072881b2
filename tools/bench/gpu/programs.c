/*
 * Builds each program and draws with it, since drivers leave machine code until then. A line gives
 * whether that worked; the length so far of the virtual GPU's list of shaders, if BENCH_LISTING
 * names it; and the CPU time, in all threads, of each stage's compile and of the rest.
 */
#include "tools/bench/gpu/client.h"
#include "util/clock.h"

#include <GLES2/gl2ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static double milliseconds(void)
{
    return (double)util_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / 1e6;
}

static char *read_section(const char *path, const char *heading)
{
    char *text = NULL, *section = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "re");
    const char *start =
        file && getdelim(&text, &capacity, '\0', file) > 0 ? strstr(text, heading) : NULL;
    if (start) {
        start += strlen(heading);
        const char *end = strstr(start, "\n[");
        section = end ? strndup(start, (size_t)(end + 1 - start)) : strdup(start);
    }
    if (file)
        fclose(file);
    free(text);
    return section;
}

/* Samplers of two types may not share a unit. */
static void assign_units(GLuint program)
{
    GLint count, next_unit = 0;
    glGetProgramiv(program, GL_ACTIVE_UNIFORMS, &count);
    for (GLint i = 0; i < count; i++) {
        char name[256];
        GLint length, units[CLIENT_TEXTURE_UNITS];
        GLenum type;
        glGetActiveUniform(program, (GLuint)i, sizeof(name), NULL, &length, &type, name);
        if ((type != GL_SAMPLER_2D && type != GL_SAMPLER_CUBE && type != GL_SAMPLER_EXTERNAL_OES) ||
            next_unit + length > CLIENT_TEXTURE_UNITS)
            continue;
        for (GLint element = 0; element < length; element++)
            units[element] = next_unit++;
        glUniform1iv(glGetUniformLocation(program, name), length, units);
    }
}

/* Every attribute reads a triangle of no area, so that no fragment runs on arbitrary uniforms. */
static void bind_inputs(void)
{
    static const GLfloat triangle[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
    GLuint buffer;
    GLint count;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(triangle), triangle, GL_STATIC_DRAW);
    glGetIntegerv(GL_MAX_VERTEX_ATTRIBS, &count);
    for (GLuint i = 0; i < (GLuint)count; i++) {
        glVertexAttribPointer(i, 4, GL_FLOAT, GL_FALSE, 0, NULL);
        glEnableVertexAttribArray(i);
    }
    for (GLenum unit = 0; unit < CLIENT_TEXTURE_UNITS; unit++) {
        glActiveTexture(GL_TEXTURE0 + unit);
        client_texture(GL_TEXTURE_2D);
        client_texture(GL_TEXTURE_CUBE_MAP);
    }
}

static void measure(const char *vertex_text, const char *fragment_text)
{
    glClear(GL_COLOR_BUFFER_BIT);
    double start = milliseconds();
    GLuint vertex = client_compile(GL_VERTEX_SHADER, vertex_text);
    double after_vertex = milliseconds();
    GLuint fragment = client_compile(GL_FRAGMENT_SHADER, fragment_text);
    double after_fragment = milliseconds();
    GLuint program = client_link(vertex, fragment);
    if (program) {
        glUseProgram(program);
        assign_units(program);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    double end = milliseconds();
    glFinish();
    bool drawn = glGetError() == GL_NO_ERROR && program;
    glUseProgram(0);
    glDeleteProgram(program);

    const char *listing = getenv("BENCH_LISTING");
    struct stat status = {0};
    if (listing)
        stat(listing, &status);
    fprintf(stderr, "program %s %lld %.4f %.4f %.4f\n", drawn ? "drawn" : "refused",
            (long long)status.st_size, after_vertex - start, after_fragment - after_vertex,
            end - after_fragment);
}

int client_programs(int count, char **paths)
{
    bind_inputs();
    for (int i = 0; i < count; i++) {
        char *vertex = read_section(paths[i], "[vertex shader]\n");
        char *fragment = read_section(paths[i], "[fragment shader]\n");
        bool read = vertex && fragment;
        if (read)
            measure(vertex, fragment);
        free(vertex);
        free(fragment);
        if (!read) {
            fprintf(stderr, "bench_gpu: cannot read two shaders from %s\n", paths[i]);
            return 2;
        }
    }
    return 0;
}
