/* A pipeline's registers, worked out once for the binning pass and once for the bins. */
#include "drm/msm/msm.h"

#include <stdlib.h>

_Static_assert((int)COMPILER_ALWAYS == MSM_FUNC_ALWAYS &&
                   (int)COMPILER_BLEND_MAX == MSM_BLEND_MAX &&
                   (int)COMPILER_STENCIL_DECREMENT_WRAP == MSM_STENCIL_DECR_WRAP,
               "comparisons and operations have the hardware's order");

static void describe_tests(struct msm_stream *stream, const struct compiler_depth_stencil *tests,
                           const struct compiler_adreno_code *fragment)
{
    bool writes_depth = fragment && fragment->fragment.depth.count;
    bool late = writes_depth || (fragment && fragment->fragment.discards);
    bool late_coord = late && fragment->fragment.coord.count;
    SET(RB_DEPTH_CONTROL, PACK(RB_DEPTH_CONTROL_FRAG_WRITES_Z, IS_A3XX && writes_depth) |
                              PACK(RB_DEPTH_CONTROL_Z_TEST_ENABLE, tests->depth_test) |
                              PACK(RB_DEPTH_CONTROL_Z_READ_ENABLE, tests->depth_test) |
                              PACK(RB_DEPTH_CONTROL_Z_WRITE_ENABLE, tests->depth_write) |
                              PACK(RB_DEPTH_CONTROL_ZFUNC, tests->depth_compare) |
                              PACK(RB_DEPTH_CONTROL_EARLY_Z_DISABLE, late) |
                              PACK(RB_DEPTH_CONTROL_FORCE_FRAGZ_TO_FS, late_coord));
    SET(GRAS_ALPHA_CONTROL, PACK(GRAS_ALPHA_CONTROL_ALPHA_TEST_ENABLE, late) |
                                PACK(GRAS_ALPHA_CONTROL_FORCE_FRAGZ_TO_FS, late_coord));
    const struct compiler_stencil *front = &tests->stencil[0], *back = &tests->stencil[1];
    SET(RB_STENCIL_CONTROL, PACK(RB_STENCIL_CONTROL_STENCIL_ENABLE, tests->stencil_test) |
                                PACK(RB_STENCIL_CONTROL_STENCIL_ENABLE_BF, tests->stencil_test) |
                                PACK(RB_STENCIL_CONTROL_STENCIL_READ, tests->stencil_test) |
                                PACK(RB_STENCIL_CONTROL_FUNC, front->compare) |
                                PACK(RB_STENCIL_CONTROL_FAIL, front->fail) |
                                PACK(RB_STENCIL_CONTROL_ZPASS, front->pass) |
                                PACK(RB_STENCIL_CONTROL_ZFAIL, front->depth_fail) |
                                PACK(RB_STENCIL_CONTROL_FUNC_BF, back->compare) |
                                PACK(RB_STENCIL_CONTROL_FAIL_BF, back->fail) |
                                PACK(RB_STENCIL_CONTROL_ZPASS_BF, back->pass) |
                                PACK(RB_STENCIL_CONTROL_ZFAIL_BF, back->depth_fail));
    SET(RB_STENCIL_CONTROL2, PACK(RB_STENCIL_CONTROL2_STENCIL_BUFFER, tests->stencil_test));
}

/* The two orders agree but for a gap after one. */
static uint32_t factor(enum compiler_blend_factor which)
{
    return which <= COMPILER_FACTOR_ONE
               ? which
               : which - COMPILER_FACTOR_SOURCE_COLOR + MSM_FACTOR_SRC_COLOR;
}

static void describe_target(struct msm_stream *stream, unsigned index,
                            struct compiler_color_target target)
{
    const struct util_format_info *format = util_format_info(target.format);
    uint32_t channels = 0;
    for (unsigned i = 0; i < 4; i++)
        channels |= format->channels[i].bits ? 1U << i : 0;
    /* a3xx can leave a channel alone without reading it only if that is whole bytes. */
    bool merges = IS_A3XX && format->channels[0].bits < 8 && channels & ~target.write_mask;
    SET_AT(RB_MRT_CONTROL, index,
           PACK(RB_MRT_CONTROL_READ_DEST_ENABLE, target.blend || merges) |
               PACK(RB_MRT_CONTROL_BLEND, target.blend) |
               PACK(RB_MRT_CONTROL_BLEND2, target.blend && format->channels[3].bits) |
               PACK(RB_MRT_CONTROL_ROP_CODE, MSM_ROP_COPY) |
               PACK(RB_MRT_CONTROL_COMPONENT_ENABLE, target.format ? target.write_mask : 0));
    SET_AT(RB_MRT_BLEND_CONTROL, index,
           PACK(RB_MRT_BLEND_CONTROL_RGB_SRC_FACTOR, factor(target.color.source)) |
               PACK(RB_MRT_BLEND_CONTROL_RGB_BLEND_OPCODE, target.color.op) |
               PACK(RB_MRT_BLEND_CONTROL_RGB_DEST_FACTOR, factor(target.color.target)) |
               PACK(RB_MRT_BLEND_CONTROL_ALPHA_SRC_FACTOR, factor(target.alpha.source)) |
               PACK(RB_MRT_BLEND_CONTROL_ALPHA_BLEND_OPCODE, target.alpha.op) |
               PACK(RB_MRT_BLEND_CONTROL_ALPHA_DEST_FACTOR, factor(target.alpha.target)) |
               PACK(RB_MRT_BLEND_CONTROL_CLAMP_ENABLE, format->type != UTIL_SFLOAT));
}

static void describe_targets(struct msm_stream *stream, const struct compiler_color_target *targets)
{
    uint32_t blended = 0, components = 0;
    for (unsigned i = 0; OFFSET(RB_MRT_CONTROL, i); i++) {
        struct compiler_color_target target = {0};
        if (i < COMPILER_MAX_TARGETS)
            target = targets[i];
        target.blend &= util_format_info(target.format)->type <= UTIL_SFLOAT;
        describe_target(stream, i, target);
        blended |= (uint32_t)target.blend << i;
        components |= target.format ? 15U << 4 * i : 0;
    }
    SET(RB_RENDER_COMPONENTS, components);
    SET(RB_FS_OUTPUT, PACK(RB_FS_OUTPUT_ENABLE_BLEND, blended) |
                          PACK(RB_FS_OUTPUT_INDEPENDENT_BLEND, components > 15) |
                          PACK(RB_FS_OUTPUT_SAMPLE_MASK, UINT16_MAX));
}

void *msm_prepare(const struct drm_device *device, const struct device_pipeline *pipeline)
{
    const struct msm_variant *vertex = pipeline->variants[COMPILER_VERTEX]->code;
    const struct msm_variant *fragment = pipeline->variants[COMPILER_FRAGMENT]->code;
    const struct compiler_adreno_code *code = fragment->full.code;
    struct msm_pipeline *prepared = calloc(1, sizeof(*prepared));
    if (!prepared)
        return NULL;
    struct msm_program *rendering = &prepared->phases[MSM_RENDERING];
    struct msm_program *binning = &prepared->phases[MSM_BINNING];
    rendering->shaders[MSM_VERTEX_STAGE] = &vertex->full;
    rendering->shaders[MSM_FRAGMENT_STAGE] = &fragment->full;
    binning->shaders[MSM_VERTEX_STAGE] = &vertex->binning;

    static _Atomic uint64_t names;
    rendering->settings.name = ++names;
    binning->settings.name = ++names;
    prepared->shares_constants =
        compiler_adreno_same_constants(vertex->full.code, vertex->binning.code);

    struct msm_stream *stream = &(struct msm_stream){.generation = msm_device(device)->generation};
    util_for_each_bit (slot, device_samplers_read(pipeline->program))
        msm_pack_sampler(stream, &pipeline->state.samplers[slot], prepared->samplers[slot]);
    stream->settings = &rendering->settings;
    describe_tests(stream, &pipeline->state.depth_stencil, code);
    describe_targets(stream, pipeline->state.targets);
    msm_describe_program(stream, rendering, &pipeline->state);
    prepared->render_control =
        PACK(RB_RENDER_CONTROL_FACENESS, code->fragment.face.count) |
        PACK(RB_RENDER_CONTROL_COORD_MASK, (1U << code->fragment.coord.count) - 1);

    stream->settings = &binning->settings;
    describe_tests(stream, &pipeline->state.depth_stencil, NULL);
    msm_describe_program(stream, binning, &pipeline->state);
    return prepared;
}
