/*
 * Setting up lines and points. With one sample, a point is just its bounds, and a line is two
 * parallel edges whose bounds follow GL's diamond-exit rule. With several, both are two triangles.
 */
#include "soft/geometry.h"

#include <math.h>

enum { HALF = KERNEL_PIXEL / 2 };

static void add(struct soft_geometry *geometry, const struct kernel_primitive *shape,
                struct soft_bounds bounds, struct soft_corners corners)
{
    /* As on a GPU, the viewport cuts a wide point or line, which so leaves the view gradually. */
    const struct soft_bounds *scissor = &geometry->dynamic->in_view;
    for (unsigned i = 0; i < 2; i++) {
        bounds.low[i] = UTIL_MAX(bounds.low[i], scissor->low[i]);
        bounds.high[i] = UTIL_MIN(bounds.high[i], scissor->high[i]);
        if (bounds.low[i] > bounds.high[i])
            return;
    }
    struct kernel_primitive *primitive = soft_new_primitive(geometry);
    if (!primitive)
        return;
    *primitive = *shape;
    for (unsigned i = 0; i < 2; i++) {
        primitive->low[i] = (uint16_t)bounds.low[i];
        primitive->high[i] = (uint16_t)bounds.high[i];
    }
    soft_add_primitive(geometry, primitive, corners);
}

/* From `start` to `end`, and `left` to both sides. */
static void add_rectangle(struct soft_geometry *geometry, struct kernel_primitive *shape,
                          const int32_t start[2], const int32_t end[2], const int32_t left[2],
                          struct soft_corners corners)
{
    struct soft_bounds bounds;
    for (unsigned i = 0; i < 2; i++) {
        int32_t reach = left[i] < 0 ? -left[i] : left[i];
        bounds.low[i] = (UTIL_MIN(start[i], end[i]) - reach) >> KERNEL_SUBPIXEL_BITS;
        bounds.high[i] = (UTIL_MAX(start[i], end[i]) + reach) >> KERNEL_SUBPIXEL_BITS;
    }
    for (int side = 1; side >= -1; side -= 2) {
        const int32_t *from = side > 0 ? start : end, *to = side > 0 ? end : start;
        for (unsigned i = 0; i < 2; i++) {
            shape->corners[0][i] = from[i] - side * left[i];
            shape->corners[1][i] = to[i] - side * left[i];
            shape->corners[2][i] = to[i] + side * left[i];
        }
        add(geometry, shape, bounds, corners);
    }
}

void soft_set_up_point(struct soft_geometry *geometry, struct soft_corners corners, uint32_t id)
{
    unsigned slot = corners.slots[0];
    const struct soft_vertex *vertex = soft_vertex(geometry, slot);
    if (vertex->x == KERNEL_OUTSIDE)
        return;

    float size = soft_vertex_tail(geometry, slot, KERNEL_VERTEX_POINT_SIZE);
    size = UTIL_CLAMP(size, 1.0F, (float)SOFT_MAX_POINT_SIZE) * KERNEL_PIXEL;
    int32_t radius = (int32_t)lrintf(size / 2), x = vertex->x, y = vertex->y;
    struct kernel_primitive shape = {
        .origin = {x, y},
        .flags = id << KERNEL_ID_SHIFT,
        .q_scale = vertex->q,
        .z.origin = vertex->z,
        .q.origin = 1,
        .weights = {{0.5F, 1 / size, 0}, {0.5F, 0, -1 / size}},
    };
    if (geometry->multisample) {
        add_rectangle(geometry, &shape, (int32_t[]){x - radius, y}, (int32_t[]){x + radius, y},
                      (int32_t[]){0, radius}, corners);
        return;
    }
    shape.flags |= KERNEL_POINT;
    struct soft_bounds bounds;
    for (unsigned i = 0; i < 2; i++) {
        bounds.low[i] = (shape.origin[i] - radius + HALF - 1) >> KERNEL_SUBPIXEL_BITS;
        bounds.high[i] = (shape.origin[i] + radius - HALF - 1) >> KERNEL_SUBPIXEL_BITS;
    }
    add(geometry, &shape, bounds, corners);
}

/*
 * Along the major axis, the first pixel whose diamond a line leaves after this point of it. Ties
 * are broken as the specification does, by moving the line a little left, and less still down.
 */
static int32_t next_exit(const int32_t point[2], unsigned major, int direction)
{
    int32_t pixel[2], from_centre[2];
    for (unsigned i = 0; i < 2; i++) {
        pixel[i] = (point[i] - 1) >> KERNEL_SUBPIXEL_BITS;
        from_centre[i] = point[i] - pixel[i] * KERNEL_PIXEL - HALF;
    }
    int32_t distance = __builtin_abs(from_centre[0]) + __builtin_abs(from_centre[1]);
    bool inside = distance < HALF || (distance == HALF && from_centre[0] > 0);
    bool past_centre = (from_centre[major] > 0) == (direction > 0);
    return pixel[major] + (past_centre && !inside ? direction : 0);
}

static struct kernel_plane along_line(float at_origin, float at_end, const float gradient[2])
{
    float change = at_end - at_origin;
    return (struct kernel_plane){at_origin, change * gradient[0], change * gradient[1]};
}

static void add_aliased_line(struct soft_geometry *geometry, struct kernel_primitive *shape,
                             const int32_t start[2], const int32_t end[2], unsigned major,
                             int32_t width, struct soft_corners corners)
{
    unsigned minor = !major;
    int direction = end[major] > start[major] ? 1 : -1;
    /* A wide line is its lowest row of pixels, repeated. */
    int32_t lowest[2][2] = {{start[0], start[1]}, {end[0], end[1]}};
    lowest[0][minor] -= (width - 1) * HALF;
    lowest[1][minor] -= (width - 1) * HALF;
    int32_t first = next_exit(lowest[0], major, direction);
    int32_t last = next_exit(lowest[1], major, direction) - direction;

    struct soft_bounds bounds;
    bounds.low[major] = direction > 0 ? first : last;
    bounds.high[major] = direction > 0 ? last : first;
    bounds.low[minor] =
        (UTIL_MIN(start[minor], end[minor]) >> KERNEL_SUBPIXEL_BITS) - width / 2 - 2;
    bounds.high[minor] =
        (UTIL_MAX(start[minor], end[minor]) >> KERNEL_SUBPIXEL_BITS) + width / 2 + 2;
    memcpy(shape->corners[0], start, sizeof(shape->corners[0]));
    memcpy(shape->corners[1], end, sizeof(shape->corners[1]));
    shape->corners[2][minor] = (major ? -direction : direction) * width * HALF;
    shape->flags |= KERNEL_LINE;
    add(geometry, shape, bounds, corners);
}

void soft_set_up_line(struct soft_geometry *geometry, struct soft_corners corners, uint32_t id)
{
    struct soft_corner ends[2];
    if (!soft_clip_line(geometry, corners, ends))
        return;
    const int32_t start[] = {ends[1].x, ends[1].y}, end[] = {ends[0].x, ends[0].y};
    float back[] = {(float)(start[0] - end[0]), (float)(start[1] - end[1])};
    float squared = back[0] * back[0] + back[1] * back[1];
    if (squared == 0)
        return;

    /* Values follow the line's direction; on a wide aliased line, they repeat across it. */
    unsigned major = fabsf(back[0]) < fabsf(back[1]);
    int32_t width = (int32_t)(geometry->dynamic->line_width + 0.5F);
    float gradient[] = {back[0] / squared, back[1] / squared};
    if (width > 1 && !geometry->multisample) {
        gradient[major] = 1 / back[major];
        gradient[!major] = 0;
    }
    float q = ends[1].q / ends[0].q;
    struct kernel_primitive shape = {
        .origin = {end[0], end[1]},
        .flags = id << KERNEL_ID_SHIFT,
        .q_scale = ends[0].q,
        .z = along_line(ends[0].z, ends[1].z, gradient),
        .q = along_line(1, q, gradient),
        .weights[0] = along_line(ends[0].weights[0], ends[1].weights[0] * q, gradient),
    };
    if (!geometry->multisample) {
        add_aliased_line(geometry, &shape, start, end, major, width, corners);
        return;
    }
    float scale = geometry->dynamic->line_width * HALF / sqrtf(squared);
    const int32_t left[] = {(int32_t)lrintf(back[1] * scale), (int32_t)lrintf(-back[0] * scale)};
    add_rectangle(geometry, &shape, start, end, left, corners);
}
