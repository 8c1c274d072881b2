/* From a chunk of a draw to primitives in the bins of tiles. */
#pragma once

#include "soft/queue.h"

#include <string.h>

/* A shaded vertex, in the order of a kernel's rows. */
struct soft_vertex {
    int32_t x, y;
    float z, q;
    float varyings[];
};

/* The slots of a primitive's vertices, with the provoking one first. */
struct soft_corners {
    uint16_t slots[3];
};

/* A corner of what is left of a primitive after clipping. */
struct soft_corner {
    int32_t x, y;
    float z, q;
    float weights[2]; /* of the primitive's second and third vertex */
};

enum { SOFT_MAX_CORNERS = 10 };

struct soft_geometry {
    const struct soft_routines *routines;
    const struct soft_dynamic *dynamic;
    const struct soft_shading *shading;
    struct soft_memory *memory;
    const struct soft_chunk *chunk;
    struct soft_run *runs; /* the last one first */
    uint32_t run_count;
    struct soft_run **open_runs; /* by tile; all NULL between chunks */
    uint32_t columns;
    bool multisample, linear_varyings, out_of_memory;

    /* The vertices that are shaded at the moment, as the kernel wrote them and one by one. */
    const char *batches;
    char *vertices;
    uint32_t varying_count, vertex_bytes;
};

enum device_result soft_bin_chunk(const struct soft_queue *queue, struct soft_thread *thread,
                                  struct soft_chunk *chunk);

void soft_set_up_point(struct soft_geometry *geometry, struct soft_corners corners, uint32_t id);
void soft_set_up_line(struct soft_geometry *geometry, struct soft_corners corners, uint32_t id);
void soft_clip_triangle(struct soft_geometry *geometry, struct soft_corners corners, uint32_t id);
/* Clips to the view. Returns false if nothing is left. The provoking end stays first. */
bool soft_clip_line(const struct soft_geometry *geometry, struct soft_corners corners,
                    struct soft_corner ends[2]);

/* Opens a further run for a tile. NULL when out of memory. */
struct soft_run *soft_open_run(struct soft_geometry *geometry, uint32_t tile);

static inline const struct soft_vertex *soft_vertex(const struct soft_geometry *geometry,
                                                    unsigned slot)
{
    return (const void *)(geometry->vertices + (size_t)slot * geometry->vertex_bytes);
}

/* `word` is in enum kernel_vertex_tail. */
static inline float soft_vertex_tail(const struct soft_geometry *geometry, unsigned slot,
                                     unsigned word)
{
    const float *batch =
        (const void *)(geometry->batches +
                       (size_t)(slot / KERNEL_BATCH) * kernel_batch_bytes(geometry->varying_count));
    return batch[(KERNEL_VERTEX_HEAD + geometry->varying_count + word) * KERNEL_BATCH +
                 slot % KERNEL_BATCH];
}

static inline size_t soft_primitive_bytes(uint32_t varying_count)
{
    return sizeof(struct kernel_primitive) + (size_t)varying_count * 3 * sizeof(float);
}

static inline struct kernel_primitive *soft_new_primitive(struct soft_geometry *geometry)
{
    struct kernel_primitive *primitive =
        soft_allocate(geometry->memory, soft_primitive_bytes(geometry->varying_count));
    if (UTIL_UNLIKELY(!primitive))
        geometry->out_of_memory = true;
    return primitive;
}

/* Each array's last vector runs over into the next array, so the vectors go from last to first. */
static inline void soft_copy_varyings(const struct soft_geometry *geometry,
                                      struct kernel_primitive *primitive,
                                      const struct soft_vertex *const vertices[3])
{
    typedef float vector __attribute__((vector_size(32), aligned(4), may_alias));
    size_t count = geometry->varying_count;
    for (size_t end = UTIL_ALIGN(count, 8); end; end -= 8) {
        size_t i = end - 8;
        vector first = *(const vector *)&vertices[0]->varyings[i];
        *(vector *)&primitive->varyings[i] = first;
        *(vector *)&primitive->varyings[count + i] =
            *(const vector *)&vertices[1]->varyings[i] - first;
        *(vector *)&primitive->varyings[2 * count + i] =
            *(const vector *)&vertices[2]->varyings[i] - first;
    }
}

static inline void soft_bin_primitive(struct soft_geometry *geometry,
                                      const struct kernel_primitive *primitive, uint32_t low_x,
                                      uint32_t low_y, uint32_t high_x, uint32_t high_y)
{
    for (uint32_t y = low_y >> KERNEL_TILE_BITS; y <= high_y >> KERNEL_TILE_BITS; y++) {
        for (uint32_t x = low_x >> KERNEL_TILE_BITS; x <= high_x >> KERNEL_TILE_BITS; x++) {
            uint32_t tile = y * geometry->columns + x;
            struct soft_run *run = geometry->open_runs[tile];
            if (UTIL_UNLIKELY(!run || run->count == run->capacity)) {
                run = soft_open_run(geometry, tile);
                if (!run)
                    return;
            }
            run->primitives[run->count++] = primitive;
        }
    }
}

/* Completes a primitive whose bounds and planes are set, and bins it. */
static UTIL_ALWAYS_INLINE void soft_add_primitive(struct soft_geometry *geometry,
                                                  struct kernel_primitive *primitive,
                                                  struct soft_corners corners)
{
    const struct soft_vertex *vertices[] = {soft_vertex(geometry, corners.slots[0]),
                                            soft_vertex(geometry, corners.slots[1]),
                                            soft_vertex(geometry, corners.slots[2])};
    if (UTIL_UNLIKELY(geometry->linear_varyings)) {
        for (unsigned i = 0; i < 2; i++)
            primitive->corner_w[i] = primitive->q_scale / vertices[i + 1]->q;
    }
    soft_copy_varyings(geometry, primitive, vertices);
    soft_bin_primitive(geometry, primitive, primitive->low[0], primitive->low[1],
                       primitive->high[0], primitive->high[1]);
}
