/* The GPU side of the virtual Tesla: channels, their state, and surfaces in memory. */
#pragma once

#include "drm/nouveau/description.h"
#include "tools/vgpu/job.h"
#include "tools/vgpu/tesla/kernel.h"
#include "tools/vgpu/units/format.h"
#include "tools/vgpu/units/ranges.h"

#define TESLA_ATTRIBUTES 16
#define TESLA_TARGETS 8
#define TESLA_BANKS 16
#define TESLA_TEXTURES 32
#define TESLA_SAMPLERS 16
#define TESLA_CACHED_DESCRIPTORS 256

#define TESLA_FEEDBACK_BUFFERS 4

enum tesla_stage { TESLA_VERTEX, TESLA_GEOMETRY, TESLA_FRAGMENT, TESLA_COMPUTE, TESLA_STAGES };

/* The stage whose constants, textures and samplers a stage uses. */
static inline enum tesla_stage tesla_bindings_of(enum tesla_stage stage)
{
    return UTIL_MIN(stage, TESLA_FRAGMENT);
}

/* The counters that a query can ask for, in the hardware's order. */
enum tesla_statistic {
    TESLA_VERTICES_IN,
    TESLA_PRIMITIVES_IN,
    TESLA_VERTEX_THREADS,
    TESLA_GEOMETRY_THREADS,
    TESLA_GEOMETRY_PRIMITIVES,
    TESLA_PRIMITIVES_FED,
    TESLA_PRIMITIVES_GENERATED,
    TESLA_PRIMITIVES_TO_CLIP,
    TESLA_PRIMITIVES_DRAWN,
    TESLA_PIXELS,
    TESLA_STATISTICS
};

enum tesla_cache { TESLA_TEXEL_CACHE, TESLA_VERTEX_CACHE, TESLA_CONSTANT_CACHE, TESLA_CACHES };

/* What the stream gave between BEGIN and END. */
struct tesla_element {
    enum { TESLA_FETCHED, TESLA_PACKED, TESLA_CURRENT, TESLA_RESTART } kind;
    uint32_t id;
    uint32_t index;  /* in the arrays, or of the first word in `words` */
    uint32_t vertex; /* once it is shaded */
};

struct tesla_list {
    void *data;
    size_t count, capacity;
};

/* descriptors.def ends with a texture's fields, and then a sampler's. */
#define tesla_for_descriptor_fields(field, is_texture)                                             \
    for (unsigned field = (is_texture) ? NOUVEAU_TIC_LAYOUT : NOUVEAU_TSC_WRAPS;                   \
         (field) < ((is_texture) ? NOUVEAU_TSC_WRAPS : NOUVEAU_FIELD_COUNT); (field)++)

struct tesla_cached_descriptor {
    uint64_t address;
    uint32_t words[NOUVEAU_DESCRIPTOR_WORDS];
};

/* All of this lasts from job to job: even a packet or a draw may go on in the next. */
struct tesla_channel {
    struct tesla_channel *next;
    uint32_t number;
    uint8_t engines[8]; /* of each subchannel */
    uint32_t header, offset, words_left;
    bool count_follows;
    uint32_t values[NOUVEAU_ENGINES][NOUVEAU_METHOD_WORDS];
    bool written[NOUVEAU_ENGINES][NOUVEAU_METHOD_WORDS];

    uint64_t bytes_sent; /* of the 2D engine's image */
    uint32_t image_pixel_bytes;
    struct tesla_constants {
        uint64_t address;
        uint32_t size;
    } constants[128];
    uint32_t constant_word;
    /* Each is one more than the index of a buffer or descriptor, or 0. */
    uint32_t banks[TESLA_STAGES][TESLA_BANKS];
    uint32_t textures[TESLA_STAGES][TESLA_TEXTURES], samplers[TESLA_STAGES][TESLA_SAMPLERS];
    struct tesla_cached_descriptor texture_cache[TESLA_CACHED_DESCRIPTORS];
    struct tesla_cached_descriptor sampler_cache[TESLA_CACHED_DESCRIPTORS];
    uint32_t samples_passed;
    uint64_t statistics[TESLA_STATISTICS];
    uint32_t feedback_offsets[TESLA_FEEDBACK_BUFFERS], primitives_fed;
    uint16_t block_size[3];

    bool drawing;
    uint32_t instance, next_id, elements_seen, packed_words;
    union vgpu_value current[TESLA_ATTRIBUTES][4];
    struct tesla_list elements, words;
};

struct tesla {
    struct vgpu_job *job;
    const struct tesla_model *model;
    FILE *output; /* if set, methods are printed and nothing is drawn */
    struct tesla_channel *channels, *channel;
    struct tesla_draw *draw;
    struct tesla_grid *grid;
    struct tesla_list vertices, emitted;
    uint64_t code_flushes;

    /* In this job: what was written since each cache's flush, and sampled since SERIALIZE. */
    struct vgpu_ranges stale[TESLA_CACHES], sampled;

    /* What lies at each offset of each class. */
    struct tesla_slot {
        bool known;
        uint8_t index;
        uint16_t method;
        uint32_t unknown_bits;
    } slots[NOUVEAU_ENGINES][NOUVEAU_METHOD_WORDS];

    /* Where it stands. */
    uint32_t address;
    const struct tesla_slot *slot;
    const struct tesla_operation *operation;
};

#define tesla_violation(gpu, ...) vgpu_violation((gpu)->job, __VA_ARGS__)

/* For a rule that neither the hardware nor Mesa keeps. It returns if the job is lenient. */
#define tesla_objection(gpu, ...)                                                                  \
    ((gpu)->job->lenient ? (void)0 : tesla_violation(gpu, __VA_ARGS__))

/* ---- commands.c ---- */

void tesla_run(struct vgpu_job *job, FILE *output);

void tesla_set(struct tesla_channel *channel, enum nouveau_method method, unsigned index,
               uint32_t value);
bool tesla_is_written(const struct tesla *gpu, enum nouveau_method method, unsigned index);

/* The last value of a method. It is a violation if there has been none. */
uint32_t tesla_at(const struct tesla *gpu, enum nouveau_method method, unsigned index);

static inline uint32_t tesla_get(const struct tesla *gpu, enum nouveau_method method)
{
    return tesla_at(gpu, method, 0);
}

static inline float tesla_float(const struct tesla *gpu, enum nouveau_method method, unsigned index)
{
    return (union vgpu_value){.u = tesla_at(gpu, method, index)}.f;
}

static inline uint32_t tesla_field_at(const struct tesla *gpu, enum nouveau_field field,
                                      unsigned index)
{
    uint32_t words[2] = {tesla_at(gpu, nouveau_field_owners[field], index)};
    return nouveau_unpack(field, words);
}

static inline uint32_t tesla_field(const struct tesla *gpu, enum nouveau_field field)
{
    return tesla_field_at(gpu, field, 0);
}

static inline uint64_t tesla_address(const struct tesla *gpu, enum nouveau_method pair)
{
    return (uint64_t)tesla_at(gpu, pair, 0) << 32 | tesla_at(gpu, pair, 1);
}

/* For an address whose low word is the method after `high`. */
static inline uint64_t tesla_address_at(const struct tesla *gpu, enum nouveau_method high,
                                        unsigned index)
{
    return (uint64_t)tesla_at(gpu, high, index) << 32 | tesla_at(gpu, high + 1, index);
}

/* Any other value of the method is a violation, as something that is not simulated. */
void tesla_expect(const struct tesla *gpu, enum nouveau_method method, unsigned index,
                  uint32_t value);

/* Makes room for `count` more items, and returns the first. */
void *tesla_append(const struct tesla *gpu, struct tesla_list *list, size_t count, size_t size);

/* ---- decode.c ---- */

extern const char *const tesla_method_names[NOUVEAU_METHOD_COUNT];
extern const char *const tesla_field_names[NOUVEAU_FIELD_COUNT];
extern const char *const tesla_stage_names[TESLA_STAGES];
void tesla_print_method(const struct tesla *gpu, uint32_t value);
void tesla_print_program(struct tesla *gpu, enum tesla_stage stage);
void tesla_list_program(struct tesla *gpu, enum tesla_stage stage);

/* ---- coverage.c ---- */

void tesla_cover_method(enum nouveau_method method, uint32_t value);
void tesla_cover_descriptor(bool is_texture, const uint32_t *words);

/* ---- surface.c ---- */

struct tesla_surface {
    struct vgpu_span memory;
    bool linear;
    struct nouveau_block block;
    uint32_t pitch, height, z; /* the pitch is in bytes */
    uint32_t bytes;            /* of a pixel */
    struct vgpu_format format;
};

/* Memory of a buffer whose type must fit. */
struct vgpu_span tesla_memory(const struct tesla *gpu, uint64_t address, enum vgpu_access access,
                              bool tiled, const char *what);

/* A read of what a draw, a clear or a launch has written needs a flush of its cache first. */
void tesla_cache_write(struct tesla *gpu, uint64_t address, uint64_t size);
void tesla_cache_read(const struct tesla *gpu, enum tesla_cache cache, uint64_t address,
                      uint64_t size);

/* Notes the write, also in `targets` if given. It must not overtake a draw that samples there. */
void tesla_render_to(struct tesla *gpu, const struct tesla_surface *surface,
                     struct vgpu_ranges *targets);

struct nouveau_block tesla_block(const struct tesla *gpu, uint32_t tile_mode);

static inline uint8_t *tesla_bytes(const struct tesla *gpu, const struct tesla_surface *surface,
                                   uint32_t byte, uint32_t y, uint32_t size)
{
    uint64_t offset = surface->linear ? (uint64_t)y * surface->pitch + byte
                                      : nouveau_tiled_offset(surface->block, surface->pitch,
                                                             surface->height, byte, y, surface->z);
    if (UTIL_UNLIKELY(byte + (uint64_t)size > surface->pitch || y >= surface->height))
        tesla_violation(gpu, "byte %u of row %u is outside the %s", byte, y, surface->memory.what);
    return vgpu_span_at(gpu->job, &surface->memory, offset, size);
}

static inline uint8_t *tesla_pixel(const struct tesla *gpu, const struct tesla_surface *surface,
                                   uint32_t x, uint32_t y)
{
    return tesla_bytes(gpu, surface, x * surface->bytes, y, surface->bytes);
}

struct vgpu_format tesla_color_format(const struct tesla *gpu, uint32_t number);
struct vgpu_format tesla_texture_format(const struct tesla *gpu, uint32_t layout, uint32_t type);
struct vgpu_format tesla_attribute_format(const struct tesla *gpu, unsigned attribute);

/* ---- The engines. Each acts on a method whose value has been stored. ---- */

void tesla_copy_method(struct tesla *gpu, enum nouveau_method method, unsigned index,
                       uint32_t value);
void tesla_graphics_method(struct tesla *gpu, enum nouveau_method method, unsigned index,
                           uint32_t value);
void tesla_compute_method(struct tesla *gpu, enum nouveau_method method, unsigned index,
                          uint32_t value);
void tesla_clear(struct tesla *gpu);
void tesla_draw(struct tesla *gpu);
