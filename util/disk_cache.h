/*
 * Blobs that outlive the process, named by a digest. Safe between threads and between processes.
 *
 * The folder is DRMSHADER_CACHE, or `drmshader` under XDG_CACHE_HOME or ~/.cache; the value `off`
 * turns the cache off. No failure is reported: an entry that is damaged, that another build of the
 * driver wrote, or that another user could have written, is a miss. A folder that another user
 * can write is not used. The entries that were used longest ago go first.
 */
#pragma once

#include "util/hash.h"

enum {
    UTIL_DISK_CACHE_MAX_BYTES = 128 << 20,
    UTIL_DISK_CACHE_MAX_ENTRY = 2 << 20, /* a larger blob is not kept */
};

/* Returns the blob, which the caller frees with free(), or NULL. */
void *util_disk_cache_get(const struct util_digest *key, size_t *size);

/* Returns whether the blob was stored. Readers see all of it or nothing. */
bool util_disk_cache_put(const struct util_digest *key, const void *data, size_t size);
