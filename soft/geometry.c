/*
 * Assembles a chunk's primitives, a batch at a time, and shades their vertices. A batch is small
 * enough for its vertices to stay in the first-level cache; only the primitives outlive it.
 */
#include "soft/geometry.h"

#include "soft/simd/routines.h"

enum {
    BATCH_PRIMITIVES = 64,
    /* Indices name most vertices several times, and each is shaded once in a batch. */
    INDEXED_BATCH_PRIMITIVES = 256,
    MOST_VERTICES = 3 * INDEXED_BATCH_PRIMITIVES + KERNEL_BATCH,
    RECENT_SIZE = 2048,
    FIRST_RUN = 12,
    LONGEST_RUN = 192,
};

struct batch {
    uint32_t vertex_count;
    uint32_t indices[MOST_VERTICES];  /* by slot */
    uint16_t elements[MOST_VERTICES]; /* the slot of each of the draw's elements, in order */
    uint32_t element_count;
    /* By an index's low bits, the slot that it may be in. This is never cleared, only checked. */
    uint16_t recent[RECENT_SIZE];
    struct soft_corners corners[INDEXED_BATCH_PRIMITIVES + SOFT_SETUP_LANES];
    _Alignas(64) char vertices[];
};

struct soft_run *soft_open_run(struct soft_geometry *geometry, uint32_t tile)
{
    const struct soft_run *full = geometry->open_runs[tile];
    uint32_t capacity = full ? UTIL_MIN(full->capacity * 4U, (uint32_t)LONGEST_RUN)
                             : UTIL_MIN(geometry->chunk->count, (uint32_t)FIRST_RUN);
    struct soft_run *run =
        soft_allocate(geometry->memory, sizeof(*run) + capacity * sizeof(void *));
    if (!run) {
        geometry->out_of_memory = true;
        return NULL;
    }
    *run = (struct soft_run){.next = geometry->runs,
                             .shading = geometry->shading,
                             .clear = geometry->chunk->clear,
                             .tile = tile,
                             .capacity = (uint16_t)capacity};
    geometry->runs = geometry->open_runs[tile] = run;
    geometry->run_count++;
    return run;
}

static inline void add_indexed(struct batch *batch, const struct soft_draw *draw, uint32_t first,
                               uint32_t count, size_t size)
{
    const char *from = (const char *)draw->indices + first * size;
    uint16_t *elements = &batch->elements[batch->element_count];
    uint32_t used = batch->vertex_count, base = draw->first;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = 0;
        memcpy(&index, from + i * size, size);
        index += base;
        uint32_t slot = batch->recent[index % RECENT_SIZE];
        bool known = (slot < used) & (batch->indices[slot] == index);
        batch->indices[used] = index;
        slot = used ^ ((used ^ slot) & -(uint32_t)known);
        elements[i] = batch->recent[index % RECENT_SIZE] = (uint16_t)slot;
        used += !known;
    }
    batch->vertex_count = used;
}

static void add_elements(struct batch *batch, const struct soft_draw *draw, uint32_t first,
                         uint32_t count)
{
    if (draw->index_size == 0) {
        /* In whole vectors, which the compiler turns into vector code. */
        uint32_t slot = batch->vertex_count, index = draw->first + first;
        for (uint32_t done = 0; done < count; done += 8) {
            uint32_t *indices = &batch->indices[slot + done];
            uint16_t *elements = &batch->elements[slot + done];
            for (uint32_t i = 0; i < 8; i++)
                indices[i] = index + done + i;
            for (uint32_t i = 0; i < 8; i++)
                elements[i] = (uint16_t)(slot + done + i);
        }
        batch->vertex_count += count;
    } else if (draw->index_size == 1) {
        add_indexed(batch, draw, first, count, 1);
    } else if (draw->index_size == 2) {
        add_indexed(batch, draw, first, count, 2);
    } else {
        add_indexed(batch, draw, first, count, 4);
    }
    batch->element_count += count;
}

/* The provoking vertex is GL's: the last. Turning a triangle to put it first keeps its winding. */
static void assemble(struct batch *batch, const struct soft_draw *draw, uint32_t first,
                     uint32_t count)
{
    const uint16_t *slots = batch->elements;
    struct soft_corners *corners = batch->corners;
    batch->vertex_count = batch->element_count = 0;
    switch (draw->topology) {
    case DEVICE_POINTS:
        add_elements(batch, draw, first, count);
        for (size_t i = 0; i < count; i++)
            corners[i] = (struct soft_corners){{slots[i], slots[i], slots[i]}};
        break;
    case DEVICE_LINES:
        add_elements(batch, draw, 2 * first, 2 * count);
        for (size_t i = 0; i < count; i++)
            corners[i] = (struct soft_corners){{slots[2 * i + 1], slots[2 * i], slots[2 * i + 1]}};
        break;
    case DEVICE_LINE_LOOP:
    case DEVICE_LINE_STRIP:
        add_elements(batch, draw, first, count);
        add_elements(batch, draw, (first + count) % draw->count, 1);
        for (size_t i = 0; i < count; i++)
            corners[i] = (struct soft_corners){{slots[i + 1], slots[i], slots[i + 1]}};
        break;
    case DEVICE_TRIANGLES:
        add_elements(batch, draw, 3 * first, 3 * count);
        for (size_t i = 0; i < count; i++)
            corners[i] = (struct soft_corners){{slots[3 * i + 2], slots[3 * i], slots[3 * i + 1]}};
        break;
    case DEVICE_TRIANGLE_STRIP:
        add_elements(batch, draw, first, count + 2);
        for (size_t i = 0; i < count; i++) {
            size_t odd = (first + i) % 2;
            corners[i] = (struct soft_corners){{slots[i + 2], slots[i + odd], slots[i + 1 - odd]}};
        }
        break;
    default:
        add_elements(batch, draw, 0, 1);
        add_elements(batch, draw, first + 1, count + 1);
        for (size_t i = 0; i < count; i++)
            corners[i] = (struct soft_corners){{slots[i + 2], slots[0], slots[i + 1]}};
    }
    /* Spare lanes repeat real work, so they run no loop that the program would not. */
    for (uint32_t i = 0, last = batch->indices[batch->vertex_count - 1]; i < KERNEL_BATCH - 1; i++)
        batch->indices[batch->vertex_count + i] = last;
    memset(&corners[count], 0, SOFT_SETUP_LANES * sizeof(*corners));
}

static enum device_result bin_draw(struct soft_geometry *geometry, struct soft_thread *thread)
{
    const struct soft_chunk *chunk = geometry->chunk;
    const struct soft_draw *draw = chunk->draw;
    const struct device_pipeline *pipeline = draw->shading->pipeline;
    const struct kernel_interface *interface = &pipeline->program->interface;
    geometry->shading = draw->shading;
    geometry->dynamic = draw->shading->dynamic;
    geometry->linear_varyings = interface->linear_varyings;
    geometry->varying_count = interface->varying_count;
    geometry->vertex_bytes =
        sizeof(struct soft_vertex) + UTIL_ALIGN(interface->varying_count, 4) * 4;

    size_t row_bytes =
        (size_t)MOST_VERTICES / KERNEL_BATCH * kernel_batch_bytes(interface->varying_count);
    struct batch *batch = soft_scratch_reserve(
        &thread->geometry,
        sizeof(*batch) + row_bytes + (size_t)MOST_VERTICES * geometry->vertex_bytes + SOFT_SLACK);
    if (!batch)
        return DEVICE_OUT_OF_MEMORY;
    geometry->batches = batch->vertices;
    geometry->vertices = batch->vertices + row_bytes;

    struct kernel_draw kernel_draw = draw->shading->kernel;
    kernel_draw.attributes = draw->attributes;
    uint32_t most = draw->index_size ? INDEXED_BATCH_PRIMITIVES : BATCH_PRIMITIVES;
    for (uint32_t done = 0; done < chunk->count; done += most) {
        uint32_t first = chunk->first + done, count = UTIL_MIN(chunk->count - done, most);
        assemble(batch, draw, first, count);
        struct kernel_vertex_job job = {.indices = batch->indices,
                                        .batches = batch->vertices,
                                        .count = batch->vertex_count,
                                        .instance = chunk->instance,
                                        .base_vertex = draw->index_size ? draw->first : 0};
        if (!compiler_kernel_run(pipeline->variants[COMPILER_VERTEX]->code, &kernel_draw, &job,
                                 thread->kernel.data))
            return DEVICE_LOST;
        geometry->routines->gather_vertices(geometry, batch->vertex_count);

        if (draw->topology >= DEVICE_TRIANGLES) {
            geometry->routines->set_up_triangles(geometry, batch->corners, count, first);
            continue;
        }
        for (uint32_t i = 0; i < count; i++)
            (draw->topology == DEVICE_POINTS ? soft_set_up_point : soft_set_up_line)(
                geometry, batch->corners[i], first + i);
    }
    return DEVICE_OK;
}

static void bin_clear(struct soft_geometry *geometry)
{
    struct soft_bounds bounds = geometry->chunk->clear->bounds;
    for (int32_t y = bounds.low[1] / KERNEL_TILE; y <= bounds.high[1] / KERNEL_TILE; y++) {
        for (int32_t x = bounds.low[0] / KERNEL_TILE; x <= bounds.high[0] / KERNEL_TILE; x++)
            soft_open_run(geometry, (uint32_t)y * geometry->columns + (uint32_t)x);
    }
}

enum device_result soft_bin_chunk(const struct soft_queue *queue, struct soft_thread *thread,
                                  struct soft_chunk *chunk)
{
    const struct soft_pass *pass = &queue->pass;
    struct soft_geometry geometry = {
        .routines = queue->device->routines,
        .memory = &thread->memory,
        .chunk = chunk,
        .open_runs = soft_scratch_reserve(&thread->open_runs,
                                          (size_t)pass->columns * pass->rows * sizeof(void *)),
        .columns = pass->columns,
        .multisample = pass->samples > 1,
    };
    if (!geometry.open_runs)
        return DEVICE_OUT_OF_MEMORY;
    enum device_result result = DEVICE_OK;
    if (chunk->clear)
        bin_clear(&geometry);
    else
        result = bin_draw(&geometry, thread);

    struct soft_link *links = soft_allocate(&thread->memory, geometry.run_count * sizeof(*links));
    uint32_t count = 0;
    for (struct soft_run *run = geometry.runs; run; run = run->next) {
        geometry.open_runs[run->tile] = NULL;
        if (links)
            links[count++] = (struct soft_link){run, run->tile};
    }
    chunk->links = links;
    chunk->link_count = count;
    return geometry.out_of_memory || !links ? DEVICE_OUT_OF_MEMORY : result;
}
