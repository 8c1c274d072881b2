/* `drmshader run`: executes shader tests, or one fragment shader. */
#include "egl/device.h"
#include "tools/shader/progress.h"
#include "tools/shader/script.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { PIGLIT_SIZE = 250 };

static const char usage[] =
    "usage: drmshader run [OPTION...] FILE...\n"
    "\n"
    "Runs each .shader_test file, or draws a .frag or .tgsi fragment shader over the whole image.\n"
    "\n"
    "  --device D       auto (the default), cpu, a render node or virtual:MODEL\n"
    "  --png FILE       save the image of one FILE\n"
    "  --size WxH       of the image, unless a test gives its own; the default is 250x250\n"
    "  -O0, -O1, -O2    how much to optimise; the default is -O2\n"
    "  -c COMMAND       run a command of a test before a lone fragment shader is drawn,\n"
    "                   such as -c 'uniform vec2 resolution 250 250'\n"
    "\n"
    "Examples:\n"
    "  drmshader run --device virtual:a320 blur.shader_test\n"
    "  drmshader run --png tint.png -c 'texture rgbw 0 (8, 8)' tint.frag\n";

struct request {
    const char *device;
    struct script_settings settings;
    struct util_text commands;
    bool help;
};

static bool read_size(const char *text, struct script_settings *settings)
{
    char *rest;
    unsigned long width = strtoul(text, &rest, 10);
    unsigned long height = *rest == 'x' ? strtoul(rest + 1, &rest, 10) : 0;
    settings->width = (uint32_t)UTIL_MIN(width, UINT32_MAX);
    settings->height = (uint32_t)UTIL_MIN(height, UINT32_MAX);
    return width && height && !*rest;
}

static enum tool_status read_arguments(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},
        {"png", required_argument, NULL, 'p'},
        {"size", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "hO:c:", options, NULL)) != -1;) {
        switch (option) {
        case 'd':
            request->device = optarg;
            break;
        case 'p':
            request->settings.png = optarg;
            break;
        case 's':
            if (!read_size(optarg, &request->settings))
                return tool_refuse("--size takes a width and a height, like 640x480, not '%s'",
                                   optarg);
            break;
        case 'O':
            if (strlen(optarg) != 1 || !strchr("012", *optarg))
                return tool_refuse("the levels are -O0, -O1 and -O2, not -O%s", optarg);
            request->settings.level = (unsigned)(*optarg - '0');
            break;
        case 'c':
            util_text_printf(&request->commands, "%s\n", optarg);
            break;
        case 'h':
            fputs(usage, stdout);
            request->help = true;
            return TOOL_SUCCESS;
        default:
            fputs("Try `drmshader run --help`.\n", stderr);
            return TOOL_USAGE;
        }
    }
    if (optind == argc)
        return tool_refuse("run needs a file");
    if (request->settings.png && argc - optind > 1)
        return tool_refuse("--png takes the image of one file, not of %d", argc - optind);
    if (request->settings.png && tool_same_file(request->settings.png, argv[optind]))
        return tool_refuse("--png would overwrite the shader %s", argv[optind]);
    return TOOL_SUCCESS;
}

static enum script_result run_source(const struct request *request, struct device *device,
                                     struct source *source)
{
    if (!source->is_script && source->sections[SOURCE_VERTEX].data) {
        source_report(source, 0, 0, "error: a vertex shader can run only in a .shader_test");
        return SCRIPT_MALFORMED;
    }
    if (source->is_script && request->commands.length) {
        source_report(source, 0, 0, "error: -c is for a lone fragment shader");
        return SCRIPT_MALFORMED;
    }
    if (request->commands.length)
        source->sections[SOURCE_TEST] =
            (struct source_section){request->commands.data, request->commands.length, 0};
    return script_run(source, device, &request->settings);
}

static enum script_result run_file(const struct request *request, struct device *device,
                                   const char *path, bool alone)
{
    static const char *const verdicts[] = {"pass", "skip", "FAIL", "FAIL"};
    struct source source;
    /* A test for another language has sections that are unknown here, and is still only skipped. */
    bool loaded =
        source_load(&source, path) == TOOL_SUCCESS || source.sections[SOURCE_REQUIRE].data;
    enum script_result result = loaded ? run_source(request, device, &source) : SCRIPT_MALFORMED;
    if (alone || result != SCRIPT_PASS || source.messages.length) {
        progress_clear();
        fflush(stdout);
        fputs(util_text_string(&source.messages), stderr);
        printf("%s %s\n", verdicts[result], path);
    }
    source_finish(&source);
    return result;
}

static enum tool_status run_files(const struct request *request, char **paths, int count)
{
    struct util_error error;
    struct device *device = egl_device_create(request->device, &error);
    if (!device)
        return tool_refuse("%s", error.message);
    uint32_t most = device->caps.max_texture_size;
    if (request->settings.width > most || request->settings.height > most) {
        device_destroy(device);
        return tool_refuse("this device draws at most %ux%u", most, most);
    }

    int results[SCRIPT_MALFORMED + 1] = {0};
    for (int i = 0; i < count; i++) {
        progress_show(i, count, paths[i]);
        results[run_file(request, device, paths[i], count == 1)]++;
    }
    progress_clear();
    if (count > 1)
        printf("%d passed, %d failed, %d skipped\n", results[SCRIPT_PASS],
               results[SCRIPT_FAIL] + results[SCRIPT_MALFORMED], results[SCRIPT_SKIP]);
    device_destroy(device);
    return results[SCRIPT_MALFORMED] ? TOOL_USAGE
           : results[SCRIPT_FAIL]    ? TOOL_FAILURE
                                     : TOOL_SUCCESS;
}

int tool_run(int argc, char **argv)
{
    struct request request = {
        .settings = {.level = 2, .width = PIGLIT_SIZE, .height = PIGLIT_SIZE}};
    enum tool_status status = read_arguments(&request, argc, argv);
    if (status == TOOL_SUCCESS && !request.help)
        status = tool_enter_virtual(&request.device, argc, argv);
    if (status == TOOL_SUCCESS && !request.help)
        status = run_files(&request, argv + optind, argc - optind);
    util_text_finish(&request.commands);
    return status;
}
