/*
 * Frames of many small draws. After the frames that warm the driver, each begins with the line
 * "frame CASE DRAWS". Marks enclose its clear, its draws and its flush, but not the wait that
 * follows, which a driver may spend spinning.
 */
#include "tools/bench/gpu/client.h"
#include "tools/bench/gpu/mark.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#define WARM_FRAMES 6
#define FRAMES 4
#define DRAWS 500
#define VERTEX_BYTES (4 * sizeof(GLfloat))

static const char vertex_text[] =
    "attribute vec2 position, coordinate; uniform mat4 transform; varying vec2 place;\n"
    "void main() { gl_Position = transform * vec4(position, 0, 1); place = coordinate; }\n";
#define FRAGMENT_TEXT(expression)                                                                  \
    "precision mediump float; uniform sampler2D image; uniform vec4 tint; varying vec2 place;\n"   \
    "void main() { vec4 texel = texture2D(image, place); gl_FragColor = " expression "; }\n"
static const char *const fragment_texts[] = {FRAGMENT_TEXT("texel * tint"),
                                             FRAGMENT_TEXT("texel.a * tint + texel.bgra")};
static const GLfloat quad[] = {0, 0, 0, 0, 0.1f, 0, 1, 0, 0, 0.1f, 0, 1, 0.1f, 0.1f, 1, 1};

static GLuint programs[2], textures[2], buffer;
static GLint transforms[2];

/* The virtual GPU's end of an ioctl stands for the kernel, and is not the driver's cost. */
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
    static __typeof__(ioctl) *_Atomic next;
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    int before = errno;
    bench_mark(BENCH_PAUSE);
    if (!next)
        next = (__typeof__(ioctl) *)dlsym(RTLD_NEXT, "ioctl");
    errno = before;
    int result = next(fd, request, argument), after = errno;
    bench_mark(BENCH_RESUME);
    errno = after;
    return result;
}

static void set_transform(int program, int step)
{
    const GLfloat matrix[16] = {[0] = 1, [5] = 1, [10] = 1, [12] = (float)step / DRAWS, [15] = 1};
    glUniformMatrix4fv(transforms[program], 1, GL_FALSE, matrix);
}

static void point_at_vertices(const GLfloat *start)
{
    GLint position = glGetAttribLocation(programs[0], "position");
    GLint coordinate = glGetAttribLocation(programs[0], "coordinate");
    glBindBuffer(GL_ARRAY_BUFFER, start ? 0 : buffer);
    glVertexAttribPointer((GLuint)position, 2, GL_FLOAT, GL_FALSE, VERTEX_BYTES, start);
    glVertexAttribPointer((GLuint)coordinate, 2, GL_FLOAT, GL_FALSE, VERTEX_BYTES,
                          start ? start + 2 : (const GLfloat *)(VERTEX_BYTES / 2));
    glEnableVertexAttribArray((GLuint)position);
    glEnableVertexAttribArray((GLuint)coordinate);
}

static void change_nothing(int step)
{
    (void)step;
}

static void change_uniform(int step)
{
    set_transform(0, step);
}

static void change_program(int step)
{
    glUseProgram(programs[step % 2]);
    glBindTexture(GL_TEXTURE_2D, textures[step % 2]);
}

static const struct draw_case {
    const char *name;
    void (*change)(int step);
    const GLfloat *client_vertices;
} cases[] = {
    {"unchanged", change_nothing, NULL},
    {"uniform", change_uniform, NULL},
    {"program", change_program, NULL},
    {"client-arrays", change_nothing, quad},
};

static void draw_frames(const struct draw_case *chosen)
{
    change_program(0);
    point_at_vertices(chosen->client_vertices);
    for (int frame = -WARM_FRAMES; frame < FRAMES; frame++) {
        if (frame >= 0) {
            fprintf(stderr, "frame %s %d\n", chosen->name, DRAWS);
            bench_mark(BENCH_REPORT);
        }
        glClear(GL_COLOR_BUFFER_BIT);
        for (int step = 0; step < DRAWS; step++) {
            chosen->change(step);
            glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        }
        glFlush();
        if (frame >= 0)
            bench_mark(BENCH_REPORT);
        glFinish();
    }
    fputs("end\n", stderr);
}

int client_draws(int count, char **names)
{
    for (int i = 0; i < 2; i++) {
        programs[i] = client_link(client_compile(GL_VERTEX_SHADER, vertex_text),
                                  client_compile(GL_FRAGMENT_SHADER, fragment_texts[i]));
        if (!programs[i])
            return 1;
        textures[i] = client_texture(GL_TEXTURE_2D);
        transforms[i] = glGetUniformLocation(programs[i], "transform");
        glUseProgram(programs[i]);
        glUniform4f(glGetUniformLocation(programs[i], "tint"), 1, 0.5f, 0.25f, 1);
        set_transform(i, 0);
    }
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof(quad), quad, GL_STATIC_DRAW);
    for (int i = 0; i < count; i++) {
        const struct draw_case *chosen = cases, *end = cases + sizeof(cases) / sizeof(*cases);
        while (chosen < end && strcmp(chosen->name, names[i]) != 0)
            chosen++;
        if (chosen == end) {
            fprintf(stderr, "bench_gpu: there is no case '%s'\n", names[i]);
            return 2;
        }
        draw_frames(chosen);
    }
    return glGetError() != GL_NO_ERROR;
}
