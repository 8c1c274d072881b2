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
