/*
 * Primitive assembly, clipping and rasterisation. The rasteriser knows no varyings: it gives each
 * pixel the weights of the primitive's original vertices, however the primitive was clipped.
 *
 * Window y grows with the row in memory, and a pixel's centre is at a half. An edge owns the
 * samples on it if it is a left edge, or a top one.
 */
#pragma once

#include "util/macros.h"

#define VGPU_CLIP_DISTANCES 8

enum vgpu_topology {
    VGPU_POINTS,
    VGPU_LINES,
    VGPU_LINE_STRIP,
    VGPU_LINE_LOOP,
    VGPU_TRIANGLES,
    VGPU_TRIANGLE_STRIP,
    VGPU_TRIANGLE_FAN,
};

/* The vertices of each primitive. */
static inline unsigned vgpu_corner_count(enum vgpu_topology topology)
{
    return topology == VGPU_POINTS ? 1 : topology < VGPU_TRIANGLES ? 2 : 3;
}

/* How many primitives a run of vertices makes. */
uint32_t vgpu_primitive_count(enum vgpu_topology topology, uint32_t vertex_count);

/*
 * Which vertices of the run make a primitive; returns how many. They keep their winding, and come
 * with the provoking vertex last or first, as asked.
 */
unsigned vgpu_primitive_vertices(enum vgpu_topology topology, uint32_t vertex_count,
                                 uint32_t primitive, bool provoking_last, uint32_t vertices[3]);

/* A family puts this first in a struct that also holds its varyings. */
struct vgpu_vertex {
    /* For hardware that is given window coordinates: multiply them by w, and set no viewport. */
    float position[4];
    float point_size;
    float distances[VGPU_CLIP_DISTANCES];
};

/* Pixels 0 to 3 are at (x, y), (x + 1, y), (x, y + 1) and (x + 1, y + 1). */
struct vgpu_quad {
    int x, y;
    uint8_t coverage[4]; /* a bit for each sample; the other values hold for uncovered pixels too */
    bool front;
    /* A point repeats its vertex, and a line its second. */
    const struct vgpu_vertex *vertices[3];
    /*
     * With perspective, a varying is v0 + weights[0] * (v1 - v0) + weights[1] * (v2 - v0). Without,
     * multiply each weight by its vertex's w and by the pixel's inverse_w.
     */
    float weights[2][4];
    float z[4], inverse_w[4];
    float z_slope[2];        /* along x and y, for the depth of a sample */
    bool point;              /* if so, `point_coord` is set */
    float point_coord[2][4]; /* 0 at the left and top */
};

struct vgpu_rectangle {
    int x0, y0, x1, y1; /* x1 and y1 are outside */
};

enum vgpu_fill { VGPU_FILL_SOLID, VGPU_FILL_LINES, VGPU_FILL_POINTS };

struct vgpu_raster {
    float scale[3], offset[3]; /* the viewport */
    struct vgpu_rectangle scissor;
    bool clip_sides, clip_near, clip_far, near_is_zero;
    unsigned distance_mask;
    bool front_clockwise; /* as seen with y growing downwards */
    bool cull_front, cull_back;
    enum vgpu_fill fill_front, fill_back;
    bool bottom_edge_rule;  /* a bottom edge owns its samples, instead of a top one */
    unsigned subpixel_bits; /* 4 to 8 */
    unsigned samples;       /* 1, 2, 4 or 8 */
    float line_width;
    /* Of triangles. `offset_units` is in depth, and a clamp of 0 is none. */
    float offset_factor, offset_units, offset_clamp;

    void (*quad)(void *context, const struct vgpu_quad *quad);
    /* For binning: if set, it gets boxes around what would be drawn, and `quad` is not called. */
    void (*box)(void *context, const struct vgpu_rectangle *box);
    void *context;
};

/* Draws a point, a line or a triangle. Any coordinates are safe. */
void vgpu_rasterize(const struct vgpu_raster *raster, const struct vgpu_vertex *const *vertices,
                    unsigned count);

/* Where a sample lies in its pixel, in sixteenths. */
const uint8_t *vgpu_sample_position(unsigned samples, unsigned sample);

static inline float vgpu_sample_depth(const struct vgpu_quad *quad, unsigned pixel,
                                      unsigned samples, unsigned sample)
{
    if (samples == 1)
        return quad->z[pixel];
    const uint8_t *position = vgpu_sample_position(samples, sample);
    return quad->z[pixel] + (quad->z_slope[0] * (float)(position[0] - 8) +
                             quad->z_slope[1] * (float)(position[1] - 8)) /
                                16;
}

static inline struct vgpu_rectangle vgpu_intersect(struct vgpu_rectangle a, struct vgpu_rectangle b)
{
    return (struct vgpu_rectangle){UTIL_MAX(a.x0, b.x0), UTIL_MAX(a.y0, b.y0), UTIL_MIN(a.x1, b.x1),
                                   UTIL_MIN(a.y1, b.y1)};
}
