/* The disk cache, in a temporary folder. */
#include "tests/child.h"
#include "util/disk_cache.h"

#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cmocka.h>

static const struct util_digest key = {1, 2};
static char folder[64];

static struct {
    size_t files, bytes;
    char last[PATH_MAX];
} found;

static int note_file(const char *path, const struct stat *status, int kind,
                     UTIL_UNUSED struct FTW *place)
{
    if (kind == FTW_F) {
        found.files++;
        found.bytes += (size_t)status->st_size;
        snprintf(found.last, sizeof(found.last), "%s", path);
    }
    return 0;
}

static size_t count_files(void)
{
    memset(&found, 0, sizeof(found));
    assert_int_equal(nftw(folder, note_file, 8, FTW_PHYS), 0);
    return found.files;
}

static int remove_file(const char *path, UTIL_UNUSED const struct stat *status,
                       UTIL_UNUSED int kind, UTIL_UNUSED struct FTW *place)
{
    return remove(path);
}

static int make_folder(UTIL_UNUSED void **state)
{
    snprintf(folder, sizeof(folder), "/tmp/drmshader-cache-XXXXXX");
    return !mkdtemp(folder) || setenv("DRMSHADER_CACHE", folder, 1) || setenv("HOME", folder, 1);
}

static int remove_folder(UTIL_UNUSED void **state)
{
    return nftw(folder, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

static bool holds(const struct util_digest *name, const char *text)
{
    size_t size = 0;
    char *data = util_disk_cache_get(name, &size);
    bool equal = data && size == strlen(text) && !memcmp(data, text, size);
    free(data);
    return equal;
}

static bool misses(const struct util_digest *name)
{
    void *data = util_disk_cache_get(name, &(size_t){0});
    bool missing = !data;
    free(data);
    return missing;
}

static void a_blob_comes_back(UTIL_UNUSED void **state)
{
    assert_true(misses(&key));
    assert_true(util_disk_cache_put(&key, "first", 5) && holds(&key, "first"));
    assert_true(misses(&(struct util_digest){1, 3}));
    assert_true(util_disk_cache_put(&key, "", 0) && holds(&key, ""));
    assert_int_equal(count_files(), 1);
}

static void the_environment_chooses_the_folder(UTIL_UNUSED void **state)
{
    setenv("DRMSHADER_CACHE", "off", 1);
    assert_false(util_disk_cache_put(&key, "x", 1));
    assert_int_equal(count_files(), 0);

    unsetenv("DRMSHADER_CACHE");
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_true(util_disk_cache_put(&key, "x", 1) && count_files() == 1);
    assert_non_null(strstr(found.last, "/.cache/drmshader/"));
    remove(found.last);
    setenv("XDG_CACHE_HOME", folder, 1);
    assert_true(util_disk_cache_put(&key, "x", 1) && count_files() == 1);
    assert_memory_equal(found.last + strlen(folder), "/drmshader/", 11);

    setenv("DRMSHADER_CACHE", found.last, 1);
    assert_true(!util_disk_cache_put(&key, "x", 1) && misses(&key));
}

static void a_damaged_entry_is_a_miss(UTIL_UNUSED void **state)
{
    assert_true(util_disk_cache_put(&key, "content", 7) && count_files() == 1);
    for (long at = 0; at < (long)found.bytes; at++) {
        assert_true(util_disk_cache_put(&key, "content", 7) && holds(&key, "content"));
        FILE *file = fopen(found.last, "r+b");
        assert_non_null(file);
        fseek(file, at, SEEK_SET);
        int byte = fgetc(file);
        fseek(file, at, SEEK_SET);
        fputc(byte ^ 1, file);
        fclose(file);
        assert_true(misses(&key));
        assert_true(util_disk_cache_put(&key, "content", 7) && !truncate(found.last, at));
        assert_true(misses(&key));
    }
}

static void an_entry_that_others_could_write_is_a_miss(UTIL_UNUSED void **state)
{
    assert_true(util_disk_cache_put(&key, "content", 7) && count_files() == 1);
    assert_int_equal(chmod(found.last, 0666), 0);
    assert_true(misses(&key));
}

static void assert_unused_with_mode(const char *path, mode_t mode)
{
    assert_int_equal(chmod(path, mode), 0);
    assert_true(misses(&key) && !util_disk_cache_put(&key, "other", 5));
    assert_true(chmod(path, 0700) == 0 && holds(&key, "content"));
}

static void a_folder_that_others_could_write_is_not_used(UTIL_UNUSED void **state)
{
    assert_true(util_disk_cache_put(&key, "content", 7) && count_files() == 1);
    assert_unused_with_mode(folder, 01777);
    *strrchr(found.last, '/') = '\0';
    assert_unused_with_mode(found.last, 0770);
}

static void a_link_or_another_users_entry_is_a_miss(UTIL_UNUSED void **state)
{
    char moved[sizeof(folder) + 8];
    snprintf(moved, sizeof(moved), "%s/moved", folder);
    assert_true(util_disk_cache_put(&key, "content", 7) && count_files() == 1);
    assert_true(!rename(found.last, moved) && !symlink(moved, found.last) && misses(&key));
    assert_true(!rename(moved, found.last) && holds(&key, "content"));
    /* Only root can give a file away. */
    if (!chown(found.last, geteuid() + 1, (gid_t)-1))
        assert_true(misses(&key));
}

static enum { WORKS, FILLS_UP, KILLS } disk;

/* It takes the place of the C library's, and may stop after the first part. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t writev(int file, const struct iovec *parts, int count)
{
    ssize_t written = syscall(SYS_writev, file, parts, disk == WORKS ? count : 1);
    if (disk == KILLS)
        raise(SIGKILL);
    return written;
}

static void a_full_disk_or_a_kill_in_a_write_loses_nothing(UTIL_UNUSED void **state)
{
    assert_true(util_disk_cache_put(&key, "content", 7));
    disk = FILLS_UP;
    bool stored = util_disk_cache_put(&key, "other", 5);
    disk = WORKS;
    assert_true(!stored && holds(&key, "content") && count_files() == 1);

    pid_t child = fork();
    if (child == 0) {
        disk = KILLS;
        _exit(util_disk_cache_put(&key, "other", 5));
    }
    assert_int_equal(status_of(child), SIGKILL);
    assert_true(holds(&key, "content"));
    assert_true(util_disk_cache_put(&key, "other", 5) && holds(&key, "other"));
}

static void a_read_only_cache_is_still_read(UTIL_UNUSED void **state)
{
    enum { NOBODY = 65534 };
    pid_t child = fork();
    if (child == 0) {
        /* Root could write anyway. */
        if ((!geteuid() && (chown(folder, NOBODY, NOBODY) || setuid(NOBODY))) ||
            !util_disk_cache_put(&key, "content", 7) || count_files() != 1)
            _exit(2);
        *strrchr(found.last, '/') = '\0';
        bool right = !chmod(found.last, 0500) && !util_disk_cache_put(&key, "other", 5) &&
                     holds(&key, "content");
        _exit(chmod(found.last, 0700) || !right);
    }
    assert_int_equal(status_of(child), 0);
}

static void the_size_is_bounded(UTIL_UNUSED void **state)
{
    enum { SIZE = UTIL_DISK_CACHE_MAX_ENTRY / 2, COUNT = UTIL_DISK_CACHE_MAX_BYTES / SIZE * 5 / 4 };
    static char blob[UTIL_DISK_CACHE_MAX_ENTRY + 1];
    assert_false(util_disk_cache_put(&key, blob, sizeof(blob)));
    for (unsigned i = 0; i < COUNT; i++) {
        struct util_digest name = {i, 0};
        assert_true(util_disk_cache_put(&name, blob, SIZE) && !misses(&name));
    }
    count_files();
    assert_in_range(found.bytes, UTIL_DISK_CACHE_MAX_BYTES / 2, UTIL_DISK_CACHE_MAX_BYTES);
}

static void *rewrite(void *text)
{
    for (unsigned i = 0; i < 200; i++)
        util_disk_cache_put(&key, text, strlen(text));
    return NULL;
}

static void a_reader_never_sees_half_a_write(UTIL_UNUSED void **state)
{
    static char text[] = "whole";
    assert_true(util_disk_cache_put(&key, text, strlen(text)));
    pthread_t writer;
    assert_int_equal(pthread_create(&writer, NULL, rewrite, text), 0);
    bool whole = true;
    while (pthread_tryjoin_np(writer, NULL))
        whole &= holds(&key, text);
    assert_true(whole);
    assert_int_equal(count_files(), 1);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)
    const struct CMUnitTest tests[] = {
        TEST(a_blob_comes_back),
        TEST(the_environment_chooses_the_folder),
        TEST(a_damaged_entry_is_a_miss),
        TEST(an_entry_that_others_could_write_is_a_miss),
        TEST(the_size_is_bounded),
        TEST(a_reader_never_sees_half_a_write),
        TEST(a_folder_that_others_could_write_is_not_used),
        TEST(a_link_or_another_users_entry_is_a_miss),
        TEST(a_full_disk_or_a_kill_in_a_write_loses_nothing),
        TEST(a_read_only_cache_is_still_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
