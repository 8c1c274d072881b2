/* Records a draw: the state that has changed, and the packet. Once for each phase. */
#include "drm/msm/msm.h"

#include <math.h>
#include <string.h>

/* A stream is called with a length of 20 bits. */
enum { MOST_WORDS = 1 << 19 };

static enum msm_value shader_block(const struct msm_stream *stream, enum msm_stage stage)
{
    static const uint8_t blocks[MSM_GENERATIONS][MSM_STAGES] = {
        {MSM_A3XX_BLOCK_VS_SHADER, MSM_A3XX_BLOCK_FS_SHADER},
        {MSM_A4XX_BLOCK_VS_SHADER, MSM_A4XX_BLOCK_FS_SHADER}};
    return blocks[stream->generation][stage];
}

static void load_shader(struct msm_queue *queue, struct msm_stream *stream, enum msm_stage stage,
                        const struct msm_program *program)
{
    struct drm_memory *memory = program->shaders[stage]->memory;
    drm_use(&queue->base, memory, DRM_READ);
    if (program->loaded_units[stage])
        COMMAND(LOAD_STATE,
                FLAG(LOAD_STATE_0_INDIRECT) |
                    PACK(LOAD_STATE_0_BLOCK, shader_block(stream, stage)) |
                    PACK(LOAD_STATE_0_NUM_UNIT, program->loaded_units[stage]),
                PACK(LOAD_STATE_1_TYPE, MSM_STATE_SHADER) |
                    PACK(LOAD_STATE_1_ADDRESS, (uint32_t)memory->address));
    /* Mesa follows each load with this write, and so without the wait that its kind needs. */
    if (IS_A3XX)
        memcpy(msm_append(stream, 2),
               (uint32_t[]){msm_register_packet(OFFSET(VFD_PERFCOUNTER0_SELECT, 0), 1), 0},
               2 * sizeof(uint32_t));
}

/* Where each stage lies depends on the other, so both are loaded if either is new. */
static void emit_program(struct msm_queue *queue, struct msm_stream *stream,
                         const struct msm_program *program)
{
    bool changed = false;
    for (unsigned stage = 0; stage < MSM_STAGES; stage++) {
        uint64_t address = program->shaders[stage] ? program->shaders[stage]->memory->address : 0;
        changed |= stream->known.code[stage] != address;
        stream->known.code[stage] = address;
    }
    if (changed) {
        WRITE(HLSQ_UPDATE_CONTROL, 3);
        WRITE(HLSQ_CONTROL_0, program->restart);
    }
    msm_apply(stream, &program->settings);
    for (unsigned stage = 0; changed && stage < MSM_STAGES && program->shaders[stage]; stage++) {
        load_shader(queue, stream, stage, program);
        stream->known.blocks[MSM_CONSTANT_BLOCK + stage].count = 0;
    }
}

/* GL's t runs from a point's top, and the hardware's from the first row. */
static void emit_point_coord(struct msm_stream *stream, int32_t location, bool top_down)
{
    if (location < 0 && stream->known.replaces_nothing)
        return;
    stream->known.replaces_nothing = location < 0;
    uint32_t modes[8] = {0};
    if (location >= 0) {
        modes[location / 16] |= (uint32_t)MSM_REPL_S << location % 16 * 2;
        location++;
        modes[location / 16] |= (uint32_t)(top_down ? MSM_REPL_T : MSM_REPL_ONE_MINUS_T)
                                << location % 16 * 2;
    }
    for (unsigned i = 0; i < UTIL_COUNT(modes); i++)
        SET_AT(VPC_VARYING_PS_REPL, i, modes[i]);
}

void msm_emit_viewport(struct msm_stream *stream, const float offsets[3], const float scales[3])
{
    uint32_t words[6], first = OFFSET(GRAS_CL_VPORT_OFFSET, 0);
    bool same = true;
    for (size_t i = 0; i < 3; i++) {
        words[2 * i] = REAL(GRAS_CL_VPORT_OFFSET_VALUE, offsets[i] - (IS_A3XX && i < 2 ? 0.5F : 0));
        words[2 * i + 1] = REAL(GRAS_CL_VPORT_SCALE_VALUE, scales[i]);
    }
    for (uint32_t i = 0; i < UTIL_COUNT(words); i++)
        same &= msm_holds(stream, first + i, words[i]);
    if (same)
        return;
    msm_wait_for_idle(stream);
    for (uint32_t i = 0; i < UTIL_COUNT(words); i++)
        msm_write(stream, first + i, words[i]);
}

static uint32_t pack_corner(const struct msm_stream *stream, int32_t x, int32_t y)
{
    return PACK(GRAS_SC_WINDOW_SCISSOR_TL_X, (uint32_t)x) |
           PACK(GRAS_SC_WINDOW_SCISSOR_TL_Y, (uint32_t)y);
}

void msm_emit_scissor(struct msm_stream *stream, enum msm_register top_left,
                      struct device_rect rect)
{
    msm_set(stream, msm_offset(stream->generation, top_left, 0),
            pack_corner(stream, rect.x, rect.y));
    msm_set(stream, msm_offset(stream->generation, top_left + 1, 0),
            pack_corner(stream, rect.x + rect.width - 1, rect.y + rect.height - 1));
}

static void emit_rasterizer(struct msm_stream *stream, const struct drm_draw_call *call)
{
    const struct device_dynamic_state *dynamic = &call->dynamic;
    float near = dynamic->depth_near, far = dynamic->depth_far, scales[3], offsets[3];
    drm_viewport(dynamic, scales, offsets);
    msm_emit_viewport(stream, offsets, scales);
    msm_emit_scissor(stream, MSM_GRAS_SC_WINDOW_SCISSOR_TL, dynamic->scissor);
    double largest =
        call->pipeline->state.depth_format == UTIL_FORMAT_Z16 ? UINT16_MAX : (1 << 24) - 1;
    SET(RB_Z_CLAMP_MIN, (uint32_t)(fminf(near, far) * largest));
    SET(RB_Z_CLAMP_MAX, (uint32_t)(fmaxf(near, far) * largest));

    SET(GRAS_SU_POLY_OFFSET_SCALE, REAL(GRAS_SU_POLY_OFFSET_SCALE_VALUE, dynamic->offset_factor));
    SET(GRAS_SU_POLY_OFFSET_OFFSET,
        REAL(GRAS_SU_POLY_OFFSET_OFFSET_VALUE, 2 * dynamic->offset_units));
    /* The hardware names a winding as it looks with y going down. */
    SET(GRAS_SU_MODE_CONTROL,
        PACK(GRAS_SU_MODE_CONTROL_CULL_FRONT, !!(dynamic->cull & DEVICE_CULL_FRONT)) |
            PACK(GRAS_SU_MODE_CONTROL_CULL_BACK, !!(dynamic->cull & DEVICE_CULL_BACK)) |
            PACK(GRAS_SU_MODE_CONTROL_FRONT_CW, !dynamic->front_clockwise) |
            REAL(GRAS_SU_MODE_CONTROL_LINEHALFWIDTH, roundf(dynamic->line_width) / 2) |
            PACK(GRAS_SU_MODE_CONTROL_POLY_OFFSET,
                 dynamic->offset_factor != 0 || dynamic->offset_units != 0) |
            FLAG(GRAS_SU_MODE_CONTROL_RENDERING_PASS));
}

static void emit_references(struct msm_stream *stream, const struct drm_draw_call *call)
{
    const struct device_dynamic_state *dynamic = &call->dynamic;
    bool stencil = call->pipeline->state.depth_stencil.stencil_test;
    for (unsigned side = 0; side < 2; side++)
        SET_AT(RB_STENCILREFMASK, side,
               !stencil ? 0
                        : PACK(RB_STENCILREFMASK_REF, dynamic->stencil[side].reference) |
                              PACK(RB_STENCILREFMASK_MASK, dynamic->stencil[side].compare_mask) |
                              PACK(RB_STENCILREFMASK_WRITEMASK, dynamic->stencil[side].write_mask) |
                              PACK(RB_STENCILREFMASK_UNKNOWN_24, UINT8_MAX));
    for (unsigned i = 0; i < 4; i++) {
        float value = dynamic->blend_color[i];
        SET_AT(RB_BLEND_COLOR, i,
               PACK(RB_BLEND_COLOR_UINT, (uint32_t)lrintf(UTIL_CLAMP(value, 0, 1) * UINT8_MAX)) |
                   PACK(RB_BLEND_COLOR_SINT, (uint8_t)lrintf(UTIL_CLAMP(value, -1, 1) * INT8_MAX)) |
                   REAL(RB_BLEND_COLOR_FLOAT, value));
        SET_AT(RB_BLEND_COLOR_F32, i, REAL(RB_BLEND_COLOR_F32_VALUE, value));
    }
}

/* Every new pipeline comes with the dynamic state, which has seldom changed. */
static void emit_dynamic(struct msm_stream *stream, const struct drm_draw_call *call)
{
    const struct device_pipeline_state *state = &call->pipeline->state;
    struct msm_dynamic *known = &stream->known.dynamic;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): other bits only cost time */
    if (!memcmp(&known->state, &call->dynamic, sizeof(known->state)) &&
        known->depth_format == state->depth_format &&
        known->stencil_test == state->depth_stencil.stencil_test)
        return;
    memcpy(&known->state, &call->dynamic, sizeof(known->state));
    known->depth_format = state->depth_format;
    known->stencil_test = state->depth_stencil.stencil_test;
    emit_rasterizer(stream, call);
    emit_references(stream, call);
}

static void emit_attributes(const struct msm_queue *queue, struct msm_stream *stream,
                            const struct msm_program *program, const struct drm_draw_call *call)
{
    const struct drm_attribute nothing = {
        {msm_device(queue->base.device)->scratch->address + MSM_SCRATCH_ZEROS, NULL, 1}, 0};
    for (uint32_t i = 0; i < program->fetch_count && i < COMPILER_MAX_ATTRIBUTES; i++) {
        const struct msm_fetch *fetch = &program->fetches[i];
        const struct drm_attribute *attribute =
            fetch->location < 0 ? &nothing : &call->attributes[fetch->location];
        SET_AT(VFD_FETCH, i, fetch->word | PACK(VFD_FETCH_BUFSTRIDE, attribute->stride));
        SET_AT(VFD_FETCH_ADDRESS, i, (uint32_t)attribute->data.address);
        SET_AT(VFD_FETCH_SIZE, i, (uint32_t)attribute->data.size);
    }
}

static void emit_constants(struct msm_stream *stream, enum msm_stage stage,
                           const struct compiler_adreno_code *code,
                           const struct compiler_uniforms *uniforms)
{
    uint32_t start = stream->count, count = code->constant_count;
    compiler_adreno_constants(code, uniforms,
                              msm_load_state(stream, shader_block(stream, stage),
                                             MSM_STATE_CONSTANTS, 0, IS_A3XX ? 2 * count : count,
                                             4 * count));
    msm_end_block(stream, MSM_CONSTANT_BLOCK + stage, start);
}

/* The binning stream takes the packet that the other holds, which saves following its recipe. */
static void copy_constants(struct msm_stream *stream, const struct msm_stream *from)
{
    uint32_t start = from->known.blocks[MSM_CONSTANT_BLOCK].start;
    uint32_t count = from->known.blocks[MSM_CONSTANT_BLOCK].count;
    if (from->failed ||
        (stream->known.blocks[MSM_CONSTANT_BLOCK].count && stream->known.copied_constants == start))
        return;
    stream->known.copied_constants = start;
    stream->known.blocks[MSM_CONSTANT_BLOCK].start = stream->count;
    stream->known.blocks[MSM_CONSTANT_BLOCK].count = count;
    memcpy(msm_append(stream, count), from->words + start, count * sizeof(uint32_t));
}

static __attribute__((noinline)) void emit_registers(struct msm_queue *queue,
                                                     struct msm_stream *stream,
                                                     const struct msm_program *program,
                                                     const struct drm_draw_call *call)
{
    const struct msm_shader *fragment = program->shaders[MSM_FRAGMENT_STAGE];
    if (call->new_pipeline) {
        emit_program(queue, stream, program);
        if (fragment)
            emit_point_coord(stream, fragment->code->fragment.point_coord,
                             queue->base.batch.top_down);
    }
    if (call->changes & DEVICE_CHANGED_DYNAMIC)
        emit_dynamic(stream, call);
    if (call->changes & DEVICE_CHANGED_ATTRIBUTES)
        emit_attributes(queue, stream, program, call);
}

static __attribute__((noinline)) void emit_blocks(struct msm_queue *queue,
                                                  struct msm_stream *stream, enum msm_phase phase,
                                                  const struct drm_draw_call *call)
{
    const struct msm_pipeline *pipeline = call->pipeline->prepared;
    const struct msm_program *program = &pipeline->phases[phase];
    for (unsigned stage = 0; stage < MSM_STAGES && program->shaders[stage]; stage++) {
        const struct compiler_adreno_code *code = program->shaders[stage]->code;
        bool has_constants = call->changes & DEVICE_CHANGED_UNIFORMS && code->constant_count;
        if (has_constants && phase == MSM_BINNING && pipeline->shares_constants) {
            copy_constants(stream, &queue->streams[MSM_RENDERING]);
        } else if (has_constants) {
            emit_constants(stream, stage, code, &call->uniforms);
            stream->known.copied_constants = UINT32_MAX;
        }
        if (call->changes & DEVICE_CHANGED_TEXTURES && code->sampler_count)
            msm_emit_textures(queue, stream, stage, code, call);
    }
}

static UTIL_ALWAYS_INLINE void emit_state(struct msm_queue *queue, struct msm_stream *stream,
                                          enum msm_phase phase, const struct drm_draw_call *call)
{
    const struct msm_pipeline *pipeline = call->pipeline->prepared;
    if (call->changes & (DEVICE_CHANGED_DYNAMIC | DEVICE_CHANGED_ATTRIBUTES))
        emit_registers(queue, stream, &pipeline->phases[phase], call);
    /* Mesa flushes here before every draw, and does not know whether less would do. */
    if (IS_A3XX)
        msm_event(stream, MSM_EVENT_HLSQ_FLUSH);
    if (call->changes & (DEVICE_CHANGED_UNIFORMS | DEVICE_CHANGED_TEXTURES))
        emit_blocks(queue, stream, phase, call);
    SET(VFD_INDEX_OFFSET, call->first);
}

void msm_emit_state(struct msm_queue *queue, struct msm_stream *stream,
                    const struct drm_draw_call *call)
{
    emit_state(queue, stream, MSM_RENDERING, call);
}

void msm_emit_dummy_draw(struct msm_stream *stream, bool visibility)
{
    COMMAND(DRAW_INDX, 0,
            PACK(DRAW_PRIM_TYPE, MSM_PRIMITIVE_POINTLIST_PSIZE) |
                PACK(DRAW_SOURCE_SELECT, MSM_SOURCE_AUTO_INDEX) |
                PACK(DRAW_USE_VISIBILITY, visibility) | FLAG(DRAW_PRE_DRAW_INITIATOR_ENABLE),
            0);
    stream->known.idle = false;
}

uint32_t msm_emit_draw(const struct msm_device *device, struct msm_stream *stream,
                       enum msm_value primitive, const struct drm_draw_call *call)
{
    if (device->needs_dummy_draws) {
        msm_emit_dummy_draw(stream, true);
        WRITE(HLSQ_CONST_PRESV_RANGE, 0);
    }
    uint32_t size = call->index_size, address = (uint32_t)call->indices.address;
    uint32_t word = PACK(DRAW_PRIM_TYPE, primitive), start = stream->count;
    word |= size ? PACK(DRAW_INDEX_8_BIT, size == 1) | PACK(DRAW_INDEX_16_BIT, size == 2) |
                       PACK(DRAW_INDEX_32_BIT, size == 4)
                 : PACK(DRAW_SOURCE_SELECT, MSM_SOURCE_AUTO_INDEX);
    stream->known.idle = false;
    if (IS_A3XX) {
        word |=
            FLAG(DRAW_PRE_DRAW_INITIATOR_ENABLE) | PACK(DRAW_NUM_INSTANCES, call->instances - 1);
        if (size)
            COMMAND(DRAW_INDX, 0, word, call->count, address, size * call->count);
        else
            COMMAND(DRAW_INDX, 0, word, call->count);
        return start + 2;
    }
    word |= PACK(DRAW_INDEX_32_BIT, !size && primitive != MSM_PRIMITIVE_RECTLIST);
    if (size)
        COMMAND(DRAW_INDX_OFFSET, word, call->instances, call->count, 0, address,
                size * call->count);
    else
        COMMAND(DRAW_INDX_OFFSET, word, call->instances, call->count);
    return start + 1;
}

void msm_draw(struct drm_queue *base, const struct drm_draw_call *call)
{
    static const uint8_t primitives[] = {
        [DEVICE_POINTS] = MSM_PRIMITIVE_POINTLIST,
        [DEVICE_LINES] = MSM_PRIMITIVE_LINELIST,
        [DEVICE_LINE_LOOP] = MSM_PRIMITIVE_LINELOOP,
        [DEVICE_LINE_STRIP] = MSM_PRIMITIVE_LINESTRIP,
        [DEVICE_TRIANGLES] = MSM_PRIMITIVE_TRILIST,
        [DEVICE_TRIANGLE_STRIP] = MSM_PRIMITIVE_TRISTRIP,
        [DEVICE_TRIANGLE_FAN] = MSM_PRIMITIVE_TRIFAN,
    };
    struct msm_queue *queue = msm_queue(base);
    const struct msm_device *device = msm_device(base->device);
    const struct msm_pipeline *pipeline = call->pipeline->prepared;
    enum msm_value primitive = primitives[call->topology];
    if (call->topology == DEVICE_POINTS &&
        pipeline->phases[MSM_RENDERING].shaders[MSM_VERTEX_STAGE]->code->vertex.point_size.count)
        primitive = MSM_PRIMITIVE_POINTLIST_PSIZE;

    struct msm_stream *stream = &queue->streams[MSM_RENDERING];
    if (IS_A3XX && !msm_holds(stream, OFFSET(RB_RENDER_CONTROL, 0), pipeline->render_control)) {
        WRITE(RB_RENDER_CONTROL, pipeline->render_control);
        *msm_append(&queue->render_control_words, 1) = stream->count - 1;
    }
    emit_state(queue, stream, MSM_RENDERING, call);
    uint32_t word = msm_emit_draw(device, stream, primitive, call);
    if (queue->may_bin) {
        *msm_append(&queue->draw_words, 1) = word;
        emit_state(queue, &queue->streams[MSM_BINNING], MSM_BINNING, call);
        msm_emit_draw(device, &queue->streams[MSM_BINNING], primitive, call);
    }
    queue->vertex_count += (uint64_t)call->count * call->instances;
    queue->samples_target |= base->samples_target;
    base->batch.full |= stream->count > MOST_WORDS;
}
