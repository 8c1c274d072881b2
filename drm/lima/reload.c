/* A tile starts as the clear values. Its old contents come back by a textured rectangle. */
#include "drm/lima/lima.h"

enum { ALL_CHANNELS = 15, ALL_SAMPLES = (1 << LIMA_SAMPLES) - 1 };

struct rectangle {
    uint32_t state[LIMA_STATE_WORDS];
    float positions[4][4];
    float coordinates[8][2];
    uint32_t texture[16];
    uint32_t texture_table;
};

static void pack_depth_stencil(uint32_t *state, uint32_t aspects)
{
    lima_pack(state, LIMA_STATE_PACKED_DEPTH, true);
    lima_pack(state, LIMA_STATE_SHADER_DEPTH, (aspects & DEVICE_DEPTH) != 0);
    lima_pack(state, LIMA_STATE_DEPTH_WRITE, (aspects & DEVICE_DEPTH) != 0);
    lima_pack(state, LIMA_STATE_SHADER_STENCIL, (aspects & DEVICE_STENCIL) != 0);
    for (unsigned side = 0; aspects & DEVICE_STENCIL && side < 2; side++) {
        unsigned step = side * (LIMA_STATE_BACK_FUNC - LIMA_STATE_FRONT_FUNC);
        for (unsigned field = LIMA_STATE_FRONT_FAIL; field <= LIMA_STATE_FRONT_PASS; field++)
            lima_pack(state, field + step, LIMA_STENCIL_REPLACE);
        lima_pack(state, LIMA_STATE_FRONT_WRITE_MASK + step, UINT8_MAX);
    }
}

/* Everything but the addresses and the samples. */
static void describe(const struct lima_device *device, enum util_format format, uint32_t aspects,
                     struct device_rect tiles, struct rectangle *rectangle)
{
    static const struct compiler_sampler nearest = {.wrap = {COMPILER_WRAP_CLAMP_TO_EDGE,
                                                             COMPILER_WRAP_CLAMP_TO_EDGE,
                                                             COMPILER_WRAP_CLAMP_TO_EDGE}};
    float x0 = (float)(tiles.x * LIMA_TILE), x1 = (float)((tiles.x + tiles.width) * LIMA_TILE);
    float y0 = (float)(tiles.y * LIMA_TILE), y1 = (float)((tiles.y + tiles.height) * LIMA_TILE);
    *rectangle = (struct rectangle){.positions = {{x1, y0, 0, 1}, {x0, y0, 0, 1}, {x0, y1, 0, 1}},
                                    .coordinates = {{x1, y0}, {x0, y0}, {x0, y1}}};
    uint32_t *state = rectangle->state, *texture = rectangle->texture;
    lima_plain_state(device,
                     lima_formats[format].channels == COMPILER_MALI_RED_GREEN
                         ? COMPILER_MALI_TILE_COPY_RED_GREEN
                         : COMPILER_MALI_TILE_COPY,
                     state);
    lima_pack(state, LIMA_STATE_FAR, UINT16_MAX);
    lima_pack(state, LIMA_STATE_VARYING_TYPES, LIMA_VARYING_FLOAT2);
    lima_pack(state, LIMA_STATE_VARYING_STRIDE, sizeof(rectangle->coordinates[0]));
    lima_pack(state, LIMA_STATE_HAS_TEXTURES, true);
    lima_pack(state, LIMA_STATE_TEXTURE_COUNT, 1);
    lima_pack_format(texture, format);
    lima_pack_sampler(texture, &nearest, 0, false);
    lima_pack_float(texture, LIMA_TEXTURE_LOD_BIAS, 0);
    lima_pack(texture, LIMA_TEXTURE_UNNORMALIZED, true);
    if (aspects & DEVICE_COLOR) {
        lima_pack(state, LIMA_STATE_COLOR_MASK, ALL_CHANNELS);
    } else {
        pack_depth_stencil(state, aspects);
        lima_pack(texture, LIMA_TEXTURE_FORMAT, LIMA_TEXEL_DEPTH_STENCIL_BYTES);
    }
}

static uint64_t *reload_image(struct lima_queue *queue, const struct drm_attachment *image,
                              uint32_t aspects, struct device_rect tiles, uint64_t *next)
{
    const struct lima_device *device = lima_device(queue->base.device);
    const struct drm_resource *resource = image->resource;
    uint32_t samples = resource->base.desc.samples;
    struct rectangle rectangle;
    describe(device, resource->layout.format, aspects, tiles, &rectangle);
    for (uint32_t sample = 0; sample < samples; sample++) {
        uint32_t address;
        void *copy = lima_allocate(queue, sizeof(rectangle), &address);
        if (!copy)
            break;
        uint32_t positions = address + offsetof(struct rectangle, positions);
        size_t offset = sample * resource->layout.levels[image->level].layer_stride;
        lima_pack_image(rectangle.texture, resource, image->level,
                        (uint32_t)(image->address + offset));
        rectangle.texture_table = address + offsetof(struct rectangle, texture);
        lima_pack(rectangle.state, LIMA_STATE_SAMPLE_MASK,
                  samples > 1 ? 1U << sample : ALL_SAMPLES);
        lima_pack(rectangle.state, LIMA_STATE_TEXTURES,
                  address + offsetof(struct rectangle, texture_table));
        lima_pack(rectangle.state, LIMA_STATE_VARYINGS,
                  address + offsetof(struct rectangle, coordinates));
        memcpy(copy, &rectangle, sizeof(rectangle));

        const float *first = rectangle.coordinates[0], *last = rectangle.coordinates[2];
        lima_pack_viewport(next, last[0], first[0], first[1], last[1]);
        next += 4;
        *next++ = lima_command(LIMA_PLBU_STATE) | lima_bits(LIMA_PLBU_STATE_ADDRESS, address) |
                  lima_bits(LIMA_PLBU_STATE_POSITIONS, positions);
        *next++ = lima_command(LIMA_PLBU_SETUP);
        *next++ = lima_command(LIMA_PLBU_UNKNOWN_10A);
        *next++ = lima_command(LIMA_PLBU_INDICES) |
                  lima_bits(LIMA_PLBU_INDICES_ADDRESS, LIMA_CONSTANT(device, corners));
        *next++ =
            lima_command(LIMA_PLBU_POSITIONS) | lima_bits(LIMA_PLBU_POSITIONS_ADDRESS, positions);
        *next++ = lima_command(LIMA_PLBU_DRAW) | lima_bits(LIMA_PLBU_DRAW_COUNT, 3) |
                  lima_bits(LIMA_PLBU_DRAW_MODE, LIMA_MODE_RECTANGLES) |
                  lima_bits(LIMA_PLBU_DRAW_INDEXED, true);
    }
    return next;
}

uint64_t *lima_reload(struct lima_queue *queue, struct device_rect tiles, uint64_t *commands)
{
    const struct drm_batch *batch = &queue->base.batch;
    uint32_t depth_stencil = batch->load & (DEVICE_DEPTH | DEVICE_STENCIL);
    if (batch->load & DEVICE_COLOR)
        commands = reload_image(queue, &batch->colors[0], DEVICE_COLOR, tiles, commands);
    if (depth_stencil)
        commands = reload_image(queue, &batch->depth_stencil, depth_stencil, tiles, commands);
    return commands;
}
