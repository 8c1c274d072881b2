/*
 * Moves a bin between memory and GMEM. Both ways are draws of a rectangle: a restore samples the
 * image, and a resolve is a mode of the back end. Depth and stencil travel as colours.
 */
#include "drm/msm/msm.h"

void msm_emit_target(struct msm_stream *stream, uint32_t index, enum util_format format,
                     uint32_t base, uint32_t bin_width)
{
    uint32_t stride = format ? bin_width * util_format_info(format)->bytes : 0;
    uint32_t color = msm_color_format(stream->generation, format);
    SET_AT(RB_MRT_BUF_INFO, index,
           PACK(RB_MRT_BUF_INFO_FORMAT, color) | PACK(RB_MRT_BUF_INFO_TILE_MODE, MSM_TILE_32X32) |
               PACK(RB_MRT_BUF_INFO_SWAP, msm_pixel_format(format)->swap) |
               PACK(RB_MRT_BUF_INFO_PITCH, stride));
    SET_AT(RB_MRT_BASE, index, PACK(RB_MRT_BASE_ADDRESS, base));
    SET_AT(RB_MRT_CONTROL3, index, PACK(RB_MRT_CONTROL3_STRIDE, stride));
    /* a3xx shaders deliver all half-float formats as four channels. */
    const struct util_format_info *info = util_format_info(format);
    if (info->type == UTIL_SFLOAT && info->channels[0].bits == 16)
        color = msm_color_format(stream->generation, UTIL_FORMAT_R16G16B16A16_FLOAT);
    SET_AT(SP_FS_IMAGE_OUTPUT, index, PACK(SP_FS_IMAGE_OUTPUT_FORMAT, color));
}

/* Sets up a rectangle that fills `width` by `height` pixels, with coordinates for a texture. */
static bool emit_rectangle(struct msm_queue *queue, struct drm_draw_call *call,
                           enum drm_builtin program, enum util_format format, int32_t width,
                           int32_t height, const float source[4])
{
    const struct compiler_blend replace = {.source = format ? COMPILER_FACTOR_ONE : 0};
    struct device_pipeline_state state = {
        .attributes = {{.count = 2}, {.count = 2}},
        .samplers[0] = {format, {COMPILER_WRAP_CLAMP_TO_EDGE, COMPILER_WRAP_CLAMP_TO_EDGE}},
        .targets[0] = {format, 15, false, replace, replace},
        .samples = 1,
    };
    /* The third vertex is for the workaround. */
    const float vertices[3][4] = {{-1, 1, source[0], source[1]}, {1, -1, source[2], source[3]}};
    uint64_t address = drm_upload(&queue->base, vertices, sizeof(vertices), 16);
    call->pipeline = drm_builtin_pipeline(queue->base.device, program, &state);
    queue->base.batch.failed |= !call->pipeline;
    if (queue->base.batch.failed)
        return false;
    call->new_pipeline = true;
    call->changes = DEVICE_CHANGED_ALL;
    call->dynamic = (struct device_dynamic_state){.viewport = {0, height, width, -height},
                                                  .scissor = {0, 0, width, height},
                                                  .depth_near = 0,
                                                  .depth_far = 1,
                                                  .front_clockwise = true};
    call->count = 2;
    call->instances = 1;
    for (size_t i = 0; i < 2; i++) {
        size_t offset = 2 * i * sizeof(float);
        call->attributes[i] = (struct drm_attribute){
            {address + offset, NULL, sizeof(vertices) - offset}, sizeof(vertices[0])};
    }
    msm_emit_state(queue, &queue->job, call);
    queue->job.known.dynamic = (struct msm_dynamic){0};
    queue->job.known.applied_name = queue->job.known.applied_count = 0;
    queue->job.known.replaces_nothing = false;
    return true;
}

static void restore_plane(struct msm_queue *queue, const struct msm_bins *bins, unsigned plane,
                          struct device_rect bin)
{
    struct msm_stream *stream = &queue->job;
    const struct drm_batch *batch = &queue->base.batch;
    const struct drm_attachment *attachment = msm_plane(batch, plane);
    enum util_format format = attachment->resource->layout.format;
    if (plane == MSM_DEPTH_PLANE)
        format = bins->bytes[plane] == 2 ? UTIL_FORMAT_R8G8 : UTIL_FORMAT_R8G8B8A8;
    const struct drm_resource view = {
        .base.desc = {.width = batch->width, .height = batch->height, .levels = 1},
        .layout = {.format = format, .levels[0].stride = attachment->stride},
    };
    struct drm_draw_call call = {.textures[0] = {&view, {.address = attachment->address}}};
    float width = (float)batch->width, height = (float)batch->height;
    const float source[4] = {(float)bin.x / width, (float)bin.y / height,
                             (float)(bin.x + bin.width) / width,
                             (float)(bin.y + bin.height) / height};
    if (!emit_rectangle(queue, &call, DRM_BUILTIN_COPY, format, bin.width, bin.height, source))
        return;
    /* Both tests are off. These are the functions that Mesa leaves them with. */
    SET(RB_DEPTH_CONTROL, PACK(RB_DEPTH_CONTROL_ZFUNC, MSM_FUNC_LESS));
    SET(RB_STENCIL_CONTROL, PACK(RB_STENCIL_CONTROL_STENCIL_ENABLE_BF, IS_A3XX) |
                                PACK(RB_STENCIL_CONTROL_FUNC, MSM_FUNC_ALWAYS) |
                                PACK(RB_STENCIL_CONTROL_FUNC_BF, MSM_FUNC_ALWAYS));
    /* A rectangle interpolates only what is marked as a sprite's coordinates. */
    SET(VPC_VARYING_PS_REPL, MSM_REPL_S | MSM_REPL_T << 2);
    if (!IS_A3XX)
        SET(GRAS_CL_CLIP_CNTL,
            FLAG(GRAS_CL_CLIP_CNTL_UNKNOWN_19) | FLAG(GRAS_CL_CLIP_CNTL_UNKNOWN_21));
    for (uint32_t i = 0; OFFSET(RB_MRT_BUF_INFO, i); i++)
        msm_emit_target(stream, i, i ? UTIL_FORMAT_NONE : format, i ? 0 : bins->bases[plane],
                        bins->width);
    msm_emit_draw(msm_device(queue->base.device), stream, MSM_PRIMITIVE_RECTLIST, &call);
}

void msm_emit_restore(struct msm_queue *queue, const struct msm_bins *bins, struct device_rect bin)
{
    struct msm_stream *stream = &queue->job;
    msm_emit_mode(stream, MSM_PASS_RENDERING, true);
    msm_emit_scissor(stream, MSM_GRAS_SC_SCREEN_SCISSOR_TL,
                     (struct device_rect){0, 0, bin.width, bin.height});
    SET(RB_MODE_CONTROL, PACK(RB_MODE_CONTROL_WIDTH, bins->width) |
                             PACK(RB_MODE_CONTROL_HEIGHT, bins->height) |
                             FLAG(RB_MODE_CONTROL_MARB_CACHE_SPLIT_MODE));
    SET(RB_RENDER_CONTROL, PACK(RB_RENDER_CONTROL_ALPHA_TEST_FUNC, MSM_FUNC_ALWAYS) |
                               PACK(RB_RENDER_CONTROL_BIN_WIDTH, bins->width) |
                               FLAG(RB_RENDER_CONTROL_UNKNOWN_3));
    if (IS_A3XX) {
        SET(RB_DEPTH_INFO, 0);
        SET(RB_DEPTH_PITCH, 0);
    }
    for (unsigned plane = 0; plane < MSM_PLANES; plane++)
        if (queue->base.batch.load & msm_plane_aspects(plane))
            restore_plane(queue, bins, plane, bin);
}

static bool begin_resolve(struct msm_queue *queue, struct drm_draw_call *call)
{
    struct msm_stream *stream = &queue->job;
    const struct drm_batch *batch = &queue->base.batch;
    if (!emit_rectangle(queue, call, DRM_BUILTIN_FILL, UTIL_FORMAT_NONE, (int32_t)batch->width,
                        (int32_t)batch->height, (float[4]){0}))
        return false;
    msm_emit_mode(stream, MSM_PASS_RESOLVE, true);
    if (IS_A3XX)
        SET(RB_MODE_CONTROL, PACK(RB_MODE_CONTROL_RENDER_MODE, MSM_PASS_RESOLVE) |
                                 FLAG(RB_MODE_CONTROL_MARB_CACHE_SPLIT_MODE));
    SET(GRAS_SU_MODE_CONTROL, 0);
    SET(GRAS_ALPHA_CONTROL, FLAG(GRAS_ALPHA_CONTROL_UNKNOWN_1));
    for (unsigned side = 0; side < 2; side++)
        SET_AT(RB_STENCILREFMASK, side,
               PACK(RB_STENCILREFMASK_WRITEMASK, UINT8_MAX) |
                   PACK(RB_STENCILREFMASK_UNKNOWN_24, UINT8_MAX));
    return true;
}

static void emit_destination(struct msm_stream *stream, enum msm_value mode, uint32_t base,
                             enum util_format format, uint64_t address, uint32_t stride)
{
    WRITE(RB_COPY_CONTROL,
          PACK(RB_COPY_CONTROL_MODE, mode) | PACK(RB_COPY_CONTROL_GMEM_BASE, base));
    WRITE(RB_COPY_DEST_BASE, PACK(RB_COPY_DEST_BASE_ADDRESS, (uint32_t)address));
    WRITE(RB_COPY_DEST_PITCH, PACK(RB_COPY_DEST_PITCH_PITCH, stride));
    WRITE(RB_COPY_DEST_INFO,
          PACK(RB_COPY_DEST_INFO_FORMAT, msm_color_format(stream->generation, format)) |
              PACK(RB_COPY_DEST_INFO_SWAP, msm_pixel_format(format)->swap) |
              PACK(RB_COPY_DEST_INFO_COMPONENT_ENABLE, 15));
}

/* The screen scissor and the window offset, which are still the bin's, say what is copied. */
void msm_emit_resolve(struct msm_queue *queue, const struct msm_bins *bins)
{
    struct msm_stream *stream = &queue->job;
    const struct drm_batch *batch = &queue->base.batch;
    struct drm_draw_call call = {0};
    if (!begin_resolve(queue, &call))
        return;
    SET(RB_RENDER_CONTROL,
        FLAG(RB_RENDER_CONTROL_DISABLE_COLOR_PIPE) | FLAG(RB_RENDER_CONTROL_ENABLE_GMEM) |
            PACK(RB_RENDER_CONTROL_BIN_WIDTH, bins->width) | FLAG(RB_RENDER_CONTROL_UNKNOWN_1) |
            FLAG(RB_RENDER_CONTROL_UNKNOWN_3));
    for (unsigned plane = MSM_PLANES; plane--;) {
        const struct drm_attachment *attachment = msm_plane(batch, plane);
        if (!(batch->store & msm_plane_aspects(plane)))
            continue;
        emit_destination(
            stream, IS_A3XX && plane == MSM_DEPTH_PLANE ? MSM_COPY_DEPTH_STENCIL : MSM_COPY_RESOLVE,
            bins->bases[plane], attachment->resource->layout.format, attachment->address,
            attachment->stride);
        msm_emit_draw(msm_device(queue->base.device), stream, MSM_PRIMITIVE_RECTLIST, &call);
    }
}

/* By Mesa's account a320 locks up unless this resolve of nothing comes before and after binning. */
void msm_emit_binning_workaround(struct msm_queue *queue, const struct msm_bins *bins)
{
    enum { WIDTH = MSM_BIN_ALIGNMENT, KEPT_CONSTANT = 32 };
    struct msm_stream *stream = &queue->job;
    struct drm_draw_call call = {0};
    if (!begin_resolve(queue, &call))
        return;
    SET(RB_RENDER_CONTROL,
        FLAG(RB_RENDER_CONTROL_DISABLE_COLOR_PIPE) | PACK(RB_RENDER_CONTROL_BIN_WIDTH, WIDTH));
    emit_destination(stream, MSM_COPY_NONE, 0, UTIL_FORMAT_R8G8B8A8,
                     msm_device(queue->base.device)->scratch->address + MSM_SCRATCH_SINK,
                     4 * WIDTH);
    WRITE(HLSQ_CONTROL_0, PACK(HLSQ_CONTROL_0_FSTHREADSIZE, MSM_QUADS_FOUR) |
                              FLAG(HLSQ_CONTROL_0_FSSUPERTHREADENABLE) |
                              FLAG(HLSQ_CONTROL_0_RESERVED2) |
                              FLAG(HLSQ_CONTROL_0_SPCONSTFULLUPDATE));
    WRITE(HLSQ_CONTROL_1, FLAG(HLSQ_CONTROL_1_VSSUPERTHREADENABLE));
    WRITE(HLSQ_CONTROL_2, PACK(HLSQ_CONTROL_2_PRIMALLOCTHRESHOLD, 31));
    WRITE(HLSQ_CONTROL_3, 0);
    SET_AT(HLSQ_CONST_PRESV_RANGE, MSM_FRAGMENT_STAGE,
           PACK(HLSQ_CONST_PRESV_RANGE_STARTENTRY, KEPT_CONSTANT) |
               PACK(HLSQ_CONST_PRESV_RANGE_ENDENTRY, KEPT_CONSTANT));
    msm_emit_scissor(stream, MSM_GRAS_SC_WINDOW_SCISSOR_TL, (struct device_rect){0, 1, 1, 1});
    msm_emit_scissor(stream, MSM_GRAS_SC_SCREEN_SCISSOR_TL, (struct device_rect){0, 0, WIDTH, 1});
    msm_emit_viewport(stream, (float[]){0.5F, 0.5F, 0}, (float[]){1, 1, 1});
    SET(GRAS_CL_CLIP_CNTL,
        FLAG(GRAS_CL_CLIP_CNTL_CLIP_DISABLE) | FLAG(GRAS_CL_CLIP_CNTL_ZFAR_CLIP_DISABLE) |
            FLAG(GRAS_CL_CLIP_CNTL_VP_CLIP_CODE_IGNORE) | FLAG(GRAS_CL_CLIP_CNTL_VP_XFORM_DISABLE) |
            FLAG(GRAS_CL_CLIP_CNTL_PERSP_DIVISION_DISABLE));
    COMMAND(DRAW_INDX_2, 0,
            PACK(DRAW_PRIM_TYPE, MSM_PRIMITIVE_RECTLIST) |
                PACK(DRAW_SOURCE_SELECT, MSM_SOURCE_IMMEDIATE) | FLAG(DRAW_INDEX_32_BIT) |
                FLAG(DRAW_PRE_DRAW_INITIATOR_ENABLE),
            2, 2, 1);
    stream->known = (struct msm_knowledge){0};
    WRITE(HLSQ_CONTROL_0, PACK(HLSQ_CONTROL_0_FSTHREADSIZE, MSM_QUADS_TWO));
    WRITE(VFD_PERFCOUNTER0_SELECT, 0);
    WRITE(VSC_BIN_SIZE,
          PACK(VSC_BIN_SIZE_WIDTH, bins->width) | PACK(VSC_BIN_SIZE_HEIGHT, bins->height));
    msm_emit_mode(stream, MSM_PASS_RENDERING, false);
    SET(GRAS_CL_CLIP_CNTL, 0);
}
