/* Gathers quads into warps, interpolates for the fragment program, and passes its results on. */
#include "tools/vgpu/tesla/draw.h"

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
    if (!gpu->draw->has_geometry && tesla_field(gpu, NOUVEAU_3D_VP_BUILTINS_PRIMITIVE_ID))
        linkage->id_slot = tesla_get(gpu, NOUVEAU_3D_SLOT_PRIMITIVE_ID);
    if (tesla_field(gpu, NOUVEAU_3D_LAYER_FROM_PROGRAM))
        linkage->layer_slot = tesla_get(gpu, NOUVEAU_3D_SLOT_LAYER);
    if (tesla_get(gpu, NOUVEAU_3D_GP_VIEWPORT_ENABLE))
        linkage->viewport_slot = tesla_get(gpu, NOUVEAU_3D_SLOT_VIEWPORT);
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

static void interpolate_quad(const struct tesla_linkage *linkage, const struct vgpu_quad *quad,
                             uint32_t slot, bool flat, union vgpu_value *restrict values)
{
    uint32_t coordinate = quad->point ? linkage->point_coords[slot] : 0;
    bool linear = linkage->noperspective >> slot & 1;
    bool color = slot - linkage->front_color < linkage->color_count;
    if (color && linkage->two_sided && !quad->front)
        slot += linkage->back_color - linkage->front_color;
    if (flat || (color && linkage->flat_colors)) {
        values[0] = values[1] = values[2] = values[3] =
            slot_of(quad, linkage->provoking_last ? 2 : 0, slot);
    } else if (coordinate) {
        for (unsigned i = 0; i < 4; i++) {
            values[i].f =
                coordinate <= 2 ? quad->point_coord[coordinate - 1][i] : (float)(coordinate == 4);
            if (coordinate == 2 && !linkage->sprite_from_top)
                values[i].f = 1 - values[i].f;
        }
    } else {
        float origin = slot_of(quad, 0, slot).f, steps[2];
        for (unsigned i = 0; i < 2; i++)
            steps[i] = (slot_of(quad, i + 1, slot).f - origin) *
                       (linear ? quad->vertices[i + 1]->position[3] : 1);
        for (unsigned i = 0; i < 4; i++)
            values[i].f =
                origin + (quad->weights[0][i] * steps[0] + quad->weights[1][i] * steps[1]) *
                             (linear ? quad->inverse_w[i] : 1);
    }
    if (!flat && !linear)
        for (unsigned i = 0; i < 4; i++)
            values[i].f *= quad->inverse_w[i];
}

VGPU_WIDE static void interpolate(struct tesla_warp *warp, uint32_t input, bool flat, tesla_row row)
{
    const struct tesla_draw *draw = warp->gpu->draw;
    const struct tesla_linkage *linkage = &draw->linkage;
    unsigned lanes = 4 * draw->quad_count;
    memset(row, 0, sizeof(tesla_row));
    if (input == NV50_FACE_INPUT) {
        for (unsigned lane = 0; lane < lanes; lane++)
            row[lane].i = draw->quads[lane / 4].front ? -1 : 0;
        return;
    }
    util_for_each_bit (component, linkage->position_mask) {
        if (input--)
            continue;
        for (unsigned lane = 0; lane < lanes; lane++)
            row[lane].f = position_of(&draw->quads[lane / 4], lane % 4, component);
        return;
    }
    if (input >= linkage->count)
        tesla_objection(warp->gpu, "it reads varying %u, but INTERPOLANTS has %u", input,
                        linkage->count);
    else if (linkage->id_slot && linkage->id_slot == linkage->first + input)
        for (unsigned lane = 0; lane < lanes; lane++)
            row[lane].u = draw->quad_ids[lane / 4];
    else
        for (unsigned lane = 0; lane < lanes; lane += 4)
            interpolate_quad(linkage, &draw->quads[lane / 4], linkage->first + input,
                             flat || input >= linkage->smooth_count, row + lane);
}

static bool is_plain(const struct tesla_draw *draw)
{
    const struct tesla_finish *finish = &draw->finish;
    const struct tesla_back_end *back_end = &draw->back_end;
    const struct vgpu_format *format = &back_end->targets[0].format;
    return back_end->samples == 1 && back_end->target_count == 1 &&
           back_end->targets[0].bytes == 4 && format->number == VGPU_UNORM &&
           format->bits[3] == 8 && !format->srgb && !back_end->blends[0].enabled &&
           !back_end->blends[0].logic && finish->color_count && !finish->exports_depth &&
           !finish->exports_mask && finish->sample_mask & 1 &&
           finish->alpha_function == VGPU_ALWAYS;
}

void tesla_open_fragments(struct tesla *gpu)
{
    struct tesla_finish *finish = &gpu->draw->finish;
    bool multisampled = gpu->draw->raster.samples > 1;
    *finish = (struct tesla_finish){
        .result_count = tesla_get(gpu, NOUVEAU_3D_FP_RESULTS),
        .clamps = tesla_get(gpu, NOUVEAU_3D_COLOR_CLAMP),
        .sample_mask = tesla_get(gpu, NOUVEAU_3D_SAMPLE_MASK),
        .multiple = tesla_field(gpu, NOUVEAU_3D_FP_CONTROL_MULTIPLE_RESULTS),
        .exports_depth = tesla_field(gpu, NOUVEAU_3D_FP_CONTROL_EXPORTS_Z),
        .exports_mask = tesla_field(gpu, NOUVEAU_3D_FP_MULTISAMPLE_EXPORTS_MASK),
        .alpha_to_coverage =
            multisampled && tesla_field(gpu, NOUVEAU_3D_MULTISAMPLE_CTRL_ALPHA_TO_COVERAGE),
        .alpha_to_one = multisampled && tesla_field(gpu, NOUVEAU_3D_MULTISAMPLE_CTRL_ALPHA_TO_ONE),
        .counts = tesla_get(gpu, NOUVEAU_3D_SAMPLECNT_ENABLE),
        .alpha_function = VGPU_ALWAYS,
        .near = tesla_float(gpu, NOUVEAU_3D_DEPTH_NEAR, gpu->draw->viewport),
        .far = tesla_float(gpu, NOUVEAU_3D_DEPTH_FAR, gpu->draw->viewport)};
    if (multisampled && tesla_field(gpu, NOUVEAU_3D_SAMPLE_SHADING_ENABLE))
        tesla_violation(gpu, "shading of each sample is not simulated");
    if (finish->result_count > gpu->draw->fragment_warp.program->register_count ||
        finish->result_count < (uint32_t)finish->exports_depth + finish->exports_mask)
        tesla_violation(gpu, "FP_RESULTS does not fit the program's registers and exports");
    finish->color_count = UTIL_MIN(finish->result_count / 4, TESLA_TARGETS);
    if (tesla_get(gpu, NOUVEAU_3D_ALPHA_ENABLE)) {
        finish->alpha_function = tesla_comparison(gpu, NOUVEAU_3D_ALPHA_FUNC, 0);
        finish->alpha_reference = tesla_float(gpu, NOUVEAU_3D_ALPHA_REF, 0);
    }
    finish->plain = is_plain(gpu->draw);
    gpu->draw->fragment_warp.interpolate = interpolate;
}

static void read_colors(const struct tesla_draw *draw, const struct tesla_finish *finish,
                        unsigned lane, struct tesla_fragment *fragment)
{
    /* The second colour is also blending's second source. */
    for (unsigned i = 0; i < UTIL_MAX(draw->back_end.target_count, 2); i++) {
        unsigned result = finish->multiple ? i : 0;
        bool clamps = finish->clamps >> 4 * i & 1 &&
                      !vgpu_format_is_integer(&draw->back_end.targets[i].format);
        for (unsigned channel = 0; channel < 4; channel++) {
            union vgpu_value value = {0};
            if (result < finish->color_count)
                value = draw->fragment_warp.registers[4 * result + channel][lane];
            if (clamps)
                value.f = UTIL_CLAMP(value.f, 0, 1);
            fragment->colors[i][channel] = value;
        }
    }
}

static void finish_pixel(struct tesla *gpu, const struct tesla_finish *finish, unsigned lane)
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
        coverage &= vgpu_alpha_coverage(alpha, samples);
    for (unsigned i = 0; finish->alpha_to_one && i < draw->back_end.target_count; i++)
        fragment.colors[i][3].f = 1;
    /* The mask comes after the colours, and the depth last. */
    if (finish->exports_mask && samples > 1)
        coverage &=
            draw->fragment_warp.registers[finish->result_count - 1 - finish->exports_depth][lane].u;
    util_for_each_bit (sample, coverage & finish->sample_mask) {
        float depth = finish->exports_depth
                          ? draw->fragment_warp.registers[finish->result_count - 1][lane].f
                          : vgpu_sample_depth(quad, pixel, draw->raster.samples, sample);
        fragment.depth = UTIL_CLAMP(depth, finish->near, finish->far);
        if (tesla_write_sample(gpu, &draw->back_end, &fragment, sample) && finish->counts)
            gpu->channel->samples_passed++;
    }
}

/* What finish_pixel() would do, for a whole warp. */
VGPU_WIDE static void finish_plainly(struct tesla *gpu, uint32_t lanes)
{
    const struct tesla_draw *draw = gpu->draw;
    const struct tesla_back_end *back_end = &draw->back_end;
    const struct tesla_surface *target = back_end->targets;
    uint32_t pixels[TESLA_LANES] = {0}, kept = UINT32_MAX, passed = 0;
    for (unsigned field = 0; field < 4; field++) {
        unsigned channel = target->format.channel[field];
        if (!(back_end->blends[0].write_mask >> channel & 1))
            continue;
        kept ^= 0xffu << 8 * field;
        tesla_for_lanes (lane) {
            float scaled = draw->fragment_warp.registers[channel][lane].f * 255 + 0.5f;
            scaled = scaled > 0 ? scaled : 0;
            pixels[lane] |= (uint32_t)(int32_t)(scaled < 255 ? scaled : 255) << 8 * field;
        }
    }
    bool tests = back_end->tests.depth_test || back_end->tests.stencil_test;
    util_for_each_bit (lane, lanes) {
        const struct vgpu_quad *quad = &draw->quads[lane / 4];
        struct tesla_fragment fragment;
        fragment.x = quad->x + lane % 2;
        fragment.y = quad->y + lane / 2 % 2;
        fragment.front = quad->front;
        fragment.depth = UTIL_CLAMP(quad->z[lane % 4], draw->finish.near, draw->finish.far);
        if (tests && !tesla_test_sample(gpu, back_end, &fragment, 0))
            continue;
        uint8_t *stored = tesla_bytes(gpu, target, 4 * fragment.x, fragment.y, 4);
        uint32_t pixel;
        memcpy(&pixel, stored, sizeof(pixel));
        pixel = (pixel & kept) | pixels[lane];
        memcpy(stored, &pixel, sizeof(pixel));
        passed++;
    }
    gpu->job->counters.bytes_written += UINT64_C(4) * passed;
    gpu->channel->samples_passed += draw->finish.counts ? passed : 0;
}

void tesla_shade_quads(struct tesla *gpu)
{
    struct tesla_draw *draw = gpu->draw;
    uint32_t covered = 0;
    if (!draw->quad_count)
        return;
    gpu->job->counters.fragment_instructions +=
        tesla_run_warp(&draw->fragment_warp, tesla_first_lanes(4 * draw->quad_count));
    for (unsigned lane = 0; lane < 4 * draw->quad_count; lane++)
        covered |= (uint32_t)(draw->quads[lane / 4].coverage[lane % 4] != 0) << lane;
    gpu->channel->statistics[TESLA_PIXELS] += __builtin_popcount(covered);
    covered &= ~draw->fragment_warp.discarded;
    gpu->job->counters.fragments += __builtin_popcount(covered);
    if (draw->finish.plain)
        finish_plainly(gpu, covered);
    else
        util_for_each_bit (lane, covered)
            finish_pixel(gpu, &draw->finish, lane);
    draw->quad_count = 0;
}

void tesla_add_quad(void *context, const struct vgpu_quad *quad)
{
    struct tesla *gpu = context;
    struct tesla_draw *draw = gpu->draw;
    draw->quad_ids[draw->quad_count] = draw->primitive_id;
    draw->quads[draw->quad_count++] = *quad;
    if (draw->quad_count == TESLA_QUADS)
        tesla_shade_quads(gpu);
}
