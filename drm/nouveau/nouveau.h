/*
 * What the files of the Tesla driver share.
 *
 * All queues submit to one channel, so a job relies on no state but the baseline. Each queue has
 * its own code segment and descriptors, and so records without a lock.
 */
#pragma once

#include "drm/family.h"
#include "drm/nouveau/job.h"
#include "drm/nouveau/push.h"
#include "drm/nouveau/uapi.h"

enum {
    NOUVEAU_MAX_SIZE = 8192,
    NOUVEAU_ZERO_BYTES = 64 << 10,
    /* Of constants. The compute engine runs in the fragment stage, and has its bindings. */
    NOUVEAU_BANKS = 3,
    NOUVEAU_BANK_BYTES = 4 * COMPILER_TESLA_CONSTANTS,
    NOUVEAU_WARPS_LOG = 5, /* local memory and stacks are laid out for 32 warps a processor */
    /* A kind of memory in VRAM also has a memory type, and a shared one its tile mode. */
    NOUVEAU_KIND_VRAM = DRM_KIND_FAMILY,
    NOUVEAU_KIND_TYPE_SHIFT = 8,
    NOUVEAU_KIND_TILE_SHIFT = 16,
    /* Handles of the channel's objects. An engine's is its subchannel. */
    NOUVEAU_HANDLE_VRAM = 0x100,
    NOUVEAU_HANDLE_GART,
    NOUVEAU_HANDLE_NOTIFIER,
};

enum nouveau_scratch_kind { NOUVEAU_LOCAL, NOUVEAU_STACK, NOUVEAU_SCRATCH_KINDS };

struct nouveau_device {
    struct drm_device base;
    uint32_t chipset, processors; /* the second counts the gaps that addressing leaves */
    uint64_t vram_bytes;

    /* Under the submit lock: */
    int channel; /* -1 if there is none */
    struct nouveau_objects objects;
    bool has_baseline;
    _Atomic bool killed; /* by the kernel, so the next job needs a new channel */
    _Atomic uint32_t job_buffers[DRM_MAX_JOBS]; /* handles, each busy for as long as its job */

    struct drm_memory *fence;     /* the low word of the last job that finished */
    struct drm_memory *zeros;     /* NOUVEAU_ZERO_BYTES of them */
    struct drm_memory *constants; /* a bank for each stage, written through the channel */
    struct drm_memory *blank;     /* the texels of a slot that has no texture */

    pthread_mutex_t scratch_lock;
    struct nouveau_scratch {
        struct drm_memory *memory;
        uint32_t log; /* as LOCAL_SIZE_LOG or STACK_SIZE_LOG */
    } scratch[NOUVEAU_SCRATCH_KINDS];
};

static inline struct nouveau_device *nouveau_device(const struct drm_device *device)
{
    return UTIL_CONTAINER(device, struct nouveau_device, base);
}

/* What the variant cache holds. */
struct nouveau_shader {
    struct compiler_tesla_code *code;
    uint64_t id; /* never 0, and never used again */
};

/* A pipeline's methods, in runs that are left out when the channel has them already. */
enum nouveau_run { NOUVEAU_PROGRAM, NOUVEAU_FORMATS, NOUVEAU_TESTS, NOUVEAU_BLENDS, NOUVEAU_RUNS };

enum { NOUVEAU_PIPELINE_WORDS = 192 };

struct nouveau_pipeline {
    uint32_t stage_count, sampler_count;
    bool counts_vertices; /* so its constants depend on the draw */
    struct nouveau_stage {
        struct nouveau_shader shader;
        uint32_t start_method, bind_texture, bind_sampler;
        uint64_t samplers[COMPILER_TESLA_SAMPLERS]; /* the first two words of each TSC */
    } stages[3];
    uint32_t scratch_logs[NOUVEAU_SCRATCH_KINDS];
    uint64_t hashes[NOUVEAU_RUNS];
    uint32_t starts[NOUVEAU_RUNS + 1];
    uint32_t words[NOUVEAU_PIPELINE_WORDS];
};

/* An image as the engines address it. Sizes count samples. */
struct nouveau_surface {
    uint64_t address; /* 0 if there is none */
    uint32_t stride, width, height, depth, z;
    bool linear;
    uint32_t tile_mode;
    enum util_format format;
};

enum {
    NOUVEAU_RESIDENT_SLOTS = 1024,
    NOUVEAU_CACHED_DESCRIPTORS = 64,
    NOUVEAU_ROOM = 640, /* words, for any run of methods whose length has a bound */
    NOUVEAU_MOST_WORDS = COMPILER_TESLA_CONSTANTS + NOUVEAU_ROOM,
};

struct nouveau_queue {
    struct drm_queue base;
    uint32_t *cursor, *end, *push_start; /* in the present piece of the pushbuffer */
    uint64_t push_address;               /* of `push_start` */
    uint32_t push_count, piece_bytes;
    bool unsubmitted; /* a batch began, and has not reached the kernel */

    /* What this job has written so far. It starts as zeros, up to the descriptors. */
    struct nouveau_job {
        bool has_targets, has_programs, has_dynamic;
        bool copied; /* since the last draw, so that the texel cache is stale */
        uint64_t hashes[NOUVEAU_RUNS], shaders[COMPILER_STAGE_COUNT];
        uint32_t scratch_logs[NOUVEAU_SCRATCH_KINDS];
        uint32_t idle_arrays; /* a mask of those that are known to be off */
        uint32_t element_base;
        struct drm_attribute arrays[COMPILER_MAX_ATTRIBUTES];
        struct device_dynamic_state dynamic;
        struct nouveau_surface shadows[COMPILER_MAX_TARGETS]; /* stand in for linear targets */

        struct drm_span tables;
        struct nouveau_descriptors {
            uint32_t texture_count, sampler_count;
            struct nouveau_entry {
                uint64_t key, address;
                uint32_t number; /* from 1 */
            } textures[NOUVEAU_CACHED_DESCRIPTORS], samplers[NOUVEAU_CACHED_DESCRIPTORS];
            uint16_t bound[COMPILER_STAGE_COUNT][COMPILER_TESLA_SAMPLERS][2];
        } descriptors;
    } job;

    struct nouveau_segment {
        struct drm_memory *memory;
        uint32_t used, count;
        struct nouveau_resident {
            uint64_t id;
            uint32_t start;
        } residents[NOUVEAU_RESIDENT_SLOTS];
    } segment;

    struct drm_nouveau_gem_pushbuf_push pushes[NOUVEAU_GEM_MAX_PUSH]; /* by address until submit */
    uint32_t overflow[NOUVEAU_MOST_WORDS]; /* takes the words of a batch that has failed */
};

static inline struct nouveau_queue *nouveau_queue(struct drm_queue *queue)
{
    return UTIL_CONTAINER(queue, struct nouveau_queue, base);
}

extern const struct drm_family nouveau_family;

/* push.c */

uint32_t *nouveau_next_piece(struct nouveau_queue *queue, uint32_t count);

/* Room for at most NOUVEAU_MOST_WORDS. Set the queue's `cursor` to the end of what was written. */
static inline uint32_t *nouveau_reserve(struct nouveau_queue *queue, uint32_t count)
{
    if (UTIL_UNLIKELY((size_t)(queue->end - queue->cursor) < count))
        return nouveau_next_piece(queue, count);
    return queue->cursor;
}

/* Lists what has been written as a push. */
void nouveau_end_push(struct nouveau_queue *queue);
/* Sends bytes that the batch uses to one method, as whole words, from where they are. */
void nouveau_push_span(struct nouveau_queue *queue, uint32_t place, struct drm_span span);

/* Call after each piece of work. */
static inline void nouveau_check_limits(struct nouveau_queue *queue)
{
    queue->base.batch.full |= queue->base.batch.buffers.count > NOUVEAU_GEM_MAX_BUFFERS - 128;
}

/* kernel.c */

int nouveau_get_parameter(const struct drm_device *device, uint32_t parameter, uint64_t *value);
int nouveau_open_channel(struct nouveau_device *device);
int nouveau_create_buffer(struct drm_device *device, struct drm_buffer *buffer);
int nouveau_locate_buffer(struct drm_device *device, struct drm_buffer *buffer, uint64_t *offset);
int nouveau_submit(struct drm_queue *base, uint64_t job);
int nouveau_wait(struct drm_device *base, uint64_t job, int64_t deadline);

/* baseline.c: what a channel is given once */

void nouveau_emit_baseline(struct nouveau_queue *queue);

/* format.c */

struct nouveau_format {
    uint8_t storage; /* enum util_format; NONE if the GPU lacks the format */
    uint8_t layout;  /* as a texture */
    uint8_t target;  /* as a colour or depth target; 0 if it is none */
    uint8_t usage;   /* enum device_usage */
    bool converts;   /* the 2D engine reads and writes it faithfully */
    char swizzle[5]; /* of "xyzw01" */
};

const struct nouveau_format *nouveau_format(enum util_format format);
/* The LAYOUT and types of ATTRIBUTE, or 0 if the GPU cannot fetch it. */
uint32_t nouveau_vertex_format(struct compiler_attribute format);
uint64_t nouveau_tiled_modifier(void);
bool nouveau_lay_out(const struct drm_device *device, const struct device_resource_desc *desc,
                     struct drm_layout *layout);
struct nouveau_surface nouveau_surface(const struct drm_attachment *image, uint32_t layer);
/* A tiled surface like this linear one, without an address. Gives its size and kind too. */
struct nouveau_surface nouveau_shadow_of(struct nouveau_surface linear, struct drm_layout *layout);

/* shader.c, segment.c and pipeline.c */

extern const struct device_compiler_impl nouveau_compiler_impl;

uint32_t nouveau_scratch_log(const struct compiler_tesla_code *code,
                             enum nouveau_scratch_kind kind);
uint64_t nouveau_scratch_bytes(const struct nouveau_device *device, enum nouveau_scratch_kind kind,
                               uint32_t log);
void nouveau_forget_code(struct nouveau_segment *segment);
/* Gives the pipeline's stages their code, local memory and stacks. */
void nouveau_emit_programs(struct nouveau_queue *queue, const struct nouveau_pipeline *pipeline);
void *nouveau_prepare(const struct drm_device *device, const struct device_pipeline *pipeline);

/* texture.c, draw.c and compute.c */

uint64_t nouveau_describe_sampler(struct compiler_sampler sampler, bool compares);
void nouveau_emit_textures(struct nouveau_queue *queue, const struct drm_draw_call *call);
void nouveau_emit_constants(struct nouveau_queue *queue, const struct compiler_tesla_code *code,
                            const struct compiler_uniforms *uniforms);
void nouveau_draw(struct drm_queue *base, const struct drm_draw_call *call);
bool nouveau_dispatch(struct drm_queue *base, const struct drm_draw_call *call,
                      const struct device_dispatch *dispatch, const struct drm_span *buffers);

/* copy.c */

void nouveau_copy_bytes(struct nouveau_queue *queue, uint64_t to, uint64_t from, size_t size);
void nouveau_emit_zeros(struct nouveau_queue *queue, const struct drm_memory *memory);
/* `rect` is in `from`. The two have pixels of one size. */
void nouveau_copy_rows(struct nouveau_queue *queue, const struct nouveau_surface *to, int32_t x,
                       int32_t y, const struct nouveau_surface *from, struct device_rect rect);
void nouveau_transfer(struct drm_queue *base, const struct drm_region *image, uint64_t rows,
                      uint32_t stride, bool to_image);
bool nouveau_copy(struct drm_queue *base, const struct drm_region *to,
                  const struct drm_region *from, bool flip);

/* pass.c */

void nouveau_begin(struct drm_queue *base);
/* Waits for all earlier work to finish. */
void nouveau_serialize(struct nouveau_queue *queue);
/* The same, and drops the texels that it may have changed. */
void nouveau_end_copies(struct nouveau_queue *queue);
void nouveau_emit_attachments(struct nouveau_queue *queue);
/* Draws a rectangle of one surface to an area of another, with a linear filter. It replaces the
 * job's targets and state, so no draw of the batch may both precede and follow it. */
void nouveau_draw_copy(struct nouveau_queue *queue, const struct nouveau_surface *to,
                       struct device_rect area, const struct nouveau_surface *from,
                       struct device_rect rect);
uint32_t nouveau_clear(struct drm_queue *base, const struct device_clear *clear);
void nouveau_encode(struct drm_queue *base);
