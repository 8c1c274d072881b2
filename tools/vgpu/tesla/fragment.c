/* Gathers quads into warps, interpolates for the fragment program, and passes its results on. */
#include "tools/vgpu/tesla/draw.h"

#include <math.h>

void tesla_open_linkage(struct tesla *gpu)
{
    struct tesla_linkage *linkage = &gpu->draw->linkage;
    *linkage = (struct tesla_linkage){
        .position_mask = tesla_field(gpu, NOUVEAU_3D_INTERPOLANTS_POSITION),
        .first = tesla_field(gpu, NOUVEAU_3D_INTERPOLANTS_FIRST),
        .count = tesla_field(gpu, NOUVEAU_3D_INTERPOLANTS_COUNT),
        .smooth_count = tesla_field(gpu, NOUVEAU_3D_INTERPOLANTS_SMOOTH),
        .front_color = tesla_field(gpu, NOUVEAU_3D_SLOT_COLOR_FRONT),
        .back_color = tesla_field(gpu, NOUVEAU_3D_SLOT_COLOR_BACK),
        .color_count = tesla_field(gpu, NOUVEAU_3D_SLOT_COLOR_COUNT),
        .noperspective = (uint64_t)tesla_at(gpu, NOUVEAU_3D_NOPERSPECTIVE, 1) << 32 |
                         tesla_at(gpu, NOUVEAU_3D_NOPERSPECTIVE, 0),
        .flat_colors = tesla_get(gpu, NOUVEAU_3D_SHADE_MODEL) == NOUVEAU_SHADE_FLAT,
        .two_sided = tesla_get(gpu, NOUVEAU_3D_TWO_SIDE_ENABLE),
        .provoking_last = tesla_get(gpu, NOUVEAU_3D_PROVOKING_LAST),
        .sprite_from_top = tesla_field(gpu, NOUVEAU_3D_POINT_SPRITE_CTRL_FROM_TOP)};
    for (unsigned i = 0; i < TESLA_SLOTS; i++)
        linkage->point_coords[i] =
            tesla_at(gpu, NOUVEAU_3D_POINT_COORD_MAP, i / 8) >> i % 8 * 4 & 7;
    if (tesla_field(gpu, NOUVEAU_3D_VP_BUILTINS_PRIMITIVE_ID))
        tesla_violation(gpu, "the primitive's number is not simulated");
}

static union vgpu_value slot_of(const struct vgpu_quad *quad, unsigned corner, uint32_t slot)
{
    return ((const struct tesla_vertex *)quad->vertices[corner])->slots[slot];
}

static float position_of(const struct vgpu_quad *quad, unsigned pixel, unsigned component)
{
    if (component < 2)
        return (float)(component ? quad->y + (int)(pixel / 2) : quad->x + (int)(pixel % 2)) + 0.5f;
    return component == 2 ? quad->z[pixel] : quad->inverse_w[pixel];
}

union vgpu_value tesla_interpolate(const struct tesla *gpu, uint32_t input, unsigned lane,
                                   bool flat)
{
    const struct tesla_linkage *linkage = &gpu->draw->linkage;
    const struct vgpu_quad *quad = &gpu->draw->quads[lane / 4];
    unsigned pixel = lane % 4;
    if (input == NV50_FACE_INPUT)
        return (union vgpu_value){.i = quad->front ? -1 : 0};
    util_for_each_bit (component, linkage->position_mask)
        if (!input--)
            return (union vgpu_value){.f = position_of(quad, pixel, component)};
    if (input >= linkage->count)
        return (union vgpu_value){0};

    uint32_t slot = linkage->first + input, coordinate = linkage->point_coords[slot];
    bool linear = linkage->noperspective >> slot & 1;
    bool color = slot - linkage->front_color < linkage->color_count;
    if (color && linkage->two_sided && !quad->front)
        slot += linkage->back_color - linkage->front_color;
    union vgpu_value value = slot_of(quad, linkage->provoking_last ? 2 : 0, slot);
    if (flat || input >= linkage->smooth_count)
        return value;
    if (quad->point && coordinate) {
        value.f = coordinate <= 2 ? quad->point_coord[coordinate - 1][pixel] : coordinate == 4;
        if (coordinate == 2 && !linkage->sprite_from_top)
            value.f = 1 - value.f;
    } else if (!color || !linkage->flat_colors) {
        float origin = value.f = slot_of(quad, 0, slot).f;
        for (unsigned i = 0; i < 2; i++) {
            float weight = quad->weights[i][pixel];
            if (linear)
                weight *= quad->vertices[i + 1]->position[3] * quad->inverse_w[pixel];
            value.f += weight * (slot_of(quad, i + 1, slot).f - origin);
        }
    }
    if (!linear)
        value.f *= quad->inverse_w[pixel];
    return value;
}

/* What happens between the program and the back end. */
struct finish {
    uint32_t result_count, color_count, clamps, sample_mask;
    bool multiple, exports_depth, alpha_to_coverage, alpha_to_one, counts;
    enum vgpu_compare alpha_function;
    float alpha_reference, near, far;
};

static struct finish open_finish(struct tesla *gpu)
{
    bool multisampled = gpu->draw->raster.samples > 1;
    struct finish finish = {
        .result_count = tesla_get(gpu, NOUVEAU_3D_FP_RESULTS),
        .clamps = tesla_get(gpu, NOUVEAU_3D_COLOR_CLAMP),
        .sample_mask = tesla_get(gpu, NOUVEAU_3D_SAMPLE_MASK),
        .multiple = tesla_field(gpu, NOUVEAU_3D_FP_CONTROL_MULTIPLE_RESULTS),
        .exports_depth = tesla_field(gpu, NOUVEAU_3D_FP_CONTROL_EXPORTS_Z),
        .alpha_to_coverage =
            multisampled && tesla_field(gpu, NOUVEAU_3D_MULTISAMPLE_CTRL_ALPHA_TO_COVERAGE),
        .alpha_to_one = multisampled && tesla_field(gpu, NOUVEAU_3D_MULTISAMPLE_CTRL_ALPHA_TO_ONE),
        .counts = tesla_get(gpu, NOUVEAU_3D_SAMPLECNT_ENABLE),
        .alpha_function = VGPU_ALWAYS,
        .near = tesla_float(gpu, NOUVEAU_3D_DEPTH_NEAR, 0),
        .far = tesla_float(gpu, NOUVEAU_3D_DEPTH_FAR, 0)};
    tesla_register(&gpu->draw->warp, finish.result_count - 1);
    finish.color_count = UTIL_MIN(finish.result_count / 4, TESLA_TARGETS);
    if (tesla_get(gpu, NOUVEAU_3D_ALPHA_ENABLE)) {
        finish.alpha_function = tesla_comparison(gpu, NOUVEAU_3D_ALPHA_FUNC, 0);
        finish.alpha_reference = tesla_float(gpu, NOUVEAU_3D_ALPHA_REF, 0);
    }
    return finish;
}

static void read_colors(const struct tesla_draw *draw, const struct finish *finish, unsigned lane,
                        struct tesla_fragment *fragment)
{
    /* The second colour is also blending's second source. */
    for (unsigned i = 0; i < UTIL_MAX(draw->back_end.target_count, 2); i++) {
        unsigned result = finish->multiple ? i : 0;
        bool clamps = finish->clamps >> 4 * i & 1 &&
                      !vgpu_format_is_integer(&draw->back_end.targets[i].format);
        for (unsigned channel = 0; channel < 4; channel++) {
            union vgpu_value value = {0};
            if (result < finish->color_count)
                value = draw->warp.registers[4 * result + channel][lane];
            if (clamps)
                value.f = UTIL_CLAMP(value.f, 0, 1);
            fragment->colors[i][channel] = value;
        }
    }
}

static void finish_pixel(struct tesla *gpu, const struct finish *finish, unsigned lane)
{
    const struct tesla_draw *draw = gpu->draw;
    const struct vgpu_quad *quad = &draw->quads[lane / 4];
    unsigned pixel = lane % 4, samples = draw->back_end.samples;
    uint32_t coverage = draw->raster.samples > 1 ? quad->coverage[pixel] : (1u << samples) - 1;
    struct tesla_fragment fragment;
    fragment.x = quad->x + pixel % 2;
    fragment.y = quad->y + pixel / 2;
    fragment.front = quad->front;
    read_colors(draw, finish, lane, &fragment);
    float alpha = fragment.colors[0][3].f;
    if (!vgpu_compare(finish->alpha_function, alpha, finish->alpha_reference))
        return;
    if (finish->alpha_to_coverage)
        coverage &= (1u << lroundf(UTIL_CLAMP(alpha, 0, 1) * (float)samples)) - 1;
    for (unsigned i = 0; finish->alpha_to_one && i < draw->back_end.target_count; i++)
        fragment.colors[i][3].f = 1;
    util_for_each_bit (sample, coverage & finish->sample_mask) {
        float depth = finish->exports_depth
                          ? draw->warp.registers[finish->result_count - 1][lane].f
                          : vgpu_sample_depth(quad, pixel, draw->raster.samples, sample);
        fragment.depth = UTIL_CLAMP(depth, finish->near, finish->far);
        if (tesla_write_sample(gpu, &draw->back_end, &fragment, sample) && finish->counts)
            gpu->channel->samples_passed++;
    }
}

void tesla_shade_quads(struct tesla *gpu)
{
    struct tesla_draw *draw = gpu->draw;
    if (!draw->quad_count)
        return;
    uint32_t lanes = UINT32_MAX >> (TESLA_LANES - 4 * draw->quad_count);
    struct finish finish = open_finish(gpu);
    gpu->job->counters.fragment_instructions += tesla_run_warp(&draw->warp, lanes);
    util_for_each_bit (lane, lanes & ~draw->warp.discarded) {
        if (draw->quads[lane / 4].coverage[lane % 4]) {
            gpu->job->counters.fragments++;
            finish_pixel(gpu, &finish, lane);
        }
    }
    draw->quad_count = 0;
}

void tesla_add_quad(void *context, const struct vgpu_quad *quad)
{
    struct tesla *gpu = context;
    gpu->draw->quads[gpu->draw->quad_count++] = *quad;
    if (gpu->draw->quad_count == TESLA_QUADS)
        tesla_shade_quads(gpu);
}
