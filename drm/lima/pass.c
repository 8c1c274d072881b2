/* A batch's memory, and the frames of its two jobs. */
#include "drm/lima/lima.h"

#include <stdlib.h>

enum {
    RECORD_BYTES = 64 << 10,
    OUTPUT_BYTES = 256 << 10,
    MOST_OUTPUT_BYTES = 48 << 20,
    FIRST_COMMANDS = 1024,
    HEAD_COMMANDS = 5 + LIMA_RELOAD_COMMANDS,
    LARGEST_SHIFT_MIN = 2,
    DLBU_LIST_SHIFT = 2,
    PITCH_UNIT = 8,
    EIGHT_BITS_EACH = 0x8888,
    LARGEST_DEPTH = (1 << 24) - 1,
};

_Static_assert(128 << DLBU_LIST_SHIFT == LIMA_LIST_BYTES, "the DLBU finds each list");

bool lima_grow_records(struct lima_queue *queue, uint32_t size)
{
    struct drm_span span =
        drm_allocate(&queue->base, UTIL_MAX(size, (uint32_t)RECORD_BYTES), LIMA_ALIGNMENT);
    queue->records = (struct lima_space){span.bytes, (uint32_t)span.address, (uint32_t)span.size};
    return span.bytes;
}

/* Shaded vertices have a larger budget than uploads, since a split costs a reload. */
bool lima_grow_outputs(struct lima_queue *queue, uint64_t size)
{
    struct drm_batch *batch = &queue->base.batch;
    struct drm_memory *memory =
        size > INT32_MAX
            ? NULL
            : drm_memory_create(queue->base.device, UTIL_MAX((size_t)size, (size_t)OUTPUT_BYTES),
                                DRM_KIND_DATA, 0);
    if (memory)
        drm_use(&queue->base, memory, DRM_READ | DRM_WRITE);
    batch->failed |= !memory;
    if (!batch->failed) {
        queue->outputs =
            (struct lima_space){memory->bytes, (uint32_t)memory->address, (uint32_t)memory->size};
        queue->output_bytes += memory->size;
        batch->full |= queue->output_bytes > MOST_OUTPUT_BYTES;
    }
    drm_memory_unref(memory);
    return !batch->failed;
}

bool lima_grow_stream(struct lima_queue *queue, struct lima_stream *stream)
{
    size_t used = (size_t)(stream->next - stream->start), capacity = 2 * used + FIRST_COMMANDS;
    uint64_t *start = realloc(stream->start, capacity * sizeof(*start));
    if (start)
        *stream = (struct lima_stream){start, start + used, start + capacity};
    queue->base.batch.failed |= !start;
    return start;
}

void lima_begin(struct drm_queue *base)
{
    struct lima_queue *queue = lima_queue(base);
    queue->vertex_stream.next = queue->vertex_stream.start;
    queue->tiler_stream.next = queue->tiler_stream.start;
    queue->records = queue->outputs = (struct lima_space){0};
    queue->output_bytes = queue->stack_size = 0;
    queue->heap_left = lima_device(base->device)->heap_bytes;
    queue->bound.pipeline = NULL;
}

static uint32_t shift_min(const struct lima_blocks *blocks)
{
    return UTIL_MIN(UTIL_MIN(blocks->shift_x, blocks->shift_y), (uint32_t)LARGEST_SHIFT_MIN);
}

static char *append(char *to, const uint64_t *start, const uint64_t *end)
{
    size_t size = (size_t)(end - start) * sizeof(*start);
    if (size)
        memcpy(to, start, size);
    return to + size;
}

static void encode_geometry(struct lima_queue *queue, const struct lima_tile_key *key)
{
    const struct lima_device *device = lima_device(queue->base.device);
    const struct lima_blocks *blocks = &key->blocks;
    const struct lima_stream *vertex = &queue->vertex_stream, *tiler = &queue->tiler_stream;
    size_t first_list = (size_t)(queue->set - device->sets) * device->max_blocks;
    uint64_t head[HEAD_COMMANDS], *next = head, end = lima_command(LIMA_PLBU_END);
    *next++ = lima_command(LIMA_PLBU_SETUP);
    *next++ = lima_command(LIMA_PLBU_BLOCKS) |
              lima_bits(LIMA_PLBU_BLOCKS_SHIFT_X, blocks->shift_x) |
              lima_bits(LIMA_PLBU_BLOCKS_SHIFT_Y, blocks->shift_y) |
              lima_bits(LIMA_PLBU_BLOCKS_SHIFT_MIN, shift_min(blocks));
    *next++ = lima_command(LIMA_PLBU_TILES) |
              lima_bits(LIMA_PLBU_TILES_LAST_X, blocks->tiles_x - 1) |
              lima_bits(LIMA_PLBU_TILES_LAST_Y, blocks->tiles_y - 1);
    *next++ = lima_command(LIMA_PLBU_BLOCK_STRIDE) |
              lima_bits(LIMA_PLBU_BLOCK_STRIDE_BLOCKS, blocks->columns);
    /* Mesa always gives an even number of lists. */
    *next++ =
        lima_command(LIMA_PLBU_LISTS) |
        lima_bits(LIMA_PLBU_LISTS_ADDRESS, LIMA_CONSTANT(device, list_addresses[first_list])) |
        lima_bits(LIMA_PLBU_LISTS_LAST, (blocks->columns * blocks->rows - 1) | 1);
    next = lima_reload(queue, key->tiles, next);

    uint32_t vertex_bytes = (uint32_t)(vertex->next - vertex->start) * sizeof(end);
    uint32_t tiler_bytes = (uint32_t)(next - head + (tiler->next - tiler->start) + 1) * sizeof(end);
    uint32_t address, padded = UTIL_ALIGN(vertex_bytes, LIMA_ALIGNMENT);
    char *bytes = lima_allocate(queue, padded + tiler_bytes, &address);
    if (!bytes)
        return;
    append(bytes, vertex->start, vertex->next);
    append(append(append(bytes + padded, head, next), tiler->start, tiler->next), &end, &end + 1);

    uint32_t *frame = queue->geometry.frame, heap = (uint32_t)queue->set->heap.address;
    queue->geometry.pipe = LIMA_PIPE_GP;
    lima_pack(frame, LIMA_GP_FRAME_VS_START, vertex_bytes ? address : 0);
    lima_pack(frame, LIMA_GP_FRAME_VS_END, vertex_bytes ? address + vertex_bytes : 0);
    lima_pack(frame, LIMA_GP_FRAME_PLBU_START, address + padded);
    lima_pack(frame, LIMA_GP_FRAME_PLBU_END, address + padded + tiler_bytes);
    lima_pack(frame, LIMA_GP_FRAME_HEAP_START, heap);
    lima_pack(frame, LIMA_GP_FRAME_HEAP_END, heap + device->heap_bytes);
}

static void pack_clears(uint32_t *frame, const struct drm_batch *batch)
{
    const struct drm_resource *color = batch->colors[0].resource;
    bool halves = color && util_format_info(color->layout.format)->type == UTIL_SFLOAT;
    unsigned bits = halves ? 16 : 8;
    uint64_t value = 0;
    for (unsigned i = 0; i < 4; i++)
        value |= (uint64_t)lima_unorm(batch->clear_colors[0].f[i], (1U << bits) - 1) << i * bits;
    lima_pack(frame, LIMA_PP_FRAME_HALF_COLOR, halves);
    lima_pack(frame, LIMA_PP_FRAME_CLEAR_COLOR_0, (uint32_t)value);
    lima_pack(frame, LIMA_PP_FRAME_CLEAR_COLOR_1, (uint32_t)(halves ? value >> 32 : value));
    lima_pack(frame, LIMA_PP_FRAME_CLEAR_COLOR_2, halves ? 0 : (uint32_t)value);
    lima_pack(frame, LIMA_PP_FRAME_CLEAR_COLOR_3, halves ? 0 : (uint32_t)value);
    lima_pack(frame, LIMA_PP_FRAME_CLEAR_DEPTH,
              batch->cleared & DEVICE_DEPTH ? lima_unorm(batch->clear_depth, LARGEST_DEPTH)
                                            : LARGEST_DEPTH);
    lima_pack(frame, LIMA_PP_FRAME_CLEAR_STENCIL, batch->clear_stencil);
    lima_pack(frame, LIMA_PP_FRAME_CHANNEL_BITS,
              color ? lima_formats[color->layout.format].channel_bits : EIGHT_BITS_EACH);
}

static void pack_frame(uint32_t *frame, const struct lima_queue *queue,
                       const struct lima_blocks *blocks)
{
    const struct drm_batch *batch = &queue->base.batch;
    lima_start(frame, LIMA_PP_FRAME);
    lima_pack(frame, LIMA_PP_FRAME_STATE,
              LIMA_CONSTANT(lima_device(queue->base.device), frame_state));
    pack_clears(frame, batch);
    lima_pack(frame, LIMA_PP_FRAME_LAST_X, batch->width - 1);
    lima_pack(frame, LIMA_PP_FRAME_LAST_Y, batch->height - 1);
    lima_pack(frame, LIMA_PP_FRAME_LAST_SAMPLE_Y, 2 * batch->height - 1);
    lima_pack(frame, LIMA_PP_FRAME_STACK_SIZE, queue->stack_size);
    lima_pack(frame, LIMA_PP_FRAME_STACK_OFFSET, queue->stack_size);
    lima_pack(frame, LIMA_PP_FRAME_SHIFT_X, blocks->shift_x);
    lima_pack(frame, LIMA_PP_FRAME_SHIFT_Y, blocks->shift_y);
    lima_pack(frame, LIMA_PP_FRAME_SHIFT_MIN, shift_min(blocks));
}

/* An image of one sample gets the mean of the tile's four. */
static void pack_write_back(uint32_t *words, const struct drm_attachment *image, uint32_t source)
{
    const struct drm_layout *layout = &image->resource->layout;
    const struct lima_format *format = &lima_formats[layout->format];
    uint32_t unit =
        layout->tiling ? LIMA_TILE * util_format_info(layout->format)->bytes : (uint32_t)PITCH_UNIT;
    lima_pack(words, LIMA_WRITE_BACK_SOURCE, source);
    lima_pack(words, LIMA_WRITE_BACK_ADDRESS, (uint32_t)image->address);
    lima_pack(words, LIMA_WRITE_BACK_FORMAT, format->pixel);
    lima_pack(words, LIMA_WRITE_BACK_SWAP_RED_BLUE, format->red_first);
    lima_pack(words, LIMA_WRITE_BACK_TILED, layout->tiling);
    lima_pack(words, LIMA_WRITE_BACK_PITCH, image->stride / unit);
    if (image->resource->base.desc.samples > 1) {
        lima_pack(words, LIMA_WRITE_BACK_SAMPLES, (1U << LIMA_SAMPLES) - 1);
        lima_pack(words, LIMA_WRITE_BACK_SAMPLE_PITCH,
                  (uint32_t)layout->levels[image->level].layer_stride);
    }
}

static void pack_dlbu(uint32_t *words, const struct lima_tile_key *key)
{
    const struct lima_blocks *blocks = &key->blocks;
    lima_pack(words, LIMA_DLBU_LISTS, key->lists);
    lima_pack(words, LIMA_DLBU_FRAME_LAST_X, blocks->tiles_x - 1);
    lima_pack(words, LIMA_DLBU_FRAME_LAST_Y, blocks->tiles_y - 1);
    lima_pack(words, LIMA_DLBU_SHIFT_X, blocks->shift_x);
    lima_pack(words, LIMA_DLBU_SHIFT_Y, blocks->shift_y);
    lima_pack(words, LIMA_DLBU_LIST_SHIFT, DLBU_LIST_SHIFT);
    lima_pack(words, LIMA_DLBU_LAST_X, blocks->tiles_x - 1);
    lima_pack(words, LIMA_DLBU_LAST_Y, blocks->tiles_y - 1);
}

static void encode_pixels(struct lima_queue *queue, const struct lima_tile_key *key)
{
    const struct lima_device *device = lima_device(queue->base.device);
    const struct drm_batch *batch = &queue->base.batch;
    struct lima_task *task = &queue->pixels;
    *task = (struct lima_task){.pipe = LIMA_PIPE_PP, .processors = device->processors};
    pack_frame(task->frame, queue, &key->blocks);
    uint32_t(*unit)[LIMA_WRITE_BACK_WORDS] = task->write_backs;
    if (batch->store & DEVICE_COLOR)
        pack_write_back(*unit++, &batch->colors[0], LIMA_SOURCE_COLOR);
    if (batch->store & (DEVICE_DEPTH | DEVICE_STENCIL))
        pack_write_back(*unit++, &batch->depth_stencil, LIMA_SOURCE_DEPTH_STENCIL);
    if (batch->resolves[0].resource && batch->written & DEVICE_COLOR)
        pack_write_back(*unit, &batch->resolves[0], LIMA_SOURCE_COLOR);
    for (uint32_t i = 0; queue->stack_size && i < device->processors; i++)
        lima_allocate(queue, queue->stack_size * LIMA_STACK_BYTES, &task->stacks[i]);

    /* The DLBU is known to work only on whole frames. */
    if (device->is_450 && (uint32_t)key->tiles.width == key->blocks.tiles_x &&
        (uint32_t)key->tiles.height == key->blocks.tiles_y) {
        task->use_dlbu = true;
        pack_dlbu(task->dlbu, key);
    } else {
        lima_deal_tiles(queue, key, task->streams);
    }
}

void lima_encode(struct drm_queue *base)
{
    struct lima_queue *queue = lima_queue(base);
    struct lima_device *device = lima_device(base->device);
    const struct drm_batch *batch = &base->batch;
    const struct device_rect *bounds = &batch->bounds;
    queue->set = &device->sets[device->next_set++ % LIMA_LIST_SETS];
    drm_use(base, device->constants, DRM_READ);
    drm_use(base, queue->set->lists, DRM_READ | DRM_WRITE);
    drm_use_buffer(base, &queue->set->heap, DRM_READ | DRM_WRITE);
    struct lima_tile_key key = {
        .lists = (uint32_t)queue->set->lists->address,
        .blocks = lima_plan_blocks(batch->width, batch->height, device->max_blocks),
        .tiles = {.x = bounds->x / LIMA_TILE, .y = bounds->y / LIMA_TILE},
    };
    key.tiles.width = UTIL_DIVIDE_UP(bounds->x + bounds->width, LIMA_TILE) - key.tiles.x;
    key.tiles.height = UTIL_DIVIDE_UP(bounds->y + bounds->height, LIMA_TILE) - key.tiles.y;
    encode_geometry(queue, &key);
    encode_pixels(queue, &key);
}
