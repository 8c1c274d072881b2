/* Recording a draw: a copy of whatever state has changed, and chunks of its primitives. */
#include "device/vertex_stage.h"
#include "soft/queue.h"

#include <string.h>

enum {
    CHUNK_PRIMITIVES = 512,
    MOST_STATE_BYTES = 32 << 20,
    /* The clipper cuts a little inside the guard band, so that rounding cannot leave it. */
    GUARD_MARGIN = 100,
};

static void set_view(struct soft_dynamic *to, const struct device_dynamic_state *from)
{
    const int32_t start[] = {from->viewport.x, from->viewport.y};
    const int32_t size[] = {from->viewport.width, from->viewport.height};
    const struct device_rect *scissor = &from->scissor;
    to->scissor =
        (struct soft_bounds){{scissor->x, scissor->y},
                             {scissor->x + scissor->width - 1, scissor->y + scissor->height - 1}};
    for (unsigned i = 0; i < 2; i++) {
        float scale = (float)size[i] / 2, offset = (float)start[i] + scale;
        to->kernel.viewport_scale[i] = scale;
        to->kernel.viewport_offset[i] = offset;
        float reach = KERNEL_GUARD_BAND - GUARD_MARGIN, centre = KERNEL_MAX_SIZE / 2.0F - offset;
        to->guard_low[i] = (centre - reach) / scale;
        to->guard_high[i] = (centre + reach) / scale;
        int64_t end = (int64_t)start[i] + size[i] - 1;
        to->in_view.low[i] = UTIL_CLAMP(start[i], to->scissor.low[i], KERNEL_MAX_SIZE);
        to->in_view.high[i] = (int32_t)UTIL_CLAMP(end, -1, to->scissor.high[i]);
    }
    to->kernel.viewport_scale[2] = (from->depth_far - from->depth_near) / 2;
    to->kernel.viewport_offset[2] = (from->depth_far + from->depth_near) / 2;
}

static const struct soft_dynamic *copy_dynamic(struct soft_queue *queue,
                                               const struct device_dynamic_state *from)
{
    const struct soft_pass *pass = &queue->pass;
    struct soft_dynamic *to = soft_allocate(&queue->memory, sizeof(*to));
    if (!to)
        return NULL;
    /* A unit is two steps, because depths one step apart can round to the same even value. Depth is
     * interpolated in floats, which near 1 cannot tell a step of 2^-24 from rounding. */
    unsigned depth_bits = 22;
    if (pass->present & 1U << SOFT_DEPTH)
        depth_bits =
            UTIL_CLAMP(util_format_info(pass->attachments[SOFT_DEPTH].surface.format)->depth_bits,
                       2U, 24U) -
            1;
    *to = (struct soft_dynamic){
        .kernel.height = (float)pass->desc.height,
        .offset_factor = from->offset_factor,
        .offset_constant = from->offset_units / (float)((1U << depth_bits) - 1),
        .line_width = UTIL_CLAMP(from->line_width, 1.0F, (float)SOFT_MAX_LINE_WIDTH),
        .cull = from->cull,
        .sample_mask = from->sample_mask,
        .front_clockwise = from->front_clockwise,
    };
    set_view(to, from);
    for (unsigned i = 0; i < 4; i++) {
        to->kernel.blend_color[i] = from->blend_color[i];
        to->kernel.blend_bytes |=
            (uint32_t)(UTIL_CLAMP(from->blend_color[i], 0.0F, 1.0F) * 255 + 0.5F) << 8 * i;
    }
    for (unsigned i = 0; i < 2; i++)
        to->kernel.stencil[i] = (struct kernel_stencil){
            from->stencil[i].reference, from->stencil[i].compare_mask, from->stencil[i].write_mask};
    return to;
}

static const void *copy_uniforms(struct soft_queue *queue, const struct device_draw *draw)
{
    const struct kernel_interface *interface = &draw->pipeline->program->interface;
    uint32_t total = interface->uniform_offsets[COMPILER_MAX_UNIFORM_BUFFERS];
    char *copy = soft_allocate(&queue->memory, total);
    for (unsigned i = 0; copy && interface->uniform_offsets[i] < total; i++)
        device_copy_uniforms(interface, i, draw->bindings->uniforms[i].data,
                             draw->bindings->uniforms[i].size, copy);
    return copy;
}

static const struct sampler_texture *copy_textures(struct soft_queue *queue,
                                                   const struct device_draw *draw)
{
    const struct device_program *program = draw->pipeline->program;
    uint32_t slots = device_samplers_read(program);
    size_t count = slots ? 32 - (size_t)__builtin_clz(slots) : 0;
    struct sampler_texture *table = soft_allocate(&queue->memory, count * sizeof(*table));
    if (!table)
        return NULL;
    queue->feedback = false;
    util_for_each_bit (slot, slots) {
        struct device_resource *resource = draw->bindings->textures[slot].resource;
        if (!resource) {
            table[slot] = (struct sampler_texture){0};
            continue;
        }
        struct soft_use *use = soft_uses_add(&queue->uses, resource);
        if (!use)
            return NULL;
        use->sampled = true;
        table[slot] = soft_resource(resource)->texture;
        queue->vertices_sample_import |=
            soft_resource(resource)->dma_buf >= 0 &&
            program->source->samplers_read[COMPILER_VERTEX] >> slot & 1;
        queue->feedback |= soft_is_attached(&queue->pass, resource);
    }
    return table;
}

static bool hold_pipeline(struct soft_queue *queue, struct device_pipeline *pipeline,
                          struct soft_shading *shading)
{
    struct soft_held_pipeline *held = soft_allocate(&queue->memory, sizeof(*held));
    if (!held)
        return false;
    *held = (struct soft_held_pipeline){queue->pipelines, pipeline};
    queue->pipelines = held;
    device_program_ref(pipeline->program);

    const struct compiler_kernel_key *key =
        (const void *)pipeline->variants[COMPILER_FRAGMENT]->key;
    shading->pipeline = pipeline;
    shading->lanes = key->lanes;
    shading->reads = shading->writes = 0;
    shading->opaque =
        !key->depth_format && key->samples == 1 && !pipeline->program->interface.drops_fragments;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++) {
        if (key->targets[i].write_mask) {
            shading->writes |= 1U << i;
            shading->opaque &= key->targets[i].write_mask == 15 && !key->targets[i].blend;
        }
    }
    if (key->depth_stencil.depth_write || key->depth_stencil.stencil_test)
        shading->writes |= 1U << SOFT_DEPTH;
    shading->reads = shading->writes | (key->depth_format ? 1U << SOFT_DEPTH : 0);
    return true;
}

static bool update_shading(struct soft_queue *queue, const struct device_draw *draw)
{
    const struct soft_shading *previous = queue->shading;
    bool same_pipeline = previous && previous->pipeline == draw->pipeline;
    uint32_t changes = same_pipeline ? draw->changes : DEVICE_CHANGED_ALL;
    if (changes & DEVICE_CHANGED_ATTRIBUTES)
        queue->attributes = NULL;
    if (!(changes & ~DEVICE_CHANGED_ATTRIBUTES))
        return true;

    queue->shading = NULL;
    struct soft_shading *shading = soft_allocate(&queue->memory, sizeof(*shading));
    if (!shading)
        return false;
    if (same_pipeline)
        *shading = *previous;
    else if (!hold_pipeline(queue, draw->pipeline, shading))
        return false;
    if (changes & DEVICE_CHANGED_DYNAMIC)
        shading->dynamic = copy_dynamic(queue, &draw->bindings->dynamic);
    if (changes & DEVICE_CHANGED_UNIFORMS)
        shading->kernel.uniforms = copy_uniforms(queue, draw);
    if (changes & DEVICE_CHANGED_TEXTURES)
        shading->kernel.textures = copy_textures(queue, draw);
    if (!shading->dynamic || !shading->kernel.uniforms || !shading->kernel.textures)
        return false;
    shading->kernel.state = &shading->dynamic->kernel;
    queue->shading = shading;
    return true;
}

static uint32_t count_primitives(enum device_topology topology, uint32_t vertices)
{
    switch (topology) {
    case DEVICE_POINTS:
        return vertices;
    case DEVICE_LINES:
        return vertices / 2;
    case DEVICE_LINE_LOOP:
        return vertices < 2 ? 0 : vertices;
    case DEVICE_LINE_STRIP:
        return vertices < 2 ? 0 : vertices - 1;
    case DEVICE_TRIANGLES:
        return vertices / 3;
    default:
        return vertices < 3 ? 0 : vertices - 2;
    }
}

static enum device_result add_chunks(struct soft_queue *queue, const struct soft_draw *draw,
                                     uint32_t instance)
{
    uint32_t total = count_primitives(draw->topology, draw->count);
    for (uint32_t first = 0, count; first < total; first += count) {
        count = UTIL_MIN(total - first, (uint32_t)CHUNK_PRIMITIVES);
        struct soft_chunk *chunk = soft_add_chunk(queue);
        if (!chunk)
            return DEVICE_OUT_OF_MEMORY;
        *chunk =
            (struct soft_chunk){.draw = draw, .first = first, .count = count, .instance = instance};
        queue->primitive_count += count;
        if (UTIL_UNLIKELY(queue->primitive_count >= queue->pass.primitive_limit)) {
            /* The round stays open, since the rest of this draw still reads its buffers. */
            uint32_t round = queue->round;
            enum device_result result = soft_render(queue, 0);
            queue->round = round;
            if (result != DEVICE_OK)
                return result;
        }
    }
    return DEVICE_OK;
}

enum device_result soft_draw(struct device_queue *base, const struct device_draw *draw)
{
    struct soft_queue *queue = soft_queue(base);
    enum device_result result = queue->lost ? DEVICE_LOST : DEVICE_OK;
    if (UTIL_UNLIKELY(queue->memory.held > MOST_STATE_BYTES))
        result = soft_finish(queue, 0);
    if (result != DEVICE_OK)
        return result;
    if (!update_shading(queue, draw))
        return DEVICE_OUT_OF_MEMORY;
    if (UTIL_UNLIKELY(queue->feedback) && (result = soft_render(queue, 0)) != DEVICE_OK)
        return result;

    struct soft_draw *recorded = soft_allocate(&queue->memory, sizeof(*recorded));
    if (!recorded)
        return DEVICE_OUT_OF_MEMORY;
    *recorded = (struct soft_draw){.shading = queue->shading,
                                   .first = draw->first,
                                   .count = draw->count,
                                   .topology = draw->topology,
                                   .index_size = (uint8_t)draw->index_size};
    if (!soft_bind_vertices(queue, draw, recorded))
        return DEVICE_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < UTIL_MAX(draw->instances, 1U) && result == DEVICE_OK; i++)
        result = add_chunks(queue, recorded, i);
    return result;
}
