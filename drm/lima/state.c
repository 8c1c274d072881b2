/* Repacks what a draw has changed. What is left for every draw is in draw.c. */
#include "drm/lima/lima.h"

void lima_pack_viewport(uint64_t commands[4], float x0, float x1, float y0, float y1)
{
    commands[0] = lima_command(LIMA_PLBU_VIEWPORT_X0) | drm_float_bits(x0);
    commands[1] = lima_command(LIMA_PLBU_VIEWPORT_X1) | drm_float_bits(x1);
    commands[2] = lima_command(LIMA_PLBU_VIEWPORT_Y0) | drm_float_bits(y0);
    commands[3] = lima_command(LIMA_PLBU_VIEWPORT_Y1) | drm_float_bits(y1);
}

static void pack_dynamic_state(uint32_t *words, const struct device_dynamic_state *dynamic,
                               float near, float far)
{
    memset(words, 0, LIMA_STATE_WORDS * sizeof(*words));
    lima_pack(words, LIMA_STATE_BLEND_RED, lima_unorm(dynamic->blend_color[0], UINT8_MAX));
    lima_pack(words, LIMA_STATE_BLEND_GREEN, lima_unorm(dynamic->blend_color[1], UINT8_MAX));
    lima_pack(words, LIMA_STATE_BLEND_BLUE, lima_unorm(dynamic->blend_color[2], UINT8_MAX));
    lima_pack(words, LIMA_STATE_BLEND_ALPHA, lima_unorm(dynamic->blend_color[3], UINT8_MAX));
    lima_pack(words, LIMA_STATE_IGNORE_NEAR, near == 0);
    lima_pack(words, LIMA_STATE_IGNORE_FAR, far == 1);
    lima_pack(words, LIMA_STATE_NEAR, lima_unorm(near, UINT16_MAX));
    lima_pack(words, LIMA_STATE_FAR, lima_unorm(far, UINT16_MAX));
    lima_pack(words, LIMA_STATE_FRONT_REFERENCE, dynamic->stencil[0].reference);
    lima_pack(words, LIMA_STATE_FRONT_READ_MASK, dynamic->stencil[0].compare_mask);
    lima_pack(words, LIMA_STATE_FRONT_WRITE_MASK, dynamic->stencil[0].write_mask);
    lima_pack(words, LIMA_STATE_BACK_REFERENCE, dynamic->stencil[1].reference);
    lima_pack(words, LIMA_STATE_BACK_READ_MASK, dynamic->stencil[1].compare_mask);
    lima_pack(words, LIMA_STATE_BACK_WRITE_MASK, dynamic->stencil[1].write_mask);
    lima_pack(words, LIMA_STATE_SAMPLE_MASK, dynamic->sample_mask % (1U << LIMA_SAMPLES));
    /* The hardware's y points down, so its clockwise is the opposite. */
    lima_pack(words, LIMA_STATE_FRONT_ANTICLOCKWISE, dynamic->front_clockwise);
}

static void bind_dynamic(struct lima_queue *queue, const struct device_dynamic_state *dynamic)
{
    struct lima_bound *bound = &queue->bound;
    struct compiler_uniforms *uniforms = &queue->base.call.uniforms;
    const struct device_rect *scissor = &dynamic->scissor;
    memcpy(&bound->dynamic, dynamic, sizeof(*dynamic));
    drm_viewport(dynamic, uniforms->viewport_scale, uniforms->viewport_offset);

    /* Depth is clipped after the viewport, so rounding could leave nothing of an empty range. */
    bool empty = dynamic->depth_near == dynamic->depth_far;
    float near = empty ? 0 : UTIL_MIN(dynamic->depth_near, dynamic->depth_far);
    float far = empty ? 1 : UTIL_MAX(dynamic->depth_near, dynamic->depth_far);
    pack_dynamic_state(bound->dynamic_state, dynamic, near, far);
    bound->limits[0] = lima_command(LIMA_PLBU_SCISSOR) |
                       lima_bits(LIMA_PLBU_SCISSOR_FIRST_X, scissor->x) |
                       lima_bits(LIMA_PLBU_SCISSOR_FIRST_Y, scissor->y) |
                       lima_bits(LIMA_PLBU_SCISSOR_LAST_X, scissor->x + scissor->width - 1) |
                       lima_bits(LIMA_PLBU_SCISSOR_LAST_Y, scissor->y + scissor->height - 1);
    bound->limits[1] = lima_command(LIMA_PLBU_UNKNOWN_10A);
    bound->limits[2] = lima_command(LIMA_PLBU_NEAR) | drm_float_bits(near);
    bound->limits[3] = lima_command(LIMA_PLBU_FAR) | drm_float_bits(far);

    bool front = dynamic->cull & DEVICE_CULL_FRONT, back = dynamic->cull & DEVICE_CULL_BACK;
    bound->cull =
        lima_bits(LIMA_PLBU_SETUP_CULL_CLOCKWISE, dynamic->front_clockwise ? back : front) |
        lima_bits(LIMA_PLBU_SETUP_CULL_ANTICLOCKWISE, dynamic->front_clockwise ? front : back);
}

/* What follows from the pipeline, the dynamic state and the kind of primitive together. */
static void bind_primitive(struct lima_queue *queue, enum device_topology topology)
{
    struct lima_bound *bound = &queue->bound;
    const struct lima_pipeline *pipeline = bound->pipeline;
    const struct device_dynamic_state *dynamic = &bound->dynamic;
    uint32_t primitive = topology >= DEVICE_TRIANGLES ? LIMA_PRIMITIVE_TRIANGLES
                         : topology >= DEVICE_LINES   ? LIMA_PRIMITIVE_LINES
                                                      : LIMA_PRIMITIVE_POINTS;
    bound->topology = topology;
    for (unsigned i = 0; i < LIMA_STATE_WORDS; i++)
        bound->state[i] = pipeline->state[i] | bound->dynamic_state[i];
    lima_pack(bound->state, LIMA_STATE_PRIMITIVE, primitive);
    if (primitive == LIMA_PRIMITIVE_TRIANGLES &&
        (dynamic->offset_factor != 0 || dynamic->offset_units != 0)) {
        lima_pack_float(bound->state, LIMA_STATE_OFFSET_FACTOR, dynamic->offset_factor);
        lima_pack_float(bound->state, LIMA_STATE_OFFSET_UNITS, dynamic->offset_units);
    }

    bool is_line = primitive == LIMA_PRIMITIVE_LINES;
    bool sized = is_line || (primitive == LIMA_PRIMITIVE_POINTS && !pipeline->has_point_size &&
                             pipeline->vertex->code);
    bound->size =
        !sized ? 0
               : lima_command(LIMA_PLBU_SIZE) | drm_float_bits(is_line ? dynamic->line_width : 1);
    bound->setup = lima_command(LIMA_PLBU_SETUP) | lima_bits(LIMA_PLBU_SETUP_UNKNOWN_13, true) |
                   lima_bits(LIMA_PLBU_SETUP_FIXED_SIZE, sized) | bound->cull;

    /* The tiler drops a line whose axis is outside the viewport, however wide it is. */
    const float *middle = queue->base.call.uniforms.viewport_offset,
                *scale = queue->base.call.uniforms.viewport_scale;
    float margin = is_line && dynamic->line_width > 1 ? dynamic->line_width / 2 : 0;
    float across = scale[0] + margin, down = __builtin_fabsf(scale[1]) + margin;
    lima_pack_viewport(bound->viewport, middle[0] - across, middle[0] + across, middle[1] - down,
                       middle[1] + down);
}

static void write_vertex_uniforms(struct lima_queue *queue, const struct compiler_mali_code *code)
{
    uint32_t address, count = UTIL_MAX(code->constant_count, 1U);
    uint32_t *words = lima_allocate(queue, count * 4 * sizeof(*words), &address);
    if (words)
        compiler_mali_vertex_constants(code, &queue->base.call.uniforms, words);
    queue->bound.uniforms = lima_command(LIMA_VS_UNIFORMS) |
                            lima_bits(LIMA_VS_UNIFORMS_ADDRESS, address) |
                            lima_bits(LIMA_VS_UNIFORMS_COUNT, count);
}

/* The state names a table, whose one entry has the values' address. */
static uint32_t write_fragment_uniforms(struct lima_queue *queue,
                                        const struct compiler_mali_code *code)
{
    uint32_t address, size = LIMA_ALIGNMENT + code->constant_count * 4 * sizeof(uint16_t);
    uint32_t *table = lima_allocate(queue, size, &address);
    if (table) {
        *table = address + LIMA_ALIGNMENT;
        compiler_mali_fragment_constants(code, &queue->base.call.uniforms,
                                         (uint16_t *)table + LIMA_ALIGNMENT / sizeof(uint16_t));
    }
    return address;
}

/* The vertex shader has no first vertex: each array starts at it. */
static void write_attributes(struct lima_queue *queue, const struct drm_draw_call *call,
                             const struct compiler_mali_code *code, uint32_t first)
{
    uint32_t address, count = UTIL_MAX(code->vertex.attribute_count, 1U);
    uint64_t *table = lima_allocate(queue, count * sizeof(*table), &address);
    if (!table)
        return;
    if (!code->vertex.attribute_count)
        *table = lima_bits(LIMA_ARRAY_ADDRESS, address);
    for (uint32_t i = 0; i < code->vertex.attribute_count; i++) {
        const struct drm_attribute *array = &call->attributes[code->vertex.attributes[i]];
        table[i] =
            queue->bound.pipeline->attributes[i] | lima_bits(LIMA_ARRAY_STRIDE, array->stride) |
            lima_bits(LIMA_ARRAY_ADDRESS, (uint32_t)array->data.address + first * array->stride);
    }
    queue->bound.attributes = lima_command(LIMA_VS_ATTRIBUTES) |
                              lima_bits(LIMA_VS_ATTRIBUTES_ADDRESS, address) |
                              lima_bits(LIMA_VS_ATTRIBUTES_COUNT, count);
}

static void bind_pipeline(struct lima_queue *queue, const struct lima_pipeline *pipeline)
{
    queue->bound.pipeline = pipeline;
    queue->bound.fragment_uniforms = queue->bound.textures = 0;
    drm_use(&queue->base, pipeline->fragment->memory, DRM_READ);
    if (pipeline->vertex->memory)
        drm_use(&queue->base, pipeline->vertex->memory, DRM_READ);
    queue->stack_size = UTIL_MAX(queue->stack_size, pipeline->fragment->code->fragment.stack_size);
}

void lima_bind(struct lima_queue *queue, const struct drm_draw_call *call, uint32_t first)
{
    struct lima_bound *bound = &queue->bound;
    uint32_t changes = call->changes;
    if (changes & DEVICE_CHANGED_DYNAMIC) {
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false difference is harmless */
        if (!bound->pipeline || memcmp(&bound->dynamic, &call->dynamic, sizeof(call->dynamic)) != 0)
            bind_dynamic(queue, &call->dynamic);
        else if (!call->new_pipeline)
            changes &= ~(uint32_t)DEVICE_CHANGED_DYNAMIC;
    }
    if (call->new_pipeline)
        bind_pipeline(queue, call->pipeline->prepared);
    if (changes & DEVICE_CHANGED_DYNAMIC || call->topology != bound->topology)
        bind_primitive(queue, call->topology);

    const struct compiler_mali_code *vertex = bound->pipeline->vertex->code;
    const struct compiler_mali_code *fragment = bound->pipeline->fragment->code;
    if (changes & (DEVICE_CHANGED_UNIFORMS | DEVICE_CHANGED_DYNAMIC) && vertex)
        write_vertex_uniforms(queue, vertex);
    if (changes & DEVICE_CHANGED_UNIFORMS && fragment->constant_count)
        bound->fragment_uniforms = write_fragment_uniforms(queue, fragment);
    if (changes & DEVICE_CHANGED_TEXTURES && fragment->fragment.sampler_count)
        bound->textures = lima_write_textures(queue, call);
    lima_pack(bound->state, LIMA_STATE_UNIFORMS, bound->fragment_uniforms);
    lima_pack(bound->state, LIMA_STATE_TEXTURES, bound->textures);
    if (vertex && (changes & DEVICE_CHANGED_ATTRIBUTES || first != bound->first))
        write_attributes(queue, call, vertex, first);
    bound->first = first;
}
