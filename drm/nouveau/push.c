/* The pushbuffer: pieces of the batch's memory, and the list of pushes that runs through them. */
#include "drm/nouveau/nouveau.h"

enum {
    FIRST_PIECE = 16 << 10,
    LARGEST_PIECE = 256 << 10,
    LONGEST_PUSH = 4 << 20,
    /* Less than this is copied, which is cheaper than two more pushes. */
    SHORTEST_PUSH = 256,
    COPIED_AT_ONCE = 4 * NOUVEAU_LONGEST_PACKET,
    ENOUGH_PUSHES = NOUVEAU_GEM_MAX_PUSH - 128,
};

static void add_push(struct nouveau_queue *queue, uint64_t address, size_t size)
{
    struct drm_batch *batch = &queue->base.batch;
    batch->failed |= queue->push_count == NOUVEAU_GEM_MAX_PUSH;
    if (batch->failed || !size)
        return;
    queue->pushes[queue->push_count++] =
        (struct drm_nouveau_gem_pushbuf_push){.offset = address, .length = size};
    batch->full |= queue->push_count >= ENOUGH_PUSHES;
}

void nouveau_end_push(struct nouveau_queue *queue)
{
    size_t size = (size_t)(queue->cursor - queue->push_start) * sizeof(uint32_t);
    add_push(queue, queue->push_address, size);
    queue->push_address += size;
    queue->push_start = queue->cursor;
}

uint32_t *nouveau_next_piece(struct nouveau_queue *queue, uint32_t count)
{
    nouveau_end_push(queue);
    queue->piece_bytes = UTIL_CLAMP(4 * queue->piece_bytes, FIRST_PIECE, LARGEST_PIECE);
    struct drm_span piece = {0};
    if (!queue->base.batch.failed)
        piece = drm_allocate(&queue->base, UTIL_MAX(queue->piece_bytes, 4 * count), 64);
    if (!piece.bytes)
        piece = (struct drm_span){0, (char *)queue->overflow, sizeof(queue->overflow)};
    queue->push_address = piece.address;
    queue->push_start = queue->cursor = (uint32_t *)piece.bytes;
    queue->end = queue->cursor + piece.size / sizeof(uint32_t);
    return queue->cursor;
}

void nouveau_push_span(struct nouveau_queue *queue, uint32_t place, struct drm_span span)
{
    while (span.size) {
        bool copies = span.size < SHORTEST_PUSH || queue->push_count >= ENOUGH_PUSHES;
        size_t size = UTIL_MIN(span.size, (size_t)(copies ? COPIED_AT_ONCE : LONGEST_PUSH));
        uint32_t count = (uint32_t)UTIL_DIVIDE_UP(size, 4);
        queue->cursor = nouveau_repeat(nouveau_reserve(queue, 2 + copies * count), place, count);
        if (copies) {
            queue->cursor[count - 1] = 0;
            memcpy(queue->cursor, span.bytes, size);
            queue->cursor += count;
        } else {
            nouveau_end_push(queue);
            add_push(queue, span.address, (size_t)4 * count);
        }
        span = (struct drm_span){span.address + size, span.bytes + size, span.size - size};
    }
}
