/*
 * Recorded work. A draw only copies its state and cuts itself into chunks. When the pass ends, or
 * somebody needs its result, all threads turn the chunks into binned primitives, and then render
 * the tiles. Nothing runs between calls, so there is nothing to fence.
 */
#pragma once

#include "soft/memory.h"
#include "soft/resource.h"
#include "soft/uses.h"
#include "util/watchdog.h"

enum {
    SOFT_MAX_POINT_SIZE = 1024,
    SOFT_MAX_LINE_WIDTH = 255,
    SOFT_DEPTH = COMPILER_MAX_TARGETS, /* the attachment after the colours */
    SOFT_ATTACHMENTS,
};

/* Pixels, inclusive. */
struct soft_bounds {
    int32_t low[2], high[2];
};

struct soft_dynamic {
    struct kernel_state kernel;
    struct soft_bounds scissor;
    struct soft_bounds in_view;        /* and inside the viewport, which is what clips primitives */
    float guard_low[2], guard_high[2]; /* the guard band, in normalised coordinates */
    float offset_factor, offset_constant, line_width;
    uint8_t cull, sample_mask;
    bool front_clockwise;
};

/* All of a draw but its vertices. Draws that share one share their calls of the fragment kernel. */
struct soft_shading {
    struct kernel_draw kernel; /* without attributes */
    const struct soft_dynamic *dynamic;
    struct device_pipeline *pipeline;
    uint8_t lanes;
    uint8_t reads, writes; /* attachments */
    bool opaque;           /* it replaces every pixel that it covers */
};

struct soft_draw {
    const struct soft_shading *shading;
    const struct kernel_attribute *attributes;
    const void *indices;
    uint32_t first, count;
    uint8_t topology, index_size;
};

/* Bits of each word of a pixel, and their value. */
struct soft_fill {
    uint32_t mask[4], value[4];
};

struct soft_clear {
    struct soft_bounds bounds;
    struct soft_fill fills[SOFT_ATTACHMENTS];
};

/* Primitives of one draw in one tile, in order; or a clear. */
struct soft_run {
    struct soft_run *next;
    const struct soft_shading *shading;
    const struct soft_clear *clear;
    uint32_t tile;
    uint16_t count, capacity;
    const struct kernel_primitive *primitives[];
};

/* One thread's share of a draw, or a clear. */
struct soft_chunk {
    const struct soft_draw *draw;
    const struct soft_clear *clear;
    uint32_t first, count, instance; /* primitives */
    /* Its runs, the last one first. They are in an array so that one thread can link those of all
     * chunks without waiting to read each. */
    uint32_t link_count;
    struct soft_link {
        struct soft_run *run;
        uint32_t tile;
    } * links;
};

struct soft_attachment {
    struct soft_surface surface, resolve;
    uint32_t meaning[4];   /* the bits that hold a channel */
    uint32_t undefined[4]; /* those that need no load */
    struct soft_fill load; /* the clears before the first draw */
    bool store;
};

struct soft_pass {
    struct device_pass desc;
    struct soft_attachment attachments[SOFT_ATTACHMENTS];
    uint32_t present; /* a mask of the attachments */
    uint32_t columns, rows, samples;
    uint32_t primitive_limit; /* which bounds the memory for bins */
    bool open;
    bool pending; /* it has a clear or a resolve to do, even without a chunk */
};

/* What one thread keeps for a queue. */
struct soft_thread {
    _Alignas(64) struct soft_memory memory; /* primitives and runs */
    struct soft_scratch kernel, geometry, open_runs, tile;
    struct util_watchdog watchdog;
};

struct soft_queue {
    struct device_queue base;
    struct soft_device *device;
    struct soft_pass pass;
    bool lost;

    struct soft_memory memory; /* draws and their state */
    struct soft_uses uses;
    struct soft_held_pipeline {
        struct soft_held_pipeline *next;
        struct device_pipeline *pipeline;
    } * pipelines;

    struct soft_chunk *chunks;
    uint32_t chunk_count, chunk_capacity, binned_count;
    uint32_t primitive_count, round;

    /* The previous draw's, for the next one to share. */
    const struct soft_shading *shading;
    const struct kernel_attribute *attributes;
    bool feedback; /* it samples an attachment */

    bool vertices_sample_import; /* so binning must be inside soft_render()'s access to dma-bufs */

    struct soft_scratch bins;
    struct soft_thread threads[];
};

extern const struct device_queue_impl soft_queue_impl;

static inline struct soft_queue *soft_queue(struct device_queue *queue)
{
    return UTIL_CONTAINER(queue, struct soft_queue, base);
}

/* NULL when out of memory. */
struct soft_chunk *soft_add_chunk(struct soft_queue *queue);
bool soft_is_attached(const struct soft_pass *pass, const struct device_resource *resource);

enum device_result soft_draw(struct device_queue *base, const struct device_draw *draw);
enum device_result soft_clear(struct device_queue *base, const struct device_clear *clear);

/* Points the draw at its vertices and indices, with copies of what is in the caller's memory. */
bool soft_bind_vertices(struct soft_queue *queue, const struct device_draw *from,
                        struct soft_draw *to);

/* Turns the new chunks into binned primitives, after which no vertex buffer is needed. */
enum device_result soft_bin(struct soft_queue *queue);
/* Renders all the chunks. The draws stay, so more chunks of them may follow. */
enum device_result soft_render(struct soft_queue *queue, uint32_t discard);
/* The same, and forgets the draws. */
enum device_result soft_finish(struct soft_queue *queue, uint32_t discard);
/* Does as much of the recorded work as the CPU's access to a resource needs. */
enum device_result soft_settle(struct soft_queue *queue, struct device_resource *resource,
                               bool write);

/* The bits of an attachment that hold some aspects, or for a colour some of their channels. */
void soft_aspect_bits(const struct soft_pass *pass, unsigned attachment, uint32_t aspects,
                      unsigned channels, uint32_t bits[4]);
