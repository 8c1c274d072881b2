/* A clear is a load operation where it can be, or else a command, or else a drawn rectangle. */
#include "drm/family.h"

enum { DEPTH_STENCIL = DEVICE_DEPTH | DEVICE_STENCIL, ALL_CHANNELS = 0xf };

static enum device_result draw_rectangle(struct drm_queue *queue, const struct device_clear *clear)
{
    static const float corners[] = {-1, -1, 1, -1, -1, 1, 1, 1};
    const struct device_pass *pass = &queue->pass;
    struct device_pipeline_state state = {.attributes[0].count = 2, .samples = 1};
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++) {
        const struct device_resource *color = pass->colors[i].resource;
        if (!color)
            continue;
        state.targets[i].format = color->desc.format;
        state.targets[i].write_mask = clear->aspects & DEVICE_COLOR << i ? clear->color_mask : 0;
        state.samples = (uint8_t)color->desc.samples;
    }
    if (pass->depth_stencil.resource) {
        state.depth_format = pass->depth_stencil.resource->desc.format;
        state.samples = (uint8_t)pass->depth_stencil.resource->desc.samples;
    }
    if (clear->aspects & DEVICE_DEPTH) {
        state.depth_stencil.depth_test = state.depth_stencil.depth_write = true;
        state.depth_stencil.depth_compare = COMPILER_ALWAYS;
    }
    struct device_bindings bindings = {
        .dynamic = {.viewport = {0, 0, (int32_t)pass->width, (int32_t)pass->height},
                    .scissor = clear->rect,
                    .depth_near = clear->depth,
                    .depth_far = clear->depth,
                    .line_width = 1,
                    .sample_mask = UINT8_MAX},
        .attributes[0] = {.data.memory = corners, .stride = 2 * sizeof(float)},
        .uniforms[0] = {&clear->color, sizeof(clear->color)},
    };
    for (unsigned side = 0; clear->aspects & DEVICE_STENCIL && side < 2; side++) {
        state.depth_stencil.stencil_test = true;
        state.depth_stencil.stencil[side] =
            (struct compiler_stencil){.compare = COMPILER_ALWAYS, .pass = COMPILER_STENCIL_REPLACE};
        bindings.dynamic.stencil[side].reference = clear->stencil;
        bindings.dynamic.stencil[side].write_mask = clear->stencil_mask;
    }
    struct device_draw draw = {
        .pipeline = drm_builtin_pipeline(queue->device, DRM_BUILTIN_FILL, &state),
        .bindings = &bindings,
        .changes = DEVICE_CHANGED_ALL,
        .topology = DEVICE_TRIANGLE_STRIP,
        .count = 4,
    };
    enum device_result result =
        draw.pipeline ? drm_queue_draw(&queue->base, &draw) : DEVICE_OUT_OF_MEMORY;
    queue->stale = DEVICE_CHANGED_ALL;
    return result;
}

static enum device_result clear_now(struct drm_queue *queue, const struct device_clear *clear)
{
    struct drm_batch *batch = &queue->batch;
    struct device_clear stored = *clear, rest = *clear;
    stored.aspects &= batch->present;
    if (batch->top_down)
        stored.rect.y = (int32_t)batch->height - clear->rect.y - clear->rect.height;
    rest.aspects = queue->device->family->clear(queue, &stored);
    batch->used |= stored.aspects;
    batch->written |= stored.aspects;
    if (rest.aspects)
        return draw_rectangle(queue, &rest);
    return batch->full || batch->failed ? drm_queue_submit(queue, 0) : DEVICE_OK;
}

/* The aspects that the clear replaces everywhere, and that nothing has needed so far. */
static uint32_t replaced_aspects(const struct drm_batch *batch, const struct device_clear *clear)
{
    if ((uint32_t)clear->rect.width < batch->width || (uint32_t)clear->rect.height < batch->height)
        return 0;
    uint32_t masked = (clear->color_mask == ALL_CHANNELS ? 0 : DEVICE_ALL_COLORS) |
                      (clear->stencil_mask == UINT8_MAX ? 0 : DEVICE_STENCIL);
    return clear->aspects & batch->present & ~masked & ~batch->used;
}

enum device_result drm_queue_clear(struct device_queue *base, const struct device_clear *clear)
{
    struct drm_queue *queue = drm_queue(base);
    struct drm_batch *batch = &queue->batch;
    enum device_result result = drm_queue_open(queue);
    if (result != DEVICE_OK)
        return result;
    uint32_t replaced = replaced_aspects(batch, clear);
    const struct drm_family *family = queue->device->family;
    if (!family->clears_on_load) {
        batch->cleared |= replaced;
        return queue->device->family->clear ? clear_now(queue, clear)
                                            : draw_rectangle(queue, clear);
    }

    /* Half of a packed image cannot be cleared while the other half is loaded. */
    if (batch->present & DEPTH_STENCIL & ~(replaced | batch->cleared | queue->pass.undefined))
        replaced &= ~(uint32_t)DEPTH_STENCIL;
    batch->cleared |= replaced;
    util_for_each_bit (i, replaced & DEVICE_ALL_COLORS) {
        batch->clear_colors[i] = clear->color;
        if (family->clears_to &&
            !family->clears_to(batch->colors[i].resource->layout.format, &clear->color))
            replaced &= ~(1U << i);
    }
    if (replaced & DEVICE_DEPTH)
        batch->clear_depth = clear->depth;
    if (replaced & DEVICE_STENCIL)
        batch->clear_stencil = clear->stencil;
    if (replaced)
        batch->bounds = clear->rect;
    batch->written |= replaced;
    struct device_clear rest = *clear;
    rest.aspects &= ~replaced;
    return rest.aspects ? draw_rectangle(queue, &rest) : DEVICE_OK;
}
