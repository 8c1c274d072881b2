/* One step: this command is run on the device and on the CPU, and the pictures are compared. */
#include "tools/picture.h"
#include "tools/selftest/selftest.h"
#include "util/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* GPUs round otherwise than the CPU, and may give a pixel on an edge to the other side. */
enum { CHANNEL_TOLERANCE = 8, PIXELS_FOR_EACH_WRONG_ONE = 200 };
enum { POLL_MICROSECONDS = 2000, GRACE_SECONDS = 2 };

static void UTIL_PRINTF(3, 4)
    conclude(struct selftest_step *step, enum selftest_verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step->cause, sizeof(step->cause), format, arguments);
    va_end(arguments);
    step->verdict = verdict;
}

static _Noreturn void become_child(char **argv, const char *output, const char *capture)
{
    int fd = open(output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (capture) {
        setenv("DRMSHADER_CAPTURE", capture, true);
        setenv("DRMSHADER_DEBUG", "device", false);
    }
    if (fd >= 0 && dup2(fd, STDOUT_FILENO) >= 0 && dup2(fd, STDERR_FILENO) >= 0)
        execv("/proc/self/exe", argv);
    _exit(tool_refuse("cannot start a step: %s", strerror(errno)));
}

static bool ends_within(pid_t child, unsigned seconds, int *status)
{
    const int64_t second = 1000000000;
    int64_t deadline = util_now() + seconds * second, soon = util_now() + second;
    while (waitpid(child, status, WNOHANG) == 0) {
        if (util_now() > (selftest_interruption ? soon : deadline))
            return false;
        usleep(POLL_MICROSECONDS);
    }
    return true;
}

/* The first line of a failed command says what went wrong, after the place. */
static void conclude_from(struct selftest_step *step, enum selftest_verdict verdict,
                          const char *output)
{
    static const char *const markers[] = {"error: ", "skipped: ", "drmshader: "};
    int length = (int)strcspn(output, "\n");
    for (size_t i = 0; i < UTIL_COUNT(markers); i++) {
        const char *marker = memmem(output, (size_t)length, markers[i], strlen(markers[i]));
        if (marker) {
            length -= (int)(marker + strlen(markers[i]) - output);
            output = marker + strlen(markers[i]);
            break;
        }
    }
    conclude(step, verdict, "%.*s", length, length ? output : "");
}

/* Runs this command with other arguments, adds its output to the log, and sets the verdict. */
static void run_child(const struct selftest *test, struct selftest_step *step, char **argv,
                      const char *capture)
{
    selftest_path output;
    int status = 0;
    if (selftest_interruption)
        return;
    selftest_file(output, test, step->name, "log");
    pid_t child = fork();
    if (child == 0)
        become_child(argv, output, capture);
    if (child < 0) {
        conclude(step, SELFTEST_FAIL, "cannot start a process: %s", strerror(errno));
        return;
    }
    bool in_time = ends_within(child, test->time_limit, &status);
    /* A process that is stuck in the kernel's driver may outlast both signals. */
    if (!in_time && kill(child, SIGTERM) == 0 && !ends_within(child, GRACE_SECONDS, &status) &&
        kill(child, SIGKILL) == 0)
        ends_within(child, GRACE_SECONDS, &status);

    size_t start = step->log.length;
    tool_append_file(&step->log, output);
    const char *said = util_text_string(&step->log) + start;
    if (!in_time)
        conclude(step, SELFTEST_FAIL, "it did not end within %u seconds", test->time_limit);
    else if (WIFSIGNALED(status))
        conclude(step, SELFTEST_FAIL, "it was ended by a signal: %s", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) && *said)
        conclude_from(step, SELFTEST_FAIL, said);
    else if (WEXITSTATUS(status))
        conclude(step, SELFTEST_FAIL, "it ended with status %d", WEXITSTATUS(status));
    else if (strstr(said, "\nskip "))
        conclude_from(step, SELFTEST_SKIP, said);
}

static void draw(const struct selftest *test, struct selftest_step *step, const char *device,
                 const char *picture, const char *capture)
{
    selftest_path png;
    selftest_file(png, test, step->name, picture);
    run_child(
        test, step,
        (char *[]){"drmshader", "run", "--device", (char *)device, "--png", png, step->path, NULL},
        capture);
}

/* Turns `observed` into the difference: red where it is too large, and else a dim picture. */
static size_t mark_differences(struct tool_picture observed, const uint8_t *expected)
{
    size_t wrong = 0;
    for (size_t i = 0; i < (size_t)observed.width * observed.height * 4; i += 4) {
        uint8_t *pixel = &observed.pixels[i];
        int most = 0;
        for (size_t channel = 0; channel < 4; channel++)
            most = UTIL_MAX(most, abs(pixel[channel] - expected[i + channel]));
        uint8_t grey = (uint8_t)((pixel[0] + pixel[1] + pixel[2]) / 12);
        bool differs = most > CHANNEL_TOLERANCE;
        memcpy(pixel,
               (uint8_t[]){differs ? 255 : grey, differs ? 0 : grey, differs ? 0 : grey, 255}, 4);
        wrong += differs;
    }
    return wrong;
}

static void compare(const struct selftest *test, struct selftest_step *step)
{
    selftest_path path;
    struct tool_picture observed =
        tool_read_png(selftest_file(path, test, step->name, "observed.png"));
    struct tool_picture expected =
        tool_read_png(selftest_file(path, test, step->name, "expected.png"));
    size_t count = (size_t)observed.width * observed.height;
    if (observed.pixels && expected.pixels && observed.width == expected.width &&
        observed.height == expected.height) {
        size_t wrong = mark_differences(observed, expected.pixels);
        tool_write_png(selftest_file(path, test, step->name, "difference.png"), observed);
        if (step->verdict == SELFTEST_PASS && wrong > count / PIXELS_FOR_EACH_WRONG_ONE)
            conclude(step, SELFTEST_FAIL, "%zu of %zu pixels differ from the CPU's", wrong, count);
    } else if (step->verdict == SELFTEST_PASS) {
        conclude(step, SELFTEST_FAIL, "there is no picture to compare");
    }
    free(observed.pixels);
    free(expected.pixels);
}

/* Runs a further child for the step, whose verdict it leaves alone. Returns the child's. */
static enum selftest_verdict draw_also(const struct selftest *test, struct selftest_step *step,
                                       const char *device, const char *picture, const char *capture)
{
    struct selftest_step other = *step;
    other.verdict = SELFTEST_PASS;
    util_text_printf(&other.log, "-- for %s:\n", picture);
    draw(test, &other, device, picture, capture);
    step->log = other.log;
    return other.verdict;
}

static void run_shader_test(const struct selftest *test, struct selftest_step *step)
{
    selftest_path path;
    draw(test, step, test->device, "observed.png", NULL);
    if (step->verdict == SELFTEST_SKIP)
        return;
    /* What the CPU device cannot run is judged by the test's own probes. */
    if (draw_also(test, step, "cpu", "expected.png", NULL) != SELFTEST_SKIP)
        compare(test, step);
    if (step->verdict != SELFTEST_FAIL)
        return;

    /* Capturing waits between jobs, which would hide a fault in their order from the first run. */
    draw_also(test, step, test->device, "captured.png",
              selftest_file(path, test, step->name, "capture"));
    struct util_text source = {0};
    if (tool_append_file(&source, step->path))
        tool_save_text(&source, selftest_file(path, test, step->name, "shader_test"));
    util_text_finish(&source);
}

static void open_device(const struct selftest *test, struct selftest_step *step)
{
    selftest_path path;
    run_child(test, step, (char *[]){"drmshader", "info", "--device", (char *)test->device, NULL},
              NULL);
    tool_save_text(&step->log, selftest_file(path, test, "device", "txt"));
}

void selftest_run_step(const struct selftest *test, struct selftest_step *step)
{
    selftest_path path;
    int64_t start = util_now();
    (step->path ? run_shader_test : open_device)(test, step);
    step->seconds = (double)(util_now() - start) / 1e9;
    if (step->verdict == SELFTEST_FAIL) {
        tool_save_text(&step->log, selftest_file(path, test, step->name, "log"));
    } else {
        snprintf(path, sizeof(path), "%s.", step->name);
        selftest_remove_files(test, path);
    }
}
