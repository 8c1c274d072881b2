/* Draws one primitive into the tile: rasterises it, shades its quads, tests and blends. */
#include "tools/vgpu/mali/pixel.h"

#include <math.h>

#define ALL_SAMPLES ((1u << LIMA_SAMPLES) - 1)

struct drawing {
    struct mali_frame *frame;
    struct mali_state *state;
    unsigned sample_mask;
    const struct mali_vector *color, *second_color, *depth;
    struct mali_vector results[PPIR_REGISTERS];
};

static unsigned tile_pixel(const struct vgpu_quad *quad, unsigned lane)
{
    return (quad->y % LIMA_TILE + lane / 2) * LIMA_TILE + quad->x % LIMA_TILE + lane % 2;
}

static uint32_t to_byte(float value)
{
    return (uint32_t)(UTIL_CLAMP(value, 0.0f, 1.0f) * UINT8_MAX + 0.5f);
}

static uint32_t sample_depth(const struct drawing *drawing, const struct vgpu_quad *quad,
                             unsigned lane, unsigned sample)
{
    const uint32_t *words = drawing->state->words;
    const mali_lanes *output = drawing->depth->components;
    if (!lima_unpack(words, LIMA_STATE_SHADER_DEPTH))
        return vgpu_quantize_depth(
            vgpu_sample_depth(quad, lane, drawing->state->multisample ? LIMA_SAMPLES : 1, sample),
            MALI_DEPTH_BITS);
    if (!lima_unpack(words, LIMA_STATE_PACKED_DEPTH))
        return vgpu_quantize_depth(output[0][lane], MALI_DEPTH_BITS);
    return to_byte(output[0][lane]) | to_byte(output[1][lane]) << 8 |
           to_byte(output[2][lane]) << 16;
}

/* Returns the samples that pass. */
static unsigned test_pixel(const struct drawing *drawing, const struct vgpu_quad *quad,
                           unsigned lane, unsigned samples)
{
    struct mali_tile *tile = &drawing->frame->tile;
    struct vgpu_depth_stencil *tests = &drawing->state->tests;
    unsigned pixel = tile_pixel(quad, lane);
    if (lima_unpack(drawing->state->words, LIMA_STATE_SHADER_STENCIL))
        tests->front.reference = tests->back.reference =
            to_byte(drawing->depth->components[3][lane]);
    util_for_each_bit (sample, samples)
        if (!vgpu_test_sample(tests, quad->front, sample_depth(drawing, quad, lane, sample),
                              &tile->planes[sample].depths[pixel],
                              &tile->planes[sample].stencils[pixel]))
            samples &= ~(1u << sample);
    return samples;
}

static void finish_pixel(const struct drawing *drawing, const struct vgpu_quad *quad, unsigned lane,
                         unsigned samples)
{
    const struct mali_state *state = drawing->state;
    struct mali_frame *frame = drawing->frame;
    union vgpu_value color[4], second[4];
    for (unsigned i = 0; i < 4; i++) {
        color[i].f = drawing->color->components[i][lane];
        second[i].f = drawing->second_color->components[i][lane];
    }
    if (lima_unpack(state->words, LIMA_STATE_ALPHA_TO_COVERAGE))
        samples &= vgpu_alpha_coverage(color[3].f, LIMA_SAMPLES);
    if (lima_unpack(state->words, LIMA_STATE_ALPHA_TO_ONE))
        color[3].f = 1;
    if (!vgpu_compare(lima_unpack(state->words, LIMA_STATE_ALPHA_FUNC), to_byte(color[3].f),
                      lima_unpack(state->words, LIMA_STATE_ALPHA_REFERENCE)))
        return;
    if (!state->early_depth)
        samples = test_pixel(drawing, quad, lane, samples);
    util_for_each_bit (sample, samples)
        vgpu_write_color(&state->blend, &frame->format,
                         frame->tile.planes[sample].colors[tile_pixel(quad, lane)], color, second);
}

static void draw_quad(void *context, const struct vgpu_quad *quad)
{
    struct drawing *drawing = context;
    struct vgpu_job *job = drawing->frame->job;
    unsigned samples[4], alive = 0;
    for (unsigned lane = 0; lane < 4; lane++) {
        samples[lane] = quad->coverage[lane] * (drawing->state->multisample ? 1 : ALL_SAMPLES) &
                        drawing->sample_mask;
        if (drawing->state->early_depth)
            samples[lane] = test_pixel(drawing, quad, lane, samples[lane]);
        alive |= (samples[lane] != 0) << lane;
    }
    if (!alive)
        return;
    job->counters.fragments += __builtin_popcount(alive);
    alive &= mali_pp_run(drawing->frame, drawing->state, quad, drawing->results);
    util_for_each_bit (lane, alive)
        finish_pixel(drawing, quad, lane, samples[lane]);
}

static void read_varyings(struct vgpu_job *job, const struct mali_state *state, uint32_t index,
                          struct mali_vertex *vertex)
{
    if (!state->varying_count)
        return;
    uint64_t address =
        lima_unpack(state->words, LIMA_STATE_VARYINGS) + (uint64_t)index * state->varying_stride;
    const uint8_t *data = vgpu_memory(job, address, state->varying_stride, VGPU_READ, "varyings");
    for (unsigned i = 0; i < state->varying_count; i++) {
        const void *stored = data + state->varyings[i].offset;
        for (unsigned component = 0; component < 4; component++) {
            float *value = &vertex->varyings[i][component];
            if (component >= state->varyings[i].components)
                *value = component == 3;
            else if (state->varyings[i].half)
                *value = vgpu_from_half(((const uint16_t *)stored)[component]);
            else
                *value = ((const float *)stored)[component];
        }
    }
}

/* The fourth corner lies across from the second. */
static void complete_rectangle(struct mali_vertex corners[4], unsigned varying_count)
{
    corners[3] = corners[0];
    for (unsigned component = 0; component < 4; component++) {
        corners[3].base.position[component] +=
            corners[2].base.position[component] - corners[1].base.position[component];
        for (unsigned i = 0; i < varying_count; i++)
            corners[3].varyings[i][component] +=
                corners[2].varyings[i][component] - corners[1].varyings[i][component];
    }
}

/* Mesa reloads depth even in a job that neither uses it nor lists its buffer. */
static bool is_idle_reload(const struct mali_frame *frame, const struct mali_batch *batch,
                           struct mali_state *state)
{
    return batch->rectangle_indices && !state->blend.write_mask && !frame->keeps_depth &&
           state->texture_count &&
           !vgpu_binding_at(frame->job,
                            mali_find_texture(frame->job, state, 0)->texture.levels[0].address);
}

void mali_draw_primitive(void *context, const struct mali_batch *batch, const uint32_t vertices[3])
{
    struct mali_frame *frame = context;
    struct mali_tile *tile = &frame->tile;
    struct vgpu_job *job = frame->job;
    struct mali_state *state = mali_find_state(frame, batch->state);
    const uint32_t *words = state->words;
    if (is_idle_reload(frame, batch, state))
        return;
    if (!batch->rectangle_indices && lima_unpack(words, LIMA_STATE_PRIMITIVE) != batch->corners - 1)
        vgpu_violation(job, "PRIMITIVE is not the kind that the tiler drew");

    struct drawing drawing = {
        .frame = frame,
        .state = state,
        .sample_mask = lima_unpack(words, LIMA_STATE_SAMPLE_MASK),
        .color = &drawing.results[lima_unpack(words, LIMA_STATE_COLOR_REGISTERS) % 16],
        .second_color = &drawing.results[lima_unpack(words, LIMA_STATE_SECOND_COLOR_REGISTER)],
        .depth = &drawing.results[lima_unpack(words, LIMA_STATE_DEPTH_REGISTER)],
    };
    if (state->multisample || drawing.sample_mask != ALL_SAMPLES)
        mali_tile_split_samples(tile);
    drawing.sample_mask &= (1u << tile->samples) - 1;

    struct vgpu_raster raster = mali_batch_raster(batch);
    raster.scissor = vgpu_intersect(
        raster.scissor,
        (struct vgpu_rectangle){tile->x, tile->y, tile->x + LIMA_TILE, tile->y + LIMA_TILE});
    raster.front_clockwise = !lima_unpack(words, LIMA_STATE_FRONT_ANTICLOCKWISE);
    raster.samples = state->multisample ? LIMA_SAMPLES : 1;
    raster.offset_factor = lima_unpack_float(words, LIMA_STATE_OFFSET_FACTOR);
    raster.offset_units =
        ldexpf(lima_unpack_float(words, LIMA_STATE_OFFSET_UNITS), 1 - MALI_DEPTH_BITS);
    raster.quad = draw_quad;
    raster.context = &drawing;

    struct mali_vertex corners[4];
    for (unsigned i = 0; i < batch->corners; i++) {
        uint32_t index = vertices[i];
        if (batch->rectangle_indices)
            index = mali_read_index(job, batch->rectangle_indices, batch->index_shift, index) -
                    batch->first_index;
        mali_read_vertex(job, batch, index, &corners[i].base);
        read_varyings(job, state, index, &corners[i]);
    }
    const struct vgpu_vertex *fan[] = {&corners[0].base, &corners[1].base, &corners[2].base,
                                       &corners[3].base, &corners[0].base};
    vgpu_count_primitives(job, 1);
    vgpu_rasterize(&raster, fan, batch->corners);
    if (batch->rectangle_indices && batch->corners == 3) {
        complete_rectangle(corners, state->varying_count);
        vgpu_rasterize(&raster, fan + 2, 3);
    }
}
