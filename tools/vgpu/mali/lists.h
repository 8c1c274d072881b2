/*
 * Polygon lists, which carry primitives from the tiler to the pixel processors. They lie in the
 * driver's buffers as on silicon, but no driver reads them and their format is this simulator's
 * own.
 */
#pragma once

#include "tools/vgpu/mali/mali.h"
#include "tools/vgpu/units/raster.h"

#define MALI_SUBPIXEL_BITS 8
#define MALI_MAX_BLOCK_SHIFT 8

/* What the primitives of one draw share. It lies in the heap. */
struct mali_batch {
    uint32_t state, positions;
    uint32_t corners;     /* of each primitive */
    uint32_t point_sizes; /* their address, or 0 if `size` holds */
    float size, near, far;
    struct vgpu_rectangle scissor;
    /*
     * If not 0, the primitives are rectangles, and name places in these indices instead of
     * vertices. Mesa lists the buffers of its rectangles only in the pixel processors' job.
     */
    uint32_t rectangle_indices, index_shift, first_index;
};

struct mali_primitive {
    uint32_t batch, vertices[3];
};

/* Which tiles a list is for. */
struct mali_block {
    uint8_t x, y, shift_x, shift_y;
};

struct mali_chunk {
    uint32_t mark, next, count;
    struct mali_block block;
    struct mali_primitive primitives[LIMA_LIST_BYTES / sizeof(struct mali_primitive) - 1];
};

struct mali_heap {
    uint32_t next, end;
};

/* If the heap is full, the job fails as it does when the kernel can grow the heap no further. */
uint32_t mali_heap_store(struct vgpu_job *job, struct mali_heap *heap, const void *data,
                         size_t size);

/* Both return the list's last chunk. */
struct mali_chunk *mali_list_start(struct vgpu_job *job, uint32_t address, struct mali_block block);
struct mali_chunk *mali_list_append(struct vgpu_job *job, struct mali_heap *heap,
                                    struct mali_chunk *last,
                                    const struct mali_primitive *primitive);

/* Visits the primitives of a list, which the tiler must have written for this block. */
void mali_list_walk(struct vgpu_job *job, uint32_t address, struct mali_block block,
                    void (*visit)(void *context, const struct mali_batch *batch,
                                  const uint32_t vertices[3]),
                    void *context);

uint32_t mali_read_index(struct vgpu_job *job, uint32_t indices, uint32_t shift, uint32_t place);

/* Reads a vertex's position and point size, in the form that the rasteriser takes. */
void mali_read_vertex(struct vgpu_job *job, const struct mali_batch *batch, uint32_t index,
                      struct vgpu_vertex *vertex);

/* The part of the rasteriser's state that the tiler and the pixel processors share. */
struct vgpu_raster mali_batch_raster(const struct mali_batch *batch);
