/* The virtual Adreno a3xx and a4xx: its state, and the command processor that fills it. */
#pragma once

#include "drm/msm/description.h"
#include "tools/vgpu/job.h"
#include "tools/vgpu/units/format.h"
#include "tools/vgpu/units/ranges.h"

#define ADRENO_OFFSETS 0x4000
#define ADRENO_MAX_GMEM (1536u << 10)
#define ADRENO_GMEM_PAGE (16u << 10)
#define ADRENO_CACHED_PROGRAMS 128

struct adreno_model {
    enum msm_generation generation;
    uint32_t gpu_id, chip_id, gmem_size;
};

/* A job's commands are an array of these. */
struct adreno_stream {
    uint32_t address, words;
};

/* What CP_LOAD_STATE fills. */
enum adreno_table {
    ADRENO_CODE,
    ADRENO_CONSTANTS,
    ADRENO_SAMPLERS,
    ADRENO_TEXTURES,
    ADRENO_LEVELS,
    ADRENO_TABLES
};

#define ADRENO_TABLE_WORDS 2048

struct adreno_words {
    uint32_t values[ADRENO_TABLE_WORDS];
    bool written[ADRENO_TABLE_WORDS];
};

struct adreno_visibility {
    uint32_t written[MSM_PIPES]; /* bytes, in the binning pass */
    bool unflushed;
    struct vgpu_span stream; /* of the tile's pipe; `data` is NULL if none is set */
    uint32_t position;
};

struct adreno {
    struct vgpu_job *job;
    const struct adreno_model *model;
    enum msm_generation generation;

    /* Each submit starts without these, for another program's may have come before it. */
    struct {
        bool written[ADRENO_OFFSETS];
        struct adreno_words tables[ADRENO_TABLES][MSM_STAGES];
        struct adreno_visibility visibility;
        bool busy;                                              /* a draw may still be running */
        bool cache_invalidated;                                 /* UCHE, at least once */
        struct vgpu_ranges stale;                               /* written by the GPU since then */
        uint8_t gmem_swaps[ADRENO_MAX_GMEM / ADRENO_GMEM_PAGE]; /* as last drawn, plus 1 */

        /* Where the job stands, for messages. */
        uint32_t packet_address, packet_header;
        const char *shader_stage;
        unsigned shader_position;
        uint64_t shader_word;
    } submit;

    uint32_t registers[ADRENO_OFFSETS];
    uint64_t samples_passed;
    uint8_t gmem[ADRENO_MAX_GMEM];
    struct adreno_draw *draw;
    struct adreno_program *programs[ADRENO_CACHED_PROGRAMS];

    /* For the list of what was exercised. */
    bool used_registers[MSM_REGISTER_COUNT];
    uint64_t used_values[MSM_FIELD_COUNT][2];
};

#define adreno_fail(gpu, ...) vgpu_violation((gpu)->job, __VA_ARGS__)

/* ---- kernel.c ---- */

#define ADRENO_MAX_QUEUES 64
#define ADRENO_FENCE_HISTORY 128

struct adreno_queue {
    bool open;
    uint32_t last_fence;
    uint64_t jobs[ADRENO_FENCE_HISTORY]; /* by fence */
};

struct adreno_file {
    struct adreno_queue queues[ADRENO_MAX_QUEUES];
};

#define ADRENO_IOCTLS 12
extern const struct vgpu_ioctl adreno_ioctls[ADRENO_IOCTLS];

/* ---- names.c ---- */

static inline const char *adreno_stage_name(enum msm_stage stage)
{
    return stage == MSM_FRAGMENT_STAGE ? "fragment" : "vertex";
}

struct adreno_register_name {
    enum msm_register name; /* MSM_REGISTER_COUNT if there is none at the offset */
    unsigned index;
};

struct adreno_register_name adreno_register_at(enum msm_generation generation, uint32_t offset);
const char *adreno_register_text(enum msm_register name);
const char *adreno_field_text(enum msm_field field);

/* The fields of a register are consecutive; this gives the first and the one after the last. */
void adreno_fields_of(enum msm_register name, enum msm_field *first, enum msm_field *end);

/* The name of the value of an enumerated field or a format, or NULL. */
const char *adreno_value_text(enum msm_generation generation, enum msm_field field, uint32_t value);

/* ---- state.c ---- */

/* Starts a job. */
struct adreno *adreno_begin(struct vgpu_job *job);

/* Rejects unknown bits and values in a register or a word, and records what it uses. */
void adreno_inspect(struct adreno *gpu, enum msm_register name, uint32_t word);
void adreno_list_coverage(const struct adreno *gpu);

/* State that was never written is a violation. A field that the generation lacks is 0. */
uint32_t adreno_register(struct adreno *gpu, enum msm_register name, unsigned index);
uint32_t adreno_field_at(struct adreno *gpu, enum msm_field field, unsigned index);
float adreno_float_at(struct adreno *gpu, enum msm_field field, unsigned index);
const uint32_t *adreno_loaded(struct adreno *gpu, enum adreno_table table, enum msm_stage stage,
                              uint32_t first, uint32_t count);

static inline uint32_t adreno_field(struct adreno *gpu, enum msm_field field)
{
    return adreno_field_at(gpu, field, 0);
}

/* For what moved between registers: each generation has at most one of the two fields. */
static inline uint32_t adreno_either(struct adreno *gpu, enum msm_field a3xx, enum msm_field a4xx)
{
    return adreno_field(gpu, gpu->generation == MSM_A3XX ? a3xx : a4xx);
}

struct vgpu_format adreno_format(struct adreno *gpu, enum msm_format_use use, uint32_t number,
                                 uint32_t swap);

/* UCHE does not see what the GPU writes, until it is invalidated. */
void adreno_cache_write(struct adreno *gpu, uint64_t address, uint64_t size);
void adreno_cache_read(struct adreno *gpu, uint64_t address, uint64_t size, const char *what);

/* ---- packets.c ---- */

struct adreno_visitor {
    void (*write)(struct adreno *gpu, uint32_t offset, uint32_t value, void *context);
    void (*command)(struct adreno *gpu, uint32_t opcode, const uint32_t *words, uint32_t count,
                    void *context);
    void *context;
};

/* Visits each packet of the job in order, into the streams that it calls. */
void adreno_walk(struct adreno *gpu, const struct adreno_visitor *visitor);

struct adreno_load {
    enum adreno_table table;
    enum msm_stage stage;
    uint32_t first, count, unit; /* in words */
    const uint32_t *data;
};

struct adreno_load adreno_parse_load(struct adreno *gpu, const uint32_t *words, uint32_t count);

/* The code that a draw would run; `count` is in instructions. */
const uint32_t *adreno_code(struct adreno *gpu, enum msm_stage stage, bool buffered, size_t *count);
bool adreno_code_is_buffered(struct adreno *gpu, enum msm_stage stage);

/* ---- commands.c, decode.c ---- */

void adreno_run(struct vgpu_job *job);
void adreno_decode(struct vgpu_job *job, FILE *output);
