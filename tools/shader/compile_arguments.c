/* The command line of `drmshader compile`. */
#include "tools/shader/compile.h"
#include "util/log.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: drmshader compile --target T [OPTION...] FILE...\n"
    "\n"
    "Compiles each .vert, .frag, .tgsi or .shader_test file.\n"
    "\n"
    "  --target T       aos or soa: this processor, in one of its two lane layouts\n"
    "                   a307, a320 or a420: an Adreno GPU\n"
    "                   nv50, nva0 or nva5: a Tesla GPU\n"
    "                   mali400 or mali450: a Mali GPU\n"
    "  --isa I          sse2, avx2, avx512 or neon, instead of the best that it has\n"
    "  -O0, -O1, -O2    how much to optimise; the default is -O2\n"
    "  --stage S        only the vertex, fragment, geometry or compute stage\n"
    "\n"
    "variants:\n"
    "  --binning        keep only the position and the point size\n"
    "  --half           allow 16 bits for mediump and lowp\n"
    "  --flat           do not interpolate colour inputs\n"
    "  --two-side       read the back colours on back faces\n"
    "  --clamp N:AXES   clamp coordinates of sampler N; AXES is some of s, t and r\n"
    "\n"
    "output:\n"
    "  --dump ir        the IR after optimisation, specialised for the variant\n"
    "  --dump passes    the IR after each pass that changed it\n"
    "  --dump asm       the machine code\n"
    "  --dump dot       control flow and dependencies, for Graphviz\n"
    "  --stats          the size of each stage, and the time that it took\n"
    "  --json           the same, as one object a line\n"
    "  -o FILE          write an ELF object, or a GPU's bare code; for two stages,\n"
    "                   FILE.vertex and FILE.fragment\n"
    "\n"
    "Examples:\n"
    "  drmshader compile --target a320 --dump asm tint.frag\n"
    "  drmshader compile --target soa --json blur.shader_test\n";

/* Returns the word's place in the list, or -1. */
static int find(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(word, words[i]) == 0)
            return (int)i;
    }
    return -1;
}

static enum tool_status read_target(struct compile_request *request, const char *name)
{
    static const char *const layouts[] = {"aos", "soa"};
    static const char *const models[] = {"nv50", "nva0", "nva5",    "a307",
                                         "a320", "a420", "mali400", "mali450"};
    char known[128] = "aos, soa";
    request->target = name;
    for (request->gpu = compile_gpus; request->gpu->name; request->gpu++) {
        if (strcmp(request->gpu->name, name) == 0)
            return TOOL_SUCCESS;
        size_t length = strlen(known);
        snprintf(known + length, sizeof(known) - length, ", %s", request->gpu->name);
    }
    request->gpu = NULL;
    int layout = find(name, layouts, UTIL_COUNT(layouts));
    if (layout < 0 && find(name, models, UTIL_COUNT(models)) >= 0)
        return tool_refuse("this build has no back end for %s; its targets are %s", name, known);
    if (layout < 0)
        return tool_refuse("there is no target '%s'; the targets are %s", name, known);
    request->key.layout = (uint8_t)(COMPILER_LAYOUT_AOS + layout);
    return TOOL_SUCCESS;
}

static enum tool_status read_isa(struct compile_request *request, const char *name)
{
    int isa = compiler_isa_named(name);
    if (isa < 0)
        return tool_refuse("the instruction set is %s, not '%s'", compiler_isa_choices(), name);
    request->key.isa = (uint8_t)isa;
    request->key.lanes = (uint8_t)(4 << isa);
    return TOOL_SUCCESS;
}

static enum tool_status read_clamp(struct compile_request *request, const char *text)
{
    static const char axes[] = "str";
    char *rest;
    unsigned long sampler = strtoul(text, &rest, 10);
    if (rest == text || sampler >= COMPILER_MAX_SAMPLERS || *rest++ != ':' || !*rest ||
        rest[strspn(rest, axes)])
        return tool_refuse("--clamp takes a sampler below %d and its axes, like 0:st, not '%s'",
                           COMPILER_MAX_SAMPLERS, text);
    for (; *rest; rest++)
        request->key.variant.clamp[sampler] |= 1U << (strchr(axes, *rest) - axes);
    return TOOL_SUCCESS;
}

static enum tool_status read_option(struct compile_request *request, int option, const char *value)
{
    static const char *const levels[] = {"0", "1", "2"};
    static const char *const dumps[] = {"ir", "passes", "asm", "dot"};
    int place;
    switch (option) {
    case 't':
        return read_target(request, value);
    case 'i':
        return read_isa(request, value);
    case 'c':
        return read_clamp(request, value);
    case 'O':
        if ((place = find(value, levels, UTIL_COUNT(levels))) < 0)
            return tool_refuse("the levels are -O0, -O1 and -O2, not -O%s", value);
        request->level = (unsigned)place;
        break;
    case 'S':
        if ((place = find(value, compiler_stage_names, COMPILER_STAGE_COUNT)) < 0)
            return tool_refuse("--stage takes vertex, fragment, geometry or compute, not '%s'",
                               value);
        request->stages = 1U << place;
        break;
    case 'd':
        if ((place = find(value, dumps, UTIL_COUNT(dumps))) < 0)
            return tool_refuse("--dump takes ir, passes, asm or dot, not '%s'", value);
        request->dump = COMPILE_DUMP_IR + place;
        break;
    case 'o':
        request->output = value;
        break;
    case '?':
        fputs("Try `drmshader compile --help`.\n", stderr);
        return TOOL_USAGE;
    default:
        request->key.variant.binning |= option == 'b';
        request->key.variant.half |= option == 'H';
        request->key.variant.flat |= option == 'f';
        request->key.variant.two_side |= option == '2';
        request->stats |= option == 's';
        request->json |= option == 'j';
        request->help |= option == 'h';
    }
    return TOOL_SUCCESS;
}

static enum tool_status check_request(const struct compile_request *request)
{
    if (!request->target)
        return tool_refuse("compile needs --target, such as soa or a320");
    if (!request->file_count)
        return tool_refuse("compile needs a file");
    if (request->json && request->dump)
        return tool_refuse("--json and --dump both write to standard output; choose one");
    if (request->output && request->file_count > 1)
        return tool_refuse("-o takes the code of one file, not of %d", request->file_count);
    if (request->output && tool_same_file(request->output, request->files[0]))
        return tool_refuse("-o would overwrite the shader %s", request->files[0]);
    return TOOL_SUCCESS;
}

enum tool_status compile_read_arguments(struct compile_request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"target", required_argument, NULL, 't'},
        {"isa", required_argument, NULL, 'i'},
        {"stage", required_argument, NULL, 'S'},
        {"binning", no_argument, NULL, 'b'},
        {"half", no_argument, NULL, 'H'},
        {"flat", no_argument, NULL, 'f'},
        {"two-side", no_argument, NULL, '2'},
        {"clamp", required_argument, NULL, 'c'},
        {"dump", required_argument, NULL, 'd'},
        {"stats", no_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    *request = (struct compile_request){.level = 2, .stages = (1 << COMPILER_STAGE_COUNT) - 1};
    compiler_kernel_key_init(&request->key, COMPILER_VERTEX);
    const char *isa = util_environment("DRMSHADER_ISA");
    if (isa && read_isa(request, isa) != TOOL_SUCCESS)
        return TOOL_USAGE;
    for (int option; (option = getopt_long(argc, argv, "hO:o:", options, NULL)) != -1;) {
        if (read_option(request, option, optarg) != TOOL_SUCCESS)
            return TOOL_USAGE;
    }
    if (util_debug_enabled(UTIL_DEBUG_WIDE))
        request->key.lanes = 16;
    request->files = argv + optind;
    request->file_count = argc - optind;
    if (!request->help)
        return check_request(request);
    fputs(usage, stdout);
    return TOOL_SUCCESS;
}
