/* Running recorded work on all threads: first the chunks, then the tiles. */
#include "device/dma_buf.h"
#include "soft/geometry.h"
#include "soft/tile.h"

#include <stdatomic.h>
#include <string.h>

/* Less than this is done sooner alone than with a thread that must first be woken. */
enum { PRIMITIVES_FOR_A_THREAD = 128, TILES_FOR_A_THREAD = 2 };

struct work {
    _Alignas(64) _Atomic uint32_t next;
    _Alignas(64) _Atomic enum device_result result;
    struct soft_queue *queue;
    uint32_t count, step;
    size_t kernel_scratch;
    struct soft_run **bins;
    const uint32_t *tiles;
};

/* Waits for the kernels of one stage, and helps to compile them. */
static enum device_result wait_for_kernels(struct work *work, enum compiler_stage stage)
{
    const struct soft_held_pipeline *first = work->queue->pipelines;
    for (const struct soft_held_pipeline *held = first; held; held = held->next)
        util_task_help(&held->pipeline->variants[stage]->task);
    for (const struct soft_held_pipeline *held = first; held; held = held->next) {
        struct device_variant *variant = held->pipeline->variants[stage];
        if (!device_variant_code(variant))
            return device_variant_check(variant, NULL);
        work->kernel_scratch =
            UTIL_MAX(work->kernel_scratch, compiler_kernel_info(variant->code)->scratch_bytes);
    }
    return DEVICE_OK;
}

static void take_items(struct work *work, struct soft_thread *thread,
                       enum device_result (*handle)(struct work *, struct soft_thread *, uint32_t))
{
    if (!soft_scratch_reserve(&thread->kernel, work->kernel_scratch)) {
        work->result = DEVICE_OUT_OF_MEMORY;
        return;
    }
    util_watchdog_start(&thread->watchdog, work->queue->device->watchdog_seconds);
    uint32_t mode = compiler_kernel_mode_enter();
    for (uint32_t first; work->result == DEVICE_OK &&
                         (first = atomic_fetch_add(&work->next, work->step)) < work->count;) {
        for (uint32_t i = first; i < UTIL_MIN(first + work->step, work->count); i++) {
            enum device_result result = handle(work, thread, i);
            if (result != DEVICE_OK) {
                work->result = result;
                break;
            }
        }
        if (util_watchdog_expired(&thread->watchdog))
            work->result = DEVICE_LOST;
    }
    compiler_kernel_mode_leave(mode);
}

static enum device_result bin_chunk(struct work *work, struct soft_thread *thread, uint32_t index)
{
    return soft_bin_chunk(work->queue, thread, &work->queue->chunks[index]);
}

static enum device_result render_tile(struct work *work, struct soft_thread *thread, uint32_t index)
{
    uint32_t tile = work->tiles[index];
    return soft_render_tile(work->queue, thread, tile, work->bins[tile]);
}

static void bin_chunks(void *data, unsigned thread)
{
    struct work *work = data;
    take_items(work, &work->queue->threads[thread], bin_chunk);
}

static void render_tiles(void *data, unsigned thread)
{
    struct work *work = data;
    take_items(work, &work->queue->threads[thread], render_tile);
}

enum device_result soft_bin(struct soft_queue *queue)
{
    uint32_t first = queue->binned_count, chunks = queue->chunk_count - first, primitives = 0;
    queue->binned_count = queue->chunk_count;
    queue->round++;
    queue->attributes = NULL;
    if (!chunks || queue->lost)
        return queue->lost ? DEVICE_LOST : DEVICE_OK;

    for (uint32_t i = first; i < queue->chunk_count; i++)
        primitives += queue->chunks[i].count;
    /* Tiny draws are taken several at a time. */
    struct work work = {.queue = queue,
                        .next = first,
                        .count = queue->chunk_count,
                        .step = UTIL_CLAMP(32 * chunks / (primitives + 1), 1U, 16U)};
    work.result = wait_for_kernels(&work, COMPILER_VERTEX);
    unsigned threads = UTIL_MIN(chunks, 1 + (primitives + 8 * chunks) / PRIMITIVES_FOR_A_THREAD);
    util_pool_run(queue->device->base.pool, UTIL_MIN(threads, queue->device->threads), bin_chunks,
                  &work);
    queue->lost |= work.result == DEVICE_LOST;
    return work.result;
}

/* Runs are listed backwards in their chunks, so pushing them from the last chunk gives order. */
static void link_runs(const struct soft_queue *queue, struct soft_run **bins)
{
    for (uint32_t i = queue->chunk_count; i-- > 0;) {
        const struct soft_chunk *chunk = &queue->chunks[i];
        __builtin_prefetch(queue->chunks[i < 8 ? 0 : i - 8].links);
        for (uint32_t j = 0; j < chunk->link_count; j++) {
            struct soft_link link = chunk->links[j];
            link.run->next = bins[link.tile];
            bins[link.tile] = link.run;
        }
    }
}

static enum device_result render_pass(struct soft_queue *queue)
{
    const struct soft_pass *pass = &queue->pass;
    size_t tile_count = (size_t)pass->columns * pass->rows;
    struct work work = {.queue = queue, .step = 1};
    work.bins =
        soft_scratch_reserve(&queue->bins, tile_count * (sizeof(void *) + sizeof(uint32_t)));
    if (!work.bins)
        return DEVICE_OUT_OF_MEMORY;
    memset((void *)work.bins, 0, tile_count * sizeof(void *));
    link_runs(queue, work.bins);

    /* Tiles that are only filled come last, where they even out the threads' ends. */
    uint32_t *tiles = (uint32_t *)(work.bins + tile_count);
    for (uint32_t i = 0; i < tile_count; i++) {
        if (work.bins[i])
            tiles[work.count++] = i;
    }
    for (uint32_t i = 0; i < tile_count && pass->pending; i++) {
        if (!work.bins[i] && !soft_tile_is_current(pass, i))
            tiles[work.count++] = i;
    }
    work.tiles = tiles;

    if (queue->chunk_count)
        work.result = wait_for_kernels(&work, COMPILER_FRAGMENT);
    unsigned threads =
        UTIL_MIN(UTIL_DIVIDE_UP(work.count, TILES_FOR_A_THREAD), queue->device->threads);
    util_pool_run(queue->device->base.pool, threads, render_tiles, &work);
    queue->lost |= work.result == DEVICE_LOST;
    return work.result;
}

static void visit_dma_bufs(const struct soft_queue *queue, void (*visit)(int fd, bool write))
{
    for (unsigned i = 0; queue->pass.open && i < COMPILER_MAX_TARGETS; i++)
        if (queue->pass.desc.colors[i].resource)
            visit(soft_resource(queue->pass.desc.colors[i].resource)->dma_buf, true);
    for (uint32_t i = 0; queue->uses.count && i < queue->uses.capacity; i++)
        if (queue->uses.slots[i].resource)
            visit(soft_resource(queue->uses.slots[i].resource)->dma_buf, false);
}

enum device_result soft_render(struct soft_queue *queue, uint32_t discard)
{
    struct soft_pass *pass = &queue->pass;
    if (!queue->chunk_count && !pass->pending)
        return queue->lost ? DEVICE_LOST : DEVICE_OK;
    util_for_each_bit (i, pass->present) {
        uint32_t kept[4];
        soft_aspect_bits(pass, i, ~discard, 15, kept);
        pass->attachments[i].store = kept[0] | kept[1] | kept[2] | kept[3];
    }

    visit_dma_bufs(queue, device_dma_buf_begin);
    enum device_result result = soft_bin(queue);
    if (result == DEVICE_OK)
        result = render_pass(queue);
    visit_dma_bufs(queue, device_dma_buf_end);

    /* If the pass goes on, it starts from what was stored. */
    util_for_each_bit (i, pass->present) {
        pass->attachments[i].load = (struct soft_fill){0};
        memset(pass->attachments[i].undefined, 0, sizeof(uint32_t[4]));
    }
    pass->pending = false;
    queue->chunk_count = queue->binned_count = queue->primitive_count = 0;
    for (unsigned i = 0; i < queue->device->threads; i++)
        soft_memory_reset(&queue->threads[i].memory);
    return result;
}
