/*
 * Puts a draw's indices and attributes where the GPU can read them, in forms that it knows.
 *
 * Most draws use their buffers as they are. The rest get copies: of the caller's memory, of formats
 * and topologies that the GPU lacks, and of arrays that end too soon, since a GPU that reads past a
 * buffer faults. A copy starts at the draw's lowest vertex, and the indices are shifted to match.
 */
#include "device/vertices.h"
#include "drm/family.h"

#include <string.h>

/* Indices this much more spread out than numerous are replaced by the vertices that they name. */
enum { SPARSE_FACTOR = 8, SPARSE_SLACK = 1024, MOST_COPIED_BYTES = 256 << 20 };

/* The vertices that a draw names, in order. */
struct sequence {
    const char *indices; /* NULL if they are consecutive */
    uint32_t index_size, count;
    enum device_topology unrolled; /* a loop or fan that is drawn as a strip or list, or else 0 */
};

static uint32_t index_at(const struct sequence *sequence, uint32_t i)
{
    if (sequence->unrolled == DEVICE_LINE_LOOP)
        i = i == sequence->count ? 0 : i;
    else if (sequence->unrolled == DEVICE_TRIANGLE_FAN)
        i = i % 3 ? i / 3 + i % 3 : 0;
    if (!sequence->indices)
        return i;
    if (sequence->index_size == 1)
        return (uint8_t)sequence->indices[i];
    if (sequence->index_size == 2) {
        uint16_t index;
        memcpy(&index, sequence->indices + (size_t)2 * i, sizeof(index));
        return index;
    }
    uint32_t index;
    memcpy(&index, sequence->indices + (size_t)4 * i, sizeof(index));
    return index;
}

static void scan(struct sequence sequence, struct drm_index_range *range)
{
    struct device_range found =
        device_scan_indices(sequence.indices, sequence.index_size, sequence.count);
    range->min = found.min;
    range->max = found.max;
}

/* GPU memory is slow to read, so a buffer's ranges are remembered until it is written. */
static struct drm_index_range buffer_range(struct drm_queue *queue, size_t offset, uint32_t count,
                                           uint32_t index_size)
{
    uint64_t version = queue->index_version;
    uint64_t hash = (version + ((uint64_t)offset << 16) + count) * UINT64_C(0x9e3779b97f4a7c15);
    struct drm_index_range *range = &queue->index_ranges[(hash >> 48) % DRM_INDEX_RANGES];
    if (range->version != version || range->offset != offset || range->count != count ||
        range->index_size != index_size) {
        *range = (struct drm_index_range){version, offset, count, index_size, 0, 0};
        scan((struct sequence){queue->index_buffer.bytes + offset, index_size, count, 0}, range);
    }
    return *range;
}

static uint32_t vertices_in(const struct drm_attribute *source, uint32_t bytes)
{
    return device_count_elements(source->data.size, bytes, source->stride);
}

static float unpack_component(struct compiler_attribute format, const char *bytes)
{
    union {
        float f;
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        int32_t i32;
        uint32_t u32;
    } in = {0};
    uint32_t size = compiler_component_bytes(format.type);
    memcpy(&in, bytes, size);
    double value, largest = (double)((UINT64_C(1) << 8 * size) - 1);
    switch (format.type) {
    case COMPILER_ATTRIBUTE_FLOAT:
        return in.f;
    case COMPILER_ATTRIBUTE_HALF:
        return util_half_to_float(in.u16);
    case COMPILER_ATTRIBUTE_FIXED:
        return (float)in.i32 / 65536;
    case COMPILER_ATTRIBUTE_INT8:
    case COMPILER_ATTRIBUTE_INT16:
    case COMPILER_ATTRIBUTE_INT32:
        value = size == 1 ? in.i8 : size == 2 ? in.i16 : in.i32;
        return (float)(format.mode == COMPILER_ATTRIBUTE_NORMALIZED ? (2 * value + 1) / largest
                                                                    : value);
    default:
        value = size == 1 ? in.u8 : size == 2 ? in.u16 : in.u32;
        return (float)(format.mode == COMPILER_ATTRIBUTE_NORMALIZED ? value / largest : value);
    }
}

/* Copies the vertices `base` + each index. Those past the array's end are zeros. */
static void copy_attribute(struct drm_queue *queue, uint32_t location, uint64_t base,
                           const struct sequence *sequence, uint64_t count)
{
    const struct drm_family *family = queue->device->family;
    const struct drm_attribute *source = &queue->sources[location];
    struct compiler_attribute format = queue->call.pipeline->state.attributes[location];
    bool converted = !family->fetches(format);
    uint32_t bytes = compiler_attribute_bytes(format), available = vertices_in(source, bytes);
    uint32_t stride = UTIL_ALIGN(compiler_attribute_bytes(drm_fetched_format(family, format)), 4);
    if (!source->stride)
        count = 1;
    queue->batch.failed |= count * stride > MOST_COPIED_BYTES;
    struct drm_span copy = {0};
    if (!queue->batch.failed)
        copy = drm_allocate(queue, (size_t)count * stride, 16);
    queue->call.attributes[location] = (struct drm_attribute){copy, source->stride ? stride : 0};
    if (!copy.bytes)
        return;
    if (!converted && !sequence->indices && !sequence->unrolled && source->stride == stride &&
        base + count <= available) {
        memcpy(copy.bytes, source->data.bytes + base * stride, (count - 1) * stride + bytes);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint64_t vertex = source->stride ? base + index_at(sequence, i) : 0;
        float values[4] = {0};
        if (vertex < available) {
            const char *from = source->data.bytes + vertex * source->stride;
            if (!converted)
                memcpy(values, from, bytes);
            for (size_t c = 0; converted && c < format.count; c++)
                values[c] = unpack_component(format, from + c * (bytes / format.count));
        }
        memcpy(copy.bytes + (size_t)i * stride, values, stride);
    }
}

void drm_bind_attributes(struct drm_queue *queue, const struct device_draw *draw)
{
    const struct drm_family *family = queue->device->family;
    queue->copied_attributes = 0;
    queue->vertex_limit = UINT32_MAX;
    const struct device_resource *used = NULL; /* interleaved attributes share a buffer */
    struct drm_span all = {0};
    util_for_each_bit (i, draw->pipeline->program->source->attributes_read) {
        const struct device_data *data = &draw->bindings->attributes[i].data;
        struct compiler_attribute format = draw->pipeline->state.attributes[i];
        struct drm_attribute *source = &queue->sources[i];
        uint32_t bytes = compiler_attribute_bytes(format);
        source->stride = draw->bindings->attributes[i].stride;
        source->data = (struct drm_span){0, (char *)data->memory, SIZE_MAX};
        if (data->buffer) {
            if (data->buffer != used)
                all = drm_use_resource(queue, drm_resource(data->buffer), DRM_READ);
            used = data->buffer;
            size_t offset = UTIL_MIN(data->offset, all.size);
            source->data =
                (struct drm_span){all.address + offset, all.bytes + offset, all.size - offset};
        }
        if (!data->buffer || !family->fetches(format) || source->stride > family->max_stride ||
            (source->data.address | source->stride) % (bytes / format.count) ||
            source->data.size < bytes) {
            queue->copied_attributes |= 1U << i;
        } else {
            queue->call.attributes[i] = *source;
            if (format.rate == COMPILER_PER_VERTEX)
                queue->vertex_limit = UTIL_MIN(queue->vertex_limit, vertices_in(source, bytes));
            else if (format.rate == COMPILER_PER_INSTANCE)
                queue->copied_attributes |= 1U << i;
        }
    }
}

static uint32_t whole_primitives(enum device_topology topology, uint32_t count)
{
    /* The vertices of the first primitive, and of each further one, by topology. */
    static const uint8_t sizes[][2] = {{1, 1}, {2, 2}, {2, 1}, {2, 1}, {3, 3}, {3, 1},
                                       {3, 1}, {4, 4}, {4, 1}, {6, 6}, {6, 2}};
    return count < sizes[topology][0] ? 0 : count - count % sizes[topology][1];
}

static struct sequence find_sequence(struct drm_queue *queue, const struct device_draw *draw)
{
    struct sequence sequence = {.index_size = draw->index_size, .count = draw->count};
    if (draw->index_size && draw->indices.buffer) {
        struct drm_resource *buffer = drm_resource(draw->indices.buffer);
        if (queue->index_version != buffer->version) {
            queue->index_version = buffer->version;
            queue->index_buffer = drm_use_resource(queue, buffer, DRM_READ);
        }
        size_t offset = UTIL_MIN(draw->indices.offset, queue->index_buffer.size);
        sequence.indices = queue->index_buffer.bytes + offset;
        sequence.count =
            (uint32_t)UTIL_MIN(draw->count, (queue->index_buffer.size - offset) / draw->index_size);
    } else if (draw->index_size) {
        sequence.indices = draw->indices.memory;
    }
    sequence.count = whole_primitives(draw->topology, sequence.count);
    if (!(queue->device->family->topologies & 1U << draw->topology))
        sequence.unrolled = draw->topology;
    return sequence;
}

static struct drm_index_range find_range(struct drm_queue *queue, const struct device_draw *draw,
                                         const struct sequence *sequence, bool exact)
{
    struct drm_index_range range = {.max = sequence->count - 1};
    if (!draw->index_size)
        return range;
    if (!draw->indices.buffer) {
        scan(*sequence, &range);
        return range;
    }
    /* One look at a static buffer serves every draw from it. */
    if (!exact && drm_resource(draw->indices.buffer)->writes == 1 &&
        draw->indices.offset % draw->index_size == 0) {
        range = buffer_range(queue, 0, (uint32_t)(queue->index_buffer.size / draw->index_size),
                             draw->index_size);
        if ((uint64_t)draw->first + range.max < queue->vertex_limit)
            return range;
    }
    return buffer_range(queue, draw->indices.offset, sequence->count, draw->index_size);
}

static void place_indices(struct drm_queue *queue, const struct device_draw *draw,
                          const struct sequence *sequence, uint32_t shift)
{
    struct drm_draw_call *call = &queue->call;
    uint32_t sizes = queue->device->family->index_sizes;
    call->index_size = draw->index_size;
    if (!sequence->unrolled && !draw->index_size)
        return;
    if (!sequence->unrolled && !shift && sizes & draw->index_size) {
        size_t size = (size_t)call->count * draw->index_size, offset = draw->indices.offset;
        if (draw->indices.buffer && offset % draw->index_size == 0) {
            call->indices = (struct drm_span){queue->index_buffer.address + offset,
                                              queue->index_buffer.bytes + offset, size};
        } else if ((call->indices = drm_allocate(queue, size, 4)).bytes) {
            memcpy(call->indices.bytes, sequence->indices, size);
        }
        return;
    }
    call->index_size = sizes & 2 && call->max_index < UINT16_MAX ? 2 : 4;
    call->indices = drm_allocate(queue, (size_t)call->count * call->index_size, 4);
    for (uint32_t i = 0; call->indices.bytes && i < call->count; i++) {
        uint32_t index = index_at(sequence, i) - shift;
        if (call->index_size == 2)
            ((uint16_t *)call->indices.bytes)[i] = (uint16_t)index;
        else
            ((uint32_t *)call->indices.bytes)[i] = index;
    }
}

/* Makes `base` vertex 0 of every array that moves with the vertex. */
static void rebase(struct drm_queue *queue, uint32_t locations, uint32_t copied, uint64_t base,
                   const struct sequence *sequence, uint64_t count)
{
    util_for_each_bit (i, locations) {
        struct drm_attribute *attribute = &queue->call.attributes[i];
        if (copied & 1U << i) {
            copy_attribute(queue, i, base, sequence, count);
        } else {
            *attribute = queue->sources[i];
            size_t skipped = (size_t)base * attribute->stride;
            attribute->data.address += skipped;
            attribute->data.bytes += skipped;
            attribute->data.size -= skipped;
        }
    }
    queue->call.first = 0;
    queue->call.uniforms.base_vertex = (int32_t)base;
    queue->call.changes |= DEVICE_CHANGED_ATTRIBUTES;
    queue->stale |= DEVICE_CHANGED_ATTRIBUTES;
}

/* Copies what does not depend on the vertex, and returns the locations that do. */
static uint32_t place_constants(struct drm_queue *queue)
{
    static const struct sequence in_order = {0};
    struct drm_draw_call *call = &queue->call;
    uint32_t moving = call->pipeline->program->source->attributes_read;
    util_for_each_bit (i, queue->copied_attributes) {
        if (queue->sources[i].stride &&
            call->pipeline->state.attributes[i].rate == COMPILER_PER_VERTEX)
            continue;
        copy_attribute(queue, i, 0, &in_order, call->instances);
        call->changes |= DEVICE_CHANGED_ATTRIBUTES;
        moving &= ~(1U << i);
    }
    return moving;
}

static __attribute__((noinline)) bool place_any(struct drm_queue *queue,
                                                const struct device_draw *draw)
{
    struct drm_draw_call *call = &queue->call;
    struct sequence sequence = find_sequence(queue, draw);
    if (!sequence.count || queue->batch.failed)
        return false;
    if (sequence.unrolled && sequence.count > MOST_COPIED_BYTES / 12) {
        queue->batch.failed = true;
        return false;
    }
    call->topology = draw->topology;
    call->count = sequence.count;
    if (sequence.unrolled == DEVICE_LINE_LOOP) {
        call->topology = DEVICE_LINE_STRIP;
        call->count++;
    } else if (sequence.unrolled) {
        call->topology = DEVICE_TRIANGLES;
        call->count = 3 * (call->count - 2);
    }
    call->first = draw->first;
    call->uniforms.base_vertex = draw->index_size ? (int32_t)draw->first : 0;
    call->instances = UTIL_MAX(draw->instances, 1U);

    uint32_t moving = place_constants(queue), copied = moving & queue->copied_attributes;
    bool exact = copied || queue->device->family->needs_index_range;
    struct drm_index_range range = find_range(queue, draw, &sequence, exact);
    if ((uint64_t)draw->first + range.max >= queue->vertex_limit)
        copied = moving;
    uint64_t spread = (uint64_t)range.max - range.min + 1;
    uint32_t shift = copied ? range.min : 0;
    call->min_index = range.min - shift;
    call->max_index = range.max - shift;
    if ((copied || exact) && spread > (uint64_t)SPARSE_FACTOR * call->count + SPARSE_SLACK) {
        rebase(queue, moving, moving, draw->first, &sequence, call->count);
        call->index_size = call->min_index = 0;
        call->max_index = call->count - 1;
        return true;
    }
    if (copied)
        rebase(queue, moving, copied, (uint64_t)draw->first + shift, &(struct sequence){0}, spread);
    place_indices(queue, draw, &sequence, shift);
    return true;
}

bool drm_place_vertices(struct drm_queue *queue, const struct device_draw *draw)
{
    struct drm_draw_call *call = &queue->call;
    if (draw->index_size || queue->copied_attributes ||
        !(queue->device->family->topologies & 1U << draw->topology) ||
        (uint64_t)draw->first + draw->count > queue->vertex_limit)
        return place_any(queue, draw);
    /* Consecutive vertices that the GPU reads where they are. */
    call->topology = draw->topology;
    call->count = whole_primitives(draw->topology, draw->count);
    call->first = draw->first;
    call->instances = UTIL_MAX(draw->instances, 1U);
    call->index_size = call->min_index = 0;
    call->max_index = call->count - 1;
    call->uniforms.base_vertex = 0;
    return call->count;
}
