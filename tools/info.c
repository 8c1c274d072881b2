/* `drmshader info`: what a program would see, as text or as one JSON object. */
#include "egl/config.h"
#include "egl/device.h"
#include "egl/extensions.h"
#include "gles/gles.h"
#include "tools/tools.h"

#include <GLES2/gl2.h>
#include <getopt.h>
#include <string.h>

static const char usage[] = "usage: drmshader info [--device D] [--json]\n"
                            "\n"
                            "Describes the device, its limits, extensions and EGL configs.\n"
                            "\n"
                            "  --device D  auto, cpu, a render node or virtual:MODEL\n"
                            "  --json      print one JSON object\n"
                            "\n"
                            "Examples:\n"
                            "  drmshader info\n"
                            "  drmshader info --device virtual:mali400 --json\n";

struct query {
    const char *name;
    GLenum value;
};

static const struct query strings[] = {
    {"renderer", GL_RENDERER},
    {"gl_version", GL_VERSION},
    {"glsl_version", GL_SHADING_LANGUAGE_VERSION},
};

static const struct query limits[] = {
    {"texture_size", GL_MAX_TEXTURE_SIZE},
    {"renderbuffer_size", GL_MAX_RENDERBUFFER_SIZE},
    {"vertex_attributes", GL_MAX_VERTEX_ATTRIBS},
    {"varying_vectors", GL_MAX_VARYING_VECTORS},
    {"vertex_uniform_vectors", GL_MAX_VERTEX_UNIFORM_VECTORS},
    {"fragment_uniform_vectors", GL_MAX_FRAGMENT_UNIFORM_VECTORS},
    {"vertex_texture_units", GL_MAX_VERTEX_TEXTURE_IMAGE_UNITS},
    {"fragment_texture_units", GL_MAX_TEXTURE_IMAGE_UNITS},
};

/* Every field but the first is printed by these. */
static void begin_field(bool json, const char *name, const char *json_opening)
{
    if (json)
        printf(", \"%s\": %s", name, json_opening);
    else
        printf("\n%s:", name);
}

static void print_string(bool json, const char *name, const char *value)
{
    begin_field(json, name, "");
    if (json)
        tool_print_json_string(stdout, value);
    else
        printf(" %s", value);
}

static void print_words(bool json, const char *name, const char *words)
{
    begin_field(json, name, "[");
    for (const char *separator = ""; *(words += strspn(words, " ")); separator = ", ") {
        int length = (int)strcspn(words, " ");
        if (json)
            printf("%s\"%.*s\"", separator, length, words);
        else
            printf("\n  %.*s", length, words);
        words += length;
    }
    fputs(json ? "]" : "", stdout);
}

static void print_limits(bool json)
{
    PFNGLGETINTEGERVPROC get_integer = gles_get_proc_address("glGetIntegerv");
    begin_field(json, "limits", "{");
    for (size_t i = 0; i < UTIL_COUNT(limits); i++) {
        GLint value = 0;
        get_integer(limits[i].value, &value);
        if (json)
            printf("%s\"%s\": %d", i ? ", " : "", limits[i].name, value);
        else
            printf("\n  %-25s %d", limits[i].name, value);
    }
    fputs(json ? "}" : "", stdout);
}

static void print_configs(bool json, const struct device *device)
{
    struct egl_configs configs;
    egl_configs_init(&configs, device, NULL);
    begin_field(json, "configs", "[");
    for (unsigned i = 0; i < configs.count; i++) {
        const struct egl_config *config = &configs.list[i];
        const char *color = util_format_info(config->color_format)->name;
        if (json)
            printf("%s{\"id\": %d, \"color\": \"%s\", \"depth\": %d, \"stencil\": %d, "
                   "\"samples\": %d}",
                   i ? ", " : "", config->id, color, config->depth, config->stencil,
                   config->samples);
        else
            printf("\n  %2d  %-8s  depth %2d  stencil %d  samples %d", config->id, color,
                   config->depth, config->stencil, config->samples);
    }
    fputs(json ? "]" : "", stdout);
}

static void print_all(bool json, const struct device *device)
{
    PFNGLGETSTRINGPROC get_string = gles_get_proc_address("glGetString");
    printf(json ? "{\"version\": \"%s\"" : "version: %s", DRMSHADER_VERSION);
    print_string(json, "device", device->name);
    print_string(json, "reason", device->reason);
    for (size_t i = 0; i < UTIL_COUNT(strings); i++)
        print_string(json, strings[i].name, (const char *)get_string(strings[i].value));
    print_string(json, "egl_version", EGL_OUR_VERSION);
    print_limits(json);
    print_words(json, "egl_client_extensions",
                EGL_OUR_CLIENT_EXTENSIONS " " EGL_OUR_PLATFORM_EXTENSIONS);
    print_words(json, "egl_extensions", EGL_OUR_DISPLAY_EXTENSIONS);
    print_words(json, "gl_extensions", (const char *)get_string(GL_EXTENSIONS));
    print_configs(json, device);
    puts(json ? "}" : "");
}

int tool_info(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *name = NULL;
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'd') {
            name = optarg;
        } else if (option == 'j') {
            json = true;
        } else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? TOOL_SUCCESS : TOOL_USAGE;
        }
    }
    if (optind < argc)
        return tool_refuse("info takes no argument such as '%s'", argv[optind]);

    if (tool_enter_virtual(&name, argc, argv) != TOOL_SUCCESS)
        return TOOL_USAGE;
    struct util_error error;
    struct device *device = egl_device_create(name, &error);
    if (!device)
        return tool_refuse("%s", error.message);
    struct gles_context *context =
        gles_context_create(&(struct gles_context_params){.device = device});
    if (context) {
        gles_make_current(context, NULL, NULL);
        print_all(json, device);
        gles_make_current(NULL, NULL, NULL);
        gles_context_destroy(context);
    }
    device_destroy(device);
    return context ? TOOL_SUCCESS : tool_refuse("out of memory");
}
