/* Passes and their batches: what a job uses, what it must load and store, and submitting it. */
#include "drm/family.h"

#include <stdlib.h>
#include <string.h>

enum {
    UPLOAD_BYTES = 64 << 10,
    MOST_UPLOADED_BYTES = 16 << 20,
    DEPTH_STENCIL = DEVICE_DEPTH | DEVICE_STENCIL,
};

/* Sets */

static inline uint32_t *find_slot(const struct drm_uses *uses, const void *object)
{
    uint32_t mask = 2 * uses->capacity - 1;
    uint32_t slot = (uint32_t)((uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15) >> 40) & mask;
    while (uses->table[slot] && uses->list[uses->table[slot] - 1].object != object)
        slot = (slot + 1) & mask;
    return &uses->table[slot];
}

static bool make_room(struct drm_uses *uses)
{
    if (uses->count < uses->capacity)
        return true;
    size_t capacity = UTIL_MAX(2 * uses->capacity, 32U);
    struct drm_use *list = realloc(uses->list, capacity * sizeof(*list));
    if (!list)
        return false;
    uses->list = list;
    uint32_t *table = calloc(2 * capacity, sizeof(*table));
    if (!table)
        return false;
    free(uses->table);
    uses->table = table;
    uses->capacity = (uint32_t)capacity;
    for (uint32_t i = 0; i < uses->count; i++)
        *find_slot(uses, list[i].object) = i + 1;
    return true;
}

/* Returns the access that it had. There must be room. */
static uint32_t add(struct drm_uses *uses, void *object, uint32_t access)
{
    uint32_t *slot = find_slot(uses, object);
    if (!*slot) {
        uses->list[uses->count] = (struct drm_use){object, 0};
        *slot = ++uses->count;
    }
    uint32_t before = uses->list[*slot - 1].access;
    uses->list[*slot - 1].access |= access;
    return before;
}

static void empty(struct drm_uses *uses)
{
    if (uses->count)
        memset(uses->table, 0, sizeof(*uses->table) * 2 * uses->capacity);
    uses->count = 0;
}

/* Memory */

uint32_t drm_batch_access(const struct drm_batch *batch, const struct drm_memory *memory)
{
    uint32_t index = batch->memories.count ? *find_slot(&batch->memories, memory) : 0;
    return index ? batch->memories.list[index - 1].access : 0;
}

void drm_use(struct drm_queue *queue, struct drm_memory *memory, uint32_t access)
{
    struct drm_batch *batch = &queue->batch;
    if (access && !(access & ~drm_batch_access(batch, memory)))
        return;
    if (!make_room(&batch->memories) || !make_room(&batch->buffers)) {
        batch->failed = true;
        return;
    }
    uint32_t before = add(&batch->memories, memory, access);
    if (!before)
        drm_memory_ref(memory);
    if (access & ~before)
        add(&batch->buffers, memory->buffer, access);
}

void drm_use_buffer(struct drm_queue *queue, struct drm_buffer *buffer, uint32_t access)
{
    if (make_room(&queue->batch.buffers))
        add(&queue->batch.buffers, buffer, access);
    else
        queue->batch.failed = true;
}

struct drm_span drm_use_resource(struct drm_queue *queue, struct drm_resource *resource,
                                 uint32_t access)
{
    /* Another thread may replace the memory, but what the batch holds needs no lock to stay. */
    struct drm_memory *memory = resource->memory, *held = NULL;
    if (access & ~drm_batch_access(&queue->batch, memory)) {
        memory = held = drm_resource_memory(resource);
        drm_use(queue, memory, access);
    }
    struct drm_span span = {memory->address + resource->offset,
                            memory->bytes ? memory->bytes + resource->offset : NULL,
                            resource->layout.size};
    if (held)
        drm_memory_unref(held);
    return span;
}

struct drm_span drm_allocate(struct drm_queue *queue, size_t size, size_t alignment)
{
    struct drm_batch *batch = &queue->batch;
    struct drm_span own, *from = &batch->upload;
    size_t padding = -from->address & (alignment - 1);
    if (!from->bytes || size > from->size || padding > from->size - size) {
        struct drm_memory *memory = drm_memory_create(
            queue->device, UTIL_MAX(size, (size_t)UPLOAD_BYTES), DRM_KIND_DATA, 0);
        if (memory)
            drm_use(queue, memory, DRM_READ | DRM_WRITE);
        batch->failed |= !memory;
        if (size >= UPLOAD_BYTES)
            from = &own;
        if (!batch->failed)
            *from = (struct drm_span){memory->address, memory->bytes, memory->size};
        drm_memory_unref(memory);
        if (batch->failed)
            return (struct drm_span){0};
        batch->uploaded += from->size;
        batch->full |= batch->uploaded > MOST_UPLOADED_BYTES;
        padding = 0;
    }
    struct drm_span span = {from->address + padding, from->bytes + padding, size};
    *from = (struct drm_span){span.address + size, span.bytes + size, from->size - padding - size};
    return span;
}

uint64_t drm_upload(struct drm_queue *queue, const void *data, size_t size, size_t alignment)
{
    struct drm_span span = drm_allocate(queue, size, alignment);
    if (span.bytes)
        memcpy(span.bytes, data, size);
    return span.address;
}

/* Batches */

struct drm_attachment drm_use_image(struct drm_queue *queue, struct device_image image,
                                    uint32_t access)
{
    struct drm_resource *resource = drm_resource(image.resource);
    struct drm_memory *memory = drm_resource_memory(resource);
    drm_use(queue, memory, access);
    struct drm_attachment attachment = {
        resource, memory->address + resource->offset + drm_image_offset(image), image.level,
        resource->layout.levels[image.level].stride, memory};
    drm_memory_unref(memory);
    return attachment;
}

static void attach(struct drm_queue *queue, struct drm_attachment *attachment,
                   struct device_image image)
{
    if (!image.resource)
        return;
    *attachment = drm_use_image(queue, image, DRM_READ | DRM_WRITE);
    queue->batch.top_down |= image.resource->desc.top_down;
}

void drm_define_attachment(struct drm_queue *queue, const struct device_resource *resource)
{
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        if (queue->pass.colors[i].resource == resource)
            queue->pass.undefined &= ~(uint32_t)(DEVICE_COLOR << i);
    if (queue->pass.depth_stencil.resource == resource)
        queue->pass.undefined &= ~(uint32_t)DEPTH_STENCIL;
}

static void close_batch(struct drm_queue *queue)
{
    struct drm_batch *batch = &queue->batch;
    for (uint32_t i = 0; i < batch->memories.count; i++)
        drm_memory_unref(batch->memories.list[i].object);
    empty(&batch->memories);
    empty(&batch->buffers);
    *batch = (struct drm_batch){.memories = batch->memories, .buffers = batch->buffers};
    queue->call.pipeline = NULL;
    queue->index_version = 0;
    queue->renamed_bytes = 0;
}

enum device_result drm_queue_begin(struct drm_queue *queue)
{
    if (drm_queue_is_lost(queue))
        return DEVICE_LOST;
    if (!queue->batch.open) {
        queue->batch.open = true;
        queue->device->family->begin(queue);
    }
    return queue->batch.failed ? drm_queue_submit(queue, 0) : DEVICE_OK;
}

enum device_result drm_queue_open(struct drm_queue *queue)
{
    struct drm_batch *batch = &queue->batch;
    const struct device_pass *pass = &queue->pass;
    if (drm_queue_is_lost(queue))
        return DEVICE_LOST;
    if (batch->attached)
        return DEVICE_OK;
    batch->attached = true;
    batch->width = pass->width;
    batch->height = pass->height;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++) {
        attach(queue, &batch->colors[i], pass->colors[i]);
        attach(queue, &batch->resolves[i], pass->resolves[i]);
        batch->present |= pass->colors[i].resource ? DEVICE_COLOR << i : 0;
    }
    attach(queue, &batch->depth_stencil, pass->depth_stencil);
    if (pass->depth_stencil.resource) {
        const struct util_format_info *format =
            util_format_info(pass->depth_stencil.resource->desc.format);
        batch->present |=
            (format->depth_bits ? DEVICE_DEPTH : 0) | (format->stencil_bits ? DEVICE_STENCIL : 0);
    }
    struct compiler_uniforms *uniforms = &queue->call.uniforms;
    uniforms->height = (float)batch->height;
    uniforms->y_scale = batch->top_down ? -1 : 1;
    uniforms->y_offset = batch->top_down ? uniforms->height : 0;
    return drm_queue_begin(queue);
}

static void keep_to_damage(struct drm_batch *batch, struct device_rect damage)
{
    if (batch->top_down)
        damage.y = (int32_t)batch->height - damage.y - damage.height;
    struct device_rect bounds = device_intersect(batch->bounds, damage);
    if (bounds.width && bounds.height)
        batch->bounds = bounds;
}

/* Returns whether the batch has any effect. */
static bool plan(struct drm_batch *batch, uint32_t undefined, uint32_t discard)
{
    uint32_t needed = batch->used;
    bool resolves = false;
    batch->store = batch->written & ~discard;
    if (batch->store & DEPTH_STENCIL) {
        batch->store |= batch->present & DEPTH_STENCIL;
        needed |= batch->store & ~discard;
    }
    batch->load = needed & ~undefined & ~batch->cleared;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        resolves |= batch->resolves[i].resource && batch->written & DEVICE_COLOR << i;
    return batch->store || resolves || batch->acts;
}

enum device_result drm_queue_submit(struct drm_queue *queue, uint32_t discard)
{
    struct drm_batch *batch = &queue->batch;
    enum device_result result = DEVICE_OK;
    if (!batch->open)
        return drm_queue_is_lost(queue) ? DEVICE_LOST : DEVICE_OK;
    if (!drm_queue_is_lost(queue) && !batch->failed &&
        plan(batch, queue->pass.undefined, discard)) {
        keep_to_damage(batch, queue->pass.damage);
        queue->device->family->encode(queue);
        if (!batch->failed)
            result = drm_job_submit(queue);
        queue->pass.undefined &= ~batch->written;
    }
    if (batch->failed)
        result = DEVICE_OUT_OF_MEMORY;
    close_batch(queue);
    return drm_queue_is_lost(queue) ? DEVICE_LOST : result;
}

/* The device interface */

static void hold_attachments(const struct device_pass *pass, bool hold)
{
    for (unsigned i = 0; i <= 2 * COMPILER_MAX_TARGETS; i++) {
        struct device_resource *resource =
            i == 2 * COMPILER_MAX_TARGETS ? pass->depth_stencil.resource
                                          : (i % 2 ? pass->resolves : pass->colors)[i / 2].resource;
        if (hold)
            device_resource_ref(resource);
        else
            device_resource_unref(resource);
    }
}

static enum device_result begin_pass(struct device_queue *base, const struct device_pass *pass)
{
    drm_queue(base)->pass = *pass;
    hold_attachments(pass, true);
    return DEVICE_OK;
}

static enum device_result end_pass(struct device_queue *base, uint32_t discard)
{
    struct drm_queue *queue = drm_queue(base);
    enum device_result result = drm_queue_submit(queue, discard);
    hold_attachments(&queue->pass, false);
    queue->pass = (struct device_pass){0};
    return result;
}

static enum device_result flush(struct device_queue *base, struct device_fence **fence)
{
    struct drm_queue *queue = drm_queue(base);
    enum device_result result = drm_queue_submit(queue, 0);
    if (fence && queue->last_job > queue->device->finished) {
        *fence = drm_fence_create(queue->device, queue->last_job);
        if (!*fence)
            drm_job_wait(queue->device, queue->last_job, UINT64_MAX);
    }
    return result;
}

static struct device_queue *create(struct device *base)
{
    struct drm_device *device = drm_device(base);
    struct drm_queue *queue = calloc(1, device->family->queue_size);
    if (!queue)
        return NULL;
    queue->device = device;
    queue->losses = device->losses;
    return &queue->base;
}

static void destroy(struct device_queue *base)
{
    struct drm_queue *queue = drm_queue(base);
    if (queue->batch.acts)
        drm_queue_submit(queue, 0);
    close_batch(queue);
    hold_attachments(&queue->pass, false);
    if (queue->device->family->finish_queue)
        queue->device->family->finish_queue(queue);
    device_program_unref(queue->program);
    free(queue->batch.memories.list);
    free(queue->batch.memories.table);
    free(queue->batch.buffers.list);
    free(queue->batch.buffers.table);
    free(queue->listed);
    free(queue);
}

const struct device_queue_impl drm_queue_impl = {.create = create,
                                                 .destroy = destroy,
                                                 .begin_pass = begin_pass,
                                                 .clear = drm_queue_clear,
                                                 .draw = drm_queue_draw,
                                                 .end_pass = end_pass,
                                                 .flush = flush,
                                                 .dispatch = drm_queue_dispatch,
                                                 .copy = drm_queue_copy};
