/*
 * Binding a draw's vertices. Buffers are read later, where they are. The caller's own arrays are
 * copied now: only the elements that the draw uses, and interleaved arrays once.
 */
#include "device/vertices.h"
#include "soft/queue.h"

#include <string.h>

/* What an attribute reads when there is not one whole element for it. */
static const uint32_t nothing[SOFT_SLACK / 4];

static bool use_buffer(struct soft_queue *queue, struct device_resource *buffer)
{
    struct soft_use *use = soft_uses_add(&queue->uses, buffer);
    if (use)
        use->fetched = queue->round;
    return use != NULL;
}

static bool bind_indices(struct soft_queue *queue, const struct device_draw *from,
                         struct soft_draw *to)
{
    const struct device_data *data = &from->indices;
    if (data->buffer) {
        size_t size = data->buffer->desc.width, offset = UTIL_MIN(data->offset, size);
        to->count = (uint32_t)UTIL_MIN(to->count, (size - offset) / to->index_size);
        to->indices = soft_resource(data->buffer)->pixels + offset;
        return use_buffer(queue, data->buffer);
    }
    if (!data->memory || to->count > INT32_MAX / to->index_size) {
        to->count = 0;
        return !data->memory;
    }
    size_t bytes = (size_t)to->count * to->index_size;
    void *copy = soft_allocate(&queue->memory, bytes);
    to->indices = copy ? memcpy(copy, data->memory, bytes) : NULL;
    return copy != NULL;
}

static struct device_range used_vertices(const struct soft_draw *draw)
{
    struct device_range range = {0, draw->count - 1};
    if (draw->index_size)
        range = device_scan_indices(draw->indices, draw->index_size, draw->count);
    return (struct device_range){range.min + draw->first, range.max + draw->first};
}

/* Copies the array of the lowest location in `waiting`, with all that are interleaved with it. */
static bool copy_arrays(struct soft_queue *queue, const struct device_draw *draw,
                        struct device_range vertices, uint32_t *waiting,
                        struct kernel_attribute *table)
{
    const struct compiler_attribute *formats = draw->pipeline->state.attributes;
    const struct device_bindings *bindings = draw->bindings;
    unsigned leader = (unsigned)__builtin_ctz(*waiting);
    uint32_t stride = bindings->attributes[leader].stride, group = 0;
    const char *low = bindings->attributes[leader].data.memory, *high = low;
    util_for_each_bit (i, *waiting) {
        const char *start = bindings->attributes[i].data.memory;
        uintptr_t distance =
            UTIL_MIN((uintptr_t)start - (uintptr_t)low, (uintptr_t)low - (uintptr_t)start);
        if (i == leader || (bindings->attributes[i].stride == stride && distance < stride &&
                            stride <= 256 && formats[i].rate == formats[leader].rate)) {
            group |= 1U << i;
            low = UTIL_MIN(low, start);
            high = UTIL_MAX(high, start + compiler_attribute_bytes(formats[i]));
        }
    }
    *waiting &= ~group;

    struct device_range range = {0, 0};
    if (stride && formats[leader].rate == COMPILER_PER_VERTEX)
        range = vertices;
    else if (stride && formats[leader].rate == COMPILER_PER_INSTANCE)
        range.max = UTIL_MAX(draw->instances, 1U) - 1;
    uint64_t bytes = (uint64_t)(range.max - range.min) * stride + (uint64_t)(high - low);
    char *copy = bytes < INT32_MAX ? soft_allocate(&queue->memory, bytes) : NULL;
    if (!copy)
        return false;
    memcpy(copy, low + (size_t)range.min * stride, bytes);
    util_for_each_bit (i, group)
        table[i] = (struct kernel_attribute){
            copy + ((const char *)bindings->attributes[i].data.memory - low), stride, range.min,
            range.max - range.min};
    return true;
}

bool soft_bind_vertices(struct soft_queue *queue, const struct device_draw *from,
                        struct soft_draw *to)
{
    if (to->index_size && !bind_indices(queue, from, to))
        return false;
    to->attributes = queue->attributes;
    uint32_t locations = from->pipeline->program->source->attributes_read, waiting = 0;
    if (to->attributes || !locations || !to->count)
        return true;

    struct kernel_attribute *table =
        soft_allocate(&queue->memory, (32 - (size_t)__builtin_clz(locations)) * sizeof(*table));
    if (!table)
        return false;
    bool arrays = false;
    util_for_each_bit (i, locations) {
        const struct device_data *data = &from->bindings->attributes[i].data;
        uint32_t stride = from->bindings->attributes[i].stride;
        uint32_t bytes = compiler_attribute_bytes(from->pipeline->state.attributes[i]);
        uint32_t size = data->buffer ? data->buffer->desc.width : 0;
        table[i] = (struct kernel_attribute){.data = nothing};
        if (!data->buffer && data->memory) {
            waiting |= 1U << i;
            arrays |= stride != 0;
        } else if (data->buffer && bytes <= size && data->offset <= size - bytes) {
            if (!use_buffer(queue, data->buffer))
                return false;
            table[i].data = soft_resource(data->buffer)->pixels + data->offset;
            table[i].stride = stride;
            table[i].last =
                stride ? device_count_elements(size - data->offset, bytes, stride) - 1 : 0;
        }
    }

    to->attributes = table;
    queue->attributes = waiting ? NULL : table;
    struct device_range vertices = arrays ? used_vertices(to) : (struct device_range){0};
    while (waiting) {
        if (!copy_arrays(queue, from, vertices, &waiting, table))
            return false;
    }
    return true;
}
