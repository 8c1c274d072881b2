/* Assembles a draw's primitives, has their vertices shaded in batches, and rasterises them. */
#include "tools/vgpu/adreno/draw.h"

#include <stdlib.h>

#define SUBPIXEL_BITS 4
#define MAX_VERTICES (UINT64_C(1) << 28)

static struct vgpu_rectangle scissor_of(struct adreno *gpu, enum msm_field top_left,
                                        enum msm_field bottom_right)
{
    return (struct vgpu_rectangle){
        (int)adreno_field(gpu, top_left), (int)adreno_field(gpu, top_left + 1),
        (int)adreno_field(gpu, bottom_right) + 1, (int)adreno_field(gpu, bottom_right + 1) + 1};
}

static struct vgpu_rectangle read_scissor(struct adreno *gpu)
{
    return vgpu_intersect(
        scissor_of(gpu, MSM_GRAS_SC_SCREEN_SCISSOR_TL_X, MSM_GRAS_SC_SCREEN_SCISSOR_BR_X),
        scissor_of(gpu, MSM_GRAS_SC_WINDOW_SCISSOR_TL_X, MSM_GRAS_SC_WINDOW_SCISSOR_BR_X));
}

static void read_polygon_state(struct adreno *gpu, struct vgpu_raster *raster)
{
    static const enum vgpu_fill fills[] = {[MSM_DRAW_POINTS] = VGPU_FILL_POINTS,
                                           [MSM_DRAW_LINES] = VGPU_FILL_LINES,
                                           [MSM_DRAW_TRIANGLES] = VGPU_FILL_SOLID};
    raster->front_clockwise = adreno_field(gpu, MSM_GRAS_SU_MODE_CONTROL_FRONT_CW);
    raster->cull_front = adreno_field(gpu, MSM_GRAS_SU_MODE_CONTROL_CULL_FRONT);
    raster->cull_back = adreno_field(gpu, MSM_GRAS_SU_MODE_CONTROL_CULL_BACK);
    if (!adreno_either(gpu, MSM_PC_PRIM_VTX_CNTL_POLYMODE_ENABLE,
                       MSM_PC_PRIM_VTX_CNTL2_POLYMODE_ENABLE))
        return;
    raster->fill_front = fills[adreno_either(gpu, MSM_PC_PRIM_VTX_CNTL_POLYMODE_FRONT_PTYPE,
                                             MSM_PC_PRIM_VTX_CNTL2_POLYMODE_FRONT_PTYPE)];
    raster->fill_back = fills[adreno_either(gpu, MSM_PC_PRIM_VTX_CNTL_POLYMODE_BACK_PTYPE,
                                            MSM_PC_PRIM_VTX_CNTL2_POLYMODE_BACK_PTYPE)];
}

static void read_raster_state(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    struct vgpu_raster *raster = &draw->raster;
    bool clips = !adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_CLIP_DISABLE);
    bool clips_depth = clips && !adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_ZCLIP_DISABLE);
    if (adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_VP_XFORM_DISABLE) ||
        adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_PERSP_DIVISION_DISABLE))
        adreno_fail(gpu, "drawing without the viewport transform is not simulated");
    *raster = (struct vgpu_raster){
        .scissor = read_scissor(gpu),
        .clip_sides = clips,
        .clip_near = clips_depth && !adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_ZNEAR_CLIP_DISABLE),
        .clip_far = clips_depth && !adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_ZFAR_CLIP_DISABLE),
        .near_is_zero = adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_ZERO_GB_SCALE_Z),
        .distance_mask = clips ? (1u << draw->vertex.plane_count) - 1 : 0,
        .subpixel_bits = SUBPIXEL_BITS,
        .samples = draw->pass == MSM_PASS_RESOLVE ? 1 : adreno_samples(gpu),
        .quad = adreno_add_quad,
        .box = draw->pass == MSM_PASS_TILING    ? adreno_bin_box
               : draw->pass == MSM_PASS_RESOLVE ? adreno_resolve
                                                : NULL,
        .context = draw};
    for (unsigned i = 0; i < 3; i++) {
        raster->scale[i] = adreno_float_at(gpu, MSM_GRAS_CL_VPORT_SCALE_VALUE, i);
        raster->offset[i] = adreno_float_at(gpu, MSM_GRAS_CL_VPORT_OFFSET_VALUE, i) +
                            (gpu->generation == MSM_A3XX && i < 2 ? 0.5f : 0);
    }
    /* Mesa restores a tile on a3xx before it has written GRAS_SU_MODE_CONTROL. */
    if (draw->call->primitive != MSM_PRIMITIVE_RECTLIST)
        raster->line_width = 2 * adreno_float_at(gpu, MSM_GRAS_SU_MODE_CONTROL_LINEHALFWIDTH, 0);
    if (draw->corners == 3)
        read_polygon_state(gpu, raster);
}

/* Two opposite corners make a rectangle, across which only sprite coordinates vary. */
static void draw_rectangle(struct adreno_draw *draw, const struct adreno_vertex *first,
                           const struct adreno_vertex *last)
{
    struct adreno_vertex corners[4];
    for (unsigned i = 0; i < 4; i++) {
        const struct adreno_vertex *along[2] = {i & 1 ? last : first, i & 2 ? last : first};
        corners[i] = *last;
        for (unsigned axis = 0; axis < 2; axis++)
            corners[i].base.position[axis] = along[axis]->base.position[axis];
        for (unsigned j = 0; draw->pass == MSM_PASS_RENDERING && j < ADRENO_VARYINGS; j++)
            if (draw->varyings.replacements[j])
                corners[i].varyings[j] =
                    along[draw->varyings.replacements[j] != MSM_REPL_S]->varyings[j];
    }
    /* Each half has the whole rectangle as its box. */
    for (unsigned half = 0; half < (draw->raster.box ? 1 : 2); half++)
        vgpu_rasterize(&draw->raster,
                       (const struct vgpu_vertex *[]){&corners[3 * half].base,
                                                      &corners[1 + half].base,
                                                      &corners[2 - half].base},
                       3);
    adreno_shade_quads(draw);
}

static void flush(struct adreno_draw *draw, bool rasterizes)
{
    if (!draw->primitive_count)
        return;
    adreno_shade_vertices(draw);
    for (unsigned i = 0; rasterizes && i < draw->primitive_count; i++) {
        vgpu_watch(draw->gpu->job);
        const struct adreno_vertex *vertices = draw->vertices;
        const uint8_t *lanes = draw->primitives[i];
        const struct vgpu_vertex *corners[3];
        for (unsigned j = 0; j < draw->corners; j++)
            corners[j] = &vertices[lanes[j]].base;
        if (draw->call->primitive == MSM_PRIMITIVE_RECTLIST)
            draw_rectangle(draw, &vertices[lanes[0]], &vertices[lanes[1]]);
        else
            vgpu_rasterize(&draw->raster, corners, draw->corners);
        if (draw->pass == MSM_PASS_TILING)
            adreno_bin_primitive(draw);
    }
    adreno_shade_quads(draw);
    draw->vertex_count = draw->primitive_count = 0;
}

static uint32_t index_at(const struct adreno_call *call, uint32_t position)
{
    uint32_t index = call->indices ? 0 : position;
    if (call->indices)
        memcpy(&index, call->indices + (size_t)position * call->index_size, call->index_size);
    return index;
}

static unsigned lane_for(struct adreno_draw *draw, uint32_t position)
{
    struct adreno_key key = {index_at(draw->call, position),
                             draw->instance * draw->call->count + position};
    uint8_t *lane = &draw->recent[key.index % UTIL_COUNT(draw->recent)];
    if (*lane >= draw->vertex_count || draw->keys[*lane].index != key.index ||
        (draw->vertex.vertex_count >= 0 && draw->keys[*lane].serial != key.serial)) {
        *lane = draw->vertex_count++;
        draw->keys[*lane] = key;
    }
    return *lane;
}

static enum vgpu_topology topology_of(enum msm_value primitive)
{
    static const enum vgpu_topology topologies[] = {
        [MSM_PRIMITIVE_POINTLIST_PSIZE] = VGPU_POINTS, [MSM_PRIMITIVE_POINTLIST] = VGPU_POINTS,
        [MSM_PRIMITIVE_LINELIST] = VGPU_LINES,         [MSM_PRIMITIVE_RECTLIST] = VGPU_LINES,
        [MSM_PRIMITIVE_LINESTRIP] = VGPU_LINE_STRIP,   [MSM_PRIMITIVE_LINELOOP] = VGPU_LINE_LOOP,
        [MSM_PRIMITIVE_TRILIST] = VGPU_TRIANGLES,      [MSM_PRIMITIVE_TRIFAN] = VGPU_TRIANGLE_FAN,
        [MSM_PRIMITIVE_TRISTRIP] = VGPU_TRIANGLE_STRIP};
    return topologies[primitive];
}

static void assemble(struct adreno_draw *draw, uint32_t first, uint32_t count, bool rasterizes)
{
    enum vgpu_topology topology = topology_of(draw->call->primitive);
    bool culls = draw->call->use_visibility && draw->pass == MSM_PASS_RENDERING;
    for (uint32_t i = 0; i < vgpu_primitive_count(topology, count); i++) {
        uint32_t positions[3];
        if (culls && !adreno_next_is_visible(draw)) {
            draw->gpu->job->counters.primitives_skipped++;
            continue;
        }
        if (draw->pass == MSM_PASS_RENDERING &&
            !adreno_field(draw->gpu, MSM_GRAS_SC_CONTROL_RASTER_MODE))
            vgpu_count_primitives(draw->gpu->job, 1);
        if (draw->vertex_count + draw->corners > ADRENO_LANES ||
            draw->primitive_count == ADRENO_BATCH_PRIMITIVES)
            flush(draw, rasterizes);
        vgpu_primitive_vertices(topology, count, i, draw->varyings.provoking, positions);
        for (unsigned j = 0; j < draw->corners && j < 3; j++)
            draw->primitives[draw->primitive_count][j] = lane_for(draw, first + positions[j]);
        draw->primitive_count++;
    }
}

static void draw_instances(struct adreno_draw *draw, bool rasterizes)
{
    const struct adreno_call *call = draw->call;
    bool restarts =
        call->indices && adreno_field(draw->gpu, MSM_PC_PRIM_VTX_CNTL_PRIMITIVE_RESTART);
    uint32_t restart = restarts ? adreno_register(draw->gpu, MSM_PC_RESTART_INDEX, 0) : 0;
    for (draw->instance = 0; draw->instance < call->instances; draw->instance++) {
        for (uint32_t first = 0, end; first < call->count; first = end + 1) {
            for (end = restarts ? first : call->count;
                 end < call->count && index_at(call, end) != restart;)
                end++;
            assemble(draw, first, end - first, rasterizes);
        }
        flush(draw, rasterizes);
    }
}

static enum msm_value read_pass(struct adreno *gpu)
{
    enum msm_value pass = adreno_field(gpu, MSM_GRAS_SC_CONTROL_RENDER_MODE);
    bool agrees =
        gpu->generation == MSM_A3XX
            ? adreno_field(gpu, MSM_RB_MODE_CONTROL_RENDER_MODE) == pass
            : adreno_field(gpu, MSM_RB_RENDER_CONTROL_BINNING_PASS) == (pass == MSM_PASS_TILING);
    if (!agrees)
        adreno_fail(gpu, "the rasteriser and the back end are set for different passes");
    return pass;
}

void adreno_draw(struct adreno *gpu, const struct adreno_call *call)
{
    /* Empty draws serve as workarounds, with whatever state there is. */
    if (!call->count || !call->instances)
        return;
    if ((uint64_t)call->count * call->instances > MAX_VERTICES)
        vgpu_hang(gpu->job, "the draw would outlast the kernel's patience");
    enum msm_value pass = read_pass(gpu);
    struct vgpu_rectangle scissor = read_scissor(gpu);
    gpu->submit.busy = true;
    if (pass == MSM_PASS_RESOLVE && (scissor.x0 >= scissor.x1 || scissor.y0 >= scissor.y1))
        return;
    if (pass == MSM_PASS_RESOLVE && call->primitive != MSM_PRIMITIVE_RECTLIST)
        adreno_fail(gpu, "a resolve must draw a rectangle");
    if (!gpu->draw && (gpu->draw = aligned_alloc(_Alignof(struct adreno_draw), sizeof(*gpu->draw))))
        memset(gpu->draw, 0, sizeof(*gpu->draw));
    struct adreno_draw *draw = gpu->draw;
    if (!draw)
        adreno_fail(gpu, "the simulator is out of memory");

    enum vgpu_topology topology = topology_of(call->primitive);
    bool renders =
        pass == MSM_PASS_RENDERING && !adreno_field(gpu, MSM_RB_RENDER_CONTROL_DISABLE_COLOR_PIPE);
    draw->gpu = gpu;
    draw->call = call;
    draw->pass = pass;
    draw->corners = vgpu_corner_count(topology);
    draw->vertex_count = draw->primitive_count = draw->fragment.quad_count = draw->run_length = 0;
    gpu->job->counters.draws++;
    adreno_vertex_begin(draw);
    read_raster_state(draw);
    if (renders)
        adreno_fragment_begin(draw);
    if (renders && gpu->job->shaders) {
        adreno_thread_list(&draw->vertex.thread);
        adreno_thread_list(&draw->fragment.thread);
    }
    if (pass == MSM_PASS_TILING)
        adreno_binner_begin(draw);
    draw_instances(draw, renders || pass != MSM_PASS_RENDERING);
    if (pass == MSM_PASS_TILING)
        adreno_binner_end(draw);
    else if (pass == MSM_PASS_RENDERING && call->use_visibility)
        adreno_visibility_end(draw);
}
