/* The set of opcodes, fields and formats that a run exercised. */
#include "tools/vgpu/job.h"

#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LINE_SIZE 160

static void *lines;

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void add(const char *line)
{
    if (tfind(line, &lines, compare))
        return;
    char *copy = strdup(line);
    if (copy && !tsearch(copy, &lines, compare))
        free(copy);
}

void vgpu_cover(const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    add(line);
}

static void print(const void *node, VISIT visit, void *file)
{
    if (visit == postorder || visit == leaf)
        fprintf(file, "%s\n", *(char *const *)node);
}

bool vgpu_coverage_save(const char *path)
{
    FILE *file = fopen(path, "a+e");
    if (!file)
        return false;
    /* Runs in parallel may share the file. */
    flock(fileno(file), LOCK_EX);
    for (char line[LINE_SIZE + 1]; fgets(line, sizeof(line), file);) {
        line[strcspn(line, "\r\n")] = '\0';
        add(line);
    }
    bool emptied = ftruncate(fileno(file), 0) == 0;
    twalk_r(lines, print, file);
    return fclose(file) == 0 && emptied;
}
