/* One draw, from its packet to GMEM. */
#pragma once

#include "tools/vgpu/adreno/shader.h"

#define ADRENO_ATTRIBUTES 32
#define ADRENO_TARGETS 8
#define ADRENO_BATCH_PRIMITIVES 128
#define ADRENO_QUADS (ADRENO_LANES / 4)

struct adreno_call {
    enum msm_value primitive;
    bool use_visibility;
    uint32_t count, instances;
    const uint8_t *indices; /* NULL: count from 0 */
    unsigned index_size;
};

struct adreno_attribute {
    struct vgpu_format format;
    struct vgpu_span memory;
    uint32_t stride, size, instance_rate; /* a rate of 0: for each vertex */
    unsigned slot, mask;
};

struct adreno_vertex_stage {
    struct adreno_thread thread;
    struct adreno_attribute attributes[ADRENO_ATTRIBUTES];
    unsigned attribute_count;
    int vertex_id, instance_id, vertex_count; /* slots, or -1 */
    uint32_t index_offset, lowest_index, highest_index;
    unsigned position;
    int point_size;
    float fixed_point_size, point_range[2];
    float planes[VGPU_CLIP_DISTANCES][4];
    unsigned plane_count, output_count;
    struct {
        uint16_t slot, location;
    } outputs[ADRENO_VARYINGS];
};

/* A vertex to shade. */
struct adreno_key {
    uint32_t index, serial; /* as in the draw's indices, and its place among all the draw's */
};

/* In GMEM, a pixel's samples lie side by side. */
struct adreno_surface {
    struct vgpu_span memory;
    uint32_t pitch, bytes;
};

struct adreno_target {
    struct adreno_surface surface;
    struct vgpu_format format;
    struct vgpu_blend blend;
    unsigned slots[4];
    bool half;
};

struct adreno_back_end {
    int origin[2];
    bool in_memory;
    unsigned samples, sample_mask;
    struct adreno_target targets[ADRENO_TARGETS];
    unsigned target_count;
    struct adreno_target second; /* only its slots: the second colour of blending */
    bool has_second;

    struct vgpu_depth_stencil tests;
    bool tested;
    struct adreno_surface depth, stencil;
    unsigned depth_bits;
    bool depth_is_float;
    uint32_t depth_range[2];
};

struct adreno_fragment_stage {
    struct adreno_thread thread;
    int weights[4], coord, depth_coord, face; /* slots, or -1 */
    int depth;
    bool early_tests, alpha_to_coverage;
    enum vgpu_compare alpha_test;
    float alpha_reference;
    struct vgpu_quad quads[ADRENO_QUADS];
    unsigned quad_count;
};

struct adreno_binner {
    int origin[2], size[2];
    struct vgpu_rectangle pipes[MSM_PIPES]; /* in bins */
    struct vgpu_span streams[MSM_PIPES];
    uint32_t masks[MSM_PIPES]; /* of the primitive in hand */
    uint32_t run_masks[MSM_PIPES], run_lengths[MSM_PIPES];
};

struct adreno_draw {
    struct adreno_vertex_stage vertex;
    struct adreno_fragment_stage fragment;
    struct adreno *gpu;
    const struct adreno_call *call;
    enum msm_value pass;
    struct adreno_varyings varyings;
    struct vgpu_raster raster;
    struct adreno_back_end back_end;
    struct adreno_binner binner;
    uint32_t run_mask, run_length; /* of the visibility stream that is being read */

    /* The primitives that wait for their vertices to be shaded. */
    struct adreno_key keys[ADRENO_LANES];
    struct adreno_vertex vertices[ADRENO_LANES];
    uint8_t recent[256]; /* a lane, by the low bits of its index */
    uint8_t primitives[ADRENO_BATCH_PRIMITIVES][3];
    unsigned vertex_count, primitive_count, corners;
    uint32_t instance;
};

void adreno_draw(struct adreno *gpu, const struct adreno_call *call);

/* ---- vertex.c ---- */

void adreno_vertex_begin(struct adreno_draw *draw);
void adreno_shade_vertices(struct adreno_draw *draw);

/* ---- fragment.c ---- */

void adreno_fragment_begin(struct adreno_draw *draw);
void adreno_add_quad(void *context, const struct vgpu_quad *quad);
void adreno_shade_quads(struct adreno_draw *draw);

/* ---- back_end.c ---- */

unsigned adreno_samples(struct adreno *gpu);
void adreno_back_end_begin(struct adreno_draw *draw);

/* Tests a pixel's samples, and returns those that pass. `depth` is the shader's, or NULL. */
unsigned adreno_test_pixel(struct adreno_draw *draw, const struct vgpu_quad *quad, unsigned pixel,
                           unsigned coverage, const float *depth);
void adreno_write_pixel(struct adreno_draw *draw, const struct vgpu_quad *quad, unsigned lane,
                        unsigned coverage);

/* ---- resolve.c ---- */

struct vgpu_span adreno_gmem(struct adreno *gpu, uint32_t base, const char *what);
void adreno_resolve(void *context, const struct vgpu_rectangle *box);

/* ---- visibility.c ---- */

void adreno_begin_binning(struct adreno *gpu);
void adreno_binner_begin(struct adreno_draw *draw);
void adreno_bin_box(void *context, const struct vgpu_rectangle *box);
void adreno_bin_primitive(struct adreno_draw *draw);
void adreno_binner_end(struct adreno_draw *draw);

void adreno_select_visibility(struct adreno *gpu, uint32_t address, uint32_t size_address);
bool adreno_next_is_visible(struct adreno_draw *draw);
void adreno_visibility_end(struct adreno_draw *draw);
