/* Starts the virtual GPU's program, for `--device virtual:MODEL`, `decode` and `replay`. */
#include "tools/tools.h"
#include "tools/vgpu/options.h"
#include "tools/vgpu/protocol.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "virtual:"
#define LENIENT "lenient,"

static const char decode_usage[] =
    "usage: drmshader decode FILE\n"
    "\n"
    "Prints a capture of a GPU's jobs, with register names and disassembly.\n"
    "\n"
    "Examples:\n"
    "  DRMSHADER_CAPTURE=frame.capture drmshader exec -- PROGRAM\n"
    "  drmshader decode frame.capture\n";

static const char replay_usage[] =
    "usage: drmshader replay [--png FILE] FILE\n"
    "\n"
    "Runs a capture's jobs on the virtual GPU of its model.\n"
    "\n"
    "  --png FILE  save the last picture that the captured program read\n"
    "\n"
    "Examples:\n"
    "  drmshader replay --png again.png drmshader-selftest/05-texture.capture\n";

static int start_simulator(char **argv)
{
    char path[PATH_MAX];
    if (!tool_find_file(path, "tools/vgpu", DRMSHADER_VGPU_FOLDER, argv[0]))
        return tool_refuse("there is no virtual GPU: %s is not built or not installed", argv[0]);
    execv(path, argv);
    return tool_refuse("cannot run %s: %s", path, strerror(errno));
}

int tool_relax_virtual(void)
{
    const char *others = getenv(VGPU_OPTIONS_VARIABLE);
    /* At the second start it is there already. */
    if (others && !strncmp(others, LENIENT, strlen(LENIENT)))
        return TOOL_SUCCESS;
    struct util_text switches = {0};
    util_text_printf(&switches, LENIENT "%s", others ? others : "");
    bool set = !switches.failed && setenv(VGPU_OPTIONS_VARIABLE, switches.data, true) == 0;
    util_text_finish(&switches);
    return set ? TOOL_SUCCESS : tool_refuse("out of memory");
}

int tool_enter_virtual(const char **device, int argc, char **argv)
{
    const char *name = *device ? *device : getenv("DRMSHADER_DEVICE");
    if (!name || strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return TOOL_SUCCESS;
    /* This is the second start, or a program under an outer `exec`, whose GPU it then shares. */
    const char *model = name + strlen(PREFIX), *running = getenv(VGPU_MODEL_VARIABLE);
    if (running && !strcmp(running, model)) {
        *device = VGPU_NODE_PATH;
        return TOOL_SUCCESS;
    }
    char command[PATH_MAX];
    char *front[] = {"drmshader-vgpu", "run", (char *)model, realpath("/proc/self/exe", command)};
    char **arguments = front[3] ? calloc(UTIL_COUNT(front) + argc + 1, sizeof(*arguments)) : NULL;
    if (!arguments)
        return tool_refuse("cannot start the virtual GPU: %s", strerror(errno));
    memcpy(arguments, front, sizeof(front));
    memcpy(arguments + UTIL_COUNT(front), argv, argc * sizeof(*argv));
    int status = start_simulator(arguments);
    free(arguments);
    return status;
}

int tool_decode(int argc, char **argv)
{
    bool help = argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"));
    if (argc != 2 || help) {
        fputs(decode_usage, help ? stdout : stderr);
        return help ? TOOL_SUCCESS : TOOL_USAGE;
    }
    return start_simulator((char *[]){"drmshader-vgpu", "decode", argv[1], NULL});
}

int tool_replay(int argc, char **argv)
{
    static const struct option options[] = {
        {"png", required_argument, NULL, 'p'}, {"help", no_argument, NULL, 'h'}, {0}};
    char *png = NULL;
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'p')
        png = optarg;
    if (option != -1 || optind != argc - 1) {
        fputs(replay_usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? TOOL_SUCCESS : TOOL_USAGE;
    }
    if (png && tool_same_file(png, argv[optind]))
        return tool_refuse("--png would overwrite the capture %s", png);
    return start_simulator((char *[]){"drmshader-vgpu", "replay", argv[optind], png, NULL});
}
