/* The vertex kernel: fetch, the shader, the clip test and the viewport, for a list of indices. */
#include "compiler/kernel/lowering.h"

struct vertex {
    struct kernel_lowering *lowering;
    struct ir_ref index, instance;
    struct ir_ref batches, offset;  /* where this vector's part of row 0 is */
    unsigned fetched[IR_MAX_PORTS]; /* components, so that all reads of a port share one load */
};

static struct ir_ref load_input(void *data, struct ir_builder *builder,
                                const struct ir_instr *instr)
{
    struct vertex *vertex = data;
    struct kernel_lowering *lowering = vertex->lowering;
    if (instr->op == IR_OP_LOAD_INPUT) {
        unsigned location = lowering->shader->inputs[instr->port.slot].index;
        if (location >= COMPILER_MAX_ATTRIBUTES)
            util_fail(UTIL_LIMIT, "a vertex shader has at most %d inputs", COMPILER_MAX_ATTRIBUTES);
        struct ir_ref value =
            kernel_fetch(lowering, builder, location, vertex->fetched[instr->port.slot],
                         vertex->index, vertex->instance);
        return ir_channels(value, instr->port.component, instr->type.count);
    }
    switch (instr->system) {
    case IR_SYSTEM_VERTEX_ID:
        return vertex->index;
    case IR_SYSTEM_INSTANCE_ID:
        return vertex->instance;
    case IR_SYSTEM_BASE_VERTEX:
        return KERNEL_FIELD(lowering, KERNEL_INT, lowering->job, kernel_vertex_job, base_vertex);
    default:
        return ir_zero(builder, instr->type);
    }
}

static void store_row(const struct vertex *vertex, unsigned row, struct ir_ref value)
{
    ir_store_lanes(&vertex->lowering->each, vertex->batches, vertex->offset,
                   (int32_t)(row * KERNEL_ROW_BYTES), value);
}

/* Bits 0 to 2 are the low sides of the view in x, y and z, and bits 3 to 5 the high ones. */
static struct ir_ref sides_passed(struct ir_builder *builder, struct ir_ref position)
{
    struct ir_ref w = ir_channel(position, 3), zero = ir_int(builder, 0), sides = zero;
    for (unsigned i = 0; i < 6; i++) {
        struct ir_ref value = ir_channel(position, i % 3);
        struct ir_ref beyond =
            i < 3 ? ir_flt(builder, value, ir_fneg(builder, w)) : ir_flt(builder, w, value);
        sides = ir_ior(builder, sides, ir_select(builder, beyond, ir_int(builder, 1U << i), zero));
    }
    return sides;
}

static void store_window_position(const struct vertex *vertex, struct ir_ref position)
{
    struct kernel_lowering *lowering = vertex->lowering;
    struct ir_builder *builder = &lowering->each;
    struct ir_ref w = ir_channel(position, 3), q = w, window[3], inside = ir_bool(builder, true);
    for (unsigned i = 0; i < 3; i++)
        window[i] = ir_channel(position, i);

    /* Each comparison is false for NaN, which leaves such a vertex to the clipper. */
    if (!lowering->shader->properties.window_space_position) {
        struct ir_type three = IR_TYPE(IR_FLOAT, 3);
        struct ir_ref scale =
            KERNEL_FIELD(lowering, three, lowering->state, kernel_state, viewport_scale);
        struct ir_ref offset =
            KERNEL_FIELD(lowering, three, lowering->state, kernel_state, viewport_offset);
        q = ir_fdiv(builder, ir_float(builder, 1), w);
        inside = ir_band(builder, ir_fge(builder, w, ir_fabs(builder, window[2])),
                         ir_flt(builder, ir_float(builder, 0), q));
        for (unsigned i = 0; i < 3; i++)
            window[i] = ir_fmad(builder, ir_fmul(builder, window[i], q), ir_channel(scale, i),
                                ir_channel(offset, i));
    }
    for (unsigned i = 0; i < 2; i++) {
        struct ir_ref from_centre = ir_fabs(
            builder, ir_fsub(builder, window[i], ir_float(builder, KERNEL_MAX_SIZE / 2.0F)));
        inside = ir_band(builder, inside,
                         ir_flt(builder, from_centre, ir_float(builder, KERNEL_GUARD_BAND)));
        window[i] =
            ir_f2i_round(builder, ir_fmul(builder, window[i], ir_float(builder, KERNEL_PIXEL)));
    }

    store_row(vertex, KERNEL_VERTEX_Z, window[2]);
    store_row(vertex, KERNEL_VERTEX_Q, q);
    store_row(vertex, KERNEL_VERTEX_X,
              ir_select(builder, inside, window[0], ir_int(builder, KERNEL_OUTSIDE)));
    store_row(vertex, KERNEL_VERTEX_Y, window[1]);
    struct ir_instr *branch = ir_begin_if(builder, ir_any_lane(builder, ir_bnot(builder, inside)));
    branch->flags |= IR_KEEP;
    store_row(vertex, KERNEL_VERTEX_Y,
              ir_select(builder, inside, window[1], sides_passed(builder, position)));
    ir_end(builder, branch);
}

static void store_outputs(const struct vertex *vertex)
{
    struct kernel_lowering *lowering = vertex->lowering;
    const struct kernel_varyings *varyings = &lowering->varyings;
    for (unsigned slot = 0; slot < varyings->port_count && !lowering->key->variant.binning;
         slot++) {
        struct ir_port port = varyings->ports[slot];
        for (unsigned i = 0; i < 4; i++) {
            if (varyings->words[slot][i] >= 0)
                store_row(vertex, KERNEL_VERTEX_HEAD + varyings->words[slot][i],
                          kernel_output(lowering, port.semantic, port.index, IR_FLOAT, i, 1));
        }
    }

    unsigned tail = KERNEL_VERTEX_HEAD + varyings->word_count;
    store_row(vertex, tail + KERNEL_VERTEX_POINT_SIZE,
              kernel_output(lowering, IR_SEMANTIC_POINT_SIZE, 0, IR_FLOAT, 0, 1));
    struct ir_ref position = kernel_output(lowering, IR_SEMANTIC_POSITION, 0, IR_FLOAT, 0, 4);
    for (unsigned i = 0; i < 4; i++)
        store_row(vertex, tail + KERNEL_VERTEX_POSITION + i, ir_channel(position, i));
    store_window_position(vertex, position);
}

void kernel_build_vertex(struct kernel_lowering *lowering)
{
    struct ir_builder *builder = &lowering->each;
    struct ir_ref job = lowering->job;
    struct vertex vertex = {
        .lowering = lowering,
        .instance = KERNEL_FIELD(lowering, KERNEL_INT, job, kernel_vertex_job, instance),
        .batches = KERNEL_FIELD(lowering, KERNEL_POINTER, job, kernel_vertex_job, batches),
    };
    ir_walk (instr, lowering->stage) {
        if (instr->op == IR_OP_LOAD_INPUT) {
            unsigned *fetched = &vertex.fetched[instr->port.slot];
            *fetched = UTIL_MAX(*fetched, (unsigned)instr->port.component + instr->type.count);
        }
    }

    struct ir_ref indices = KERNEL_FIELD(lowering, KERNEL_POINTER, job, kernel_vertex_job, indices);
    struct ir_ref count = KERNEL_FIELD(lowering, KERNEL_INT, job, kernel_vertex_job, count);
    struct ir_variable *counter = ir_local(&lowering->once, ir_int(&lowering->once, 0));
    struct ir_ref first = ir_get(builder, counter);
    struct ir_ref first_byte = ir_ishl(builder, first, ir_int(builder, 2));
    vertex.index = ir_load_lanes(builder, IR_INT, indices, first_byte, 0);
    struct ir_ref batch = ir_ushr(builder, first, ir_int(builder, __builtin_ctz(KERNEL_BATCH)));
    vertex.offset = ir_iadd(
        builder,
        ir_imul(builder, batch, ir_int(builder, kernel_batch_bytes(lowering->varyings.word_count))),
        ir_iand(builder, first_byte, ir_int(builder, KERNEL_ROW_BYTES - 1)));

    kernel_insert_stage(lowering, load_input, &vertex);
    store_outputs(&vertex);

    struct ir_ref next = ir_iadd(builder, first, ir_int(builder, lowering->key->lanes));
    ir_set(builder, counter, next);
    ir_jump_if(builder, IR_OP_BREAK, ir_uge(builder, next, count));
}
