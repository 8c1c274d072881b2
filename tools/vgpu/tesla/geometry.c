/* Runs the geometry program on 32 primitives at a time, and draws its strips in their order. */
#include "tools/vgpu/tesla/draw.h"

#define MAX_VERTICES 1024

static void emit(struct tesla_warp *warp, uint32_t lanes, bool restart)
{
    struct tesla_geometry *geometry = &warp->gpu->draw->geometry;
    util_for_each_bit (lane, lanes) {
        if (restart) {
            geometry->strip_lengths[lane] = 0;
        } else if (geometry->emitted[lane] < geometry->limit) {
            struct tesla_emitted *emitted =
                &geometry->vertices[lane * geometry->limit + geometry->emitted[lane]++];
            emitted->place = geometry->strip_lengths[lane]++;
            tesla_route(&geometry->routing, warp, lane, &emitted->vertex);
        }
    }
}

static void draw_strips(struct tesla *gpu, const struct tesla_emitted *vertices, uint32_t count)
{
    struct tesla_primitive primitive = {.count = gpu->draw->geometry.size};
    enum vgpu_topology topology = primitive.count == 1   ? VGPU_POINTS
                                  : primitive.count == 2 ? VGPU_LINE_STRIP
                                                         : VGPU_TRIANGLE_STRIP;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = vertices[i].place, indices[3];
        if (place + 1 < primitive.count)
            continue;
        vgpu_primitive_vertices(topology, place + 1, place + 1 - primitive.count,
                                gpu->draw->linkage.provoking_last, indices);
        for (unsigned corner = 0; corner < primitive.count; corner++)
            primitive.corners[corner] = &vertices[i - place + indices[corner]].vertex;
        gpu->channel->statistics[TESLA_GEOMETRY_PRIMITIVES]++;
        tesla_draw_primitive(gpu, &primitive);
    }
}

static void run_waiting(struct tesla *gpu)
{
    struct tesla_geometry *geometry = &gpu->draw->geometry;
    if (!geometry->lane_count)
        return;
    memset(geometry->emitted, 0, sizeof(geometry->emitted));
    memset(geometry->strip_lengths, 0, sizeof(geometry->strip_lengths));
    gpu->job->counters.geometry_primitives += geometry->lane_count;
    gpu->channel->statistics[TESLA_GEOMETRY_THREADS] += geometry->lane_count;
    gpu->job->counters.geometry_instructions +=
        tesla_run_warp(&gpu->draw->warp, tesla_first_lanes(geometry->lane_count));
    for (unsigned lane = 0; lane < geometry->lane_count; lane++)
        draw_strips(gpu, geometry->vertices + (size_t)lane * geometry->limit,
                    geometry->emitted[lane]);
    tesla_shade_quads(gpu);
    geometry->lane_count = 0;
}

static void add_primitive(struct tesla *gpu, const struct tesla_primitive *primitive)
{
    struct tesla_warp *warp = &gpu->draw->warp;
    unsigned lane = gpu->draw->geometry.lane_count++;
    warp->corner_count = primitive->count;
    for (unsigned i = 0; i < TESLA_CORNERS; i++) {
        warp->inputs[i][lane].u = TESLA_VERTEX_BASE + i;
        warp->corners[i][lane] = i < primitive->count ? primitive->corners[i]->slots : NULL;
    }
    warp->inputs[NV50_PRIMITIVE_ID_INPUT][lane].u = primitive->id;
    if (lane + 1 == TESLA_LANES)
        run_waiting(gpu);
}

void tesla_shade_primitives(struct tesla *gpu)
{
    struct tesla_draw *draw = gpu->draw;
    struct tesla_geometry *geometry = &draw->geometry;
    struct tesla_program *program = draw->warp.program = &draw->programs[TESLA_GEOMETRY];
    *geometry = (struct tesla_geometry){.routing = tesla_open_routing(gpu, TESLA_GEOMETRY),
                                        .size = draw->corner_count,
                                        .limit = tesla_get(gpu, NOUVEAU_3D_GP_VERTEX_COUNT)};
    if (geometry->limit - 1 >= MAX_VERTICES)
        tesla_violation(gpu, "GP_VERTEX_COUNT is %u, and not 1 to %u", geometry->limit,
                        MAX_VERTICES);
    gpu->emitted.count = 0;
    geometry->vertices = tesla_append(gpu, &gpu->emitted, (size_t)TESLA_LANES * geometry->limit,
                                      sizeof(*geometry->vertices));
    tesla_open_program(gpu, program, TESLA_GEOMETRY);
    program->input_count = TESLA_CORNERS + tesla_field(gpu, NOUVEAU_3D_VP_BUILTINS_PRIMITIVE_ID);
    draw->warp.corner_words = tesla_get(gpu, NOUVEAU_3D_RESULT_MAP_SIZE);
    draw->warp.emit = emit;
    tesla_assemble(gpu, add_primitive);
    run_waiting(gpu);
}
