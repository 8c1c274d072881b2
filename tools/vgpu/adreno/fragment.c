/* Gathers quads, runs the fragment shader on them, and hands its outputs to the back end. */
#include "tools/vgpu/adreno/draw.h"

#define COORD_ONE 16
#define XY_MASK 3
#define ZW_MASK 12

/* In the order of HLSQ_CONTROL_3. Centroids are taken at the pixel's centre. */
enum { PERSPECTIVE, LINEAR, PERSPECTIVE_CENTROID, LINEAR_CENTROID };

static void read_varying_modes(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_varyings *varyings = &draw->varyings;
    for (unsigned i = 0; i < ADRENO_VARYINGS; i++) {
        if (!varyings->mapped[i])
            continue;
        varyings->modes[i] = adreno_register(gpu, MSM_VPC_VARYING_INTERP, i / 16) >> i % 16 * 2 & 3;
        varyings->replacements[i] =
            adreno_register(gpu, MSM_VPC_VARYING_PS_REPL, i / 16) >> i % 16 * 2 & 3;
        if (gpu->generation == MSM_A3XX && varyings->modes[i] <= MSM_INTERP_FLAT &&
            (adreno_register(gpu, MSM_SP_FS_FLAT_SHAD_MODE, i / 32) >> i % 32 & 1) !=
                varyings->modes[i])
            adreno_fail(gpu, "VPC_VARYING_INTERP and SP_FS_FLAT_SHAD_MODE differ for varying %u",
                        i);
    }
    if (!adreno_either(gpu, MSM_PC_PRIM_VTX_CNTL_STRIDE_IN_VPC, MSM_PC_PRIM_VTX_CNTL_VAROUT) ||
        !adreno_field(gpu, MSM_VPC_ATTR_TOTALATTR))
        adreno_fail(gpu, "PC_PRIM_VTX_CNTL or VPC_ATTR leaves no room for the varyings");
}

/* An input that is not also switched on stays unwritten. */
static int input(struct adreno_fragment_stage *stage, enum msm_field field, bool enabled, bool half,
                 unsigned count)
{
    struct adreno_thread *thread = &stage->thread;
    return enabled ? adreno_thread_input(thread, adreno_field(thread->gpu, field), half, count)
                   : -1;
}

static void read_inputs(struct adreno *gpu, struct adreno_fragment_stage *stage)
{
    bool a3xx = gpu->generation == MSM_A3XX;
    uint32_t coords =
        adreno_either(gpu, MSM_RB_RENDER_CONTROL_COORD_MASK, MSM_RB_RENDER_CONTROL2_COORD_MASK);
    for (unsigned i = 0; i < UTIL_COUNT(stage->weights); i++) {
        /* Mesa switches on no linear centroid for a4xx. */
        bool enabled =
            a3xx ? adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_IJ_PERSP_CENTER + i)
                 : i == LINEAR_CENTROID || adreno_field(gpu, MSM_GRAS_CNTL_IJ_PERSP + i % 2);
        stage->weights[i] = input(stage, MSM_HLSQ_CONTROL_3_IJ_PERSP_PIXEL + i, enabled, false, 2);
    }
    stage->coord = input(stage, MSM_HLSQ_CONTROL_1_COORDREGID, coords & XY_MASK, false, 2);
    stage->depth_coord = input(stage, MSM_HLSQ_CONTROL_1_ZWCOORDREGID, coords & ZW_MASK, false, 2);
    stage->face =
        input(stage, MSM_HLSQ_CONTROL_2_FACEREGID,
              adreno_either(gpu, MSM_RB_RENDER_CONTROL_FACENESS, MSM_RB_RENDER_CONTROL2_FACENESS),
              true, 1);
    adreno_thread_check_inputs(&stage->thread);
}

static void read_tests(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_fragment_stage *stage = &draw->fragment;
    const struct adreno_back_end *back_end = &draw->back_end;
    stage->depth = -1;
    if (adreno_field(gpu, MSM_SP_FS_OUTPUT_DEPTH_ENABLE) && back_end->tests.depth_test) {
        if (!adreno_either(gpu, MSM_RB_DEPTH_CONTROL_FRAG_WRITES_Z,
                           MSM_RB_FS_OUTPUT_REG_FRAG_WRITES_Z))
            adreno_fail(gpu, "the shader writes depth, but FRAG_WRITES_Z is not set");
        stage->depth = (int)adreno_thread_output(
            &stage->thread, adreno_field(gpu, MSM_SP_FS_OUTPUT_DEPTH_REGID), false, "depth");
    }
    stage->alpha_test = VGPU_ALWAYS;
    if (adreno_either(gpu, MSM_RB_RENDER_CONTROL_ALPHA_TEST, MSM_RB_ALPHA_CONTROL_ALPHA_TEST)) {
        stage->alpha_test = adreno_either(gpu, MSM_RB_RENDER_CONTROL_ALPHA_TEST_FUNC,
                                          MSM_RB_ALPHA_CONTROL_ALPHA_TEST_FUNC);
        stage->alpha_reference = (float)adreno_field(gpu, MSM_RB_ALPHA_CONTROL_REF);
    }
    stage->alpha_to_coverage = adreno_field(gpu, MSM_RB_RENDER_CONTROL_ALPHA_TO_COVERAGE);
    stage->early_tests =
        back_end->tested && !(adreno_field(gpu, MSM_RB_DEPTH_CONTROL_EARLY_Z_DISABLE) &&
                              (gpu->generation == MSM_A3XX ||
                               adreno_field(gpu, MSM_GRAS_ALPHA_CONTROL_ALPHA_TEST_ENABLE)));
    bool removes = stage->thread.program->kills || stage->alpha_test != VGPU_ALWAYS;
    if (stage->early_tests && (stage->depth >= 0 || (removes && (back_end->tests.depth_write ||
                                                                 back_end->tests.stencil_test))))
        adreno_fail(gpu, "the shader kills or writes depth, but early depth tests are on");

    if (back_end->tests.depth_test && draw->corners == 3 &&
        adreno_field(gpu, MSM_GRAS_SU_MODE_CONTROL_POLY_OFFSET)) {
        unsigned bits = UTIL_MIN(back_end->depth_bits, 24);
        draw->raster.offset_factor = adreno_float_at(gpu, MSM_GRAS_SU_POLY_OFFSET_SCALE_VALUE, 0);
        draw->raster.offset_units =
            adreno_float_at(gpu, MSM_GRAS_SU_POLY_OFFSET_OFFSET_VALUE, 0) / (float)(1 << bits);
        draw->raster.offset_clamp = adreno_float_at(gpu, MSM_GRAS_SU_POLY_OFFSET_CLAMP_VALUE, 0);
    }
}

void adreno_fragment_begin(struct adreno_draw *draw)
{
    struct adreno_fragment_stage *stage = &draw->fragment;
    adreno_thread_begin(draw->gpu, &stage->thread, MSM_FRAGMENT_STAGE);
    stage->thread.quads = stage->quads;
    stage->thread.varyings = &draw->varyings;
    if (stage->thread.program->reads_varyings)
        read_varying_modes(draw);
    read_inputs(draw->gpu, stage);
    adreno_back_end_begin(draw);
    read_tests(draw);
}

void adreno_add_quad(void *context, const struct vgpu_quad *quad)
{
    struct adreno_draw *draw = context;
    struct adreno_fragment_stage *stage = &draw->fragment;
    struct vgpu_quad *added = &stage->quads[stage->quad_count];
    unsigned any = 0;
    *added = *quad;
    for (unsigned pixel = 0; pixel < 4; pixel++) {
        unsigned coverage = quad->coverage[pixel] & draw->back_end.sample_mask;
        if (coverage && stage->early_tests)
            coverage = adreno_test_pixel(draw, quad, pixel, coverage, NULL);
        any |= added->coverage[pixel] = coverage;
    }
    if (any && ++stage->quad_count == ADRENO_QUADS)
        adreno_shade_quads(draw);
}

static void start_quad(struct adreno_fragment_stage *stage, unsigned index)
{
    const struct vgpu_quad *quad = &stage->quads[index];
    adreno_lanes *registers = stage->thread.registers;
    for (unsigned kind = 0; kind < UTIL_COUNT(stage->weights); kind++) {
        for (unsigned i = 0; stage->weights[kind] >= 0 && i < 2; i++) {
            union vgpu_value *lanes = registers[stage->weights[kind] + i] + 4 * index;
            memcpy(lanes, quad->weights[i], sizeof(quad->weights[i]));
            for (unsigned pixel = 0; kind % 2 == LINEAR && pixel < 4; pixel++)
                lanes[pixel].f *= quad->vertices[1 + i]->position[3] * quad->inverse_w[pixel];
        }
    }
    for (unsigned pixel = 0, lane = 4 * index; pixel < 4; pixel++, lane++) {
        stage->thread.covered |= (uint64_t)(quad->coverage[pixel] != 0) << lane;
        if (stage->coord >= 0) {
            registers[stage->coord][lane].u = COORD_ONE * (quad->x + pixel % 2) + COORD_ONE / 2;
            registers[stage->coord + 1][lane].u = COORD_ONE * (quad->y + pixel / 2) + COORD_ONE / 2;
        }
        if (stage->depth_coord >= 0) {
            registers[stage->depth_coord][lane].f = quad->z[pixel];
            registers[stage->depth_coord + 1][lane].f = quad->inverse_w[pixel];
        }
        if (stage->face >= 0)
            registers[stage->face][lane].u = quad->front ? 0 : UINT16_MAX;
    }
}

static unsigned coverage_by_alpha(struct adreno_draw *draw, unsigned lane)
{
    const struct adreno_fragment_stage *stage = &draw->fragment;
    bool half = adreno_field(draw->gpu, MSM_SP_FS_MRT_HALF_PRECISION);
    uint32_t number = adreno_field(draw->gpu, MSM_SP_FS_MRT_REGID) + 3;
    union vgpu_value value = stage->thread.registers[adreno_slot(number % ADRENO_HALF, half)][lane];
    float alpha = half ? vgpu_from_half(value.u) : value.f;
    alpha = UTIL_CLAMP(alpha, 0.0f, 1.0f);
    if (!vgpu_compare(stage->alpha_test, (int)(alpha * 255 + 0.5f), stage->alpha_reference))
        return 0;
    return stage->alpha_to_coverage ? vgpu_alpha_coverage(alpha, draw->back_end.samples)
                                    : UINT32_MAX;
}

void adreno_shade_quads(struct adreno_draw *draw)
{
    struct adreno_fragment_stage *stage = &draw->fragment;
    struct adreno_thread *thread = &stage->thread;
    struct vgpu_counters *counters = &draw->gpu->job->counters;
    if (!stage->quad_count)
        return;
    thread->covered = 0;
    for (unsigned i = 0; i < stage->quad_count; i++)
        start_quad(stage, i);
    thread->all = thread->program->derives ? UINT64_MAX >> (ADRENO_LANES - 4 * stage->quad_count)
                                           : thread->covered;
    counters->fragments += __builtin_popcountll(thread->covered);
    counters->fragment_instructions += adreno_execute(thread);
    adreno_for_each_lane (lane, thread->covered) {
        const struct vgpu_quad *quad = &stage->quads[lane / 4];
        unsigned coverage = quad->coverage[lane % 4];
        if (stage->alpha_test != VGPU_ALWAYS || stage->alpha_to_coverage)
            coverage &= coverage_by_alpha(draw, lane);
        if (draw->back_end.tested && !stage->early_tests)
            coverage = adreno_test_pixel(
                draw, quad, lane % 4, coverage,
                stage->depth < 0 ? NULL : &thread->registers[stage->depth][lane].f);
        if (coverage)
            adreno_write_pixel(draw, quad, lane, coverage);
    }
    stage->quad_count = 0;
}
