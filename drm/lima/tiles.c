/* Which tiles share a polygon list, and which pixel processor draws each. */
#include "drm/lima/lima.h"

enum {
    MOST_BLOCKS_ACROSS = 255,
    BAND = 4, /* rows of tiles */
    STREAM_ALIGNMENT = 32,
    TILE_COMMANDS = 2,
};

struct lima_blocks lima_plan_blocks(uint32_t width, uint32_t height, uint32_t max_blocks)
{
    struct lima_blocks blocks = {.tiles_x = UTIL_DIVIDE_UP(width, LIMA_TILE),
                                 .tiles_y = UTIL_DIVIDE_UP(height, LIMA_TILE)};
    blocks.columns = blocks.tiles_x;
    blocks.rows = blocks.tiles_y;
    while (blocks.columns * blocks.rows > max_blocks ||
           UTIL_MAX(blocks.columns, blocks.rows) > MOST_BLOCKS_ACROSS) {
        bool wide = blocks.columns >= blocks.rows;
        uint32_t *count = wide ? &blocks.columns : &blocks.rows;
        *count = UTIL_DIVIDE_UP(*count, 2);
        ++*(wide ? &blocks.shift_x : &blocks.shift_y);
    }
    return blocks;
}

/* Tiles are dealt in turn along a path that winds through bands. The processors so work side by
 * side, on tiles that cost about the same and share their texels in the cache. */
static void write_streams(const struct lima_tile_key *key, uint32_t processors, size_t stride,
                          uint64_t *commands)
{
    const struct lima_blocks *blocks = &key->blocks;
    const struct device_rect *tiles = &key->tiles;
    size_t dealt = 0;
    for (int32_t top = 0; top < tiles->height; top += BAND) {
        int32_t rows = UTIL_MIN(tiles->height - top, BAND);
        for (int32_t i = 0; i < tiles->width * rows; i++, dealt++) {
            int32_t column = i / rows, row = column % 2 ? rows - 1 - i % rows : i % rows;
            uint32_t x = tiles->x + (top / BAND % 2 ? tiles->width - 1 - column : column);
            uint32_t y = tiles->y + top + row;
            uint32_t block = (y >> blocks->shift_y) * blocks->columns + (x >> blocks->shift_x);
            uint64_t *next =
                commands + dealt % processors * stride + dealt / processors * TILE_COMMANDS;
            next[0] = lima_command(LIMA_PP_TILE) | lima_bits(LIMA_PP_TILE_X, x) |
                      lima_bits(LIMA_PP_TILE_Y, y);
            next[1] = lima_command(LIMA_PP_LIST) |
                      lima_bits(LIMA_PP_LIST_ADDRESS, key->lists + block * LIMA_LIST_BYTES);
        }
    }
    for (uint32_t i = 0; i < processors; i++, dealt++) {
        uint64_t *next =
            commands + dealt % processors * stride + dealt / processors * TILE_COMMANDS;
        next[0] = lima_command(LIMA_PP_END);
        next[1] = 0;
    }
}

/* Most frames have the passes of the last, so the latest streams are kept. */
void lima_deal_tiles(struct lima_queue *queue, const struct lima_tile_key *key, uint32_t *streams)
{
    uint32_t processors = lima_device(queue->base.device)->processors;
    size_t most = UTIL_DIVIDE_UP((size_t)key->tiles.width * key->tiles.height, processors);
    size_t bytes = UTIL_ALIGN((most + 1) * TILE_COMMANDS * sizeof(uint64_t), STREAM_ALIGNMENT);
    struct lima_tile_streams *entry = queue->streams;
    bool found = false;
    for (unsigned i = 0; i < LIMA_CACHED_STREAMS && !found; i++) {
        found = queue->streams[i].memory && memcmp(&queue->streams[i].key, key, sizeof(*key)) == 0;
        if (found || queue->streams[i].last_use < entry->last_use)
            entry = &queue->streams[i];
    }
    if (!found) {
        drm_memory_unref(entry->memory);
        entry->key = *key;
        entry->memory = drm_memory_create(queue->base.device, bytes * processors, DRM_KIND_DATA, 0);
        if (!entry->memory) {
            queue->base.batch.failed = true;
            return;
        }
        write_streams(key, processors, bytes / sizeof(uint64_t), (void *)entry->memory->bytes);
    }
    entry->last_use = ++queue->stream_clock;
    drm_use(&queue->base, entry->memory, DRM_READ);
    for (uint32_t i = 0; i < processors; i++)
        streams[i] = (uint32_t)(entry->memory->address + i * bytes);
}
