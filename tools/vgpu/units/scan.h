/* Between the clipper and the scan converter. */
#pragma once

#include "tools/vgpu/units/raster.h"

/* Window positions are in 256ths of a pixel. */
#define SCAN_ONE 256

/* What varies linearly across the window. The weights are divided by w. */
enum scan_value { SCAN_Z, SCAN_INVERSE_W, SCAN_WEIGHT_1, SCAN_WEIGHT_2, SCAN_VALUES };

struct scan_vertex {
    int64_t x, y;
    double values[SCAN_VALUES];
};

/* The caller sets `front` and `vertices` of the quad. */
void scan_triangle(const struct vgpu_raster *raster, struct vgpu_rectangle scissor,
                   struct vgpu_quad *quad, const struct scan_vertex *const corners[3]);
void scan_line(const struct vgpu_raster *raster, struct vgpu_quad *quad,
               const struct scan_vertex *from, const struct scan_vertex *to);
void scan_point(const struct vgpu_raster *raster, struct vgpu_quad *quad,
                const struct scan_vertex *centre, float size);
