/* Huge shaders, from glShaderSource to a pixel, on a thread with a small stack. */
#include "tests/robust/support.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

/* A sanitizer makes every frame, and all else, several times as large and slow. */
enum {
    SLACK = SANITIZED ? 8 : 1,
    STACK_BYTES = SLACK * 256 << 10,
    MOST_SECONDS = SLACK * 2,
    MOST_KILOBYTES = SLACK * 500 << 10,
};

/* The text is `head`, `count` of `open`, `middle`, `count` of `close`, and `tail`. In the repeated
 * parts @ counts from 1, and $ is one less. Elsewhere $ is the count. */
struct shape {
    const char *head, *open, *middle, *close, *tail;
    unsigned allowed, refused;
    const char *limit;
};

#define MAIN "void main() { vec4 v = a; "
#define END "; gl_FragColor = v; }"
/* `a` is green and `z` is zero, and each gives green. */
static const struct shape shapes[] = {
    {MAIN "v = a", "+z", "", "", END, 4000, 200000, "operators in a row"},
    {MAIN "v = ", "(", "a", ")", END, 120, 200000, "nesting of expressions"},
    {MAIN "v = ", "max(z,", "a", ")", END, 120, 200000, "nesting of expressions"},
    {MAIN, "if((v+=z).y>z.x){", "v = a;", "}", END, 120, 20000, "nesting of statements"},
    {MAIN "v = z;", "while(v.y<a.y){", "v += a;", "v+=z;}", END, 120, 20000,
     "nesting of statements"},
    {"#define M0 v+=z;\n", "#define M@ M$ M$\n", MAIN "M$", "", END, 8, 40, "macro expansion"},
    {"vec4 f0(vec4 v) { return v+z; }", "vec4 f@(vec4 v) { return f$(f$(v)); }", MAIN "v = f$(v)",
     "", END, 8, 40, "after inlining"},
    {MAIN "vec4 t[$]; t[int(z.x)] = a; v = t[int(z.y)]", NULL, "", NULL, END, 16000, 200000000,
     "array or structure"},
};

static void write_part(FILE *file, const char *part, unsigned number)
{
    for (; *part; part++) {
        if (*part == '@' || *part == '$')
            fprintf(file, "%u", number - (*part == '$'));
        else
            fputc(*part, file);
    }
}

static char *write_shader(const struct shape *shape, unsigned count)
{
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    fputs("precision mediump float; uniform vec4 a, z;\n", file);
    write_part(file, shape->head, count + 1);
    for (unsigned i = 1; shape->open && i <= count; i++)
        write_part(file, shape->open, i);
    write_part(file, shape->middle, count + 1);
    for (unsigned i = 1; shape->close && i <= count; i++)
        write_part(file, shape->close, i);
    fputs(shape->tail, file);
    fclose(file);
    return text;
}

struct attempt {
    EGLDisplay display;
    EGLContext context;
    EGLSurface surface;
    char *source, log[1024];
    GLint linked;
    uint32_t pixel;
};

static void *build_and_draw(void *data)
{
    struct attempt *attempt = data;
    eglMakeCurrent(attempt->display, attempt->surface, attempt->surface, attempt->context);
    GLuint program = link_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                                  attempt->source);
    GLuint shaders[2];
    glGetAttachedShaders(program, 2, NULL, shaders);
    for (unsigned i = 0; i < 2 && !*attempt->log; i++)
        glGetShaderInfoLog(shaders[i], sizeof(attempt->log), NULL, attempt->log);
    if (!*attempt->log)
        glGetProgramInfoLog(program, sizeof(attempt->log), NULL, attempt->log);
    glGetProgramiv(program, GL_LINK_STATUS, &attempt->linked);
    if (attempt->linked) {
        glUseProgram(program);
        glUniform4f(glGetUniformLocation(program, "a"), 0, 1, 0, 1);
        glViewport(0, 0, 1, 1);
        clear_to(RED);
        draw_everywhere();
        attempt->pixel = read_pixel(0, 0);
    }
    glDeleteProgram(program);
    eglReleaseThread();
    return NULL;
}

/* Returns the seconds of processor time that it took. */
static double try_shape(const struct shape *shape, unsigned count, struct attempt *attempt)
{
    *attempt = (struct attempt){.display = eglGetCurrentDisplay(),
                                .context = eglGetCurrentContext(),
                                .surface = eglGetCurrentSurface(EGL_DRAW),
                                .source = write_shader(shape, count)};
    eglReleaseThread();
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    clock_t start = clock();
    assert_int_equal(pthread_create(&thread, &attributes, build_and_draw, attempt), 0);
    pthread_join(thread, NULL);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    pthread_attr_destroy(&attributes);
    free(attempt->source);
    eglMakeCurrent(attempt->display, attempt->surface, attempt->surface, attempt->context);
    print_message("%9u for the limit on %s: %.2f s\n", count, shape->limit, seconds);
    return seconds;
}

static void assert_memory_is_bounded(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    print_message("%ld MB at most\n", usage.ru_maxrss >> 10);
    assert_in_range(usage.ru_maxrss, 1, MOST_KILOBYTES);
}

TEST(past_a_limit_the_refusal_is_quick_and_names_it)
{
    for (const struct shape *shape = shapes; shape < shapes + UTIL_COUNT(shapes); shape++) {
        struct attempt attempt;
        assert_true(try_shape(shape, shape->refused, &attempt) < MOST_SECONDS);
        if (attempt.linked || !strstr(attempt.log, shape->limit))
            fail_msg("expected '%s' in: %s", shape->limit, attempt.log);
    }
    assert_memory_is_bounded();
}

TEST(within_the_limits_it_draws_or_is_too_large_for_the_gpu)
{
    for (const struct shape *shape = shapes; shape < shapes + UTIL_COUNT(shapes); shape++) {
        struct attempt attempt;
        /* Small kernels are compiled on the caller's stack, and large ones are not. */
        for (unsigned count = shape->allowed; count > shape->allowed / 10; count /= 3) {
            try_shape(shape, count, &attempt);
            if (attempt.linked)
                assert_int_equal(attempt.pixel, GREEN);
            else if (is_on_cpu() || !*attempt.log)
                fail_msg("it does not link: %s", attempt.log);
        }
    }
    assert_memory_is_bounded();
}

int main(void)
{
    cap_resources();
    /* With one processor, the driver compiles on the caller's stack and not in the background. */
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    const struct CMUnitTest tests[] = {
        CASE(past_a_limit_the_refusal_is_quick_and_names_it),
        CASE(within_the_limits_it_draws_or_is_too_large_for_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
