/* One draw: sets up the rasteriser, and assembles primitives for it. */
#include "tools/vgpu/tesla/draw.h"

#include <stdlib.h>

#define SUBPIXEL_BITS 8
#define OFFSET_OF_TRIANGLES 2

struct tesla_draw *tesla_draw_state(struct tesla *gpu)
{
    if (!gpu->draw)
        gpu->draw = calloc(1, sizeof(*gpu->draw));
    if (!gpu->draw)
        tesla_violation(gpu, "there is no memory for a draw");
    gpu->draw->warp.gpu = gpu;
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

static void open_raster(struct tesla *gpu, uint32_t primitive)
{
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
        raster->scale[i] = tesla_float(gpu, NOUVEAU_3D_VIEWPORT, i);
        raster->offset[i] = tesla_float(gpu, NOUVEAU_3D_VIEWPORT, 3 + i);
    }
    if (tesla_get(gpu, NOUVEAU_3D_SCISSOR_ENABLE))
        raster->scissor = vgpu_intersect(
            raster->scissor,
            (struct vgpu_rectangle){(int)tesla_field(gpu, NOUVEAU_3D_SCISSOR_HORIZ_MIN),
                                    (int)tesla_field(gpu, NOUVEAU_3D_SCISSOR_VERT_MIN),
                                    (int)tesla_field(gpu, NOUVEAU_3D_SCISSOR_HORIZ_MAX),
                                    (int)tesla_field(gpu, NOUVEAU_3D_SCISSOR_VERT_MAX)});
    if (tesla_get(gpu, NOUVEAU_3D_CULL_ENABLE)) {
        raster->cull_front = tesla_get(gpu, NOUVEAU_3D_CULL_FACE) != NOUVEAU_CULL_BACK;
        raster->cull_back = tesla_get(gpu, NOUVEAU_3D_CULL_FACE) != NOUVEAU_CULL_FRONT;
    }
    if (primitive < NOUVEAU_PRIMITIVE_TRIANGLES || raster->fill_front || raster->fill_back) {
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

static void rasterize(struct tesla *gpu, const struct tesla_vertex *run, const uint32_t indices[3],
                      unsigned count)
{
    const struct vgpu_vertex *corners[3];
    for (unsigned i = 0; i < count; i++)
        corners[i] = &run[indices[i]].base;
    vgpu_count_primitives(gpu->job, 1);
    vgpu_rasterize(&gpu->draw->raster, corners, count);
}

static void draw_run(struct tesla *gpu, uint32_t primitive, const struct tesla_vertex *run,
                     uint32_t count)
{
    static const enum vgpu_topology topologies[] = {
        VGPU_POINTS,    VGPU_LINES,          VGPU_LINE_LOOP,   VGPU_LINE_STRIP,
        VGPU_TRIANGLES, VGPU_TRIANGLE_STRIP, VGPU_TRIANGLE_FAN};
    /* A quad's triangles: by strip, by whether the provoking vertex is last, and in order. */
    static const uint32_t halves[2][2][2][3] = {{{{0, 1, 2}, {0, 2, 3}}, {{0, 1, 3}, {1, 2, 3}}},
                                                {{{0, 1, 3}, {0, 3, 2}}, {{0, 1, 3}, {2, 0, 3}}}};
    bool last = gpu->draw->linkage.provoking_last;
    if (primitive < UTIL_COUNT(topologies)) {
        for (uint32_t i = 0; i < vgpu_primitive_count(topologies[primitive], count); i++) {
            uint32_t indices[3];
            unsigned size = vgpu_primitive_vertices(topologies[primitive], count, i, last, indices);
            rasterize(gpu, run, indices, size);
        }
    } else if (primitive == NOUVEAU_PRIMITIVE_POLYGON) {
        for (uint32_t i = 1; i + 1 < count; i++)
            rasterize(gpu, run, (const uint32_t[]){0, i, i + 1, 0} + last, 3);
    } else {
        bool strip = primitive == NOUVEAU_PRIMITIVE_QUAD_STRIP;
        for (uint32_t i = 0; i + 4 <= count; i += strip ? 2 : 4)
            for (unsigned half = 0; half < 2; half++)
                rasterize(gpu, run + i, halves[strip][last][half], 3);
    }
}

void tesla_draw(struct tesla *gpu)
{
    static const enum nouveau_method not_simulated[] = {NOUVEAU_3D_GP_ENABLE,
                                                        NOUVEAU_3D_STRMOUT_ENABLE,
                                                        NOUVEAU_3D_CLIP_RECTS_ENABLE,
                                                        NOUVEAU_3D_CLIP_DISTANCE_MODE,
                                                        NOUVEAU_3D_SCREEN_Y_CONTROL,
                                                        NOUVEAU_3D_PIXEL_CENTER_INTEGER,
                                                        NOUVEAU_3D_FP_MULTISAMPLE,
                                                        NOUVEAU_3D_DEPTH_BOUNDS_ENABLE,
                                                        NOUVEAU_3D_POLYGON_STIPPLE_ENABLE,
                                                        NOUVEAU_3D_WINDOW_OFFSET};
    struct tesla_draw *draw = tesla_draw_state(gpu);
    const struct tesla_element *elements = gpu->channel->elements.data;
    uint32_t primitive = tesla_field(gpu, NOUVEAU_3D_BEGIN_PRIMITIVE);
    size_t count = gpu->channel->elements.count;
    for (size_t i = 0; i < UTIL_COUNT(not_simulated); i++)
        tesla_expect(gpu, not_simulated[i], 0, 0);
    if (primitive > NOUVEAU_PRIMITIVE_POLYGON)
        tesla_violation(gpu, "the primitive %u is not simulated", primitive);
    gpu->job->counters.draws++;
    if (!count)
        return;
    tesla_open_linkage(gpu);
    const struct tesla_vertex *vertices = tesla_shade_vertices(gpu);
    if (!tesla_get(gpu, NOUVEAU_3D_RASTERIZE_ENABLE))
        return;
    tesla_open_back_end(gpu, &draw->back_end);
    open_raster(gpu, primitive);
    draw->warp.program = &draw->fragment_program;
    tesla_open_program(gpu, draw->warp.program, TESLA_FRAGMENT);
    draw->quad_count = 0;
    for (size_t first = 0, end = 0; end <= count; end++) {
        if (end == count || elements[end].kind == TESLA_RESTART) {
            draw_run(gpu, primitive, vertices + first, end - first);
            first = end + 1;
        }
    }
    tesla_shade_quads(gpu);
}
