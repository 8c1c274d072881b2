/* Finding, reading and writing whole files. */
#include "tools/tools.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool tool_find_file(char *path, const char *built, const char *installed, const char *name)
{
    char command[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", command))
        return false;
    *strrchr(command, '/') = '\0';
    for (int i = 0; i < 2; i++) {
        snprintf(candidate, sizeof(candidate), "%s/%s/%s", command, i ? installed : built, name);
        if (realpath(candidate, path))
            return true;
    }
    return false;
}

bool tool_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool tool_append_file(struct util_text *text, const char *path)
{
    char block[4096];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    for (size_t length; (length = fread(block, 1, sizeof(block), file));)
        util_text_append(text, block, length);
    bool whole = !ferror(file) && !text->failed;
    fclose(file);
    return whole;
}

bool tool_save_text(const struct util_text *text, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool whole = fwrite(util_text_string(text), 1, text->length, file) == text->length;
    return fclose(file) == 0 && whole;
}
