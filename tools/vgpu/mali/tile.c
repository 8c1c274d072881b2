/* The tile buffer: its clear at the start of a tile, and its write-back at the end. */
#include "tools/vgpu/mali/pixel.h"

#define PITCH_UNIT 8

/* clang-format off */
#define BGRA {2, 1, 0, 3}
static const struct vgpu_format color_formats[LIMA_PIXEL_Z16] = {
    [LIMA_PIXEL_B5G6R5]    = {VGPU_UNORM, {5, 6, 5}, BGRA, false},
    [LIMA_PIXEL_B5G5R5A1]  = {VGPU_UNORM, {5, 5, 5, 1}, BGRA, false},
    [LIMA_PIXEL_B4G4R4A4]  = {VGPU_UNORM, {4, 4, 4, 4}, BGRA, false},
    [LIMA_PIXEL_B8G8R8A8]  = {VGPU_UNORM, {8, 8, 8, 8}, BGRA, false},
    [LIMA_PIXEL_B8]        = {VGPU_UNORM, {8}, BGRA, false},
    [LIMA_PIXEL_B8G8]      = {VGPU_UNORM, {8, 8}, BGRA, false},
    [LIMA_PIXEL_BGRA_HALF] = {VGPU_FLOAT, {16, 16, 16, 16}, BGRA, false},
    [LIMA_PIXEL_B_HALF]    = {VGPU_FLOAT, {16}, BGRA, false},
    [LIMA_PIXEL_BG_HALF]   = {VGPU_FLOAT, {16, 16}, BGRA, false},
};
/* clang-format on */

struct target {
    struct vgpu_format format;
    bool depth, tiled;
    unsigned bytes;
    uint64_t pitch;
};

void mali_tile_clear(struct mali_frame *frame, uint32_t x, uint32_t y)
{
    static const struct vgpu_format wide = {VGPU_UNORM, {16, 16, 16, 16}, VGPU_RGBA, false};
    const uint32_t *words = frame->task->frame;
    struct mali_tile *tile = &frame->tile;
    uint32_t color[2] = {lima_unpack(words, LIMA_PP_FRAME_CLEAR_COLOR_0),
                         lima_unpack(words, LIMA_PP_FRAME_CLEAR_COLOR_1)};
    if (frame->format.number == VGPU_FLOAT) {
        union vgpu_value value[4];
        vgpu_unpack(&wide, color, value);
        vgpu_pack(&frame->format, color, value, 15);
    } else if (color[1] != color[0] ||
               lima_unpack(words, LIMA_PP_FRAME_CLEAR_COLOR_2) != color[0] ||
               lima_unpack(words, LIMA_PP_FRAME_CLEAR_COLOR_3) != color[0]) {
        vgpu_violation(frame->job, "the four samples have different clear colours");
    }
    tile->x = (int)x * LIMA_TILE;
    tile->y = (int)y * LIMA_TILE;
    tile->samples = 1;
    uint32_t depth = lima_unpack(words, LIMA_PP_FRAME_CLEAR_DEPTH);
    for (unsigned i = 0; i < MALI_TILE_PIXELS; i++) {
        memcpy(tile->planes[0].colors[i], color, sizeof(color));
        tile->planes[0].depths[i] = depth;
    }
    memset(tile->planes[0].stencils, (uint8_t)lima_unpack(words, LIMA_PP_FRAME_CLEAR_STENCIL),
           sizeof(tile->planes[0].stencils));
}

void mali_tile_split_samples(struct mali_tile *tile)
{
    for (; tile->samples < LIMA_SAMPLES; tile->samples++)
        tile->planes[tile->samples] = tile->planes[0];
}

/* Colours are averaged over `count` samples from `first`. */
static void write_pixel(const struct mali_frame *frame, const struct target *target, unsigned pixel,
                        unsigned first, unsigned count, uint8_t *memory)
{
    const struct mali_tile *tile = &frame->tile;
    const uint8_t *color = tile->planes[first].colors[pixel];
    if (target->depth) {
        uint32_t depth = tile->planes[first].depths[pixel];
        uint32_t stencil = tile->planes[first].stencils[pixel];
        uint32_t value = target->bytes == 2 ? depth >> 8 : depth | stencil << MALI_DEPTH_BITS;
        memcpy(memory, &value, target->bytes);
        return;
    }
    if (count == 1 && frame->format.bits[0] == 8 && target->format.bits[3] == 8) {
        for (unsigned i = 0; i < 4; i++)
            memory[i] = color[target->format.channel[i]];
        return;
    }
    union vgpu_value sum[4] = {{0}}, value[4];
    for (unsigned sample = first; sample < first + count; sample++) {
        vgpu_unpack(&frame->format, tile->planes[sample].colors[pixel], value);
        for (unsigned i = 0; i < 4; i++)
            sum[i].f += value[i].f / (float)count;
    }
    vgpu_pack(&target->format, memory, sum, 15);
}

/* The whole tile must be in the buffer, but pixels past the frame's edge are left as they are. */
static void write_plane(const struct mali_frame *frame, const struct target *target,
                        uint64_t address, unsigned first, unsigned count)
{
    const struct mali_tile *tile = &frame->tile;
    uint64_t x = (uint64_t)tile->x, y = (uint64_t)tile->y, bytes = target->bytes;
    uint64_t row = LIMA_TILE * bytes;
    uint64_t start = target->tiled ? (y * target->pitch + x) * row : y * target->pitch + x * bytes;
    uint64_t size = target->tiled ? LIMA_TILE * row : (LIMA_TILE - 1) * target->pitch + row;
    struct vgpu_span span = vgpu_span(frame->job, address, VGPU_WRITE, "render target");
    uint8_t *memory = vgpu_span_at(frame->job, &span, start, size);
    uint32_t last_x = lima_unpack(frame->task->frame, LIMA_PP_FRAME_LAST_X) - x;
    uint32_t last_y = lima_unpack(frame->task->frame, LIMA_PP_FRAME_LAST_Y) - y;
    for (uint32_t down = 0; down < LIMA_TILE && down <= last_y; down++)
        for (uint32_t across = 0; across < LIMA_TILE && across <= last_x; across++)
            write_pixel(frame, target, down * LIMA_TILE + across, first, count,
                        memory + (target->tiled ? lima_tile_index(across, down) * bytes
                                                : down * target->pitch + across * bytes));
    frame->job->counters.bytes_written += LIMA_TILE * row;
    frame->job->counters.bytes_resolved += LIMA_TILE * row;
}

void mali_tile_write_back(struct mali_frame *frame, const uint32_t words[LIMA_WRITE_BACK_WORDS])
{
    uint32_t format = lima_unpack(words, LIMA_WRITE_BACK_FORMAT);
    uint64_t address = lima_unpack(words, LIMA_WRITE_BACK_ADDRESS);
    uint32_t apart = lima_unpack(words, LIMA_WRITE_BACK_SAMPLES);
    struct target target = {
        .depth = format >= LIMA_PIXEL_Z16,
        .tiled = lima_unpack(words, LIMA_WRITE_BACK_TILED),
        .bytes = format == LIMA_PIXEL_Z16 ? 2 : 4,
        .pitch = lima_unpack(words, LIMA_WRITE_BACK_PITCH),
    };
    *mali_place(frame->job) = (struct mali_place){.record = mali_record_name(LIMA_WRITE_BACK)};
    if (target.depth != (lima_unpack(words, LIMA_WRITE_BACK_SOURCE) == LIMA_SOURCE_DEPTH_STENCIL))
        vgpu_violation(frame->job, "the format does not suit the source");
    if (!target.depth) {
        target.format = color_formats[format];
        target.bytes = vgpu_format_bytes(&target.format);
        if (lima_unpack(words, LIMA_WRITE_BACK_SWAP_RED_BLUE))
            memcpy(target.format.channel, (uint8_t[])VGPU_RGBA, sizeof(target.format.channel));
    }
    target.pitch *= target.tiled ? 1 : PITCH_UNIT;
    if (!apart)
        write_plane(frame, &target, address, 0, frame->tile.samples);
    util_for_each_bit (sample, apart) {
        write_plane(frame, &target, address, sample % frame->tile.samples, 1);
        address += lima_unpack(words, LIMA_WRITE_BACK_SAMPLE_PITCH);
    }
}
