/* The `drmshader` command: finds the subcommand. */
#include "tools/tools.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} commands[] = {
    {"exec", tool_exec, "run an EGL program on drmshader"},
    {"run", tool_run, "run shader tests, or draw a fragment shader"},
    {"compile", tool_compile, "compile shaders, and show the result"},
    {"selftest", tool_selftest, "test a device, and pack up what fails"},
    {"decode", tool_decode, "print a capture of a GPU's jobs"},
    {"replay", tool_replay, "run a capture on a virtual GPU"},
    {"info", tool_info, "describe the device, its extensions and its configs"},
};

static void print_usage(FILE *file)
{
    fputs("usage: drmshader COMMAND [ARG...]\n\n", file);
    for (size_t i = 0; i < UTIL_COUNT(commands); i++)
        fprintf(file, "  %-9s %s\n", commands[i].name, commands[i].help);
    fputs("\nEach command's --help has examples. `drmshader --version` prints the version.\n",
          file);
}

static int dispatch(int argc, char **argv)
{
    if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
        print_usage(stdout);
        return TOOL_SUCCESS;
    }
    if (!strcmp(argv[0], "--version")) {
        puts("drmshader " DRMSHADER_VERSION);
        return TOOL_SUCCESS;
    }
    for (size_t i = 0; i < UTIL_COUNT(commands); i++)
        if (!strcmp(argv[0], commands[i].name))
            return commands[i].run(argc, argv);
    tool_refuse("there is no command '%s'", argv[0]);
    print_usage(stderr);
    return TOOL_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return TOOL_USAGE;
    }
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        return tool_refuse("cannot write the output: %s", strerror(errno));
    return status;
}
