/*
 * The simulator's process, which the `drmshader` command starts:
 *
 *     drmshader-vgpu run MODEL PROGRAM [ARG...]
 *     drmshader-vgpu decode FILE
 *     drmshader-vgpu replay FILE [PNG]
 */
#include "tools/tools.h"
#include "tools/vgpu/capture.h"
#include "tools/vgpu/kernel/internal.h"
#include "tools/vgpu/protocol.h"
#include "tools/vgpu/units/texture.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRELOAD_NAME "libdrmshader-vgpu.so"
#define SIGNALLED_STATUS 128

static pid_t program;

static void forward_signal(int number)
{
    kill(program, number);
}

static void report_violation(const char *message)
{
    fprintf(stderr, "vgpu: violation: %s\n", message);
    if (!vgpu_kernel.options.keep_going)
        kill(program, SIGKILL);
}

static int refuse_model(const char *name)
{
    char names[256] = "";
    const struct vgpu_model *model;
    for (size_t i = 0; (model = vgpu_model_at(i)); i++)
        snprintf(names + strlen(names), sizeof(names) - strlen(names), " %s", model->name);
    return tool_refuse("there is no virtual GPU '%s'; this build has%s", name,
                       *names ? names : " none");
}

static int open_output(const char *path, FILE **file)
{
    if (path && !(*file = fopen(path, "we")))
        return tool_refuse("cannot write %s: %s", path, strerror(errno));
    return TOOL_SUCCESS;
}

static int parse_options(void)
{
    static char text[4 * PATH_MAX];
    struct vgpu_options *options = &vgpu_kernel.options;
    const char *variable = getenv(VGPU_OPTIONS_VARIABLE);
    if (snprintf(text, sizeof(text), "%s", variable ? variable : "") >= (int)sizeof(text))
        return tool_refuse(VGPU_OPTIONS_VARIABLE " is too long");
    const char *wrong = vgpu_options_parse(options, text);
    if (wrong) {
        if (strcmp(wrong, "help") != 0)
            tool_refuse("'%s' in " VGPU_OPTIONS_VARIABLE " is wrong", wrong);
        vgpu_options_print_help(stderr);
        return TOOL_USAGE;
    }
    vgpu_texture_unit_is_broken = options->broken_textures;
    return TOOL_SUCCESS;
}

static int read_options(void)
{
    const struct vgpu_options *options = &vgpu_kernel.options;
    if (parse_options() != TOOL_SUCCESS)
        return TOOL_USAGE;
    if (options->fail.ioctl && !vgpu_has_ioctl(vgpu_kernel.model->family, options->fail.ioctl))
        return tool_refuse("%s has no ioctl '%s'", vgpu_kernel.model->name, options->fail.ioctl);
    if (open_output(options->capture, &vgpu_kernel.capture) != TOOL_SUCCESS ||
        open_output(options->shaders, &vgpu_kernel.shaders) != TOOL_SUCCESS)
        return TOOL_USAGE;
    if (vgpu_kernel.capture)
        vgpu_capture_begin(vgpu_kernel.capture, vgpu_kernel.model);
    return open_output(options->counters, &vgpu_kernel.counters);
}

static int close_outputs(void)
{
    const struct vgpu_options *options = &vgpu_kernel.options;
    const char *failed = NULL;
    if (vgpu_kernel.capture && ferror(vgpu_kernel.capture))
        failed = options->capture;
    if (vgpu_kernel.counters && ferror(vgpu_kernel.counters))
        failed = options->counters;
    if (vgpu_kernel.shaders && ferror(vgpu_kernel.shaders))
        failed = options->shaders;
    if (options->coverage && !vgpu_coverage_save(options->coverage))
        failed = options->coverage;
    return failed ? tool_refuse("cannot write %s", failed) : TOOL_SUCCESS;
}

/* The loader splits LD_PRELOAD at spaces and colons, so the library gets a name that has none. */
static bool set_environment(const char *root)
{
    char library[PATH_MAX + sizeof(PRELOAD_NAME)], link[PATH_MAX], *list;
    const char *others = getenv("LD_PRELOAD");
    if (!realpath("/proc/self/exe", library))
        return false;
    memcpy(strrchr(library, '/') + 1, PRELOAD_NAME, sizeof(PRELOAD_NAME));
    snprintf(link, sizeof(link), "%s/" PRELOAD_NAME, root);
    if (access(library, R_OK) != 0 || symlink(library, link) != 0 ||
        asprintf(&list, "%s%s%s", others ? others : "", others ? ":" : "", link) < 0)
        return false;
    bool set = setenv("LD_PRELOAD", list, true) == 0;
    free(list);
    /* AddressSanitizer would otherwise insist on being the first library. */
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", false);
    /* libudev would otherwise insist that the device's files are on sysfs. */
    return set && setenv("SYSTEMD_DEVICE_VERIFY_SYSFS", "0", true) == 0 &&
           setenv(VGPU_ROOT_VARIABLE, root, true) == 0 &&
           setenv(VGPU_MODEL_VARIABLE, vgpu_kernel.model->name, true) == 0;
}

static int listen_in(const char *root)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s" VGPU_SOCKET_NAME, root);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return -1;
    return listener;
}

static int supervise(int listener, char **argv)
{
    /* If our parent ignored this, the program's status would be lost. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    if ((program = fork()) < 0)
        return tool_refuse("cannot start %s: %s", argv[0], strerror(errno));
    if (program == 0) {
        signal(SIGCHLD, inherited);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(argv[0], argv);
        _exit(tool_refuse("cannot run %s: %s", argv[0], strerror(errno)));
    }
    static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < UTIL_COUNT(forwarded); i++)
        sigaction(forwarded[i],
                  &(struct sigaction){.sa_handler = forward_signal, .sa_flags = SA_RESTART}, NULL);
    signal(SIGPIPE, SIG_IGN);
    /* Each buffer holds a descriptor. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});

    vgpu_kernel.on_violation = report_violation;
    if (!vgpu_queue_start() || !vgpu_server_start(listener))
        return tool_refuse("cannot start the simulator");
    /* The program is not reaped, so that its number stays its own while the last jobs run. */
    siginfo_t end = {0};
    waitid(P_PID, (id_t)program, &end, WEXITED | WNOWAIT);
    vgpu_queue_stop();
    waitpid(program, NULL, 0);
    if (close_outputs() != TOOL_SUCCESS)
        return TOOL_USAGE;
    if (vgpu_kernel.violations)
        return TOOL_FAILURE;
    return end.si_code == CLD_EXITED ? end.si_status : SIGNALLED_STATUS + end.si_status;
}

static int run(const char *name, char **argv)
{
    if (!(vgpu_kernel.model = vgpu_model_named(name)))
        return refuse_model(name);
    int status = read_options(), listener;
    if (status != TOOL_SUCCESS)
        return status;

    /* Not in TMPDIR: a socket's path is short, and LD_PRELOAD cannot hold every character. */
    char root[] = "/tmp/drmshader-vgpu-XXXXXX";
    if (!mkdtemp(root))
        return tool_refuse("cannot make a folder in /tmp: %s", strerror(errno));
    if (!vgpu_tree_create(root, vgpu_kernel.model) || (listener = listen_in(root)) < 0)
        status = tool_refuse("cannot make the virtual device in %s: %s", root, strerror(errno));
    else if (!set_environment(root))
        status = tool_refuse("cannot preload " PRELOAD_NAME ": %s", strerror(errno));
    else
        status = supervise(listener, argv);
    vgpu_tree_remove(root);
    return status;
}

static int decode(const char *path)
{
    char error[600];
    FILE *file = fopen(path, "re");
    if (!file)
        return tool_refuse("cannot read %s: %s", path, strerror(errno));
    bool decoded = vgpu_capture_decode(file, stdout, error, sizeof(error));
    fclose(file);
    if (fflush(stdout) != 0)
        return tool_refuse("cannot write the output: %s", strerror(errno));
    return decoded ? TOOL_SUCCESS : tool_refuse("%s: %s", path, error);
}

static int replay(const char *path, const char *png)
{
    char error[600];
    struct tool_picture picture = {0};
    uint64_t jobs;
    if (parse_options() != TOOL_SUCCESS)
        return TOOL_USAGE;
    FILE *file = fopen(path, "re");
    if (!file)
        return tool_refuse("cannot read %s: %s", path, strerror(errno));
    enum vgpu_replay result = vgpu_capture_replay(file, &picture, &jobs, error, sizeof(error));
    fclose(file);

    int status = TOOL_SUCCESS;
    if (result != VGPU_REPLAYED) {
        tool_refuse("%s: %s", path, error);
        status = result == VGPU_REPLAY_STOPPED ? TOOL_FAILURE : TOOL_USAGE;
    } else if (png && !picture.pixels) {
        status = tool_refuse("%s: the captured program read no picture", path);
    } else if (png && !tool_write_png(png, picture)) {
        status = tool_refuse("cannot write %s: %s", png, strerror(errno));
    } else {
        printf("replayed %" PRIu64 " job%s\n", jobs, jobs == 1 ? "" : "s");
    }
    free(picture.pixels);
    return status;
}

int main(int argc, char **argv)
{
    if (argc > 3 && !strcmp(argv[1], "run"))
        return run(argv[2], argv + 3);
    if (argc == 3 && !strcmp(argv[1], "decode"))
        return decode(argv[2]);
    if (argc > 2 && !strcmp(argv[1], "replay"))
        return replay(argv[2], argv[3]);
    return tool_refuse("this program is started by the `drmshader` command");
}
