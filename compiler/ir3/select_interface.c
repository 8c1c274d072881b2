/* What a stage receives from the hardware, and what it leaves for it. */
#include "compiler/ir3/select.h"

static void bind(struct ir3_selector *selector, struct compiler_adreno_registers *registers,
                 bool is_output, uint32_t index, unsigned count)
{
    registers->count = count;
    UTIL_PUSH(selector->program->arena, selector->context->bindings,
              (struct ir3_binding){registers, is_output, index});
}

/* Declares the input if `span` is still empty. */
static struct ir3_value input(struct ir3_selector *selector, struct backend_span *span,
                              struct compiler_adreno_registers *registers, enum ir3_file file,
                              unsigned count)
{
    struct backend_program *program = selector->program;
    if (!span->count) {
        *span = backend_add_registers(program, file, count);
        bind(selector, registers, false, program->inputs.count, count);
        UTIL_PUSH(program->arena, program->inputs, *span);
    }
    return ir3_in_register(span->first);
}

void ir3_declare_attributes(struct ir3_selector *selector)
{
    const struct ir_shader *shader = selector->context->shader;
    unsigned counts[IR_MAX_PORTS] = {0};
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_LOAD_INPUT)
            counts[instr->port.slot] = UTIL_MAX(
                counts[instr->port.slot], (unsigned)instr->port.component + instr->type.count);
    }
    for (uint32_t slot = 0; slot < shader->input_count; slot++) {
        unsigned location = shader->inputs[slot].index;
        if (counts[slot] && location >= COMPILER_MAX_ATTRIBUTES)
            util_fail(UTIL_LIMIT, "it reads attribute %u, and the GPU has %d", location,
                      COMPILER_MAX_ATTRIBUTES);
        if (counts[slot])
            input(selector, &selector->attributes[slot],
                  &selector->context->code->vertex.attributes[location], IR3_FULL_FILE,
                  counts[slot]);
    }
}

static struct ir3_value interpolate(struct ir3_selector *selector, unsigned location,
                                    enum compiler_adreno_barycentric pair, bool half)
{
    input(selector, &selector->barycentrics[pair],
          &selector->context->code->fragment.barycentrics[pair], IR3_FULL_FILE, 2);
    struct ir3_node *node = ir3_append(selector, IR3_BARY_F);
    node->base.flags |= BACKEND_FENCED;
    node->machine.sources[0] = (struct ir3_operand){IR3_IMMEDIATE, .value = (int32_t)location};
    ir3_set_source(selector, node, 1, selector->barycentrics[pair]);
    return ir3_define(selector, node, half);
}

/* a3xx has the interpolator pass a flat varying on, and a4xx loads it past the interpolator. */
static struct ir3_value load_flat(struct ir3_selector *selector, unsigned location)
{
    selector->context->code->fragment.flat |= UINT64_C(1) << location;
    if (selector->context->key->generation == 3)
        return interpolate(selector, location, COMPILER_ADRENO_PERSPECTIVE, false);
    struct ir3_node *node = ir3_append(selector, IR3_LDLV);
    node->base.flags |= BACKEND_FENCED;
    node->machine.type = IR3_U32;
    node->machine.offset = (int32_t)location;
    node->machine.count = 1;
    return ir3_define(selector, node, false);
}

static struct ir3_value load_varying(struct ir3_selector *selector, const struct ir_instr *instr,
                                     unsigned component)
{
    const struct ir_port *port = &selector->context->shader->inputs[instr->port.slot];
    const struct ir3_varying *varying =
        ir3_find_varying(selector->context->varyings, port->semantic, port->index);
    bool half = selector->selected[instr->index].half;
    if (!varying || component >= varying->components) {
        struct ir3_value missing = ir3_float(selector, component == 3 ? 1 : 0);
        return ir3_in_register(ir3_gather(selector, &missing, 1, half).first);
    }
    if (port->interpolation == IR_INTERPOLATE_FLAT)
        return load_flat(selector, varying->location + component);
    unsigned pair = (port->interpolation == IR_INTERPOLATE_LINEAR ? COMPILER_ADRENO_LINEAR : 0) +
                    (port->centroid ? COMPILER_ADRENO_PERSPECTIVE_CENTROID : 0);
    return interpolate(selector, varying->location + component, pair, half);
}

/* x and y arrive as integers, in sixteenths of a pixel. */
static struct ir3_value load_coord(struct ir3_selector *selector, unsigned channel)
{
    const struct ir_properties *properties = &selector->context->shader->properties;
    struct ir3_value value = input(selector, &selector->system[IR_SYSTEM_FRAGMENT_COORD],
                                   &selector->context->code->fragment.coord, IR3_FULL_FILE, 4);
    value.number += channel;
    if (channel >= 2)
        return value;
    struct ir3_value scale = ir3_float(selector, 1.0f / 16), offset = ir3_float(selector, 0);
    if (channel == 1) {
        scale = ir3_combine_uniforms(selector, IR_OP_FMUL, scale,
                                     ir3_driver_value(selector, BACKEND_Y_SCALE));
        offset = ir3_driver_value(selector, BACKEND_Y_OFFSET);
    }
    if (channel == 1 && properties->origin_upper_left) {
        scale = ir3_negated(scale);
        offset = ir3_combine_uniforms(selector, IR_OP_FSUB,
                                      ir3_driver_value(selector, BACKEND_HEIGHT), offset);
    }
    if (properties->integer_pixel_center)
        offset = ir3_combine_uniforms(selector, IR_OP_FSUB, offset, ir3_float(selector, 0.5f));
    value = ir3_convert(selector, IR3_U32, IR3_F32, value);
    return IR3_EMIT(selector, IR3_MAD_F32, scale, value, offset);
}

static struct ir3_value load_system(struct ir3_selector *selector, enum ir_system_value which,
                                    unsigned channel)
{
    struct compiler_adreno_code *code = selector->context->code;
    struct backend_span *span = &selector->system[which];
    const struct ir3_varying *varying;
    struct ir3_value value;
    switch (which) {
    case IR_SYSTEM_FRAGMENT_COORD:
        return load_coord(selector, channel);
    case IR_SYSTEM_FRONT_FACING: /* 0 for the front, and -1 for the back */
        value = input(selector, span, &code->fragment.face, IR3_HALF_FILE, 1);
        value = IR3_EMIT(selector, IR3_CMPS_S, value, ir3_integer(selector, 0));
        selector->last->machine.condition = IR3_EQ;
        return value;
    case IR_SYSTEM_POINT_COORD:
        varying = ir3_find_varying(selector->context->varyings, IR_SEMANTIC_COUNT, 0);
        if (!varying)
            return ir3_float(selector, 0);
        code->fragment.point_coord = varying->location;
        return interpolate(selector, varying->location + channel, COMPILER_ADRENO_PERSPECTIVE,
                           false);
    case IR_SYSTEM_VERTEX_ID:
        value = input(selector, span, &code->vertex.vertex_id, IR3_FULL_FILE, 1);
        return IR3_EMIT(selector, IR3_ADD_U, value,
                        ir3_driver_value(selector, BACKEND_BASE_VERTEX));
    case IR_SYSTEM_INSTANCE_ID:
        return input(selector, span, &code->vertex.instance_id, IR3_FULL_FILE, 1);
    case IR_SYSTEM_BASE_VERTEX:
        return ir3_driver_value(selector, BACKEND_BASE_VERTEX);
    default:
        util_fail(UTIL_LIMIT, "the GPU gives a shader no %s",
                  which == IR_SYSTEM_PRIMITIVE_ID  ? "primitive number"
                  : which == IR_SYSTEM_SAMPLE_MASK ? "sample mask"
                                                   : "invocation or block number");
    }
}

struct ir3_value ir3_select_input(struct ir3_selector *selector, const struct ir_instr *instr,
                                  unsigned channel)
{
    if (instr->op == IR_OP_LOAD_SYSTEM)
        return load_system(selector, instr->system, channel);
    unsigned component = instr->port.component + channel;
    if (selector->context->shader->stage == COMPILER_FRAGMENT)
        return load_varying(selector, instr, component);
    return ir3_in_register(selector->attributes[instr->port.slot].first + component);
}

/* A copy would wait for the value, and the same instruction again does not. */
static struct ir3_value computed_again(struct ir3_selector *selector, struct ir3_value value)
{
    for (uint32_t i = selector->block->instrs.count; i--;) {
        const struct ir3_node *node = ir3_node(selector->block->instrs.items[i]);
        unsigned category = ir3_opcodes[node->machine.opcode].category;
        /* Varyings are read in the first block, and before any kill. */
        unsigned allowed = selector->inputs_loaded ? 0 : BACKEND_FENCED;
        if (node->base.result.first != value.number || (category != 2 && category != 3) ||
            node->base.flags & ~allowed)
            continue;
        *ir3_append(selector, node->machine.opcode) = *node;
        value.number = ir3_define(selector, selector->last, node->machine.destination.half).number;
        break;
    }
    return value;
}

/* Returns its index among the program's outputs. What the shader leaves out is (0, 0, 0, 1). */
static uint32_t output(struct ir3_selector *selector, struct compiler_adreno_registers *registers,
                       int slot, unsigned count)
{
    struct backend_program *program = selector->program;
    struct ir3_value values[4];
    for (unsigned i = 0; i < count; i++) {
        bool written = slot >= 0 && selector->outputs[slot][i].kind != IR3_NO_VALUE;
        values[i] = written ? selector->outputs[slot][i] : ir3_float(selector, i == 3 ? 1 : 0);
        for (unsigned k = 0; k < i && values[i].kind == IR3_IN_REGISTER; k++) {
            if (values[k].kind == IR3_IN_REGISTER && values[k].number == values[i].number)
                values[i] = computed_again(selector, values[i]);
        }
    }
    struct backend_span group =
        ir3_gather(selector, values, count, slot >= 0 && selector->half_outputs[slot]);
    bind(selector, registers, true, program->outputs.count, count);
    UTIL_PUSH(program->arena, program->outputs, group);
    return program->outputs.count - 1;
}

/* Returns the slot, or -1 if the shader has no such output or stores nothing to it. */
static int find_output(const struct ir3_selector *selector, unsigned semantic, unsigned index)
{
    const struct ir_shader *shader = selector->context->shader;
    int slot = ir_find_port(shader->outputs, shader->output_count, semantic, index);
    for (unsigned i = 0; slot >= 0 && i < 4; i++) {
        if (selector->outputs[slot][i].kind != IR3_NO_VALUE)
            return slot;
    }
    return -1;
}

static void select_vertex_outputs(struct ir3_selector *selector)
{
    struct compiler_adreno_code *code = selector->context->code;
    const struct ir3_varyings *varyings = selector->context->varyings;
    uint32_t position =
        output(selector, &code->vertex.position, find_output(selector, IR_SEMANTIC_POSITION, 0), 4);
    int point_size = find_output(selector, IR_SEMANTIC_POINT_SIZE, 0);
    if (point_size >= 0)
        output(selector, &code->vertex.point_size, point_size, 1);
    code->vertex.varying_count = varyings->count;
    for (unsigned i = 0; i < varyings->count; i++) {
        const struct ir3_varying *varying = &varyings->items[i];
        struct compiler_adreno_registers *registers = &code->vertex.varyings[i].registers;
        code->vertex.varyings[i].location = varying->location;
        /* The rasteriser replaces the point coordinate, so any registers do. */
        if (varying->semantic == IR_SEMANTIC_COUNT)
            bind(selector, registers, true, position, varying->components);
        else
            output(selector, registers, find_output(selector, varying->semantic, varying->index),
                   varying->components);
    }
}

static void select_fragment_outputs(struct ir3_selector *selector)
{
    struct compiler_adreno_code *code = selector->context->code;
    if (find_output(selector, IR_SEMANTIC_STENCIL, 0) >= 0 ||
        find_output(selector, IR_SEMANTIC_SAMPLE_MASK, 0) >= 0)
        util_fail(UTIL_LIMIT, "a shader can write neither the stencil value nor the sample mask");
    for (unsigned target = COMPILER_MAX_TARGETS; target <= UINT8_MAX; target++) {
        if (find_output(selector, IR_SEMANTIC_COLOR, target) >= 0)
            util_fail(UTIL_LIMIT, "it writes colour %u, and there are %d render targets", target,
                      COMPILER_MAX_TARGETS);
    }
    bool broadcast = selector->context->shader->properties.color_broadcast;
    for (unsigned target = 0; target < COMPILER_MAX_TARGETS; target++) {
        int slot = find_output(selector, IR_SEMANTIC_COLOR, broadcast ? 0 : target);
        if (slot >= 0 && broadcast && target)
            bind(selector, &code->fragment.colors[target], true, 0, 4);
        else if (slot >= 0)
            output(selector, &code->fragment.colors[target], slot, 4);
    }
    int depth = find_output(selector, IR_SEMANTIC_DEPTH, 0);
    if (depth >= 0)
        output(selector, &code->fragment.depth, depth, 1);
}

void ir3_select_outputs(struct ir3_selector *selector)
{
    if (selector->context->shader->stage == COMPILER_VERTEX)
        select_vertex_outputs(selector);
    else
        select_fragment_outputs(selector);
}
