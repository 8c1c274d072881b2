/* Packs the folder of a failed self-test as a compressed ustar archive. */
#include "tools/selftest/selftest.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK = 512 };

struct ustar_header {
    char name[100], mode[8], owner[8], group[8], size[12], time[12], checksum[8], type;
    char link[100], magic[6], version[2], unused[80], folder[155], padding[12];
};
_Static_assert(sizeof(struct ustar_header) == BLOCK, "a header is one block");

/* It leaves out the host's name and its serial numbers: the archive is for sending to others. */
static bool describe_system(const struct selftest *test)
{
    static const char *const sources[] = {"/sys/firmware/devicetree/base/model",
                                          "/sys/class/dmi/id/product_name", "/etc/os-release"};
    struct util_text text = {0};
    struct utsname system = {0};
    selftest_path path;
    uname(&system);
    util_text_printf(
        &text, "drmshader " DRMSHADER_VERSION "\ndevice %s\n%s %s %s, %zu-bit program\n",
        test->device, system.sysname, system.release, system.machine, sizeof(void *) * 8);
    for (size_t i = 0; i < UTIL_COUNT(sources); i++) {
        struct util_text content = {0};
        if (tool_append_file(&content, sources[i]))
            util_text_printf(&text, "\n%s:\n%s\n", sources[i], util_text_string(&content));
        util_text_finish(&content);
    }
    bool saved = tool_save_text(&text, selftest_file(path, test, "system", "txt"));
    util_text_finish(&text);
    return saved;
}

static bool write_blocks(gzFile archive, const void *data, size_t length)
{
    static const char zeros[BLOCK];
    size_t padding = -length % BLOCK;
    return gzfwrite(data, 1, length, archive) == length &&
           gzfwrite(zeros, 1, padding, archive) == padding;
}

static bool add_file(gzFile archive, const struct selftest *test, const char *name)
{
    selftest_path path;
    struct util_text content = {0};
    snprintf(path, sizeof(path), "%s/%s", test->folder, name);
    bool added = tool_append_file(&content, path);

    struct ustar_header header = {.mode = "0000644",
                                  .owner = "0000000",
                                  .group = "0000000",
                                  .type = '0',
                                  .magic = "ustar",
                                  .version = {'0', '0'},
                                  .folder = "drmshader-selftest"};
    memcpy(header.name, name, strnlen(name, sizeof(header.name)));
    snprintf(header.size, sizeof(header.size), "%011o", (uint32_t)content.length);
    snprintf(header.time, sizeof(header.time), "%011o", (uint32_t)time(NULL));
    memset(header.checksum, ' ', sizeof(header.checksum));
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof(header); i++)
        sum += ((const uint8_t *)&header)[i];
    snprintf(header.checksum, sizeof(header.checksum), "%06o", sum % 01000000);

    added = added && write_blocks(archive, &header, sizeof(header)) &&
            write_blocks(archive, util_text_string(&content), content.length);
    util_text_finish(&content);
    return added;
}

bool selftest_write_archive(const struct selftest *test, int fd)
{
    static const char end[2 * BLOCK];
    selftest_path path;
    struct dirent **entries = NULL;
    bool whole = describe_system(test) &&
                 selftest_write_junit(test, selftest_file(path, test, "junit", "xml"));
    int count = scandir(test->folder, &entries, NULL, alphasort);
    gzFile archive = gzdopen(fd, "wb");
    whole &= count >= 0 && archive;
    for (int i = 0; i < count; i++) {
        if (whole && entries[i]->d_name[0] != '.')
            whole = add_file(archive, test, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (!archive) {
        close(fd);
        return false;
    }
    whole = whole && write_blocks(archive, end, sizeof(end));
    return gzclose(archive) == Z_OK && whole;
}
