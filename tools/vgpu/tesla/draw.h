/* The state of one draw, read from the methods at its END. */
#pragma once

#include "tools/vgpu/tesla/shader.h"
#include "tools/vgpu/units/raster.h"

#define TESLA_QUADS (TESLA_LANES / 4)

struct tesla_vertex {
    struct vgpu_vertex base;
    union vgpu_value slots[TESLA_SLOTS];
};

struct tesla_back_end {
    unsigned samples, target_count;
    struct tesla_surface targets[TESLA_TARGETS], zeta; /* `bytes` is 0 if one is absent */
    struct vgpu_blend blends[TESLA_TARGETS];
    uint32_t zeta_format;
    struct vgpu_depth_stencil tests;
};

struct tesla_linkage {
    uint32_t position_mask, first, count, smooth_count;
    uint32_t front_color, back_color, color_count;
    uint64_t noperspective;
    uint8_t point_coords[TESLA_SLOTS];
    bool flat_colors, two_sided, provoking_last, sprite_from_top;
};

struct tesla_draw {
    struct tesla_operation code_cache[TESLA_CACHED_OPERATIONS];
    struct tesla_program vertex_program, fragment_program;
    struct tesla_warp warp;
    struct vgpu_raster raster;
    struct tesla_linkage linkage;
    struct tesla_back_end back_end;
    struct vgpu_quad quads[TESLA_QUADS];
    unsigned quad_count;
};

/* ---- draw.c ---- */

/* Makes gpu->draw, once. */
struct tesla_draw *tesla_draw_state(struct tesla *gpu);
struct vgpu_rectangle tesla_screen_scissor(const struct tesla *gpu);

/* ---- vertex.c ---- */

/* The word at which an attribute starts in a vertex from the stream. */
uint32_t tesla_packed_offset(const struct tesla *gpu, unsigned attribute);

/* Runs the vertex program on all of the draw's elements, and gives a vertex for each. */
const struct tesla_vertex *tesla_shade_vertices(struct tesla *gpu);

/* ---- fragment.c ---- */

void tesla_open_linkage(struct tesla *gpu);
void tesla_add_quad(void *context, const struct vgpu_quad *quad);
void tesla_shade_quads(struct tesla *gpu);

/* ---- back_end.c ---- */

void tesla_open_back_end(const struct tesla *gpu, struct tesla_back_end *back_end);
enum vgpu_compare tesla_comparison(const struct tesla *gpu, enum nouveau_method method,
                                   unsigned index);

struct tesla_fragment {
    uint32_t x, y;
    bool front;
    float depth;
    union vgpu_value colors[TESLA_TARGETS][4];
};

/* Returns whether the sample passed the tests. */
bool tesla_write_sample(const struct tesla *gpu, const struct tesla_back_end *back_end,
                        const struct tesla_fragment *fragment, unsigned sample);
