/*
 * A draw: room for its shaded vertices, a render state that points at them, and commands for the
 * vertex shader and the tiler. Every draw sends all of its commands, in Mesa's order, because no
 * driver has shown which of them silicon remembers.
 */
#include "drm/lima/lima.h"

enum {
    MOST_COMMANDS = 16,
    POSITION_BYTES = 16,
    LONGEST_ARRAYS = 65535,
    LONGEST_PART = 65532, /* whole lines and triangles, and an even number of a strip's */
    LONGEST_DRAW = (1 << 24) - 1,
    /* What a draw is taken to need of the tile heap: a part for every list, and one for each
     * vertex. The real format is not known. */
    HEAP_FOR_DRAW = 16 << 10,
    HEAP_FOR_VERTEX = 16,
};

_Static_assert((int)DEVICE_LINE_LOOP == (int)LIMA_MODE_LINE_LOOP &&
                   (int)DEVICE_TRIANGLE_FAN == (int)LIMA_MODE_TRIANGLE_FAN,
               "topologies have the hardware's order");

/* The vertices that are shaded, and how the tiler puts them together. */
struct part {
    uint32_t first, vertex_count;
    uint32_t count, index_size, indices, min_index;
    uint32_t instance;
};

LIMA_INLINE uint64_t *reserve(struct lima_queue *queue, struct lima_stream *stream)
{
    if (UTIL_UNLIKELY(stream->end - stream->next < MOST_COMMANDS) &&
        !lima_grow_stream(queue, stream))
        return NULL;
    return stream->next;
}

LIMA_INLINE bool place_outputs(struct lima_queue *queue, uint32_t count, bool point_sizes,
                               struct lima_shaded *shaded)
{
    uint32_t padded = UTIL_ALIGN(count, LIMA_ALIGNMENT / sizeof(float));
    uint32_t stride = queue->bound.pipeline->varying_stride;
    uint64_t size = (uint64_t)padded * (POSITION_BYTES + stride + point_sizes * sizeof(float));
    if (UTIL_UNLIKELY(size > queue->outputs.size) && !lima_grow_outputs(queue, size))
        return false;
    shaded->bytes = lima_take(&queue->outputs, (uint32_t)size, &shaded->positions);
    shaded->varyings = shaded->positions + padded * POSITION_BYTES;
    shaded->point_sizes = point_sizes ? shaded->varyings + padded * stride : 0;
    return true;
}

LIMA_INLINE uint64_t tiler_output(uint32_t address, uint32_t which, uint32_t stride)
{
    return lima_bits(LIMA_ARRAY_ADDRESS, address) | lima_bits(LIMA_ARRAY_LAST_COMPONENT, which) |
           lima_bits(LIMA_ARRAY_TYPE, LIMA_TYPE_FOR_TILER) | lima_bits(LIMA_ARRAY_STRIDE, stride);
}

LIMA_INLINE void shade_on_gpu(struct lima_queue *queue, const struct part *part,
                              const struct lima_shaded *shaded)
{
    const struct lima_bound *bound = &queue->bound;
    const struct lima_pipeline *pipeline = bound->pipeline;
    const struct compiler_mali_code *code = pipeline->vertex->code;
    uint32_t address, outputs = code->vertex.output_count, varyings = code->varyings.count;
    uint64_t *table = lima_allocate(queue, outputs * sizeof(*table), &address);
    uint64_t *next = reserve(queue, &queue->vertex_stream);
    if (!table || !next)
        return;
    for (uint32_t i = 0; i < varyings; i++)
        table[i] = pipeline->varyings[i] + shaded->varyings;
    table[code->vertex.position] =
        tiler_output(shaded->positions, LIMA_TILER_POSITION, POSITION_BYTES);
    if (shaded->point_sizes)
        table[code->vertex.point_size] =
            tiler_output(shaded->point_sizes, LIMA_TILER_POINT_SIZE, sizeof(float));

    if (!part->index_size) {
        *next++ = lima_command(LIMA_VS_BEGIN_ARRAYS);
        *next++ = lima_command(LIMA_VS_WAIT);
    }
    *next++ = bound->uniforms;
    memcpy(next, pipeline->program_commands, sizeof(pipeline->program_commands));
    next += UTIL_COUNT(pipeline->program_commands);
    *next++ = bound->attributes;
    *next++ = lima_command(LIMA_VS_VARYINGS) | lima_bits(LIMA_VS_VARYINGS_ADDRESS, address) |
              lima_bits(LIMA_VS_VARYINGS_COUNT, outputs);
    *next++ = lima_command(LIMA_VS_DRAW) | lima_bits(LIMA_VS_DRAW_INDEXED, part->index_size != 0) |
              lima_bits(LIMA_VS_DRAW_COUNT, part->vertex_count);
    *next++ = lima_command(LIMA_VS_FLUSH);
    *next++ = part->index_size ? lima_command(LIMA_VS_SIGNAL) : lima_command(LIMA_VS_END_ARRAYS);
    queue->vertex_stream.next = next;
}

LIMA_INLINE void tile(struct lima_queue *queue, const struct part *part,
                      const struct lima_shaded *shaded)
{
    struct lima_bound *bound = &queue->bound;
    uint32_t address, *state = lima_allocate(queue, sizeof(bound->state), &address);
    uint64_t *next = reserve(queue, &queue->tiler_stream);
    if (!state || !next)
        return;
    if (bound->pipeline->varying_stride)
        lima_pack(bound->state, LIMA_STATE_VARYINGS, shaded->varyings);
    memcpy(state, bound->state, sizeof(bound->state));

    memcpy(next, bound->viewport, sizeof(bound->viewport));
    next += UTIL_COUNT(bound->viewport);
    if (!part->index_size)
        *next++ = lima_command(LIMA_PLBU_BEGIN_ARRAYS);
    *next++ = bound->setup | lima_bits(LIMA_PLBU_SETUP_INDEX_SHIFT, part->index_size / 2);
    *next++ = lima_command(LIMA_PLBU_STATE) | lima_bits(LIMA_PLBU_STATE_ADDRESS, address) |
              lima_bits(LIMA_PLBU_STATE_POSITIONS, shaded->positions);
    memcpy(next, bound->limits, sizeof(bound->limits));
    next += UTIL_COUNT(bound->limits);
    if (bound->size)
        *next++ = bound->size;
    uint64_t draw = lima_command(LIMA_PLBU_DRAW) | lima_bits(LIMA_PLBU_DRAW_COUNT, part->count) |
                    lima_bits(LIMA_PLBU_DRAW_MODE, bound->topology);
    if (part->index_size) {
        *next++ = lima_command(LIMA_PLBU_POSITIONS) |
                  lima_bits(LIMA_PLBU_POSITIONS_ADDRESS, shaded->positions);
        if (shaded->point_sizes)
            *next++ = lima_command(LIMA_PLBU_POINT_SIZES) |
                      lima_bits(LIMA_PLBU_POINT_SIZES_ADDRESS, shaded->point_sizes);
        *next++ =
            lima_command(LIMA_PLBU_INDICES) | lima_bits(LIMA_PLBU_INDICES_ADDRESS, part->indices);
        if (bound->pipeline->vertex->code)
            *next++ = lima_command(LIMA_PLBU_WAIT);
        *next++ = draw | lima_bits(LIMA_PLBU_DRAW_INDEXED, true) |
                  lima_bits(LIMA_PLBU_DRAW_START, part->min_index);
    } else {
        *next++ = draw;
        *next++ = lima_command(LIMA_PLBU_WAIT);
    }
    queue->tiler_stream.next = next;
}

LIMA_INLINE void draw_part(struct lima_queue *queue, const struct drm_draw_call *call,
                           const struct part *part)
{
    struct lima_bound *bound = &queue->bound;
    if (call->changes || part->first != bound->first || call->topology != bound->topology)
        lima_bind(queue, call, part->first);
    bool on_gpu = bound->pipeline->vertex->code;
    struct lima_shaded shaded;
    if (!place_outputs(queue, part->vertex_count,
                       on_gpu ? bound->pipeline->has_point_size : call->topology == DEVICE_POINTS,
                       &shaded))
        return;
    if (on_gpu)
        shade_on_gpu(queue, part, &shaded);
    else
        lima_shade_on_cpu(queue, call, &shaded, part->first, part->vertex_count, part->instance);
    tile(queue, part, &shaded);
    uint32_t heap = HEAP_FOR_DRAW + part->count * HEAP_FOR_VERTEX;
    if (UTIL_UNLIKELY(__builtin_sub_overflow(queue->heap_left, heap, &queue->heap_left)))
        queue->base.batch.full = true;
}

/* Gives the part indices of its own: the draw's, counted from its lowest, or consecutive ones. */
static bool write_indices(struct lima_queue *queue, const struct drm_draw_call *call,
                          struct part *part)
{
    part->index_size = part->vertex_count > UINT16_MAX ? sizeof(uint32_t) : sizeof(uint16_t);
    void *indices = lima_allocate(queue, part->count * part->index_size, &part->indices);
    for (uint32_t i = 0; indices && i < part->count; i++) {
        uint32_t index = call->index_size ? 0 : i;
        if (call->index_size)
            memcpy(&index, call->indices.bytes + (size_t)i * call->index_size, call->index_size);
        if (part->index_size == sizeof(uint16_t))
            ((uint16_t *)indices)[i] = (uint16_t)(index - part->min_index);
        else
            ((uint32_t *)indices)[i] = index - part->min_index;
    }
    part->min_index = 0;
    return indices;
}

/* Long arrays are cut up, or indexed if every primitive needs the first vertex. Vertices from the
 * CPU are indexed too, since the tiler takes arrays only straight from the vertex shader. Each
 * instance is a draw of its own, and a shader that reads its number runs on the CPU. */
__attribute__((noinline)) static void draw_in_parts(struct lima_queue *queue,
                                                    const struct drm_draw_call *call,
                                                    struct part part, bool on_gpu)
{
    enum device_topology topology = call->topology;
    bool cut = on_gpu && !part.index_size && topology != DEVICE_LINE_LOOP &&
               topology != DEVICE_TRIANGLE_FAN;
    uint32_t shared = topology == DEVICE_TRIANGLE_STRIP ? 2 : topology == DEVICE_LINE_STRIP;
    if (UTIL_MAX(part.count, part.vertex_count) > LONGEST_DRAW)
        queue->base.batch.failed = true;
    else if (!cut && !write_indices(queue, call, &part))
        return;
    for (uint32_t left = part.count; left > shared && !queue->base.batch.failed;) {
        if (cut)
            part.count = part.vertex_count = UTIL_MIN(left, (uint32_t)LONGEST_PART);
        draw_part(queue, call, &part);
        left -= part.count - shared;
        part.first += part.count - shared;
    }
}

void lima_draw(struct drm_queue *base, const struct drm_draw_call *call)
{
    struct lima_queue *queue = lima_queue(base);
    const struct lima_pipeline *pipeline = call->pipeline->prepared;
    struct part part = {call->first, call->count, call->count, 0, 0, 0, 0};
    bool plain = part.count <= LONGEST_ARRAYS && pipeline->vertex->code;
    if (call->index_size) {
        part = (struct part){call->first + call->min_index,
                             call->max_index - call->min_index + 1,
                             call->count,
                             call->index_size,
                             (uint32_t)call->indices.address,
                             call->min_index,
                             0};
        plain = call->max_index < LONGEST_DRAW && part.count <= LONGEST_DRAW;
    }
    if (plain && call->instances == 1) {
        draw_part(queue, call, &part);
        return;
    }
    for (; part.instance < call->instances && !base->batch.failed; part.instance++)
        draw_in_parts(queue, call, part, pipeline->vertex->code);
}
