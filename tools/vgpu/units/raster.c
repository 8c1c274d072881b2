/* Assembles primitives, clips them in homogeneous coordinates, and culls them. */
#include "tools/vgpu/units/scan.h"

#include <math.h>

/* Far enough out for no window to see it, and near enough for the products of scan.c to fit. */
#define GUARD_BAND 65536.0
#define SMALLEST_W 1e-30

enum plane {
    PLANE_W,
    PLANE_GUARD,                  /* four */
    PLANE_SIDE = PLANE_GUARD + 4, /* four */
    PLANE_NEAR = PLANE_SIDE + 4,
    PLANE_FAR,
    PLANE_DISTANCE,
    PLANE_COUNT = PLANE_DISTANCE + VGPU_CLIP_DISTANCES,
};

#define SIDE_PLANES (15u << PLANE_SIDE)
/* Rounding can make a polygon cross a plane more than twice. */
#define MAX_CORNERS (3 + 2 * PLANE_COUNT)

/* A point of the primitive, with the weights of the original vertices. */
struct corner {
    double position[4], weights[3];
};

uint32_t vgpu_primitive_count(enum vgpu_topology topology, uint32_t vertex_count)
{
    switch (topology) {
    case VGPU_POINTS:
        return vertex_count;
    case VGPU_LINES:
        return vertex_count / 2;
    case VGPU_LINE_STRIP:
    case VGPU_LINE_LOOP:
        return vertex_count < 2 ? 0 : vertex_count - (topology == VGPU_LINE_STRIP);
    case VGPU_TRIANGLES:
        return vertex_count / 3;
    default:
        return vertex_count < 3 ? 0 : vertex_count - 2;
    }
}

unsigned vgpu_primitive_vertices(enum vgpu_topology topology, uint32_t vertex_count,
                                 uint32_t primitive, bool provoking_last, uint32_t vertices[3])
{
    uint32_t first = primitive * (topology == VGPU_LINES ? 2 : topology == VGPU_TRIANGLES ? 3 : 1);
    for (unsigned i = 0; i < 3; i++)
        vertices[i] = first + i;
    if (topology == VGPU_LINE_LOOP) {
        vertices[1] %= vertex_count;
    } else if (topology == VGPU_TRIANGLE_STRIP && primitive % 2) {
        vertices[!provoking_last]++;
        vertices[!provoking_last + 1]--;
    } else if (topology == VGPU_TRIANGLE_FAN && provoking_last) {
        vertices[0] = 0;
    } else if (topology == VGPU_TRIANGLE_FAN) {
        vertices[0]++;
        vertices[1]++;
        vertices[2] = 0;
    }
    return vgpu_corner_count(topology);
}

static double distance_to(const struct vgpu_raster *raster, const struct vgpu_quad *primitive,
                          const struct corner *corner, unsigned plane)
{
    const double *position = corner->position, w = position[3];
    if (plane == PLANE_W)
        return w - SMALLEST_W;
    if (plane < PLANE_NEAR) {
        unsigned axis = (plane - PLANE_GUARD) / 2 % 2;
        double sign = plane % 2 ? 1 : -1;
        if (plane >= PLANE_SIDE)
            return w + sign * position[axis];
        return GUARD_BAND * w +
               sign * (position[axis] * raster->scale[axis] + raster->offset[axis] * w);
    }
    if (plane == PLANE_NEAR)
        return position[2] + (raster->near_is_zero ? 0 : w);
    if (plane == PLANE_FAR)
        return w - position[2];
    double sum = 0;
    for (unsigned i = 0; i < 3; i++)
        sum += corner->weights[i] * primitive->vertices[i]->distances[plane - PLANE_DISTANCE];
    return sum;
}

/* Always measured from the inside, so that triangles which share an edge cut it alike. */
static struct corner cut(const struct corner *inside, double inside_distance,
                         const struct corner *outside, double outside_distance)
{
    double t = inside_distance / (inside_distance - outside_distance);
    struct corner result;
    for (unsigned i = 0; i < 4; i++)
        result.position[i] = inside->position[i] + t * (outside->position[i] - inside->position[i]);
    for (unsigned i = 0; i < 3; i++)
        result.weights[i] = inside->weights[i] + t * (outside->weights[i] - inside->weights[i]);
    return result;
}

static unsigned clip(const struct vgpu_raster *raster, const struct vgpu_quad *primitive,
                     struct corner *corners, unsigned count, unsigned plane)
{
    struct corner old[MAX_CORNERS];
    double distances[MAX_CORNERS];
    unsigned kept = 0;
    for (unsigned i = 0; i < count; i++) {
        old[i] = corners[i];
        distances[i] = distance_to(raster, primitive, &old[i], plane);
    }
    for (unsigned i = 0; i < count && kept + 2 <= MAX_CORNERS; i++) {
        unsigned next = (i + 1) % count;
        bool inside = distances[i] >= 0;
        if (inside)
            corners[kept++] = old[i];
        /* A line has one edge, not two. */
        if (inside == (distances[next] >= 0) || (count == 2 && i == 1))
            continue;
        corners[kept++] = inside ? cut(&old[i], distances[i], &old[next], distances[next])
                                 : cut(&old[next], distances[next], &old[i], distances[i]);
    }
    return kept;
}

static struct scan_vertex project(const struct vgpu_raster *raster, const struct corner *corner)
{
    double inverse_w = 1 / fmax(corner->position[3], SMALLEST_W), window[3];
    double grid = 1 << raster->subpixel_bits;
    int64_t snapped[2];
    for (unsigned i = 0; i < 3; i++)
        window[i] = corner->position[i] * inverse_w * raster->scale[i] + raster->offset[i];
    for (unsigned i = 0; i < 2; i++)
        snapped[i] = (int64_t)floor(UTIL_CLAMP(window[i], -GUARD_BAND, GUARD_BAND) * grid + 0.5) *
                     (SCAN_ONE >> raster->subpixel_bits);
    return (struct scan_vertex){
        snapped[0],
        snapped[1],
        {window[2], inverse_w, corner->weights[1] * inverse_w, corner->weights[2] * inverse_w}};
}

/* A scissor does for triangles what clipping at the viewport's sides would. */
static struct vgpu_rectangle triangle_scissor(const struct vgpu_raster *raster)
{
    int low[2], high[2];
    if (!raster->clip_sides)
        return raster->scissor;
    for (unsigned i = 0; i < 2; i++) {
        float reach = fabsf(raster->scale[i]), centre = raster->offset[i] - 0.5f;
        low[i] = (int)ceil(UTIL_CLAMP(centre - reach, -GUARD_BAND, GUARD_BAND));
        high[i] = (int)ceil(UTIL_CLAMP(centre + reach, -GUARD_BAND, GUARD_BAND));
    }
    return vgpu_intersect(raster->scissor,
                          (struct vgpu_rectangle){low[0], low[1], high[0], high[1]});
}

static void draw_polygon(const struct vgpu_raster *raster, struct vgpu_quad *quad,
                         const struct scan_vertex *corners, unsigned count)
{
    int64_t area = 0;
    for (unsigned i = 0; i < count; i++)
        area +=
            corners[i].x * corners[(i + 1) % count].y - corners[(i + 1) % count].x * corners[i].y;
    quad->front = (area > 0) == raster->front_clockwise;
    if (quad->front ? raster->cull_front : raster->cull_back)
        return;
    enum vgpu_fill fill = quad->front ? raster->fill_front : raster->fill_back;
    for (unsigned i = 0; i < count; i++) {
        if (fill == VGPU_FILL_POINTS)
            scan_point(raster, quad, &corners[i], quad->vertices[i % 3]->point_size);
        else if (fill == VGPU_FILL_LINES)
            scan_line(raster, quad, &corners[i], &corners[(i + 1) % count]);
        else if (i >= 2)
            scan_triangle(raster, triangle_scissor(raster), quad,
                          (const struct scan_vertex *[]){corners, &corners[i - 1], &corners[i]});
    }
}

void vgpu_rasterize(const struct vgpu_raster *raster, const struct vgpu_vertex *const *vertices,
                    unsigned count)
{
    struct vgpu_quad quad = {.front = true};
    struct corner corners[MAX_CORNERS];
    unsigned planes = ((1u << PLANE_SIDE) - 1) | (raster->clip_sides ? SIDE_PLANES : 0) |
                      raster->clip_near << PLANE_NEAR | raster->clip_far << PLANE_FAR |
                      raster->distance_mask << PLANE_DISTANCE;
    unsigned outside_any = 0, outside_all = planes;
    for (unsigned i = 0; i < 3; i++)
        quad.vertices[i] = vertices[UTIL_MIN(i, count - 1)];
    for (unsigned i = 0; i < count; i++) {
        const float *position = vertices[i]->position;
        corners[i] = (struct corner){{position[0], position[1], position[2], position[3]},
                                     {i == 0, i == 1, i == 2}};
        const double *sum = corners[i].position;
        if (!isfinite(sum[0] + sum[1] + sum[2] + sum[3]))
            return;
        unsigned outside = 0;
        util_for_each_bit (plane, planes)
            outside |= !(distance_to(raster, &quad, &corners[i], plane) >= 0) << plane;
        outside_any |= outside;
        outside_all &= outside;
    }
    if (outside_all)
        return;
    if (count == 3 && !raster->fill_front && !raster->fill_back)
        outside_any &= ~SIDE_PLANES;

    unsigned kept = count;
    util_for_each_bit (plane, outside_any)
        if ((kept = clip(raster, &quad, corners, kept, plane)) < count)
            return;
    struct scan_vertex window[MAX_CORNERS];
    for (unsigned i = 0; i < kept; i++)
        window[i] = project(raster, &corners[i]);
    if (count == 1)
        scan_point(raster, &quad, window, vertices[0]->point_size);
    else if (count == 2)
        scan_line(raster, &quad, &window[0], &window[1]);
    else
        draw_polygon(raster, &quad, window, kept);
}
