/* The results as JUnit XML, which GitLab and GitHub's actions show. */
#include "tools/selftest/selftest.h"

#include <string.h>

/* XML has no way to write most control characters, or U+FFFE and U+FFFF. */
static void print_escaped(FILE *file, const char *text, bool attribute)
{
    while (*text) {
        size_t length = tool_utf8_length(text);
        bool allowed = length && ((unsigned char)*text >= ' ' || strchr("\t\n", *text)) &&
                       strncmp(text, "\xef\xbf\xbe", 3) != 0 &&
                       strncmp(text, "\xef\xbf\xbf", 3) != 0;
        if (!allowed)
            fputs("&#xfffd;", file);
        else if (strchr(attribute ? "<>&\"\t\n" : "<>&", *text))
            fprintf(file, "&#%d;", *text);
        else
            fwrite(text, 1, length, file);
        text += UTIL_MAX(length, 1);
    }
}

static void print_attribute(FILE *file, const char *name, const char *value)
{
    fprintf(file, " %s=\"", name);
    print_escaped(file, value, true);
    fputc('"', file);
}

static void print_step(FILE *file, const struct selftest_step *step)
{
    fputs("    <testcase", file);
    print_attribute(file, "classname", step->group);
    print_attribute(file, "name", step->name);
    fprintf(file, " time=\"%.3f\"", step->seconds);
    if (step->verdict == SELFTEST_PASS) {
        fputs("/>\n", file);
        return;
    }
    const char *element = step->verdict == SELFTEST_FAIL ? "failure" : "skipped";
    fprintf(file, ">\n      <%s", element);
    print_attribute(file, "message", step->cause);
    fputc('>', file);
    print_escaped(file, util_text_string(&step->log), false);
    fprintf(file, "</%s>\n    </testcase>\n", element);
}

bool selftest_write_junit(const struct selftest *test, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"drmshader\">\n", file);
    fputs("  <testsuite", file);
    print_attribute(file, "name", test->device);
    fprintf(file, " tests=\"%zu\" failures=\"%u\" errors=\"0\" skipped=\"%u\">\n", test->count,
            test->totals[SELFTEST_FAIL], test->totals[SELFTEST_SKIP]);
    for (size_t i = 0; i < test->count; i++)
        print_step(file, &test->steps[i]);
    fputs("  </testsuite>\n</testsuites>\n", file);
    bool whole = !ferror(file);
    return fclose(file) == 0 && whole;
}
