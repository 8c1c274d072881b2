/* The state of one draw, read from the methods at its END. */
#pragma once

#include "tools/vgpu/tesla/shader.h"
#include "tools/vgpu/units/raster.h"

#define TESLA_QUADS (TESLA_LANES / 4)
#define TESLA_CACHED_VERTICES 1024

struct tesla_vertex {
    struct vgpu_vertex base;
    union vgpu_value slots[TESLA_SLOTS];
};

struct tesla_primitive {
    const struct tesla_vertex *corners[TESLA_CORNERS];
    unsigned count;
    uint32_t id;
};

/* How a program's results fill the slots of a vertex. */
struct tesla_routing {
    uint32_t count, first_distance, distance_count, size_slot, one;
    uint8_t results[TESLA_SLOTS];
    uint64_t clamped;
    bool sizes_points;
    float point_size;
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
    uint32_t id_slot, layer_slot, viewport_slot; /* 0 if there is none */
    uint64_t noperspective;
    uint8_t point_coords[TESLA_SLOTS];
    bool flat_colors, two_sided, provoking_last, sprite_from_top;
};

/* What happens between the fragment program and the back end. */
struct tesla_finish {
    uint32_t result_count, color_count, clamps, sample_mask;
    bool multiple, exports_depth, exports_mask, alpha_to_coverage, alpha_to_one, counts;
    bool plain; /* one target of bytes, which takes the colour as it is */
    enum vgpu_compare alpha_function;
    float alpha_reference, near, far;
};

struct tesla_geometry {
    struct tesla_routing routing;
    unsigned size, lane_count; /* vertices of an output primitive, and primitives that wait */
    uint32_t limit, emitted[TESLA_LANES], strip_lengths[TESLA_LANES];
    struct tesla_emitted {
        struct tesla_vertex vertex;
        uint32_t place; /* in its strip */
    } * vertices;       /* `limit` for each lane */
};

struct tesla_draw {
    struct tesla_operation code_cache[TESLA_CACHED_OPERATIONS];
    struct tesla_program programs[TESLA_STAGES];
    struct tesla_warp warp, fragment_warp;
    uint32_t vertex_cache[TESLA_CACHED_VERTICES];
    struct tesla_geometry geometry;
    struct tesla_linkage linkage;
    bool has_geometry, feeds_back, rasterizes;
    unsigned corner_count; /* of what reaches the rasteriser */
    uint32_t cull_distances, layer, viewport, primitive_id;
    struct vgpu_raster raster;
    struct tesla_finish finish;
    struct tesla_back_end back_end;
    struct vgpu_quad quads[TESLA_QUADS];
    uint32_t quad_ids[TESLA_QUADS];
    unsigned quad_count;
};

/* ---- draw.c ---- */

/* Makes gpu->draw, once. */
struct tesla_draw *tesla_draw_state(struct tesla *gpu);
struct vgpu_rectangle tesla_screen_scissor(const struct tesla *gpu);

/* Feeds a point, line or triangle back, and draws it. Its vertices must last until it is shaded. */
void tesla_draw_primitive(struct tesla *gpu, const struct tesla_primitive *primitive);

/* ---- assembly.c ---- */

/* The vertices of each primitive, with those that are only adjacent or without them. */
unsigned tesla_corner_count(uint32_t primitive, bool adjacent);
void tesla_assemble(struct tesla *gpu,
                    void (*take)(struct tesla *gpu, const struct tesla_primitive *primitive));

/* ---- vertex.c ---- */

/* The word at which an attribute starts in a vertex from the stream. */
uint32_t tesla_packed_offset(const struct tesla *gpu, unsigned attribute);

struct tesla_routing tesla_open_routing(const struct tesla *gpu, enum tesla_stage stage);
void tesla_route(const struct tesla_routing *routing, const struct tesla_warp *warp, unsigned lane,
                 struct tesla_vertex *vertex);

/* Runs the vertex program, and gives each of the draw's elements its place in gpu->vertices. */
void tesla_shade_vertices(struct tesla *gpu);

/* ---- geometry.c ---- */

/* Runs the geometry program on all of the draw's primitives, and draws what it emits. */
void tesla_shade_primitives(struct tesla *gpu);

/* ---- feedback.c ---- */

void tesla_feed_back(struct tesla *gpu, const struct tesla_primitive *primitive);

/* ---- fragment.c ---- */

void tesla_open_linkage(struct tesla *gpu);
void tesla_open_fragments(struct tesla *gpu);
void tesla_add_quad(void *context, const struct vgpu_quad *quad);
void tesla_shade_quads(struct tesla *gpu);

/* ---- back_end.c ---- */

void tesla_open_back_end(const struct tesla *gpu, struct tesla_back_end *back_end, uint32_t layer);
enum vgpu_compare tesla_comparison(const struct tesla *gpu, enum nouveau_method method,
                                   unsigned index);

struct tesla_fragment {
    uint32_t x, y;
    bool front;
    float depth;
    union vgpu_value colors[TESLA_TARGETS][4];
};

/* Both return whether the sample passed the depth and stencil tests. The first needs no colours. */
bool tesla_test_sample(const struct tesla *gpu, const struct tesla_back_end *back_end,
                       const struct tesla_fragment *fragment, unsigned sample);
bool tesla_write_sample(const struct tesla *gpu, const struct tesla_back_end *back_end,
                        const struct tesla_fragment *fragment, unsigned sample);
