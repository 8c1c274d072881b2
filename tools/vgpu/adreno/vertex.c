/* Fetches attributes, runs the vertex shader, and moves its outputs to the varyings. */
#include "tools/vgpu/adreno/draw.h"

#define USER_PLANES 6

static void read_attribute(struct adreno *gpu, struct adreno_vertex_stage *stage, unsigned index)
{
    struct adreno_attribute *attribute = &stage->attributes[index];
    struct vgpu_format *format = &attribute->format;
    *format = adreno_format(gpu, MSM_AS_VERTEX, adreno_field_at(gpu, MSM_VFD_DECODE_FORMAT, index),
                            adreno_field_at(gpu, MSM_VFD_DECODE_SWAP, index));
    if (vgpu_format_is_integer(format) && !adreno_field_at(gpu, MSM_VFD_DECODE_INT, index))
        format->number = format->number == VGPU_UINT ? VGPU_USCALED : VGPU_SSCALED;
    if (adreno_field_at(gpu, MSM_VFD_FETCH_FETCHSIZE, index) + 1 != vgpu_format_bytes(format) ||
        adreno_field_at(gpu, MSM_VFD_DECODE_SHIFTCNT, index) != vgpu_format_bytes(format) ||
        !adreno_field_at(gpu, MSM_VFD_DECODE_CONSTFILL, index))
        adreno_fail(gpu, "attribute %u is not fetched as one whole value of its format", index);

    bool a3xx = gpu->generation == MSM_A3XX;
    attribute->stride = adreno_field_at(gpu, MSM_VFD_FETCH_BUFSTRIDE, index);
    attribute->size = a3xx ? UINT32_MAX : adreno_register(gpu, MSM_VFD_FETCH_SIZE, index);
    attribute->instance_rate = 0;
    if (adreno_field_at(gpu, MSM_VFD_FETCH_INSTANCED, index))
        attribute->instance_rate = UTIL_MAX(
            adreno_field_at(gpu, a3xx ? MSM_VFD_FETCH_STEPRATE : MSM_VFD_FETCH_STEP_RATE, index),
            1);
    attribute->memory = vgpu_span(gpu->job, adreno_register(gpu, MSM_VFD_FETCH_ADDRESS, index),
                                  VGPU_READ, "vertex buffer");
    attribute->mask = adreno_field_at(gpu, MSM_VFD_DECODE_WRITEMASK, index);
    attribute->slot = adreno_field_at(gpu, MSM_VFD_DECODE_REGID, index);
    if (attribute->slot == IR3_NO_REGISTER)
        attribute->mask = 0;
    util_for_each_bit (component, attribute->mask)
        adreno_thread_input(&stage->thread, attribute->slot + component, false, 1);
}

static void read_inputs(struct adreno *gpu, struct adreno_vertex_stage *stage)
{
    struct adreno_thread *thread = &stage->thread;
    stage->attribute_count = adreno_field(gpu, MSM_VFD_CONTROL_0_STRMDECINSTRCNT);
    if (!stage->attribute_count || stage->attribute_count > ADRENO_ATTRIBUTES ||
        stage->attribute_count != adreno_field(gpu, MSM_VFD_CONTROL_0_STRMFETCHINSTRCNT))
        adreno_fail(gpu, "VFD_CONTROL_0 must fetch at least one attribute, and decode as many");
    for (unsigned i = 0; i < stage->attribute_count; i++)
        read_attribute(gpu, stage, i);
    stage->vertex_id =
        adreno_thread_input(thread, adreno_field(gpu, MSM_VFD_CONTROL_1_REGID4VTX), false, 1);
    stage->instance_id =
        adreno_thread_input(thread, adreno_field(gpu, MSM_VFD_CONTROL_1_REGID4INST), false, 1);
    stage->vertex_count =
        adreno_thread_input(thread, adreno_field(gpu, MSM_VFD_CONTROL_3_REGID_VTXCNT), false, 1);
    adreno_thread_check_inputs(thread);
    bool limited = gpu->generation == MSM_A3XX;
    stage->index_offset = adreno_register(gpu, MSM_VFD_INDEX_OFFSET, 0);
    stage->lowest_index = limited ? adreno_register(gpu, MSM_VFD_INDEX_MIN, 0) : 0;
    stage->highest_index = limited ? adreno_register(gpu, MSM_VFD_INDEX_MAX, 0) : UINT32_MAX;
}

/* The components of a mask go to consecutive locations. */
static void read_varying(struct adreno_draw *draw, unsigned index)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_vertex_stage *stage = &draw->vertex;
    enum msm_field first = index % 2 ? MSM_SP_VS_OUT_B_REGID : MSM_SP_VS_OUT_A_REGID;
    uint32_t number = adreno_field_at(gpu, first, index / 2);
    bool half = adreno_field_at(gpu, first + 1, index / 2);
    uint32_t location =
        adreno_field_at(gpu, MSM_SP_VS_VPC_DST_OUTLOC0 + index % 4, index / 4) - MSM_FIRST_VARYING;
    util_for_each_bit (component, adreno_field_at(gpu, first + 2, index / 2)) {
        if (location >= ADRENO_VARYINGS || draw->varyings.mapped[location])
            adreno_fail(gpu, "varying %u has a location that is taken or does not exist", index);
        draw->varyings.mapped[location] = true;
        stage->outputs[stage->output_count].location = location++;
        stage->outputs[stage->output_count++].slot =
            adreno_thread_output(&stage->thread, number + component, half, "varying");
    }
}

static void read_point_size(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_vertex_stage *stage = &draw->vertex;
    stage->point_size = -1;
    if (draw->call->primitive == MSM_PRIMITIVE_POINTLIST_PSIZE) {
        if (!adreno_field(gpu, MSM_PC_PRIM_VTX_CNTL_PSIZE) ||
            !adreno_field(gpu, MSM_VPC_ATTR_PSIZE))
            adreno_fail(gpu, "sized points need PC_PRIM_VTX_CNTL.PSIZE and VPC_ATTR.PSIZE");
        stage->point_size = (int)adreno_thread_output(
            &stage->thread, adreno_field(gpu, MSM_SP_VS_PARAM_PSIZEREGID), false, "point size");
        stage->point_range[0] = adreno_float_at(gpu, MSM_GRAS_SU_POINT_MINMAX_MIN, 0);
        stage->point_range[1] = adreno_float_at(gpu, MSM_GRAS_SU_POINT_MINMAX_MAX, 0);
    } else if (draw->corners != 2) {
        stage->fixed_point_size = adreno_float_at(gpu, MSM_GRAS_SU_POINT_SIZE_VALUE, 0);
    }
}

void adreno_vertex_begin(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_vertex_stage *stage = &draw->vertex;
    adreno_thread_begin(gpu, &stage->thread, MSM_VERTEX_STAGE);
    read_inputs(gpu, stage);
    uint32_t position = adreno_field(gpu, MSM_SP_VS_PARAM_POSREGID);
    /* Mesa leaves a3xx without a position when a shader only feeds transform feedback. */
    stage->position = position == IR3_NO_REGISTER ? 0 : position;
    for (unsigned i = 0; i < 4; i++)
        adreno_thread_output(&stage->thread, stage->position + i, false, "position");
    read_point_size(draw);
    stage->plane_count =
        UTIL_MIN(adreno_field(gpu, MSM_GRAS_CL_CLIP_CNTL_NUM_USER_CLIP_PLANES), USER_PLANES);
    for (unsigned i = 0; i < 4 * stage->plane_count; i++)
        stage->planes[i / 4][i % 4] = adreno_float_at(gpu, MSM_GRAS_CL_USER_PLANE_VALUE, i);

    stage->output_count = 0;
    draw->varyings = (struct adreno_varyings){
        .provoking = adreno_field(gpu, MSM_PC_PRIM_VTX_CNTL_PROVOKING_VTX_LAST) ? 2 : 0};
    if (adreno_field(gpu, MSM_SP_SP_CTRL_BINNING) != (draw->pass == MSM_PASS_TILING))
        adreno_fail(gpu, "SP_SP_CTRL.BINNING does not match the pass");
    if (draw->pass == MSM_PASS_RENDERING)
        for (unsigned i = 0; i < adreno_field(gpu, MSM_SP_VS_PARAM_TOTALVSOUTVAR); i++)
            read_varying(draw, i);
}

static void fetch(struct adreno_draw *draw, const struct adreno_attribute *attribute)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_vertex_stage *stage = &draw->vertex;
    uint32_t bytes = vgpu_format_bytes(&attribute->format);
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (unsigned lane = 0; lane < draw->vertex_count; lane++) {
        uint32_t index = draw->keys[lane].index + stage->index_offset;
        index = UTIL_CLAMP(index, stage->lowest_index, stage->highest_index);
        if (attribute->instance_rate)
            index = draw->instance / attribute->instance_rate +
                    adreno_register(gpu, MSM_VFD_INSTANCEID_OFFSET, 0);
        uint64_t offset = (uint64_t)index * attribute->stride;
        union vgpu_value value[4] = {{0}};
        /* a4xx gives zeros past the size that it was told. */
        if (gpu->generation == MSM_A3XX || offset + bytes <= attribute->size) {
            vgpu_unpack(&attribute->format,
                        vgpu_span_at(gpu->job, &attribute->memory, offset, bytes), value);
            lowest = UTIL_MIN(lowest, offset);
            highest = UTIL_MAX(highest, offset + bytes);
        }
        util_for_each_bit (component, attribute->mask)
            stage->thread.registers[attribute->slot + component][lane] = value[component];
    }
    if (highest)
        adreno_cache_read(gpu, attribute->memory.address + lowest, highest - lowest,
                          "vertex buffer");
    gpu->job->counters.bytes_read += bytes * draw->vertex_count;
}

static void collect(const struct adreno_vertex_stage *stage, unsigned lane,
                    struct adreno_vertex *vertex)
{
    const adreno_lanes *registers = stage->thread.registers;
    float *position = vertex->base.position;
    for (unsigned i = 0; i < 4; i++)
        position[i] = registers[stage->position + i][lane].f;
    vertex->base.point_size = stage->point_size < 0
                                  ? stage->fixed_point_size
                                  : UTIL_CLAMP(registers[stage->point_size][lane].f,
                                               stage->point_range[0], stage->point_range[1]);
    for (unsigned i = 0; i < stage->plane_count; i++) {
        const float *plane = stage->planes[i];
        vertex->base.distances[i] = plane[0] * position[0] + plane[1] * position[1] +
                                    plane[2] * position[2] + plane[3] * position[3];
    }
    for (unsigned i = 0; i < stage->output_count; i++) {
        union vgpu_value value = registers[stage->outputs[i].slot][lane];
        if (stage->outputs[i].slot >= ADRENO_HALF)
            value.f = vgpu_from_half(value.u);
        vertex->varyings[stage->outputs[i].location] = value;
    }
}

void adreno_shade_vertices(struct adreno_draw *draw)
{
    struct adreno_vertex_stage *stage = &draw->vertex;
    struct adreno_thread *thread = &stage->thread;
    struct vgpu_counters *counters = &draw->gpu->job->counters;
    for (unsigned i = 0; i < stage->attribute_count; i++)
        fetch(draw, &stage->attributes[i]);
    for (unsigned lane = 0; lane < draw->vertex_count; lane++) {
        if (stage->vertex_id >= 0)
            thread->registers[stage->vertex_id][lane].u = draw->keys[lane].index;
        if (stage->instance_id >= 0)
            thread->registers[stage->instance_id][lane].u = draw->instance;
        if (stage->vertex_count >= 0)
            thread->registers[stage->vertex_count][lane].u = draw->keys[lane].serial;
    }
    thread->all = thread->covered = UINT64_MAX >> (ADRENO_LANES - draw->vertex_count) % 64;
    counters->vertex_instructions += adreno_execute(thread);
    *(draw->pass == MSM_PASS_TILING ? &counters->binning_vertices : &counters->vertices) +=
        draw->vertex_count;
    for (unsigned lane = 0; lane < draw->vertex_count; lane++)
        collect(stage, lane, &draw->vertices[lane]);
}
