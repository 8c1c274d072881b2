/* The polygon list builder (PLBU): assembles and culls primitives, and sorts them into blocks. */
#include "tools/vgpu/mali/geometry.h"
#include "tools/vgpu/mali/lists.h"

#include <math.h>
#include <string.h>

#define MAX_BLOCKS_ACROSS 256
#define MAX_COORDINATE 4096.0f

struct tiler {
    struct vgpu_job *job;
    struct mali_registers registers;
    struct mali_heap heap;
    const struct mali_shaded *shaded;
    size_t shaded_count, awaited; /* the vertex shader's draws before `awaited` are finished */
    bool in_arrays;

    struct mali_chunk **lists; /* the last chunk of each block's; NULL before the first draw */
    uint32_t stride, shift_x, shift_y;
    struct vgpu_rectangle frame;
    struct vgpu_rectangle box; /* around the current primitive */
};

static const enum vgpu_topology topologies[] = {
    [LIMA_MODE_POINTS] = VGPU_POINTS,
    [LIMA_MODE_LINES] = VGPU_LINES,
    [LIMA_MODE_LINE_LOOP] = VGPU_LINE_LOOP,
    [LIMA_MODE_LINE_STRIP] = VGPU_LINE_STRIP,
    [LIMA_MODE_TRIANGLES] = VGPU_TRIANGLES,
    [LIMA_MODE_TRIANGLE_STRIP] = VGPU_TRIANGLE_STRIP,
    [LIMA_MODE_TRIANGLE_FAN] = VGPU_TRIANGLE_FAN,
    [LIMA_MODE_QUADS] = VGPU_TRIANGLE_FAN, /* one for each four vertices */
    [LIMA_MODE_QUAD_STRIP] = VGPU_TRIANGLE_STRIP,
    [LIMA_MODE_POLYGON] = VGPU_TRIANGLE_FAN,
    [LIMA_MODE_RECTANGLES] = VGPU_TRIANGLES,
};

static uint32_t get(const struct tiler *tiler, enum lima_field field)
{
    return mali_register(tiler->job, &tiler->registers, field);
}

static float get_float(const struct tiler *tiler, enum lima_field field)
{
    return lima_unpack_float(mali_command(tiler->job, &tiler->registers, lima_field_owners[field]),
                             field);
}

static void start_lists(struct tiler *tiler)
{
    struct vgpu_job *job = tiler->job;
    uint32_t last_x = get(tiler, LIMA_PLBU_TILES_LAST_X);
    uint32_t last_y = get(tiler, LIMA_PLBU_TILES_LAST_Y);
    tiler->frame =
        (struct vgpu_rectangle){0, 0, (int)(last_x + 1) * LIMA_TILE, (int)(last_y + 1) * LIMA_TILE};
    tiler->shift_x = get(tiler, LIMA_PLBU_BLOCKS_SHIFT_X);
    tiler->shift_y = get(tiler, LIMA_PLBU_BLOCKS_SHIFT_Y);
    tiler->stride = get(tiler, LIMA_PLBU_BLOCK_STRIDE_BLOCKS);
    tiler->stride = tiler->stride ? tiler->stride : MAX_BLOCKS_ACROSS;
    if (tiler->shift_x > MALI_MAX_BLOCK_SHIFT || tiler->shift_y > MALI_MAX_BLOCK_SHIFT)
        vgpu_violation(job, "a block is larger than any frame");
    uint32_t count = tiler->stride * ((last_y >> tiler->shift_y) + 1);
    if (last_x >> tiler->shift_x >= tiler->stride || count - 1 > get(tiler, LIMA_PLBU_LISTS_LAST))
        vgpu_violation(job, "the blocks do not cover the frame's %u by %u tiles", last_x + 1,
                       last_y + 1);
    const uint32_t *addresses = vgpu_memory(job, get(tiler, LIMA_PLBU_LISTS_ADDRESS),
                                            count * sizeof(*addresses), VGPU_READ, "list array");
    tiler->lists = vgpu_scratch(job, count * sizeof(struct mali_chunk *));
    for (uint32_t i = 0; i < count; i++)
        tiler->lists[i] = mali_list_start(job, addresses[i],
                                          (struct mali_block){i % tiler->stride, i / tiler->stride,
                                                              tiler->shift_x, tiler->shift_y});
}

static int viewport_edge(const struct tiler *tiler, enum lima_field field)
{
    float edge = get_float(tiler, field);
    return (int)ceilf(UTIL_CLAMP(edge, 0.0f, MAX_COORDINATE) - 0.5f);
}

/* A job starts without a scissor. */
static struct vgpu_rectangle find_scissor(const struct tiler *tiler)
{
    struct vgpu_rectangle viewport = {viewport_edge(tiler, LIMA_PLBU_VIEWPORT_X0_VALUE),
                                      viewport_edge(tiler, LIMA_PLBU_VIEWPORT_Y0_VALUE),
                                      viewport_edge(tiler, LIMA_PLBU_VIEWPORT_X1_VALUE),
                                      viewport_edge(tiler, LIMA_PLBU_VIEWPORT_Y1_VALUE)};
    struct vgpu_rectangle scissor = vgpu_intersect(tiler->frame, viewport);
    if (!tiler->registers.written[LIMA_PLBU_SCISSOR])
        return scissor;
    return vgpu_intersect(scissor,
                          (struct vgpu_rectangle){(int)get(tiler, LIMA_PLBU_SCISSOR_FIRST_X),
                                                  (int)get(tiler, LIMA_PLBU_SCISSOR_FIRST_Y),
                                                  (int)get(tiler, LIMA_PLBU_SCISSOR_LAST_X) + 1,
                                                  (int)get(tiler, LIMA_PLBU_SCISSOR_LAST_Y) + 1});
}

/* The vertex shader's draw that this one consumes, or NULL if the positions were there before. */
static const struct mali_shaded *find_shaded(const struct tiler *tiler, bool indexed,
                                             uint32_t positions, uint32_t count)
{
    if (indexed == tiler->in_arrays)
        vgpu_violation(tiler->job, "PLBU_BEGIN_ARRAYS comes before draws of arrays, and no others");
    if (!indexed) {
        const struct mali_shaded *next =
            tiler->awaited < tiler->shaded_count ? &tiler->shaded[tiler->awaited] : NULL;
        if (!next || next->indexed || next->count != count || next->positions != positions)
            vgpu_violation(tiler->job, "the vertex shader's next draw is not of these arrays");
        return next;
    }
    if (get(tiler, LIMA_PLBU_POSITIONS_ADDRESS) != positions)
        vgpu_violation(tiler->job, "PLBU_POSITIONS and PLBU_STATE name different positions");
    for (size_t i = tiler->awaited; i-- > 0;)
        if (tiler->shaded[i].positions == positions)
            return &tiler->shaded[i];
    for (size_t i = tiler->awaited; i < tiler->shaded_count; i++)
        if (tiler->shaded[i].positions == positions)
            vgpu_violation(tiler->job, "no PLBU_WAIT has waited for these vertices");
    return NULL;
}

static void find_size(const struct tiler *tiler, struct mali_batch *batch, bool indexed,
                      const struct mali_shaded *shaded)
{
    if (batch->corners == 3)
        return;
    if (get(tiler, LIMA_PLBU_SETUP_FIXED_SIZE))
        batch->size = get_float(tiler, LIMA_PLBU_SIZE_VALUE);
    else if (batch->corners == 1)
        batch->point_sizes =
            indexed ? get(tiler, LIMA_PLBU_POINT_SIZES_ADDRESS) : shaded->point_sizes;
    if (!batch->point_sizes && !get(tiler, LIMA_PLBU_SETUP_FIXED_SIZE))
        vgpu_violation(tiler->job, "the points or lines have no size");
}

static void grow_box(void *context, const struct vgpu_rectangle *more)
{
    struct vgpu_rectangle *box = &((struct tiler *)context)->box;
    *box = box->x0 >= box->x1
               ? *more
               : (struct vgpu_rectangle){UTIL_MIN(box->x0, more->x0), UTIL_MIN(box->y0, more->y0),
                                         UTIL_MAX(box->x1, more->x1), UTIL_MAX(box->y1, more->y1)};
}

static void add_to_lists(struct tiler *tiler, const struct mali_primitive *primitive)
{
    const struct vgpu_rectangle *box = &tiler->box;
    if (box->x0 >= box->x1 || box->y0 >= box->y1) {
        tiler->job->counters.primitives_skipped++;
        return;
    }
    int width = LIMA_TILE << tiler->shift_x, height = LIMA_TILE << tiler->shift_y;
    for (int y = box->y0 / height; y * height < box->y1; y++) {
        for (int x = box->x0 / width; x * width < box->x1; x++) {
            struct mali_chunk **list = &tiler->lists[y * tiler->stride + x];
            *list = mali_list_append(tiler->job, &tiler->heap, *list, primitive);
        }
    }
}

static void draw_rectangles(struct tiler *tiler, struct mali_batch *batch, uint32_t count)
{
    batch->rectangle_indices = get(tiler, LIMA_PLBU_INDICES_ADDRESS);
    if (count % 3 || !batch->rectangle_indices)
        vgpu_violation(tiler->job, "a rectangle takes three indices");
    uint32_t address = mali_heap_store(tiler->job, &tiler->heap, batch, sizeof(*batch));
    tiler->box = batch->scissor;
    for (uint32_t i = 0; i < count; i += 3)
        add_to_lists(tiler, &(struct mali_primitive){address, {i, i + 1, i + 2}});
}

static void draw_primitives(struct tiler *tiler, const struct mali_batch *batch, uint32_t mode,
                            uint32_t count, uint32_t indices, uint32_t vertex_limit)
{
    struct vgpu_job *job = tiler->job;
    struct mali_primitive primitive = {
        .batch = mali_heap_store(job, &tiler->heap, batch, sizeof(*batch))};
    struct vgpu_raster raster = mali_batch_raster(batch);
    raster.front_clockwise = true;
    raster.cull_front = get(tiler, LIMA_PLBU_SETUP_CULL_CLOCKWISE);
    raster.cull_back = get(tiler, LIMA_PLBU_SETUP_CULL_ANTICLOCKWISE);
    /* The tiler does not know the number of samples, so it leaves room for either kind of line. */
    raster.line_width = 2 * raster.line_width + 2;
    raster.samples = LIMA_SAMPLES;
    raster.box = grow_box;
    raster.context = tiler;
    uint32_t run = mode == LIMA_MODE_QUADS ? 4 : count;
    uint32_t in_run = vgpu_primitive_count(topologies[mode], run);
    for (uint32_t n = 0; n < count / run * in_run; n++) {
        vgpu_watch(job);
        struct vgpu_vertex corners[3];
        vgpu_primitive_vertices(topologies[mode], run, n % in_run, true, primitive.vertices);
        for (unsigned i = 0; i < batch->corners; i++) {
            uint32_t *index = &primitive.vertices[i];
            *index += n / in_run * run;
            if (indices)
                *index =
                    mali_read_index(job, indices, batch->index_shift, *index) - batch->first_index;
            if (*index >= vertex_limit)
                vgpu_violation(job, "index %u is not among the shaded vertices",
                               *index + batch->first_index);
            mali_read_vertex(job, batch, *index, &corners[i]);
        }
        tiler->box = (struct vgpu_rectangle){0};
        vgpu_rasterize(&raster,
                       (const struct vgpu_vertex *[]){&corners[0], &corners[1], &corners[2]},
                       batch->corners);
        add_to_lists(tiler, &primitive);
    }
}

static void draw(struct tiler *tiler, const uint32_t words[2])
{
    uint32_t mode = lima_unpack(words, LIMA_PLBU_DRAW_MODE);
    uint32_t count = lima_unpack(words, LIMA_PLBU_DRAW_COUNT);
    bool indexed = lima_unpack(words, LIMA_PLBU_DRAW_INDEXED);
    enum vgpu_topology topology = topologies[mode];
    struct mali_batch batch = {
        .state = get(tiler, LIMA_PLBU_STATE_ADDRESS),
        .positions = get(tiler, LIMA_PLBU_STATE_POSITIONS),
        .corners = vgpu_corner_count(topology),
        .scissor = find_scissor(tiler),
        .index_shift = get(tiler, LIMA_PLBU_SETUP_INDEX_SHIFT),
        .first_index = lima_unpack(words, LIMA_PLBU_DRAW_START),
    };
    mali_command(tiler->job, &tiler->registers, LIMA_PLBU_UNKNOWN_10A);
    const struct mali_shaded *shaded = find_shaded(tiler, indexed, batch.positions, count);
    /* Mesa trims the count, because the processor hangs on a primitive that lacks a vertex. */
    if (count < batch.corners ||
        ((topology == VGPU_LINES || topology == VGPU_TRIANGLES) && count % batch.corners))
        vgpu_violation(tiler->job, "%u vertices do not make whole primitives", count);
    if (batch.index_shift > 2 || (mode == LIMA_MODE_RECTANGLES && !indexed))
        vgpu_violation(tiler->job, "the indices have an unknown size, or rectangles have none");
    tiler->job->counters.draws++;
    if (mode == LIMA_MODE_RECTANGLES) {
        draw_rectangles(tiler, &batch, count);
        return;
    }
    ((struct mali *)tiler->job->gpu)->unlisted_state = batch.state;
    batch.near = get_float(tiler, LIMA_PLBU_NEAR_VALUE);
    batch.far = get_float(tiler, LIMA_PLBU_FAR_VALUE);
    find_size(tiler, &batch, indexed, shaded);
    draw_primitives(tiler, &batch, mode, count, indexed ? get(tiler, LIMA_PLBU_INDICES_ADDRESS) : 0,
                    shaded ? shaded->count : UINT32_MAX);
}

static void run_command(struct tiler *tiler, enum lima_record command, const uint32_t words[2])
{
    if (!tiler->lists && (command == LIMA_PLBU_DRAW || command == LIMA_PLBU_END))
        start_lists(tiler);
    if (tiler->lists && (command == LIMA_PLBU_TILES || command == LIMA_PLBU_BLOCKS ||
                         command == LIMA_PLBU_LISTS || command == LIMA_PLBU_BLOCK_STRIDE))
        vgpu_violation(tiler->job, "the blocks change after a draw");
    if (command == LIMA_PLBU_DRAW) {
        draw(tiler, words);
    } else if (command == LIMA_PLBU_BEGIN_ARRAYS) {
        tiler->in_arrays = true;
    } else if (command == LIMA_PLBU_WAIT) {
        if (tiler->awaited == tiler->shaded_count || !tiler->shaded[tiler->awaited++].signalled)
            vgpu_violation(tiler->job, "the tiler waits for a signal that never comes");
        tiler->in_arrays = false;
    } else {
        memcpy(tiler->registers.words[command], words, MALI_COMMAND_BYTES);
        tiler->registers.written[command] = true;
    }
}

void mali_run_geometry(struct vgpu_job *job, const struct lima_task *task)
{
    struct tiler tiler = {
        .job = job,
        .heap = {lima_unpack(task->frame, LIMA_GP_FRAME_HEAP_START),
                 lima_unpack(task->frame, LIMA_GP_FRAME_HEAP_END)},
    };
    mali_check(job, LIMA_GP_FRAME, task->frame, 0);
    tiler.shaded = mali_run_vertex_stream(job, task->frame, &tiler.shaded_count);
    uint32_t start = lima_unpack(task->frame, LIMA_GP_FRAME_PLBU_START);
    uint32_t end = lima_unpack(task->frame, LIMA_GP_FRAME_PLBU_END);
    for (uint32_t address = start; address < end; address += MALI_COMMAND_BYTES) {
        uint32_t words[2];
        enum lima_record command = mali_read_command(job, MALI_PLBU_STREAM, address, words);
        run_command(&tiler, command, words);
        if (command == LIMA_PLBU_END)
            return;
    }
    if (start != end)
        vgpu_violation(job, "the tiler's stream has no PLBU_END");
}
