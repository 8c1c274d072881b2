#include "soft/memory.h"

#include <stdlib.h>
#include <string.h>

/* Blocks are kept, up to a limit, because fresh pages cost a fault each. */
enum { BLOCK_BYTES = 256 << 10, KEPT_BYTES = 32 << 20 };

struct soft_block {
    struct soft_block *next;
    size_t size;
    _Alignas(16) char data[];
};

bool soft_memory_grow(struct soft_memory *memory, size_t size)
{
    struct soft_block **link = &memory->spare;
    while (*link && (*link)->size <= size)
        link = &(*link)->next;
    struct soft_block *block = *link;
    if (block) {
        *link = block->next;
    } else {
        size = UTIL_ALIGN(size + 1, BLOCK_BYTES);
        block = malloc(sizeof(*block) + size + SOFT_SLACK);
        if (!block)
            return false;
        block->size = size;
    }
    block->next = memory->used;
    memory->used = block;
    memory->at = block->data;
    memory->left = block->size;
    memory->held += block->size;
    return true;
}

static void free_blocks(struct soft_block *block)
{
    for (struct soft_block *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

void soft_memory_reset(struct soft_memory *memory)
{
    for (struct soft_block *block = memory->used, *next; block; block = next) {
        next = block->next;
        block->next = memory->spare;
        memory->spare = block;
    }
    struct soft_block **link = &memory->spare;
    for (size_t kept = 0; *link && (kept += (*link)->size) <= KEPT_BYTES;)
        link = &(*link)->next;
    free_blocks(*link);
    *link = NULL;
    *memory = (struct soft_memory){.spare = memory->spare};
}

void soft_memory_finish(struct soft_memory *memory)
{
    free_blocks(memory->used);
    free_blocks(memory->spare);
    *memory = (struct soft_memory){0};
}

void *soft_scratch_reserve(struct soft_scratch *scratch, size_t size)
{
    if (scratch->data && size <= scratch->size)
        return scratch->data;
    size = UTIL_ALIGN(size + 1, 64);
    void *data = aligned_alloc(64, size);
    if (!data)
        return NULL;
    free(scratch->data);
    *scratch = (struct soft_scratch){memset(data, 0, size), size};
    return data;
}
