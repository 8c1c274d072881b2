/* `drmshader selftest`: finds the steps, climbs them, and reports. */
#include "tools/selftest/selftest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENDING ".shader_test"
#define ARCHIVE "drmshader-selftest"

enum { DEFAULT_SECONDS = 60, MAX_SECONDS = 86400, MAX_ARCHIVES = 1000 };

static const char usage[] =
    "usage: drmshader selftest [--device D] [--junit FILE] [--archive FILE] [--timeout SECONDS]\n"
    "\n"
    "Tests a device, from opening it through a clear, a triangle, textures and each shader "
    "variant\n"
    "to the whole rendering suite. Each step is a process of its own, and its picture is compared\n"
    "with the CPU's. A failure leaves an archive to send to the developers.\n"
    "\n"
    "  --device D         auto, cpu, a render node or virtual:MODEL; the default is\n"
    "                     DRMSHADER_DEVICE, or auto. A device that is absent is a failure.\n"
    "  --junit FILE       write the results as JUnit XML\n"
    "  --archive FILE     instead of a new " ARCHIVE ".tar.gz in this folder\n"
    "  --timeout SECONDS  the limit for each process; the default is 60\n"
    "\n"
    "Examples:\n"
    "  drmshader selftest --device /dev/dri/renderD128\n"
    "  drmshader selftest --junit results.xml\n";

struct request {
    const char *junit, *archive;
    bool help;
};

volatile sig_atomic_t selftest_interruption;

static void note_interruption(int number)
{
    selftest_interruption = number;
}

/* A signal ends the run at once, but only after the temporary folder is gone. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < UTIL_COUNT(numbers); i++)
        if (signal(numbers[i], note_interruption) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

static int read_arguments(struct selftest *test, struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},  {"junit", required_argument, NULL, 'j'},
        {"archive", required_argument, NULL, 'a'}, {"timeout", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'd') {
            test->device = optarg;
        } else if (option == 'j') {
            request->junit = optarg;
        } else if (option == 'a') {
            request->archive = optarg;
        } else if (option == 't') {
            char *rest;
            long seconds = strtol(optarg, &rest, 10);
            if (*rest || seconds < 1 || seconds > MAX_SECONDS)
                return tool_refuse("--timeout takes 1 to %d seconds, not '%s'", MAX_SECONDS,
                                   optarg);
            test->time_limit = (unsigned)seconds;
        } else {
            request->help = option == 'h';
            fputs(usage, request->help ? stdout : stderr);
            return request->help ? TOOL_SUCCESS : TOOL_USAGE;
        }
    }
    if (optind < argc)
        return tool_refuse("selftest takes no argument such as '%s'", argv[optind]);
    return TOOL_SUCCESS;
}

static int is_shader_test(const struct dirent *entry)
{
    const char *ending = strrchr(entry->d_name, '.');
    return ending && !strcmp(ending, ENDING);
}

static bool add_step(struct selftest *test, const char *group, const char *folder, const char *file)
{
    struct selftest_step *steps = reallocarray(test->steps, test->count + 1, sizeof(*steps));
    if (!steps)
        return false;
    test->steps = steps;
    struct selftest_step *step = &steps[test->count];
    *step = (struct selftest_step){.group = group};
    snprintf(step->name, sizeof(step->name), "%.*s", (int)strcspn(file, "."), file);
    if (folder && asprintf(&step->path, "%s/%s", folder, file) < 0)
        return false;
    test->count++;
    return true;
}

/* `source` is the group's folder in the source tree, for a command that is not installed. */
static int add_group(struct selftest *test, const char *group, const char *source)
{
    selftest_path folder, built, installed;
    struct dirent **entries = NULL;
    snprintf(built, sizeof(built), DRMSHADER_SOURCE_FOLDER "/%s", source);
    snprintf(installed, sizeof(installed), DRMSHADER_DATA_FOLDER "/%s", group);
    int count = tool_find_file(folder, built, installed, ".")
                    ? scandir(folder, &entries, is_shader_test, alphasort)
                    : 0;
    bool added = true;
    for (int i = 0; i < count; i++) {
        added = added && add_step(test, group, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (count <= 0)
        return tool_refuse("the self-test's files are not in %s from this command", installed);
    return added ? TOOL_SUCCESS : tool_refuse("out of memory");
}

/* The device's name stands in the output of `info`. */
static void print_device(const struct selftest_step *step)
{
    const char *name = strstr(util_text_string(&step->log), "\ndevice: ");
    if (name)
        printf(": %.*s", (int)strcspn(name + 9, "\n"), name + 9);
}

static void climb(struct selftest *test)
{
    static const char *const verdicts[] = {"pass", "skip", "FAIL"};
    const struct selftest_step *broken = NULL;
    for (size_t i = 0; i < test->count; i++) {
        struct selftest_step *step = &test->steps[i];
        if (broken) {
            step->verdict = SELFTEST_SKIP;
            snprintf(step->cause, sizeof(step->cause), "not run, because %.99s failed",
                     broken->name);
        } else {
            /* If the machine hangs, this line says where. */
            printf("[%2zu/%zu] %-24s ", i + 1, test->count, step->name);
            fflush(stdout);
            selftest_run_step(test, step);
            if (selftest_interruption)
                return;
            fputs(verdicts[step->verdict], stdout);
            if (step->verdict != SELFTEST_PASS)
                printf(": %s", step->cause);
            else if (!step->path)
                print_device(step);
            putchar('\n');
        }
        test->totals[step->verdict]++;
        if (!broken && step->verdict == SELFTEST_FAIL && !strcmp(step->group, "ladder")) {
            broken = step;
            printf("The other %zu steps are skipped, since they build on this one.\n",
                   test->count - i - 1);
        }
    }
    printf("%u passed, %u failed, %u skipped\n", test->totals[SELFTEST_PASS],
           test->totals[SELFTEST_FAIL], test->totals[SELFTEST_SKIP]);
}

/* Without a name, it takes one that no file has. */
static int save_archive(const struct selftest *test, const char *path)
{
    char name[sizeof(ARCHIVE) + 32] = ARCHIVE ".tar.gz";
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (path ? O_TRUNC : O_EXCL), fd;
    path = path ? path : name;
    for (int i = 2; (fd = open(path, flags, 0666)) < 0 && errno == EEXIST && i < MAX_ARCHIVES; i++)
        snprintf(name, sizeof(name), ARCHIVE "-%d.tar.gz", i);
    if (fd < 0 || !selftest_write_archive(test, fd))
        return tool_refuse("cannot write %s: %s", path, strerror(errno));
    printf("Please send %s to the developers.\n", path);
    return TOOL_FAILURE;
}

static int report(const struct selftest *test, const struct request *request)
{
    int status = test->totals[SELFTEST_FAIL] ? save_archive(test, request->archive) : TOOL_SUCCESS;
    if (request->junit && !selftest_write_junit(test, request->junit))
        return tool_refuse("cannot write %s: %s", request->junit, strerror(errno));
    return status;
}

static int run(struct selftest *test, const struct request *request)
{
    if (!add_step(test, "ladder", NULL, "00-open"))
        return tool_refuse("out of memory");
    if (add_group(test, "ladder", "tools/selftest/ladder") != TOOL_SUCCESS ||
        add_group(test, "suite", "tests/shaders") != TOOL_SUCCESS)
        return TOOL_USAGE;
    /* A wrong path fails before the run. */
    if (request->junit) {
        int fd = open(request->junit, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0)
            return tool_refuse("cannot write %s: %s", request->junit, strerror(errno));
        close(fd);
    }
    const char *temporary = getenv("TMPDIR");
    snprintf(test->folder, sizeof(test->folder), "%s/" ARCHIVE "-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(test->folder))
        return tool_refuse("cannot make %s: %s", test->folder, strerror(errno));

    catch_signals();
    /* If our parent ignored this, the status of each step would be lost. */
    signal(SIGCHLD, SIG_DFL);
    climb(test);
    int status = selftest_interruption ? TOOL_FAILURE : report(test, request);
    selftest_remove_files(test, "");
    rmdir(test->folder);
    if (selftest_interruption) {
        signal(selftest_interruption, SIG_DFL);
        raise(selftest_interruption);
    }
    return status;
}

int tool_selftest(int argc, char **argv)
{
    const char *device = getenv("DRMSHADER_DEVICE");
    struct selftest test = {.device = device && *device ? device : "auto",
                            .time_limit = DEFAULT_SECONDS};
    struct request request = {0};
    int status = read_arguments(&test, &request, argc, argv);
    if (status == TOOL_SUCCESS && !request.help)
        status = run(&test, &request);
    for (size_t i = 0; i < test.count; i++) {
        free(test.steps[i].path);
        util_text_finish(&test.steps[i].log);
    }
    free(test.steps);
    return status;
}
