/* One draw: the state that differs from what the job has written, and then its vertices. */
#include "drm/nouveau/nouveau.h"

enum { OFFSET_OF_TRIANGLES = 2 };

static void emit_pipeline(struct nouveau_queue *queue, const struct nouveau_pipeline *pipeline)
{
    nouveau_emit_programs(queue, pipeline);
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_PIPELINE_WORDS);
    for (unsigned run = 0; run < NOUVEAU_RUNS; run++) {
        if (queue->job.hashes[run] == pipeline->hashes[run])
            continue;
        uint32_t count = pipeline->starts[run + 1] - pipeline->starts[run];
        queue->job.hashes[run] = pipeline->hashes[run];
        memcpy(words, pipeline->words + pipeline->starts[run], count * sizeof(*words));
        words += count;
    }
    queue->cursor = words;
}

static uint32_t *put_viewport(uint32_t *words, const struct device_dynamic_state *dynamic)
{
    float near = dynamic->depth_near, far = dynamic->depth_far, scale[3], offset[3];
    drm_viewport(dynamic, scale, offset);
    PUT(3D_VIEWPORT, drm_float_bits(scale[0]), drm_float_bits(scale[1]), drm_float_bits(scale[2]),
        drm_float_bits(offset[0]), drm_float_bits(offset[1]), drm_float_bits(offset[2]));
    return PUT(3D_DEPTH_NEAR, drm_float_bits(UTIL_MIN(near, far)),
               drm_float_bits(UTIL_MAX(near, far)));
}

static uint32_t *put_settings(uint32_t *words, const struct device_dynamic_state *dynamic,
                              bool multisampled)
{
    static const uint32_t faces[] = {NOUVEAU_CULL_BACK, NOUVEAU_CULL_FRONT, NOUVEAU_CULL_BACK,
                                     NOUVEAU_CULL_BOTH};
    /* The hardware names a winding as it looks with row 0 at the top. */
    PUT(3D_CULL_ENABLE, dynamic->cull != 0,
        dynamic->front_clockwise ? NOUVEAU_FRONT_COUNTERCLOCKWISE : NOUVEAU_FRONT_CLOCKWISE,
        faces[dynamic->cull]);
    bool offset = dynamic->offset_factor != 0 || dynamic->offset_units != 0;
    PUT_AT(3D_OFFSET_ENABLE, OFFSET_OF_TRIANGLES, offset);
    if (offset) {
        PUT(3D_OFFSET_FACTOR, drm_float_bits(dynamic->offset_factor));
        PUT(3D_OFFSET_UNITS, drm_float_bits(2 * dynamic->offset_units));
    }
    PUT(3D_LINE_WIDTH, drm_float_bits(dynamic->line_width));
    const float *color = dynamic->blend_color;
    PUT(3D_BLEND_COLOR, drm_float_bits(color[0]), drm_float_bits(color[1]),
        drm_float_bits(color[2]), drm_float_bits(color[3]));
    for (unsigned side = 0; side < 2; side++)
        PUT_AT(3D_STENCIL_REF, side, dynamic->stencil[side].reference,
               dynamic->stencil[side].write_mask, dynamic->stencil[side].compare_mask);
    uint32_t mask = multisampled ? dynamic->sample_mask : UINT16_MAX;
    return PUT(3D_SAMPLE_MASK, mask, mask, mask, mask);
}

/* Whether these bytes differ from what the job has written. */
static inline bool differs(const struct nouveau_job *job,
                           const struct device_dynamic_state *dynamic, size_t start, size_t end)
{
    return !job->has_dynamic || memcmp((const char *)dynamic + start,
                                       (const char *)&job->dynamic + start, end - start) != 0;
}

#define CHANGED(first, last)                                                                       \
    differs(job, dynamic, offsetof(struct device_dynamic_state, first),                            \
            offsetof(struct device_dynamic_state, last) + sizeof(dynamic->last))

static void emit_dynamic(struct nouveau_queue *queue, const struct drm_draw_call *call)
{
    const struct device_dynamic_state *dynamic = &call->dynamic;
    const struct device_rect *scissor = &dynamic->scissor;
    struct nouveau_job *job = &queue->job;
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    if (CHANGED(viewport, viewport) || CHANGED(depth_near, depth_far))
        words = put_viewport(words, dynamic);
    if (CHANGED(scissor, scissor))
        PUT(3D_SCISSOR_HORIZ,
            PACK(3D_SCISSOR_HORIZ_MIN, scissor->x) |
                PACK(3D_SCISSOR_HORIZ_MAX, scissor->x + scissor->width),
            PACK(3D_SCISSOR_VERT_MIN, scissor->y) |
                PACK(3D_SCISSOR_VERT_MAX, scissor->y + scissor->height));
    if (CHANGED(offset_factor, sample_mask))
        words = put_settings(words, dynamic, call->pipeline->state.samples > 1);
    queue->cursor = words;
    job->dynamic = *dynamic;
    job->has_dynamic = true;
}

static void emit_arrays(struct nouveau_queue *queue, const struct drm_draw_call *call)
{
    struct nouveau_job *job = &queue->job;
    uint32_t read = call->pipeline->program->source->attributes_read;
    uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
    uint32_t unread = ~read & ((1U << COMPILER_MAX_ATTRIBUTES) - 1);
    util_for_each_bit (i, unread & ~job->idle_arrays) {
        PUT_AT(3D_ARRAY_FETCH, i, 0);
        job->arrays[i].data.address = 0;
    }
    job->idle_arrays = unread;
    util_for_each_bit (i, read) {
        const struct drm_attribute *array = &call->attributes[i];
        struct drm_attribute *known = &job->arrays[i];
        if (array->data.address == known->data.address && array->data.size == known->data.size &&
            array->stride == known->stride)
            continue;
        *known = *array;
        PUT_AT(3D_ARRAY_FETCH, i,
               FLAG(3D_ARRAY_FETCH_ENABLE) | PACK(3D_ARRAY_FETCH_STRIDE, array->stride),
               ADDRESS(array->data.address));
        PUT_AT(3D_ARRAY_LIMIT_HIGH, i, ADDRESS(array->data.address + array->data.size - 1));
    }
    queue->cursor = words;
}

/* Constants go through the channel, so that each draw in flight keeps its own. */
void nouveau_emit_constants(struct nouveau_queue *queue, const struct compiler_tesla_code *code,
                            const struct compiler_uniforms *uniforms)
{
    bool computes = code->stage == COMPILER_COMPUTE;
    uint32_t *words = nouveau_reserve(queue, code->constant_count + 4);
    PUT_TO(computes ? AT(COMPUTE_CB_POSITION, 0) : AT(3D_CB_POSITION, 0),
           PACK(3D_CB_POSITION_BUFFER, computes ? COMPILER_FRAGMENT : code->stage));
    words = nouveau_repeat(words, computes ? AT(COMPUTE_CB_DATA, 0) : AT(3D_CB_DATA, 0),
                           code->constant_count);
    queue->cursor = words + code->constant_count;
    compiler_tesla_constants(code, uniforms, words);
}

static void emit_uniforms(struct nouveau_queue *queue, const struct drm_draw_call *call)
{
    const struct nouveau_pipeline *pipeline = call->pipeline->prepared;
    for (uint32_t i = 0; i < pipeline->stage_count; i++)
        if (pipeline->stages[i].shader.code->constant_count)
            nouveau_emit_constants(queue, pipeline->stages[i].shader.code, &call->uniforms);
}

/* Indices are data of the command stream, in whole words. SETUP cuts off what is not wanted. */
static void emit_indices(struct nouveau_queue *queue, const struct drm_draw_call *call)
{
    if (call->index_size == 4) {
        nouveau_push_span(queue, AT(3D_ELEMENT_U32, 0), call->indices);
        return;
    }
    bool bytes = call->index_size == 1;
    uint32_t setup = bytes ? AT(3D_ELEMENT_U8_SETUP, 0) : AT(3D_ELEMENT_U16_SETUP, 0);
    uint32_t skipped = call->indices.address % 4, *words = queue->cursor;
    queue->cursor =
        PUT_TO(setup, call->count | (bytes ? PACK(3D_ELEMENT_U8_SETUP_SKIP, skipped)
                                           : PACK(3D_ELEMENT_U16_SETUP_SKIP, skipped / 2)));
    nouveau_push_span(queue, bytes ? AT(3D_ELEMENT_U8, 0) : AT(3D_ELEMENT_U16, 0),
                      (struct drm_span){call->indices.address - skipped,
                                        call->indices.bytes - skipped,
                                        call->indices.size + skipped});
    words = nouveau_reserve(queue, 2);
    queue->cursor = PUT_TO(setup, 0);
}

static void emit_vertices(struct nouveau_queue *queue, const struct drm_draw_call *call)
{
    _Static_assert((int)DEVICE_TRIANGLE_FAN == NOUVEAU_PRIMITIVE_TRIANGLE_FAN, "the same order");
    uint32_t begin = call->topology;
    if (begin >= DEVICE_LINES_ADJACENCY)
        begin += NOUVEAU_PRIMITIVE_LINES_ADJACENCY - DEVICE_LINES_ADJACENCY;
    uint32_t base = call->index_size ? call->first : 0;
    for (uint32_t left = call->instances; left; left--, begin |= FLAG(3D_BEGIN_NEXT_INSTANCE)) {
        uint32_t *words = nouveau_reserve(queue, 16);
        if (UTIL_UNLIKELY(base != queue->job.element_base))
            PUT(3D_ELEMENT_BASE, base);
        queue->job.element_base = base;
        PUT(3D_BEGIN, begin);
        if (call->index_size) {
            queue->cursor = words;
            emit_indices(queue, call);
            words = nouveau_reserve(queue, 2);
        } else {
            PUT(3D_VERTEX_FIRST, call->first, call->count);
        }
        queue->cursor = PUT(3D_END, 0);
    }
}

static void emit_state(struct nouveau_queue *queue, const struct drm_draw_call *call)
{
    const struct nouveau_pipeline *pipeline = call->pipeline->prepared;
    if (call->new_pipeline) {
        if (!queue->job.has_targets)
            nouveau_emit_attachments(queue);
        emit_pipeline(queue, pipeline);
    }
    if (call->changes & DEVICE_CHANGED_DYNAMIC)
        emit_dynamic(queue, call);
    if (call->changes & DEVICE_CHANGED_ATTRIBUTES)
        emit_arrays(queue, call);
    if (call->changes & DEVICE_CHANGED_TEXTURES && pipeline->sampler_count)
        nouveau_emit_textures(queue, call);
    nouveau_check_limits(queue);
}

void nouveau_draw(struct drm_queue *base, const struct drm_draw_call *call)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    const struct nouveau_pipeline *pipeline = call->pipeline->prepared;
    if (call->changes & ~(uint32_t)DEVICE_CHANGED_UNIFORMS)
        emit_state(queue, call);
    if (call->changes & DEVICE_CHANGED_UNIFORMS || pipeline->counts_vertices)
        emit_uniforms(queue, call);
    if (UTIL_UNLIKELY(queue->job.copied))
        nouveau_end_copies(queue);
    emit_vertices(queue, call);
}
