#include "util/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t util_hash(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

void util_digest_add(struct util_digest *digest, const void *data, size_t size)
{
    XXH128_hash_t part = XXH3_128bits(data, size);
    uint64_t chain[] = {digest->low, digest->high, part.low64, part.high64};
    XXH128_hash_t whole = XXH3_128bits(chain, sizeof(chain));
    *digest = (struct util_digest){whole.low64, whole.high64};
}
