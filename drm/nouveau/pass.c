/*
 * A job's start and end, its targets, clears and resolves.
 *
 * A linear target cannot be drawn to beside any other attachment. It then gets a tiled shadow,
 * which is copied to it when the job ends.
 */
#include "drm/nouveau/nouveau.h"

enum { IDENTITY_MAP = 076543210, NULL_TARGET_WIDTH = 64, FOUR_SAMPLES = 2, ONE_LAYER = 1 };

void nouveau_begin(struct drm_queue *base)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    const struct nouveau_device *device = nouveau_device(base->device);
    /* The code that a dropped batch was to copy never arrived. */
    if (queue->unsubmitted)
        nouveau_forget_code(&queue->segment);
    queue->unsubmitted = true;
    queue->cursor = queue->end = queue->push_start = queue->overflow;
    queue->push_count = queue->piece_bytes = 0;
    memset(&queue->job, 0, offsetof(struct nouveau_job, descriptors));
    drm_use(base, device->fence, DRM_WRITE);
    drm_use(base, device->zeros, DRM_READ);
    drm_use(base, device->constants, DRM_READ | DRM_WRITE);
}

void nouveau_serialize(struct nouveau_queue *queue)
{
    uint32_t *words = nouveau_reserve(queue, 2);
    queue->cursor = PUT(ANY_SERIALIZE, 0);
}

void nouveau_end_copies(struct nouveau_queue *queue)
{
    uint32_t *words = nouveau_reserve(queue, 4);
    PUT(ANY_SERIALIZE, 0);
    queue->cursor = PUT(3D_TEX_CACHE_CTL, NOUVEAU_SETTING_TEX_CACHE_FLUSH);
    queue->job.copied = false;
}

static uint32_t *put_screen_scissor(uint32_t *words, struct device_rect rect)
{
    return PUT(3D_SCREEN_SCISSOR,
               PACK(3D_SCREEN_SCISSOR_START, rect.x) | PACK(3D_SCREEN_SCISSOR_SIZE, rect.width),
               PACK(3D_SCREEN_SCISSOR_START, rect.y) | PACK(3D_SCREEN_SCISSOR_SIZE, rect.height));
}

static struct device_rect whole(const struct drm_batch *batch)
{
    return (struct device_rect){0, 0, (int32_t)batch->width, (int32_t)batch->height};
}

/* Earlier work may have read or written these images in any way, so it must finish first. */
static void emit_targets(struct nouveau_queue *queue, struct device_rect area,
                         const struct nouveau_surface *colors, uint32_t count,
                         const struct nouveau_surface *zeta, bool multisampled)
{
    const struct drm_batch *batch = &queue->base.batch;
    nouveau_end_copies(queue);
    uint32_t *words = put_screen_scissor(nouveau_reserve(queue, NOUVEAU_ROOM), area);
    PUT(3D_VIEWPORT_HORIZ, PACK(3D_VIEWPORT_HORIZ_SIZE, area.width),
        PACK(3D_VIEWPORT_VERT_SIZE, area.height));
    PUT(3D_RT_CONTROL, PACK(3D_RT_CONTROL_COUNT, count) | PACK(3D_RT_CONTROL_MAP, IDENTITY_MAP));
    for (uint32_t i = 0; i < count; i++) {
        const struct nouveau_surface *color = &colors[i];
        uint32_t width = color->linear ? color->stride : color->width;
        PUT_AT(3D_RT_ADDRESS_HIGH, i, ADDRESS(color->address),
               nouveau_format(color->format)->target, color->tile_mode, 0);
        PUT_AT(3D_RT_HORIZ, i,
               (width ? width : NULL_TARGET_WIDTH) | PACK(3D_RT_HORIZ_LINEAR, color->linear),
               color->height);
    }
    PUT(3D_RT_ARRAY_MODE, count && colors->linear ? 0 : ONE_LAYER);
    PUT(3D_ZETA_ENABLE, zeta->address != 0);
    if (zeta->address) {
        PUT(3D_ZETA_ADDRESS, ADDRESS(zeta->address), nouveau_format(zeta->format)->target,
            zeta->tile_mode, 0);
        PUT(3D_ZETA_SIZE, zeta->width, zeta->height, FLAG(3D_RT_ARRAY_MODE_VOLUME) | ONE_LAYER);
    }
    PUT(3D_MULTISAMPLE_MODE, multisampled ? FOUR_SAMPLES : 0);
    PUT(3D_MULTISAMPLE_ENABLE, multisampled);
    PUT(3D_POINT_SPRITE_CTRL, PACK(3D_POINT_SPRITE_CTRL_FROM_TOP, batch->top_down));
    PUT(3D_ELEMENT_BASE, 0);
    queue->cursor = PUT(3D_VERTEX_ARRAY_FLUSH, 0);
    queue->job.element_base = 0;
    queue->job.has_targets = true;
    queue->job.has_dynamic = false;
}

/* The copy back covers the whole pass, so the shadow must hold all that is to be kept. */
static struct nouveau_surface make_shadow(struct nouveau_queue *queue,
                                          struct nouveau_surface linear, uint32_t aspect)
{
    struct drm_batch *batch = &queue->base.batch;
    struct drm_layout layout;
    struct nouveau_surface shadow = nouveau_shadow_of(linear, &layout);
    struct drm_memory *memory = drm_memory_create(queue->base.device, layout.size, layout.kind, 0);
    batch->failed |= !memory;
    if (!memory)
        return shadow;
    drm_use(&queue->base, memory, DRM_READ | DRM_WRITE);
    shadow.address = memory->address;
    drm_memory_unref(memory);
    if (!((batch->cleared | queue->base.pass.undefined) & aspect)) {
        nouveau_serialize(queue);
        nouveau_copy_rows(queue, &shadow, 0, 0, &linear, whole(batch));
    }
    return shadow;
}

void nouveau_emit_attachments(struct nouveau_queue *queue)
{
    const struct drm_batch *batch = &queue->base.batch;
    const struct drm_resource *any = batch->depth_stencil.resource;
    struct nouveau_surface colors[COMPILER_MAX_TARGETS] = {0};
    struct nouveau_surface zeta = nouveau_surface(&batch->depth_stencil, 0);
    uint32_t count = 0;
    util_for_each_bit (i, batch->present & DEVICE_ALL_COLORS) {
        colors[i] = nouveau_surface(&batch->colors[i], 0);
        if (colors[i].linear && batch->present != DEVICE_COLOR)
            colors[i] = queue->job.shadows[i] = make_shadow(queue, colors[i], DEVICE_COLOR << i);
        any = batch->colors[i].resource;
        count = i + 1;
    }
    emit_targets(queue, whole(batch), colors, count, &zeta, any && any->base.desc.samples > 1);
}

uint32_t nouveau_clear(struct drm_queue *base, const struct device_clear *clear)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    if (!queue->job.has_targets)
        nouveau_emit_attachments(queue);
    if (queue->job.copied)
        nouveau_end_copies(queue);
    uint32_t left = clear->stencil_mask == UINT8_MAX ? 0 : clear->aspects & DEVICE_STENCIL;
    uint32_t aspects = clear->aspects & ~left;
    uint32_t tests = PACK(3D_CLEAR_BUFFERS_DEPTH, (aspects & DEVICE_DEPTH) != 0) |
                     PACK(3D_CLEAR_BUFFERS_STENCIL, (aspects & DEVICE_STENCIL) != 0);
    const uint32_t *color = clear->color.u;
    uint32_t *words = put_screen_scissor(nouveau_reserve(queue, NOUVEAU_ROOM), clear->rect);
    PUT(3D_CLEAR_COLOR, color[0], color[1], color[2], color[3], drm_float_bits(clear->depth));
    PUT(3D_CLEAR_STENCIL, clear->stencil);
    util_for_each_bit (i, aspects & DEVICE_ALL_COLORS) {
        PUT(3D_CLEAR_BUFFERS, tests | PACK(3D_CLEAR_BUFFERS_CHANNELS, clear->color_mask) |
                                  PACK(3D_CLEAR_BUFFERS_TARGET, i));
        tests = 0;
    }
    if (tests)
        PUT(3D_CLEAR_BUFFERS, tests);
    queue->cursor = put_screen_scissor(words, whole(&base->batch));
    return left;
}

void nouveau_draw_copy(struct nouveau_queue *queue, const struct nouveau_surface *to,
                       struct device_rect area, const struct nouveau_surface *from,
                       struct device_rect rect)
{
    struct drm_device *device = queue->base.device;
    struct drm_resource image = {.base.desc = {.width = from->width,
                                               .height = from->height,
                                               .layers = 1,
                                               .levels = 1,
                                               .samples = 1},
                                 .version = ++device->versions,
                                 .layout = {.format = from->format,
                                            .tiling = from->linear ? 0 : from->tile_mode + 1,
                                            .levels[0].stride = from->stride}};
    struct device_pipeline_state state = {
        .attributes = {{.count = 2}, {.count = 2}},
        .samplers[0] = {.format = from->format,
                        .wrap = {COMPILER_WRAP_CLAMP_TO_EDGE, COMPILER_WRAP_CLAMP_TO_EDGE},
                        .min_filter = COMPILER_LINEAR,
                        .mag_filter = COMPILER_LINEAR},
        .targets[0] = {.format = to->format, .write_mask = 0xf},
        .samples = 1};
    /* One triangle, twice the size of the rectangle. */
    float s = (float)rect.x / (float)from->width, t = (float)rect.y / (float)from->height;
    const float corners[3][4] = {
        {-1, -1, s, t},
        {3, -1, (float)(rect.x + 2 * rect.width) / (float)from->width, t},
        {-1, 3, s, (float)(rect.y + 2 * rect.height) / (float)from->height}};
    uint64_t address = drm_upload(&queue->base, corners, sizeof(corners), 16);
    struct drm_draw_call call = {
        .pipeline = drm_builtin_pipeline(device, DRM_BUILTIN_COPY, &state),
        .new_pipeline = true,
        .changes = DEVICE_CHANGED_ALL,
        .dynamic = {.viewport = area, .scissor = area, .line_width = 1},
        .topology = DEVICE_TRIANGLES,
        .count = 3,
        .instances = 1,
        .attributes = {{{address, NULL, sizeof(corners)}, sizeof(*corners)},
                       {{address + 8, NULL, sizeof(corners) - 8}, sizeof(*corners)}},
        .textures[0] = {&image, {.address = from->address}}};
    queue->base.batch.failed |= !call.pipeline;
    if (queue->base.batch.failed)
        return;
    emit_targets(queue, (struct device_rect){0, 0, (int32_t)to->width, (int32_t)to->height}, to, 1,
                 &(struct nouveau_surface){0}, false);
    nouveau_draw(&queue->base, &call);
    queue->job.has_targets = false;
}

/* A pixel's centre lies between its four samples, so a linear filter gives their mean. */
static void resolve(struct nouveau_queue *queue, const struct drm_attachment *to,
                    const struct drm_attachment *from)
{
    struct nouveau_surface target = nouveau_surface(to, 0), source = nouveau_surface(from, 0);
    struct device_rect area = whole(&queue->base.batch);
    nouveau_draw_copy(queue, &target, area, &source,
                      (struct device_rect){0, 0, 2 * area.width, 2 * area.height});
}

void nouveau_encode(struct drm_queue *base)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    const struct drm_batch *batch = &base->batch;
    util_for_each_bit (i, batch->written & DEVICE_ALL_COLORS) {
        if (batch->resolves[i].resource)
            resolve(queue, &batch->resolves[i], &batch->colors[i]);
        if (queue->job.shadows[i].address && batch->store & DEVICE_COLOR << i) {
            struct nouveau_surface linear = nouveau_surface(&batch->colors[i], 0);
            nouveau_serialize(queue);
            nouveau_copy_rows(queue, &linear, 0, 0, &queue->job.shadows[i], whole(batch));
            queue->job.copied = true;
        }
    }
    /* The fence comes from the 3D engine. */
    if (queue->job.copied)
        nouveau_serialize(queue);
}
