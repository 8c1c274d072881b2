/* The files in the self-test's temporary folder. */
#include "tools/selftest/selftest.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

char *selftest_file(selftest_path path, const struct selftest *test, const char *name,
                    const char *ending)
{
    snprintf(path, sizeof(selftest_path), "%s/%s.%s", test->folder, name, ending);
    return path;
}

bool selftest_append_file(struct util_text *text, const char *path)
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

bool selftest_save_text(const struct util_text *text, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool whole = fwrite(util_text_string(text), 1, text->length, file) == text->length;
    return fclose(file) == 0 && whole;
}

void selftest_remove_files(const struct selftest *test, const char *start)
{
    DIR *folder = opendir(test->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!strncmp(entry->d_name, start, strlen(start)))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
