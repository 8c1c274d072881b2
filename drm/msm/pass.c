/*
 * A batch as one job. The binning pass runs the position-only shaders once, and writes which
 * primitives touch which bin. Then each bin is restored if need be, drawn in GMEM, and resolved.
 */
#include "drm/msm/msm.h"

enum {
    /* Binning pays when there are several bins, and more than a clear and a rectangle to sort. */
    FEWEST_BINS = 3,
    FEWEST_VERTICES = 11,
    /* A visibility stream's format is not documented. These bound a mask for every primitive. */
    PIPE_BYTES = 256 << 10,
    PIPE_BYTES_FOR_A_VERTEX = 4,
    PIPE_BYTES_FOR_A_DRAW = 64,
    MOST_PIPE_BYTES = 4 << 20,
    PIPE_MARGIN = 32,
    MOST_JOB_WORDS = 1 << 18, /* in one command buffer */
};

struct job {
    struct msm_queue *queue;
    const struct msm_device *device;
    struct msm_bins bins;
    uint32_t pipe_bytes; /* 0 without binning */
    uint64_t draws;      /* the address of the rendering stream */
};

static struct msm_bins plan(const struct drm_queue *queue, struct device_rect area,
                            uint32_t aspects)
{
    struct msm_bins bins = {.area = area};
    for (unsigned plane = 0; plane < MSM_PLANES; plane++) {
        const struct drm_resource *resource = msm_plane(&queue->batch, plane)->resource;
        if (resource && (plane != MSM_DEPTH_PLANE || aspects & msm_plane_aspects(plane)))
            bins.bytes[plane] = util_format_info(resource->layout.format)->bytes;
    }
    msm_plan_bins(&bins, msm_device(queue->device)->gmem_bytes);
    return bins;
}

static struct device_rect whole_area(const struct drm_batch *batch)
{
    return (struct device_rect){0, 0, (int32_t)batch->width, (int32_t)batch->height};
}

void msm_begin(struct drm_queue *base)
{
    struct msm_queue *queue = msm_queue(base);
    const struct msm_device *device = msm_device(base->device);
    struct msm_stream *streams[] = {&queue->streams[MSM_RENDERING], &queue->streams[MSM_BINNING],
                                    &queue->job, &queue->draw_words, &queue->render_control_words};
    for (size_t i = 0; i < UTIL_COUNT(streams); i++)
        msm_stream_reset(streams[i], device->generation);
    struct msm_bins bins = plan(base, whole_area(&base->batch), base->batch.present);
    queue->may_bin = bins.columns * bins.rows >= FEWEST_BINS;
    queue->samples_target = false;
    queue->vertex_count = queue->command_count = 0;
    drm_use(base, device->scratch, DRM_READ | DRM_WRITE);
}

/* Jobs run one at a time, so a queue's can all share the streams' memory. */
static uint32_t reserve_pipes(struct msm_queue *queue)
{
    uint64_t bytes = UTIL_ALIGN(queue->vertex_count * PIPE_BYTES_FOR_A_VERTEX +
                                    (uint64_t)queue->base.batch.draw_count * PIPE_BYTES_FOR_A_DRAW,
                                PIPE_BYTES);
    if (bytes > MOST_PIPE_BYTES)
        return 0;
    if (!queue->visibility || queue->visibility->size < bytes * MSM_PIPES) {
        drm_memory_unref(queue->visibility);
        queue->visibility =
            drm_memory_create(queue->base.device, (size_t)bytes * MSM_PIPES, DRM_KIND_DATA, 0);
    }
    if (!queue->visibility)
        return 0;
    drm_use(&queue->base, queue->visibility, DRM_READ | DRM_WRITE);
    return (uint32_t)bytes;
}

/* The binner works only from the origin. Without it, the bins need cover only what is drawn. */
static void choose_bins(struct job *job)
{
    struct msm_queue *queue = job->queue;
    const struct drm_batch *batch = &queue->base.batch;
    struct device_rect area = batch->bounds;
    area.width += area.x % MSM_BIN_ALIGNMENT;
    area.height += area.y % MSM_BIN_ALIGNMENT;
    area.x -= area.x % MSM_BIN_ALIGNMENT;
    area.y -= area.y % MSM_BIN_ALIGNMENT;
    area.width =
        UTIL_MIN(UTIL_ALIGN(area.width, MSM_BIN_ALIGNMENT), (int32_t)batch->width - area.x);
    area.height =
        UTIL_MIN(UTIL_ALIGN(area.height, MSM_BIN_ALIGNMENT), (int32_t)batch->height - area.y);
    job->bins = plan(&queue->base, area, batch->used);
    if (!queue->may_bin || queue->vertex_count < FEWEST_VERTICES ||
        job->bins.columns * job->bins.rows < FEWEST_BINS)
        return;
    struct msm_bins bins =
        plan(&queue->base, (struct device_rect){0, 0, area.x + area.width, area.y + area.height},
             batch->used);
    if (bins.pipe_width && (job->pipe_bytes = reserve_pipes(queue)))
        job->bins = bins;
}

static uint64_t upload(struct msm_queue *queue, const struct msm_stream *stream)
{
    return drm_upload(&queue->base, stream->words, stream->count * sizeof(uint32_t), 32);
}

static void complete_words(struct msm_stream *stream, const struct msm_stream *indices,
                           uint32_t bits)
{
    for (uint32_t i = 0; i < indices->count; i++)
        stream->words[indices->words[i]] |= bits;
}

static uint32_t pipe_address(const struct job *job, uint32_t pipe)
{
    return (uint32_t)job->queue->visibility->address + pipe * job->pipe_bytes;
}

static uint32_t size_address(const struct job *job, uint32_t pipe)
{
    return (uint32_t)job->device->scratch->address + MSM_SCRATCH_SIZES + 4 * pipe;
}

static void emit_pipes(const struct job *job, struct msm_stream *stream)
{
    SET(VSC_SIZE_ADDRESS, size_address(job, 0));
    for (uint32_t pipe = 0; pipe < MSM_PIPES; pipe++) {
        struct device_rect rect = msm_pipe_rect(&job->bins, pipe);
        SET_AT(VSC_PIPE_CONFIG, pipe,
               PACK(VSC_PIPE_CONFIG_X, rect.x) | PACK(VSC_PIPE_CONFIG_Y, rect.y) |
                   PACK(VSC_PIPE_CONFIG_W, rect.width) | PACK(VSC_PIPE_CONFIG_H, rect.height));
        SET_AT(VSC_PIPE_DATA_ADDRESS, pipe, pipe_address(job, pipe));
        SET_AT(VSC_PIPE_DATA_LENGTH, pipe, job->pipe_bytes - PIPE_MARGIN);
    }
}

static void emit_binning_pass(const struct job *job, struct msm_stream *stream)
{
    const struct msm_bins *bins = &job->bins;
    const struct msm_stream *draws = &job->queue->streams[MSM_BINNING];
    bool is_a320 = job->device->gpu_id == 320;
    emit_pipes(job, stream);
    if (is_a320) {
        msm_emit_binning_workaround(job->queue, bins);
        COMMAND(INVALIDATE_STATE, MSM_A3XX_ALL_STATE);
    }
    SET(VSC_BIN_CONTROL, FLAG(VSC_BIN_CONTROL_BINNING_ENABLE));
    SET(RB_LRZ_VSC_CONTROL, FLAG(RB_LRZ_VSC_CONTROL_BINNING_ENABLE));
    msm_emit_mode(stream, MSM_PASS_TILING, false);
    SET(RB_MODE_CONTROL, PACK(RB_MODE_CONTROL_WIDTH, bins->width) |
                             PACK(RB_MODE_CONTROL_HEIGHT, bins->height) |
                             PACK(RB_MODE_CONTROL_RENDER_MODE, MSM_PASS_TILING) |
                             FLAG(RB_MODE_CONTROL_MARB_CACHE_SPLIT_MODE));
    SET(RB_RENDER_CONTROL, FLAG(RB_RENDER_CONTROL_BINNING_PASS) |
                               FLAG(RB_RENDER_CONTROL_UNKNOWN_3) |
                               FLAG(RB_RENDER_CONTROL_DISABLE_COLOR_PIPE) |
                               PACK(RB_RENDER_CONTROL_BIN_WIDTH, bins->width));
    msm_emit_scissor(stream, MSM_GRAS_SC_SCREEN_SCISSOR_TL, bins->area);
    for (uint32_t i = 0; OFFSET(RB_MRT_CONTROL, i); i++)
        SET_AT(RB_MRT_CONTROL, i, PACK(RB_MRT_CONTROL_COMPONENT_ENABLE, IS_A3XX ? 0 : 15));
    SET(PC_VSTREAM_CONTROL, PACK(PC_VSTREAM_CONTROL_SIZE, IS_A3XX));
    msm_call(stream, upload(job->queue, draws), draws->count);

    SET(VSC_BIN_CONTROL, 0);
    SET(RB_LRZ_VSC_CONTROL, 0);
    msm_emit_mode(stream, MSM_PASS_RENDERING, false);
    if (IS_A3XX) {
        SET(SP_SP_CTRL,
            FLAG(SP_SP_CTRL_RESOLVE) | FLAG(SP_SP_CTRL_CONSTMODE) | PACK(SP_SP_CTRL_SLEEPMODE, 1));
        SET(RB_MODE_CONTROL, FLAG(RB_MODE_CONTROL_MARB_CACHE_SPLIT_MODE));
        SET(RB_RENDER_CONTROL,
            FLAG(RB_RENDER_CONTROL_ENABLE_GMEM) | PACK(RB_RENDER_CONTROL_BIN_WIDTH, bins->width));
    }
    msm_event(stream, MSM_EVENT_CACHE_FLUSH);
    msm_wait_for_idle(stream);
    if (is_a320)
        msm_emit_dummy_draw(stream, false);
    if (IS_A3XX)
        COMMAND(NOP, 0, 0, 0, 0);
    msm_wait_for_idle(stream);
    if (is_a320)
        msm_emit_binning_workaround(job->queue, bins);
}

static void emit_depth_plane(struct msm_stream *stream, const struct msm_bins *bins)
{
    uint32_t bytes = bins->bytes[MSM_DEPTH_PLANE], stride = bytes * bins->width;
    uint32_t format = bytes == 4 ? MSM_A4XX_DEPTH_24_8
                      : bytes    ? MSM_A4XX_DEPTH_16
                                 : MSM_A4XX_DEPTH_NONE;
    if (IS_A3XX)
        format = bytes == 4 ? MSM_A3XX_DEPTH_24_8 : MSM_A3XX_DEPTH_16;
    SET(RB_DEPTH_INFO, PACK(RB_DEPTH_INFO_FORMAT, format) |
                           PACK(RB_DEPTH_INFO_BASE, bins->bases[MSM_DEPTH_PLANE]));
    SET(RB_DEPTH_PITCH, PACK(RB_DEPTH_PITCH_PITCH, stride));
    SET(RB_DEPTH_PITCH2, PACK(RB_DEPTH_PITCH2_PITCH, stride));
    SET(GRAS_DEPTH_CONTROL, PACK(GRAS_DEPTH_CONTROL_FORMAT, format));
}

static void emit_visibility(const struct job *job, struct msm_stream *stream, uint32_t column,
                            uint32_t row)
{
    const struct msm_bins *bins = &job->bins;
    uint32_t pipe = row / bins->pipe_height * UTIL_DIVIDE_UP(bins->columns, bins->pipe_width) +
                    column / bins->pipe_width;
    struct device_rect rect = msm_pipe_rect(bins, pipe);
    msm_event(stream, MSM_EVENT_HLSQ_FLUSH);
    msm_wait_for_idle(stream);
    WRITE(PC_VSTREAM_CONTROL,
          PACK(PC_VSTREAM_CONTROL_SIZE, rect.width * rect.height) |
              PACK(PC_VSTREAM_CONTROL_N, (row - rect.y) * rect.width + column - rect.x));
    COMMAND(SET_BIN_DATA, pipe_address(job, pipe), size_address(job, pipe));
}

static void emit_bin(const struct job *job, struct msm_stream *stream, uint32_t column,
                     uint32_t row)
{
    const struct drm_batch *batch = &job->queue->base.batch;
    const struct msm_bins *bins = &job->bins;
    struct device_rect bin = {bins->area.x + (int32_t)(column * bins->width),
                              bins->area.y + (int32_t)(row * bins->height), 0, 0};
    bin.width = UTIL_MIN((int32_t)bins->width, bins->area.x + bins->area.width - bin.x);
    bin.height = UTIL_MIN((int32_t)bins->height, bins->area.y + bins->area.height - bin.y);
    if (bin.x + bin.width <= batch->bounds.x || bin.y + bin.height <= batch->bounds.y)
        return;

    /* The last bin's resolve wrote to the image that is now read. */
    if (batch->load || job->queue->samples_target)
        msm_invalidate_cache(stream);
    if (!IS_A3XX)
        emit_depth_plane(stream, bins);
    if (batch->load)
        msm_emit_restore(job->queue, bins, bin);

    uint32_t last_target = 0;
    for (uint32_t i = 0; OFFSET(RB_MRT_BUF_INFO, i); i++) {
        bool present = i < COMPILER_MAX_TARGETS && bins->bytes[i];
        msm_emit_target(stream, i, present ? batch->colors[i].resource->layout.format : 0,
                        present ? bins->bases[i] : 0, bins->width);
        last_target = present ? i : last_target;
    }
    emit_depth_plane(stream, bins);
    msm_emit_mode(stream, MSM_PASS_RENDERING, false);
    SET(RB_MODE_CONTROL,
        PACK(RB_MODE_CONTROL_WIDTH, bins->width) | PACK(RB_MODE_CONTROL_HEIGHT, bins->height) |
            PACK(RB_MODE_CONTROL_MRT, last_target) | FLAG(RB_MODE_CONTROL_MARB_CACHE_SPLIT_MODE) |
            FLAG(RB_MODE_CONTROL_ENABLE_GMEM));
    if (!IS_A3XX)
        SET(RB_RENDER_CONTROL, FLAG(RB_RENDER_CONTROL_UNKNOWN_3));
    if (job->pipe_bytes)
        emit_visibility(job, stream, column, row);
    COMMAND(SET_BIN, 0, PACK(SET_BIN_X, bin.x) | PACK(SET_BIN_Y, bin.y),
            PACK(SET_BIN_X, bin.x + bin.width - 1) | PACK(SET_BIN_Y, bin.y + bin.height - 1));
    SET(RB_WINDOW_OFFSET, PACK(RB_WINDOW_OFFSET_X, bin.x) | PACK(RB_WINDOW_OFFSET_Y, bin.y));
    msm_emit_scissor(stream, MSM_GRAS_SC_SCREEN_SCISSOR_TL, bin);
    msm_call(stream, job->draws, job->queue->streams[MSM_RENDERING].count);
    msm_emit_resolve(job->queue, bins);
}

void msm_encode(struct drm_queue *base)
{
    struct msm_queue *queue = msm_queue(base);
    struct msm_stream *stream = &queue->job, *draws = &queue->streams[MSM_RENDERING];
    struct drm_batch *batch = &base->batch;
    batch->failed |= draws->failed || queue->streams[MSM_BINNING].failed ||
                     queue->draw_words.failed || queue->render_control_words.failed;
    if (batch->failed)
        return;
    struct job job = {.queue = queue, .device = msm_device(base->device)};
    const struct msm_bins *bins = &job.bins;
    choose_bins(&job);
    complete_words(draws, &queue->render_control_words,
                   FLAG(RB_RENDER_CONTROL_ENABLE_GMEM) |
                       PACK(RB_RENDER_CONTROL_BIN_WIDTH, bins->width));
    if (job.pipe_bytes)
        complete_words(draws, &queue->draw_words, FLAG(DRAW_USE_VISIBILITY));
    job.draws = upload(queue, draws);

    msm_emit_baseline(job.device, stream);
    SET(VSC_BIN_SIZE,
        PACK(VSC_BIN_SIZE_WIDTH, bins->width) | PACK(VSC_BIN_SIZE_HEIGHT, bins->height));
    SET(RB_FRAME_BUFFER_DIMENSION, PACK(RB_FRAME_BUFFER_DIMENSION_WIDTH, batch->width) |
                                       PACK(RB_FRAME_BUFFER_DIMENSION_HEIGHT, batch->height));
    if (job.pipe_bytes)
        emit_binning_pass(&job, stream);
    for (uint32_t i = 0; i < bins->rows * bins->columns && !batch->failed; i++) {
        if (stream->count > MOST_JOB_WORDS)
            msm_add_commands(queue);
        emit_bin(&job, stream, i % bins->columns, i / bins->columns);
    }
    msm_add_commands(queue);
}
