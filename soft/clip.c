/*
 * Clipping, in double precision. Primitives are cut only by the near and far planes and the guard
 * band; the viewport's sides are a scissor. A new corner carries weights instead of varyings.
 */
#include "soft/geometry.h"
#include "soft/simd/routines.h"

#include <math.h>

enum { PLANE_COUNT = 7, NEW_POINT = -1 };

struct point {
    double position[4], weights[2];
    int slot; /* or NEW_POINT */
};

struct limits {
    double low[3], high[3];
};

static struct limits guard_band(const struct soft_dynamic *dynamic)
{
    return (struct limits){{dynamic->guard_low[0], dynamic->guard_low[1], -1},
                           {dynamic->guard_high[0], dynamic->guard_high[1], 1}};
}

static bool load_point(const struct soft_geometry *geometry, struct soft_corners corners,
                       unsigned corner, struct point *point)
{
    *point = (struct point){.weights = {corner == 1, corner == 2}, .slot = corners.slots[corner]};
    bool finite = true;
    for (unsigned i = 0; i < 4; i++) {
        point->position[i] =
            soft_vertex_tail(geometry, corners.slots[corner], KERNEL_VERTEX_POSITION + i);
        finite &= isfinite(point->position[i]);
    }
    return finite;
}

/* Not negative inside. The last plane keeps w from 0, where all the others meet. */
static double distance(const struct point *point, const struct limits *limits, unsigned plane)
{
    double w = point->position[3];
    if (plane == PLANE_COUNT - 1)
        return w - 0x1p-100;
    unsigned axis = (plane / 2 + 2) % 3;
    return plane % 2 ? limits->high[axis] * w - point->position[axis]
                     : point->position[axis] - limits->low[axis] * w;
}

/* Always from the inside, so that two triangles cut their shared edge at the same place. */
static struct point intersect(const struct point *inside, const struct point *outside,
                              double inside_distance, double outside_distance)
{
    double t = inside_distance / (inside_distance - outside_distance);
    double rest = outside_distance / (outside_distance - inside_distance);
    struct point point = {.slot = NEW_POINT};
    for (unsigned i = 0; i < 4; i++)
        point.position[i] = inside->position[i] * rest + outside->position[i] * t;
    for (unsigned i = 0; i < 2; i++)
        point.weights[i] = inside->weights[i] * rest + outside->weights[i] * t;
    return point;
}

/* A vertex that the kernel projected keeps its place, since unclipped neighbours use that. */
static struct soft_corner project(const struct soft_geometry *geometry, const struct point *point)
{
    struct soft_corner corner = {.weights = {(float)point->weights[0], (float)point->weights[1]}};
    const struct soft_vertex *vertex =
        point->slot == NEW_POINT ? NULL : soft_vertex(geometry, (unsigned)point->slot);
    if (vertex && vertex->x != KERNEL_OUTSIDE) {
        corner.x = vertex->x;
        corner.y = vertex->y;
        corner.z = vertex->z;
        corner.q = vertex->q;
        return corner;
    }

    const struct kernel_state *state = &geometry->dynamic->kernel;
    double q = 1 / point->position[3], window[3];
    for (unsigned i = 0; i < 3; i++)
        window[i] = point->position[i] * q * state->viewport_scale[i] + state->viewport_offset[i];
    const double low = KERNEL_MAX_SIZE / 2.0 - KERNEL_GUARD_BAND,
                 high = low + 2 * KERNEL_GUARD_BAND;
    corner.x = (int32_t)lrint(UTIL_CLAMP(window[0], low, high) * KERNEL_PIXEL);
    corner.y = (int32_t)lrint(UTIL_CLAMP(window[1], low, high) * KERNEL_PIXEL);
    corner.z = (float)window[2];
    corner.q = (float)q;
    return corner;
}

static unsigned cut(const struct point *from, unsigned count, const struct limits *limits,
                    unsigned plane, struct point *to)
{
    unsigned kept = 0;
    const struct point *previous = &from[count - 1];
    double before = distance(previous, limits, plane);
    /* Rounding can make a polygon a little concave, and give it more corners than it should. */
    for (const struct point *point = from; point < from + count; previous = point++) {
        double here = distance(point, limits, plane);
        if ((here >= 0) != (before >= 0) && kept < SOFT_MAX_CORNERS)
            to[kept++] = here >= 0 ? intersect(point, previous, here, before)
                                   : intersect(previous, point, before, here);
        if (here >= 0 && kept < SOFT_MAX_CORNERS)
            to[kept++] = *point;
        before = here;
    }
    return kept;
}

void soft_clip_triangle(struct soft_geometry *geometry, struct soft_corners corners, uint32_t id)
{
    struct limits limits = guard_band(geometry->dynamic);
    struct point points[2][SOFT_MAX_CORNERS];
    unsigned count = 3, current = 0;
    for (unsigned i = 0; i < count; i++) {
        if (!load_point(geometry, corners, i, &points[0][i]))
            return;
    }
    for (unsigned plane = 0; plane < PLANE_COUNT; plane++) {
        bool inside = true;
        for (unsigned i = 0; i < count; i++)
            inside &= distance(&points[current][i], &limits, plane) >= 0;
        if (inside)
            continue;
        count = cut(points[current], count, &limits, plane, points[!current]);
        current = !current;
        if (count < 3)
            return;
    }

    struct soft_corner polygon[SOFT_MAX_CORNERS];
    for (unsigned i = 0; i < count; i++)
        polygon[i] = project(geometry, &points[current][i]);
    geometry->routines->set_up_polygon(geometry, polygon, count, corners, id);
}

bool soft_clip_line(const struct soft_geometry *geometry, struct soft_corners corners,
                    struct soft_corner ends[2])
{
    struct limits limits = guard_band(geometry->dynamic);
    struct point points[2];
    if (!load_point(geometry, corners, 0, &points[0]) ||
        !load_point(geometry, corners, 1, &points[1]))
        return false;
    for (unsigned plane = 0; plane < PLANE_COUNT; plane++) {
        double distances[] = {distance(&points[0], &limits, plane),
                              distance(&points[1], &limits, plane)};
        if (distances[0] < 0 && distances[1] < 0)
            return false;
        if (distances[0] < 0 || distances[1] < 0) {
            unsigned out = distances[1] < 0;
            points[out] = intersect(&points[!out], &points[out], distances[!out], distances[out]);
        }
    }
    for (unsigned i = 0; i < 2; i++)
        ends[i] = project(geometry, &points[i]);
    return true;
}
