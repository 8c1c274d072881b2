#include "tools/vgpu/mali/lists.h"

#include <string.h>

#define LIST_MARK 0x7473696c

uint32_t mali_heap_store(struct vgpu_job *job, struct mali_heap *heap, const void *data,
                         size_t size)
{
    uint32_t address = heap->next;
    if (address > heap->end || size > heap->end - address)
        vgpu_hang(job, "the tile heap is full");
    memcpy(vgpu_memory(job, address, size, VGPU_WRITE, "tile heap"), data, size);
    heap->next += size;
    return address;
}

struct mali_chunk *mali_list_start(struct vgpu_job *job, uint32_t address, struct mali_block block)
{
    if (address % sizeof(uint32_t))
        vgpu_violation(job, "the polygon list at 0x%08x is not aligned", address);
    struct mali_chunk *chunk =
        vgpu_memory(job, address, sizeof(*chunk), VGPU_WRITE, "polygon list");
    *chunk = (struct mali_chunk){.mark = LIST_MARK, .block = block};
    return chunk;
}

struct mali_chunk *mali_list_append(struct vgpu_job *job, struct mali_heap *heap,
                                    struct mali_chunk *last, const struct mali_primitive *primitive)
{
    if (last->count >= UTIL_COUNT(last->primitives)) {
        last->next = mali_heap_store(job, heap, last, sizeof(*last));
        last = mali_list_start(job, last->next, last->block);
    }
    last->primitives[last->count++] = *primitive;
    return last;
}

void mali_list_walk(struct vgpu_job *job, uint32_t address, struct mali_block block,
                    void (*visit)(void *context, const struct mali_batch *batch,
                                  const uint32_t vertices[3]),
                    void *context)
{
    struct mali_chunk chunk;
    struct mali_batch batch;
    uint32_t previous = 0;
    for (bool first = true; first || address; first = false, address = chunk.next) {
        memcpy(&chunk, vgpu_memory(job, address, sizeof(chunk), VGPU_READ, "polygon list"),
               sizeof(chunk));
        /* The heap is used upwards, so a list that goes back in it would never end. */
        if (chunk.mark != LIST_MARK || chunk.count > UTIL_COUNT(chunk.primitives) ||
            (!first && address <= previous))
            vgpu_violation(job, "the tiler did not write the polygon list at 0x%08x", address);
        if (memcmp(&chunk.block, &block, sizeof(block)) != 0)
            vgpu_violation(job, "the polygon list at 0x%08x is for other tiles", address);
        previous = first ? 0 : address;
        for (uint32_t i = 0; i < chunk.count; i++) {
            const struct mali_primitive *primitive = &chunk.primitives[i];
            if (i == 0 || primitive->batch != primitive[-1].batch)
                memcpy(&batch,
                       vgpu_memory(job, primitive->batch, sizeof(batch), VGPU_READ, "tile heap"),
                       sizeof(batch));
            if (batch.corners < 1 || batch.corners > 3 || batch.index_shift > 2)
                vgpu_violation(job, "the tile heap was overwritten at 0x%08x", primitive->batch);
            visit(context, &batch, primitive->vertices);
        }
    }
}

uint32_t mali_read_index(struct vgpu_job *job, uint32_t indices, uint32_t shift, uint32_t place)
{
    uint32_t index = 0;
    memcpy(&index,
           vgpu_memory(job, indices + ((uint64_t)place << shift), 1u << shift, VGPU_READ,
                       "index buffer"),
           1u << shift);
    return index;
}

void mali_read_vertex(struct vgpu_job *job, const struct mali_batch *batch, uint32_t index,
                      struct vgpu_vertex *vertex)
{
    float window[4];
    memcpy(window,
           vgpu_memory(job, batch->positions + (uint64_t)index * sizeof(window), sizeof(window),
                       VGPU_READ, "position array"),
           sizeof(window));
    float w = 1 / window[3];
    *vertex = (struct vgpu_vertex){
        .position = {window[0] * w, window[1] * w, window[2] * w, w},
        .point_size = batch->size,
        .distances = {(window[2] - batch->near) * w, (batch->far - window[2]) * w},
    };
    if (batch->point_sizes)
        memcpy(&vertex->point_size,
               vgpu_memory(job, batch->point_sizes + (uint64_t)index * sizeof(float), sizeof(float),
                           VGPU_READ, "point size array"),
               sizeof(float));
}

struct vgpu_raster mali_batch_raster(const struct mali_batch *batch)
{
    return (struct vgpu_raster){
        .scale = {1, 1, 1},
        .scissor = batch->scissor,
        .distance_mask = batch->rectangle_indices ? 0 : 3,
        .subpixel_bits = MALI_SUBPIXEL_BITS,
        .samples = 1,
        .line_width = batch->size,
    };
}
