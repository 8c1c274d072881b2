/* Turns a convex shape into quads. Coverage is exact: each row's span comes from integers. */
#include "tools/vgpu/units/scan.h"

#include <math.h>
#include <stdlib.h>

#define MAX_WIDTH 8192.0f

struct point {
    int64_t x, y;
};

/* A value at the origin of its shape, and its change for each pixel. */
struct plane {
    double value, dx, dy;
};

struct shape {
    struct point corners[4];
    unsigned count;
    struct point origin;
    struct plane planes[SCAN_VALUES];
    double point_size;
};

const uint8_t *vgpu_sample_position(unsigned samples, unsigned sample)
{
    /* The standard patterns of Direct3D and Vulkan, for 1, 2 and 4 samples, and Tesla's for 8. */
    static const uint8_t positions[][2] = {{8, 8},  {12, 12}, {4, 4},  {6, 2},   {14, 6},
                                           {2, 10}, {10, 14}, {1, 7},  {5, 3},   {3, 13},
                                           {7, 11}, {9, 5},   {15, 1}, {11, 15}, {13, 9}};
    return positions[samples - 1 + sample];
}

static int64_t divide_up(int64_t value, int64_t positive)
{
    return value / positive + (value % positive > 0);
}

/* Finds the pixels of a row whose sample is inside: from span[0] up to span[1]. */
static void find_span(const struct vgpu_raster *raster, const struct shape *shape,
                      const struct vgpu_rectangle *box, int row, unsigned sample, int span[2])
{
    const uint8_t *position = vgpu_sample_position(raster->samples, sample);
    int64_t y = (int64_t)row * SCAN_ONE + position[1] * SCAN_ONE / 16;
    int64_t ends[2];
    unsigned crossings = 0;
    for (unsigned i = 0; i < shape->count && crossings < 2; i++) {
        struct point a = shape->corners[i], b = shape->corners[i + 1 < shape->count ? i + 1 : 0];
        struct point top = a.y < b.y ? a : b, bottom = a.y < b.y ? b : a;
        if (raster->bottom_edge_rule ? y <= top.y || y > bottom.y : y < top.y || y >= bottom.y)
            continue;
        int64_t height = bottom.y - top.y, x = top.x - position[0] * SCAN_ONE / 16;
        ends[crossings++] =
            divide_up(x * height + (y - top.y) * (bottom.x - top.x), height * SCAN_ONE);
    }
    span[0] = span[1] = box->x0;
    if (crossings == 2 && row >= box->y0 && row < box->y1) {
        span[0] = (int)UTIL_CLAMP(UTIL_MIN(ends[0], ends[1]), box->x0, box->x1);
        span[1] = (int)UTIL_CLAMP(UTIL_MAX(ends[0], ends[1]), box->x0, box->x1);
    }
}

static void interpolate(const struct shape *shape, struct vgpu_quad *quad)
{
    static const double across[4] = {0.5, 1.5, 0.5, 1.5}, down[4] = {0.5, 0.5, 1.5, 1.5};
    double x = quad->x - (double)shape->origin.x / SCAN_ONE;
    double y = quad->y - (double)shape->origin.y / SCAN_ONE;
    double values[SCAN_VALUES][4];
    for (unsigned i = 0; i < SCAN_VALUES; i++)
        for (unsigned pixel = 0; pixel < 4; pixel++)
            values[i][pixel] = shape->planes[i].value + shape->planes[i].dx * (x + across[pixel]) +
                               shape->planes[i].dy * (y + down[pixel]);
    for (unsigned pixel = 0; pixel < 4; pixel++) {
        double w = 1 / values[SCAN_INVERSE_W][pixel];
        quad->z[pixel] = (float)values[SCAN_Z][pixel];
        quad->inverse_w[pixel] = (float)values[SCAN_INVERSE_W][pixel];
        quad->weights[0][pixel] = (float)(values[SCAN_WEIGHT_1][pixel] * w);
        quad->weights[1][pixel] = (float)(values[SCAN_WEIGHT_2][pixel] * w);
    }
    for (unsigned pixel = 0; quad->point && pixel < 4; pixel++) {
        quad->point_coord[0][pixel] = (float)(0.5 + (x + across[pixel]) / shape->point_size);
        quad->point_coord[1][pixel] = (float)(0.5 + (y + down[pixel]) / shape->point_size);
    }
}

static void scan_rows(const struct vgpu_raster *raster, const struct shape *shape,
                      const struct vgpu_rectangle *box, struct vgpu_quad *quad)
{
    int spans[2][8][2], left = box->x1, right = box->x0;
    for (int row = 0; row < 2; row++) {
        for (unsigned sample = 0; sample < raster->samples; sample++) {
            int *span = spans[row][sample];
            find_span(raster, shape, box, quad->y + row, sample, span);
            if (span[0] < span[1]) {
                left = UTIL_MIN(left, span[0]);
                right = UTIL_MAX(right, span[1]);
            }
        }
    }
    for (quad->x = left & ~1; quad->x < right; quad->x += 2) {
        unsigned any = 0;
        for (int pixel = 0; pixel < 4; pixel++) {
            unsigned coverage = 0;
            int x = quad->x + pixel % 2;
            for (unsigned sample = 0; sample < raster->samples; sample++)
                coverage |= (x >= spans[pixel / 2][sample][0] && x < spans[pixel / 2][sample][1])
                            << sample;
            any |= quad->coverage[pixel] = coverage;
        }
        if (any) {
            interpolate(shape, quad);
            raster->quad(raster->context, quad);
        }
    }
}

static void scan(const struct vgpu_raster *raster, struct vgpu_rectangle scissor,
                 const struct shape *shape, struct vgpu_quad *quad)
{
    struct point low = shape->corners[0], high = low;
    for (unsigned i = 1; i < shape->count; i++) {
        struct point corner = shape->corners[i];
        low = (struct point){UTIL_MIN(low.x, corner.x), UTIL_MIN(low.y, corner.y)};
        high = (struct point){UTIL_MAX(high.x, corner.x), UTIL_MAX(high.y, corner.y)};
    }
    struct vgpu_rectangle box =
        vgpu_intersect(scissor, (struct vgpu_rectangle){(int)-divide_up(-low.x, SCAN_ONE),
                                                        (int)-divide_up(-low.y, SCAN_ONE),
                                                        (int)divide_up(high.x, SCAN_ONE),
                                                        (int)divide_up(high.y, SCAN_ONE)});
    if (box.x0 >= box.x1 || box.y0 >= box.y1)
        return;
    if (raster->box) {
        raster->box(raster->context, &box);
        return;
    }
    quad->z_slope[0] = (float)shape->planes[SCAN_Z].dx;
    quad->z_slope[1] = (float)shape->planes[SCAN_Z].dy;
    for (quad->y = box.y0 & ~1; quad->y < box.y1; quad->y += 2)
        scan_rows(raster, shape, &box, quad);
}

void scan_triangle(const struct vgpu_raster *raster, struct vgpu_rectangle scissor,
                   struct vgpu_quad *quad, const struct scan_vertex *const corners[3])
{
    const struct scan_vertex *a = corners[0], *b = corners[1], *c = corners[2];
    struct shape shape = {
        .corners = {{a->x, a->y}, {b->x, b->y}, {c->x, c->y}}, .count = 3, .origin = {a->x, a->y}};
    int64_t bx = b->x - a->x, by = b->y - a->y, cx = c->x - a->x, cy = c->y - a->y;
    if (bx * cy == cx * by)
        return;
    double scale = SCAN_ONE / (double)(bx * cy - cx * by);
    for (unsigned i = 0; i < SCAN_VALUES; i++) {
        double to_b = b->values[i] - a->values[i], to_c = c->values[i] - a->values[i];
        shape.planes[i] =
            (struct plane){a->values[i], (to_b * (double)cy - to_c * (double)by) * scale,
                           (to_c * (double)bx - to_b * (double)cx) * scale};
    }
    struct plane *z = &shape.planes[SCAN_Z];
    double offset = raster->offset_factor * fmax(fabs(z->dx), fabs(z->dy)) + raster->offset_units;
    if (raster->offset_clamp != 0)
        offset = (raster->offset_clamp > 0 ? fmin : fmax)(offset, raster->offset_clamp);
    z->value += offset;
    quad->point = false;
    scan(raster, scissor, &shape, quad);
}

/* With one sample, a parallelogram gives the pixels of the diamond rule, but for ties. */
void scan_line(const struct vgpu_raster *raster, struct vgpu_quad *quad,
               const struct scan_vertex *from, const struct scan_vertex *to)
{
    int64_t dx = to->x - from->x, dy = to->y - from->y;
    if (dx == 0 && dy == 0)
        return;
    double squared = (double)(dx * dx + dy * dy);
    double width = UTIL_CLAMP(raster->line_width, 0.0f, MAX_WIDTH) * SCAN_ONE;
    struct point side, back = {0, 0};
    if (raster->samples > 1) {
        double scale = width / 2 / sqrt(squared);
        side = (struct point){llrint((double)-dy * scale), llrint((double)dx * scale)};
    } else {
        int64_t half = UTIL_MAX(llrint(width / SCAN_ONE), 1) * SCAN_ONE / 2;
        bool x_major = llabs(dx) >= llabs(dy);
        side = x_major ? (struct point){0, half} : (struct point){half, 0};
        /* The first pixel belongs to the line and the last does not, whichever way it runs. */
        back = x_major ? (struct point){dx < 0, 0}
                       : (struct point){0, (dy < 0) - raster->bottom_edge_rule};
    }
    struct point start = {from->x + back.x, from->y + back.y},
                 end = {to->x + back.x, to->y + back.y};
    struct shape shape = {.corners = {{start.x - side.x, start.y - side.y},
                                      {end.x - side.x, end.y - side.y},
                                      {end.x + side.x, end.y + side.y},
                                      {start.x + side.x, start.y + side.y}},
                          .count = 4,
                          .origin = {from->x, from->y}};
    for (unsigned i = 0; i < SCAN_VALUES; i++) {
        double rate = (to->values[i] - from->values[i]) * SCAN_ONE / squared;
        shape.planes[i] = (struct plane){from->values[i], rate * (double)dx, rate * (double)dy};
    }
    quad->point = false;
    scan(raster, raster->scissor, &shape, quad);
}

void scan_point(const struct vgpu_raster *raster, struct vgpu_quad *quad,
                const struct scan_vertex *centre, float size)
{
    size = UTIL_CLAMP(size, 0.0f, MAX_WIDTH);
    int64_t half = llrintf(size * SCAN_ONE / 2), x = centre->x, y = centre->y;
    struct shape shape = {.corners = {{x - half, y - half},
                                      {x + half, y - half},
                                      {x + half, y + half},
                                      {x - half, y + half}},
                          .count = 4,
                          .origin = {x, y},
                          .point_size = size};
    for (unsigned i = 0; i < SCAN_VALUES; i++)
        shape.planes[i].value = centre->values[i];
    quad->point = true;
    scan(raster, raster->scissor, &shape, quad);
}
