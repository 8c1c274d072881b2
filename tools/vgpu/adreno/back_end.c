/* The render back end: depth, stencil and colour, in GMEM or in memory. */
#include "tools/vgpu/adreno/draw.h"

#define PACKED_STENCIL_BYTE 3

unsigned adreno_samples(struct adreno *gpu)
{
    uint32_t samples = adreno_field(gpu, MSM_GRAS_SC_CONTROL_MSAA_SAMPLES);
    if (samples != adreno_field(gpu, MSM_RB_MSAA_CONTROL_SAMPLES) ||
        (samples && (adreno_field(gpu, MSM_RB_MSAA_CONTROL_DISABLE) ||
                     adreno_field(gpu, MSM_GRAS_SC_CONTROL_MSAA_DISABLE))))
        adreno_fail(gpu, "GRAS_SC_CONTROL and RB_MSAA_CONTROL disagree about multisampling");
    return 1u << samples;
}

static unsigned factor_of(uint32_t factor)
{
    static const uint8_t kinds[] = {[MSM_FACTOR_ZERO] = VGPU_FACTOR_ZERO,
                                    [MSM_FACTOR_SRC_COLOR] = VGPU_SOURCE_COLOR,
                                    [MSM_FACTOR_SRC_ALPHA] = VGPU_SOURCE_ALPHA,
                                    [MSM_FACTOR_DST_COLOR] = VGPU_TARGET_COLOR,
                                    [MSM_FACTOR_DST_ALPHA] = VGPU_TARGET_ALPHA,
                                    [MSM_FACTOR_CONSTANT_COLOR] = VGPU_CONSTANT_COLOR,
                                    [MSM_FACTOR_CONSTANT_ALPHA] = VGPU_CONSTANT_ALPHA,
                                    [MSM_FACTOR_SRC_ALPHA_SATURATE] = VGPU_ALPHA_SATURATE,
                                    [MSM_FACTOR_SRC1_COLOR] = VGPU_SECOND_COLOR,
                                    [MSM_FACTOR_SRC1_ALPHA] = VGPU_SECOND_ALPHA};
    return kinds[factor & ~1u] | (factor & 1 ? VGPU_ONE_MINUS : 0);
}

/* `first` is the source factor's field, which the opcode and the target's factor follow. */
static struct vgpu_blend_function read_function(struct adreno *gpu, enum msm_field first,
                                                unsigned index, struct adreno_target *target)
{
    struct vgpu_blend_function function = {adreno_field_at(gpu, first + 1, index),
                                           factor_of(adreno_field_at(gpu, first, index)),
                                           factor_of(adreno_field_at(gpu, first + 2, index))};
    unsigned kinds =
        1u << function.source % VGPU_ONE_MINUS | 1u << function.target % VGPU_ONE_MINUS;
    bool bytes = target->format.number == VGPU_UNORM && target->format.bits[0] <= 8;
    for (unsigned i = 0; kinds & (1 << VGPU_CONSTANT_COLOR | 1 << VGPU_CONSTANT_ALPHA) && i < 4;
         i++)
        target->blend.constant[i] =
            bytes ? (float)adreno_field_at(gpu, MSM_RB_BLEND_COLOR_UINT, i) / 255
                  : adreno_float_at(gpu, MSM_RB_BLEND_COLOR_FLOAT, i);
    return function;
}

static void read_blend(struct adreno *gpu, unsigned index, struct adreno_target *target)
{
    bool a3xx = gpu->generation == MSM_A3XX;
    struct vgpu_blend *blend = &target->blend;
    blend->logic_table = adreno_field_at(gpu, MSM_RB_MRT_CONTROL_ROP_CODE, index);
    blend->logic = blend->logic_table != MSM_ROP_COPY &&
                   (a3xx || adreno_field_at(gpu, MSM_RB_MRT_CONTROL_ROP_ENABLE, index));
    blend->enabled = adreno_field_at(gpu, MSM_RB_MRT_CONTROL_BLEND, index);
    if (!blend->enabled)
        return;
    if (!adreno_field_at(gpu, MSM_RB_MRT_CONTROL_READ_DEST_ENABLE, index) ||
        !(a3xx || adreno_field(gpu, MSM_RB_FS_OUTPUT_ENABLE_BLEND) >> index & 1))
        adreno_fail(gpu, "target %u blends without READ_DEST_ENABLE or ENABLE_BLEND", index);
    blend->color = read_function(gpu, MSM_RB_MRT_BLEND_CONTROL_RGB_SRC_FACTOR, index, target);
    blend->alpha = (struct vgpu_blend_function){VGPU_ADD, VGPU_ONE_MINUS, VGPU_FACTOR_ZERO};
    if (adreno_field_at(gpu, MSM_RB_MRT_CONTROL_BLEND2, index))
        blend->alpha = read_function(gpu, MSM_RB_MRT_BLEND_CONTROL_ALPHA_SRC_FACTOR, index, target);
}

static void read_output(struct adreno_draw *draw, unsigned index, struct adreno_target *target)
{
    uint32_t number = adreno_field_at(draw->gpu, MSM_SP_FS_MRT_REGID, index);
    target->half = adreno_field_at(draw->gpu, MSM_SP_FS_MRT_HALF_PRECISION, index);
    for (unsigned i = 0; i < 4; i++)
        target->slots[i] =
            adreno_thread_output(&draw->fragment.thread, number + i, target->half, "colour");
}

static void read_target(struct adreno_draw *draw, unsigned index)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_back_end *back_end = &draw->back_end;
    unsigned mask = adreno_field_at(gpu, MSM_RB_MRT_CONTROL_COMPONENT_ENABLE, index);
    if (gpu->generation == MSM_A4XX)
        mask &= adreno_register(gpu, MSM_RB_RENDER_COMPONENTS, 0) >> 4 * index;
    if (!mask || adreno_field_at(gpu, MSM_SP_FS_MRT_REGID, index) >= IR3_NO_REGISTER)
        return;
    struct adreno_target *target = &back_end->targets[back_end->target_count++];
    uint32_t swap = adreno_field_at(gpu, MSM_RB_MRT_BUF_INFO_SWAP, index);
    uint32_t base = adreno_field_at(gpu, MSM_RB_MRT_BASE_ADDRESS, index);
    *target = (struct adreno_target){
        .format = adreno_format(gpu, MSM_AS_COLOR,
                                adreno_field_at(gpu, MSM_RB_MRT_BUF_INFO_FORMAT, index), swap),
        .blend.write_mask = mask};
    target->format.srgb = adreno_field_at(gpu, MSM_RB_MRT_BUF_INFO_SRGB, index);
    if (adreno_field_at(gpu, MSM_RB_MRT_BUF_INFO_TILE_MODE, index) !=
        (back_end->in_memory ? MSM_TILE_LINEAR : MSM_TILE_32X32))
        adreno_fail(gpu, "target %u must be linear in memory, and 32X32 in GMEM", index);
    target->surface = (struct adreno_surface){
        back_end->in_memory ? vgpu_span(gpu->job, base, VGPU_WRITE, "colour buffer")
                            : adreno_gmem(gpu, base, "colour buffer in GMEM"),
        adreno_field_at(gpu, MSM_RB_MRT_BUF_INFO_PITCH, index), vgpu_format_bytes(&target->format)};
    const struct vgpu_rectangle *scissor = &draw->raster.scissor;
    if (!back_end->in_memory)
        gpu->submit.gmem_swaps[base / ADRENO_GMEM_PAGE] = swap + 1;
    else if (scissor->y0 < scissor->y1)
        adreno_cache_write(gpu, base + (uint64_t)scissor->y0 * target->surface.pitch,
                           (uint64_t)(scissor->y1 - scissor->y0) * target->surface.pitch);
    read_output(draw, index, target);
    read_blend(gpu, index, target);
}

static struct vgpu_stencil_face read_stencil_face(struct adreno *gpu, bool back)
{
    enum msm_field first = back ? MSM_RB_STENCIL_CONTROL_FUNC_BF : MSM_RB_STENCIL_CONTROL_FUNC;
    return (struct vgpu_stencil_face){
        .function = adreno_field(gpu, first),
        .fail = adreno_field(gpu, first + 1),
        .pass = adreno_field(gpu, first + 2),
        .depth_fail = adreno_field(gpu, first + 3),
        .reference = adreno_field_at(gpu, MSM_RB_STENCILREFMASK_REF, back),
        .read_mask = adreno_field_at(gpu, MSM_RB_STENCILREFMASK_MASK, back),
        .write_mask = adreno_field_at(gpu, MSM_RB_STENCILREFMASK_WRITEMASK, back)};
}

static void read_depth_buffer(struct adreno *gpu, struct adreno_back_end *back_end)
{
    bool a3xx = gpu->generation == MSM_A3XX;
    uint32_t format = adreno_field(gpu, MSM_RB_DEPTH_INFO_FORMAT) + a3xx;
    if (back_end->in_memory || format == MSM_A4XX_DEPTH_NONE)
        adreno_fail(gpu, "depth or stencil is tested without a buffer in GMEM");
    if (!a3xx && adreno_field(gpu, MSM_GRAS_DEPTH_CONTROL_FORMAT) != format)
        adreno_fail(gpu, "GRAS_DEPTH_CONTROL and RB_DEPTH_INFO give different formats");
    back_end->depth_bits = 8 + 8 * format;
    back_end->depth_is_float = !a3xx && format == MSM_A4XX_DEPTH_32;
    back_end->depth = (struct adreno_surface){
        adreno_gmem(gpu, adreno_field(gpu, MSM_RB_DEPTH_INFO_BASE), "depth buffer in GMEM"),
        adreno_field(gpu, MSM_RB_DEPTH_PITCH_PITCH), format == MSM_A4XX_DEPTH_16 ? 2 : 4};
    back_end->stencil.bytes = 0;
    if (back_end->tests.stencil_test && format != MSM_A4XX_DEPTH_24_8)
        back_end->stencil = (struct adreno_surface){
            adreno_gmem(gpu, adreno_field(gpu, MSM_RB_STENCIL_INFO_BASE), "stencil buffer in GMEM"),
            adreno_field(gpu, MSM_RB_STENCIL_PITCH_PITCH), 1};
    bool clamps = adreno_field(gpu, MSM_RB_DEPTH_CONTROL_Z_CLAMP_ENABLE);
    back_end->depth_range[0] = clamps ? adreno_register(gpu, MSM_RB_Z_CLAMP_MIN, 0) : 0;
    back_end->depth_range[1] = clamps ? adreno_register(gpu, MSM_RB_Z_CLAMP_MAX, 0) : UINT32_MAX;
}

static void read_tests(struct adreno *gpu, struct adreno_back_end *back_end)
{
    struct vgpu_depth_stencil *tests = &back_end->tests;
    tests->depth_test = adreno_field(gpu, MSM_RB_DEPTH_CONTROL_Z_TEST_ENABLE);
    tests->depth_write =
        tests->depth_test && adreno_field(gpu, MSM_RB_DEPTH_CONTROL_Z_WRITE_ENABLE);
    tests->depth_function = adreno_field(gpu, MSM_RB_DEPTH_CONTROL_ZFUNC);
    tests->stencil_test = adreno_field(gpu, MSM_RB_STENCIL_CONTROL_STENCIL_ENABLE);
    if (tests->depth_test && tests->depth_function % VGPU_ALWAYS &&
        !adreno_field(gpu, MSM_RB_DEPTH_CONTROL_Z_READ_ENABLE))
        adreno_fail(gpu, "depth is compared without Z_READ_ENABLE");
    if (tests->stencil_test) {
        if (!adreno_field(gpu, MSM_RB_STENCIL_CONTROL_STENCIL_READ) ||
            !(gpu->generation == MSM_A3XX ||
              adreno_field(gpu, MSM_RB_STENCIL_CONTROL2_STENCIL_BUFFER)))
            adreno_fail(gpu, "stencil is tested without STENCIL_READ or STENCIL_BUFFER");
        tests->front = read_stencil_face(gpu, false);
        tests->back =
            read_stencil_face(gpu, adreno_field(gpu, MSM_RB_STENCIL_CONTROL_STENCIL_ENABLE_BF));
    }
    back_end->tested = tests->depth_test || tests->stencil_test;
    if (back_end->tested)
        read_depth_buffer(gpu, back_end);
}

void adreno_back_end_begin(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_back_end *back_end = &draw->back_end;
    bool in_bin = adreno_field(gpu, MSM_GRAS_SC_CONTROL_RASTER_MODE);
    for (unsigned i = 0; i < 2; i++)
        back_end->origin[i] = in_bin ? 0 : (int)adreno_field(gpu, MSM_RB_WINDOW_OFFSET_X + i);
    back_end->in_memory = adreno_field(gpu, MSM_RB_MODE_CONTROL_GMEM_BYPASS);
    back_end->samples = draw->raster.samples;
    back_end->sample_mask =
        back_end->samples == 1
            ? 1
            : adreno_either(gpu, MSM_RB_MSAA_CONTROL_SAMPLE_MASK, MSM_RB_FS_OUTPUT_SAMPLE_MASK);
    read_tests(gpu, back_end);

    unsigned less = gpu->generation == MSM_A3XX;
    unsigned count =
        UTIL_MIN(adreno_field(gpu, MSM_SP_FS_OUTPUT_MRT),
                 adreno_either(gpu, MSM_RB_MODE_CONTROL_MRT, MSM_RB_FS_OUTPUT_REG_MRT));
    back_end->target_count = 0;
    for (unsigned i = 0; i < count + less && i < ADRENO_TARGETS; i++)
        read_target(draw, i);
    back_end->has_second = adreno_field(gpu, MSM_RB_RENDER_CONTROL_DUAL_COLOR_IN_ENABLE);
    if (back_end->has_second)
        read_output(draw, 1, &back_end->second);
}

static inline uint8_t *locate_pixel(struct adreno_draw *draw, const struct adreno_surface *surface,
                                    const struct vgpu_quad *quad, unsigned pixel)
{
    const struct adreno_back_end *back_end = &draw->back_end;
    uint32_t x = quad->x + pixel % 2 - back_end->origin[0];
    uint32_t y = quad->y + pixel / 2 - back_end->origin[1];
    uint32_t bytes = surface->bytes * back_end->samples;
    if (UTIL_UNLIKELY((x + UINT64_C(1)) * bytes > surface->pitch))
        adreno_fail(draw->gpu, "pixel (%d, %d) is outside the rows of the %s", (int)x, (int)y,
                    surface->memory.what);
    return vgpu_span_at(draw->gpu->job, &surface->memory, (uint64_t)y * surface->pitch + x * bytes,
                        bytes);
}

unsigned adreno_test_pixel(struct adreno_draw *draw, const struct vgpu_quad *quad, unsigned pixel,
                           unsigned coverage, const float *depth)
{
    const struct adreno_back_end *back_end = &draw->back_end;
    uint8_t *depths = locate_pixel(draw, &back_end->depth, quad, pixel);
    uint8_t *stencils =
        back_end->stencil.bytes ? locate_pixel(draw, &back_end->stencil, quad, pixel) : NULL;
    unsigned bits = back_end->depth_bits;
    util_for_each_bit (sample, coverage) {
        float z = depth ? *depth : vgpu_sample_depth(quad, pixel, back_end->samples, sample);
        uint32_t value = back_end->depth_is_float
                             ? (union vgpu_value){.f = UTIL_CLAMP(z, 0.0f, 1.0f)}.u
                             : vgpu_quantize_depth(z, bits);
        value = UTIL_CLAMP(value, back_end->depth_range[0], back_end->depth_range[1]);
        uint8_t *stored = depths + (size_t)sample * back_end->depth.bytes;
        if (!vgpu_test_stored(&back_end->tests, quad->front, value, stored, bits / 8,
                              stencils ? stencils + sample : stored + PACKED_STENCIL_BYTE))
            coverage &= ~(1u << sample);
    }
    return coverage;
}

static inline void read_color(const struct adreno_thread *thread,
                              const struct adreno_target *target, unsigned lane,
                              union vgpu_value color[4])
{
    for (unsigned i = 0; i < 4; i++)
        color[i] = thread->registers[target->slots[i]][lane];
    for (unsigned i = 0; target->half && i < 4; i++) {
        if (target->format.number == VGPU_SINT)
            color[i].i = (int16_t)color[i].u;
        else if (target->format.number != VGPU_UINT)
            color[i].f = vgpu_from_half(color[i].u);
    }
}

void adreno_write_pixel(struct adreno_draw *draw, const struct vgpu_quad *quad, unsigned lane,
                        unsigned coverage)
{
    const struct adreno_back_end *back_end = &draw->back_end;
    struct vgpu_counters *counters = &draw->gpu->job->counters;
    union vgpu_value color[4], second[4];
    draw->gpu->samples_passed += coverage == 1 ? 1 : __builtin_popcount(coverage);
    if (back_end->has_second)
        read_color(&draw->fragment.thread, &back_end->second, lane, second);
    for (unsigned i = 0; i < back_end->target_count; i++) {
        const struct adreno_target *target = &back_end->targets[i];
        uint8_t *samples = locate_pixel(draw, &target->surface, quad, lane % 4);
        read_color(&draw->fragment.thread, target, lane, color);
        util_for_each_bit (sample, coverage)
            vgpu_write_color(&target->blend, &target->format,
                             samples + sample * target->surface.bytes, color,
                             back_end->has_second ? second : NULL);
        if (back_end->in_memory) {
            counters->bytes_written += target->surface.bytes;
            counters->bytes_read += target->blend.enabled ? target->surface.bytes : 0;
        }
    }
}
