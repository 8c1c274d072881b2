/* The state that no draw changes. Values that nobody understands are Mesa's, from silicon. */
#include "drm/msm/msm.h"

/* A register that the generation lacks is skipped. */
static const struct {
    uint16_t name;
    uint32_t a3xx, a4xx;
} unexplained[] = {
    {MSM_GRAS_DEBUG_ECO_CONTROL, 1, 0},
    {MSM_SP_MODE_CONTROL, 0, 0x1e},
    {MSM_TPL1_TP_MODE_CONTROL, 0, 0x3a},
    {MSM_HLSQ_MODE_CONTROL, 0, 3},
    {MSM_UCHE_CACHE_WAYS_VFD, 0, 7},
    {MSM_UCHE_CACHE_MODE_CONTROL, 0, 0},
    {MSM_HLSQ_PERFCOUNTER0_SELECT, 0, 0},
    {MSM_PC_VERTEX_REUSE_BLOCK_CNTL, 11, 0},
    {MSM_UNKNOWN_0C3D, 1, 0},
    {MSM_UNKNOWN_0E43, 1, 0},
    {MSM_UNKNOWN_0EE0, 3, 0},
    {MSM_UNKNOWN_0F03, 1, 0},
    {MSM_UNKNOWN_0CC5, 0, 6},
    {MSM_UNKNOWN_0CC6, 0, 0},
    {MSM_UNKNOWN_0D01, 0, 1},
    {MSM_UNKNOWN_0E42, 0, 0},
    {MSM_UNKNOWN_0EC2, 0, 0x40000},
    {MSM_UNKNOWN_21C3, 0, 0x1d},
    {MSM_UNKNOWN_21E6, 0, 1},
};

/* Every element of these is 0. */
static const uint16_t zeroed[] = {
    MSM_UNKNOWN_2001,
    MSM_UNKNOWN_20EF,
    MSM_UNKNOWN_2152,
    MSM_UNKNOWN_22D7,
    MSM_PC_GS_PARAM,
    MSM_PC_HS_PARAM,
    MSM_PC_VSTREAM_CONTROL,
    MSM_GRAS_CL_GB_CLIP_ADJ,
    MSM_GRAS_CL_USER_PLANE,
    MSM_GRAS_SU_POLY_OFFSET_CLAMP,
    MSM_VPC_VARY_CYLWRAP_ENABLE,
    MSM_HLSQ_CONST_PRESV_RANGE,
    MSM_SP_PVT_MEM_SIZE,
    MSM_VFD_INDEX_MIN,
    MSM_VFD_INSTANCEID_OFFSET,
    MSM_RB_ALPHA_CONTROL,
    MSM_RB_STENCIL_INFO,
    MSM_RB_STENCIL_PITCH,
    MSM_RB_WINDOW_OFFSET,
};

enum { A320_CLOCK_BITS = 0x30000, A4XX_STALE_STATE = 0x1000 };

void msm_invalidate_cache(struct msm_stream *stream)
{
    WRITE(UCHE_INVALIDATE0, 0);
    WRITE(UCHE_INVALIDATE1,
          FLAG(UCHE_INVALIDATE1_INVALIDATE) | FLAG(UCHE_INVALIDATE1_ENTIRE_CACHE));
}

void msm_emit_mode(struct msm_stream *stream, enum msm_value pass, bool in_bin)
{
    SET(GRAS_SC_CONTROL, PACK(GRAS_SC_CONTROL_RENDER_MODE, pass) |
                             FLAG(GRAS_SC_CONTROL_MSAA_DISABLE) |
                             PACK(GRAS_SC_CONTROL_RASTER_MODE, in_bin));
}

static void emit_stage(const struct msm_device *device, struct msm_stream *stream, uint32_t stage)
{
    uint32_t first = stage * COMPILER_ADRENO_SAMPLERS;
    SET_AT(SP_PVT_MEM_PARAM, stage,
           PACK(SP_PVT_MEM_PARAM_MEMSIZEPERITEM, 1) |
               PACK(SP_PVT_MEM_PARAM_HWSTACKSIZEPERTHREAD, 8));
    SET_AT(SP_PVT_MEM_ADDR, stage, (uint32_t)device->scratch->address + stage * MSM_PRIVATE_BYTES);
    SET_AT(TPL1_TP_TEX_OFFSET, stage,
           PACK(TPL1_TP_TEX_OFFSET_SAMPLEROFFSET, first) |
               PACK(TPL1_TP_TEX_OFFSET_MEMOBJOFFSET, first) |
               PACK(TPL1_TP_TEX_OFFSET_BASETABLEPTR, first * MSM_A3XX_LEVEL_ADDRESSES));
    SET_AT(TPL1_TP_TEX_COUNT, stage, PACK(TPL1_TP_TEX_COUNT_COUNT, COMPILER_ADRENO_SAMPLERS));
    SET_AT(TPL1_TP_BORDER_COLOR_BASE_ADDR, stage,
           (uint32_t)device->scratch->address + MSM_SCRATCH_ZEROS);
}

void msm_emit_baseline(const struct msm_device *device, struct msm_stream *stream)
{
    if (device->gpu_id == 320)
        COMMAND(REG_RMW, OFFSET(RBBM_CLOCK_CTL, 0), ~(uint32_t)A320_CLOCK_BITS, 0);
    msm_wait_for_idle(stream);
    COMMAND(INVALIDATE_STATE, IS_A3XX ? MSM_A3XX_ALL_STATE : A4XX_STALE_STATE);
    if (!IS_A3XX) {
        SET(RBBM_PERFCTR_CTL, 1);
        COMMAND(SET_DRAW_STATE, FLAG(SET_DRAW_STATE_DISABLE_ALL_GROUPS), 0);
    }
    for (size_t i = 0; i < UTIL_COUNT(unexplained); i++)
        msm_set(stream, msm_offset(stream->generation, unexplained[i].name, 0),
                IS_A3XX ? unexplained[i].a3xx : unexplained[i].a4xx);
    for (size_t i = 0; i < UTIL_COUNT(zeroed); i++)
        for (uint32_t index = 0, at; (at = msm_offset(stream->generation, zeroed[i], index));
             index++)
            msm_set(stream, at, 0);
    for (uint32_t stage = 0; stage < MSM_STAGES; stage++)
        emit_stage(device, stream, stage);

    msm_emit_mode(stream, MSM_PASS_RENDERING, false);
    SET(RB_MSAA_CONTROL,
        FLAG(RB_MSAA_CONTROL_DISABLE) | PACK(RB_MSAA_CONTROL_SAMPLE_MASK, UINT16_MAX));
    SET(RB_FS_OUTPUT, PACK(RB_FS_OUTPUT_SAMPLE_MASK, UINT16_MAX));
    SET(GRAS_SU_POINT_MINMAX,
        REAL(GRAS_SU_POINT_MINMAX_MIN, 1) | REAL(GRAS_SU_POINT_MINMAX_MAX, MSM_MAX_POINT_SIZE));
    SET(GRAS_SU_POINT_SIZE, REAL(GRAS_SU_POINT_SIZE_VALUE, 1));
    SET(PC_PRIM_VTX_CNTL2, PACK(PC_PRIM_VTX_CNTL2_POLYMODE_FRONT_PTYPE, MSM_DRAW_TRIANGLES) |
                               PACK(PC_PRIM_VTX_CNTL2_POLYMODE_BACK_PTYPE, MSM_DRAW_TRIANGLES));
    SET(PC_RESTART_INDEX, UINT32_MAX);
    SET(VFD_INDEX_MAX, UINT32_MAX);
    msm_invalidate_cache(stream);
    if (IS_A3XX) {
        msm_event(stream, MSM_EVENT_CACHE_FLUSH);
        if (device->needs_dummy_draws)
            msm_emit_dummy_draw(stream, false);
        COMMAND(NOP, 0, 0, 0, 0);
    }
}
