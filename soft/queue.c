/* Queues and their passes. */
#include "soft/queue.h"

#include <stdlib.h>
#include <string.h>

static struct device_queue *create(struct device *base)
{
    struct soft_device *device = soft_device(base);
    size_t size = sizeof(struct soft_queue) + device->threads * sizeof(struct soft_thread);
    struct soft_queue *queue = aligned_alloc(_Alignof(struct soft_queue), size);
    if (!queue)
        return NULL;
    memset(queue, 0, size);
    queue->device = device;
    queue->round = 1;
    return &queue->base;
}

static void forget_draws(struct soft_queue *queue)
{
    for (struct soft_held_pipeline *held = queue->pipelines; held; held = held->next)
        device_program_unref(held->pipeline->program);
    queue->pipelines = NULL;
    queue->shading = NULL;
    queue->attributes = NULL;
    queue->feedback = queue->vertices_sample_import = false;
    soft_uses_clear(&queue->uses);
    soft_memory_reset(&queue->memory);
}

static void close_pass(struct soft_pass *pass)
{
    if (!pass->open)
        return;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++) {
        device_resource_unref(pass->desc.colors[i].resource);
        device_resource_unref(pass->desc.resolves[i].resource);
    }
    device_resource_unref(pass->desc.depth_stencil.resource);
    pass->open = pass->pending = false;
}

static void destroy(struct device_queue *base)
{
    struct soft_queue *queue = soft_queue(base);
    forget_draws(queue);
    close_pass(&queue->pass);
    for (unsigned i = 0; i < queue->device->threads; i++) {
        struct soft_thread *thread = &queue->threads[i];
        soft_memory_finish(&thread->memory);
        free(thread->kernel.data);
        free(thread->geometry.data);
        free(thread->open_runs.data);
        free(thread->tile.data);
    }
    soft_memory_finish(&queue->memory);
    soft_uses_finish(&queue->uses);
    free(queue->bins.data);
    free(queue->chunks);
    free(queue);
}

void soft_aspect_bits(const struct soft_pass *pass, unsigned attachment, uint32_t aspects,
                      unsigned channels, uint32_t bits[4])
{
    if (attachment == SOFT_DEPTH)
        channels = (aspects & DEVICE_DEPTH ? 1 : 0) | (aspects & DEVICE_STENCIL ? 2 : 0);
    else if (!(aspects & DEVICE_COLOR << attachment))
        channels = 0;
    kernel_channel_bits(pass->attachments[attachment].surface.format, channels, bits);
}

static void attach(struct soft_pass *pass, unsigned index, struct device_image image,
                   struct device_image resolve)
{
    device_resource_ref(image.resource);
    device_resource_ref(resolve.resource);
    if (!image.resource)
        return;
    struct soft_attachment *attachment = &pass->attachments[index];
    *attachment =
        (struct soft_attachment){.surface = soft_surface(image), .resolve = soft_surface(resolve)};
    soft_aspect_bits(pass, index, UINT32_MAX, 15, attachment->meaning);
    soft_aspect_bits(pass, index, pass->desc.undefined, 15, attachment->undefined);
    pass->present |= 1U << index;
    pass->samples = attachment->surface.samples;
    pass->pending |= resolve.resource != NULL;
}

static enum device_result end_pass(struct device_queue *base, uint32_t discard)
{
    struct soft_queue *queue = soft_queue(base);
    enum device_result result = soft_finish(queue, discard);
    close_pass(&queue->pass);
    return result;
}

static enum device_result begin_pass(struct device_queue *base, const struct device_pass *desc)
{
    struct soft_pass *pass = &soft_queue(base)->pass;
    if (pass->open)
        end_pass(base, 0);
    pass->desc = *desc;
    pass->open = true;
    pass->present = 0;
    pass->samples = 1;
    pass->columns = soft_tiles(desc->width);
    pass->rows = soft_tiles(desc->height);
    /* At worst every primitive is in every tile's bin, which is then a gigabyte of pointers. */
    pass->primitive_limit =
        UTIL_MIN((1U << 27) / UTIL_MAX(pass->columns * pass->rows, 1U), 1U << 18);
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        attach(pass, i, desc->colors[i], desc->resolves[i]);
    attach(pass, SOFT_DEPTH, desc->depth_stencil, (struct device_image){0});
    return DEVICE_OK;
}

struct soft_chunk *soft_add_chunk(struct soft_queue *queue)
{
    if (queue->chunk_count == queue->chunk_capacity) {
        uint32_t capacity = UTIL_MAX(queue->chunk_capacity * 2, 64U);
        struct soft_chunk *chunks = realloc(queue->chunks, capacity * sizeof(*chunks));
        if (!chunks)
            return NULL;
        queue->chunks = chunks;
        queue->chunk_capacity = capacity;
    }
    return &queue->chunks[queue->chunk_count++];
}

enum device_result soft_finish(struct soft_queue *queue, uint32_t discard)
{
    enum device_result result = soft_render(queue, discard);
    forget_draws(queue);
    return result;
}

bool soft_is_attached(const struct soft_pass *pass, const struct device_resource *resource)
{
    bool attached = pass->desc.depth_stencil.resource == resource;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        attached |= pass->desc.colors[i].resource == resource ||
                    pass->desc.resolves[i].resource == resource;
    return pass->open && attached;
}

enum device_result soft_settle(struct soft_queue *queue, struct device_resource *resource,
                               bool write)
{
    if (soft_is_attached(&queue->pass, resource)) {
        enum device_result result = soft_finish(queue, 0);
        if (write) {
            util_for_each_bit (i, queue->pass.present)
                memset(queue->pass.attachments[i].undefined, 0, sizeof(uint32_t[4]));
        }
        return result;
    }
    const struct soft_use *use = write ? soft_uses_find(&queue->uses, resource) : NULL;
    if (use && (use->sampled || queue->vertices_sample_import))
        return soft_finish(queue, 0);
    return use && use->fetched == queue->round ? soft_bin(queue) : DEVICE_OK;
}

static enum device_result flush(struct device_queue *base, struct device_fence **fence UTIL_UNUSED)
{
    return soft_finish(soft_queue(base), 0);
}

const struct device_queue_impl soft_queue_impl = {
    .create = create,
    .destroy = destroy,
    .begin_pass = begin_pass,
    .clear = soft_clear,
    .draw = soft_draw,
    .end_pass = end_pass,
    .flush = flush,
};
