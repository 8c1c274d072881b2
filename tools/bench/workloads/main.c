/* Runs one workload off screen on whatever EGL driver is chosen, and prints its figures as JSON. */
#include "tools/bench/workloads/workload.h"
#include "util/clock.h"

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Every driver compiles during these, and the last one is the picture. */
enum { WARM_UP_FRAMES = 3 };

static const char usage[] = "usage: bench_workloads [--width N] [--height N] [--scale N] "
                            "[--seconds S] [--pace FPS] [--picture FILE] NAME";

static const struct workload *const workloads[] = {
    &workload_windows,   &workload_tiny_draws, &workload_text, &workload_rounded,
    &workload_video,     &workload_divergent,  &workload_mesh, &workload_overdraw,
    &workload_transfers, &workload_clear,      &workload_blit, &workload_arithmetic};

struct options {
    struct frame frame;
    double seconds, pace;
    const char *picture, *name;
};

/* Some builds of Mesa have only desktop GL, which takes the same calls and shaders. */
static void create_context(void)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL))
        bench_fail("EGL has no surfaceless display: error %#x", eglGetError());
    bool embedded = strstr(eglQueryString(display, EGL_CLIENT_APIS), "OpenGL_ES");
    eglBindAPI(embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT,
                                          (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE});
    if (!context && embedded && eglBindAPI(EGL_OPENGL_API))
        context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        bench_fail("EGL made no context: error %#x", eglGetError());
}

static double cpu_milliseconds(void)
{
    return (double)util_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / 1e6;
}

static void sleep_until(double milliseconds)
{
    int64_t nanoseconds = (int64_t)(milliseconds * 1e6);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

static void save_picture(const struct frame *frame, const char *path)
{
    size_t size = (size_t)frame->width * frame->height * 4;
    void *pixels = bench_allocate(size);
    glReadPixels(0, 0, frame->width, frame->height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(pixels, size, 1, file) != 1 || fclose(file) != 0)
        bench_fail("cannot write %s", path);
    free(pixels);
}

static void measure_frames(const struct workload *workload, struct options *options)
{
    struct frame *frame = &options->frame;
    if (workload->prepare)
        workload->prepare(frame);
    for (; frame->number < WARM_UP_FRAMES; frame->number++) {
        workload->draw(frame);
        glFinish();
    }
    if (options->picture)
        save_picture(frame, options->picture);

    double start = bench_milliseconds(), cpu = cpu_milliseconds(), wall;
    int frames = 0;
    do {
        workload->draw(frame);
        glFinish();
        frame->number++;
        frames++;
        if (options->pace > 0)
            sleep_until(start + frames * 1000 / options->pace);
        wall = bench_milliseconds() - start;
    } while (wall < options->seconds * 1000);
    printf("\"wall\": %.6f, \"cpu\": %.6f, ", wall / frames, (cpu_milliseconds() - cpu) / frames);

    if (options->pace > 0) {
        cpu = cpu_milliseconds();
        sleep_until(bench_milliseconds() + 1000);
        printf("\"idle_cpu\": %.6f, ", cpu_milliseconds() - cpu);
    }
}

/* Returns the number after `word` on the first line that has it, or -1. */
static long find_in_file(const char *path, const char *word)
{
    FILE *file = fopen(path, "r");
    if (!file)
        bench_fail("cannot read %s", path);
    long number = -1;
    for (char line[1024], *found; number < 0 && fgets(line, sizeof(line), file);) {
        if ((found = strstr(line, word)))
            number = labs(strtol(found + strlen(word), NULL, 10));
    }
    fclose(file);
    return number;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option names[] = {
        {"width", required_argument, NULL, 'w'},
        {"height", required_argument, NULL, 'h'},
        {"scale", required_argument, NULL, 'x'},
        {"seconds", required_argument, NULL, 's'},
        {"pace", required_argument, NULL, 'p'},
        {"picture", required_argument, NULL, 'o'},
        {0},
    };
    struct options options = {.frame = {.width = 1280, .height = 720, .scale = 1}, .seconds = 1};
    for (int name; (name = getopt_long(argc, argv, "", names, NULL)) != -1;) {
        double number = name == '?' ? 0 : strtod(optarg, NULL);
        if (name == 'o')
            options.picture = optarg;
        else if (!(number > 0 && number <= 8192))
            bench_fail("%s", usage);
        else if (name == 's' || name == 'p')
            *(name == 's' ? &options.seconds : &options.pace) = number;
        else if (name == 'x')
            options.frame.scale = (int)number;
        else
            *(name == 'w' ? &options.frame.width : &options.frame.height) =
                UTIL_MAX((int)number, 16);
    }
    if (optind != argc - 1)
        bench_fail("%s", usage);
    options.name = argv[optind];
    return options;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    struct frame *frame = &options.frame;
    create_context();
    frame->framebuffer =
        bench_framebuffer(bench_texture(frame->width, frame->height, GL_RGBA, GL_NEAREST, 0));
    glViewport(0, 0, frame->width, frame->height);

    const struct workload *workload = NULL;
    for (size_t i = 0; i < UTIL_COUNT(workloads); i++) {
        if (strcmp(workloads[i]->name, options.name) == 0)
            workload = workloads[i];
    }
    printf("{");
    if (workload)
        measure_frames(workload, &options);
    else if (strcmp(options.name, "compiles") == 0)
        measure_compiles();
    else if (strcmp(options.name, "triangle") == 0)
        measure_triangle();
    else if (strcmp(options.name, "machine") == 0)
        measure_machine(frame);
    else
        bench_fail("there is no workload named %s", options.name);
    GLenum error = glGetError();
    if (error)
        bench_fail("GL error %#x", error);
    printf("\"peak_kilobytes\": %ld, \"llvm\": %s}\n%s; %s\n",
           find_in_file("/proc/self/status", "VmHWM:"),
           find_in_file("/proc/self/maps", "libLLVM") < 0 ? "false" : "true",
           glGetString(GL_RENDERER), glGetString(GL_VERSION));
    return EXIT_SUCCESS;
}
