/* `drmshader exec`: points libglvnd at our vendor file alone, and becomes the program. */
#include "egl/device.h"
#include "tools/tools.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: drmshader exec [--device D] [--driver system] -- PROGRAM [ARG...]\n"
    "\n"
    "Runs an EGL program on drmshader, and returns its exit status.\n"
    "\n"
    "  --device D       auto (the default), cpu, a render node or virtual:MODEL\n"
    "  --driver system  leave the choice of EGL driver alone\n"
    "\n"
    "Examples:\n"
    "  drmshader exec -- glmark2-es2-wayland\n"
    "  drmshader exec --device virtual:nva5 --driver system -- eglinfo\n";

static int select_driver(void)
{
    char path[PATH_MAX];
    if (!tool_find_file(path, ".", DRMSHADER_VENDOR_FOLDER, DRMSHADER_VENDOR_FILE))
        return tool_refuse("%s is neither beside this command nor in %s from there",
                           DRMSHADER_VENDOR_FILE, DRMSHADER_VENDOR_FOLDER);
    if (strchr(path, ':'))
        return tool_refuse("libglvnd cannot load %s, because its path has a colon", path);
    if (setenv("__EGL_VENDOR_LIBRARY_FILENAMES", path, true) != 0)
        return tool_refuse("out of memory");
    return TOOL_SUCCESS;
}

/* The program would only see eglInitialize fail, so the cause is given here. */
static int select_device(const char *name)
{
    struct util_error error;
    struct device *device = egl_device_create(name, &error);
    if (!device)
        return tool_refuse("%s", error.message);
    device_destroy(device);
    if (name && setenv("DRMSHADER_DEVICE", name, true) != 0)
        return tool_refuse("out of memory");
    return TOOL_SUCCESS;
}

int tool_exec(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},
        {"driver", required_argument, NULL, 'D'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *device = NULL, *driver = "drmshader";
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        if (option == 'd') {
            device = optarg;
        } else if (option == 'D') {
            driver = optarg;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? TOOL_SUCCESS : TOOL_USAGE;
        }
    }
    bool ours = !strcmp(driver, "drmshader");
    if (!ours && strcmp(driver, "system") != 0)
        return tool_refuse("--driver is 'drmshader' or 'system', not '%s'", driver);
    if (optind == argc)
        return tool_refuse("exec needs a program to run");

    const char *given = device;
    int status = ours ? TOOL_SUCCESS : tool_relax_virtual();
    if (status == TOOL_SUCCESS)
        status = tool_enter_virtual(&device, argc, argv);
    /* Another driver's use of a virtual GPU does not depend on whether ours supports it. */
    if (status == TOOL_SUCCESS && (ours || (device && device == given)))
        status = select_device(device);
    if (status == TOOL_SUCCESS && ours)
        status = select_driver();
    if (status != TOOL_SUCCESS)
        return status;
    execvp(argv[optind], argv + optind);
    return tool_refuse("cannot run %s: %s", argv[optind], strerror(errno));
}
