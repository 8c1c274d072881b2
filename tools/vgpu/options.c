#include "tools/vgpu/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NUMBER 1000000000
#define MAX_ERRNO 134

enum kind { FLAG, PATH, NUMBER, FAILURE };

#define AT(member) offsetof(struct vgpu_options, member)

static const struct {
    const char *name, *value;
    enum kind kind;
    size_t offset;
    const char *help;
} switches[] = {
    {"capture", "=FILE", PATH, AT(capture), "record each job, for `drmshader decode`"},
    {"counters", "=FILE", PATH, AT(counters), "write a line of JSON for each job"},
    {"coverage", "=FILE", PATH, AT(coverage), "add the opcodes and fields used to a list"},
    {"shaders", "=FILE", PATH, AT(shaders), "list and count the shaders of each draw"},
    {"idle", "", FLAG, AT(idle), "finish each job without drawing"},
    {"keep-going", "", FLAG, AT(keep_going), "after a violation, drop the job and go on"},
    {"lenient", "", FLAG, AT(lenient),
     "drop the rules that Mesa breaks; `--driver system` sets it"},
    {"trace", "", FLAG, AT(trace), "print each ioctl, and why it was refused"},
    {"delay", "=MS", NUMBER, AT(delay_ms), "how late a job runs when nothing waits for it"},
    {"memory", "=MIB", NUMBER, AT(memory_mib), "refuse buffers past this total"},
    {"fail", "=IOCTL:N[:ERRNO]", FAILURE, AT(fail), "fail the Nth such ioctl (or of `any`)"},
    {"interrupt", "=N", NUMBER, AT(interrupt), "fail every Nth ioctl once with EINTR"},
    {"broken-textures", "", FLAG, AT(broken_textures), "exchange red and blue in each lookup"},
    {"hang", "=N", NUMBER, AT(hang), "hang the Nth job until the kernel recovers"},
    {"forgiving", "", FLAG, AT(forgiving), "on a Mali, run a context's jobs after a hang"},
    {"unplug", "=N", NUMBER, AT(unplug), "remove the device at the Nth ioctl"},
};

/* Returns the end of the number, or NULL. */
static const char *parse_number(const char *text, long *number)
{
    char *end;
    *number = strtol(text, &end, 10);
    return end != text && *number >= 0 && *number <= MAX_NUMBER ? end : NULL;
}

static bool parse_failure(struct vgpu_options *options, char *text)
{
    char *colon = strchr(text, ':');
    const char *end = colon ? parse_number(colon + 1, &options->fail.call) : NULL;
    if (!end || (*end && *end != ':'))
        return false;
    options->fail.error = *end ? 0 : ENOMEM;
    for (int error = 1; *end && error < MAX_ERRNO; error++)
        if (strerrorname_np(error) && !strcmp(strerrorname_np(error), end + 1))
            options->fail.error = error;
    if (!options->fail.error)
        return false;
    *colon = '\0';
    options->fail.ioctl = strcmp(text, "any") != 0 ? text : NULL;
    return true;
}

static bool parse_switch(struct vgpu_options *options, char *text)
{
    size_t length = strcspn(text, "=");
    for (size_t i = 0; i < UTIL_COUNT(switches); i++) {
        if (strlen(switches[i].name) != length || strncmp(text, switches[i].name, length) != 0)
            continue;
        void *member = (char *)options + switches[i].offset;
        if (switches[i].kind == FLAG) {
            *(bool *)member = true;
            return !text[length];
        }
        char *value = text + length + 1;
        if (!text[length] || !*value)
            return false;
        if (switches[i].kind == FAILURE)
            return parse_failure(options, value);
        if (switches[i].kind == PATH) {
            *(const char **)member = value;
            return true;
        }
        const char *end = parse_number(value, member);
        return end && !*end;
    }
    return false;
}

const char *vgpu_options_parse(struct vgpu_options *options, char *text)
{
    *options = (struct vgpu_options){.delay_ms = -1};
    for (char *item; (item = strsep(&text, ","));)
        if (*item && !parse_switch(options, item))
            return item;
    return NULL;
}

void vgpu_options_print_help(FILE *file)
{
    fputs(VGPU_OPTIONS_VARIABLE " is a list of these, separated by commas:\n", file);
    for (size_t i = 0; i < UTIL_COUNT(switches); i++)
        fprintf(file, "  %s%-*s %s\n", switches[i].name, 22 - (int)strlen(switches[i].name),
                switches[i].value, switches[i].help);
}
