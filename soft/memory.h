/* Memory for one batch of work, which is reused for the next. One thread at a time may use it. */
#pragma once

#include "util/macros.h"

/* This much past the end of the latest allocation may be written, and past any may be read. */
enum { SOFT_SLACK = 64 };

/* Zero is empty. */
struct soft_memory {
    char *at;
    size_t left;
    size_t held; /* bytes in `used` */
    struct soft_block *used, *spare;
};

bool soft_memory_grow(struct soft_memory *memory, size_t size);

/* Not zeroed, and aligned to 16 bytes. NULL when out of memory. */
static inline void *soft_allocate(struct soft_memory *memory, size_t size)
{
    size = (size + 15) & ~(size_t)15;
    if (UTIL_UNLIKELY(size >= memory->left) && !soft_memory_grow(memory, size))
        return NULL;
    void *result = memory->at;
    memory->at += size;
    memory->left -= size;
    return result;
}

void soft_memory_reset(struct soft_memory *memory);
void soft_memory_finish(struct soft_memory *memory);

/* A block that only grows, aligned to 64 bytes. Zero is empty. */
struct soft_scratch {
    void *data;
    size_t size;
};

/* Growing zeroes all of it. Returns NULL when out of memory. */
void *soft_scratch_reserve(struct soft_scratch *scratch, size_t size);
