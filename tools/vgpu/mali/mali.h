/*
 * The virtual Mali-400 and Mali-450. A frame takes two jobs. The geometry processor's job shades
 * vertices and sorts primitives into polygon lists (geometry.h). The pixel processors' job draws
 * those lists tile by tile, and writes the tiles to memory (pixel.h).
 */
#pragma once

#include "drm/lima/task.h"
#include "drm/lima/uapi.h"
#include "tools/vgpu/job.h"

#define MALI_MAX_CONTEXTS 1024
#define MALI_IOCTLS 7
#define MALI_MAX_STEPS (1u << 22) /* of one vertex or quad, after which the job has hung */

struct mali_model {
    uint32_t gpu_id, processors, gp_version, pp_version;
};

struct mali_file {
    struct mali_context {
        bool exists;
        unsigned most_faults; /* of the file, after which its jobs are dropped */
    } contexts[MALI_MAX_CONTEXTS];
};

extern const struct vgpu_ioctl mali_ioctls[MALI_IOCTLS];

/* Where the job stands, for messages. */
struct mali_place {
    const char *record;
    uint32_t address;
    const uint32_t *instruction; /* NULL outside a program */
    bool fragment;
    uint32_t position, words_left;
};

struct mali {
    struct mali_place place;
    bool described;
    uint32_t patterns[LIMA_RECORD_COUNT][LIMA_MAX_WORDS]; /* the bits that are in no field */
    uint32_t field_masks[LIMA_RECORD_COUNT][LIMA_MAX_WORDS];
    uint32_t bits_seen[LIMA_RECORD_COUNT][LIMA_MAX_WORDS];
    bool records_seen[LIMA_RECORD_COUNT];
    uint32_t unlisted_state; /* the last draw's, whose program only the pixel job can read */
};

static inline struct mali_place *mali_place(struct vgpu_job *job)
{
    return &((struct mali *)job->gpu)->place;
}

/* ---- records.c ---- */

/* Begins a job, or its decoding. */
const struct lima_task *mali_begin(struct vgpu_job *job);

const char *mali_record_name(enum lima_record record);

/* Refuses words that have an unknown bit or value, and makes them the job's place. */
void mali_check(struct vgpu_job *job, enum lima_record record, const uint32_t *words,
                uint32_t address);

/* Copies a record from memory, and checks it. */
void mali_read(struct vgpu_job *job, enum lima_record record, uint32_t address, uint32_t *words);

enum mali_stream { MALI_VS_STREAM, MALI_PLBU_STREAM, MALI_PP_STREAM };

#define MALI_COMMAND_BYTES 8

/* The same for a command; returns which it is. */
enum lima_record mali_read_command(struct vgpu_job *job, enum mali_stream stream, uint32_t address,
                                   uint32_t words[2]);

/* The last of each command that a stream held. */
struct mali_registers {
    uint32_t words[LIMA_RECORD_COUNT][2];
    bool written[LIMA_RECORD_COUNT];
};

/* A command that never came is a violation. */
const uint32_t *mali_command(struct vgpu_job *job, const struct mali_registers *registers,
                             enum lima_record record);

static inline uint32_t mali_register(struct vgpu_job *job, const struct mali_registers *registers,
                                     enum lima_field field)
{
    return lima_unpack(mali_command(job, registers, lima_field_owners[field]), field);
}

/* One line, with the fields that are not 0. */
void mali_print_record(FILE *output, enum lima_record record, const uint32_t *words);

void mali_list_coverage(const struct mali *gpu);

/* ---- decode.c ---- */

void mali_decode(struct vgpu_job *job, FILE *output);
