/* What the files of the Adreno driver share. */
#pragma once

#include "drm/family.h"
#include "drm/msm/stream.h"
#include "drm/msm/uapi.h"

enum {
    MSM_MAX_SIZE = 8192,
    MSM_MAX_POINT_SIZE = 4092,
    MSM_MOST_COMMAND_BUFFERS = 32,
    MSM_BIN_ALIGNMENT = 32,      /* in pixels, which is also that of an image's rows */
    MSM_A3XX_ALL_STATE = 0x7fff, /* for CP_INVALIDATE_STATE */
    /* The device's scratch memory. */
    MSM_PRIVATE_BYTES = 0x2000, /* for each stage, from 0 */
    MSM_SCRATCH_SIZES = 0x4000, /* of the visibility streams */
    MSM_SCRATCH_SINK = 0x4100,  /* what a workaround resolves into */
    MSM_SCRATCH_ZEROS = 0x5000, /* for fetches whose result is not used */
    MSM_SCRATCH_BYTES = 0xc000,
};

struct msm_device {
    struct drm_device base;
    enum msm_generation generation;
    uint32_t gpu_id, gmem_bytes;
    bool needs_dummy_draws; /* the first revision of each a3xx chip */
    struct drm_memory *scratch;
    _Atomic uint32_t fences[DRM_MAX_JOBS];
};

static inline const struct msm_device *msm_device(const struct drm_device *device)
{
    return UTIL_CONTAINER(device, const struct msm_device, base);
}

struct msm_shader {
    struct compiler_adreno_code *code;
    struct drm_memory *memory;
};

/* What the variant cache holds. A vertex shader comes with its position-only form. */
struct msm_variant {
    struct msm_shader full, binning;
};

enum msm_phase { MSM_RENDERING, MSM_BINNING, MSM_PHASES };

struct msm_pipeline {
    struct msm_program {
        const struct msm_shader *shaders[MSM_STAGES]; /* binning has no fragment shader */
        uint32_t loaded_units[MSM_STAGES];            /* 0 if the code is fetched as it runs */
        uint32_t restart;                             /* HLSQ_CONTROL_0 */
        uint32_t fetch_count;
        struct msm_fetch {
            uint32_t word; /* VFD_FETCH, without the stride */
            int location;  /* -1 where there is no attribute at all */
        } fetches[COMPILER_MAX_ATTRIBUTES];
        struct msm_settings settings;
    } phases[MSM_PHASES];
    uint32_t render_control; /* a3xx: RB_RENDER_CONTROL, without what depends on the bins */
    uint32_t samplers[COMPILER_MAX_SAMPLERS][2];
    bool shares_constants; /* the two vertex shaders have the same */
};

struct msm_queue {
    struct drm_queue base;
    struct msm_stream streams[MSM_PHASES]; /* the draws, which `job` calls */
    struct msm_stream job;
    /* Indices of words in the rendering stream that are completed when the bins are known. */
    struct msm_stream draw_words, render_control_words;
    bool may_bin, samples_target;
    uint64_t vertex_count;
    struct drm_memory *visibility;

    struct drm_msm_gem_submit_cmd commands[MSM_MOST_COMMAND_BUFFERS];
    uint32_t command_count;
};

static inline struct msm_queue *msm_queue(struct drm_queue *queue)
{
    return UTIL_CONTAINER(queue, struct msm_queue, base);
}

extern const struct drm_family msm_family;

/* kernel.c */

int msm_get_parameter(const struct drm_device *device, uint32_t parameter, uint64_t *value);
int msm_create_buffer(struct drm_device *device, struct drm_buffer *buffer);
int msm_locate_buffer(struct drm_device *device, struct drm_buffer *buffer, uint64_t *offset);
/* Moves what `job` holds to GPU memory, as the submit's next command buffer. */
void msm_add_commands(struct msm_queue *queue);
int msm_submit(struct drm_queue *base, uint64_t job);
int msm_wait(struct drm_device *device, uint64_t job, int64_t deadline);
uint32_t msm_count_resets(struct drm_device *device);

/* format.c */

struct msm_pixel_format {
    uint8_t storage;        /* enum util_format; NONE if the GPU lacks the format */
    uint8_t texture, color; /* enum msm_format; depth is copied as this colour */
    uint8_t swap;
    uint8_t usage;
    char swizzle[5]; /* of "xyzw01" */
};

const struct msm_pixel_format *msm_pixel_format(enum util_format format);
uint32_t msm_color_format(enum msm_generation generation, enum util_format format);
/* MSM_FORMAT_COUNT if there is none. */
enum msm_format msm_vertex_format(struct compiler_attribute format);
bool msm_lay_out(const struct drm_device *device, const struct device_resource_desc *desc,
                 struct drm_layout *layout);

/* shader.c, program.c and pipeline.c */

extern const struct device_compiler_impl msm_compiler_impl;

/* Sets the registers that depend on the program's shaders, which it must have already. */
void msm_describe_program(struct msm_stream *stream, struct msm_program *program,
                          const struct device_pipeline_state *state);
void *msm_prepare(const struct drm_device *device, const struct device_pipeline *pipeline);

/* texture.c and draw.c */

void msm_pack_sampler(const struct msm_stream *stream, const struct compiler_sampler *sampler,
                      uint32_t *words);
void msm_emit_textures(struct msm_queue *queue, struct msm_stream *stream, enum msm_stage stage,
                       const struct compiler_adreno_code *code, const struct drm_draw_call *call);
void msm_emit_viewport(struct msm_stream *stream, const float offsets[3], const float scales[3]);
/* `top_left` is the register of that corner, of either scissor. */
void msm_emit_scissor(struct msm_stream *stream, enum msm_register top_left,
                      struct device_rect rect);
/* Everything that the draw needs but its packet. */
void msm_emit_state(struct msm_queue *queue, struct msm_stream *stream,
                    const struct drm_draw_call *call);
/* Returns the index of the word that may ask for the visibility stream. */
uint32_t msm_emit_draw(const struct msm_device *device, struct msm_stream *stream,
                       enum msm_value primitive, const struct drm_draw_call *call);
void msm_emit_dummy_draw(struct msm_stream *stream, bool visibility);
void msm_draw(struct drm_queue *base, const struct drm_draw_call *call);

/* bins.c, baseline.c, copy.c and pass.c */

enum { MSM_DEPTH_PLANE = COMPILER_MAX_TARGETS, MSM_PLANES };

/* How an area is cut into bins that fit GMEM, and how those are grouped into pipes. */
struct msm_bins {
    struct device_rect area;
    uint32_t width, height, columns, rows;
    uint32_t pipe_width, pipe_height; /* in bins; 0 if the pipes cannot hold them all */
    uint32_t bytes[MSM_PLANES];       /* of a pixel; 0 for a plane that is not in GMEM */
    uint32_t bases[MSM_PLANES];
};

/* Fills in the rest from `area` and `bytes`. */
void msm_plan_bins(struct msm_bins *bins, uint32_t gmem_bytes);
/* In bins. It is empty for a pipe that is not needed. */
struct device_rect msm_pipe_rect(const struct msm_bins *bins, uint32_t pipe);

/* The kernel keeps no state between jobs, so each begins with this. */
void msm_emit_baseline(const struct msm_device *device, struct msm_stream *stream);
void msm_invalidate_cache(struct msm_stream *stream);
void msm_emit_mode(struct msm_stream *stream, enum msm_value pass, bool in_bin);

/* Points a render target at GMEM. */
void msm_emit_target(struct msm_stream *stream, uint32_t index, enum util_format format,
                     uint32_t base, uint32_t bin_width);
void msm_emit_restore(struct msm_queue *queue, const struct msm_bins *bins, struct device_rect bin);
void msm_emit_resolve(struct msm_queue *queue, const struct msm_bins *bins);
void msm_emit_binning_workaround(struct msm_queue *queue, const struct msm_bins *bins);

void msm_begin(struct drm_queue *base);
void msm_encode(struct drm_queue *base);

static inline const struct drm_attachment *msm_plane(const struct drm_batch *batch, unsigned plane)
{
    return plane == MSM_DEPTH_PLANE ? &batch->depth_stencil : &batch->colors[plane];
}

static inline uint32_t msm_plane_aspects(unsigned plane)
{
    return plane == MSM_DEPTH_PLANE ? DEVICE_DEPTH | DEVICE_STENCIL : DEVICE_COLOR << plane;
}
