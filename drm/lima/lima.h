/* What the files of the Mali driver share. GPU addresses have 32 bits. */
#pragma once

#include "device/vertex_stage.h"
#include "drm/family.h"
#include "drm/lima/task.h"
#include "drm/lima/uapi.h"

/* DRM_FORMAT_MOD_ARM_16X16_BLOCK_U_INTERLEAVED */
#define LIMA_MODIFIER_TILED UINT64_C(0x0810000000000001)

enum {
    LIMA_MAX_SIZE = 4096,
    LIMA_MAX_WIDTH = 100, /* of points and lines */
    LIMA_ALIGNMENT = 64,  /* enough for every record and array */
    /* With two, the tiler works on one job while the pixel processors draw the last. */
    LIMA_LIST_SETS = 2,
    LIMA_CACHED_STREAMS = 16,
    /* Images share no buffer with what a geometry job uses, so the two kinds of job overlap. */
    LIMA_KIND_IMAGE = DRM_KIND_FAMILY,
    LIMA_PIPES = LIMA_PIPE_PP + 1,
};

/* What never changes, in the device's memory. */
struct lima_constants {
    uint32_t frame_state[LIMA_STATE_WORDS];
    uint32_t programs[COMPILER_MALI_TILE_PROGRAMS][COMPILER_MALI_TILE_WORDS];
    uint8_t black[6][LIMA_TILE * LIMA_TILE]; /* a cube of L8, for samplers without a texture */
    uint8_t corners[LIMA_ALIGNMENT];         /* the indices of a rectangle */
    uint32_t list_addresses[];               /* of each block of each set */
};

struct lima_device {
    struct drm_device base;
    bool is_450, heap_grows;
    uint32_t processors, max_blocks, heap_bytes;
    struct drm_memory *constants;
    uint32_t program_lengths[COMPILER_MALI_TILE_PROGRAMS];
    /* Any queue may use any set, because the kernel orders the jobs that write a buffer. */
    struct lima_list_set {
        struct drm_memory *lists;
        struct drm_buffer heap; /* it cannot be mapped */
    } sets[LIMA_LIST_SETS];
    _Atomic uint32_t next_set;

    uint32_t context;               /* the kernel's; under the submit lock */
    _Atomic uint64_t context_start; /* no earlier job belongs to it */
    _Atomic uint32_t hangs;
    _Atomic int64_t looked_at; /* when a job was last checked for a hang */
    struct lima_fences {
        _Atomic uint32_t sync_objects[LIMA_PIPES];
        _Atomic int64_t submitted_at;
    } fences[DRM_MAX_JOBS];
};

static inline struct lima_device *lima_device(struct drm_device *device)
{
    return UTIL_CONTAINER(device, struct lima_device, base);
}

#define LIMA_CONSTANT(device, member)                                                              \
    ((uint32_t)(device)->constants->address + (uint32_t)offsetof(struct lima_constants, member))

/* What the variant cache holds: code for the GPU, or a kernel for the CPU. */
struct lima_variant {
    struct compiler_mali_code *code;
    struct drm_memory *memory;
    struct compiler_kernel *kernel;
};

enum { LIMA_SAMPLER_WORDS = 4 };

/* Every word that the pipeline decides, packed. A draw adds addresses, strides and sizes. */
struct lima_pipeline {
    uint32_t state[LIMA_STATE_WORDS];
    const struct lima_variant *vertex, *fragment;
    uint32_t varying_stride;
    bool has_point_size;

    /* For vertices on the GPU: */
    uint64_t program_commands[4];
    uint64_t attributes[COMPILER_MAX_ATTRIBUTES];
    uint64_t varyings[LIMA_MAX_VARYINGS]; /* their addresses are offsets */

    uint32_t samplers[COMPILER_MALI_SAMPLERS][LIMA_SAMPLER_WORDS];

    /* For vertices on the CPU: */
    struct device_varying layout[4 * LIMA_MAX_VARYINGS];
    uint32_t layout_count;
};

/* Commands in the CPU's memory, until the job's length is known. */
struct lima_stream {
    uint64_t *start, *next, *end;
};

/* Unused GPU memory of the batch. */
struct lima_space {
    char *bytes;
    uint32_t address, size;
};

/* How tiles are grouped into blocks, each of which has one polygon list. */
struct lima_blocks {
    uint32_t tiles_x, tiles_y, shift_x, shift_y, columns, rows;
};

/* What the last draw sent, which the next sends again as far as it has not changed. */
struct lima_bound {
    const struct lima_pipeline *pipeline;
    uint32_t state[LIMA_STATE_WORDS];
    uint64_t uniforms, attributes;
    uint64_t viewport[4], setup, limits[4], size;
    uint32_t topology, first;
    uint32_t fragment_uniforms, textures;

    struct device_dynamic_state dynamic;
    uint32_t dynamic_state[LIMA_STATE_WORDS];
    uint64_t cull;
};

struct lima_queue {
    struct drm_queue base;
    struct lima_stream vertex_stream, tiler_stream;
    struct lima_space records, outputs;
    size_t output_bytes;
    uint32_t heap_left; /* an estimate */
    uint32_t stack_size;
    struct lima_bound bound;
    struct lima_cpu_vertices *cpu;

    /* The encoded job. */
    struct lima_list_set *set;
    struct lima_task geometry, pixels;

    struct lima_tile_streams {
        struct lima_tile_key {
            uint32_t lists;
            struct lima_blocks blocks;
            struct device_rect tiles;
        } key;
        struct drm_memory *memory;
        uint64_t last_use;
    } streams[LIMA_CACHED_STREAMS];
    uint64_t stream_clock;
};

static inline struct lima_queue *lima_queue(struct drm_queue *queue)
{
    return UTIL_CONTAINER(queue, struct lima_queue, base);
}

extern const struct drm_family lima_family;

/* kernel.c */

int lima_get_parameter(const struct drm_device *device, uint32_t parameter, uint32_t *value);
/* Makes the kernel's context and the tile heaps. Closing the node releases them. */
int lima_open_context(struct lima_device *device);
int lima_create_buffer(struct drm_device *device, struct drm_buffer *buffer);
int lima_locate_buffer(struct drm_device *device, struct drm_buffer *buffer, uint64_t *offset);
int lima_submit(struct drm_queue *base, uint64_t job);

/* fences.c */

int lima_create_context(struct lima_device *device);
/* Gives the job a usable context and its sync objects. Call it with the submit lock. */
int lima_prepare_fences(struct lima_device *device, uint64_t job);
int lima_wait(struct drm_device *base, uint64_t job, int64_t deadline);
uint32_t lima_count_resets(struct drm_device *device);

/* format.c and tiling.c */

struct lima_format {
    uint8_t storage; /* enum util_format; NONE if the GPU lacks the format */
    uint8_t usage;
    uint8_t texel, channels; /* LIMA_TEXEL_..., enum compiler_mali_channels */
    uint8_t pixel;           /* LIMA_PIXEL_... */
    bool red_first;
    uint16_t channel_bits;
};

extern const struct lima_format lima_formats[UTIL_FORMAT_COUNT];

uint32_t lima_attribute_type(struct compiler_attribute format);
bool lima_lay_out(const struct drm_device *device, const struct device_resource_desc *desc,
                  struct drm_layout *layout);
void lima_copy_tiled(const struct drm_resource *resource, uint32_t level, char *image,
                     struct device_rect rect, struct util_pixels rows, bool to_image);

/* shader.c and pipeline.c */

extern const struct device_compiler_impl lima_compiler_impl;

/* A state that writes no channel, tests nothing, and runs one of the device's own programs. */
void lima_plain_state(const struct lima_device *device, enum compiler_mali_tile_program program,
                      uint32_t state[LIMA_STATE_WORDS]);
void *lima_prepare(const struct drm_device *device, const struct device_pipeline *pipeline);

/* texture.c */

void lima_pack_format(uint32_t *words, enum util_format format);
/* A mask of the coordinates that the sampler can clamp itself, because they have a border. */
uint32_t lima_border_axes(const struct compiler_sampler *sampler);
void lima_pack_sampler(uint32_t *words, const struct compiler_sampler *sampler, uint32_t clamp,
                       bool cube);
/* Adds the size and layout of a level, and the address of the image that the descriptor starts at.
 */
void lima_pack_image(uint32_t *words, const struct drm_resource *resource, uint32_t level,
                     uint32_t address);
/* Returns the address of the table of descriptors. */
uint32_t lima_write_textures(struct lima_queue *queue, const struct drm_draw_call *call);

/* state.c, draw.c and cpu_vertices.c */

/* Brings `bound` up to date. */
void lima_bind(struct lima_queue *queue, const struct drm_draw_call *call, uint32_t first);
void lima_pack_viewport(uint64_t commands[4], float x0, float x1, float y0, float y1);

/* The arrays that a draw's vertices are shaded into. */
struct lima_shaded {
    char *bytes; /* of the positions, which the others follow */
    uint32_t positions, varyings, point_sizes;
};

void lima_draw(struct drm_queue *base, const struct drm_draw_call *call);
void lima_shade_on_cpu(struct lima_queue *queue, const struct drm_draw_call *call,
                       const struct lima_shaded *shaded, uint32_t first, uint32_t count,
                       uint32_t instance);
void lima_cpu_vertices_destroy(struct lima_cpu_vertices *cpu);

/* reload.c, tiles.c and pass.c */

enum { LIMA_RELOAD_COMMANDS = 10 * 2 * LIMA_SAMPLES };

/* Writes the tiler's commands that bring back what the batch loads. Returns their end. */
uint64_t *lima_reload(struct lima_queue *queue, struct device_rect tiles, uint64_t *commands);

struct lima_blocks lima_plan_blocks(uint32_t width, uint32_t height, uint32_t max_blocks);
/* Deals the tiles out to the pixel processors, and gives the address of each one's stream. */
void lima_deal_tiles(struct lima_queue *queue, const struct lima_tile_key *key, uint32_t *streams);

/* These fail the batch, and return false, when out of memory. */
bool lima_grow_records(struct lima_queue *queue, uint32_t size);
bool lima_grow_outputs(struct lima_queue *queue, uint64_t size);
bool lima_grow_stream(struct lima_queue *queue, struct lima_stream *stream);

void lima_begin(struct drm_queue *base);
void lima_encode(struct drm_queue *base);

LIMA_INLINE void *lima_take(struct lima_space *space, uint32_t size, uint32_t *address)
{
    char *bytes = space->bytes;
    *address = space->address;
    *space = (struct lima_space){bytes + size, space->address + size, space->size - size};
    return bytes;
}

/* Memory for the CPU to write, which lasts for the batch. Returns NULL if that has failed. */
LIMA_INLINE void *lima_allocate(struct lima_queue *queue, uint32_t size, uint32_t *address)
{
    size = UTIL_ALIGN(size, LIMA_ALIGNMENT);
    *address = 0;
    if (UTIL_UNLIKELY(size > queue->records.size) && !lima_grow_records(queue, size))
        return NULL;
    return lima_take(&queue->records, size, address);
}

/* From 0 to 1, as a number from 0 to `largest`. */
static inline uint32_t lima_unorm(float value, uint32_t largest)
{
    return (uint32_t)((double)UTIL_CLAMP(value, 0.0F, 1.0F) * largest + 0.5);
}
