/* Brings the queue's draw call up to date, as far as the draw differs from the last. */
#include "drm/family.h"

#include <stdatomic.h>
#include <string.h>

static void bind_pipeline(struct drm_queue *queue, const struct device_pipeline *pipeline)
{
    const struct device_pipeline_state *state = &pipeline->state;
    const struct compiler_depth_stencil *tests = &state->depth_stencil;
    queue->call.pipeline = pipeline;
    if (queue->program != pipeline->program) {
        device_program_unref(queue->program);
        queue->program = device_program_ref(pipeline->program);
    }
    queue->writes = tests->depth_test && tests->depth_write ? DEVICE_DEPTH : 0;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        if (state->targets[i].format && state->targets[i].write_mask)
            queue->writes |= DEVICE_COLOR << i;
    for (unsigned side = 0; tests->stencil_test && side < 2; side++) {
        const struct compiler_stencil *stencil = &tests->stencil[side];
        if (stencil->fail || stencil->depth_fail || stencil->pass)
            queue->writes |= DEVICE_STENCIL;
    }
    queue->uses = queue->writes | (tests->depth_test ? DEVICE_DEPTH : 0) |
                  (tests->stencil_test ? DEVICE_STENCIL : 0);
}

static void bind_dynamic(struct drm_queue *queue, const struct device_dynamic_state *source)
{
    struct drm_batch *batch = &queue->batch;
    struct device_dynamic_state *dynamic = &queue->call.dynamic;
    struct device_rect *scissor = &dynamic->scissor, *viewport = &dynamic->viewport;
    *dynamic = *source;
    *scissor = device_intersect(*scissor, *viewport);
    if (!scissor->width || !scissor->height) {
        scissor->width = 0;
        return;
    }
    if (batch->top_down) {
        scissor->y = (int32_t)batch->height - scissor->y - scissor->height;
        viewport->y = (int32_t)batch->height - viewport->y;
        viewport->height = -viewport->height;
        dynamic->front_clockwise = !dynamic->front_clockwise;
    }
    batch->bounds = device_unite(batch->bounds, *scissor);
}

static bool is_attached(const struct drm_batch *batch, const struct drm_resource *resource)
{
    bool attached = batch->depth_stencil.resource == resource;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        attached |= batch->colors[i].resource == resource;
    return attached;
}

static void bind_textures(struct drm_queue *queue, const struct device_pipeline *pipeline,
                          const struct device_bindings *bindings)
{
    queue->samples_target = false;
    util_for_each_bit (slot, device_samplers_read(pipeline->program)) {
        struct device_resource *bound = bindings->textures[slot].resource;
        struct drm_texture *texture = &queue->call.textures[slot];
        *texture = (struct drm_texture){0};
        if (bound && pipeline->state.samplers[slot].format) {
            texture->resource = drm_resource(bound);
            texture->data = drm_use_resource(queue, drm_resource(bound), DRM_READ);
            queue->samples_target |= is_attached(&queue->batch, texture->resource);
        }
    }
}

static void bind_uniforms(struct drm_queue *queue, const struct device_bindings *bindings)
{
    struct compiler_uniforms *uniforms = &queue->call.uniforms;
    _Static_assert(sizeof(uniforms->buffers) == sizeof(bindings->uniforms), "they have one form");
    memcpy(uniforms->buffers, bindings->uniforms, sizeof(uniforms->buffers));
}

static enum device_result bind(struct drm_queue *queue, const struct device_draw *draw)
{
    struct drm_draw_call *call = &queue->call;
    bool is_open = queue->batch.attached && !drm_queue_is_lost(queue);
    enum device_result result = is_open ? DEVICE_OK : drm_queue_open(queue);
    if (result != DEVICE_OK)
        return result;
    call->changes |= draw->changes | queue->stale;
    queue->stale = 0;
    uint32_t rebound = call->changes;
    if (call->pipeline != draw->pipeline) {
        rebound |= call->pipeline ? 0 : DEVICE_CHANGED_ALL;
        result = drm_pipeline_prepare(queue->device, draw->pipeline);
        if (result != DEVICE_OK)
            return result;
        bind_pipeline(queue, draw->pipeline);
        call->new_pipeline = true;
        call->changes = DEVICE_CHANGED_ALL;
    }
    uint32_t renames = atomic_load_explicit(&queue->device->renames, memory_order_relaxed);
    if (renames != queue->renames) {
        queue->renames = renames;
        call->changes |= DEVICE_CHANGED_ATTRIBUTES | DEVICE_CHANGED_TEXTURES;
        rebound |= DEVICE_CHANGED_ATTRIBUTES;
    }
    if (rebound & DEVICE_CHANGED_DYNAMIC)
        bind_dynamic(queue, &draw->bindings->dynamic);
    if (call->changes & DEVICE_CHANGED_UNIFORMS)
        bind_uniforms(queue, draw->bindings);
    if (call->changes & DEVICE_CHANGED_TEXTURES)
        bind_textures(queue, draw->pipeline, draw->bindings);
    if (rebound & DEVICE_CHANGED_ATTRIBUTES)
        drm_bind_attributes(queue, draw);
    return DEVICE_OK;
}

/* The changes of a draw that is skipped stay in the call, for the next. */
enum device_result drm_queue_draw(struct device_queue *base, const struct device_draw *draw)
{
    struct drm_queue *queue = drm_queue(base);
    struct drm_batch *batch = &queue->batch;
    enum device_result result = bind(queue, draw);
    /* A texture shows what has been stored, and not what is in the tiles. */
    if (result == DEVICE_OK && queue->samples_target && batch->written) {
        result = drm_queue_submit(queue, 0);
        if (result == DEVICE_OK)
            result = bind(queue, draw);
    }
    if (result != DEVICE_OK)
        return result;
    if (!batch->failed && queue->writes && queue->call.dynamic.scissor.width &&
        drm_place_vertices(queue, draw) && !batch->failed) {
        queue->device->family->draw(queue, &queue->call);
        queue->call.new_pipeline = false;
        queue->call.changes = 0;
        batch->draw_count++;
        batch->used |= queue->uses & batch->present;
        batch->written |= queue->writes & batch->present;
    }
    return batch->full || batch->failed ? drm_queue_submit(queue, 0) : DEVICE_OK;
}

/* A grid is a job of its own, so it sees all earlier work, and later work sees its results. */
enum device_result drm_queue_dispatch(struct device_queue *base,
                                      const struct device_dispatch *dispatch)
{
    struct drm_queue *queue = drm_queue(base);
    enum device_result result = drm_pipeline_prepare(queue->device, dispatch->pipeline);
    if (result == DEVICE_OK)
        result = drm_queue_submit(queue, 0);
    if (result == DEVICE_OK)
        result = drm_queue_begin(queue);
    if (result != DEVICE_OK)
        return result;
    struct drm_span buffers[DEVICE_MAX_STORAGE_BUFFERS] = {0};
    for (unsigned i = 0; i < DEVICE_MAX_STORAGE_BUFFERS; i++) {
        if (!dispatch->buffers[i])
            continue;
        struct drm_resource *buffer = drm_resource(dispatch->buffers[i]);
        buffers[i] = drm_use_resource(queue, buffer, DRM_READ | DRM_WRITE);
        buffer->filled = buffers[i].size;
        buffer->writes++;
        buffer->version = ++queue->device->versions;
    }
    queue->call.pipeline = dispatch->pipeline;
    bind_uniforms(queue, dispatch->bindings);
    bind_textures(queue, dispatch->pipeline, dispatch->bindings);
    bool fits = queue->batch.acts =
        queue->device->family->dispatch(queue, &queue->call, dispatch, buffers);
    result = drm_queue_submit(queue, 0);
    return fits ? result : DEVICE_DOES_NOT_FIT;
}
