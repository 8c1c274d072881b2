/* Hashing, through xxHash. Not for secrets. */
#pragma once

#include "util/macros.h"

/* Wide enough to name content: equal digests are taken for equal data. */
struct util_digest {
    uint64_t low, high;
};

uint64_t util_hash(const void *data, size_t size);

/* Mixes more data into a digest, which starts as zero. */
void util_digest_add(struct util_digest *digest, const void *data, size_t size);
