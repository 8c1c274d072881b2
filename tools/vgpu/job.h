/* One submit, as the GPU side of a family sees it. */
#pragma once

#include "tools/vgpu/family.h"
#include "util/text.h"
#include "util/watchdog.h"

#include <setjmp.h>

#define VGPU_ATTRIBUTES 4

enum vgpu_access { VGPU_READ = 1, VGPU_WRITE = 2 };

/* A buffer of the submit. */
struct vgpu_binding {
    uint64_t address, size;
    uint8_t *data;
    enum vgpu_access access;
    uint32_t attributes[VGPU_ATTRIBUTES];
};

/* Instructions are counted for each thread, with their nops and repeats. */
#define VGPU_COUNTERS(X)                                                                           \
    X(draws)                                                                                       \
    X(vertices)                                                                                    \
    X(vertex_instructions)                                                                         \
    X(binning_vertices)                                                                            \
    X(geometry_primitives)                                                                         \
    X(geometry_instructions)                                                                       \
    X(primitives)                                                                                  \
    X(primitives_skipped)                                                                          \
    X(fragments)                                                                                   \
    X(fragment_instructions)                                                                       \
    X(compute_threads)                                                                             \
    X(compute_instructions)                                                                        \
    X(texels)                                                                                      \
    X(bytes_read)                                                                                  \
    X(bytes_written)                                                                               \
    X(bytes_resolved)

struct vgpu_counters {
#define X(name) uint64_t name;
    VGPU_COUNTERS(X)
#undef X
};

struct vgpu_tile {
    unsigned x, y;
    uint64_t primitives;
};

struct vgpu_job {
    const struct vgpu_model *model;
    void *gpu;
    uint64_t number;    /* from 1 */
    bool lenient;       /* rules that Mesa is known to break are off */
    bool covers;        /* somebody wants the lines of vgpu_cover() */
    bool follows_fault; /* the file's job before it was dropped, and left its results unwritten */
    const void *commands;
    size_t commands_size;
    struct vgpu_binding *bindings; /* in order of address */
    size_t binding_count;
    struct vgpu_counters counters; /* the family and the units add to these */
    FILE *shaders;                 /* if not NULL, each draw calls vgpu_list_shader() */
    bool idle;                     /* nothing is to be drawn */
    struct util_watchdog watchdog; /* it has a limit for a job from a file */

    /* The common part's own. */
    struct vgpu_tile *tiles;
    size_t tile_count;
    struct vgpu_scratch *scratch;
    jmp_buf escape;
    bool hung;
    char violation[512];
};

/*
 * Ends the job, because the driver broke a rule or used something that is not simulated. The
 * message gets the family's `locate` text. It leaves by longjmp: hold no memory but scratch.
 */
_Noreturn void vgpu_violation(struct vgpu_job *job, const char *format, ...) UTIL_PRINTF(2, 3);

/* Ends the job as the kernel ends one that runs too long: as a fault, but not a violation. */
_Noreturn void vgpu_hang(struct vgpu_job *job, const char *cause);

/* A few bytes can ask for years of work, so every long loop calls this, or reaches memory. */
static inline void vgpu_watch(struct vgpu_job *job)
{
    if (UTIL_UNLIKELY(job->watchdog.limit) && util_watchdog_expired(&job->watchdog))
        vgpu_hang(job, "it takes more processor time than DRMSHADER_WATCHDOG allows");
}

/* Zeros that last until the job ends. */
void *vgpu_scratch(struct vgpu_job *job, size_t size);

/* The buffer of the submit that holds the address, or NULL. */
const struct vgpu_binding *vgpu_binding_at(const struct vgpu_job *job, uint64_t address);

/*
 * GPU memory, counted as traffic. An access outside the submit's buffers, or a write to one that
 * was listed as read-only, is a violation, in which `what` names the data: "index buffer".
 */
void *vgpu_memory(struct vgpu_job *job, uint64_t address, uint64_t size, enum vgpu_access access,
                  const char *what);

/* For inner loops: the memory from an address to the end of its buffer. */
struct vgpu_span {
    uint8_t *data;
    uint64_t address, size;
    const char *what;
};

struct vgpu_span vgpu_span(struct vgpu_job *job, uint64_t address, enum vgpu_access access,
                           const char *what);
_Noreturn void vgpu_span_overrun(struct vgpu_job *job, const struct vgpu_span *span,
                                 uint64_t offset, uint64_t size);

/* Checks the bounds. The caller counts the traffic. */
static inline uint8_t *vgpu_span_at(struct vgpu_job *job, const struct vgpu_span *span,
                                    uint64_t offset, uint32_t size)
{
    if (UTIL_UNLIKELY(offset > span->size || size > span->size - offset))
        vgpu_span_overrun(job, span, offset, size);
    return span->data + offset;
}

/* Starts the count of a tile. Until the next one, vgpu_count_primitives() adds to it too. */
void vgpu_count_tile(struct vgpu_job *job, unsigned x, unsigned y);
void vgpu_count_primitives(struct vgpu_job *job, uint64_t count);

/* A stage's machine code, counted alike whichever driver made it. */
struct vgpu_shader {
    const char *stage;
    unsigned instructions, spills, bytes;
    float registers;
    struct util_text listing;
};

/* Writes to `job->shaders`, and frees the listing. */
void vgpu_list_shader(struct vgpu_job *job, struct vgpu_shader *shader);

/* Adds a line to the list of what was exercised: "opcode add.f". Too slow for inner loops. */
void vgpu_cover(const char *format, ...) UTIL_PRINTF(1, 2);

/* ---- For the common part ---- */

/* Runs the job, or prints it if `output` is not NULL. If false, `violation` says why. */
bool vgpu_job_execute(struct vgpu_job *job, FILE *output);
void vgpu_job_print_counters(const struct vgpu_job *job, FILE *file);
void vgpu_job_finish(struct vgpu_job *job);

/* Adds the lines of vgpu_cover() to those already in the file, and sorts them. */
bool vgpu_coverage_save(const char *path);
