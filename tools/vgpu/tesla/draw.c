/* One draw: runs its stages, and sets up the rasteriser. */
#include "tools/vgpu/tesla/draw.h"

#include <stdlib.h>

#define SUBPIXEL_BITS 8
#define OFFSET_OF_TRIANGLES 2
#define VIEWPORTS 16
#define VIEWPORT_WORDS 8

struct tesla_draw *tesla_draw_state(struct tesla *gpu)
{
    if (!gpu->draw)
        gpu->draw = calloc(1, sizeof(*gpu->draw));
    if (!gpu->draw)
        tesla_violation(gpu, "there is no memory for a draw");
    gpu->draw->warp.gpu = gpu->draw->fragment_warp.gpu = gpu;
    return gpu->draw;
}

struct vgpu_rectangle tesla_screen_scissor(const struct tesla *gpu)
{
    int x = (int)tesla_field_at(gpu, NOUVEAU_3D_SCREEN_SCISSOR_START, 0);
    int y = (int)tesla_field_at(gpu, NOUVEAU_3D_SCREEN_SCISSOR_START, 1);
    return (struct vgpu_rectangle){x, y,
                                   x + (int)tesla_field_at(gpu, NOUVEAU_3D_SCREEN_SCISSOR_SIZE, 0),
                                   y + (int)tesla_field_at(gpu, NOUVEAU_3D_SCREEN_SCISSOR_SIZE, 1)};
}

static enum vgpu_fill fill_of(const struct tesla *gpu, unsigned back)
{
    uint32_t mode = tesla_at(gpu, NOUVEAU_3D_POLYGON_MODE, back);
    if (mode == NOUVEAU_FILL_POINTS || mode == NOUVEAU_FILL_LINES)
        return mode == NOUVEAU_FILL_POINTS ? VGPU_FILL_POINTS : VGPU_FILL_LINES;
    tesla_expect(gpu, NOUVEAU_3D_POLYGON_MODE, back, NOUVEAU_FILL_SOLID);
    return VGPU_FILL_SOLID;
}

static void open_raster(struct tesla *gpu)
{
    unsigned viewport = gpu->draw->viewport;
    const struct tesla_back_end *back_end = &gpu->draw->back_end;
    struct vgpu_raster *raster = &gpu->draw->raster;
    *raster = (struct vgpu_raster){
        .scale = {1, 1, 1},
        .scissor = tesla_screen_scissor(gpu),
        .clip_near = !tesla_field(gpu, NOUVEAU_3D_VOLUME_CLIP_CLAMP_NEAR),
        .clip_far = !tesla_field(gpu, NOUVEAU_3D_VOLUME_CLIP_CLAMP_FAR),
        .near_is_zero = tesla_get(gpu, NOUVEAU_3D_NEAR_IS_ZERO),
        .distance_mask = tesla_get(gpu, NOUVEAU_3D_CLIP_DISTANCE_ENABLE) & UINT8_MAX,
        .front_clockwise = tesla_get(gpu, NOUVEAU_3D_FRONT_FACE) == NOUVEAU_FRONT_CLOCKWISE,
        .fill_front = fill_of(gpu, 0),
        .fill_back = fill_of(gpu, 1),
        .subpixel_bits = SUBPIXEL_BITS,
        .samples = tesla_get(gpu, NOUVEAU_3D_MULTISAMPLE_ENABLE) ? back_end->samples : 1,
        .quad = tesla_add_quad,
        .context = gpu};
    for (unsigned i = 0; i < 3 && tesla_get(gpu, NOUVEAU_3D_VIEWPORT_ENABLE); i++) {
        raster->scale[i] = tesla_float(gpu, NOUVEAU_3D_VIEWPORT, VIEWPORT_WORDS * viewport + i);
        raster->offset[i] =
            tesla_float(gpu, NOUVEAU_3D_VIEWPORT, VIEWPORT_WORDS * viewport + 3 + i);
    }
    gpu->draw->cull_distances = 0;
    util_for_each_bit (i, raster->distance_mask)
        gpu->draw->cull_distances |= (tesla_get(gpu, NOUVEAU_3D_CLIP_DISTANCE_MODE) >> 4 * i & 1)
                                     << i;
    raster->distance_mask &= ~gpu->draw->cull_distances;
    if (tesla_at(gpu, NOUVEAU_3D_SCISSOR_ENABLE, viewport))
        raster->scissor = vgpu_intersect(
            raster->scissor, (struct vgpu_rectangle){
                                 (int)tesla_field_at(gpu, NOUVEAU_3D_SCISSOR_HORIZ_MIN, viewport),
                                 (int)tesla_field_at(gpu, NOUVEAU_3D_SCISSOR_VERT_MIN, viewport),
                                 (int)tesla_field_at(gpu, NOUVEAU_3D_SCISSOR_HORIZ_MAX, viewport),
                                 (int)tesla_field_at(gpu, NOUVEAU_3D_SCISSOR_VERT_MAX, viewport)});
    if (tesla_get(gpu, NOUVEAU_3D_CULL_ENABLE)) {
        raster->cull_front = tesla_get(gpu, NOUVEAU_3D_CULL_FACE) != NOUVEAU_CULL_BACK;
        raster->cull_back = tesla_get(gpu, NOUVEAU_3D_CULL_FACE) != NOUVEAU_CULL_FRONT;
    }
    if (gpu->draw->corner_count < 3 || raster->fill_front || raster->fill_back) {
        raster->line_width = tesla_float(gpu, NOUVEAU_3D_LINE_WIDTH, 0);
        tesla_expect(gpu, NOUVEAU_3D_LINE_STIPPLE_ENABLE, 0, false);
    }
    if (tesla_at(gpu, NOUVEAU_3D_OFFSET_ENABLE, OFFSET_OF_TRIANGLES)) {
        raster->offset_factor = tesla_float(gpu, NOUVEAU_3D_OFFSET_FACTOR, 0);
        raster->offset_units = tesla_float(gpu, NOUVEAU_3D_OFFSET_UNITS, 0) *
                               (back_end->zeta_format == NOUVEAU_ZETA_Z16 ? 0x1p-16f : 0x1p-24f);
        raster->offset_clamp = tesla_float(gpu, NOUVEAU_3D_OFFSET_CLAMP, 0);
    }
}

static void open_layer(struct tesla *gpu, uint32_t layer, uint32_t viewport)
{
    struct tesla_draw *draw = gpu->draw;
    draw->layer = layer;
    draw->viewport = viewport;
    tesla_open_back_end(gpu, &draw->back_end, layer);
    open_raster(gpu);
    tesla_open_fragments(gpu);
}

static void select_layer(struct tesla *gpu, const struct tesla_vertex *provoking)
{
    const struct tesla_draw *draw = gpu->draw;
    const struct tesla_linkage *linkage = &draw->linkage;
    uint32_t layer = draw->layer, viewport = 0;
    if (linkage->layer_slot)
        layer = UTIL_MIN(provoking->slots[linkage->layer_slot].u,
                         tesla_field(gpu, NOUVEAU_3D_RT_ARRAY_MODE_LAYERS) - 1);
    if (linkage->viewport_slot)
        viewport = provoking->slots[linkage->viewport_slot].u % VIEWPORTS;
    if (layer != draw->layer || viewport != draw->viewport) {
        tesla_shade_quads(gpu);
        open_layer(gpu, layer, viewport);
    }
}

void tesla_draw_primitive(struct tesla *gpu, const struct tesla_primitive *primitive)
{
    struct tesla_draw *draw = gpu->draw;
    gpu->channel->statistics[TESLA_PRIMITIVES_GENERATED]++;
    if (draw->feeds_back)
        tesla_feed_back(gpu, primitive);
    if (!draw->rasterizes)
        return;
    select_layer(gpu, primitive->corners[draw->linkage.provoking_last ? primitive->count - 1 : 0]);
    const struct vgpu_vertex *corners[3];
    uint32_t culled = draw->cull_distances;
    for (unsigned i = 0; i < primitive->count; i++) {
        corners[i] = &primitive->corners[i]->base;
        util_for_each_bit (distance, culled)
            culled &= ~((uint32_t)(corners[i]->distances[distance] >= 0) << distance);
    }
    vgpu_count_primitives(gpu->job, 1);
    gpu->channel->statistics[TESLA_PRIMITIVES_TO_CLIP]++;
    gpu->channel->statistics[TESLA_PRIMITIVES_DRAWN] += !culled;
    draw->primitive_id = primitive->id;
    if (!culled)
        vgpu_rasterize(&draw->raster, corners, primitive->count);
}

static void close_draw(struct tesla *gpu)
{
    const struct tesla_draw *draw = gpu->draw;
    const struct tesla_back_end *back_end = &draw->back_end;
    struct vgpu_ranges targets;
    targets.count = 0;
    for (unsigned i = 0; draw->rasterizes && i < back_end->target_count; i++)
        if (back_end->blends[i].write_mask)
            tesla_render_to(gpu, &back_end->targets[i], &targets);
    if (draw->rasterizes && back_end->tests.depth_write)
        tesla_render_to(gpu, &back_end->zeta, &targets);
    tesla_close_program(gpu, &draw->programs[TESLA_VERTEX], &targets);
    if (draw->has_geometry)
        tesla_close_program(gpu, &draw->programs[TESLA_GEOMETRY], &targets);
    if (draw->rasterizes)
        tesla_close_program(gpu, &draw->programs[TESLA_FRAGMENT], &targets);
}

void tesla_draw(struct tesla *gpu)
{
    static const enum nouveau_method not_simulated[] = {
        NOUVEAU_3D_CLIP_RECTS_ENABLE,      NOUVEAU_3D_SCREEN_Y_CONTROL,
        NOUVEAU_3D_PIXEL_CENTER_INTEGER,   NOUVEAU_3D_DEPTH_BOUNDS_ENABLE,
        NOUVEAU_3D_POLYGON_STIPPLE_ENABLE, NOUVEAU_3D_WINDOW_OFFSET};
    struct tesla_draw *draw = tesla_draw_state(gpu);
    uint32_t primitive = tesla_field(gpu, NOUVEAU_3D_BEGIN_PRIMITIVE);
    for (size_t i = 0; i < UTIL_COUNT(not_simulated); i++)
        tesla_expect(gpu, not_simulated[i], 0, 0);
    draw->has_geometry = tesla_get(gpu, NOUVEAU_3D_GP_ENABLE);
    draw->feeds_back = tesla_get(gpu, NOUVEAU_3D_STRMOUT_ENABLE);
    draw->rasterizes = tesla_get(gpu, NOUVEAU_3D_RASTERIZE_ENABLE);
    draw->corner_count = draw->has_geometry ? tesla_get(gpu, NOUVEAU_3D_GP_PRIMITIVE)
                                            : tesla_corner_count(primitive, false);
    draw->quad_count = 0;
    if (primitive > NOUVEAU_PRIMITIVE_TRIANGLE_STRIP_ADJACENCY || draw->corner_count - 1 >= 3)
        tesla_violation(gpu, "the kind of primitive is unknown");
    gpu->job->counters.draws++;
    if (!gpu->channel->elements.count)
        return;
    tesla_open_linkage(gpu);
    tesla_shade_vertices(gpu);
    if (draw->rasterizes) {
        draw->fragment_warp.program = &draw->programs[TESLA_FRAGMENT];
        tesla_open_program(gpu, draw->fragment_warp.program, TESLA_FRAGMENT);
        open_layer(gpu, tesla_field(gpu, NOUVEAU_3D_LAYER_INDEX), 0);
    }
    if (draw->has_geometry)
        tesla_shade_primitives(gpu);
    else
        tesla_assemble(gpu, tesla_draw_primitive);
    tesla_shade_quads(gpu);
    close_draw(gpu);
}
