/*
 * One file for each entry: a checksum, then the blob. The entries are spread over buckets, which
 * are folders with an equal share of the bound, so that a writer lists one small folder and there
 * is no index to lock.
 */
#include "util/disk_cache.h"

#include "util/log.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    BUCKETS = 32,
    BUCKET_BYTES = UTIL_DISK_CACHE_MAX_BYTES / BUCKETS,
    BLOCK_BYTES = 4096, /* what a small file costs */
    NAME_DIGITS = 32,
    REFRESH_SECONDS = 3600,
};

static struct util_digest build;
static bool build_known;

static void add_build_id(const char *notes, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = at + sizeof(*note) + UTIL_ALIGN((size_t)note->n_namesz, 4);
        at = content + UTIL_ALIGN((size_t)note->n_descsz, 4);
        if (note->n_type == NT_GNU_BUILD_ID && at <= size) {
            util_digest_add(&build, notes + content, note->n_descsz);
            build_known = true;
        }
    }
}

static int identify_object(struct dl_phdr_info *object, UTIL_UNUSED size_t size,
                           UTIL_UNUSED void *data)
{
    const ElfW(Phdr) *end = object->dlpi_phdr + object->dlpi_phnum;
    bool ours = false;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < end; part++)
        ours |= part->p_type == PT_LOAD &&
                (uintptr_t)&build - (object->dlpi_addr + part->p_vaddr) < part->p_memsz;
    if (!ours)
        return 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < end; part++) {
        if (part->p_type == PT_NOTE)
            add_build_id((const char *)(object->dlpi_addr + part->p_vaddr), part->p_memsz);
    }
    struct stat file;
    if (!build_known && !stat(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", &file)) {
        int64_t facts[] = {file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
        util_digest_add(&build, facts, sizeof(facts));
        build_known = true;
    }
    return 1;
}

static void identify_build(void)
{
    dl_iterate_phdr(identify_object, NULL);
}

struct place {
    struct util_digest name; /* of the key in this build */
    char bucket[PATH_MAX - 64], file[PATH_MAX];
};

static bool locate(const struct util_digest *key, struct place *place)
{
    const char *root = util_environment("DRMSHADER_CACHE"), *below = "";
    if (root && !strcmp(root, "off"))
        return false;
    if (!root) {
        root = util_environment("XDG_CACHE_HOME");
        below = "/drmshader";
        /* The XDG specification says to ignore a relative path. */
        if (!root || *root != '/') {
            root = util_environment("HOME");
            below = "/.cache/drmshader";
        }
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_build);
    if (!root || !build_known)
        return false;

    place->name = build;
    util_digest_add(&place->name, key, sizeof(*key));
    int length = snprintf(place->bucket, sizeof(place->bucket), "%s%s/%02x", root, below,
                          (unsigned)(place->name.low % BUCKETS));
    snprintf(place->file, sizeof(place->file), "%s/%016" PRIx64 "%016" PRIx64, place->bucket,
             place->name.high, place->name.low);
    return length > 0 && (size_t)length < sizeof(place->bucket);
}

/* It covers the name too, so a file under the wrong name is a miss. */
static struct util_digest checksum(const struct place *place, const void *data, size_t size)
{
    struct util_digest sum = place->name;
    util_digest_add(&sum, data, size);
    return sum;
}

/* Blobs become machine code, so only what the user alone can write is trusted. */
static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* The bucket's parent is the cache's folder. */
static bool folders_are_private(const struct place *place)
{
    char parent[sizeof(place->bucket) + 4];
    snprintf(parent, sizeof(parent), "%s/..", place->bucket);
    struct stat status;
    return !lstat(place->bucket, &status) && S_ISDIR(status.st_mode) && is_private(&status) &&
           !stat(parent, &status) && is_private(&status);
}

static void *read_entry(const struct place *place, int file, size_t *size)
{
    struct stat status;
    struct util_digest stored;
    if (fstat(file, &status) || !S_ISREG(status.st_mode) || !is_private(&status) ||
        status.st_size < (off_t)sizeof(stored) ||
        status.st_size > (off_t)sizeof(stored) + UTIL_DISK_CACHE_MAX_ENTRY)
        return NULL;
    size_t length = (size_t)status.st_size - sizeof(stored);
    void *data = malloc(length + 1);
    struct iovec parts[] = {{&stored, sizeof(stored)}, {data, length}};
    if (data && readv(file, parts, 2) == status.st_size) {
        struct util_digest sum = checksum(place, data, length);
        if (sum.low == stored.low && sum.high == stored.high) {
            if (time(NULL) - status.st_mtime > REFRESH_SECONDS)
                futimens(file, NULL);
            *size = length;
            return data;
        }
    }
    free(data);
    return NULL;
}

void *util_disk_cache_get(const struct util_digest *key, size_t *size)
{
    struct place place;
    if (!locate(key, &place) || !folders_are_private(&place))
        return NULL;
    int file = open(place.file, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (file < 0)
        return NULL;
    void *data = read_entry(&place, file, size);
    close(file);
    return data;
}

/* A failure shows when the file is made. */
static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

/* Removes the oldest entry if `needed` more bytes would not fit, and returns whether it did. The
 * folder may be one that the user named, so only names like ours count. */
static bool evict_one(DIR *bucket, size_t needed)
{
    char oldest[NAME_MAX + 1] = "";
    struct timespec oldest_time = {0};
    uint64_t total = UTIL_ALIGN(needed, BLOCK_BYTES);
    rewinddir(bucket);
    for (const struct dirent *entry; (entry = readdir(bucket));) {
        struct stat status;
        if (strspn(entry->d_name, "0123456789abcdef") != NAME_DIGITS ||
            fstatat(dirfd(bucket), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(status.st_mode))
            continue;
        total += UTIL_ALIGN((uint64_t)status.st_size, BLOCK_BYTES);
        if (!*oldest || status.st_mtime < oldest_time.tv_sec ||
            (status.st_mtime == oldest_time.tv_sec &&
             status.st_mtim.tv_nsec < oldest_time.tv_nsec)) {
            snprintf(oldest, sizeof(oldest), "%s", entry->d_name);
            oldest_time = status.st_mtim;
        }
    }
    return total > BUCKET_BYTES && !unlinkat(dirfd(bucket), oldest, 0);
}

bool util_disk_cache_put(const struct util_digest *key, const void *data, size_t size)
{
    struct place place;
    /* A write past the process's limit on a file's size may end it with SIGXFSZ. */
    struct rlimit limit;
    if (size > UTIL_DISK_CACHE_MAX_ENTRY || !locate(key, &place) ||
        (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < sizeof(struct util_digest) + size))
        return false;
    if (access(place.bucket, F_OK))
        make_folders(place.bucket);
    DIR *bucket = folders_are_private(&place) ? opendir(place.bucket) : NULL;
    if (!bucket)
        return false;
    while (evict_one(bucket, sizeof(struct util_digest) + size))
        continue;
    closedir(bucket);

    /* If the process dies, this file ages and is evicted like an entry. No fsync is needed: the
     * checksum catches a file that a crash left short. */
    char temporary[sizeof(place.file) + 8];
    snprintf(temporary, sizeof(temporary), "%s.XXXXXX", place.file);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return false;
    struct util_digest sum = checksum(&place, data, size);
    struct iovec parts[] = {{&sum, sizeof(sum)}, {(void *)data, size}};
    bool written = writev(file, parts, 2) == (ssize_t)(sizeof(sum) + size);
    if (!close(file) && written && !rename(temporary, place.file))
        return true;
    unlink(temporary);
    return false;
}
