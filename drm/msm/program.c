/*
 * The registers that describe a pair of shaders: their memory, their inputs and outputs, and the
 * varyings between them. Thread sizes and thresholds are those that Mesa runs on silicon.
 */
#include "drm/msm/msm.h"

#define NO_REGISTERS                                                                               \
    {                                                                                              \
        COMPILER_ADRENO_NO_REGISTER, 0, false                                                      \
    }

enum {
    NO_REGISTER = COMPILER_ADRENO_NO_REGISTER,
    /* Instruction memory, in units of length. */
    A3XX_BUFFER = 128,
    A3XX_BUFFERED_STAGE = 112,
    A3XX_CACHE = 256,
    A3XX_SHARED_CACHE = 192,
    A4XX_BUFFER = 64,
    /* Constant memory: in vectors on a3xx, and in fours of them on a4xx. */
    A3XX_FRAGMENT_CONSTANTS = 128,
    A3XX_SMALL_CONSTANTS = 256,
    A4XX_VERTEX_CONSTANTS = 66,
    A4XX_CONSTANTS = 128,
    A4XX_REGISTERS = 48,
    A4XX_UNUSED_STAGES = 3,
};

static const struct compiler_adreno_code no_fragment_shader = {
    .fragment = {.barycentrics = {NO_REGISTERS, NO_REGISTERS, NO_REGISTERS, NO_REGISTERS},
                 .coord = NO_REGISTERS,
                 .face = NO_REGISTERS,
                 .colors = {NO_REGISTERS, NO_REGISTERS, NO_REGISTERS, NO_REGISTERS},
                 .depth = NO_REGISTERS,
                 .point_coord = -1}};

/* Where a stage's code and constants are in the GPU's own memories. */
struct placement {
    const struct compiler_adreno_code *code;
    uint32_t length, room, offset;
    bool buffered;
    uint32_t constants, constant_offset;
};

static void place_a3xx(struct placement *vertex, struct placement *fragment)
{
    if (vertex->length + fragment->length > A3XX_BUFFER) {
        fragment->buffered = fragment->length < A3XX_BUFFERED_STAGE;
        vertex->buffered = !fragment->buffered && vertex->length < A3XX_BUFFERED_STAGE;
        if (fragment->buffered)
            vertex->room = UTIL_MIN(A3XX_CACHE - fragment->length, UINT8_MAX);
        else if (vertex->buffered)
            fragment->room = A3XX_CACHE - vertex->length;
        else
            vertex->room = fragment->room = A3XX_SHARED_CACHE;
    }
    if (fragment->length)
        fragment->offset = (fragment->buffered ? A3XX_BUFFER : A3XX_CACHE) - fragment->room;
    vertex->constants = vertex->code->constant_count;
    fragment->constants = fragment->code->constant_count;
    fragment->constant_offset = UTIL_MAX(vertex->constants, A3XX_FRAGMENT_CONSTANTS);
}

static void place_a4xx(struct placement *vertex, struct placement *fragment)
{
    if (vertex->length + fragment->length > A4XX_BUFFER) {
        fragment->buffered = fragment->length < A4XX_BUFFER;
        vertex->buffered = !fragment->buffered && vertex->length < A4XX_BUFFER;
        vertex->room = vertex->buffered ? vertex->length : 0;
        fragment->room = fragment->buffered ? fragment->length : 0;
    }
    fragment->offset = A4XX_BUFFER - fragment->room;
    /* Mesa's split, unless the fragment shader needs all of its half. */
    vertex->constants =
        UTIL_MIN(A4XX_VERTEX_CONSTANTS, A4XX_CONSTANTS - fragment->code->constant_count / 4);
    fragment->constants = A4XX_CONSTANTS - vertex->constants;
    fragment->constant_offset = vertex->constants;
}

static uint32_t fragment_threads(const struct msm_stream *stream,
                                 const struct compiler_adreno_code *code)
{
    return IS_A3XX || (code->words && 2 * code->full_registers <= A4XX_REGISTERS) ? MSM_QUADS_FOUR
                                                                                  : MSM_QUADS_TWO;
}

static void describe_stage(struct msm_stream *stream, enum msm_stage stage,
                           const struct placement *place, const struct msm_shader *shader)
{
    const struct compiler_adreno_code *code = place->code;
    bool is_fragment = stage == MSM_FRAGMENT_STAGE;
    SET_AT(HLSQ_STAGE_CONTROL, stage,
           PACK(HLSQ_STAGE_CONTROL_CONSTLENGTH, place->constants) |
               PACK(HLSQ_STAGE_CONTROL_CONSTOFFSET,
                    IS_A3XX && is_fragment ? A3XX_FRAGMENT_CONSTANTS : place->constant_offset) |
               FLAG(HLSQ_STAGE_CONTROL_ENABLED) |
               PACK(HLSQ_STAGE_CONTROL_SHADEROFFSET, place->offset) |
               PACK(HLSQ_STAGE_CONTROL_INSTRLENGTH, place->room));
    SET_AT(SP_LENGTH, stage, place->length);
    bool runs = shader || !IS_A3XX;
    SET_AT(SP_CTRL0, stage,
           PACK(SP_CTRL0_BUFFERED, place->buffered) |
               PACK(SP_CTRL0_VARYING, is_fragment && code->location_count) |
               PACK(SP_CTRL0_CACHEINVALID, IS_A3XX && !place->buffered) |
               PACK(SP_CTRL0_HALFREGFOOTPRINT, code->half_registers) |
               PACK(SP_CTRL0_FULLREGFOOTPRINT, UTIL_MAX(code->full_registers, !is_fragment)) |
               PACK(SP_CTRL0_INOUTREGOVERLAP, is_fragment && runs) |
               PACK(SP_CTRL0_THREADSIZE,
                    is_fragment && runs ? fragment_threads(stream, code) : MSM_QUADS_TWO) |
               PACK(SP_CTRL0_SUPERTHREADMODE, runs) |
               PACK(SP_CTRL0_PIXLODENABLE, code->fragment.needs_quads) |
               PACK(SP_CTRL0_LENGTH, place->room));
    /* On a3xx this field is too narrow for a cached shader's offset, which the GPU takes as cut. */
    uint32_t offset = PACK(SP_OBJ_OFFSET_CONSTOFFSET, place->constant_offset) |
                      PACK(SP_OBJ_OFFSET_SHADEROFFSET, place->offset % A3XX_BUFFER);
    SET_AT(SP_OBJ_OFFSET, stage, offset);
    if (runs)
        SET_AT(SP_OBJ_START, stage, shader ? (uint32_t)shader->memory->address : 0);
    for (unsigned i = 0; is_fragment && !IS_A3XX && i < A4XX_UNUSED_STAGES; i++) {
        SET_AT(HLSQ_STAGE_CONTROL, MSM_STAGES + i,
               PACK(HLSQ_STAGE_CONTROL_CONSTOFFSET, place->constant_offset) |
                   PACK(HLSQ_STAGE_CONTROL_SHADEROFFSET, place->offset));
        SET_AT(SP_UNUSED_OBJ_OFFSET, i, offset);
    }
}

static uint32_t component_mask(uint32_t count)
{
    return (1U << count) - 1;
}

static void describe_fetch(struct msm_stream *stream, struct msm_program *program, int location,
                           struct compiler_attribute format,
                           struct compiler_adreno_registers registers, bool more)
{
    uint32_t index = program->fetch_count++, bytes = compiler_attribute_bytes(format);
    program->fetches[index] =
        (struct msm_fetch){PACK(VFD_FETCH_FETCHSIZE, bytes - 1) | PACK(VFD_FETCH_SWITCHNEXT, more) |
                               PACK(VFD_FETCH_INSTANCED, format.rate == COMPILER_PER_INSTANCE) |
                               PACK(VFD_FETCH_INDEXCODE, index) | PACK(VFD_FETCH_STEPRATE, 1),
                           location};
    SET_AT(VFD_FETCH_STEP, index, PACK(VFD_FETCH_STEP_RATE, 1));
    SET_AT(VFD_DECODE, index,
           PACK(VFD_DECODE_WRITEMASK, component_mask(registers.count)) |
               FLAG(VFD_DECODE_CONSTFILL) |
               PACK(VFD_DECODE_FORMAT,
                    msm_formats[msm_vertex_format(format)][MSM_AS_VERTEX][stream->generation]) |
               PACK(VFD_DECODE_REGID, registers.first) |
               PACK(VFD_DECODE_INT, format.mode == COMPILER_ATTRIBUTE_INTEGER) |
               PACK(VFD_DECODE_SHIFTCNT, bytes) | FLAG(VFD_DECODE_LASTCOMPVALID) |
               PACK(VFD_DECODE_SWITCHNEXT, more));
}

/* Returns how many components the shader is given. */
static uint32_t describe_attributes(struct msm_stream *stream, struct msm_program *program,
                                    const struct compiler_adreno_code *code,
                                    const struct device_pipeline_state *state)
{
    uint32_t read = 0, components = 0;
    uint32_t ids = code->vertex.vertex_id.count + code->vertex.instance_id.count;
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++) {
        read |= code->vertex.attributes[i].count ? 1U << i : 0;
        components += code->vertex.attributes[i].count;
    }
    util_for_each_bit (i, read)
        describe_fetch(stream, program, (int)i,
                       drm_fetched_format(&msm_family, state->attributes[i]),
                       code->vertex.attributes[i], ids || read >> i > 1);
    /* The GPU needs at least one fetch. */
    if (!read)
        describe_fetch(stream, program, -1,
                       (struct compiler_attribute){COMPILER_ATTRIBUTE_UINT8,
                                                   COMPILER_ATTRIBUTE_NORMALIZED, 0, 1},
                       (struct compiler_adreno_registers){0, 1, false}, ids);
    SET(VFD_CONTROL_0, PACK(VFD_CONTROL_0_TOTALATTRTOVS, UTIL_MAX(components, 1U)) |
                           PACK(VFD_CONTROL_0_PACKETSIZE, 2) | PACK(VFD_CONTROL_0_UNKNOWN_17, 5) |
                           PACK(VFD_CONTROL_0_STRMDECINSTRCNT, program->fetch_count) |
                           PACK(VFD_CONTROL_0_STRMFETCHINSTRCNT, program->fetch_count));
    SET(VFD_CONTROL_1, PACK(VFD_CONTROL_1_MAXSTORAGE, IS_A3XX ? 1 : 129) |
                           PACK(VFD_CONTROL_1_REGID4VTX, code->vertex.vertex_id.first) |
                           PACK(VFD_CONTROL_1_REGID4INST, code->vertex.instance_id.first));
    SET(VFD_CONTROL_2, 0);
    SET(VFD_CONTROL_3,
        PACK(VFD_CONTROL_3_REGID_THRESHOLD, 15) | PACK(VFD_CONTROL_3_REGID_VTXCNT, NO_REGISTER));
    SET(VFD_CONTROL_4, 0);
    return components + ids;
}

static void describe_vertex_outputs(struct msm_stream *stream,
                                    const struct compiler_adreno_code *code)
{
    const struct compiler_adreno_varying *varyings = code->vertex.varyings;
    uint32_t count = code->vertex.varying_count;
    /* The GPU needs a position, even from a shader that writes none. */
    SET(SP_VS_PARAM,
        PACK(SP_VS_PARAM_POSREGID, code->vertex.position.count ? code->vertex.position.first : 0) |
            PACK(SP_VS_PARAM_PSIZEREGID, code->vertex.point_size.first) |
            PACK(SP_VS_PARAM_TOTALVSOUTVAR, count));
    for (uint32_t i = 0; i < count; i += 2) {
        struct compiler_adreno_registers a = varyings[i].registers, b = {0};
        if (i + 1 < count)
            b = varyings[i + 1].registers;
        SET_AT(SP_VS_OUT, i / 2,
               PACK(SP_VS_OUT_A_REGID, a.first) | PACK(SP_VS_OUT_A_HALF, a.half) |
                   PACK(SP_VS_OUT_A_COMPMASK, component_mask(a.count)) |
                   PACK(SP_VS_OUT_B_REGID, b.first) | PACK(SP_VS_OUT_B_HALF, b.half) |
                   PACK(SP_VS_OUT_B_COMPMASK, component_mask(b.count)));
    }
    for (uint32_t i = 0; i < count; i += 4) {
        uint32_t word = 0;
        for (uint32_t j = 0; j < 4; j++)
            word |= msm_pack(stream->generation, MSM_SP_VS_VPC_DST_OUTLOC0 + j,
                             MSM_FIRST_VARYING + (i + j < count ? varyings[i + j].location : 0));
        SET_AT(SP_VS_VPC_DST, i / 4, word);
    }
}

static void describe_varyings(struct msm_stream *stream, const struct compiler_adreno_code *vertex,
                              const struct compiler_adreno_code *fragment)
{
    uint32_t count = fragment->location_count, point_size = vertex->vertex.point_size.count;
    uint32_t sixteens = UTIL_DIVIDE_UP(count, 16U);
    SET(PC_PRIM_VTX_CNTL,
        PACK(PC_PRIM_VTX_CNTL_STRIDE_IN_VPC, count ? UTIL_MAX(UTIL_DIVIDE_UP(count, 4U), 2U) : 0) |
            PACK(PC_PRIM_VTX_CNTL_VAROUT, sixteens > 1 ? UTIL_ALIGN(sixteens, 2U) : sixteens) |
            PACK(PC_PRIM_VTX_CNTL_POLYMODE_FRONT_PTYPE, MSM_DRAW_TRIANGLES) |
            PACK(PC_PRIM_VTX_CNTL_POLYMODE_BACK_PTYPE, MSM_DRAW_TRIANGLES) |
            FLAG(PC_PRIM_VTX_CNTL_PROVOKING_VTX_LAST) | PACK(PC_PRIM_VTX_CNTL_PSIZE, point_size));
    SET(VPC_ATTR, PACK(VPC_ATTR_TOTALATTR, count) | PACK(VPC_ATTR_PSIZE, point_size) |
                      PACK(VPC_ATTR_THRDASSIGN, 1) | PACK(VPC_ATTR_ENABLE, count > 0) |
                      PACK(VPC_ATTR_LMSIZE, 1) | FLAG(VPC_ATTR_UNKNOWN_30));
    SET(VPC_PACK, PACK(VPC_PACK_NUMFPNONPOSVAR, count) | PACK(VPC_PACK_NUMNONPOSVSVAR, count));
    if (!fragment->words)
        return;
    uint32_t modes[8] = {0};
    for (unsigned i = 0; i < count; i++)
        if (fragment->fragment.flat >> i & 1)
            modes[i / 16] |= (uint32_t)MSM_INTERP_FLAT << i % 16 * 2;
    for (unsigned i = 0; i < UTIL_COUNT(modes); i++)
        SET_AT(VPC_VARYING_INTERP, i, modes[i]);
    for (unsigned i = 0; i < 2; i++)
        SET_AT(SP_FS_FLAT_SHAD_MODE, i, (uint32_t)(fragment->fragment.flat >> 32 * i));
}

static void describe_fragment_inputs(struct msm_stream *stream, const struct placement *place)
{
    const struct compiler_adreno_code *code = place->code;
    const struct compiler_adreno_registers *pairs = code->fragment.barycentrics;
    struct compiler_adreno_registers coord = code->fragment.coord, face = code->fragment.face;
    bool has_coord = coord.count, has_face = face.count, has[COMPILER_ADRENO_BARYCENTRICS];
    uint32_t inputs = coord.count + face.count, registers = 0;
    for (unsigned i = 0; i < COMPILER_ADRENO_BARYCENTRICS; i++) {
        has[i] = pairs[i].count;
        inputs += pairs[i].count;
        registers |=
            msm_pack(stream->generation, MSM_HLSQ_CONTROL_3_IJ_PERSP_PIXEL + i, pairs[i].first);
    }
    SET(HLSQ_CONTROL_1,
        PACK(HLSQ_CONTROL_1_VSTHREADSIZE, MSM_QUADS_TWO) |
            FLAG(HLSQ_CONTROL_1_VSSUPERTHREADENABLE) |
            PACK(HLSQ_CONTROL_1_COORDREGID, coord.first) |
            PACK(HLSQ_CONTROL_1_ZWCOORDREGID, has_coord ? coord.first + 2 : NO_REGISTER));
    SET(HLSQ_CONTROL_2, PACK(HLSQ_CONTROL_2_FACEREGID, face.first) |
                            PACK(HLSQ_CONTROL_2_SAMPLEID_REGID, NO_REGISTER) |
                            PACK(HLSQ_CONTROL_2_SAMPLEMASK_REGID, NO_REGISTER) |
                            PACK(HLSQ_CONTROL_2_PRIMALLOCTHRESHOLD, IS_A3XX ? 31 : 63));
    SET(HLSQ_CONTROL_3, registers);
    SET(HLSQ_CONTROL_4, PACK(HLSQ_CONTROL_4_IJ_PERSP_SAMPLE, NO_REGISTER) |
                            PACK(HLSQ_CONTROL_4_IJ_LINEAR_SAMPLE, NO_REGISTER) |
                            PACK(HLSQ_CONTROL_4_UNKNOWN_16, NO_REGISTER));
    SET(SP_FS_CTRL1, PACK(SP_FS_CTRL1_CONSTLENGTH, place->constants) |
                         PACK(SP_FS_CTRL1_CONSTFOOTPRINT, UTIL_MAX(place->constants, 1U) - 1) |
                         PACK(SP_FS_CTRL1_INITIALOUTSTANDING, inputs) |
                         PACK(SP_FS_CTRL1_HALFPRECVAROFFSET, code->words ? 63 : 0) |
                         PACK(SP_FS_CTRL1_FACENESS, has_face) |
                         PACK(SP_FS_CTRL1_VARYING, code->location_count > 0) |
                         PACK(SP_FS_CTRL1_FRAGCOORD, has_coord) | FLAG(SP_FS_CTRL1_UNKNOWN_31));
    bool perspective = has[COMPILER_ADRENO_PERSPECTIVE], linear = has[COMPILER_ADRENO_LINEAR];
    bool centroid = has[COMPILER_ADRENO_PERSPECTIVE_CENTROID];
    SET(GRAS_CL_CLIP_CNTL,
        PACK(GRAS_CL_CLIP_CNTL_IJ_PERSP_CENTER, perspective || has_coord) |
            PACK(GRAS_CL_CLIP_CNTL_IJ_NON_PERSP_CENTER, linear) |
            PACK(GRAS_CL_CLIP_CNTL_IJ_PERSP_CENTROID, centroid) |
            PACK(GRAS_CL_CLIP_CNTL_IJ_NON_PERSP_CENTROID, has[COMPILER_ADRENO_LINEAR_CENTROID]) |
            PACK(GRAS_CL_CLIP_CNTL_ZCOORD, has_coord) | PACK(GRAS_CL_CLIP_CNTL_WCOORD, has_coord) |
            PACK(GRAS_CL_CLIP_CNTL_ZCLIP_DISABLE, code->fragment.depth.count) |
            FLAG(GRAS_CL_CLIP_CNTL_UNKNOWN_19));
    SET(GRAS_CNTL, PACK(GRAS_CNTL_IJ_PERSP, perspective || centroid || has_coord || has_face) |
                       PACK(GRAS_CNTL_IJ_LINEAR, linear));
    SET(RB_RENDER_CONTROL2, PACK(RB_RENDER_CONTROL2_COORD_MASK, component_mask(coord.count)) |
                                PACK(RB_RENDER_CONTROL2_FACENESS, has_face) |
                                PACK(RB_RENDER_CONTROL2_IJ_PERSP_PIXEL, perspective) |
                                PACK(RB_RENDER_CONTROL2_IJ_PERSP_CENTROID, centroid) |
                                PACK(RB_RENDER_CONTROL2_SIZE, linear));
}

static void describe_fragment_outputs(struct msm_stream *stream,
                                      const struct compiler_adreno_code *code,
                                      const struct device_pipeline_state *state)
{
    /* Depth and stencil need one target, even if it is absent. */
    uint32_t count = code->words && (state->depth_format || IS_A3XX);
    for (unsigned i = 0; code->words && i < COMPILER_MAX_TARGETS; i++)
        count = state->targets[i].format ? i + 1 : count;
    struct compiler_adreno_registers depth = code->fragment.depth;
    SET(RB_FS_OUTPUT_REG,
        PACK(RB_FS_OUTPUT_REG_MRT, count) | PACK(RB_FS_OUTPUT_REG_FRAG_WRITES_Z, depth.count));
    SET(SP_FS_OUTPUT, PACK(SP_FS_OUTPUT_MRT, IS_A3XX && count ? count - 1 : count) |
                          PACK(SP_FS_OUTPUT_DEPTH_ENABLE, depth.count) |
                          PACK(SP_FS_OUTPUT_DEPTH_REGID, depth.first));
    for (unsigned i = 0; OFFSET(SP_FS_MRT, i); i++) {
        struct compiler_adreno_registers color = code->fragment.colors[i < count ? i : 0];
        enum util_format format = i < count ? state->targets[i].format : UTIL_FORMAT_NONE;
        SET_AT(SP_FS_MRT, i,
               PACK(SP_FS_MRT_REGID, color.first) | PACK(SP_FS_MRT_HALF_PRECISION, color.half) |
                   PACK(SP_FS_MRT_UINT, util_format_info(format)->type == UTIL_UINT) |
                   PACK(SP_FS_MRT_SINT, util_format_info(format)->type == UTIL_SINT) |
                   PACK(SP_FS_MRT_FORMAT, msm_color_format(stream->generation, format)));
    }
}

void msm_describe_program(struct msm_stream *stream, struct msm_program *program,
                          const struct device_pipeline_state *state)
{
    struct placement places[MSM_STAGES];
    for (unsigned stage = 0; stage < MSM_STAGES; stage++) {
        const struct msm_shader *shader = program->shaders[stage];
        const struct compiler_adreno_code *code = shader ? shader->code : &no_fragment_shader;
        uint32_t length = code->word_count / (IS_A3XX ? 4 : 16);
        places[stage] = (struct placement){code, length, length, .buffered = true};
    }
    struct placement *vertex = &places[MSM_VERTEX_STAGE], *fragment = &places[MSM_FRAGMENT_STAGE];
    (IS_A3XX ? place_a3xx : place_a4xx)(vertex, fragment);
    for (unsigned stage = 0; stage < MSM_STAGES; stage++) {
        describe_stage(stream, stage, &places[stage], program->shaders[stage]);
        program->loaded_units[stage] = places[stage].buffered ? places[stage].length : 0;
    }

    bool large = !IS_A3XX || vertex->constants + fragment->constants > A3XX_SMALL_CONSTANTS;
    program->restart =
        PACK(HLSQ_CONTROL_0_FSTHREADSIZE, fragment_threads(stream, fragment->code)) |
        FLAG(HLSQ_CONTROL_0_FSSUPERTHREADENABLE) | FLAG(HLSQ_CONTROL_0_SPSHADERRESTART) |
        PACK(HLSQ_CONTROL_0_CONSTMODE, large) | FLAG(HLSQ_CONTROL_0_SPCONSTFULLUPDATE);
    SET(SP_SP_CTRL, FLAG(SP_SP_CTRL_UNKNOWN_4) | PACK(SP_SP_CTRL_CONSTMODE, large) |
                        PACK(SP_SP_CTRL_BINNING, !fragment->code->words) |
                        PACK(SP_SP_CTRL_SLEEPMODE, 1));
    SET(SP_INSTR_CACHE_CTRL,
        PACK(SP_INSTR_CACHE_CTRL_UNKNOWN_0, 127) |
            PACK(SP_INSTR_CACHE_CTRL_VS_BUFFER, vertex->room > 0) |
            PACK(SP_INSTR_CACHE_CTRL_FS_BUFFER, fragment->room > 0) |
            PACK(SP_INSTR_CACHE_CTRL_INSTR_BUFFER, vertex->room && fragment->room));
    describe_varyings(stream, vertex->code, fragment->code);
    describe_fragment_inputs(stream, fragment);
    describe_fragment_outputs(stream, fragment->code, state);
    /* These come last, because their number varies: see msm_apply(). */
    uint32_t inputs = describe_attributes(stream, program, vertex->code, state);
    SET(SP_VS_CTRL1, PACK(SP_VS_CTRL1_CONSTLENGTH, vertex->constants) |
                         PACK(SP_VS_CTRL1_CONSTFOOTPRINT, UTIL_MAX(vertex->constants, 1U) - 1) |
                         PACK(SP_VS_CTRL1_INITIALOUTSTANDING, inputs));
    describe_vertex_outputs(stream, vertex->code);
}
